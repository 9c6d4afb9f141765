"""The adapter for lm-eval's `sglang`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from benczechmark.backends.base import Capabilities
from benczechmark.backends.completions import Decoder
from benczechmark.backends.engines.base import EngineBackend
from benczechmark.backends.engines.strategy import Strategy
from benczechmark.backends.queries import Answers, Query
from benczechmark.backends.recording import Recorder
from benczechmark.backends.servers.dialects import SGLANG_STRATEGY, sglang_request
from benczechmark.backends.servers.responses import read_completion, read_logprobs


class SglangBackend(EngineBackend):
    title = "SGLang"

    @classmethod
    def default_arguments(
        cls, given: Mapping[str, Any], capabilities: Capabilities
    ) -> dict[str, Any]:
        return {"batch_size": "auto"}  # Its own default hands over one request at a time.

    def _with_ticket(
        self, output: Any, recorder: Recorder, decoder: Decoder, options: Mapping[str, Any]
    ) -> Any:
        completion = read_completion(output)
        text = decoder.without_special(completion.text)
        return {"text": recorder.ticket(replace(completion, text=text))}

    def _claimed_strategy(self) -> Strategy:
        return SGLANG_STRATEGY

    def _ask(self, queries: Sequence[Query]) -> Answers:
        yield dict(
            enumerate(read_logprobs(self.lm.model.generate(**sglang_request(queries)), queries))
        )

"""The adapter for lm-eval's model types that ask a server."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from benczechmark.backends.base import (
    UNLIMITED,
    Capabilities,
    Messages,
    Pair,
    Prompt,
    Score,
    Workload,
)
from benczechmark.backends.completions import Completions, Decoder
from benczechmark.backends.engines.scorer import QueryScorer
from benczechmark.backends.engines.strategy import Strategy
from benczechmark.backends.generic import Asked, GenericBackend
from benczechmark.backends.queries import Continuation
from benczechmark.backends.servers.budget import Budget
from benczechmark.backends.servers.client import Client, Question
from benczechmark.utils.checksums import digest
from benczechmark.utils.errors import UserError

_CHAT_TIMEOUT = 1200  # Seconds. lm-eval's 300 are too few for a long piece of reasoning.
_WORTH_CACHING = 1000  # Characters. Hosted APIs cache no shorter prefix.


class ServerBackend(GenericBackend):
    def __init__(self, lm: Any, arguments: Mapping[str, Any], capabilities: Capabilities) -> None:
        super().__init__(lm, arguments, capabilities)
        self._client = Client(lm, arguments, capabilities.messages)
        self._probe_logprobs: list[float] = []
        self._scorer: QueryScorer | None = None

    @classmethod
    def default_arguments(
        cls, given: Mapping[str, Any], capabilities: Capabilities
    ) -> dict[str, Any]:
        tokenizer = {"tokenizer_backend": "huggingface"} if "tokenizer" in given else {}
        return tokenizer | ({"timeout": _CHAT_TIMEOUT} if capabilities.messages else {})

    @classmethod
    def source_arguments(cls, model: str, given: Mapping[str, Any]) -> dict[str, Any]:
        return {"model": model}

    @property
    def workload(self) -> Workload:
        dialect = self._client.dialect
        if self.capabilities.messages:
            return Workload(500_000, 512, dialect.lanes)
        return Workload(500_000 if (dialect.concurrency or 1) > 1 else 30_000, 512)

    def cap_tokens(self, cap: int) -> None:
        self._client.budget = Budget(cap)

    @property
    def context(self) -> int:
        return min(super().context, self._client.dialect.max_length or UNLIMITED)

    @property
    def route(self) -> str:
        title = self._client.dialect.title
        return self._scorer.strategy.describe_route(title) if self._scorer else title

    def check(self, needs_logprobs: bool) -> None:
        """A server that ignores `echo` is found out before any work."""
        if not needs_logprobs:
            return
        if not self.lm.tokenized_requests:
            raise UserError(
                "Log-probabilities need prompts sent as tokens. Remove tokenized_requests=False, "
                "or have the model answer in text with --generate."
            )
        (scored,) = self._client.ask([Continuation(*self._probe)])
        self._probe_logprobs = [token.logprob for token in scored[0]]
        if not sum(self._probe_logprobs) < 0:
            raise UserError(
                "The server does not return log-probabilities of the prompt (echo and logprobs). "
                "Use one that does, such as vLLM, or have the model answer in text with --generate."
            )
        strategy = self._client.dialect.detect_strategy()
        strategy = strategy.verify_kinds(self._client.ask, self._probe, self.max_length)
        self._scorer = QueryScorer(strategy, self._client.ask)

    def observed(self) -> dict[str, Any]:
        seen = {"model": self._client.model_name, "logprobs": self._probe_logprobs}
        return {name: value for name, value in seen.items() if value}

    @property
    def max_length(self) -> int:
        return min(
            int(self.tokenizer.model_max_length), self._client.dialect.max_length or UNLIMITED
        )

    @cached_property
    def _template_options(self) -> dict[str, Any]:
        """What `hf` and `vllm` hand to a template, and these model types would ignore."""
        thinking = {k: v for k, v in self.arguments.items() if k == "enable_thinking"}
        return {**(self.arguments.get("chat_template_args") or {}), **thinking}

    @cached_property
    def template_changes(self) -> list[str]:
        own = [digest(self._template_options)] if self._template_options else []
        return super().template_changes + own

    def _render(self, messages: Messages) -> str:
        """The type's own method may return messages, and not text."""
        return self.tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True, **self._template_options
        )

    def score(self, pairs: Sequence[Pair]) -> Iterator[dict[int, Score]]:
        return (self._scorer or QueryScorer(Strategy(), self._client.ask)).score_pairs(pairs)

    def _complete(self, asked: Asked, decoder: Decoder | None) -> Completions:
        # vLLM and SGLang drop special tokens unless asked, and the markers of reasoning with them.
        marked = {"skip_special_tokens": False} if decoder and decoder.kept else {}
        sharers = Counter(p.opening for p, _ in asked if len(p.opening) >= _WORTH_CACHING)
        questions = [
            Question(
                partial(self._shortened, prompt),
                marked | options,
                len(prompt.text),
                prompt.opening if sharers[prompt.opening] > 1 else None,
            )
            for prompt, options in asked
        ]
        for batch in self._client.generate(questions):
            if decoder and marked:
                batch = {
                    at: replace(c, text=decoder.without_special(c.text)) for at, c in batch.items()
                }
            yield batch

    def _shortened(self, prompt: Prompt, steps: int) -> Any:
        found = prompt.shorter(steps) if steps else prompt
        return found and self._form(found)

    def _form(self, prompt: Prompt) -> Any:
        """The prompt as the model type takes it."""
        from lm_eval.models.api_models import JsonChatStr, create_image_prompt

        if not prompt.messages:
            return prompt.tokens if prompt.tokens and self.lm.tokenized_requests else prompt.text
        messages = [dict(message) for message in prompt.messages]
        if prompt.image is not None:
            messages = create_image_prompt([prompt.image], messages)
        return JsonChatStr(json.dumps(messages))

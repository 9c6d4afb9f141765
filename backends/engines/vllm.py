"""The adapter for lm-eval's `vllm`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from packaging.version import Version

from benczechmark.backends import tekken
from benczechmark.backends.base import Capabilities, Messages
from benczechmark.backends.completions import Decoder
from benczechmark.backends.engines.base import EngineBackend
from benczechmark.backends.engines.replicas import Replicas
from benczechmark.backends.engines.strategy import VLLM_KINDS, QueryKind, Strategy
from benczechmark.backends.model_names import adapter_base
from benczechmark.backends.queries import (
    Answers,
    ConstrainedDecode,
    Continuation,
    DecodeStep,
    NextToken,
    Query,
    TokenScore,
)
from benczechmark.backends.recording import Recorder
from benczechmark.backends.servers.responses import checked_logprob

_CPU_BLOCK_SIZE = 32  # The minimum of the CPU attention kernel.


class VllmBackend(EngineBackend):
    title = "vLLM"

    def __init__(self, lm: Any, arguments: Mapping[str, Any], capabilities: Capabilities) -> None:
        if lm.data_parallel_size > 1:  # lm-eval would load the model anew for each call.
            lm._max_length = lm.max_length
            lm.model = Replicas(lm.data_parallel_size, lm.model_args)
            lm.data_parallel_size = 1
        super().__init__(lm, arguments, capabilities)

    @classmethod
    def default_arguments(
        cls, given: Mapping[str, Any], capabilities: Capabilities
    ) -> dict[str, Any]:
        """Each request recomputes a partial block, and vLLM's default on a CPU is 128 tokens."""
        from vllm.platforms import current_platform

        return {"block_size": _CPU_BLOCK_SIZE} if current_platform.is_cpu() else {}

    @classmethod
    def source_arguments(cls, model: str, given: Mapping[str, Any]) -> dict[str, Any]:
        if base := adapter_base(model):
            return {"pretrained": base, "lora_local_path": model, "enable_lora": True}
        return {"pretrained": model}

    def _find_tokenizer(self) -> Any:
        """For Mistral's own repositories vLLM takes a class that lacks much of the interface."""
        if tekken.is_usable(self.lm.tokenizer):
            return self.lm.tokenizer
        from transformers import AutoTokenizer

        given = self.lm.model_args
        revision = given["tokenizer_revision"] or given["revision"]
        source = given["tokenizer"] or given["model"]
        return tekken.load_tokenizer(AutoTokenizer.from_pretrained, source, revision=revision)

    def _render(self, messages: Messages) -> str:
        if self.tokenizer is self.lm.tokenizer:
            return super()._render(messages)
        return self.tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True, **self.lm.chat_template_args
        )

    @property
    def _replica_count(self) -> int:
        return len(self.lm.model) if isinstance(self.lm.model, Replicas) else 1

    def _claimed_strategy(self) -> Strategy:
        import vllm

        engine = self.lm.model
        release = Version(vllm.__version__).release
        if release < (0, 30):
            return Strategy(no_cache_reason="that takes vLLM 0.30 or later")
        is_remote = isinstance(engine, Replicas)
        cache = engine.cache_config() if is_remote else engine.llm_engine.vllm_config.cache_config
        if not cache.enable_prefix_caching:
            return Strategy(VLLM_KINDS, no_cache_reason="enable_prefix_caching is off")
        kinds = VLLM_KINDS | {QueryKind.CACHED_PROMPT} if release >= (0, 35) else VLLM_KINDS
        return Strategy(kinds, cache.block_size)

    def _ask(self, queries: Sequence[Query]) -> Answers:
        from vllm import SamplingParams

        outputs = self.lm.model.generate(
            [{"prompt_token_ids": _get_prompt(query)} for query in queries],
            sampling_params=[
                SamplingParams(temperature=0, detokenize=False, **_build_parameters(query))
                for query in queries
            ],
            lora_request=self.lm.lora_request,
            use_tqdm=False,
        )
        yield {
            index: _read_scores(query, output)
            for index, (query, output) in enumerate(zip(queries, outputs, strict=True))
        }

    def _with_ticket(
        self, output: Any, recorder: Recorder, decoder: Decoder, options: Mapping[str, Any]
    ) -> Any:
        first = output.outputs[0]
        tokens, finish = list(first.token_ids), first.finish_reason
        if finish not in ("stop", "length"):
            raise RuntimeError(f"vLLM ended a request with {finish!r}")
        # vLLM knows the model's end tokens. `stop_reason` is text only for a stop string.
        has_ended = finish == "stop" and not isinstance(first.stop_reason, str)
        completion = decoder.completion(tokens[:-1] if has_ended else tokens, options)
        first.text = recorder.ticket(
            replace(completion, at_limit=finish == "length", completion_tokens=len(tokens))
        )
        return output


def _get_prompt(query: Query) -> list[int]:
    return query.context + query.tokens if isinstance(query, Continuation) else query.context


def _build_parameters(query: Query) -> dict[str, Any]:
    if isinstance(query, ConstrainedDecode):
        return query.sampling_parameters
    if isinstance(query, NextToken):
        return {"max_tokens": 1, "logprob_token_ids": query.candidates}
    cached = {"prompt_logprob_start": query.start, "skip_reading_prefix_cache": False}
    return {"max_tokens": 1, "prompt_logprobs": 1} | (cached if query.is_cached else {})


def _read_scores(query: Query, output: Any) -> list[TokenScore]:
    """Each table maps the requested tokens and the most probable one to their `Logprob`."""
    completion = output.outputs[0]
    if isinstance(query, ConstrainedDecode):
        scores = query.read_scores(
            DecodeStep(token, table[token].logprob, _list_logprobs(table))
            for token, table in zip(completion.token_ids, completion.logprobs, strict=True)
        )
        return [TokenScore(checked_logprob(logprob), is_greedy) for logprob, is_greedy in scores]
    if isinstance(query, NextToken):
        tokens = query.candidates
        tables = [completion.logprobs[0]] * len(tokens)
    else:
        tokens = query.tokens
        tables = output.prompt_logprobs[len(query.context) :]
    return [
        TokenScore(
            checked_logprob(table[token].logprob),
            table[token].logprob == max(_list_logprobs(table)),
        )
        for token, table in zip(tokens, tables, strict=True)
    ]


def _list_logprobs(table: Mapping[int, Any]) -> list[float]:
    return [entry.logprob for entry in table.values()]

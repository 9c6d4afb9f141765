"""The adapter for `hf` and the types that derive from it.

`hf` differs from other model types in how long an input it takes, in the precision of logits and
in the generation settings that it inherits. Each is set for the length of a call, so that other
tasks see no change.
"""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Any, Self
from unittest.mock import patch

from lm_eval.api.instance import Instance
from lm_eval.models.utils import resolve_max_length

from benczechmark.backends import checks, tekken
from benczechmark.backends.base import UNLIMITED, Capabilities, Pair, Score
from benczechmark.backends.completions import Completions, Decoder
from benczechmark.backends.generic import Asked, quietly
from benczechmark.backends.local import LocalBackend
from benczechmark.backends.model_names import transformers_arguments
from benczechmark.backends.recording import Recorder
from benczechmark.engine.precision import LogitPrecision


class HfBackend(LocalBackend):
    _logit_precision = LogitPrecision.FLOAT32

    def __init__(self, lm: Any, arguments: Mapping[str, Any], capabilities: Capabilities) -> None:
        tekken.require_usable(lm.tokenizer)
        super().__init__(lm, arguments, capabilities)
        checks.require_positions(self.max_length)
        checks.require_matching_tokenizer(lm.model, lm.tokenizer)

    @classmethod
    def source_arguments(cls, model: str, given: Mapping[str, Any]) -> dict[str, Any]:
        return transformers_arguments(model)

    @cached_property
    def about(self) -> dict[str, Any]:
        return super().about | {"model_source": "hf"}

    def with_rounded_logits(self) -> Self:
        backend = copy.copy(self)
        backend._logit_precision = LogitPrecision.MODEL
        return backend

    @property
    def upcasts_logits(self) -> bool:
        from benczechmark.engine.float32_logits import HALF_DTYPES

        dtype = self.lm.mixed_precision_dtype or self.lm.model.dtype
        return dtype in HALF_DTYPES and self._logit_precision is LogitPrecision.FLOAT32

    def check(self, needs_logprobs: bool) -> None:
        if "image" not in self.capabilities.media or needs_logprobs:
            self._require_finite_probe()

    @cached_property
    def max_length(self) -> int:
        config = self.lm.model.config
        return getattr(config, "max_seq_len", None) or resolve_max_length(
            config, self.tokenizer, default=UNLIMITED
        )

    @property
    def hard_limit(self) -> int:
        """Rotary positions go on past the window, and the last scored token needs no position."""
        is_rotary = getattr(self.lm.model.config.get_text_config(), "rope_parameters", None)
        return UNLIMITED if is_rotary else self.max_length + 1

    @property
    def adds_bos(self) -> bool | None:
        return self.arguments.get("add_bos_token", self.lm.add_bos_token)

    @property
    def family(self) -> str:
        return self.lm.model.config.model_type

    @property
    def is_replica(self) -> bool:
        import torch

        return self._is_sharded and torch.distributed.get_rank() > 0

    def agree(self, value: float) -> float:
        import torch

        if not self._is_sharded:
            return value
        largest = torch.tensor(float(value), device=self.lm.device)
        torch.distributed.all_reduce(largest, torch.distributed.ReduceOp.MAX)
        return float(largest)

    @property
    def _is_sharded(self) -> bool:
        return (getattr(self.lm.model, "tp_size", None) or 1) > 1

    def score(self, pairs: Sequence[Pair]) -> Iterator[dict[int, Score]]:
        with self._taking(max((len(context) + len(more) for context, more in pairs), default=0)):
            batches = list(super().score(pairs))
        yield from batches

    def _complete(self, asked: Asked, decoder: Decoder | None) -> Completions:
        for _, options in asked:
            if self.lm.backend == "seq2seq":  # Otherwise an answer may grow as long as the prompt.
                options["max_length"] = options["max_gen_toks"] + 1
            if "seed" in options:
                options.setdefault("top_k", 0)  # Only transformers has one by default.
        lengths = [len(prompt.tokens) + o["max_gen_toks"] for prompt, o in asked if prompt.tokens]
        with self._taking(max(lengths, default=self.max_length)) as stack:
            if lengths:
                stack.enter_context(patch.object(self.lm, "tok_batch_encode", self._pad))
                # lm-eval makes up a token for padding where there is none, and no model knows it.
                if self.tokenizer.pad_token == "<|pad|>" and self.lm.eot_token_id is None:
                    stack.callback(setattr, self.tokenizer, "pad_token", "<|pad|>")
                    self.tokenizer.pad_token_id = 0
            yield from super()._complete(asked, decoder)

    def _pad(self, texts: list[str], **_: Any) -> tuple[Any, Any]:
        batch = self.tokenizer.pad(
            {"input_ids": self.lm.tok_encode(texts)},
            padding_side="right" if self.lm.backend == "seq2seq" else "left",
            return_attention_mask=True,
            return_tensors="pt",
        )
        return batch["input_ids"], batch["attention_mask"]

    def _run(self, instances: list[Instance], decoder: Decoder | None) -> Completions:
        assert decoder
        recorder, stock, options = Recorder(), self.lm.tok_decode, instances[0].args[1]
        first = 1 if self.lm.backend == "seq2seq" else 0  # A decoder's start token.

        def decode(tokens: Any, **settings: Any) -> str | None:
            if isinstance(tokens, list):
                return recorder.ticket(decoder.completion(tokens[first:], options))
            return None if tokens is None else stock(tokens, **settings)  # The text of EOS.

        return recorder.run(self.lm, self._generate_until, instances, tok_decode=decode)

    def _generate_until(self, instances: list[Instance]) -> Iterator[dict[int, str]]:
        from benczechmark.backends.seeding import generate_seeded

        generate = partial(quietly, self.lm.generate_until)
        yield dict(enumerate(generate_seeded(self.lm, instances, generate)))

    @property
    def _end_tokens(self) -> list[int]:
        ends = getattr(getattr(self.lm.model, "generation_config", None), "eos_token_id", None)
        return [self.lm.eot_token_id, *(ends if isinstance(ends, list) else [ends])]

    def _taking(self, length: int) -> ExitStack:
        """Settings under which the model takes `length` tokens as they are, in any model type."""
        import torch

        from benczechmark.backends.seeding import NEUTRAL_GENERATION
        from benczechmark.engine.float32_logits import use_float32_logits

        stack = ExitStack()
        stack.enter_context(
            patch.multiple(self.lm, softmax_dtype=torch.float32, _max_length=length)
        )
        if self.upcasts_logits:
            stack.enter_context(use_float32_logits(self.lm.model))
        # A model's own defaults, such as a repetition penalty, reach no other model type.
        if config := getattr(self.lm.model, "generation_config", None):
            for name in config.to_diff_dict().keys() - NEUTRAL_GENERATION:
                stack.enter_context(patch.object(config, name, None))
        return stack

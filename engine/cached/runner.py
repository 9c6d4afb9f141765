"""Runs one batch from the states of its rows, and says which rows may form a batch."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import numpy as np
import torch
from torch import Tensor

from benczechmark.engine import model_traits
from benczechmark.engine.cached.states import LayerCodec, OpaqueCodec, State
from benczechmark.engine.float32_logits import get_output_layer
from benczechmark.engine.limits import UNLIMITED, Limits
from benczechmark.engine.model import Model, ModelOutput, copy_to_device
from benczechmark.engine.trie import Ints

# Each row has a copy of its prefix's keys and values, which are far smaller than activations.
_CACHED_TOKENS_PER_BATCH_TOKEN = 32
# Larger copies miss the processor's caches, and come from the kernel page by page.
_MAX_CPU_CACHED_TOKENS = 6144
_ATTENTION_PAIRS_PER_TOKEN = 1024  # So many masked query-key pairs cost about as much as a token.
_MAX_POSITION_NAMES = ("max_position_embeddings", "max_seq_len")


class PaddingMask(Enum):
    """The form of the attention mask that hides the left padding of a cache."""

    TOKENS = auto()
    """[rows, keys], from which the model derives its windows and ALiBi biases."""
    PAIRS = auto()
    """[rows, 1, queries, keys]. A hybrid would read the 2D form on the host, and so wait."""


@dataclass
class Runner:
    """A model with the settings that the start-up check has chosen for it.

    Attributes:
        padding_mask: `None` if the rows of a batch must have equal depth.
        max_states: How many copies of one row's recurrent states fit in memory.
    """

    model: Model
    limits: Limits
    codec: LayerCodec | OpaqueCodec
    padding_mask: PaddingMask | None = None
    max_states: int = UNLIMITED

    def __post_init__(self) -> None:
        config = self.model.config
        self.max_padded_width = min(
            model_traits.get_max_paddable_length(config),
            model_traits.get_max_batchable_length(config),
            *(getattr(config, name, None) or math.inf for name in _MAX_POSITION_NAMES),
        )

    @property
    def max_rows(self) -> int:
        limits = self.limits
        return min(limits.max_sequences, limits.max_batch_tokens, limits.max_logit_rows)

    def get_batch_key(self, state: State, end: int) -> Hashable:
        """Return a key that is equal for rows that may share a batch. This one ends at `end`."""
        if isinstance(self.codec, OpaqueCodec):
            return state
        return None if self.padding_mask and end <= self.max_padded_width else state.depth

    def get_memory_fraction(self, token_count: int, state_count: int) -> float:
        """Return the fraction of the cache memory that so many tokens and states take."""
        return token_count / self.limits.kv_cache_tokens + state_count / self.max_states

    def can_run(self, row_count: int, depth: int, length: int) -> bool:
        """Return whether rows of `length` tokens after a cache of `depth` are within the limits."""
        row_size = length + depth // _CACHED_TOKENS_PER_BATCH_TOKEN
        return (
            row_count <= self.max_rows
            and row_count * row_size <= self.limits.max_batch_tokens
            and (self.model.device.type != "cpu" or row_count * depth <= _MAX_CPU_CACHED_TOKENS)
            and self.get_memory_fraction(row_count * (depth + length), row_count) <= 1
        )

    def is_worth_padding(self, depth_difference: int, length: int) -> bool:
        """Return whether left-padding a row of `length` tokens costs less than another pass."""
        return abs(depth_difference) * length <= _ATTENTION_PAIRS_PER_TOKEN * self.limits.call_cost

    def extend_states(self, states: Sequence[State], token_ids: Ints) -> list[State]:
        """Return each of `states` after its row of `token_ids`, which has no padding."""
        depths = np.array([state.depth for state in states])
        output = self.extend_cache(self.codec.join(states), depths, token_ids, self.padding_mask)
        return self.codec.split(output.cache, states, token_ids.shape[1])

    def extend_cache(
        self, cache: Any, depths: Ints, token_ids: Ints, padding_mask: PaddingMask | None
    ) -> ModelOutput:
        """Append `token_ids` to `cache`, whose rows hold `depths` tokens; keep the last logits."""
        length = token_ids.shape[1]
        arguments = self._get_cache_arguments(cache, depths, length, padding_mask)
        with self.model.cpu_linears.apply():
            return self.model.forward(token_ids, np.array([length - 1]), **arguments)

    def compute_logits(
        self, states: Sequence[State], token_ids: Ints, rows: Ints, columns: Ints
    ) -> Tensor:
        """Run right-padded `token_ids` after `states`; return the logits at (`rows`, `columns`)."""
        length = token_ids.shape[1]
        arguments: dict[str, Any] = {"use_cache": False}
        if (cache := self.codec.join(states)) is not None:
            depths = np.array([state.depth for state in states])
            arguments = self._get_cache_arguments(cache, depths, length, self.padding_mask)
        # Counted from the end, since an adapter may put tokens of its own before the input.
        positions = np.stack([rows, columns - length])

        def select_positions(values: Tensor) -> Tensor:
            return values[copy_to_device(positions, values.device).unbind()]

        # Unlike `logits_to_keep`, the hook selects any number of columns in each row.
        hook_calls = []

        def select_hidden_states(_: Any, inputs: tuple[Tensor]) -> tuple[Tensor]:
            hook_calls.append(True)
            return (select_positions(inputs[0])[None],)

        head = get_output_layer(self.model.base) or torch.nn.Identity()
        with (
            self.model.cpu_linears.apply(),
            head.register_forward_pre_hook(select_hidden_states, prepend=True),
        ):
            logits = self.model(self.model.to_device(token_ids), **arguments).logits
        return logits[0] if hook_calls else select_positions(logits)

    def _get_cache_arguments(
        self, cache: Any, depths: Ints, length: int, padding_mask: PaddingMask | None
    ) -> dict[str, Any]:
        model = self.model
        arguments = {model.cache_argument: cache, "use_cache": True}
        width = int(depths.max())
        if depths.min() == width:
            return arguments
        device_depths = model.to_device(depths[:, None])
        columns = torch.arange(width + length, device=model.device)
        is_token = columns >= width - device_depths
        if padding_mask is PaddingMask.PAIRS:
            is_visible = is_token[:, None, None] & (columns <= columns[width:, None])
            mask = torch.zeros_like(is_visible, dtype=model.dtype)
            arguments["attention_mask"] = mask.masked_fill_(
                ~is_visible, torch.finfo(mask.dtype).min
            )
        else:
            arguments["attention_mask"] = is_token.long()
        if model.takes_position_ids:
            arguments["position_ids"] = device_depths + columns[:length]
        return arguments

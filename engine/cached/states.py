"""Splits a batched cache into one state for each row, and joins any states into a batch again."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from benczechmark.engine.cached import caches
from benczechmark.engine.cached.caches import RECURRENT_STATE_NAMES
from benczechmark.engine.model import Model, copy_to_device
from benczechmark.engine.model_traits import KEY_VALUE_NAMES, get_other_state_names
from benczechmark.engine.probe import UnsupportedModelError
from benczechmark.engine.trie import concatenate_ranges


@dataclass(frozen=True, eq=False)
class Segment:
    """The keys and values of `length` consecutive tokens, each as [heads, length, head size]."""

    length: int
    tensors: list[Tensor]


@dataclass(frozen=True, eq=False)
class State:
    """What the model retains of the first `depth` tokens of one sequence. It is never mutated."""

    depth: int = 0
    segments: tuple[Segment, ...] = ()
    """Shared with the states that this one extends."""
    recurrent_states: list[Tensor] = field(default_factory=list)
    cache: Any = None
    """`OpaqueCodec` sets this in place of `segments` and `recurrent_states`."""


EMPTY_STATE = State()


class LayerCodec:
    """For a cache like `template` that holds only keys, values and recurrent states."""

    def __init__(self, template: Any) -> None:
        if not hasattr(template, "layers"):
            raise UnsupportedModelError("its cache has no layers")
        if unknown_names := get_other_state_names(template) - {*RECURRENT_STATE_NAMES}:
            raise UnsupportedModelError(f"its cache holds {min(unknown_names)}")
        self._template = template
        self._max_key_counts = caches.get_max_key_counts(template)
        key_values = caches.get_tensors(template, KEY_VALUE_NAMES)
        self._padding = Segment(1, [torch.zeros_like(tensor[0, :, :1]) for tensor in key_values])
        # Empty states join as zeros. A new cache would also make the host wait once in each layer.
        recurrent_states = caches.get_tensors(template, RECURRENT_STATE_NAMES)
        self._zero_states = [torch.zeros_like(tensor[0]) for tensor in recurrent_states]

    def join(self, states: Sequence[State]) -> Any:
        """Return a new cache with one row for each of `states`, left-padded to the deepest."""
        width = max(state.depth for state in states)
        rows = (state.recurrent_states or self._zero_states for state in states)
        recurrent_states = map(torch.stack, zip(*rows, strict=True))
        key_values = self._gather_key_values(states, width)
        return caches.build_cache(self._template, key_values, recurrent_states, width)

    def split(self, cache: Any, states: Sequence[State], length: int) -> list[State]:
        """Return the state of each row of `cache`, which is `states` plus `length` tokens."""
        # A sliding window has dropped the tokens that no later token attends to.
        key_values = [
            torch.nn.functional.pad(tensor, (0, 0, length - tensor.shape[-2], 0))
            for tensor in caches.get_tensors(cache, KEY_VALUE_NAMES)
        ]
        new_key_values = _copy_rows(key_values, len(states))
        new_states = _copy_rows(caches.get_tensors(cache, RECURRENT_STATE_NAMES), len(states))
        return [
            State(state.depth + length, (*state.segments, Segment(length, tensors)), recurrent)
            for state, tensors, recurrent in zip(states, new_key_values, new_states, strict=True)
        ]

    def _gather_key_values(self, states: Sequence[State], width: int) -> Iterator[Tensor]:
        """Yield each key and value tensor, gathered from a table of the distinct segments."""
        offsets = {self._padding: 0}
        table_length = 1
        row_segments = [segment for state in states for segment in state.segments]
        for segment in dict.fromkeys(row_segments):
            offsets[segment] = table_length
            table_length += segment.length
        starts = np.array([offsets[segment] for segment in row_segments], np.int64)
        lengths = np.array([segment.length for segment in row_segments], np.int64)
        depths = np.array([state.depth for state in states])
        columns = np.zeros((len(states), 1, width), np.int64)
        columns[np.arange(width) >= width - depths[:, None, None]] = concatenate_ranges(
            starts, lengths
        )

        indices: dict[Any, Tensor] = {}
        tables = map(list, zip(*(segment.tensors for segment in offsets), strict=True))
        for tensors, max_key_count in zip(tables, self._max_key_counts, strict=True):
            table = torch.cat(tensors, dim=1)
            head_count, _, head_size = table.shape
            key_count = min(width, max_key_count or width)
            if (key := (table.device, head_count, key_count)) not in indices:
                heads = torch.arange(head_count, device=table.device)[:, None]
                visible_columns = copy_to_device(columns[..., width - key_count :], table.device)
                indices[key] = (heads * table_length + visible_columns).flatten()
            rows = table.flatten(0, 1).index_select(0, indices[key])
            yield rows.view(len(states), head_count, key_count, head_size)


class OpaqueCodec:
    """For any other cache. The rows of a batch are copies of one state."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def join(self, states: Sequence[State]) -> Any:
        cache = copy.deepcopy(states[0].cache)
        if cache is not None and len(states) > 1:
            cache.reorder_cache(self._model.to_device([0] * len(states)))
        return cache

    def split(self, cache: Any, states: Sequence[State], length: int) -> list[State]:
        (state,) = states
        return [State(state.depth + length, cache=cache)]


def _copy_rows(tensors: Sequence[Tensor], row_count: int) -> list[list[Tensor]]:
    """Return each row's slice of each of `tensors`, in storage that no other row references.

    Tensors of equal shape are copied together, so a row takes few kernel launches.
    """
    groups = defaultdict(list)
    for index, tensor in enumerate(tensors):
        groups[tensor.shape, tensor.dtype, tensor.device].append(index)
    rows = [list(tensors) for _ in range(row_count)]
    for indices in groups.values():
        slices_by_row = zip(*(tensors[index].unbind() for index in indices), strict=True)
        for row, slices in zip(rows, slices_by_row, strict=True):
            for index, copied in zip(indices, torch.stack(slices).unbind(), strict=True):
                row[index] = copied
    return rows

"""Decodes sequences of unequal length together, in one left-padded cache."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from benczechmark.engine.cached.caches import CacheRows, concatenate_caches
from benczechmark.engine.cached.runner import PaddingMask, Runner
from benczechmark.engine.cached.states import State
from benczechmark.engine.generation import Generation, append_next_tokens


class DecodeBatch:
    """The running generations. The cache holds all of each sequence but its last token."""

    def __init__(self, runner: Runner, max_rows: int) -> None:
        self._runner = runner
        self._max_rows = max_rows
        self._generations: dict[int, Generation] = {}
        self._parts: list[CacheRows] = []
        self._has_finished_rows = False

    def __len__(self) -> int:
        return len(self._generations)

    def has_capacity(self, new_count: int, max_new_length: int) -> bool:
        """Return whether `new_count` more sequences of up to `max_new_length` tokens fit."""
        row_count = len(self) + new_count
        width = max([max_new_length, *map(get_max_length, self._generations.values())])
        return row_count == 1 or (
            row_count <= self._max_rows
            and width <= self._runner.max_padded_width
            and self._runner.get_memory_fraction(row_count * width, row_count) <= 1
        )

    def add(self, generations: dict[int, Generation], states: Sequence[State]) -> None:
        """Add `generations` by index, each with the state before its last token."""
        self._generations |= generations
        self._parts.append(CacheRows(self._runner.codec.join(states), list(range(len(states)))))

    def step(self) -> list[int]:
        """Append a token to each generation, and return the indices of those that it finishes."""
        indices = list(self._generations)
        logits = self.compute_next_logits()
        finished_rows = set(append_next_tokens(list(self._generations.values()), logits))
        for row in finished_rows:
            del self._generations[indices[row]]
        rows = [row for row in range(len(indices)) if row not in finished_rows]
        self._parts = [CacheRows(self._parts[0].cache, rows)] if rows else []
        self._has_finished_rows = bool(rows and finished_rows)
        return [indices[row] for row in sorted(finished_rows)]

    def compute_next_logits(self) -> Tensor:
        """Append the last token of each generation to the cache, and return its logits."""
        generations = self._generations.values()
        depths = np.array([len(g.prompt) + len(g.output_token_ids) - 1 for g in generations])
        token_ids = np.array([(g.output_token_ids or g.prompt)[-1:] for g in generations])
        cache = self._parts[0].cache
        if self._has_finished_rows or len(self._parts) > 1:
            cache = concatenate_caches(self._parts, int(depths.max()))
        output = self._runner.extend_cache(cache, depths, token_ids, PaddingMask.TOKENS)
        self._parts = [CacheRows(output.cache, list(range(len(depths))))]
        return output.logits


def get_max_length(generation: Generation) -> int:
    return len(generation.prompt) + generation.max_new_tokens

"""Groups the queries of a batch by the keys that they share, for attention without a compiler."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from benczechmark.engine.packed.batch import PADDING_SLOT, Batch, Phase
from benczechmark.engine.packed.kv_cache import PAGE_SIZE, KVCache, get_slots
from benczechmark.engine.packed.layers import Window
from benczechmark.engine.trie import Ints

_QUERY_COST = 0.25  # Of one query's arithmetic on a key, relative to reading that key.


@dataclass(frozen=True)
class TileSizes:
    prefill_queries: int
    overhead_keys: int
    """The fixed cost of one more attention call, as a number of keys read."""


CPU_TILE_SIZES = TileSizes(prefill_queries=128, overhead_keys=512)
GPU_TILE_SIZES = TileSizes(prefill_queries=1024, overhead_keys=16384)


class Tile(NamedTuple):
    """One attention call. Each group of queries attends to its own slots, under a mask."""

    rows: Ints
    """[groups, queries]: indices into the batch. A short group repeats its last query."""
    slots: Ints
    """[groups, keys]"""


def create_tiles(
    cache: KVCache, batch: Batch, rows: Ints, window: Window, sizes: TileSizes
) -> list[Tile]:
    """Return tiles that cover `rows` of `batch`."""

    def create_group(group_rows: Ints) -> Tile:
        return Tile(group_rows[None], _find_slots(cache, batch, group_rows, window)[None])

    if batch.phase is Phase.PREFILL:
        starts = range(0, len(rows), sizes.prefill_queries)
        parts = (rows[start : start + sizes.prefill_queries] for start in starts)
        return [_fill_gaps(create_group(part)) for part in parts]
    groups = map(create_group, np.split(rows, _find_group_starts(cache, batch)))
    return [_stack_groups(part) for part in _split_by_size([*groups], sizes.overhead_keys)]


def _get_cost(query_count: int, key_count: int) -> float:
    return key_count * (1 + _QUERY_COST * query_count)


def _find_slots(cache: KVCache, batch: Batch, rows: Ints, window: Window) -> Ints:
    """Return the slots that any of the sorted `rows` attends to."""
    queries = batch.nodes[rows]
    (is_visible_page,) = cache.get_visible_pages(queries[:1], queries[-1:])
    slots = get_slots(np.flatnonzero(is_visible_page))
    nodes, subtree_ends, positions = cache.labels.take(slots, axis=1)
    is_visible = queries.searchsorted(nodes) < queries.searchsorted(subtree_ends)
    if window.size:
        is_visible &= positions >= window.get_first_positions(batch.positions[rows]).min()
    return slots[is_visible]


def _find_group_starts(cache: KVCache, batch: Batch) -> list[int]:
    """A decoding sequence joins its predecessor's group if they share enough pages."""

    def get_cost(query_count: int, pages: np.ndarray) -> float:
        return _get_cost(query_count, int(np.count_nonzero(pages)) * PAGE_SIZE)

    visible_pages = cache.get_visible_pages(batch.nodes, batch.nodes)
    starts = [0]
    group_pages = visible_pages[0]
    for row, pages in enumerate(visible_pages[1:], 1):
        query_count = row - starts[-1]
        separate_cost = get_cost(query_count, group_pages) + get_cost(1, pages)
        group_pages = group_pages | pages
        # A neighbouring page may hold both prompts and yet no shared token.
        if get_cost(query_count + 1, group_pages) + PAGE_SIZE > separate_cost:
            starts.append(row)
            group_pages = pages
    return starts[1:]


def _split_by_size(groups: list[Tile], max_padding_cost: int) -> Iterator[list[Tile]]:
    """Yield groups of similar size. A part ends where its padding costs more than a call."""
    groups.sort(key=lambda group: _get_cost(group.rows.size, group.slots.size))
    while groups:
        part: list[Tile] = []
        query_count = key_count = 0
        unpadded_cost = 0.0
        while groups:
            query_count = max(query_count, groups[-1].rows.size)
            key_count = max(key_count, groups[-1].slots.size)
            unpadded_cost += _get_cost(groups[-1].rows.size, groups[-1].slots.size)
            if (len(part) + 1) * _get_cost(
                query_count, key_count
            ) > unpadded_cost + max_padding_cost:
                break
            part.append(groups.pop())
        yield part


def _stack_groups(groups: list[Tile]) -> Tile:
    if len(groups) == 1:
        return _fill_gaps(groups[0])
    rows = np.empty((len(groups), max(group.rows.size for group in groups)), np.int64)
    slots = np.full((len(groups), max(group.slots.size for group in groups)), PADDING_SLOT)
    for index, group in enumerate(groups):
        rows[index] = group.rows[0, -1]
        rows[index, : group.rows.size] = group.rows
        slots[index, : group.slots.size] = group.slots
    return Tile(rows, slots)


def _fill_gaps(tile: Tile) -> Tile:
    """Make the slots of one group a range, if masking the gaps is cheaper than copying the rest."""
    start = tile.slots[0, 0]
    stop = tile.slots[0, -1] + 1
    if _get_cost(tile.rows.size, stop - start - tile.slots.size) > tile.slots.size:
        return tile
    return Tile(tile.rows, np.arange(start, stop)[None])

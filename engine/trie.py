"""Merges token sequences into a trie, so that each distinct prefix is one node."""

import itertools
from array import array
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

type Ints = NDArray[np.int64]
type Tokens = list[int]


def pack_tokens(tokens: Tokens) -> bytes:
    """Return `tokens` as 32-bit integers, which are joined and sorted much faster than lists."""
    return array("i", tokens).tobytes()


def get_common_length(first: NDArray[np.integer], second: NDArray[np.integer]) -> int:
    """Return the length of the longest common prefix of two arrays."""
    length = min(len(first), len(second))
    if not length:
        return 0
    differs = first[:length] != second[:length]
    index = int(differs.argmax())
    return index if differs[index] else length


def concatenate_ranges(starts: Ints, lengths: Ints) -> Ints:
    """Return `range(start, start + length)` for each pair, as one array."""
    offsets = lengths.cumsum() - lengths
    return np.repeat(starts - offsets, lengths) + np.arange(lengths.sum())


@dataclass
class Trie:
    """Nodes are numbered depth first, so the subtree of node `n` is `range(n, subtree_end[n])`.

    Node `q` therefore attends to node `k` exactly when `k <= q < subtree_end[k]`.
    """

    token_ids: Ints
    positions: Ints
    """The depth of each node, which is its token's position in every sequence through it."""
    subtree_end: Ints
    suffix_nodes: Ints
    """The nodes of the last `suffix_lengths[i]` tokens of each sequence `i`, concatenated."""

    @classmethod
    def build(cls, sequences: Sequence[bytes], suffix_lengths: Sequence[int]) -> "Trie":
        """Build the trie of non-empty `sequences`, each a result of `pack_tokens`."""
        order = sorted(range(len(sequences)), key=sequences.__getitem__)
        arrays = [np.frombuffer(sequences[index], np.int32) for index in order]
        # In sorted order, a sequence adds the nodes that it does not share with its predecessor.
        common = [0, *itertools.starmap(get_common_length, itertools.pairwise(arrays))]
        token_ids = np.concatenate([a[n:] for a, n in zip(arrays, common, strict=True)])
        common_lengths = np.array([*common, 0])
        lengths = np.array([len(tokens) for tokens in arrays])
        added_counts = lengths - common_lengths[:-1]
        first_nodes = np.concatenate([[0], added_counts.cumsum()])
        positions = concatenate_ranges(common_lengths[:-1], added_counts)

        successors = np.repeat(np.arange(1, len(order) + 1), added_counts)
        subtree_end = first_nodes[_find_branches(common_lengths, successors, positions, step=1)]

        ranks = np.argsort(order)
        counts = np.array(suffix_lengths)
        depths = concatenate_ranges(lengths[ranks] - counts, counts)
        owners = _find_branches(common_lengths, np.repeat(ranks, counts), depths, step=-1)
        suffix_nodes = first_nodes[owners] + depths - common_lengths[owners]
        return cls(token_ids.astype(np.int64), positions, subtree_end, suffix_nodes)

    def __len__(self) -> int:
        return len(self.token_ids)


def _find_branches(common_lengths: Ints, ranks: Ints, depths: Ints, step: int) -> Ints:
    """From each of `ranks`, move by `step` to the first rank whose common length is <= its depth.

    That sequence does not share the node at that depth with its predecessor.
    """
    values = common_lengths.tolist()
    nearest_smaller = [0] * len(values)
    stack: list[int] = []
    for rank in range(len(values))[::step]:
        while stack and values[stack[-1]] > values[rank]:
            nearest_smaller[stack.pop()] = rank
        stack.append(rank)
    jumps = np.array(nearest_smaller)
    pending = np.arange(len(ranks))
    while len(pending := pending[common_lengths[ranks[pending]] > depths[pending]]):
        ranks[pending] = jumps[ranks[pending]]
    return ranks

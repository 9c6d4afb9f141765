"""A paged cache of keys and values, in which each slot is labelled with its token's trie node.

There is no page table per sequence. A query at node `q` attends to every slot whose label has
`node <= q < subtree_end`, wherever that slot lies, so a shared prefix is stored once and may end
in the middle of a page. A generated token is labelled with the leaf of its prompt.
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from benczechmark.engine.model import copy_to_device
from benczechmark.engine.packed.batch import Batch, BatchInputs, Phase
from benczechmark.engine.packed.layers import AttentionLayer
from benczechmark.engine.trie import Ints, Trie

PAGE_SIZE = 64
SINK_SLOT = 0
"""Holds a zero key and value. It and `PADDING_SLOT` are in page 0, which is never allocated."""
NO_NODE = 2**31 - 1
_EMPTY_LABEL = np.array([[NO_NODE], [0], [0]], np.int32)


def count_pages[T: (int, Ints)](token_count: T) -> T:
    return (token_count + PAGE_SIZE - 1) // PAGE_SIZE


def get_slots(pages: Ints) -> Ints:
    return (pages[:, None] * PAGE_SIZE + np.arange(PAGE_SIZE)).ravel()


class KVCache:
    """Grows on demand, by doubling up to `max_pages` and beyond that only as far as it must.

    Attributes:
        states: For each layer, its keys and its values, each [heads, slots, head size].
        labels: [3, slots]: the node, the subtree end and the position of each slot's token.
        device_labels: The same on the model's device.
    """

    def __init__(
        self, layers: Sequence[AttentionLayer], device: torch.device, max_pages: int
    ) -> None:
        self.max_pages = max_pages
        self.states = [
            (
                key.new_zeros(len(key), 0, key.shape[1]),
                value.new_zeros(len(value), 0, value.shape[1]),
            )
            for key, value in (layer.token_states for layer in layers)
        ]
        self.labels = np.empty((3, 0), np.int32)
        self.device_labels = torch.empty((3, 0), dtype=torch.int32, device=device)
        self._empty_label = copy_to_device(_EMPTY_LABEL, device)
        self._is_used = np.empty(0, bool)
        self._first_nodes = np.empty(0, np.int64)
        self._end_nodes = np.empty(0, np.int64)
        self.reserve_pages(2)

    @property
    def page_count(self) -> int:
        return len(self._is_used)

    @property
    def used_page_count(self) -> int:
        return int(np.count_nonzero(self._is_used)) + 1

    def reserve_pages(self, page_count: int) -> None:
        """Grow to at least `page_count` pages. Growing moves every tensor of the cache."""
        page_count += page_count % 2  # FlexAttention is faster on multiples of 128 keys.
        added_pages = page_count - self.page_count
        if added_pages <= 0:
            return
        added_slots = added_pages * PAGE_SIZE
        # Zeros, since a masked value that is NaN would still make the output NaN.
        padding = (0, 0, 0, added_slots)
        for index, (keys, values) in enumerate(self.states):
            keys = torch.nn.functional.pad(keys, padding)
            self.states[index] = keys, torch.nn.functional.pad(values, padding)
        self.labels = np.hstack([self.labels, _EMPTY_LABEL.repeat(added_slots, 1)])
        added_labels = self._empty_label.expand(-1, added_slots)
        self.device_labels = torch.hstack([self.device_labels, added_labels])
        self._is_used = np.pad(self._is_used, (0, added_pages))
        self._first_nodes = np.pad(self._first_nodes, (0, added_pages))
        self._end_nodes = np.pad(self._end_nodes, (0, added_pages))

    def allocate_pages(self, count: int) -> Ints:
        """Return the `count` lowest free pages, with empty labels."""
        if (required := self.used_page_count + count) > self.page_count:
            doubled = 2 * self.page_count
            is_oversized = required > self.max_pages
            limit = required + required // 8 if is_oversized else self.max_pages
            self.reserve_pages(max(required, min(doubled, limit)))
        pages = np.flatnonzero(~self._is_used)[1 : count + 1]
        self._is_used[pages] = True
        self._first_nodes[pages] = NO_NODE
        self._end_nodes[pages] = 0
        self.labels.reshape(3, -1, PAGE_SIZE)[:, pages] = _EMPTY_LABEL[:, None]
        device_pages = copy_to_device(pages, self.device_labels.device)
        self.device_labels.view(3, -1, PAGE_SIZE)[:, device_pages] = self._empty_label[:, None]
        return pages

    def free_pages(self, pages: Ints | list[int]) -> None:
        """Free `pages`, which no later query may attend to. Their labels stay until reuse."""
        self._is_used[pages] = False

    def find_dead_pages(self, live_nodes: Ints, next_node: int) -> Ints:
        """Return the pages that neither the sorted `live_nodes` nor any from `next_node` on need.

        Those with the latest nodes come first.
        """
        is_live = live_nodes.searchsorted(self._first_nodes) < live_nodes.searchsorted(
            self._end_nodes
        )
        pages = np.flatnonzero(self._is_used & ~is_live & (self._end_nodes <= next_node))
        return pages[np.argsort(-self._first_nodes[pages])]

    def get_visible_pages(self, first_nodes: Ints, last_nodes: Ints) -> NDArray[np.bool_]:
        """Return, as [ranges, pages], the pages that a query in each range of nodes may see."""
        overlaps = (self._first_nodes <= last_nodes[:, None]) & (
            first_nodes[:, None] < self._end_nodes
        )
        return overlaps & self._is_used

    def add_prefill_batch(self, trie: Trie, nodes: Ints, logit_nodes: Ints) -> Batch:
        """Allocate slots for the sorted `nodes`, and return the batch that fills them."""
        slots = get_slots(self.allocate_pages(count_pages(len(nodes))))[: len(nodes)]
        batch = Batch(
            Phase.PREFILL,
            trie.token_ids[nodes],
            slots,
            nodes,
            trie.subtree_end[nodes],
            trie.positions[nodes],
            logit_rows=nodes.searchsorted(logit_nodes),
        )
        self.label_slots(slots, nodes, batch.subtree_ends, batch.positions)
        return batch

    def label_slots(self, slots: Ints, nodes: Ints, subtree_ends: Ints, positions: Ints) -> None:
        """Label `slots` on the host. The forward pass that fills them labels them on the device."""
        self.labels[:, slots] = nodes, subtree_ends, positions
        pages = slots // PAGE_SIZE
        np.minimum.at(self._first_nodes, pages, nodes)
        np.maximum.at(self._end_nodes, pages, subtree_ends)

    def label_device_slots(self, inputs: BatchInputs) -> None:
        labels = torch.stack([inputs.nodes, inputs.subtree_ends, inputs.positions])
        self.device_labels.index_copy_(1, inputs.slots, labels.int())

    def write_states(self, layer_index: int, slots: Tensor, key: Tensor, value: Tensor) -> None:
        slots = slots.to(key.device)
        for cached, new in zip(self.states[layer_index], (key, value), strict=True):
            cached.index_copy_(1, slots, new.transpose(0, 1))

    def find_node_slots(self, trie: Trie) -> Ints:
        """Return the slot of each node of `trie`, or -1. The labels must be those of `trie`."""
        slots = get_slots(np.flatnonzero(self._is_used))
        slots = slots[self.labels[0, slots] != NO_NODE]
        nodes, _, positions = self.labels[:, slots]
        is_prompt_token = positions == trie.positions[nodes]
        node_slots = np.full(len(trie), -1)
        node_slots[nodes[is_prompt_token]] = slots[is_prompt_token]
        return node_slots

    def clear(self) -> None:
        """Free all pages, so that the nodes of another trie can label them."""
        self._is_used[:] = False
        self._first_nodes[:] = NO_NODE
        self._end_nodes[:] = 0
        self.labels[:] = _EMPTY_LABEL
        self.device_labels[:] = self._empty_label

    def relabel(self, trie: Trie, nodes: Ints, slots: Ints) -> None:
        """Keep only the states in `slots`, as those of `nodes` of another `trie`."""
        self.clear()
        self._is_used[slots // PAGE_SIZE] = True
        self.label_slots(slots, nodes, trie.subtree_end[nodes], trie.positions[nodes])
        self.device_labels.copy_(copy_to_device(self.labels, self.device_labels.device))

"""Computes the states of prefixes in few forward passes, none of which has padded input."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

import numpy as np

from benczechmark.engine.cached.runner import Runner
from benczechmark.engine.cached.states import OpaqueCodec
from benczechmark.engine.cached.tree import Node, get_pending_path

# The overhead of one row, in tokens: its state is copied, and kernels round its length up.
_MAX_ROW_COST = 16


class Wave:
    """Prefixes whose states are in memory at the same time."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._row_cost = min(runner.limits.call_cost // 2, _MAX_ROW_COST)
        self._nodes: dict[Node, None] = {}
        self._token_count = 0
        self._state_count = 0

    def add(self, node: Node) -> None:
        """Add `node` and the ancestors that it needs."""
        path = get_pending_path(node, self._nodes)
        self._token_count, self._state_count = self._count_with(path)
        self._nodes.update(dict.fromkeys(path))

    def has_capacity(self, node: Node) -> bool:
        """Return whether the states still fit in memory after `add(node)`."""
        token_count, state_count = self._count_with(get_pending_path(node, self._nodes))
        return state_count == self._state_count or (
            state_count <= 2 * self._runner.limits.max_sequences
            and self._runner.get_memory_fraction(token_count, state_count) <= 1
        )

    def prefill(self) -> None:
        """Run forward passes until every node is done, and empty the wave."""
        children: dict[Node | None, list[Node]] = defaultdict(list)
        active: list[Node] = []
        for node in self._nodes:
            is_blocked = node.parent and not node.parent.is_done
            (children[node.parent] if is_blocked else active).append(node)
        self._nodes = {}
        while active := self._replace_done_nodes(active, children):
            group = self._get_largest_group(active)
            optional = [node for node in group if not node.is_required]
            if optional and self._get_max_saving(optional) <= self._runner.limits.call_cost:
                for node in optional:
                    node.is_done = True
            else:
                self._extend_nodes(*self._choose_batch(group))

    def _count_with(self, path: Iterable[Node]) -> tuple[int, int]:
        """Return the tokens and states of the wave together with the nodes of `path`."""
        lengths = [node.remainder for node in path if self._is_worth_a_row(node)]
        return self._token_count + sum(lengths), self._state_count + len(lengths)

    def _is_worth_a_row(self, node: Node) -> bool:
        return node.is_required or (node.consumer_count - 1) * node.remainder > self._row_cost

    def _replace_done_nodes(
        self, nodes: list[Node], children: dict[Node | None, list[Node]]
    ) -> list[Node]:
        """Return the `nodes` that need more tokens, with their children in place of the others."""
        active = []
        while nodes:
            node = nodes.pop()
            if node.parent:
                node.state = node.parent.state
                node.parent = None
            if node.is_done or not self._is_worth_a_row(node):
                node.is_done = True
                nodes += children.pop(node, [])
            else:
                active.append(node)
        return active

    def _get_largest_group(self, nodes: list[Node]) -> list[Node]:
        """Return the most `nodes` that may share a batch, by ascending remainder."""
        if isinstance(self._runner.codec, OpaqueCodec):
            return nodes[:1]
        groups: dict[Hashable, list[Node]] = defaultdict(list)
        for node in nodes:
            groups[self._runner.get_batch_key(node.state, len(node.token_ids))].append(node)
        largest_group = max(groups.values(), key=len)
        return sorted(largest_group, key=lambda node: node.remainder)

    def _get_max_saving(self, nodes: list[Node]) -> int:
        """Return the most tokens that one pass over the sorted `nodes` saves their consumers."""
        lengths = np.array([node.remainder for node in reversed(nodes)])
        repeat_counts = np.cumsum([node.consumer_count - 1 for node in reversed(nodes)])
        return int((lengths * repeat_counts - self._row_cost * np.arange(1, len(nodes) + 1)).max())

    def _choose_batch(self, nodes: list[Node]) -> tuple[list[Node], int]:
        """Return the rows among the sorted `nodes`, and the length, of least overhead per token.

        A row that the length does not finish counts as overhead, since it needs another row later.
        """
        runner = self._runner
        limits = runner.limits
        remainders = np.array([node.remainder for node in nodes])
        starts = np.arange(len(nodes))
        lengths = np.minimum(remainders, limits.max_batch_tokens)
        row_counts = np.minimum(len(nodes) - starts, limits.max_batch_tokens // lengths)
        row_counts = np.minimum(row_counts, runner.max_rows)
        finished_counts = np.clip(remainders.searchsorted(lengths, "right") - starts, 0, row_counts)
        overheads = limits.call_cost + self._row_cost * (row_counts - finished_counts)
        start = int((overheads / (row_counts * lengths)).argmin())
        length = int(lengths[start])

        batch = [nodes[start]]
        depth = batch[0].state.depth
        for node in nodes[start + 1 :]:
            if not runner.is_worth_padding(depth - node.state.depth, length):
                continue
            depth = max(depth, node.state.depth)
            if not runner.can_run(len(batch) + 1, depth, length):
                break
            batch.append(node)
        return batch, length

    def _extend_nodes(self, nodes: list[Node], length: int) -> None:
        token_ids = np.array([node.token_ids[node.state.depth :][:length] for node in nodes], int)
        states = self._runner.extend_states([node.state for node in nodes], token_ids)
        for node, state in zip(nodes, states, strict=True):
            node.state = state

"""A radix tree of the prefixes whose states a call needs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from benczechmark.engine.cached.states import EMPTY_STATE, State
from benczechmark.engine.limits import UNLIMITED
from benczechmark.engine.trie import get_common_length


@dataclass(eq=False)
class Node:
    """A prefix. Only its consumers reference it, so its state is freed with the last of them."""

    token_ids: NDArray[np.int32]
    """From the start of the sequence."""
    parent: "Node | None" = None
    """`None` once `state` has been taken from the parent."""
    state: State = EMPTY_STATE
    is_done: bool = False
    """Whether `state` is final. It may stop short of the end, and consumers then run the rest."""
    consumer_count: int = 0
    """The child nodes and rows that continue from this prefix."""
    max_remainder: int = UNLIMITED
    """The most tokens that may be left to the consumers."""

    @property
    def remainder(self) -> int:
        """The number of tokens that neither `state` nor the parent covers."""
        start = len(self.parent.token_ids) if self.parent else self.state.depth
        return len(self.token_ids) - start

    @property
    def is_required(self) -> bool:
        return self.remainder > self.max_remainder


def build_tree(prefixes: Iterable[bytes], known_states: Mapping[bytes, State]) -> dict[bytes, Node]:
    """Return the node of each of `prefixes`, in sorted order. Both come from `pack_tokens`."""
    requested = set(prefixes)
    nodes = {}
    stack = [Node(np.empty(0, np.int32), is_done=True)]
    for prefix in sorted(requested | known_states.keys()):
        token_ids = np.frombuffer(prefix, np.int32)
        common_length = get_common_length(stack[-1].token_ids, token_ids)
        while len(stack[-1].token_ids) > common_length:
            sibling = stack.pop()
        if len(stack[-1].token_ids) < common_length:
            sibling.parent = Node(token_ids[:common_length], stack[-1], consumer_count=1)
            stack.append(sibling.parent)
        if len(token_ids) > common_length:
            stack[-1].consumer_count += 1
            stack.append(Node(token_ids, stack[-1]))
        nodes[prefix] = stack[-1]
    for prefix, state in known_states.items():
        node = nodes[prefix]
        node.parent = None
        node.state = state
        node.is_done = True
    return {prefix: node for prefix, node in nodes.items() if prefix in requested}


def get_pending_path(node: Node | None, excluded: Mapping[Node, None]) -> list[Node]:
    """Return `node` and its ancestors that are neither done nor in `excluded`, parents first."""
    path = []
    while node and not node.is_done and node not in excluded:
        path.append(node)
        node = node.parent
    return path[::-1]

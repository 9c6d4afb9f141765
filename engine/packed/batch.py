"""The tokens of one forward pass."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np
from torch import Tensor

from benczechmark.engine.limits import Limits
from benczechmark.engine.trie import Ints

PADDING_NODE = -1
PADDING_SLOT = 1


class Phase(Enum):
    PREFILL = "prefill"
    """The tokens are trie nodes, in ascending order."""
    DECODE = "decode"
    """Each token continues another sequence, and has the node of that sequence's leaf."""


class BatchInputs(NamedTuple):
    """The per-token arrays of a `Batch` on the device."""

    token_ids: Tensor
    slots: Tensor
    nodes: Tensor
    subtree_ends: Tensor
    positions: Tensor


@dataclass
class Batch:
    phase: Phase
    token_ids: Ints
    slots: Ints
    """Where the KV cache stores each token."""
    nodes: Ints
    subtree_ends: Ints
    positions: Ints
    logit_rows: Ints
    """The indices of the tokens whose logits are needed."""

    def __len__(self) -> int:
        return len(self.token_ids)

    def stack_inputs(self, padded_length: int) -> Ints:
        """Return the rows of `BatchInputs` as one array, padded with invisible tokens."""
        inputs = np.empty((len(BatchInputs._fields), padded_length), np.int64)
        inputs[:, : len(self)] = (
            self.token_ids,
            self.slots,
            self.nodes,
            self.subtree_ends,
            self.positions,
        )
        inputs[:, len(self) :] = [[0], [PADDING_SLOT], [PADDING_NODE], [0], [0]]
        return inputs


def split_nodes(nodes: Ints, logit_nodes: Ints, limits: Limits) -> Iterator[tuple[Ints, Ints]]:
    """Yield each batch of the sorted `nodes` with its part of the sorted `logit_nodes`."""
    while len(nodes):
        stop = limits.max_batch_tokens
        if len(logit_nodes) > limits.max_logit_rows:
            stop = min(stop, int(nodes.searchsorted(logit_nodes[limits.max_logit_rows])))
        logit_stop = logit_nodes.searchsorted(nodes[:stop][-1], "right")
        yield nodes[:stop], logit_nodes[:logit_stop]
        nodes = nodes[stop:]
        logit_nodes = logit_nodes[logit_stop:]

"""Scores requests by running their trie through the model, each node once."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from torch import Tensor

from benczechmark.engine.limits import Limits
from benczechmark.engine.packed.batch import Batch, split_nodes
from benczechmark.engine.packed.kv_cache import KVCache
from benczechmark.engine.scores import (
    PendingScores,
    ScoreAccumulator,
    ScoreRequest,
    compute_token_scores,
)
from benczechmark.engine.trie import Trie, pack_tokens

type RunBatch = Callable[[KVCache, Batch], Tensor]


class ScoringJob:
    """Batches take the nodes in order. Only the next node's ancestors outlive a batch."""

    def __init__(self, requests: Sequence[ScoreRequest]) -> None:
        # The choices of a row share one list as their context.
        contexts = {id(context): context for context, _ in requests}
        packed_contexts = {key: pack_tokens(context) for key, context in contexts.items()}
        sequences = [
            packed_contexts[id(context)] + pack_tokens(continuation[:-1])
            for context, continuation in requests
        ]
        self._lengths = [len(continuation) for _, continuation in requests]
        self.trie = Trie.build(sequences, self._lengths)
        continuations = (continuation for _, continuation in requests)
        self._target_ids = np.fromiter(itertools.chain.from_iterable(continuations), np.int64)

    def run(self, cache: KVCache, limits: Limits, run_batch: RunBatch) -> Iterator[PendingScores]:
        """Enqueue the batches, and yield the result of each that has a scored position."""
        trie = self.trie
        order = trie.suffix_nodes.argsort(kind="stable")
        target_nodes = trie.suffix_nodes[order]
        request_indices = np.repeat(np.arange(len(self._lengths)), self._lengths)
        is_last_target = np.diff(request_indices, append=-1) != 0
        accumulator = ScoreAccumulator(len(self._lengths))
        cache.clear()
        for nodes, logit_nodes in split_nodes(
            np.arange(len(trie)), np.unique(target_nodes), limits
        ):
            cache.free_pages(cache.find_dead_pages(nodes[:0], nodes[0]))
            logits = run_batch(cache, cache.add_prefill_batch(trie, nodes, logit_nodes))
            if not len(logit_nodes):
                continue
            start, stop = target_nodes.searchsorted([nodes[0], nodes[-1] + 1])
            targets = order[start:stop]
            rows = logit_nodes.searchsorted(target_nodes[start:stop])
            token_scores = compute_token_scores(logits, rows, self._target_ids[targets])
            del logits  # Otherwise they are held during the next forward pass.
            indices = request_indices[targets]
            yield PendingScores(
                accumulator, token_scores, indices, indices[is_last_target[targets]]
            )

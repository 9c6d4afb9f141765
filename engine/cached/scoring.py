"""Scores requests in right-padded batches whose rows continue from the states of their prefixes."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from benczechmark.engine.cached.prefill import Wave
from benczechmark.engine.cached.runner import Runner
from benczechmark.engine.cached.tree import Node, build_tree
from benczechmark.engine.scores import (
    PendingScores,
    ScoreAccumulator,
    ScoreRequest,
    compute_token_scores,
)
from benczechmark.engine.trie import Tokens, concatenate_ranges, pack_tokens

_TOKEN_BYTES = len(pack_tokens([0]))


@dataclass(eq=False)
class _Row:
    """One input sequence: `prefix`, which needs no logits, and then `scored_ids`, which all do."""

    prefix: Node
    scored_ids: Tokens
    request_indices: list[int]

    @property
    def length(self) -> int:
        """The number of tokens after the prefix's state."""
        return self.end - self.prefix.state.depth

    @property
    def end(self) -> int:
        return len(self.prefix.token_ids) + len(self.scored_ids)


def score_requests(
    runner: Runner, requests: Sequence[ScoreRequest], shares_prefixes: bool
) -> Iterator[PendingScores]:
    """Enqueue one batch for each item. Without `shares_prefixes`, each row runs from its start."""
    accumulator = ScoreAccumulator(len(requests))
    pending = _create_rows(requests, runner.limits.max_batch_tokens)
    if not shares_prefixes:
        for row in pending:
            row.prefix.is_done = True
    while pending:
        batches = deque(_form_batches(runner, _prefill_wave(runner, pending)))
        while batches:  # A state is freed with the last batch that needs it.
            yield _score_batch(runner, requests, batches.popleft(), accumulator)


def _create_rows(requests: Sequence[ScoreRequest], max_batch_tokens: int) -> deque[_Row]:
    """Return the rows in prefix order. A row also scores requests whose input is a prefix of it."""
    inputs_by_prefix = defaultdict(list)
    for index, (context, continuation) in enumerate(requests):
        prefix = pack_tokens(context)[:-_TOKEN_BYTES]
        inputs_by_prefix[prefix].append((context[-1:] + continuation[:-1], index))
    rows = deque[_Row]()
    for prefix, node in build_tree(inputs_by_prefix, {}).items():
        previous_ids: Tokens = []
        for scored_ids, index in sorted(inputs_by_prefix[prefix], reverse=True):
            if previous_ids[: len(scored_ids)] != scored_ids:
                rows.append(_Row(node, scored_ids, []))
                node.consumer_count += 1
                max_remainder = max(max_batch_tokens - len(scored_ids), 0)
                node.max_remainder = min(node.max_remainder, max_remainder)
                previous_ids = scored_ids
            rows[-1].request_indices.append(index)
    return rows


def _prefill_wave(runner: Runner, pending: deque[_Row]) -> list[_Row]:
    """Pop the first rows of `pending` whose prefixes fit in memory, and prefill those prefixes."""
    rows: list[_Row] = []
    wave = Wave(runner)
    while pending and (not rows or wave.has_capacity(pending[0].prefix)):
        rows.append(pending.popleft())
        wave.add(rows[-1].prefix)
    wave.prefill()
    return rows


def _form_batches(runner: Runner, rows: list[_Row]) -> Iterator[list[_Row]]:
    """Yield batches of rows of similar length, each with its longest row first."""
    groups: dict[Hashable, deque[_Row]] = defaultdict(deque)
    for row in sorted(rows, key=lambda row: -row.length):
        groups[runner.get_batch_key(row.prefix.state, row.end)].append(row)
    for group in groups.values():
        while group:
            yield _pop_batch(runner, group)


def _pop_batch(runner: Runner, rows: deque[_Row]) -> list[_Row]:
    """Pop the first of `rows`, which is the longest, and those that can be padded to it cheaply."""
    batch = [rows.popleft()]
    length = batch[0].length
    depth = batch[0].prefix.state.depth
    logit_count = len(batch[0].scored_ids)
    padding = 0
    max_width = max(runner.max_padded_width, batch[0].end)  # Right padding also takes positions.
    deferred = []
    while rows:
        row = rows[0]
        new_depth = max(depth, row.prefix.state.depth)
        if new_depth + length > max_width or not runner.is_worth_padding(
            depth - row.prefix.state.depth, length
        ):
            deferred.append(rows.popleft())
            continue
        depth = new_depth
        padding += length - row.length
        logit_count += len(row.scored_ids)
        if (
            padding > 2 * runner.limits.call_cost
            or logit_count > runner.limits.max_logit_rows
            or not runner.can_run(len(batch) + 1, depth, length)
        ):
            break
        batch.append(rows.popleft())
    rows.extendleft(reversed(deferred))
    return batch


def _score_batch(
    runner: Runner,
    requests: Sequence[ScoreRequest],
    rows: list[_Row],
    accumulator: ScoreAccumulator,
) -> PendingScores:
    states = [row.prefix.state for row in rows]
    token_ids = np.zeros((len(rows), rows[0].length), np.int64)
    for row_ids, row, state in zip(token_ids, rows, states, strict=True):
        row_ids[: row.length] = np.concatenate(
            [row.prefix.token_ids[state.depth :], row.scored_ids]
        )
    logit_counts = np.array([len(row.scored_ids) for row in rows])
    first_columns = np.array([row.length for row in rows]) - logit_counts
    logits = runner.compute_logits(
        states,
        token_ids,
        rows=np.repeat(np.arange(len(rows)), logit_counts),
        columns=concatenate_ranges(first_columns, logit_counts),
    )

    indices = np.concatenate([row.request_indices for row in rows])
    continuations = [requests[index][1] for index in indices]
    target_counts = np.array([len(continuation) for continuation in continuations])
    request_counts = [len(row.request_indices) for row in rows]
    first_logits = np.repeat(logit_counts.cumsum() - logit_counts, request_counts)
    token_scores = compute_token_scores(
        logits, concatenate_ranges(first_logits, target_counts), np.concatenate(continuations)
    )
    return PendingScores(accumulator, token_scores, np.repeat(indices, target_counts), indices)

"""Scores context-continuation pairs with the cheapest queries of a `Strategy`."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from benczechmark.backends.base import Pair, Score
from benczechmark.backends.engines.planner import (
    ContextGroup,
    GroupPlanner,
    PlannedQuery,
    TokenTuple,
)
from benczechmark.backends.engines.strategy import QueryKind, Strategy
from benczechmark.backends.queries import ConstrainedDecode, NextToken, SendQueries, TokenScore
from benczechmark.backends.splicing import Tokens, common_length
from benczechmark.utils.errors import PromptsRefused

TRIAL_SIZE = 4
"""Constrained queries for a new label before its deviation rate is used for the other rows."""
_MAX_LABEL_LENGTH = 32
_MIN_LABEL_FREQUENCY = 1 / 16
_WAVE_TOKENS = 32_768  # Several of SGLang's batches, and less than any real cache.


class _PartialScores:
    """The token scores that have arrived for each pair."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        self._pairs = pairs
        self._scores: list[dict[int, TokenScore]] = [{} for _ in pairs]
        self._offsets = [0] * len(pairs)
        """The number of continuation tokens that a retry has moved into the context."""
        self._retry_indices: set[int] = set()

    def add_answer(self, planned: PlannedQuery, answer: list[TokenScore]) -> dict[int, Score]:
        """Return the scores of the pairs that `answer` completes."""
        completed = {}
        for pair_index, token_index, answer_index in planned.targets:
            if answer_index >= len(answer):
                self._retry_indices.add(pair_index)
                continue
            scores = self._scores[pair_index]
            scores[self._offsets[pair_index] + token_index] = answer[answer_index]
            if len(scores) == len(self._pairs[pair_index][1]):
                total = math.fsum(score.logprob for score in scores.values())
                completed[pair_index] = total, all(score.is_greedy for score in scores.values())
        return completed

    def prepare_retries(self) -> dict[int, Pair]:
        """Return each pair that had a deviation, split at its first token without a score."""
        retries = {}
        for pair_index in sorted(self._retry_indices):
            context, tokens = self._pairs[pair_index]
            scores = self._scores[pair_index]
            offset = next(index for index in range(len(tokens)) if index not in scores)
            self._scores[pair_index] = {index: scores[index] for index in range(offset)}
            self._offsets[pair_index] = offset
            retries[pair_index] = context + tokens[:offset], tokens[offset:]
        return retries


class QueryScorer:
    """Keeps the deviation rate of each label between calls."""

    def __init__(self, strategy: Strategy, send: SendQueries) -> None:
        self.strategy = strategy
        self._send = send
        self._attempt_counts: Counter[TokenTuple] = Counter()
        self._deviation_counts: Counter[TokenTuple] = Counter()

    def score_pairs(self, pairs: Sequence[Pair]) -> Iterator[dict[int, Score]]:
        """Yield the score of each pair, by index, as soon as its queries are answered.

        `PromptsRefused` is raised only after all other pairs are scored.
        """
        scores = _PartialScores(pairs)
        refusal = None
        for plans in self._plan_rounds(pairs, scores):
            for queries in self._schedule_calls(plans):
                try:
                    yield from self._run_queries(queries, scores)
                except PromptsRefused as error:
                    refusal = error
        if refusal:
            raise refusal

    def _plan_rounds(
        self, pairs: Sequence[Pair], scores: _PartialScores
    ) -> Iterator[list[list[PlannedQuery]]]:
        """Yield the trial of new labels, the other contexts, and the retries after deviations.

        Each round is planned after the previous one has run.
        """
        groups = self._group_by_context(dict(enumerate(pairs)))
        labels = self._find_labels(groups)
        plans = self._plan_groups(groups, labels)
        if trial_indices := self._select_trial(plans):
            yield [plans[index] for index in sorted(trial_indices)]
            remaining = [group for index, group in enumerate(groups) if index not in trial_indices]
            trial_contexts = [groups[index].context for index in trial_indices]
            plans = self._plan_groups(remaining, labels, trial_contexts)
        yield plans
        yield [
            GroupPlanner(group, self.strategy, len(group.context), {}).plan_queries()
            for group in self._group_by_context(scores.prepare_retries())
        ]

    def _group_by_context(self, pairs: Mapping[int, Pair]) -> list[ContextGroup]:
        """Sorting makes contexts with a common prefix adjacent, so that a small cache suffices."""
        continuations: dict[TokenTuple, dict[int, Tokens]] = defaultdict(dict)
        for pair_index, (context, tokens) in pairs.items():
            continuations[tuple(context)][pair_index] = tokens
        contexts = sorted(continuations) if self.strategy.block_size else list(continuations)
        return [ContextGroup(list(context), continuations[context]) for context in contexts]

    def _find_labels(self, groups: Sequence[ContextGroup]) -> list[TokenTuple]:
        """Return the branch suffixes that recur often enough for constrained decoding.

        A rare suffix has no measurable deviation rate, and cannot share an HTTP request.
        """
        if QueryKind.CONSTRAINED_DECODE not in self.strategy.kinds:
            return []
        counts = Counter(suffix for g in groups for suffix in {b.suffix for b in g.branches})
        min_count = max(TRIAL_SIZE, _MIN_LABEL_FREQUENCY * len(groups))
        return [
            suffix
            for suffix, count in counts.items()
            if count >= min_count and len(suffix) <= _MAX_LABEL_LENGTH
        ]

    def _plan_groups(
        self,
        groups: Sequence[ContextGroup],
        labels: Sequence[TokenTuple],
        cached_contexts: Sequence[Tokens] = (),
    ) -> list[list[PlannedQuery]]:
        deviation_rates = {
            label: self._deviation_counts[label] / max(self._attempt_counts[label], 1)
            for label in labels
        }
        plans = []
        previous: Tokens = []
        for group in groups:
            cached_length = max(
                common_length(context, group.context) for context in (previous, *cached_contexts)
            )
            planner = GroupPlanner(group, self.strategy, cached_length, deviation_rates)
            plans.append(planner.plan_queries())
            previous = group.context
        return plans

    def _select_trial(self, plans: Sequence[list[PlannedQuery]]) -> set[int]:
        """Return the indices of the first `plans` that give each label `TRIAL_SIZE` attempts."""
        attempt_counts = self._attempt_counts.copy()
        trial_indices = set()
        for index, plan in enumerate(plans):
            labels = [tuple(q.tokens) for q, _ in plan if isinstance(q, ConstrainedDecode)]
            if any(attempt_counts[label] < TRIAL_SIZE for label in labels):
                trial_indices.add(index)
                attempt_counts.update(labels)
        return trial_indices

    def _schedule_calls(self, plans: Sequence[list[PlannedQuery]]) -> list[list[PlannedQuery]]:
        """Return the queries of each engine call of a round.

        A `NextToken` query can mask the top-1 entries of the `ConstrainedDecode` queries in its
        engine batch (see `ConstrainedDecode.read_scores`), so the two never share a call.
        """
        if self.strategy.is_staggered:
            queries = _stagger_queries(plans)
        else:
            queries = [planned for plan in plans for planned in plan]
        calls = [queries]
        if any(isinstance(planned.query, ConstrainedDecode) for planned in queries):
            calls = [
                [planned for planned in queries if not isinstance(planned.query, NextToken)],
                [planned for planned in queries if isinstance(planned.query, NextToken)],
            ]
        return [call for call in calls if call]

    def _run_queries(
        self, queries: Sequence[PlannedQuery], scores: _PartialScores
    ) -> Iterator[dict[int, Score]]:
        for answers in self._send([planned.query for planned in queries]):
            completed: dict[int, Score] = {}
            for index, answer in answers.items():
                if isinstance(query := queries[index].query, ConstrainedDecode):
                    self._attempt_counts[tuple(query.tokens)] += 1
                    self._deviation_counts[tuple(query.tokens)] += len(answer) < len(query.tokens)
                completed |= scores.add_answer(queries[index], answer)
            yield completed


def _stagger_queries(plans: Sequence[list[PlannedQuery]]) -> list[PlannedQuery]:
    """Order each wave: a query per few-shot prefix, a query per other context, then the rest."""
    ranked = []
    token_count = 0
    previous: Tokens = []
    for first, *others in plans:
        context = first.query.context
        wave = token_count // _WAVE_TOKENS
        shared_length = common_length(previous, context)
        ranked.append(((wave, 0 if 2 * shared_length < len(context) else 1), first))
        ranked += [((wave, 2), planned) for planned in others]
        token_count += len(context) - shared_length
        previous = context
    return [planned for _, planned in sorted(ranked, key=lambda entry: entry[0])]

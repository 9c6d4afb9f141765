"""Selects the cheapest queries for the continuations of one context.

The continuations form a trie. In sorted order, each one adds a branch: the tokens after its common
prefix with the previous one. A plan assigns a query kind to each branch.

The cache holds whole blocks only, and the engine always computes the last token of the context. So
every request recomputes its last partial block, and the cheapest plan usually has the fewest
requests.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from benczechmark.backends.engines.strategy import QueryKind, Strategy
from benczechmark.backends.queries import (
    MAX_CANDIDATES,
    ConstrainedDecode,
    Continuation,
    NextToken,
    Query,
)
from benczechmark.backends.splicing import Tokens, common_length

# The unit of cost is one prefill token without logits. With SmolLM2-135M on a CPU, a request costs
# 4 to 6, a decode token 1.4 to 4, and logits 0.6, which is less in a larger model.
REQUEST_COST = 8.0
DECODE_TOKEN_COST = 3.0
PROMPT_LOGITS_COST = 0.25
"""Per computed token. With prompt log-probabilities, vLLM computes the logits of all of them."""

TokenTuple = tuple[int, ...]
_NodeId = tuple[int, int]
"""The index of the branch that leads to a trie node, and the node's depth."""


class Target(NamedTuple):
    """Copies the score at `answer_index` to the token at `token_index` of a pair."""

    pair_index: int
    token_index: int
    answer_index: int


class PlannedQuery(NamedTuple):
    query: Query
    targets: list[Target]


class Branch(NamedTuple):
    continuation: Tokens
    start: int
    """The length of the common prefix with the previous branch's continuation."""
    pair_indices: list[int]

    @property
    def suffix(self) -> TokenTuple:
        return tuple(self.continuation[self.start :])


class ContextGroup:
    """The pairs that have the same context. `continuations` is keyed by pair index."""

    def __init__(self, context: Tokens, continuations: Mapping[int, Tokens]) -> None:
        self.context = context
        pair_indices: dict[TokenTuple, list[int]] = defaultdict(list)
        for pair_index, tokens in continuations.items():
            pair_indices[tuple(tokens)].append(pair_index)
        self.branches: list[Branch] = []
        previous: Tokens = []
        for key in sorted(pair_indices):
            tokens = list(key)
            self.branches.append(Branch(tokens, common_length(previous, tokens), pair_indices[key]))
            previous = tokens

    @cached_property
    def branch_nodes(self) -> list[list[_NodeId]]:
        """For each branch, the trie node that precedes each token of its suffix."""
        path: list[_NodeId] = [(-1, 0)]
        nodes = []
        for index, branch in enumerate(self.branches):
            depths = range(branch.start + 1, len(branch.continuation) + 1)
            path[branch.start + 1 :] = [(index, depth) for depth in depths]
            nodes.append(path[branch.start : -1])
        return nodes

    def find_pairs(self, branch_index: int, depth: int) -> Iterator[int]:
        """Yield the indices of the pairs that contain the token at `depth` of a branch."""
        yield from self.branches[branch_index].pair_indices
        for index in range(branch_index + 1, len(self.branches)):
            if self.branches[index].start <= depth:
                return
            yield from self.branches[index].pair_indices


class GroupPlanner:
    """Plans one `ContextGroup`.

    `cached_length` is the number of context tokens that earlier queries have computed.
    `deviation_rates` holds the branch suffixes that may use constrained decoding, each with the
    estimated probability that the output deviates from it.
    """

    def __init__(
        self,
        group: ContextGroup,
        strategy: Strategy,
        cached_length: int,
        deviation_rates: Mapping[TokenTuple, float],
    ) -> None:
        self._group = group
        self._strategy = strategy
        self._deviation_rates = deviation_rates
        max_hit = self._round_to_block(len(group.context) - 1)
        self._miss_count = max(max_hit - self._round_to_block(cached_length), 0)
        """Context tokens that only the first cached query computes."""

    def plan_queries(self) -> list[PlannedQuery]:
        """Return the cheapest plan. A query precedes those that read its cache blocks."""
        kinds = min(self._list_plans(), key=self._estimate_plan_cost, default=None)
        uncached_cost = sum(map(self._estimate_uncached_cost, self._group.branches))
        if kinds is None or uncached_cost < self._estimate_plan_cost(kinds):
            return self._build_uncached_queries()
        return self._build_queries(kinds)

    def _list_plans(self) -> Iterator[list[QueryKind]]:
        """Yield plans of a single kind first, so that they win a tie."""
        branches = self._group.branches
        kinds = [kind for kind in QueryKind if kind in self._strategy.kinds]
        for kind in kinds:
            if all(self._is_allowed(kind, branch) for branch in branches):
                yield [kind] * len(branches)
        if QueryKind.NEXT_TOKEN in kinds:
            for kind in kinds[1:]:
                yield [self._select_kind(kind, branch) for branch in branches]

    def _is_allowed(self, kind: QueryKind, branch: Branch) -> bool:
        return kind is not QueryKind.CONSTRAINED_DECODE or branch.suffix in self._deviation_rates

    def _select_kind(self, kind: QueryKind, branch: Branch) -> QueryKind:
        """Return `kind` if it is cheaper for `branch` than next-token queries."""
        options = [QueryKind.NEXT_TOKEN, *([kind] if self._is_allowed(kind, branch) else [])]
        return min(options, key=lambda option: self._estimate_branch_cost(option, branch))

    def _estimate_plan_cost(self, kinds: Sequence[QueryKind]) -> float:
        token_cost = 1 + PROMPT_LOGITS_COST * (QueryKind.CACHED_PROMPT in kinds)
        cost = self._miss_count * token_cost
        candidate_counts: dict[_NodeId, int] = defaultdict(int)
        for index, (kind, branch) in enumerate(zip(kinds, self._group.branches, strict=True)):
            if kind is QueryKind.NEXT_TOKEN:
                for node in self._group.branch_nodes[index]:
                    candidate_counts[node] += 1
            else:
                cost += self._estimate_branch_cost(kind, branch)
        for (_, depth), candidate_count in candidate_counts.items():
            request_count = -(-candidate_count // MAX_CANDIDATES)
            cost += request_count * (REQUEST_COST + self._count_recomputed(depth) * token_cost)
        return cost

    def _estimate_branch_cost(self, kind: QueryKind, branch: Branch) -> float:
        """Return the cost of `branch` alone, once the whole blocks of the context are cached."""
        depths = range(branch.start, len(branch.continuation))
        if kind is QueryKind.NEXT_TOKEN:
            return sum(REQUEST_COST + self._count_recomputed(depth) for depth in depths)
        prefill_count = self._count_recomputed(branch.start)
        if kind is QueryKind.CACHED_PROMPT:
            return REQUEST_COST + (prefill_count + len(depths)) * (1 + PROMPT_LOGITS_COST)
        cost = REQUEST_COST + prefill_count + (len(depths) - 1) * DECODE_TOKEN_COST
        if deviation_rate := self._deviation_rates[branch.suffix]:
            retry_kinds = self._strategy.kinds - {kind}
            retry_costs = [self._estimate_branch_cost(retry, branch) for retry in retry_kinds]
            cost += deviation_rate * min([self._estimate_uncached_cost(branch), *retry_costs])
        return cost

    def _estimate_uncached_cost(self, branch: Branch) -> float:
        token_count = len(self._group.context) + len(branch.continuation)
        return REQUEST_COST + token_count * (1 + PROMPT_LOGITS_COST)

    def _count_recomputed(self, depth: int) -> int:
        """Count the tokens after the last cache hit, for the context and `depth` more tokens."""
        length = len(self._group.context) + depth
        return length - self._round_to_block(length - 1)

    def _round_to_block(self, length: int) -> int:
        block_size = self._strategy.block_size
        return length - length % block_size if block_size else 0

    def _build_uncached_queries(self) -> list[PlannedQuery]:
        return [
            PlannedQuery(
                Continuation(self._group.context, tokens),
                [Target(pair, i, i) for pair in pair_indices for i in range(len(tokens))],
            )
            for tokens, _, pair_indices in self._group.branches
        ]

    def _build_queries(self, kinds: Sequence[QueryKind]) -> list[PlannedQuery]:
        group = self._group
        plan: list[PlannedQuery] = []
        node_queries: dict[_NodeId, tuple[NextToken, list[Target]]] = {}
        for index, (tokens, start, _) in enumerate(group.branches):
            if kinds[index] is not QueryKind.NEXT_TOKEN:
                plan.append(self._build_branch_query(kinds[index], index))
                continue
            for depth, node in enumerate(group.branch_nodes[index], start):
                entry = node_queries.get(node)
                if entry is None or len(entry[0].candidates) == MAX_CANDIDATES:
                    entry = node_queries[node] = (NextToken(group.context + tokens[:depth], []), [])
                    plan.append(PlannedQuery(*entry))
                query, targets = entry
                answer_index = len(query.candidates)
                targets += [Target(i, depth, answer_index) for i in group.find_pairs(index, depth)]
                query.candidates.append(tokens[depth])
        return plan

    def _build_branch_query(self, kind: QueryKind, branch_index: int) -> PlannedQuery:
        tokens, start, _ = self._group.branches[branch_index]
        context = self._group.context + tokens[:start]
        targets = [
            Target(pair_index, depth, depth - start)
            for depth in range(start, len(tokens))
            for pair_index in self._group.find_pairs(branch_index, depth)
        ]
        if kind is QueryKind.CACHED_PROMPT:
            return PlannedQuery(Continuation(context, tokens[start:], is_cached=True), targets)
        return PlannedQuery(ConstrainedDecode(context, tokens[start:]), targets)

"""The query kinds that an engine supports, and the start-up probe that verifies them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

from benczechmark.backends.base import Pair
from benczechmark.backends.queries import (
    ConstrainedDecode,
    Continuation,
    NextToken,
    Query,
    SendQueries,
)
from benczechmark.backends.splicing import Tokens
from benczechmark.utils.errors import first_line

_TOLERANCE = 0.25  # Per token; above the rounding error of half precision.


class QueryKind(Enum):
    """The alternatives to an uncached `Continuation`, which every engine supports."""

    NEXT_TOKEN = "next-token"
    CACHED_PROMPT = "cached-prompt"
    CONSTRAINED_DECODE = "constrained-decode"


VLLM_KINDS = frozenset({QueryKind.NEXT_TOKEN, QueryKind.CONSTRAINED_DECODE})
"""Supported by vLLM from 0.30, in process and served."""


@dataclass(frozen=True)
class Strategy:
    """What an engine supports. The default is uncached `Continuation` queries only."""

    kinds: frozenset[QueryKind] = frozenset()
    block_size: int | None = None
    """Tokens per block of the prefix cache; `None` if the engine is not known to have one."""
    is_staggered: bool = False
    """Whether queries in the same engine batch cannot share cache entries."""
    no_cache_reason: str = "it is not known to have one"
    probe_failures: Mapping[QueryKind, str] = field(default_factory=dict)
    """The reason why `verify_kinds` removed each kind."""

    def describe_route(self, engine_name: str) -> str:
        failures = " and ".join(
            f"{kind.value} requests {reason}" for kind, reason in self.probe_failures.items()
        )
        if self.block_size and not self.kinds and failures:
            return f"{engine_name}, without a prefix cache, since {failures}"
        suffix = f", although {failures}" if failures else ""
        if self.block_size and self.kinds:
            return f"{engine_name}, with its prefix cache{suffix}"
        return f"{engine_name}, without a prefix cache, since {self.no_cache_reason}{suffix}"

    def verify_kinds(self, send: SendQueries, probe: Pair, max_length: int) -> "Strategy":
        """Return a copy without the kinds that fail on `probe` or differ from an uncached query.

        If `max_length` allows, the probe text is repeated to fill a block, so that the queries
        under test get a cache hit.
        """
        if not self.kinds:
            return self
        *context, token = probe[0] + probe[1]
        repeat_count = (self.block_size or 0) // len(context) + 1
        if repeat_count * len(context) + 3 <= max_length:
            context *= repeat_count
        # With a single allowed token, constrained decoding cannot deviate.
        tokens = [token, token]
        expected = _collect_logprobs(send, [Continuation(context, tokens)])
        failures = {
            kind: reason
            for kind in QueryKind
            if kind in self.kinds
            and (reason := _find_failure(send, _build_queries(kind, context, tokens), expected))
        }
        return replace(self, kinds=self.kinds.difference(failures), probe_failures=failures)


def _build_queries(kind: QueryKind, context: Tokens, tokens: Tokens) -> list[Query]:
    match kind:
        case QueryKind.NEXT_TOKEN:
            return [NextToken(context + tokens[:i], [token]) for i, token in enumerate(tokens)]
        case QueryKind.CACHED_PROMPT:
            return [Continuation(context, tokens, is_cached=True)]
        case QueryKind.CONSTRAINED_DECODE:
            return [ConstrainedDecode(context, tokens)]


def _find_failure(send: SendQueries, queries: list[Query], expected: list[float]) -> str | None:
    """Return how the answers to `queries` differ from `expected`, or `None` if they match."""
    try:
        actual = _collect_logprobs(send, queries)
    except Exception as error:  # vLLM's validation errors derive directly from `Exception`.
        return f"fail ({first_line(error).partition('). ')[0]})"
    if len(actual) != len(expected):
        return f"return {len(actual)} of {len(expected)} log-probabilities"
    max_error = max(abs(a - b) for a, b in zip(actual, expected, strict=True))
    return None if max_error <= _TOLERANCE else f"are off by {max_error:.2g}"


def _collect_logprobs(send: SendQueries, queries: Sequence[Query]) -> list[float]:
    answers = {index: scores for batch in send(queries) for index, scores in batch.items()}
    return [score.logprob for index in range(len(queries)) for score in answers[index]]

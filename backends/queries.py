"""The kinds of log-probability request that vLLM and SGLang answer.

A request for the log-probabilities of a whole prompt, which lm-eval sends, bypasses the prefix
cache. The other kinds read the context from the cache.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from benczechmark.backends.splicing import Tokens

MAX_CANDIDATES = 128  # vLLM's limit on `logprob_token_ids`.
_MASKED_LOGPROB = -9999  # vLLM's server writes this for -inf.


class TokenScore(NamedTuple):
    logprob: float
    is_greedy: bool


class NextToken(NamedTuple):
    """Requests the log-probability of each of `candidates` after `context`."""

    context: Tokens
    candidates: Tokens


class Continuation(NamedTuple):
    """Requests the prompt log-probabilities of `tokens` after `context`."""

    context: Tokens
    tokens: Tokens
    is_cached: bool = False
    """Whether the engine may read `context` from its prefix cache."""

    @property
    def start(self) -> int:
        """The index of the first position whose logits are requested."""
        return len(self.context) - 1 if self.is_cached else 0


class ConstrainedDecode(NamedTuple):
    """Requests greedy decoding after `context`, with the vocabulary restricted to `tokens`.

    vLLM computes log-probabilities before it applies `allowed_token_ids`, so they are exact. The
    restriction does not fix the order of the tokens: if the output deviates from `tokens`, the
    answer covers only their common prefix. A grammar would fix the order, but vLLM applies its mask
    before it computes log-probabilities.
    """

    context: Tokens
    tokens: Tokens

    @property
    def sampling_parameters(self) -> dict[str, object]:
        """Valid for both `SamplingParams` and `/v1/completions`."""
        return {
            "allowed_token_ids": sorted(set(self.tokens)),
            "max_tokens": len(self.tokens),
            "ignore_eos": True,
            "logprobs": 1,
        }

    def read_scores(self, steps: Iterable["DecodeStep"]) -> list[TokenScore]:
        """Return the scores of the longest prefix of `tokens` that `steps` determine.

        vLLM's V1 model runner masks the top-1 entry while any request of its batch sets
        `logprob_token_ids`. A token is then known to be greedy only above a probability of 0.5.
        """
        scores = []
        for token, step in zip(self.tokens, steps, strict=False):
            is_masked = min(step.top_logprobs) <= _MASKED_LOGPROB
            if step.token != token or (is_masked and step.logprob <= math.log(0.5)):
                break
            scores.append(TokenScore(step.logprob, step.logprob == max(step.top_logprobs)))
        return scores


class DecodeStep(NamedTuple):
    token: int
    logprob: float
    top_logprobs: list[float]
    """Of `token` and of the most probable token."""


Query = NextToken | Continuation | ConstrainedDecode
Answers = Iterator[dict[int, list[TokenScore]]]
"""By query index, in order of completion: a score for each candidate or token."""
SendQueries = Callable[[Sequence[Query]], Answers]

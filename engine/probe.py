"""The start-up check: a few requests on which a path must agree with a plain forward pass."""

import random
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from benczechmark.engine.model import Model
from benczechmark.engine.scores import PendingScores, ScoreRequest, score_continuation
from benczechmark.engine.trie import Tokens
from benczechmark.utils.errors import first_line

# A wrong mask or position moves a log-probability by about 1 or more.
_FLOAT32_TOLERANCE = 0.02
_HALF_TOLERANCE = 0.5


class UnsupportedModelError(Exception):
    """The message says what a model does that rules a path out."""


class Probe:
    """Requests of uneven lengths that branch twice, with their expected results."""

    max_batch_tokens = 16
    """Fewer than the requests have, so that a batch has to continue an earlier one."""

    def __init__(self, model: Model) -> None:
        self._model = model
        rng = random.Random(0)
        vocab_size = min(model.config.vocab_size, 1000)

        def draw_tokens(count: int) -> Tokens:
            return [rng.randrange(vocab_size // 2, vocab_size) for _ in range(count)]

        stem = draw_tokens(12)
        contexts = [stem + draw_tokens(5), stem + draw_tokens(7), stem[:1] + draw_tokens(2)]
        self.requests: list[ScoreRequest] = [
            (context, draw_tokens(length)) for context in contexts for length in (2, 3)
        ]

    def validate_length(self) -> None:
        """Raise unless the model has positions for the longest request."""
        max_positions = getattr(self._model.config, "max_position_embeddings", None) or 0
        if 0 < max_positions < max(len(context + tokens) for context, tokens in self.requests):
            raise UnsupportedModelError("its window is too short for the start-up check")

    def validate_scores(self, batches: Iterable[PendingScores]) -> None:
        """Raise unless `batches` hold the expected score of each request."""
        logprobs = np.full(len(self.requests), np.nan)
        for batch in batches:
            logprobs[batch.finished_indices] = [score.logprob for score in batch.read_scores()]
        self._validate_logprobs(logprobs)

    def validate_last_logits(self, logits: Tensor) -> None:
        """Raise unless each row of `logits` predicts its request's last token as expected."""
        pairs = zip(self._plain_logits, logits, strict=True)
        replaced = [torch.cat([plain[:-1], last[None]]) for plain, last in pairs]
        self._validate_logprobs(self._sum_logprobs(replaced))

    @cached_property
    def _plain_logits(self) -> list[Tensor]:
        return [self._model.compute_plain_logits(*request) for request in self.requests]

    @cached_property
    def _tolerance(self) -> float:
        model = self._model
        is_precise = model.dtype == torch.float32 and not getattr(model.base, "is_quantized", False)
        # Some models have logits in the hundreds, which magnify the rounding of hidden states.
        max_logit = max(float(logits.amax(-1).abs().max()) for logits in self._plain_logits)
        spacing = torch.finfo(model.dtype).eps * max_logit
        return max(_FLOAT32_TOLERANCE if is_precise else _HALF_TOLERANCE, spacing)

    def _sum_logprobs(self, logits: Sequence[Tensor]) -> np.ndarray:
        batches = map(score_continuation, logits, (tokens for _, tokens in self.requests))
        return np.array([batch.read_scores()[0].logprob for batch in batches])

    def _validate_logprobs(self, logprobs: np.ndarray) -> None:
        error = np.abs(logprobs - self._sum_logprobs(self._plain_logits)).mean()
        if not error <= self._tolerance:
            raise UnsupportedModelError(f"its results are off by {error:.3g}")


def get_failure_reason(check: Callable[[], object]) -> str | None:
    """Run `check`, and return the first line of its error, or `None` if it passes."""
    try:
        check()
    except Exception as error:  # Model code can fail in any way on arguments that it lacks.
        return first_line(error)
    return None

"""Turns logits into the scores of requests, without making the host wait for the device."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from benczechmark.engine.model import copy_to_device
from benczechmark.engine.trie import Ints, Tokens

type ScoreRequest = tuple[Tokens, Tokens]
"""A context and a continuation, neither empty."""

_CPU_SOFTMAX_ROWS = 8  # So few rows of logits stay in the processor's cache.
_GPU_SOFTMAX_ROWS = 1024


class Score(NamedTuple):
    logprob: float
    is_greedy: bool


class ScoreAccumulator:
    """Sums the token log-probabilities of `request_count` requests, which may span batches."""

    def __init__(self, request_count: int) -> None:
        self._logprobs = np.zeros(request_count)
        self._non_greedy_counts = np.zeros(request_count)

    def add(self, token_scores: np.ndarray, request_indices: Ints) -> None:
        np.add.at(self._logprobs, request_indices, token_scores[0])
        np.add.at(self._non_greedy_counts, request_indices, 1 - token_scores[1])

    def get_scores(self, indices: Ints) -> Iterator[Score]:
        is_greedy = self._non_greedy_counts[indices] == 0
        return map(Score, self._logprobs[indices].tolist(), is_greedy.tolist())


class PendingScores:
    """The result of a batch that the device may still be computing.

    Args:
        accumulator: Shared by all batches of one call. They must be read in order.
        token_scores: The result of `compute_token_scores`.
        request_indices: The request of each column of `token_scores`.
        finished_indices: The requests whose last token is in this batch.
    """

    def __init__(
        self,
        accumulator: ScoreAccumulator,
        token_scores: Tensor,
        request_indices: Ints,
        finished_indices: Ints,
    ) -> None:
        self.finished_indices = finished_indices
        self._accumulator = accumulator
        self._request_indices = request_indices
        self._token_scores = token_scores.to("cpu", non_blocking=token_scores.is_cuda)
        self._copied = None
        if token_scores.is_cuda:
            self._copied = torch.cuda.current_stream(token_scores.device).record_event()

    def read_scores(self) -> list[Score]:
        """Wait for this batch alone, and return the score of each of `finished_indices`."""
        if self._copied:
            self._copied.synchronize()
        self._accumulator.add(self._token_scores.double().numpy(), self._request_indices)
        return list(self._accumulator.get_scores(self.finished_indices))


def compute_token_scores(logits: Tensor, rows: Ints, target_ids: Ints) -> Tensor:
    """Return a [2, targets] tensor: each target's log-probability, and 1 if it is the argmax.

    `rows` gives each target's row of `logits`. The softmax is in float32 for any dtype.
    """
    row, target = copy_to_device(np.stack([rows, target_ids]), logits.device)
    chunks = logits.split(_CPU_SOFTMAX_ROWS if logits.is_cpu else _GPU_SOFTMAX_ROWS)
    max_logprobs = torch.cat([chunk.softmax(-1, torch.float32).amax(-1) for chunk in chunks]).log()
    target_logits = logits[row, target].float()
    # Of equal logits, greedy decoding takes the first.
    if logits.is_cpu:  # There, argmax is slow, so it is taken only where the target is a maximum.
        max_logits = logits.amax(-1)
        is_greedy = target_logits == max_logits[row]
        for tied in is_greedy.nonzero()[:, 0].split(256):
            is_greedy[tied] = logits[row[tied]].argmax(-1) == target[tied]
    else:
        max_logits, greedy_ids = logits.max(-1)
        is_greedy = greedy_ids[row] == target
    logprobs = target_logits - max_logits[row].float() + max_logprobs[row]
    return torch.stack([logprobs, is_greedy.float()])


def score_continuation(logits: Tensor, continuation: Tokens) -> PendingScores:
    """Score one request, with index 0, from one row of `logits` for each token."""
    rows = np.arange(len(continuation))
    token_scores = compute_token_scores(logits, rows, np.array(continuation))
    return PendingScores(ScoreAccumulator(1), token_scores, np.zeros_like(rows), rows[:1])

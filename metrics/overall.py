"""How sure a ranking is as a whole, and one verdict on a duel over all its tasks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benczechmark.metrics.duels import ALPHA, Comparison
from benczechmark.metrics.estimate import Z_95, Floats

REPLICATES = 300
_SEED = 1234


class Uncertainty(NamedTuple):
    """A row for each model, with the two ends."""

    intervals: Floats
    ranks: np.ndarray


def ranking_uncertainty(tasks: Sequence[Comparison], weights: Sequence[float]) -> Uncertainty:
    """Replays the tournament with noise on the scores, as other test rows would give it.

    `weights` are the tasks' shares in the overall score. The interval is that score ± 1.96 standard
    deviations of the replicates, since their percentiles are biased towards the middle.
    """
    models, random = len(tasks[0].gaps), np.random.default_rng(_SEED)
    overall, replicates = np.zeros(models), np.zeros((REPLICATES, models))
    for task, weight in zip(tasks, weights, strict=True):
        points = 100 * weight / (models - 1)
        overall += points * task.wins.sum(1)
        noise = (random.standard_normal((REPLICATES, models)) @ _noise_factor(task).T).astype("f")
        for a, needed in enumerate(_shortfalls(task).astype("f")):
            replicates[:, a] += points * np.count_nonzero(
                noise + needed < noise[:, a, None], axis=1
            )
    covariance = np.cov(replicates.T)
    variance = covariance.diagonal()
    margins = Z_95 * np.sqrt(np.maximum(variance[:, None] + variance - 2 * covariance, 0))
    is_ahead = overall[:, None] - overall > margins + 1e-9
    return Uncertainty(
        np.clip(overall[:, None] + Z_95 * np.sqrt(variance)[:, None] * [-1, 1], 0, 100),
        np.column_stack([1 + is_ahead.sum(0), models - is_ahead.sum(1)]),
    )


def _noise_factor(task: Comparison) -> Floats:
    """Turns standard normal noise into noise whose differences have the pairs' standard errors."""
    squares = np.nan_to_num(task.stderr) ** 2
    centred = squares.mean(0) + squares.mean(1)[:, None] - squares - squares.mean()
    values, vectors = np.linalg.eigh(centred / 2)
    return vectors * np.sqrt(np.where(values > 1e-12 * values[-1], values, 0))


def _shortfalls(task: Comparison) -> Floats:
    """[a, b] is by how much a's lead would have to grow for a win; negative if it wins already."""
    shortfalls = critical_values(task.freedom, 1 - ALPHA) * task.stderr - task.gaps
    # Where another test than Student's decided otherwise, the pair stands at the threshold.
    least = 1e-3 * task.stderr + 1e-6
    shortfalls = np.where(task.wins, np.minimum(shortfalls, -least), np.maximum(shortfalls, least))
    return np.where(task.is_tested, shortfalls, np.inf)


def critical_values(freedom: Floats, level: float) -> Floats:
    from scipy.special import stdtrit

    distinct, places = np.unique(freedom, return_inverse=True)
    return stdtrit(distinct.astype(float), level)[places].reshape(np.shape(freedom))


class OverallGap(NamedTuple):
    value: float
    interval: tuple[float, float]
    p_value: float
    """Two-tailed, since either model may turn out to lead."""


def overall_gap(tasks: Sequence[Comparison], weights: Sequence[float]) -> OverallGap:
    """The first model's weighted lead over the second, with the tasks taken as independent."""
    from scipy.special import stdtr, stdtrit

    gaps, stderr, freedom = np.array(
        [[task.gaps[0, 1], task.stderr[0, 1], task.freedom[0, 1]] for task in tasks]
    ).T
    value, variances = float(gaps @ weights), (stderr * weights) ** 2
    margin, tail = 0.0, float(value == 0)
    if (variance := variances.sum()) > 0:
        pooled = variance**2 / (variances**2 / freedom).sum()  # Welch and Satterthwaite's.
        margin = float(stdtrit(pooled, 1 - ALPHA / 2) * np.sqrt(variance))
        tail = float(stdtr(pooled, -abs(value) / np.sqrt(variance)))
    # The tasks together prove no more than their own tests do, which know of few rows and rounding.
    leader = (0, 1) if value > 0 else (1, 0)
    tail = max(tail, float(np.prod([task.p_values[leader] for task in tasks])))
    return OverallGap(value, (value - margin, value + margin), min(2 * tail, 1.0))

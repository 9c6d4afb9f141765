"""Accuracy, macro and weighted F1, and one-vs-all AUROC."""

import numpy as np
from numpy.typing import ArrayLike

from benczechmark.metrics.estimate import (
    Estimate,
    Floats,
    Linearised,
    estimate_share,
    finite,
    mean,
    same_length,
)

NO_CLASS = -100
"""The gold class that the official fork gives a row whose label is none of its choices."""


def accuracy(predictions: ArrayLike, gold: ArrayLike, blocks: ArrayLike | None = None) -> Estimate:
    """The share of rows whose prediction is the gold class."""
    predicted, true = np.asarray(predictions), np.asarray(gold)
    same_length(predictions=predicted, gold=true)
    return mean(predicted == true, blocks)


def macro_f1(predictions: ArrayLike, gold: ArrayLike, blocks: ArrayLike | None = None) -> Estimate:
    """The mean F1 over the classes that occur as gold or as a prediction."""
    return estimate_share(_linear_f1(predictions, gold, weighted=False), blocks)


def linear_weighted_f1(predictions: ArrayLike, gold: ArrayLike) -> Linearised | None:
    """The mean F1 over the classes, each weighted by its share of the gold labels.

    A prediction that is no gold class, such as -1 for an unreadable answer, is wrong.
    """
    return _linear_f1(predictions, gold, weighted=True)


def _linear_f1(predictions: ArrayLike, gold: ArrayLike, weighted: bool) -> Linearised | None:
    predicted, true = np.asarray(predictions), np.asarray(gold)
    same_length(predictions=predicted, gold=true)
    if not len(true):
        return None
    classes = np.union1d(predicted, true)
    classes = classes if weighted else classes[classes != -1]  # Naming no choice is no class.
    is_predicted, is_true = predicted[:, None] == classes, true[:, None] == classes
    hits = 2.0 * (is_predicted & is_true)
    mentions = is_predicted.astype(float) + is_true
    f1 = hits.sum(0) / mentions.sum(0)
    by_class = (hits - f1 * mentions) / mentions.sum(0)
    if not weighted:
        return Linearised(float(f1.mean()), by_class.mean(1))
    weights = is_true.mean(0)
    value = float(f1 @ weights)
    # A row moves the weights too, towards its own class.
    return Linearised(value, by_class @ weights + (is_true @ f1 - value) / len(true))


def hard_scores(chosen: int, gold: int, classes: int) -> list[float]:
    """A choice as scores for AUROC. An answer that names none is shared among the wrong classes."""
    if chosen < 0:
        return [(number != gold) / (classes - 1) for number in range(classes)]
    return [float(number == chosen) for number in range(classes)]


def auroc(scores: ArrayLike, gold: ArrayLike, blocks: ArrayLike | None = None) -> Estimate:
    """The mean over classes of the area under the one-vs-all ROC curve; a tie counts half.

    `scores` has one row per item and one column per class, and `gold` holds column numbers.
    The area is undefined unless every class occurs in `gold`.
    """
    return estimate_share(linear_auroc(scores, gold), blocks)


def linear_auroc(scores: ArrayLike, gold: ArrayLike) -> Linearised | None:
    """AUROC, with influences made of the placement values of DeLong et al. (1988)."""
    table, true = finite(scores), np.asarray(gold)
    same_length(scores=table, gold=true)
    if not len(true):
        return None
    if table.ndim != 2 or table.shape[1] < 2:
        raise ValueError("expected a score for each of at least two classes in every row")
    members = true == np.arange(table.shape[1])[:, None]
    if not (members.any(0) | (true == NO_CLASS)).all():
        raise ValueError(f"gold must hold class numbers from 0 to {table.shape[1] - 1}")
    if not members.any(1).all():
        return None
    areas = [_area(column, positive) for column, positive in zip(table.T, members, strict=True)]
    return Linearised(
        float(np.mean([area.value for area in areas])),
        np.mean([area.influence for area in areas], axis=0),
        classes=true.astype(int),
    )


def _area(scores: Floats, positive: np.ndarray) -> Linearised:
    level = np.unique(scores, return_inverse=True)[1]
    positives, negatives = np.bincount(level, positive), np.bincount(level, ~positive)
    positive_count, negative_count = positives.sum(), negatives.sum()
    negatives_below = (negatives.cumsum() - negatives / 2) / negative_count
    positives_above = 1 - (positives.cumsum() - positives / 2) / positive_count
    area = float((positives * negatives_below).sum() / positive_count)
    influence = np.where(
        positive,
        (negatives_below[level] - area) / positive_count,
        (positives_above[level] - area) / negative_count,
    )
    return Linearised(area, influence)

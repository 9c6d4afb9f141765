"""How evenly a model serves languages, as SEACrowd measures it."""

from collections.abc import Sequence

import numpy as np

from benczechmark.metrics.estimate import Z_95, Estimate, Floats


def gini(scores: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    """The weighted Gini coefficient: 0 if all languages score alike, and towards 1 if one has all.

    The standard error is the delta method's, with the languages taken as independent.
    """
    values, shares = (
        np.array([one.value for one in scores], float),
        np.divide(weights, sum(weights)),
    )
    if (mean := shares @ values) <= 0:
        return Estimate(None)
    gaps: Floats = values[:, None] - values
    value = float(shares @ np.abs(gaps) @ shares / (2 * mean))
    errors = np.array([one.stderr for one in scores], float)
    if np.isnan(errors).any():
        return Estimate(value)
    slopes = shares * (np.sign(gaps) @ shares - value) / mean
    stderr = float(np.linalg.norm(slopes * errors))
    return Estimate(value, stderr, (max(value - Z_95 * stderr, 0), min(value + Z_95 * stderr, 1)))

"""Scores with standard errors.

Every score here is, to first order, its true value plus a sum of one term per row: the row's
influence. Rows of one block share their shots and so are not independent; their terms are added
up first. Standard errors and paired tests both come from those block sums.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Z_95 = 1.959964
"""The half-width of a normal 95% interval, in standard errors."""


class Estimate(NamedTuple):
    """A score, its standard error and its 95% interval; each is `None` where undefined."""

    value: float | None
    stderr: float | None = None
    interval: tuple[float, float] | None = None


class Linearised(NamedTuple):
    """A score and each row's influence on it. The influences sum to zero."""

    value: float
    influence: Floats
    classes: np.ndarray | None = None
    """Each row's class, if the score is undefined without rows of every class."""
    weights: Floats | None = None
    """Each row's share in the score, if they are not equal."""

    def negated(self) -> "Linearised":
        return self._replace(value=-self.value, influence=-self.influence)


def block_sums(per_row: Floats, blocks: ArrayLike | None) -> Floats:
    """Adds up the rows of each block. Without `blocks`, every row is a block."""
    if blocks is None:
        return per_row
    same_length(rows=per_row, blocks=np.asarray(blocks))
    return np.bincount(np.unique(blocks, return_inverse=True)[1], per_row).astype(float)


def deciding_blocks(score: Linearised, blocks: ArrayLike | None) -> int:
    """The number of blocks, or of those that hold the rarest class, which then sets the error."""
    numbers = np.arange(len(score.influence)) if blocks is None else np.asarray(blocks)
    if score.classes is None:
        return len(numbers) if blocks is None else len(np.unique(numbers))
    members = (numbers[score.classes == one] for one in range(int(score.classes.max()) + 1))
    return min(len(own) if blocks is None else len(np.unique(own)) for own in members)


def estimate(score: Linearised | None, blocks: ArrayLike | None = None) -> Estimate:
    """Gives a score its clustered standard error, which takes at least two blocks."""
    if score is None:
        return Estimate(None)
    sums = block_sums(score.influence, blocks)
    count = deciding_blocks(score, blocks)
    if count < 2:
        return Estimate(score.value)
    stderr = float(np.sqrt(sums @ sums * count / (count - 1)))
    margin = _critical(count) * stderr
    return Estimate(score.value, stderr, (score.value - margin, score.value + margin))


def estimate_share(
    score: Linearised | None, blocks: ArrayLike | None = None, top: float = 1, bottom: float = 0
) -> Estimate:
    """Like `estimate`, for a score whose interval has bounds.

    Between two bounds it is Wilson's interval on the effective number of rows, which keeps its
    width near either end.
    """
    result = estimate(score, blocks)
    if score is None or result.interval is None or result.stderr is None:
        return result
    if not (bottom <= score.value <= top < np.inf):
        low, high = result.interval
        return result._replace(interval=(max(low, min(bottom, score.value)), min(high, top)))
    span, count = top - bottom, deciding_blocks(score, blocks)
    share, variance = (score.value - bottom) / span, (result.stderr / span) ** 2
    # With no spread to go by, the rows of a block may all be alike.
    rows = share * (1 - share) / variance if variance > 1e-20 and 0 < share < 1 else count
    # Near an end, a spread that comes out small is mostly luck. So rows that are right or wrong
    # count for no more than their number, and the rows of an area for twice that.
    size = len(score.influence)
    if score.classes is not None:
        rows = min(rows, 2 * size)
    elif np.isclose(size * (score.influence @ score.influence), span**2 * share * (1 - share)):
        rows = min(rows, size)
    pull = _critical(count) ** 2 / rows
    centre, margin = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = (bottom + span * float(centre + side * margin) / (1 + pull) for side in (-1, 1))
    return result._replace(
        interval=(min(max(low, bottom), score.value), max(min(high, top), score.value))
    )


def _critical(blocks: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(blocks - 1, 0.975))


def linear_mean(values: ArrayLike) -> Linearised | None:
    rows = finite(values)
    if not len(rows):
        return None
    value = float(rows.mean())
    return Linearised(value, (rows - value) / len(rows))


def linear_ratio(numerators: ArrayLike, denominators: ArrayLike) -> Linearised | None:
    """One total over another, such as edits over reference words."""
    above, below = finite(numerators), finite(denominators)
    same_length(numerators=above, denominators=below)
    total = below.sum()
    if total <= 0:
        return None
    value = float(above.sum() / total)
    return Linearised(value, (above - value * below) / total, weights=below / total)


def mean(values: ArrayLike, blocks: ArrayLike | None = None) -> Estimate:
    """The mean of per-row scores between 0 and 1, such as those of `exact_match`."""
    return estimate_share(linear_mean(values), blocks)


def finite(values: ArrayLike) -> Floats:
    array = np.asarray(values, dtype=float)
    if not np.isfinite(array).all():
        raise ValueError("the values hold NaN or infinity")
    return array


def same_length(**arrays: NDArray[Any]) -> None:
    if len({len(array) for array in arrays.values()}) > 1:
        sizes = ", ".join(f"{len(array)} {name}" for name, array in arrays.items())
        raise ValueError(f"expected one value per row, got {sizes}")

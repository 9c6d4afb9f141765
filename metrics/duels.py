"""One-tailed paired tests between all models at once.

In each matrix, entry [a, b] is about "a is better than b".
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from benczechmark.metrics.estimate import Floats, Linearised, block_sums, deciding_blocks
from benczechmark.metrics.sign_flips import MOST_EXACT, exact_flips, random_flips

ALPHA = 0.05
FEWEST_BLOCKS = 5
"""With fewer, not even a clean sweep is significant."""
ROUNDING = 1e-12
"""Scores closer than this are equal."""
_SAME_PERPLEXITY = 1e-4  # Relative. Two backends can differ by this much on one model.


@dataclass
class Comparison:
    """All pairs of models on one task."""

    gaps: Floats
    """A's advantage. For perplexity, it is in the logarithm."""
    stderr: Floats
    freedom: np.ndarray
    """The degrees of freedom of `stderr`."""
    p_values: Floats
    """1 between identical results, and NaN where there is no test."""
    is_tested: np.ndarray
    """Whether there are enough rows for either side to win."""
    rows: np.ndarray

    @classmethod
    def untested(cls, models: int) -> "Comparison":
        gaps, stderr, p_values = (np.full((models, models), np.nan) for _ in range(3))
        freedom = np.full((models, models), np.nan, np.float32)  # It holds whole numbers.
        never, rows = np.zeros((models, models), bool), np.zeros((models, models), np.int32)
        return cls(gaps, stderr, freedom, p_values, never, rows)

    @property
    def wins(self) -> np.ndarray:
        return self.is_tested & (self.p_values <= ALPHA)

    def take(self, part: "Comparison", models: Sequence[int], pairs: np.ndarray) -> None:
        """Fills in the marked pairs from a comparison of some of the models."""
        places = np.asarray(models)[np.argwhere(pairs).T]
        for name, matrix in vars(self).items():
            matrix[tuple(places)] = getattr(part, name)[pairs]


def paired_test(scores: Sequence[Linearised], blocks: ArrayLike | None = None) -> Comparison:
    """Tests differences of scores against the spread of their paired block influences.

    For means this is the paired t-test, clustered by block, or the exact sign-flip test where few
    blocks differ. For AUROC it is the paired Bayesian test: both models share one Dirichlet
    posterior over the blocks, under which the difference is, to first order, a weighted sum of the
    blocks' influences. It gets Student's tails, so that it holds for few blocks too.
    """
    result, shares = student_test(scores, blocks)
    if scores[0].classes is None:
        _test_few_exactly(result, shares)
    return result


def sign_flip_test(scores: Sequence[Linearised]) -> Comparison:
    """For log-perplexities, whose documents are too few and too uneven for Student's tails."""
    result, shares = student_test(scores, None)
    if shares.shape[1] > MOST_EXACT:
        result.p_values = random_flips(shares)
    _test_few_exactly(result, shares)
    result.p_values[(np.abs(result.gaps) <= _SAME_PERPLEXITY) & ~np.isnan(result.p_values)] = 1
    return result


def student_test(
    scores: Sequence[Linearised], blocks: ArrayLike | None
) -> tuple[Comparison, Floats]:
    """The t-test alone. It also returns each block's share in each model's score."""
    from scipy.special import stdtr

    values, rows = np.array([score.value for score in scores]), len(scores[0].influence)
    sums = np.array([block_sums(score.influence, blocks) for score in scores])
    weights = np.full(rows, 1 / rows) if scores[0].weights is None else scores[0].weights
    shares = sums + values[:, None] * block_sums(weights, blocks)
    result, count = Comparison.untested(len(scores)), deciding_blocks(scores[0], blocks)
    result.gaps, result.rows[:] = advantages(values), rows
    if count < 2:
        return result, shares
    result.stderr, result.freedom[:] = np.sqrt(spreads(sums) * count / (count - 1)), count - 1
    with np.errstate(divide="ignore", invalid="ignore"):
        p_values = stdtr(count - 1, -result.gaps / result.stderr)
    # Blocks that all favour one model prove no more than that many coin tosses do.
    result.p_values = np.maximum(np.nan_to_num(p_values, nan=1), 0.5 ** sums.shape[1])
    result.is_tested[:] = sums.shape[1] >= FEWEST_BLOCKS
    return result, shares


def _test_few_exactly(result: Comparison, shares: Floats) -> None:
    if shares.shape[1] < 2:
        return
    # So few blocks cannot add up to a larger spread, which rules most pairs out at once.
    widest = np.sort(np.ptp(shares, axis=0))[-MOST_EXACT:]
    may_be_few = np.triu(spreads(shares) <= widest @ widest * (1 + 1e-6), 1)
    for a in np.flatnonzero(may_be_few.any(1)):
        others = np.flatnonzero(may_be_few[a])
        differences = shares[a] - shares[others]
        differences[np.abs(differences) <= ROUNDING] = 0
        is_few = np.count_nonzero(differences, axis=1) <= MOST_EXACT
        if is_few.any():
            few = others[is_few]
            result.p_values[a, few], result.p_values[few, a] = exact_flips(differences[is_few])
    np.fill_diagonal(result.p_values, 1)


def spreads(sums: Floats) -> Floats:
    """[a, b] is the sum of the squared differences of two rows; 0 if it is only rounding."""
    products = sums @ sums.T
    squares = products.diagonal()[:, None] + products.diagonal()
    spread = squares - 2 * products
    return np.where(spread > ROUNDING * squares + ROUNDING**2, spread, 0)


def advantages(values: Floats) -> Floats:
    """[a, b] is a's value less b's, and exactly 0 where they differ by rounding alone."""
    differences = values[:, None] - values
    return np.where(np.abs(differences) <= ROUNDING, 0.0, differences)

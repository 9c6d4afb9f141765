"""From the scores of a task's prompts to the task's score."""

from collections.abc import Sequence


def best_prompt(scores: Sequence[float | None], higher_is_better: bool = True) -> int | None:
    """The number of the best defined score; of equal scores, the first."""
    sign = -1 if higher_is_better else 1
    ranked = [(sign * score, number) for number, score in enumerate(scores) if score is not None]
    return min(ranked)[1] if ranked else None


def max_centered_variance(scores: Sequence[float | None]) -> float | None:
    """Sensitivity to the prompt: the variance around the best score, in squared percent.

    `scores` are fractions. It takes at least two, all defined.
    """
    defined = [score for score in scores if score is not None]
    if len(defined) < max(len(scores), 2):
        return None
    best = max(defined)
    return sum((100 * score - 100 * best) ** 2 for score in defined) / (len(defined) - 1)

"""Every metric, as a score and a test over per-row values.

A model's values are an array with one row per item. For a mean it holds a number, and otherwise:

- `avg_mcauroc`: `[gold, p0, p1, ...]`
- `weighted_f1`: `[gold, prediction]`
- `word_perplexity`: `[log-likelihood, words]`
- `bits_per_byte`: `[bits, bytes]`
- error rates: `[edits, length of the reference]`
- `chrf`, `chrf++`: sacrebleu's n-gram counts
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from benczechmark.metrics.chrf import linear_chrf
from benczechmark.metrics.classification import linear_auroc, linear_weighted_f1
from benczechmark.metrics.duels import Comparison, paired_test, sign_flip_test, student_test
from benczechmark.metrics.estimate import (
    Estimate,
    Floats,
    Linearised,
    estimate_share,
    linear_mean,
    linear_ratio,
)
from benczechmark.metrics.official import auroc_test, paired_bootstrap, t_test
from benczechmark.metrics.perplexity import linear_log_perplexity, word_perplexity

Duels = tuple[list[Estimate], Comparison | None]
"""Every model's score, and the tests unless a score is undefined."""


@dataclass(frozen=True)
class Linear:
    """A score from `bottom` to `top` that is tested by its influences."""

    linearise: Callable[[Floats], Linearised | None]
    top: float = 1
    higher_is_better: bool = True
    percent: bool = True
    """Whether it is shown times 100."""
    bottom: float = 0
    official_test: Callable[[Sequence[Floats]], Floats] | None = None
    """The leaderboard's test, if it is not the paired test without blocks."""

    def score(self, values: Floats, blocks: ArrayLike | None) -> Estimate:
        return estimate_share(
            self.linearise(values) if len(values) else None, blocks, self.top, self.bottom
        )

    def duels(
        self, models: Sequence[Floats], blocks: ArrayLike | None, official: bool = False
    ) -> Duels:
        linearised = self._linearised(models)
        scores = [estimate_share(score, blocks, self.top, self.bottom) for score in linearised]
        return scores, self._compare(linearised, models, blocks, official)

    def compare(
        self, models: Sequence[Floats], blocks: ArrayLike | None, official: bool = False
    ) -> Comparison | None:
        return self._compare(self._linearised(models), models, blocks, official)

    @property
    def span(self) -> float:
        """The difference that counts as 100 points where metrics are added up."""
        return self.top - self.bottom if self.top < math.inf else 1

    def _linearised(self, models: Sequence[Floats]) -> list[Linearised | None]:
        return [self.linearise(values) if len(values) else None for values in models]

    def _compare(
        self,
        linearised: list[Linearised | None],
        models: Sequence[Floats],
        blocks: ArrayLike | None,
        official: bool,
    ) -> Comparison | None:
        defined = [s if self.higher_is_better else s.negated() for s in linearised if s is not None]
        if len(defined) < len(models):
            return None
        if not official:
            return paired_test(defined, blocks)
        p_values = self.official_test(models) if self.official_test else t_test(defined)
        return _as_the_leaderboard([s._replace(classes=None) for s in defined], p_values)

    def averaged(self) -> "Linear":
        """The mean over prompts, whose values stand side by side in each row."""

        def linearise(values: Floats) -> Linearised | None:
            scores = [self.linearise(values[:, prompt]) for prompt in range(values.shape[1])]
            defined = [score for score in scores if score is not None]
            if len(defined) < len(scores):
                return None
            value = float(np.mean([score.value for score in defined]))
            influence = np.mean([score.influence for score in defined], axis=0)
            return defined[0]._replace(value=value, influence=influence)

        return replace(self, linearise=linearise)


class Perplexity:
    """Documents take no shots, so there are no blocks to heed."""

    higher_is_better = percent = False
    top, span = math.inf, 1

    def score(self, values: Floats, blocks: ArrayLike | None) -> Estimate:
        return word_perplexity(values[:, 0], values[:, 1])

    def duels(
        self, models: Sequence[Floats], blocks: ArrayLike | None, official: bool = False
    ) -> Duels:
        scores = [self.score(values, blocks) for values in models]
        return scores, self.compare(models, blocks, official)

    def compare(
        self, models: Sequence[Floats], blocks: ArrayLike | None, official: bool = False
    ) -> Comparison | None:
        linearised = [linear_log_perplexity(*values.T) for values in models]
        defined = [score.negated() for score in linearised if score is not None]
        if len(defined) < len(models):
            return None
        if not official:
            return sign_flip_test(defined)
        loglikelihoods, words = np.ascontiguousarray(np.transpose(models, (2, 0, 1)))
        return _as_the_leaderboard(defined, paired_bootstrap(loglikelihoods, words))


def _as_the_leaderboard(scores: Sequence[Linearised], p_values: Floats) -> Comparison:
    """It runs no test for the model that is behind."""
    result, _ = student_test(scores, None)
    result.p_values = np.where(result.gaps < 0, 1.0, p_values)
    result.is_tested = ~np.isnan(p_values) & ~np.isnan(result.stderr)
    return result


_SHARE = Linear(linear_mean)
_OF_100 = Linear(linear_mean, top=100, percent=False)
_OF_10 = Linear(linear_mean, top=10, percent=False)
_CHRF = Linear(linear_chrf, top=100, percent=False)
_ERROR_RATE = Linear(lambda values: linear_ratio(*values.T), math.inf, higher_is_better=False)
METRICS: dict[str, Linear | Perplexity] = {
    **dict.fromkeys(["acc", "exact_match", "score"], _SHARE),
    "avg_mcauroc": Linear(
        lambda values: linear_auroc(values[:, 1:], values[:, 0]), official_test=auroc_test
    ),
    "word_perplexity": Perplexity(),
    "bits_per_byte": replace(_ERROR_RATE, percent=False),
    **dict.fromkeys(
        ["gini", "gini_by_speakers"], replace(_SHARE, higher_is_better=False, percent=False)
    ),
    "weighted_f1": Linear(lambda values: linear_weighted_f1(values[:, 1], values[:, 0])),
    **dict.fromkeys(["chrf++", "chrf"], _CHRF),
    **dict.fromkeys(["rouge_l", "rouge_l_ascii"], _OF_100),
    **dict.fromkeys(["cider", "cider_unsegmented", "judge"], _OF_10),
    **dict.fromkeys(["wer", "cer", "wer_normalised", "cer_normalised"], _ERROR_RATE),
}
"""Any other name, such as that of a part of a README's score, is a mean between 0 and 1."""
_OWNERS: dict[str, str] = {}
"""The benchmark that declared each metric that is not built in."""


class MetricTraits(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A benchmark's own metric."""

    aggregate: Literal["mean", "ratio"] = "mean"
    """A row has a number for a mean, and `[numerator, denominator]` for a ratio of sums."""
    higher_is_better: bool = True
    bottom: float = 0
    top: float | None = 1
    percent: bool = True

    def metric(self) -> Linear:
        linearise = linear_mean if self.aggregate == "mean" else _ERROR_RATE.linearise
        top = math.inf if self.top is None else self.top
        return Linear(linearise, top, self.higher_is_better, self.percent, self.bottom)


def register_metrics(benchmark: str, metrics: Mapping[str, MetricTraits]) -> None:
    """A name means one metric in all benchmarks. Only its owner can declare it otherwise."""
    for name, traits in metrics.items():
        metric = traits.metric()
        if METRICS.get(name, metric) != metric and _OWNERS.get(name) != benchmark:
            owner = _OWNERS.get(name, "this package")
            raise ValueError(f"{owner} has another metric named {name}, so choose another name")
        if name not in METRICS:
            _OWNERS[name] = benchmark
        METRICS[name] = metric


def metric_of(name: str, averaged: bool = False) -> Linear | Perplexity:
    """What follows a colon, such as a judge's name, makes no difference."""
    metric = METRICS.get(name.partition(":")[0], _SHARE)
    return metric.averaged() if averaged and isinstance(metric, Linear) else metric

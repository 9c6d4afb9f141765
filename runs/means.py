"""Unweighted means of tasks, and of such means."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import numpy as np

from benczechmark.metrics import Estimate
from benczechmark.metrics.estimate import Floats
from benczechmark.metrics.perplexity import exp

Metrics = Mapping[str, Estimate]
PERPLEXITY = "word_perplexity"


@dataclass
class Mean:
    metrics: dict[str, Estimate]
    """Each over the tasks that have it."""
    headline: list[str]
    """Those that decide the duels of any of the tasks."""
    tasks: int
    of: int
    """How many tasks the group has in all."""
    counts: dict[str, int] = field(default_factory=dict)
    """How many tasks went into a metric, where that is fewer than `tasks`."""

    def coverage(self, metric: str) -> str:
        return f"{self.counts.get(metric, self.tasks)} of {self.of}"

    def as_dict(self) -> dict[str, Any]:
        metrics = {name: m._asdict() for name, m in self.metrics.items()}
        return {"tasks": self.tasks, "of": self.of, "metrics": metrics}


def mean_of_tasks(members: Mapping[str, str], scores: Mapping[str, Metrics]) -> Mean:
    """`members` gives each task of a group the metric that decides its duels."""
    done = {
        task: metric
        for task, metric in members.items()
        if scores.get(task, {}).get(metric, Estimate(None)).value is not None
    }
    headline = list(dict.fromkeys(done.values()))
    return Mean(_average(scores[task] for task in done), headline, len(done), len(members))


def mixed_mean(tasks: Sequence[str], scores: Mapping[str, Metrics]) -> Mean:
    """Of each task's first metric: a `score` of those in percent, and the perplexity apart."""
    own = [next(iter(scores[task].items())) for task in tasks if task in scores]
    named = [
        {PERPLEXITY if name == PERPLEXITY else "score": one}
        for name, one in own
        if one.value is not None
    ]
    means = _average(named)
    return Mean(means, sorted(means), len(named), len(tasks), Counter(itertools.chain(*named)))


def mean_of_means(parts: Sequence[Mean]) -> Mean:
    return Mean(
        _average(part.metrics for part in parts),
        list(dict.fromkeys(name for part in parts for name in part.headline)),
        sum(part.tasks for part in parts),
        sum(part.of for part in parts),
        sum((Counter(part.counts) for part in parts), Counter()),
    )


def _average(members: Iterable[Metrics]) -> dict[str, Estimate]:
    """The standard error takes the members as independent."""
    defined = defaultdict(list)
    for metrics in members:
        for name, score in metrics.items():
            if score.value is not None:
                defined[name].append([score.value, score.stderr, *(score.interval or (None, None))])
    return {
        name: _mean(np.array(scores, float).T, name == PERPLEXITY)
        for name, scores in defined.items()
    }


def _mean(scores: Floats, is_geometric: bool) -> Estimate:
    """Takes four rows: values, standard errors, and the two ends of intervals.

    The distances to each end add up as errors do (the MOVER method), so the interval keeps the
    skew and the bounds of the tasks' own. Perplexities differ by orders of magnitude.
    """
    values, errors, low, high = scores
    if is_geometric:
        errors, (values, low, high) = errors / values, np.log([values, low, high])
    back, centre = exp if is_geometric else float, fmean(values)
    stderr, below, above = (math.hypot(*x) / len(x) for x in (errors, values - low, high - values))
    return Estimate(
        back(centre),
        None if math.isnan(stderr) else stderr * (back(centre) if is_geometric else 1),
        None if math.isnan(below + above) else (back(centre - below), back(centre + above)),
    )

"""The means that each benchmark reports: by category, by language, and overall."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from benczechmark.catalogue.benchmark import Benchmark, group_name
from benczechmark.catalogue.index import catalogue
from benczechmark.catalogue.spec import BENCZECHMARK
from benczechmark.metrics import Estimate
from benczechmark.metrics.equality import gini
from benczechmark.metrics.registry import metric_of
from benczechmark.runs.means import Mean, Metrics, mean_of_means, mean_of_tasks, mixed_mean
from benczechmark.runs.scores import TaskScore


def means_of(task_scores: Sequence[TaskScore]) -> dict[str, Mean]:
    releases = (one.info.signature.protocol.get("release") for one in task_scores)
    scores = {one.info.name: one.metrics for one in task_scores}
    return task_means(scores, next(filter(None, releases), None))


def task_means(scores: Mapping[str, Metrics], release: str | None = None) -> dict[str, Mean]:
    """By the name that selects the group. One task of a larger group makes no mean."""
    levels: dict[str, dict[str, Mean]] = {"category": {}, "language": {}, "overall": {}}
    for benchmark in catalogue().benchmarks.values():
        is_scored = any(task.startswith(benchmark.name) for task in scores)
        wanted = benchmark.manifest.means if is_scored else []
        for level, groups in benchmark.mean_groups(scores, release).items() if wanted else ():
            means = {
                name: mixed_mean([spec.name for spec in specs], scores)
                if benchmark.manifest.mixes_metrics
                else mean_of_tasks({spec.name: spec.metric for spec in specs}, scores)
                for name, specs in groups.items()
            }
            levels[level] |= means if level in wanted else {}
            are_enough = sum(bool(mean.tasks) for mean in means.values()) >= min(len(means), 2)
            if level == "category" and "overall" in wanted and are_enough:
                levels["overall"][benchmark.name] = mean_of_means(list(means.values()))
        if wanted and (equality := _equality(benchmark, scores)):
            levels["overall"][f"{benchmark.name}_language_equality"] = equality
    return {
        name: mean
        for means in levels.values()
        for name, mean in sorted(means.items())
        if mean.tasks >= (1 if name.startswith(BENCZECHMARK) else min(mean.of, 2))
        and len(scores) > 1
    }


def _equality(benchmark: Benchmark, scores: Mapping[str, Metrics]) -> Mean | None:
    """Gini coefficients over the languages, each with the mean of its tasks' scores."""
    if not (rules := benchmark.manifest.equality):
        return None
    specs = [
        s
        for s in benchmark.tasks.values()
        if s.default and s.family in rules.families and s.language in rules.speakers
    ]
    shares: dict[str, dict[str, Metrics]] = defaultdict(dict)
    for spec in specs:
        if (own := scores.get(spec.name, {}).get(spec.metric)) and own.value is not None:
            span = metric_of(spec.metric).span
            share = Estimate(own.value / span, own.stderr and own.stderr / span)
            shares[spec.language or ""][spec.name] = {"score": share}
    if len(shares) < 2:
        return None
    means = [mixed_mean(list(tasks), tasks).metrics["score"] for tasks in shares.values()]
    weights = {
        "gini": [1] * len(shares),
        "gini_by_speakers": [rules.speakers[one] for one in shares],
    }
    found = {name: gini(means, own) for name, own in weights.items()}
    return Mean(found, list(found), sum(map(len, shares.values())), len(specs))


def group_title(group: str) -> str:
    """A category's own name, or `Overall`. Other benchmarks than BenCzechMark are named."""
    for benchmark in catalogue().benchmarks.values():
        prefix = "" if benchmark.name == BENCZECHMARK else f"{benchmark.manifest.title}: "
        if group == benchmark.name:
            return f"{prefix}Overall"
        if group.startswith(f"{benchmark.name}_"):
            categories = {
                group_name(benchmark.name, s.category): s.category for s in benchmark.tasks.values()
            }
            return prefix + categories.get(
                group, group.removeprefix(f"{benchmark.name}_").replace("_", " ")
            )
    return group

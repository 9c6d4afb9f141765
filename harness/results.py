"""Puts the scores of our tasks, and their means, into lm-eval's results and table."""

from collections.abc import Mapping, Sequence
from typing import Any

from benczechmark.leaderboard.group_means import means_of
from benczechmark.metrics import Estimate
from benczechmark.metrics.registry import metric_of
from benczechmark.runs.goals import Effort
from benczechmark.runs.remarks import remarks
from benczechmark.runs.scores import TaskScore

_UNDEFINED = "N/A"  # lm-eval's word for it.
_SAMPLE = " (sample, not a benchmark score)"


def add_results(results: dict[str, Any], task_scores: Sequence[TaskScore]) -> list[str]:
    """Returns what a reader of them must know."""
    for task_score in task_scores:
        name = task_score.info.name
        mark = "" if task_score.effort is Effort.FULL else f" ({task_score.effort})"
        mark += _SAMPLE if task_score.info.sample else ""
        entry = _entry(name, mark, task_score.metrics, _counts(task_score))
        results["results"][name] = entry | {"sample_len": len(task_score.rows)}
        results["higher_is_better"][name] = _directions(task_score.metrics) | {
            "max_centered_variance": False
        }
    for name, mean in means_of(task_scores).items():
        mark = f" ({mean.tasks} of {mean.of} tasks)" if mean.tasks < mean.of else ""
        mark += _SAMPLE if any(one.info.sample for one in task_scores) else ""
        entry = _entry(name, mark, mean.metrics, {})
        results["results"][name] = results.setdefault("groups", {})[name] = entry
        results["higher_is_better"][name] = _directions(mean.metrics)
    return remarks(task_scores)


def _entry(
    name: str, mark: str, metrics: Mapping[str, Estimate], more: dict[str, Any]
) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for metric, estimate in metrics.items():
        values |= {metric: estimate.value, f"{metric}_stderr": estimate.stderr}
    # lm-eval's W&B logger fails on a word under a name with a slash, such as a judge's.
    known = {key: v for key, v in (values | more).items() if v is not None or "/" not in key}
    shown = {f"{key},none": _UNDEFINED if v is None else v for key, v in known.items()}
    return {"name": name, "alias": name + mark} | shown


def _counts(task_score: TaskScore) -> dict[str, Any]:
    info, values = task_score.info, dict[str, Any]()
    if info.prompts > 1:
        values = {"best_prompt": task_score.best} if not info.average else {}
        values["max_centered_variance"] = task_score.variance
    if info.metric != "word_perplexity":
        values["truncated"] = task_score.truncated
    losses = {"dropped_shots": task_score.dropped_shots, "cut_inputs": task_score.cut_inputs}
    values |= {k: v for k, v in (losses | task_score.baselines._asdict()).items() if v}
    if task_score.is_generated:
        values["cut_answers"] = task_score.cut
        values |= {name: count for name, count in task_score.usage._asdict().items() if count}
    if task_score.is_generated and task_score.has_choices:
        values["no_choice"] = task_score.unreadable
    for metric in task_score.headline:
        for tag, scores in (
            task_score.breakdown(metric).items() if task_score.score.value is not None else []
        ):
            values |= {f"{metric}/{tag}={value}": score.value for value, score in scores.items()}
    if missing := task_score.missing(task_score.headline[0]):
        values["missing"] = missing
    return values


def _directions(metrics: Mapping[str, Estimate]) -> dict[str, bool]:
    return {name: metric_of(name).higher_is_better for name in metrics}

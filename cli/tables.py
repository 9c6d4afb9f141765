"""Prints scores, alike for `run`, `merge`, `score` and `judge`."""

from collections.abc import Iterator, Sequence

from benczechmark.cli.output import (
    print_json,
    print_json_lines,
    print_notes,
    print_table,
    short,
)
from benczechmark.leaderboard.group_means import group_title, means_of
from benczechmark.leaderboard.run_views import Run, Scores
from benczechmark.metrics.display import UNDEFINED, number
from benczechmark.metrics.registry import metric_of
from benczechmark.runs.goals import Effort
from benczechmark.runs.remarks import remarks
from benczechmark.runs.scores import TaskScore

_HEADER = [
    "Task",
    "Metric",
    "Score",
    "±",
    "Chance",
    "Majority",
    "Best prompt",
    "Variance",
    "Effort",
    "Rows",
    "Truncated",
    "Dropped shots",
    "Cut inputs",
    "Cut answers",
    "No choice",
    "Missing",
]
_DERIVED = ("acc", "macro_f1")  # Of less interest than the metric that they come with.


def print_graded(scores: Scores, as_json: bool, as_rows: bool) -> None:
    notes = scores.notes
    if as_rows:
        print_json_lines(scores.answer_scores())
        notes = notes + [note for run in scores.values() for note in run.notes]
    elif as_json:
        print_json(scores.as_dict() | {"notes": notes})
    else:
        print_scores(scores)
    print_notes(dict.fromkeys(notes), beside_data=as_rows or as_json)


def print_scores(scores: Scores) -> None:
    for name, run in scores.items():
        print_notes([f"{name}:"])
        print_run(run, with_agreement=False)
        print()
    _print_agreement(scores)


def print_run(run: Run, with_agreement: bool = True) -> None:
    task_scores = run.task_scores
    lines = [line for task_score in task_scores for line in _lines(task_score)]
    used = [at for at in range(len(_HEADER)) if any(line[at] for line in lines)]
    print_table([_HEADER[at] for at in used], ([line[at] for at in used] for line in lines), {0, 1})
    _print_breakdowns(task_scores)
    _print_means(task_scores)
    if with_agreement:
        _print_agreement(Scores({run.name: run}))
    print(f"\n{_scales(task_scores)}; ± is the standard error.")
    print_notes([run.usage.describe()] if any(run.usage) else [])
    print_notes(remarks(task_scores))


def _lines(task_score: TaskScore) -> Iterator[list[str]]:
    info, several = task_score.info, task_score.info.prompts > 1
    best = (
        "mean" if info.average else UNDEFINED if task_score.best is None else str(task_score.best)
    )
    variance = UNDEFINED if task_score.variance is None else f"{task_score.variance:.2f}"
    variance = variance if all(task_score.prompts) else "unknown"
    known = any(row.truncated is not None for row in task_score.rows)
    has_logprobs = any(row.mean_logprobs for row in task_score.rows)
    for metric, score in task_score.metrics.items():
        values = [metric, number(score.value, metric), number(score.stderr, metric)]
        if metric in task_score.headline:
            yield [
                short(info.name),
                *values,
                *("" if one is None else number(one, metric) for one in task_score.baselines),
                best if several else "",
                variance if several else "",
                "" if task_score.effort is Effort.FULL else task_score.effort,
                str(len(task_score.rows)),
                str(task_score.truncated) if known else "",
                str(task_score.dropped_shots or ""),
                str(task_score.cut_inputs or ""),
                str(task_score.cut or ""),
                str(task_score.unreadable or ""),
                str(task_score.missing(metric) or ""),
            ]
        elif not has_logprobs and (metric not in _DERIVED or info.metric == "avg_mcauroc"):
            if metric == "avg_mcauroc":  # It is only the public leaderboard's metric for the task.
                continue
            yield ["", *values, *[""] * (len(_HEADER) - 4)]


def _scales(task_scores: Sequence[TaskScore]) -> str:
    plain = {
        name.partition(":")[0]: metric
        for task_score in task_scores
        for name in [*task_score.headline, *task_score.metrics.keys() & {"bits_per_byte"}]
        if not (metric := metric_of(name)).percent
    }
    but = [
        name + (f" (0 to {metric.top:g})" if metric.top < 1e9 else "")
        for name, metric in plain.items()
    ]
    if any(metric_of(name).percent for task_score in task_scores for name in task_score.headline):
        return "Scores are in percent" + (f", except {', '.join(but)}" if but else "")
    return f"Scale: {', '.join(but)}"


def _print_means(task_scores: Sequence[TaskScore]) -> None:
    lines = [
        [
            group_title(name),
            metric,
            *(number(v, metric) for v in mean.metrics[metric][:2]),
            mean.coverage(metric),
        ]
        for name, mean in means_of(task_scores).items()
        for metric in mean.headline
    ]
    if lines:
        print()
        print_table(["Mean", "Metric", "Score", "±", "Tasks"], lines, left={0, 1})


def _print_breakdowns(task_scores: Sequence[TaskScore]) -> None:
    cells = {
        (task_score.info.name, metric): {
            (tag, value): number(score.value, metric)
            for tag, scores in task_score.breakdown(metric).items()
            for value, score in scores.items()
        }
        for task_score in task_scores
        for metric in task_score.headline
        if any(row.tags for row in task_score.rows) and task_score.metrics[metric].value is not None
    }
    if columns := sorted({key for row in cells.values() for key in row}, key=_tag_order):
        lines = [[*names, *(row.get(key, "") for key in columns)] for names, row in cells.items()]
        print(f"\nBy {' and '.join(dict.fromkeys(tag.replace('_', ' ') for tag, _ in columns))}:")
        print_table(["Task", "Metric", *(value for _, value in columns)], lines, left={0, 1})


def _tag_order(key: tuple[str, str]) -> tuple[str, int, str]:
    """The beginning, the middle and the end of a meeting stand in that order."""
    return key[0], "BMES".find(key[1]), key[1]


def _print_agreement(scores: Scores) -> None:
    lines = [
        [task, a, b, str(count), UNDEFINED if pearson is None else f"{pearson:.4f}"]
        for task, (a, b, count, pearson) in scores.agreement()
    ]
    if lines:
        print("\nAgreement between judges:")
        print_table(["Task", "Judge", "Judge", "Answers", "Pearson"], lines, left={0, 1, 2})

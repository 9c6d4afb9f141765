import textwrap
from argparse import Namespace
from collections.abc import Mapping, Sequence
from typing import Any

from benczechmark import api
from benczechmark.cli.output import print_json, print_notes, print_table, short
from benczechmark.evaluation.mistakes import RIGHT_OR_WRONG, TaskMistakes
from benczechmark.metrics.display import number

_PASSED_ON = ("against", "data", "model", "fork")
_SHOWN = 3


def main(flags: Namespace) -> None:
    options = {name: getattr(flags, name) for name in _PASSED_ON}
    limit = _SHOWN if flags.limit is None and not flags.json else flags.limit
    found = api.errors(flags.run, flags.tasks, limit=limit, **options)
    if flags.json:
        print_json(found.tasks)
    for task in [] if flags.json else found.tasks.values():
        _print_task(task, found.models)
    print_notes(found.notes, beside_data=flags.json)


def _print_task(task: TaskMistakes, models: Sequence[str]) -> None:
    is_graded = task.metric not in RIGHT_OR_WRONG
    what = "differ" if models[1:] else "are listed, worst first" if is_graded else "are wrong"
    print_notes([f"{short(task.task)}: {task.found} of {task.scored} rows {what}.", ""])
    if task.confusion:
        columns = list(next(iter(task.confusion.values())))
        lines = ([right, *map(str, counts.values())] for right, counts in task.confusion.items())
        print_table(["Right ↓, predicted →", *columns], lines, left={0})
        print()
    for row in task.rows:
        doubt = f" ({row['doubt']})" if row["doubt"] else ""
        _print_field(f"Row {row['doc_id']}, prompt {row['prompt']}{doubt}", f"\n{row['text']}")
        _print_field("Reference", row["reference"])
        for model, prefix in zip(models, ("", "other_"), strict=False):
            _print_answer(model if models[1:] else "Prediction", row, prefix, task.metric)
        print()


def _print_answer(title: str, row: Mapping[str, Any], prefix: str, metric: str) -> None:
    score = row[f"{prefix}score"]
    verdict = f"{metric} {number(score, metric)}"
    if metric in ("acc", "exact_match"):
        verdict = "right" if score else "wrong"
    _print_field(f"{title} ({verdict})", row[f"{prefix}prediction"] or "")
    _print_field("Whole reply", row[f"{prefix}reply"])


def _print_field(title: str, text: object) -> None:
    """Line by line, so that no control character of a model's text reaches the terminal."""
    if text is not None:
        first, _, rest = str(text).partition("\n")
        more = textwrap.indent(rest, "  | ", lambda _: True).split("\n") if rest else []
        print_notes([f"{title}: {first}".rstrip(), *more])

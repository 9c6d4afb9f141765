"""The rows that a model got wrong, or on which two models differ, in words."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from benczechmark.backends.replies import final_answer
from benczechmark.evaluation.examples import Example
from benczechmark.evaluation.replay import Replay
from benczechmark.metrics.registry import metric_of
from benczechmark.runs.results import RowResult
from benczechmark.runs.scores import TaskScore

NO_CHOICE = "(no choice)"
RIGHT_OR_WRONG = ("acc", "exact_match", "score")


@dataclass
class TaskMistakes:
    task: str
    metric: str
    """What each row's `score` is."""
    scored: int
    """The rows that were looked at."""
    found: int
    """Those that are wrong, or differ. Where answers are not just right or wrong, it is all."""
    rows: list[dict[str, Any]] = field(default_factory=list)
    confusion: dict[str, dict[str, int]] | None = None
    """How often each right answer got each prediction, where all rows have the same choices."""


def mistakes(replay: Replay, score: TaskScore, limit: int | None) -> TaskMistakes:
    """Under the prompts that make the task's score, worst first."""
    metric, rows = _row_metric(score), [row for rows in score.counted for row in rows]
    valued = [(value, row) for row in rows if (value := _value(row, metric)) is not None]
    sign = 1 if metric_of(metric).higher_is_better else -1
    wrong = [pair for pair in valued if metric not in RIGHT_OR_WRONG or pair[0] < 1]
    wrong.sort(key=lambda pair: sign * pair[0])
    described = [_question(replay, row) | _answer(replay, row, metric) for _, row in wrong[:limit]]
    confusion = _confusion(replay, [row for _, row in valued])
    return TaskMistakes(score.info.name, metric, len(valued), len(wrong), described, confusion)


def differences(
    replay: Replay, score: TaskScore, other: TaskScore, limit: int | None
) -> TaskMistakes:
    """Rows with another score or choice in the other run, by the size of the gap.

    Each run answers under its own best prompt, and the text shown is the first run's.
    """
    metric = _row_metric(score)
    theirs = {(at, row.doc_id): row for at, rows in enumerate(other.counted) for row in rows}
    pairs = [
        (abs(ours - its), row, twin)
        for at, rows in enumerate(score.counted)
        for row in rows
        if (twin := theirs.get((at, row.doc_id)))
        and (ours := _value(row, metric)) is not None
        and (its := _value(twin, metric)) is not None
    ]
    differing = [one for one in pairs if one[0] > 1e-9 or one[1].choice != one[2].choice]
    differing.sort(key=lambda one: -one[0])
    described = [
        _question(replay, row)
        | _answer(replay, row, metric)
        | {
            f"other_{key}": value
            for key, value in _answer(replay, twin, metric, row.prompt).items()
        }
        for _, row, twin in differing[:limit]
    ]
    return TaskMistakes(score.info.name, metric, len(pairs), len(differing), described)


def _row_metric(score: TaskScore) -> str:
    """AUROC and F1 belong to a whole task, and a row has only its accuracy."""
    return "acc" if any(row.acc is not None for row in score.rows) else score.headline[0]


def _value(row: RowResult, metric: str) -> float | None:
    if isinstance(value := row.value(metric), list | tuple):
        return metric_of(metric).score(np.array([value], float), None).value
    return value


def _question(replay: Replay, row: RowResult) -> dict[str, Any]:
    example, prompt = replay.task.examples[row.doc_id], replay.prompt(row)
    reference = " | ".join(example.references) or example.values.get("ground_truth")
    return {
        "task": replay.task.spec.name,
        "doc_id": row.doc_id,
        "prompt": row.prompt,
        "text": prompt.text,
        "doubt": prompt.doubt,
        "reference": _in_words(example, row.prompt, example.gold) if example.options else reference,
    }


def _answer(
    replay: Replay, row: RowResult, metric: str, prompt: int | None = None
) -> dict[str, Any]:
    """A choice is named as `prompt` names it, if that is not the row's own."""
    example, reply = replay.task.examples[row.doc_id], row.reply or row.answer
    prediction = row.answer and final_answer(row.answer)
    if row.choice is not None:
        prediction = _in_words(example, row.prompt if prompt is None else prompt, row.choice)
    return {
        "prediction": prediction,
        "reply": None if reply == prediction else reply,
        "score": _value(row, metric),
    }


def _in_words(example: Example, prompt: int, choice: int) -> str:
    if choice < 0:
        return example.text or NO_CHOICE
    label, option = example.choices(prompt)[choice], example.options[choice]
    # A letter alone says little.
    return f"{label} ({option})" if len(label) == 1 and label != option else label


def _confusion(replay: Replay, rows: list[RowResult]) -> dict[str, dict[str, int]] | None:
    examples = [replay.task.examples[row.doc_id] for row in rows]
    if not rows or rows[0].choice is None:
        return None
    prompt, first = rows[0].prompt, examples[0]
    if all(one.options == first.options for one in examples):
        names = [_in_words(first, prompt, at) for at in range(len(first.options))]
    else:
        names = [f"choice {at + 1}" for at in range(max(len(one.options) for one in examples))]
    counts = Counter((one.gold, row.choice) for one, row in zip(examples, rows, strict=True))
    columns = dict(enumerate(names)) | ({-1: NO_CHOICE} if any(c == -1 for _, c in counts) else {})
    return {
        name: {title: counts[gold, at] for at, title in columns.items()}
        for gold, name in enumerate(names)
    }

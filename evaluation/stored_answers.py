"""Grades answers that a run folder holds already."""

import os
from collections.abc import Container, Mapping, Sequence
from typing import Any

from benczechmark.catalogue.spec import TaskSpec
from benczechmark.evaluation.grading import TaskGrader, require_gradable
from benczechmark.evaluation.task_data import SAMPLE, TaskData, choose_data, load_data
from benczechmark.runs.folder import RunFolder, StoredTask
from benczechmark.runs.results import Grade, TaskInfo
from benczechmark.runs.scores import TaskScore
from benczechmark.utils.errors import UserError, some

_AT_ONCE = 256  # Answers between two writes.


def load_answered(spec: TaskSpec, info: TaskInfo, data: str | None) -> TaskData:
    """The rows that a run answered, without what only a model reads."""
    return load_signed(spec, info.signature.protocol, info.sample, data, with_inputs=False)


def load_signed(
    spec: TaskSpec,
    protocol: Mapping[str, Any],
    is_sample: bool,
    data: str | None,
    with_inputs: bool,
) -> TaskData:
    """A task's data, which must be what the protocol's checksum was taken of."""
    # The checksum covers the shots, unless answers can be graded apart.
    with_shots = bool(protocol.get("shots")) and spec.takes_shots and not spec.is_free_form
    source = choose_data(data or (SAMPLE if is_sample else None))
    loaded = load_data(spec, source, with_shots, protocol.get("release"), with_inputs)
    require_signed(loaded, protocol.get("data"), is_sample)
    return loaded


def require_signed(loaded: TaskData, checksum: str | None, is_sample: bool) -> None:
    if loaded.checksum != checksum:
        remedy = "--data sample" if is_sample else "the --data that the run used"
        raise UserError(f"{loaded.test.origin} is not the data that was answered. Name {remedy}.")


def grade_stored(
    grader: TaskGrader, folder: RunFolder, doc_ids: Container[int] | None = None
) -> None:
    name = grader.spec.name
    if not (grader.spec.grader and (left := folder.read(name).ungraded(doc_ids))):
        return
    with folder.writer(name, "grades") as append:
        for start in range(0, len(left), _AT_ONCE):
            grader.grade(rows := left[start : start + _AT_ONCE])
            append(Grade.of(row, row.scores, failure=row.failure) for row in rows)


def grade_run(
    folder: RunFolder, specs: Sequence[TaskSpec], data: str | None, runs_code: bool
) -> tuple[list[TaskScore], list[str]]:
    """Grades what a run left ungraded. Returns the scores of its tasks among `specs`, and notes."""
    if not (held := [spec for spec in specs if spec.name in folder.tasks()]):
        raise UserError(f"{folder.path} has none of these tasks; it has {some(folder.tasks())}.")
    stored, notes = {spec.name: folder.read(spec.name) for spec in held}, []
    left = [spec for spec in held if spec.grader and stored[spec.name].ungraded()]
    require_gradable(left, runs_code, generating=False)
    for spec in left:
        grader = TaskGrader(spec, load_answered(spec, stored[spec.name].info, data).examples)
        if os.access(folder.path / spec.name, os.W_OK):
            grade_stored(grader, folder)
            stored[spec.name] = folder.read(spec.name)
        else:
            grader.grade(stored[spec.name].ungraded())
            notes.append(f"{folder.path} is read-only, so the new scores are not kept.")
    return [finished_score(folder, one) for one in stored.values()], notes


def finished_score(folder: RunFolder, stored: StoredTask) -> TaskScore:
    """Scores a task, and brings its summary in the folder up to date."""
    task = stored.info.name
    if not (task_score := stored.finished()):
        raise UserError(
            f"{task} is not finished in {folder.path}. Repeat the command that made it."
        )
    if os.access(folder.path / task, os.W_OK):
        folder.write_summary(task, task_score.as_dict())
    return task_score

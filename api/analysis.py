"""Shows what a model got wrong."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from benczechmark.api.sources import PathLike, Tasks, source_paths, task_names
from benczechmark.catalogue.index import catalogue
from benczechmark.evaluation.mistakes import TaskMistakes, differences, mistakes
from benczechmark.evaluation.replay import Replay
from benczechmark.leaderboard.comparing import protocol_difference
from benczechmark.leaderboard.discovery import find_one, select_held
from benczechmark.leaderboard.frames import Displayed, frame
from benczechmark.leaderboard.run_views import Run
from benczechmark.utils.errors import UserError, some

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(repr=False)
class Errors(Displayed):
    """The result of `errors`."""

    models: list[str]
    tasks: dict[str, TaskMistakes]
    notes: list[str] = field(default_factory=list)

    def rows(self) -> "DataFrame":
        """With the prompt's `text`, the `reference`, the `prediction` and the row's `score`."""
        return frame(row for task in self.tasks.values() for row in task.rows)

    def confusion(self, task: str) -> "DataFrame":
        """A row for each right answer, and a column for each prediction."""
        import pandas

        (name, *_) = select_held([task], list(self.tasks), "The analysis")
        if not (counts := self.tasks[name].confusion):
            raise UserError(f"{name} has no confusion matrix. That takes choices, and one run.")
        return pandas.DataFrame.from_dict(counts, orient="index")

    def _shown(self) -> tuple[str, "DataFrame", list[str]]:
        counts = (
            {"task": one.task, "rows": one.scored, "found": one.found}
            for one in self.tasks.values()
        )
        return " against ".join(self.models), frame(counts), self.notes


def errors(
    run: PathLike | Run,
    tasks: Tasks | None = None,
    *,
    against: PathLike | Run | None = None,
    limit: int | None = None,
    data: PathLike | None = None,
    model: PathLike | None = None,
    fork: str | None = None,
) -> Errors:
    """The rows that a model got wrong, with their prompts. It loads no weights.

    Args:
        run: A run, or lm-eval's output.
        tasks: All that are finished, by default. Tasks of your own are named by their files.
        against: Another run. The rows are then those on which the two differ.
        limit: The most rows of each task, worst first.
        data: The data that the run answered, which is checked against its checksum.
        model: The tokenizer for cut prompts and chat templates, if the run's name is not it.
        fork: A clone of the official fork, for a run under `--official`.
    """
    results, *others = map(find_one, source_paths(filter(None, [run, against])))
    specs = {spec.name: spec for spec in catalogue().load_paths(task_names(tasks))}
    found, skipped = {}, []
    for name in select_held(task_names(tasks), results.tasks(), results.path):
        stored, spec = results.read(name), specs.get(name) or catalogue().tasks.get(name)
        scores = [
            stored.finished(),
            *(one.read(name).finished() if name in one.tasks() else None for one in others),
        ]
        if not (spec and all(scores)):
            skipped.append(name)
            continue
        score, *theirs = filter(None, scores)
        for other in theirs:
            if changed := protocol_difference(
                stored.info.signature.protocol, other.info.signature.protocol
            ):
                raise UserError(
                    f"The runs differ in {changed} on {name}. Compare runs that can duel."
                )
        replay = Replay(
            spec,
            stored,
            os.fspath(data) if data else None,
            os.fspath(model or results.name()),
            fork,
        )
        found[name] = (
            differences(replay, score, theirs[0], limit)
            if theirs
            else mistakes(replay, score, limit)
        )
    reason = (
        f"Left out, since they are not finished or their task files are not named: {some(skipped)}."
    )
    if not found:
        raise UserError(reason)
    return Errors([one.name() for one in (results, *others)], found, [reason] if skipped else [])

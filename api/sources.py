"""What the public functions take as tasks and as results."""

import os
from collections.abc import Iterable
from pathlib import Path

from benczechmark.leaderboard.field import Selection
from benczechmark.leaderboard.run_views import Run, Scores
from benczechmark.utils.errors import UserError

PathLike = str | os.PathLike[str]
Tasks = PathLike | Iterable[PathLike]
"""Names, categories, globs, task files or the folders of benchmarks."""
Source = PathLike | Run | Scores | Iterable[PathLike | Run]
"""Runs, lm-eval's output folders, submission files, or folders of those."""


def task_names(tasks: Tasks | None) -> list[str]:
    listed = [tasks] if isinstance(tasks, str | os.PathLike) else tasks or []
    return [os.fspath(task) for task in listed]


def source_paths(sources: Iterable[Source]) -> list[Path]:
    return [source.path for source in selections(sources)]


def selections(sources: Iterable[Source]) -> list[Selection]:
    """A `Run` stands for the tasks that it holds, which may be fewer than its folder's."""
    found = []
    for source in sources:
        if isinstance(source, str | os.PathLike):
            found.append(Selection(Path(source).expanduser()))
        elif not isinstance(source, Run):
            found += selections(source.values() if isinstance(source, Scores) else source)
        elif source.path:
            held = {one.info.name for one in source.task_scores} | source.unfinished.keys()
            found.append(Selection(source.path, held))
        else:
            raise UserError(f"The results of {source.name} are not stored. Give `score` an `out`.")
    return found

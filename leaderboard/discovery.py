"""Finds run folders, lm-eval's output folders and submission files."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from benczechmark.catalogue.index import catalogue, split_patterns
from benczechmark.catalogue.spec import CUSTOM
from benczechmark.leaderboard.lm_eval_output import LmEvalOutput, is_results_file, read_outputs
from benczechmark.leaderboard.published import Published, is_copy, submissions_in
from benczechmark.runs.flags import FLAGS_FILE
from benczechmark.runs.folder import RunFolder
from benczechmark.utils.errors import UserError, some
from benczechmark.utils.files import holds_model

Results = RunFolder | LmEvalOutput
Found = Results | Published | Path
"""A plain path is a submission file."""
_DEPTH = 3  # Folders below a given one that are searched.


def find(path: Path) -> list[Found]:
    """The runs, lm-eval outputs and submission files at a path or below it.

    The results files of one model make one output, since the fork writes one for each task.
    """
    if not path.exists():
        raise UserError(f"{path} does not exist. Name a run folder or a submission file.")
    found: list[Found] = []
    results_files = []
    for one in _walk(path, _DEPTH):
        if isinstance(one, Path) and is_results_file(one):
            results_files.append(one)
        else:
            found.append(one)
    found += read_outputs(path, results_files)
    if not found:
        raise UserError(f"{path} holds no run, no submission and no lm-eval results of our tasks.")
    return found


def find_one(path: Path) -> Results:
    """The results of one model, with the rows of all prompts."""
    results, *others = find(path)
    if isinstance(results, Path | Published):
        place = results if isinstance(results, Path) else path
        raise UserError(f"{place} is not a run. Name a run folder or an lm-eval output folder.")
    if others:
        names = some(one if isinstance(one, Path) else one.name() for one in [results, *others])
        raise UserError(f"{path} holds several models: {names}. Name the folder of one.")
    results.name()
    return results


def select_held(patterns: Sequence[str], held: Sequence[str], place: object) -> list[str]:
    """Those of a result's tasks that the patterns select; all, if there are none.

    A task that no known benchmark has is selected by its name, or by that of its benchmark.
    """
    wanted = set() if patterns else set(held)
    for pattern in split_patterns(patterns):
        forms = (pattern, f"{pattern}_*", f"{CUSTOM}_{pattern}")
        unknown = (task for task in held if task not in catalogue().tasks)
        own = [task for task in unknown if any(fnmatchcase(task, form) for form in forms)]
        if not own or catalogue().matches(pattern):
            own += [spec.name for spec in catalogue().select([pattern])]
        wanted.update(own)
    if patterns and wanted.isdisjoint(held):
        raise UserError(f"{place} has none of these tasks; it has {some(held)}.")
    return [task for task in held if task in wanted]


def _walk(path: Path, depth: int) -> Iterator[RunFolder | Published | Path]:
    if path.is_file():
        yield path
    elif (run := RunFolder(path)).exists():
        yield run
    elif is_copy(path):
        yield from submissions_in(path)
    elif depth >= 0 and not (path / FLAGS_FILE).exists():
        for child in sorted(path.glob("[!.]*")):
            if not _is_checkpoint(child) and (child.is_dir() or child.suffix.lower() == ".json"):
                yield from _walk(child, depth - 1)


def _is_checkpoint(path: Path) -> bool:
    """A Trainer's output folder holds models, whose JSON files are no submissions, beside runs."""
    home = path if path.is_dir() else path.parent
    return holds_model(home) and not (path.is_dir() and any(path.glob("*/*/run.json")))

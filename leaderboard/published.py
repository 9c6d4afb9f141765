"""Reads a copy of the leaderboard's dataset, whose odd submissions must not stop a ranking."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benczechmark.catalogue.spec import BENCZECHMARK
from benczechmark.data.published import FETCHED, TITLES, TOURNAMENT
from benczechmark.leaderboard.entries import Entry, TaskResult
from benczechmark.leaderboard.submission_files import read_submission
from benczechmark.runs.results import OFFICIAL
from benczechmark.utils.errors import UserError, some
from benczechmark.utils.files import read_json
from benczechmark.utils.notes import say


@dataclass
class Published:
    """One submission of such a copy."""

    path: Path
    titles: dict[str, Any]

    def name(self) -> str:
        return self.path.name

    def read(self, examples: bool) -> Entry:
        """One that cannot be read has no task, and a note that says why."""
        try:
            entry = read_submission(self.path, examples, self.titles)
        except UserError as error:
            why = str(error).removeprefix(f"{self.path} ").rpartition(". ")[0]
            entry = Entry(str(self.titles.get(self.path.stem) or self.path.name)[:200], self.path)
            entry.notes.append(f"it {why}")
        entry.is_published = True
        return entry


def is_copy(folder: Path) -> bool:
    return any((folder / name).exists() for name in (TITLES, TOURNAMENT, FETCHED))


def submissions_in(folder: Path) -> Iterator[Published]:
    """The names are looked for both beside `data` and within it."""
    home, titles = folder / "data" if (folder / "data").is_dir() else folder, dict[str, Any]()
    for path in filter(Path.is_file, {folder / TITLES: 0, home / TITLES: 0}):
        try:
            titles |= read_json(path, dict)
        except UserError:
            say([f"{path} cannot be read, so the submissions keep their own names."])
    for path in sorted(home.rglob("[!.]*.json")):
        if path.name not in (TITLES, TOURNAMENT) and ".cache" not in path.relative_to(home).parts:
            yield Published(path, titles)


def odd_ones(entries: Sequence[Entry]) -> dict[int, str]:
    """By position, why a published submission cannot duel with most of the others."""
    published = {at: entry for at, entry in enumerate(entries) if entry.is_published}
    reasons = {at: entry.notes[0] for at, entry in published.items() if not entry.tasks}
    shapes: dict[str, dict[int, object]] = defaultdict(dict)
    for at, entry in published.items():
        for task, result in entry.official_tasks.items():
            shapes[task][at] = _shape(result)
    readable = [at for at in published if at not in reasons]
    for task, own in shapes.items():
        ((usual, _),) = Counter(own.values()).most_common(1)
        for at in readable if 2 * len(own) >= len(readable) else []:
            if own.get(at) != usual:
                reasons.setdefault(
                    at, f"it has other rows of {task}" if at in own else f"it lacks {task}"
                )
    return reasons


def left_out_notes(entries: Sequence[Entry], reasons: dict[int, str]) -> list[str]:
    names = defaultdict(list)
    for at, reason in reasons.items():
        names[reason].append(entries[at].name)
    return [f"Left out, since {why}: {some(listed, 100)}." for why, listed in names.items()]


def require_official(entries: Sequence[Entry]) -> None:
    for entry in entries:
        protocols = {
            r.protocol["protocol"] for r in entry.tasks.values() if r.benchmark == BENCZECHMARK
        }
        if protocols != {OFFICIAL}:
            raise UserError(
                f"{entry.name} cannot stand among the published models, which follow the "
                "leaderboard's protocol. Run it with --official; --effort quick is enough."
            )


def _shape(result: TaskResult) -> object:
    """What the results of two models agree in if they answer the same rows."""
    column = {"avg_mcauroc": 0, "word_perplexity": 1}.get(result.metric)
    return result.values.shape, None if column is None else result.values[:, column].tobytes()

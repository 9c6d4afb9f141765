"""The models that are compared, read from wherever their results are."""

import gc
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benczechmark.catalogue.index import catalogue
from benczechmark.catalogue.spec import CUSTOM
from benczechmark.leaderboard.discovery import Found, find, select_held
from benczechmark.leaderboard.entries import Entry
from benczechmark.leaderboard.lm_eval_output import LmEvalOutput
from benczechmark.leaderboard.pairing import shared_rows
from benczechmark.leaderboard.published import Published, left_out_notes, odd_ones
from benczechmark.leaderboard.shifts import clean_rows
from benczechmark.leaderboard.submission_files import read_submission
from benczechmark.metrics.registry import register_metrics
from benczechmark.runs.flags import TaskFlags
from benczechmark.runs.folder import RunFolder
from benczechmark.utils.errors import UserError, some

Rows = Mapping[str, np.ndarray]
"""For some tasks, the only rows that count."""

_ENTRIES_PER_WORKER = 4  # Fewer do not repay starting a process.


class Selection(NamedTuple):
    path: Path
    """One model's results, or a folder of results."""
    tasks: Collection[str] | None = None
    """Only these, of those that it holds."""


class Field:
    def __init__(
        self,
        selections: Iterable[Selection],
        tasks: Sequence[str] = (),
        examples: bool = False,
        workers: int = 1,
        pairs_rows: bool = True,
    ) -> None:
        """Entries of one name get their paths added.

        `examples` adds what a report shows of single rows. Up to `workers` processes do the
        reading. With `pairs_rows`, all entries have only the rows that they share.
        """
        chosen = [(one, own) for path, own in selections for one in find(path)]
        self._found = [one for one, _ in chosen]
        self._examples, self._workers, self._notes = examples, workers, list[str]()
        self._entries = [
            entry if own is None else _with_tasks(entry, own)
            for entry, (_, own) in zip(self._read_all(self._found, {}), chosen, strict=True)
        ]
        odd = odd_ones(self._entries)
        self._leave_out(odd, left_out_notes(self._entries, odd))
        _name_apart(self._entries)
        held = sorted({task for entry in self._entries for task in entry.benchmarks})
        wanted = set(select_held(tasks, held, "What is compared"))
        self._entries = [_with_tasks(entry, wanted) for entry in self._entries]
        self._rows = shared_rows(self._entries) if pairs_rows else {}
        if self._rows:
            self._entries = self._on_rows(self._rows)
            counts = some((f"{task} ({len(doc_ids)})" for task, doc_ids in self._rows.items()), 3)
            self._notes.append(
                "The limits or efforts differ, so all are compared on the rows that they share: "
                f"{counts}."
            )

    @property
    def entries(self) -> list[Entry]:
        return _noted(self._entries, self._notes)

    def keep(self, max_size: int | None, model_type: str | None, spares_own: bool) -> None:
        """`spares_own` keeps all that are not published."""
        unknown, other = [], []
        for at, entry in enumerate(self._entries):
            card, wanted = entry.card, (model_type or "").casefold()
            if spares_own and not entry.is_published:
                continue
            if (max_size and (card.parameters or 0) > max_size) or (
                wanted and (card.type or wanted).casefold() != wanted
            ):
                other.append(at)
            elif (max_size and not card.parameters) or (wanted and not card.type):
                unknown.append(at)
        notes = [f"{len(other)} models of another size or type are left out."] if other else []
        if unknown:
            names = some(self._entries[at].name for at in unknown)
            notes.append(f"Left out, since the size or type is not known: {names}.")
        self._leave_out([*unknown, *other], notes)

    def without(self, flags: Mapping[str, TaskFlags]) -> list[Entry]:
        """The entries without the flagged rows. Each best prompt is chosen anew."""
        rows = clean_rows(self._entries, flags)
        gone = [task for task, doc_ids in rows.items() if not len(doc_ids)]
        unchecked = {task for entry in self._entries for task in entry.benchmarks} - flags.keys()
        listed = {
            "Contaminated rows are left out of": [task for task in rows if task not in gone],
            "Left out, since all rows are contaminated": gone,
            "Not checked for contamination": sorted(unchecked),
        }
        notes = [f"{why}: {some(tasks, 3)}." for why, tasks in listed.items() if tasks]
        kept = {task: doc_ids for task, doc_ids in {**self._rows, **rows}.items() if len(doc_ids)}
        entries = [entry.only(lambda task, _: task not in gone) for entry in self._on_rows(kept)]
        for entry, whole in zip(entries, self._entries, strict=True):
            for clean, before in (
                (entry.tasks, whole.tasks),
                (entry.official_tasks, whole.official_tasks),
            ):
                for name, result in clean.items():
                    result.limited = before[name].limited
        return _noted(entries, self._notes + notes)

    def _leave_out(self, positions: Iterable[int], notes: list[str]) -> None:
        kept = sorted(set(range(len(self._found))) - set(positions))
        self._found, self._entries = (
            [self._found[at] for at in kept],
            [self._entries[at] for at in kept],
        )
        self._notes += notes
        if not kept:
            raise UserError(" ".join(["No model is left.", *self._notes]))

    def _on_rows(self, rows: Rows) -> list[Entry]:
        """A run is read again, since on other rows another prompt may be the best."""
        runs = [one for one in self._found if isinstance(one, RunFolder | LmEvalOutput)]
        again, entries = iter(self._read_all(runs, rows)), []
        for found, entry in zip(self._found, self._entries, strict=True):
            if isinstance(found, RunFolder | LmEvalOutput):
                entries.append(_with_tasks(next(again), entry.benchmarks))
                entries[-1].name = entry.name
            else:
                entries.append(entry.on_rows(rows))
        return entries

    def _read_all(self, found: Sequence[Found], rows: Rows) -> list[Entry]:
        read = partial(_read, examples=self._examples, rows=rows)
        if (workers := min(self._workers, len(found) // _ENTRIES_PER_WORKER)) <= 1:
            return list(map(read, found))
        with ProcessPoolExecutor(workers, initializer=gc.disable) as pool:
            entries = list(pool.map(read, found))
        # Reading a run makes its benchmark's own metrics known, but only to that process.
        for result in (result for entry in entries for result in entry.tasks.values()):
            register_metrics(result.benchmark, result.extension.metrics if result.extension else {})
        return entries


def _with_tasks(entry: Entry, tasks: Collection[str]) -> Entry:
    return entry.only(lambda task, _: task in tasks)


def _noted(entries: list[Entry], notes: list[str]) -> list[Entry]:
    return [replace(entries[0], notes=entries[0].notes + notes), *entries[1:]]


def _name_apart(entries: list[Entry]) -> None:
    for by_path in (True, False):
        names = Counter(entry.name for entry in entries)
        for number, entry in enumerate(entries, 1):
            if names[entry.name] > 1:
                entry.name += f" ({entry.path if by_path else number})"


def _read(results: Found, examples: bool, rows: Rows) -> Entry:
    if isinstance(results, Path):
        return read_submission(results, examples)
    if isinstance(results, Published):
        return results.read(examples)
    entry = Entry(results.name(), results.path)
    if isinstance(results, RunFolder):
        entry.card = results.card()
    elif results.reruns:
        entry.notes.append(f"{entry.name}: the latest run counts for {some(results.reruns, 3)}.")
    for task in results.tasks():
        stored = results.read(task)
        if not (
            task in catalogue().tasks or stored.info.extension or stored.info.benchmark == CUSTOM
        ):
            raise UserError(f"{results.path} has the unknown task {task}. Upgrade benczechmark.")
        entry.add_stored(stored, set(rows[task].tolist()) if task in rows else None)
    return entry

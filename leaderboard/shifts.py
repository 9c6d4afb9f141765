"""How far scores move when contaminated rows are left out."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from benczechmark.leaderboard.entries import Entry
from benczechmark.leaderboard.tournament import Tournament
from benczechmark.runs.flags import TaskFlags
from benczechmark.utils.errors import UserError


def clean_rows(entries: Sequence[Entry], flags: Mapping[str, TaskFlags]) -> dict[str, np.ndarray]:
    """For each task that has flagged rows, the others."""
    rows = {}
    for entry in entries:
        for name, result in entry.tasks.items():
            if not (own := flags.get(task := name.partition(":")[0])):
                continue
            if own.rows != result.size or (
                "data" in result.protocol and own.sample not in (None, result.sample)
            ):
                raise UserError(
                    f"The flags are for other data of {task} ({own.rows} rows) than {entry.name} "
                    f"answered ({result.size}). Run `contamination` with the run's --data."
                )
            if np.isin(result.doc_ids, own.flagged).any():
                rows[task] = np.setdiff1d(result.doc_ids, own.flagged)
    return rows


def shifts(whole: Tournament, clean: Tournament | None) -> list[dict[str, Any]]:
    """For each model and each task that loses rows, its score with and without them."""
    found = []
    for name, task in whole.tasks.items():
        kept = clean.tasks.get(name) if clean else None
        left_out = len(task.results[0].doc_ids) - (len(kept.results[0].doc_ids) if kept else 0)
        for number, entry in enumerate(whole.entries if left_out else []):
            before, after = task.scores[number].value, kept.scores[number].value if kept else None
            moved = None if before is None or after is None else after - before
            found.append(
                {"model": entry.name, "task": name, "metric": task.metric, "left_out": left_out}
                | {"with": before, "without": after, "moved": moved}
            )
    return found

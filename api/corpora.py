"""Looks for test rows in a training corpus."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benczechmark.api.sources import PathLike, Tasks, source_paths, task_names
from benczechmark.catalogue.options import RunOptions
from benczechmark.catalogue.spec import BENCZECHMARK
from benczechmark.runs.flags import TaskFlags
from benczechmark.utils.workers import core_count

if TYPE_CHECKING:
    from benczechmark.contamination.checking import Check


def find_contamination(
    corpus: PathLike | Iterable[PathLike],
    tasks: Tasks = BENCZECHMARK,
    *,
    share: tuple[int, int] = (0, 1),
    workers: int | None = None,
    **options: Any,
) -> dict[str, TaskFlags] | None:
    """Finds the test rows that stand in a corpus. Repeating it searches only what is left.

    Args:
        corpus: Files of text, JSON Lines or Parquet, or folders of them.
        tasks: BenCzechMark's 50 by default.
        share: `(i, n)` does part i, from 0, of n. The result is `None` until all are done.
        workers: How many processes search; one for each core by default.
        options: `data`, `release`, `out`, `ngram` and `min_words`, as for the command.
    """
    check = contamination_check(corpus, tasks, **options)
    check.search(share, workers or core_count())
    return check.flags()


def contamination_check(
    corpus: PathLike | Iterable[PathLike],
    tasks: Tasks,
    *,
    data: PathLike | None = None,
    release: str | None = None,
    out: PathLike = "contamination",
    ngram: int = 13,
    min_words: int | None = None,
) -> "Check":
    from benczechmark.contamination.checking import Check
    from benczechmark.contamination.index import Lengths

    options = RunOptions(task_names(tasks), os.fspath(data) if data else None, release=release)
    lengths = Lengths(ngram, min_words or min(Lengths.shortest, ngram))
    return Check(source_paths([corpus]), options, lengths, Path(out))

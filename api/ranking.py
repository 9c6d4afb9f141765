"""Compares models."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benczechmark.api.sources import PathLike, Source, Tasks, selections, task_names
from benczechmark.catalogue.index import catalogue
from benczechmark.catalogue.spec import TaskSpec
from benczechmark.data.published import require_published
from benczechmark.evaluation import report_texts
from benczechmark.evaluation.task_data import HUB, SAMPLE, choose_data
from benczechmark.leaderboard.curves import Curves
from benczechmark.leaderboard.entries import TaskResult
from benczechmark.leaderboard.field import Field, Selection
from benczechmark.leaderboard.published import require_official
from benczechmark.leaderboard.ranking_views import Duel, Ranking
from benczechmark.leaderboard.report import render_report
from benczechmark.leaderboard.run_views import Run
from benczechmark.leaderboard.score_tables import ScoreTable
from benczechmark.leaderboard.tournament import Tournament, tournaments
from benczechmark.runs.flags import read_flags
from benczechmark.runs.model_cards import require_size
from benczechmark.utils.errors import UserError, some
from benczechmark.utils.files import write_whole


def rank(
    *results: Source,
    tasks: Tasks | None = None,
    official: bool = False,
    html: PathLike | None = None,
    examples: bool = False,
    data: PathLike | None = None,
    published: bool = False,
    max_size: int | str | None = None,
    model_type: str | None = None,
    without: PathLike | None = None,
    workers: int = 1,
) -> Ranking:
    """Ranks models by duel win score, on the tasks that all have finished.

    Args:
        results: Two or more models; or one, for its report.
        tasks: Only these.
        official: Uses the public leaderboard's tests, metrics and categories.
        html: Writes the report to this file.
        examples: Puts the text of some test rows into the report, read from `data`.
        data: As for `evaluate`.
        published: Adds the public leaderboard's submissions, from `data` or else from the hub.
        max_size: Leaves out models that are larger, such as `10B`, or whose size is not known.
        model_type: Leaves out models of other types. Beside `published`, both spare `results`.
        without: What `find_contamination` wrote. Its rows are left out; see `shifts`.
        workers: How many processes may read the results.
    """
    if examples and not html:
        raise UserError("--examples adds to a report. Name its file with --html.")
    patterns = task_names(tasks)
    specs = {spec.name: spec for spec in catalogue().load_paths(patterns)}
    paths = selections(results)
    if published:
        source = choose_data(data)
        folder = None if source in (HUB, SAMPLE) else Path(source).expanduser()
        paths.append(Selection(require_published(folder)))
    field = Field(paths, patterns, bool(html), workers)
    field.keep(require_size(max_size) if max_size else None, model_type, spares_own=published)
    if len(field.entries) < 2 and not (html or max_size or model_type):
        raise UserError(
            "Duels take at least two models. Name more runs, or add --published. For one model, "
            "use `table`, or add --html for its report."
        )
    if published:
        require_official(field.entries)
    ranking = Ranking(tournaments(field.entries, official))
    if without:
        clean = tournaments(field.without(read_flags(Path(without))), official)
        ranking = Ranking(clean, with_flagged=ranking.tournaments)
    if html:
        describe = partial(_describe, {**catalogue().tasks, **specs}, data) if examples else None
        page = render_report(ranking.tournaments[0], ranking.as_dict(), describe)
        write_whole(Path(html), page.encode())
    return ranking


def duel(
    a: PathLike | Run,
    b: PathLike | Run,
    *,
    tasks: Tasks | None = None,
    official: bool = False,
    without: PathLike | None = None,
) -> Duel:
    """Compares two models task by task. The options are as for `rank`."""
    field = Field(selections([a, b]), task_names(tasks))
    if len(field.entries) != 2:
        found = some(entry.path for entry in field.entries)
        raise UserError(f"A duel takes two models, but these paths hold {found}. Name two of them.")
    whole = Tournament(field.entries, official)
    if not without:
        return Duel(whole)
    return Duel(Tournament(field.without(read_flags(Path(without))), official), with_flagged=whole)


def table(*results: Source, tasks: Tasks | None = None, workers: int = 1) -> ScoreTable:
    """The scores of one model or many with their intervals, each on its own rows."""
    paths = selections(results)
    return ScoreTable(Field(paths, task_names(tasks), workers=workers, pairs_rows=False).entries)


def curves(*results: Source, tasks: Tasks | None = None) -> Curves:
    """The scores of runs over the steps of their training, and whether the last is better."""
    return Curves.of(Field(selections(results), task_names(tasks)).entries).require_some()


def _describe(
    specs: Mapping[str, TaskSpec],
    data: PathLike | None,
    task: str,
    results: list[TaskResult],
    doc_ids: Sequence[int],
) -> list[dict[str, Any]]:
    """lm-eval's logs bring their rows along. Those of a run are read from the data."""
    docs = next((result.docs for result in results if result.docs), {})
    if not docs and task in specs:
        run = max(results, key=lambda result: len(result.protocol))
        source = os.fspath(data) if data else None
        docs = report_texts.read_docs(specs[task], run.protocol, run.sample, source)
    return [report_texts.describe(specs.get(task), docs.get(doc_id)) for doc_id in doc_ids]

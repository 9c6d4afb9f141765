"""Answers the requests of our tasks, when lm-eval hands them to the model."""

import itertools
import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any
from unittest.mock import patch

import msgspec
from lm_eval.api.instance import Instance

from benczechmark.backends.base import Backend
from benczechmark.evaluation.calls import Chunk, calls
from benczechmark.evaluation.computing import progress_bar, whole_call
from benczechmark.evaluation.grading import grade_together
from benczechmark.evaluation.judging import Judge
from benczechmark.evaluation.pipeline import pipeline_calls
from benczechmark.evaluation.schedules import Race, Schedule, Stage
from benczechmark.evaluation.task import PreparedTask
from benczechmark.harness.task import PackTask
from benczechmark.runs.results import RowResult
from benczechmark.utils.errors import UserError
from benczechmark.utils.notes import logger
from benczechmark.utils.threads import side_by_side


def serve(
    backend: Backend,
    judges: Mapping[str, Judge],
    tasks: dict[str, PackTask],
    keep_text: bool,
    requests: list[Instance],
) -> list[dict[str, Any]]:
    """Answers each request with its graded row, or with nothing if a race has left it out."""
    # To give all processes equal numbers of requests, lm-eval repeats some.
    unique = {(one.task_name, one.idx, one.doc["doc_id"]): one for one in requests}
    own_rows: dict[str, set[int]] = {name: set() for name in tasks}
    for name, _, doc_id in unique:
        own_rows[name].add(doc_id)
    rows = {}
    for task, row, seen in _compute(backend, [task.schedule for task in tasks.values()], own_rows):
        rows[key := (task.spec.name, row.prompt, row.doc_id)] = row
        if keep_text and not task.spec.protocol.sealed:
            unique[key].arguments = seen
    own: dict[str, dict[int, RowResult]] = {
        name: {} for name, t in tasks.items() if t.spec.is_free_form
    }
    for (name, _, doc_id), row in rows.items():
        own.get(name, {})[doc_id] = row
    graded = [name for name in own if tasks[name].settings.grade]
    grade_together([(tasks[name].prepared.grader, list(own[name].values())) for name in graded])
    for name in own:
        if name in judges:
            _judge(judges[name], tasks[name].prepared, own[name])
    found = (rows.get((one.task_name, one.idx, one.doc["doc_id"])) for one in requests)
    return [msgspec.to_builtins(row) if row else {} for row in found]


def _compute(
    backend: Backend, schedules: Sequence[Schedule], own_rows: Mapping[str, set[int]]
) -> Iterator[tuple[PreparedTask, RowResult, tuple[str, ...]]]:
    """Computes this process's rows. All processes see each other's, and so decide races alike."""
    races = {one.task: Race(one, one.doc_ids) for one in schedules}
    known: dict[str, dict[tuple[int, int], RowResult]] = defaultdict(dict)
    cost = sum(
        one.expected_share * Chunk(one.task, None, list(own_rows[one.task.spec.name])).cost
        for one in schedules
    )
    backend.announce_work(round(cost))
    with _enable_parallel_tokenization(), progress_bar(round(cost), backend.process[0] == 0) as bar:
        while races:
            stages: dict[PreparedTask, Stage] = {}
            raced = []
            for task, race in races.items():
                own = [i for i in race.stage.doc_ids if i in own_rows[task.spec.name]]
                stages |= {task: Stage(race.stage.prompts, own)} if own else {}
            todo = pipeline_calls(backend, calls(stages, backend.workload))
            under_way = (whole_call(backend, call) for call in todo)
            for task, batch in side_by_side(under_way, backend.workload.lanes):
                bar.set_description_str(task.spec.name, refresh=False)
                cost = sum(task.costs[row.doc_id] for row, _ in batch)
                bar.update(min(cost, (bar.total or 0) - bar.n))
                raced += [(task.spec.name, row) for row, _ in batch if not races[task].is_decided]
                yield from ((task, *one) for one in batch)
            races = {task: race for task, race in races.items() if not race.is_decided}
            for name, row in itertools.chain(*backend.exchange(raced)) if races else ():
                known[name][row.prompt, row.doc_id] = row
            races = {
                task: race for task, race in races.items() if race.advance(known[task.spec.name])
            }


def _enable_parallel_tokenization() -> AbstractContextManager[Any]:
    """Undo `TOKENIZERS_PARALLELISM=false`, which lm-eval's command line sets unconditionally.

    A Python caller's own setting is respected. `RAYON_NUM_THREADS` limits the thread count.
    """
    if "lm_eval._cli.run" not in sys.modules:
        return nullcontext()
    return patch.dict(os.environ, TOKENIZERS_PARALLELISM="true")


def _judge(judge: Judge, task: PreparedTask, rows: dict[int, RowResult]) -> None:
    try:
        for grade in itertools.chain.from_iterable(
            judge.verdicts(task.examples, judge.left(rows.values()))
        ):
            grade.apply(rows[grade.doc_id])
    except UserError as error:  # The answers are worth keeping without it.
        logger.error("The judge failed on %s: %s", task.spec.name, error)

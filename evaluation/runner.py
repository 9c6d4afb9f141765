"""Evaluates a model into a run folder, computing only what the folder lacks."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from tqdm import tqdm

from benczechmark.backends.base import Backend, Workload
from benczechmark.evaluation.calls import Call, groups
from benczechmark.evaluation.computing import progress_bar, steps
from benczechmark.evaluation.pipeline import can_look_ahead, pipeline_calls
from benczechmark.evaluation.planner import Group, Planner, Round
from benczechmark.evaluation.requirements import require_able, require_room, unreadable_corpora
from benczechmark.evaluation.signing import task_info
from benczechmark.evaluation.stored_answers import grade_stored
from benczechmark.evaluation.task import PreparedTask
from benczechmark.runs import activity
from benczechmark.runs.folder import RunFolder
from benczechmark.runs.goals import Goal
from benczechmark.runs.results import RowResult
from benczechmark.runs.scores import TaskScore
from benczechmark.utils.errors import CapReached, PromptsRefused, UserError, first_line
from benczechmark.utils.notes import say
from benczechmark.utils.secrets import redact
from benczechmark.utils.stopwatch import Stopwatch
from benczechmark.utils.threads import side_by_side

logger = logging.getLogger(__name__)
SLOW_CALL = 45  # Seconds.
_Store = Callable[[list[RowResult]], None]
_Progress = Generator[int, None, None]
"""Yields the number of rows each time that some are stored."""


@dataclass
class Outcome:
    task_scores: list[TaskScore] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    computed: int = 0
    """Rows that this process computed, counted once per prompt."""
    stopped: str | None = None
    """Why the run ended early, though nothing failed."""


def run(backend: Backend, planner: Planner, folder: RunFolder, name: str, job: int = 0) -> Outcome:
    """Does one job's share. A task that fails is reported in the outcome, and the others go on."""
    tasks, (rank, processes) = list(planner.schedules), backend.process
    require_able(backend, tasks)
    outcome = Outcome(failures=unreadable_corpora(backend, tasks))
    if not (tasks := [task for task in tasks if task.spec.name not in outcome.failures]):
        return outcome
    _claim(backend, {task: planner.schedules[task].goal() for task in tasks}, folder, name)
    work = [(group, planner.cost_left(group, folder, job, backend)) for group in groups(tasks)]
    cost = sum(estimate for _, estimate in work)
    backend.announce_work(cost)
    is_first = rank == 0 and not backend.is_replica
    say([f"The tasks run through {backend.route}."] if is_first and cost else [])
    with progress_bar(cost, is_first) as bar:
        worker = _Worker(backend, folder, bar, job * processes + rank, backend.workload, outcome)
        states = [
            _GroupState(group, planner.rounds(group, folder, job, backend), estimate)
            for group, estimate in work
        ]
        lane_count = backend.workload.lanes
        partitions = [states] if lane_count == 1 else [[state] for state in states]
        for rows in side_by_side(map(worker.run_groups, partitions), lane_count):
            outcome.computed += rows
    if backend.is_replica:
        return outcome
    backend.wait_for_others()
    for task in tasks if rank == 0 else []:
        if task.settings.grade and (doc_ids := planner.shares[job].get(task.spec.name)):
            grade_stored(task.grader, folder, set(doc_ids))
    backend.wait_for_others()
    for task in tasks if len(planner.shares) == 1 else []:
        stored = folder.read(task.spec.name)
        if task_score := planner.task_score(task, stored):
            outcome.task_scores.append(task_score)
            # An earlier run may have finished more, and the file describes that.
            largest = stored.finished() if len(stored.goals) > 1 else None
            folder.write_summary(task.spec.name, (largest or task_score).as_dict())
        elif not outcome.stopped:
            outcome.failures.setdefault(task.spec.name, "Another process did not finish its rows.")
    return outcome


def _claim(
    backend: Backend, planned: dict[PreparedTask, Goal], folder: RunFolder, name: str
) -> None:
    require_room(backend, {task: goal.doc_ids for task, goal in planned.items()})
    infos = [task_info(task, backend) for task in planned]
    folder.require_protocols(infos)
    alike = {info.benchmark: info for info in infos}
    for other in folder.infos():
        # Whatever its tasks, a folder holds one model. Benchmarks differ in their windows.
        apart = () if other.benchmark in alike else ("window", "bos", "logits")
        info = alike.get(other.benchmark, infos[0])
        folder.require_same(other.name, other.model_facts(*apart), info.model_facts(*apart))
    folder.create(name)
    _require_same_server(backend, folder)
    for goal, info in zip(planned.values(), infos, strict=True):
        folder.claim(info, goal)


def _require_same_server(backend: Backend, folder: RunFolder) -> None:
    """A name on a server says little, so its replies are compared with the run's first ones."""
    difference, observed = "", backend.observed()
    if name := observed.get("model"):
        first = folder.first_value("server-model", name)
        difference = f"it answered as {first}, and now as {name}" if first != name else ""
    if probe := observed.get("logprobs"):
        before = folder.first_value("server-logprobs", probe)
        # Rounding in half precision moves them by a few hundredths.
        tolerance = 0.05 * max(float(np.std(before)), 1)
        is_alike = len(before) == len(probe) and (
            np.abs(np.subtract(before, probe)).mean() <= tolerance
        )
        difference = difference if is_alike else "it gives a fixed text other log-probabilities"
    if difference:
        raise UserError(
            f"The server's model is not the one that {folder.path} began with: {difference}. "
            "Serve that model, or name another folder with --out."
        )


@dataclass(eq=False)
class _GroupState:
    """The progress of a group: one task, or tasks that share their passages."""

    tasks: Group
    rounds: Iterator[Round]
    estimated_cost: int
    cost: int = 0
    pending_call_count: int = 0
    """Calls that entered the pipeline and have not been consumed."""
    is_fully_planned: bool = False
    has_failed: bool = False
    stores: dict[PreparedTask, _Store] = field(default_factory=dict)
    resources: ExitStack = field(default_factory=ExitStack)
    stopwatch: Stopwatch = field(default_factory=Stopwatch)
    """Counts only this group's calls, since calls of different groups interleave."""


@dataclass
class _Worker:
    backend: Backend
    folder: RunFolder
    bar: tqdm
    number: int
    workload: Workload
    """It shrinks if calls are slow, since an interruption loses one."""
    outcome: Outcome

    def run_groups(self, states: Sequence[_GroupState]) -> _Progress:
        """Compute and store the rows of `states` through one pipeline."""
        state_by_task = {task: state for state in states for task in state.tasks}
        with ExitStack() as stack:
            for state in states:
                stack.enter_context(state.resources)
            for call in pipeline_calls(self.backend, self._schedule_calls(states)):
                state = state_by_task[call.chunks[0].task]
                if self._can_continue(state):
                    yield from self._consume_call(call, state)
                state.pending_call_count -= 1
                self._close_if_finished(state)

    def _schedule_calls(self, states: Iterable[_GroupState]) -> Iterator[Call | None]:
        """Yield the input of `pipeline_calls`, alternating between the rounds of two groups.

        The model then works on one group while the race of the other advances. The order of rounds
        does not depend on their calls, so all processes reach their barriers in the same order.
        """
        unstarted = deque(states)
        racing: deque[_GroupState] = deque()
        state = None
        alternates = can_look_ahead(self.backend)
        while racing or unstarted:
            starts_group = unstarted and (not racing or (alternates and racing[0] is state))
            state = (unstarted if starts_group else racing).popleft()
            if state.pending_call_count:
                yield None  # The next round depends on the stored rows of the last.
            # After a failure the rounds go on, empty, since other processes wait at their ends.
            calls, is_last = next(state.rounds, Round([], is_last=True))
            self._open_stores(state, calls)
            for call in (part for whole in calls for part in whole.split(self.workload)):
                if not self._can_continue(state):
                    break
                if call.cost:
                    state.pending_call_count += 1
                    yield call
            if is_last:
                state.is_fully_planned = True
                self._close_if_finished(state)
            else:
                racing.append(state)

    def _can_continue(self, state: _GroupState) -> bool:
        return not (state.has_failed or self.outcome.stopped)

    def _open_stores(self, state: _GroupState, calls: Iterable[Call]) -> None:
        tasks = dict.fromkeys(chunk.task for call in calls for chunk in call.chunks)
        for task in tasks:
            if task not in state.stores:
                store = self._store(task, len(tasks), state.stopwatch)
                state.stores[task] = state.resources.enter_context(store)

    def _close_if_finished(self, state: _GroupState) -> None:
        if state.is_fully_planned and not state.pending_call_count:
            state.resources.close()
            if not self.bar.disable:
                self.bar.total += state.cost - state.estimated_cost

    @contextmanager
    def _store(self, task: PreparedTask, sharers: int, stopwatch: Stopwatch) -> Iterator[_Store]:
        name, place = task.spec.name, self.folder.path / task.spec.name
        activity.record_failure(place, self.number, None)
        writer: Any = (
            nullcontext(lambda _: None)
            if self.backend.is_replica
            else self.folder.writer(name, sharers=sharers, get_time=stopwatch.get_seconds)
        )
        with activity.running(place) as beat, writer as append:

            def store(rows: list[RowResult]) -> None:
                _require_same_server(self.backend, self.folder)
                append(rows)
                beat()
                self.bar.update(sum(task.costs[row.doc_id] for row in rows))

            yield store
        activity.record_failure(place, self.number, self.outcome.failures.get(name))

    def _consume_call(self, call: Call, state: _GroupState) -> _Progress:
        """Store the rows of `call`, or record its failure. A storage error ends the whole run."""
        suffix = f" and {len(state.tasks) - 1} more" if state.tasks[1:] else ""
        self.bar.set_description_str(state.tasks[0].spec.name + suffix, refresh=False)
        state.cost += call.cost
        start_seconds = state.stopwatch.get_seconds()
        state.stopwatch.add_seconds(call.submit_seconds)
        # An unfinished call has changed settings of the model, which closing it puts back.
        with state.stopwatch, closing(steps(self.backend, call)) as finished:
            while True:
                try:
                    task, graded = next(finished)
                except StopIteration:
                    break
                except CapReached as error:
                    self.outcome.stopped = str(error)
                    return
                except Exception as error:
                    logger.debug("A call failed", exc_info=True)
                    kind = "" if isinstance(error, UserError) else f"{type(error).__name__}: "
                    for task in state.stores:
                        self.outcome.failures[task.spec.name] = redact(kind + first_line(error))
                    state.has_failed = not isinstance(error, PromptsRefused)
                    return
                state.stores[task]([row for row, _ in graded])
                yield len(graded)
        seconds = self.backend.agree(state.stopwatch.get_seconds() - start_seconds)
        if seconds > SLOW_CALL and not self.backend.capabilities.messages:  # It loses no reply.
            size = min(self.workload.characters, call.cost * SLOW_CALL / seconds / 2)
            self.workload = replace(self.workload, characters=size)

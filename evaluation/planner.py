"""Decides what is left to compute, and divides it among jobs and processes."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benczechmark.backends.base import Backend, Workload
from benczechmark.evaluation.calls import Call, Chunk, calls, groups
from benczechmark.evaluation.schedules import Race, Schedule, Stage
from benczechmark.evaluation.task import PreparedTask
from benczechmark.runs.folder import RunFolder, StoredTask
from benczechmark.runs.goals import Effort
from benczechmark.runs.scores import TaskScore

Group = Sequence[PreparedTask]


class Round(NamedTuple):
    calls: list[Call]
    is_last: bool
    """Whether no further round depends on the results of `calls`."""


class Planner:
    """Knows which rows a run is to have, and from the stored ones what each job still lacks."""

    def __init__(
        self, tasks: Group, limit: int | None, jobs: int = 1, effort: Effort = Effort.FULL
    ) -> None:
        self.schedules = {t: Schedule.of(t, effort, limit) for t in tasks}
        self.shares: list[dict[str, list[int]]] = [{} for _ in range(jobs)]
        """For each job, its rows by task."""
        self.costs = np.zeros(jobs)
        """What each job is expected to cost."""
        self._divide(sorted(tasks, key=lambda task: task.spec.name))

    def rows(self, task: PreparedTask) -> list[int]:
        return self.schedules[task].doc_ids

    def rounds(
        self, group: Group, folder: RunFolder, job: int, backend: Backend
    ) -> Iterator[Round]:
        """One process's part of a job. Each round must be done before the next is asked for."""
        races = self._races(group, job)
        while races:
            stages = {task: race.stage for task, race in races.items()}
            todo = self._own_calls(stages, folder, backend)
            backend.agree(0)  # No rows are stored before all replicas have seen which are missing.
            races = {task: race for task, race in races.items() if not race.is_decided}
            yield Round(todo, is_last=not races)
            if races:
                backend.wait_for_others()
                backend.agree(0)
            races = {t: r for t, r in races.items() if r.advance(folder.read(t.spec.name).rows)}
            for task, race in races.items():
                if race.is_decided:
                    folder.decide(task.spec.name, race.schedule.goal(race.stage.prompts))

    def cost_left(self, group: Group, folder: RunFolder, job: int, backend: Backend) -> int:
        """Of one process's part. While a race is open, it is an estimate."""
        cost = 0.0
        for task in self._races(group, job):
            schedule, stored = self.schedules[task], folder.read(task.spec.name)
            goal, own = stored.latest(schedule.goal()), self.shares[job][task.spec.name]
            whole = Chunk(task, None, own, alive=goal.prompts)
            left = replace(whole, done=stored.done).cost
            spared = whole.cost * (1 - schedule.expected_share) if goal.prompts is None else 0
            cost += max(left - spared, left / 10)
        return round(cost / backend.process[1])

    def task_score(self, task: PreparedTask, stored: StoredTask) -> TaskScore | None:
        """`None` while any row of this run is missing."""
        return stored.score_of(stored.latest(self.schedules[task].goal()))

    def unfinished_jobs(self, folder: RunFolder, graded: Container[str]) -> list[int]:
        """Those that lack rows, or the grades of a task in `graded`."""
        unfinished, started = set(), folder.tasks()
        for task, schedule in self.schedules.items():
            name = task.spec.name
            stored = folder.read(name) if name in started else None
            prompts = stored.latest(schedule.goal()).prompts if stored else None
            for job, share in enumerate(self.shares):
                if name not in share:
                    continue
                left = stored.ungraded(set(share[name])) if stored and name in graded else []
                lacks = not (stored and prompts) or stored.missing(share[name], prompts)
                if lacks or not all(row.failure for row in left):
                    unfinished.add(job)
        return sorted(unfinished)

    def _races(self, group: Group, job: int) -> dict[PreparedTask, Race]:
        share = self.shares[job]
        own = (task for task in group if task.spec.name in share)
        return {task: Race(self.schedules[task], share[task.spec.name]) for task in own}

    def _own_calls(
        self, stages: Mapping[PreparedTask, Stage], folder: RunFolder, backend: Backend
    ) -> list[Call]:
        """The parts of processes do not depend on what is done, so none overlap."""
        (rank, processes), workload = backend.process, backend.workload
        done = {task: folder.read(task.spec.name).done for task in stages}
        most = min(len(stage.doc_ids) for stage in stages.values()) // processes
        each = replace(
            workload,
            long_answers=min(workload.long_answers, most),
            short_answers=min(workload.short_answers, most),
        )
        own = (
            Call([replace(chunk, done=done[chunk.task]) for chunk in call.chunks])
            for call in calls(stages, each)[rank::processes]
        )
        return [call for call in own if call.cost]

    def _divide(self, tasks: Group) -> None:
        """A race stays in one job, which decides it. The other rows then fill the jobs evenly."""
        wholes = [Call([Chunk(t, None, self.rows(t)) for t in group]) for group in groups(tasks)]
        raced = [w for w in wholes if any(self.schedules[chunk.task].looks for chunk in w.chunks)]
        for whole in sorted(raced, key=self._expected_cost, reverse=True):
            self._assign(whole, int(self.costs.argmin()))
        others = (whole for whole in wholes if not any(whole is one for one in raced))
        units = [unit for whole in others for unit in whole.split(Workload(1, 1))]
        costs = np.array([self._expected_cost(unit) for unit in units])
        ends = np.cumsum(np.maximum(_level(self.costs, costs.sum()) - self.costs, 0))
        jobs = np.minimum(ends.searchsorted(costs.cumsum() - costs / 2), len(ends) - 1)
        for unit, job in zip(units, jobs.tolist(), strict=True):
            self._assign(unit, job)

    def _expected_cost(self, call: Call) -> float:
        shares = (chunk.cost * self.schedules[chunk.task].expected_share for chunk in call.chunks)
        return sum(shares) + call.passage_cost

    def _assign(self, call: Call, job: int) -> None:
        self.costs[job] += self._expected_cost(call)
        for chunk in call.chunks:
            self.shares[job].setdefault(chunk.task.spec.name, []).extend(chunk.doc_ids)


def _level(loads: np.ndarray, more: float) -> float:
    """How high the lightest loads rise when `more` is poured onto them."""
    return float(((np.sort(loads).cumsum() + more) / np.arange(1, len(loads) + 1)).min())

"""Which rows and prompts of a task an effort computes, and in what order."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from benczechmark.catalogue.index import catalogue
from benczechmark.catalogue.spec import CUSTOM, Kind, TaskSpec
from benczechmark.evaluation.task import PreparedTask
from benczechmark.metrics import racing
from benczechmark.metrics.duels import FEWEST_BLOCKS
from benczechmark.metrics.racing import UNIT
from benczechmark.metrics.registry import Linear, metric_of
from benczechmark.runs.goals import Effort, Goal
from benczechmark.runs.results import RowResult
from benczechmark.runs.scores import values_of
from benczechmark.utils.checksums import digest

_QUICK_SCALE = 500_000
_FEWEST_ROWS = {Kind.CORPUS: 16, Kind.FREE_FORM: 16, Kind.CHOICE: 96, Kind.SHORT_ANSWER: 96}
_CUSTOM_WEIGHT = 1 / 50


def quick_rows(spec: TaskSpec, rows: int, row_cost: float) -> int:
    """In proportion to the task's weight in the overall score, over the root of a row's cost.

    That gives the overall score the least error for the cost.
    """
    peers = () if spec.benchmark == CUSTOM else catalogue().benchmark_of(spec).tasks.values()
    sizes = Counter(one.category for one in peers if one.default)
    weight = 1 / (len(sizes) * sizes[spec.category]) if spec.category in sizes else _CUSTOM_WEIGHT
    count = round(_QUICK_SCALE * weight / math.sqrt(row_cost))
    # Tasks with long answers have few rows, and would otherwise be computed whole.
    return max(
        min(count, rows // 4) if spec.is_free_form else count,
        _FEWEST_ROWS[spec.kind or Kind.CHOICE],
    )


class Stage(NamedTuple):
    prompts: list[int]
    doc_ids: list[int]


class Schedule:
    """It depends on the data and the settings alone, so it is the same for every model."""

    def __init__(self, task: PreparedTask, effort: Effort, chosen: Sequence[int]) -> None:
        self.task, self.effort, self._chosen = task, effort, chosen
        spec = task.spec
        self._has_rivals = spec.prompt_count > 1 and not (
            spec.protocol.average or spec.is_free_form
        )

    @classmethod
    def of(cls, task: PreparedTask, effort: Effort, limit: int | None) -> "Schedule":
        """Over the task's first so many rows."""
        return cls(task, effort, range(len(task.examples[:limit])))

    @cached_property
    def units(self) -> list[list[int]]:
        """The rows in a random order, of which `quick` takes the front."""
        task, seed = self.task, self.task.settings.seed
        if task.shares_passages:  # Tasks then ask about the same passages at the same time.
            rows = sorted(self._chosen, key=lambda i: digest([seed, task.passage(i)]))
            units = [rows[start : start + UNIT] for start in range(0, len(rows), UNIT)]
        else:
            blocks = itertools.groupby(sorted(self._chosen), self._unit_start)
            keyed = {digest([seed, task.spec.name, start]): list(rows) for start, rows in blocks}
            units = [keyed[key] for key in sorted(keyed)]
        if self.effort is not Effort.QUICK:
            return units
        wanted = quick_rows(task.spec, len(task.examples), task.row_cost * task.spec.prompt_count)
        enough = 1 + int(np.cumsum([len(unit) for unit in units]).searchsorted(wanted))
        return units[: max(enough, FEWEST_BLOCKS)]

    def _unit_start(self, doc_id: int) -> int:
        start = self.task.block_start(doc_id)
        is_small = (
            self._has_rivals and self.task.block < UNIT and not self.task.spec.protocol.conversation
        )
        return start - start % UNIT if is_small else start

    @cached_property
    def doc_ids(self) -> list[int]:
        is_part = self.effort is Effort.QUICK
        return sorted(itertools.chain(*self.units) if is_part else self._chosen)

    @cached_property
    def looks(self) -> list[int]:
        """Empty if the prompts do not race."""
        races = self._has_rivals and self.effort is not Effort.FULL
        return racing.looks(len(self.units)) if races else []

    @property
    def expected_share(self) -> float:
        """Of the work on these rows under all prompts."""
        prompts = self.task.spec.prompt_count
        return racing.expected_share(len(self.units), prompts) if self.looks else 1

    def goal(self, survivors: list[int] | None = None) -> Goal:
        """A task that is too small for any saving is computed as at full effort."""
        if self.looks:
            is_whole = len(self.doc_ids) == len(self._chosen)
            return Goal(Effort.RACE if is_whole else Effort.QUICK, self.doc_ids, survivors)
        effort = Effort.FULL if len(self.doc_ids) == len(self._chosen) else Effort.QUICK
        return Goal(effort, self.doc_ids, list(range(self.task.spec.prompt_count)))


class Race:
    """Goes through a schedule. Its course depends on the values of its own stages' rows alone."""

    def __init__(self, schedule: Schedule, doc_ids: Iterable[int]) -> None:
        """`doc_ids` may be a part of the schedule's, if it has no looks."""
        self.schedule = schedule
        self._ends = [*schedule.looks, len(schedule.units)] if schedule.looks else [0]
        first = self._rows(0, self._ends[0]) if schedule.looks else list(doc_ids)
        self.stage = Stage(list(range(schedule.task.spec.prompt_count)), first)

    @property
    def is_decided(self) -> bool:
        """Whether the stage is the last one."""
        return len(self._ends) == 1

    def advance(self, rows: Mapping[tuple[int, int], RowResult]) -> bool:
        """Goes on to the next stage, if there is one and no row of this one is missing."""
        schedule, alive = self.schedule, self.stage.prompts
        if self.is_decided or any(key not in rows for key in itertools.product(*self.stage)):
            return False
        seen, name = self._rows(0, end := self._ends.pop(0)), schedule.task.spec.metric
        if len(alive) > 1 and isinstance(metric := metric_of(name), Linear):
            own = [[rows[prompt, doc_id] for doc_id in seen] for prompt in alive]
            values = values_of(own, name, schedule.task.block, average=True)
            if len(values.doc_ids):
                tables = {prompt: values.table[:, at] for at, prompt in enumerate(alive)}
                alive = racing.survivors(metric, tables, values.blocks, end / len(schedule.units))
        self.stage = Stage(alive, self._rows(end, self._ends[0]))
        return True

    def _rows(self, start: int, stop: int) -> list[int]:
        return sorted(itertools.chain(*self.schedule.units[start:stop]))

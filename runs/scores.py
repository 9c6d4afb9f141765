"""From the rows of all prompts to a task's score."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from benczechmark.metrics import Estimate, best_prompt, macro_f1, max_centered_variance
from benczechmark.metrics.baselines import Baselines, baselines
from benczechmark.metrics.estimate import Floats
from benczechmark.metrics.registry import metric_of
from benczechmark.runs.goals import Effort
from benczechmark.runs.results import JUDGE, RowResult, TaskInfo
from benczechmark.runs.usage import Usage

_ENOUGH_TO_TELL = 20  # Rows.


class Values(NamedTuple):
    """The rows that have a metric, in the form that `metrics.registry` takes."""

    doc_ids: np.ndarray
    blocks: np.ndarray
    table: Floats


@dataclass
class TaskScore:
    info: TaskInfo
    prompts: list[list[RowResult]]
    """Each prompt's rows, in the order of `doc_id`. A prompt that has lost a race has none."""
    effort: Effort = Effort.FULL
    computed: Collection[RowResult] = ()
    """All rows that were paid for, if those are more: prompts that lost a race have some."""

    @cached_property
    def scores(self) -> list[Estimate]:
        """Each prompt's."""
        name = self.headline[0]
        return [_estimate(name, values_of([rows], name, self.info.block)) for rows in self.prompts]

    @cached_property
    def best(self) -> int | None:
        higher_is_better = metric_of(self.info.metric).higher_is_better
        return best_prompt([score.value for score in self.scores], higher_is_better)

    @property
    def counted(self) -> list[list[RowResult]]:
        """All prompts if they are averaged; else the best, or the first if no score is defined."""
        return (
            self.prompts
            if self.info.average
            else [max(self.prompts, key=len) if self.best is None else self.prompts[self.best]]
        )

    @property
    def rows(self) -> list[RowResult]:
        return self.counted[0]

    @cached_property
    def headline(self) -> list[str]:
        """The metrics that decide duels: the task's own, or one for each judge."""
        judges = {name for row in self.prompts[0] for name in row.scores if name.startswith(JUDGE)}
        return sorted(judges) or [self.info.metric]

    @property
    def score(self) -> Estimate:
        return self.metrics[self.headline[0]]

    @property
    def variance(self) -> float | None:
        return max_centered_variance([score.value for score in self.scores])

    @property
    def truncated(self) -> int:
        return _truncated(self.counted)

    @property
    def dropped_shots(self) -> int:
        """How many rows went without some of their shots."""
        return sum(any(r.dropped_shots for r in rows) for rows in zip(*self.counted, strict=True))

    @property
    def cut_inputs(self) -> int:
        return sum(any(r.cut_input for r in rows) for rows in zip(*self.counted, strict=True))

    def withheld(self) -> Counter[str]:
        return Counter(row.withheld for rows in self.counted for row in rows if row.withheld)

    @cached_property
    def baselines(self) -> Baselines:
        rows = [row for row in self.rows if row.gold is not None]
        choices = [row.choices or len(row.mean_logprobs or ()) for row in rows]
        gold = [row.gold or 0 for row in rows]
        return baselines(self.info.metric, gold, choices if all(choices) else None)

    @property
    def one_choice_share(self) -> float | None:
        """The share of one choice, if the model makes it for nearly every row and should not."""
        rows = [row for rows in self.counted for row in rows if row.gold is not None]
        if len(rows) < _ENOUGH_TO_TELL:
            return None
        ((choice, count),) = Counter(row.choice for row in rows).most_common(1)
        is_due = sum(row.gold == choice for row in rows) >= 0.9 * len(rows)
        return (
            count / len(rows) if choice != -1 and count >= 0.95 * len(rows) and not is_due else None
        )

    def values(self, metric: str) -> Values:
        return values_of(self.counted, metric, self.info.block, self.info.average)

    def missing(self, metric: str) -> int:
        """How many rows have no value, and so do not count in the score."""
        return len(self.rows) - len(self.values("acc" if metric == "macro_f1" else metric).doc_ids)

    def failures(self) -> Counter[str]:
        return Counter(row.failure for rows in self.counted for row in rows if row.failure)

    @property
    def is_generated(self) -> bool:
        return any(row.answer is not None for row in self.rows)

    @property
    def has_choices(self) -> bool:
        return any(row.gold is not None for row in self.rows)

    @property
    def cut(self) -> int:
        """How many replies ended before their answer did."""
        return sum(row.cut for rows in self.counted for row in rows)

    @property
    def unreadable(self) -> int:
        """How many generated answers name none of the choices."""
        return sum(row.choice == -1 for rows in self.counted for row in rows)

    @property
    def usage(self) -> Usage:
        return Usage.total(self.computed or itertools.chain(*self.prompts))

    def is_graded(self, metric: str) -> bool:
        """Whether every row has a value, or a failure in its place."""
        return all(
            row.failure or metric in row.scores or row.value(metric) is not None
            for rows in self.counted
            for row in rows
        )

    @cached_property
    def metrics(self) -> dict[str, Estimate]:
        """Every metric that the rows allow."""
        rows, average = self.rows, self.info.average
        names = dict.fromkeys([*self.headline, *(name for row in rows for name in row.values())])
        scores = {name: _estimate(name, self.values(name), average) for name in names}
        if (
            any(row.mean_logprobs or row.choices for row in rows)
            and self.has_choices
            and not average
        ):
            pairs = [(row.choice, row.gold) for row in rows if row.acc is not None]
            predictions, gold = np.array(pairs).T
            scores["macro_f1"] = macro_f1(predictions, gold, self.values("acc").blocks)
        return scores

    def breakdown(self, metric: str) -> dict[str, dict[str, Estimate]]:
        """The score for each value of each of the rows' tags."""
        groups: dict[str, dict[str, list[RowResult]]] = defaultdict(lambda: defaultdict(list))
        for row in self.rows:
            for tag, value in row.tags.items():
                groups[tag][value].append(row)
        return {
            tag: {
                value: _estimate(metric, values_of([rows], metric, self.info.block))
                for value, rows in sorted(by_value.items())
            }
            for tag, by_value in groups.items()
        }

    def as_dict(self) -> dict[str, Any]:
        metrics = {
            name: score._asdict()
            | {"missing": self.missing(name)}
            | {
                f"by_{tag}": {value: each.value for value, each in scores.items()}
                for tag, scores in self.breakdown(name).items()
            }
            for name, score in self.metrics.items()
        }
        return {
            "task": self.info.name,
            "sample": self.info.sample,
            "effort": self.effort,
            "rows": len(self.rows),
            "best_prompt": self.best,
            "metrics": metrics,
            "failures": dict(self.failures()),
            "withheld": dict(self.withheld()),
            "dropped_shots": self.dropped_shots,
            "cut_inputs": self.cut_inputs,
            "baselines": self.baselines._asdict(),
            "cut_answers": self.cut,
            "no_choice": self.unreadable,
            **self.usage._asdict(),
            "max_centered_variance": self.variance,
            "prompts": [
                score._asdict() | {"truncated": _truncated([rows])}
                for score, rows in zip(self.scores, self.prompts, strict=True)
            ],
        }


def score_task(
    info: TaskInfo, rows: Iterable[RowResult], effort: Effort = Effort.FULL
) -> TaskScore:
    """A prompt that has fewer rows than others has lost a race."""
    prompts: list[list[RowResult]] = [[] for _ in range(info.prompts)]
    for row in sorted(rows, key=lambda row: row.doc_id):
        prompts[row.prompt].append(row)
    most = max(map(len, prompts))
    kept = [rows if len(rows) == most else [] for rows in prompts]
    return TaskScore(info, kept, effort, [] if all(kept) else [*itertools.chain(*prompts)])


def _truncated(prompts: Sequence[Sequence[RowResult]]) -> int:
    return sum(any(row.truncated for row in rows) for rows in zip(*prompts, strict=True))


def _estimate(metric: str, values: Values, average: bool = False) -> Estimate:
    if not len(values.table):
        return Estimate(None)
    return metric_of(metric, average).score(values.table, values.blocks)


def values_of(
    prompts: Sequence[Sequence[RowResult]], metric: str, block: int, average: bool = False
) -> Values:
    columns = [[row.value(metric) for row in rows] for rows in prompts]
    lacking = {at for column in columns for at, value in enumerate(column) if value is None}
    kept = [at for at in range(len(prompts[0])) if at not in lacking]
    rows, tables = [prompts[0][at] for at in kept], [[c[at] for at in kept] for c in columns]
    if metric == "avg_mcauroc":
        tables = [[[gold, *scores] for gold, scores in table] for table in tables]
    table = np.array(tables, dtype=float).swapaxes(0, 1)
    doc_ids = np.array([row.doc_id for row in rows], int)
    return Values(doc_ids, blocks_of(rows, block), table if average else table[:, 0])


def blocks_of(rows: Sequence[RowResult], block: int) -> np.ndarray:
    return np.array([row.doc_id // block if row.block is None else row.block for row in rows], int)

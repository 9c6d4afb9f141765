"""A model's results, as a tournament needs them, wherever they were read from."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from benczechmark.catalogue.index import catalogue
from benczechmark.catalogue.spec import BENCZECHMARK
from benczechmark.data.records import Record
from benczechmark.metrics.baselines import Baselines
from benczechmark.metrics.estimate import Estimate, Floats
from benczechmark.runs.folder import StoredTask
from benczechmark.runs.goals import Effort
from benczechmark.runs.model_cards import ModelCard
from benczechmark.runs.results import EXAMPLE_ROWS, JUDGE, Extension, RowResult
from benczechmark.runs.scores import TaskScore, blocks_of, score_task
from benczechmark.utils.checksums import digest
from benczechmark.utils.errors import UserError

Verdict = tuple[int | str | None, bool]
"""The chosen position or the generated text, if known, and whether it was right."""


@dataclass
class TaskResult:
    """The best prompt's rows, in the order of `doc_id`."""

    category: str
    metric: str
    protocol: dict[str, Any]
    doc_ids: np.ndarray
    values: Floats
    """Of the rows that are `scored`."""
    scored: np.ndarray | None = None
    """The rows that have a value, if that is not all."""
    blocks: np.ndarray | None = None
    """The block of each row, unless every row is one."""
    benchmark: str = BENCZECHMARK
    extension: Extension | None = None
    average: bool = False
    size: int = 0
    """The rows of the whole test split."""
    size_warning: str | None = None
    sample: bool = False
    limited: bool = False
    effort: Effort = Effort.FULL
    variance: float | None = None
    cut: int = 0
    """How many replies ended before their answer did."""
    others: dict[str, "TaskResult"] = field(default_factory=dict)
    """In the metrics of the benchmark's other tasks, whose means this task is part of."""
    parts: dict[str, Estimate] = field(default_factory=dict)
    """The score on the rows that have some tag, such as `question_type=who`."""
    answers: dict[int, Verdict] = field(default_factory=dict)
    docs: dict[int, Record] = field(default_factory=dict)
    baselines: Baselines = field(default_factory=Baselines)

    def on_rows(self, doc_ids: np.ndarray) -> "TaskResult":
        """For a submission, which has one prompt and a value in every row."""
        kept = np.isin(self.doc_ids, doc_ids)
        return replace(self, doc_ids=self.doc_ids[kept], values=self.values[kept], limited=True)


@dataclass
class Entry:
    name: str
    path: Path
    tasks: dict[str, TaskResult] = field(default_factory=dict)
    """In the benchmark's original categories and metrics. A judged task is `TASK:JUDGE`."""
    official_tasks: dict[str, TaskResult] = field(default_factory=dict)
    """In the public leaderboard's."""
    benchmarks: dict[str, str] = field(default_factory=dict)
    """The benchmark of each task that was begun, finished or not."""
    notes: list[str] = field(default_factory=list)
    card: ModelCard = field(default_factory=ModelCard)
    software: dict[str, set[str]] = field(default_factory=dict)
    """The versions and the precision that its tasks were run with."""
    is_published: bool = False

    def add(self, name: str, by_metric: dict[str, TaskResult]) -> None:
        """Takes a task's result under its own metric, and perhaps the leaderboard's."""
        spec = catalogue().tasks[name]
        self.tasks[name], self.benchmarks[name] = by_metric[spec.metric], spec.benchmark
        if official := by_metric.get(spec.leaderboard.metric or spec.metric):
            category = spec.leaderboard.category or spec.category
            self.official_tasks[name] = replace(official, category=category)

    def add_stored(self, stored: StoredTask, only: Container[int] | None = None) -> None:
        """A task whose rows or scores are not all there yet is unfinished.

        With `only`, the other rows do not count, not even in choosing the best prompt.
        """
        name = stored.info.name
        self.benchmarks[name], about = stored.info.benchmark, stored.info.about
        self.card = self.card.over(
            ModelCard(about.get("model_num_parameters"), about.get("model_type"))
        )
        for key, fact in (about | stored.info.signature.model).items():
            if fact and (key in ("precision", "logits") or key.endswith("_version")):
                self.software.setdefault(key, set()).add(str(fact))
        if not (task_score := stored.finished()):
            return
        if only is not None:
            shared = (row for row in stored.rows.values() if row.doc_id in only)
            task_score = score_task(stored.info, shared, task_score.effort)
        rows = max(task_score.prompts, key=len)
        if stored.info.benchmark == BENCZECHMARK:
            spec = catalogue().tasks[name]
            wanted = {spec.metric, spec.leaderboard.metric or spec.metric}
            held = [
                metric for metric in wanted if any(row.value(metric) is not None for row in rows)
            ]
            if spec.metric not in held:
                raise UserError(f"{self.path}: rows of {name} lack their metric. Run it again.")
            self.add(name, {metric: _in_metric(stored, task_score, metric) for metric in held})
        else:
            for metric in filter(task_score.is_graded, task_score.headline):
                judge = f":{metric.removeprefix(JUDGE)}" if metric.startswith(JUDGE) else ""
                self.tasks[name + judge] = result = _result(stored, task_score, metric)
                result.others = {m: _result(stored, task_score, m) for m in _in_means(task_score)}

    def on_rows(self, rows: Mapping[str, np.ndarray]) -> "Entry":
        """For a submission. `rows` names the only ones that count of some tasks."""

        def kept(tasks: dict[str, TaskResult]) -> dict[str, TaskResult]:
            return {n: r.on_rows(rows[n]) if n in rows else r for n, r in tasks.items()}

        return replace(self, tasks=kept(self.tasks), official_tasks=kept(self.official_tasks))

    def only(self, keeps: Callable[[str, str], bool]) -> "Entry":
        """With the tasks that `keeps` accepts, given a task's name and its benchmark."""

        def kept(tasks: dict[str, TaskResult]) -> dict[str, TaskResult]:
            return {n: r for n, r in tasks.items() if keeps(n.partition(":")[0], r.benchmark)}

        return replace(
            self,
            tasks=kept(self.tasks),
            official_tasks=kept(self.official_tasks),
            benchmarks={task: of for task, of in self.benchmarks.items() if keeps(task, of)},
        )


def _in_means(task_score: TaskScore) -> set[str]:
    benchmark = catalogue().benchmarks.get(task_score.info.benchmark)
    specs = (
        benchmark.tasks.values()
        if benchmark and benchmark.manifest.means and not benchmark.manifest.mixes_metrics
        else []
    )
    averaged = {spec.metric for spec in specs} - {task_score.info.metric}
    return {
        name for name in averaged if any(row.value(name) is not None for row in task_score.rows)
    }


def _in_metric(stored: StoredTask, task_score: TaskScore, metric: str) -> TaskResult:
    category = catalogue().tasks[stored.info.name].category
    info = msgspec.structs.replace(stored.info, metric=metric, category=category)
    return _result(stored, replace(task_score, info=info), metric)


def _result(stored: StoredTask, task_score: TaskScore, metric: str) -> TaskResult:
    info, rows, values = task_score.info, task_score.rows, task_score.values(metric)
    judge = stored.judges.get(metric.removeprefix(JUDGE))
    in_blocks = info.block > 1 or rows[0].block is not None
    return TaskResult(
        category=info.category,
        metric=metric,
        protocol=info.signature.protocol | ({"judge": digest(judge)} if judge else {}),
        doc_ids=np.array([row.doc_id for row in rows]),
        values=values.table,
        size=info.rows,
        parts={
            f"{tag}={value}": score
            for tag, scores in task_score.breakdown(metric).items()
            for value, score in scores.items()
        },
        scored=values.doc_ids if len(values.doc_ids) < len(rows) else None,
        blocks=blocks_of(rows, info.block) if in_blocks else None,
        benchmark=info.benchmark,
        extension=info.extension,
        average=info.average,
        size_warning=info.size_warning,
        sample=info.sample,
        limited=len(rows) < info.rows,
        effort=task_score.effort,
        variance=task_score.variance,
        cut=task_score.cut,
        answers={r.doc_id: a for r in rows if r.doc_id < EXAMPLE_ROWS and (a := _answer(r))},
        docs=stored.docs,
        baselines=task_score.baselines,
    )


def _answer(row: RowResult) -> Verdict | None:
    """Only where an answer is either right or not."""
    right = next((v for v in (row.acc, row.exact_match, row.value("score")) if v is not None), None)
    if right is None:
        return None
    return row.answer if row.choice in (None, -1) else row.choice, right == 1

"""A model's results as the Python interface returns them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from benczechmark.leaderboard.frames import Displayed, estimate_columns, frame
from benczechmark.leaderboard.group_means import means_of
from benczechmark.metrics.agreement import Agreement, agreements
from benczechmark.metrics.registry import metric_of
from benczechmark.runs.remarks import remarks
from benczechmark.runs.results import JUDGE, RowResult
from benczechmark.runs.scores import TaskScore
from benczechmark.runs.usage import Usage
from benczechmark.utils.errors import some

if TYPE_CHECKING:
    from pandas import DataFrame

_SCORE_COLUMNS = ["task", "metric", "value", "stderr", "low", "high", "rows", "best_prompt"]
_COUNT_COLUMNS = ["truncated", "dropped_shots", "cut_inputs", "cut_answers", "no_choice", "missing"]


@dataclass(repr=False)
class Run(Displayed):
    """One model's results. Values are in each metric's own range, and never in percent."""

    name: str
    path: Path | None
    """The run folder or lm-eval's output. `None` for answers that were graded and not stored."""
    task_scores: list[TaskScore]
    """Of the tasks that are finished."""
    unfinished: Mapping[str, Sequence[RowResult]] = field(default_factory=dict)
    """The other tasks, with the rows that they have so far."""
    failures: Mapping[str, str] = field(default_factory=dict)
    """Why a task failed in the call that returned this run."""
    computed: int = 0
    """How many rows that call computed, counted once for each prompt."""
    stopped: str | None = None
    """Says so if that call ended at its token cap."""

    @property
    def usage(self) -> Usage:
        """The tokens that the finished tasks' generated answers took."""
        return Usage.total(one.usage for one in self.task_scores)

    def scores(self, all_metrics: bool = False) -> "DataFrame":
        """A row for each task: its metric, the score with its 95% interval, and counts of rows.

        A task with several judges has a row for each. `all_metrics` adds the metrics that do not
        decide duels.
        """
        rows = [
            {"task": one.info.name, "metric": metric, **estimate_columns(one.metrics[metric])}
            | {"rows": len(one.rows), "best_prompt": None if one.info.average else one.best}
            | {"truncated": one.truncated, "cut_answers": one.cut, "no_choice": one.unreadable}
            | {"dropped_shots": one.dropped_shots, "cut_inputs": one.cut_inputs}
            | {"missing": one.missing(metric), "effort": one.effort.value}
            | (one.baselines._asdict() if metric in one.headline else {})
            for one in self.task_scores
            for metric in (one.metrics if all_metrics else one.headline)
        ]
        return frame(rows, [*_SCORE_COLUMNS, *_COUNT_COLUMNS, "chance", "majority", "effort"])

    def means(self) -> "DataFrame":
        """A row for each mean of tasks that a benchmark defines, such as LiveBench's categories."""
        rows = [
            {"group": group, "metric": metric, **estimate_columns(mean.metrics[metric])}
            | {"tasks": mean.tasks, "of": mean.of}
            for group, mean in means_of(self.task_scores).items()
            for metric in mean.headline
        ]
        return frame(rows, ["group", "metric", "value", "stderr", "tasks", "of"])

    def rows(self) -> "DataFrame":
        """A row for each task, prompt and `doc_id`, with the columns that `rows` prints."""
        held = {
            one.info.name: [row for rows in one.prompts for row in rows] for one in self.task_scores
        }
        tasks = sorted({**held, **self.unfinished}.items())
        rows = [{"task": task} | row.flat() for task, listed in tasks for row in listed]
        return frame(rows, None if rows else ["task", "prompt", "doc_id"])

    @property
    def notes(self) -> list[str]:
        """What a reader must know before quoting these scores."""
        lacking = [f"Not finished: {some(self.unfinished)}."] if self.unfinished else []
        failed = [f"{task} failed: {reason}" for task, reason in self.failures.items()]
        return (
            remarks(self.task_scores) + lacking + failed + ([self.stopped] if self.stopped else [])
        )

    def as_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "tasks": {one.info.name: one.as_dict() for one in self.task_scores},
            "means": {group: mean.as_dict() for group, mean in means_of(self.task_scores).items()},
            "notes": remarks(self.task_scores),
        }

    def _shown(self) -> tuple[str, "DataFrame", list[str]]:
        scores = self.scores()
        unused = [
            column for column in [*_COUNT_COLUMNS, "chance", "majority"] if not scores[column].any()
        ]
        return self.name, scores.drop(columns=unused), self.notes


@dataclass(repr=False, eq=False)
class Scores(Displayed, Mapping[str, Run]):
    """The results of `score` or `judge`: a `Run` for each model, by its name."""

    runs: dict[str, Run]
    notes: list[str] = field(default_factory=list)
    """On the call as a whole. Each run has its own, too."""
    graded: Sequence[tuple[str, TaskScore, RowResult]] = ()
    """Each answer with its model and its task, in the order of the files."""

    def __getitem__(self, name: str) -> Run:
        return self.runs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.runs)

    def __len__(self) -> int:
        return len(self.runs)

    def scores(self, all_metrics: bool = False) -> "DataFrame":
        """As `Run.scores`, with a column `model`."""
        return self._stacked({name: run.scores(all_metrics) for name, run in self.items()})

    def rows(self) -> "DataFrame":
        """As `Run.rows`, with a column `model`."""
        return self._stacked({name: run.rows() for name, run in self.items()})

    def answer_scores(self) -> list[dict[str, Any]]:
        """For each answer, every metric as if its task had that row alone."""
        return [_answer_score(*one) for one in self.graded]

    def agreement(self) -> list[tuple[str, Agreement]]:
        """For each task, how its judges correlate over the answers of all models."""
        verdicts = defaultdict(list)
        for one in (one for run in self.values() for one in run.task_scores):
            if one.headline[0].startswith(JUDGE):
                for row in one.rows:
                    named = {name.removeprefix(JUDGE): value for name, value in row.scores.items()}
                    verdicts[one.info.name].append(named)
        return [(task, pair) for task, listed in verdicts.items() for pair in agreements(listed)]

    def as_dict(self) -> dict[str, Any]:
        return {
            "models": [run.as_dict() | {"name": name} for name, run in self.items()],
            "agreement": [{"task": task} | pair._asdict() for task, pair in self.agreement()],
        }

    @staticmethod
    def _stacked(frames: Mapping[str, "DataFrame"]) -> "DataFrame":
        import pandas

        return pandas.concat(frames, names=["model"]).reset_index(0).reset_index(drop=True)

    def _shown(self) -> tuple[str, "DataFrame", list[str]]:
        notes = dict.fromkeys([*self.notes, *(note for run in self.values() for note in run.notes)])
        return "Scores", self.scores()[["model", *_SCORE_COLUMNS[:-1]]], list(notes)


def _answer_score(model: str, task_score: TaskScore, row: RowResult) -> dict[str, Any]:
    values = {
        name: metric_of(name).score(np.array([value], float), None).value
        if isinstance(value, list)
        else value
        for name, value in row.values().items()
        if name != "avg_mcauroc"
    }
    names = {
        "question_id": row.key or row.doc_id,
        "score": values.get(task_score.headline[0], row.acc),
    }
    place = {"task": task_score.info.name, "model": model, "doc_id": row.doc_id}
    return (
        names
        | place
        | values
        | {name: why for name in ("failure", "withheld") if (why := getattr(row, name))}
    )

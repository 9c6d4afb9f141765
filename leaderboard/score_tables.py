"""The scores of one model or many, each on its own rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from benczechmark.catalogue.index import catalogue
from benczechmark.leaderboard.comparing import require_comparable
from benczechmark.leaderboard.entries import Entry
from benczechmark.leaderboard.frames import Displayed, estimate_columns, frame
from benczechmark.leaderboard.group_means import group_title, task_means
from benczechmark.leaderboard.pairing import own_scores
from benczechmark.leaderboard.signatures import signature_line
from benczechmark.leaderboard.tournament import Tournament
from benczechmark.metrics import Estimate
from benczechmark.metrics.duels import ROUNDING
from benczechmark.metrics.registry import metric_of
from benczechmark.runs.goals import Effort
from benczechmark.runs.means import Metrics
from benczechmark.runs.remarks import SAMPLE_NOTE, generate_notes
from benczechmark.runs.results import GENERATE
from benczechmark.utils.errors import UserError, some

if TYPE_CHECKING:
    from pandas import DataFrame

TASK, MEAN, PART = "task", "mean", "part"
COLUMNS = ["model", "task", "metric", "value", "stderr", "low", "high", "level", "category"]


class Line(NamedTuple):
    """What a line of a table is about."""

    name: str
    metric: str
    level: str
    """A task, a mean of tasks, or the part of a task that has some tag."""
    category: str = ""

    @property
    def title(self) -> str:
        return (
            group_title(self.name)
            if self.level == MEAN
            else self.name.removeprefix("benczechmark_")
        )


@dataclass(repr=False)
class ScoreTable(Displayed):
    """Values are in each metric's own range, and never in percent."""

    entries: Sequence[Entry]
    known: Mapping[str, Sequence[Metrics]] = field(default_factory=dict)
    """For some tasks, the scores of all entries, if they are computed already."""

    @classmethod
    def of(cls, tournament: Tournament) -> "ScoreTable":
        tasks = tournament.tasks.items()
        entries = [
            replace(entry, tasks={name: task.results[at] for name, task in tasks})
            for at, entry in enumerate(tournament.entries)
        ]
        return cls(entries, {name: task.all_scores for name, task in tasks})

    def __post_init__(self) -> None:
        if not any(entry.tasks for entry in self.entries):
            raise UserError(
                f"{some(e.path for e in self.entries)} has no finished task. Repeat the run."
            )

    @property
    def models(self) -> list[str]:
        return [entry.name for entry in self.entries]

    @cached_property
    def lines(self) -> dict[Line, dict[str, Estimate]]:
        """Each model's score, by its name. Tasks come first, by category, and then the means."""
        found: dict[Line, dict[str, Estimate]] = {}
        for at, entry in enumerate(self.entries):
            for line, score in _lines_of(entry, {n: own[at] for n, own in self.known.items()}):
                found.setdefault(line, {})[entry.name] = score
        tasks = sorted(
            (line for line in found if line.level != MEAN), key=lambda x: (x.category, x.name)
        )
        return {line: found[line] for line in [*tasks, *(x for x in found if x.level == MEAN)]}

    def lines_at(self, levels: Sequence[str]) -> list[Line]:
        if not (lines := [line for line in self.lines if line.level in levels]):
            raise UserError("These tasks make no mean. Use --by task.")
        return lines

    def summary_lines(self, level: str = MEAN) -> list[Line]:
        """The means with the overall ones first; or the tasks, also where there is no mean."""
        means = [line for line in self.lines if line.level == level == MEAN]
        means.sort(key=lambda line: line.name not in catalogue().benchmarks)
        return means or [line for line in self.lines if line.level == TASK]

    def best_first(self) -> list[str]:
        """The models, by the first line of the summary."""
        known = self._merits(self.summary_lines()[0])
        return sorted(self.models, key=lambda name: -known.get(name, -math.inf))

    def _merits(self, line: Line) -> dict[str, float]:
        """The scores that are defined, with higher as better."""
        sign = 1 if metric_of(line.metric).higher_is_better else -1
        return {name: sign * s.value for name, s in self.lines[line].items() if s.value is not None}

    def best(self, line: Line) -> set[str]:
        """None is best where there is one model, or where the models were not asked alike."""
        known = self._merits(line)
        if len(known) < 2 or self._unlike or (line.level == MEAN and not self._have_same_tasks):
            return set()
        top = max(known.values())
        return {name for name, value in known.items() if top - value <= ROUNDING}

    def records(self, levels: Sequence[str] = (TASK, MEAN, PART)) -> list[dict[str, Any]]:
        lines = self.lines_at(levels)
        return [
            {"model": model, "task": line.name, "metric": line.metric}
            | estimate_columns(scores[model])
            | {"level": line.level, "category": line.category}
            for model in self.models
            for line in lines
            if model in (scores := self.lines[line])
        ]

    def scores(self) -> "DataFrame":
        """A row for each model and task, mean of tasks, or tagged part of a task."""
        return frame(self.records(), COLUMNS)

    def signatures(self) -> dict[str, str]:
        return {entry.name: signature_line(entry) for entry in self.entries}

    @property
    def notes(self) -> list[str]:
        results = {name: one for entry in self.entries for name, one in entry.tasks.items()}
        notes = [note for entry in self.entries for note in entry.notes]
        notes += [SAMPLE_NOTE] if any(one.sample for one in results.values()) else []
        notes += generate_notes(
            {n: r.metric for n, r in results.items() if r.protocol["protocol"] == GENERATE}
        )
        if parts := [
            e.name
            for e in self.entries
            if any(r.limited or r.effort is not Effort.FULL for r in e.tasks.values())
        ]:
            notes.append(f"Run on only some rows, or with less than full effort: {some(parts, 3)}.")
        for entry in self.entries:
            if lacking := entry.benchmarks.keys() - {
                name.partition(":")[0] for name in entry.tasks
            }:
                notes.append(f"{entry.name} has not finished {some(sorted(lacking), 3)}.")
        notes += [f"No best score is marked, since {self._unlike}."] if self._unlike else []
        if not self._have_same_tasks:
            notes.append("The models have different tasks, and each mean is over a model's own.")
        return notes

    @cached_property
    def _have_same_tasks(self) -> bool:
        return len({frozenset(entry.tasks) for entry in self.entries}) == 1

    @cached_property
    def _unlike(self) -> str | None:
        for task in dict.fromkeys(name for entry in self.entries for name in entry.tasks):
            having = [entry for entry in self.entries if task in entry.tasks]
            try:
                require_comparable(
                    [e.name for e in having], {task: [e.tasks[task] for e in having]}
                )
            except UserError as error:
                return str(error).split("\n")[1].strip()
        return None

    def _shown(self) -> tuple[str, "DataFrame", list[str]]:
        return "Scores", self.scores(), self.notes


def _lines_of(entry: Entry, known: Mapping[str, Metrics]) -> Iterator[tuple[Line, Estimate]]:
    scores = {}
    for name, result in entry.tasks.items():
        every = {result.metric: result} | result.others
        scores[name] = known.get(name) or {
            metric: own_scores([one])[0] for metric, one in every.items()
        }
        yield Line(name, result.metric, TASK, result.category), scores[name][result.metric]
        for tag, score in result.parts.items():
            yield Line(f"{name} ({tag})", result.metric, PART, result.category), score
    release = next(filter(None, (r.protocol.get("release") for r in entry.tasks.values())), None)
    for group, mean in task_means(scores, release).items():
        yield from ((Line(group, metric, MEAN), mean.metrics[metric]) for metric in mean.headline)

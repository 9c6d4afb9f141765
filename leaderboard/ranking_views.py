"""Rankings and duels as the Python interface returns them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from benczechmark.catalogue.spec import CUSTOM
from benczechmark.leaderboard.frames import Displayed, estimate_columns, frame
from benczechmark.leaderboard.shifts import shifts
from benczechmark.leaderboard.tables import ranking
from benczechmark.leaderboard.task_duels import A_WINS, B_WINS, DRAW, UNTESTED, TaskDuels
from benczechmark.leaderboard.tournament import Tournament
from benczechmark.metrics.display import number, p_value
from benczechmark.metrics.duels import ALPHA
from benczechmark.utils.errors import some

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(repr=False)
class Ranking(Displayed):
    """Models by duel win score. Each benchmark that they share is ranked on its own."""

    tournaments: list[Tournament]
    with_flagged: list[Tournament] = field(default_factory=list)
    """The same on all rows, if contaminated ones were left out."""

    def standings(self) -> "DataFrame":
        """A row for each benchmark and model, best first, with win scores in percent."""
        return frame(
            {"benchmark": one.title, "rank": s.rank, "model": s.name, "overall": s.overall}
            | s.categories
            | {"parameters": one.entry(s.name).card.parameters, "type": one.entry(s.name).card.type}
            | dict(zip(("low", "high"), s.overall_interval or (None, None), strict=True))
            | dict(zip(("rank_low", "rank_high"), s.rank_range or (None, None), strict=True))
            for one in self.tournaments
            for s in one.standings()
        )

    def scores(self) -> "DataFrame":
        """A row for each model and task: the score on the rows that all have, and the win score."""
        rows = []
        for one in self.tournaments:
            wins = {standing.name: standing.tasks for standing in one.standings()}
            for at, model in enumerate(entry.name for entry in one.entries):
                rows += [
                    {"model": model, "task": name, "metric": task.metric}
                    | estimate_columns(task.scores[at])
                    | {"win_score": wins[model].get(name)}
                    for name, task in one.tasks.items()
                ]
        columns = ["model", "task", "metric", "value", "stderr", "low", "high", "win_score"]
        return frame(rows, columns)

    def shifts(self) -> list[dict[str, Any]]:
        """For each model and task that lost contaminated rows, its score with and without them."""
        clean = {one.benchmark: one for one in self.tournaments}
        return [row for one in self.with_flagged for row in shifts(one, clean.get(one.benchmark))]

    def placings(self) -> list[str]:
        """Where each model that is not published stands among those that are."""
        first = self.tournaments[0]
        standings, lines = first.standings(), []
        for at, own in enumerate(standings if any(e.is_published for e in first.entries) else []):
            if first.entry(own.name).is_published:
                continue
            doubt = " (anywhere from {} to {})".format(*own.rank_range) if own.rank_range else ""
            sides = {
                "Next above": standings[max(at - 2, 0) : at][::-1],
                "Next below": standings[at + 1 : at + 3],
            }
            near = "".join(
                f" {side}: {some(s.name for s in some_of)}."
                for side, some_of in sides.items()
                if some_of
            )
            lines.append(f"{own.name} ranks {own.rank} of {len(standings)}{doubt}.{near}")
        return lines

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for one in self.tournaments for note in one.notes()))

    def as_dict(self) -> dict[str, Any]:
        """The tables of the first benchmark, as `rank --json` prints them."""
        return self._tables

    @cached_property
    def _tables(self) -> dict[str, Any]:
        tables = ranking(self.tournaments[0])
        tables["notes"] += self.placings()
        for whole in (
            one for one in self.with_flagged if one.benchmark == self.tournaments[0].benchmark
        ):
            before = {
                s.name: {"rank": s.rank, "overall": s.overall} for s in whole.plain_standings()
            }
            for model in tables["models"]:
                model["with_flagged"] = before[model["name"]]
            tables["shifts"] = shifts(whole, self.tournaments[0])
        return tables

    def not_in_files(self) -> list[str]:
        """Notes on the benchmarks that JSON, CSV and the report leave out."""
        first, *others = self.tournaments
        return [
            f"A file holds one benchmark, here {first.title}. For {other.title}, rank with "
            f"--tasks {'FILE.yaml' if other.benchmark == CUSTOM else other.benchmark}."
            for other in others
        ]

    def _shown(self) -> tuple[str, "DataFrame", list[str]]:
        return (
            "Duel win score: the percentage of opponents beaten",
            self.standings(),
            self.notes + self.placings(),
        )


@dataclass(repr=False)
class Duel(Displayed):
    """Two models, task by task."""

    tournament: Tournament
    with_flagged: Tournament | None = None
    """The same on all rows, if contaminated ones were left out."""

    def shifts(self) -> list[dict[str, Any]]:
        """As `Ranking.shifts`."""
        return shifts(self.with_flagged, self.tournament) if self.with_flagged else []

    @property
    def models(self) -> tuple[str, str]:
        """The names of A and B."""
        return self.tournament.entries[0].name, self.tournament.entries[1].name

    def verdicts(self) -> list[dict[str, Any]]:
        """`delta` is A's lead, from `low` to `high`. `p_value` is one-tailed, for the leader."""
        return [
            {"task": name, "metric": task.metric}
            | {"a": task.scores[0].value, "b": task.scores[1].value, "delta": task.delta(0, 1)}
            | {"p_value": _p_of_leader(task), "verdict": task.verdict(0, 1)}
            | dict(zip(("low", "high"), task.delta_interval(0, 1) or (None, None), strict=True))
            for name, task in self.tournament.tasks.items()
        ]

    def scores(self) -> "DataFrame":
        """A row for each task, with the keys of `verdicts`."""
        return frame(
            self.verdicts(),
            ["task", "metric", "a", "b", "delta", "p_value", "verdict", "low", "high"],
        )

    def overall(self) -> dict[str, Any]:
        """One verdict on all tasks, by a two-tailed test of A's weighted mean lead."""
        if not (gap := self.tournament.overall_gap()):
            return {"verdict": UNTESTED, "delta": None, "interval": None, "p_value": None}
        verdict = DRAW if gap.p_value > ALPHA else A_WINS if gap.value > 0 else B_WINS
        return {
            "verdict": verdict,
            "delta": gap.value,
            "interval": gap.interval,
            "p_value": gap.p_value,
        }

    def summary(self) -> str:
        overall = self.overall()
        if overall["delta"] is None:
            return "Overall: untested, since no task has enough rows."
        lead, low, high = (number(x, sign="+") for x in (overall["delta"], *overall["interval"]))
        return (
            f"Overall: {overall['verdict']}. A's mean lead is {lead} points ({low} to {high}), "
            f"with a two-tailed p of {p_value(overall['p_value'])}."
        )

    @property
    def notes(self) -> list[str]:
        return self.tournament.notes()

    def as_dict(self) -> dict[str, Any]:
        """For each task the test of "A beats B", as `duel --json` prints it."""
        return {
            name: {
                "significant": task.beats(0, 1),
                "p_value": task.p_value(0, 1),
                "delta": task.delta(0, 1),
                "interval": task.delta_interval(0, 1),
                "verdict": task.verdict(0, 1),
            }
            | (
                {"delta_with_flagged": self.with_flagged.tasks[name].delta(0, 1)}
                if self.with_flagged
                else {}
            )
            for name, task in self.tournament.tasks.items()
        }

    def _shown(self) -> tuple[str, "DataFrame", list[str]]:
        return "A: {}, B: {}".format(*self.models), self.scores(), [*self.notes, self.summary()]


def _p_of_leader(task: TaskDuels) -> float | None:
    return task.p_value(1, 0) if (task.delta(0, 1) or 0) < 0 else task.p_value(0, 1)

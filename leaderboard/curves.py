"""Scores over the steps of a training."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from benczechmark.leaderboard.entries import Entry
from benczechmark.leaderboard.frames import Displayed, frame
from benczechmark.leaderboard.score_tables import COLUMNS, ScoreTable
from benczechmark.leaderboard.tournament import tournaments
from benczechmark.metrics.display import number, p_value
from benczechmark.metrics.duels import ALPHA
from benczechmark.metrics.overall import OverallGap
from benczechmark.utils.errors import UserError, some

if TYPE_CHECKING:
    from pandas import DataFrame

_UNNAMED = "training"
"""The series of all runs that got only a step, from `run --step`."""


@dataclass
class Curve:
    """One training's runs, in the order of their steps."""

    series: str
    runs: dict[int, Entry]

    @cached_property
    def table(self) -> ScoreTable:
        return ScoreTable(list(self.runs.values()))

    @cached_property
    def tests(self) -> dict[str, dict[str, Any]]:
        """The last step against the first and the best, each by one test over all tasks.

        The best is the one that the last trails most. Since it is picked among all earlier steps,
        its p-value is multiplied by their number.
        """
        *earlier, last = self.runs
        gaps = {step: gap for step in earlier if (gap := self._lead(last, step))}
        if earlier[0] not in gaps:
            return {}
        best = min(gaps, key=lambda step: gaps[step].value)
        first = _test(earlier[0], gaps[earlier[0]], 1)
        if gaps[best].value >= 0:
            return {"first": first, "best": _test(last, OverallGap(0.0, (0.0, 0.0), 1.0), 1)}
        return {"first": first, "best": _test(best, gaps[best], len(gaps))}

    def _lead(self, a: int, b: int) -> OverallGap | None:
        return tournaments([self.runs[a], self.runs[b]])[0].overall_gap()

    def summary(self) -> list[str]:
        last = max(self.runs)
        if not self.tests:
            return [f"{self.series}: untested, since no task has enough rows."]
        lines = []
        for name, test in self.tests.items():
            if name == "best" and test["step"] == self.tests["first"]["step"]:
                lines.append("The first step is the best.")
                continue
            lead, low, high = (number(x, sign="+") for x in (test["delta"], *test["interval"]))
            lines.append(
                f"Step {last} is the best."
                if test["step"] == last
                else f"Step {last} against the {name} (step {test['step']}): {test['verdict']}. "
                f"The change is {lead} points ({low} to {high}), "
                f"with a p of {p_value(test['p_value'])}."
            )
        return lines

    def records(self) -> list[dict[str, Any]]:
        steps = {entry.name: step for step, entry in self.runs.items()}
        return [
            {"series": self.series, "step": steps[r["model"]]} | r for r in self.table.records()
        ]


def _test(step: int, gap: OverallGap, tried: int) -> dict[str, Any]:
    corrected = min(gap.p_value * tried, 1.0)
    verdict = "no clear change" if corrected > ALPHA else "better" if gap.value > 0 else "worse"
    return {
        "step": step,
        "delta": gap.value,
        "interval": gap.interval,
        "p_value": corrected,
        "verdict": verdict,
    }


@dataclass(repr=False)
class Curves(Displayed):
    """A curve for each training that has runs at two steps or more."""

    curves: list[Curve]
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> "Curves":
        """Of two runs at one step, the newer counts. A curve has the tasks that its runs share."""
        series, passed_over = defaultdict[str, dict[int, Entry]](dict), []
        for entry in sorted(entries, key=lambda entry: entry.path.stat().st_mtime):
            if entry.card.step is None or not entry.tasks:
                passed_over.append(entry.name)
                continue
            runs = series[entry.card.series or _UNNAMED]
            passed_over += [runs[entry.card.step].name] if entry.card.step in runs else []
            runs[entry.card.step] = entry
        curves = [
            Curve(name, _on_shared_tasks(runs))
            for name, runs in sorted(series.items())
            if len(runs) > 1
        ]
        notes = [note for curve in curves for note in curve.table.notes]
        if passed_over and curves:
            notes.append(
                f"Left out, for lack of a step or for a newer run at it: {some(passed_over, 3)}."
            )
        return cls(curves, list(dict.fromkeys(notes)))

    def require_some(self) -> "Curves":
        if not self.curves:
            raise UserError(
                "A curve takes runs at two steps of one training. Evaluate its checkpoints, or "
                "give runs their step with `run --step N`."
            )
        return self

    def scores(self) -> "DataFrame":
        """A row for each step and task or mean of tasks, with its 95% interval."""
        return frame(
            (r for curve in self.curves for r in curve.records()), ["series", "step", *COLUMNS]
        )

    def as_dict(self) -> dict[str, Any]:
        return {c.series: {"scores": c.records(), "tests": c.tests} for c in self.curves}

    def _shown(self) -> tuple[str, "DataFrame", list[str]]:
        summaries = [line for curve in self.curves for line in curve.summary()]
        return "Learning curves", self.scores(), [*self.notes, *summaries]


def _on_shared_tasks(runs: dict[int, Entry]) -> dict[int, Entry]:
    shared = set.intersection(
        *({name.partition(":")[0] for name in e.tasks} for e in runs.values())
    )
    return {step: runs[step].only(lambda task, _: task in shared) for step in sorted(runs)}

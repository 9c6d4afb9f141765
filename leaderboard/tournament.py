"""Every model against every other, task by task."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benczechmark.catalogue.benchmark import CUSTOM_TASKS
from benczechmark.catalogue.index import catalogue
from benczechmark.catalogue.spec import CUSTOM
from benczechmark.leaderboard.comparing import require_comparable
from benczechmark.leaderboard.entries import Entry, TaskResult
from benczechmark.leaderboard.group_means import task_means
from benczechmark.leaderboard.task_duels import TaskDuels
from benczechmark.metrics.duels import Comparison, advantages
from benczechmark.metrics.overall import OverallGap, overall_gap, ranking_uncertainty
from benczechmark.metrics.registry import metric_of
from benczechmark.metrics.wins import (
    category_win_scores,
    overall_win_score,
    task_weights,
    task_win_scores,
)
from benczechmark.runs.goals import Effort
from benczechmark.runs.means import Mean
from benczechmark.runs.remarks import SAMPLE_NOTE, generate_notes
from benczechmark.runs.results import GENERATE
from benczechmark.utils.errors import UserError, some


@dataclass
class Standing:
    """Duel win scores, in percent."""

    name: str
    rank: int
    overall: float | None
    """`None` if no task could be tested."""
    categories: dict[str, float]
    tasks: dict[str, float]
    overall_interval: tuple[float, float] | None = None
    rank_range: tuple[int, int] | None = None


class Tournament:
    def __init__(self, entries: list[Entry], official: bool = False) -> None:
        """`official` takes the public leaderboard's tests, metrics and categories."""
        self.entries, self.official = entries, official
        results = _shared_results(entries, official)
        self.tasks = {name: TaskDuels.play(listed, official) for name, listed in results.items()}
        self.benchmark = next(iter(results.values()))[0].benchmark

    @property
    def title(self) -> str:
        extension = next(iter(self.tasks.values())).results[0].extension
        known = catalogue().benchmarks.get(self.benchmark, CUSTOM_TASKS)
        return extension.title if extension else known.manifest.title

    def entry(self, name: str) -> Entry:
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, Entry]:
        return {entry.name: entry for entry in self.entries}

    def means(self) -> dict[str, dict[str, Mean]]:
        """For each model, the benchmark's own means of the scores."""
        return self._means

    @cached_property
    def _means(self) -> dict[str, dict[str, Mean]]:
        releases = (r.protocol.get("release") for task in self.tasks.values() for r in task.results)
        release = next(filter(None, releases), None)
        scores = {name: task.all_scores for name, task in self.tasks.items()}
        return {
            entry.name: task_means({name: each[number] for name, each in scores.items()}, release)
            for number, entry in enumerate(self.entries)
        }

    @cached_property
    def tested(self) -> dict[str, Comparison]:
        """The tasks that count in win scores: those on which some model could beat another."""
        return {n: one for n, task in self.tasks.items() if (one := _if_tested(task.comparison))}

    @property
    def _category_of(self) -> dict[str, str]:
        return {name: self.tasks[name].category for name in self.tested}

    def effort(self, model: int) -> Effort:
        """The least on any task."""
        found = {task.results[model].effort for task in self.tasks.values()}
        return next(effort for effort in Effort if effort in found)

    def wins(self) -> np.ndarray:
        """[a, b] is the number of tasks on which a beats b."""
        none = np.zeros((len(self.entries), len(self.entries)), int)
        return sum((one.wins for one in self.tested.values()), none)

    def standings(self) -> list[Standing]:
        """Best first, with how sure each overall score and each rank is."""
        return self._standings

    @cached_property
    def _standings(self) -> list[Standing]:
        standings = self.plain_standings()
        if self.tested:
            sure = ranking_uncertainty(list(self.tested.values()), task_weights(self._category_of))
            for standing, ends, ranks in zip(standings, *(x.tolist() for x in sure), strict=True):
                standing.overall_interval, standing.rank_range = tuple(ends), tuple(ranks)
        return sorted(standings, key=lambda standing: (standing.rank, standing.name))

    def plain_standings(self) -> list[Standing]:
        """In the order of the entries, and without intervals."""
        if not any(task.comparison for task in self.tasks.values()):
            raise UserError("No shared task has a defined score. AUROC needs rows of every class.")
        wins = {name: task_win_scores(one.wins) for name, one in self.tested.items()}
        return self._standings_from(wins, self._category_of)

    def by_other_tests(self) -> list[Standing]:
        """As `plain_standings`. The duels are not kept, since a large field's take much memory."""
        wins, category_of = {}, {}
        for name, results in _shared_results(self.entries, not self.official).items():
            if tests := _if_tested(TaskDuels.play(results, not self.official).comparison):
                wins[name], category_of[name] = task_win_scores(tests.wins), results[0].category
        return self._standings_from(wins, category_of)

    def _standings_from(
        self, wins: dict[str, list[float]], category_of: dict[str, str]
    ) -> list[Standing]:
        standings = []
        for number, entry in enumerate(self.entries):
            tasks = {name: scores[number] for name, scores in wins.items()}
            categories = category_win_scores(tasks, category_of)
            overall = overall_win_score(categories) if categories else None
            standings.append(Standing(entry.name, 0, overall, categories, tasks))
        scores = np.array([standing.overall or 0 for standing in standings])
        for standing, ahead in zip(standings, (advantages(scores) < 0).sum(1), strict=True):
            standing.rank = 1 + int(ahead)
        return standings

    def overall_gap(self) -> OverallGap | None:
        """The first model's lead over the second, as a share of each metric's range."""
        if not self.tested:
            return None
        spans = [metric_of(self.tasks[name].metric).span for name in self.tested]
        weights = np.divide(task_weights(self._category_of), spans).tolist()
        return overall_gap(list(self.tested.values()), weights)

    def notes(self) -> list[str]:
        """What a reader must know before quoting these results."""
        notes = [note for entry in self.entries for note in entry.notes]
        results = {name: task.results for name, task in self.tasks.items()}
        if any(result.sample for listed in results.values() for result in listed):
            notes.append(SAMPLE_NOTE)
        shared = {name.partition(":")[0]: listed[0] for name, listed in results.items()}
        if in_text := any(result.protocol["protocol"] == GENERATE for result in shared.values()):
            notes += generate_notes({name: result.metric for name, result in shared.items()})
        for benchmark, count in Counter(result.benchmark for result in shared.values()).items():
            release = next(
                r.protocol.get("release") for r in shared.values() if r.benchmark == benchmark
            )
            specs = (
                catalogue().of(benchmark).values() if benchmark in catalogue().benchmarks else ()
            )
            total = sum(
                spec.releases.get(release or "", 1) > 0
                for spec in specs
                if not (in_text and spec.is_corpus)
            )
            if count < total:
                notes.append(f"Partial: the {count} of {total} tasks that all models share.")
        started = {name for entry in self.entries for name in [*entry.tasks, *entry.benchmarks]}
        for entry in self.entries:
            finished = {*entry.tasks, *(name.partition(":")[0] for name in entry.tasks)}
            if lacking := sorted(started - finished):
                notes.append(f"{entry.name} has not finished {some(lacking, 3)}.")
        listed = {
            "Only some of the rows were run": [
                name for name, listed in results.items() if any(r.limited for r in listed)
            ],
            "Run with less than full effort": [
                f"{entry.name} ({effort})"
                for number, entry in enumerate(self.entries)
                if (effort := self.effort(number)) is not Effort.FULL
            ],
            "The data differs in size from the benchmark's": [
                f"{name} ({listed[0].size_warning})"
                for name, listed in results.items()
                if listed[0].size_warning
            ],
            "Rows that a model has no score for are left out of its duels": [
                f"{name} ({task.left_out})" for name, task in self.tasks.items() if task.left_out
            ],
            "Answers were cut before they were finished": [
                f"{entry.name} ({count})"
                for number, entry in enumerate(self.entries)
                if (count := sum(listed[number].cut for listed in results.values()))
            ],
            "Left out, since the score is undefined, as AUROC is when a class has no row": [
                name for name, task in self.tasks.items() if not task.comparison
            ],
            "Untested and left out, since too few blocks of rows, or of a class, allow no win": [
                name
                for name, task in self.tasks.items()
                if task.comparison and name not in self.tested and len(self.entries) > 1
            ],
        }
        return notes + [f"{why}: {some(names, 3)}." for why, names in listed.items() if names]


def _if_tested(tests: Comparison | None) -> Comparison | None:
    return tests if tests and tests.is_tested[~np.eye(len(tests.gaps), dtype=bool)].any() else None


def _shared_results(entries: list[Entry], official: bool) -> dict[str, list[TaskResult]]:
    """Of the tasks that all have finished, which must be comparable."""
    held = [entry.official_tasks if official else entry.tasks for entry in entries]
    shared = sorted(set(held[0]).intersection(*held))
    if not shared:
        listed = some(f"{e.name} has {len(tasks)}" for e, tasks in zip(entries, held, strict=True))
        raise UserError(
            f"The models share no finished task ({listed}). Run the same tasks, and grade or "
            "judge them alike."
        )
    # A task needs its judge's name only if it has several.
    count = Counter(name.partition(":")[0] for name in shared)
    titles = {name: task if count[task := name.partition(":")[0]] == 1 else name for name in shared}
    results = {title: [tasks[name] for tasks in held] for name, title in titles.items()}
    require_comparable([entry.name for entry in entries], results)
    return results


def tournaments(entries: list[Entry], official: bool = False) -> list[Tournament]:
    """One for each benchmark that all entries have, since an overall score is a benchmark's own."""
    held = [entry.official_tasks if official else entry.tasks for entry in entries]
    shared = {held[0][name].benchmark for name in set(held[0]).intersection(*held)}
    order = dict.fromkeys([*catalogue().benchmarks, *sorted(shared - {CUSTOM}), CUSTOM])

    def of(benchmark: str) -> Tournament:
        return Tournament(
            [entry.only(lambda _, its: its == benchmark) for entry in entries], official
        )

    # With none, the attempt says why.
    return [of(benchmark) for benchmark in order if benchmark in shared] or [
        Tournament(entries, official)
    ]

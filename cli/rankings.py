"""Prints rankings and duels."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from benczechmark.cli.output import print_notes, print_table, short
from benczechmark.leaderboard.group_means import group_title
from benczechmark.leaderboard.ranking_views import Duel, Ranking
from benczechmark.leaderboard.task_duels import A_WINS, B_WINS, DRAW, UNTESTED
from benczechmark.leaderboard.tournament import Standing, Tournament
from benczechmark.metrics.display import interval, number, p_value
from benczechmark.runs.model_cards import show_size
from benczechmark.utils.errors import some

_MOST_COLUMNS = 6
"""Of models, in tables that have a column for each."""


def print_duel(duel: Duel) -> None:
    rows = [
        [
            short(task["task"]),
            metric := task["metric"],
            number(task["a"], metric),
            number(task["b"], metric),
            number(task["delta"], metric, sign="+"),
            interval(None if task["low"] is None else (task["low"], task["high"]), metric, "+"),
            p_value(task["p_value"]),
            task["verdict"],
        ]
        for task in duel.verdicts()
    ]
    print_notes(f"{side}: {name}" for side, name in zip("AB", duel.models, strict=True))
    header = ["Task", "Metric", "A", "B", "A's lead", "95% interval", "p", "Verdict"]
    print_table(header, rows, left={0, 1, 7})
    count = Counter(row[-1] for row in rows)
    tally = f"A wins {count[A_WINS]}, B wins {count[B_WINS]}, {count[DRAW]} drawn"
    tally += f", {count[UNTESTED]} untested" if count[UNTESTED] else ""
    print(f"\n{tally}. p is one-tailed, for the side that leads.")
    _print_shifts(duel.shifts())


def print_ranking(ranking: Ranking) -> None:
    played = ranking.tournaments
    whole = {one.benchmark: one.plain_standings() for one in ranking.with_flagged}
    for tournament in played:
        if len(played) > 1:
            print(f"{tournament.title}:" if tournament is played[0] else f"\n{tournament.title}:")
        _print_standings(tournament, whole.get(tournament.benchmark, []))
        _print_by_model(tournament)
        print_notes(tournament.notes())
    _print_shifts(ranking.shifts())
    print_notes(ranking.placings())


def _print_standings(tournament: Tournament, with_flagged: Sequence[Standing]) -> None:
    """A column that is empty throughout is left out."""
    means, before = tournament.means(), {one.name: _percent(one.overall) for one in with_flagged}
    rows = []
    for standing in tournament.standings():
        card, overall = (
            tournament.entry(standing.name).card,
            means[standing.name].get(tournament.benchmark),
        )
        score = overall and overall.metrics.get("score")
        rows.append(
            {
                "#": str(standing.rank),
                "Model": standing.name,
                "Size": show_size(card.parameters),
                "Type": card.type or "",
                "Win score": _percent(standing.overall),
                "95% interval": " to ".join(map(_percent, standing.overall_interval or ())),
                "Rank range": " to ".join(map(str, dict.fromkeys(standing.rank_range or ()))),
                "With flagged rows": before.get(standing.name, ""),
                "Mean score": number(score.value) if score else "",
            }
        )
    header = [title for title in rows[0] if any(row[title] for row in rows)]
    texts = {at for at, title in enumerate(header) if title in ("Model", "Type")}
    print_table(header, ([row[title] for title in header] for row in rows), texts)
    tests = "leaderboard's" if tournament.official else "default"
    print(f"\nThe win score is the percentage of opponents beaten, by the {tests} tests.")


def _print_by_model(tournament: Tournament) -> None:
    """Beside published models, the user's own come first."""
    standings, means = tournament.standings(), tournament.means()
    shown = sorted(standings, key=lambda one: tournament.entry(one.name).is_published)[
        :_MOST_COLUMNS
    ]
    names = [one.name for one in shown]
    undecided = [
        name for name in shown[0].categories if not any(s.categories[name] for s in standings)
    ]
    wins = [
        [name, *(_percent(one.categories[name]) for one in shown)]
        for name in shown[0].categories
        if name not in undecided
    ]
    scores = [
        [group_title(group), metric, mean.coverage(metric)]
        + [number(means[name][group].metrics[metric].value, metric) for name in names]
        for group, mean in means[names[0]].items()
        for metric in mean.headline
    ]
    numbers = [[e.name for e in tournament.entries].index(name) for name in names]
    parts = [
        [short(name), task.metric, tag]
        + [
            number(task.results[at].parts[tag].value, task.metric)
            if tag in task.results[at].parts
            else ""
            for at in numbers
        ]
        for name, task in tournament.tasks.items()
        for tag in task.results[0].parts
    ]
    tables = [
        (["Win score in"], wins),
        (["Mean", "Metric", "Tasks"], scores),
        (["Task", "Metric", "Rows with"], parts),
    ]
    for header, lines in tables:
        if lines:
            print()
            print_table([*header, *names], lines, left=set(range(len(header))))
    print()
    print_notes([f"No model beats another in {some(undecided, 9)}."] if undecided else [])
    if len(shown) < len(standings):
        print(f"These show {len(shown)} of {len(standings)} models. --csv and --html have all.")


def _print_shifts(shifts: Sequence[Mapping[str, Any]]) -> None:
    by_task = defaultdict(list)
    for shift in shifts:
        by_task[shift["task"]].append(shift)
    lines = [
        [short(task), str(one["left_out"]), one["model"]]
        + [
            number(one[key], one["metric"], sign)
            for key, sign in (("with", ""), ("without", ""), ("moved", "+"))
        ]
        for task, listed in by_task.items()
        for one in sorted(listed, key=lambda one: -abs(one["moved"] or 0))[:2]
    ]
    if lines:
        print("\nWithout the contaminated rows, for the two models that move most on each task:")
        print_table(["Task", "Rows out", "Model", "With", "Without", "Move"], lines, left={0, 2})


def _percent(value: float | None) -> str:
    return UNTESTED if value is None else number(value / 100)

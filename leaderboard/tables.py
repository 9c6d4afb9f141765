"""A tournament as tables: for JSON, for CSV, and for the report."""

import csv
from typing import Any, TextIO

from benczechmark.leaderboard.tournament import Tournament
from benczechmark.metrics.registry import metric_of
from benczechmark.utils.errors import UserError


def ranking(tournament: Tournament) -> dict[str, Any]:
    """`docs/leaderboard.md` describes the keys. Models come best first."""
    entries, standings = tournament.entries, tournament.standings()
    numbers = {entry.name: number for number, entry in enumerate(entries)}
    wins = tournament.wins().tolist()
    try:
        other = {s.name: s for s in tournament.by_other_tests()}
    except UserError:  # The results may lack a metric that only the other tests need.
        other = {}
    models, means = [], tournament.means()
    for standing in standings:
        number, rival = numbers[standing.name], other.get(standing.name)
        tasks = tournament.tasks.items()
        models.append(
            vars(standing)
            | {
                "effort": tournament.effort(number),
                "parameters": entries[number].card.parameters,
                "type": entries[number].card.type,
                "published": entries[number].is_published,
                "parts": {
                    name: {tag: score._asdict() for tag, score in parts.items()}
                    for name, task in tasks
                    if (parts := task.results[number].parts)
                },
                "scores": {name: task.scores[number]._asdict() for name, task in tasks},
                "prompt_variance": {name: task.results[number].variance for name, task in tasks},
                "wins": {s.name: wins[number][numbers[s.name]] for s in standings},
                "means": {name: mean.as_dict() for name, mean in means[standing.name].items()},
                "other_tests": rival and {"rank": rival.rank, "overall": rival.overall},
            }
        )
    return {
        "benchmark": tournament.title,
        "tests": "official" if tournament.official else "default",
        "notes": tournament.notes(),
        "tasks": {
            name: {"category": t.category, "metric": t.metric, "tested": name in tournament.tested}
            | max((r.baselines for r in t.results), key=any)._asdict()
            for name, t in tournament.tasks.items()
        },
        "metrics": {
            t.metric: {"percent": metric.percent, "higher_is_better": metric.higher_is_better}
            for t in tournament.tasks.values()
            for metric in [metric_of(t.metric)]
        },
        "models": models,
    }


def write_csv(tables: dict[str, Any], file: TextIO) -> None:
    """One row per model, with the values of `ranking` side by side."""
    rows = [_flatten(model) for model in tables["models"]]
    writer = csv.DictWriter(file, rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)


def _flatten(model: dict[str, Any]) -> dict[str, Any]:
    row = {"name": as_text(model["name"]), "rank": model["rank"], "overall": model["overall"]}
    row |= {as_text(name): score for name, score in model["categories"].items()} | model["tasks"]
    for task, score in model["scores"].items():
        low, high = score["interval"] or (None, None)
        row |= {f"score:{task}": score["value"], f"low:{task}": low, f"high:{task}": high}
    for group, mean in model["means"].items():
        row |= {f"mean:{group}:{name}": score["value"] for name, score in mean["metrics"].items()}
    for key in ("prompt_variance", "wins", "other_tests"):
        row |= {f"{key}:{name}": value for name, value in (model[key] or {}).items()}
    for name, ends in [("overall", model["overall_interval"]), ("rank", model["rank_range"])]:
        row[f"{name}_low"], row[f"{name}_high"] = ends or (None, None)
    row |= {
        "effort": model["effort"],
        "parameters": model["parameters"],
        "type": as_text(model["type"] or ""),
    }
    for task, parts in model["parts"].items():
        row |= {f"score:{task}:{tag}": score["value"] for tag, score in parts.items()}
    return row | {
        f"with_flagged:{key}": value for key, value in model.get("with_flagged", {}).items()
    }


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell

"""The report: one HTML page that needs no network."""

import base64
import hashlib
import html
import zlib
from pathlib import Path
from string import Template
from typing import Any

import msgspec
import numpy as np

from benczechmark.catalogue.index import catalogue
from benczechmark.leaderboard.disagreements import Describer, disagreements
from benczechmark.leaderboard.score_tables import MEAN, Line, ScoreTable
from benczechmark.leaderboard.tournament import Tournament
from benczechmark.metrics.display import decimals, explanation, metric_title
from benczechmark.metrics.duels import ALPHA
from benczechmark.metrics.registry import metric_of
from benczechmark.runs.model_cards import show_size

_PAGE = Path(__file__).with_name("page")
_SCRIPTS = ("data.js", "tables.js", "charts.js", "sections.js", "address.js")
_EXAMPLE_ANSWERS = 1200  # In each task, from all models together.

P_VALUES = [
    *(n / 10_000 for n in range(1, 101)),
    *(n / 1000 for n in range(11, 101)),
    *(n / 100 for n in range(11, 51)),
    *(n / 10 for n in range(6, 11)),
]
"""A p-value is stored in a byte, as the next of these. Rounding up keeps each verdict."""


def render_report(
    tournament: Tournament, tables: dict[str, Any], describe: Describer | None = None
) -> str:
    """`tables` is the tournament's `ranking`. The page's script puts all text in as text.

    Without `describe`, the page holds no text of any dataset.
    """
    numbers = {entry.name: number for number, entry in enumerate(tournament.entries)}
    order = [numbers[model["name"]] for model in tables["models"]]
    scores, most = ScoreTable.of(tournament), max(_EXAMPLE_ANSWERS // len(order), 2)
    means = [line for line in scores.summary_lines() if line.level == MEAN]
    metrics = {line.metric for line in scores.lines}
    signatures = scores.signatures()
    content = {
        **{key: tables[key] for key in ("benchmark", "tests", "notes")},
        "alpha": ALPHA,
        "has_text": bool(describe),
        "tasks": [
            tables["tasks"][name]
            | {"name": name, "title": getattr(catalogue().tasks.get(name), "title", name)}
            | {"examples": disagreements(name, [task.results[at] for at in order], describe, most)}
            for name, task in tournament.tasks.items()
        ],
        "means": [{"title": line.title, "metric": line.metric} for line in means],
        "metrics": {name: _metric(name) for name in sorted(metrics)},
        "models": [
            _model(model, scores, means) | {"signature": signatures[model["name"]]}
            for model in tables["models"]
        ],
        "p_values": P_VALUES,
        "duels": base64.b64encode(zlib.compress(packed_duels(tournament, order))).decode(),
        "figures": _figures(scores),
    }
    page, style, *scripts = (
        (_PAGE / name).read_text(encoding="utf-8") for name in ("page.html", "page.css", *_SCRIPTS)
    )
    script = "\n".join(scripts)
    return Template(page).substitute(
        title=html.escape(tournament.title),
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=msgspec.json.encode(content).decode().replace("<", "\\u003c"),
    )


def packed_duels(tournament: Tournament, order: list[int]) -> bytes:
    """For each task, two bytes for each pair a < b: first all p-values, then all leaders.

    The first is the leader's place in `P_VALUES`, or 255 if untested. The second is 1 if b leads.
    """
    a, b = (np.take(order, side) for side in np.triu_indices(len(order), 1))
    planes = []
    for name in tournament.tasks:
        levels, b_leads = np.full(len(a), 255), np.zeros(len(a), dtype=np.bool_)
        if tests := tournament.tested.get(name):
            own, other = tests.p_values[a, b], tests.p_values[b, a]
            rounded = np.searchsorted(P_VALUES, np.fmin(np.fmin(own, other), 1))
            levels, b_leads = np.where(tests.is_tested[a, b], rounded, 255), other < own
        planes += [levels.astype(np.uint8).tobytes(), b_leads.astype(np.uint8).tobytes()]
    return b"".join(planes)


def _metric(name: str) -> dict[str, Any]:
    metric = metric_of(name)
    traits = {"percent": metric.percent, "higher_is_better": metric.higher_is_better}
    return traits | {
        "title": metric_title(name),
        "decimals": decimals(name),
        "about": explanation(name),
    }


def _model(model: dict[str, Any], scores: ScoreTable, means: list[Line]) -> dict[str, Any]:
    """What belongs to tasks is listed in their order, which spares repeating their names."""
    kept = ("name", "rank", "rank_range", "overall", "overall_interval", "categories", "type")
    tasks = model["scores"]
    return {key: model[key] for key in (*kept, "parameters", "other_tests")} | {
        "size": show_size(model["parameters"]),
        "with_flagged": model.get("with_flagged"),
        "scores": [_brief(**score) for score in tasks.values()],
        "wins": [_rounded(model["tasks"].get(task)) for task in tasks],
        "variances": [_rounded(model["prompt_variance"][task]) for task in tasks],
        "means": [
            _brief(*scores.lines[line].get(model["name"], (None, None, None))) for line in means
        ],
        "parts": {
            task: {tag: _brief(**score) for tag, score in parts.items()}
            for task, parts in model["parts"].items()
        },
    }


def _brief(value: float | None, stderr: float | None, interval: Any) -> list[float | None]:
    return [_rounded(one) for one in (value, *(interval or ()))]


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 7)


def _figures(scores: ScoreTable) -> dict[str, str]:
    """The page draws the categories itself, with the chosen models marked."""
    from benczechmark.leaderboard.figures import FIGURES, rendered, styled

    with styled():
        drawn = (
            (name, draw(scores)) for name, (draw, _) in FIGURES.items() if name != "categories"
        )
        return {name: rendered(figure, "svg").decode() for name, figure in drawn if figure}

"""Figures for a paper. Each function draws one, or gives `None` if the results allow none."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from benczechmark.leaderboard.curves import Curve, Curves
from benczechmark.leaderboard.score_tables import MEAN, TASK, Line, ScoreTable
from benczechmark.metrics import Estimate
from benczechmark.metrics.display import metric_title, scaled
from benczechmark.metrics.registry import metric_of
from benczechmark.runs.means import PERPLEXITY
from benczechmark.runs.model_cards import show_size
from benczechmark.utils.errors import UserError
from benczechmark.utils.files import write_whole
from benczechmark.utils.notes import printable

MOST_MODELS = 60
"""A figure that names its models shows the best so many."""
_MOST_TASKS, _MOST_LABELS, _FEWEST_TO_CORRELATE = 80, 15, 4
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "text.parse_math": False,  # A dollar sign in a name is no formula.
    "svg.fonttype": "none",
    "svg.hashsalt": "benczechmark",
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def styled() -> AbstractContextManager[Any]:
    return matplotlib.rc_context(_STYLE)


def rendered(figure: Figure, form: str) -> bytes:
    """Without a date, so that the same results give the same file."""
    undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(form)
    figure.savefig(file := BytesIO(), format=form, metadata=undated, dpi=200)
    return file.getvalue()


def save_curves(curves: Curves, path: Path, by_task: bool) -> None:
    if (form := path.suffix.lower()[1:]) not in ("pdf", "svg", "png"):
        raise UserError(f"{path} must end in .pdf, .svg or .png. Rename it.")
    with styled():
        write_whole(path, rendered(draw_curves(curves.curves, by_task), form))


def save_figures(table: ScoreTable, folder: Path) -> tuple[list[str], list[str]]:
    """Writes each as PDF and SVG. Returns those that were drawn, and what the others lack."""
    drawn, lacking = [], []
    with styled():
        for name, (draw, needs) in FIGURES.items():
            if figure := draw(table):
                for form in ("pdf", "svg"):
                    write_whole(folder / f"{name}.{form}", rendered(figure, form))
                drawn.append(name)
            else:
                lacking.append(f"{name} ({needs})")
    return drawn, lacking


def _panels(count: int, width: float, height: float, **shared: bool) -> tuple[Figure, list[Axes]]:
    columns = min(count, 4 if count < 20 else 6)
    rows = math.ceil(count / columns)
    figure = Figure((width * columns + 2, height * rows + 0.3), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)  # type: ignore[call-overload]
    for unused in axes[count:]:
        unused.remove()
    return figure, axes[:count]


def _label(name: str) -> str:
    """Names differ at their ends, so a long one loses its start."""
    return printable(name if len(name) <= 45 else f"…{name[-44:]}")


def _with_intervals(scores: Iterable[Estimate | None], metric: str) -> np.ndarray:
    """Three rows: the value, and the two ends."""
    listed = [
        [one.value, *(one.interval or (one.value, one.value))] if one else [None] * 3
        for one in scores
    ]
    return scaled(np.array(listed, float).T, metric)


def _set_scale(axis: Any, set_scale: Callable[[str], None], metric: str) -> None:
    axis.set_label_text(metric_title(metric))
    if metric == PERPLEXITY:
        set_scale("log")
        plain = FuncFormatter(lambda value, _: f"{value:,.6g}")
        axis.set_major_formatter(plain)
        low, high = axis.get_view_interval()
        axis.set_minor_formatter(plain if high < 3 * low else NullFormatter())


def draw_categories(table: ScoreTable) -> Figure:
    lines, models = table.summary_lines()[:_MOST_TASKS], table.best_first()[:MOST_MODELS]
    figure, panels = _panels(len(lines), 2.1, 0.8 + 0.16 * len(models), sharey=True)
    for axes, line in zip(panels, lines, strict=True):
        value, low, high = _with_intervals(map(table.lines[line].get, models), line.metric)
        axes.hlines(range(len(models)), low, high, alpha=0.5)
        axes.plot(value, range(len(models)), "o", markersize=3.5)
        axes.set_title(_label(line.title))
        axes.grid(axis="y", alpha=0.2)
        _set_scale(axes.xaxis, axes.set_xscale, line.metric)
    panels[0].set_yticks(range(len(models)), map(_label, models))
    panels[0].set_ylim(len(models) - 0.4, -0.6)
    return figure


def draw_sizes(table: ScoreTable) -> Figure | None:
    line = table.summary_lines()[0]
    sized = [e for e in table.entries if e.card.parameters and e.name in table.lines[line]]
    if len({entry.card.parameters for entry in sized}) < 2:
        return None
    figure = Figure((6.5, 4), layout="constrained")
    axes = figure.subplots()
    for kind in dict.fromkeys(entry.card.type for entry in sized):
        own = [entry for entry in sized if entry.card.type == kind]
        value, low, high = _with_intervals((table.lines[line][e.name] for e in own), line.metric)
        sizes = np.array([entry.card.parameters for entry in own], float)
        (dots,) = axes.plot(sizes, value, "o", markersize=4, label=_label(kind or "type unknown"))
        axes.vlines(sizes, low, high, color=dots.get_color(), alpha=0.5)
        for entry, place in zip(own, zip(sizes, value, strict=True), strict=True):
            if len(sized) <= _MOST_LABELS:
                axes.annotate(_label(entry.name), place, (4, 2), textcoords="offset points", size=6)
    axes.set(xscale="log", xlabel="Parameters", title=_label(line.title))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: show_size(round(value))))
    axes.xaxis.set_minor_formatter(NullFormatter())
    _set_scale(axes.yaxis, axes.set_yscale, line.metric)
    axes.legend(frameon=False)
    return figure


def _task_matrix(table: ScoreTable, models: Sequence[str]) -> tuple[list[Line], np.ndarray]:
    """Models × tasks, with higher as better, and perplexity in its logarithm."""
    lines = [line for line in table.lines if line.level == TASK][:_MOST_TASKS]
    columns = []
    for line in lines:
        values = _with_intervals(map(table.lines[line].get, models), line.metric)[0]
        sign = 1 if metric_of(line.metric).higher_is_better else -1
        columns.append(sign * (np.log(values) if line.metric == PERPLEXITY else values))
    return lines, np.ma.masked_invalid(np.column_stack(columns))


def draw_heatmap(table: ScoreTable) -> Figure | None:
    if len(models := table.best_first()[:MOST_MODELS]) < 2:
        return None
    lines, values = _task_matrix(table, models)
    shares = (values - values.min(0)) / np.ma.masked_equal(values.max(0) - values.min(0), 0)
    meaning = "From the task's worst score (0) to its best (1)"
    return _grid(shares, models, [line.title for line in lines], meaning, cmap="viridis", vmin=0)


def draw_correlations(table: ScoreTable) -> Figure | None:
    import pandas

    if len(table.models) < _FEWEST_TO_CORRELATE:
        return None
    lines, values = _task_matrix(table, table.models)
    if len(titles := [line.title for line in lines]) < 2:
        return None
    found = pandas.DataFrame(values).corr("spearman", _FEWEST_TO_CORRELATE).to_numpy()
    meaning = f"Spearman's correlation over {len(table.models)} models"
    return _grid(np.ma.masked_invalid(found), titles, titles, meaning, cmap="RdBu", vmin=-1)


def _grid(
    cells: np.ndarray, rows: Sequence[str], columns: Sequence[str], meaning: str, **colours: Any
) -> Figure:
    figure = Figure((4.5 + 0.16 * len(columns), 3.2 + 0.16 * len(rows)), layout="constrained")
    axes = figure.subplots()
    mesh = axes.pcolormesh(cells, vmax=1, **colours)
    axes.set_xticks(np.arange(len(columns)) + 0.5, map(_label, columns), rotation=90)
    axes.set_yticks(np.arange(len(rows)) + 0.5, map(_label, rows))
    axes.invert_yaxis()
    bar: Any = figure.colorbar(mesh, label=meaning, location="top", shrink=0.5, aspect=30)
    bar.solids.set(rasterized=False, edgecolor="face")
    return figure


def draw_curves(curves: Sequence[Curve], by_task: bool = False) -> Figure:
    every = (c.table.summary_lines(TASK if by_task else MEAN) for c in curves)
    lines = list(dict.fromkeys(line for own in every for line in own))[:_MOST_TASKS]
    figure, panels = _panels(len(lines), 2.3, 2)
    for axes, line in zip(panels, lines, strict=True):
        for number, curve in enumerate(curves):
            scores = map(curve.table.lines.get(line, {}).get, curve.table.models)
            value, low, high = _with_intervals(scores, line.metric)
            steps, colour = list(curve.runs), f"C{number}"
            axes.plot(steps, value, "o-", color=colour, markersize=3)
            axes.fill_between(steps, low, high, color=colour, alpha=0.2, linewidth=0)
        axes.set(title=_label(line.title), xlabel="Step")
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        _set_scale(axes.yaxis, axes.set_yscale, line.metric)
    names = [_label(curve.series) for curve in curves]
    figure.legend(panels[0].lines, names, loc="outside upper center", ncols=4, frameon=False)
    return figure


def _draw_curves_of(table: ScoreTable) -> Figure | None:
    return draw_curves(curves) if (curves := Curves.of(table.entries).curves) else None


FIGURES: dict[str, tuple[Callable[[ScoreTable], Figure | None], str]] = {
    "categories": (draw_categories, ""),
    "size": (draw_sizes, "models of two known sizes"),
    "curves": (_draw_curves_of, "two steps of one training"),
    "heatmap": (draw_heatmap, "two models"),
    "correlations": (draw_correlations, "four models and two tasks"),
}
"""Each with what it needs."""

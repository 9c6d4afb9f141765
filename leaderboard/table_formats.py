"""Writes a table of scores as CSV, Markdown or LaTeX. Names stay text in each."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from benczechmark.leaderboard.score_tables import COLUMNS, MEAN, Line, ScoreTable
from benczechmark.leaderboard.tables import as_text
from benczechmark.metrics.display import interval, metric_title, number
from benczechmark.utils.notes import printable

LEGEND = "Each score has its 95% interval in brackets."
_LATEX_COLUMNS = 3
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*-',!?"},  # They would join a neighbour.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\textquotedbl{}",
}


class Cell(NamedTuple):
    value: str = ""
    interval: str = ""
    is_best: bool = False


@dataclass
class Grid:
    """Scores laid out for reading: a column for each model, or for each line if those are fewer."""

    corner: list[str]
    columns: list[str]
    rows: list[tuple[list[str], list[Cell]]]
    first_mean: int | None = None

    @classmethod
    def of(cls, table: ScoreTable, levels: Sequence[str]) -> "Grid":
        lines, models = table.lines_at(levels), table.best_first()
        cells = [_cells(table, line, models) for line in lines]
        if len(models) > len(lines):
            titles = [f"{line.title}, {metric_title(line.metric)}" for line in lines]
            by_model = zip(models, zip(*cells, strict=True), strict=True)
            return cls(["Model"], titles, [([model], list(own)) for model, own in by_model])
        labels = ([line.title, metric_title(line.metric)] for line in lines)
        first_mean = next((at for at, line in enumerate(lines) if line.level == MEAN), None)
        return cls(
            ["Task or mean", "Metric"], models, [*zip(labels, cells, strict=True)], first_mean
        )

    def split(self, most: int) -> Iterator["Grid"]:
        for start in range(0, len(self.columns), most):
            rows = [(labels, cells[start : start + most]) for labels, cells in self.rows]
            yield Grid(self.corner, self.columns[start : start + most], rows, self.first_mean)


def _cells(table: ScoreTable, line: Line, models: Sequence[str]) -> list[Cell]:
    best, scores = table.best(line), table.lines[line]
    return [
        Cell(
            number(one.value, line.metric),
            interval(one.interval, line.metric) if one.interval else "",
            model in best,
        )
        if (one := scores.get(model))
        else Cell()
        for model in models
    ]


def as_csv(table: ScoreTable, levels: Sequence[str]) -> str:
    writer = csv.DictWriter(text := io.StringIO(), COLUMNS, lineterminator="\n")
    writer.writeheader()
    for record in table.records(levels):
        writer.writerow({k: as_text(v) if isinstance(v, str) else v for k, v in record.items()})
    return text.getvalue()


def as_markdown(table: ScoreTable, levels: Sequence[str]) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))

    def shown(cell: Cell) -> str:
        value = f"**{cell.value}**" if cell.is_best else cell.value
        return value + (f" ({cell.interval})" if cell.interval else "")

    grid = Grid.of(table, levels)
    rows = [
        map(escaped, [*grid.corner, *grid.columns]),
        ["---"] * len(grid.corner) + ["---:"] * len(grid.columns),
        *([*map(escaped, labels), *map(shown, cells)] for labels, cells in grid.rows),
    ]
    notes = " ".join(map(escaped, [LEGEND, *table.notes]))
    return "".join(f"| {' | '.join(row)} |\n" for row in rows) + f"\n{notes}\n"


def as_latex(table: ScoreTable, levels: Sequence[str]) -> str:
    """Tables that fit the width of `article`, and may go on over pages."""
    needs = r"% Needs \usepackage{array,booktabs,longtable} and \usepackage[T1]{fontenc}."
    signatures = (
        f"% {printable(model)}: {printable(line)}" for model, line in table.signatures().items()
    )
    caption = latex_text(" ".join([LEGEND, *table.notes]))
    parts = (_longtable(grid, caption) for grid in Grid.of(table, levels).split(_LATEX_COLUMNS))
    return "\n".join([needs, *signatures, *itertools.chain(*parts)]) + "\n"


def _longtable(grid: Grid, caption: str) -> Iterator[str]:
    def column(side: str, share: float) -> str:
        return rf">{{\{side}\arraybackslash}}p{{{share}\linewidth}}"

    def shown(cell: Cell) -> str:
        value = rf"\textbf{{{cell.value}}}" if cell.is_best else cell.value
        return value + (rf" \mbox{{\tiny({cell.interval})}}" if cell.interval else "")

    shares = [0.22, 0.13] if len(grid.corner) > 1 else [0.36]
    layout = "".join(column("raggedright", share) for share in shares)
    layout += column("raggedleft", 0.19) * len(grid.columns)
    header = " & ".join(map(latex_text, [*grid.corner, *grid.columns]))
    yield rf"{{\scriptsize\setlength{{\tabcolsep}}{{3pt}}\begin{{longtable}}{{@{{}}{layout}@{{}}}}"
    yield rf"\caption[Scores]{{{caption}}}\\"
    yield from (rf"\toprule {header} \\ \midrule\{end}" for end in ("endfirsthead", "endhead"))
    for at, (labels, cells) in enumerate(grid.rows):
        rule = r"\midrule " if at and at == grid.first_mean else ""
        yield rule + " & ".join([*map(latex_text, labels), *map(shown, cells)]) + r" \\"
    yield r"\bottomrule\end{longtable}}"


def latex_text(text: str) -> str:
    """pdfLaTeX knows the Latin letters of Europe. Any other character is written as its number."""

    def escaped(character: str) -> str:
        is_latin = character < "\u0180" and unicodedata.normalize("NFD", character)[0].isascii()
        if not (is_latin or character in "ßłŁđĐøØæÆ"):
            return rf"(U+{ord(character):04X})\allowbreak{{}}"
        return _LATEX.get(character, character) + (r"\allowbreak{}" if character in "/_-" else "")

    return "".join(map(escaped, printable(text)))

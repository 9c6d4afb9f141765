import sys
from argparse import Namespace

from benczechmark import api
from benczechmark.cli.output import print_json, print_notes, print_table
from benczechmark.leaderboard.citations import bibtex
from benczechmark.leaderboard.score_tables import MEAN, PART, TASK, ScoreTable
from benczechmark.leaderboard.table_formats import LEGEND, Cell, Grid, as_csv, as_latex, as_markdown
from benczechmark.utils.errors import some
from benczechmark.utils.notes import say
from benczechmark.utils.workers import reading_workers

_LEVELS = {"task": [TASK], "category": [MEAN], "all": [TASK, PART, MEAN]}
_WRITERS = {"csv": as_csv, "markdown": as_markdown, "latex": as_latex}
_COLUMNS = 4


def main(flags: Namespace) -> None:
    table = api.table(flags.paths, tasks=flags.tasks, workers=reading_workers())
    is_data = flags.format in ("csv", "json")
    levels = _LEVELS[flags.by or ("task" if is_data else "all")]
    if flags.format == "json":
        print_json(table.records(levels))
    elif flags.format == "bibtex":
        print(
            bibtex(name.partition(":")[0] for entry in table.entries for name in entry.tasks),
            end="",
        )
    elif flags.format in _WRITERS:
        sys.stdout.write(_WRITERS[flags.format](table, levels))
    else:
        _print_grid(table, levels)
    say(table.notes if is_data else [])
    if flags.figures:
        from benczechmark.leaderboard.figures import save_figures

        drawn, lacking = save_figures(table, flags.figures)
        say([f"The figures are in {flags.figures}, as PDF and SVG: {some(drawn)}."])
        say([f"Not drawn, for lack of what they need: {some(lacking)}."] if lacking else [])


def _print_grid(table: ScoreTable, levels: list[str]) -> None:
    def shown(cell: Cell) -> str:
        return (
            ("*" if cell.is_best else "")
            + cell.value
            + (f" ({cell.interval})" if cell.interval else "")
        )

    for grid in Grid.of(table, levels).split(_COLUMNS):
        rows = ([*labels, *map(shown, cells)] for labels, cells in grid.rows)
        print_table([*grid.corner, *grid.columns], rows, left=set(range(len(grid.corner))))
        print()
    marks = " * marks the best." if any(map(table.best, table.lines)) else ""
    print_notes([LEGEND + marks, *table.notes])
    print_notes(f"Signature of {model}: {line}" for model, line in table.signatures().items())

from argparse import Namespace

from benczechmark import api
from benczechmark.cli.output import print_json, print_notes, print_table
from benczechmark.leaderboard.curves import Curve
from benczechmark.leaderboard.score_tables import MEAN, TASK
from benczechmark.metrics.display import with_interval

_MOST_COLUMNS = 5


def main(flags: Namespace) -> None:
    curves = api.curves(flags.paths, tasks=flags.tasks)
    if flags.figure:
        from benczechmark.leaderboard.figures import save_curves

        save_curves(curves, flags.figure, flags.by_task)
    if flags.json:
        print_json(curves.as_dict())
    for curve in [] if flags.json else curves.curves:
        _print_curve(curve, flags.by_task)
    drawn = [f"The figure is in {flags.figure}."] if flags.figure else []
    print_notes([*curves.notes, *drawn], beside_data=flags.json)


def _print_curve(curve: Curve, by_task: bool) -> None:
    """Of many steps, some evenly spaced ones. JSON and the figure have all."""
    steps, table = list(curve.runs), curve.table
    places = {round(n * (len(steps) - 1) / (_MOST_COLUMNS - 1)) for n in range(_MOST_COLUMNS)}
    shown = {steps[at]: curve.runs[steps[at]].name for at in sorted(places)}
    rows = [
        [line.title, line.metric]
        + [
            with_interval(scores[name], line.metric) if name in scores else ""
            for name in shown.values()
        ]
        for line in table.summary_lines(TASK if by_task else MEAN)
        for scores in [table.lines[line]]
    ]
    print_notes([f"{curve.series}, {len(steps)} steps, with 95% intervals:"])
    print_table(["", "Metric", *(f"Step {step}" for step in shown)], rows, left={0, 1})
    print_notes(["", *curve.summary()])

import sys
from argparse import Namespace

from benczechmark import api
from benczechmark.cli.output import print_json, print_notes
from benczechmark.cli.rankings import print_ranking
from benczechmark.leaderboard.tables import write_csv
from benczechmark.utils.workers import reading_workers

_PASSED_ON = (
    "tasks",
    "official",
    "html",
    "examples",
    "data",
    "published",
    "max_size",
    "model_type",
    "without",
)


def main(flags: Namespace) -> None:
    options = {name: getattr(flags, name) for name in _PASSED_ON}
    ranking = api.rank(flags.paths, workers=reading_workers(), **options)
    as_data = flags.json or flags.csv
    if flags.json:
        print_json(ranking.as_dict())
    elif flags.csv:
        write_csv(ranking.as_dict(), sys.stdout)
    else:
        print_ranking(ranking)
    notes = ranking.as_dict()["notes"][:] if as_data else []
    notes += ranking.not_in_files() if as_data or flags.html else []
    if flags.html:
        held = " It holds rows of the test data, so check their licence before sharing it."
        notes.append(f"The report is in {flags.html}.{held if flags.examples else ''}")
    print_notes(notes, beside_data=as_data)

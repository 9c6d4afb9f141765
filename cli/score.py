from argparse import Namespace

from benczechmark import api
from benczechmark.cli.tables import print_graded

_PASSED_ON = (
    "data",
    "out",
    "name",
    "generate",
    "oracle",
    "release",
    "answer_column",
    "reference_column",
)


def main(flags: Namespace) -> None:
    options = {name: getattr(flags, name) for name in (*_PASSED_ON, "confirm_run_unsafe_code")}
    print_graded(api.score(flags.task, *flags.files, **options), flags.json, flags.rows)

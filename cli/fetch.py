from argparse import Namespace
from pathlib import Path

from benczechmark.catalogue.index import catalogue
from benczechmark.catalogue.spec import BENCZECHMARK
from benczechmark.cli.output import print_notes
from benczechmark.data.published import fetch_published
from benczechmark.evaluation.fetching import fetch, verify_folder
from benczechmark.evaluation.task_data import HUB, SAMPLE
from benczechmark.utils.errors import UserError


def main(flags: Namespace) -> None:
    if flags.published and not flags.verify:
        named = None if flags.data in (None, HUB, SAMPLE) else Path(flags.data).expanduser()
        print_notes([f"The published submissions are in {fetch_published(named)}."])
        if not (flags.tasks or flags.model or flags.official or flags.fork):
            return
    specs = catalogue().select(flags.tasks or [BENCZECHMARK])
    if flags.data in (None, HUB, SAMPLE):
        raise UserError("Name the folder to fill with --data DIR or BENCZECHMARK_DATA.")
    data = Path(flags.data).expanduser()
    if flags.verify:
        models = verify_folder(specs, data, flags.official)
        print(f"The data of {len(specs)} tasks and {models} models is in order.")
    else:
        fetch(specs, data, flags.model or [], flags.official, flags.fork)
        print_notes([f"All is in {data}. Run with --data {data}."])

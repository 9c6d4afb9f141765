from argparse import Namespace

from benczechmark import api
from benczechmark.cli.output import print_json, print_notes
from benczechmark.cli.rankings import print_duel


def main(flags: Namespace) -> None:
    duel = api.duel(
        flags.a, flags.b, tasks=flags.tasks, official=flags.official, without=flags.without
    )
    if flags.json:
        print_json(duel.as_dict())
    else:
        print_duel(duel)
    print_notes([*duel.notes, duel.summary()], beside_data=flags.json)

import os
from argparse import Namespace

from benczechmark import api
from benczechmark.cli.options import given_options
from benczechmark.cli.output import print_notes
from benczechmark.cli.tables import print_run
from benczechmark.evaluation.checkpoints import expand
from benczechmark.leaderboard.run_views import Run
from benczechmark.runs.folder import RunFolder
from benczechmark.utils.errors import UserError
from benczechmark.utils.notes import say

_STOPPED = 3
_OF_ONE_MODEL = ("name", "step", "parameters", "model_type")


def main(flags: Namespace) -> int:
    options = given_options(flags) | {"out": flags.out, "share": flags.share}
    own = {name: value for name in _OF_ONE_MODEL if (value := getattr(flags, name)) is not None}
    if (models := expand(flags.models)) == flags.models[:1] == flags.models:
        try:
            return _report(api.evaluate(models[0], **own, **options))
        except api.TasksFailed as failed:
            return _report(failed.run)
    if own:
        raise UserError(f"--{next(iter(own)).replace('_', '-')} is for one model. Leave it out.")
    statuses = [_report(run) for run in api.evaluate_each(models, **options)]
    print_notes([f"Next: benczechmark rank {flags.out or 'results'}, or for checkpoints `curves`."])
    return min(filter(None, statuses), default=0)


def _report(run: Run) -> int:
    """Prints a run, and returns the exit status."""
    if os.environ.get("RANK", "0") == "0":
        if run.task_scores:
            print_run(run)
        if run.path and RunFolder(run.path).exists():
            print_notes([f"Results are in {run.path} ({run.computed} rows newly computed)."])
    say(f"{task} failed: {reason}" for task, reason in run.failures.items())
    say([run.stopped] if run.stopped else [])
    return 1 if run.failures else _STOPPED if run.stopped else 0

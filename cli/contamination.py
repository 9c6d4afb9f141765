from argparse import Namespace
from collections.abc import Mapping

from benczechmark import api
from benczechmark.catalogue.spec import BENCZECHMARK
from benczechmark.cli.output import print_json, print_notes, print_table, short
from benczechmark.cluster.contamination import SearchJobs
from benczechmark.cluster.scheduler import Profile, read_profile
from benczechmark.cluster.submission import require_local_data
from benczechmark.evaluation.task_data import choose_data
from benczechmark.metrics.display import number
from benczechmark.runs.flags import FLAGS_FILE, TaskFlags

_SEARCH = ("data", "out", "release", "ngram", "min_words")


def main(flags: Namespace) -> None:
    tasks, options = flags.tasks or BENCZECHMARK, {name: getattr(flags, name) for name in _SEARCH}
    if flags.slurm or flags.dry_run:
        _submit(flags, options | {"data": choose_data(flags.data)})
        return
    found = api.find_contamination(
        flags.corpus, tasks, share=flags.share, workers=flags.workers, **options
    )
    if found is None:
        print_notes(
            ["This share is searched. The last one to finish gives the result."], flags.json
        )
        return
    if flags.json:
        print_json(found)
    else:
        _print_table(found)
    note = f"All places are in {flags.out / FLAGS_FILE}. `rank --without` takes that file."
    print_notes([note], beside_data=flags.json)


def _print_table(found: Mapping[str, TaskFlags]) -> None:
    lines = [
        [
            short(task),
            *map(str, (one.rows, one.too_short, len(one.flagged))),
            number(len(one.flagged) / one.rows),
            "".join(f"row {f.doc_id} ({f.column}) in {f.file}:{f.line}" for f in one.found[:1]),
        ]
        for task, one in found.items()
    ]
    print_table(
        ["Task", "Rows", "Too short", "Found", "Share (%)", "For example"], lines, left={0, 5}
    )
    print()


def _submit(flags: Namespace, options: dict) -> None:
    require_local_data(options["data"])
    given = {name: getattr(flags, name, None) for name in Profile.__struct_fields__}
    profile = read_profile(flags.profile, given | {"gpus": 0, "nodes": 1, "serve": False})
    tasks = flags.tasks or [BENCZECHMARK]
    arguments = [str(path.resolve()) for path in flags.corpus] + [f"--tasks={','.join(tasks)}"]
    arguments += [f"--{k.replace('_', '-')}={v}" for k, v in options.items() if v is not None]
    jobs = SearchJobs(api.contamination_check(flags.corpus, tasks, **options), arguments, profile)
    if flags.dry_run:
        print(*jobs.scripts, sep="\n")
    else:
        print_notes(jobs.submit())

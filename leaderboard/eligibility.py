"""Whether results are fit for the public leaderboard."""

from collections import defaultdict
from collections.abc import Iterable

from benczechmark.catalogue import fork_files
from benczechmark.catalogue.spec import BENCZECHMARK
from benczechmark.runs.goals import Effort
from benczechmark.runs.results import OFFICIAL, TaskInfo
from benczechmark.utils.errors import some

# Settings that the leaderboard fixes. Results that do not record one are taken to follow it.
_FIXED = {
    "shots": 3,
    "seed": 1234,
    "chat": None,
    "system": None,
    "generation": None,
    "fork": fork_files.CHECKSUM,
    "pooling": "standard",
    "truncation": "standard",
}


def obstacles(tasks: Iterable[tuple[TaskInfo, int]], effort: Effort = Effort.FULL) -> list[str]:
    """The reasons against submitting tasks, each given with its number of computed rows."""
    reasons = defaultdict(list)
    for info, rows in tasks:
        protocol = info.signature.protocol
        found = []
        if protocol["protocol"] != OFFICIAL:
            found.append("the protocol is not the official one (--official)")
        else:
            changed = [key for key, value in _FIXED.items() if protocol.get(key, value) != value]
            found += [f"the setting `{key}` is not the official one" for key in changed]
        if info.sample:
            found.append("the data is the embedded sample")
        if effort is not Effort.FULL:
            found.append("the effort is not full")
        elif rows < info.rows:
            found.append("not all rows are run (--limit)")
        for reason in found:
            reasons[reason].append(info.name)
    return [f"{reason}: {some(names, 2)}" for reason, names in reasons.items()]


def announce(planned: list[tuple[TaskInfo, int]], effort: Effort) -> list[str]:
    """What a run says at its start."""
    odd = [f"{info.name} ({info.size_warning})" for info, _ in planned if info.size_warning]
    notes = [f"The data differs in size from the benchmark's: {some(odd, 3)}."] if odd else []
    if not (tasks := [pair for pair in planned if pair[0].benchmark == BENCZECHMARK]):
        return notes
    protocol = tasks[0][0].signature.protocol["protocol"].partition("-")[0]
    if protocol != OFFICIAL:  # Its user has not set out to submit.
        return [f"Protocol: {protocol}.", *notes]
    if reasons := obstacles(tasks, effort):
        why = "; ".join(reason.rpartition(": ")[0] for reason in reasons)
        verdict = f"It cannot be submitted to the leaderboard: {why}."
    else:
        verdict = "It can be submitted to the leaderboard once all 50 tasks are run."
    return [f"Protocol: {protocol}. {verdict}", *notes]

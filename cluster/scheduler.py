"""Job scripts, and the calls of Slurm's commands."""

import datetime
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec

from benczechmark.utils.checksums import digest
from benczechmark.utils.errors import UserError
from benczechmark.utils.text_files import read_text

LOGS = "slurm"
"""The folder of job logs, beside the runs."""
PROGRAM = [sys.executable, "-m", "benczechmark"]
MAX_REQUEUES = 50
_WORD = re.compile(r"[\w.,:+@/=&|*\[\]%-]+", re.ASCII)


class Profile(msgspec.Struct, forbid_unknown_fields=True):
    """What a cluster needs. `docs/clusters.md` explains the fields."""

    account: str | int | None = None
    partition: str | None = None
    gpus: Annotated[int, msgspec.Meta(ge=0)] = 1
    nodes: Annotated[int, msgspec.Meta(ge=1)] = 1
    serve: bool = False
    cpus: Annotated[int, msgspec.Meta(ge=1)] | None = None
    memory: str | None = None
    time: str | int = "4:00:00"
    jobs: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 4
    setup: list[str] = []
    sbatch: list[str] = []
    merge_partition: str | None = None


def read_profile(path: Path | None, flags: dict[str, object]) -> Profile:
    """Flags win over the file. An empty value leaves the default."""
    invalid = f"{path or 'The flags'} is not a valid cluster profile"
    try:
        written = msgspec.toml.decode(read_text(path)) if path else {}
    except msgspec.DecodeError as error:
        raise UserError(
            f'{invalid}: {error}. Give each key once, and text in quotes, as in time = "4:00:00".'
        ) from None
    fields = {key.lower().replace("-", "_"): value for key, value in written.items()}
    if len(fields) < len(written):
        raise UserError(f"{invalid}: it spells a key in two ways. Keep one.")
    fields |= {name: value for name, value in flags.items() if value is not None}
    meant = {key: _as_meant(key, value) for key, value in fields.items() if str(value).strip()}
    try:
        profile = msgspec.convert(meant, Profile, strict=False)
    except msgspec.ValidationError as error:
        raise UserError(f"{invalid}: {error}.") from None
    if profile.nodes > 1 and not profile.serve:
        raise UserError("A job on several nodes needs vLLM's server to span them. Add --serve.")
    # Each job starts a server of its own.
    return (
        msgspec.structs.replace(profile, jobs=1)
        if profile.serve and "jobs" not in meant
        else profile
    )


def _as_meant(key: str, value: object) -> object:
    """TOML gives a type to what a user wrote without quotes or brackets."""
    match key, value:
        case "time", datetime.time():
            return str(value)
        case "memory", int() | str() if str(value).isdecimal():
            # Slurm counts in MB, but no job here runs in less than a GB.
            return f"{value}G" if 0 < int(str(value)) < 1024 else str(value)
        case "partition" | "merge_partition", int():
            return str(value)
        case "setup", str(lines):
            return lines.splitlines()
        case "sbatch", str(options):
            return options.split()
    return value.strip() if isinstance(value, str) else value


def job_name(folder: Path) -> str:
    """Stands for a folder, so that the queue itself tells what is submitted for it."""
    return f"benczechmark-{digest(str(folder.resolve()))[:10]}"


@dataclass
class Job:
    script: str
    log: Path

    def submit(self, after: list[str]) -> str:
        """Returns the job's id."""
        self.log.parent.mkdir(parents=True, exist_ok=True)
        output = f"{str(self.log.parent).replace('%', '%%')}/{self.log.name}"
        dependency = [f"--dependency=afterany:{':'.join(after)}"] if after else []
        answer = _call(["sbatch", "--parsable", f"--output={output}", *dependency], self.script)
        return answer.strip().partition(";")[0]


def array_job(
    profile: Profile, run: Path, plan: str, command: list[str], indices: list[int]
) -> Job:
    """Runs `command` on each of the given shares. Shortly before the time limit it requeues."""
    directives = {
        "nodes": profile.nodes,
        "ntasks-per-node": 1 if profile.nodes > 1 else None,
        "array": ",".join(map(str, indices)),
        "partition": profile.partition,
        "time": profile.time,
        "gres": f"gpu:{profile.gpus}" if profile.gpus else None,
        "cpus-per-task": profile.cpus,
        "mem": profile.memory,
        "signal": "B:USR1@30",
    }
    body = f"""\
requeue() {{
    if (( ${{SLURM_RESTART_COUNT:-0}} < {MAX_REQUEUES} )); then
        scontrol requeue "${{SLURM_ARRAY_JOB_ID}}_${{SLURM_ARRAY_TASK_ID}}"
    fi
}}
trap requeue USR1
{_set_up(profile)}
export HF_HUB_OFFLINE=1
{shlex.join(command)} --share="$SLURM_ARRAY_TASK_ID/{profile.jobs}" &
# The signal ends a wait, but not the work.
until wait $!; do
    status=$?
    kill -0 $! 2>/dev/null || exit $status
done
"""
    script = _script(profile, job_name(run), plan, directives, body)
    return Job(script, run.parent / LOGS / f"{run.name}-%a.log")


def final_job(profile: Profile, out: Path, plan: str, command: list[str], mark: Path) -> Job:
    """Runs `command` without a GPU, and creates `mark` if it succeeds."""
    directives = {
        "partition": profile.merge_partition or profile.partition,
        "time": profile.time,
        "mem": profile.memory,
    }
    body = f"{_set_up(profile)}\n{shlex.join(command)}\ntouch {shlex.quote(str(mark))}\n"
    return Job(_script(profile, job_name(out), plan, directives, body), out / LOGS / "merge.log")


def _script(profile: Profile, name: str, plan: str, own: Mapping[str, object], body: str) -> str:
    values = {"job-name": name, "comment": plan, "account": profile.account, "nodes": 1, **own}
    options = [f"--{key}={value}" for key, value in values.items() if value is not None]
    options += ["--requeue", "--open-mode=append", *profile.sbatch]
    if odd := [option for option in options if not _WORD.fullmatch(option)]:
        raise UserError(f"The Slurm option {odd[0]!r} must be one word, such as --qos=long.")
    return "\n".join(["#!/bin/bash", *(f"#SBATCH {option}" for option in options), "set -e", body])


def _set_up(profile: Profile) -> str:
    """Paths on the command line mean what they did where the jobs were submitted."""
    return "\n".join([*profile.setup, f"cd {shlex.quote(str(Path.cwd()))}"])


class Queued(NamedTuple):
    id: str
    """`ARRAY_INDEX` for a member of an array."""
    state: str
    plan: str


def queued_if_known(name: str) -> list[Queued]:
    """For commands that only look, and so also work away from the cluster."""
    try:
        return queued(name)
    except UserError:
        return []


def queued(name: str) -> list[Queued]:
    """The user's jobs of that name that are waiting or running."""
    listing = _call(
        ["squeue", "--me", "--noheader", "--array", f"--name={name}", "--format=%i %T %k"]
    )
    jobs = [Queued(*line.split(" ", 2)) for line in listing.splitlines()]
    return [job._replace(state=job.state.lower(), plan=job.plan.strip()) for job in jobs]


def cancel(jobs: list[Queued]) -> None:
    if jobs:
        _call(["scancel", *(job.id for job in jobs)])


def _call(command: list[str], text: str = "") -> str:
    try:
        done = subprocess.run(command, input=text, capture_output=True, encoding="utf-8")
    except FileNotFoundError:
        raise UserError(
            f"{command[0]} is not installed. Run this on a login node, or use --dry-run."
        ) from None
    if done.returncode:
        advice = " Check the account, the partition and --gpus." if command[0] == "sbatch" else ""
        raise UserError(f"{command[0]} failed: {' '.join(done.stderr.split())}.{advice}")
    return done.stdout

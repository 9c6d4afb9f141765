"""The run folder, whose format `results/README.md` describes.

Each writer appends to files of its own and creates shared files in one step, so no lock is needed.
"""

import os
import re
import time
import uuid
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from benczechmark.runs.goals import Effort, Goal
from benczechmark.runs.model_cards import ModelCard
from benczechmark.runs.results import Grade, RowResult, TaskInfo
from benczechmark.runs.scores import TaskScore, score_task
from benczechmark.runs.signature import DEFINITION, differences
from benczechmark.utils.checksums import digest
from benczechmark.utils.errors import UserError
from benczechmark.utils.files import read_json, write_json
from benczechmark.utils.text_files import parse_lines

FORMAT = 1
_ASKED = re.compile(r"asked-([1-9][0-9]*)")
_SIGNED_ROWS = re.compile(r"rows-[0-9a-f]{12}-([0-9a-f]{16})\.jsonl")
T = TypeVar("T")


class _Format(msgspec.Struct):
    format: int


class _Run(_Format, omit_defaults=True):
    name: str
    model: ModelCard | None = None


class _Judge(msgspec.Struct):
    name: str
    facts: dict[str, Any]


@dataclass
class StoredTask:
    """All rows of a task that were computed so far."""

    info: TaskInfo
    rows: dict[tuple[int, int], RowResult]
    """By prompt and `doc_id`."""
    goals: list[Goal]
    """What runs set out to compute."""
    seconds: float = 0.0
    docs: dict[int, dict[str, Any]] = field(default_factory=dict)
    """The first rows of the data by `doc_id`, which lm-eval's logs and runs of 0.2.0 hold."""
    duplicates: set[Path] = field(default_factory=set)
    """Files that repeat a row, as when one command runs twice at once. The first by name counts."""
    judges: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By name, all that changes a judge's verdicts."""

    @property
    def target(self) -> Goal:
        """The most that any run set out to compute."""
        whole = [] if self.goals else [Goal.full(self.info.rows, self.info.prompts)]
        return max(self.goals or whole, key=lambda goal: goal.demand)

    def latest(self, goal: Goal) -> Goal:
        """With its race's decision, if that is stored."""
        alike = (
            one for one in self.goals if (one.effort, one.doc_ids) == (goal.effort, goal.doc_ids)
        )
        return next(alike, goal)

    @property
    def done(self) -> dict[tuple[int, int], RowResult]:
        """The rows that are not to be asked again."""
        return {key: row for key, row in self.rows.items() if not row.is_refused}

    def missing(self, doc_ids: Iterable[int], alive: Sequence[int] | None = None) -> list[int]:
        prompts, done = alive or range(self.info.prompts), self.done
        return [i for i in doc_ids if any((prompt, i) not in done for prompt in prompts)]

    def ungraded(self, doc_ids: Container[int] | None = None) -> list[RowResult]:
        """The answers that have no score, because grading was put off or has failed."""
        rows = [row for row in self.rows.values() if doc_ids is None or row.doc_id in doc_ids]
        return [row for row in rows if row.answer is not None and not row.scores]

    def score_of(self, goal: Goal) -> TaskScore | None:
        """`None` if any of its rows is missing."""
        try:
            rows = [self.rows[prompt, i] for prompt in goal.prompts or () for i in goal.doc_ids]
        except KeyError:
            return None
        if not rows:
            return None
        return replace(score_task(self.info, rows, goal.effort), computed=[*self.rows.values()])

    def finished(self) -> TaskScore | None:
        """Of the most demanding goal that is complete."""
        goals = sorted(self.goals, key=lambda goal: goal.demand, reverse=True)
        return next(filter(None, map(self.score_of, goals)), None)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def exists(self) -> bool:
        return (self.path / "run.json").is_file()

    def name(self) -> str:
        """The name under which the run is ranked."""
        path = self.path / "run.json"
        if (found := read_json(path, _Format).format) != FORMAT:
            raise UserError(f"{self.path} has run format {found}. Upgrade benczechmark to read it.")
        return read_json(path, _Run).name

    def create(self, name: str) -> None:
        """A run that exists keeps its name."""
        write_json(self.path / "run.json", _Run(FORMAT, name), replace=False)
        self.name()

    def card(self) -> ModelCard:
        return read_json(self.path / "run.json", _Run).model or ModelCard()

    def describe(self, name: str | None, card: ModelCard) -> None:
        """Without a name, the run keeps its own."""
        if (name or self.name(), card) != (self.name(), self.card()):
            told = card if card != ModelCard() else None
            write_json(self.path / "run.json", _Run(FORMAT, name or self.name(), told))

    def tasks(self) -> list[str]:
        """A task that has lost its record counts, so that reading it says what is wrong."""
        files = [*self.path.glob("*/task.json"), *self.path.glob("*/rows-*.jsonl")]
        return sorted({path.parent.name for path in files})

    def infos(self) -> list[TaskInfo]:
        return [self._info(path.parent.name) for path in sorted(self.path.glob("*/task.json"))]

    def read(self, task: str) -> StoredTask:
        stored = StoredTask(self._info(task), {}, [])
        if len(self._signers(task) - {None}) > 1:
            raise self._foreign_rows(task)
        for path in self._row_files(task):
            for row in parse_lines(path, _whole_lines(path), RowResult):
                known = stored.rows.setdefault((row.prompt, row.doc_id), row)
                if known.is_refused:
                    stored.rows[row.prompt, row.doc_id] = row
                elif known is not row and not row.is_refused:
                    stored.duplicates.add(path)
        marks = (_ASKED.fullmatch(path.name) for path in (self.path / task).glob("asked-*"))
        asked = {int(mark[1]) for mark in marks if mark}
        stored.goals = [read_json(path, Goal) for path in (self.path / task).glob("goal-*.json")]
        if stored.rows and not (asked or stored.goals):  # Some ways of copying leave files out.
            asked = {1 + max(doc_id for _, doc_id in stored.rows)}
        stored.goals += [Goal.full(rows, stored.info.prompts) for rows in asked]
        for path in sorted((self.path / task).glob("grades-*.jsonl")):
            for grade in parse_lines(path, _whole_lines(path), Grade):
                if (graded := stored.rows.get((grade.prompt, grade.doc_id))) is None:
                    raise UserError(f"{path} grades a row that is gone. Delete that file.")
                grade.apply(graded)
        judges = (read_json(path, _Judge) for path in (self.path / task).glob("judge-*.json"))
        stored.judges = {judge.name: judge.facts for judge in judges}
        for path in (self.path / task).glob("seconds-*.jsonl"):
            stored.seconds += sum(parse_lines(path, _whole_lines(path), float))
        if (path := self.path / task / "docs.json").exists():
            stored.docs = dict(enumerate(read_json(path, list[dict])))
        return stored

    def claim(self, info: TaskInfo, goal: Goal) -> None:
        """Records the task's signature, or checks it, and what a run sets out to compute."""
        path = self.path / info.name / "task.json"
        if self._signers(info.name) - {digest(info.signature)} and not path.exists():
            raise self._foreign_rows(info.name)
        write_json(path, info, replace=False)
        stored = self._info(info.name)
        self._require_protocol(stored, info)
        self.require_same(info.name, stored.signature.model, info.signature.model)
        if self._signers(info.name) - {None, digest(stored.signature)}:
            raise self._foreign_rows(info.name)
        unsigned = {"category": info.category, "extension": info.extension}
        if (updated := msgspec.structs.replace(stored, **unsigned)) != stored:
            write_json(path, updated)
        if goal.effort is Effort.FULL:
            rows = len(goal.doc_ids)
            write_json(self.path / info.name / f"asked-{rows}", rows, replace=False)
        else:
            write_json(self._goal_path(info.name, goal), goal, replace=False)

    def decide(self, task: str, goal: Goal) -> None:
        """Records which prompts have come through a race."""
        write_json(self._goal_path(task, goal), goal)

    def _goal_path(self, task: str, goal: Goal) -> Path:
        return self.path / task / f"goal-{goal.effort}-{digest(goal.doc_ids)}.json"

    def first_value(self, name: str, value: T) -> T:
        """Stores a fact about the whole run, or returns the one that was stored before."""
        write_json(self.path / f"{name}.json", value, replace=False)
        return read_json(self.path / f"{name}.json", type(value))

    def claim_judge(self, task: str, name: str, facts: dict[str, Any]) -> None:
        path = self.path / task / f"judge-{digest(name)}.json"
        write_json(path, _Judge(name, facts), replace=False)
        if changed := differences(read_json(path, _Judge).facts, facts):
            raise UserError(
                f"{self.path} has verdicts of a judge named {name} that differs from this one in "
                f"{changed}. Give this one another --name."
            )

    def require_protocols(self, infos: Iterable[TaskInfo]) -> None:
        """The part of `claim` that needs no model and writes nothing."""
        if self.exists():
            self.name()
        stored = {info.name: info for info in self.infos()}
        for info in infos:
            if info.name in stored:
                self._require_protocol(stored[info.name], info)

    def _require_protocol(self, stored: TaskInfo, wanted: TaskInfo) -> None:
        protocol = stored.signature.protocol
        if stored.benchmark != "custom":
            # 0.2.0 recorded no definition, and a built-in task's changes only with its version.
            protocol = {DEFINITION: wanted.signature.protocol.get(DEFINITION)} | protocol
        self.require_same(stored.name, protocol, wanted.signature.protocol)

    def require_same(self, task: str, stored: dict[str, Any], wanted: dict[str, Any]) -> None:
        if changed := differences(stored, wanted):
            raise UserError(
                f"{self.path} holds results for {task} that differ from this run in {changed}. "
                f"Name another folder with --out, or delete {self.path / task} to compute it anew."
            )

    @contextmanager
    def writer(
        self,
        task: str,
        kind: Literal["rows", "grades"] = "rows",
        sharers: int = 1,
        get_time: Callable[[], float] = time.monotonic,
    ) -> Iterator[Callable[[Iterable[RowResult | Grade]], None]]:
        """Opens a new file. Each call of the yielded function reaches the disk.

        The time, read from `get_time`, is divided among `sharers` tasks that are computed together.
        """
        encode = msgspec.json.Encoder().encode_lines
        writer, signer = uuid.uuid4().hex[:12], digest(self._info(task).signature)
        with (
            (self.path / task / f"{kind}-{writer}-{signer}.jsonl").open("xb") as file,
            (self.path / task / f"seconds-{writer}.jsonl").open("xb", buffering=0) as clock,
        ):
            since = get_time()

            def append(rows: Iterable[RowResult | Grade]) -> None:
                nonlocal since
                file.write(encode(rows))
                file.flush()
                os.fsync(file.fileno())
                before, since = since, get_time()
                clock.write(encode([round((since - before) / sharers, 3)]))

            yield append

    def write_summary(self, task: str, task_score: Any) -> None:
        write_json(self.path / task / "summary.json", task_score, replace=True)

    def _info(self, task: str) -> TaskInfo:
        if not (path := self.path / task / "task.json").exists():
            raise UserError(
                f"{path} is missing. Restore it, or repeat the command that made the run."
            )
        return read_json(path, TaskInfo)

    def _row_files(self, task: str) -> list[Path]:
        return sorted((self.path / task).glob("rows-*.jsonl"))

    def _signers(self, task: str) -> set[str | None]:
        """The checksum of the signature that each file of rows was written under, if it tells."""
        names = (_SIGNED_ROWS.fullmatch(path.name) for path in self._row_files(task))
        return {name[1] if name else None for name in names}

    def _foreign_rows(self, task: str) -> UserError:
        return UserError(
            f"{self.path / task} holds rows that may be of another model or other settings, and "
            "no task.json vouches for them. Restore the folder, or delete it to compute it anew."
        )


def folder_name(name: str) -> str:
    """A name for the folder of a model's run."""
    return re.sub(r"[^\w.@+-]+", "__", name).strip("._") or "model"


def _whole_lines(path: Path) -> list[str]:
    """A last line without its end was cut short, unless an editor took the end off a whole row."""
    content = path.read_bytes()
    lines = [line.decode(errors="replace") for line in content.splitlines()]
    if lines and not content.endswith((b"\n", b"\r")):
        try:
            msgspec.json.decode(lines[-1], type=dict)
        except msgspec.DecodeError:
            lines.pop()
    return lines

"""Reads what `lm_eval --output_path DIR --log_samples` writes, in stock lm-eval or in the fork."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from benczechmark.data.records import Record, shorten
from benczechmark.leaderboard import fork_logs
from benczechmark.runs.folder import StoredTask
from benczechmark.runs.goals import Effort, Goal
from benczechmark.runs.results import EXAMPLE_ROWS, RowResult, TaskInfo
from benczechmark.utils.errors import UserError
from benczechmark.utils.text_files import parse_lines, read_text

_DATED = re.compile(r".*_(\d{4}-\d\d-\d\dT[\d.-]+)\.json")
_SOURCES = ("pretrained", "model", "peft", "delta")


class _Sample(msgspec.Struct):
    doc_id: int
    doc: Record
    prompts: list[RowResult]


@dataclass
class _Log:
    """One task within one results file."""

    info: TaskInfo
    files: list[Path]
    """Ours hold all prompts in one file, and the fork's have a file for each."""
    from_fork: bool
    seconds: float = 0.0


@dataclass
class LmEvalOutput:
    """One model's tasks, from any number of results files."""

    path: Path
    model: str
    logs: dict[str, _Log] = field(default_factory=dict)
    reruns: list[str] = field(default_factory=list)

    def name(self) -> str:
        return self.model

    def tasks(self) -> list[str]:
        return sorted(self.logs)

    def read(self, task: str) -> StoredTask:
        log = self.logs[task]
        stored = StoredTask(log.info, {}, [], log.seconds)
        stored.judges, count = log.info.about.get("judges", {}), 0
        for prompt, path in enumerate(log.files):
            if not path.is_file():
                raise UserError(f"{path} is missing. Rows are needed: run with --log_samples.")
            if log.from_fork:
                lines = _read_lines(path, fork_logs.Sample)
                samples = [_Sample(line.doc_id, line.doc, [line.row(prompt)]) for line in lines]
            else:
                samples = _read_lines(path, _Sample)
            for sample in samples:
                count += len(sample.prompts)
                stored.rows |= {(row.prompt, row.doc_id): row for row in sample.prompts}
                if sample.doc_id < EXAMPLE_ROWS:
                    stored.docs[sample.doc_id] = shorten(sample.doc)
        # lm-eval writes when it is done, whichever rows it was asked for.
        doc_ids, sizes = sorted({i for _, i in stored.rows}), Counter(p for p, _ in stored.rows)
        prompts = [prompt for prompt in range(log.info.prompts) if sizes[prompt] == len(doc_ids)]
        stored.goals = [
            Goal(effort := Effort.named(log.info.about.get("effort")), doc_ids, prompts)
        ]
        least = log.info.prompts if effort is Effort.FULL else 1
        if not 0 < count == len(stored.rows) or len(prompts) < least:
            raise UserError(f"{path} lacks rows or holds some twice. Run {task} again.")
        return stored


def _read_lines[T](path: Path, kind: type[T]) -> list[T]:
    try:
        # Line by line, since the prompts make such a file many times the size of its rows.
        with path.open(encoding="utf-8-sig") as lines:
            return parse_lines(path, lines, kind)
    except UnicodeDecodeError:
        return parse_lines(path, read_text(path).split("\n"), kind)


def is_results_file(path: Path) -> bool:
    return bool(_DATED.fullmatch(path.name))


def read_outputs(root: Path, files: list[Path]) -> list[LmEvalOutput]:
    """Groups results files by model and revision. Of a task's reruns, the latest counts."""
    outputs: dict[str, LmEvalOutput] = {}
    for date, file in sorted((_DATED.sub(r"\1", file.name), file) for file in files):
        try:
            # Python's own parser, since lm-eval writes NaN and Infinity.
            results = json.loads(read_text(file))
            name, logs = str(results["model_name"]), list(_logs(results, file, date))
            seconds = float(results["total_evaluation_time_seconds"])
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise UserError(f"{file} is not a results file of lm-eval: {error!r}.") from None
        for log in logs:
            log.seconds = seconds / len(logs)
            key = repr([name, *map(log.info.signature.model.get, _SOURCES)])
            output = outputs.setdefault(key, LmEvalOutput(file.parent, name))
            if output.path != file.parent:
                output.path = root
            if log.info.name in output.logs:
                output.reruns.append(log.info.name)
            output.logs[log.info.name] = log
    return list(outputs.values())


def _logs(results: dict[str, Any], file: Path, date: str) -> Iterator[_Log]:
    def samples(task: str) -> Path:
        return file.with_name(f"samples_{task}_{date}.jsonl")

    others = {}
    for task, config in results["configs"].items():
        if info := (config.get("metadata") or {}).get("benczechmark"):
            yield _Log(msgspec.convert(info, TaskInfo), [samples(task)], from_fork=False)
        else:
            others[task] = config
    for info, subtasks in fork_logs.tasks(results, others):
        yield _Log(info, [samples(subtask) for subtask in subtasks], from_fork=True)

"""Writes the prompts of tasks to files, for a system that cannot be called from here."""

import io
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from benczechmark.catalogue.options import RunOptions
from benczechmark.evaluation.calls import Call, Chunk, Question, groups
from benczechmark.evaluation.computing import requests_for, sound_questions
from benczechmark.evaluation.fitting import messages
from benczechmark.evaluation.loading import prepare_chosen
from benczechmark.evaluation.predictions.batches import RequestId
from benczechmark.evaluation.schedules import Schedule
from benczechmark.evaluation.task import PreparedTask
from benczechmark.evaluation.task_data import choose_data
from benczechmark.runs.goals import Effort
from benczechmark.utils.errors import UserError, some
from benczechmark.utils.files import write_whole
from benczechmark.utils.notes import say
from benczechmark.utils.secrets import is_secret_name

BATCH_REQUESTS, BATCH_BYTES = 50_000, 200_000_000
"""OpenAI's limits for one file."""
_PROMPTS_IN_MEMORY = 2000


def write_prompts(options: RunOptions, path: Path, batch_model: str | None) -> dict[Path, int]:
    """With a model, in OpenAI's batch format. Returns the files with their numbers of prompts."""
    tasks, encode = _tasks(options), msgspec.json.Encoder().encode
    lines = (encode(line) + b"\n" for line in _lines(tasks, options, batch_model))
    limits = (BATCH_REQUESTS, BATCH_BYTES) if batch_model else (math.inf, math.inf)
    parts = list(_within_limits(lines, *limits))
    names = [path.with_stem(f"{path.stem}-{n + 1}") for n in range(len(parts))]
    files = dict(zip(names if len(parts) > 1 else [path], parts, strict=True))
    # A plain file is where the answers go, so it may hold work by now.
    if taken := [one for one, part in files.items() if _holds_other(one, part)]:
        raise UserError(f"{taken[0]} exists, and holds something else. Name another file.")
    for file, part in files.items():
        write_whole(file, part)
    return {file: part.count(b"\n") for file, part in files.items()}


def _holds_other(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() not in (b"", content)


def _tasks(options: RunOptions) -> list[PreparedTask]:
    if options.chosen_effort is Effort.RACE:
        raise UserError("A race needs answers as it goes. Use --effort full or quick.")
    in_text = any(spec.needs_logprobs for spec in options.select()) or None
    tasks, failures = prepare_chosen(
        replace(options, generate=in_text, grade=False), choose_data(options.data)
    )
    if failures:
        raise UserError(f"{some(failures)} cannot be read. Mend the data, or select other tasks.")
    kept = [task for task in tasks if not (task.spec.medium or task.spec.protocol.multi_turn)]
    if left_out := some((task.spec.name for task in tasks if task not in kept), 3):
        reason = f"A prompt of {left_out} needs a recording, an image or earlier answers"
        if not kept:
            raise UserError(f"{reason}. Select other tasks.")
        say([f"{reason}, and is left out."])
    return kept


def _lines(
    tasks: Sequence[PreparedTask], options: RunOptions, model: str | None
) -> Iterator[dict[str, Any]]:
    """Prompts that begin alike follow each other."""
    for group in groups(tasks):
        schedules = (Schedule.of(task, options.chosen_effort, options.limit) for task in group)
        questions = sound_questions(Call([Chunk(one.task, None, one.doc_ids) for one in schedules]))
        for start in range(0, len(questions), _PROMPTS_IN_MEMORY):
            asked = questions[start : start + _PROMPTS_IN_MEMORY]
            for question, request in zip(asked, requests_for(asked, {}), strict=True):
                yield _line(question, messages(request.parts, question.task.settings), model)


def _line(question: Question, chat: list[dict[str, str]], model: str | None) -> dict[str, Any]:
    task, prompt, doc_id = question
    line = {"custom_id": str(RequestId(task.spec.name, prompt, doc_id, task.data.checksum))}
    given = {name: value for name, value in task.generation.items() if not is_secret_name(name)}
    limit = given.pop("max_gen_toks", task.spec.max_new_tokens)
    given.pop("do_sample", None)
    if not model:
        place = {"task": task.spec.name, "prompt": prompt, "doc_id": doc_id}
        return line | place | {"messages": chat, "max_tokens": limit}
    # No temperature is set, since a reasoning model would fail the whole batch for it.
    body = {"model": model, "messages": chat, "max_completion_tokens": limit} | given
    return line | {"method": "POST", "url": "/v1/chat/completions", "body": body}


def _within_limits(lines: Iterable[bytes], most_lines: float, most_bytes: float) -> Iterator[bytes]:
    part, count = io.BytesIO(), 0
    for line in lines:
        if count == most_lines or part.tell() + len(line) > most_bytes:
            yield part.getvalue()
            part, count = io.BytesIO(), 0
        part.write(line)
        count += 1
    yield part.getvalue()

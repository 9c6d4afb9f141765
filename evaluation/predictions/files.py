"""Reads files of answers that were made elsewhere."""

import math
from pathlib import Path
from typing import Any

import msgspec

from benczechmark.data.columns import as_list, as_text, compose_accents, find_column, whole_number
from benczechmark.data.records import Record, filled, read_rows
from benczechmark.data.spreadsheets import plain_name
from benczechmark.evaluation.predictions.batches import (
    RequestId,
    is_batch_output,
    read_batch_output,
)
from benczechmark.evaluation.predictions.prediction import Numbers, Prediction
from benczechmark.utils.errors import UserError, some

_DECLARING = {"answer_label": Numbers.LABELS, "answer_position": Numbers.POSITIONS}
_NAMES = {
    "answer": ("answer", "pred", "prediction", "response", "output", *_DECLARING),
    "reference": ("gold", "reference", "references", "target"),
    "key": ("question_id", "key", "repo_name"),
    "doc_id": ("doc_id",),
    "request": ("custom_id",),
    "id": ("id",),
    "task": ("task",),
    "prompt": ("prompt",),
    "model": ("model_id", "model"),
    "mean_logprobs": ("mean_logprobs",),
    "pair": ("weighted_f1",),
    "chosen": ("chosen",),
    "reply": ("reply",),
    "cut": ("cut",),
}
_DEPTH = 4  # Of the folders that LiveBench keeps its answer files in.


def read_answers(path: Path, chosen: dict[str, str | None]) -> list[Prediction]:
    """`chosen` may name the columns of the `answer` and the `reference`."""
    if not path.exists():
        raise UserError(f"{path} does not exist. Name a file of answers, or a run.")
    if not path.is_dir():
        return _read(path, chosen)
    # LiveBench keeps its questions and judgments in files of the same kind.
    patterns = ["*.jsonl", *("*/" * depth + "model_answer/*.jsonl" for depth in range(_DEPTH))]
    files = sorted({file for pattern in patterns for file in path.glob(pattern)})
    if not (files := [file for file in files if file.name != "question.jsonl"]):
        raise UserError(f"{path} holds no run and no .jsonl file. Name a file of answers.")
    return [prediction for file in files for prediction in _read(file, chosen)]


def _read(path: Path, chosen: dict[str, str | None]) -> list[Prediction]:
    expected = [name for role in _NAMES for name in (chosen.get(role), *_NAMES[role]) if name]
    rows = [part for row in read_rows(path, expected) for part in _by_prompt(row)]
    if not (records := filled(rows)):
        raise UserError(f"{path} has no rows. Name a file of answers.")
    if is_batch_output(records):
        return read_batch_output(records, path)
    present = list(dict.fromkeys(name for record in records for name in record))
    columns = {role: _column(role, chosen.get(role), present, path) for role in _NAMES}
    columns["answer"] = answers = columns["answer"] or _harness_column(records)
    if not (answers or columns["mean_logprobs"]):
        raise UserError(
            f"{path} has no column of answers ({some(_NAMES['answer'], 3)}); it has "
            f"{some(present, 12)}. Name it with --answer-column."
        )
    if answers and answers == columns["reference"]:
        raise UserError(
            f"{path}: the column {answers} cannot hold both the answers and the references. "
            "Name another with --answer-column or --reference-column, or rename it."
        )
    declared = (
        v for name, v in _DECLARING.items() if plain_name(name) == plain_name(answers or "")
    )
    model, numbers = path.name.removesuffix(".gz").rpartition(".")[0], next(declared, None)
    used, name, listed = {role: c for role, c in columns.items() if c}, str(path), []
    for number, row in enumerate(rows, 1):
        origin = f"{name}, row {number}"
        if row is None:
            prediction = Prediction(origin, model, "", is_empty_line=True)
        else:
            cells = {role: row.get(column) for role, column in used.items()}
            try:
                prediction = _prediction(origin, model, cells)
            except ValueError as error:
                raise UserError(f"{origin}: {error}. Mend the row.") from None
        # A row that a run has graded holds the model's reply, and a model knows only labels.
        is_reply = row is not None and "acc" in row and isinstance(row.get("truncated"), bool)
        prediction.file, prediction.numbers = path, Numbers.LABELS if is_reply else numbers
        if row and (request := RequestId.parse(row.get(used.get("request", "")))):
            request.place(prediction)
        listed.append(prediction)
    return listed


def _by_prompt(row: Record | None) -> list[Record | None]:
    """lm-eval logs the results of all of a row's prompts in one line."""
    match row and "doc_id" in row and row.get("prompts"):
        case [{"prompt": _}, *_] as prompts:
            return [one | (one.get("scores") or {}) for one in prompts if isinstance(one, dict)]
    return [row]


def _column(role: str, chosen: str | None, present: list[str], path: Path) -> str | None:
    names = [chosen] if chosen else _NAMES[role]
    found = [one for name in names if (one := find_column(name, present, str(path)))]
    if chosen and not found:
        raise UserError(f"{path} has no column {chosen}; it has {some(present, 12)}. Name one.")
    if len(found) > 1 and role in ("answer", "reference"):
        raise UserError(f"{path} has the columns {some(found)}. Choose one with --{role}-column.")
    return next(iter(found), None)


def _harness_column(records: list[Record]) -> str | None:
    """Where lm-eval and LiveBench put answers. In other files, `choices` are the question's."""
    for record in records:
        match record:
            case {"filtered_resps": _}:
                return "filtered_resps"
            case {"choices": [{"turns": _}, *_]}:
                return "choices"
    return None


def _prediction(origin: str, model: str, cells: Record) -> Prediction:
    prediction = Prediction(origin, _name(cells, "model") or model)
    prediction.key, prediction.task = _name(cells, "key"), _name(cells, "task")
    if cells.get("id") is not None:
        prediction.id = str(cells["id"]).strip() or None
    if doc_id := _name(cells, "doc_id"):
        prediction.doc_id = whole_number(doc_id)
        if prediction.doc_id is None or prediction.doc_id < 0:
            raise ValueError(f"doc_id must be a whole number from 0, but is {doc_id!r:.60}")
        # In files of other tools, this column holds the prompt's text.
        if "prompt" in cells:
            prediction.prompt = max(whole_number(str(cells["prompt"])) or 0, 0)
    if cells.get("mean_logprobs") is not None:
        prediction.mean_logprobs = _logprobs(cells["mean_logprobs"])
        prediction.pair = _numbers(cells.get("pair"), "weighted_f1")
        if prediction.mean_logprobs and cells.get("chosen") not in (None, ""):
            prediction.pair = [None, msgspec.convert(cells["chosen"], int, strict=False)]
    match cells.get("answer"):
        case [[_, True | False | "True" | "False"], *_] as scored:
            # lm-eval's log-likelihood of each choice, and whether it was the greedy one.
            pairs = msgspec.convert(scored, list[tuple[float, Any]], strict=False)
            prediction.mean_logprobs = values = _logprobs([value for value, _ in pairs]) or []
            prediction.pair = [None, values.index(max(values))]
        case [{"turns": [*_, answer]}, *_] | [[answer]] | [answer] | answer:
            prediction.answer = _text(answer, "the answer")
    if prediction.doc_id is not None:  # As `rows` prints them.
        prediction.reply, prediction.cut = (
            _text(cells.get("reply"), "the reply"),
            cells.get("cut") is True,
        )
    if "reference" in cells:
        prediction.references = _references(cells["reference"])
    return prediction


def _name(cells: Record, role: str) -> str | None:
    if role not in cells:
        return None
    return (_text(cells[role], f"the {role}") or "").strip() or None


def _references(cell: Any) -> list[str]:
    if isinstance(cell, str) and not cell.rstrip().endswith("]"):
        return [compose_accents(cell) if cell.strip() else ""]
    try:
        listed = as_list(cell)
    except ValueError:
        raise ValueError(
            f'the references must be a list such as ["a", "b"], but are {cell!r:.60}'
        ) from None
    texts = [_text(one, "a reference") for one in listed if one is not None]
    written = [compose_accents(text) for text in texts if text and text.strip()]
    return written or ([""] if texts else [])


def _logprobs(cell: Any) -> list[float] | None:
    values = _numbers(cell, "mean_logprobs")
    if values and not all(map(math.isfinite, values)):
        raise ValueError(f"mean_logprobs must be finite, but are {values!r:.60}")
    if values and min(values) >= 0 and math.isclose(sum(values), 1, abs_tol=0.02):
        raise ValueError(f"mean_logprobs must be logarithms, but {values!r:.60} are probabilities")
    return values


def _numbers(cell: Any, column: str) -> list[float] | None:
    """In a table, a list is JSON within a cell."""
    try:
        value = msgspec.json.decode(cell.strip() or "null") if isinstance(cell, str) else cell
        return msgspec.convert(value, list[float] | None, strict=False) or None
    except (msgspec.DecodeError, RecursionError):
        raise ValueError(
            f"{column} must be a list of numbers such as [-1.5, -2], but is {cell!r:.60}"
        ) from None


def _text(value: Any, what: str) -> str | None:
    try:
        return None if value is None else as_text(value)
    except ValueError:
        raise ValueError(
            f"{what} must be text (in a workbook, a cell formatted as Text), but is {value!r:.60}"
        ) from None

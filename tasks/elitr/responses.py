"""The authors' response files: each question with several models' answers and scores."""

import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from benczechmark.catalogue.spec import TaskSpec
from benczechmark.data.columns import as_text
from benczechmark.data.sources import Split
from benczechmark.evaluation.predictions.prediction import Prediction
from benczechmark.evaluation.predictions.sets import PredictionSet
from benczechmark.evaluation.splits import CheckedSplit
from benczechmark.evaluation.task_data import TaskData
from benczechmark.runs.results import JUDGE, RowResult
from benczechmark.tasks.elitr.readers import flatten, members, read_member
from benczechmark.utils.errors import UserError, first_line, some
from benczechmark.utils.text_files import parse_json, read_text

_NAME = re.compile(r"elitr-bench-(czech-)?((?:qa|conv)_(?:dev|test2)_[sm]t)")
_SCORE = "-eval_score"
_ANSWERS, _ANSWER = "generated-responses", "generated-response"
_FAILED = "-1"  # What the authors store for a verdict that cannot be read.


def read_responses(path: Path, specs: Sequence[TaskSpec]) -> list[PredictionSet] | None:
    """Takes one file, or the authors' archive. An answer that stands twice has all its scores."""
    if path.suffix.lower() not in (".json", ".zip"):
        return None
    sets: dict[tuple[str, str], PredictionSet] = {}
    known: dict[tuple[object, ...], Prediction] = {}
    try:
        for origin, spec, text in _files(path, specs):
            records = flatten(parse_json(text, msgspec.json.Decoder()))
            table = CheckedSplit.of(spec, Split(records, origin, path.parent), with_inputs=False)
            examples = [table.example(position) for position in range(len(table.rows))]
            data = TaskData(spec, examples, table, None, sample=False)
            for doc_id, record in enumerate(records):
                for response in record[_ANSWERS]:
                    answer = None if response[_ANSWER] is None else as_text(response[_ANSWER])
                    prediction = Prediction(origin, str(response["model"]).strip(), answer)
                    prediction.verdicts = _verdicts(response, spec.language == "ces")
                    if (prediction.model, spec.name) not in sets:
                        sets[prediction.model, spec.name] = PredictionSet.on(prediction.model, data)
                    first = known.setdefault(
                        (prediction.model, spec.name, doc_id, prediction.answer), prediction
                    )
                    first.verdicts = prediction.verdicts | first.verdicts
                    if first is prediction:
                        sets[prediction.model, spec.name].predictions.append((doc_id, prediction))
    except (ValueError, LookupError, TypeError, RuntimeError, zipfile.BadZipFile) as error:
        raise UserError(
            f"{path} is not a response file of ELITR-Bench ({type(error).__name__}: "
            f"{first_line(error)}). Name one, or JSON Lines with question_id and answer."
        ) from None
    if not sets:
        raise UserError(
            f"{path} holds no answers to {some(spec.name for spec in specs)}. Name another task."
        )
    return list(sets.values())


def _files(path: Path, specs: Sequence[TaskSpec]) -> Iterator[tuple[str, TaskSpec, str]]:
    named = {spec.name: spec for spec in specs}
    if path.suffix.lower() == ".zip":
        for member in map(PurePosixPath, members(path)):
            if member.suffix == ".json" and (spec := named.get(_task_of(member.name))):
                yield f"{path / member}", spec, read_member(path, str(member))
    elif spec := named.get(task := _task_of(path.name)):
        yield str(path), spec, read_text(path)
    elif task:
        raise UserError(f"By its name, {path} is for {task}. Select that task, or rename the file.")
    elif len(specs) > 1:
        raise UserError(
            f"The name of {path} does not tell its task. Name one, such as {specs[0].name}."
        )
    else:
        yield str(path), specs[0], read_text(path)


def _task_of(file_name: str) -> str:
    name = _NAME.match(file_name)
    return f"elitr_{'czech_' if name[1] else ''}{name[2]}" if name else ""


def _file_name(spec: TaskSpec) -> str:
    return "elitr-bench-" + spec.name.removeprefix("elitr_").replace("czech_", "czech-") + ".json"


def _verdicts(response: Mapping[str, Any], czech: bool) -> dict[str, float | None]:
    """A placeholder, or any other value that no rubric has, is a missing verdict."""
    scores = {
        name.removesuffix(_SCORE): float(_FAILED if v in (None, "") else v)
        for name, v in response.items()
        if name.endswith(_SCORE)
    }
    return {
        JUDGE + name: v if (0 if czech else 1) <= v <= 10 else None for name, v in scores.items()
    }


def export_responses(data: TaskData, models: Mapping[str, Sequence[RowResult]]) -> tuple[str, Any]:
    """The file's name and content, for the questions that any of the models has answered."""
    answers: dict[int, list[dict[str, str]]] = {}
    for model, rows in models.items():
        for row in rows:
            scores = {
                name.removeprefix(JUDGE) + _SCORE: _FAILED
                if value is None
                else str(value).removesuffix(".0")
                for name, value in row.scores.items()
            }
            if row.answer is not None:
                answers.setdefault(row.doc_id, []).append(
                    {"model": model, _ANSWER: row.answer} | scores
                )
    meetings: dict[str, list[Any]] = {}
    for doc_id, listed in sorted(answers.items()):
        question = dict(data.test.rows[doc_id])
        meetings.setdefault(question.pop("meeting"), []).append(question | {_ANSWERS: listed})
    return _file_name(data.spec), {
        "split": data.spec.source.test,
        "meetings": [{"id": name, "questions": questions} for name, questions in meetings.items()],
    }

"""Reads the public leaderboard's submission files, which may come from anyone."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from benczechmark.catalogue.index import catalogue
from benczechmark.data.columns import compose_accents
from benczechmark.leaderboard.entries import Entry, TaskResult, Verdict
from benczechmark.metrics.classification import NO_CLASS
from benczechmark.metrics.estimate import Floats
from benczechmark.runs.model_cards import ModelCard, read_size
from benczechmark.runs.results import EXAMPLE_ROWS, OFFICIAL
from benczechmark.utils.errors import UserError, some
from benczechmark.utils.text_files import decode, parse_json

MAX_BYTES = 256 * 2**20
MAX_NAME = 200
# Tasks that the benchmark dropped for contamination. Old submissions still have them.
_REMOVED = {f"benczechmark_{name}" for name in ("czechnews", "summarization", "capek", "speeches")}

_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
_Index = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
_Loglikelihood = Annotated[float, msgspec.Meta(ge=-1e15, le=0)]
_Words = Annotated[int, msgspec.Meta(ge=1, lt=2**31)]


class _Row(msgspec.Struct, gc=False):
    doc_id: _Index
    acc: _Share | None = None
    avg_mcauroc: tuple[int, tuple[_Share, ...]] | None = None
    exact_match: _Share | None = None
    word_perplexity: tuple[_Loglikelihood, _Words] | None = None
    filtered_resps: msgspec.Raw = msgspec.Raw(b"null")


class _Result(msgspec.Struct):
    """Scores come from the rows, never from here."""

    max_centered_variance: float | None = None


class _Submission(msgspec.Struct):
    predictions: dict[str, msgspec.Raw]
    results: dict[str, _Result] = {}
    metadata: dict[str, Any] | None = None
    submission_metadata: Any = None


def read_submission(path: Path, examples: bool = False, titles: Mapping[str, Any] = {}) -> Entry:
    """`examples` also reads the answers to the first rows. `titles` are names by submission id."""
    if (size := path.stat().st_size) > MAX_BYTES:
        raise UserError(
            f"{path} has {size >> 20} MiB, and a submission may have {MAX_BYTES >> 20}. "
            "Remove what the leaderboard does not read, or leave the file out."
        )
    try:
        submission = _decode(path)
        known = catalogue().of()
        names = [name for name in submission.predictions if name not in _REMOVED]
        if unknown := [name[:60] for name in names if name not in known]:
            raise ValueError(f"it has the unknown tasks {some(unknown)}")
        if not names:
            raise ValueError("it has no predictions")
        entry = _described(submission, path, titles)
        for name in names:
            try:
                entry.add(name, _results(name, submission, examples))
            except ValueError as error:
                raise ValueError(f"in {name}, {error}") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not a valid submission: {error}. Leave it out.") from None
    return entry


def _described(submission: _Submission, path: Path, titles: Mapping[str, Any]) -> Entry:
    """The leaderboard adds the fields of its form to the metadata. Any may be missing or odd."""
    added = submission.submission_metadata
    facts = (submission.metadata or {}) | (added if isinstance(added, dict) else {})
    ids = (str(facts.get("submission_id")), path.stem)
    names = [*map(titles.get, ids), facts.get("model_name"), path.stem, path.name]
    sizes = (read_size(facts.get(key)) for key in ("parameters", "model_num_parameters"))
    card = ModelCard(next(filter(None, sizes), None), _one_line(facts.get("model_type")))
    software = {
        k: {text}
        for k in ("precision", "transformers_version")
        if (text := _one_line(facts.get(k)))
    }
    return Entry(next(filter(None, map(_one_line, names)), "?"), path, card=card, software=software)


def _one_line(text: object) -> str | None:
    """Line breaks in a name could begin a new line of a table or a new cell of a spreadsheet."""
    return (
        compose_accents(" ".join(text[:MAX_NAME].split())) or None
        if isinstance(text, str)
        else None
    )


def _decode(path: Path) -> _Submission:
    decoder, content = msgspec.json.Decoder(_Submission), path.read_bytes()
    try:
        return decoder.decode(content)  # Spares a large file two copies.
    except ValueError:
        return parse_json(decode(content, path), decoder)


def _results(name: str, submission: _Submission, examples: bool) -> dict[str, TaskResult]:
    spec = catalogue().tasks[name]
    rows = msgspec.json.decode(submission.predictions[name], type=list[_Row])
    doc_ids = np.fromiter(map(attrgetter("doc_id"), rows), np.int64)
    order = doc_ids.argsort(kind="stable")
    if (np.diff(order) < 0).any():
        doc_ids, rows = doc_ids[order], [rows[position] for position in order]
    if not rows:
        raise ValueError("there are no rows")
    if len(odd := np.flatnonzero(doc_ids != np.arange(len(rows)))):
        twice = doc_ids[odd[0]] < odd[0]
        raise ValueError(f"doc_id {odd[0] - twice} is {'there twice' if twice else 'missing'}")
    metric = spec.leaderboard.metric or spec.metric
    values = _values(rows, metric)
    # The leaderboard takes its settings on trust, and so they are taken here.
    protocol: dict[str, Any] = {"protocol": OFFICIAL, "pooling": "standard"}
    if not spec.is_corpus:
        protocol |= {"shots": 3, "seed": 1234, "truncation": "standard"}
    result = TaskResult(spec.category, metric, protocol, doc_ids, values, size=len(rows))
    result.variance = submission.results.get(name, _Result()).max_centered_variance
    if examples:
        result.answers = _answers(rows[:EXAMPLE_ROWS], values[:EXAMPLE_ROWS], metric)
    results = {metric: result}
    if metric != spec.metric:
        right = (values[:, 1:].argmax(1) == values[:, 0]).astype(float)
        results[spec.metric] = replace(result, metric=spec.metric, values=right, variance=None)
    return results


def _values(rows: list[_Row], metric: str) -> Floats:
    values = list(map(attrgetter(metric), rows))
    if None in values:
        raise ValueError(f"{metric} is missing or NaN for doc_id {values.index(None)}")
    if metric == "word_perplexity":
        return np.fromiter(chain.from_iterable(values), float).reshape(-1, 2)
    if metric != "avg_mcauroc":
        return np.fromiter(values, float)
    gold, scores = [value[0] for value in values], [value[1] for value in values]
    classes = len(scores[0])
    if classes < 2 or set(gold) - {NO_CLASS, *range(classes)} or set(map(len, scores)) != {classes}:
        raise ValueError("rows must have the same two or more classes, the gold one among them")
    table = np.fromiter(chain.from_iterable(scores), float).reshape(-1, classes)
    return np.column_stack([np.fromiter(gold, float), table])


def _answers(rows: list[_Row], values: Floats, metric: str) -> dict[int, Verdict]:
    if metric == "word_perplexity":
        return {}
    if metric == "avg_mcauroc":
        chosen = values[:, 1:].argmax(1)
        return dict(enumerate(zip(chosen.tolist(), (chosen == values[:, 0]).tolist(), strict=True)))
    responses = [_response(msgspec.json.decode(row.filtered_resps)) for row in rows]
    return dict(enumerate(zip(responses, (values > 0).tolist(), strict=True)))


def _response(responses: Any) -> int | str | None:
    """Only examples show it, so a shape that is not the fork's is no error."""
    match responses:
        case [str(text)]:
            return text
        case [[_, _], *_]:
            try:
                scores = [float(score) for score, _ in responses]
            except (TypeError, ValueError):
                return None
            return scores.index(max(scores))
    return None

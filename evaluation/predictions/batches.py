"""Reads the replies to prompts that `benczechmark prompts` wrote, as from OpenAI's batch API."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benczechmark.backends.servers.responses import BadReply, read_completion
from benczechmark.data.records import Record
from benczechmark.evaluation.predictions.prediction import Numbers, Prediction
from benczechmark.runs.usage import Usage
from benczechmark.utils.errors import UserError

_ID = re.compile(r"(\w+)-(\d{1,3})-(\d{1,9})-([0-9a-f]{16})")


class RequestId(NamedTuple):
    """A request's `custom_id`, which is all that a batch gives back of it."""

    task: str
    prompt: int
    doc_id: int
    checksum: str
    """Of the task's data, so that the reply is graded against no other."""

    def __str__(self) -> str:
        return "-".join(map(str, self))

    @classmethod
    def parse(cls, text: object) -> "RequestId | None":
        found = _ID.fullmatch(str(text).strip())
        return found and cls(found[1], int(found[2]), int(found[3]), found[4])

    def place(self, prediction: Prediction) -> None:
        prediction.task, prediction.prompt, prediction.doc_id, prediction.signed = self
        prediction.is_reply, prediction.numbers = True, Numbers.LABELS


def is_batch_output(records: Sequence[Record]) -> bool:
    first = records[0]
    is_nested = any(isinstance(first.get(name), dict) for name in ("response", "error"))
    return "custom_id" in first and is_nested


def read_batch_output(records: Sequence[Record], path: Path) -> list[Prediction]:
    """A request that failed has no answer, and names no model."""
    predictions = []
    for number, record in enumerate(records, 1):
        prediction = Prediction(f"{path}, row {number}", "", file=path)
        if not (request := RequestId.parse(record.get("custom_id"))):
            raise UserError(
                f"{prediction.origin}: the custom_id is not one that `benczechmark prompts` "
                "writes. Keep each as it was."
            )
        request.place(prediction)
        match record.get("response"):
            case {"body": dict(body)} if not body.get("error"):
                _take_reply(prediction, body)
        predictions.append(prediction)
    return predictions


def _take_reply(prediction: Prediction, body: Record) -> None:
    prediction.model = str(body.get("model") or "")
    try:
        completion = read_completion(body)
    except BadReply:
        return
    prediction.answer = None if completion.failure else completion.text
    prediction.cut, prediction.usage = bool(completion.at_limit), Usage.total([completion])


def of_one_model(predictions: Sequence[Prediction], name: str | None) -> list[Prediction]:
    """Gives failed requests their batch's model, and drops those that another batch made good."""
    named = next((one.model for one in predictions if one.model), "batch")
    for one in predictions:
        one.model = name or one.model or named

    def request(one: Prediction) -> tuple[object, ...]:
        return one.model, one.task, one.prompt, one.doc_id

    failed = [one for one in predictions if one.is_reply and one.answer is None]
    answered = {request(one) for one in predictions if failed and one.answer is not None}
    retried = {id(one) for one in failed if request(one) in answered}
    return [one for one in predictions if id(one) not in retried]

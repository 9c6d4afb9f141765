"""Places answers that have no `doc_id`: by a column `id`, or by their order."""

from collections.abc import Sequence

from benczechmark.data.columns import whole_number
from benczechmark.evaluation.predictions.prediction import Prediction
from benczechmark.evaluation.task_data import TaskData
from benczechmark.utils.errors import UserError
from benczechmark.utils.notes import logger

Id = int | str


def place(answers: Sequence[Prediction], data: TaskData) -> list[tuple[int, Prediction]]:
    """Takes one model's answers to one task, and gives each its `doc_id`."""
    size = len(data.examples)
    if (doc_ids := _by_id(answers, data)) is not None:
        return list(zip(doc_ids, answers, strict=True))
    if any(prediction.id for prediction in answers):
        logger.warning(
            f"{answers[0].file}: the column id names no rows of {data.spec.name}, so the answers "
            "are taken in the file's order."
        )
    # An empty line is an empty answer, unless the file is complete without it.
    written = [prediction for prediction in answers if not prediction.is_empty_line]
    if len(written) == size:
        return list(enumerate(written))
    if len(answers) != size:
        raise UserError(
            f"{answers[0].model} has {len(answers)} answers for the {size} rows of "
            f"{data.spec.name}. Say which is which in a column question_id or doc_id, or add "
            "references."
        )
    return list(enumerate(answers))


def _by_id(answers: Sequence[Prediction], data: TaskData) -> list[int] | None:
    """An `id` may be the data's own, or count the rows from 0 or from 1."""
    if any(prediction.id is None for prediction in answers):
        return None
    ids, size = [_plain(prediction.id) for prediction in answers], len(data.examples)
    # Data may number its rows otherwise than in order, so its own names come first.
    named = [[index[one] for one in ids] for index in _indexes(data) if index.keys() >= set(ids)]
    numbers = [one for one in ids if isinstance(one, int)]
    counted = [
        [number - first for number in numbers]
        for first in (0, 1)
        if len(numbers) == len(ids) and first <= min(numbers) <= max(numbers) < size + first
    ]
    readings = named or counted
    if readings and all(reading == readings[0] for reading in readings):
        return readings[0]
    if readings or numbers != sorted(numbers):
        raise UserError(
            f"{answers[0].origin}: the column id does not tell which rows of {data.spec.name} "
            "are meant. Give their numbers from 0 as doc_id, or remove it if they are in order."
        )
    return None


def _indexes(data: TaskData) -> list[dict[Id, int]]:
    """From the task's keys, and from the data's own column `id`, to `doc_id`."""
    records = (data.test.records[number - 1] for number in data.test.numbers)
    columns = ([example.key for example in data.examples], [record.get("id") for record in records])
    listed = ([(_plain(n), at) for at, n in enumerate(names) if n is not None] for names in columns)
    return [index for pairs in listed if len(index := dict(pairs)) == len(pairs)]


def _plain(name: object) -> Id:
    number = whole_number(str(name))
    return str(name).strip() if number is None else number

"""Decides which choice a bare label, class name or number in a file of answers stands for."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from benczechmark.data.columns import find_label, whole_number
from benczechmark.evaluation.examples import Example
from benczechmark.evaluation.predictions.prediction import Numbers, Prediction
from benczechmark.utils.errors import UserError, some


class Reading(NamedTuple):
    """What a text may stand for among a row's choices."""

    number: int | None
    named: int | None
    """The choice whose label or class this is."""
    placed: int | None
    """The choice whose position from 0 this is."""

    def choice(self, numbers: Numbers) -> int | None:
        """-1 for a number that is no choice, and `None` for a text that has yet to be read."""
        if self.number is None:
            return self.named
        either = self.placed if self.named is None else self.named
        if numbers is not Numbers.EITHER:
            either = self.named if numbers is Numbers.LABELS else self.placed
        return -1 if either is None else either


@lru_cache(4096)  # Most files repeat a few labels.
def _read(text: str, labels: tuple[str, ...], options: tuple[str, ...]) -> Reading:
    number, places = whole_number(text), (find_label(text, names) for names in (labels, options))
    placed = number if number is not None and 0 <= number < len(options) else None
    return Reading(number, next((at for at in places if at is not None), None), placed)


class Cell:
    """An answer or a reference, with the row that it belongs to."""

    __slots__ = ("example", "prediction", "reading", "text")

    def __init__(self, text: str, example: Example, prediction: Prediction) -> None:
        self.text, self.example, self.prediction = text, example, prediction
        labels = example.choices(prediction.prompt)
        self.reading = _read(text, tuple(labels), tuple(example.options))


def tell_numbers(cells: Sequence[Cell]) -> Numbers | None:
    """What the numbers in one column of one file are; `None` if that matters and is not clear."""
    numbers = [cell for cell in cells if cell.reading.number is not None]
    readings = {(cell.reading.named, cell.reading.placed) for cell in numbers}
    if not any(None not in pair and pair[0] != pair[1] for pair in readings):
        if len(numbers) == len(cells):
            _require_from_zero(numbers)
        return Numbers.EITHER
    labels = any(named is not None and placed is None for named, placed in readings)
    positions = any(named is None and placed is not None for named, placed in readings)
    if labels == positions:
        return None
    return Numbers.LABELS if labels else Numbers.POSITIONS


def _require_from_zero(cells: Sequence[Cell]) -> None:
    past = (c for c in cells if c.reading == (len(c.example.options), None, None))
    if (cell := next(past, None)) and all(cell.reading.number for cell in cells):
        count = cell.reading.number
        raise UserError(
            f"{cell.prediction.origin}: the row has {count} choices, and the file has a "
            f"{count} but no 0, so it seems to count from 1. Give labels, or positions "
            "from 0. If they are from 0 already, name the column answer_position."
        )


def unclear(cells: Sequence[Cell]) -> UserError:
    cell = next(c for c in cells if None not in c.reading and c.reading.named != c.reading.placed)
    return UserError(
        f"{cell.prediction.origin}: {cell.text.strip()} may be one of "
        f"{some(cell.example.options)} or a position among them from 0, and the other rows do not "
        "settle it. Name the column of answers answer_label or answer_position."
    )

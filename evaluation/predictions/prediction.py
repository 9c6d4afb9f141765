"""One answer that was made elsewhere."""

from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any

from benczechmark.runs.usage import Usage


class Numbers(Enum):
    """What a number stands for in a task with choices."""

    LABELS = auto()
    POSITIONS = auto()
    EITHER = auto()
    """A label if there is such a one, and otherwise a position."""


@dataclass(slots=True)
class Prediction:
    """One answer, with what the file says of its question."""

    origin: str
    model: str
    answer: str | None = None
    """`None` where the model failed to give one."""
    references: list[str] | None = None
    """`None` if the file has no such column, empty for a null, and `[""]` for an empty cell."""
    key: str | None = None
    doc_id: int | None = None
    task: str | None = None
    prompt: int = 0
    mean_logprobs: list[float] | None = None
    pair: object = None
    """The right choice and the model's, as a run records them for weighted F1."""
    verdicts: dict[str, Any] = field(default_factory=dict)
    file: Path | None = None
    number: int = 0
    """Its place among all that were read."""
    id: str | None = None
    """From a column `id`, whose meaning only the data can tell."""
    numbers: Numbers | None = None
    """As the file declares, or as its rows show."""
    signed: str | None = None
    """The checksum of the data that was answered, where a log records it."""
    is_empty_line: bool = False
    reply: str | None = None
    """The whole reply, where a run's `answer` is one line of it."""
    cut: bool = False
    is_reply: bool = False
    """Whether it answers a prompt that `benczechmark prompts` wrote."""
    usage: Usage = field(default_factory=Usage)

    @property
    def has_reference(self) -> bool:
        return any(self.references or [])

    @property
    def name(self) -> str | None:
        """What the file calls the row."""
        return self.key or (self.id if self.doc_id is None else str(self.doc_id))

    @property
    def chosen(self) -> int:
        """The choice that a run recorded, or -1."""
        match self.pair:
            case [_, int(chosen) | float(chosen)]:
                return int(chosen)
        return -1

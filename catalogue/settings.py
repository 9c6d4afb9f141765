"""How one task is run: its own defaults, with the user's options applied."""

from dataclasses import dataclass, field
from typing import Any

from benczechmark.utils.errors import UserError


@dataclass(frozen=True)
class Settings:
    shots: int = 3
    seed: int = 1234
    """For drawing shots, and for sampling."""
    length: int | None = 2048
    """`None` for all that the model takes."""
    block: int = 8
    """How many consecutive rows share one draw of shots, under the default protocol."""
    chat: bool | None = False
    """Whether to use a chat template. `None` uses one if the model has it."""
    multiturn: bool = True
    """With a chat template, whether each shot is a turn of its own."""
    system: str = ""
    generation: dict[str, Any] = field(default_factory=dict)
    """lm-eval's generation arguments, where they are not the task's."""
    official: bool = False
    generate: bool = False
    fork: str | None = None
    """A clone of the official fork. Without one, its prompts are downloaded."""
    allow_truncation: bool = True
    release: str | None = None
    variables: dict[str, str] = field(default_factory=dict)
    """The task's `vars` that the user has set."""
    sampling: bool = False
    grade: bool = True
    """Whether free-form answers are graded at once."""

    def __post_init__(self) -> None:
        if not isinstance(self.shots, int) or self.shots < 0:
            raise UserError(f"The number of shots must be 0 or more, not {self.shots!r}.")
        if self.length is not None and (not isinstance(self.length, int) or self.length < 4):
            raise UserError(f"max_length must be a whole number above 3, not {self.length!r}.")
        if self.official and self.generate:
            raise UserError("--official and --generate are two protocols. Choose one.")
        if self.official and (self.chat or self.system):
            raise UserError(
                "The official protocol takes no chat template and no system instruction. "
                "Leave them out, or use the default protocol."
            )

"""The tokens that generated answers took."""

from collections.abc import Iterable
from typing import Any, NamedTuple


class Usage(NamedTuple):
    """Each is `None` if the model's side never told it."""

    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cached_tokens: int | None = None
    """Those of the prompt that the server took from its cache."""
    reasoning_tokens: int | None = None
    """Those of the completion that were reasoning."""

    @classmethod
    def total(cls, parts: Iterable[Any]) -> "Usage":
        """Adds up rows, completions or other usages."""
        parts = list(parts)
        return cls(*(sum(getattr(one, name) or 0 for one in parts) or None for name in cls._fields))

    def copy_to(self, row: Any) -> None:
        for name, count in self._asdict().items():
            setattr(row, name, count)

    def describe(self) -> str:
        cached = f" ({self.cached_tokens:,} from a cache)" if self.cached_tokens else ""
        reasoning = f" ({self.reasoning_tokens:,} for reasoning)" if self.reasoning_tokens else ""
        read, written = self.prompt_tokens or 0, self.completion_tokens or 0
        return f"Tokens for generated answers: {read:,} in{cached}, {written:,} out{reasoning}."

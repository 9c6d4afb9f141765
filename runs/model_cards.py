"""What is known of a model beside its results. None of it is in a signature."""

import math
import re

import msgspec

from benczechmark.utils.errors import UserError

_SIZE = re.compile(r"(?i)\s*(\d+(?:[.,]\d+)?(?:e\+?\d\d?)?)\s*([mbt]?)\s*")
_UNITS = {"m": 1e6, "b": 1e9, "t": 1e12}


class ModelCard(msgspec.Struct, omit_defaults=True):
    parameters: int | None = None
    type: str | None = None
    """Such as `pretrained` or `chat`."""
    step: int | None = None
    series: str | None = None
    """The training that the step belongs to."""

    def over(self, other: "ModelCard") -> "ModelCard":
        """With the other's facts where this one has none."""
        return ModelCard(**msgspec.to_builtins(other) | msgspec.to_builtins(self))


def read_size(size: object) -> int | None:
    """Takes `7B`, `135M`, a count, or billions, which the leaderboard's form asks for."""
    if not (found := _SIZE.fullmatch(str(size))):
        return None
    number = float(found[1].replace(",", "."))
    count = number * _UNITS.get(found[2].lower(), 1e9 if number < 10_000 else 1)
    return round(count) if math.isfinite(count) and 1 <= count < 1e15 else None


def require_size(size: object) -> int:
    if not (count := read_size(size)):
        raise UserError(f"{size!r} is no number of parameters. Write it as 7B or 135M.")
    return count


def show_size(parameters: int | None) -> str:
    if not parameters:
        return ""
    return f"{parameters / 1e9:.4g}B" if parameters >= 1e9 else f"{parameters / 1e6:.3g}M"

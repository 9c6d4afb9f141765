"""The test rows that were found in a training corpus, as `contamination` writes them."""

from pathlib import Path

import msgspec

from benczechmark.utils.bounds import Count
from benczechmark.utils.files import read_json

FLAGS_FILE = "flagged.json"


class Finding(msgspec.Struct):
    """The first place where any text of a row stands."""

    doc_id: Count
    column: str
    file: str
    line: int
    """From 1. In Parquet, the row."""


class TaskFlags(msgspec.Struct):
    rows: Count
    flagged: list[Count]
    too_short: Count = 0
    """Rows that have no text of their own that is long enough to be looked for."""
    sample: bool | None = None
    found: list[Finding] = []


def read_flags(path: Path) -> dict[str, TaskFlags]:
    """Takes the file or its folder."""
    return read_json(path / FLAGS_FILE if path.is_dir() else path, dict[str, TaskFlags])

"""Tables and notes on the terminal."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from benczechmark.utils.notes import printable


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], left: set[int]) -> None:
    """Columns in `left` hold text and the rest numbers. No cell is ever shortened."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for number, title in enumerate(header):
        table.add_column(Text(printable(title)), justify="left" if number in left else "right")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=10_000).print(table)


def print_json(value: Any) -> None:
    print(msgspec.json.format(msgspec.json.encode(value)).decode())


def print_json_lines(values: Sequence[Any]) -> None:
    sys.stdout.write(msgspec.json.Encoder().encode_lines(values).decode())


def print_notes(notes: Iterable[str], beside_data: bool = False) -> None:
    for note in notes:
        print(printable(note), file=sys.stderr if beside_data else sys.stdout)


def short(task: str) -> str:
    return task.removeprefix("benczechmark_")

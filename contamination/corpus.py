"""Reads a corpus in numbered blocks, so that any process can take any of them."""

import codecs
import io
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any

import msgspec
import pyarrow
import pyarrow.parquet

from benczechmark.utils.checksums import digest
from benczechmark.utils.errors import UserError, first_line, some
from benczechmark.utils.notes import say
from benczechmark.utils.text_files import parse_json, stream_encoding

BLOCK = 8 << 20
"""Bytes, after unpacking."""
OVERLAP = 4096
"""What a piece of plain text repeats of the one before, so that no n-gram falls between them."""
LONGEST_LINE = 256 << 20

_PACKINGS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd", ".bz2": "bz2"}


class Format(Enum):
    TEXT = auto()
    JSON_LINES = auto()
    PARQUET = auto()


_FORMATS = {
    **dict.fromkeys([".txt", ".text", ".md", ".csv", ".tsv"], Format.TEXT),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], Format.JSON_LINES),
    ".parquet": Format.PARQUET,
}


@dataclass
class Block:
    number: int
    documents: Iterable[str]
    """One for each row or line of JSON. Plain text is one document."""
    lines: int
    size: int
    first_line: int = 0
    """Below 0 if plain text begins with the end of the block before."""


@dataclass
class CorpusFile:
    path: Path
    format: Format
    packing: str | None
    size: int
    encoding: str = "utf-8"
    blocks: int | None = None
    """`None` for a file that can only be read from its start, until its end is reached."""
    key: str = field(init=False)
    """A file that has changed is searched anew."""

    def __post_init__(self) -> None:
        self.key = digest(
            [str(self.path.resolve()), self.size, self.path.stat().st_mtime_ns, BLOCK]
        )
        try:
            if self.format is Format.PARQUET:
                self.blocks = pyarrow.parquet.read_metadata(self.path).num_row_groups
                return
            with pyarrow.input_stream(self.path, self.packing) as stream:
                self.encoding = codecs.lookup(stream_encoding(stream.read(1 << 16), self.path)).name
        except (pyarrow.ArrowException, OSError) as error:
            raise self.damaged(error) from None
        if not self.packing and self.encoding == "utf-8":
            self.blocks = math.ceil(self.size / BLOCK)

    def damaged(self, error: Exception) -> UserError:
        return UserError(f"{self.path} cannot be read: {first_line(error)}. Get it again.")

    def read(self, numbers: Iterable[int], on_end: Callable[[int], None]) -> Iterator[Block]:
        """Takes rising numbers. `on_end` is told how many blocks there are, if that is reached."""
        if self.format is Format.PARQUET:
            yield from map(self._row_group, numbers)
            return
        with pyarrow.input_stream(self.path, self.packing) as stream:
            in_utf8 = pyarrow.transcoding_input_stream(stream, self.encoding, "utf-8")
            reader = _Reader(io.BufferedReader(in_utf8, 1 << 16), self)
            for number in numbers:
                block = (reader.text if self.format is Format.TEXT else reader.json_lines)(number)
                if reader.at_end and reader.position <= number * BLOCK:
                    on_end(math.ceil(reader.position / BLOCK))
                    return
                yield block

    def _row_group(self, number: int) -> Block:
        file = pyarrow.parquet.ParquetFile(self.path, buffer_size=1 << 20, pre_buffer=False)
        parts = file.iter_batches(256, [number], use_threads=False)
        rows = (row for part in parts for row in part.to_pylist())
        layout = file.metadata.row_group(number)
        return Block(number, map(_document, rows), layout.num_rows, layout.total_byte_size)


class _Reader:
    """Moves forward alone, since a packed file allows no more."""

    def __init__(self, stream: io.BufferedReader, file: CorpusFile) -> None:
        self._stream, self._file, self.position, self._tail = stream, file, 0, b""

    @property
    def at_end(self) -> bool:
        return not self._stream.peek(1)

    def text(self, number: int) -> Block:
        self._skip_to(number * BLOCK - OVERLAP)
        before = self._read(number * BLOCK - self.position) or self._tail
        content = self._read(BLOCK)
        self._tail = content[-OVERLAP:]
        text = self._decoded(before + content)
        return Block(number, [text], content.count(b"\n"), len(content), -before.count(b"\n"))

    def json_lines(self, number: int) -> Block:
        """A line belongs to the block in which the line before it ends."""
        if number and self.position <= number * BLOCK:
            self._skip_to(number * BLOCK)
            self._line()
        left = (number + 1) * BLOCK - self.position
        content = self._read(left) + self._line() if left >= 0 else b""
        lines = content.removesuffix(b"\n").split(b"\n") if content else []
        return Block(number, self._documents(lines), len(lines), len(content))

    def _documents(self, lines: list[bytes]) -> Iterator[str]:
        """A broken line is searched as it stands."""
        decoder, broken = msgspec.json.Decoder(), list[bytes]()
        for line in lines:
            try:
                yield _document(parse_json(line.removeprefix(b"\xef\xbb\xbf"), decoder))
            except (ValueError, RecursionError):
                broken += [line] if line.strip() else []
                yield line.decode(errors="replace")
        if len(broken) > max(len(lines) // 10, 2):
            raise UserError(
                f"{self._file.path} is not JSON Lines in UTF-8: {len(broken)} of {len(lines)} "
                "lines are no JSON. Write each document on a line of its own."
            )

    def _decoded(self, content: bytes) -> str:
        text = content.decode(errors="replace")
        if text.count("\ufffd") - content.count("\ufffd".encode()) > 8 + len(text) // 100:
            raise UserError(f"{self._file.path} is not UTF-8 throughout. Save it as UTF-8.")
        return text

    def _read(self, size: int) -> bytes:
        self.position += len(content := self._stream.read(max(size, 0)))
        return content

    def _line(self) -> bytes:
        self.position += len(line := self._stream.readline(LONGEST_LINE))
        if len(line) == LONGEST_LINE:
            raise UserError(
                f"{self._file.path} has a line of over {LONGEST_LINE >> 20} MiB. Write each "
                "document on a line of its own."
            )
        return line

    def _skip_to(self, position: int) -> None:
        if self._file.blocks is not None and position > self.position:
            self.position = self._stream.seek(min(position, self._file.size))
        while self.position < position and self._read(min(position - self.position, BLOCK)):
            pass


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, bytes):  # Old writers of Parquet do not mark text as such.
        yield value.decode(errors="ignore")
    elif isinstance(value, dict | list | tuple):
        for entry in value.values() if isinstance(value, dict) else value:
            yield from strings_in(entry)


def _document(record: Any) -> str:
    """All its text, so that no column needs naming, and chats are searched too."""
    return " ".join(strings_in(record))


def find_files(paths: Iterable[Path], ignored: Path) -> list[CorpusFile]:
    """Folders are searched throughout, but for `ignored`. A file named outright may end anyhow."""
    found, skipped = dict[Path, CorpusFile](), []
    for path in paths:
        if not (path.is_file() or path.is_dir()):
            raise UserError(f"{path} is no file or folder. Check its path.")
        for file in _files_below(path, ignored.resolve()) if path.is_dir() else [path]:
            packing = _PACKINGS.get(file.suffix.lower())
            ending = (file.with_suffix("") if packing else file).suffix.lower()
            if kind := _FORMATS.get(ending, Format.TEXT if file == path else None):
                found.setdefault(
                    file.resolve(), CorpusFile(file, kind, packing, file.stat().st_size)
                )
            else:
                skipped.append(file)
    endings = f"{', '.join(_FORMATS)}, perhaps followed by {' or '.join(_PACKINGS)}"
    if not found:
        raise UserError(f"The corpus has no file that ends in {endings}. Name its files.")
    empty = [one.path for one in found.values() if not one.size]
    if len(empty) == len(found):
        raise UserError(f"The corpus is empty: {some(empty, 3)}. Name files that hold its text.")
    passed_over = {f"do not end in {endings}": skipped, "are empty": empty}
    say(f"Not searched, since they {why}: {some(f, 3)}." for why, f in passed_over.items() if f)
    return list(found.values())


def _files_below(folder: Path, ignored: Path) -> Iterator[Path]:
    for child in sorted(folder.glob("[!.]*")):
        if child.is_file():
            yield child
        elif child.resolve() not in (ignored, folder.resolve(), *folder.resolve().parents):
            yield from _files_below(child, ignored)

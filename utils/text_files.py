"""Reads text and JSON from files, in the encodings that people save them in."""

import gzip
import json
import zlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from benczechmark.utils.errors import UserError, first_line
from benczechmark.utils.notes import logger

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

MAX_BYTES = 1 << 30
"""Of one text file, after any unpacking. The largest real one has a fourth of that."""


def read_text(path: Path, at_most: int = MAX_BYTES) -> str:
    """Every line ends in a plain newline."""
    require_file(path)
    if path.suffix.lower() != ".gz":
        require_size(path, path.stat().st_size, at_most)
        return decode(path.read_bytes(), path)
    try:
        with gzip.open(path) as file:
            # Unpacks without keeping anything, so that the limit holds before memory is spent.
            require_size(path, file.seek(at_most + 1), at_most)
            file.rewind()
            return decode(file.read(), path)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{path} is damaged: {first_line(error)}. Get it again.") from None


def require_size(origin: object, size: int, at_most: int = MAX_BYTES) -> None:
    if size > at_most:
        raise UserError(
            f"{origin} holds more than {at_most >> 20} MiB, the limit for such a file. "
            "Check that it is the right one, or split it."
        )


def require_file(path: Path) -> None:
    if not path.exists():
        raise UserError(f"{path} does not exist. Check its path.")


def decode(content: bytes, origin: object) -> str:
    """UTF-8, UTF-16 or Windows-1250. Valid UTF-8 is never left to a guess."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        text = str(_detected(content, origin, error.start))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def stream_encoding(start: bytes, origin: object) -> str:
    """Of a file that is too large to read whole. Text from the web has a few broken bytes."""
    text = start.decode(errors="replace")
    broken = text.count("\ufffd") - start.count("\ufffd".encode())
    sound = len(text) - len(text.encode("ascii", "ignore")) - broken
    if b"\0" not in start[:1000] and (
        not broken or sound > broken or (broken == 1 and text[-1] == "\ufffd")
    ):
        return "utf-8"
    return _detected(start, origin, max(text.find("\ufffd"), 0)).encoding


def _detected(content: bytes, origin: object, first_fault: int) -> "CharsetMatch":
    from charset_normalizer import from_bytes

    found = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1250"]).best()
    if found is None:
        raise UserError(
            f"{origin} is not UTF-8 (byte {first_fault}), UTF-16 or Windows-1250. Save it as UTF-8."
        )
    if found.encoding == "cp1250":
        _say_not_unicode(str(origin))
    return found


@cache
def _say_not_unicode(origin: str) -> None:
    logger.warning(
        f"{origin} is not Unicode, and is read as Windows-1250. If it is not, save it as UTF-8."
    )


def parse_json[T](text: str | bytes, decoder: msgspec.json.Decoder[T]) -> T:
    """Also takes what Python writes beyond JSON. NaN and Infinity count as missing values."""
    try:
        return decoder.decode(text)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        value = json.loads(text, parse_constant=lambda _: None)
        # Half of a surrogate pair, which a cut answer can end in, becomes a question mark.
        return decoder.decode(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def parse_lines[T](origin: object, lines: Iterable[str], kind: type[T]) -> list[T]:
    """Decodes one JSON value of the given type from each line that is not blank."""
    decoder = msgspec.json.Decoder(kind)
    values = []
    for number, line in enumerate(lines, 1):
        try:
            if line and not line.isspace():
                values.append(decoder.decode(line))
        except (ValueError, RecursionError):
            values.append(_parse_odd_line(f"{origin}, line {number}", line, decoder))
    return values


def _parse_odd_line[T](place: str, line: str, decoder: msgspec.json.Decoder[T]) -> T:
    try:
        # Files that were joined with `cat` keep their byte-order marks.
        return parse_json(line.removeprefix("\ufeff"), decoder)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", error)
        raise UserError(
            f"{place} is not a valid row in JSON: {cause}. Mend or remove the line."
        ) from None

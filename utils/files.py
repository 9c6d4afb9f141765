"""Writes files so that no reader, on any node, sees half of one."""

import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from benczechmark.utils.errors import UserError
from benczechmark.utils.text_files import read_text


def write_whole(path: Path, content: bytes, replace: bool = True) -> None:
    """Without `replace`, the first of several writers wins."""
    if path.exists() and not replace:
        return
    if path.is_char_device() or path.is_fifo():  # Such as /dev/stdout, which cannot be replaced.
        path.write_bytes(content)
        return
    path = path.resolve()  # A link stays one.
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}")
    try:
        draft.write_bytes(content)
        if not replace:
            # A link never overwrites, but not every file system has links.
            with suppress(OSError):
                path.hardlink_to(draft)
        if replace or not path.exists():
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: Any, replace: bool = True) -> None:
    write_whole(path, msgspec.json.format(msgspec.json.encode(value)) + b"\n", replace)


def read_json[T](path: Path, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(read_text(path), type=kind)
    except msgspec.DecodeError as error:
        raise UserError(f"{path} is damaged: {error}. Restore or delete it.") from None


def holds_model(folder: Path) -> bool:
    """Whether transformers or PEFT has saved one there."""
    return any((folder / name).exists() for name in ("config.json", "adapter_config.json"))

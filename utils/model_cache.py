"""Finds hub models without a connection, in a data folder or in Hugging Face's cache."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

FOLDER = "models"
"""Within a data folder. It is laid out as Hugging Face's cache."""
_MARKERS = ("config.json", "adapter_config.json", "tokenizer_config.json")
_MAX_HUB_TIMEOUT_SECONDS = 2_000_000


def cap_hub_timeout() -> None:
    """Cap HF_HUB_ETAG_TIMEOUT in the environment. Call this before importing huggingface_hub.

    Hub mirrors are often configured with a huge value. The hub's HTTP client passes it to epoll
    when it opens a connection, and epoll raises OverflowError above 2**31 - 1 milliseconds.
    """
    timeout = os.environ.get("HF_HUB_ETAG_TIMEOUT", "")
    if timeout.isdecimal() and int(timeout) > _MAX_HUB_TIMEOUT_SECONDS:
        os.environ["HF_HUB_ETAG_TIMEOUT"] = str(_MAX_HUB_TIMEOUT_SECONDS)


def cached_snapshot(name: str, arguments: Mapping[str, Any], cache: Path | None) -> Path | None:
    """The folder of a hub model in the given cache, or else in Hugging Face's own."""
    from huggingface_hub import try_to_load_from_cache

    revision, subfolder = (
        str(arguments.get("revision") or "main"),
        Path(arguments.get("subfolder") or ""),
    )
    for file in _MARKERS:
        try:
            found = try_to_load_from_cache(name, (subfolder / file).as_posix(), cache, revision)
        except ValueError:  # Not a hub name.
            return None
        if isinstance(found, str):
            return Path(found).parents[len(subfolder.parts)]
    return None


def with_fetched(arguments: Mapping[str, Any], data: str) -> dict[str, Any]:
    """A model's arguments, in which each hub name that was fetched has become its folder."""
    cache = Path(data, FOLDER).expanduser()
    fetched = {
        key: cached_snapshot(name, arguments, cache)
        for key in ("pretrained", "peft", "delta", "tokenizer")
        if isinstance(name := arguments.get(key), str) and not Path(name).is_dir()
    }
    return {**arguments, **{key: str(path) for key, path in fetched.items() if path}}

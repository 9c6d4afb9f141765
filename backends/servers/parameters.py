"""Adapts requests to a server that refuses some of OpenAI's parameters, as reasoning models do."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import requests

from benczechmark.backends.servers.faults import described
from benczechmark.utils.errors import http_status
from benczechmark.utils.notes import logger

T = TypeVar("T")

_LIMIT, _NEW_LIMIT = "max_tokens", "max_completion_tokens"
# Stop strings are applied to each reply here as well, so a request can do without them.
_DISPENSABLE = ("stop", "seed", "temperature")
_CODES = ("unsupported_parameter", "unsupported_value")
_REFUSING = re.compile(
    r"(?i)unsupported|not supported|unknown name|unexpected field|deprecated|may only be set"
)
_MOST_TOKENS = re.compile(
    r"supports at most (\d+) completion tokens|> (\d+), which is the maximum allowed"
)


class Parameters:
    """Remembers what the server has refused."""

    def __init__(self) -> None:
        self._refused: frozenset[str] = frozenset()
        self._most_tokens: int | None = None

    def adapt(self, payload: dict[str, Any]) -> dict[str, Any]:
        # Some servers refuse an empty list of stop strings, and lm-eval's stand-in for one.
        kept = {name: value for name, value in payload.items() if value not in ([], [None])}
        if _LIMIT in self._refused and _LIMIT in kept:
            kept[_NEW_LIMIT] = kept[_LIMIT]
        for name in kept.keys() & {_LIMIT, _NEW_LIMIT}:
            kept[name] = min(kept[name], self._most_tokens or kept[name])
        return {name: value for name, value in kept.items() if name not in self._refused}

    def learning(self, request: Callable[[], T]) -> T:
        """Repeats a request for as long as each refusal teaches something new."""
        while True:
            known = self._refused, self._most_tokens
            try:
                return request()
            except requests.HTTPError as error:
                if http_status(error) not in (400, 422) or not self._learn(described(error)):
                    raise
                if known == (self._refused, self._most_tokens):
                    raise

    def _learn(self, fault: dict[str, Any]) -> bool:
        """Returns whether the fault lies in a parameter."""
        if found := _MOST_TOKENS.search(str(fault.get("message"))):
            if self._most_tokens != (most := int(found[1] or found[2])):
                logger.warning("The model writes at most %d tokens, so it gets that limit.", most)
            self._most_tokens = most
        elif name := _refused_parameter(fault):
            if name == "temperature" and name not in self._refused:
                logger.warning("The model takes no temperature, so its answers are sampled.")
            self._refused |= {name}
        return bool(found or name)


def _refused_parameter(fault: dict[str, Any]) -> str | None:
    """OpenAI names it in a field, and the others in their message."""
    names, message = (_LIMIT, *_DISPENSABLE), str(fault.get("message"))[:300]
    if fault.get("code") in _CODES and fault.get("param") in names:
        return fault["param"]
    quoted = (name for name in names if re.search(f"[`'\"]{name}[`'\"]", message))
    return next(quoted, None) if _REFUSING.search(message) else None

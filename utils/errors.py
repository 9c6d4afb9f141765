"""The failures that a user can mend."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping


class UserError(Exception):
    """Bad input. The message names the cause and the remedy, and needs no traceback."""


class MissingData(UserError):
    """A file that `fetch` can download is not there."""


class FaultyRows(UserError):
    """So many rows of a task are unusable that the rest would not stand for it."""


class PromptsRefused(UserError):
    """A server would not take some prompts. All others of the call were answered."""


class CapReached(UserError):
    """A run has used the tokens that it was allowed. What it has computed is stored."""


REFUSED = "the server gave no answer"
"""How the failure of such a prompt begins. It is asked again when its run resumes."""


def some(items: Iterable[object], at_most: int = 5) -> str:
    """Lists the first few items, and says how many more there are."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - at_most} more" if len(names) > at_most else ""
    return ", ".join(names[:at_most]) + rest


def grouped(problems: Mapping[str, str]) -> list[str]:
    """A line for each distinct problem, after the names that have it."""
    names = defaultdict(list)
    for name, problem in problems.items():
        names[problem].append(name)
    return [f"  {', '.join(listed)}: {problem}" for problem, listed in names.items()]


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error, and those that it was raised from."""
    while error:
        yield error
        error = error.__cause__


def http_status(error: BaseException | None) -> int | None:
    """The status of the reply that caused an error, in whichever client library."""
    found = (
        getattr(getattr(cause, "response", cause), "status_code", None) for cause in causes(error)
    )
    return next(filter(None, found), None)


def first_line(error: object) -> str:
    return next(iter(str(error).strip().splitlines()), type(error).__name__)


def is_out_of_memory(error: BaseException | str) -> bool:
    """Return whether `error` is PyTorch's failure to allocate memory, on any device."""
    message = str(error).lower()
    return "out of memory" in message or "can't allocate memory" in message

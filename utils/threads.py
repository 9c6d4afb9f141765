"""Runs generators that wait on a network side by side."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from queue import SimpleQueue
from threading import Event, Thread


def side_by_side[T](sources: Iterable[Generator[T, None, None]], at_once: int) -> Iterator[T]:
    """Yields the items of all sources as they come, with up to `at_once` of them under way.

    If one fails or the caller leaves, the others are closed at their next item. Unlike an
    executor's, the threads are daemons, so Ctrl-C does not wait for a call that hangs.
    """
    if at_once == 1:
        for source in sources:
            yield from source
        return
    left, stopping = iter(list(sources)), Event()
    events: SimpleQueue[tuple[T] | BaseException | None] = SimpleQueue()

    def take_sources() -> None:
        try:
            while not stopping.is_set() and (source := next(left, None)):
                with closing(source):
                    for item in source:
                        events.put((item,))
                        if stopping.is_set():
                            break
        except BaseException as error:
            events.put(error)
        events.put(None)

    try:
        for _ in range(at_once):
            Thread(target=take_sources, daemon=True).start()
        for _ in range(at_once):
            while (event := events.get()) is not None:
                if isinstance(event, BaseException):
                    raise event
                yield event[0]
    finally:
        stopping.set()

"""Sends requests side by side, in an order that lets a server's prompt cache help."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from queue import SimpleQueue
from threading import Condition, Event, Thread

from benczechmark.backends.servers.throttle import Throttle


class _Order:
    """Of requests with one prefix, the first goes alone, and the others as soon as it is back."""

    def __init__(self, prefixes: Sequence[Hashable | None]) -> None:
        self._prefixes, self._changed = prefixes, Condition()
        self._held: dict[Hashable, list[int]] = defaultdict(list)
        self._first: deque[int] = deque()
        self._released: deque[int] = deque()
        for at, prefix in enumerate(prefixes):
            if prefix in self._held:
                self._held[prefix].append(at)
                continue
            self._first.append(at)
            if prefix is not None:
                self._held[prefix] = []

    def wait(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._released or self._first)

    def take(self) -> int:
        return (self._released or self._first).popleft()

    def finish(self, at: int) -> None:
        with self._changed:
            self._released += self._held.pop(self._prefixes[at], [])
            self._changed.notify()


def dispatch[T](
    work: Callable[[int], T],
    prefixes: Sequence[Hashable | None],
    throttle: Throttle,
    stopping: Event,
) -> Iterator[dict[int, T]]:
    """Does `work` for each position of `prefixes`, and yields all results that are ready.

    `work` must not raise. None starts once `stopping` is set, which also happens if the caller
    leaves early. The threads are daemons, so Ctrl-C does not wait for a call that hangs.
    """
    order, finished = _Order(prefixes), SimpleQueue[tuple[int, T] | int]()

    def do(at: int) -> None:
        try:
            finished.put((at, work(at)))
        finally:
            order.finish(at)
            throttle.release()

    def start_all() -> None:
        started = 0
        try:
            while started < len(prefixes):
                order.wait()
                if not throttle.acquire(stopping):
                    break
                Thread(target=do, args=(order.take(),), daemon=True).start()
                started += 1
        finally:
            finished.put(started)

    try:
        Thread(target=start_all, daemon=True).start()
        expected, received = None, 0
        while expected is None or received < expected:
            ready = [finished.get()]
            ready += [finished.get() for _ in range(finished.qsize())]
            results = dict(one for one in ready if isinstance(one, tuple))
            expected = next((one for one in ready if isinstance(one, int)), expected)
            received += len(results)
            yield results
    except BaseException:
        stopping.set()
        raise

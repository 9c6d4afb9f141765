"""Accumulates wall time over separate intervals."""

import time


class Stopwatch:
    """Runs inside its `with` blocks, which must not nest."""

    def __init__(self) -> None:
        self._seconds = 0.0
        self._start_time: float | None = None

    def __enter__(self) -> None:
        self._start_time = time.monotonic()

    def __exit__(self, *_: object) -> None:
        self._seconds = self.get_seconds()
        self._start_time = None

    def add_seconds(self, seconds: float) -> None:
        self._seconds += seconds

    def get_seconds(self) -> float:
        """Return the accumulated time, including the interval in progress."""
        if self._start_time is None:
            return self._seconds
        return self._seconds + time.monotonic() - self._start_time

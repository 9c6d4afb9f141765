"""Finds out how many requests a server takes at once."""

import math
import time
from threading import Condition, Event

PATIENCE = 30.0
"""Seconds. A server whose replies take longer than this may only be queueing the requests."""

_FIRST_STEP = 16
_GROWTH = 0.1  # For each reply, once a limit has been met. About so many requests are turned away.
_DEEPEST_CUT = 0.6  # Within the time of one reply.


class Throttle:
    """A fixed number of requests in flight."""

    def __init__(self, limit: float) -> None:
        self.limit, self.in_flight, self.replies = limit, 0, 0
        self._changed, self._next_start = Condition(), 0.0

    def acquire(self, stopping: Event) -> bool:
        """Waits for a request's turn. Returns false if `stopping` is set first."""
        with self._changed:
            while not stopping.is_set():
                delay = self._next_start - time.monotonic()
                if delay <= 0 and self.in_flight < int(self.limit):
                    self.in_flight += 1
                    self._next_start = time.monotonic() + self._spacing()
                    return True
                self._changed.wait(min(delay, 0.1) if delay > 0 else 0.1)
        return False

    def release(self) -> None:
        with self._changed:
            self.in_flight -= 1
            self._changed.notify_all()

    def answered(self, seconds: float) -> None:
        with self._changed:
            self.replies += 1
            self._speed_up(seconds)
            self._changed.notify_all()

    def turned_away(self) -> None:
        """The server has named a rate limit, is overloaded, or did not answer in time."""

    def _speed_up(self, seconds: float) -> None:
        pass

    def _spacing(self) -> float:
        return 0


class AdaptiveThrottle(Throttle):
    """Starts with one request, and trebles their number with each round of replies.

    From the first request that is turned away, each such takes one off and each reply adds a
    tenth, and starts are spread evenly. A request that waits to be repeated keeps its place.
    """

    def __init__(self, most: int, patience: float) -> None:
        super().__init__(1)
        self._most, self._patience, self._has_met_limit = most, patience, False
        self._usual, self._quickest = 0.0, math.inf
        self._floor, self._floor_until = 1.0, 0.0

    def turned_away(self) -> None:
        with self._changed:
            if time.monotonic() > self._floor_until:
                self._floor = max(_DEEPEST_CUT * min(self.limit, self.in_flight), 1)
                self._floor_until = time.monotonic() + self._usual
            self.limit = max(min(self.limit, self.in_flight + 1) - 1, self._floor)
            self._has_met_limit |= self.replies > 0

    def _speed_up(self, seconds: float) -> None:
        self._usual += (seconds - self._usual) / min(self.replies, 20)
        self._quickest = min(self._quickest, seconds)
        if self.replies == 1:
            self.limit = max(min(self._patience / max(seconds, 1e-3), _FIRST_STEP), 2)
        elif seconds > max(self._patience, 2 * self._quickest):
            self.limit = max(self.limit - 1, 1)
        elif 2 * self.in_flight >= int(self.limit):  # A limit that is not used has not been tried.
            self.limit += _GROWTH if self._has_met_limit else 2
        self.limit = min(self.limit, self._most)

    def _spacing(self) -> float:
        return 0.9 * self._usual / self.limit if self._has_met_limit else 0

"""A cap on the tokens that generated answers may take."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition

from benczechmark.backends.completions import Completion
from benczechmark.utils.errors import CapReached

CHARACTERS_PER_TOKEN = 3
"""What is assumed of Czech text where nothing counts its tokens."""


class Budget:
    """Tokens in and out count alike."""

    def __init__(self, cap: float = math.inf) -> None:
        self._cap, self._changed = cap, Condition()
        self._spent = self._promised = 0.0
        self._characters = self._answers = 0

    @contextmanager
    def allowing(self, characters: int) -> Iterator[None]:
        """Holds back a request while those in flight are expected to use the rest up."""
        with self._changed:
            self._changed.wait_for(self._is_decided)
            if self._spent >= self._cap:
                raise CapReached(
                    f"Stopped at the token cap, after {self._spent:,.0f} tokens. All answers are "
                    "kept; repeat the command to go on."
                )
            rate = self._spent / self._characters if self._answers else 1
            self._promised += (expected := math.ceil(rate * characters))
        try:
            yield
        finally:
            with self._changed:
                self._promised -= expected
                self._changed.notify_all()

    def spend(self, characters: int, completion: Completion) -> None:
        read = completion.prompt_tokens or characters / CHARACTERS_PER_TOKEN
        written = completion.completion_tokens or len(completion.text) / CHARACTERS_PER_TOKEN
        with self._changed:
            self._spent += read + written
            self._characters += max(characters, 1)
            self._answers += 1

    def _is_decided(self) -> bool:
        return self._spent >= self._cap or self._spent + self._promised < self._cap

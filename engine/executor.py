"""The interface of a path: one way of running a model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar

from benczechmark.engine.generation import Generation
from benczechmark.engine.limits import Limits
from benczechmark.engine.model import Model
from benczechmark.engine.probe import Probe
from benczechmark.engine.scores import PendingScores, ScoreRequest


class Executor(ABC):
    """Forms batches within `limits`, which it reads anew in each call, and runs them."""

    name: ClassVar[str]

    def __init__(self, model: Model, limits: Limits, probe: Probe) -> None:
        self.model = model
        self.limits = limits
        self.probe = probe

    @abstractmethod
    def validate(self) -> None:
        """Raise unless this path is right for the model. `limits` are unchanged afterwards."""

    @abstractmethod
    def measure_kv_cache_tokens(self) -> int:
        """Return the default of `limits.kv_cache_tokens`, given the free memory."""

    @abstractmethod
    def score(self, requests: Sequence[ScoreRequest]) -> Iterator[PendingScores]:
        """Enqueue one batch of the non-empty `requests` for each item, without reading results."""

    def announce_work(self, token_count: int) -> None:  # noqa: B027
        """Expect the following calls to compute about `token_count` tokens in all."""

    def free_memory(self) -> None:  # noqa: B027
        """Free all that is kept between calls, as after an out-of-memory error."""


class GeneratingExecutor(Executor):
    keeps_prefixes = False
    """Whether `generate` keeps the state of its prompts, for the next call to continue from."""

    @abstractmethod
    def generate(self, generations: Sequence[Generation]) -> Iterator[list[int]]:
        """Finish the non-empty `generations`, and yield their indices as they finish."""

    @abstractmethod
    def clear_prefix_cache(self) -> None:
        """Drop what `keeps_prefixes` has kept."""

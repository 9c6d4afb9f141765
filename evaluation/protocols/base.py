"""What a protocol decides: shots, the layout of a prompt, its cutting, and how answers are read."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from benczechmark.backends.base import Backend, GenerationOptions
from benczechmark.catalogue.settings import Settings
from benczechmark.catalogue.spec import TaskSpec
from benczechmark.evaluation.examples import Example
from benczechmark.evaluation.fitting import Fitter, PromptParts
from benczechmark.evaluation.prompting import Replies, Request
from benczechmark.evaluation.shots import Draws
from benczechmark.evaluation.splits import CheckedSplit
from benczechmark.evaluation.task_data import TaskData
from benczechmark.metrics.choices import read_choice
from benczechmark.runs.results import RowResult


class Protocol(ABC):
    name: ClassVar[str]
    """In signatures. Results of two protocols never duel."""
    bos_rule: ClassVar[str]
    """In signatures: which windows of a long text begin with BOS."""
    stores_greedy: ClassVar[bool]
    """Whether rows say if greedy decoding gives each choice."""
    answers_in_text: ClassVar[bool] = False
    """Whether choices are named in a reply even by a model that could score them."""

    def question(self, example: Example, prompt: int) -> str:
        return example.question(prompt)

    def shot(self, example: Example, prompt: int) -> tuple[str, str]:
        """A solved example's question and answer."""
        return example.question(prompt), example.solution(prompt)

    def configure_backend(self, backend: Backend) -> Backend:
        """Return `backend` with the arithmetic of this protocol."""
        return backend

    def read_choice(self, answer: str, example: Example, prompt: int) -> int:
        """The choice that a reply's final answer names, or -1."""
        return read_choice(answer, example.choices(prompt))

    @abstractmethod
    def signature(self, spec: TaskSpec) -> dict[str, Any]:
        """The entries of a signature that only this protocol has."""

    @abstractmethod
    def draw_shots(
        self, data: TaskData, pool: CheckedSplit, settings: Settings
    ) -> list[Draws] | None:
        """For each prompt. `None` if the pool is too small."""

    @abstractmethod
    def full_text(self, spec: TaskSpec, settings: Settings, parts: PromptParts) -> str:
        """A prompt with no chat template and before any cut."""

    @abstractmethod
    def stop_strings(self, spec: TaskSpec, is_chat: bool) -> Sequence[str]: ...

    @abstractmethod
    def fitter(self, backend: Backend, spec: TaskSpec, settings: Settings) -> Fitter:
        """For a backend that takes tokens. Refuses one that cannot follow the protocol."""

    @abstractmethod
    def answer(
        self,
        backend: Backend,
        spec: TaskSpec,
        settings: Settings,
        requests: Sequence[Request],
        options: GenerationOptions,
    ) -> Replies: ...

    @abstractmethod
    def grade_short_answer(self, row: RowResult, example: Example) -> None: ...

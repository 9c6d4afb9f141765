"""A task with its data and shots: all that is fixed before a model is loaded."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import Any

from benczechmark.backends.base import Backend
from benczechmark.catalogue.settings import Settings
from benczechmark.data.media import Media
from benczechmark.evaluation.examples import Example, long_columns
from benczechmark.evaluation.fitting import Fitter, LongInputs, PromptParts
from benczechmark.evaluation.grading import TaskGrader
from benczechmark.evaluation.protocols.registry import protocol_of
from benczechmark.evaluation.splits import CheckedSplit
from benczechmark.evaluation.task_data import TaskData
from benczechmark.utils.errors import UserError

_QUESTION_COST = 50  # What a definition and a question after a passage add to any row's cost.
_MEDIA_COST = 3000  # The characters that a recording or an image is about as much work as.


class PreparedTask:
    def __init__(self, data: TaskData, settings: Settings) -> None:
        self.spec, self.data, self.settings = data.spec, data, settings
        self.examples, self.protocol = data.examples, protocol_of(data.spec)
        self.grader = TaskGrader(self.spec, self.examples)
        self.block = 1
        self._shots: list[list[list[Example]]] = []
        """By prompt and block."""
        self._remembered: dict[tuple[int, int], PromptParts] | None = None
        self._long = long_columns(self.spec)
        if data.pool:
            self._draw(data.pool)
        for prompt in range(len(self.spec.prompts)):
            self.parts(prompt, [0])  # A faulty template fails now, not hours into the run.

    def _draw(self, pool: CheckedSplit) -> None:
        count, draws = self.settings.shots, self.protocol.draw_shots(self.data, pool, self.settings)
        if draws is None:
            raise UserError(
                f"{pool.origin} has too few rows: {count} shots take {count} different rows "
                "besides the one that is asked. Add rows, or ask for fewer shots."
            )
        self.block, example = draws[0].block, cache(pool.example)
        self._shots = [[list(map(example, drawn)) for drawn in own.shots] for own in draws]

    @property
    def shares_passages(self) -> bool:
        """Whether prompts begin with the row's passage, and not with shots."""
        return bool(self.spec.protocol.passage) and not self.data.pool

    def scores_choices(self, backend: Backend) -> bool:
        """Whether the model picks by log-probabilities, and writes nothing."""
        can_score = backend.capabilities.logprobs and not self.protocol.answers_in_text
        return self.spec.has_choices and can_score

    def passage(self, doc_id: int) -> str:
        return self.examples[doc_id].passage

    def block_start(self, doc_id: int) -> int:
        """The first of the rows that share this row's shots or conversation."""
        starts = self.grader.conversation_starts
        return starts[doc_id] if starts else doc_id - doc_id % self.block

    @cached_property
    def costs(self) -> list[int]:
        """About how many characters the model reads and writes for each row.

        A passage that is shared is not among them.
        """
        sizes = [100 + sum(map(_size, row.values())) for row in self._read_rows()]
        if self.spec.is_corpus:
            return sizes
        if self.shares_passages:
            sizes = [size + _QUESTION_COST - len(self.passage(i)) for i, size in enumerate(sizes)]
        shots, at_most = self.settings.shots, 3 * (self.settings.length or 1 << 20)
        written = self.spec.max_new_tokens if self.spec.is_free_form else 0
        return [min(size + size * shots // self.block, at_most) + written for size in sizes]

    @cached_property
    def row_cost(self) -> float:
        """The mean of `costs`, with each prompt's part of a passage."""
        passages = sum(len(one.passage) for one in self.examples) if self.shares_passages else 0
        return (sum(self.costs) + passages / self.spec.prompt_count) / len(self.examples)

    def _read_rows(self) -> Iterable[Mapping[str, Any]]:
        if not self.spec.is_free_form:
            return (example.values for example in self.examples)
        # Such rows may hold far more than the model sees, such as a program's tests.
        return (
            {"question": example.question(0), "medium": example.medium}
            | ({"description": example.description(0)} if self.block_start(i) == i else {})
            for i, example in enumerate(self.examples)
        )

    def parts(
        self, prompt: int, doc_ids: Sequence[int], answers: Mapping[int, str] = {}
    ) -> list[PromptParts]:
        """`answers` are the model's own, to the earlier rows of a conversation."""
        if (known := self._remembered) is None or self.spec.protocol.multi_turn:
            return self._parts(prompt, doc_ids, answers)
        new = [doc_id for doc_id in doc_ids if (prompt, doc_id) not in known]
        known |= {
            (prompt, i): one for i, one in zip(new, self._parts(prompt, new, {}), strict=True)
        }
        return [known[prompt, doc_id] for doc_id in doc_ids]

    def remember_parts(self) -> None:
        """For a task that is evaluated again and again."""
        self._remembered = {}

    def _parts(
        self, prompt: int, doc_ids: Sequence[int], answers: Mapping[int, str]
    ) -> list[PromptParts]:
        protocol, parts = self.spec.protocol, []
        has_long = self._long or not self.spec.is_free_form
        for start, block in itertools.groupby(doc_ids, self.block_start):
            drawn = self._shots[prompt][start // self.block] if self._shots else []
            shots = tuple(self.protocol.shot(example, prompt) for example in drawn)
            for doc_id in block:
                example, earlier = (
                    self.examples[doc_id],
                    range(start, doc_id if protocol.multi_turn else start),
                )
                history = tuple(
                    (self.examples[i].question(prompt), answers.get(i, ""))
                    for i in earlier
                    if not self.examples[i].fault
                )
                description, question = (
                    example.description(prompt),
                    self.protocol.question(example, prompt),
                )
                long = (
                    LongInputs(example.texts_in(self._long), partial(self._render, example, prompt))
                    if has_long
                    else None
                )
                parts.append(PromptParts(description, shots, question, history, long))
        return parts

    def _render(self, example: Example, prompt: int, texts: Sequence[str]) -> tuple[str, str]:
        shortened = example.with_texts(self._long, texts)
        return shortened.description(prompt), self.protocol.question(shortened, prompt)

    @property
    def generation(self) -> dict[str, Any]:
        """The generation arguments that are not the default ones."""
        sampling = self.spec.protocol.sampling if self.settings.sampling else {}
        return sampling | self.settings.generation

    def until(self, is_chat: bool) -> list[str]:
        """The strings that end an answer."""
        stops = self.generation.get("until", self.protocol.stop_strings(self.spec, is_chat))
        return [stops] if isinstance(stops, str) else list(stops)

    def fitter(self, backend: Backend) -> Fitter:
        return self.protocol.fitter(backend, self.spec, self.settings)

    def full_text(self, prompt: int, doc_id: int) -> str:
        """A row's prompt with no chat template and before any cut."""
        return self.protocol.full_text(self.spec, self.settings, self.parts(prompt, [doc_id])[0])


def _size(value: Any) -> int:
    return _MEDIA_COST if isinstance(value, Media) else len(str(value))

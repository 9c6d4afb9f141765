"""Counts the tokens that a run will read, on a sample of each task."""

import itertools
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from benczechmark.backends.base import Backend
from benczechmark.backends.splicing import Tokens, common_length
from benczechmark.evaluation.calls import Call, Chunk
from benczechmark.evaluation.computing import fit, generation_of
from benczechmark.evaluation.schedules import Schedule
from benczechmark.evaluation.task import PreparedTask
from benczechmark.runs.goals import Effort
from benczechmark.utils.errors import UserError, some

_SAMPLE_COST = 400_000  # Characters for each task, or for all that share their passages.
LONG_ANSWER = 0.25
"""The share of its limit that an answer without a reference is taken to use."""


@dataclass
class Count:
    """Of one task under all prompts. Tasks that share passages each bear a part of those."""

    tokens: float = 0
    generated: float = 0
    questions: int = 0
    dropped_shots: int = 0
    cut_inputs: int = 0
    truncated: int = 0


@dataclass
class Sample:
    """What was counted of a group of tasks, and on how much of it."""

    counts: dict[PreparedTask, Count]
    passage_tokens: int
    call: Call

    @property
    def tokens_read(self) -> float:
        return self.passage_tokens + sum(count.tokens for count in self.counts.values())

    def tokens(
        self, schedules: Sequence[Schedule], shares: Sequence[float] = ()
    ) -> tuple[float, float]:
        """Read and generated under these schedules, scaled by the rows' lengths in characters.

        `shares` are those of the work that their races take, if they are not the expected ones.
        """
        shares = shares or [one.expected_share for one in schedules]
        whole = Call([Chunk(one.task, None, one.doc_ids) for one in schedules])
        read = self.passage_tokens * whole.passage_cost / max(self.call.passage_cost, 1)
        generated = 0.0
        for share, chunk, part in zip(shares, whole.chunks, self.call.chunks, strict=True):
            count = self.counts[chunk.task]
            read += share * count.tokens * chunk.cost / part.cost
            generated += share * count.generated * len(chunk.doc_ids) / len(part.doc_ids)
        return read, generated


def require_text_alone(tasks: Sequence[PreparedTask]) -> None:
    if media := [task.spec.name for task in tasks if task.spec.medium]:
        raise UserError(
            f"The cost of recordings and images is not known. Leave out {some(media, 3)}."
        )


def sample(backend: Backend, group: Sequence[PreparedTask], limit: int | None) -> Sample:
    """Takes the front of the race's order, which is random. A small task is counted whole."""
    chunks, most = [], _SAMPLE_COST * len(group) ** 0.5 / len(group)
    for task in group:
        units = Schedule.of(task, Effort.RACE, limit).units
        costs = itertools.accumulate(Chunk(task, None, unit).cost for unit in units)
        taken = 1 + sum(cost < most for cost in costs)
        chunks.append(Chunk(task, None, sorted(itertools.chain(*units[:taken]))))
    return count(backend, Call(chunks))


def count(backend: Backend, call: Call) -> Sample:
    """The distinct tokens of a call, as `hf-prefix` and the caches of vLLM and SGLang read them."""
    counts, inputs = {}, {}
    for chunk in call.chunks:
        counts[chunk.task], inputs[chunk.task] = _read(backend, chunk)
    together = distinct_tokens(itertools.chain(*inputs.values()))
    if not call.chunks[0].task.shares_passages:
        counts[call.chunks[0].task].tokens = together
        return Sample(counts, 0, call)
    encoder = backend.default_encoder
    passages = {chunk.task.passage(i) for chunk in call.chunks for i in chunk.doc_ids}
    window = call.chunks[0].task.fitter(backend).window
    shared = min(sum(min(len(encoder.encode(text)), window) for text in passages), together)
    for chunk in call.chunks:
        counts[chunk.task].tokens = (together - shared) * chunk.cost / call.cost
    return Sample(counts, shared, call)


def _read(backend: Backend, chunk: Chunk) -> tuple[Count, list[Tokens]]:
    task, found, inputs = chunk.task, Count(), []
    for prompt, doc_ids in chunk.by_prompt().items():
        sound = [i for i in doc_ids if not task.examples[i].fault]
        found.questions += len(sound)
        if task.spec.is_corpus:
            windows = (task.fitter(backend).windows(task.examples[i].text) for i in sound)
            inputs += [context + more[:-1] for context, more in itertools.chain(*windows)]
            continue
        for one in fit(backend, task, prompt, sound):
            inputs += [context + more[:-1] for context, more in one.pairs] or [one.context]
            found.truncated += one.truncated
            found.dropped_shots += bool(one.loss.shots)
            found.cut_inputs += one.loss.input
        if sound and not task.scores_choices(backend):
            found.generated += len(sound) * _answer_length(backend, task, sound)
    return found, inputs


def _answer_length(backend: Backend, task: PreparedTask, doc_ids: Sequence[int]) -> float:
    """As long as the references, and a token or two to end it."""
    limit, encode = generation_of(backend, task)["max_gen_toks"], backend.default_encoder.encode
    answers = (expected_answer(task, doc_id) for doc_id in doc_ids)
    return statistics.mean(
        min(len(encode(one)) + 2, limit) if one else LONG_ANSWER * limit for one in answers
    )


def expected_answer(task: PreparedTask, doc_id: int) -> str | None:
    """A reply that gives the reference and does not reason."""
    example = task.examples[doc_id]
    return task.protocol.shot(example, 0)[1] if example.references or example.options else None


def distinct_tokens(inputs: Iterable[Tokens]) -> int:
    pairs = itertools.pairwise([[], *sorted(inputs)])
    return sum(len(tokens) - common_length(before, tokens) for before, tokens in pairs)

"""Groups rows into calls of the model, so that those which begin alike go together."""

import itertools
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from benczechmark.backends.base import Workload
from benczechmark.catalogue.spec import Kind
from benczechmark.evaluation.schedules import Stage
from benczechmark.evaluation.task import PreparedTask
from benczechmark.runs.results import RowResult

Graded = tuple[RowResult, tuple[str, ...]]
"""A row, and what the model saw: the prompt and any choices."""
Steps = Generator[tuple[PreparedTask, list[Graded]], None, None]
"""Rows of a task, as they are done."""


@dataclass
class Chunk:
    """Rows of one task."""

    task: PreparedTask
    prompt: int | None
    """`None` for all prompts."""
    doc_ids: list[int]
    done: Mapping[tuple[int, int], RowResult] = field(default_factory=dict)
    """Rows that are computed already, by prompt and `doc_id`."""
    alive: Sequence[int] | None = None
    """What "all prompts" means, once a race has dropped some."""

    def by_prompt(self) -> dict[int, list[int]]:
        """The rows that are left to do."""
        every = self.alive or range(self.task.spec.prompt_count)
        prompts = every if self.prompt is None else [self.prompt]
        left = {p: [i for i in self.doc_ids if (p, i) not in self.done] for p in prompts}
        return {prompt: doc_ids for prompt, doc_ids in left.items() if doc_ids}

    @property
    def cost(self) -> int:
        return sum(self.task.costs[i] for doc_ids in self.by_prompt().values() for i in doc_ids)

    def split(self, workload: Workload) -> Iterator["Chunk"]:
        """Into calls of the size that suits a backend, never within a block."""
        size = workload.characters
        minimums = {
            Kind.FREE_FORM: workload.long_answers,
            Kind.SHORT_ANSWER: workload.short_answers,
        }
        least = minimums.get(self.task.spec.kind or Kind.CHOICE, 1)
        task, chunk, cost, parallel = self.task, replace(self, doc_ids=[]), 0, 0
        for _, rows in itertools.groupby(self.doc_ids, task.block_start):
            if cost >= size and parallel >= least:
                yield chunk
                chunk, cost, parallel = replace(self, doc_ids=[]), 0, 0
            chunk.doc_ids += (block := list(rows))
            cost += sum(task.costs[doc_id] for doc_id in block)
            parallel += 1 if task.spec.protocol.multi_turn else len(block)
        if chunk.doc_ids:
            yield chunk


class Question(NamedTuple):
    task: PreparedTask
    prompt: int
    doc_id: int


@dataclass
class Call:
    """What goes to the model at once: one chunk, or one of each task that shares its passages."""

    chunks: list[Chunk]
    results: Steps | None = None
    """The scored rows, if `pipeline_calls` has submitted the call to the backend."""
    submit_seconds: float = 0.0
    """The time that preparing and submitting the call took."""

    @property
    def cost(self) -> int:
        """Without the shared passages."""
        return sum(chunk.cost for chunk in self.chunks)

    @property
    def passage_cost(self) -> int:
        passages = {
            c.task.passage(i) for c in self.chunks if c.task.shares_passages for i in c.doc_ids
        }
        return sum(map(len, passages))

    def questions(self) -> list[Question]:
        """Those that are left to do."""
        return [
            Question(chunk.task, prompt, doc_id)
            for chunk in self.chunks
            for prompt, doc_ids in chunk.by_prompt().items()
            for doc_id in doc_ids
        ]

    def split(self, workload: Workload) -> Iterator["Call"]:
        """Into calls of the size that suits a backend, never within a block or a passage."""
        if not self.chunks[0].task.shares_passages:
            yield from (Call([part]) for chunk in self.chunks for part in chunk.split(workload))
            return
        # By their text, since datasets may hold the same passages in other rows.
        readers: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for number, chunk in enumerate(self.chunks):
            for doc_id in chunk.doc_ids:
                readers[chunk.task.passage(doc_id)].append((number, doc_id))
        taken: dict[int, list[int]] = defaultdict(list)
        cost = 0
        for count, (passage, rows) in enumerate(readers.items(), 1):
            cost += len(passage)
            for number, doc_id in rows:
                task = self.chunks[number].task
                taken[number].append(doc_id)
                cost += task.costs[doc_id] * task.spec.prompt_count
            if cost >= workload.characters or count == len(readers):
                yield Call(
                    [replace(self.chunks[n], doc_ids=sorted(taken[n])) for n in sorted(taken)]
                )
                taken, cost = defaultdict(list), 0


def groups(tasks: Iterable[PreparedTask]) -> list[list[PreparedTask]]:
    """Tasks of one kind that open with passages are computed together, and all others alone."""
    found: dict[object, list[PreparedTask]] = defaultdict(list)
    for task in tasks:
        found[task.spec.kind if task.shares_passages else task].append(task)
    return list(found.values())


def calls(stages: Mapping[PreparedTask, Stage], workload: Workload) -> list[Call]:
    """Rows share their shots; without those, prompts share their row.

    Replies in text differ widely in length, so they go under all prompts at once, and a call has
    one slow end in place of five.
    """
    wholes = []
    for group in groups(stages):
        chunks = [Chunk(t, None, stages[t].doc_ids, alive=stages[t].prompts) for t in group]
        if group[0].data.pool and not group[0].protocol.answers_in_text:
            wholes += [Call([replace(chunks[0], prompt=p)]) for p in stages[group[0]].prompts]
        else:
            wholes.append(Call(chunks))
    return [part for whole in wholes for part in whole.split(workload)]

"""From a model's output for a row to the row's result."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np

from benczechmark.backends.replies import final_answer, split_reply
from benczechmark.catalogue.index import catalogue
from benczechmark.catalogue.spec import Kind, TaskSpec
from benczechmark.data.columns import compose_accents
from benczechmark.evaluation.examples import Example
from benczechmark.evaluation.fitting import Loss
from benczechmark.evaluation.protocols.registry import protocol_of
from benczechmark.metrics import count_words
from benczechmark.metrics.classification import hard_scores
from benczechmark.runs.results import FAULTY, RowResult, Scores
from benczechmark.utils.errors import UserError, first_line, some
from benczechmark.utils.hooks import load_hook

Grader = Callable[[Sequence[Example], Sequence[str]], Sequence[Scores | str]]
"""Gives each answer its scores, or the reason why it could not. A task's `grader` hook makes one
from all the task's examples."""


def each(grade: Callable[[Example, str], Scores]) -> Grader:
    """A grader from a function of one answer, whose failure touches no other."""

    def attempt(example: Example, answer: str) -> Scores | str:
        try:
            return grade(example, answer)
        except ImportError:
            raise
        except Exception as error:  # A metric's library can fail in any way on a model's text.
            return f"{type(error).__name__}: {first_line(error)}"

    return lambda examples, answers: list(map(attempt, examples, answers))


class TaskGrader:
    """Makes and grades the rows of one task."""

    def __init__(self, spec: TaskSpec, examples: Sequence[Example]) -> None:
        self.spec, self.examples = spec, examples

    @cached_property
    def conversation_starts(self) -> list[int]:
        """For each row, the first row of its conversation. Empty if the task has none."""
        starts: list[int] = []
        if column := self.spec.protocol.conversation:
            for _, rows in itertools.groupby(
                example.values.get(column) for example in self.examples
            ):
                starts += [len(starts)] * len(list(rows))
        return starts

    @cached_property
    def grade_texts(self) -> Grader:
        return load_hook(self.spec.grader or "")([one for one in self.examples if not one.fault])

    def row(self, prompt: int, doc_id: int, truncated: bool | None = False) -> RowResult:
        example, starts = self.examples[doc_id], self.conversation_starts
        block = starts[doc_id] if starts else None
        if example.fault:
            return RowResult(prompt, doc_id, truncated, failure=FAULTY, block=block)
        if not example.values:  # It came from a file of answers and references.
            return RowResult(prompt, doc_id, truncated)
        return RowResult(prompt, doc_id, truncated, key=example.key, tags=example.tags, block=block)

    def asked_row(self, prompt: int, doc_id: int, loss: Loss) -> RowResult:
        row = self.row(prompt, doc_id, bool(loss))
        row.dropped_shots, row.cut_input = loss.shots, loss.input
        return row

    def grade(self, rows: Iterable[RowResult]) -> None:
        """Grades the rows that have an `answer`. A judge's rows are left for the judge."""
        grade_together([(self, list(rows))])


def grade_together(work: Sequence[tuple[TaskGrader, Sequence[RowResult]]]) -> None:
    """Tasks that have the same grader go to it in one call, which lets it use all cores."""
    calls: dict[Grader, list[tuple[RowResult, Example]]] = defaultdict(list)
    for grader, rows in work:
        for row in rows:
            example, spec = grader.examples[row.doc_id], grader.spec
            if row.answer is None or example.fault:
                continue
            if spec.kind is Kind.SHORT_ANSWER:
                protocol_of(spec).grade_short_answer(row, example)
                continue
            reply = split_reply(row.answer)
            row.cut |= reply.is_unfinished
            if spec.kind is Kind.CHOICE:
                grade_choice(
                    row, example, protocol_of(spec).read_choice(reply.answer, example, row.prompt)
                )
            elif spec.grader:
                calls[grader.grade_texts].append((row, example))
    for grade_texts, pairs in calls.items():
        texts = [compose_accents(final_answer(row.answer or "")) for row, _ in pairs]
        for (row, example), result in zip(
            pairs, grade_texts([example for _, example in pairs], texts), strict=True
        ):
            if isinstance(result, str):
                row.scores, row.failure = {}, f"the scorer failed ({result})"
            else:
                row.scores = _checked(result, example.spec) if example.spec.code else result
                row.failure = None


def _checked(scores: Scores, spec: TaskSpec) -> Scores:
    """A hook may be anyone's. JSON would store NaN as a missing value, and refuse NumPy's types."""
    try:
        numbers = {name: np.asarray(value, float) for name, value in scores.items()}
    except (AttributeError, TypeError, ValueError):
        numbers = {}
    if spec.metric not in numbers or not all(np.isfinite(one).all() for one in numbers.values()):
        raise UserError(
            f"The grader {spec.grader} gave {scores!r:.100}. It must give finite numbers by the "
            f"name of their metric, {spec.metric} among them."
        )
    return {name: one.tolist() for name, one in numbers.items()}


def require_gradable(
    specs: Iterable[TaskSpec], consent: bool, sandbox_here: bool = True, generating: bool = True
) -> None:
    """To be called before any work, with the tasks that are to be graded."""
    specs = list(specs)
    for spec in {spec.grader: spec for spec in specs if spec.grader}.values():
        catalogue().benchmark_of(spec).require_installed()
        if spec.code:
            load_hook(spec.grader or "")
    if not (unsafe := [spec.name for spec in specs if spec.protocol.runs_code]):
        return
    later = (
        "To generate the answers here and grade them elsewhere, add --no-grade "
        "(for lm_eval, --predict_only)."
        if generating
        else "Other tasks can be graded without it."
    )
    if not consent:
        raise UserError(
            f"Grading {some(unsafe)} runs the model's code, in a sandbox. Allow it with "
            f"--confirm_run_unsafe_code. {later}"
        )
    if sandbox_here:
        from benczechmark.utils.sandbox import require_sandbox

        try:
            require_sandbox()
        except UserError as error:
            raise UserError(f"{error} {later}") from None


def grade_choices(
    row: RowResult, example: Example, mean_logprobs: list[float], pooled: Sequence[float]
) -> None:
    """The highest of `pooled` is the model's choice."""
    _require_finite(row, mean_logprobs)
    row.mean_logprobs = mean_logprobs
    grade_choice(row, example, pooled.index(max(pooled)))
    if example.spec.has_auroc:
        # As the leaderboard's second metric of a task, it takes the means whatever the task does.
        ranked = pooled if example.spec.metric == "avg_mcauroc" else mean_logprobs
        weights = [math.exp(value - max(ranked)) for value in ranked]
        total = math.fsum(weights)
        row.avg_mcauroc = (example.gold, [weight / total for weight in weights])


def grade_choice(row: RowResult, example: Example, chosen: int) -> None:
    """-1 stands for an answer that names no choice, which is wrong."""
    row.gold, row.acc = example.gold, float(chosen == example.gold)
    if example.spec.metric == "weighted_f1":
        row.scores = {"weighted_f1": [example.gold, chosen]}
    if protocol_of(example.spec).answers_in_text:
        row.choices = len(example.options)
        if example.spec.has_auroc:
            row.avg_mcauroc = example.gold, hard_scores(chosen, example.gold, row.choices)
    is_summed = example.spec.protocol.pooling == "sum" and not row.scores and row.mean_logprobs
    if row.choice != chosen or is_summed:
        row.chosen = chosen


def grade_text(row: RowResult, example: Example, loglikelihood: float) -> None:
    _require_finite(row, [loglikelihood])
    row.word_perplexity = (loglikelihood, count_words(example.text))
    row.text_bytes = len(example.text.encode())


def _require_finite(row: RowResult, logprobs: list[float]) -> None:
    if not all(map(math.isfinite, logprobs)):
        raise UserError(
            f"The model gave the log-probabilities {logprobs} for doc_id {row.doc_id}. "
            "Overflow in float16 is the usual cause: try the model argument dtype=bfloat16."
        )

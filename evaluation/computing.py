"""From rows of a task, through a model, to graded rows. `run` and `lm_eval` both come here."""

import itertools
import math
import operator
import sys
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from tqdm import tqdm

from benczechmark.backends.base import UNLIMITED, Backend, GenerationOptions, Pair, Score
from benczechmark.backends.replies import final_answer, split_reply
from benczechmark.catalogue.spec import Kind
from benczechmark.evaluation.calls import Call, Chunk, Graded, Question, Steps
from benczechmark.evaluation.fitting import FitRequest, Fitted, PromptParts
from benczechmark.evaluation.grading import grade_choices, grade_text
from benczechmark.evaluation.prompting import Reply, Request, generation_options, seed_of, uses_chat
from benczechmark.evaluation.protocols.default import keep_first_line
from benczechmark.evaluation.task import PreparedTask
from benczechmark.runs.results import RowResult
from benczechmark.runs.usage import Usage
from benczechmark.utils.errors import PromptsRefused
from benczechmark.utils.garbage_collection import pause_garbage_collection
from benczechmark.utils.notes import logger

_FittedQuestion = tuple[Question, tuple[str, ...], Fitted]
"""A question, its choices and its tokenized prompt."""


def progress_bar(total: int, visible: bool = True) -> tqdm:
    """To be advanced by the cost of rows, so that the time left allows for long ones."""
    return tqdm(
        total=total,
        bar_format="{percentage:3.0f}%|{bar:25}| {elapsed} elapsed, {remaining} left  {desc}",
        mininterval=0.2 if sys.stderr.isatty() else 15,
        miniters=1,
        smoothing=0,
        disable=not (visible and total),
    )


def fit(backend: Backend, task: PreparedTask, prompt: int, doc_ids: list[int]) -> list[Fitted]:
    """Each row's prompt, as the model will see it."""
    return fit_parts(backend, task, prompt, doc_ids, task.parts(prompt, doc_ids))


def fit_parts(
    backend: Backend,
    task: PreparedTask,
    prompt: int,
    doc_ids: list[int],
    unfitted: list[PromptParts],
) -> list[Fitted]:
    new_tokens = 0 if task.scores_choices(backend) else generation_of(backend, task)["max_gen_toks"]
    requests = _build_fit_requests(task, prompt, doc_ids, unfitted, new_tokens)
    return task.fitter(backend).fit_batch(requests)


def _build_fit_requests(
    task: PreparedTask,
    prompt: int,
    doc_ids: list[int],
    unfitted: list[PromptParts],
    new_tokens: int = 0,
) -> list[FitRequest]:
    return [
        FitRequest(parts, (), new_tokens)
        if new_tokens
        else FitRequest(parts, tuple(task.examples[doc_id].continuations(prompt)))
        for doc_id, parts in zip(doc_ids, unfitted, strict=True)
    ]


def is_scored(backend: Backend, call: Call) -> bool:
    """Return whether `call` goes to `Backend.score`, and not to `Backend.generate`."""
    task = call.chunks[0].task
    return task.spec.kind is Kind.CORPUS or task.scores_choices(backend)


def start_scoring(backend: Backend, call: Call) -> Steps:
    """Tokenize `call` and pass it to `backend.score` now; the result grades rows lazily."""
    task = call.chunks[0].task
    backend = task.protocol.configure_backend(backend)
    if task.spec.kind is Kind.CORPUS:
        return _score_texts(backend, call)
    return _score_choices(backend, call)


def sound_questions(call: Call) -> list[Question]:
    """Questions on one passage follow each other, so that its tokens are still at hand."""
    sound = [one for one in call.questions() if not one.task.examples[one.doc_id].fault]
    if call.chunks[0].task.shares_passages:
        sound.sort(key=lambda one: one.task.passage(one.doc_id))
    return sound


def _by_task_and_prompt(
    questions: Iterable[Question],
) -> Iterator[tuple[PreparedTask, int, list[int]]]:
    for (task, prompt), run in itertools.groupby(questions, lambda one: (one.task, one.prompt)):
        yield task, prompt, [one.doc_id for one in run]


@pause_garbage_collection()
def _fit_questions(backend: Backend, call: Call) -> list[_FittedQuestion]:
    """Fit the choice questions of `call`. Tasks that share passages share a tokenizer batch."""
    fitters = {chunk.task: chunk.task.fitter(backend) for chunk in call.chunks}
    batch_keys = {task: fitter.batch_key for task, fitter in fitters.items()}
    questions = sound_questions(call)
    batches: dict[Hashable, list[Question]] = defaultdict(list)
    for question in questions:
        batches[batch_keys[question.task]].append(question)
    results = {}
    for batch in batches.values():
        requests = [
            request
            for task, prompt, doc_ids in _by_task_and_prompt(batch)
            for request in _build_fit_requests(task, prompt, doc_ids, task.parts(prompt, doc_ids))
        ]
        fitted_batch = fitters[batch[0].task].fit_batch(requests)
        for question, request, fitted in zip(batch, requests, fitted_batch, strict=True):
            results[question] = (question, request.choices, fitted)
    return [results[question] for question in questions]


def score(backend: Backend, chunk: Chunk) -> list[Graded]:
    graded = (one for _, batch in whole_call(backend, Call([chunk])) for one in batch)
    return sorted(graded, key=lambda one: (one[0].prompt, one[0].doc_id))


def whole_call(backend: Backend, call: Call) -> Steps:
    """A generated answer that a server refuses is a wrong row. Any other refusal is an error."""
    count = 0
    try:
        for task, batch in steps(backend, call):
            count += len(batch)
            yield task, batch
    except PromptsRefused as error:
        if count < len(call.questions()):
            raise
        logger.warning("%s: %s", call.chunks[0].task.spec.name, error)


def steps(backend: Backend, call: Call) -> Steps:
    """Yields rows as soon as they are done, so that a later failure does not lose them.

    Free-form answers are left ungraded: they are stored first, and graded many at a time.
    """
    sound = []
    for chunk in call.chunks:
        task, left = chunk.task, Call([chunk]).questions()
        if faulty := [one for one in left if task.examples[one.doc_id].fault]:
            yield task, [(task.grader.row(one.prompt, one.doc_id), ("",)) for one in faulty]
        sound.append(
            replace(chunk, doc_ids=[i for i in chunk.doc_ids if not task.examples[i].fault])
        )
    task = call.chunks[0].task
    if is_scored(backend, call):
        yield from call.results or start_scoring(backend, call)
    elif task.spec.protocol.multi_turn:
        yield from _converse(backend, sound[0])
    else:
        alike = defaultdict(list)
        asked = {c.task: repr([generation_of(backend, c.task), c.task.settings]) for c in sound}
        for question in sound_questions(call):
            alike[asked[question.task]].append(question)
        with backend.keeping_prefixes() if task.shares_passages else nullcontext():
            yield from _despite_refusals(_generate(backend, own, {}) for own in alike.values())


def _despite_refusals[T](calls: Iterable[Iterator[T]]) -> Iterator[T]:
    """Makes all calls, and only then says that some prompts were refused."""
    refusal = None
    for call in calls:
        try:
            yield from call
        except PromptsRefused as error:
            refusal = error
    if refusal:
        raise refusal


def _score_groups(
    backend: Backend, groups: Sequence[list[Pair]]
) -> Iterator[dict[int, list[Score]]]:
    """Call `backend.score` now, and return an iterator over the scores of completed `groups`."""
    return _collect_groups(groups, backend.score([pair for pairs in groups for pair in pairs]))


def _collect_groups(
    groups: Sequence[list[Pair]], batches: Iterable[dict[int, Score]]
) -> Iterator[dict[int, list[Score]]]:
    """Yield the scores of each group, by its index, once `batches` has delivered all of them."""
    owners = [number for number, pairs in enumerate(groups) for _ in pairs]
    starts = [0, *itertools.accumulate(map(len, groups))]
    waiting, scores = [len(pairs) for pairs in groups], dict[int, Score]()
    if empty := {number: list[Score]() for number, pairs in enumerate(groups) if not pairs}:
        yield empty
    for batch in batches:
        scores |= batch
        for at in batch:
            waiting[owners[at]] -= 1
        if finished := sorted({owners[at] for at in batch if not waiting[owners[at]]}):
            yield {n: [scores[at] for at in range(starts[n], starts[n + 1])] for n in finished}


def _score_choices(backend: Backend, call: Call) -> Steps:
    fitted = _fit_questions(backend, call)
    return _grade_choices(fitted, _score_groups(backend, [prompt.pairs for _, _, prompt in fitted]))


def _grade_choices(
    asked: Sequence[_FittedQuestion], batches: Iterable[dict[int, list[Score]]]
) -> Steps:
    for batch in batches:
        graded: dict[PreparedTask, list[Graded]] = defaultdict(list)
        for number, scores in batch.items():
            (task, prompt, doc_id), choices, one = asked[number]
            row, example = task.grader.asked_row(prompt, doc_id, one.loss), task.examples[doc_id]
            sums, greedy = zip(*scores, strict=True)
            lengths = [len(answer) for _, answer in one.pairs]
            means = list(map(operator.truediv, sums, lengths))
            grade_choices(
                row, example, means, sums if task.spec.protocol.pooling == "sum" else means
            )
            if task.protocol.stores_greedy:
                row.is_greedy = list(greedy)
            graded[task].append((row, (one.text, *choices)))
        yield from graded.items()


def _generate(backend: Backend, questions: Sequence[Question], answers: Mapping[int, str]) -> Steps:
    """Takes questions whose tasks have the same settings and generation arguments."""
    if not questions:
        return
    first, options = questions[0].task, generation_of(backend, questions[0].task)
    requests = requests_for(questions, answers)
    # Outside a chat nothing ends a model's turn, so a task with stop strings takes one line.
    # Stop strings of the user's own end it where they say.
    is_one_line = first.spec.is_free_form and options["until"] and "until" not in first.generation
    for batch in first.protocol.answer(backend, first.spec, first.settings, requests, options):
        graded: dict[PreparedTask, list[Graded]] = defaultdict(list)
        for at, reply in batch.items():
            row = _answered(*questions[at], reply)
            if is_one_line:
                keep_first_line(row)
            graded[questions[at].task].append((row, (reply.seen,)))
        for task, own in graded.items():
            if not task.spec.is_free_form:
                task.grader.grade(row for row, _ in own)
            yield task, own


def _answered(task: PreparedTask, prompt: int, doc_id: int, reply: Reply) -> RowResult:
    row, completion = task.grader.asked_row(prompt, doc_id, reply.loss), reply.completion
    # Leaving such a row out would reward a model for withholding the answers that it gets wrong.
    row.answer, row.withheld = reply.text or "", completion.failure
    Usage.total([completion]).copy_to(row)
    row.cut = bool(completion.at_limit) or split_reply(completion.text).is_unfinished
    return row


def _converse(backend: Backend, chunk: Chunk) -> Steps:
    """All conversations take a turn together. Earlier turns are answered even if not wanted."""
    task, wanted = chunk.task, set(chunk.doc_ids)
    answers = {doc_id: final_answer(row.answer or "") for (_, doc_id), row in chunk.done.items()}
    ends = {task.block_start(doc_id): doc_id for doc_id in sorted(wanted)}
    left = [
        [i for i in range(start, end + 1) if i not in answers and not task.examples[i].fault]
        for start, end in ends.items()
    ]

    def take_turn(doc_ids: Iterable[int | None]) -> Steps:
        due = [Question(task, 0, doc_id) for doc_id in doc_ids if doc_id is not None]
        for _, graded in _generate(backend, due, answers):
            # Models are trained on histories without their earlier reasoning.
            answers.update({row.doc_id: final_answer(row.answer or "") for row, _ in graded})
            yield task, [one for one in graded if one[0].doc_id in wanted]

    with backend.keeping_prefixes():
        yield from _despite_refusals(map(take_turn, itertools.zip_longest(*left)))


def requests_for(questions: Iterable[Question], answers: Mapping[int, str]) -> list[Request]:
    return [one for run in _by_task_and_prompt(questions) for one in requests_of(*run, answers)]


def requests_of(
    task: PreparedTask, prompt: int, doc_ids: Sequence[int], answers: Mapping[int, str]
) -> list[Request]:
    spec, requests = task.spec, []
    for doc_id, parts in zip(doc_ids, task.parts(prompt, doc_ids, answers), strict=True):
        if spec.has_choices and not task.protocol.answers_in_text:
            choices = ", ".join(task.examples[doc_id].choices(prompt))
            demand = f"Reply with one of these and nothing else: {choices}."
            parts = replace(parts, description=f"{parts.description}\n\n{demand}".strip())
        media: dict[str, Any] = {spec.medium: task.examples[doc_id].medium} if spec.medium else {}
        seed = seed_of(task.settings.seed, spec.name, prompt, doc_id)
        requests.append(Request(parts, seed, language=spec.language, **media))
    return requests


def generation_of(backend: Backend, task: PreparedTask) -> GenerationOptions:
    until = task.until(uses_chat(backend, task.settings))
    new_tokens = task.spec.max_new_tokens
    if task.protocol.answers_in_text:  # A small window is shared between prompt and reply.
        new_tokens = min(new_tokens, min(task.settings.length or UNLIMITED, backend.context) // 2)
    return generation_options(task.generation, new_tokens, until)


def _score_texts(backend: Backend, call: Call) -> Steps:
    task = call.chunks[0].task
    fitter = task.fitter(backend)
    doc_ids = [question.doc_id for question in sound_questions(call)]
    windows = fitter.get_windows_batch([task.examples[doc_id].text for doc_id in doc_ids])
    return _grade_texts(task, doc_ids, _score_groups(backend, windows))


def _grade_texts(
    task: PreparedTask, doc_ids: Sequence[int], batches: Iterable[dict[int, list[Score]]]
) -> Steps:
    for batch in batches:
        graded: list[Graded] = []
        for index, scores in batch.items():
            row = RowResult(0, doc_ids[index], truncated=False)
            example = task.examples[row.doc_id]
            grade_text(row, example, math.fsum(logprob for logprob, _ in scores))
            graded.append((row, (example.text,)))
        yield task, graded

"""Evaluates models, and opens their runs."""

import gc
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from benczechmark.api.sources import PathLike, Tasks, task_names
from benczechmark.catalogue.options import RunOptions
from benczechmark.catalogue.spec import BENCZECHMARK
from benczechmark.evaluation.checkpoints import expand
from benczechmark.evaluation.evaluator import Evaluator
from benczechmark.evaluation.subjects import Subject, lender_of, lent_subject, named_subject
from benczechmark.leaderboard.discovery import find_one, select_held
from benczechmark.leaderboard.eligibility import announce
from benczechmark.leaderboard.run_views import Run
from benczechmark.runs.model_cards import ModelCard, require_size
from benczechmark.utils.errors import UserError
from benczechmark.utils.notes import say
from benczechmark.utils.random_state import keeping_random_state
from benczechmark.utils.secrets import redact, redacting_logs


class TasksFailed(UserError):
    """Some tasks of `evaluate` failed. The others are stored, and `run` has their scores."""

    def __init__(self, run: Run) -> None:
        super().__init__("\n".join(f"{task} failed: {why}" for task, why in run.failures.items()))
        self.run = run


def evaluate(
    model: Any,
    tasks: Tasks = BENCZECHMARK,
    *,
    data: PathLike | None = None,
    out: PathLike | None = None,
    limit: int | None = None,
    effort: str | None = None,
    tokenizer: Any = None,
    name: str | None = None,
    share: tuple[int, int] = (0, 1),
    step: int | None = None,
    parameters: int | str | None = None,
    model_type: str | None = None,
    **options: Any,
) -> Run:
    """Evaluates a model into a run folder, and computes only the rows that the folder lacks.

    Args:
        model: A hub name, `NAME@REVISION`, a folder, an adapter's folder, a GGUF file or the name
            that a server knows; or a transformers or PEFT model in memory. That is left as it
            was, and so are the random generators.
        tasks: BenCzechMark's 50 by default.
        data: A data folder, `sample` or `hub`. The default is `$BENCZECHMARK_DATA`, else `hub`.
        out: The run folder. The default is below `results`, and for a model in memory is a new
            one for each state of its weights.
        limit: Each task's first so many rows.
        effort: `full`, the default; `race`, which drops losing prompts early; or `quick`, which
            also takes only a part of each task.
        tokenizer: A name, a folder or a loaded tokenizer, if it is not the model's own.
        name: The name in rankings.
        share: `(i, n)` does part i, from 0, of n. The run then has no scores until all are done.
        step: The step of training, for learning curves, if the checkpoint does not tell it.
        parameters: The model's size, such as `7B`, where the backend does not tell it.
        model_type: Such as `pretrained` or `chat`, if having a chat template does not decide it.
        options: Any other option of `benczechmark run`, such as `shots=0`, `chat=True` or
            `model_args={"dtype": "bfloat16"}`.

    Raises:
        TasksFailed: After all other tasks are done, if any failed.
    """
    given = {"data": data, "limit": limit, "effort": effort, **options}
    with ExitStack() as stack:
        stack.enter_context(redacting_logs())
        stack.enter_context(keeping_random_state())
        card = ModelCard(require_size(parameters) if parameters else None, model_type, step)
        evaluator = Evaluator(run_options(tasks, given), share)
        chosen, specs = evaluator.options, [task.spec for task in evaluator.tasks]
        tokenizer = os.fspath(tokenizer) if isinstance(tokenizer, os.PathLike) else tokenizer
        if isinstance(model, str | os.PathLike):
            subject = named_subject(os.fspath(model), tokenizer, chosen, specs, evaluator.data)
        else:
            subject = stack.enter_context(lent_subject(lender_of(model, tokenizer, chosen, specs)))
        path = Path(out or Path("results", evaluator.default_name(name or subject.name)))
        run = _evaluate(evaluator, subject, path, name, card)
    if run.failures:
        raise TasksFailed(run)
    return run


def evaluate_each(
    models: Iterable[PathLike],
    tasks: Tasks = BENCZECHMARK,
    *,
    out: PathLike | None = None,
    share: tuple[int, int] = (0, 1),
    **options: Any,
) -> Iterator[Run]:
    """Evaluates models, checkpoints or revisions in turn, and yields the run of each.

    The data is loaded once. A Trainer's output folder stands for its checkpoints. A model that
    fails has the reason in its run's `failures`, and the others go on. `out` holds the runs.
    """
    with redacting_logs():
        evaluator = Evaluator(run_options(tasks, options), share)
    specs = [task.spec for task in evaluator.tasks]
    for model in expand(os.fspath(one) for one in models):
        with redacting_logs(), keeping_random_state():
            try:
                subject = named_subject(model, None, evaluator.options, specs, evaluator.data)
                path = Path(out or "results", evaluator.default_name(subject.name))
                run = _evaluate(evaluator, subject, path, None, ModelCard())
            except UserError as error:
                run = Run(redact(model), None, [], failures={redact(model): redact(str(error))})
        gc.collect()  # A model's hooks and caches refer to each other, and hold its memory.
        yield run


def run_options(tasks: Tasks, given: dict[str, Any]) -> RunOptions:
    data = given.get("data")
    return RunOptions.of(given | {"tasks": task_names(tasks), "data": data and os.fspath(data)})


def _evaluate(
    evaluator: Evaluator, subject: Subject, path: Path, name: str | None, card: ModelCard
) -> Run:
    folder = evaluator.open(path)
    count = "1 task" if len(evaluator.tasks) == 1 else f"{len(evaluator.tasks)} tasks"
    say([f"{name or subject.name}: {count}, data from {evaluator.data}."])
    say(announce(evaluator.planned, evaluator.effort))
    outcome = evaluator.evaluate(subject, folder, name, card)
    return Run(
        folder.name() if folder.exists() else name or subject.name,
        folder.path,
        outcome.task_scores,
        failures=outcome.failures,
        computed=outcome.computed,
        stopped=outcome.stopped,
    )


def open_run(path: PathLike, tasks: Tasks | None = None) -> Run:
    """Reads a run folder, or lm-eval's output of one model. It needs no model and no data."""
    results, finished, unfinished = find_one(Path(path).expanduser()), [], {}
    for task in select_held(task_names(tasks), results.tasks(), path):
        stored = results.read(task)
        if task_score := stored.finished():
            finished.append(task_score)
        if not stored.score_of(stored.target) and (stored.rows or not task_score):
            unfinished[task] = [stored.rows[key] for key in sorted(stored.rows)]
    return Run(results.name(), results.path, finished, unfinished)

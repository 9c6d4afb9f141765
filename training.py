"""Evaluates a model while transformers' Trainer trains it."""

import os
from pathlib import Path
from typing import Any

from transformers import Trainer, TrainerCallback, TrainerControl, TrainerState

from benczechmark.api import Tasks, open_run
from benczechmark.api.running import run_options
from benczechmark.catalogue.options import RunOptions
from benczechmark.catalogue.spec import BENCZECHMARK
from benczechmark.evaluation.evaluator import Evaluator
from benczechmark.evaluation.subjects import Subject, lender_of, lent_subject
from benczechmark.leaderboard.group_means import means_of
from benczechmark.runs.folder import RunFolder
from benczechmark.runs.model_cards import ModelCard
from benczechmark.runs.scores import TaskScore
from benczechmark.utils.errors import UserError, first_line
from benczechmark.utils.notes import logger
from benczechmark.utils.random_state import keeping_random_state


def track(
    trainer: Trainer,
    every: int = 500,
    tasks: Tasks = BENCZECHMARK,
    *,
    data: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    effort: str = "quick",
    tokenizer: Any = None,
    **options: Any,
) -> "EvaluationCallback":
    """Has a Trainer evaluate its model at the start, at the end, and every so many steps.

    The scores go to whatever the Trainer reports to. Bad settings or data fail here; a failure
    during training is logged, and training goes on.

    Args:
        trainer: With several processes, each does a part, and all must see `out`.
        every: In steps of the optimiser.
        tasks: As for `evaluate`, and so are `data`, `effort` and `options`.
        out: Gets a run for each step. The default is `benczechmark` in the Trainer's output folder.
        tokenizer: If it is not the Trainer's `processing_class`.
    """
    if not (isinstance(every, int) and every > 0):
        raise UserError(f"`every` must be a whole number of steps from 1, not {every!r}.")
    given = {"data": data, "effort": effort, **options}
    folder = Path(out or Path(trainer.args.output_dir or ".", BENCZECHMARK))
    with keeping_random_state():
        callback = EvaluationCallback(trainer, every, run_options(tasks, given), folder, tokenizer)
    trainer.add_callback(callback)
    return callback


class EvaluationCallback(TrainerCallback):
    """What `track` adds. It keeps the data and its tokens from one evaluation to the next."""

    def __init__(
        self, trainer: Trainer, every: int, options: RunOptions, out: Path, tokenizer: Any
    ) -> None:
        _require_whole_model(trainer)
        self._trainer, self._every, self.out = trainer, every, out
        self._series = Path(trainer.args.output_dir or ".").resolve().name
        self._evaluator = Evaluator(options, (trainer.args.process_index, trainer.args.world_size))
        specs, own = [task.spec for task in self._evaluator.tasks], trainer.processing_class
        tokenizer = getattr(own, "tokenizer", own) if tokenizer is None else tokenizer
        self._lender = lender_of(trainer.model, tokenizer, options, specs)
        self._lender.remember_prompts()
        for task in self._evaluator.tasks:
            task.remember_parts()

    def on_train_begin(
        self, args: Any, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        self._lender.model = self._trainer.model  # With `model_init`, each training has a new one.
        if not state.global_step:
            self._evaluate(0, control)

    def on_step_end(
        self, args: Any, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        if state.global_step % self._every == 0 or control.should_training_stop:
            self._evaluate(state.global_step, control)

    def _evaluate(self, step: int, control: TrainerControl) -> None:
        path, task_scores = None, list[TaskScore]()
        try:
            with keeping_random_state(), lent_subject(self._lender) as subject:
                path, card = self._place(step, subject), ModelCard(step=step, series=self._series)
                folder, name = self._evaluator.open(path), f"{self._series}@{step}"
                outcome = self._evaluator.evaluate(subject, folder, name, card)
            task_scores, failures = outcome.task_scores, outcome.failures
        except Exception as error:  # No evaluation is worth a training.
            failures = {"The evaluation": first_line(error)}
        for task, reason in failures.items():
            logger.error("%s failed at step %d: %s", task, step, reason)
        if self._trainer.args.world_size > 1:
            self._trainer.accelerator.wait_for_everyone()
            task_scores = self._of_all_processes(path)
        if task_scores:
            should_log = control.should_log  # Logging clears it, which would lose this step's loss.
            self._trainer.log(_logged(task_scores))
            control.should_log = should_log

    def _place(self, step: int, subject: Subject) -> Path:
        """A training that is repeated or resumed reaches a step with other weights."""
        folder, weights = (
            RunFolder(self.out / f"step-{step}"),
            subject.load().fingerprint["pretrained"],
        )
        is_taken = any(info.signature.model.get("pretrained") != weights for info in folder.infos())
        return (
            folder.path.with_name(f"step-{step}-{str(weights)[-8:]}") if is_taken else folder.path
        )

    def _of_all_processes(self, path: Path | None) -> list[TaskScore]:
        if not (path and self._trainer.is_world_process_zero() and RunFolder(path).exists()):
            return []
        run = open_run(path)
        if run.unfinished:
            logger.error("%s lacks rows. All processes must write to one folder.", path)
        return run.task_scores


def _logged(task_scores: list[TaskScore]) -> dict[str, float]:
    """TensorBoard and W&B turn the prefix `eval_` into a section."""
    values = {f"eval_{one.info.name}": one.score.value for one in task_scores}
    for group, mean in means_of(task_scores).items():
        values |= {f"eval_mean/{group}/{name}": mean.metrics[name].value for name in mean.headline}
    return {name: value for name, value in values.items() if value is not None}


def _require_whole_model(trainer: Trainer) -> None:
    plugin = getattr(trainer.accelerator.state, "deepspeed_plugin", None)
    is_sharded = trainer.is_fsdp_enabled or (plugin and plugin.zero_stage == 3)
    if is_sharded or getattr(trainer.model, "_tp_size", None) not in (None, 1):
        raise UserError(
            "With FSDP, ZeRO-3 or tensor parallelism no process holds the whole model. Evaluate "
            f"its checkpoints with `benczechmark run {trainer.args.output_dir} --effort quick`."
        )

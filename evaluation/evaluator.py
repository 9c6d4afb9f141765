"""Evaluates one model after another on tasks that are loaded once."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from benczechmark.catalogue.options import RunOptions
from benczechmark.evaluation.loading import prepare_chosen
from benczechmark.evaluation.signing import task_info
from benczechmark.evaluation.subjects import Subject
from benczechmark.evaluation.task_data import SAMPLE, choose_data
from benczechmark.runs import activity
from benczechmark.runs.folder import RunFolder, folder_name
from benczechmark.runs.model_cards import ModelCard
from benczechmark.utils.errors import UserError
from benczechmark.utils.secrets import redact

if TYPE_CHECKING:
    from benczechmark.evaluation.planner import Planner
    from benczechmark.evaluation.runner import Outcome


class Evaluator:
    def __init__(self, options: RunOptions, share: tuple[int, int] = (0, 1)) -> None:
        self.options, self._share, self.data = options, share, choose_data(options.data)
        self.effort = options.chosen_effort
        self.tasks, self.failures = prepare_chosen(options, self.data)
        self.planned = [
            (task_info(task), len(task.examples[: options.limit])) for task in self.tasks
        ]

    @cached_property
    def _planner(self) -> "Planner":
        from benczechmark.evaluation.planner import Planner

        return Planner(self.tasks, self.options.limit, self._share[1], self.effort)

    def default_name(self, name: str) -> str:
        """For a run's folder. Runs that cannot share one get different endings."""
        endings = ["-official" for task in self.tasks if task.settings.official][:1]
        endings += ["-generate" for task in self.tasks if task.settings.generate][:1]
        return folder_name(name) + "".join(endings) + ("-sample" if self.data == SAMPLE else "")

    def open(self, path: Path) -> RunFolder:
        """Refuses a folder with other settings before a model loads."""
        folder = RunFolder(path)
        folder.require_protocols(info for info, _ in self.planned)
        return folder

    def evaluate(
        self, subject: Subject, folder: RunFolder, name: str | None, card: ModelCard
    ) -> "Outcome":
        from benczechmark.evaluation.runner import run

        job = self._share[0]
        activity.record_failure(folder.path, job, None)
        try:
            backend = subject.load()
            if self.options.token_cap:
                backend.cap_tokens(self.options.token_cap)
            outcome = run(backend, self._planner, folder, name or subject.name, job)
        except UserError as error:
            if "SLURM_JOB_ID" in os.environ and folder.exists():  # Nobody is watching the terminal.
                activity.record_failure(folder.path, job, redact(str(error)))
            raise
        if folder.exists():
            folder.describe(name, card.over(folder.card()).over(subject.card))
        outcome.failures |= self.failures
        return outcome

"""Grades and stores answers that were made elsewhere."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from benczechmark.catalogue.spec import TaskSpec
from benczechmark.evaluation.examples import Example
from benczechmark.evaluation.grading import TaskGrader, grade_choice, grade_choices, grade_together
from benczechmark.evaluation.predictions.positions import Cell, tell_numbers, unclear
from benczechmark.evaluation.predictions.prediction import Numbers, Prediction
from benczechmark.evaluation.protocols.registry import protocol_of
from benczechmark.evaluation.signing import describe_task
from benczechmark.evaluation.task_data import TaskData, load_data
from benczechmark.runs.folder import RunFolder
from benczechmark.runs.goals import Goal
from benczechmark.runs.results import RowResult, TaskInfo
from benczechmark.runs.scores import TaskScore, score_task
from benczechmark.runs.signature import QUESTIONS, WITH_SHOTS, Signature
from benczechmark.utils.errors import UserError

NO_ANSWER, NO_REFERENCE = "the file has no answer", "the file has no reference"


@dataclass
class PredictionSet:
    """One model's answers to one task."""

    model: str
    grader: TaskGrader
    checksum: str
    """Of the questions or references."""
    data: TaskData | None = None
    predictions: list[tuple[int, Prediction]] = field(default_factory=list)
    """With each answer, its `doc_id`."""
    rows: list[RowResult] = field(default_factory=list)
    checksum_with_shots: str | None = None
    """What a run that draws shots signs for the same data."""

    @classmethod
    def on(cls, model: str, data: TaskData) -> "PredictionSet":
        return cls(model, TaskGrader(data.spec, data.examples), data.checksum, data)

    @property
    def spec(self) -> TaskSpec:
        return self.grader.spec

    @property
    def runs_sign_shots(self) -> bool:
        """Whether a run's checksum of the data covers its shots too."""
        return self.spec.takes_shots and not self.spec.is_free_form

    @property
    def info(self) -> TaskInfo:
        """How the model was asked is not known, and so is not compared in a duel."""
        spec, data = self.spec, self.data
        rules = protocol_of(spec)
        protocol = {"protocol": rules.name, "version": spec.version, "data": self.checksum}
        protocol |= rules.signature(spec)
        if data and data.release:
            protocol["release"] = data.release
        if self.runs_sign_shots:
            protocol[QUESTIONS] = protocol.pop("data")
            protocol |= {WITH_SHOTS: self.checksum_with_shots} if self.checksum_with_shots else {}
        return describe_task(
            spec,
            prompts=1 + max(prediction.prompt for _, prediction in self.predictions),
            rows=len(self.grader.examples),
            block=1,
            sample=bool(data and data.sample),
            signature=Signature(protocol, {"answers": self.model}),
            size_warning=data.size_warning if data and data.release else None,
        )

    def check(self) -> None:
        prompts, spec = defaultdict(list), self.spec
        has_logprobs = any(prediction.mean_logprobs for _, prediction in self.predictions)
        for doc_id, prediction in self.predictions:
            prompts[prediction.prompt].append(doc_id)
            options = self.grader.examples[doc_id].options
            if self.grader.examples[doc_id].fault:
                continue
            if prediction.prompt >= spec.prompt_count:
                raise UserError(
                    f"{prediction.origin}: {spec.name} has no prompt {prediction.prompt}. Mend it."
                )
            if len(prediction.mean_logprobs or options) != len(options):
                raise UserError(
                    f"{prediction.origin}: the row has {len(options)} choices. Mend mean_logprobs."
                )
            needs_choice = self.is_summed(prediction) and spec.metric != "acc"
            if needs_choice and not 0 <= prediction.chosen < len(options):
                raise UserError(
                    f"{prediction.origin}: {spec.name} picks by summed log-probability, which "
                    "the means do not tell. Keep the column weighted_f1 from `rows`, or give only "
                    "answers."
                )
            is_label = has_logprobs and prediction.answer and not prediction.mean_logprobs
            if spec.metric == "avg_mcauroc" and is_label:
                raise UserError(
                    f"{prediction.origin}: {spec.name} is scored by AUROC, which cannot mix "
                    "labels with log-probabilities. Give mean_logprobs in every row, or in none."
                )
        if len({tuple(sorted(prompts[number])) for number in range(max(prompts) + 1)}) > 1:
            raise UserError(
                f"The prompts of {spec.name} have different rows. Add the missing ones."
            )

    def require_answered_data(self) -> None:
        """Logged answers that have only a row's number would be graded against any data."""
        known = (None, self.checksum, self.checksum_with_shots)
        for _, prediction in self.predictions:
            if prediction.key is None and prediction.signed not in known:
                raise UserError(
                    f"{prediction.origin} answers other data of {self.spec.name} than was read "
                    "here. Name the data of that run, with its shots, in --data."
                )

    def is_summed(self, prediction: Prediction) -> bool:
        return bool(prediction.mean_logprobs) and self.spec.protocol.pooling == "sum"

    def _lacks_reference(self, prediction: Prediction) -> bool:
        """An empty text counts in corpus scores, as it does in SEACrowd's published ones."""
        if self.data or prediction.references is None or prediction.has_reference:
            return False
        return not (prediction.references and self.spec.grader)

    def fill(self) -> list[RowResult]:
        """Makes the rows, and returns those whose text is still to be graded."""
        texts = []
        has_logprobs = any(prediction.mean_logprobs for _, prediction in self.predictions)
        for doc_id, prediction in self.predictions:
            row = self.grader.row(prediction.prompt, doc_id, None)
            example = self.grader.examples[doc_id]
            self.rows.append(row)
            if example.fault:
                continue
            row.answer, row.scores, row.cut = (
                prediction.answer,
                dict(prediction.verdicts),
                prediction.cut,
            )
            prediction.usage.copy_to(row)
            if prediction.reply and not (self.spec.is_free_form or self.spec.has_choices):
                row.answer = prediction.reply  # Grading takes the line from it anew.
            if not example.values:  # The file's own name for it, since it need not be in order.
                row.key = prediction.name
            if self._lacks_reference(prediction):
                # Without its answer, since a stored answer that has no score is graded later.
                row.answer, row.failure = None, NO_REFERENCE
            elif means := prediction.mean_logprobs:
                grade_choices(row, example, means, means)
                if self.is_summed(prediction) and 0 <= prediction.chosen < len(means):
                    grade_choice(row, example, prediction.chosen)
            elif (has_logprobs and not prediction.answer) or (row.answer is None and row.scores):
                row.answer, row.failure = None, NO_ANSWER
            elif prediction.answer is None:
                row.answer, row.withheld = "", NO_ANSWER
                texts.append(row)
            elif (index := _plain_choice(prediction, example)) is not None:
                grade_choice(row, example, index)
            else:
                texts.append(row)
        return texts

    def task_score(self) -> TaskScore:
        return score_task(self.info, self.rows)

    @property
    def repeated(self) -> int:
        return len(self.predictions) - len(
            {(doc_id, prediction.prompt) for doc_id, prediction in self.predictions}
        )

    @property
    def repeated_names(self) -> int:
        """Without data each line is a row of its own, and only its name shows a repeat."""
        names = [
            prediction.name
            for _, prediction in self.predictions
            if prediction.name and not self.data
        ]
        return len(names) - len(set(names))

    def store(self, folder: RunFolder) -> None:
        """A row that has no answer is stored as missing."""
        info, known = self.info, {(row.prompt, row.doc_id) for row in self.rows}
        count = 1 + max(doc_id for _, doc_id in known)
        keys = ((prompt, doc_id) for prompt in range(info.prompts) for doc_id in range(count))
        gaps = [self.grader.row(*key, None) for key in keys if key not in known]
        for row in gaps:
            row.failure = row.failure or NO_ANSWER
        folder.create(self.model)
        folder.claim(info, Goal.full(count, info.prompts))
        with folder.writer(info.name) as append:
            append([*self.rows, *gaps])


def grade_all(sets: Iterable[PredictionSet]) -> None:
    grade_together([(prediction_set.grader, prediction_set.fill()) for prediction_set in sets])


def sign_shots(sets: Sequence[PredictionSet], data: str) -> None:
    """Lets predictions be compared with runs. Grading needs no shots, so they may be lacking."""
    checksums = {}
    for name, spec in {s.spec.name: s.spec for s in sets if s.data and s.runs_sign_shots}.items():
        with suppress(UserError):
            checksums[name] = load_data(spec, data, with_shots=True, with_inputs=False).checksum
    for prediction_set in sets:
        prediction_set.checksum_with_shots = checksums.get(prediction_set.spec.name)


def settle_numbers(sets: Iterable[PredictionSet]) -> None:
    """Decides once for each file and task whether numbers are labels or positions."""
    columns = defaultdict(list)
    for prediction_set in sets:
        for doc_id, prediction in (
            prediction_set.predictions if prediction_set.spec.has_choices else []
        ):
            is_faulty = prediction_set.grader.examples[doc_id].fault
            is_told = prediction.numbers or prediction.mean_logprobs or is_faulty
            if prediction.answer and not is_told:
                cell = Cell(prediction.answer, prediction_set.grader.examples[doc_id], prediction)
                columns[prediction.file, prediction_set.spec.name].append(cell)
    for cells in columns.values():
        if (numbers := tell_numbers(cells)) is None:
            raise unclear(cells)
        for cell in cells:
            cell.prediction.numbers = numbers


def _plain_choice(prediction: Prediction, example: Example) -> int | None:
    """`None` unless the answer is nothing but a number, a label or the name of a class."""
    if not example.options:
        return None
    return Cell(prediction.answer or "", example, prediction).reading.choice(
        prediction.numbers or Numbers.EITHER
    )

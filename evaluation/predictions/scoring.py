"""From files of predictions to scores, and perhaps to runs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from benczechmark.catalogue.index import catalogue
from benczechmark.catalogue.settings import Settings
from benczechmark.catalogue.spec import GenerateSpec, TaskSpec
from benczechmark.data.columns import compose_accents
from benczechmark.data.records import Record
from benczechmark.evaluation.examples import Example
from benczechmark.evaluation.grading import TaskGrader, require_gradable
from benczechmark.evaluation.loading import existing, load_all
from benczechmark.evaluation.predictions.coverage import coverage_notes
from benczechmark.evaluation.predictions.matching import match
from benczechmark.evaluation.predictions.prediction import Prediction
from benczechmark.evaluation.predictions.sets import PredictionSet, grade_all, sign_shots
from benczechmark.evaluation.task_data import load_data
from benczechmark.runs.folder import RunFolder, folder_name
from benczechmark.runs.results import RowResult
from benczechmark.runs.scores import TaskScore
from benczechmark.utils.checksums import digest
from benczechmark.utils.errors import UserError, some
from benczechmark.utils.text_files import read_text


@dataclass
class Graded:
    models: dict[str, list[TaskScore]]
    answers: list[tuple[str, TaskScore, RowResult]]
    """Each with its model and its task, in the order of the files."""
    notes: list[str]
    folders: dict[str, RunFolder] = field(default_factory=dict)


def release_for(specs: Sequence[TaskSpec], day: str | None, needs_one: bool) -> str | None:
    """Answers count whatever their release, unless one is named or needed."""
    manifests = (catalogue().benchmark_of(spec).manifest for spec in specs if spec.releases)
    releases = next((manifest.releases for manifest in manifests if manifest.releases), None)
    return releases.current_on(day or releases.latest) if releases and (day or needs_one) else None


def in_own_format(paths: Sequence[Path], specs: Sequence[TaskSpec]) -> list[PredictionSet] | None:
    """Reads files in the format of a benchmark's authors. `None` if they are not all such."""
    benchmarks = {spec.benchmark: catalogue().benchmark_of(spec) for spec in specs}
    read = next(iter(benchmarks.values())).hook("read_answers") if len(benchmarks) == 1 else None
    found = [read(path, specs) for path in paths] if read else [None]
    return None if None in found else [one for listed in found for one in listed or []]


def against_data(
    predictions: Sequence[Prediction],
    specs: Sequence[TaskSpec],
    data: str,
    release: str | None,
    will_duel: bool,
    generate: bool = False,
) -> tuple[list[PredictionSet], list[str]]:
    for number, prediction in enumerate(predictions):
        prediction.number = number
    if any(one.is_reply for one in predictions):  # Their rows are numbered within a release.
        release = release_for(specs, release, needs_one=True)
    if generate and (scored := next((one for one in predictions if one.mean_logprobs), None)):
        raise UserError(f"{scored.origin} has log-probabilities. Score it without --generate.")
    if generate or _are_in_text(predictions, specs):
        specs = list(map(GenerateSpec.of, specs))
    sets, notes = match(predictions, specs, data, release)
    if will_duel or any(prediction.signed for prediction in predictions):
        sign_shots(sets, data)
    for prediction_set in sets:
        prediction_set.require_answered_data()
    return sets, notes


def _are_in_text(predictions: Sequence[Prediction], specs: Sequence[TaskSpec]) -> bool:
    """An AUROC from labels must never duel with one from probabilities."""
    if any(one.mean_logprobs for one in predictions):
        return False
    named = {one.task for one in predictions}
    answered = (s for s in specs if named & {None, s.name, s.name.partition("_")[2]})
    return any(one.is_reply for one in predictions) or any(
        s.metric == "avg_mcauroc" for s in answered
    )


def of_references(
    specs: Sequence[TaskSpec], data: str, release: str | None
) -> tuple[list[PredictionSet], list[str]]:
    """The references themselves as a model's answers, which shows a task's ceiling."""
    if odd := [spec.name for spec in specs if not (spec.grader and spec.answer)]:
        raise UserError(f"--oracle grades reference texts, which {some(odd, 3)} has no use for.")
    wanted, notes = existing([(spec, Settings()) for spec in specs], data)
    steps = {spec.name: partial(load_data, spec, data, False, release, False) for spec, _ in wanted}
    sets = [PredictionSet.on("oracle", loaded) for loaded in load_all(steps, data)]
    for prediction_set in sets:
        texts = (example.references[0] for example in prediction_set.grader.examples)
        predictions = (Prediction("--oracle", "oracle", text) for text in texts)
        prediction_set.predictions = list(enumerate(predictions))
    return sets, notes


def for_one_row(spec: TaskSpec, row: Record, paths: Sequence[Path]) -> list[PredictionSet]:
    """Each file's whole text as one model's answer to a row that is in no dataset."""
    grader = TaskGrader(spec, [Example(spec, row, references=[compose_accents(row[spec.answer])])])
    predictions = (Prediction(str(path), str(path), read_text(path)) for path in paths)
    return [PredictionSet(one.model, grader, digest(row), None, [(0, one)]) for one in predictions]


def grade_sets(
    sets: list[PredictionSet], notes: list[str], out: Path | None = None, runs_code: bool = False
) -> Graded:
    """With `out`, each model's results are kept as a run."""
    folders = _folders(out, sets) if out else {}
    for prediction_set in sets:
        prediction_set.check()
    require_gradable({s.spec.name: s.spec for s in sets}.values(), runs_code, generating=False)
    grade_all(sets)
    models, answers = defaultdict(list), []
    for prediction_set in sets:
        model, task_score = prediction_set.model, prediction_set.task_score()
        models[model].append(task_score)
        rows = zip(prediction_set.predictions, prediction_set.rows, strict=True)
        answers += [(prediction.number, (model, task_score, row)) for (_, prediction), row in rows]
        if folders:
            prediction_set.store(folders[model])
    notes = notes + coverage_notes(sets) + ([f"The results are in {out}."] if out else [])
    in_order = [answer for _, answer in sorted(answers, key=lambda pair: pair[0])]
    return Graded(dict(models), in_order, notes, folders)


def _folders(out: Path, sets: list[PredictionSet]) -> dict[str, RunFolder]:
    """One model's run is `out` itself, and those of several lie in it."""
    names = {one.model for one in sets}
    folders = {
        name: RunFolder(out / folder_name(name) if len(names) > 1 else out) for name in names
    }
    if len({folder.path for folder in folders.values()}) < len(folders):
        raise UserError(f"Two of {some(sorted(names))} would share a folder. Rename one.")
    if len({(one.model, one.spec.name) for one in sets}) < len(sets):
        raise UserError("Two files hold one model's answers to one task. Store them apart.")
    for one in sets:
        folder, task = folders[one.model], one.spec.name
        if one.repeated:
            raise UserError(f"{one.model} answers questions of {task} twice. Keep one answer each.")
        if folder.exists() and (folder.name() != one.model or task in folder.tasks()):
            raise UserError(f"{folder.path} holds results already. Name another folder with --out.")
    return folders

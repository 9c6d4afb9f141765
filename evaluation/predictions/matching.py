"""Matches answers that were made elsewhere to the rows of tasks."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from benczechmark.catalogue.spec import TaskSpec
from benczechmark.data.columns import whole_number
from benczechmark.evaluation.loading import load_all
from benczechmark.evaluation.predictions.prediction import Prediction
from benczechmark.evaluation.predictions.references import (
    differing_references,
    sets_from_references,
)
from benczechmark.evaluation.predictions.row_ids import place
from benczechmark.evaluation.predictions.sets import PredictionSet, settle_numbers
from benczechmark.evaluation.task_data import TaskData, load_data
from benczechmark.utils.errors import MissingData, UserError, some


def match(
    answers: Sequence[Prediction], specs: Sequence[TaskSpec], data: str, release: str | None
) -> tuple[list[PredictionSet], list[str]]:
    """Returns the sets, and notes on the answers that are in none."""
    if corpora := [spec.name for spec in specs if spec.is_corpus]:
        specs = [spec for spec in specs if not spec.is_corpus]
        if not specs:
            raise UserError(f"{corpora[0]} measures perplexity, which needs the model. Use `run`.")
    first, keyed = answers[0], any(spec.key for spec in specs)
    # References in the file spare the data, unless the file is the printed rows of a run.
    is_plain = not any(
        prediction.task or prediction.prompt or prediction.mean_logprobs for prediction in answers
    )
    if is_plain and not keyed:
        referenced = [prediction for prediction in answers if prediction.references is not None]
        if len(referenced) == len(answers):
            return sets_from_references(answers, _only(specs, "references")), []
        if referenced:
            raise UserError(
                f"{referenced[0].file} has references, and another of the files has none. "
                "Score them apart."
            )
    for prediction in answers:
        if keyed and len(specs) > 1 and not (prediction.key or prediction.task):
            prediction.key = prediction.id
        elif (
            not keyed and (number := whole_number(prediction.key or "")) is not None and number >= 0
        ):
            prediction.doc_id, prediction.key = (
                number,
                None,
            )  # Such a task's questions are known by number.
    named = {name: spec for spec in specs for name in (spec.name, spec.name.partition("_")[2])}
    own = [
        prediction for prediction in answers if prediction.task is None or prediction.task in named
    ]
    if not own:
        raise UserError(
            f"{first.origin} is for {first.task}, which is not selected. Name that task."
        )
    if all(prediction.task for prediction in own):
        asked = {named[prediction.task or ""].name for prediction in own}
        specs = [spec for spec in specs if spec.name in asked]
    sets, outside = _with_data(own, specs, named, data, release)
    settle_numbers(sets)
    by_number = sum(
        not (prediction.key or prediction.id)
        for prediction_set in sets
        if prediction_set.spec.releases
        for _, prediction in prediction_set.predictions
    )
    among = f"release {release}" if release else "all releases"
    counts = {
        f"answers have no question_id, and are matched by their number among the questions of "
        f"{among}": by_number,
        "answers to other tasks are left out": len(answers) - len(own),
        f"answers to questions outside release {release} are left out": outside,
        "references in the file differ from the data's, and the data's count. Check --data and "
        "the order of the rows": sum(map(differing_references, sets)),
    }
    return sets, [f"{count} {what}." for what, count in counts.items() if count]


def _only(specs: Sequence[TaskSpec], what: str) -> TaskSpec:
    if len(specs) > 1:
        names = some((spec.name for spec in specs), 3)
        raise UserError(f"A file with {what} is for one task, but {names} are selected. Name one.")
    return specs[0]


def _with_data(
    answers: Sequence[Prediction],
    specs: Sequence[TaskSpec],
    named: Mapping[str, TaskSpec],
    data: str,
    release: str | None,
) -> tuple[list[PredictionSet], int]:
    if any(prediction.key is None and prediction.task is None for prediction in answers):
        _only(specs, "no `task` and no `question_id`")
    loaded = _load_needed(answers, specs, data)
    current = {name: one.of_release(release) for name, one in loaded.items()}
    known, places = _places(loaded.values()), _places(current.values())
    sets: dict[tuple[str, str], PredictionSet] = {}
    unplaced: dict[tuple[str, str], list[Prediction]] = defaultdict(list)
    outside = 0
    for prediction in answers:
        task = named[prediction.task].name if prediction.task else specs[0].name
        if prediction.key is not None and prediction.key in known:
            found = places.get(prediction.key, {})
            if len(known[prediction.key]) > 1 and not prediction.task:
                _only([loaded[name].spec for name in known[prediction.key]], "no `task`")
            task = task if task in known[prediction.key] else next(iter(known[prediction.key]))
            if task not in found:
                outside += 1
                continue
            doc_id = found[task]
        elif prediction.key is not None:
            raise UserError(
                f"{prediction.origin}: the selected tasks have no question {prediction.key!r:.80}. "
                "Check the task and --data, or remove the row."
            )
        elif prediction.doc_id is None:
            unplaced[prediction.model, task].append(prediction)
            continue
        elif (doc_id := prediction.doc_id) >= (size := len(current[task].examples)):
            raise UserError(
                f"{prediction.origin}: {task} has only {size} rows, numbered from 0. "
                "Check the task and --data."
            )
        if (prediction.model, task) not in sets:
            sets[prediction.model, task] = PredictionSet.on(prediction.model, current[task])
        sets[prediction.model, task].predictions.append((doc_id, prediction))
    for (model, task), listed in unplaced.items():
        if (model, task) in sets:
            raise UserError(
                f"{listed[0].origin} has no question_id or doc_id, as other rows have. Add it."
            )
        sets[model, task] = PredictionSet.on(model, current[task])
        sets[model, task].predictions = place(listed, current[task])
    if not sets:
        raise UserError(f"No answer is to a question of release {release}. Name another --release.")
    return list(sets.values()), outside


def _load_needed(
    answers: Sequence[Prediction], specs: Sequence[TaskSpec], data: str
) -> dict[str, TaskData]:
    """Answers to a few tasks of a benchmark do not need the data of all."""
    wanted, loaded, failed = {prediction.key for prediction in answers}, {}, {}
    # Programs come with their tests, which are by far the most to read.
    for spec in sorted(specs, key=lambda spec: spec.protocol.runs_code):
        if not wanted and spec.protocol.runs_code:
            break
        step = partial(load_data, spec, data, with_inputs=False)
        try:
            loaded[spec.name] = step()
        except MissingData:
            failed[spec.name] = step
        else:
            wanted -= {example.key for example in loaded[spec.name].examples if example.key}
    if wanted and failed:
        load_all(failed, data)
    return loaded


def _places(tasks: Iterable[TaskData]) -> dict[str, dict[str, int]]:
    """For each key, its `doc_id` in each task that has it."""
    places: dict[str, dict[str, int]] = defaultdict(dict)
    for data in tasks:
        for doc_id, example in enumerate(data.examples):
            if key := example.key:
                places[key][data.spec.name] = doc_id
    return places

"""Uses the references that a file of answers brings along."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from string import ascii_lowercase

from benczechmark.catalogue.spec import TaskSpec
from benczechmark.evaluation.examples import Example, render
from benczechmark.evaluation.grading import TaskGrader
from benczechmark.evaluation.predictions.positions import Cell, tell_numbers
from benczechmark.evaluation.predictions.prediction import Numbers, Prediction
from benczechmark.evaluation.predictions.sets import PredictionSet
from benczechmark.metrics.choices import read_choice
from benczechmark.metrics.text import normalise
from benczechmark.utils.checksums import digest
from benczechmark.utils.errors import UserError, some

_FEWEST_LETTERS, _MOST_LETTERS = 5, 10


def sets_from_references(answers: Sequence[Prediction], spec: TaskSpec) -> list[PredictionSet]:
    """A set for each model in each file, made without the task's data."""
    files = defaultdict(list)
    for prediction in answers:
        files[prediction.file].append(prediction)
    parts: dict[tuple[str, object], list[tuple[Prediction, Example]]] = defaultdict(list)
    for file, listed in files.items():
        for prediction, example in zip(listed, _examples(spec, listed), strict=True):
            parts[prediction.model, file].append((prediction, example))
    sets, names = [], Counter(model for model, _ in parts)
    for (name, path), pairs in parts.items():
        listed, grader = (
            [prediction for prediction, _ in pairs],
            TaskGrader(spec, [example for _, example in pairs]),
        )
        if not any(prediction.has_reference for prediction in listed):
            raise UserError(
                f"{path}: all references are empty, so nothing can be graded for {name}. "
                "Fill them in, or remove the column to use the task's data."
            )
        model = f"{name} ({path})" if names[name] > 1 else name
        checksum = digest([prediction.references or [""] for prediction in listed])
        sets.append(PredictionSet(model, grader, checksum, predictions=list(enumerate(listed))))
    return sets


def _examples(spec: TaskSpec, answers: Sequence[Prediction]) -> list[Example]:
    if not spec.has_choices:
        return [
            Example(spec, {}, references=prediction.references or [""]) for prediction in answers
        ]
    options = spec.classes or _fixed_choices(spec) or _letters(answers)
    examples = [Example(spec, {}, options) for _ in answers]
    pairs = list(zip(examples, answers, strict=True))
    golds = [
        Cell(text, example, prediction)
        for example, prediction in pairs
        for text in prediction.references or []
        if text
    ]
    said = [
        Cell(prediction.answer, example, prediction)
        for example, prediction in pairs
        if prediction.answer
    ]
    of_golds, of_said = tell_numbers(golds), answers[0].numbers or tell_numbers(said)
    # A column that does not tell is taken as the other. If neither does, both readings agree.
    told = [numbers for numbers in (of_golds, of_said) if numbers not in (None, Numbers.EITHER)]
    default = next(filter(None, told), Numbers.EITHER)
    for prediction in answers:
        prediction.numbers = of_said or default
    for cell in golds:
        gold = cell.reading.choice(of_golds or default)
        cell.example.gold = (
            read_choice(cell.text, cell.example.choices(0)) if gold is None else gold
        )
        if cell.example.gold < 0 or len(cell.prediction.references or []) > 1:
            raise UserError(
                f"{cell.prediction.origin}: the reference "
                f"{some(cell.prediction.references or [])!r:.60} is "
                f"not one of {some(cell.example.choices(0))}, or a position among them from 0. "
                "Mend the row, or remove the column to use the task's data."
            )
    return examples


def _fixed_choices(spec: TaskSpec) -> list[str]:
    """Empty if the choices depend on the row."""
    try:
        choices = json.loads(render(spec, f"{{{{ ({spec.choices}) | tojson }}}}", {}))
    except UserError:
        return []
    return list(map(str, choices))


def _letters(answers: Sequence[Prediction]) -> list[str]:
    """Stand-ins for choices that only the data knows, as many as the references need."""
    used = {text.strip().lower() for prediction in answers for text in prediction.references or []}
    letters = ascii_lowercase[:_MOST_LETTERS]
    needed = (at + 1 for at, letter in enumerate(letters) if used & {letter, str(at)})
    return list(letters[: max([_FEWEST_LETTERS, *needed])])


def differing_references(prediction_set: PredictionSet) -> int:
    """How many of the file's references cannot be those of the rows that they were matched to."""
    pairs = (
        (prediction_set.grader.examples[doc_id], prediction)
        for doc_id, prediction in prediction_set.predictions
    )
    return sum(
        not _may_agree(example, prediction)
        for example, prediction in pairs
        if prediction.has_reference
    )


def _may_agree(example: Example, prediction: Prediction) -> bool:
    references = prediction.references or []
    if example.fault:
        return True
    if example.options:
        _, named, placed = Cell(references[0], example, prediction).reading
        return example.gold in (named, placed) or named is placed is None
    known = set(map(normalise, example.references))
    return not known or not known.isdisjoint(map(normalise, references))

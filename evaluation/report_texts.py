"""The text of test rows, for a report whose user has asked for it."""

from collections.abc import Mapping
from typing import Any

import msgspec

from benczechmark.catalogue.spec import OfficialSpec, TaskSpec
from benczechmark.data.columns import select_columns
from benczechmark.data.records import Record, shorten
from benczechmark.evaluation.examples import make_example
from benczechmark.evaluation.stored_answers import load_signed
from benczechmark.runs.results import EXAMPLE_ROWS, OFFICIAL
from benczechmark.utils.errors import UserError


def read_docs(
    spec: TaskSpec, protocol: Mapping[str, Any], is_sample: bool, data: str | None
) -> dict[int, Record]:
    """The first rows of a task, which must be the ones that a run answered."""
    if spec.protocol.sealed or "data" not in protocol:
        return {}
    if protocol["protocol"] == OFFICIAL:  # It reads the same rows without composing accents.
        spec = OfficialSpec(**msgspec.structs.asdict(spec))
    loaded = load_signed(spec, protocol, is_sample, data, with_inputs=True)
    return dict(enumerate(shorten(loaded.test.rows[:EXAMPLE_ROWS])))


def describe(spec: TaskSpec | None, doc: Record | None) -> dict[str, Any]:
    """A submission holds no text, and a log's rows may not be in our columns."""
    if not spec:
        return {"inputs": {name: str(value) for name, value in (doc or {}).items()}}
    try:
        example = make_example(
            spec, select_columns([doc] if doc else [], spec.columns, spec.name)[0]
        )
    except (UserError, ValueError):
        return {}
    solution = " | ".join(example.references[:3]) or example.values.get("ground_truth")
    # A class is named in words where the question shows it as a letter.
    options = [
        option if len(label) == 1 else label
        for label, option in zip(example.choices(0), example.options, strict=True)
    ]
    inputs = {"Question": "\n\n".join(filter(None, [example.description(0), example.question(0)]))}
    inputs |= {"Choices": "\n".join(options)} if spec.protocol.lettered else {}
    return {
        "inputs": inputs,
        "options": options,
        "solution": options[example.gold] if options else solution,
    }

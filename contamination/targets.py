"""The texts of test rows that are looked for."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from benczechmark.contamination.corpus import strings_in
from benczechmark.contamination.index import MOST_SHARERS, Lengths
from benczechmark.evaluation.examples import Example, shown_columns
from benczechmark.evaluation.task_data import TaskData

WHOLE_ROW = "the whole row"
_LONGEST_STOCK_QUESTION = 200  # Characters. A longer text that many rows have is their passage.


class Use(NamedTuple):
    task: str
    doc_id: int
    column: str


def targets(tasks: Iterable[TaskData], lengths: Lengths) -> dict[str, list[Use]]:
    """Each text once, with the rows that have it."""
    uses = defaultdict(list)
    for task in tasks:
        columns = shown_columns(task.spec)
        rows = {
            doc_id: dict(_texts(example, columns, lengths))
            for doc_id, example in enumerate(task.examples)
            if not example.fault
        }
        counts = Counter(text for texts in rows.values() for text in texts)
        for doc_id, texts in rows.items():
            for text, column in texts.items():
                if counts[text] <= MOST_SHARERS or len(text) > _LONGEST_STOCK_QUESTION:
                    uses[text].append(Use(task.spec.name, doc_id, column))
    return uses


def _texts(example: Example, columns: set[str], lengths: Lengths) -> Iterator[tuple[str, str]]:
    """Each value apart. Where all are short, they are also looked for one after the other."""
    found = dict.fromkeys(example.references, "answer")
    shown = (name for name in example.values if name in columns)
    found = {text: name for name in shown for text in strings_in(example.values[name])} | found
    yield from found.items()
    if len(found) > 1 and all(len(text.split()) < lengths.shortest for text in found):
        yield " ".join(found), WHOLE_ROW

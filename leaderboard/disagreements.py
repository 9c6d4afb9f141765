"""Rows on which models disagree, for the report."""

from collections.abc import Callable, Sequence
from typing import Any

from benczechmark.data.records import shorten
from benczechmark.leaderboard.entries import TaskResult

Describer = Callable[[str, list[TaskResult], Sequence[int]], list[dict[str, Any]]]
"""Gives the inputs, options and solution of some of a task's rows."""
_PER_TASK = 12  # Few, since a report is shared and test rows should not be.


def disagreements(
    task: str, results: list[TaskResult], describe: Describer | None, most: int
) -> list[dict[str, Any]]:
    """The first rows that some models get right and others wrong, with every model's answer.

    Only with `describe` do they hold any text. A right answer gives a row away, too.
    """
    examples: list[dict[str, Any]] = []
    for doc_id in results[0].answers:
        answers = [result.answers[doc_id] for result in results if doc_id in result.answers]
        if len(answers) == len(results) and len({right for _, right in answers}) == 2:
            shown = [
                [shorten(answer, 100) if describe or isinstance(answer, int) else None, right]
                for answer, right in answers
            ]
            examples.append({"id": doc_id, "answers": shown})
            if len(examples) == min(most, _PER_TASK):
                break
    if not (describe and examples):
        return examples
    texts = describe(task, results, [example["id"] for example in examples])
    return [example | text for example, text in zip(examples, texts, strict=True)]

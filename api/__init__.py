"""The Python interface. `docs/python.md` shows it at work, and the commands call it.

Bad input raises `UserError`, whose message names the cause and the remedy. Libraries that take
seconds to import are imported by the functions that need them.
"""

from benczechmark.api.analysis import errors
from benczechmark.api.corpora import contamination_check, find_contamination
from benczechmark.api.grading import as_scores, judge, score
from benczechmark.api.ranking import curves, duel, rank, table
from benczechmark.api.running import TasksFailed, evaluate, evaluate_each, open_run
from benczechmark.api.sources import Tasks

__all__ = [
    "Tasks",
    "TasksFailed",
    "as_scores",
    "contamination_check",
    "curves",
    "duel",
    "errors",
    "evaluate",
    "evaluate_each",
    "find_contamination",
    "judge",
    "open_run",
    "rank",
    "score",
    "table",
]

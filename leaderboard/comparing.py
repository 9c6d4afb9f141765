"""Decides whether results answer the same questions, so that they may duel."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from benczechmark.leaderboard.entries import TaskResult
from benczechmark.runs.results import GENERATE
from benczechmark.runs.signature import QUESTIONS, WITH_SHOTS, differences
from benczechmark.utils.errors import UserError, some

Facts = Mapping[str, Any]
_SHOWN = 10


def require_comparable(names: list[str], tasks: dict[str, list[TaskResult]]) -> None:
    problems = defaultdict(list)
    for task, results in tasks.items():
        for a, b, changed in _differences(results):
            problems[f"{names[a]} and {names[b]} differ in {changed}"].append(task)
    if problems:
        lines = [f"  {problem}: {some(tasks, 3)}" for problem, tasks in problems.items()]
        more = [f"  and {len(lines) - _SHOWN} more differences"] if len(lines) > _SHOWN else []
        remedy = "Run the models on the same data, with the same protocol and settings."
        if any(GENERATE in problem for problem in problems):
            remedy += " To meet a chat API, add --generate to `run` or to `score`."
        raise UserError("\n".join(["These results cannot duel:", *lines[:_SHOWN], *more, remedy]))


def _differences(results: list[TaskResult]) -> Iterator[tuple[int, int, str]]:
    """Runs record more than the fork's logs, and those more than submissions.

    So each result is compared with the first record of every kind, in all that both record.
    """
    kinds: dict[frozenset[str], int] = {}
    for number, result in enumerate(results):
        kinds.setdefault(frozenset(result.protocol), number)
    pairs = {(min(a, b), max(a, b)) for a in kinds.values() for b in range(len(results)) if a != b}
    for a, b in sorted(pairs):
        changed = protocol_difference(results[a].protocol, results[b].protocol)
        if changed := changed or _row_difference(results[a], results[b]):
            yield a, b, changed


def protocol_difference(first: Facts, second: Facts) -> str:
    shared = [key for key in first if key in second and key != WITH_SHOTS]
    keys = shared if first["protocol"] == second["protocol"] else ["protocol"]
    changed = differences(*({key: facts[key] for key in keys} for facts in (first, second)))
    return changed or _other_questions(first, second) or _other_questions(second, first)


def _other_questions(scored: Facts, run: Facts) -> str:
    """Answers made elsewhere sign their questions, where a run signs its shots with them."""
    if QUESTIONS not in scored or "data" in scored or QUESTIONS in run or "data" not in run:
        return ""
    if run["data"] in (scored[QUESTIONS], scored.get(WITH_SHOTS)):
        return ""
    if WITH_SHOTS in scored:
        return "data"
    return (
        "data, as far as is known; repeat `score --out` with the run's --data, and with no "
        "references in the file"
    )


def _row_difference(a: TaskResult, b: TaskResult) -> str:
    if a.metric != b.metric:
        return f"the metric ({a.metric} and {b.metric})"
    if not np.array_equal(a.doc_ids, b.doc_ids):
        odd = np.setxor1d(a.doc_ids, b.doc_ids)[0]
        return f"rows ({len(a.doc_ids)} and {len(b.doc_ids)}; only one has doc_id {odd})"
    if a.metric == "avg_mcauroc" and a.values.shape != b.values.shape:
        return "the number of classes"
    if a.metric == "avg_mcauroc" and (a.values[:, 0] != b.values[:, 0]).any():
        return "gold classes"
    if a.metric == "word_perplexity" and (a.values[:, 1] != b.values[:, 1]).any():
        return "word counts"
    return ""

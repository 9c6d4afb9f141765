"""Writes the public leaderboard's submission file."""

import re
import shlex
from collections import defaultdict
from importlib.metadata import version
from typing import Any

from benczechmark.catalogue import fork_files
from benczechmark.catalogue.index import catalogue
from benczechmark.leaderboard.discovery import Results
from benczechmark.leaderboard.eligibility import obstacles
from benczechmark.runs.folder import RunFolder
from benczechmark.runs.goals import Effort
from benczechmark.runs.results import RowResult
from benczechmark.runs.scores import TaskScore
from benczechmark.runs.signature import differences
from benczechmark.utils.checksums import digest
from benczechmark.utils.errors import UserError, some

_ROW_METRICS = ("avg_mcauroc", "exact_match", "acc", "word_perplexity")


class Submission:
    """Takes a complete run under the official protocol, and refuses any other."""

    def __init__(self, results: Results) -> None:
        self.name = results.name()
        self.task_scores: dict[str, TaskScore] = {}
        self.seconds: dict[str, float] = {}
        started = []
        for task in filter(catalogue().of().__contains__, results.tasks()):
            stored = results.read(task)
            if task_score := stored.finished():
                self.task_scores[task], self.seconds[task] = task_score, stored.seconds
            is_limited = task_score and task_score.effort is Effort.FULL
            started.append(
                (
                    stored.info,
                    len(task_score.rows) if task_score and is_limited else stored.info.rows,
                )
            )
        mixtures = self._mixtures()
        if reasons := obstacles(started) + mixtures + self._gaps():
            other_settings = mixtures or obstacles([(info, info.rows) for info, _ in started])
            resumable = isinstance(results, RunFolder) and not other_settings
            out = shlex.quote(str(results.path)) if resumable else "NEW_FOLDER"
            remedy = f"Run `benczechmark run MODEL --official --out {out}` on all tasks and rows."
            lines = [f"  {reason}" for reason in reasons]
            raise UserError("\n".join([f"{results.path} cannot be submitted:", *lines, remedy]))
        self.info = next(iter(self.task_scores.values())).info

    def _mixtures(self) -> list[str]:
        infos = [task_score.info for task_score in self.task_scores.values()]
        facts = [i.model_facts() | {"length": i.signature.protocol.get("length")} for i in infos]
        found = defaultdict(list)
        for info, own in zip(infos, facts, strict=True):
            if changed := differences(facts[0], own):
                found[f"the settings are mixed, in {changed}"].append(info.name)
        return [f"{reason}: {some(names, 2)}" for reason, names in found.items()]

    def _gaps(self) -> list[str]:
        lacking = [name for name in catalogue().of() if name not in self.task_scores]
        undefined = [
            name for name, task_score in self.task_scores.items() if task_score.best is None
        ]
        gaps = {
            f"{len(lacking)} tasks are not finished": lacking,
            "the effort is not full": [
                n for n, s in self.task_scores.items() if s.effort is not Effort.FULL
            ],
            "a class has no row": undefined,
            "rows have no score": [name for name, s in self.task_scores.items() if s.failures()],
        }
        return [f"{reason}: {some(names, 2)}" for reason, names in gaps.items() if names]

    def odd_sizes(self) -> list[str]:
        """Tasks whose data has another size than the benchmark's, where that is known."""
        sizes = [
            (s.info, catalogue().tasks[name].source.rows) for name, s in self.task_scores.items()
        ]
        return [
            f"{i.name} ({i.rows}, not {rows})" for i, rows in sizes if rows not in (None, i.rows)
        ]

    def form(self) -> dict[str, object]:
        """What the upload form asks that the run knows."""
        count, model = self.info.about.get("model_num_parameters"), self.info.signature.model
        return {
            "Model name": self.name,
            "Parameters (billions)": f"{count / 1e9:.3g}" if count else "not recorded",
            "Input length (tokens)": model.get("window"),
            "Precision": model.get("precision") or "not recorded",
        }

    def content(self) -> dict[str, Any]:
        task_scores = self.task_scores.items()
        predictions = {name: [_prediction(row) for row in s.rows] for name, s in task_scores}
        about = {
            k: v
            for k, v in self.info.about.items()
            if k not in ("route", "row_cost", "effort", "benczechmark_version")
        }
        metadata = about | {
            "git_hash": fork_files.COMMIT[:8],
            "max_length": self.info.signature.model.get("window"),
            "task_hashes": {name: digest(s.info.signature.protocol) for name, s in task_scores},
            "model_name": self.name,
            "model_name_sanitized": re.sub(r'["<>:/|\\?*\[\]]+', "__", self.name),
            "system_instruction": None,
            "system_instruction_sha": None,
            "fewshot_as_multiturn": False,
            "chat_template": None,
            "chat_template_sha": None,
            "total_evaluation_time_seconds": {
                catalogue().tasks[name].title: str(round(seconds, 3))
                for name, seconds in self.seconds.items()
            },
            "n-shot": self.task_scores["benczechmark_ctkfacts_nli"].info.signature.protocol[
                "shots"
            ],
            "written_by": f"benczechmark {version('benczechmark')}",
        }
        results = {name: _result(task_score) for name, task_score in task_scores}
        return {"predictions": predictions, "results": results, "metadata": metadata}


def _prediction(row: RowResult) -> dict[str, Any]:
    """The harness logs its responses as text."""
    responses: list[Any] = [row.answer]
    if row.mean_logprobs and row.is_greedy:
        pairs = zip(row.mean_logprobs, row.is_greedy, strict=True)
        responses = [[str(value), str(greedy)] for value, greedy in pairs]
    elif row.word_perplexity:
        responses = [str(row.word_perplexity[0])]
    metrics = {name: value for name in _ROW_METRICS if (value := getattr(row, name)) is not None}
    return {"doc_id": row.doc_id, "filtered_resps": responses} | metrics


def _result(task_score: TaskScore) -> dict[str, Any]:
    prompted = task_score.info.prompts > 1
    title = catalogue().tasks[task_score.info.name].title
    result: dict[str, Any] = {"alias": f" - prompt-{task_score.best}" if prompted else title}
    for name, score in task_score.metrics.items():
        result |= {
            name: score.value,
            f"{name}_stderr": "N/A" if score.stderr is None else score.stderr,
        }
    return result | ({"max_centered_variance": task_score.variance} if prompted else {})

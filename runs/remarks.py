"""What a reader must know before quoting a model's scores."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from benczechmark.runs.results import GENERATE, JUDGE
from benczechmark.runs.scores import TaskScore
from benczechmark.utils.errors import some

SAMPLE_NOTE = "Scores on the embedded, model-written sample are not benchmark scores."
_CUT = "Cut before the answer was finished, which a higher max_gen_toks in --gen-kwargs avoids"


def remarks(task_scores: Sequence[TaskScore]) -> list[str]:
    found = defaultdict(list)
    for task_score in task_scores:
        name = task_score.info.name
        for reason, count in task_score.failures().items():
            found[f"Left out of the score, since {reason}"].append(f"{name} ({count})")
        for reason, count in task_score.withheld().items():
            found[f"Graded as an empty answer, since {reason}"].append(f"{name} ({count})")
        if share := task_score.one_choice_share:
            found["The model makes one choice for nearly every row"].append(f"{name} ({share:.0%})")
        if task_score.unreadable:
            found["Wrong, since they name no choice"].append(f"{name} ({task_score.unreadable})")
        if task_score.cut:
            found[_CUT].append(f"{name} ({task_score.cut})")
        for metric in task_score.headline:
            judge = metric.removeprefix(JUDGE)
            if not task_score.is_graded(metric):
                found[_still_to_do(metric)].append(name)
            elif judge != metric and (
                count := sum(r.scores.get(metric, 0) is None for r in task_score.rows)
            ):
                found[f"Left out of the score, since {judge} gave no verdict"].append(
                    f"{name} ({count})"
                )
    notes = [f"{why}: {some(names, 3)}." for why, names in found.items()]
    if any(one.info.signature.protocol["protocol"] == GENERATE for one in task_scores):
        notes += generate_notes({one.info.name: one.info.metric for one in task_scores})
    return [*notes, SAMPLE_NOTE] if any(one.info.sample for one in task_scores) else notes


def generate_notes(metrics: Mapping[str, str]) -> list[str]:
    """Takes the metric of each task of a run under `--generate`."""
    notes = {
        "Answers are given in text, so AUROC is computed from hard labels.": "avg_mcauroc"
        in metrics.values(),
        "With no perplexity, Language Modeling holds HellaSwag alone.": "benczechmark_hellaswag"
        in metrics,
    }
    return [note for note, applies in notes.items() if applies]


def _still_to_do(metric: str) -> str:
    if metric == "judge":
        return "Not judged yet, which `benczechmark judge RUN JUDGE` does"
    if metric.startswith(JUDGE):
        return f"Judged only in part by {metric.removeprefix(JUDGE)}"
    return "Not graded yet, which `benczechmark score TASK RUN` does"

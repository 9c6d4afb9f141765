"""The one way in which scores are named and written, in the terminal, in tables and in figures."""

from benczechmark.metrics.estimate import Estimate, Floats
from benczechmark.metrics.registry import metric_of

UNDEFINED = "undefined"

_ERRORS = "{} that are wrong, missing or extra, over those of the reference. Lower is better."
_GINI = "How unevenly the languages are served, from 0 (all alike) to 1. {} Lower is better."
_METRICS = {
    "acc": ("Accuracy", "The share of rows on which the right choice is picked."),
    "avg_mcauroc": (
        "AUROC",
        "How well the model's scores tell each class from the others, whatever its bias towards "
        "one. Guessing gives 50, and the best is 100.",
    ),
    "exact_match": (
        "Exact match",
        "The share of answers that equal a reference, but for case and punctuation.",
    ),
    "word_perplexity": (
        "Perplexity",
        "Among how many words the model hesitates, in effect. Lower is better.",
    ),
    "weighted_f1": ("Weighted F1", "The F1 of each class, weighted by the number of its rows."),
    "score": ("Score", "The mean of the rows' or the tasks' own scores."),
    "chrf++": ("chrF++", "The overlap of characters and words with a reference, from 0 to 100."),
    "rouge_l": ("ROUGE-L", "The longest sequence of words shared with a reference, from 0 to 100."),
    "cider": ("CIDEr", "The agreement of a caption with several references, from 0 to 10."),
    "wer": ("Word error rate", _ERRORS.format("Words")),
    "cer": ("Character error rate", _ERRORS.format("Characters")),
    "judge": ("Judge", "The mean of a judge's points, from 0 to 10."),
    "gini": ("Gini", _GINI.format("Each language counts alike.")),
    "gini_by_speakers": ("Gini by speakers", _GINI.format("Each counts by its speakers.")),
}


def scaled[Numbers: (float, Floats)](value: Numbers, metric: str) -> Numbers:
    return value * 100 if metric_of(metric).percent else value


def metric_title(metric: str) -> str:
    kind, _, judge = metric.partition(":")
    title = " ".join(filter(None, [_METRICS[kind][0] if kind in _METRICS else kind, judge]))
    return title + (" (%)" if metric_of(metric).percent else "")


def explanation(metric: str) -> str:
    better = "Higher" if metric_of(metric).higher_is_better else "Lower"
    return _METRICS.get(
        metric.partition(":")[0], ("", f"The benchmark's own. {better} is better.")
    )[1]


def decimals(metric: str) -> int:
    return 3 if metric in ("bits_per_byte", "gini", "gini_by_speakers") else 2


def number(value: float | None, metric: str = "score", sign: str = "") -> str:
    if value is None:
        return UNDEFINED
    value = scaled(value, metric)
    return format(value, sign + (f".{decimals(metric)}f" if abs(value) < 1e6 else ".2e"))


def interval(ends: tuple[float, float] | None, metric: str, sign: str = "") -> str:
    return " to ".join(number(end, metric, sign) for end in ends) if ends else UNDEFINED


def with_interval(score: Estimate, metric: str) -> str:
    ends = f" ({interval(score.interval, metric)})" if score.interval else ""
    return number(score.value, metric) + ends


def p_value(value: float | None) -> str:
    return UNDEFINED if value is None else "<0.0001" if value < 1e-4 else f"{value:.4f}"

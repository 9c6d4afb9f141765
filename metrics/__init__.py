"""Plain functions from predictions to scores. An undefined value is `None`."""

from benczechmark.metrics.classification import accuracy, auroc, macro_f1
from benczechmark.metrics.estimate import Estimate, mean
from benczechmark.metrics.perplexity import count_words, word_perplexity
from benczechmark.metrics.prompts import best_prompt, max_centered_variance
from benczechmark.metrics.text import exact_match, normalise, normalise_official

__all__ = [
    "Estimate",
    "accuracy",
    "auroc",
    "best_prompt",
    "count_words",
    "exact_match",
    "macro_f1",
    "max_centered_variance",
    "mean",
    "normalise",
    "normalise_official",
    "word_perplexity",
]

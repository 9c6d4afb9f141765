"""AUROC and exact match as `evaluate` metrics. Nothing is downloaded."""

from typing import Any

import evaluate
from datasets import Features, List, Value

from benczechmark.metrics import Estimate, auroc, exact_match, mean


class Auroc(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="The mean over classes of the one-vs-all ROC area.",
            citation="",
            inputs_description="predictions: a score per class; references: the class number.",
            features=Features(predictions=List(Value("float64")), references=Value("int64")),
        )

    def _compute(self, predictions: list[list[float]], references: list[int]) -> dict[str, Any]:
        return _report("avg_mcauroc", auroc(predictions, references))


class ExactMatch(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="The share of answers that equal one of their references.",
            citation="",
            inputs_description="predictions: an answer; references: a list of accepted answers.",
            features=Features(predictions=Value("string"), references=List(Value("string"))),
        )

    def _compute(self, predictions: list[str], references: list[list[str]]) -> dict[str, Any]:
        return _report("exact_match", mean(list(map(exact_match, predictions, references))))


def _report(name: str, score: Estimate) -> dict[str, Any]:
    return {name: score.value, f"{name}_stderr": score.stderr}

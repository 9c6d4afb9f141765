"""What is stored about a task and about each of its rows."""

import math
from typing import Any

import msgspec

from benczechmark.metrics.registry import MetricTraits, register_metrics
from benczechmark.runs.signature import Signature
from benczechmark.utils.bounds import Count, Positive
from benczechmark.utils.checksums import digest
from benczechmark.utils.errors import REFUSED

OFFICIAL = "official"
"""The name of the leaderboard's protocol in a signature."""
GENERATE = "generate-1"
"""Likewise for answers in text. Raise the number with any change that moves per-row values."""
EXAMPLE_ROWS = 200
"""A report takes its examples from so many rows at the start of a task."""
FAULTY = "the row's data is faulty"
"""The failure of a row that no model is asked."""

Scores = dict[str, float | list[float] | None]
"""A row's value for each metric, as `metrics.registry` takes it. `None` is a missing verdict."""
JUDGE = "judge:"
"""With a judge's name after it, the name of that judge's metric."""
_OWN_FIELDS = ("acc", "avg_mcauroc", "exact_match", "word_perplexity", "bits_per_byte")


class Extension(msgspec.Struct):
    """What ranking needs of a benchmark that is not built in, so that its runs stand alone."""

    title: str
    metrics: dict[str, MetricTraits] = {}


class TaskInfo(msgspec.Struct):
    name: str
    category: str
    metric: str
    prompts: Positive
    rows: Positive
    """The size of the whole test split."""
    block: Positive
    """How many consecutive rows share their shots."""
    sample: bool
    """Whether the rows are the embedded sample, whose scores are not benchmark scores."""
    signature: Signature
    about: dict[str, Any] = {}
    """What a submission tells of the model and the software, under lm-eval's names."""
    benchmark: str = "benczechmark"
    average: bool = False
    """Whether the score is the mean of the prompts, and not the best one."""
    size_warning: str | None = msgspec.field(default=None, name="oddity")
    """Says so if the data has another size than the benchmark's."""
    extension: Extension | None = None

    def __post_init__(self) -> None:
        if self.extension:
            register_metrics(self.benchmark, self.extension.metrics)

    def model_facts(self, *more_left_out: str) -> dict[str, Any]:
        """The part of the signature that the tasks of one benchmark share for one model."""
        left_out = ("chat_template", "choices", "generation", *more_left_out)
        return {key: fact for key, fact in self.signature.model.items() if key not in left_out}


class RowResult(msgspec.Struct, omit_defaults=True, gc=False):
    """One test row under one prompt."""

    prompt: Count
    doc_id: Count
    truncated: bool | None
    """`None` in the fork's logs, which do not say."""
    dropped_shots: int = 0
    cut_input: bool = False
    """These two say what a truncated prompt lost. The official protocol cuts tokens blindly."""
    mean_logprobs: list[float] | None = None
    is_greedy: list[bool] | None = None
    """Whether greedy decoding gives each choice. Only submissions need it."""
    gold: int | None = None
    chosen: int | None = None
    """The model's choice, where `choice` could not tell it otherwise."""
    choices: int | None = None
    """How many there were, under `--generate`."""
    answer: str | None = None
    """The whole reply with its reasoning; or, where a task takes one line, that line."""
    reply: str | None = None
    """The whole reply, where `answer` is only a part of it."""
    cut: bool = False
    """Whether the reply ended before its answer did, at the token limit or within reasoning."""
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cached_tokens: int | None = None
    reasoning_tokens: int | None = None
    acc: float | None = None
    avg_mcauroc: tuple[int, list[float]] | None = None
    """The gold class, and the probability of each class."""
    exact_match: float | None = None
    word_perplexity: tuple[float, int] | None = None
    """The log-likelihood and the number of words."""
    text_bytes: int | None = None
    """The size of a corpus's document in UTF-8."""
    scores: Scores = {}
    """All other metrics."""
    failure: str | None = None
    """Why the row has no score."""
    withheld: str | None = None
    """Why the model's side gave no answer. The row is graded as an empty answer."""
    key: str | None = None
    """The benchmark's own name for the row."""
    tags: dict[str, str] = {}
    block: int | None = None
    """Where blocks differ in size."""

    @property
    def choice(self) -> int | None:
        """The position that the model chose, or -1 for a reply that names none."""
        if self.chosen is not None:
            return self.chosen
        if isinstance(pair := self.scores.get("weighted_f1"), list):
            return int(pair[1])
        return self.mean_logprobs.index(max(self.mean_logprobs)) if self.mean_logprobs else None

    @property
    def is_refused(self) -> bool:
        return (self.withheld or self.failure or "").startswith(REFUSED)

    def values(self) -> dict[str, Any]:
        """The value of each metric that the row has."""
        own = {name: value for name in _OWN_FIELDS if (value := getattr(self, name)) is not None}
        return self.scores | own

    @property
    def bits_per_byte(self) -> tuple[float, int] | None:
        """The bits and the bytes."""
        if not (self.word_perplexity and self.text_bytes is not None):
            return None
        return -self.word_perplexity[0] / math.log(2), self.text_bytes

    def value(self, metric: str) -> Any:
        return getattr(self, metric) if metric in _OWN_FIELDS else self.scores.get(metric)

    def flat(self) -> dict[str, Any]:
        """As it is printed, with all metrics side by side."""
        fields = msgspec.to_builtins(self)
        return {name: value for name, value in fields.items() if name != "scores"} | self.scores


class Grade(msgspec.Struct, omit_defaults=True):
    """Scores that a stored answer was given later."""

    prompt: Count
    doc_id: Count
    scores: Scores = {}
    failure: str | None = None
    judge: str | None = None
    feedback: str | None = None
    answer: str | None = None
    """A checksum of the answer that was graded, since two writers may have stored one each."""

    @classmethod
    def of(cls, row: RowResult, scores: Scores, **more: str | None) -> "Grade":
        return cls(row.prompt, row.doc_id, scores, answer=digest(row.answer), **more)

    def apply(self, row: RowResult) -> None:
        """Of two scores for one metric, the first stays."""
        if self.answer not in (None, digest(row.answer)):
            return
        row.scores = self.scores | {
            k: v for k, v in row.scores.items() if v is not None or k not in self.scores
        }
        if self.judge is None:
            row.failure = None if row.scores else self.failure

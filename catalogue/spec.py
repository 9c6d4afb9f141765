"""A task's definition. `docs/tasks.md` explains the fields."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cache
from typing import Any, Literal

import msgspec
from msgspec.structs import force_setattr

from benczechmark.data.columns import ColumnType
from benczechmark.data.sources import Source
from benczechmark.utils.bounds import Count, Positive
from benczechmark.utils.checksums import digest

BENCZECHMARK, CUSTOM = "benczechmark", "custom"
ROOM_TO_REASON = 8192
"""The tokens that a reply may take under `--generate`."""


class Kind(Enum):
    CHOICE = "choice"
    SHORT_ANSWER = "short answer"
    FREE_FORM = "free form"
    """A text of some length, which a hook or a judge grades, now or later."""
    CORPUS = "corpus"


_METRICS_OF = {
    Kind.CHOICE: ("acc", "avg_mcauroc", "weighted_f1"),
    Kind.SHORT_ANSWER: ("exact_match",),
    Kind.CORPUS: ("word_perplexity",),
}
_NEEDS = {
    Kind.CHOICE: "prompts, and one of choices and classes",
    Kind.SHORT_ANSWER: "prompts, and no choices, classes or grader",
    Kind.FREE_FORM: "prompts and a grader, and no choices or classes",
    Kind.CORPUS: "no prompts",
}
UNSIGNED = frozenset(
    {"benchmark", "name", "title", "suite", "category", "family", "groups", "default"}
    | {"leaderboard", "runs_code", "sealed"}
    | {"kind", "source", "releases", "shots", "length", "lettered"}
)
"""The fields of a task that its `definition` leaves out. They name and group it, or guard its use,
or follow from what a signature holds: other fields, the rows, the release, shots, length
and letters."""


class Prompt(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    question: str
    description: str = ""
    labels: dict[str, str] = {}
    """The word for each of the task's `classes`."""


class Leaderboard(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Where the public leaderboard differs from the original benchmark."""

    category: str | None = None
    metric: str | None = None


class ProtocolOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How a task is asked and summed up. The defaults are BenCzechMark's."""

    shots: Count = 3
    length: Positive | None = 2048
    """`None` for all that the model takes."""
    chat: bool = False
    """Whether to use the model's chat template, if it has one."""
    tokens_only: bool = True
    """Whether to refuse models that cannot be given tokens, such as chat APIs."""
    until: tuple[str, ...] = ("\n\n",)
    """Where they apply, the answer is the first line before these strings."""
    long: str | tuple[str, ...] | None = None
    """The columns whose ends are cut when a prompt does not fit. `None` leaves it to the kind."""
    passage: str | None = None
    """A column that opens every prompt, so that a model reads it once for all prompts and tasks."""
    ending: str = ""
    """What follows each choice, where one could be the start of another."""
    lettered: str | None = None
    """For prompts that do not show the choices: under `--generate` they follow this question."""
    truncate: bool = True
    """Whether a prompt may be cut without the user's leave."""
    pooling: Literal["mean", "sum"] = "mean"
    """How the log-probabilities of a choice's tokens decide among the choices."""
    average: bool = False
    """Whether the score is the mean of the prompts, and not the best one."""
    conversation: str | None = None
    """A column. Consecutive rows that agree in it form a block."""
    multi_turn: bool = False
    """Whether a row follows the earlier rows of its block, with the model's own answers."""
    sampling: dict[str, Any] = {}
    """The generation arguments of `--sampling`."""
    runs_code: bool = False
    sealed: bool = False
    """Whether the rows must not be copied into a run folder."""
    unicode: Literal["NFC", "accents"] = "NFC"
    """`accents` composes those alone, and leaves the marks of other scripts in their order."""
    verbatim: bool = False
    """Whether spacing is left as it is."""

    @property
    def long_columns(self) -> tuple[str, ...]:
        named = (self.long,) if isinstance(self.long, str) else self.long or ()
        return tuple(dict.fromkeys(filter(None, (self.passage, *named))))


@dataclass(frozen=True)
class RowRules:
    """How the rows of the data become text."""

    unicode: str | None
    """Which of `data.columns.COMPOSERS` applies."""
    strips: bool
    """Whether values and prompts lose the spacing at their ends."""
    as_the_fork: bool = False
    """Whether templates and values are taken exactly as they stand, however odd."""


_row_rules = cache(RowRules)  # They are asked for with every row.


class TaskSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    benchmark: str
    name: str
    title: str
    category: str
    metric: str
    source: Source
    columns: dict[str, ColumnType]
    answer: str = ""
    choices: str | None = None
    classes: list[str] = []
    prompts: list[Prompt] = []
    vars: dict[str, str] = {}
    max_new_tokens: Positive = 20
    leaderboard: Leaderboard = Leaderboard()
    groups: list[str] = []
    version: Positive = 1
    suite: str = "BenCzechMark"
    """The benchmark's name, as it is printed."""
    protocol: ProtocolOptions = ProtocolOptions()
    inputs: dict[str, ColumnType] = {}
    derive: dict[str, str] = {}
    keep: str | None = None
    labels: dict[str, str] = {}
    key: str | None = None
    tags: dict[str, str] = {}
    grader: str | None = None
    language: str | None = None
    family: str | None = None
    releases: dict[str, Count] = {}
    default: bool = True
    kind: Kind | None = None
    """If a file leaves it out, it follows from the task's prompts, choices and grader."""
    code: str | None = None
    """The checksum of the Python of a benchmark that is not built in."""

    def __post_init__(self) -> None:
        shape = self._shape()
        force_setattr(self, "kind", kind := self.kind or shape)
        wanted = next(
            (k for k, names in _METRICS_OF.items() if self.metric in names), Kind.FREE_FORM
        )
        if kind is not shape or (self.choices and self.classes):
            raise ValueError(f"a task of the kind `{kind.value}` takes {_NEEDS[kind]}")
        if kind is not wanted:
            raise ValueError(f"the metric {self.metric} takes {_NEEDS[wanted]}")
        if (self.is_judged and self.grader) or (
            self.is_free_form and (self.choices or self.classes)
        ):
            raise ValueError("a judge takes no grader, and neither takes choices")
        if not (self.answer or self.grader):
            raise ValueError("it needs an `answer`")
        protocol = self.protocol
        if protocol.passage and protocol.conversation:
            raise ValueError("it takes either a passage or a conversation")
        named = {*protocol.long_columns, protocol.conversation, *self.tags.values()} - {None}
        if unknown := named - {*self.columns, *self.inputs, *self.derive, *self.vars}:
            raise ValueError(f"{unknown.pop()} is not among its columns")
        for number in range(len(self.prompts)):
            words = self.words(number)
            if words.keys() != set(self.classes):
                raise ValueError(f"prompt {number} must have a label for each of the classes")
            if len(set(words.values())) < len(words):
                raise ValueError(f"prompt {number} gives two classes the same label")

    def _shape(self) -> Kind:
        if not self.prompts:
            return Kind.CORPUS
        if self.grader or self.is_judged:
            return Kind.FREE_FORM
        return Kind.CHOICE if self.choices or self.classes else Kind.SHORT_ANSWER

    def definition(self) -> dict[str, Any]:
        """Every field that can change a result, with a checksum in place of a long value.

        Defaults are left out, so that a new field changes no signature.
        """
        own = {name: value for name, value in _changed_fields(self) if name != "protocol"}
        return own | {f"protocol.{name}": value for name, value in _changed_fields(self.protocol)}

    def words(self, prompt: int) -> dict[str, str]:
        """The word for each class: the prompt's, or else the task's."""
        return self.prompts[prompt].labels or self.labels

    @property
    def row_rules(self) -> RowRules:
        return _row_rules(self.protocol.unicode, not self.protocol.verbatim)

    @property
    def is_corpus(self) -> bool:
        return self.kind is Kind.CORPUS

    @property
    def is_judged(self) -> bool:
        return self.metric == "judge"

    @property
    def has_choices(self) -> bool:
        return self.kind is Kind.CHOICE

    @property
    def has_auroc(self) -> bool:
        """Whether a choice's position is a class, so that rows can be ranked against each other."""
        return "avg_mcauroc" in (self.metric, self.leaderboard.metric)

    @property
    def is_free_form(self) -> bool:
        return self.kind is Kind.FREE_FORM

    @property
    def needs_logprobs(self) -> bool:
        """Whether a chat API can do the task only under `--generate`, if at all."""
        return self.protocol.tokens_only and not self.is_free_form

    @property
    def is_lettered(self) -> bool:
        """Whether the choices are put to the model as A, B, C and so on."""
        return False

    @property
    def takes_shots(self) -> bool:
        return not self.is_corpus and bool(self.protocol.shots or self.source.shots)

    @property
    def medium(self) -> str | None:
        """`audio` or `image`, if a row has one. The column is named so, too."""
        return next((name for name in ("audio", "image") if self.inputs.get(name) == "file"), None)

    @property
    def prompt_count(self) -> int:
        """A corpus is read once, which counts as prompt 0."""
        return len(self.prompts) or 1


def _changed_fields(struct: msgspec.Struct) -> Iterator[tuple[str, int | str]]:
    for field in msgspec.structs.fields(struct):
        has_factory = field.default_factory is not msgspec.NODEFAULT
        value = getattr(struct, field.name)
        if field.name in UNSIGNED or value == (
            field.default_factory() if has_factory else field.default
        ):
            continue
        is_short = isinstance(value, int) or (isinstance(value, str) and len(value) <= 24)
        yield field.name, value if is_short else digest(value)


class OfficialSpec(TaskSpec, frozen=True):
    """A task with the official fork's prompts. Its text is used exactly as it stands."""

    separator: str = ""
    """What follows each shot."""
    until: list[str] = []
    fork: str = ""
    """The checksum of the fork's task files."""

    @property
    def row_rules(self) -> RowRules:
        return _row_rules(None, strips=False, as_the_fork=True)


class GenerateSpec(TaskSpec, frozen=True):
    """A task of choices or short answers, as a model answers it in text."""

    @classmethod
    def of(cls, spec: TaskSpec) -> TaskSpec:
        """Any other task is returned as it is."""
        if spec.is_corpus or not spec.needs_logprobs:
            return spec
        protocol = msgspec.structs.replace(spec.protocol, tokens_only=False, chat=True, length=None)
        changes: dict[str, Any] = {"protocol": protocol, "max_new_tokens": ROOM_TO_REASON}
        return cls(**msgspec.structs.asdict(spec) | changes)

    @property
    def is_lettered(self) -> bool:
        return bool(self.protocol.lettered)

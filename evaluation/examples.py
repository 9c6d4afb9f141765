"""Turns a task's rows into questions and answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from string import ascii_uppercase
from typing import Any

import jinja2

from benczechmark.catalogue.spec import Kind, TaskSpec
from benczechmark.data.columns import find_label
from benczechmark.data.media import Media
from benczechmark.data.records import Record
from benczechmark.evaluation.templates import compile_expression, compile_template, find_variables
from benczechmark.metrics.classification import NO_CLASS
from benczechmark.utils.errors import UserError, some


@dataclass
class Example:
    """A row with its answer: a gold choice, references or a text, as the task's metric needs."""

    spec: TaskSpec
    values: Record
    options: list[str] = field(default_factory=list)
    """The choices, or the classes where each prompt has its own words for them."""
    gold: int = 0
    references: list[str] = field(default_factory=list)
    text: str = ""
    """A corpus's text, or a label that is none of the choices."""
    fault: str | None = None
    """Why the row is unusable. Its other fields are then a neighbour's, and only hold its place."""

    def question(self, prompt: int) -> str:
        """After a passage, the description belongs to each question."""
        own = self.spec.prompts[prompt]
        question = self._render(own.question, prompt)
        if not self.spec.protocol.passage:
            return question
        asked = "\n".join(filter(None, [self._render(own.description, prompt), question]))
        return f"{self.passage}\n\n{asked}"

    def description(self, prompt: int) -> str:
        template = "" if self.spec.protocol.passage else self.spec.prompts[prompt].description
        return self._render(template, prompt)

    @property
    def passage(self) -> str:
        return str(self.values.get(self.spec.protocol.passage or "", ""))

    def texts_in(self, columns: Sequence[str]) -> tuple[str, ...]:
        """A column that holds a list has a text for each entry."""
        values = (self.values.get(name) for name in columns)
        entries = (
            one for value in values for one in (value if isinstance(value, list) else [value])
        )
        return tuple(entry for entry in entries if isinstance(entry, str))

    def with_texts(self, columns: Sequence[str], texts: Sequence[str]) -> "Example":
        """With others in the place of those that `texts_in` gives."""
        left = iter(texts)

        def swap(value: Any) -> Any:
            return next(left) if isinstance(value, str) else value

        values = dict(self.values)
        for name in filter(values.__contains__, columns):
            old = values[name]
            values[name] = list(map(swap, old)) if isinstance(old, list) else swap(old)
        return replace(self, values=values)

    def _render(self, template: str, prompt: int) -> str:
        if "{" not in template and not self.spec.row_rules.as_the_fork:
            return template.strip()
        labels = {"labels": self.choices(prompt)} if self.spec.labels else {}
        return render(self.spec, template, self.values | labels)

    @property
    def medium(self) -> Media | None:
        return self.values[self.spec.medium] if self.spec.medium else None

    @property
    def key(self) -> str | None:
        if self.fault or not self.spec.key:
            return None
        return str(_evaluate(self.spec, self.spec.key, self.values))

    @property
    def tags(self) -> dict[str, str]:
        return {name: self.values[column] for name, column in self.spec.tags.items()}

    def choices(self, prompt: int) -> list[str]:
        if self.spec.is_lettered:
            return list(ascii_uppercase[: len(self.options)])
        labels = self.spec.words(prompt)
        return [labels[name] for name in self.options] if labels else self.options

    def continuations(self, prompt: int) -> list[str]:
        """The choices as they are scored."""
        return [choice + self.spec.protocol.ending for choice in self.choices(prompt)]

    def solution(self, prompt: int) -> str:
        """The answer as a shot shows it."""
        if self.options:
            return self.text if self.gold == NO_CLASS else self.continuations(prompt)[self.gold]
        text = self.references[0]
        return " ".join(text.split()) if self.spec.row_rules.strips else text


def make_example(spec: TaskSpec, row: Record) -> Example:
    """Raises `ValueError` if the row has no valid answer."""
    match spec.kind:
        case Kind.CORPUS:
            return _with_text(spec, row)
        case Kind.CHOICE:
            return _with_choices(spec, _values(spec, row))
    return _with_references(spec, _values(spec, row))


def _with_text(spec: TaskSpec, row: Record) -> Example:
    if not isinstance(text := _evaluate(spec, spec.answer, row), str):
        raise ValueError(f"{spec.answer} is no text")
    return Example(spec, row, text=text)


def _with_references(spec: TaskSpec, values: Record) -> Example:
    if not spec.answer:  # A grader may need none.
        return Example(spec, values)
    answer, keeps_empty = _evaluate(spec, spec.answer, values), spec.row_rules.as_the_fork
    listed = answer if isinstance(answer, list) else [answer]
    if not (references := [str(text) for text in listed if text not in ("", None) or keeps_empty]):
        raise ValueError(f"{spec.answer} is empty")
    return Example(spec, values, references=references)


def _with_choices(spec: TaskSpec, values: Record) -> Example:
    answer = _evaluate(spec, spec.answer, values)
    options = _evaluate(spec, spec.choices, values) if spec.choices else spec.classes
    if not isinstance(options, list) or len(options) < 2:
        raise ValueError(f"{spec.choices} must be a list of at least two choices")
    if isinstance(answer, str) and find_label(answer, options) is None:
        answer = _class_of_label(spec, answer) or answer
    is_choice = answer in options or (isinstance(answer, int) and 0 <= answer < len(options))
    if spec.row_rules.as_the_fork and not is_choice:  # It scores such a row as wrong.
        return Example(spec, values, options, NO_CLASS, text=str(answer))
    if isinstance(answer, str):
        if (position := find_label(answer, options)) is None:
            raise ValueError(f"{spec.answer} is {answer!r:.60}, not one of {some(options)}")
        answer = position
    if not isinstance(answer, int) or not 0 <= answer < len(options):
        raise ValueError(f"{spec.answer} is {answer}, outside 0 to {len(options) - 1}")
    return Example(spec, values, options, answer)


def _class_of_label(spec: TaskSpec, label: str) -> str | None:
    """The class that the prompts use this word for, if they agree."""
    every = (spec.words(prompt).items() for prompt in range(len(spec.prompts)))
    classes = {name for words in every for name, word in words if word == label}
    return classes.pop() if len(classes) == 1 else None


def is_kept(spec: TaskSpec, row: Record) -> bool:
    return not spec.keep or bool(_evaluate(spec, spec.keep, _values(spec, row)))


def _values(spec: TaskSpec, row: Record) -> Record:
    values = {name: _strip(v) for name, v in row.items()} if spec.row_rules.strips else dict(row)
    for name, expression in spec.derive.items():
        values[name] = _evaluate(spec, expression, values)
    return values


def input_columns(spec: TaskSpec) -> list[str]:
    """The columns that do not give the answer."""
    return [name for name in spec.columns if name not in _variables(spec.answer)]


def long_columns(spec: TaskSpec) -> Sequence[str]:
    """Those that may be cut. Where a task names none: all that give neither answer nor choices."""
    if spec.protocol.long is not None or spec.protocol.passage or spec.is_free_form:
        return spec.protocol.long_columns
    return [name for name in input_columns(spec) if name not in _variables(spec.choices or "")]


def shown_columns(spec: TaskSpec) -> set[str]:
    """Those that a prompt, the choices or the answer are made of."""
    templates = (text for one in spec.prompts for text in (one.description, one.question))
    used = map(find_variables, templates)
    named = _variables(spec.choices or "") | _variables(spec.answer) | {*spec.protocol.long_columns}
    return named.union(*used)


def _variables(expression: str) -> set[str]:
    return find_variables("{{ [" + expression + "] }}")


def render(spec: TaskSpec, template: str, values: Record) -> str:
    rules = spec.row_rules
    try:
        if rules.as_the_fork:
            return compile_template(template, verbatim=True)(values)
        text = compile_template(template)(spec.vars | values)
        return text.strip() if rules.strips else text
    except Exception as error:  # A template can fail as any expression can.
        raise UserError(f"A prompt of {spec.name} cannot be filled in: {error}.") from None


def _evaluate(spec: TaskSpec, expression: str, values: Record) -> Any:
    try:
        result = compile_expression(expression)({"row": values} | spec.vars | values)
    except (jinja2.TemplateError, TypeError, LookupError) as error:
        raise ValueError(f"{expression} cannot be evaluated: {error}") from None
    if isinstance(result, jinja2.Undefined):
        raise ValueError(f"{expression} is not among the task's columns")
    return result


def _strip(value: Any) -> Any:
    if isinstance(value, list):
        return [_strip(entry) for entry in value]
    return value.strip() if isinstance(value, str) else value

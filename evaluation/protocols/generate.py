"""The protocol in which a model answers in text, which `docs/chat.md` describes."""

from collections.abc import Sequence
from typing import Any

from benczechmark.backends.replies import final_answer, split_reply
from benczechmark.catalogue.spec import TaskSpec
from benczechmark.evaluation.examples import Example
from benczechmark.evaluation.protocols.default import REPLY_RULES, DefaultProtocol
from benczechmark.metrics import exact_match
from benczechmark.metrics.statements import stated_answer, stated_choice
from benczechmark.runs.results import GENERATE, RowResult

_CUE = "Odpověď:"
_OPENING = f"Můžeš si to nejdřív promyslet. Na poslední řádek pak napiš „{_CUE}“ a za to"
_FOR_CHOICES = f"{_OPENING} právě jednu z těchto možností: {{}}."
_FOR_SHORT_ANSWERS = f"{_OPENING} jen samotnou odpověď, co nejkratší a bez vysvětlení."


class GenerateProtocol(DefaultProtocol):
    """It has the default protocol's prompts, shots and blocks."""

    name = GENERATE
    answers_in_text = True

    def signature(self, spec: TaskSpec) -> dict[str, Any]:
        """A chat API cannot be held to a length, so each model's is its own."""
        return {"reply_rules": REPLY_RULES, "length": None, "lettered": spec.protocol.lettered}

    def stop_strings(self, spec: TaskSpec, is_chat: bool) -> Sequence[str]:
        return [] if is_chat else spec.protocol.until

    def question(self, example: Example, prompt: int) -> str:
        """The instruction comes last, so that all before it can be shared with other rows."""
        choices = ", ".join(f"„{choice}“" for choice in example.choices(prompt))
        instruction = _FOR_CHOICES.format(choices) if choices else _FOR_SHORT_ANSWERS
        return f"{_with_letters(example, prompt)}\n\n{instruction}"

    def shot(self, example: Example, prompt: int) -> tuple[str, str]:
        choices = example.choices(prompt)
        solution = choices[example.gold] if choices else example.solution(prompt)
        return _with_letters(example, prompt), f"{_CUE} {solution}"

    def read_choice(self, answer: str, example: Example, prompt: int) -> int:
        chosen = stated_choice(answer, example.choices(prompt))
        is_spelt_out = chosen < 0 and example.spec.is_lettered
        return stated_choice(answer, example.options) if is_spelt_out else chosen

    def grade_short_answer(self, row: RowResult, example: Example) -> None:
        reply = row.answer or ""
        row.cut |= split_reply(reply).is_unfinished
        row.answer = stated_answer(final_answer(reply))
        row.reply = None if reply.strip() == row.answer else reply
        row.exact_match = exact_match(row.answer, example.references)


def _with_letters(example: Example, prompt: int) -> str:
    if not example.spec.is_lettered:
        return example.question(prompt)
    pairs = zip(example.choices(prompt), example.options, strict=True)
    listed = "\n".join(f"{letter}) {option}" for letter, option in pairs)
    return f"{example.question(prompt)}\n\n{example.spec.protocol.lettered}\n{listed}"

"""Finds the answer that a reply states after it has reasoned in plain words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from benczechmark.metrics.choices import read_choice
from benczechmark.metrics.text import normalise

_ANSWER = r"(?:odpov[ěe][ďd]|odpovědí|answer)"
_FINAL = r"(?:správn[áo]u?|spravna|konečn[áo]u?|finální|výsledn[áo]u?|moj[eí]|má|final|correct|my)"
_FILLER = r"(?:,? (?:tedy|proto|tudíž|tak|zde|zřejmě|nejspíše?|podle m[ěne]+|therefore)\b,?){0,2}"
_IS = rf"{_FILLER} (?:je|zní|bude|is)\b{_FILLER}"
_MARKS = r"[*_ ]{0,4}"
_NOT_WRONG = r"(?<!špatná )(?<!nesprávná )(?<!chybná )(?<!wrong )(?<!incorrect )"

_FIRM = re.compile(
    rf"(?i){_NOT_WRONG}\b{_ANSWER}{_MARKS}(?:\([^()\n]{{1,60}}\){_MARKS})?[:=]"
    rf"|\b{_FINAL} (?:{_ANSWER}|možnost[ií]?|volb(?:a|ou)){_MARKS}(?:{_IS}{_MARKS}:?|:)"
    rf"|^#+ (?:{_FINAL} )?{_ANSWER}$|\\boxed(?=\{{)|<answer>",
    re.MULTILINE,
)
_LOOSE = re.compile(
    rf"(?i){_NOT_WRONG}\b(?:{_ANSWER}|správně|správné|výsled(?:ek|kem)|řešením?|závěr|verdikt)"
    rf"{_MARKS}(?:{_IS}{_MARKS}:?|:)"
    rf"|\b(?:z?volím|vybírám|vyberu|odpovídám|odpovím|tipuji|přikláním se k)\b{_FILLER}:?"
)
_EMPHASISED = re.compile(r"\*\*(.+?)\*\*|„(.+?)[“\"]|\"(.+?)\"|`(.+?)`")
_QUOTES = str.maketrans("„“”", '"""')
_REASON = re.compile(r",? (?:protože|jelikož|neboť|because)\b")
_LATEX = [
    (re.compile(r"\\(?:text|textbf|mathrm|mathbf)\{([^{}]*)\}"), r"\1"),
    (re.compile(r"\\[dt]?frac\{(-?\w+)\}\{(\w+)\}"), r"\1/\2"),
    (re.compile(r"\{,\}"), ","),
    (re.compile(r"\\[,; ]"), " "),
    (re.compile(r"\\[()\[\]]|</answer>"), ""),
]


class Statement(NamedTuple):
    text: str
    is_firm: bool
    """Whether its cue, as in "Odpověď:", can mean nothing but the final answer."""


def last_statement(reply: str) -> Statement | None:
    """What follows the last cue, to the end of its line or else on the next one."""
    for cue in (_FIRM, _LOOSE):
        for found in reversed(list(cue.finditer(reply))[-5:]):
            if text := _stated(found):
                return Statement(text, cue is _FIRM)
    return None


def _stated(cue: re.Match[str]) -> str:
    end = cue.start() + len(cue[0].rstrip("*_ "))
    rest = cue.string[end:]
    if cue[0].lower() == r"\boxed":
        return _plain(_in_braces(rest))
    before = cue.string[:end].rpartition("\n")[2]
    if before.count("**") % 2:  # The cue is bold, with or without the answer.
        rest = rest.replace("**", "", 1)
    line = next((line.strip() for line in rest.split("\n") if _says_something(line)), "")
    marked = _EMPHASISED.match(line)
    # Marks around the first of several parts, as in „a“, „b“, set no answer apart.
    if marked and not _EMPHASISED.match(line[marked.end() :].lstrip(",; ").removeprefix("nebo ")):
        return _plain(marked[marked.lastindex or 0])
    return _plain(_REASON.split(line)[0])


def _says_something(line: str) -> bool:
    return line.strip() not in ("", "**", "$$", r"\[", r"\]", "```", "---")


def _in_braces(text: str) -> str:
    depth = 0
    for at, character in enumerate(text):
        depth += (character == "{") - (character == "}")
        if not depth:
            return text[1:at]
    return ""


def _plain(text: str) -> str:
    for pattern, plain in _LATEX:
        text = pattern.sub(plain, text)
    return text.strip()


def _last_line(reply: str) -> str:
    return next((line for line in reversed(reply.split("\n")) if _says_something(line)), "")


def stated_answer(reply: str) -> str:
    """A short answer: the last one that is stated, or else the reply's last line."""
    statement = last_statement(reply)
    return statement.text if statement else _plain(_last_line(reply))


def stated_choice(reply: str, choices: Sequence[str]) -> int:
    """The choice that `read_choice` finds in the part of a reply that gives the answer, or -1."""
    reply, *choices = (text.translate(_QUOTES) for text in (reply, *choices))
    statement, last_line = last_statement(reply), _last_line(reply)
    if statement and statement.is_firm:
        return read_choice(statement.text, choices)
    is_bare = normalise(last_line) in map(normalise, choices)
    parts = [last_line if is_bare else "", statement.text if statement else "", reply, last_line]
    found = (read_choice(part, choices) for part in parts if part)
    return next((choice for choice in found if choice >= 0), -1)

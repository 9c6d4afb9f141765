"""What a model generated, read from its tokens so that markers and counts are not lost."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from benczechmark.backends.replies import CHANNEL, HARMONY_MARKERS, SPANS
from benczechmark.backends.splicing import Tokens


@dataclass
class Completion:
    """One reply, with its reasoning. What a model type does not tell is `None`."""

    text: str = ""
    at_limit: bool | None = None
    """Whether generation ended because no more tokens were allowed."""
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    failure: str | None = None
    """Why there is no reply."""
    tokens: Tokens | None = None
    cached_tokens: int | None = None
    reasoning_tokens: int | None = None
    shortened: int = 0
    """By how many steps of `Prompt.shorter` the prompt was shortened."""


Completions = Iterator[dict[int, Completion]]
"""By the position of the prompt, as they become ready."""


class Decoder:
    """Turns tokens into text. Of the special tokens, only those that mark reasoning stay."""

    def __init__(
        self, tokenizer: Any, end_tokens: Collection[int], markers: Collection[str]
    ) -> None:
        self._tokenizer, self._end_tokens = tokenizer, set(end_tokens)
        added = tokenizer.added_tokens_decoder.items()
        special = {number: token.content for number, token in added if token.special}
        special |= dict(zip(tokenizer.all_special_ids, tokenizer.all_special_tokens, strict=False))
        self.kept = {number for number, text in special.items() if text in markers}
        self._dropped = {number: text for number, text in special.items() if text not in markers}

    def text(self, tokens: Tokens) -> str:
        if self.kept.isdisjoint(tokens):
            return self._tokenizer.decode(tokens, skip_special_tokens=True)
        return self._tokenizer.decode([token for token in tokens if token not in self._dropped])

    def without_special(self, text: str) -> str:
        """For a text that a server decoded with all its special tokens."""
        for special in self._dropped.values():
            text = text.replace(special, "")
        return text

    def completion(self, tokens: Tokens, options: Mapping[str, Any]) -> Completion:
        """A batch goes on until all its rows have ended, so what follows an end is left out."""
        stops = [stop for stop in options["until"] if stop]
        end = next((at for at, token in enumerate(tokens) if token in self._end_tokens), None)
        used, tokens = len(tokens) if end is None else end + 1, tokens[:end]

        def has_stop(count: int) -> bool:
            text = self.text(tokens[:count])
            return any(stop in text for stop in stops)

        stopped = bool(stops) and has_stop(len(tokens))
        if stopped:
            used = bisect_left(range(len(tokens)), True, key=has_stop)
            tokens = tokens[:used]
        at_limit = end is None and not stopped and used >= options["max_gen_toks"]
        return Completion(self.text(tokens), at_limit, completion_tokens=used, tokens=tokens)


def reasoning_markers(tokenizer: Any, think_end: str | None) -> set[str]:
    """Other models use some of harmony's tokens to end a turn, and those are no markers."""
    harmony = HARMONY_MARKERS if CHANNEL in tokenizer.get_added_vocab() else ()
    return {*SPANS, *SPANS.values(), *harmony, *filter(None, [think_end])}

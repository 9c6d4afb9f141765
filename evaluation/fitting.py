"""Joins the parts of a prompt, and fits them to a model's window."""

import itertools
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from benczechmark.backends.encoding import Encoder, rolling_windows
from benczechmark.backends.replies import closing_of
from benczechmark.backends.splicing import SpliceRequest, TokenCache, Tokens, splice_batch
from benczechmark.catalogue.settings import Settings
from benczechmark.utils.errors import UserError

ChatTemplate = Callable[[list[dict[str, str]]], str]
_MOST_BLIND_CUTS = 8
_CHECK_BATCH_SIZE = 256
_SEAM = 8  # Tokens by which joining two texts may change their total length.


class TooLong(UserError):
    def __init__(self, needed: int, new_tokens: int, window: int) -> None:
        super().__init__(
            f"A prompt and its answer need {needed} tokens ({needed - new_tokens} and "
            f"{new_tokens}), but the model is given {window}. Use a model and a max_length that "
            "take that many, lower max_gen_toks, or let prompts be cut with --allow-truncation "
            """(for lm_eval, --metadata '{"allow_truncation": true}')."""
        )
        self.needed = needed


@dataclass(frozen=True, slots=True)
class LongInputs:
    """The values in a prompt whose ends may be cut."""

    texts: tuple[str, ...]
    render: Callable[[Sequence[str]], tuple[str, str]] = field(compare=False)
    """Gives the description and the question with other texts in their place."""


@dataclass(frozen=True, slots=True)
class PromptParts:
    """A prompt before it is joined and fitted to a model."""

    description: str
    shots: tuple[tuple[str, str], ...]
    """Question and answer."""
    question: str
    history: tuple[tuple[str, str], ...] = ()
    """The earlier turns of a conversation, likewise."""
    long: LongInputs | None = None
    """`None` if the question is one text, of which nothing is known."""

    def shortened(self, texts: Sequence[str]) -> "PromptParts":
        assert self.long
        description, question = self.long.render(texts)
        long = replace(self.long, texts=tuple(texts))
        return replace(self, description=description, question=question, long=long)


@dataclass(frozen=True)
class Loss:
    """What a prompt gave up to fit. It is true if there is any."""

    shots: int = 0
    input: bool = False
    unknown: bool = False
    """Tokens were cut, whatever they belonged to."""

    def __bool__(self) -> bool:
        return bool(self.shots or self.input or self.unknown)


def join(parts: PromptParts, settings: Settings, template: ChatTemplate | None = None) -> str:
    """The text that the model reads before its answer."""
    if template:
        return template(messages(parts, settings))
    solved = [f"{question} {answer}" for question, answer in parts.shots + parts.history]
    return "\n\n".join(
        [*filter(None, [settings.system, parts.description, *solved]), parts.question]
    )


def shared_start(parts: PromptParts, text: str, has_template: bool) -> str:
    """What other prompts are likely to begin with too: the shots, or else a passage."""
    if parts.shots:
        end = text.rfind(parts.question) if has_template else len(text) - len(parts.question)
        return text[: max(end, 0)]
    if not (parts.long and any(parts.long.texts[:1])):
        return ""
    before, passage, _ = text.partition(parts.long.texts[0])
    return before + passage if passage else ""


def shortened_blindly(parts: PromptParts, steps: int) -> tuple[PromptParts, Loss] | None:
    """For a model with no tokenizer: a step drops a shot, or else a third of the long inputs."""
    dropped = min(steps, len(parts.shots))
    kept, cuts = replace(parts, shots=parts.shots[: len(parts.shots) - dropped]), steps - dropped
    if not cuts:
        return kept, Loss(dropped)
    if not (parts.long and any(parts.long.texts)) or cuts > _MOST_BLIND_CUTS:
        return None
    most = int(max(map(len, parts.long.texts)) * (2 / 3) ** cuts)
    return kept.shortened([text[:most] for text in parts.long.texts]), Loss(dropped, True)


def messages(parts: PromptParts, settings: Settings) -> list[dict[str, str]]:
    pairs = (parts.shots if settings.multiturn else ()) + parts.history
    turns = [text for pair in pairs for text in pair] + [parts.question]
    solved = [f"{question} {answer}" for question, answer in parts.shots if not settings.multiturn]
    # Not in the system message, which some templates drop.
    turns[0] = "\n\n".join(filter(None, [parts.description, *solved, turns[0]]))
    listed = [{"role": "system", "content": settings.system}] if settings.system else []
    for number, text in enumerate(turns):
        listed.append({"role": "assistant" if number % 2 else "user", "content": text})
    return listed


@dataclass(slots=True)
class Fitted:
    text: str
    context: Tokens
    pairs: list[tuple[Tokens, Tokens]]
    """For each choice, its context and its own tokens."""
    size: int
    parts: PromptParts
    loss: Loss = Loss()

    @property
    def truncated(self) -> bool:
        return bool(self.loss)


class FitRequest(NamedTuple):
    parts: PromptParts
    choices: tuple[str, ...] = ()
    new_tokens: int = 0
    """The number of tokens to generate, if there are no `choices`."""


@dataclass
class Fitter(ABC):
    """Turns prompts and texts into tokens that fit a model's window."""

    encoder: Encoder
    window: int

    def fit(self, parts: PromptParts, choices: list[str], new_tokens: int = 0) -> Fitted:
        return self.fit_batch([FitRequest(parts, tuple(choices), new_tokens)])[0]

    def fit_batch(self, requests: Sequence[FitRequest]) -> list[Fitted]:
        """Fit all `requests`, tokenizing each distinct piece of text once and in parallel."""
        return self.encoder.memoize_batch(("fit", self._rules), requests, self._fit_batch)

    def windows(self, text: str) -> list[tuple[Tokens, Tokens]]:
        """Contexts and continuations that score each of a text's tokens once."""
        return self.get_windows_batch([text])[0]

    def get_windows_batch(self, texts: Sequence[str]) -> list[list[tuple[Tokens, Tokens]]]:
        """Return the `windows` of each of `texts`."""

        def compute_windows(texts: Sequence[str]) -> list[list[tuple[Tokens, Tokens]]]:
            cache = self.encoder.create_cache()
            cache.prefetch(texts)
            return [self._windows(cache[text]) for text in texts]

        return self.encoder.memoize_batch(("windows", self._rules), texts, compute_windows)

    @property
    def batch_key(self) -> Hashable:
        """Equal for fitters that give equal results, whose requests can share a batch."""
        return self.encoder, self._rules

    @property
    @abstractmethod
    def _rules(self) -> Hashable:
        """All of the fitter that decides its results."""

    @abstractmethod
    def _fit_batch(self, requests: Sequence[FitRequest]) -> list[Fitted]: ...

    @abstractmethod
    def _windows(self, tokens: Tokens) -> list[tuple[Tokens, Tokens]]: ...


@dataclass
class DefaultFitter(Fitter):
    settings: Settings
    template: ChatTemplate | None = None

    @property
    def _rules(self) -> Hashable:
        own = self.settings
        return self.window, bool(self.template), own.system, own.multiturn, own.allow_truncation

    def _fit_batch(self, requests: Sequence[FitRequest]) -> list[Fitted]:
        """Leaves room for the longest choice, or for the tokens to generate.

        A shot that does not fit is skipped. If none does, the long inputs lose their ends, and
        then a conversation its earliest turns. The description and the question stay whole.
        """
        cache = self.encoder.create_cache()
        results = self._measure(cache, requests)
        indices = [index for index, fitted in enumerate(results) if fitted.size > self.window]
        if indices and not self.settings.allow_truncation:
            raise TooLong(results[indices[0]].size, requests[indices[0]].new_tokens, self.window)

        def measure_again(parts_by_index: dict[int, PromptParts]) -> None:
            changed = [requests[i]._replace(parts=parts) for i, parts in parts_by_index.items()]
            for index, fitted in zip(parts_by_index, self._measure(cache, changed), strict=True):
                results[index] = fitted

        with_shots = {index: requests[index] for index in indices if requests[index].parts.shots}
        measure_again(self._select_shots(cache, with_shots, results))
        cut_indices = {index for index in indices if results[index].size > self.window}
        while oversized := {i: results[i] for i in indices if results[i].size > self.window}:
            long_inputs = filter(None, (fitted.parts.long for fitted in oversized.values()))
            cache.prefetch(text for long in long_inputs for text in long.texts)
            measure_again(
                {
                    index: self._cut(cache, fitted.parts, fitted.size - self.window)
                    for index, fitted in oversized.items()
                }
            )
        for index in indices:
            dropped_count = len(requests[index].parts.shots) - len(results[index].parts.shots)
            results[index].loss = Loss(dropped_count, index in cut_indices)
        return results

    def _select_shots(
        self, cache: TokenCache, requests: dict[int, FitRequest], untruncated: Sequence[Fitted]
    ) -> dict[int, PromptParts]:
        """Return the parts of each of `requests` with the shots that fit, taken in order."""
        selected = {index: replace(request.parts, shots=()) for index, request in requests.items()}
        opening_sizes = self._count_opening_tokens(cache, {i: r.parts for i, r in requests.items()})
        shot_count = max((len(request.parts.shots) for request in requests.values()), default=0)
        for shot_index in range(shot_count):
            candidates = {
                index: replace(parts, shots=(*parts.shots, requests[index].parts.shots[shot_index]))
                for index, parts in selected.items()
                if shot_index < len(requests[index].parts.shots)
            }
            borderline = {}
            for index, size in self._count_opening_tokens(cache, candidates).items():
                # Where the sum leaves no doubt, the question need not be read again.
                spare = self.window - size - (untruncated[index].size - opening_sizes[index])
                if spare >= _SEAM:
                    selected[index] = candidates[index]
                elif spare > -_SEAM:
                    borderline[index] = requests[index]._replace(parts=candidates[index])
            measured = self._measure(cache, list(borderline.values()))
            for index, fitted in zip(borderline, measured, strict=True):
                if fitted.size <= self.window:
                    selected[index] = candidates[index]
        return selected

    def _cut(self, cache: TokenCache, parts: PromptParts, surplus: int) -> PromptParts:
        if parts.long and any(parts.long.texts):
            lengths = [len(cache[text]) for text in parts.long.texts]
            most = _even_length(lengths, surplus)
            return parts.shortened(
                [
                    text[: self._kept_characters(cache, text, slice(most))]
                    if length > most
                    else text
                    for text, length in zip(parts.long.texts, lengths, strict=True)
                ]
                if most
                else [""] * len(lengths)
            )
        if parts.history:
            return replace(parts, history=parts.history[1:])
        if not parts.long and (
            kept := self._kept_characters(cache, parts.question, slice(surplus, None))
        ):
            return replace(parts, question=parts.question[-kept:].lstrip())
        raise UserError(
            f"A question and its answer need {self.window + surplus} tokens even with no shot and "
            f"no long input, and the model is given {self.window}. Raise the model argument "
            "max_length, or lower max_gen_toks."
        )

    def require_fit(self, prompts: Iterable[PromptParts], new_tokens: int) -> None:
        needed = 0
        # In batches, so that the tokens of a whole task are never held at once.
        for batch in itertools.batched(prompts, _CHECK_BATCH_SIZE):
            requests = [FitRequest(parts, (), new_tokens) for parts in batch]
            measured = self._measure(self.encoder.create_cache(), requests)
            needed = max(needed, *(fitted.size for fitted in measured))
        if needed > self.window:
            raise TooLong(needed, new_tokens, self.window)

    def _windows(self, tokens: Tokens) -> list[tuple[Tokens, Tokens]]:
        """Every window begins with BOS if the tokenizer adds one."""
        encoder = self.encoder
        return rolling_windows(tokens, encoder.start, encoder.lead, self.window)

    def _count_opening_tokens(
        self, cache: TokenCache, prompts: dict[int, PromptParts]
    ) -> dict[int, int]:
        """Count the tokens of each prompt without its question, which rows of a block share."""
        keys = {i: (parts.description, parts.shots, parts.history) for i, parts in prompts.items()}
        texts = {
            key: join(PromptParts(key[0], key[1], "", key[2]), self.settings, self.template)
            for key in dict.fromkeys(keys.values())
        }
        cache.prefetch(texts.values())
        return {index: len(cache[texts[key]]) for index, key in keys.items()}

    def _measure(self, cache: TokenCache, requests: Sequence[FitRequest]) -> list[Fitted]:
        """Tokenize `requests` as they are, whatever their size."""
        texts = [self._join(request) for request in requests]
        tokens = self._encode_prompts(cache, requests, texts)
        separator = "" if self.template else " "
        scored = [
            SpliceRequest(text, text_tokens, tuple([separator + c for c in request.choices]))
            for request, text, text_tokens in zip(requests, texts, tokens, strict=True)
            if request.choices
        ]
        splits = iter(self.encoder.split_batch(cache, scored))
        results = []
        for request, text, text_tokens in zip(requests, texts, tokens, strict=True):
            if request.choices:
                context, continuations = next(splits)
                pairs = [(context, continuation) for continuation in continuations]
                size = len(context) + max(map(len, continuations))
            else:
                context = self.encoder.context(text_tokens)
                pairs = []
                size = len(context) + request.new_tokens
            results.append(Fitted(text, context, pairs, size, request.parts))
        return results

    def _join(self, request: FitRequest) -> str:
        text = join(request.parts, self.settings, self.template)
        # A choice is an answer, and not the first words of reasoning.
        return text + closing_of(text) if self.template and request.choices else text

    def _encode_prompts(
        self, cache: TokenCache, requests: Sequence[FitRequest], texts: Sequence[str]
    ) -> list[Tokens]:
        """Return the tokens of `texts`, tokenizing each distinct `shared_start` once."""
        openings = [
            shared_start(request.parts, text, bool(self.template))
            for request, text in zip(requests, texts, strict=True)
        ]
        cache.prefetch(openings)
        splice_requests = [
            SpliceRequest(opening, cache[opening], (text[len(opening) :],))
            for opening, text in zip(openings, texts, strict=True)
        ]
        splices = splice_batch(cache, splice_requests)
        tokens = []
        for request, splice in zip(splice_requests, splices, strict=True):
            text_tokens = request.tokens[: splice.prefix_length]
            text_tokens += splice.tails[0]
            tokens.append(text_tokens)
        return tokens

    def _kept_characters(self, cache: TokenCache, text: str, tokens: slice) -> int:
        """How many characters those tokens of the text stand for; always fewer than all."""
        return min(len(self.encoder.decode(cache[text][tokens])), len(text) - 1)


def _even_length(lengths: list[int], surplus: int) -> int:
    """The largest length to which texts can be cut so that they lose `surplus` tokens in all."""

    def is_too_long(most: int) -> bool:
        return sum(max(length - most, 0) for length in lengths) < surplus

    return max(bisect_left(range(max(lengths) + 1), True, key=is_too_long) - 1, 0)

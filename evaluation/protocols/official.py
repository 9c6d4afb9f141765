"""The protocol of BenCzechMark's public leaderboard, as the official fork follows it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from benczechmark.backends.base import UNLIMITED, Backend, GenerationOptions
from benczechmark.backends.encoding import rolling_windows
from benczechmark.backends.splicing import Splice, SpliceRequest, TokenCache, Tokens, splice_batch
from benczechmark.catalogue.settings import Settings
from benczechmark.catalogue.spec import OfficialSpec, TaskSpec
from benczechmark.evaluation.examples import Example
from benczechmark.evaluation.fitting import FitRequest, Fitted, Fitter, Loss, PromptParts
from benczechmark.evaluation.prompting import Replies, Request, as_tokens, replies
from benczechmark.evaluation.protocols.base import Protocol
from benczechmark.evaluation.shots import Draws, draw_official
from benczechmark.evaluation.splits import CheckedSplit
from benczechmark.evaluation.task_data import TaskData
from benczechmark.metrics import exact_match, normalise_official
from benczechmark.runs.results import OFFICIAL, RowResult
from benczechmark.utils.errors import UserError

_MARGIN = 48  # Characters on either side of a boundary that are read to place it.


class OfficialProtocol(Protocol):
    name = OFFICIAL
    bos_rule = "first window"
    stores_greedy = True

    def signature(self, spec: TaskSpec) -> dict[str, Any]:
        """The fork's own logs can have another pooling and truncation."""
        prompts = {} if spec.is_corpus else {"fork": _official(spec).fork}
        return {"pooling": "standard", "truncation": "standard"} | prompts

    def configure_backend(self, backend: Backend) -> Backend:
        return backend.with_rounded_logits()

    def draw_shots(
        self, data: TaskData, pool: CheckedSplit, settings: Settings
    ) -> list[Draws] | None:
        draws = draw_official(data.test.records, pool.records, settings.shots, settings.seed)
        return [draws] * data.spec.prompt_count if draws else None

    def full_text(self, spec: TaskSpec, settings: Settings, parts: PromptParts) -> str:
        return join_official(parts, _official(spec).separator)

    def stop_strings(self, spec: TaskSpec, is_chat: bool) -> Sequence[str]:
        return _official(spec).until

    def fitter(self, backend: Backend, spec: TaskSpec, settings: Settings) -> Fitter:
        # The fork gives BOS to Gemma, and to other models only if asked.
        encoder = backend.encoder(bool(backend.adds_bos) or "gemma" in backend.family.lower())
        if encoder.seq2seq or not backend.tokenizer.is_fast:
            raise UserError(
                "The official protocol needs a decoder-only model and a tokenizer that reports "
                "offsets. Use the default protocol."
            )
        # It fills the model's window, and generates past that if the positions allow.
        window = min(settings.length or UNLIMITED, backend.max_length, backend.hard_limit)
        return OfficialFitter(encoder, window, backend.hard_limit, _official(spec).separator)

    def answer(
        self,
        backend: Backend,
        spec: TaskSpec,
        settings: Settings,
        requests: Sequence[Request],
        options: GenerationOptions,
    ) -> Replies:
        fitter, new_tokens = self.fitter(backend, spec, settings), options["max_gen_toks"]
        fitted = fitter.fit_batch([FitRequest(r.parts, (), new_tokens) for r in requests])
        built = [as_tokens(*pair) for pair in zip(fitted, requests, strict=True)]
        prompts = [prompt for prompt, _ in built]
        completions = self.configure_backend(backend).generate_verbatim(prompts, options)
        return replies(completions, built, settings)

    def grade_short_answer(self, row: RowResult, example: Example) -> None:
        row.answer = (row.answer or "").removeprefix(" ")
        row.exact_match = exact_match(row.answer, example.references, normalise_official)


def _official(spec: TaskSpec) -> OfficialSpec:
    assert isinstance(spec, OfficialSpec)
    return spec


def join_official(parts: PromptParts, separator: str) -> str:
    """The fork puts nothing after the description."""
    solved = [f"{question} {answer}{separator}" for question, answer in parts.shots]
    return "".join([parts.description, *solved, parts.question])


@dataclass
class OfficialFitter(Fitter):
    capacity: int
    """The most tokens that the model type takes, scored or generated ones included."""
    separator: str

    @property
    def _rules(self) -> Hashable:
        return self.window, self.capacity, self.separator

    def _fit_batch(self, requests: Sequence[FitRequest]) -> list[Fitted]:
        """Keeps the description and the last tokens. Each choice is cut on its own."""
        cache = self.encoder.create_cache()
        starts = TokenCache(self.encoder.get_token_starts)
        texts = [join_official(request.parts, self.separator) for request in requests]
        cache.prefetch(texts)
        scored = {
            index: SpliceRequest(text, cache[text], tuple([f" {c}" for c in request.choices]))
            for index, (request, text) in enumerate(zip(requests, texts, strict=True))
            if request.choices
        }
        splices = dict(zip(scored, splice_batch(cache, list(scored.values())), strict=True))
        starts.prefetch(
            _get_margin(request.text, splices[index]) + answer
            for index, request in scored.items()
            for answer in request.suffixes
        )
        return [
            self._fit_choices(starts, request.parts, scored[index], splices[index])
            if request.choices
            else self._fit_generation(starts, request, text, cache[text])
            for index, (request, text) in enumerate(zip(requests, texts, strict=True))
        ]

    def _fit_generation(
        self, starts: TokenCache, request: FitRequest, text: str, tokens: Tokens
    ) -> Fitted:
        parts, _, new_tokens = request
        lead = self.encoder.lead
        available = min(self.window, self.capacity - new_tokens)
        context, _ = self._cut(starts, parts, text, lead + tokens, 0, available)
        truncated = len(context) < len(lead) + len(tokens)
        seen = self.encoder.decode(context[len(lead) :]) if truncated else text
        return Fitted(seen, context, [], len(context) + new_tokens, parts, Loss(unknown=truncated))

    def _fit_choices(
        self, starts: TokenCache, parts: PromptParts, request: SpliceRequest, splice: Splice
    ) -> Fitted:
        text, tokens, answers = request
        lead = self.encoder.lead
        prefix = lead + tokens[: splice.prefix_length]
        margin = _get_margin(text, splice)
        pairs: list[tuple[Tokens, Tokens]] = []
        for answer, tail in zip(answers, splice.tails, strict=True):
            scored = max(_count_after(starts, margin, answer), 1)
            if prefix and scored == len(tail) and len(prefix) + scored <= self.window:
                pairs.append((prefix, tail))
                continue
            context, continuation = self._cut(
                starts, parts, text, prefix + tail, scored, self.window
            )
            # Equal contexts are one object, which the engine converts once.
            shared = next((other for other, _ in pairs if other == context), context)
            pairs.append((shared, continuation))
        longest = len(prefix) + max(map(len, splice.tails))
        context, truncated = pairs[0][0], longest > self.window
        seen = self.encoder.decode(context[len(lead) :]) if truncated else text
        return Fitted(
            seen, context, pairs, min(longest, self.window), parts, Loss(unknown=truncated)
        )

    def _windows(self, tokens: Tokens) -> list[tuple[Tokens, Tokens]]:
        """lm-eval's own windows, in which a BOS that the tokenizer adds is scored too."""
        tokens = self.encoder.lead + tokens
        return rolling_windows(tokens, self.encoder.start, [], min(self.window + 1, self.capacity))

    def _cut(
        self,
        starts: TokenCache,
        parts: PromptParts,
        text: str,
        whole: Tokens,
        scored: int,
        available: int,
    ) -> tuple[Tokens, Tokens]:
        context, answer = whole[: len(whole) - scored], whole[len(whole) - scored :]
        if len(whole) <= available:
            return context or self.encoder.start, answer
        end = len(parts.description)
        kept = len(self.encoder.lead) + sum(at < end for at in starts[text[: end + _MARGIN]])
        if kept + scored < available:
            return context[:kept] + context[kept + scored - available :], answer
        # No token of the question would be left, so the answer gives way instead.
        left = available - kept - available // 5
        if left < 1 or not scored:
            raise UserError(
                f"The description does not fit in {available} tokens. Raise max_length."
            )
        asked = _count_after(starts, text[: len(text) - len(parts.question)], parts.question)
        return context[:kept] + context[len(context) - min(asked, available // 5) :], answer[:left]


def _get_margin(text: str, splice: Splice) -> str:
    """Return the end of `text` that determines the tokens at its boundary with a choice."""
    return splice.overlap or text[-_MARGIN:]


def _count_after(starts: TokenCache, text: str, more: str) -> int:
    """How many tokens of `text + more` belong to `more`: those that start in it.

    `starts` holds the character offset of each token, in place of its id.
    """
    tail = text[-_MARGIN:]
    return sum([offset >= len(tail) for offset in starts[tail + more]])

"""From text to the tokens that are scored."""

import copy
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any

from benczechmark.backends.splicing import (
    Splice,
    SpliceRequest,
    TokenCache,
    Tokens,
    common_length,
    splice_batch,
)


class Encoder:
    """Wraps a Hugging Face tokenizer. Lists that it returns are shared and must not be changed."""

    def __init__(
        self, tokenizer: Any, start: int | None, bos: bool = True, seq2seq: bool = False
    ) -> None:
        self.tokenizer, self.seq2seq = tokenizer, seq2seq
        # Most texts are a few words, for which transformers' wrapper costs more than the work.
        self._core = copy.deepcopy(tokenizer.backend_tokenizer) if tokenizer.is_fast else None
        if self._core:
            self._core.no_padding()
            self._core.no_truncation()
            self._core.encode_special_tokens = tokenizer.split_special_tokens
        self.encode = lru_cache(256)(self._encode)
        self.memo: dict[Hashable, Any] | None = None
        """Set where the same prompts will come again, as they do during a training."""
        bare, marked = self._encode("a"), tokenizer.encode("a", add_special_tokens=True)
        at = marked.index(bare[0])
        self.lead: Tokens = marked[:at] if bos else []
        """What the tokenizer puts before every text: usually BOS or nothing."""
        self.trail: Tokens = marked[at + len(bare) :] if seq2seq else []
        self.start = self.lead or ([] if start is None else [start])
        """The context of a text's first token. A tokenizer without BOS and EOS has none."""

    def _encode(self, text: str) -> Tokens:
        return self.encode_batch([text])[0]

    def encode_batch(self, texts: list[str]) -> list[Tokens]:
        """Tokenize `texts` with no special tokens. A fast tokenizer uses all cores."""
        if not self._core:
            return self.tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
        encodings = self._core.encode_batch_fast(texts, add_special_tokens=False)
        return [encoding.ids for encoding in encodings]

    def get_token_starts(self, texts: list[str]) -> list[list[int]]:
        """Return the character offset of each token of each text. Needs a fast tokenizer."""
        assert self._core
        encodings = self._core.encode_batch(texts, add_special_tokens=False)
        return [[start for start, _ in encoding.offsets] for encoding in encodings]

    def create_cache(self) -> TokenCache:
        return TokenCache(self.encode_batch)

    def remembered[T](self, key: Hashable, make: Callable[[], T]) -> T:
        if self.memo is None:
            return make()
        if key not in self.memo:
            self.memo[key] = make()
        return self.memo[key]

    def memoize_batch[K: Hashable, T](
        self, namespace: Hashable, inputs: Sequence[K], compute: Callable[[Sequence[K]], list[T]]
    ) -> list[T]:
        """Return `compute(inputs)`, computing only the results that `memo` lacks."""
        if self.memo is None:
            return compute(inputs)
        results = self.memo.setdefault(namespace, {})
        missing = [key for key in dict.fromkeys(inputs) if key not in results]
        results.update(zip(missing, compute(missing), strict=True))
        return [results[key] for key in inputs]

    def decode(self, tokens: Tokens) -> str:
        return self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False)

    def context(self, tokens: Tokens) -> Tokens:
        # A chat template may have put BOS there already.
        lead = [] if tokens[: len(self.lead)] == self.lead else self.lead
        return (lead + tokens + self.trail if self.trail else lead + tokens) or self.start

    def split_batch(
        self, cache: TokenCache, requests: Sequence[SpliceRequest]
    ) -> list[tuple[Tokens, list[Tokens]]]:
        """Return one context for each request, and the tokens of each of its answers (`suffixes`).

        Each answer is tokenised together with the text. Where a token spans the two, it counts as
        answer, and the context ends before it for all answers alike.
        """
        if self.seq2seq:
            cache.prefetch(answer for request in requests for answer in request.suffixes)
            return [
                (self.context(tokens), [cache[answer] or self.trail for answer in answers])
                for _, tokens, answers in requests
            ]
        cache.prefetch(text.rstrip(" ") for text, _, _ in requests if text.endswith(" "))
        splices = splice_batch(cache, requests)
        return [self._split(cache, *pair) for pair in zip(requests, splices, strict=True)]

    def _split(
        self, cache: TokenCache, request: SpliceRequest, splice: Splice
    ) -> tuple[Tokens, list[Tokens]]:
        text, tokens, _ = request
        prefix = tokens if splice.prefix_length == len(tokens) else tokens[: splice.prefix_length]
        if all(splice.tails) and not text.endswith(" "):
            return self.context(prefix), splice.tails
        # Trailing spaces belong to the answers, and each answer has at least one token.
        stripped = cache[text.rstrip(" ")] if text.endswith(" ") else tokens
        sequences = [prefix + tail for tail in splice.tails]
        seam = min(min(common_length(stripped, full), len(full) - 1) for full in sequences)
        return self.context(tokens[:seam]), [full[seam:] for full in sequences]


def rolling_windows(
    tokens: Tokens, start: Tokens, lead: Tokens, size: int
) -> list[tuple[Tokens, Tokens]]:
    """Contexts and continuations of at most `size` tokens that score each token once.

    The first begins with `start`, and each later one with `lead` and as much context as fits.
    """
    done = size - len(start)
    windows = [(start, tokens[:done])] if tokens else []
    available = size - len(lead)
    while done < len(tokens):
        stop = min(done + available - 1, len(tokens))
        windows.append((lead + tokens[stop - available : done], tokens[done:stop]))
        done = stop
    return windows

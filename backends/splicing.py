"""Tokenises a text that continues a known one, without reading the known part again."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

Tokens = list[int]

_OVERLAP = 48  # Characters before the seam that are tokenised again.
_ANCHOR = 3  # Tokens before the seam's effects that must come out as they did in the known text.
_MIN_LINE_OVERLAP = 4  # Characters in a short overlap that starts at a line break.
_MIN_WORD_OVERLAP = 12  # Characters in a short overlap that starts at a space.
_MAX_BATCH_SIZE = 2048  # Texts. The tokenizer's result objects are far larger than lists of ids.


def common_length(first: Tokens, second: Tokens) -> int:
    """The length of the common prefix, found fast when it is nearly all of a list."""
    length, step = min(len(first), len(second)), 4
    while first[:length] != second[:length]:
        length, step = max(length - step, 0), step * 2
    while length < min(len(first), len(second)) and first[length] == second[length]:
        length += 1
    return length


def splice(encode: Callable[[str], Tokens], text: str, tokens: Tokens, more: str) -> Tokens | None:
    """The tokens of `text + more`, given those of `text`; `None` if the seam is in doubt.

    `encode` adds no special tokens, and should remember its latest results.
    """
    overlap = text[-_OVERLAP:]
    before, after = encode(overlap), encode(overlap + more)
    kept = common_length(before, after)
    if kept < _ANCHOR:
        return None
    anchor = before[kept - _ANCHOR :]
    if tokens[-len(anchor) :] != anchor:
        return None
    return tokens[: len(tokens) - len(before) + kept] + after[kept:]


class TokenCache(dict[str, Tokens]):
    """Token ids by text. A text that was not prefetched is tokenized on access."""

    def __init__(self, encode_batch: Callable[[list[str]], list[Tokens]]) -> None:
        self._encode_batch = encode_batch

    def __missing__(self, text: str) -> Tokens:
        self.prefetch([text])
        return self[text]

    def prefetch(self, texts: Iterable[str]) -> None:
        """Tokenize the distinct new `texts` in batches, which the tokenizer spreads over cores."""
        missing = [text for text in dict.fromkeys(texts) if text not in self]
        for start in range(0, len(missing), _MAX_BATCH_SIZE):
            batch = missing[start : start + _MAX_BATCH_SIZE]
            self.update(zip(batch, self._encode_batch(batch), strict=True))


class SpliceRequest(NamedTuple):
    text: str
    tokens: Tokens
    """The tokens of `text`."""
    suffixes: tuple[str, ...]
    """One or more alternative continuations of `text`."""


class Splice(NamedTuple):
    """The tokens of `text + suffixes[i]` are `tokens[:prefix_length] + tails[i]`."""

    prefix_length: int
    """The number of `tokens` that no suffix changes."""
    tails: list[Tokens]
    """They may be shared between results."""
    overlap: str | None
    """The end of `text` that was tokenized again; `None` if the full texts were."""


def splice_batch(cache: TokenCache, requests: Sequence[SpliceRequest]) -> list[Splice]:
    """Tokenize each request's text with each of its suffixes, under the same guard as `splice`.

    A short overlap is tried first, since it is usually template text that many rows share. A
    request that fails the guard is retried with the full overlap, and then with the full text.
    """
    results: dict[int, Splice] = {}
    pending = dict(enumerate(requests))
    for get_overlap in (_get_short_overlap, _get_full_overlap):
        results |= _splice_with_overlap(cache, pending, get_overlap)
        pending = {index: request for index, request in pending.items() if index not in results}
    cache.prefetch(text + suffix for text, _, suffixes in pending.values() for suffix in suffixes)
    for index, (text, tokens, suffixes) in pending.items():
        prefix_length, tails = _split_prefix(tokens, [cache[text + suffix] for suffix in suffixes])
        results[index] = Splice(prefix_length, tails, None)
    return [results[index] for index in range(len(requests))]


def _get_full_overlap(text: str) -> str:
    return text[-_OVERLAP:]


def _get_short_overlap(text: str) -> str:
    """Return the last line or the last words of `text`, with the whitespace before them."""
    overlap = text[-_OVERLAP:]
    line_start = overlap.rfind("\n", 0, -_MIN_LINE_OVERLAP)
    word_start = overlap.rfind(" ", 0, -_MIN_WORD_OVERLAP)
    return overlap[max(line_start, word_start, 0) :]


def _splice_with_overlap(
    cache: TokenCache, requests: dict[int, SpliceRequest], get_overlap: Callable[[str], str]
) -> dict[int, Splice]:
    """Return the results, by index, of the `requests` that pass the guard."""
    overlaps = {index: get_overlap(request.text) for index, request in requests.items()}
    cache.prefetch(overlaps.values())
    # Requests with equal overlaps and suffixes differ only in the check of their anchor.
    groups: dict[tuple[str, tuple[str, ...]], list[int]] = {}
    for index, overlap in overlaps.items():
        _, tokens, suffixes = requests[index]
        before = cache[overlap]
        if len(before) >= _ANCHOR and before[-_ANCHOR:] == tokens[-_ANCHOR:]:
            groups.setdefault((overlap, suffixes), []).append(index)
    cache.prefetch(overlap + suffix for overlap, suffixes in groups for suffix in suffixes)
    results = {}
    for (overlap, suffixes), indices in groups.items():
        before = cache[overlap]
        kept_count, tails = _split_prefix(before, [cache[overlap + suffix] for suffix in suffixes])
        if kept_count < _ANCHOR:
            continue
        anchor = before[kept_count - _ANCHOR :]
        for index in indices:
            tokens = requests[index].tokens
            if tokens[-len(anchor) :] == anchor:
                results[index] = Splice(len(tokens) - len(before) + kept_count, tails, overlap)
    return results


def _split_prefix(tokens: Tokens, extensions: Sequence[Tokens]) -> tuple[int, list[Tokens]]:
    """Return the length of the prefix that `tokens` shares with all `extensions`, and the rest."""
    length = len(tokens)
    for extension in extensions:
        if extension[: len(tokens)] != tokens:
            length = min(length, common_length(tokens, extension))
    return length, [extension[length:] for extension in extensions]

"""The n-grams of test texts, and the search for them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benczechmark.contamination.words import Hashes, Positions, Words
from benczechmark.utils.errors import UserError

BATCH = 200_000
"""Characters that are hashed at once. Their arrays then stay in the processor's cache."""
MOST_SHARERS = 10
"""Words that stand in more different test texts are a template's, and tell nothing of a row."""

_LETTERS_IN_A_WORD = 3  # A run with fewer on average, such as 1 2 3 4, is found anywhere.


@dataclass(frozen=True)
class Lengths:
    """In words."""

    ngram: int = 13
    shortest: int = 8
    """A text with fewer words than an n-gram is looked for whole, if it has so many."""

    def __post_init__(self) -> None:
        if not 2 <= self.shortest <= self.ngram <= 100:
            raise UserError("An n-gram takes 2 to 100 words, and --min-words no more than it has.")


class Matches(NamedTuple):
    texts: Positions
    """The test text of each match."""
    words: Positions
    """Where it begins."""


def batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        if (size := size + len(text) + 3) >= BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Index:
    """A table of bits rules out nearly all of a corpus, and the rest is looked up."""

    def __init__(self, texts: Sequence[str], lengths: Lengths) -> None:
        self.lengths, found, count = lengths, [], 0
        for batch in batches(texts or [""]):
            hashes, openings, owners = self._ngrams(Words(batch))
            found.append((hashes, openings, (owners + count).astype(np.int32)))
            count += len(batch)
        hashes, openings, owners = (np.concatenate(column) for column in zip(*found, strict=True))
        kept = _without_templates(hashes, owners)
        self._hashes, self._owners = hashes[kept], owners[kept]
        self._shift = np.uint64(64 - max((32 * len(kept)).bit_length(), 16))
        self._bits = np.zeros(1 << (61 - int(self._shift)), np.uint8)
        for keys in (self._hashes, openings[kept]):
            np.bitwise_or.at(self._bits, *self._bit_of(keys))

    @property
    def searchable(self) -> set[int]:
        """The texts that have anything to look for."""
        return set(np.unique(self._owners).tolist())

    def search(self, words: Words) -> Matches:
        shortest, ngram = self.lengths.shortest, self.lengths.ngram
        hopeful = np.flatnonzero(self._may_hold(words.all_hashes(shortest)))
        first, lengths = (x.ravel() for x in np.meshgrid(hopeful, np.arange(shortest, ngram + 1)))
        fits = first + lengths < len(words.starts)
        hashes = words.hashes(first := first[fits], lengths[fits])
        likely = self._may_hold(hashes)
        hashes, first = hashes[likely], first[likely]
        left, right = self._hashes.searchsorted(hashes), self._hashes.searchsorted(hashes, "right")
        return Matches(self._owners[_ranges(left, right - left)], first.repeat(right - left))

    def _ngrams(self, words: Words) -> tuple[Hashes, Hashes, Positions]:
        """Each n-gram's hash, that of its first words, and its text."""
        ends = words.borders()
        starts = np.concatenate([[0], ends[:-1] + 1])
        # Without spaces, what stands around a text decides where its outer words begin and end.
        starts, ends = starts + words.is_unspaced(starts), ends - words.is_unspaced(ends - 1)
        sizes = np.minimum(ends - starts, self.lengths.ngram)
        counts = np.where(sizes >= self.lengths.shortest, ends - starts - sizes + 1, 0)
        first, owners = _ranges(starts, counts), np.arange(len(ends)).repeat(counts)
        letters = words.starts[first + sizes[owners]] - words.starts[first]
        telling = letters >= _LETTERS_IN_A_WORD * self.lengths.shortest
        first, owners = first[telling], owners[telling]
        return (
            words.hashes(first, sizes[owners]),
            words.hashes(first, self.lengths.shortest),
            owners,
        )

    def _bit_of(self, hashes: Hashes) -> tuple[Positions, NDArray[np.integer]]:
        places = (hashes >> self._shift).view(np.intp)
        return places >> 3, np.uint8(1) << (places.astype(np.uint8) & 7)

    def _may_hold(self, hashes: Hashes) -> NDArray[np.bool_]:
        places, masks = self._bit_of(hashes)
        return self._bits.take(places) & masks != 0


def _without_templates(hashes: Hashes, owners: Positions) -> Positions:
    """The entries to keep, in the order of their hashes. `owners` must be in order."""
    order = hashes.argsort(kind="stable")
    is_new = np.ones(len(order), bool)
    is_new[1:] = (np.diff(hashes[order]) != 0) | (np.diff(owners[order]) != 0)
    order = order[is_new]
    sharers = np.unique(hashes[order], return_counts=True)[1]
    return order[(sharers <= MOST_SHARERS).repeat(sharers)]


def _ranges(starts: Positions, counts: Positions) -> Positions:
    """`range(start, start + count)` for each pair, joined."""
    return (starts - counts.cumsum() + counts).repeat(counts) + np.arange(counts.sum())

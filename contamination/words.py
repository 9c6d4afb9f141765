"""Hashes runs of words, whatever their case, spacing and punctuation.

A text becomes an array of its letters, and a running polynomial sum over them gives the hash of
any run of words in two lookups. No Python code runs for a word.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
import regex
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
Positions = NDArray[np.intp]

_BORDER = "\uffff"  # Stands between texts, as a word that no text has.
_INVISIBLE = ("\xad", "\u200c", "\u200d", "\ufeff", _BORDER)
_BASE = 0x9E3779B97F4A7C15
_UNSPACED, _ALWAYS_STARTS = 1 << 16, 1 << 17
_WITHOUT_SPACES = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Han}\p{Hira}\p{Kana}]")


@cache
def _letter_codes() -> NDArray[np.uint32]:
    """For each UTF-16 unit: 0 if it separates words, or else its folded form and flags.

    In scripts without spaces, every third letter of the alphabet starts a word, which gives words
    of about the usual length.
    """
    codes = np.zeros(1 << 16, np.uint32)
    for number, character in enumerate(map(chr, range(1 << 16))):
        if (kind := unicodedata.category(character)[0]) in "LMN":
            folded = unicodedata.normalize("NFKC", character).casefold()
            codes[number] = (
                ord(folded) if len(folded) == 1 and folded < _BORDER else ord(character.lower()[0])
            )
            if _WITHOUT_SPACES.match(character):
                codes[number] |= _UNSPACED | (
                    _ALWAYS_STARTS if kind == "L" and number % 3 == 0 else 0
                )
    codes[ord(_BORDER)] = ord(_BORDER)
    return codes


@cache
def _powers(bits: int) -> tuple[Hashes, Hashes]:
    """Of the base and of its inverse, modulo 2**64."""
    factors = (np.full(1 << bits, base, np.uint64) for base in (_BASE, pow(_BASE, -1, 1 << 64)))
    rising, falling = (np.cumprod(array, dtype=np.uint64) for array in factors)
    return rising, falling


class Words:
    """The words of some texts, numbered throughout. Each text is followed by a border."""

    def __init__(self, texts: Sequence[str]) -> None:
        joined = f" {_BORDER} ".join([*map(_visible, texts), ""])
        self._units = np.frombuffer(joined.encode("utf-16-le", "surrogatepass"), np.uint16)
        codes = _letter_codes().take(self._units)
        self._places = np.flatnonzero(codes != 0)
        self._letters = letters = codes.take(self._places)
        is_start = np.ones(len(letters), bool)
        np.greater(np.diff(self._places), 1, out=is_start[1:])
        if letters.max(initial=0) >= _UNSPACED:
            unspaced = letters >= _UNSPACED
            is_start[1:] &= ~(unspaced[1:] & unspaced[:-1])
            is_start[1:] |= (unspaced[1:] != unspaced[:-1]) | (letters[1:] >= _ALWAYS_STARTS)
        self.starts = np.flatnonzero(is_start)
        """Each word's first letter."""
        rising, falling = _powers(max(len(letters).bit_length(), 18))
        terms = letters * rising[: len(letters)]
        self._sums = terms.cumsum().take(self.starts) - terms.take(self.starts)
        self._scales = falling.take(self.starts)

    def all_hashes(self, length: int) -> Hashes:
        """Of the run of so many words from each word on."""
        return (self._sums[length:] - self._sums[:-length]) * self._scales[:-length]

    def hashes(self, first: Positions, length: int | Positions) -> Hashes:
        return (self._sums.take(first + length) - self._sums.take(first)) * self._scales.take(first)

    def borders(self) -> Positions:
        """The word that follows each text."""
        return np.flatnonzero(self._letters.take(self.starts) == ord(_BORDER))

    def is_unspaced(self, words: Positions) -> NDArray[np.bool_]:
        return self._letters.take(self.starts.take(words)) >= _UNSPACED

    def lines_before(self, words: Positions) -> Positions:
        breaks = np.flatnonzero(self._units == ord("\n"))
        return breaks.searchsorted(self._places.take(self.starts.take(words)))


def _visible(text: str) -> str:
    for character in _INVISIBLE:
        text = text.replace(character, "")
    return unicodedata.normalize("NFC", text)

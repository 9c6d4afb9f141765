"""Searches the blocks of a corpus on all cores, and keeps what is done so that it can resume."""

import itertools
import math
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np
import pyarrow
from joblib import Parallel, delayed
from tqdm import tqdm

from benczechmark.contamination.corpus import OVERLAP, Block, CorpusFile, Format
from benczechmark.contamination.index import BATCH, Index, batches
from benczechmark.contamination.words import Words

_BLOCKS_AT_ONCE = 4
_MOST_STRIPES = 8  # Each unpacks the whole file, which takes about that much less than searching.


class Searched(msgspec.Struct, array_like=True, tag=True):
    file: str
    block: int
    lines: int
    size: int
    found: dict[int, int]
    """For each test text, its first line within the block."""


class Ended(msgspec.Struct, array_like=True, tag=True):
    file: str
    blocks: int


class Journal:
    """What has been searched. Each process appends to a file of its own, so no lock is needed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def records(self) -> Iterator[Searched | Ended]:
        """A last line without its end was cut short, and its block is searched again."""
        decode = msgspec.json.Decoder(Searched | Ended).decode
        for path in sorted(self.folder.glob("*.log")):
            with path.open("rb") as lines:
                yield from (decode(line) for line in lines if line.endswith(b"\n"))

    def lacking(self, files: Sequence[CorpusFile]) -> dict[str, "Part"]:
        """By the key of each file that is not finished."""
        done, counts = defaultdict(set), {file.key: file.blocks for file in files}
        for record in self.records():
            if isinstance(record, Ended):
                counts[record.file] = record.blocks
            else:
                done[record.file].add(record.block)
        return {
            file.key: Part(file, 0, counts[file.key], 1, frozenset(done[file.key]))
            for file in files
            if len(done[file.key]) != counts[file.key]
        }


@dataclass
class Part:
    """A range of a file's blocks."""

    file: CorpusFile
    start: int
    stop: int | None
    step: int
    done: frozenset[int]

    def numbers(self) -> Iterator[int]:
        every = itertools.islice(itertools.count(), self.start, self.stop, self.step)
        return (number for number in every if number not in self.done)

    def stripes(self, count: int) -> list["Part"]:
        """A packed file is divided block by block, since none can be reached without the rest."""
        count = min(count, _MOST_STRIPES, 1 + self.file.size // 2_000_000)
        return [
            replace(self, start=self.start + n * self.step, step=self.step * count)
            for n in range(count)
        ]

    @property
    def size(self) -> float:
        """In bytes on the disk."""
        blocks = self.file.blocks
        return self.file.size * (
            ((self.stop or 0) - self.start) / blocks if blocks else 1 / self.step
        )


def own_parts(
    files: Sequence[CorpusFile], journal: Journal, share: tuple[int, int], workers: int
) -> list[Part]:
    """A job's share depends on the corpus alone, and not on what is done."""
    ranges, streams = [], [Part(f, 0, None, 1, frozenset()) for f in files if f.blocks is None]
    for file in files:
        for start in range(0, file.blocks or 0, _BLOCKS_AT_ONCE):
            ranges.append(
                Part(file, start, min(start + _BLOCKS_AT_ONCE, file.blocks or 0), 1, frozenset())
            )
    job, jobs = share
    own = [*_striped(streams, jobs), *ranges][job::jobs]
    lacking = journal.lacking(files)
    left = [
        replace(part, done=lacking[part.file.key].done) for part in own if part.file.key in lacking
    ]
    ranges = [part for part in left if part.stop is not None and any(True for _ in part.numbers())]
    return [*_striped([part for part in left if part.stop is None], workers), *ranges]


def _striped(streams: list[Part], takers: int) -> list[Part]:
    """A file that is a large part of all goes to several."""
    total = sum(part.size for part in streams) or 1
    stripes = (
        one for p in streams for one in p.stripes(max(math.ceil(takers * p.size / total - 0.2), 1))
    )
    return sorted(stripes, key=lambda part: -part.size)


def search_parts(parts: Sequence[Part], index: Index, journal: Journal, workers: int) -> None:
    """The processes map the index's arrays from one file."""
    journal.folder.mkdir(parents=True, exist_ok=True)
    pool = Parallel(max(min(workers, len(parts)), 1), return_as="generator_unordered", batch_size=1)
    total = sum(part.size for part in parts)
    with tqdm(total=total, unit="B", unit_scale=True, mininterval=2, delay=2) as bar:
        for size in pool(
            delayed(_search_part)(part, index, journal, uuid.uuid4().hex) for part in parts
        ):
            bar.update(min(size, total - bar.n))


def _search_part(part: Part, index: Index, journal: Journal, name: str) -> float:
    file = part.file
    with (journal.folder / f"{name}.log").open("ab", buffering=0) as log:

        def record(event: Searched | Ended) -> None:
            log.write(msgspec.json.encode(event) + b"\n")

        try:
            for block in file.read(part.numbers(), lambda count: record(Ended(file.key, count))):
                found = search_block(block, index, file.format is Format.TEXT)
                record(Searched(file.key, block.number, block.lines, block.size, found))
        except (pyarrow.ArrowException, OSError, UnicodeError) as error:
            raise file.damaged(error) from None
    return part.size


def search_block(block: Block, index: Index, counts_lines: bool) -> dict[int, int]:
    """For each test text that is there, the first line or document that has it."""
    found, lines = dict[int, int](), list[int]()

    def pieces(documents: Iterable[str]) -> Iterator[str]:
        for number, text in enumerate(documents, block.first_line):
            for start in range(0, len(text), BATCH):
                lines.append(number)
                yield text[start : start + BATCH + OVERLAP]
                number += text.count("\n", start, start + BATCH) if counts_lines else 0

    for batch in batches(pieces(block.documents)):
        texts, at = index.search(words := Words(batch))
        if len(texts):
            # In plain text a batch is one piece, since all but the last fill one.
            own = (
                words.lines_before(at) + lines[0]
                if counts_lines
                else np.take(lines, words.borders().searchsorted(at))
            )
            order = own.argsort(kind="stable")
            distinct, first = np.unique(texts[order], return_index=True)
            for text, line in zip(distinct.tolist(), own[order][first].tolist(), strict=True):
                found.setdefault(text, line)
        lines.clear()
    return found

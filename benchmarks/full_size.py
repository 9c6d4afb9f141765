"""Writes a data folder of the benchmark's size, for the 43 tasks that are not corpora.

A task with real rows repeats them. Any other takes the embedded sample's rows, lengthened with real
fiction. Such rows cost what real ones do, and their scores mean nothing.
"""

import argparse
import itertools
import json
import random
from pathlib import Path
from typing import Any

from benczechmark.catalogue.benchmark import BUILT_IN
from benczechmark.catalogue.index import catalogue
from benczechmark.catalogue.options import RunOptions
from benczechmark.catalogue.spec import BENCZECHMARK, TaskSpec
from benczechmark.data.records import Record, read_records
from benczechmark.evaluation.loading import prepare
from benczechmark.evaluation.task import PreparedTask

INFERRED_ROWS = {
    "agree": 627,
    "belebele": 900,
    "cermat_czech_mc": 649,
    "cermat_czech_open": 311,
    "cermat_czmath_mc": 126,
    "cermat_czmath_open": 318,
    "cs_court_decisions_ner": 5143,
    "cs_naturalquestions": 3610,
    "cs_ner": 7284,
    "history_ir": 1126,
    "propaganda": 1000,
    "snli": 2880,
    "subjectivity": 2000,
}
"""From the datasets' sources, where the catalogue has no size."""
ASSUMED_ROWS = {
    "cermat_czech_tf": 600,
    "cs_triviaQA": 2000,
    "csfever_nli": 2000,
    "sentiment_fb": 750,
    "sentiment_mall": 3000,
}
CHARACTERS = {
    "agree": {"sentence": 75},
    "belebele": {"flores_passage": 500},
    "cs_court_decisions_ner": {"text": 300},
    "cs_naturalquestions": {"question": 50},
    "cs_sqad32": {"context": 750},
    "cs_triviaQA": {"question": 80},
    "csfever_nli": {"evidence": 800},
    "hellaswag": {"query": 180, "choices": 70},
    "history_ir": {"docs": 300},
    "propaganda": {"query": 2700},
    "sentiment_csfd": {"query": 360},
    "sentiment_mall": {"query": 190},
    "snli": {"cze_premise": 65},
    "subjectivity": {"text": 110},
    "umimeto": {"question": 40},
}
"""The assumed mean length of a column, or of each of its items, where there are no real rows."""
_FEWEST_REAL, _POOL = 30, 300
_MIN_TEST_ROWS = 8


class Builder:
    def __init__(self, real: Path) -> None:
        self._real = real
        fiction = real / catalogue().tasks["benczechmark_fiction"].source.folder / "test.jsonl"
        self._prose = " ".join(record["text"] for record in read_records(fiction))

    def rows(self, spec: TaskSpec, split: str, fraction: float) -> list[Record]:
        name = spec.name.partition("_")[2]
        family = name if name in CHARACTERS else name.partition("_")[0]
        sizes = INFERRED_ROWS | ASSUMED_ROWS
        is_test = split == spec.source.test
        test_count = spec.source.rows or sizes.get(name) or sizes[family]
        count = max(round(fraction * test_count), _MIN_TEST_ROWS) if is_test else _POOL
        # The tasks of a family get the same texts, as Propaganda's do.
        file, rng = spec.source.folder / f"{split}.jsonl", random.Random(f"{family} {split}")
        real = list(read_records(self._real / file)) if (self._real / file).exists() else []
        if len(real) >= _FEWEST_REAL:
            return list(itertools.islice(itertools.cycle(rng.sample(real, len(real))), count))
        sample = itertools.cycle(read_records(BUILT_IN / BENCZECHMARK / "sample" / file))
        return [
            row
            | {
                column: self._lengthened("" if spec.protocol.passage else row[column], mean, rng)
                for column, mean in CHARACTERS[family].items()
            }
            for row in itertools.islice(sample, count)
        ]

    def _lengthened(self, text: Any, mean: int, rng: random.Random) -> Any:
        if isinstance(text, list):
            return [self._lengthened(item, mean, rng) for item in text]
        size = max(round(mean * rng.uniform(0.4, 1.6)) - len(text), 8)
        start = self._prose.index(" ", rng.randrange(len(self._prose) - 2 * size - 100)) + 1
        return f"{self._prose[start : start + size]} {text}".strip()


def prompted() -> list[TaskSpec]:
    return [spec for spec in catalogue().of().values() if not spec.is_corpus]


def load(data: Path, options: RunOptions) -> list[PreparedTask]:
    return prepare(
        [(s, options.settings_for(s)) for s in options.select() if not s.is_corpus], str(data)
    )


def write_data(real_directory: Path, output_directory: Path, fraction: float = 1) -> None:
    """Write every prompted task, with `fraction` of its test rows."""
    builder = Builder(real_directory)
    for spec in prompted():
        directory = output_directory / spec.source.folder
        directory.mkdir(parents=True, exist_ok=True)
        for split in spec.source.splits:
            lines = (json.dumps(row) + "\n" for row in builder.rows(spec, split, fraction))
            (directory / f"{split}.jsonl").write_text("".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a data folder with the real datasets")
    parser.add_argument("out", type=Path, help="the data folder to write")
    options = parser.parse_args()
    write_data(options.data, options.out)


if __name__ == "__main__":
    main()

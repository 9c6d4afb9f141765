"""Times the search for test rows on one core, beside lm-eval's and datatrove's n-gram checks.

python -m benczechmark.benchmarks.contamination --data DIR --text FILE... [--megabytes 200]

The corpus is drawn word by word from the given JSON Lines files, with test rows planted in it.
Each tool reads the same file, and building its index is not timed. datatrove, with spacy, is used
if it is installed.
"""

import argparse
import json
import random
import resource
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.json
import pyarrow.parquet

from benczechmark.api import contamination_check
from benczechmark.benchmarks.tables import print_header, print_row

_PEER_DOCUMENTS = 3000


def documents(sources: Sequence[Path], planted: Sequence[str], megabytes: int) -> Iterator[str]:
    lines = (line for path in sources for line in path.read_text(encoding="utf-8").splitlines())
    words = [word for line in lines for word in json.loads(line)["text"].split()]
    draw, size = random.Random(0), 0
    while size < megabytes * 1e6:
        text = " ".join(draw.choices(words, k=draw.randrange(50, 900)))
        text += f" {draw.choice(planted)}" if draw.random() < 0.002 else ""
        size += len(text.encode())
        yield text


def janitor(texts: Sequence[str], _: Path) -> Callable[[str], object]:
    from lm_eval.decontamination.janitor import Janitor, word_ngrams

    own = Janitor(ngram_n=13)
    for text in texts:
        own.register_contaminant_python(text)
    # Its `clean` also cuts the text. This is its check alone, which is faster.
    return lambda text: own.dirt_ngrams.isdisjoint(word_ngrams(own.normalize_string(text), 13))


def datatrove(texts: Sequence[str], folder: Path) -> Callable[[str], object]:
    from datatrove.data import Document
    from datatrove.pipeline.decont import NGramsDecontConfig, NGramsDecontFilter
    from datatrove.utils.text import ngrams, simplify_text

    own = NGramsDecontFilter(str(folder), NGramsDecontConfig(n_grams=13), language="ces")
    words = (simplify_text(text, own.config.norm_config).split() for text in texts)
    hashes = [own.hash_func(" ".join(ngram)) for one in words for ngram in ngrams(one, 13)]
    np.array(hashes, own.config.hash_config.np_descr).tofile(folder / "all.index.hashes")
    own.filter(Document("Načti index.", "0"))
    return lambda text: own.filter(Document(text, "0"))


def peer_rate(check: Callable[[str], object], corpus: Path) -> float:
    size, start = 0, time.perf_counter()
    with corpus.open("rb") as lines:
        for _, line in zip(range(_PEER_DOCUMENTS), lines, strict=False):
            check(json.loads(line)["text"])
            size += len(line)
    return size / 1e6 / (time.perf_counter() - start)


def write_forms(texts: Iterator[str], folder: Path) -> list[Path]:
    plain, names = folder / "corpus.jsonl", ("corpus.jsonl.zst", "corpus.jsonl.gz")
    with (
        plain.open("w", encoding="utf-8") as lines,
        (folder / "corpus.txt").open("w", encoding="utf-8") as bare,
    ):
        for text in texts:
            lines.write(json.dumps({"text": text}, ensure_ascii=False) + "\n")
            bare.write(text + "\n")
    for name in names:
        with pyarrow.output_stream(folder / name) as packed, plain.open("rb") as source:
            packed.upload(source)
    batches = pyarrow.json.open_json(plain, pyarrow.json.ReadOptions(block_size=16 << 20))
    with pyarrow.parquet.ParquetWriter(folder / "corpus.parquet", batches.schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
    return [plain, *(folder / name for name in (*names, "corpus.parquet", "corpus.txt"))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--text", nargs="+", type=Path, required=True)
    parser.add_argument("--megabytes", type=int, default=200)
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        check_of = partial(contamination_check, tasks="benczechmark", data=flags.data)
        start = time.perf_counter()
        first = check_of(flags.text, out=folder / "out")
        texts, index = list(first._uses), first._index
        print(f"{len(index._hashes):,} n-grams, indexed in {time.perf_counter() - start:.1f} s")
        files = write_forms(documents(flags.text, texts, flags.megabytes), folder)
        rates, size = {}, files[0].stat().st_size / 1e6
        for path, workers in [*((path, 1) for path in files), (files[0], 2)]:
            check = check_of([path], out=folder / f"out-{workers}")
            check._index, start = index, time.perf_counter()
            check.search((0, 1), workers)
            rates[f"{path.name}, {workers} core"] = size / (time.perf_counter() - start)
        print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB")
        peers = {"lm-eval": janitor} | ({"datatrove": datatrove} if find_spec("datatrove") else {})
        theirs = {title: peer_rate(make(texts, folder), files[0]) for title, make in peers.items()}
    print_header("Search", "MB/s", "Times the faster peer")
    for title, rate in (rates | theirs).items():
        print_row(title, f"{rate:.1f}", f"{rate / max(theirs.values()):.1f}")


if __name__ == "__main__":
    main()

"""The same requests through stock `hf` and through `hf-prefix`, on one copy of the weights."""

import argparse
import math
import statistics
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from lm_eval.models.huggingface import HFLM
from transformers import AutoModelForCausalLM, AutoTokenizer

from benczechmark.backends.base import Backend
from benczechmark.backends.prefix.lm import PrefixLM
from benczechmark.backends.selection import wrap
from benczechmark.catalogue.index import catalogue
from benczechmark.catalogue.settings import Settings
from benczechmark.evaluation.calls import Chunk
from benczechmark.evaluation.computing import fit, score
from benczechmark.evaluation.counting import distinct_tokens
from benczechmark.evaluation.loading import prepare
from benczechmark.evaluation.task import PreparedTask

from . import workloads
from .measuring import Measurement, matrix_rate, measure
from .shapes import SHAPES, count_layer_weights, create_random_model
from .tables import print_header, print_row

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M"


@dataclass
class Workload:
    chunk: Chunk
    kind: str
    inputs: list[list[int]]
    """Each distinct sequence that the model must read."""

    @classmethod
    def of(cls, backend: Backend, task: PreparedTask, rows: int, prompt: int = 0) -> "Workload":
        chunk = Chunk(task, prompt, list(range(min(rows, len(task.examples)))))
        if task.spec.is_corpus:
            texts = [task.fitter(backend).windows(task.examples[i].text) for i in chunk.doc_ids]
            return cls(chunk, "perplexity", [a + b[:-1] for text in texts for a, b in text])
        prompts = fit(backend, task, prompt, chunk.doc_ids)
        if not task.spec.has_choices:
            return cls(chunk, "short answers", [prompt.context for prompt in prompts])
        inputs = {(*context, *answer[:-1]) for one in prompts for context, answer in one.pairs}
        kind = "one-token choices" if len(inputs) <= len(prompts) else "several-token choices"
        return cls(chunk, kind, [list(tokens) for tokens in inputs])

    def fewest_tokens(self) -> int:
        """Generated tokens come on top."""
        return distinct_tokens(self.inputs)


class Contest:
    def __init__(self, name: str, device: str, dtype: torch.dtype, tokens: int) -> None:
        self.tokens = tokens
        tokenizer = AutoTokenizer.from_pretrained(SMALL_MODEL if name in SHAPES else name)
        self.module = load_module(name, device, dtype)
        self.stock, self.ours = (
            wrap(kind(self.module, tokenizer=tokenizer), {}) for kind in (HFLM, PrefixLM)
        )
        self._batch_sizes: dict[tuple[bool, int], int] = {}

    def workload(self, task: PreparedTask, tokens: int) -> Workload:
        """As many whole blocks as it takes for stock to read about `tokens` tokens."""
        rows = task.block
        while True:
            work = Workload.of(self.ours, task, rows)
            if sum(map(len, work.inputs)) >= tokens or rows >= len(task.examples):
                return work
            rows += task.block * math.ceil(rows / task.block / 4)

    def run(self, backend: Backend, chunk: Chunk) -> Measurement:
        chunk.task.fitter(backend).encoder.encode.cache_clear()
        return measure(self.module, partial(score, backend, chunk))

    def run_stock(self, chunk: Chunk, batch_size: int) -> Measurement:
        self.stock.lm.batch_size_per_gpu = batch_size
        return self.run(self.stock, chunk)

    def best_batch_size(self, work: Workload) -> int:
        """Grows the batch until it stops paying, once for each kind and length of request."""
        generates = work.kind == "short answers"
        key = (generates, round(math.log(statistics.mean(map(len, work.inputs)), 3)))
        if key not in self._batch_sizes:
            rows = len(work.chunk.doc_ids)
            per_row = sum(map(len, work.inputs)) / rows
            count = min(rows, max(math.ceil(self.tokens / 2 / per_row), 8 if generates else 2))
            pilot = Chunk(work.chunk.task, 0, work.chunk.doc_ids[:count])
            times: dict[int, float] = {}
            for size in (2, 4, 8, 16, 32, 64) if generates else (1, 2, 4, 8, 16, 32, 64):
                try:
                    times[size] = self.run_stock(pilot, size).seconds
                except torch.OutOfMemoryError:
                    break
                if times[size] > min(times.values()) or size >= len(work.inputs) * count / rows:
                    break
            self._batch_sizes[key] = min(times, key=times.__getitem__)
        return self._batch_sizes[key]


def load_module(name: str, device: str, dtype: torch.dtype) -> Any:
    if name not in SHAPES:
        return AutoModelForCausalLM.from_pretrained(name, dtype=dtype).to(device)
    return create_random_model(name, device, dtype)


def difference(stock: Measurement, ours: Measurement) -> str:
    pairs = [(a, b) for (a, _), (b, _) in zip(stock.result, ours.result, strict=True)]
    if pairs[0][0].answer is not None:
        return f"{sum(a.answer != b.answer for a, b in pairs)} texts"
    if pairs[0][0].word_perplexity:
        per_word = [
            (a.word_perplexity[0] - b.word_perplexity[0]) / a.word_perplexity[1] for a, b in pairs
        ]
        return f"{max(map(abs, per_word)):.0e}"
    gaps = [x - y for a, b in pairs for x, y in zip(a.mean_logprobs, b.mean_logprobs, strict=True)]
    return f"{max(map(abs, gaps)):.0e}"


def compare(contest: Contest, tasks: list[PreparedTask], rate: float) -> None:
    weights = count_layer_weights(contest.module)
    ratios, shares = defaultdict(list), []
    print_header(
        *("Task", "Work", "Rows", "hf batch", "hf s", "hf-prefix s", "Speed-up", "Peak MB"),
        *("Working MB", "Tokens", "Fewest", "Largest difference", "Matrix rate"),
    )
    for task in tasks:
        name, work = task.spec.name.partition("_")[2], contest.workload(task, contest.tokens)
        batch_size = contest.best_batch_size(work)
        stock = contest.run_stock(work.chunk, batch_size)
        ours = contest.run(contest.ours, work.chunk)
        ratio = stock.seconds / ours.seconds
        ratios["long articles" if name in workloads.LONG_ARTICLES else work.kind].append(ratio)
        if name in workloads.PROMPTED:
            ratios["prompted real-data tasks"].append(ratio)
        shares.append(2 * weights * ours.tokens / ours.seconds / rate)
        print_row(
            *(name, work.kind, len(work.chunk.doc_ids), batch_size),
            *(f"{stock.seconds:.1f}", f"{ours.seconds:.1f}", f"{ratio:.2f}×"),
            f"{stock.peak_mb:.0f} / {ours.peak_mb:.0f}",
            f"{stock.working_mb:.0f} / {ours.working_mb:.0f}",
            *(f"{stock.tokens} / {ours.tokens}", work.fewest_tokens(), difference(stock, ours)),
            f"{shares[-1]:.0%}",
        )
    print_header("Geometric mean", "Speed-up")
    for kind, values in ratios.items():
        print_row(kind, f"{statistics.geometric_mean(values):.2f}×")
    print(f"\nShare of the matrix rate: {statistics.geometric_mean(shares):.0%}.")


def main() -> None:
    on_gpu = torch.cuda.is_available()
    models = ["llama-1b", "llama-8b"] if on_gpu else [SMALL_MODEL, "distilbert/distilgpt2"]
    prompted = workloads.PROMPTED + workloads.LONG_ARTICLES
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a data folder with the real datasets")
    parser.add_argument("--models", nargs="+", default=models, help=f"or {', '.join(SHAPES)}")
    parser.add_argument("--tasks", nargs="+", default=[*prompted, "essay", workloads.LONG_CORPUS])
    parser.add_argument("--blocks", nargs="+", type=int, default=[8, 1], help="rows per draw")
    parser.add_argument("--shots", type=int, default=3)
    parser.add_argument("--tokens", type=int, default=400_000 if on_gpu else 6000, help="per task")
    parser.add_argument("--dtype", default="bfloat16" if on_gpu else "float32")
    options = parser.parse_args()
    device, dtype = "cuda" if on_gpu else "cpu", getattr(torch, options.dtype)
    rate = matrix_rate(torch.device(device), dtype)

    with tempfile.TemporaryDirectory() as made:
        workloads.write_long_texts(options.data, Path(made))
        long = [*workloads.LONG_ARTICLES, workloads.LONG_CORPUS]
        for model in options.models:
            contest = Contest(model, device, dtype, options.tokens)
            for backend in (contest.stock, contest.ours):  # Warm-up, and the choice of path.
                list(backend.score([(list(range(200)), [1, 2])]))
            for block in options.blocks:
                tasks = [
                    task
                    for name in options.tasks
                    for task in prepare(
                        [
                            (
                                catalogue().tasks[f"benczechmark_{name}"],
                                Settings(options.shots, block=block),
                            )
                        ],
                        made if name in long else str(options.data),
                    )
                    if block == options.blocks[0] or not task.spec.is_corpus
                ]
                print(f"\n## {model}, {dtype}, {options.shots} shots per {block} rows")
                print(f"\nMatrix rate: {rate / 1e9:.0f} GFLOP/s. Pairs are hf / hf-prefix.")
                compare(contest, tasks, rate)


if __name__ == "__main__":
    main()

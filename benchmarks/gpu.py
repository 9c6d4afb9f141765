"""The engine on one GPU in bfloat16, with random weights of real shapes and full-size data."""

import argparse
import gc
import itertools
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from lm_eval.models.huggingface import HFLM
from transformers import AutoTokenizer

from benczechmark.backends.base import Backend, Pair
from benczechmark.backends.prefix.lm import PrefixLM
from benczechmark.backends.selection import wrap
from benczechmark.catalogue.options import RunOptions
from benczechmark.catalogue.spec import BENCZECHMARK
from benczechmark.engine.generation import Generation
from benczechmark.engine.trie import Trie
from benczechmark.evaluation import counting, runner
from benczechmark.evaluation.calls import calls, groups
from benczechmark.evaluation.computing import fit
from benczechmark.evaluation.planner import Planner
from benczechmark.evaluation.schedules import Schedule, Stage
from benczechmark.evaluation.task import PreparedTask
from benczechmark.runs.folder import RunFolder
from benczechmark.runs.goals import Effort

from . import full_size
from .measuring import matrix_rate
from .shapes import count_layer_weights, create_random_model
from .tables import print_header, print_row

MEASUREMENTS = {
    "llama-8b": ["throughput", "decode", "official", "stock", "quick"],
    "llama-1b": ["throughput", "decode"],
    "olmoe-1b-7b": ["stock"],
    "gpt-oss-20b": ["stock"],
    "qwen3.5-9b": ["stock"],
}
_TIMED_OPERATIONS = 1.6e16  # Of the weights, in one sample of `throughput`: about 30 s.
_FULL_TOKENS = 48e6
_MEAN_ANSWER_TOKENS = 12
_STOCK_BATCH_SIZES = (4, 16, 64)
_MAX_STOCK_BATCH_TOKENS = 40_000
_LENGTH_QUANTILES = (0.125, 0.375, 0.625, 0.875)
_DECODE_PROMPT_TOKENS = 128
_DECODE_STEPS = 128


@dataclass
class Timing:
    seconds: float = 0
    tokens: int = 0
    """The distinct tokens of each call, without generated ones."""


@contextmanager
def measure_time() -> Iterator[Timing]:
    timing = Timing()
    build = Trie.build

    def build_and_count(*arguments: Any) -> Trie:
        trie = build(*arguments)
        timing.tokens += len(trie)
        return trie

    start = time.perf_counter()
    with patch.object(Trie, "build", build_and_count):
        yield timing
    timing.seconds = time.perf_counter() - start


class Data:
    """The full-size tasks, and samples of their rows."""

    def __init__(self, real_directory: Path, fork: str | None, scratch_directory: Path) -> None:
        self.scratch_directory = scratch_directory
        self._real_directory = real_directory
        self._fork = fork
        self.load_tasks = cache(self._load_tasks)

    def _load_tasks(self, fraction: float = 1, is_official: bool = False) -> list[PreparedTask]:
        directory = self.scratch_directory / f"data-{fraction}"
        if not directory.exists():
            full_size.write_data(self._real_directory, directory, fraction)
        fork = self._fork if is_official else None
        return full_size.load(
            directory, RunOptions([BENCZECHMARK], official=is_official, fork=fork)
        )


class ModelBenchmark:
    def __init__(
        self, name: str, tokenizer: Any, data: Data, device: str, peak_rate: float
    ) -> None:
        self._name = name
        self._data = data
        self._peak_rate = peak_rate
        self._tokenizer = tokenizer
        self._module = create_random_model(name, device, torch.bfloat16)
        # Random weights never choose the end token, so this many of their tokens end an answer.
        end_token_ids = range(0, self._module.config.vocab_size, _MEAN_ANSWER_TOKENS)
        self._module.generation_config.eos_token_id = list(end_token_ids)
        with measure_time() as timing:
            self._backend = wrap(PrefixLM(self._module, tokenizer=tokenizer, compile=True), {})
            self._backend.check(needs_logprobs=True)
            if "decode" in MEASUREMENTS[name]:
                self._time_decode_step(1, step_count=2)
        self._report("Start-up checks and compilation", f"{timing.seconds:.0f} s")

    def measure_throughput(self) -> None:
        """Time whole runs of a sample of each task, and scale them by the tokens of each effort."""
        operations_per_token = 2 * count_layer_weights(self._module)
        fraction = min(_TIMED_OPERATIONS / operations_per_token / _FULL_TOKENS, 1)
        seconds = dict.fromkeys(Effort, 0.0)
        tokens = dict.fromkeys(Effort, 0.0)
        for title, has_choices in [("Choice tasks", True), ("Generation tasks", False)]:
            sample, tasks = (
                [task for task in self._data.load_tasks(f) if task.spec.has_choices == has_choices]
                for f in (fraction, 1)
            )
            timing = self._run(sample, Effort.FULL)
            rate = timing.tokens / timing.seconds
            share = rate * operations_per_token / self._peak_rate
            result = f"{rate:,.0f} tokens/s, {share:.0%} of the matrix rate"
            self._report(f"{title}, {timing.tokens / 1e6:.2f} million tokens", result)
            for effort, count in self._count_tokens(tasks).items():
                tokens[effort] += count
                seconds[effort] += count / rate
        for effort in (Effort.FULL, Effort.RACE):
            title = f"Effort {effort.value}, scaled to {tokens[effort] / 1e6:.1f} million tokens"
            self._report(title, f"{seconds[effort] / 60:.1f} min")

    def measure_quick(self) -> None:
        timing = self._run(self._data.load_tasks(1), Effort.QUICK)
        title = f"Effort quick, whole, {timing.tokens / 1e6:.1f} million tokens"
        self._report(title, f"{timing.seconds / 60:.1f} min")

    def measure_decode(self) -> None:
        for count in (1, 256):
            seconds = self._time_decode_step(count, _DECODE_STEPS)
            self._report(f"Decode step, batch of {count}", f"{1000 * seconds:.1f} ms")

    def measure_stock(self) -> None:
        speed_up = self._compare_with_stock(self._data.load_tasks(0.01))
        self._report("Choice requests, against stock hf", f"{speed_up:.1f}×")

    def measure_official(self) -> None:
        tasks = self._data.load_tasks(0.01, is_official=True)
        speed_up = self._compare_with_stock(tasks, max_rows=4, prompt_count=1)
        self._report("Official choice requests, against stock hf", f"{speed_up:.1f}×")
        tokens = self._count_tokens(self._data.load_tasks(1, is_official=True))
        race_speed_up = speed_up * tokens[Effort.FULL] / tokens[Effort.RACE]
        self._report("The same, scaled by the tokens of a race", f"{race_speed_up:.1f}×")

    def _report(self, title: str, result: str) -> None:
        print_row(self._name, title, result)

    def _run(self, tasks: Sequence[PreparedTask], effort: Effort) -> Timing:
        """Time all that `run` does after it has loaded the data and the model."""
        directory = RunFolder(Path(tempfile.mkdtemp(dir=self._data.scratch_directory)))
        with measure_time() as timing:
            planner = Planner(tasks, None, effort=effort)
            outcome = runner.run(self._backend, planner, directory, self._name)
        if outcome.failures:
            raise RuntimeError(f"Tasks failed: {outcome.failures}")
        return timing

    def _count_tokens(self, tasks: Sequence[PreparedTask]) -> dict[Effort, float]:
        """Return the tokens of each effort, as `plan` counts them."""
        samples = [counting.sample(self._backend, group, None) for group in groups(tasks)]
        return {
            effort: sum(
                sample.tokens([Schedule.of(task, effort, None) for task in sample.counts])[0]
                for sample in samples
            )
            for effort in Effort
        }

    def _time_decode_step(self, sequence_count: int, step_count: int) -> float:
        """Return the median time between two tokens of a sequence, with a stop string to check."""
        rng = random.Random(0)
        should_stop = self._backend.lm.get_stop_criterion((), ("\n\nQuestion:",))
        times = []

        def record_time(output_token_ids: list[int]) -> bool:
            times.append(time.perf_counter())
            return should_stop(output_token_ids)

        generations = [
            Generation(
                rng.choices(range(len(self._tokenizer)), k=_DECODE_PROMPT_TOKENS),
                step_count + 1,
                should_stop if index else record_time,
            )
            for index in range(sequence_count)
        ]
        list(self._backend.lm.engine.generate(generations))
        return statistics.median(np.diff(times))

    def _compare_with_stock(
        self, tasks: Sequence[PreparedTask], max_rows: int | None = None, prompt_count: int = 5
    ) -> float:
        """Return how many times as fast as stock `hf` the choices of `tasks` are scored."""
        stages = {
            task: Stage(list(range(prompt_count)), list(range(len(task.examples)))[:max_rows])
            for task in tasks
            if task.spec.has_choices
        }
        requests = [
            [
                pair
                for chunk in call.chunks
                for prompt, doc_ids in chunk.by_prompt().items()
                for fitted in fit(self._backend, chunk.task, prompt, doc_ids)
                for pair in fitted.pairs
            ]
            for call in calls(stages, self._backend.workload)
        ]
        # A sample's calls are small, so they are joined into the size that a whole run has.
        joined = [[*itertools.chain(*batch)] for batch in itertools.batched(requests, 24)]
        configure: Callable[[Backend], Backend] = tasks[0].protocol.configure_backend
        with measure_time() as timing:
            results = [configure(self._backend).score(pairs) for pairs in joined]
            list(itertools.chain(*results))
        return self._time_stock([*itertools.chain(*joined)]) / timing.seconds

    @cached_property
    def _stock(self) -> Any:
        return HFLM(self._module, tokenizer=self._tokenizer)

    def _time_stock(self, pairs: list[Pair]) -> float:
        """Estimate the seconds of `hf`, with no padding and the best batch size for each length.

        Its logits cache computes equal inputs once. Batches are timed at quantiles of the tokens.
        """
        by_input = {(*context, *tokens[:-1]): (context, tokens) for context, tokens in pairs}
        inputs = sorted(by_input, key=len)
        cumulative_tokens = np.cumsum([len(tokens) for tokens in inputs])

        def time_per_token(batch: list[tuple[int, ...]]) -> float:
            requests = [(None, *by_input[tokens]) for tokens in batch]
            self._stock.batch_size_per_gpu = len(batch)
            with measure_time() as timing:
                try:
                    self._stock._loglikelihood_tokens(requests, disable_tqdm=True)
                except torch.OutOfMemoryError:
                    return np.inf
            return timing.seconds / (len(batch) * max(map(len, batch)))

        costs = []
        for start in cumulative_tokens.searchsorted(
            np.multiply(_LENGTH_QUANTILES, cumulative_tokens[-1])
        ):
            max_size = _MAX_STOCK_BATCH_TOKENS // len(inputs[start])
            batches = [inputs[start : start + n] for n in _STOCK_BATCH_SIZES if n <= max_size]
            # Each runs twice, since the first pass of a shape may build a plan for its kernels.
            costs.append(min(time_per_token(batch) for batch in batches * 2))
        return statistics.mean(costs) * cumulative_tokens[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a data directory with the real datasets")
    parser.add_argument("--tokenizer", default="mistralai/Mistral-Nemo-Base-2407")
    parser.add_argument("--fork", help="a clone of the official fork, if it is not to be fetched")
    parser.add_argument("--models", nargs="+", choices=MEASUREMENTS, default=MEASUREMENTS)
    parser.add_argument("--skip", nargs="+", choices=MEASUREMENTS["llama-8b"], default=[])
    parser.add_argument("--device", default="cuda")
    options = parser.parse_args()
    start = time.perf_counter()
    device = torch.device(options.device)
    peak_rate = matrix_rate(device, torch.bfloat16)
    card = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    print(f"{card}, torch {torch.__version__}: {peak_rate / 1e12:.0f} TFLOP/s in a large product.")
    tokenizer = AutoTokenizer.from_pretrained(options.tokenizer)
    print_header("Model", "Measurement", "Result")
    with tempfile.TemporaryDirectory() as scratch_directory:
        data = Data(options.data, options.fork, Path(scratch_directory))
        for name in options.models:
            benchmark = ModelBenchmark(name, tokenizer, data, options.device, peak_rate)
            for measurement in MEASUREMENTS[name]:
                if measurement not in options.skip:
                    getattr(benchmark, f"measure_{measurement}")()
            del benchmark
            torch.compiler.reset()  # Compiled code refers to the weights.
            gc.collect()
            torch.cuda.empty_cache()
    print(f"\nThe benchmark took {(time.perf_counter() - start) / 60:.1f} min.")


if __name__ == "__main__":
    main()

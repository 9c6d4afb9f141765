"""Measures the time that a whole evaluation spends outside the model.

The backend returns at once. The reference is the CPU time of tokenizing each distinct token once,
with the tokenizer's plain `encode` on one core, measured on the same prompts during the same run.
Importing the libraries and loading the tokenizer are not counted.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

from lm_eval.api.model import TemplateLM
from lm_eval.evaluator import simple_evaluate
from transformers import AutoTokenizer

from benczechmark.api.running import run_options
from benczechmark.backends.base import (
    Capabilities,
    GenerationOptions,
    Pair,
    Prompt,
    Score,
    Workload,
)
from benczechmark.backends.completions import Completion, Completions
from benczechmark.backends.generic import GenericBackend
from benczechmark.backends.splicing import Tokens
from benczechmark.benchmarks.full_size import prompted
from benczechmark.benchmarks.tables import print_header, print_row
from benczechmark.evaluation.counting import distinct_tokens
from benczechmark.evaluation.evaluator import Evaluator
from benczechmark.evaluation.subjects import Subject
from benczechmark.harness import evaluator as harness_evaluator
from benczechmark.runs.model_cards import ModelCard

ROUTES = ("run", "lm_eval")
CALL_CHARACTERS = 250_000
"""The size of a call for an 8B model on a GPU."""
_BATCH_TOKENS = 16_384
_REFERENCE_STRIDE = 40  # One input in so many is tokenized for the reference.


@dataclass
class CpuSideMeasurement:
    cpu_seconds: float = 0.0
    """Of all threads of the process."""
    main_thread_seconds: float = 0.0
    """The part of `cpu_seconds` that further cores cannot take over."""
    wall_seconds: float = 0.0
    token_count: int = 0
    """Distinct input tokens, summed over the calls."""
    tokenizer_rate: float = 0.0
    """Tokens per CPU second of the plain `encode`."""

    @property
    def tokens_per_second(self) -> float:
        return self.token_count / self.wall_seconds

    @property
    def tokenizer_ratio(self) -> float:
        """`cpu_seconds` as a multiple of tokenizing each distinct token once."""
        return self.cpu_seconds * self.tokenizer_rate / self.token_count

    @contextmanager
    def add_elapsed_time(self, sign: int = 1) -> Iterator[None]:
        """Add the time of the `with` block, or subtract it if `sign` is -1."""
        cpu_start = time.process_time()
        thread_start = time.thread_time()
        wall_start = time.perf_counter()
        yield
        thread_seconds = time.thread_time() - thread_start
        # What other threads do during a subtracted block is still outside the model.
        self.cpu_seconds += time.process_time() - cpu_start if sign > 0 else -thread_seconds
        self.main_thread_seconds += sign * thread_seconds
        self.wall_seconds += sign * (time.perf_counter() - wall_start)


class _TokenizerOnlyLM(TemplateLM):
    max_length = 32_768

    def __init__(self, tokenizer: Any) -> None:
        super().__init__()
        self.tokenizer = tokenizer

    @property
    def eot_token_id(self) -> int:
        return self.tokenizer.eos_token_id

    def apply_chat_template(self, messages: list[dict[str, str]]) -> str:
        return self.tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True
        )

    def _reject_request(self, *_: Any, **__: Any) -> Any:
        raise NotImplementedError("InstantBackend answers all requests itself.")

    tok_encode = _loglikelihood_tokens = loglikelihood_rolling = generate_until = _reject_request


class InstantBackend(GenericBackend):
    """Returns placeholder results in batches, and subtracts its own time from `measurement`."""

    def __init__(self, tokenizer: Any, call_characters: int = CALL_CHARACTERS) -> None:
        super().__init__(_TokenizerOnlyLM(tokenizer), {}, Capabilities(logprobs=True))
        self.measurement = CpuSideMeasurement()
        self._call_characters = call_characters
        self._reference_token_count = 0
        self._reference_seconds = 0.0
        for has_bos in (False, True):
            self.encoder(has_bos)  # Copying the tokenizer is part of loading it.

    @property
    def workload(self) -> Workload:
        return Workload(self._call_characters, 512)

    def score(self, pairs: Sequence[Pair]) -> Iterator[dict[int, Score]]:
        with self.measurement.add_elapsed_time(-1):
            batches = self._split_batches([context + answer[:-1] for context, answer in pairs])
            scores = [
                (-1.0 - hash((*context[-12:], *answer)) % 997 / 100, False)
                for context, answer in pairs
            ]
            return iter([{index: scores[index] for index in batch} for batch in batches])

    def generate(
        self, prompts: Sequence[Prompt], options: GenerationOptions, is_chat: bool = False
    ) -> Completions:
        with self.measurement.add_elapsed_time(-1):
            batches = self._split_batches([prompt.tokens or [] for prompt in prompts])
            return iter([dict.fromkeys(batch, Completion(" Praha")) for batch in batches])

    generate_verbatim = generate

    def _split_batches(self, inputs: list[Tokens]) -> list[range]:
        """Count the tokens of `inputs`, and return their indices in batches of a GPU's size."""
        if not inputs:
            return []
        token_count = distinct_tokens(inputs)
        self.measurement.token_count += token_count
        self._measure_tokenizer(inputs[::_REFERENCE_STRIDE][:16])
        size = max(len(inputs) * _BATCH_TOKENS // token_count, 1)
        indices = range(len(inputs))
        return [indices[start : start + size] for start in indices[::size]]

    def _measure_tokenizer(self, inputs: list[Tokens]) -> None:
        tokenizer = self.tokenizer.backend_tokenizer
        texts = [tokenizer.decode(tokens) for tokens in inputs]
        start_time = time.thread_time()
        for text in texts:
            self._reference_token_count += len(tokenizer.encode(text, add_special_tokens=False).ids)
        self._reference_seconds += time.thread_time() - start_time
        self.measurement.tokenizer_rate = self._reference_token_count / self._reference_seconds


def measure_cpu_side(
    tokenizer: Any,
    task_names: Sequence[str],
    data: Path | str,
    route: str = "run",
    limit: int | None = None,
    call_characters: int = CALL_CHARACTERS,
    **options: Any,
) -> CpuSideMeasurement:
    """Evaluate `task_names` through `route`, from loading `data` to the final scores.

    `options` are those of a run, such as `official=True`, `fork` and `effort`.
    """
    backend = InstantBackend(tokenizer, call_characters)
    options = {"data": str(data), **options}
    with tempfile.TemporaryDirectory() as directory, backend.measurement.add_elapsed_time():
        if route == "run":
            evaluator = Evaluator(run_options(task_names, options | {"limit": limit}))
            subject = Subject("instant", lambda: backend)
            run = evaluator.open(Path(directory))
            if failures := evaluator.evaluate(subject, run, None, ModelCard()).failures:
                raise RuntimeError(f"Tasks failed: {failures}")
        else:
            with patch.object(harness_evaluator, "wrap", lambda *_: backend):
                simple_evaluate(backend.lm, tasks=[*task_names], limit=limit, metadata=options)
    return backend.measurement


def get_task_sets() -> dict[str, list[str]]:
    return {
        "choice": [spec.name for spec in prompted() if spec.has_choices],
        "generation": [spec.name for spec in prompted() if not spec.has_choices],
    }


def main() -> None:
    task_sets = get_task_sets()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tokenizer", help="a tokenizer's name or directory")
    parser.add_argument("data", type=Path, help="a data directory, as full_size.py writes it")
    parser.add_argument("--routes", nargs="+", choices=ROUTES, default=ROUTES)
    parser.add_argument(
        "--tasks", nargs="+", default=[*task_sets], help="choice, generation or names with commas"
    )
    parser.add_argument("--limit", type=int, help="rows per task; all rows are still loaded")
    parser.add_argument("--fork", help="measure --official, with this clone of the fork")
    parser.add_argument("--effort", default="full")
    arguments = parser.parse_args()
    options = {"official": True, "fork": arguments.fork} if arguments.fork else {}
    tokenizer = AutoTokenizer.from_pretrained(arguments.tokenizer)
    print_header(
        *("Tasks", "Route", "Distinct tokens", "CPU s", "Main thread s", "Wall s"),
        *("Tokens/s", "Tokenizer's tokens/s", "CPU / tokenizing once"),
    )
    for task_set in arguments.tasks:
        for route in arguments.routes:
            measurement = measure_cpu_side(
                tokenizer,
                task_sets.get(task_set) or task_set.split(","),
                arguments.data,
                route,
                arguments.limit,
                effort=arguments.effort,
                **options,
            )
            print_row(
                task_set,
                route,
                f"{measurement.token_count:,}",
                f"{measurement.cpu_seconds:.1f}",
                f"{measurement.main_thread_seconds:.1f}",
                f"{measurement.wall_seconds:.1f}",
                f"{measurement.tokens_per_second:,.0f}",
                f"{measurement.tokenizer_rate:,.0f}",
                f"{measurement.tokenizer_ratio:.2f}",
            )


if __name__ == "__main__":
    main()

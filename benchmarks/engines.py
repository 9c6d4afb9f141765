"""Scores the same choices with lm-eval's requests and with ours on one vLLM, and with hf-prefix."""

import argparse
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import requests
import torch
from transformers import AutoTokenizer

from benczechmark.backends.base import Backend, Pair, Score
from benczechmark.backends.generic import GenericBackend
from benczechmark.catalogue.arguments import parse_arguments
from benczechmark.catalogue.index import catalogue
from benczechmark.catalogue.settings import Settings
from benczechmark.evaluation.computing import fit
from benczechmark.evaluation.loading import prepare
from benczechmark.evaluation.models import load_backend

from .scoring import SHAPES, SMALL_MODEL, load_module
from .tables import print_header, print_row

TASKS = ["sentiment_fb", "ctkfacts_nli", "grammarerrorcorrection", "klokan_qa"]
_CPU_ARGUMENTS = {"enforce_eager": True, "kv_cache_memory_bytes": 1 << 30, "max_model_len": 4096}
_GPU_ARGUMENTS = {"gpu_memory_utilization": 0.5}

TokenCounter = Callable[[], float]
"""Returns the number of tokens that the engine has computed so far."""


class Measurement(NamedTuple):
    seconds: float
    cpu_seconds: float
    token_count: float
    mean_logprobs: list[float]


def get_cpu_seconds() -> float:
    """Return the CPU time of this process and its descendants, which include vLLM's workers."""
    process = psutil.Process()
    return sum(sum(p.cpu_times()[:2]) for p in (process, *process.children(recursive=True)))


def measure_scoring(
    score: Callable[[list[Pair]], Iterator[dict[int, Score]]],
    pairs: list[Pair],
    count_tokens: TokenCounter,
) -> Measurement:
    start_tokens = count_tokens()
    start_cpu = get_cpu_seconds()
    start = time.perf_counter()
    totals = {index: total for batch in score(pairs) for index, (total, _) in batch.items()}
    return Measurement(
        time.perf_counter() - start,
        get_cpu_seconds() - start_cpu,
        count_tokens() - start_tokens,
        [totals[index] / len(tokens) for index, (_, tokens) in enumerate(pairs)],
    )


def attach_token_counter(engine: Any) -> TokenCounter:
    """Wrap `engine.generate`. The last output token of a request is never an input."""
    generate = engine.generate
    counts = []

    def generate_and_count(*args: Any, **kwargs: Any) -> list[Any]:
        outputs = generate(*args, **kwargs)
        for output in outputs:
            prefill_count = len(output.prompt_token_ids) - output.num_cached_tokens
            counts.append(prefill_count + len(output.outputs[0].token_ids) - 1)
        return outputs

    engine.generate = generate_and_count
    return lambda: sum(counts)


def count_served_tokens(url: str) -> float:
    metrics = requests.get(url.removesuffix("/v1/completions") + "/metrics", timeout=60).text
    totals: Counter[str] = Counter()
    for name, value in re.findall(r"(?m)^vllm:(\w+)_total\{.*\} (\S+)$", metrics):
        totals[name] += int(float(value))
    prefill_count = totals["prompt_tokens"] - totals["prompt_tokens_cached"]
    return prefill_count + totals["generation_tokens"] - totals["request_success"]


@contextmanager
def start_server(model: str, arguments: Mapping[str, Any]) -> Iterator[str]:
    """Run `vllm serve` on loopback, and yield its completions URL."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    flags = [f"--{k.replace('_', '-')}={v}".removesuffix("=True") for k, v in arguments.items()]
    command = [sys.executable, "-m", "vllm.entrypoints.cli.main", "serve", model, *flags]
    address = ["--host=127.0.0.1", f"--port={port}"]
    with subprocess.Popen([*command, *address], stdout=sys.stderr) as server:
        try:
            while server.poll() is None:
                with suppress(requests.RequestException):
                    if requests.get(f"http://127.0.0.1:{port}/health", timeout=60).ok:
                        break
                time.sleep(1)
            else:
                raise RuntimeError(f"vllm serve exited with status {server.returncode}")
            yield f"http://127.0.0.1:{port}/v1/completions"
        finally:
            server.terminate()


def compare_requests(
    vllm: GenericBackend,
    prefix: Backend | None,
    rows: list[list[Pair]],
    baseline_stride: int,
    count_tokens: TokenCounter,
) -> list[str]:
    """Return the table cells of a task. The baseline's costs are scaled to all `rows` by tokens."""
    pairs = [pair for row in rows for pair in row]
    row_indices = [index for index, row in enumerate(rows) for _ in row]
    sample = [i for i, row_index in enumerate(row_indices) if row_index % baseline_stride == 0]
    lengths = [len(context) + len(tokens) for context, tokens in pairs]
    scale = sum(lengths) / sum(lengths[index] for index in sample)
    # Our requests run first, on a cold cache. lm-eval's requests never read it.
    ours = measure_scoring(vllm.score, pairs, count_tokens)
    baseline = measure_scoring(
        partial(GenericBackend.score, vllm), [pairs[index] for index in sample], count_tokens
    )
    errors = [
        ours.mean_logprobs[i] - v for i, v in zip(sample, baseline.mean_logprobs, strict=True)
    ]
    cells = [
        f"{scale * before:.{digits}f} / {after:.{digits}f} = {scale * before / after:.1f}×"
        for before, after, digits in zip(baseline[:3], ours[:3], (1, 1, 0), strict=True)
    ]
    if prefix:
        local = measure_scoring(prefix.score, pairs, count_tokens)
        errors += [a - b for a, b in zip(ours.mean_logprobs, local.mean_logprobs, strict=True)]
        cells.append(f"{local.seconds:.1f}")
    return [*cells, f"{max(map(abs, errors)):.0e}"]


def parse_options(has_gpu: bool) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a data directory with the real datasets")
    parser.add_argument("--model", default="llama-8b" if has_gpu else SMALL_MODEL)
    parser.add_argument("--dtype", default="bfloat16" if has_gpu else "float32")
    parser.add_argument("--tasks", nargs="+", default=TASKS)
    parser.add_argument("--rows", type=int, default=512 if has_gpu else 16)
    parser.add_argument(
        "--baseline-stride",
        type=int,
        default=1,
        metavar="N",
        help="send lm-eval's requests for every Nth row only, and scale their costs by tokens",
    )
    parser.add_argument("--vllm", default="", help="engine arguments, such as block_size=128")
    parser.add_argument("--no-hf-prefix", action="store_true", help="measure vLLM only")
    route = parser.add_mutually_exclusive_group()
    route.add_argument("--serve", action="store_true", help="start a vLLM server on loopback")
    route.add_argument("--url", help="of a running vLLM server, whose CPU time is not counted")
    return parser.parse_args()


def main() -> None:
    has_gpu = torch.cuda.is_available()
    options = parse_options(has_gpu)
    precision = {"dtype": options.dtype}
    overrides = parse_arguments(options.vllm, "--vllm")
    arguments = (_GPU_ARGUMENTS if has_gpu else _CPU_ARGUMENTS) | overrides | precision
    with ExitStack() as stack:
        model = options.model
        if model in SHAPES:
            directory = stack.enter_context(tempfile.TemporaryDirectory())
            load_module(model, "cpu", getattr(torch, options.dtype)).save_pretrained(directory)
            AutoTokenizer.from_pretrained(SMALL_MODEL).save_pretrained(directory)
            model = directory
        url = stack.enter_context(start_server(model, arguments)) if options.serve else options.url
        count_tokens: TokenCounter
        if url:
            client = {"base_url": url, "batch_size": 16, "timeout": 3600}
            vllm = load_backend(None, model, client | (overrides if options.url else {}))
            count_tokens = partial(count_served_tokens, url)
        else:
            vllm = load_backend("vllm", model, arguments)
            count_tokens = attach_token_counter(vllm.lm.model)
        assert isinstance(vllm, GenericBackend)
        prefix = None if options.no_hf_prefix else load_backend("hf-prefix", model, precision)
        for backend in filter(None, (vllm, prefix)):
            backend.check(needs_logprobs=True)
            list(backend.score([(list(range(200)), [1, 2])]))
        print(f"\n{vllm.route}; {options.dtype}; {options.rows} rows; lm-eval's requests / ours.")
        print_header(
            *("Task", "Seconds", "CPU seconds", "Computed tokens"),
            *(["hf-prefix, s"] if prefix else []),
            "Largest difference",
        )
        for name in options.tasks:
            spec = catalogue().tasks[f"benczechmark_{name}"]
            (task,) = prepare([(spec, Settings())], str(options.data))
            prompts = fit(vllm, task, 0, list(range(min(options.rows, len(task.examples)))))
            rows = [prompt.pairs for prompt in prompts]
            print_row(
                name, *compare_requests(vllm, prefix, rows, options.baseline_stride, count_tokens)
            )


if __name__ == "__main__":
    main()

"""A real vLLM against `hf-prefix`, where one is installed. `docs/engines.md` says how."""

import subprocess
import sys
from importlib.util import find_spec

import pytest
import requests

from support.data import assert_same_rows, printed_rows
from support.models import save_model
from support.slurm import background, call, free_port, wait_for

pytestmark = pytest.mark.skipif(not find_spec("vllm"), reason="vLLM is not installed")

NAMES = ",".join(
    f"benczechmark_{n}" for n in ("agree", "sentiment_fb", "hellaswag", "cs_ner", "essay")
)
TASKS = (f"--tasks={NAMES}", "--data=sample", "--limit=4")
SETTINGS = "dtype=float32,enforce_eager=True,kv_cache_memory_bytes=268435456"
FLAGS = [f"--{pair.replace('_', '-')}".removesuffix("=True") for pair in SETTINGS.split(",")]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """With heads of a size that vLLM has kernels for, and a penalty that must not apply."""
    from transformers import GenerationConfig

    sizes = {"hidden_size": 128, "head_dim": 32, "initializer_range": 0.08}
    folder = save_model(tmp_path_factory.mktemp("model"), 0, **sizes)
    GenerationConfig(eos_token_id=2, repetition_penalty=3.0).save_pretrained(folder)
    return folder


@pytest.fixture
def assert_same(cli, model, tmp_path):
    def assert_same(folder):
        cli("run", model, *TASKS, "--out", tmp_path / "expected")
        both = [printed_rows(cli, path) for path in (folder, tmp_path / "expected")]
        for row in both[0] + both[1]:  # The server holds back half a character at an answer's end.
            row["answer"] = row.get("answer", "").rstrip("\ufffd ")
        assert_same_rows(*both, 1e-3)

    return assert_same


def run(*command):
    done = subprocess.run(
        [sys.executable, "-m", *map(str, command)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout + done.stderr


def lm_eval(kind, arguments, out):
    options = ("--tasks", NAMES, "--limit=4", "--log_samples", "--output_path", out)
    return run("lm_eval", "--model", kind, "--model_args", f"{arguments},data=sample", *options)


@pytest.mark.parametrize("copies", [1, 2])
def test_run_in_this_process(model, tmp_path, assert_same, copies):
    arguments = f"--model-args={SETTINGS},data_parallel_size={copies}"
    said = run(
        "benczechmark", "run", model, *TASKS, "--backend=vllm", arguments, "--out", tmp_path / "run"
    )
    assert "vLLM, with its prefix cache." in said
    assert 1 <= said.count("Loading weights took") <= copies
    assert_same(tmp_path / "run")


def test_lm_eval_in_this_process(model, tmp_path, assert_same):
    said = lm_eval("vllm", f"pretrained={model},{SETTINGS}", tmp_path / "logs")
    assert "vLLM, with its prefix cache." in said
    assert_same(tmp_path / "logs")


def test_run_and_lm_eval_over_http(cli, model, tmp_path, assert_same):
    port = free_port()
    serve = [
        "-m",
        "vllm.entrypoints.cli.main",
        "serve",
        model,
        "--host=127.0.0.1",
        f"--port={port}",
    ]

    def is_up():
        assert server.poll() is None
        try:
            return requests.get(f"http://127.0.0.1:{port}/health").ok
        except requests.ConnectionError:
            return False

    with background(sys.executable, *serve, *FLAGS, log=tmp_path / "log") as server:
        wait_for(is_up, 600)
        address = f"base_url=http://127.0.0.1:{port}/v1/completions"
        said = cli("run", model, *TASKS, "--model-args", address, "--out", tmp_path / "run").err
        assert "vLLM's server, with its prefix cache." in said
        lm_eval(
            "local-completions", f"model={model},tokenizer={model},{address}", tmp_path / "logs"
        )
    assert_same(tmp_path / "run")
    assert_same(tmp_path / "logs")


def test_a_slurm_job_serves_the_model(cluster, cli, model, tmp_path, assert_same):
    out, options = tmp_path / "out", ("--serve", "--gpus=0", "--cpus=2")
    cli("slurm", model, *TASKS, *options, f"--model-args={SETTINGS}", "--out", out)
    wait_for(lambda: not call("squeue", "-h"), 900)
    (log,) = out.glob("slurm/*-0.log")
    assert "vLLM's server, with its prefix cache." in log.read_text(), log.read_text()[-5000:]
    assert_same(next(out.glob("*/run.json")).parent)
    assert not call("pgrep", "-f", "VLLM::")

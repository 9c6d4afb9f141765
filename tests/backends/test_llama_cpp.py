"""GGUF files behind a real `llama-server` and a real Ollama."""

import os
import shutil
import subprocess

import pytest
import requests

from support.data import printed_rows
from support.gguf_files import save_gguf
from support.models import save_talker
from support.slurm import background, free_port, wait_for

TASKS = ("--tasks=history_ir,cs_ner", "--data=sample", "--limit=2")


@pytest.fixture
def talker(tmp_path):
    folder = save_talker(tmp_path / "talker", ["Nejspíš A.\n", "Odpověď: B"])
    save_gguf(tmp_path / "talker.gguf", folder)
    return folder


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def is_up(address):
    try:
        return requests.get(address, timeout=5).ok
    except requests.ConnectionError:
        return False


def answers(cli, folder):
    return [(row["answer"], row.get("chosen")) for row in printed_rows(cli, folder)]


def test_llama_server_gives_the_local_answers(cli, talker, tmp_path):
    address = f"http://127.0.0.1:{(port := free_port())}"
    options = ("-m", tmp_path / "talker.gguf", "--port", port, "-c", 1024, "-np", 2, "-t", 1)
    with background(program("llama-server"), *options, log=tmp_path / "log") as server:
        wait_for(lambda: server.poll() is not None or is_up(f"{address}/health"))
        served = (
            "--backend=llama-server",
            f"--model-args=base_url={address}/v1/chat/completions,max_retries=2",
        )
        output = cli("run", "talker", *TASKS, *served, "--out", tmp_path / "served")
    assert "llama.cpp's server" in output.err and "from a cache" in output.out
    assert "Dropped shots" in output.out  # A slot has 512 tokens.
    cli("run", talker, *TASKS, "--generate", "--out", tmp_path / "local")
    assert answers(cli, tmp_path / "served") == answers(cli, tmp_path / "local")
    assert ("B", None) in answers(cli, tmp_path / "local")


def test_ollama_drops_no_turn_unseen(cli, talker, tmp_path):
    address = f"http://127.0.0.1:{free_port()}"
    own = {"OLLAMA_HOST": address, "HOME": str(tmp_path), "OLLAMA_NO_CLOUD": "1"}
    (tmp_path / "Modelfile").write_text(
        'FROM talker.gguf\nTEMPLATE "{{ range .Messages }}[{{ .Role }}] {{ .Content }}{{ end }}:"\n'
    )
    with background(program("ollama"), "serve", log=tmp_path / "log", env=os.environ | own):
        wait_for(lambda: is_up(address))
        subprocess.run(
            ["ollama", "create", "talker"], cwd=tmp_path, env=os.environ | own, check=True
        )
        served = f"--model-args=base_url={address}/v1/chat/completions,max_retries=2"
        whole = cli("run", "talker", *TASKS, served, "--out", tmp_path / "whole")
        short = cli(
            "run", "talker", *TASKS, f"{served},max_length=512", "--out", tmp_path / "short"
        )
    assert "through Ollama" in whole.err and "Dropped shots" not in whole.out
    assert "Dropped shots" in short.out
    assert answers(cli, tmp_path / "whole") == answers(cli, tmp_path / "short")
    assert ("B", None) in answers(cli, tmp_path / "whole")

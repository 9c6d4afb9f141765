"""The endpoint route, against a real server: `transformers serve`."""

import os
import socket
import sys
from pathlib import Path

from support.data import assert_same_rows, printed_rows
from support.slurm import background, free_port, wait_for


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def test_a_served_model_gives_the_local_answers(cli, model, tmp_path):
    port, program = free_port(), Path(sys.executable).with_name("transformers")
    serve = (program, "serve", model, "--host=127.0.0.1", f"--port={port}", "--device=cpu")
    # This server takes text alone, and returns no log-probabilities.
    address = f"base_url=http://127.0.0.1:{port}/v1/completions,max_retries=1"

    def run(task, folder, *options, status=0):
        common = ("--data=sample", "--limit=3", f"--tasks=benczechmark_{task}")
        return cli("run", model, *common, "--out", tmp_path / folder, *options, status=status)

    with background(*serve, log=tmp_path / "log", env=os.environ | {"HF_HUB_OFFLINE": "1"}):
        wait_for(lambda: listens(port))
        served = ("--backend=local-completions", "--model-args")
        run("cs_ner", "served", *served, f"{address},tokenized_requests=False")
        assert "server failed (status 400" in run("snli", "refused", *served, address, status=1).err
        text = f"{address},tokenized_requests=False"
        assert "sent as tokens" in run("snli", "refused", *served, text, status=1).err
        chat = ("--model-args", address.replace("/v1/", "/v1/chat/"))
        meeting = ("run", model, "--tasks=elitr_conv_test2_mt", "--data=sample", "--limit=2")
        short = "--gen-kwargs=max_gen_toks=5"
        cli(*meeting, short, *chat, "--out", tmp_path / "chat")
        run("snli", "in-text", short, *chat)
        # A random model's verdicts cannot be read.
        assert "gave no verdict" in cli("judge", tmp_path / "chat", model, short, *chat).out
    cli(*meeting, short, "--out", tmp_path / "template")
    assert_same_rows(*(printed_rows(cli, tmp_path / name) for name in ("chat", "template")))
    run("snli", "generated", short, "--generate")
    assert_same_rows(*(printed_rows(cli, tmp_path / name) for name in ("in-text", "generated")))
    run("cs_ner", "local")
    rows = [printed_rows(cli, tmp_path / name) for name in ("served", "local")]
    assert any(row["answer"] for row in rows[0])
    assert_same_rows(*rows)

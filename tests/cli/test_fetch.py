import json
import os
import subprocess
import sys

import pytest

from benczechmark.catalogue import fork_files
from benczechmark.utils.checksums import digest
from support.data import questions, split_path, task
from support.hub import get_hub_environment, hub
from support.servers import serve

TRIVIA, NATURAL = "benczechmark_cs_triviaQA", "benczechmark_cs_naturalquestions"
SCRIPT = b"raise SystemExit('the loading script was run')"
# Runs the command, and ends the process at any attempt to look up or reach a host.
OFFLINE = """
import os, sys
def watch(event, details):
    if event in ("socket.connect", "socket.getaddrinfo"):
        print("connection attempt", details, file=sys.stderr, flush=True)
        os._exit(99)
sys.addaudithook(watch)
from benczechmark.cli.main import main
sys.exit(main())
"""


def lines(rows):
    return "\n".join(map(json.dumps, rows)).encode()


@pytest.fixture
def fetch(tmp_path, model):
    """Starts `fetch` against a hub with one good dataset, a flaky one, a gated one and a model."""
    answer = hub(
        {
            ("CZLC/cs_triviaqa", "main"): {"test.jsonl": lines(questions(12))},
            ("CZLC/CNC_KSK", "main"): {"test.jsonl": lines([{"text": "Ahoj."}])},
            ("CZLC/CNC_Dialekt", "main"): {"CNC_Dialekt.py": SCRIPT},
            ("org/tiny", "main"): {path.name: path.read_bytes() for path in model.iterdir()},
        }
    )
    asked = []

    def respond(path, body):
        asked.append(path)
        if "cs_snli" in path:
            return 403, {}, {"X-Error-Code": "GatedRepo"}
        if "CNC_KSK" in path and sum("CNC_KSK" in one for one in asked) == 1:
            return 503, {}
        return answer(path, body)

    with serve(respond) as address:

        def start(*options):
            env = get_hub_environment(address, tmp_path / "home")
            program = [sys.executable, "-m", "benczechmark", "fetch", f"--data={tmp_path / 'data'}"]
            return subprocess.Popen(
                [*program, *options], env=os.environ | env, stderr=subprocess.PIPE, text=True
            )

        start.asked = asked
        yield start


def finish(process, status=0):
    error = process.communicate()[1]
    assert process.returncode == status and "Traceback" not in error, error
    return error


def test_after_a_fetch_a_run_makes_no_connection(fetch, cli, tmp_path):
    data = tmp_path / "data"
    for process in [fetch(f"--tasks={TRIVIA}", "--model=org/tiny") for _ in range(3)]:
        finish(process)
    receipt = json.loads((data / "CZLC__cs_triviaqa/test.fetched.json").read_text())
    assert len(receipt["revision"]) == 40 and len(receipt["sha256"]["test.jsonl"]) == 64
    before = len(fetch.asked)
    assert finish(fetch(f"--tasks={TRIVIA}", "--model=org/tiny")).count("already there") == 2
    assert len(fetch.asked) == before

    def run(tasks, status):
        options = [f"--data={data}", f"--tasks={tasks}", "--limit=1", f"--out={tmp_path / 'run'}"]
        program = [sys.executable, "-c", OFFLINE, "run", "org/tiny", *options]
        return finish(subprocess.Popen(program, stderr=subprocess.PIPE, text=True), status)

    error = run(f"{TRIVIA},{NATURAL}", status=1)
    assert (
        "1 of 2 tasks" in error and f"benczechmark fetch --data {data} --tasks {NATURAL}" in error
    )
    run(TRIVIA, status=0)
    info = json.loads((tmp_path / "run" / TRIVIA / "task.json").read_text())
    assert info["signature"]["model"]["pretrained"].startswith("org/tiny@")

    verify = ("fetch", "--verify", "--data", data, "--tasks", TRIVIA)
    assert "1 tasks and 1 models is in order" in cli(*verify).out
    next(data.glob("models/**/model.safetensors")).write_bytes(b"damaged")
    assert "fails its checksum" in cli(*verify, status=1).err


def test_every_failure_is_reported_at_the_end_and_the_rest_is_kept(fetch, tmp_path):
    names = "benczechmark_snli,benczechmark_dialect,benczechmark_correspondence,benczechmark_essay"
    report = finish(fetch(f"--tasks={names}"), status=1).partition("3 of 4 sources failed")[2]
    assert "Accept its terms at https://huggingface.co/datasets/CZLC/cs_snli" in report
    assert "benczechmark_dialect" in report and "benczechmark_essay" in report
    assert "was run" not in report and sum("cs_snli" in path for path in fetch.asked) == 1
    assert task("correspondence", tmp_path / "data").examples[0].text == "Ahoj."


def test_a_script_is_never_run_and_a_changed_file_is_noticed(fetch, cli, tmp_path):
    data = tmp_path / "data"
    finish(fetch(f"--tasks={TRIVIA}"))
    split_path(data, "cs_triviaQA", "cs_triviaqa.py").write_bytes(SCRIPT)
    assert len(task("cs_triviaQA", data).examples) == 12
    path = split_path(data, "cs_triviaQA")
    path.write_bytes(changed := path.read_bytes().replace(b"a7", b"a8"))
    for command in (["run", "never-loaded"], ["fetch", "--verify"], ["fetch"]):
        error = cli(*command, "--data", data, "--tasks", TRIVIA, status=1).err
        assert f"{TRIVIA}: {path} fails its checksum" in error
    assert path.read_bytes() == changed


def test_official_prompts_are_kept_in_the_data_folder(cli, fork, tmp_path, monkeypatch):
    split_path(tmp_path, "cs_triviaQA").write_bytes(lines(questions(12)))
    command = ("fetch", "--data", tmp_path, "--tasks", TRIVIA, "--fork", fork)
    assert "not those of its commit" in cli(*command, status=1).err
    monkeypatch.setattr(fork_files, "CHECKSUM", digest(fork_files.read_clone(fork)))
    monkeypatch.setattr(fork_files, "download", lambda: pytest.fail("it went online"))
    cli(*command)
    assert task("cs_triviaQA", tmp_path, official=True).spec.fork == fork_files.CHECKSUM

"""Interruptions, several jobs on one folder, and what `status` and `merge` make of them."""

import resource
import signal
import subprocess
import sys
from dataclasses import replace

import msgspec
import pytest

from benczechmark.backends.base import Workload
from benczechmark.backends.generic import GenericBackend
from benczechmark.backends.local import LocalBackend
from benczechmark.backends.selection import wrap
from benczechmark.evaluation import runner
from benczechmark.evaluation.planner import Planner
from benczechmark.evaluation.task import PreparedTask
from benczechmark.runs.folder import RunFolder
from benczechmark.utils.errors import UserError
from support.data import assert_same_rows, printed_rows, questions, task, write_rows
from support.models import Scripted, trained_tokenizer
from support.slurm import wait_for


def test_any_interruption_leaves_the_numbers_as_they_would_be(cli, model, tmp_path):
    write_rows(tmp_path, "cs_triviaQA", questions(1000))
    command = ["run", str(model), "--tasks=benczechmark_cs_triviaQA", f"--data={tmp_path}", "--out"]
    program = [sys.executable, "-m", "benczechmark", *command, tmp_path / "run"]

    def full_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (25_000, 25_000))

    full = subprocess.run(program, capture_output=True, text=True, preexec_fn=full_disk)
    assert (
        full.returncode == 1 and "File too large" in full.stderr and "Traceback" not in full.stderr
    )

    def written():
        return sum(path.stat().st_size for path in tmp_path.glob("run/*/rows-*"))

    for sent, status in [(signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, -15)]:
        before = written()
        # A test runner in the background ignores SIGINT, and its children would too.
        heed = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
        with subprocess.Popen(
            program, stderr=subprocess.PIPE, text=True, preexec_fn=heed
        ) as process:
            wait_for(lambda before=before: written() > before)
            process.send_signal(signal.SIGSTOP)
            assert "1 running" in cli("status", tmp_path / "run").out
            process.send_signal(sent)
            process.send_signal(signal.SIGCONT)
            assert "Traceback" not in process.communicate()[1] and process.returncode == status
        assert "1 unfinished" in cli("status", tmp_path / "run").out
    cli(*command, tmp_path / "run")
    cli(*command, tmp_path / "straight")
    assert_same_rows(printed_rows(cli, tmp_path / "run"), printed_rows(cli, tmp_path / "straight"))
    cli("merge", tmp_path / "run")


@pytest.fixture
def essays(tmp_path):
    write_rows(tmp_path, "essay", [{"text": f"Dva a dva jsou čtyři {n}"} for n in range(10)])
    return task("essay", tmp_path)


def work(tasks, folder, share=(0, 1), rank=0, processes=1, limit=None, lm=None, **arguments):
    lm = lm or Scripted(trained_tokenizer())
    lm._rank, lm._world_size = rank, processes
    return runner.run(
        wrap(lm, arguments), Planner(tasks, limit, share[1]), RunFolder(folder), "m", share[0]
    )


def test_a_cut_off_job_goes_on_with_another_number_of_processes(cli, essays, tmp_path, monkeypatch):
    monkeypatch.setattr(GenericBackend, "workload", Workload(1, 1))
    monkeypatch.setattr(LocalBackend, "workload", Workload(1, 1))
    work([essays], tmp_path / "straight")
    work([essays], tmp_path / "run")
    (path,) = tmp_path.glob("run/*/rows-*")
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines[:6]) + lines[6][:25])
    assert [work([essays], tmp_path / "run", rank=r, processes=2).computed for r in (0, 1)] == [
        2,
        2,
    ]
    assert work([essays], tmp_path / "run").computed == 0
    assert printed_rows(cli, tmp_path / "run") == printed_rows(cli, tmp_path / "straight")


def test_two_nodes_of_two_processes_do_each_row_once(cli, essays, tmp_path, monkeypatch):
    monkeypatch.setattr(GenericBackend, "workload", Workload(1, 1))
    monkeypatch.setattr(LocalBackend, "workload", Workload(1, 1))
    run = tmp_path / "run"
    for node, rank in [(0, 0), (0, 1), (1, 0)]:
        work([essays], run, (node, 2), rank, processes=2, limit=8)
    assert "missing in benczechmark_essay (doc_id 5, 7)" in cli("merge", run, status=1).err
    work([essays], run, (1, 2), 1, processes=2, limit=8)
    assert "essay" in cli("merge", run).out
    assert [row["doc_id"] for row in printed_rows(cli, run)] == list(range(8))

    line = next(run.glob("*/rows-*")).read_text().splitlines(keepends=True)[0]
    copy = run / "benczechmark_essay/rows-z.jsonl"
    copy.write_text(line)
    assert f"second time in {copy}" in cli("merge", run, status=1).err
    assert len(printed_rows(cli, run)) == 8
    before = printed_rows(cli, run)
    copy.write_text(line.replace("[-", "[-1"))
    assert printed_rows(cli, run) == before


def test_no_result_answers_for_another_model_or_prompt(tmp_path):
    snli, run = task("snli"), tmp_path / "run"
    work([snli], run, model="a")
    other = Scripted(trained_tokenizer(), logprob=-2.0)
    with pytest.raises(UserError, match=r"model \(a@main and b@main\)"):
        work([snli], run, lm=other, model="b")
    (task_score,) = work([snli], tmp_path / "b", lm=other, model="b").task_scores
    assert task_score.rows[0].mean_logprobs == [-2, -2, -2]

    reordered = msgspec.structs.replace(snli.spec, prompts=snli.spec.prompts[::-1])
    changed = {
        "prompts": PreparedTask(replace(snli.data, spec=reordered), snli.settings),
        "seed": task("snli", seed=1),
        "length": task("snli", length=500),
    }
    for name, prepared in changed.items():
        with pytest.raises(UserError, match=f"{name} \\("):
            work([prepared], run, model="a")


def test_slow_calls_get_smaller(essays, tmp_path, monkeypatch):
    monkeypatch.setattr(GenericBackend, "leaves_cpu_idle", False)
    monkeypatch.setattr(runner, "SLOW_CALL", 1e-9)
    lm, sizes = Scripted(trained_tokenizer()), []
    lm._loglikelihood_tokens = lambda asked: (
        sizes.append(len(asked)) or [(-1.0, False)] * len(asked)
    )
    work([task("hellaswag"), essays], tmp_path / "run", lm=lm)
    assert sizes == [48] + [1] * 10


def test_status_shows_a_failure_until_it_is_mended_and_never_a_key(cli, essays, tmp_path):
    def refuse(_):
        raise ConnectionError("401 for https://me:heslo@host/?key=sk-tajne")

    lm = Scripted(trained_tokenizer())
    lm._loglikelihood_tokens = refuse
    work([essays, task("cs_ner")], tmp_path / "run", lm=lm, api_key="sk-tajne")
    output = cli("status", tmp_path / "run", status=1).out
    assert "1 done, 1 failed" in output and "ConnectionError: 401" in output
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("run/**/*") if path.is_file())
    assert b"tajne" not in stored and b"heslo" not in stored
    work([essays], tmp_path / "run")
    assert "2 done" in cli("status", tmp_path / "run").out

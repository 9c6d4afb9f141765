"""Faults of a model's server lose nothing, and are never taken for answers."""

import itertools
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import pytest

from benczechmark.backends.servers import client as servers
from support.data import named, printed_rows
from support.servers import chat, last_turn, message

TASK = "seacrowd_qasina"


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(servers, "_FIRST_WAIT", 0.001)

    def run(arguments, status=0):
        options = ("--tasks", TASK, "--data=sample", "--out", tmp_path / "run")
        return cli("run", "m", *options, "--model-args", arguments, status=status)

    run.rows = lambda: printed_rows(cli, tmp_path / "run")
    return run


def test_passing_faults_are_waited_out(run):
    def slow(_):
        time.sleep(1.5)
        return "late"

    faults = [
        (429, {}, {"Retry-After": "0"}),
        (503, b"busy"),
        (200, b"<html>"),
        (200, {"error": "x"}),
    ]
    replies = itertools.chain([lambda _, f=fault: f for fault in faults], [slow])
    with chat(lambda request: next(replies, last_turn)(request)) as (address, asked):
        run(f"{address},timeout=1")
    questions = [example.question(0) for example in named(TASK).examples]
    assert [row["answer"] for row in run.rows()] == questions and len(asked) == len(questions) + 5


def test_answers_before_and_beside_a_lasting_fault_are_kept(run):
    questions = [example.question(0) for example in named(TASK).examples]
    together = threading.Barrier(3)

    def reply(request):
        together.wait(10) if last_turn(request) in questions[:3] else None
        return (404, {"error": "gone"}) if last_turn(request) == questions[1] else "fine"

    with chat(reply) as (address, first):
        assert 'status 404, {"error": "gone"}' in run(f"{address},num_concurrent=3", 1).err
    assert len(run.rows()) == len(first) - 1 >= 2
    with chat(lambda _: "fine") as (address, second):
        run(address)
    assert len(first) + len(second) == len(questions) + 1 == len(run.rows()) + 1


@pytest.mark.parametrize("refused", [0, 3])
def test_a_refused_prompt_is_wrong_and_is_asked_again_later(run, refused):
    questions = [example.question(0) for example in named(TASK).examples]
    fault = (400, {"error": "too long"})
    with chat(lambda r: fault if last_turn(r) == questions[refused] else "fine") as (address, _):
        output = run(address, 1)
    assert 'status 400, {"error": "too long"}' in output.err
    assert f"the server gave no answer (status 400): {TASK} (1)" in output.out
    assert ["withheld" in row for row in run.rows()] == [
        i == refused for i in range(len(questions))
    ]
    with chat(lambda _: "fine") as (address, asked):
        assert "gave no answer" not in run(address).out
    assert list(map(last_turn, asked)) == [questions[refused]]
    assert all("rouge_l" in row and row["answer"] == "fine" for row in run.rows())


def test_settings_that_every_prompt_fails_on_give_no_rows(run):
    with chat(lambda _: (400, {"error": "unknown parameter"})) as (address, _):
        assert "unknown parameter" in run(address, 1).err
    assert run.rows() == []


@pytest.mark.parametrize(
    "fault",
    [message("half", "abort"), message("half", "error"), message(None), (200, {"choices": []})],
)
def test_an_answer_that_broke_off_is_asked_again(run, fault):
    replies = iter([fault])
    with chat(lambda _: next(replies, "whole")) as (address, _):
        run(address)
    assert {row["answer"] for row in run.rows()} == {"whole"}


def test_half_a_character_in_a_reply_is_stored_and_graded(run):
    with chat(lambda _: "tempe \ud83d") as (address, _):
        run(address)
    assert all(row["answer"] == "tempe \ufffd" and "rouge_l" in row for row in run.rows())


def test_a_server_that_cuts_prompts_is_noticed(cli, tmp_path):
    options = ("run", "m", "--tasks=elitr_qa_dev_st", "--data=sample", "--out", tmp_path)
    usage = {"usage": {"prompt_tokens": 8, "completion_tokens": 2}}
    with chat(lambda _: message("Two.", beside=usage)) as (address, _):
        assert "cuts prompts" in cli(*options, "--model-args", address, status=1).err
        assert printed_rows(cli, tmp_path) == []
        cli(*options, "--model-args", address, "--allow-truncation")
    rows = printed_rows(cli, tmp_path)
    assert {(r["truncated"], r["prompt_tokens"], r["completion_tokens"]) for r in rows} == {
        (True, 8, 2)
    }


def test_a_chat_server_that_names_another_model_adds_no_rows(cli, tmp_path):
    options = ("run", "m", "--tasks", TASK, "--data=sample", "--out", tmp_path, "--model-args")
    with chat(lambda _: message("a", beside={"model": "m-2025"})) as (address, _):
        cli(*options, address, "--limit=2")
    with chat(lambda _: message("b", beside={"model": "m-2026"})) as (address, _):
        assert "as m-2025, and now as m-2026" in cli(*options, address, status=1).err
    assert [row["answer"] for row in printed_rows(cli, tmp_path)] == ["a", "a"]


def test_ctrl_c_does_not_wait_for_a_server_that_hangs(tmp_path):
    reached, released = threading.Event(), threading.Event()

    def hang(_):
        reached.set()
        released.wait(120)
        return "late"

    with chat(hang) as (address, _):
        command = [sys.executable, "-m", "benczechmark", "run", "m", "--tasks", TASK]
        command += ["--data=sample", f"--out={tmp_path}", f"--model-args={address}"]
        interruptible = partial(signal.signal, signal.SIGINT, signal.default_int_handler)
        with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=interruptible) as process:
            try:
                assert reached.wait(100)
                process.send_signal(signal.SIGINT)
                assert process.wait(60) == 130
            finally:
                released.set()


def test_a_withheld_answer_is_wrong_as_an_empty_one_is(run):
    replies = iter([message(None, "content_filter"), message(None, "length")])
    with chat(lambda _: next(replies, "something")) as (address, _):
        assert f"the server withheld the answer: {TASK} (1)" in run(address).out
    empty = [row for row in run.rows() if not row["answer"]]
    assert sorted(("withheld" in row, row["rouge_l"]) for row in empty) == [(False, 0), (True, 0)]


def test_an_address_that_is_no_endpoint_is_explained(run):
    assert "/chat/completions" in run("base_url=http://127.0.0.1/v1", 1).err


def test_anthropics_form_gets_no_empty_stop_and_no_seed(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    with chat(lambda _: (200, {"content": [{"type": "text", "text": "Two."}]})) as (address, asked):
        options = ("--tasks=elitr_qa_dev_st", "--data=sample", "--sampling", "--out", tmp_path)
        cli("run", "m", "--backend=anthropic-chat-completions", "--model-args", address, *options)
    assert asked[0].keys() == {"messages", "model", "max_tokens", "temperature", "top_p"}
    assert {row["answer"] for row in printed_rows(cli, tmp_path)} == {"Two."}


def test_a_reasoning_model_of_openai_gets_the_parameters_that_it_takes(cli, tmp_path, caplog):
    def reply(request):
        for name in request.keys() & {"max_tokens", "stop", "temperature"}:
            code = "unsupported_value" if name == "temperature" else "unsupported_parameter"
            return 400, {"error": {"message": "Unsupported.", "param": name, "code": code}}
        return "Praha"

    with chat(reply) as (arguments, asked):
        tasks = ("--tasks=livebench_zebra_puzzle", "--data=sample", "--gen-kwargs=until=x")
        cli("run", "o3", *tasks, "--model-args", arguments, "--out", tmp_path / "run")
    rows = printed_rows(cli, tmp_path / "run")
    assert {row["answer"] for row in rows} == {"Praha"} and len(asked) == len(rows) + 3
    assert asked[-1]["max_completion_tokens"] == asked[0]["max_tokens"]
    assert caplog.text.count("takes no temperature") == 1

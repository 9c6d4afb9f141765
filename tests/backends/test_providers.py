"""Hosted chat APIs, as scripted servers that follow their documented replies and errors."""

import itertools
import json
import threading
import time

import pytest

import benczechmark
from benczechmark.backends.servers import client
from benczechmark.backends.servers.dispatch import dispatch
from benczechmark.backends.servers.providers import PROVIDERS
from benczechmark.backends.servers.throttle import AdaptiveThrottle, Throttle
from benczechmark.utils.threads import side_by_side
from support.data import all_text, printed_rows, questions, write_rows
from support.servers import chat, last_turn, message

KEY = "secret-key-0123456789"


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(client, "_FIRST_WAIT", 0.001)
    for provider in filter(lambda one: one.key_variable, PROVIDERS.values()):
        monkeypatch.setenv(provider.key_variable, f"{KEY}-{provider.name}")

    def run(provider, reply, *more, status=0, model="m", tasks="hellaswag", data="sample"):
        with chat(reply) as (address, asked):
            options = (f"--tasks={tasks}", f"--data={data}", "--out", tmp_path / "run", *more)
            output = cli(
                "run",
                model,
                f"--backend={provider}",
                "--model-args",
                address,
                *options,
                status=status,
            )
        output.asked, output.rows = asked, printed_rows(cli, tmp_path / "run")
        output.usage = benczechmark.open_run(tmp_path / "run").usage
        assert KEY not in all_text(tmp_path / "run") + output.out + output.err
        return output

    return run


def test_each_provider_is_sent_its_own_key_alone(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "of-openai")
    monkeypatch.setenv("GEMINI_API_KEY", "of-gemini")
    assert PROVIDERS["gemini"].arguments({})["header"] == {"Authorization": "Bearer of-gemini"}
    assert "Authorization" not in PROVIDERS["ollama"].arguments({})["header"]


def test_openai(run):
    def reply(request):
        if "max_tokens" in request:
            return 400, {"error": {"param": "max_tokens", "code": "unsupported_parameter"}}
        if (limit := request["max_completion_tokens"]) > 4096:
            text = (
                f"This model supports at most 4096 completion tokens, whereas you provided {limit}."
            )
            return 400, {"error": {"message": text, "code": "invalid_value"}}
        usage = {
            "prompt_tokens": 900,
            "completion_tokens": 50,
            "total_tokens": 950,
            "prompt_tokens_details": {"cached_tokens": 800},
            "completion_tokens_details": {"reasoning_tokens": 40},
        }
        return message("Odpověď: A", beside={"usage": usage})

    output = run("openai", reply, "--gen-kwargs=reasoning_effort=low")
    assert len(output.asked) == 14 and output.asked[-1]["reasoning_effort"] == "low"
    assert "10,800 in (9,600 from a cache), 600 out (480 for reasoning)" in output.out


def test_anthropic(run):
    faults = iter([(529, {"error": {"type": "overloaded_error"}})])

    def reply(request):
        if "temperature" in request:
            return 400, {"error": {"message": "`temperature` is deprecated for this model."}}
        content = [{"type": "thinking", "thinking": "Odpověď: 1"}, {"type": "text", "text": "2"}]
        usage = {"input_tokens": 100, "cache_read_input_tokens": 900, "output_tokens": 9}
        usage["output_tokens_details"] = {"thinking_tokens": 7}
        return next(faults, (200, {"content": content, "stop_reason": "end_turn", "usage": usage}))

    output = run("anthropic", reply, "--shots=4", tasks="belebele")
    assert {row["chosen"] for row in output.rows} == {1}
    assert output.usage == (40_000, 360, 36_000, 280)
    marked = [["cache_control" in t["content"][-1] for t in r["messages"]] for r in output.asked]
    assert [False] * 7 + [True, False] in marked
    assert all(sum(marks) == marks[7] for marks in marked)


def test_claude_is_told_where_an_article_ends(run, tmp_path):
    article = "Dlouhý článek. " * 100
    rows = [{"query": f"{article}{n}", "choices": ["ne", "ano"], "gold": n} for n in (0, 1)]
    write_rows(tmp_path / "data", "propaganda_vina", rows)
    options = {"tasks": "propaganda_vina", "data": tmp_path / "data", "model": "anthropic/claude"}
    for request in run("openrouter", lambda _: "ano", **options).asked:
        shared, own = last_turn(request)
        assert shared["text"][:-1] == article and "cache_control" in shared
        assert own["text"].startswith("\n\n") and request["transforms"] == []


def test_gemini(run):
    limit = [{"error": {"code": 429, "details": [{"retryDelay": "0.01s"}]}}]
    faults = iter([(429, limit), (200, {"choices": [{"finish_reason": "length"}]})])

    def reply(request):
        if "seed" in request:
            text = 'Invalid JSON payload received. Unknown name "seed": Cannot find field.'
            return 400, [{"error": {"code": 400, "message": text}}]
        usage = {"prompt_tokens": 900, "completion_tokens": 5, "total_tokens": 1000}
        return next(faults, message("Odpověď: C", beside={"usage": usage}))

    output = run("gemini", reply)
    assert [row.get("cut") for row in output.rows] == [True] + [None] * 11
    assert output.usage == (9900, 1100, None, 1045)


def test_openrouter(run):
    flagged = {"error": {"code": 403, "metadata": {"flagged_input": "x"}}}
    faults = iter([(200, {"error": {"code": 502, "message": "down"}}), (403, flagged)])
    output = run("openrouter", lambda _: next(faults, message("B", reasoning="A")))
    assert "withheld" in output.rows[0]
    assert {row["answer"] for row in output.rows[1:]} == {"<think>A</think>B"}


@pytest.mark.parametrize(
    "fault",
    [
        (429, {"error": {"code": "insufficient_quota"}}),
        (400, {"error": {"message": "Your credit balance is too low"}}),
        (402, {}),
    ],
)
def test_an_empty_account_stops_the_run_and_marks_no_row_wrong(run, fault):
    replies = iter(["A"] * 3)
    output = run("openai", lambda _: next(replies, fault), status=1)
    assert "Add credit" in output.err and len(output.asked) <= 12
    assert [row["answer"] for row in output.rows] == ["A"] * 3


@pytest.mark.parametrize(("most", "dropped", "is_cut"), [(900, {1, 2}, False), (370, {3}, True)])
def test_a_prompt_that_a_server_finds_too_long_is_shortened(run, most, dropped, is_cut):
    def reply(request):
        is_long = sum(len(turn["content"]) for turn in request["messages"]) > most
        return (400, {"error": {"code": "context_length_exceeded"}}) if is_long else "A"

    rows = run("openai", reply, "--limit=2", tasks="cs_sqad32" if is_cut else "history_ir").rows
    assert {row["answer"] for row in rows} == {"A"}
    assert {row.get("dropped_shots") for row in rows} & dropped
    assert any(row.get("cut_input") for row in rows) == is_cut


def test_a_server_that_stays_broken_is_not_waited_for_in_every_task(run):
    output = run(
        "ollama", lambda _: (500, {}), "--limit=1", tasks="umimeto_*,sentiment_*", status=1
    )
    assert len(output.asked) < 4 * 10


def test_a_cap_stops_a_run_that_then_goes_on_without_paying_twice(run):
    def reply(_):
        return message("A", beside={"usage": {"prompt_tokens": 900, "completion_tokens": 100}})

    first = run("openai", reply, "--token-cap=30000", status=3, tasks="umimeto_*")
    assert "Stopped at the token cap" in first.err and "failed" not in first.err
    assert 30 <= len(first.asked) == len(first.rows) <= 45
    second = run("openai", reply, tasks="umimeto_*")
    assert len(first.asked) + len(second.asked) == len(second.rows) == 7 * 12 * 5


def test_a_cap_is_refused_where_it_would_not_hold(cli, model, tmp_path):
    options = ("--tasks=agree", "--data=sample", "--token-cap=9", "--out", tmp_path)
    assert "Leave it out" in cli("run", model, *options, status=1).err


def test_a_race_drops_prompts_and_their_tokens_still_count(run, tmp_path):
    for split, rows in {"test": questions(400), "train": questions(9, 900)}.items():
        write_rows(tmp_path / "data", "cs_triviaQA", rows, split)

    def reply(request):
        number = last_turn(request).partition("Otázka ")[2].partition("?")[0]
        text = f"a{number}" if "Soutěžící" in last_turn(request) else "nevím"
        return message(text, beside={"usage": {"prompt_tokens": 999, "completion_tokens": 1}})

    output = run("openai", reply, "--effort=race", tasks="cs_triviaQA", data=tmp_path / "data")
    assert output.usage.completion_tokens == len(output.asked) == 400 + 4 * 128


def test_a_server_that_takes_few_at_once_gets_every_prompt_and_is_not_hammered(run):
    places, turned_away = threading.Semaphore(6), []

    def reply(_):
        if not places.acquire(blocking=False):
            turned_away.append(1)
            return 429, {}, {"retry-after-ms": "50"}
        time.sleep(0.05)
        places.release()
        return "A"

    assert len(run("openai", reply, tasks="umimeto_*").rows) == 420 > 2 * len(turned_away) > 0


def test_the_first_of_a_prefix_is_answered_before_the_others_are_sent():
    prefixes, events = [None if n % 7 == 0 else n % 3 for n in range(40)], []

    def work(at):
        events.append(("start", at))
        time.sleep(0.002)
        events.append(("end", at))
        return -at

    results = [*dispatch(work, prefixes, Throttle(8), threading.Event())]
    assert {at: r for batch in results for at, r in batch.items()} == {n: -n for n in range(40)}
    for at, prefix in enumerate(prefixes):
        if prefix is not None and (first := prefixes.index(prefix)) != at:
            assert events.index(("end", first)) < events.index(("start", at))


def test_a_server_that_only_queues_is_not_sent_ever_more():
    throttle, seconds_each = AdaptiveThrottle(256, patience=30), 20
    for _ in range(200):
        throttle.in_flight = int(throttle.limit)
        throttle.answered(seconds_each * throttle.in_flight)
        assert throttle.limit <= 4


def test_a_failure_in_one_lane_closes_the_others():
    closed = threading.Event()

    def endless():
        try:
            yield from itertools.count()
        finally:
            closed.set()

    def failing():
        yield json.loads("{")

    with pytest.raises(json.JSONDecodeError):
        list(side_by_side([endless(), failing()], 2))
    assert closed.wait(10)

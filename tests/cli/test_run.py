import json
import math
import re
import shutil

import pytest

from benczechmark.backends.selection import wrap
from benczechmark.evaluation import models as loading
from support.data import assert_same_rows, printed_rows, questions, write_rows
from support.models import Scripted, trained_tokenizer

TASKS = "--tasks=benczechmark_snli,benczechmark_cs_ner,benczechmark_essay"


@pytest.fixture
def run(cli, model, tmp_path):
    def run(*more, folder="run", model=model, status=0):
        return cli(
            "run", model, "--data=sample", TASKS, "--out", tmp_path / folder, *more, status=status
        )

    return run


def computed(output):
    return int(re.search(r"(\d+) rows newly", output.out)[1])


def test_a_run_prints_its_table_and_marks_the_sample(run, tmp_path):
    output = run()
    assert re.search(
        r"snli +avg_mcauroc +\d+\.\d\d +\d+\.\d\d +50.00 +50.00 +[0-4] +[\d.]+ +12 +0", output.out
    )
    assert "not benchmark scores" in output.out and "left" in output.err
    task_score = json.loads((tmp_path / "run/benczechmark_snli/summary.json").read_text())
    values = [prompt["value"] for prompt in task_score["prompts"]]
    assert task_score["sample"] and task_score["best_prompt"] == values.index(max(values))


def test_repeating_computes_only_what_is_missing(run, cli, tmp_path):
    assert computed(run("--limit=3")) == 3 * 11
    assert computed(run()) == 12 * 10 + 8 - 3 * 11
    assert computed(run()) == computed(run("--limit=2")) == 0
    whole = printed_rows(cli, tmp_path / "run")
    for path in (tmp_path / "run/benczechmark_cs_ner").glob("rows-*"):
        if len(content := path.read_bytes()) > 100:
            path.write_bytes(content[:-20])
    assert computed(run()) == 2
    run(folder="straight")
    assert_same_rows(printed_rows(cli, tmp_path / "run"), whole)
    assert_same_rows(printed_rows(cli, tmp_path / "straight"), whole)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ("--shots=1", "shots (3 and 1)"),
        ("--seed=1", "seed (1234 and 1)"),
        ("--chat", "chat"),
        ("--model-args=max_length=99", "length (2048 and 99)"),
        ("--model-args=dtype=bfloat16", "precision (float32 and bfloat16)"),
        ("--model-args=add_bos_token=False", "add_bos_token"),
    ],
)
def test_other_settings_neither_reuse_nor_overwrite(run, cli, tmp_path, change, named):
    run("--limit=1")
    before = printed_rows(cli, tmp_path / "run")
    assert named in run(change, status=1).err
    assert printed_rows(cli, tmp_path / "run") == before


def test_speed_settings_may_change_but_the_model_may_not(run, cli, model, other_model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "copy")
    run("--limit=1")
    assert computed(run("--limit=1", "--backend=hf", "--model-args=batch_size=2", model=copy)) == 0
    shutil.copy(other_model / "model.safetensors", copy)
    assert "pretrained (files" in run(model=copy, status=1).err
    other_task = ("--data=sample", "--tasks=benczechmark_agree", "--out", tmp_path / "run")
    assert "pretrained (files" in cli("run", other_model, *other_task, status=1).err


def test_changed_data_is_noticed_before_the_model_loads(cli, model, tmp_path):
    options = ("--tasks=benczechmark_cs_triviaQA", "--data", tmp_path, "--out", tmp_path / "run")
    write_rows(tmp_path, "cs_triviaQA", questions(12))
    cli("run", model, "--limit=1", *options)
    write_rows(tmp_path, "cs_triviaQA", questions(12, start=1))
    assert "differ from this run in data" in cli("run", "never-loaded", *options, status=1).err


def test_one_failing_task_does_not_stop_the_others(run, cli, monkeypatch, tmp_path):
    broken = wrap(Scripted(trained_tokenizer(), logprob=math.nan), {})
    monkeypatch.setattr(loading, "load_backend", lambda *_: broken)
    output = run(status=1)
    assert "benczechmark_snli failed" in output.err and "benczechmark_essay failed" in output.err
    assert {row["task"] for row in printed_rows(cli, tmp_path / "run")} == {"benczechmark_cs_ner"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--tasks=benczechmark_snil"], "Did you mean benczechmark_snli?"),
        (["--data=nowhere"], "data folder nowhere does not exist"),
        (["--data=."], "not usable for 50 of 50 tasks"),
        (["--data=sample", "--model-args=float32"], "KEY=VALUE"),
        (["--data=sample", "--model-args=max_length=long"], "max_length must be"),
        (["--data=sample", "--backend=nonsense"], "backend nonsense is not available"),
        (["--data=sample"], "./no/model did not load"),
    ],
)
def test_bad_input_gets_one_message(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert message in cli("run", "./no/model", *arguments, status=1).err


def test_the_demo_ranks_and_ends_with_a_report(cli, model, other_model, tmp_path):
    output = cli("demo", model, other_model, "--out", tmp_path).out
    assert "Win score" in output and "Overall" in output and "not benchmark scores" in output
    assert "Untested" not in output
    assert output.rstrip().endswith((tmp_path / "report.html").as_uri())
    assert (tmp_path / "report.html").stat().st_size


def test_scores_come_with_what_it_takes_to_read_them(cli, model, tmp_path):
    texts = ["Žluťoučký kůň.", "Úpěl ďábelské ódy."]
    write_rows(tmp_path, "essay", [{"text": text} for text in texts])
    options = dict.fromkeys("ABCDE", "1")
    exam = [options | {"question": "Kolik?", "correct_answer": "AAB"[n % 3]} for n in range(30)]
    write_rows(tmp_path, "klokan_qa", exam)
    tasks = ("--tasks=essay,klokan_qa", "--shots=0", "--data", tmp_path)
    output = cli("run", model, *tasks, "--out", tmp_path / "run").out
    rows = printed_rows(cli, tmp_path / "run", "--tasks=essay")
    bits = -sum(row["word_perplexity"][0] for row in rows) / math.log(2)
    assert re.search(rf"bits_per_byte +{bits / len(''.join(texts).encode()):.3f} ", output)
    assert re.search(r"klokan_qa .* 20\.00 +66\.67 ", output)
    assert "one choice for nearly every row: benczechmark_klokan_qa (100%)" in output

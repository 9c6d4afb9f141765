"""A benchmark from outside the package, as a folder and as an installed package."""

import json
import os
import shutil
import subprocess
import sys

import lm_eval
import pytest

import benczechmark
from support.data import printed_rows, write_lines
from support.hub import get_hub_environment, hub
from support.plugin import ROWS, write_benchmark
from support.servers import chat, serve

PROJECT = """
[project]
name = "verse"
version = "1"
entry-points."benczechmark.benchmarks" = {verse = "verse_bench"}

[tool.setuptools]
packages = ["verse_bench"]
package-data = {verse_bench = ["**/*"]}
"""


@pytest.fixture
def poetry(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BENCZECHMARK_DATA", "sample")
    return write_benchmark(tmp_path / "my poetry", "poetry")


def answering(reply, folder, name, **options):
    with chat(lambda _: reply) as (address, asked):
        tasks = folder / "length.yaml"
        return benczechmark.evaluate(name, tasks, model_args=address, **options), asked


def edit(path, old, new):
    assert old in path.read_text(encoding="utf-8")
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


def test_a_folder_runs_alike_in_the_command_and_in_lm_eval(poetry, model, cli):
    table = cli("run", model, "--tasks", poetry, "--out=run").out
    assert "poetry_length" in table and "poetry_mood" in table
    rows = printed_rows(cli, "run", "--tasks=poetry_length")
    gaps = [abs(len(row["answer"]) - len(one["next"])) for row, one in zip(rows, ROWS, strict=True)]
    assert [row["poetry_gap"] for row in rows] == gaps
    stock = lm_eval.simple_evaluate("hf", f"pretrained={model}", [str(poetry)], device="cpu")
    assert stock["results"]["poetry_length"]["poetry_gap,none"] == pytest.approx(sum(gaps) / 12)
    assert stock["higher_is_better"]["poetry_length"]["poetry_gap"] is False
    assert "Jana Nováková" in cli("list", poetry).out


def test_its_metric_decides_duels_even_where_the_folder_is_unknown(poetry):
    edit(poetry / "length.yaml", "max_new", "protocol: {tokens_only: false}\nmax_new")
    near, _ = answering("la" * 6, poetry, "near")
    far, _ = answering("la" * 40, poetry, "far")
    assert [run.scores().value[0] for run in (near, far)] == [6, 67]
    shutil.rmtree(poetry)
    command = [sys.executable, "-m", "benczechmark", "rank", "results", "--json", "--html=r.html"]
    ranking = json.loads(subprocess.check_output(command))
    assert [(one["name"], one["overall"]) for one in ranking["models"]] == [
        ("near", 100),
        ("far", 0),
    ]
    assert "Poetry of poetry" in (poetry.parent / "r.html").read_text(encoding="utf-8")


def test_its_option_reaches_the_prompt_and_the_signature(poetry, cli):
    edit(poetry / "length.yaml", "max_new", "protocol: {tokens_only: false}\nmax_new")
    _, asked = answering("la", poetry, "one", polite=True, limit=1)
    assert asked[-1]["messages"][-1]["content"] == "Prosím: Verš číslo 0"
    with pytest.raises(benczechmark.UserError, match="differ from this run in vars"):
        answering("la", poetry, "one", limit=1)
    assert "no option `rude`" in cli("run", "x", "--tasks", poetry, "--option=rude", status=1).err


@pytest.mark.parametrize("module", ["grading.py", "units/letters.py"])
def test_results_of_other_code_are_not_reused(poetry, model, cli, module):
    command = ("run", model, "--tasks", poetry / "length.yaml", "--limit=1")
    cli(*command)
    (poetry / module).write_text((poetry / module).read_text() + "VERSION = 2\n")
    assert "code" in cli(*command, status=1).err


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("benchmark.yaml", "name: poetry", "name: livebench", "the name livebench is taken"),
        ("benchmark.yaml", "title:", "titel:", "unknown field `titel`"),
        ("benchmark.yaml", "poetry_gap", "acc", "another metric named acc"),
        ("benchmark.yaml", "means:", "requires: [no_such_module]\nmeans:", "no_such_module"),
        ("length.yaml", "length_gap", "gap", "hook poetry.grading:gap does not load"),
        ("grading.py", "def length", "dfe length", "SyntaxError"),
    ],
)
def test_a_fault_is_named_before_a_model_loads(poetry, cli, file, old, new, cause):
    edit(poetry / file, old, new)
    assert cause in cli("run", "./no-model", "--tasks", poetry, status=1).err


def test_a_grader_that_gives_no_number_is_refused(poetry, cli):
    edit(poetry / "units/letters.py", "len", "lambda _: float('nan')")
    answers = write_lines(poetry.parent / "answers.jsonl", [{"answer": "la"}] * 12)
    assert "finite numbers" in cli("score", poetry / "length.yaml", answers, status=1).err


def test_the_folder_installed_through_an_entry_point(model, other_model, tmp_path):
    write_benchmark(tmp_path / "project/verse_bench", "verse")
    (tmp_path / "project/pyproject.toml").write_text(PROJECT)
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "HF_HOME": str(tmp_path / "home")}

    def call(*command):
        done = subprocess.run(
            list(map(str, command)), cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    install = ("install", "--no-index", "--no-build-isolation", "--target=site", "./project")
    call(sys.executable, "-m", "pip", *install)
    shutil.rmtree(tmp_path / "project")
    ours = (sys.executable, "-m", "benczechmark")
    assert "Poetry of verse" in call(*ours, "list")

    split = "\n".join(map(json.dumps, ROWS)).encode()
    with serve(hub({("org/verse", "main"): {"test.jsonl": split}})) as base_url:
        env |= get_hub_environment(base_url, tmp_path / "home")
        call(*ours, "fetch", "--tasks=verse", "--data=data")
    script = call(*ours, "slurm", model, "--tasks=verse", "--data=data", "--jobs=1", "--dry-run")
    job = script[script.index("#!/bin/bash") :].split("#!/bin/bash")[1]
    env["SLURM_ARRAY_TASK_ID"] = "0"
    assert "24 rows newly computed" in call("bash", "-c", job)

    stock = ("--model=hf-prefix", f"--model_args=pretrained={other_model}", "--tasks=verse_*")
    logs = ('--metadata={"data": "data"}', "--output_path=logs", "--log_samples")
    assert "verse_gap" in call(sys.executable, "-m", "lm_eval", *stock, *logs)
    ranking = json.loads(call(*ours, "rank", "results", "logs", "--json", "--html=report.html"))
    assert ranking["tasks"].keys() == {"verse_length", "verse_mood"}
    assert "verse_gap" in (tmp_path / "report.html").read_text(encoding="utf-8")

"""What people type for tasks and models."""

import importlib.metadata
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from benczechmark.catalogue.index import catalogue
from benczechmark.utils import extras
from support.data import assert_same_rows, printed_rows, write_task
from support.gguf_files import save_gguf
from support.hub import get_hub_environment, hub
from support.servers import serve


@pytest.fixture(autouse=True)
def _desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BENCZECHMARK_DATA", "sample")


def test_every_task_answers_to_the_name_that_tables_print(model, cli):
    for name in catalogue().of():
        assert catalogue().matches(name.removeprefix("benczechmark_")) == [name]
    assert "sentiment_fb" in cli("run", model, "--tasks", "sentiment_fb", "agree", "--out=run").out
    rows = printed_rows(cli, "run", "--tasks=sentiment_fb")
    assert {row["task"] for row in rows} == {"benczechmark_sentiment_fb"}


def test_custom_tasks_by_a_glob_and_then_by_name(model, cli, tmp_path):
    write_task(tmp_path).rename("_base.yaml")
    for name in ("one", "two"):
        Path(f"{name}.yaml").write_text("include: _base.yaml")
    cli("run", model, "--tasks", "_base.yaml", "one.yaml", "two.yaml", "--out=run")
    assert "(0 rows newly" in cli("run", model, "--tasks=*.yaml", "--out=run").out
    for path in tmp_path.glob("*.yaml"):
        path.unlink()
    assert [row["task"] for row in printed_rows(cli, "run", "--tasks=custom_two")] == ["custom_two"]
    ranking = json.loads(cli("rank", "run", "run", "--tasks=custom_one", "--json").out)
    assert list(ranking["tasks"]) == ["custom_one"]
    assert "custom_three" in cli("rows", "run", "--tasks=custom_three", status=1).err


def test_a_revision_after_the_name(model, other_model, cli, tmp_path):
    def files(folder):
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    options = ["--tasks=agree", "--limit=1"]
    revisions = {("org/tiny", "main"): files(model), ("org/tiny", "step2"): files(other_model)}
    with serve(hub(revisions)) as address:
        env = get_hub_environment(address, tmp_path)
        command = [sys.executable, "-m", "benczechmark", "run", "org/tiny@step2", *options]
        subprocess.run(command, env=os.environ | env, check=True)
    (run,) = Path("results").iterdir()
    assert json.loads((run / "run.json").read_text())["name"] == "org/tiny@step2"
    cli("run", other_model, *options, "--out=local")
    assert_same_rows(printed_rows(cli, run), printed_rows(cli, "local"))
    both = ("org/tiny@a", "--model-args=revision=b")
    assert "two revisions" in cli("run", *both, *options, status=1).err


def test_a_gguf_file_is_a_model_of_its_own(model, other_model, cli):
    options = ("--tasks=agree", "--limit=2", "--model-args=add_bos_token=False")
    save_gguf("one.gguf", model)
    save_gguf("two.gguf", other_model)
    cli("run", "one.gguf", *options, "--out=file")
    cli("run", model, *options, "--out=folder")
    assert_same_rows(printed_rows(cli, "file"), printed_rows(cli, "folder"))
    assert "holds" in cli("run", "two.gguf", *options, "--out=file", status=1).err
    assert "no such folder or file" in cli("run", "three.gguf", *options, status=1).err


def test_the_version():
    printed = subprocess.check_output(
        [sys.executable, "-m", "benczechmark", "--version"], text=True
    )
    assert printed == f"benczechmark {importlib.metadata.version('benczechmark')}\n"


@pytest.mark.parametrize(
    ("tasks", "module", "extra"),
    [
        ("livebench_math", "latex2sympy2_extended", "livebench"),
        ("seacrowd_nlg", "icu4py", "seacrowd"),
        ("readme_eval", "pyphen", "readme"),
    ],
)
def test_a_missing_extra_is_named_before_any_work(cli, monkeypatch, tasks, module, extra):
    monkeypatch.setattr(extras, "find_spec", lambda name: name != module)
    for command in (
        ["run", "./no-model", "--tasks", tasks],
        ["slurm", "./no-model", "--tasks", tasks],
    ):
        said = cli(*command, status=1).err
        assert f"needs the package {module}" in said and f"'.[{extra}]'" in said
    assert not Path("results").exists()

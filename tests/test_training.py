import json
import subprocess
import sys
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import benczechmark
from benczechmark.backends.encoding import Encoder
from benczechmark.evaluation.checkpoints import place_in_training
from benczechmark.runs.folder import RunFolder
from benczechmark.runs.model_cards import ModelCard
from support import training
from support.data import assert_same_rows, printed_rows
from support.results import write_run
from support.slurm import free_port
from support.training import TASKS, make_trainer, train

RUN = ("--tasks", *TASKS, "--data=sample", "--effort=quick", "--gen-kwargs=max_gen_toks=2")


@pytest.mark.parametrize(
    "options", [{}, {"lora": True, "gradient_checkpointing": True}], ids=["whole", "lora"]
)
def test_training_is_the_same_and_each_step_has_its_checkpoint_s_scores(
    model, tmp_path, cli, options
):
    plain = train(make_trainer(model, tmp_path / "plain", **options), tracked=False)
    saving = {"save_strategy": "steps", "save_steps": 2, "report_to": ["tensorboard"]}
    assert train(make_trainer(model, tmp_path / "t", **options | saving), tracked=True) == plain
    assert len(plain) == 5

    (curve,) = benczechmark.curves(tmp_path / "t").curves
    assert (curve.series, list(curve.runs)) == ("t", [0, 2, 4, 5])
    assert curve.tests["first"]["verdict"] == "better"
    (log,) = (tmp_path / "t/runs").iterdir()
    events = EventAccumulator(str(log)).Reload().Scalars("eval/benczechmark_essay")
    scores = benczechmark.curves(tmp_path / "t").scores().query("task == 'benczechmark_essay'")
    assert {e.step: e.value for e in events} == pytest.approx(
        dict(zip(scores.step, scores.value, strict=True))
    )

    cli("run", tmp_path / "t", *RUN, "--out", tmp_path / "later")
    (later,) = benczechmark.curves(tmp_path / "later").curves
    assert (later.series, list(later.runs)) == ("t", [2, 4, 5])
    for step in later.runs:
        assert_same_rows(*(printed_rows(cli, c.runs[step].path) for c in (curve, later)))


def test_nothing_is_tokenised_twice_and_a_repeated_training_loses_no_run(
    model, tmp_path, monkeypatch
):
    trainer, steps, stock = make_trainer(model, tmp_path), [], Encoder.encode_batch

    def encode(self, texts):
        steps.extend(trainer.state.global_step for text in texts if len(text) > 60)
        return stock(self, texts)

    monkeypatch.setattr(Encoder, "encode_batch", encode)
    train(trainer, tracked=True)
    assert set(steps) == {0}
    train(make_trainer(model, tmp_path, learning_rate=1e-3), tracked=True)
    assert len(list((tmp_path / "benczechmark").iterdir())) == 4 + 3
    assert "newer run" in benczechmark.curves(tmp_path).notes[-1]


def test_a_failed_evaluation_does_not_end_the_training(model, tmp_path, caplog):
    (tmp_path / "benczechmark").write_text("in the way")
    assert len(train(make_trainer(model, tmp_path), tracked=True)) == 5
    assert "failed at step 2" in caplog.text


def test_two_processes_share_the_work(model, tmp_path, cli):
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launch += ["--master-addr=127.0.0.1", f"--master-port={free_port()}"]
    subprocess.run([*launch, training.__file__, model, tmp_path], check=True, timeout=600)
    plain, tracked = (json.loads((tmp_path / f"{x}.log").read_text()) for x in (False, True))
    assert plain["losses"] == tracked["losses"]
    assert [one["step"] for one in tracked["history"] if "eval_benczechmark_essay" in one] == [
        0,
        2,
        4,
        5,
    ]
    cli("merge", first := tmp_path / "benczechmark/step-0")
    cli("run", model, *RUN, "--out", tmp_path / "alone")
    assert_same_rows(printed_rows(cli, first), printed_rows(cli, tmp_path / "alone"))


def test_one_broken_checkpoint_does_not_stop_the_others_and_slurm_takes_them_all(
    model, tmp_path, cli
):
    (tmp_path / "t/checkpoint-3").mkdir(parents=True)
    (tmp_path / "t/checkpoint-10").symlink_to(model)
    output = cli("run", tmp_path / "t", *RUN, "--out", tmp_path / "runs", status=1)
    assert "checkpoint-3 did not load" in output.err and "checkpoint-10" in output.out
    assert "for one model" in cli("run", tmp_path / "t", "--name=x", status=1).err
    scripts = cli("slurm", tmp_path / "t", *RUN, "--dry-run", "--out", tmp_path / "jobs").out
    assert scripts.count("--array=") == 2


@pytest.mark.parametrize(
    ("name", "step"),
    [
        ("org/m@step3000", 3000),
        ("org/m@stage1-step20-tokens4B", 20),
        ("org/m", None),
        ("org/m@v2", None),
    ],
)
def test_a_revision_names_its_step(name, step):
    assert place_in_training(name, {}).step == step


def test_the_last_step_is_tested_against_the_first_and_the_best(cli, tmp_path):
    for step, share in {0: 30, 10: 80, 20: 50, 30: 60}.items():
        rows = [n * 37 % 100 < share for n in range(400)]
        path = write_run(tmp_path / f"s{step}", {"agree": [rows], "belebele": [rows]})
        RunFolder(path).describe(None, ModelCard(step=step, series="mine"))
    tests = json.loads(cli("curves", tmp_path, "--json").out)["mine"]["tests"]
    assert [(t["step"], t["verdict"]) for t in tests.values()] == [(0, "better"), (10, "worse")]
    assert [t["delta"] for t in tests.values()] == pytest.approx([0.3, -0.2])
    printed = cli("curves", tmp_path, "--figure", figure := tmp_path / "c.svg").out
    assert (
        "Reading Comprehension" in printed and "Reading Comprehension" in Path(figure).read_text()
    )
    assert "two steps" in cli("curves", tmp_path / "s0", status=1).err

"""The Python interface."""

import copy
import json
import random
import subprocess
import sys

import numpy as np
import pytest
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer

import benczechmark
from benczechmark import UserError
from support.data import assert_same_rows, printed_rows, write_lines, write_task
from support.servers import chat

TASKS = ["agree", "cs_ner", "essay"]


@pytest.fixture(autouse=True)
def _desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BENCZECHMARK_DATA", "sample")


def evaluate(model, tasks=TASKS, **options):
    return benczechmark.evaluate(model, tasks, **{"limit": 2} | options)


def with_lora(folder):
    torch.manual_seed(0)
    config = LoraConfig(r=2, lora_dropout=0.5, init_lora_weights=False, task_type="CAUSAL_LM")
    return get_peft_model(AutoModelForCausalLM.from_pretrained(folder), config)


def draw_from_all(*_):
    random.random()
    np.random.random()
    torch.rand(1)


def test_importing_the_package_imports_nothing_else():
    program = "import sys; print(*(name for name in sys.modules if name.startswith('bencz')))"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert set(loaded.split()) == {"benczechmark", "benczechmark.autoload"}


def test_reading_results_needs_no_torch(model):
    path = str(evaluate(model).path)
    program = (
        f"import sys, benczechmark as b; run = b.open_run({path!r}); b.rank(run, run).scores(); "
        "print(*{'torch', 'transformers', 'lm_eval'} & set(sys.modules))"
    )
    assert not subprocess.check_output([sys.executable, "-c", program]).strip()


def test_a_run_opened_with_some_tasks_is_compared_on_those(model, cli):
    whole = evaluate(model)
    part = benczechmark.open_run(whole.path, "agree")
    for duel in (benczechmark.duel(part, whole), benczechmark.duel(whole, whole, tasks="agree")):
        assert [one["task"] for one in duel.verdicts()] == ["benczechmark_agree"]
    assert len(benczechmark.duel(whole, whole).verdicts()) == len(TASKS)
    assert "essay" not in str(benczechmark.table(part))
    assert "essay" not in cli("duel", whole.path, whole.path, "--tasks=agree").out


def test_a_folder_and_the_model_in_memory_give_the_command_s_rows(model, cli):
    cli("run", model, "--tasks", *TASKS, "--limit=2", "--out=command")
    assert evaluate(model, out="command").computed == 0
    loaded = evaluate(AutoModelForCausalLM.from_pretrained(model))
    assert loaded.computed == 22
    assert_same_rows(printed_rows(cli, loaded.path), printed_rows(cli, "command"))


def test_frames_hold_what_is_stored(model, cli):
    run = evaluate(model, limit=None, shots=0, name="<b>mine</b>")
    scores, rows = run.scores().set_index("task"), run.rows()
    assert scores.equals(benczechmark.open_run(run.path).scores().set_index("task"))
    assert len(rows) == len(printed_rows(cli, run.path))
    agree = scores.loc["benczechmark_agree"]
    by_prompt = rows[rows.task == "benczechmark_agree"].groupby("prompt").acc.mean()
    assert agree.value == pytest.approx(by_prompt.max()) and agree.metric == "acc"
    assert agree.low <= agree.value <= agree.high and agree.stderr > 0
    assert "benczechmark_essay" in repr(run)
    assert "<table" in run._repr_html_() and "&lt;b&gt;mine" in run._repr_html_()


@pytest.mark.parametrize("load", [AutoModelForCausalLM.from_pretrained, with_lora])
def test_the_caller_s_state_is_left_as_it_was(model, load):
    module, tokenizer = load(model).train(), AutoTokenizer.from_pretrained(model)
    tokenizer.pad_token = None
    module.get_input_embeddings().eval()
    # Any layer, library or hook may draw from the global generators.
    module.get_input_embeddings().register_forward_pre_hook(draw_from_all)
    module(torch.tensor([[1, 5, 9]])).logits.sum().backward()

    def state():
        weights = list(module.parameters())
        return (
            [random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()],
            [part.training for part in module.modules()],
            [
                (w.requires_grad, w.tolist(), w.grad is not None and w.grad.tolist())
                for w in weights
            ],
            [module.config.to_dict(), module.generation_config.to_dict()],
            [module.config._attn_implementation, tokenizer.pad_token, tokenizer.padding_side],
            [torch.is_grad_enabled(), torch.get_num_threads()],
        )

    before = copy.deepcopy(state())
    sampled = {"do_sample": True, "temperature": 1.0}
    first = evaluate(module, tokenizer=tokenizer, gen_kwargs=sampled, out="first")
    assert state() == before
    second = evaluate(module, tokenizer=tokenizer, gen_kwargs=sampled, out="second")
    assert first.rows().equals(second.rows())  # Dropout was off.
    module(torch.tensor([[1, 5, 9]])).logits.sum().backward()  # Training can go on.


def test_two_states_of_one_object_are_two_models(model):
    module = with_lora(model)
    first = evaluate(module, ["essay"])
    assert evaluate(module, ["essay"]).computed == 0
    with module.disable_adapter():
        base = evaluate(module, ["essay"])
    assert base.scores().value[0] == pytest.approx(evaluate(model, ["essay"]).scores().value[0])
    with torch.no_grad():
        next(w for w in module.parameters() if w.requires_grad)[-1, -1] += 1e-6
    stepped = evaluate(module, ["essay"])
    assert len({first.path, base.path, stepped.path}) == 3 and stepped.computed == 2
    with pytest.raises(UserError, match="pretrained"):
        evaluate(module, ["essay"], out=first.path)
    assert len(benczechmark.rank(first, base, stepped).standings()) == 3


def test_an_adapter_in_memory_and_its_folder_agree(model, cli):
    module = with_lora(model)
    module.save_pretrained("adapter")
    saved, held = evaluate("adapter"), evaluate(module)
    assert saved.name == "adapter"
    assert_same_rows(printed_rows(cli, saved.path), printed_rows(cli, held.path))
    assert not np.allclose(saved.scores().value, evaluate(model).scores().value)


def test_score_rank_and_duel(tmp_path, cli):
    task = write_task(tmp_path, [(f"Otázka {number}?", f"a{number}") for number in range(30)])
    answers = [
        {"model": name, "answer": f"a{number}" if number < right else "x"}
        for name, right in {"good": 27, "poor": 6}.items()
        for number in range(30)
    ]
    file = write_lines(tmp_path / "answers.jsonl", answers)
    with pytest.raises(UserError, match="not stored"):
        benczechmark.rank(benczechmark.score(task, file))
    graded = benczechmark.score(task, file, out="runs")
    assert dict(graded.scores()[["model", "value"]].values) == pytest.approx(
        {"good": 0.9, "poor": 0.2}
    )
    ranking = benczechmark.rank(graded, html="report.html")
    assert ranking.standings()[["model", "overall"]].values.tolist() == [["good", 100], ["poor", 0]]
    assert json.loads(json.dumps(ranking.as_dict())) == json.loads(
        cli("rank", "runs", "--json").out
    )
    duel = benczechmark.duel(graded["poor"], graded["good"])
    (line,) = duel.scores().itertuples()
    assert (line.verdict, line.delta) == ("B wins", pytest.approx(-0.7)) and line.p_value < 1e-3
    for shown in (graded, ranking, duel):
        assert "good" in repr(shown) and "good" in shown._repr_html_()


def test_judge():
    with chat(lambda _: r"\boxed{7}") as (address, _):
        run = evaluate("answerer", "elitr_qa_dev_st", model_args=address)
        judged = benczechmark.judge(run, "referee", model_args=address)
    assert judged.scores()[["metric", "value"]].values.tolist() == [["judge:referee", 7]]
    assert benczechmark.open_run(run.path).scores().value.tolist() == [7]


def test_a_failed_task_raises_and_the_others_are_kept(model, tmp_path):
    write_lines(tmp_path / "data/CZLC__CNC_KSK/test.jsonl", [{"text": None}] * 9)
    with pytest.raises(benczechmark.TasksFailed, match="correspondence") as failure:
        evaluate(model, ["correspondence", write_task(tmp_path)], data="data")
    assert failure.value.run.scores().task.tolist() == ["custom_city"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"shot": 0}, "no option `shot`"), ({"limit": 0.5}, "whole number"), ({}, "transformers or")],
)
def test_bad_arguments_are_named(options, cause):
    with pytest.raises(UserError, match=cause):
        evaluate(object(), **options)

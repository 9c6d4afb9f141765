"""The contract with lm-eval: its command and its Python interface, with no extra flags."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import lm_eval
import pytest
from lm_eval.tasks import TaskManager

from benczechmark.catalogue.index import catalogue
from benczechmark.catalogue.options import RunOptions
from benczechmark.harness import plugin
from benczechmark.utils.errors import UserError
from support.data import assert_same_rows, printed_rows, questions, write_rows
from support.models import Scripted, trained_tokenizer

SAMPLE = {"data": "sample"}
STOCK_TASK = """
task: stock_choice
dataset_path: json
dataset_kwargs: {data_files: {test: "FOLDER/rows.jsonl"}}
test_split: test
output_type: multiple_choice
doc_to_text: "{{question}}"
doc_to_choice: [ano, ne, nevím jistě]
doc_to_target: 0
metric_list: [{metric: acc}]
"""


def command(*arguments, launcher=(), status=0, **env):
    program = (
        [*launcher, "-m", "lm_eval"] if launcher else [Path(sys.executable).with_name("lm_eval")]
    )
    done = subprocess.run(
        [*program, *map(str, arguments)], env=os.environ | env, capture_output=True, text=True
    )
    assert done.returncode == status, done.stderr
    return done


@pytest.fixture(scope="module")
def manager():
    return TaskManager(metadata=SAMPLE)


def test_the_glob_runs_each_task_once_and_equals_our_command(model, tmp_path, cli):
    table = command(
        *("--model", "hf", "--model_args", f"pretrained={model}", "--tasks", "benczechmark_*"),
        *("--limit", 1, "--output_path", tmp_path / "stock", "--log_samples"),
        BENCZECHMARK_DATA="sample",
    ).stdout
    for name in catalogue().of():
        assert table.count(f"|{name} (sample, not a benchmark score)") == 1
    assert table.count("best_prompt") == table.count("max_centered_variance") == 42
    cli("run", model, "--data", "sample", "--limit", 1, "--out", tmp_path / "ours")
    rows = printed_rows(cli, tmp_path / "ours")
    assert len(rows) == 42 * 5 + 8
    assert_same_rows(printed_rows(cli, tmp_path / "stock"), rows)
    duels = json.loads(cli("duel", tmp_path / "stock", tmp_path / "ours", "--json").out)
    assert len(duels) == 50 and not any(duel["significant"] for duel in duels.values())


def test_two_processes_give_the_rows_of_one(model, tmp_path, cli):
    tasks = "benczechmark_snli,benczechmark_cs_ner,benczechmark_essay"
    launcher = [
        sys.executable,
        "-m",
        "accelerate.commands.launch",
        "--multi_gpu",
        "--num_processes=2",
    ]
    with socket.create_server(("127.0.0.1", 0)) as free:
        launcher.append(f"--main_process_port={free.getsockname()[1]}")
    env = {"ACCELERATE_USE_CPU": "true", "BENCZECHMARK_DATA": "sample", "GLOO_SOCKET_IFNAME": "lo"}
    done = command(
        *("--model", "hf-prefix", "--model_args", f"pretrained={model}", "--tasks", tasks),
        *("--limit", 11, "--output_path", tmp_path / "two", "--log_samples"),
        launcher=launcher,
        **env,
    )
    assert done.stdout.count("|benczechmark_snli") == 1
    shared = ["run", str(model), "--data=sample", f"--tasks={tasks}", "--limit=11", "--out"]
    subprocess.run(
        [*launcher, "-m", "benczechmark", *shared, tmp_path / "run"],
        env=os.environ | env,
        check=True,
    )
    cli(*shared, tmp_path / "one")
    expected = printed_rows(cli, tmp_path / "one")
    assert_same_rows(printed_rows(cli, tmp_path / "two"), expected)
    assert_same_rows(printed_rows(cli, tmp_path / "run"), expected)
    stored = sum(len(path.read_bytes().splitlines()) for path in tmp_path.glob("run/*/rows-*"))
    assert stored == len(expected)


def test_mistakes_end_the_command_before_the_model_loads(tmp_path):
    start = ("--model", "hf", "--model_args", "pretrained=never-loaded", "--tasks")
    error = command(*start, "benczechmark_snil", status=1).stderr
    assert "Did you mean benczechmark_snli?" in error and "Traceback" not in error
    error = command(*start, "benczechmark_ner", status=1, BENCZECHMARK_DATA=str(tmp_path)).stderr
    assert "2 of 2 tasks" in error and "Traceback" not in error
    with pytest.raises(UserError, match="base_url=URL"):
        lm_eval.simple_evaluate("local-chat-completions", tasks=["benczechmark"], metadata=SAMPLE)


def test_the_index_has_tasks_and_categories(manager):
    assert manager.match_tasks(["benczechmark_*"]) == sorted(catalogue().of())
    assert (
        len(manager.load(["benczechmark", "benczechmark_ner", "benczechmark_snli"])["tasks"]) == 50
    )
    assert manager.match_tasks(["benczechmark_ner"]) == ["benczechmark_ner"]
    assert len(manager.load("benczechmark_nli")["tasks"]) == 16
    assert "mmlu" in manager.all_groups and "hellaswag" in manager.all_subtasks
    assert TaskManager(include_defaults=False).all_tasks == []


def test_evaluate_takes_tasks_from_a_manager(manager):
    results = lm_eval.evaluate(Scripted(trained_tokenizer()), manager.load("benczechmark_snli"))
    entry = results["results"]["benczechmark_snli"]
    assert (entry["avg_mcauroc,none"], entry["acc,none"], entry["sample_len"]) == (0.5, 1 / 3, 12)


def evaluate(data, lm=None, **options):
    lm = lm or Scripted(trained_tokenizer(), reply=" a7")
    return lm_eval.simple_evaluate(
        lm, tasks=["benczechmark_cs_triviaQA"], metadata={"data": str(data)}, **options
    )


def prompts_of(results):
    samples = results["samples"]["benczechmark_cs_triviaQA"]
    return {sample["doc_id"]: sample["arguments"] for sample in samples}


@pytest.fixture
def data(tmp_path):
    write_rows(tmp_path, "cs_triviaQA", questions(24))
    return tmp_path


def test_the_record_labelled_seven_holds_item_seven(data):
    results = evaluate(data, samples={"benczechmark_cs_triviaQA": [7, 1]})
    seven, one = results["samples"]["benczechmark_cs_triviaQA"]
    assert (seven["doc_id"], seven["doc"]["question"], seven["target"]) == (7, "Otázka 7?", ["a7"])
    assert [row["exact_match"] for row in seven["prompts"] + one["prompts"]] == [1] * 5 + [0] * 5
    with pytest.raises(UserError, match="from 0 to 23"):
        evaluate(data, samples={"benczechmark_cs_triviaQA": [24]})


def test_a_prompt_depends_on_neither_limit_nor_process(data, manager):
    whole = prompts_of(evaluate(data))
    assert prompts_of(evaluate(data, limit=3)) == {i: whole[i] for i in range(3)}
    assert prompts_of(evaluate(data, samples={"benczechmark_cs_triviaQA": [17]})) == {17: whole[17]}
    task = manager.load("benczechmark_cs_triviaQA")["tasks"]["benczechmark_cs_triviaQA"]
    task.options = RunOptions(data=str(data))
    task.build_all_requests(limit=2, rank=1, world_size=2)
    assert task.instances[0].args == whole[1][0]


def test_lm_eval_s_options_are_heeded_and_signed(data):
    def observe(**options):
        lm = Scripted(trained_tokenizer())
        config = evaluate(data, lm, limit=1, **options)["configs"]["benczechmark_cs_triviaQA"]
        return *lm.prompts[0], str(config["metadata"]["benczechmark"]["signature"])

    text, generation, signature = observe()
    assert text.count("Odpověď: a") == 3 and generation["max_gen_toks"] == 64
    changes = [
        observe(num_fewshot=1),
        observe(fewshot_random_seed=5),
        observe(system_instruction="Buď stručný."),
        observe(gen_kwargs="max_new_tokens=7"),
        observe(model_args={"max_length": 130}),
    ]
    assert changes[0][0].count("Odpověď: a") == 1
    assert changes[1][0] != text
    assert changes[2][0] == "Buď stručný.\n\n" + text
    assert changes[3][1]["max_gen_toks"] == 7
    assert len(trained_tokenizer().encode(changes[4][0])) <= 130 - 64
    assert len({signature, *(change[2] for change in changes)}) == 6


def test_results_count_truncated_rows_and_hold_no_key(data):
    results = evaluate(
        data, model_args={"max_length": 130, "api_key": "sk-tajne", "other": "sk-tajne"}
    )
    assert results["results"]["benczechmark_cs_triviaQA"]["truncated,none"] == 24
    assert "sk-tajne" not in json.dumps(results["configs"])


def test_another_task_gives_what_it_gives_without_the_pack(model, tmp_path):
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, questions(6))))
    (tmp_path / "stock.yaml").write_text(STOCK_TASK.replace("FOLDER", str(tmp_path)))
    arguments = f"pretrained={model},dtype=bfloat16"
    program = f"""
import json, sys
sys.meta_path[:] = [f for f in sys.meta_path if "benczechmark.autoload" not in repr(f)]
import lm_eval.tasks
results = lm_eval.simple_evaluate(
    "hf", {arguments!r}, [{str(tmp_path / "stock.yaml")!r}], num_fewshot=2, device="cpu",
    task_manager=lm_eval.tasks.TaskManager(include_defaults=False),
)
assert "benczechmark.harness" not in sys.modules
print(json.dumps([sample["resps"] for sample in results["samples"]["stock_choice"]]))
"""
    alone = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert alone.returncode == 0, alone.stderr
    results = lm_eval.simple_evaluate(
        "hf",
        arguments,
        [str(tmp_path / "stock.yaml"), "benczechmark_snli"],
        num_fewshot=2,
        device="cpu",
        task_manager=TaskManager(include_defaults=False, metadata=SAMPLE),
    )
    beside = [sample["resps"] for sample in results["samples"]["stock_choice"]]
    assert json.dumps(beside) == alone.stdout.splitlines()[-1]
    assert "benczechmark_snli" in results["results"]


def test_every_benchmark_is_known_to_lm_eval_and_takes_no_stock_name(manager):
    for name in [*catalogue().tasks, *catalogue().groups]:
        assert plugin._is_ours(name, manager) and manager.task_index[name].yaml_path is None
    assert manager.match_tasks(["seacrowd_*"]) == sorted(catalogue().matches("seacrowd_*"))


def test_samples_reach_weights_and_biases(model, tmp_path):
    tasks = [f"benczechmark_{name}" for name in ("snli", "cs_ner", "essay")] + ["readme_eval"]
    said = command(
        *("--model", "hf", "--model_args", f"pretrained={model}", "--tasks", ",".join(tasks)),
        *("--limit", 2, "--output_path", tmp_path, "--log_samples", "--gen_kwargs=max_gen_toks=2"),
        f"--wandb_args=project=test,dir={tmp_path}",
        BENCZECHMARK_DATA="sample",
        WANDB_MODE="offline",
        WANDB_ERROR_REPORTING="false",
        **{f"WANDB_{name}_DIR": str(tmp_path) for name in ("DATA", "CACHE", "CONFIG")},
    ).stderr
    assert "W&B failed" not in said
    for task in tasks:
        (path,) = tmp_path.glob(f"wandb/offline-*/files/media/table/{task}_eval_results*")
        table = json.loads(path.read_text(encoding="utf-8"))
        rows = [dict(zip(table["columns"], row, strict=True)) for row in table["data"]]
        assert [row["id"] for row in rows] == [0, 1] and all(row["data"] for row in rows)

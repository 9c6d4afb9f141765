import json

import lm_eval
import pytest

from benczechmark.tasks.readme_eval.measures import WEIGHTS
from support.data import named, scored, value, write_lines
from support.servers import chat, last_turn

TASK = "readme_eval"


def test_the_oracle_scores_the_real_readmes_and_can_be_ranked(cli, tmp_path):
    oracle = scored(cli, TASK, "--oracle", "--data=sample", "--out", tmp_path / "oracle")["oracle"]
    parts = {name: value(oracle, TASK, name) for name in WEIGHTS}
    assert len(parts) == 9 and parts["bleu"] == 1
    assert value(oracle, TASK, "score") == pytest.approx(sum(WEIGHTS[n] * parts[n] for n in parts))
    odd = iter(["", "...", "word " * 20_000])
    with chat(lambda _: next(odd, "# Title")) as (address, _):
        options = (
            "--tasks",
            TASK,
            "--data=sample",
            "--model-args",
            address,
            "--out",
            tmp_path / "m",
        )
        assert "Missing" not in cli("run", "m", *options).out
    assert json.loads(cli("duel", tmp_path / "oracle", tmp_path / "m", "--json").out)[TASK][
        "significant"
    ]


def test_shots_are_whole_readmes_from_the_train_split():
    task = named(TASK, shots=2)
    with chat(lambda _: "# Title") as (address, asked):
        options = {"tasks": [TASK], "num_fewshot": 2, "metadata": {"data": "sample"}}
        results = lm_eval.simple_evaluate("local-chat-completions", f"model=m,{address}", **options)
    train = {row["repo_readme"] for row in task.data.pool.rows}
    assert train.isdisjoint(example.references[0] for example in task.examples)
    assert len(asked) == len(task.examples)
    for example in task.examples:
        (request,) = (one for one in asked if example.values["repo_content"] in last_turn(one))
        turns = [turn["content"] for turn in request["messages"]]
        assert len(turns) == 5 and set(turns[1::2]) <= train
    assert results["n-shot"][TASK] == 2 and "readability,none" in results["results"][TASK]


def test_a_local_repository_becomes_a_row_and_a_readme_is_scored(cli, tmp_path):
    (tmp_path / "kit").mkdir()
    (tmp_path / "kit/tool.py").write_text("def sharpen(): ...\nclass Blade: ...\n")
    (tmp_path / "kit/README.md").write_text(
        "# Kit\n\nIt has a Blade that you can sharpen at home.\n"
    )
    (tmp_path / "new.md").write_text("# Kit\n\nUsage: call sharpen on anything that is blunt.\n")
    line = json.loads(cli("readme", tmp_path / "kit", tmp_path / "new.md", "--rows").out)
    assert (line["code_consistency"], line["information_retrieval"], line["structure"]) == (
        0.5,
        0.2,
        1,
    )
    row = json.loads(cli("readme", tmp_path / "kit").out)
    write_lines(tmp_path / "data/patched-codes__generate-readme-eval/test.jsonl", [row])
    answer = {"repo_name": "kit", "answer": (tmp_path / "new.md").read_text()}
    file = write_lines(tmp_path / "m.jsonl", [answer])
    assert (
        value(scored(cli, TASK, file, "--data", tmp_path / "data")["m"], TASK, "score")
        == line["score"]
    )

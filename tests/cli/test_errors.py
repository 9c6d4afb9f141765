import json
import shutil

import pytest
from sklearn.metrics import confusion_matrix

import benczechmark
from benczechmark.catalogue.benchmark import BUILT_IN
from benczechmark.evaluation import runner
from support.data import printed_rows, split_path, task, write_lines, write_task
from support.servers import chat

TASKS = "snli,cs_ner,hellaswag,propaganda_vina"


@pytest.fixture
def seen(monkeypatch):
    """The prompt that the model was given for each row."""
    prompts, stock = {}, runner.steps

    def steps(*arguments):
        for own, graded in stock(*arguments):
            prompts.update({(own.spec.name, r.prompt, r.doc_id): texts[0] for r, texts in graded})
            yield own, graded

    monkeypatch.setattr(runner, "steps", steps)
    return prompts


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"shots": 1, "seed": 7, "model_args": "max_length=120"},
        {"chat": True},
        {"generate": True, "model_args": "max_length=400"},
        {"official": True, "model_args": "max_length=150"},
    ],
    ids=["plain", "cut", "chat", "generate", "official"],
)
def test_the_wrong_rows_come_with_the_exact_prompt(model, seen, fork, tmp_path, options):
    place = {"fork": str(fork)} if "official" in options else {}
    run = benczechmark.evaluate(
        model, TASKS, data="sample", out=tmp_path, gen_kwargs="max_gen_toks=3", **options | place
    )
    rows = benczechmark.errors(run, **place).rows()
    wrong = {
        (t.info.name, r.prompt, r.doc_id)
        for t in run.task_scores
        for r in t.rows
        if not (r.acc or r.exact_match)
    }
    assert {(r.task, r.prompt, r.doc_id): r.text for r in rows.itertuples()} == {
        key: seen[key] for key in wrong
    }
    assert rows.doubt.isna().all() and (rows.reference != rows.prediction).all()
    assert any(one.truncated for one in run.task_scores) == ("model_args" in options)


def test_a_prompt_that_cannot_be_rebuilt_says_so(model, tmp_path):
    run = benczechmark.evaluate(
        model, "snli", data="sample", out=tmp_path, chat=True, name="./gone"
    )
    assert all("--model" in doubt for doubt in benczechmark.errors(run).rows().doubt)
    assert benczechmark.errors(run, model=model).rows().doubt.isna().all()


def test_the_confusion_matrix_and_the_rows_on_which_runs_differ(cli, model, other_model, tmp_path):
    for name, folder in {"a": model, "b": other_model}.items():
        cli(
            "run",
            folder,
            "--tasks=sentiment_fb,essay",
            "--data=sample",
            "--out",
            tmp_path / name,
            "--name",
            name,
        )
    a, b = (
        benczechmark.open_run(tmp_path / name, "sentiment_fb").task_scores[0].rows for name in "ab"
    )
    matrix = benczechmark.errors(tmp_path / "a").confusion("sentiment_fb")
    assert (
        matrix.to_numpy().tolist()
        == confusion_matrix([r.gold for r in a], [r.choice for r in a]).tolist()
    )
    assert list(matrix.index) == ["negativní", "neutrální", "pozitivní"]
    pair = ("errors", tmp_path / "a", "--against", tmp_path / "b")
    rows = json.loads(cli(*pair, "--json").out)["benczechmark_sentiment_fb"]["rows"]
    expected = {
        x.doc_id: (matrix.index[x.choice], matrix.index[y.choice])
        for x, y in zip(a, b, strict=True)
        if x.choice != y.choice
    }
    assert {r["doc_id"]: (r["prediction"], r["other_prediction"]) for r in rows} == expected != {}
    assert "essay: 8 of 8 rows differ" in cli(*pair).out
    assert "Right ↓, predicted →" in cli("errors", tmp_path / "a").out


def test_a_chat_api_s_turns_and_replies_are_shown_as_text(cli, tmp_path):
    with chat(lambda _: "Hm\x1b[2J.\nTěžko říct") as (address, asked):
        cli(
            "run",
            "m",
            "--tasks=hellaswag",
            "--data=sample",
            "--limit=1",
            "--model-args",
            address,
            "--out",
            tmp_path,
        )
    printed = cli("errors", tmp_path).out
    assert "\x1b" not in printed and "Prediction (wrong): (no choice)" in printed
    assert "Reference: C (ho postaví" in printed
    (row,) = benczechmark.errors(tmp_path).rows().itertuples()
    assert row.text == "\n\n".join(f"[{t['role']}]\n{t['content']}" for t in asked[0]["messages"])


def test_other_data_is_refused(cli, model, tmp_path):
    shutil.copytree(BUILT_IN / "benczechmark/sample", data := tmp_path / "data")
    cli("run", model, "--tasks=snli", "--data", data, "--out", run := tmp_path / "run")
    assert not [row for row in printed_rows(cli, run) if "text" in row]
    (path := split_path(data, "snli")).write_text(
        path.read_text().replace("Muž", "Pán").replace("ě", "e")
    )
    assert "not the data that was answered" in cli("errors", run, "--data", data, status=1).err


def test_answers_made_elsewhere_other_benchmarks_and_tasks_of_one_s_own(cli, model, tmp_path):
    write_lines(tmp_path / "m.jsonl", [{"answer": "Brno"} for _ in task("cs_ner").examples])
    cli("score", "cs_ner", tmp_path / "m.jsonl", "--data=sample", "--out", tmp_path / "scored")
    assert "made elsewhere" in cli("errors", tmp_path / "scored").out
    tasks = f"{write_task(tmp_path)},livebench_spatial,seacrowd_qasina"
    cli(
        "run",
        model,
        "--tasks",
        tasks,
        "--data=sample",
        "--gen-kwargs=max_gen_toks=2",
        "--out",
        tmp_path / "run",
    )
    printed = cli("errors", tmp_path / "run", "--tasks", tasks, "--data=sample").out
    assert "Reference: Praha" in printed and "worst first" in printed and "--model" not in printed

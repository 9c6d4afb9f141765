"""Judges, their verdicts, and the authors' response files."""

import itertools
import json
import zipfile

import lm_eval
import pytest

from benczechmark.backends.replies import final_answer
from benczechmark.backends.servers import client as servers
from benczechmark.tasks.elitr.rubrics import RUBRICS
from support.data import named, printed_rows, scored, value
from support.servers import chat, last_turn

TASK, CZECH = "elitr_qa_test2_st", "elitr_czech_qa_test2_st"


@pytest.mark.parametrize(
    ("top", "feedback", "english", "czech"),
    [
        (10, r"Feedback: fine. \boxed{7}", 7, 7),
        (10, r"It says \boxed{10} of itself. \boxed{\text{2}}", 2, 2),
        (10, r"<think>\boxed{3}</think> Hard to say.", None, None),
        (10, r"\boxed{9/10}", 9, 9),
        (10, r"\boxed{0}", None, 0),
        *[
            (10, rf"\boxed{{8}} or \boxed{{{odd}}}", None, None)
            for odd in (11, -1, 7.5, "7-8", "", "٣")
        ],
        (10, "[RESULT] 4", None, None),
        (5, "Good. [RESULT] 4.", 8, 8),
        (5, "[RESULT] (5)", 10, 10),
        (5, "[RESULT] 3/5", 6, 6),
        (5, "[RESULT] 0", None, 0),
        *[(5, f"[RESULT] {odd}", None, None) for odd in (6, 10, 3.5, -2, "4/10", "3-4", "none")],
    ],
)
def test_a_verdict_is_a_level_of_the_rubric(top, feedback, english, czech):
    assert [RUBRICS[top].level(final_answer(feedback), language) for language in (False, True)] == [
        english,
        czech,
    ]


@pytest.fixture
def answered(cli, tmp_path, monkeypatch):
    """Makes a run whose answers to the first questions are the references."""
    monkeypatch.setattr(servers, "_FIRST_WAIT", 0.001)

    def answered(name="m", right=4, task=TASK):
        known = named(task).examples[:right]

        def reply(request):
            asked = (one for one in known if one.values["question"] in last_turn(request))
            return next((one.references[0] for one in asked), "No idea.")

        with chat(reply) as (address, _):
            options = ("--tasks", task, "--data=sample", "--model-args", address)
            assert "Not judged yet" in cli("run", name, *options, "--out", tmp_path / name).out
        return tmp_path / name

    return answered


def fair(request):
    wrong = "No idea." in last_turn(request)
    return f"[RESULT] {1 if wrong else 5} \\boxed{{{2 if wrong else 9}}}"


def judge(cli, run, reply, *more, name="j", status=0):
    with chat(reply) as (address, asked):
        return cli("judge", run, name, "--model-args", address, *more, status=status), asked


def test_several_judges_their_breakdowns_and_their_agreement(cli, answered):
    run = answered()
    _, asked = judge(cli, run, fair)
    example = named(TASK).examples[0]
    assert example.values["question"] in last_turn(asked[0]) and "PERSON1" not in last_turn(
        asked[0]
    )
    assert "Czech" not in last_turn(asked[0]) and len(asked) == 8
    assert judge(cli, run, fair)[1] == []
    assert "another --name" in judge(cli, run, fair, "--gen-kwargs=temperature=0", status=1)[0].err
    output = json.loads(judge(cli, run, fair, "--json", name="prometheus")[0].out)
    metrics = output["models"][0]["tasks"][TASK]["metrics"]
    assert {name: one["value"] for name, one in metrics.items()} == {
        "judge:j": 5.5,
        "judge:prometheus": 6,
    }
    assert metrics["judge:j"]["by_answer_position"] == {
        "B": 9,
        "M": pytest.approx(13 / 3),
        "E": 5.5,
        "S": 2,
    }
    assert output["agreement"] == [
        {"task": TASK, "a": "j", "b": "prometheus", "answers": 8, "pearson": pytest.approx(1)}
    ]


def test_an_answer_in_another_language_can_get_0(cli, answered):
    run = answered(task=CZECH)
    _, asked = judge(cli, run, lambda _: r"\boxed{0}")
    assert "Score 0" in last_turn(asked[0])
    assert [row["judge:j"] for row in printed_rows(cli, run)] == [0] * 8


def test_an_unreadable_verdict_is_asked_again_and_at_last_missing(cli, answered):
    run, examples, tries = answered(right=8), named(TASK).examples, itertools.count()

    def reply(request):
        if examples[0].values["question"] in last_turn(request):
            return r"\boxed{42}"
        return (
            "Hm."
            if examples[1].values["question"] in last_turn(request) and not next(tries)
            else r"\boxed{9}"
        )

    output, asked = judge(cli, run, reply)
    assert len(asked) == 8 + 2 + 1 and len({request["seed"] for request in asked}) == len(asked)
    assert f"j gave no verdict: {TASK} (1)" in output.out
    verdicts = scored(cli, "elitr", run)["m"]["tasks"][TASK]["metrics"]["judge:j"]
    assert (verdicts["value"], verdicts["missing"]) == (9, 1)


def test_a_judge_that_breaks_off_loses_nothing(cli, answered):
    run, count = answered(), itertools.count()
    limited = (429, {}, {"Retry-After": "0"})
    output, _ = judge(
        cli, run, lambda request: fair(request) if next(count) < 3 else limited, status=1
    )
    assert "status 429" in output.err and "Judged only in part" in cli("score", "elitr", run).out
    assert "share no finished task" in cli("rank", run, run, status=1).err
    assert len(judge(cli, run, fair)[1]) == 5
    assert value(scored(cli, "elitr", run)["m"], TASK, "judge:j") == 5.5


def test_a_local_model_can_judge(cli, answered, model):
    run = answered()
    output = cli(
        "judge", run, model, "--rubric=5", "--name=local", "--gen-kwargs=max_gen_toks=3"
    ).out
    assert f"local gave no verdict: {TASK} (8)" in output
    error = cli("judge", run, model, "--model-args=max_length=512", status=1).err
    assert "The judge needs" in error


def test_models_duel_under_each_judge_that_they_share(cli, answered, tmp_path):
    good, bad = answered("good", 8), answered("bad", 1)
    judge(cli, tmp_path, fair)
    judge(cli, good, fair, name="k")
    assert json.loads(cli("duel", good, bad, "--json").out)[TASK]["delta"] == 7 * 7 / 8
    judge(cli, bad, fair, "--rubric=5", "--name=k", name="k")
    assert "differ in judge" in cli("duel", good, bad, status=1).err


def test_lm_eval_judges_only_when_a_judge_is_named():
    def evaluate(**metadata):
        with chat(lambda _: "No idea.") as (address, _):
            arguments, metadata = f"model=m,{address}", metadata | {"data": "sample"}
            return lm_eval.simple_evaluate(
                "local-chat-completions", arguments, tasks=[TASK], metadata=metadata
            )

    assert evaluate()["results"][TASK]["judge,none"] == "N/A"
    with chat(fair) as (address, _):
        results = evaluate(judge="j", judge_args=f"{address},api_key=sesame")
    entry = results["results"][TASK]
    assert entry["judge:j,none"] == entry["judge:j/question_type=who,none"] == 2
    assert "sesame" not in str(results) and "weather station" not in str(results)


def test_answers_go_out_and_come_back_in_the_authors_format(cli, answered, tmp_path):
    runs = [answered("a", 2), answered("b", 5)]
    judge(cli, runs[0], lambda request: "?" if "On Monday" in last_turn(request) else fair(request))
    cli("export", *runs, "--out", tmp_path / "out")
    (file,) = (tmp_path / "out").iterdir()
    assert file.name == "elitr-bench-qa_test2_st.json"
    questions = json.loads(file.read_text())["meetings"][0]["questions"]
    assert [one["generated-responses"][0]["j-eval_score"] for one in questions] == [
        "-1",
        "9",
        "2",
        "2",
    ]
    cli("score", "elitr", file, "--out", tmp_path / "back")
    for name, run in zip("ab", runs, strict=True):
        rows = [row | {"truncated": None} for row in printed_rows(cli, run)]
        assert printed_rows(cli, tmp_path / "back" / name) == rows
    again = (cli, tmp_path / "back", fair, "--data=sample")
    assert "came with verdicts named j" in judge(*again, status=1)[0].err
    assert len(judge(*again, name="k")[1]) == 16
    assert "is for elitr_qa_test2_st" in cli("score", CZECH, file, status=1).err
    file.write_text('{"meetings": [{}]}')
    assert "not a response file" in cli("score", "elitr", file, status=1).err


def test_the_published_means_and_correlations_are_reproduced(cli, references, tmp_path):
    folder = references / "elitr"
    expected = json.loads((folder / "expected.json").read_text())
    output = json.loads(cli("score", "elitr", folder / "generated-responses.zip", "--json").out)
    models, checked = {model["name"]: model["tasks"] for model in output["models"]}, 0
    for file, judges in expected["scores"].items():
        for field, means in judges.items():
            for name, wanted in means.items():
                task = models[name]["elitr_" + file.rpartition("_")[0]]
                found = task["metrics"]["judge:" + field.removesuffix("-eval_score")]
                assert task["rows"] == wanted["n"]
                for ours, theirs in [
                    ("value", "mean"),
                    *[(f"by_{t}",) * 2 for t in ("question_type", "answer_position")],
                ]:
                    assert found[ours] == pytest.approx(wanted[theirs], abs=5.1e-5)
                checked += 1
    assert checked == 2 * 9 + 4 * 8 + 4 * 3
    correlations = {frozenset([one["a"], one["b"]]): one for one in output["agreement"]}
    for pair in expected["pearson"]["pairs"]:
        found = correlations[frozenset(pair[side].removesuffix("-eval_score") for side in "ab")]
        assert (found["answers"], found["pearson"]) == (390, pytest.approx(pair["r"], abs=5.1e-5))


def test_the_authors_answers_can_be_judged_again_ranked_and_written_back(cli, references, tmp_path):
    folder, member = (
        references / "elitr",
        "generated-responses/elitr-bench-qa_test2_st_all-eval.json",
    )
    with zipfile.ZipFile(folder / "generated-responses.zip") as archive:
        file = archive.extract(member, tmp_path / "in", b"utter")
    cli("score", "elitr", file, "--out", tmp_path / "runs")
    best = json.loads(cli("rank", tmp_path / "runs", "--json").out)["models"][0]
    assert best["name"] == "GPT-4" and len(best["tasks"]) == 4
    cli(
        "export",
        *sorted((tmp_path / "runs").iterdir()),
        "--data",
        folder,
        "--out",
        tmp_path / "out",
    )
    (written,) = (tmp_path / "out").iterdir()
    assert json.loads(written.read_text()) == json.loads((tmp_path / "in" / member).read_text())

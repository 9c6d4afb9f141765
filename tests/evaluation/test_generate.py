"""The protocol in which models answer in text."""

import json
import random

import pytest
from lm_eval import simple_evaluate
from sklearn.metrics import balanced_accuracy_score, f1_score

import benczechmark
from benczechmark.catalogue.index import catalogue
from benczechmark.evaluation import prompt_files
from benczechmark.metrics.classification import auroc, hard_scores
from support.data import printed_rows, read_lines, scored, task, value, write_lines
from support.models import save_talker
from support.oracle import oracle
from support.servers import chat, last_turn, message

FEW = "--tasks=sentiment_fb,hellaswag,cs_ner,agree,belebele,propaganda_vina,propaganda_zanr"


@pytest.fixture(scope="module")
def knows():
    return oracle()


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BENCZECHMARK_DATA", "sample")


def test_a_model_that_reasons_and_is_right_scores_100_on_all_43_tasks(cli, knows):
    with chat(lambda request: knows(request["messages"])) as (address, asked):
        output = cli("run", "m", "--model-args", address)
    assert "so the model answers in text (--generate)" in output.err
    assert "perplexity needs log-probabilities" in output.err
    assert "holds HellaSwag alone" in output.out and "macro_f1" in output.out
    scores = benczechmark.open_run("results/m-generate-sample").task_scores
    assert len(scores) == 43
    assert {one.value for each in scores for one in each.scores} == {1}
    assert {request["max_tokens"] for request in asked} == {8192}
    assert not any("stop" in request for request in asked)
    refusal = cli("submit", "results/m-generate-sample", "-o", "s.json", status=1).err
    assert "not the official one" in refusal


def test_the_right_answers_to_real_rows_are_read(cli, reference):
    tasks, data = "agree,belebele,cermat_czech_tf,cs_sqad32,cs_ner", reference / "data"
    knows = oracle(data, tasks)
    with chat(lambda request: knows(request["messages"])) as (address, _):
        run = benczechmark.evaluate("m", tasks, data=data, limit=24, model_args=address)
    assert {one.value for each in run.task_scores for one in each.scores} == {1}


def test_lm_eval_chooses_the_protocol_too(knows):
    with chat(lambda request: knows(request["messages"])) as (address, asked):
        results = simple_evaluate(
            "local-chat-completions",
            f"model=m,{address}",
            tasks=["benczechmark_language_modeling", "benczechmark_snli"],
            gen_kwargs="max_gen_toks=99",
        )["results"]
    assert results["benczechmark_snli"]["avg_mcauroc,none"] == 1
    assert results["benczechmark_hellaswag"]["acc,none"] == 1
    assert "benczechmark_essay" not in results and {one["max_tokens"] for one in asked} == {99}


def test_local_and_served_models_stand_in_one_table_and_apart_from_likelihoods(
    cli, knows, tmp_path
):
    talker = save_talker(tmp_path / "talker", ["<think>", "Hm B", "</think>", "Odpověď: A"])
    cli("run", talker, FEW, "--generate", "--out=local", "--name=local")
    rows = printed_rows(cli, "local", "--tasks=hellaswag")
    assert {(row["chosen"], row["reasoning_tokens"]) for row in rows} == {(0, 3)}
    with chat(lambda request: knows(request["messages"])) as (address, _):
        reasoning = "--gen-kwargs=reasoning_effort=high"
        cli("run", "m", FEW, "--model-args", address, reasoning, "--out=api")
        assert (
            "generation" in cli("run", "m", FEW, "--model-args", address, "--out=api", status=1).err
        )
    ranking = json.loads(cli("rank", "local", "api", "--json").out)
    assert [model["name"] for model in ranking["models"]] == ["m", "local"]
    assert "Partial: the 7 of 43 tasks that all models share." in ranking["notes"]
    cli("run", talker, "--tasks=agree", "--out=likelihood")
    assert "differ in protocol" in cli("duel", "local", "likelihood", status=1).err


def test_a_reply_that_names_no_choice_is_wrong_and_counted(cli):
    with chat(lambda _: "To je těžké.") as (address, _):
        run = benczechmark.evaluate("m", "sentiment_fb", model_args=address)
    scores = run.scores(all_metrics=True)
    assert dict(zip(scores.metric, scores.value, strict=True)) == dict.fromkeys(
        ["avg_mcauroc", "acc", "macro_f1"], 0
    )
    assert set(scores.no_choice) == {8}


def test_auroc_from_labels_is_each_class_s_balanced_accuracy():
    draw = random.Random(0)
    for classes in (2, 3, 5):
        gold, chosen = ([draw.randrange(classes) for _ in range(200)] for _ in range(2))
        table = [hard_scores(*pair, classes) for pair in zip(chosen, gold, strict=True)]
        each = [
            balanced_accuracy_score([g == c for g in gold], [p == c for p in chosen])
            for c in range(classes)
        ]
        assert auroc(table, gold).value == pytest.approx(sum(each) / classes)


def test_score_takes_labels_for_a_task_of_auroc(cli, tmp_path):
    examples = task("sentiment_fb").examples
    gold = [one.gold for one in examples]
    said = [-1, (gold[1] + 1) % 3, *gold[2:]]
    words = [*examples[0].choices(0), "nevím"]
    write_lines(tmp_path / "m.jsonl", [{"answer": words[at]} for at in said])
    model = scored(cli, "sentiment_fb", "m.jsonl", "--out=labels")["m"]
    expected = f1_score(gold, said, labels=[0, 1, 2], average="macro")
    assert value(model, "benczechmark_sentiment_fb", "macro_f1") == pytest.approx(expected)
    assert value(model, "benczechmark_sentiment_fb", "acc") == 6 / 8
    assert 0.5 < value(model, "benczechmark_sentiment_fb", "avg_mcauroc") < 1
    with chat(lambda _: "pozitivní") as (address, _):
        cli("run", "api", "--tasks=sentiment_fb", "--model-args", address, "--out=api")
    cli("duel", "labels", "api")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--tasks=essay", "--generate"], "perplexity needs log-probabilities"),
        (["--official", "--generate"], "two protocols"),
        (["--tasks=livebench_math", "--generate"], "is for BenCzechMark alone"),
        (["--backend=gemini", "--tasks=agree"], "Set GEMINI_API_KEY"),
    ],
)
def test_what_cannot_be_done_is_refused(cli, monkeypatch, arguments, said):
    monkeypatch.delenv("GEMINI_API_KEY", raising=False)
    # Benchmarks that other tests selected stay in the catalogue, and the message would name them.
    tasks = catalogue().tasks
    built_in = {name: s for name, s in tasks.items() if catalogue().benchmark_of(s).is_built_in}
    monkeypatch.setattr(catalogue(), "tasks", built_in)
    assert said in cli("run", "./m", *arguments, status=1).err


def batch_line(line, text):
    usage = {"prompt_tokens": 10, "completion_tokens": 5}
    body = message(text, beside={"model": "gpt-x", "usage": usage})[1]
    response = {"status_code": 200, "body": body}
    return {"id": "b", "custom_id": line["custom_id"], "response": response, "error": None}


def test_a_batch_gives_the_run_that_calls_give(cli, knows, tmp_path, monkeypatch):
    def reply(messages):
        return knows(messages) if len(messages[-1]["content"]) % 3 else "Odpověď: 2"

    monkeypatch.setattr(prompt_files, "BATCH_REQUESTS", 200)
    cli("prompts", FEW, "--format=openai", "--model=gpt-x", "-o", "in.jsonl")
    lines = [line for name in ("in-1.jsonl", "in-2.jsonl") for line in read_lines(tmp_path / name)]
    answered = [batch_line(line, reply(line["body"]["messages"])) for line in lines]
    random.Random(0).shuffle(answered)
    failed = [
        {"custom_id": answered[0]["custom_id"], "response": None, "error": {"code": "expired"}}
    ]
    for name, rows in {"out": answered[1:], "errors": failed, "again": answered[:1]}.items():
        write_lines(tmp_path / f"{name}.jsonl", rows)
    cli("score", "benczechmark", "out.jsonl", "errors.jsonl", "--out=gap")
    assert sum("withheld" in row for row in printed_rows(cli, "gap")) == 1
    output = cli("score", "benczechmark", "out.jsonl", "errors.jsonl", "again.jsonl", "--out=batch")
    assert f"{10 * len(lines):,} in" in output.out and "gpt-x" in output.out

    with chat(lambda request: reply(request["messages"])) as (address, asked):
        cli("run", "m", FEW, "--model-args", address, "--out=calls")
    sent = (
        sorted(json.dumps(r["messages"]) for r in rs) for rs in (asked, [x["body"] for x in lines])
    )
    assert len(set(map(tuple, sent))) == 1
    keys = ("task", "prompt", "doc_id", "chosen", "acc", "exact_match", "avg_mcauroc")
    batch, calls = ([[*map(r.get, keys)] for r in printed_rows(cli, n)] for n in ("batch", "calls"))
    assert batch == calls
    cli("duel", "batch", "calls")


def test_prompts_come_back_with_an_answer_added(cli, knows, tmp_path):
    cli("prompts", FEW, "-o", "mine.jsonl")
    lines = read_lines(tmp_path / "mine.jsonl")
    write_lines(
        tmp_path / "mine.jsonl", [one | {"answer": knows(one["messages"])} for one in lines]
    )
    model = scored(cli, "benczechmark", "mine.jsonl", "--name=Ours")["Ours"]
    assert {one["value"] for t in model["tasks"].values() for one in t["prompts"]} == {1}
    assert "holds something else" in cli("prompts", FEW, "-o", "mine.jsonl", status=1).err
    other = [{"custom_id": one["custom_id"][:-16] + "0" * 16, "answer": "A"} for one in lines]
    write_lines(tmp_path / "other.jsonl", other)
    assert "other data" in cli("score", "benczechmark", "other.jsonl", status=1).err


def test_prompts_of_other_benchmarks_come_back(cli, tmp_path):
    tasks = "livebench_math,seacrowd_nlu,elitr_conv_test2_mt"
    assert "earlier answers" in cli("prompts", "--tasks", tasks, "-o", "p.jsonl").err
    lines = read_lines(tmp_path / "p.jsonl")
    write_lines(tmp_path / "out.jsonl", [batch_line(line, "x") for line in lines])
    assert scored(cli, tasks, "out.jsonl")["gpt-x"]["tasks"].keys() == {x["task"] for x in lines}


def test_a_plan_needs_no_tokenizer_and_a_trial_measures_reasoning(cli):
    def reply(request):
        usage = {
            "prompt_tokens": sum(len(turn["content"]) for turn in request["messages"]) // 2,
            "completion_tokens": 300,
            "completion_tokens_details": {"reasoning_tokens": 290},
        }
        return message(last_turn(request)[:1], beside={"usage": usage})

    with chat(reply) as (address, asked):
        command = ("m", FEW, "--model-args", address)
        guessed = json.loads(cli("plan", *command, "--json").out)["efforts"]["full"]
        assert not asked and "Cacheable" in cli("plan", *command).out
        tried = json.loads(cli("plan", *command, "--json", "--trial").out)["efforts"]["full"]
        asked.clear()
        cli("run", *command, "--out=run")
    usage = benczechmark.open_run("run").usage
    assert guessed["requests"] == len(asked) and guessed["reasoning_tokens"] is None
    assert guessed["tokens"] == pytest.approx(usage.prompt_tokens * 2 / 3, rel=0.05)
    assert tried["tokens"] == pytest.approx(usage.prompt_tokens, rel=0.05)
    assert (tried["generated_tokens"], tried["reasoning_tokens"]) == (usage[1], usage[3])

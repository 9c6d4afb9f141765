"""Files of answers, as people save them."""

import codecs
import gzip
import json
import os
import re
import resource
import subprocess
import sys
import unicodedata

import lm_eval
import pytest
from lm_eval.loggers import EvaluationTracker

from benczechmark.utils.text_files import MAX_BYTES
from support.data import (
    printed_rows,
    questions,
    read_lines,
    scored,
    spec,
    task,
    value,
    write_lines,
    write_rows,
)
from support.fork import write_log
from support.workbooks import write_workbook

TASK = "benczechmark_cs_triviaQA"
ANSWERS = ["NA", "007", "1,5", "Plzeň", "null"]
CLEAN = 'doc_id,answer\n0,NA\n1,007\n2,"1,5"\n3,Plzeň\n4,no\n'
SEMICOLONS = "doc_id;answer\n0;NA\n1;007\n2;1,5\n3;Plzeň\n4;no\n"
SAVED = {
    "clean.csv": CLEAN.encode(),
    "bom.csv": codecs.BOM_UTF8 + CLEAN.encode(),
    "crlf.CSV": CLEAN.replace("\n", "\r\n").encode(),
    "blank.csv": ("\n" + CLEAN.replace("\n", "\n\n") + ",\n").encode(),
    "semicolon.csv": SEMICOLONS.encode(),
    "tab.tsv": "doc_id\tanswer\n4\tno\n0\tNA\n1\t007\n2\t1,5\n3\tPlzeň\n".encode(),
    "headers.csv": CLEAN.replace("doc_id,answer", "Doc_ID, Prediction ").encode(),
    "decomposed.csv": unicodedata.normalize("NFD", CLEAN).encode(),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "in_order.jsonl": "".join(
        json.dumps({"answer": a}) + "\r\n" for a in [*ANSWERS[:4], "no"]
    ).encode(),
    "excel.csv": SEMICOLONS.encode("cp1250"),
    "unicode text.txt": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "sep.csv": ("sep=|\n" + SEMICOLONS.replace(";", "|")).encode(),
    "title.csv": ("Výsledky, jaro, 2025;\nModel;m\n;\n" + SEMICOLONS).encode(),
    "commas.csv": SEMICOLONS.replace("\n", ";a, b, c, d\n").encode(),
    "spaced.csv": re.sub(r"(?m)^(\w+),", r"\1, ", CLEAN).encode(),
    "words.csv": CLEAN.replace("doc_id", "Doc ID").encode(),
    "floats.csv": re.sub(r"(?m)^(\d),", r"\1.0,", CLEAN).encode(),
    "column.csv": "answer\nNA\n007\n1,5\nPlzeň\nno\n\n".encode(),
    "column_spaced.csv": "answer\n\nNA\n\n007\n\n1,5\n\nPlzeň\n\nno\n".encode(),
    "column_empty.csv": 'answer\nNA\n007\n"1,5"\nPlzeň\n""\n'.encode(),
    "lines.txt": "NA\n007\n1,5\nPlzeň\nmodel\n".encode(),
    "id_from_0.csv": "id;answer\n4;no\n1;007\n0;NA\n3;Plzeň\n2;1,5\n".encode(),
    "id_from_1.csv": "id;answer\n5;no\n2;007\n1;NA\n4;Plzeň\n3;1,5\n".encode(),
    "id_of_data.csv": "id;answer\nq4;no\nq1;007\nq0;NA\nq3;Plzeň\nq2;1,5\n".encode(),
    "id_foreign.csv": "id;answer\nx;NA\nb;007\nz;1,5\na;Plzeň\nc;no\n".encode(),
    "list.jsonl": json.dumps([{"answer": a} for a in [*ANSWERS[:4], "no"]]).encode(),
    "python.json": "\n".join(
        json.dumps({"doc_id": float(at), "answer": a, "seconds": float("nan")})
        for at, a in enumerate([*ANSWERS[:4], "cut \ud83d"])
    ).encode(),
    "samples.jsonl": "\n".join(
        json.dumps({"doc_id": at, "target": str([b]), "resps": [[a]], "filtered_resps": [f" {a}"]})
        for at, (a, b) in enumerate(zip([*ANSWERS[:4], "no"], ANSWERS, strict=True))
    ).encode(),
    "lists.csv": (
        b'pred;gold\nNA;["x", "NA"]\n007;[\'007\', \'x\']\n1,5;1,5\n[1, 2];[1, 2]\nno;["ne"]\n'
    ),
    "references.csv": "Pred;Gold\nNA;NA\n007;007\n1,5;1,5\nPlzeň;Plzeň\nno;null\n".encode(),
}


@pytest.fixture
def data(tmp_path):
    rows = [{"id": f"q{at}", "question": f"{a}?", "answers": [a]} for at, a in enumerate(ANSWERS)]
    write_rows(tmp_path, "cs_triviaQA", rows)
    return ("--data", tmp_path)


@pytest.mark.parametrize("name", SAVED)
def test_every_form_gives_the_clean_result(cli, data, tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    lines = map(json.loads, cli("score", TASK, tmp_path / name, *data, "--rows").out.splitlines())
    assert {line["doc_id"]: line["score"] for line in lines} == {0: 1, 1: 1, 2: 1, 3: 1, 4: 0}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"\x81\x98\x00\xff" * 9, "not UTF-8"),
        ("a.csv", CLEAN.replace('"', "").encode(), "line 4: 3 cells"),
        ("a.csv", b"", "no rows"),
        ("a.csv", b"\n\n", "no rows"),
        ("a.txt", b"", "no rows"),
        ("a.csv", b"text\nNA\n", "--answer-column"),
        ("a.csv", b"answer,prediction\na,b\n", "Choose one with --answer-column"),
        ("a.csv", b"answer\nNA\n", "1 answers for the 5 rows"),
        ("a.csv", b"doc_id,answer\n5,NA\n", "only 5 rows"),
        ("a.csv", b"doc_id,answer\n-1,NA\n", "whole number"),
        ("a.csv", b"question_id,answer\nq,NA\n", "no question 'q'"),
        ("a.csv", b"doc_id,answer,task\n0,NA,benczechmark_snli\n", "not selected"),
        ("a.jsonl", b'{"doc_id": 0, "answer": 1.50}\n', "must be text"),
        ("a.jsonl", b'{"doc_id": 0, "answer": "a"}\n{"doc', "line 2"),
        ("a.jsonl", b'{"answer": ' + b"[" * 100_000, "line 1"),
        ("a.json", b'[{"answer": "a"},]', "not a JSON list"),
        ("a.csv", b"doc_id,answer\n0.5,NA\n", "whole number"),
        ("a.csv", b"doc_id,answer\n0,NA\n,007\n", "row 2 has no question_id or doc_id"),
        ("a.csv", b"doc_id,choices\n0,NA\n", "no column of answers"),
        ("a.csv", b"id,answer\n2,a\n1,b\n", "the column id does not tell"),
        ("a.csv", b"id,answer\n50,a\n40,a\n30,a\n20,a\n10,a\n", "the column id does not tell"),
        ("a.csv", b"pred,gold\na,\nb, \n", "all references are empty"),
        ("a.jsonl", b'{"pred": "", "gold": null}', "all references are empty"),
        ("a.csv", b"pred,gold\nab,['a' 'b']\n", "must be a list such as"),
        ("a.txt", b"NA\n007\n", "2 answers for the 5 rows"),
        ("a.xlsx", b"PK", "cannot be read as a workbook"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-9], "damaged"),
        ("a.doc", b"PK", "must end in"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(cli, data, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    assert cause in cli("score", TASK, tmp_path / name, *data, status=1).err


def test_a_null_answer_is_wrong_and_counted_and_an_absent_one_is_missing(cli, data, tmp_path):
    file = write_lines(
        tmp_path / "m.jsonl", [{"doc_id": 0, "answer": "NA"}, {"doc_id": 2, "answer": None}]
    )
    model = scored(cli, TASK, file, *data, "--out", tmp_path / "run")["m"]
    assert value(model, TASK, "exact_match") == 0.5 and "has no answer" in model["notes"][0]
    assert [row.get("exact_match") for row in printed_rows(cli, tmp_path / "run")] == [
        1,
        None,
        0,
    ]
    assert (
        "holds results already"
        in cli("score", TASK, file, *data, "--out", tmp_path / "run", status=1).err
    )


def test_the_rows_of_a_run_score_as_the_run_did(cli, model, tmp_path):
    tasks = "benczechmark_snli,benczechmark_cs_ner,benczechmark_klokan_qa"
    cli("run", model, "--data=sample", "--tasks", tasks, "--name=m", "--out", tmp_path / "run")
    file = write_lines(tmp_path / "m.jsonl", printed_rows(cli, tmp_path / "run"))
    first, second = (
        scored(cli, tasks, path, "--data=sample")["m"] for path in (tmp_path / "run", file)
    )
    for name, result in first["tasks"].items():
        assert result["best_prompt"] == second["tasks"][name]["best_prompt"]
        assert all(
            value(first, name, m) == pytest.approx(value(second, name, m))
            for m in result["metrics"]
        )


def test_choices_are_given_as_words_or_positions(cli, tmp_path):
    examples = task("klokan_qa").examples
    rows = [
        {"answer": example.gold if at % 2 else example.solution(0)}
        for at, example in enumerate(examples)
    ]
    file = write_lines(tmp_path / "m.jsonl", rows)
    assert (
        value(
            scored(cli, "benczechmark_klokan_qa", file, "--data=sample")["m"],
            "benczechmark_klokan_qa",
            "acc",
        )
        == 1
    )
    file = write_lines(file, [{"doc_id": 0, "answer": "ano"}])
    assert "hard labels" in cli("score", "benczechmark_snli", file, "--data=sample").out
    assert "needs the model" in cli("score", "benczechmark_essay", file, status=1).err


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv.gz", "task.yaml"])
def test_a_file_past_the_limit_is_refused_under_a_memory_cap(tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        if name.endswith("gz"):
            file.write(gzip.compress(bytes(MAX_BYTES // 64)) * 65)
        else:
            file.truncate(MAX_BYTES + 1)
    arguments = [name, "a.csv"] if name.endswith("yaml") else [TASK, name]
    done = subprocess.run(
        [sys.executable, "-m", "benczechmark", "score", *arguments],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (700 << 20, 700 << 20)),
    )
    assert done.returncode == 1 and "the limit for such a file" in done.stderr


def test_rows_with_references_keep_the_files_ids(cli, tmp_path):
    (tmp_path / "m.csv").write_text("doc_id,pred,gold\n7,a,a\n0,a,b\n")
    lines = map(json.loads, cli("score", TASK, tmp_path / "m.csv", "--rows").out.splitlines())
    assert [(line["question_id"], line["score"]) for line in lines] == [("7", 1), ("0", 0)]


def test_files_of_one_name_are_not_pooled(cli, tmp_path):
    files = [
        write_lines(tmp_path / said / "m.jsonl", [{"pred": said, "gold": "a"}]) for said in "ab"
    ]
    models = scored(cli, TASK, *files).values()
    assert [value(model, TASK, "exact_match") for model in models] == [1, 0]


def test_an_ascii_locale_changes_no_score_and_a_name_beyond_it_is_explained(tmp_path):
    env = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}

    def score(name):
        (tmp_path / name).write_bytes(SAVED["references.csv"])
        command = [sys.executable, "-m", "benczechmark", "score", TASK, tmp_path / name, "--rows"]
        return subprocess.run(command, env=env, capture_output=True, text=True)

    assert score("m.csv").stdout.count('"score":1.0') == 4
    refused = score("žluť.csv")
    assert "PYTHONUTF8=1" in refused.stderr and "Traceback" not in refused.stderr


def scores(cli, *arguments):
    return [
        json.loads(line)["score"] for line in cli("score", *arguments, "--rows").out.splitlines()
    ]


@pytest.mark.parametrize(("name", "header"), [("m.csv", "answer\n"), ("m.txt", "")])
def test_an_empty_line_in_one_column_is_an_empty_answer(cli, data, tmp_path, name, header):
    (tmp_path / name).write_text(header + "NA\n\n1,5\nPlzeň\nnull\n", encoding="utf-8")
    assert scores(cli, TASK, tmp_path / name, *data) == [1, 0, 1, 1, 1]
    assert "1 answers are empty" in cli("score", TASK, tmp_path / name, *data).out


def test_a_workbook_is_read_and_a_number_that_lost_its_text_is_refused(cli, data, tmp_path):
    rows = [["Výsledky"], [], ["doc_id", "answer"], *map(list, enumerate(ANSWERS))]
    file = write_workbook(tmp_path / "m.xlsx", [["Poznámky"]], rows)
    assert scores(cli, TASK, file, *data) == [1] * 5
    write_workbook(file, [*rows[:5], [2, 1.5]])
    assert "formatted as Text" in cli("score", TASK, file, *data, status=1).err


def test_a_row_without_a_reference_is_missing_and_not_right(cli, tmp_path):
    rows = [{"pred": "a", "gold": "b"}, {"pred": "", "gold": None}, {"pred": "", "gold": ""}]
    file = write_lines(tmp_path / "m.jsonl", rows)
    assert scores(cli, TASK, file) == [0, None, None]
    assert "has no reference" in scored(cli, TASK, file)["m"]["notes"][0]
    assert "1 references are empty" in cli("score", "seacrowd_ntrex_eng_tha", file).out


def test_what_would_skew_a_score_is_said(cli, data, tmp_path):
    file = tmp_path / "m.csv"
    file.write_text("doc_id,pred,gold\n0,a,a\n0,a,a\n")
    assert "1 answers repeat a question" in cli("score", TASK, file).out
    assert "cannot hold both" in cli("score", TASK, file, "--answer-column=gold", status=1).err
    other = write_lines(tmp_path / "n.jsonl", [{"doc_id": 0, "pred": "NA"}])
    assert "Score them apart" in cli("score", TASK, file, other, *data, status=1).err
    file.write_text(f"task,doc_id,pred,gold\n{TASK},0,007,007\n{TASK},1,007,007\n")
    assert "1 references in the file differ" in cli("score", TASK, file, *data).out


def test_lm_evals_column_can_be_named(cli, tmp_path):
    (tmp_path / "m.jsonl").write_bytes(SAVED["samples.jsonl"])
    for column in ("resps", "filtered_resps"):
        assert scores(cli, TASK, tmp_path / "m.jsonl", "--answer-column", column) == [1, 1, 1, 1, 0]


def test_stored_answers_duel_a_run_only_on_its_questions(cli, model, tmp_path):
    for name, start in [("same", 0), ("other", 100)]:
        write_rows(tmp_path / name, "cs_triviaQA", questions(12, start))
        file = write_lines(tmp_path / f"{name}.jsonl", [{"answer": "a1"}] * 12)
        cli("score", TASK, file, "--data", tmp_path / name, "--out", tmp_path / f"of-{name}")
    file = write_lines(tmp_path / "own.jsonl", [{"answer": "a", "gold": "a"}] * 12)
    cli("score", TASK, file, "--out", tmp_path / "of-own")
    for shots in (0, 3):
        run = tmp_path / f"run-{shots}"
        options = ("--data", tmp_path / "same", "--shots", shots, "--out", run)
        cli("run", model, "--tasks", TASK, *options)
        assert list(json.loads(cli("duel", run, tmp_path / "of-same", "--json").out)) == [TASK]
        assert "differ in data" in cli("duel", tmp_path / "of-other", run, status=1).err
        assert "no references" in cli("duel", run, tmp_path / "of-own", status=1).err


def test_a_sample_run_is_graded_on_the_sample_even_if_it_is_read_only(cli, tmp_path, monkeypatch):
    name, run = "seacrowd_ntrex_eng_tha", tmp_path / "run"
    cli("score", name, "--oracle", "--data=sample", "--out", run)
    (rows,) = run.glob("*/rows-*")
    write_lines(rows, [row | {"scores": {}} for row in read_lines(rows)])
    files = sorted(run.rglob("*"))
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda *_: False)  # Permissions do not bind root.
        printed = cli("score", name, run).out
    assert "100.00" in printed and "not kept" in printed and sorted(run.rglob("*")) == files
    assert value(scored(cli, name, run)["oracle"], name, "chrf++") == 100
    assert printed_rows(cli, run)[0]["chrf++"]


def test_logs_are_graded_only_on_the_data_that_they_answered(cli, model, tmp_path):
    for name, start in [("same", 0), ("other", 100)]:
        write_rows(tmp_path / name, "cs_triviaQA", questions(12, start))
    data = {"data": str(tmp_path / "same")}
    results = lm_eval.simple_evaluate(
        "hf", f"pretrained={model}", tasks=[TASK], metadata=data, device="cpu", limit=2
    )
    tracker = EvaluationTracker(output_path=str(tmp_path / "logs"))
    tracker.general_config_tracker.log_experiment_args("hf", "pretrained=m", None, None, False)
    samples = results.pop("samples")
    tracker.save_results_aggregated(results, samples)
    tracker.save_results_samples(TASK, samples[TASK])
    for path in (tmp_path / "logs", *(tmp_path / "logs").rglob("samples*")):
        assert len(scores(cli, TASK, path, "--data", tmp_path / "same")) == 2 * 5
    refused = cli("score", TASK, tmp_path / "logs", "--data", tmp_path / "other", status=1)
    assert "answers other data" in refused.err


def test_a_score_of_nan_in_the_forks_logs_is_refused(cli, tmp_path):
    write_log(tmp_path, spec("cs_triviaQA"), [[{"doc_id": 0, "exact_match": float("nan")}]])
    assert "missing or NaN" in cli("rows", tmp_path, status=1).err


def test_livebench_answers_without_ids_are_remarked_on(cli, tmp_path):
    file = write_lines(tmp_path / "m.jsonl", [{"doc_id": 0, "answer": "a"}])
    assert "of all releases" in cli("score", "livebench_typos", file, "--data=sample").out

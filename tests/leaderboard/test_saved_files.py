"""Results that passed through an editor or a shell on Windows."""

import json

import pytest

from benczechmark.leaderboard.field import Field, Selection
from support.data import printed_rows, scored, spec, value
from support.fork import write_log
from support.results import accuracies, write_run

pytestmark = pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1250"])
NAME = "Žluťoučký kůň"


def save(path, values, encoding):
    lines = (json.dumps(one, ensure_ascii=False) + "\n" for one in values)
    path.write_text("".join(lines), encoding=encoding, newline="\r\n")


def test_a_submission_and_a_run(tmp_path, encoding):
    rows = {"benczechmark_belebele": accuracies([1, 0])}
    content = {"predictions": rows, "metadata": {"model_name": NAME, "size": float("nan")}}
    save(tmp_path / "a.json", [content], encoding)
    run = write_run(tmp_path / "run", {"belebele": [[1, 0]]}, NAME)
    for path in run.rglob("*.json"):
        save(path, [json.loads(path.read_bytes())], encoding)
    for path in (tmp_path / "a.json", run):
        (entry,) = Field([Selection(path)]).entries
        assert (entry.name, list(entry.tasks["benczechmark_belebele"].values)) == (NAME, [1, 0])


def test_lm_evals_output(cli, tmp_path, encoding):
    row = {"doc_id": 0, "doc": {"x": float("nan")}, "filtered_resps": [NAME], "exact_match": 1}
    write_log(tmp_path, spec("cs_triviaQA"), [[row]])
    for path in tmp_path.rglob("*.json*"):
        save(path, [json.loads(path.read_bytes())], encoding)
    assert [one["answer"] for one in printed_rows(cli, tmp_path)] == [NAME]


def test_a_response_file_with_gaps(cli, tmp_path, encoding):
    asked = {"question-type": "who", "answer-position": "B", "groundtruth-answer": "a"}
    questions = [
        asked
        | {"id": at, "question": "Kdo?"}
        | {"generated-responses": [{"model": NAME, "generated-response": text, "j-eval_score": n}]}
        for at, (text, n) in enumerate([("Já", "8"), ("Ty", None), (None, float("nan"))])
    ]
    save(tmp_path / "a.json", [{"meetings": [{"id": "m", "questions": questions}]}], encoding)
    model = scored(cli, "elitr_qa_dev_st", tmp_path / "a.json")[NAME]
    assert value(model, "elitr_qa_dev_st", "judge:j") == 8

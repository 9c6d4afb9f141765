import json
import os
import subprocess
import sys
import unicodedata

import pyarrow.parquet
import pytest

from benczechmark.catalogue.settings import Settings
from benczechmark.evaluation.loading import prepare
from benczechmark.utils.errors import UserError
from support.data import spec, split_path, task, write_rows
from support.hub import get_hub_environment, hub
from support.servers import serve
from support.workbooks import write_workbook

ROWS = [
    {"question": "Kde leží Plzeň; a Brno?", "answers": ["NA"]},
    {"question": "Agent,\nčíslo?", "answers": ["007", "sedm"]},
    {"question": "Půl ze tří?", "answers": ["1,5"]},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
CSV = (
    'question|answers\n"Kde leží Plzeň; a Brno?"|NA\n'
    '"Agent,\nčíslo?"|"[""007"", ""sedm""]"\nPůl ze tří?|"1,5"\n'
)


def load(data):
    return task("cs_triviaQA", data, shots=0)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("test.jsonl", LINES),
        ("test.jsonl", "\ufeff" + LINES.replace("\n", "\r\n\r\n")),
        ("test.jsonl", unicodedata.normalize("NFD", LINES)),
        ("test.JSONL", LINES.replace("question", "Question")),
        ("test.csv", CSV.replace("|", ",")),
        ("test.csv", "Otázky, 2025;\n;\n" + CSV.replace("|", ";")),
        ("test.csv", "\ufeff" + CSV.replace("|", ";").replace("\n", "\r\n") + ";\r\n\r\n"),
        (
            "test.csv",
            "\n" + CSV.replace("question|answers", "QUESTION | Answers").replace("|", "\t"),
        ),
    ],
)
def test_files_as_people_save_them(tmp_path, file, text):
    split_path(tmp_path, "cs_triviaQA", file).write_bytes(text.encode())
    assert load(tmp_path).data.test.rows == ROWS


@pytest.mark.parametrize("encoding", ["cp1250", "utf-16"])
@pytest.mark.parametrize(("file", "text"), [("test.json", LINES), ("test.csv", CSV)])
def test_other_encodings_give_the_same_rows(tmp_path, file, text, encoding):
    split_path(tmp_path, "cs_triviaQA", file).write_bytes(text.replace("|", ";").encode(encoding))
    assert load(tmp_path).data.test.rows == ROWS


def test_a_workbook_is_a_split_unless_its_export_lies_beside_it(tmp_path):
    cells = [[row["question"], json.dumps(row["answers"])] for row in ROWS]
    write_workbook(split_path(tmp_path, "cs_triviaQA", "test.xlsx"), [list(ROWS[0]), *cells])
    assert load(tmp_path).data.test.rows == ROWS
    write_rows(tmp_path, "cs_triviaQA", ROWS[:2])
    assert load(tmp_path).data.test.rows == ROWS[:2]


def test_parquet_has_the_same_checksum_and_a_changed_row_another(tmp_path):
    write_rows(tmp_path / "a", "cs_triviaQA", ROWS)
    write_rows(tmp_path / "b", "cs_triviaQA", [*ROWS[:2], ROWS[2] | {"answers": ["1.5"]}])
    path = split_path(tmp_path / "c", "cs_triviaQA", "test.parquet")
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), path)
    a, b, c = (load(tmp_path / name).data.checksum for name in "abc")
    assert a == c != b


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("test.jsonl", b"", "has no rows"),
        ("test.jsonl", b"\x81\x98\x00\xff" * 9, "not UTF-8"),
        ("test.jsonl", LINES.encode()[:-9], "line 3"),
        ("test.jsonl", b"[1, 2]\n", "not a JSON list of rows"),
        ("test.jsonl", b'{"a":' * 100_000, "line 1"),
        ("test.jsonl", b'{"q": "x", "answers": ["y"]}', "lacks the column question; it has q"),
        ("test.jsonl", b'{"question": null, "answers": ["y"]}', "row 1: column question must be"),
        ("test.jsonl", b'{"question": "x", "answers": []}', "row 1: column answers must be"),
        ("test.jsonl", b'{"question": "x", "answers": [" "]}', "row 1: answers is empty"),
        ("test.csv", b"question,answers\nx,1,5\n", "line 2: 3 cells"),
        ("test.parquet", b"PAR1", "test.parquet"),
    ],
    ids=range(11),
)
def test_a_faulty_file_is_named_with_its_cause(tmp_path, file, content, cause):
    split_path(tmp_path, "cs_triviaQA", file).write_bytes(content)
    with pytest.raises(UserError, match=cause):
        load(tmp_path)


def test_two_files_for_one_split_are_refused(tmp_path):
    write_rows(tmp_path, "cs_triviaQA", ROWS)
    split_path(tmp_path, "cs_triviaQA", "test.csv").touch()
    with pytest.raises(UserError, match="Keep one"):
        load(tmp_path)


def test_all_problems_come_in_one_error(tmp_path):
    write_rows(tmp_path, "cs_triviaQA", ROWS)
    write_rows(tmp_path, "snli", [{"cze_premise": "a", "cze_hypothesis": "b", "gold": -1}])
    write_rows(tmp_path, "essay", [{"body": "a"}])
    names = ["cs_triviaQA", "snli", "essay", "agree"]
    with pytest.raises(UserError) as error:
        prepare([(spec(name), Settings(shots=0)) for name in names], str(tmp_path))
    for part in ["3 of 4", "gold is -1", "lacks the column text", "czechbench_agree/test.jsonl"]:
        assert part in str(error.value)
    assert str(error.value).endswith("--tasks benczechmark_cs_triviaQA")


def test_a_position_means_one_class_in_every_row(tmp_path):
    rows = [
        {"query": "a", "choices": ["ne", "ano"], "gold": 1},
        {"query": "b", "choices": ["ano", "ne"], "gold": 1},
    ]
    write_rows(tmp_path, "propaganda_vina", rows)
    examples = task("propaganda_vina", tmp_path, shots=0).examples
    assert [(example.gold, example.solution(0)) for example in examples] == [(1, "ano"), (0, "ne")]
    write_rows(tmp_path, "propaganda_vina", [*rows, rows[0] | {"choices": ["a", "b", "c"]}])
    with pytest.raises(UserError, match="row 3: 3 choices"):
        task("propaganda_vina", tmp_path, shots=0)


def test_an_unreachable_hub_is_tried_once(monkeypatch):
    import datasets

    tries = []

    def unreachable(*arguments, **_):
        tries.append(arguments)
        raise ConnectionError("Couldn't reach the Hub")

    monkeypatch.setattr(datasets, "load_dataset", unreachable)
    with pytest.raises(UserError, match="--data sample"):
        prepare([(spec(name), Settings()) for name in ("snli", "essay")], "hub")
    assert len(tries) == 1


def test_the_real_data_loads(reference):
    for name in ["ctkfacts_nli", "cermat_czech_tf", "cermat_czech_mc", "klokan_qa", "cs_ner"]:
        real = task(name, reference / "data")
        assert (len(real.examples), real.block, real.data.sample) == (300, 8, False)


def test_the_hub_gives_the_same_rows_as_a_folder(tmp_path):
    def parquet(rows, names=None):
        import datasets

        table = datasets.Dataset.from_list(rows)
        if names:
            table = table.cast_column("label", datasets.ClassLabel(names=names))
        table.to_parquet(tmp_path / "file")
        return (tmp_path / "file").read_bytes()

    facts, maths = task("ctkfacts_nli").data, task("umimeto_math").data
    order = ["REFUTES", "NOT ENOUGH INFO", "SUPPORTS"]
    card = "---\nconfigs: [{config_name: math, data_files: [{split: test, path: m.jsonl}]}]\n---\n"
    repositories = {
        ("ctu-aic/ctkfacts_nli", "refs/pr/1"): {
            "test.parquet": parquet(facts.test.rows, order),
            "train.parquet": parquet(facts.pool.rows, order),
        },
        ("CZLC/csfever_nli", "main"): {"test.parquet": parquet(facts.test.rows, order[::-1])},
        ("CZLC/umimeto-qa", "main"): {
            "README.md": card.encode(),
            "m.jsonl": "\n".join(map(json.dumps, maths.test.rows)).encode(),
        },
    }
    program = """
from support.data import task
from benczechmark.utils.errors import UserError
for name in ["ctkfacts_nli", "umimeto_math", "csfever_nli", "agree"]:
    try:
        print(task(name, "hub").data.checksum)
    except UserError as error:
        print(repr(str(error)))
"""
    with serve(hub(repositories)) as address:
        env = get_hub_environment(address, tmp_path) | {"PYTHONPATH": ":".join(sys.path)}
        done = subprocess.run(
            [sys.executable, "-c", program], env=os.environ | env, capture_output=True, text=True
        )
    lines = done.stdout.splitlines()
    assert lines[:2] == [facts.checksum, maths.checksum], done.stdout + done.stderr
    assert "numbers its classes supports, not_enough_info, refutes" in lines[2]
    assert "did not load from the hub" in lines[3] and "--data sample" in lines[3]

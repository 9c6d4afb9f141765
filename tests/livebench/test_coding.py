import base64
import json
import pickle
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from benczechmark.data.records import read_records
from benczechmark.tasks.livebench import coding
from benczechmark.tasks.livebench.coding import extract_code, score_code
from benczechmark.utils.errors import UserError
from benczechmark.utils.sandbox import Limits, Sandbox

pytestmark = pytest.mark.usefixtures("bubblewrap")


def as_json(cases):
    return json.dumps([{"input": given, "output": due} for given, due in cases])


def pack(value, protocol=4):
    return base64.b64encode(zlib.compress(pickle.dumps(value, protocol))).decode()


def question(*cases, function=None, **columns):
    return {
        "question_id": "q1",
        "public_test_cases": as_json(cases[:1]),
        "private_test_cases": pack(as_json(cases[1:])),
        "partial_solution": "",
        "original_json": {"metadata": json.dumps({"func_name": function} if function else {})},
    } | columns


DOUBLE = question(("2\n", "4\n"), ("5\n", "10\n"), ("-1\n", "-2\n"))


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ("```python\na\n```\nOr:\n```python\n  b\nc\n```\nDone.", "  b\nc"),
        ("`a = 1`", "a = 1"),
        ("    a\n```\n", "    a"),
        ("```python\na", "```python\na"),
        ("  a \n\n", "  a"),
        ("", ""),
    ],
)
def test_extraction(answer, code):
    assert extract_code(answer) == code


def test_the_sample_tells_right_from_wrong_in_many_threads():
    questions = read_records(Path(coding.__file__).parent / "sample/livebench__coding/test.jsonl")
    answers = read_records(Path(__file__).with_name("right_answers.jsonl"))
    right = {row["question_id"]: row["answer"] for row in answers}
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda q: score_code(q, right[q["question_id"]]), questions)) == {1}
        assert set(pool.map(lambda q: score_code(q, "I do not know."), questions)) == {0}


@pytest.mark.parametrize(
    "code",
    [
        "print(2 * int(input())); exit()",
        "print(2 * int(sys.stdin.buffer.read())); sys.exit(1)",
        "print(2 * int(open(0).read()))",
        "file = open(0)\ndef f(): return file, f\nprint(2 * int(file.read()))",
        "from sys import stdin, stdout\nstdout.write(str(2 * int(stdin.readline())))",
        "from math import *\ndef f(): print(2 * int(input()))\nif __name__ == '__main__':\n f()",
        "n = int(input())\ndef f():\n nonlocal n\n n *= 2\nf()\nprint(n)",
        "import threading\nthreading.stack_size(1 << 28)\n"
        "threading.Timer(0.05, lambda: print(2 * int(input()))).start()",
        "def f(n): return n and f(n - 1)\nprint(2 * int(input()) + f(40_000))",
        pytest.param(
            "@cache\ndef f(n): return n and f(n - 1)\nprint(2 * int(input()) + f(20_000))",
            marks=pytest.mark.skipif(
                sys.version_info < (3, 14), reason="the C recursion limit is fixed before 3.14"
            ),
        ),
        "print('noise', file=sys.stderr); print(pow(2, 1, 5) * reduce(add, [int(input())]))",
        "import numpy, sortedcontainers\nprint(numpy.int64(input()) * 2)",
    ],
)
def test_the_usual_ways_to_write_a_script_pass(code):
    assert score_code(DOUBLE, code) == 1


@pytest.mark.parametrize(
    "code",
    [
        "print(4)",
        "print(2 * int(input())); 1 / 0",
        "print(2 * int(input())",
        "print('\ud800')",
        "import os; os._exit(0)",
        "import os; os.write(1, b'\\xff')",
        "import pandas; print(2 * int(input()))",
        "bytes(5 << 30); print(2 * int(input()))",
    ],
    ids=ascii,
)
def test_wrong_crashing_and_hungry_scripts_fail(code):
    assert score_code(DOUBLE, code) == 0


def test_a_slow_script_fails(monkeypatch):
    monkeypatch.setattr(coding, "LIMITS", Limits(cpu_seconds=0.2))
    code = "import time\nwhile time.process_time() < 5: pass\nprint(2 * int(input()))"
    assert score_code(DOUBLE, code) == 0


@pytest.mark.parametrize(
    ("printed", "due", "score"),
    [
        ("\n a \nb\n\n", "a\nb", 1),
        ("1.50  2", "1.5 2.0", 1),
        ("a  b", "a b", 0),
        ("1\n\n2", "1\n2", 0),
        ("1 2 3 4", "1 2", 0),
        ("50000000000000001", "50000000000000000", 0),
        ("sNaN", "1", 0),
    ],
)
def test_lines_match_as_text_or_exact_decimals(printed, due, score):
    assert score_code(question(("", due)), f"print({printed!r})") == score


@pytest.mark.parametrize(
    ("result", "due", "score"),
    [
        ("(a, b)", '[1, "x"]', 1),
        ("[(a, b)]", '[[1, "x"]]', 0),
        ("{a: b}", '{"1": "x"}', 0),
        ("2.0", "2", 1),
        ("a", "true", 1),
        ("'1'", "1", 0),
        ("0.1 + 0.2", "0.3", 0),
        ("print('noise', flush=True)", "null", 1),
        ("__import__('numpy').int64(3)", "3", 1),
        ("deque([1])", "[1]", 0),
        ("type('Any', (), {'__eq__': lambda *_: True, '__int__': lambda _: 0})()", "1", 0),
        pytest.param("10 ** 5000", "1" + "0" * 5000 + "\n", 1, id="long"),
    ],
)
def test_results_match_by_equality(result, due, score):
    asked = question(('1\n"x"', due), function="f")
    assert score_code(asked, f"def f(a, b): return {result}") == score


def test_a_completion_is_appended_unless_it_repeats_the_start():
    start = "class Solution:\n    calls = 0\n    def f(self, n: Optional[int]):"
    rest = "        self.calls += n\n        return self.calls"
    asked = question(("1", "1"), ("2", "3"), function="f", partial_solution=start)
    assert score_code(asked, f"```\n{rest}\n```") == score_code(asked, f"{start}\n{rest}") == 1
    assert score_code(asked, rest.strip()) == 0


def test_only_inputs_enter_the_sandbox_until_a_test_fails(monkeypatch):
    sent, step = [], Sandbox.step
    monkeypatch.setattr(Sandbox, "step", lambda box, data: sent.append(data) or step(box, data))
    assert score_code(DOUBLE, "print(4)") == 0
    assert sent == [b'["print(4)", null]', b"2\n", b"5\n"]


def test_large_tests_pass():
    text = "1234567 89\n" * 500_000
    assert score_code(question(*[(text, text)] * 3), "print(sys.stdin.read())") == 1


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_every_pickle_protocol_is_read(protocol):
    asked = question(private_test_cases=pack(as_json([("ž\n", "ž")]), protocol))
    assert score_code(asked, "print(input())") == 1


def test_a_pickle_is_never_run(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "made",)

    with pytest.raises(UserError, match="other than one string"):
        score_code(DOUBLE | {"private_test_cases": pack(Touch())}, "")
    assert not (tmp_path / "made").exists()


def test_unpacking_is_bounded(monkeypatch):
    monkeypatch.setattr(coding, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(UserError, match="over 1,000 bytes"):
        score_code(question(("", ""), ("x" * 2000, "")), "")


@pytest.mark.parametrize(
    "asked",
    [
        question(),
        question(("1", "1"), ("1", "one"), function="f"),
        question(("one", "1"), function="f"),
        DOUBLE | {"private_test_cases": "not packed"},
        DOUBLE | {"private_test_cases": pack("[]")[:-8]},
        DOUBLE | {"private_test_cases": None},
        DOUBLE | {"public_test_cases": '[{"input": "1"}]'},
        DOUBLE | {"original_json": None},
    ],
)
def test_unreadable_tests_are_an_error(asked):
    with pytest.raises(UserError, match="question q1 cannot be read"):
        score_code(asked, "")


@pytest.mark.parametrize("task", ["LCB_generation", "coding_completion"])
def test_real_answers_get_their_published_scores(task, references, monkeypatch):
    # The few endless answers would take most of the time.
    monkeypatch.setattr(coding, "LIMITS", Limits(cpu_seconds=1.5))
    rows = read_records(references / "livebench/data/livebench__coding/test.jsonl")
    questions = {row["question_id"]: row for row in rows}
    for row in read_records(references / f"livebench/graded/{task}.jsonl"):
        assert extract_code(row["answer"]) == row["extracted_code"]
        assert score_code(questions[row["question_id"]], row["answer"]) == row["score"]

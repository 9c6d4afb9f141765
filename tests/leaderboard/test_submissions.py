"""Submission files from strangers, and the leaderboard's own tests."""

import csv
import json

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_curve

from benczechmark.leaderboard.field import Field, Selection
from benczechmark.leaderboard.submission_files import MAX_BYTES
from benczechmark.leaderboard.tournament import Tournament
from benczechmark.metrics.official import auroc_test
from support.results import accuracies, simulated, write_submission

NAN = float("nan")


@pytest.fixture
def good(tmp_path):
    return write_submission(tmp_path / "good.json", {"belebele": accuracies([1] * 20)})


@pytest.mark.parametrize(
    ("task", "rows", "cause"),
    [
        ("belebele", accuracies([1, NAN]), "acc is missing or NaN for doc_id 1"),
        ("belebele", accuracies([1, 7]), "<= 1"),
        ("belebele", [{"doc_id": 0, "acc": "1"}], "got `str`"),
        ("belebele", accuracies([1, 0]) + accuracies([1]), "doc_id 0 is there twice"),
        ("belebele", accuracies([1, 0, 1])[::2], "doc_id 1 is missing"),
        ("belebele", [{"acc": 1}], "doc_id"),
        ("belebele", [], "no rows"),
        ("snli", [{"doc_id": 0, "avg_mcauroc": [2, [0.5, 0.5]]}], "the gold one among them"),
        ("snli", [{"doc_id": 0, "avg_mcauroc": [0, [NAN, 0.5]]}], "got `null`"),
        ("essay", [{"doc_id": 0, "word_perplexity": [-5, 0]}], ">= 1"),
        ("essay", [{"doc_id": 0, "word_perplexity": [-float("inf"), 3]}], "got `null`"),
    ],
)
def test_bad_rows_are_named(cli, good, tmp_path, task, rows, cause):
    error = cli("rank", good, write_submission(tmp_path / "bad.json", {task: rows}), status=1).err
    assert "bad.json" in error and f"benczechmark_{task}" in error and cause in error


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"[]",
        b"{}",
        b'{"predictions": {}}',
        b'{"predictions": {"x": []}}',
        b'{"predi',
        b"\xff\xfe",
        b'{"a":' * 10**5,
    ],
    ids=range(8),
)
def test_a_malformed_file_is_named(cli, good, tmp_path, content):
    (tmp_path / "bad.json").write_bytes(content)
    assert "bad.json is not a valid submission" in cli("rank", tmp_path, status=1).err


def test_many_files_are_read_side_by_side_with_the_same_result(cli, tmp_path):
    for number in range(9):
        rows = accuracies(np.arange(90) < 10 * number)
        write_submission(tmp_path / f"{number}.json", {"belebele": rows})
    alone, together = (Tournament(Field([Selection(tmp_path)], workers=n).entries) for n in (1, 2))
    assert alone.standings() == together.standings()
    (tmp_path / "5.json").write_text("{")
    assert "5.json is not a valid submission" in cli("rank", tmp_path, status=1).err


def test_a_huge_file_is_refused_unread(cli, good, tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(MAX_BYTES + 2**20)
    assert "huge.json has 257 MiB" in cli("rank", tmp_path, status=1).err


def test_rows_decide_whatever_else_the_file_says(cli, good, tmp_path):
    path = write_submission(tmp_path / "boast.json", {"belebele": accuracies([0] * 20)})
    content = json.loads(path.read_text())
    content["results"] = {"benczechmark_belebele": {"acc": 2.0, "acc_stderr": NAN}}
    content["predictions"]["benczechmark_czechnews"] = [{"removed": "task"}]
    path.write_bytes(json.dumps(content, indent=1).replace("\n", "\r\n").encode("utf-8-sig"))
    assert "A wins 0, B wins 1" in cli("duel", path, good, "--official").out


def test_official_duels_agree_with_the_leaderboard_s_program(reference, tmp_path):
    simulated(reference, tmp_path, "--models", 4, "--max-rows", 150, "--seed", 0)
    tournament = Tournament(Field([Selection(tmp_path)]).entries, official=True)
    expected = list(
        csv.DictReader((reference / "expected/official_duels.csv").read_text().splitlines())
    )
    assert len(expected) == 600 and len(tournament.standings()[0].categories) == 8
    for row in expected:
        task, pair = tournament.tasks[row["task"]], (int(row["a"][-2:]), int(row["b"][-2:]))
        theirs = float(row["p_value"])
        if theirs != theirs:  # Identical rows, which that program counts as a win for both.
            assert not task.beats(*pair)
            continue
        # Its other p-values come from 1,000 draws.
        noise = (
            1e-5
            if task.metric in ("acc", "exact_match")
            else 0.003 + 4 * (theirs * (1 - theirs) / 700) ** 0.5
        )
        assert task.p_value(*pair) == pytest.approx(theirs, abs=noise), row
        if abs(theirs - 0.05) > noise:
            assert task.beats(*pair) == (row["significant"] == "True"), row


def test_no_official_test_lets_a_model_beat_its_copy(reference, tmp_path):
    simulated(reference, tmp_path, "--models", 1, "--max-rows", 50)
    assert not Tournament(Field([Selection(tmp_path)] * 2).entries, official=True).wins().any()


def test_the_closed_form_matches_sampling_the_leaderboard_s_posterior():
    rng, gold = np.random.default_rng(0), np.arange(90) % 2
    base = rng.normal(size=90) + gold
    scores = [(base + 0.15 * rng.normal(size=90)).round(1) for _ in "ab"]

    def draws(score):
        areas = []
        for positive, column in [(gold == 0, -score), (gold == 1, score)]:
            false, true, _ = roc_curve(positive, column)
            heights = rng.beta(45 * true + 1, 45 * (1 - true) + 1, (20_000, len(true)))
            areas.append(np.trapezoid(heights, false))
        return np.mean(areas, axis=0)

    a, b = map(draws, scores)
    sampled = stats.mannwhitneyu(b, a).statistic / 20_000**2
    assert 0.05 < sampled < 0.95
    models = [np.column_stack([gold, -score, score]) for score in scores]
    assert auroc_test(models)[0, 1] == pytest.approx(sampled, abs=0.01)

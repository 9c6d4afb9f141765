"""How sure a ranking and a duel say that they are, and on which rows they are played."""

import csv
import json

import numpy as np
import pytest

from benchmarks.calibration import ranking_coverage
from benchmarks.simulation import as_result, simulate, tournament
from benczechmark import duel, rank
from benczechmark.leaderboard.task_duels import TaskDuels
from benczechmark.metrics.baselines import baselines
from support.results import accuracies, write_run, write_submission


@pytest.fixture
def runs(tmp_path):
    """Two models that are close, and one that is far behind."""
    rng, tasks = np.random.default_rng(0), ["agree", "belebele", "klokan_qa", "umimeto_math"]
    skills = {"a": 0.76, "b": 0.72, "weak": 0.2}
    return [
        write_run(tmp_path / name, {task: [rng.random(400) < skill] for task in tasks})
        for name, skill in skills.items()
    ]


def test_every_form_of_a_ranking_has_intervals_and_rank_ranges(cli, runs):
    models = json.loads(cli("rank", *runs, "--json").out)["models"]
    assert [model["rank_range"] for model in models] == [[1, 2], [1, 2], [3, 3]]
    low, high = models[0]["overall_interval"]
    assert low < models[0]["overall"] < high and models[2]["overall_interval"] == [0, 0]
    assert f"{low:.2f} to {high:.2f}" in cli("rank", *runs).out
    first = next(csv.DictReader(cli("rank", *runs, "--csv").out.splitlines()))
    assert (float(first["overall_low"]), first["rank_high"]) == (low, "2")
    assert rank(runs).standings()["rank_low"].tolist() == [1, 1, 3]


def test_those_intervals_cover_the_true_score():
    scores, ranks = (float(share[:-1]) for share in ranking_coverage(models=8, rounds=12))
    assert scores >= 90 and ranks >= 95


def test_a_duel_ends_with_one_verdict(cli, runs):
    assert cli("duel", runs[2], runs[0]).out.splitlines()[-1].startswith("Overall: B wins.")
    assert duel(runs[0], runs[0]).overall()["verdict"] == "draw"
    played = duel(runs[0], runs[2])
    overall, tasks = played.overall(), played.scores()
    assert overall["interval"][0] < 0.56 < overall["interval"][1]
    assert ((tasks.low < tasks.delta) & (tasks.delta < tasks.high)).all()


def test_equal_checkpoints_seldom_win_overall():
    rng = np.random.default_rng(0)
    played = [tournament(np.zeros((10, 2)), rng, rows=160) for _ in range(300)]
    assert 0.02 < np.mean([one.overall_gap().p_value <= 0.05 for one in played]) < 0.08
    assert np.mean([one.wins().any() for one in played]) > 0.5


def test_a_task_with_too_few_rows_is_untested_and_not_a_draw(cli, tmp_path):
    for name, value in [("a", 1), ("b", 0)]:
        write_run(tmp_path / name, {"agree": [[value] * 32], "belebele": [[value] * 80]})
    assert "0 drawn, 1 untested" in cli("duel", tmp_path / "a", tmp_path / "b").out
    assert rank(tmp_path).standings()["overall"].tolist() == [100, 0]
    nothing = rank(tmp_path, tasks="agree", html=tmp_path / "page.html")
    assert [model["overall"] for model in nothing.as_dict()["models"]] == [None, None]


def test_other_limits_are_compared_on_the_shared_rows_with_the_best_prompt_there(cli, tmp_path):
    early, late = [1] * 80 + [0] * 320, [0] * 80 + [1] * 320
    whole = write_run(tmp_path / "whole", {"agree": [early, late]})
    part = write_run(tmp_path / "part", {"agree": [early[:80], late[:80]]}, rows=400)
    played = duel(whole, part)
    assert played.scores()[["a", "b", "verdict"]].values.tolist() == [[1, 1, "draw"]]
    assert "on the rows that they share: benczechmark_agree (80)." in played.notes[0]


def test_a_limited_official_run_duels_a_submission(tmp_path):
    run = write_run(tmp_path / "run", {"belebele": [[1] * 80]}, rows=400, protocol="official")
    file = write_submission(tmp_path / "s.json", {"belebele": accuracies([0] * 80 + [1] * 320)})
    assert duel(run, file).scores()[["a", "b"]].values.tolist() == [[1, 0]]


@pytest.mark.parametrize("metric", ["acc", "avg_mcauroc", "word_perplexity"])
def test_a_row_that_one_model_lacks_leaves_the_duels_of_others_alone(metric):
    rng = np.random.default_rng(0)
    models = simulate(metric, [0, 0.1, 0.2, 0.3, 0.1], rng, rows=160)
    some, more = rng.random((2, 160)) < 0.2
    lacking = [None, some, None, more, some]
    results = [
        as_result(metric, one, lacking=gaps) for one, gaps in zip(models, lacking, strict=True)
    ]
    together = TaskDuels.play(results, official=False)
    for a, b in [(2, 0), (1, 0), (3, 1), (0, 3), (4, 1)]:
        has = np.ones(160, bool)
        for gaps in (lacking[a], lacking[b]):
            has &= True if gaps is None else ~gaps
        alone = TaskDuels.play([as_result(metric, models[n], lacking=~has) for n in (a, b)], False)
        assert together.p_value(a, b) == pytest.approx(alone.p_value(0, 1))
        assert together.comparison.rows[a, b] == has.sum()


def test_baselines_are_the_scores_of_guessing():
    from sklearn.metrics import f1_score

    rng = np.random.default_rng(0)
    gold = rng.choice(3, 30_000, p=[0.6, 0.3, 0.1]).tolist()
    assert baselines("acc", [0, 0, 0, 1], [2, 2, 4, 4]) == (0.375, 0.75)
    guesses = [rng.integers(3, size=len(gold)), [0] * len(gold)]
    expected = [f1_score(gold, one, average="weighted") for one in guesses]
    assert baselines("weighted_f1", gold, [3] * len(gold)) == pytest.approx(expected, abs=0.01)

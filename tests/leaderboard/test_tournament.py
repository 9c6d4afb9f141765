import csv
import json
from collections import defaultdict

import numpy as np
import pytest

from benczechmark.leaderboard.field import Field, Selection
from benczechmark.leaderboard.tournament import Tournament
from benczechmark.metrics.wins import task_win_scores
from support.results import accuracies, simulated, write_run, write_submission

GOOD, POOR = [1] * 80, [0] * 80


def ranking(cli, *paths):
    return json.loads(cli("rank", *paths, "--json").out)


def test_categories_weigh_the_same_and_the_best_prompt_counts(cli, tmp_path):
    facts = ["umimeto_biology", "umimeto_history", "umimeto_physics"]
    write_run(tmp_path / "facts", {"belebele": [POOR]} | dict.fromkeys(facts, (POOR, GOOD)))
    write_run(
        tmp_path / "reads",
        {"belebele": [GOOD], facts[0]: [GOOD]} | dict.fromkeys(facts[1:], (POOR,)),
    )
    write_run(tmp_path / "weak", dict.fromkeys(["belebele", *facts], (POOR,)))
    models = ranking(cli, tmp_path)["models"]
    assert [model["name"] for model in models] == ["reads", "facts", "weak"]
    assert [model["overall"] for model in models] == pytest.approx([175 / 3, 125 / 3, 0])
    assert models[1]["tasks"]["benczechmark_umimeto_biology"] == 50
    assert models[1]["categories"] == pytest.approx(
        {"Factual Knowledge": 250 / 3, "Reading Comprehension": 0}
    )


def test_a_duel_gives_the_record_of_a_beating_b(cli, tmp_path):
    a, b = (
        write_run(tmp_path / "a", {"agree": [GOOD]}),
        write_run(tmp_path / "b", {"agree": [POOR]}),
    )

    def record(*pair):
        whole = json.loads(cli("duel", *pair, "--json").out)["benczechmark_agree"]
        return {key: whole[key] for key in ("significant", "p_value", "delta")}

    assert record(a, b) == {"significant": True, "p_value": 0.5**10, "delta": 1}
    assert record(b, a) == {"significant": False, "p_value": 1, "delta": -1}
    assert record(a, a) == {"significant": False, "p_value": 1, "delta": 0}
    assert "A wins 0, B wins 1, 0 drawn" in cli("duel", b, a).out


def test_partial_runs_are_ranked_on_what_they_share(cli, tmp_path):
    write_run(tmp_path / "a", {"agree": [GOOD], "belebele": [POOR], "klokan_qa": [POOR]})
    write_run(tmp_path / "b", {"agree": [POOR], "belebele": [GOOD[:30]]}, asked=80)
    output = cli("rank", tmp_path).out
    assert "Partial: the 1 of 50 tasks" in output
    assert "b has not finished benczechmark_belebele, benczechmark_klokan_qa" in output
    assert ranking(cli, tmp_path)["models"][0]["tasks"] == {"benczechmark_agree": 100}


def test_results_that_cannot_duel_are_refused_with_the_difference(cli, tmp_path):
    base = write_run(tmp_path / "base", {"agree": [GOOD], "klokan_qa": [GOOD]})
    for other, named in [
        (write_run(tmp_path / "a", {"agree": [GOOD]}, shots=0), "shots (3 and 0)"),
        (
            write_run(tmp_path / "b", {"agree": [GOOD[:8]]}),
            "rows (80 and 8; only one has doc_id 8)",
        ),
        (write_run(tmp_path / "c", {"belebele": [GOOD]}), "share no finished task"),
        (
            write_submission(tmp_path / "d.json", {"klokan_qa": accuracies(GOOD)}),
            "protocol (default-2 and",
        ),
        (tmp_path / "nowhere", "does not exist"),
    ]:
        assert named in cli("rank", base, other, status=1).err
    assert "at least two" in cli("rank", base, status=1).err


def test_rows_are_paired_by_id(cli, tmp_path):
    rng = np.random.default_rng(0)
    values = rng.integers(2, size=200)
    a = write_submission(
        tmp_path / "a.json", {"belebele": accuracies(values | (rng.random(200) < 0.1))}
    )
    b = write_submission(tmp_path / "b.json", {"belebele": accuracies(values)})
    shuffled = write_submission(tmp_path / "c.json", {"belebele": accuracies(values)[::-1]})
    assert cli("duel", a, b, "--json").out == cli("duel", a, shuffled, "--json").out
    assert '"significant": true' in cli("duel", a, shuffled, "--json").out


def test_an_undefined_auroc_is_left_out_and_said_so(cli, tmp_path):
    one_class = [{"doc_id": i, "avg_mcauroc": [1, [0.2, 0.7, 0.1]]} for i in range(9)]
    for name, values in [("a", GOOD), ("b", POOR)]:
        write_submission(
            tmp_path / f"{name}.json", {"snli": one_class, "belebele": accuracies(values)}
        )
    result = ranking(cli, tmp_path)
    assert result["models"][0]["overall"] == 100 and "benczechmark_snli" in result["notes"][-1]
    assert "undefined" in cli("duel", tmp_path / "a.json", tmp_path / "b.json").out


def test_names_stay_text_and_stay_apart(cli, tmp_path):
    name = "=[bold]cmd\x1b[2J"
    for file, values in [("a", GOOD), ("b", POOR)]:
        write_submission(tmp_path / f"{file}.json", {"belebele": accuracies(values)}, name)
    table = cli("rank", tmp_path).out
    assert "=[bold]cmd\\x1b[2J" in table and "\x1b" not in table
    _, first, second = csv.reader(cli("rank", tmp_path, "--csv").out.splitlines())
    assert first[0].startswith("'=") and "a.json" in first[0] and "b.json" in second[0]


def test_a_run_of_a_later_format_is_refused(cli, tmp_path):
    run = write_run(tmp_path / "a", {"agree": [GOOD]})
    (run / "run.json").write_text('{"format": 2}')
    assert "Upgrade benczechmark" in cli("rows", run, status=1).err


def test_equally_good_submissions_win_three_to_seven_percent(reference, tmp_path):
    simulated(reference, tmp_path, "--models", 30, "--spread", 0, "--max-rows", 500)
    rates = defaultdict(list)
    for task in Tournament(Field([Selection(tmp_path)]).entries).tasks.values():
        rates[task.metric.replace("exact_match", "acc")] += task_win_scores(task.comparison.wins)
    assert len(rates) == 3
    for scores in rates.values():
        assert 3 <= np.mean(scores) <= 7


def test_real_differences_are_found(reference, tmp_path, cli):
    simulated(reference, tmp_path, "--models", 4, "--spread", 1, "--max-rows", 500)
    skills = [np.random.RandomState([0, 1, model]).randn() for model in range(4)]
    models = ranking(cli, tmp_path)["models"]
    assert [int(model["name"][-2:]) for model in models] == np.argsort(skills)[::-1].tolist()
    assert (
        models[0]["wins"][models[-1]["name"]] >= 45 and models[-1]["wins"][models[0]["name"]] == 0
    )

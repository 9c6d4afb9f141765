import csv
import json
import random
import re
import shutil
import subprocess
import xml.etree.ElementTree as ET
from statistics import fmean, geometric_mean

import pytest

import benczechmark
from benczechmark.catalogue.index import catalogue
from benczechmark.leaderboard.citations import bibtex
from benczechmark.leaderboard.group_means import task_means
from benczechmark.metrics import Estimate
from benczechmark.metrics.equality import gini
from benczechmark.runs.folder import RunFolder
from benczechmark.runs.model_cards import ModelCard
from support.results import write_run
from support.servers import chat

HOSTILE = r"=[x]*_ & 100% $a^2$ #1 {~}\input{no} <b>|-- Příliš ไทย `q`"
NAMES = ["org/small_one", HOSTILE, "third", "fourth", "fifth"]
TASKS = ["belebele", "hellaswag", "klokan_qa", "umimeto_math", "history_ir"]


@pytest.fixture
def runs(tmp_path):
    draw = random.Random(0)
    for number, name in enumerate(NAMES):
        skill = 0.9 if name == HOSTILE else 0.2 + number / 10
        tasks = {task: [[draw.random() < skill for _ in range(80)]] for task in TASKS}
        path = write_run(tmp_path / "runs" / str(number), tasks, name)
        RunFolder(path).describe(None, ModelCard(10 ** (7 + number), "chat", 10 * number, "s"))
    return tmp_path / "runs"


def test_json_and_csv_have_each_run_s_own_scores(cli, runs):
    listed = json.loads(cli("table", runs, "--format=json").out)
    keys = ["task", "metric", "value", "stderr", "low", "high"]
    own = benczechmark.open_run(runs / "2").scores()[keys].to_dict("records")
    third = [{key: one[key] for key in keys} for one in listed if one["model"] == "third"]
    assert sorted(third, key=lambda one: one["task"]) == own and len(listed) == 25
    rows = list(csv.DictReader(cli("table", runs, "--format=csv").out.splitlines()))
    assert [float(row["low"]) for row in rows] == [one["low"] for one in listed]
    assert rows[5]["model"] == f"'{HOSTILE}"


def test_a_category_is_the_mean_of_its_tasks_and_overall_that_of_the_categories(cli, runs):
    listed = json.loads(cli("table", runs / "0", "--format=json", "--by=all").out)
    value = {one["task"].removeprefix("benczechmark_"): one["value"] for one in listed}
    math = fmean([value["klokan_qa"], value["umimeto_math"]])
    assert value["czech_math_reasoning"] == pytest.approx(math)
    others = [value[task] for task in ("belebele", "hellaswag", "history_ir")]
    assert value["benczechmark"] == pytest.approx(fmean([math, *others]))
    assert all(one["low"] < one["value"] < one["high"] for one in listed)


def test_perplexities_have_a_geometric_mean_of_their_own():
    scores = {
        f"benczechmark_{t}": {"word_perplexity": Estimate(v, 1)}
        for t, v in [("essay", 9), ("spoken", 4e6)]
    }
    scores["benczechmark_hellaswag"] = {"acc": Estimate(0.4, 0.1)}
    metrics = task_means(scores)["benczechmark_language_modeling"].metrics
    assert metrics["word_perplexity"].value == pytest.approx(geometric_mean([9, 4e6]))
    assert metrics["score"].value == 0.4


def test_the_best_is_marked_only_among_models_that_were_asked_alike(cli, runs):
    rows = [
        line.split(" | ") for line in cli("table", runs, "--format=markdown").out.splitlines()[2:12]
    ]
    assert all([cell.startswith("**") for cell in row[2:]] == [True] + [False] * 4 for row in rows)
    assert r"\<b\>\|" in cli("table", runs, "--format=markdown").out
    write_run(runs / "other", {"belebele": [[1] * 80]}, shots=0)
    printed = cli("table", runs).out
    assert not re.search(r"\*\d", printed) and "differ in shots (3 and 0)" in printed
    assert len(set(re.findall(r"\|setup:(\w+)", printed))) == 2


@pytest.mark.parametrize("more", [[], ["--by=task", "--tasks=belebele"]])
def test_the_latex_and_the_bibtex_compile(cli, runs, tmp_path, more):
    if not all(map(shutil.which, ["pdflatex", "bibtex", "pdftotext"])):
        pytest.skip("it takes pdflatex, bibtex and pdftotext")
    (tmp_path / "table.tex").write_text(cli("table", runs, "--format=latex", *more).out)
    (tmp_path / "all.bib").write_text(bibtex(catalogue().tasks))
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{array,booktabs,longtable,lmodern}\usepackage[T1]{fontenc}"
        r"\begin{document}\input{table}\nocite{*}\bibliographystyle{plain}\bibliography{all}\end{document}"
    )
    latex = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper"]
    logs = [subprocess.check_output(c, cwd=tmp_path) for c in (latex, ["bibtex", "paper"], latex)]
    assert b"Overfull \\hbox" not in logs[0] and b"Warning" not in logs[1]
    text = "".join(
        subprocess.check_output(
            ["pdftotext", "-raw", "paper.pdf", "-"], cwd=tmp_path, text=True
        ).split()
    )
    for piece in (
        r"=[x]*_&100%$a^2$#1{~}\input{no}<b>|--",
        "(U+0E44)",
        "duelscoring",
        "Vincourov",
    ):
        assert piece in text


def test_only_what_was_used_is_cited(cli, runs):
    cited = re.findall(
        r"@\w+\{([^,]+)", cli("table", runs, "--tasks=hellaswag", "--format=bibtex").out
    )
    assert cited == ["fajcik2025benczechmark", "zellers2019hellaswag", "dataset-czlc-cs_hellaswag"]
    assert [name for name in catalogue().tasks if "@" not in bibtex([name])] == []


@pytest.mark.filterwarnings("ignore:Glyph")
def test_figures_are_written_as_pdf_and_svg(cli, runs, tmp_path):
    cli("table", runs, "--figures", tmp_path / "all")
    names = {"categories", "size", "curves", "heatmap", "correlations"}
    assert {path.name for path in (tmp_path / "all").iterdir()} == {
        f"{n}.{e}" for n in names for e in ("pdf", "svg")
    }
    assert (tmp_path / "all/size.pdf").read_bytes().startswith(b"%PDF")
    labels = {one.text for one in ET.parse(tmp_path / "all/heatmap.svg").iter()}
    assert {"third", "belebele", f"…{HOSTILE[-44:]}"} < labels
    assert "heatmap (two models)" in cli("table", runs / "0", "--figures", tmp_path / "one").err


def test_gini_is_the_mean_gap_between_two_speakers_over_twice_the_mean():
    draw = random.Random(0)
    values, weights = [draw.random() for _ in range(9)], [draw.randrange(1, 6) for _ in range(9)]
    people = [value for value, weight in zip(values, weights, strict=True) for _ in range(weight)]
    expected = fmean(abs(a - b) for a in people for b in people) / (2 * fmean(people))
    found = gini([Estimate(value, 0.002) for value in values], weights)
    assert found.value == pytest.approx(expected)
    noisy = [
        gini([Estimate(draw.gauss(v, 0.002)) for v in values], weights).value for _ in range(2000)
    ]
    assert fmean((one - expected) ** 2 for one in noisy) ** 0.5 == pytest.approx(
        found.stderr, rel=0.1
    )


def test_seacrowd_has_its_language_equality():
    scores = {
        "seacrowd_sib200_tha": {"weighted_f1": Estimate(0.9, 0.01)},
        "seacrowd_flores200_eng_tha": {"chrf++": Estimate(30, 1)},
        "seacrowd_sib200_lao": {"weighted_f1": Estimate(0.2, 0.01)},
    }
    metrics, thai = task_means(scores)["seacrowd_language_equality"].metrics, 60.2 / (60.2 + 3.87)
    assert metrics["gini"].value == pytest.approx(0.25)
    assert metrics["gini_by_speakers"].value == pytest.approx(
        thai * (1 - thai) * 0.4 / (0.2 + 0.4 * thai)
    )


def test_elitr_s_breakdowns_reach_rank(cli, tmp_path):
    with chat(lambda _: r"\boxed{7}") as (address, _):
        for name in "ab":
            cli(
                "run",
                name,
                "--tasks=elitr_qa_dev_st",
                "--data=sample",
                "--model-args",
                address,
                "--out",
                tmp_path / name,
            )
        cli("judge", tmp_path, "j", "--model-args", address)
    assert re.search(r"=who +7.00 +7.00", cli("rank", tmp_path).out)
    parts = json.loads(cli("rank", tmp_path, "--json").out)["models"][0]["parts"]["elitr_qa_dev_st"]
    assert len(parts) > 4 and {one["value"] for one in parts.values()} == {7}
    assert "=who)" in cli("table", tmp_path).out

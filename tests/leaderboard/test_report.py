"""The report, in a real browser."""

import csv
import json
import shutil

import pytest
from playwright.sync_api import sync_playwright

from benczechmark.cli.main import main
from support.data import named, write_lines
from support.results import accuracies, write_submission

HOSTILE = "</script><img src=x onerror=alert(1)>$style"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens the report of some results, and fails on any script error, dialog or request."""
    trouble = []

    def visit(*arguments, width=1280):
        assert main(["rank", *map(str, arguments), "--html", str(tmp_path / "report.html")]) == 0
        page = browser.new_page(viewport={"width": width, "height": 800})
        for event in ("pageerror", "dialog", "console"):
            page.on(event, lambda problem: trouble.append(problem))
        page.on("request", lambda sent: sent.url.endswith("report.html") or trouble.append(sent))
        page.goto((tmp_path / "report.html").as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield visit
    assert trouble == []


@pytest.fixture
def submissions(tmp_path):
    for file, name, reads, knows in [
        ("a", "alfa", 1, 0),
        ("b", HOSTILE, 1, 1),
        ("c", "cecil", 0, 0),
    ]:
        answers = [{"doc_id": i, "exact_match": knows, "filtered_resps": [name]} for i in range(20)]
        tasks = {"belebele": accuracies([reads] * 20), "cs_triviaQA": answers}
        write_submission(tmp_path / f"{file}.json", tasks, name)
    return tmp_path


def column(page, section, number):
    return page.locator(f"#{section} tbody td:nth-child({number})").all_text_contents()


def test_the_page_sorts_duels_and_keeps_text_as_text(visit, submissions):
    page = visit(submissions, "--examples")
    assert column(page, "leaderboard", 1) == [HOSTILE, "alfa", "cecil"]
    assert column(page, "leaderboard", 4) == ["75.00", "25.00", "0.00"]
    assert column(page, "leaderboard", 3) == ["1", "2", "3"]
    for expected in (["75.00", "25.00", "0.00"], ["0.00", "25.00", "75.00"]):
        page.click("#leaderboard th:has-text('Win score') button")
        assert column(page, "leaderboard", 4) == expected
    assert column(page, "matrix", 4) == ["2", "1", ""]
    assert page.text_content("#tally").startswith(f"{HOSTILE} wins 1, alfa wins 0, 1 drawn")
    page.click("#matrix tbody tr:nth-child(3) td:nth-child(2) a")
    page.wait_for_selector("#tally:has-text('cecil')")
    assert page.text_content("#tally").startswith(f"cecil wins 0, {HOSTILE} wins 2, 0 drawn")
    assert f"✓ right: {HOSTILE}" in page.text_content("#examples")
    assert page.locator("img").count() == 0 and page.locator("#categories .dot").count() == 6
    page.select_option("#task", "benczechmark_cs_triviaQA")
    assert column(page, "scores", 3) == ["100.00", "0.00", "0.00"]
    assert column(page, "tests", 3) == ["1", "2", "3"]


def test_runs_show_their_questions_and_fit_a_phone(visit, cli, model, other_model, tmp_path):
    for name, folder in [("a", model), ("b", other_model)]:
        tasks = "--tasks=benczechmark_agree,benczechmark_snli,benczechmark_essay"
        cli("run", folder, "--data=sample", tasks, "--out", tmp_path / name)
    page = visit(tmp_path, "--examples", width=360)
    assert "not benchmark scores" in page.text_content("#notes")
    examples = page.text_content("#examples")
    assert all(words in examples for words in ("Správný tvar:", "Right answer", "small sample"))
    assert len(column(page, "prompts", 2)) == 2
    page.select_option("#task", "benczechmark_essay")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_csv_and_json_hold_the_same_tables(cli, submissions):
    models = json.loads(cli("rank", submissions, "--json").out)["models"]
    rows = csv.DictReader(cli("rank", submissions, "--csv").out.splitlines())
    for model, row in zip(models, rows, strict=True):
        assert (row["name"], float(row["overall"])) == (model["name"], model["overall"])
        assert int(row["wins:cecil"]) == model["wins"]["cecil"]
        score = model["scores"]["benczechmark_belebele"]
        assert float(row["score:benczechmark_belebele"]) == score["value"]
        assert float(row["other_tests:overall"]) == model["other_tests"]["overall"]


def test_livebench_shows_its_own_means_and_no_other_tests(visit, cli, tmp_path):
    examples = [
        example for task in ("cta", "typos") for example in named(f"livebench_{task}").examples
    ]
    rows = [
        {"question_id": example.key, "model": model, "answer": answer}
        for example in examples
        for model, answer in [("good", example.values["ground_truth"]), ("bad", HOSTILE)]
    ]
    file = write_lines(tmp_path / "answers.jsonl", rows)
    cli("score", "livebench", file, "--data=sample", "--out", tmp_path / "runs")
    page = visit(tmp_path / "runs", "--examples")
    assert (
        page.title() == "LiveBench ranking"
        and not page.locator("#tests:visible, #prompts:visible").count()
    )
    cells = page.locator("#means tbody td").all_inner_texts()
    assert [cell.split()[0] for cell in cells] == ["bad", "0.00", "good", "100.00"]
    assert HOSTILE in page.locator("#examples").text_content()


def test_a_lower_error_rate_leads(visit, cli, tmp_path):
    rows = [
        {"model": model, "pred": said, "gold": "satu dua tiga empat"}
        for model, said in [("deaf", "satu"), ("keen", "satu dua tiga")] * 9
    ]
    file = write_lines(tmp_path / "answers.jsonl", rows)
    cli("score", "seacrowd_fleurs_ind", file, "--out", tmp_path / "runs")
    cells = visit(tmp_path / "runs").locator("#duel tbody td").all_inner_texts()
    assert cells[:5] == ["seacrowd_fleurs_ind", "keen", "25.00", "75.00", "+50.00"]

"""What readers do with a report of 40 models, in Chromium and in Firefox."""

import base64
import json
import random
import subprocess
import xml.etree.ElementTree as ET
from urllib.parse import urlencode

import pytest
from selenium.webdriver.common.print_page_options import PrintOptions
from selenium.webdriver.support.select import Select

import benczechmark
from benczechmark.catalogue.index import catalogue
from benczechmark.metrics.display import number as written
from support.browsers import browser
from support.results import accuracies, write_submission

NAMES = [f"meta-llama/Meta-Llama-3.1-70B-Instruct-continued-on-Czech-v{n}" for n in range(40)]
UNDEFINED, UNTESTED, STRONG = (
    "benczechmark_snli",
    "benczechmark_history_ir",
    "benczechmark_belebele",
)


def rows_of(spec, draw, skill):
    metric = spec.leaderboard.metric or spec.metric
    if metric == "word_perplexity":
        return [{"doc_id": i, metric: [-50 * (6 - skill + draw.random()), 50]} for i in range(20)]
    if metric == "avg_mcauroc":
        gold = [0 if spec.name == UNDEFINED else i % 2 for i in range(40)]
        chances = [(draw.random() + skill * right) / 2 for right in gold]
        return [{"doc_id": i, metric: [gold[i], [1 - p, p]]} for i, p in enumerate(chances)]
    count = 3 if spec.name == UNTESTED else 40
    return [{"doc_id": i, metric: float(draw.random() < skill)} for i in range(count)]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder, draw = tmp_path_factory.mktemp("report"), random.Random(0)
    for number, name in enumerate(NAMES):
        tasks = {
            n.partition("_")[2]: rows_of(s, draw, 0.1 + number / 50)
            for n, s in catalogue().of().items()
        }
        tasks |= {"belebele": accuracies([1] * 40)} if number == 5 else {}
        path = write_submission(folder / f"{number}.json", tasks, name)
        content = json.loads(path.read_text())
        content["metadata"] |= {"parameters": 1 + number, "model_type": "pretrained"}
        path.write_text(json.dumps(content))
    benczechmark.rank(folder, html=folder / "report.html")
    return folder / "report.html"


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def page(request, report):
    (downloads := report.parent / f".{request.param}").mkdir()
    with browser(request.param, downloads) as page:
        page.downloads = downloads
        yield page


def duel_of(report, a, b):
    return benczechmark.duel(*(report.parent / f"{number}.json" for number in (a, b))).verdicts()


def test_choices_outlive_back_reloading_and_links(page, report):
    page.open(report)
    for name, value in {"a": NAMES[3], "b": NAMES[30], "task": "benczechmark_essay"}.items():
        Select(page.find(f"#{name}")).select_by_value(value)
    page.click("#sort-duel-2")

    def seen():
        chosen = [page.find(f"#{name}").get_property("value") for name in ("a", "b", "task")]
        return chosen, page.texts("#tally, #duel th, #duel td, #scores td")

    before, address = seen(), page.session.current_url
    assert {NAMES[3], NAMES[30], f"Lead of {NAMES[3]}"} < set(before[1])
    page.session.get("about:blank")
    for action in (page.session.back, page.session.refresh):
        action()
        page.wait()
        assert seen() == before
    page.click("#leaderboard tbody a")
    page.wait(lambda: page.texts("#model h2") and not page.texts("#tally"))
    page.session.back()
    page.wait(lambda: seen() == before)
    page.open(report, "#" + address.partition("#")[2])
    assert seen() == before


@pytest.mark.parametrize(("a", "b"), [(3, 30), (39, 38), (20, 5)])
def test_verdicts_are_those_of_duel_and_untested_tasks_are_no_draws(page, report, a, b):
    page.open(report, "#" + urlencode({"a": NAMES[a], "b": NAMES[b]}))
    named = {"A wins": NAMES[a], "B wins": NAMES[b]}
    tasks = duel_of(report, a, b)
    expected = [
        "left out" if t["task"] == UNDEFINED else named.get(t["verdict"], t["verdict"])
        for t in tasks
    ]
    assert page.column("duel", 2) == expected
    assert page.texts("#tally")[0].endswith(
        f"{expected.count('draw')} drawn, 1 untested, 1 left out."
    )
    for shown, task in zip(page.column("duel", 6), tasks, strict=True):
        if shown:
            assert (
                task["p_value"]
                <= float(shown[1:])
                <= max(1.2 * task["p_value"], task["p_value"] + 1e-4)
            )


def test_leads_in_percent_and_in_perplexity_sort_apart(page, report):
    page.open(report)
    page.click("#sort-duel-4")
    rows = [
        (m == "Perplexity", -float(v))
        for v, m in zip(page.column("duel", 5), page.column("duel", 7), strict=True)
        if v != "undefined"
    ]
    assert rows == sorted(rows) and len(rows) == 49


def test_names_and_headings_stay_in_view(page, report):
    page.open(report, width=390)
    assert page.run("return document.documentElement.scrollWidth") <= 390
    is_cut = "(one) => one.scrollWidth > one.clientWidth + 1 || one.offsetWidth > 200"
    assert not page.run(
        f"return [...document.querySelectorAll('#leaderboard td:first-child')].some({is_cut})"
    )
    top = "box.querySelector('th').getBoundingClientRect().top - box.getBoundingClientRect().top"
    script = (
        f"const box = $('table-leaderboard'); box.scrollTop = 500; return [box.scrollTop, {top}]"
    )
    assert page.run("const $ = (id) => document.getElementById(id);" + script) == pytest.approx(
        [500, 0], abs=1
    )
    page.open(report, width=1920)
    overflow = "(one) => one.scrollWidth - one.clientWidth"
    assert max(page.run(f"return [...document.querySelectorAll('.scroll')].map({overflow})")) == 0


def test_a_print_has_every_column_and_the_charts(page, report, tmp_path):
    page.open(report)
    options = PrintOptions()
    options.orientation, options.shrink_to_fit = "landscape", False
    (tmp_path / "r.pdf").write_bytes(base64.b64decode(page.session.print_page(options)))
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "r.pdf", "-"], text=True)
    last = page.column("leaderboard", len(page.texts("#leaderboard th")))[0]
    first_row = next(line for line in text.splitlines() if page.column("leaderboard", 4)[0] in line)
    assert first_row.split()[-1] == last
    for words in ("38 39 40", "Win score (%)", "with its 95% interval", "Spearman"):
        assert words in " ".join(text.split())


def test_a_chart_has_an_axis_and_can_be_saved(page, report):
    page.open(report, "#task=benczechmark_essay")
    assert (
        len(ticks := page.texts("#scores .tick")) >= 2
        and "Lower is better" in page.texts("#about-task")[0]
    )
    page.click("#scores .save")
    saved = page.downloads / "benczechmark_essay.svg"
    page.wait(lambda: saved.exists() and saved.read_text().endswith("</svg>"))
    assert {*ticks, *NAMES} < {one.text for one in ET.parse(saved).iter()}


def test_a_model_has_a_page_with_its_strong_and_weak_tasks(page, report):
    page.open(report, "#" + urlencode({"model": NAMES[5]}))
    assert page.texts("#strong a")[0] == "belebele" and len(page.texts("#weak a")) == 5
    assert len(page.column("model", 1)) == 50 and not page.texts("#leaderboard td")


def test_one_model_has_a_report(page, report):
    benczechmark.rank(report.parent / "7.json", html=report.with_name("one.html"))
    page.open(report.with_name("one.html"))
    assert page.texts("#model h2") == [NAMES[7]] and len(page.column("model", 1)) == 50
    assert page.texts("#means td") and not page.texts("#duel td")


def test_numbers_are_written_as_in_the_terminal(page, report):
    page.open(report)
    values = [78.125, 0.375, -0.125, 2.675, 1.005, 99.995, 50, 3.76e6, 1.5e12]
    script = "return arguments[0].map((value) => number({metric: 'word_perplexity'}, value))"
    shown = page.session.execute_script(script, values)
    assert shown == [written(value, "word_perplexity") for value in values]

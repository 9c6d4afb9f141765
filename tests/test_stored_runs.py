"""Runs that released versions stored open whole.

`stored/format-1` was written by 0.2.0 on the embedded sample, with pythia-14m or a scripted server.
`stored/0.3.0` was written by 0.3.0, as `support.frozen` describes.
"""

import json
from pathlib import Path

import pytest

from support.data import printed_rows, read_lines

CHECKOUT = Path(__file__).parents[1]
RUNS = [
    CHECKOUT / "results/example",
    *sorted((CHECKOUT / "tests/stored/format-1").iterdir()),
    *sorted((CHECKOUT / "tests/stored/0.3.0/runs").iterdir()),
]


@pytest.mark.parametrize("run", RUNS, ids=lambda run: f"{run.parent.name}/{run.name}")
def test_every_stored_value_is_printed(cli, run):
    printed = {(row["task"], row["prompt"], row["doc_id"]): row for row in printed_rows(cli, run)}
    files = [*run.glob("*/rows-*.jsonl"), *run.glob("*/grades-*.jsonl")]
    stored = [(file, line) for file in files for line in read_lines(file)]
    assert printed.keys() == {
        (file.parent.name, line["prompt"], line["doc_id"]) for file, line in stored
    }
    for file, line in stored:
        task = file.parent.name
        if file.name.startswith("grades-"):
            line.pop("answer", None)  # A checksum of the graded answer, which is not printed.
        values = line.pop("scores", {}) | line
        expected = {key: values[key] for key in values.keys() - {"judge", "feedback"}}
        assert expected.items() <= printed[task, line["prompt"], line["doc_id"]].items()


@pytest.mark.parametrize("run", RUNS, ids=lambda run: f"{run.parent.name}/{run.name}")
def test_scores_are_those_that_the_release_computed(cli, run):
    ranking = json.loads(cli("rank", run, run, "--json").out)
    assert len(ranking["tasks"]) == len(list(run.glob("*/task.json"))) > 0
    for task, facts in ranking["tasks"].items():
        task_score = json.loads((run / task / "summary.json").read_text())
        expected = task_score["metrics"][facts["metric"]]["value"]
        assert ranking["models"][0]["scores"][task]["value"] == pytest.approx(expected)
    assert "unfinished" not in cli("status", run).out

"""A stand-in for the leaderboard's dataset, on a loopback hub."""

import json
import os
import subprocess
import sys

import pytest

from support.hub import get_hub_environment, hub
from support.results import accuracies, write_run
from support.servers import serve

TASKS = ("benczechmark_belebele", "benczechmark_hellaswag")


def right(share, rows=200):
    return [n * 37 % 100 < share for n in range(rows)]


def submission(share, tasks=TASKS, rows=200, **metadata):
    predictions = {task: accuracies(right(share, rows)) for task in tasks}
    return json.dumps({"predictions": predictions, "metadata": metadata}).encode()


FILES = {
    "tournament.json": b'{"a": {"b": {}}}',
    "submission_id_to_model_title.json": b'{"a": "Big", "id-b": "Middle", "broken": "Broken one"}',
    "data/a.json": submission(90, parameters=70.6, model_type="chat"),
    "data/b.json": submission(70, submission_id="id-b", parameters="7B", model_type="pretrained"),
    "data/c.json": submission(30, model_name="Small", parameters=1.1, model_type="pretrained"),
    "data/d.json": submission(10, model_name=["odd"], parameters=None),
    "data/broken.json": b'{"predictions": 3',
    "data/old.json": submission(99, TASKS[:1]),
    "data/short.json": submission(99, rows=150),
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    with serve(hub({("CZLC/LLM_benchmark_data", "main"): FILES})) as address:
        overrides = get_hub_environment(address, folder / "home")
        command = [sys.executable, "-m", "benczechmark", "fetch", "--published", "--data", folder]
        subprocess.run(command, env=os.environ | overrides, check=True)
    return folder


@pytest.fixture
def mine(tmp_path):
    """On the first half of the rows, as a run of less effort would be."""
    tasks = {"belebele": [right(50, 100)], "hellaswag": [right(50, 100)]}
    return write_run(tmp_path / "mine", tasks, rows=200, protocol="official")


def test_fetch_accepts_a_hub_timeout_above_the_limit_of_epoll(tmp_path):
    with serve(hub({("CZLC/LLM_benchmark_data", "main"): FILES})) as base_url:
        overrides = get_hub_environment(base_url, tmp_path / "home")
        overrides["HF_HUB_ETAG_TIMEOUT"] = str(2**31)
        command = [sys.executable, "-m", "benczechmark", "fetch", "--published", "--data", tmp_path]
        subprocess.run(command, env=os.environ | overrides, check=True)
    assert (tmp_path / "CZLC__LLM_benchmark_data/data/a.json").read_bytes() == FILES["data/a.json"]


def test_a_run_is_placed_among_the_published(cli, data, mine):
    printed = cli("rank", mine, "--published", "--data", data).out
    assert "mine ranks 3 of 5" in printed
    assert "Next above: Middle, Big. Next below: Small, d." in printed
    for note in (
        "valid submission",
        ": Broken one.",
        "lacks benczechmark_hellaswag: old.",
        ": short.",
    ):
        assert note in printed


def test_the_best_under_a_size(cli, data, mine):
    options = ("rank", mine, "--published", "--data", data, "--json")
    ranking = json.loads(cli(*options, "--max-size=10B").out)
    found = [(m["name"], m["parameters"], m["type"]) for m in ranking["models"]]
    assert found == [
        ("Middle", 7e9, "pretrained"),
        ("mine", None, None),
        ("Small", 1.1e9, "pretrained"),
    ]
    assert "Left out, since the size or type is not known: d." in ranking["notes"]
    chats = json.loads(cli(*options, "--model-type=Chat").out)["models"]
    assert [model["name"] for model in chats] == ["Big", "mine"]
    assert "7B or 135M" in cli(*options, "--max-size=large", status=1).err


def test_a_copy_of_the_dataset_ranks_as_it_is(cli, tmp_path):
    (tmp_path / "data").mkdir()
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(content)
    models = json.loads(cli("rank", tmp_path, "--json").out)["models"]
    assert [model["name"] for model in models] == ["Big", "Middle", "Small", "d"]


def test_what_is_missing_is_named(cli, data, mine, tmp_path):
    assert "fetch --published" in cli("rank", mine, "--published", "--data", tmp_path, status=1).err
    other = write_run(tmp_path / "other", {"belebele": [right(50)]})
    assert "with --official" in cli("rank", other, "--published", "--data", data, status=1).err

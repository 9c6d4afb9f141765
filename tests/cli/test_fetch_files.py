"""Sources that are raw files, and hub sources with recordings."""

import hashlib
import io
import os
import subprocess
import sys

import pyarrow.parquet
import pytest
import yaml

from benczechmark.catalogue.benchmark import BUILT_IN
from benczechmark.catalogue.index import catalogue
from benczechmark.catalogue.task_files import load_custom
from benczechmark.evaluation import task_data
from support.hub import get_hub_environment, hub
from support.servers import serve

ROWS = b"question,answer\nOne?,1\nTwo?,2\n"
COMMIT = "ab" * 20


@pytest.fixture
def define(tmp_path):
    """Defines a task whose file lies on a server that fails once."""
    asked = []

    def respond(path, _):
        asked.append(path)
        return (404, b"") if "gone" in path else (503, b"") if len(asked) == 1 else (200, ROWS)

    with serve(respond) as address:

        def define(place=COMMIT, **source):
            fields = {
                "metric": "exact_match",
                "source": {"dataset": "quiz", "files": {"a/rows.csv": f"{address}/{place}"}}
                | source,
                "columns": {"question": "text", "answer": "text"},
                "answer": "answer",
                "protocol": {"shots": 0},
                "prompts": [{"question": "{{ question }}"}],
            }
            (tmp_path / "quiz.yaml").write_text(yaml.safe_dump(fields))
            return ("fetch", "--tasks", tmp_path / "quiz.yaml", "--data", tmp_path / "data")

        define.asked = asked
        yield define


def test_a_file_is_downloaded_once_and_checked_after(cli, define, tmp_path):
    fetch = define(rows=2, sha256={"a/rows.csv": hashlib.sha256(ROWS).hexdigest()})
    assert "downloaded" in cli(*fetch).err and "already there" in cli(*fetch).err
    assert len(define.asked) == 2 and "in order" in cli(*fetch, "--verify").out
    (tmp_path / "data/quiz/a/rows.csv").write_bytes(ROWS.replace(b"2", b"3"))
    assert "fails its checksum" in cli(*fetch, "--verify", status=1).err


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"rows": 3}, "has 2 rows, where"),
        ({"sha256": {"a/rows.csv": "0" * 64}}, "SHA256"),
        ({"place": "gone"}, "404"),
    ],
)
def test_a_wrong_download_is_refused_every_time(cli, define, source, cause):
    for _ in range(2):
        assert cause in cli(*define(**source), status=1).err


def test_without_a_folder_files_go_to_the_cache(define, tmp_path, monkeypatch):
    monkeypatch.setattr(task_data, "cache_folder", lambda: tmp_path / "cache")
    define("main", rows=3)
    loaded = task_data.load_data(load_custom(tmp_path / "quiz.yaml"), "hub")
    # A source that may have changed is used, and said to differ.
    assert loaded.size_warning == "2 rows, not 3" and (tmp_path / "cache/quiz/a/rows.csv").exists()


def test_recordings_from_the_hub_become_files(tmp_path):
    clips = sorted(BUILT_IN.glob("seacrowd/sample/mteb__fleurs/**/*.ogg"))[:2]
    rows = [
        {"audio": {"bytes": c.read_bytes(), "path": c.name}, "transcription": c.stem} for c in clips
    ]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), packed := io.BytesIO())
    spec = catalogue().tasks["seacrowd_fleurs_ind"]
    card = {
        "configs": [
            {"config_name": "id_id", "data_files": [{"split": "test", "path": "test.parquet"}]}
        ],
        "dataset_info": {
            "config_name": "id_id",
            "features": [
                {"name": "audio", "dtype": "audio"},
                {"name": "transcription", "dtype": "string"},
            ],
        },
    }
    files = {
        "test.parquet": packed.getvalue(),
        "README.md": f"---\n{yaml.safe_dump(card)}---\n".encode(),
    }
    with serve(hub({(spec.source.dataset, spec.source.revision): files})) as address:
        env = get_hub_environment(address, tmp_path / "home")
        command = ["-m", "benczechmark", "fetch", "--tasks", spec.name, "--data", tmp_path / "data"]
        subprocess.run([sys.executable, *command], env=os.environ | env, check=True)
    examples = task_data.load_data(spec, str(tmp_path / "data")).examples
    assert [example.medium.read() for example in examples] == [clip.read_bytes() for clip in clips]

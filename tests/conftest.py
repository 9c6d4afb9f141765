import os
import shutil
import tempfile
from pathlib import Path

import pytest

from benczechmark.utils.model_cache import cap_hub_timeout

# Tests run side by side, and threads that spin for a busy core slow them many times over.
os.environ.setdefault("OMP_NUM_THREADS", "1")
cap_hub_timeout()
os.environ.pop("BENCZECHMARK_DATA", None)
FORK = os.environ.get("BENCZECHMARK_FORK")


@pytest.fixture(autouse=True)
def _no_default_fork(monkeypatch):
    monkeypatch.delenv("BENCZECHMARK_FORK", raising=False)


@pytest.fixture(scope="session")
def references():
    """Facts, real data and published values, which belong to others and are not shipped."""
    folder = os.environ.get("BENCZECHMARK_REFERENCE")
    if not folder:
        pytest.skip("BENCZECHMARK_REFERENCE is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def reference(references):
    return references / "benczechmark"


@pytest.fixture(scope="session")
def bubblewrap():
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")


@pytest.fixture(scope="session")
def real_fork():
    if not FORK:
        pytest.skip("BENCZECHMARK_FORK does not name a clone of the official fork")
    return FORK


@pytest.fixture(scope="session")
def fork(tmp_path_factory):
    """A stand-in for the official fork: its layout, with prompts of our own."""
    from support.fork import write_fork

    return write_fork(tmp_path_factory.mktemp("fork"))


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """The folder of a small random Llama whose tokenizer adds BOS and has a chat template."""
    from support.models import save_model

    return save_model(tmp_path_factory.mktemp("model"), seed=0)


@pytest.fixture(scope="session")
def other_model(tmp_path_factory):
    from support.models import save_model

    return save_model(tmp_path_factory.mktemp("other"), seed=1)


@pytest.fixture
def cluster(monkeypatch):
    from support.slurm import slurm

    if not all(map(shutil.which, ["sbatch", "slurmctld", "slurmd", "munged"])) or os.geteuid():
        pytest.skip("it takes Slurm's programs, and root to start them")
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder, slurm(Path(folder), monkeypatch):
        yield


@pytest.fixture
def cli(capsys):
    """Runs the command in this process."""
    from types import SimpleNamespace

    from benczechmark.cli.main import main

    def run(*arguments, status=0):
        capsys.readouterr()
        returned = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert returned == status, err
        return SimpleNamespace(out=out, err=err)

    return run

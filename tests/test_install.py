"""The package as users install it, outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]


def run(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_does_the_whole_job(route, model, tmp_path):
    source = tmp_path / "source"
    leave = shutil.ignore_patterns(".*", "build", "dist", "results", "*.egg-info", "__pycache__")
    shutil.copytree(CHECKOUT, source, ignore=leave)
    # The new environment borrows this one's libraries, but not its start-up files.
    venv.create(tmp_path / "env")
    python = tmp_path / "env/bin/python"
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib") + os.linesep)
    if route == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", source)
        (wanted,) = tmp_path.glob("dist/*.whl")
    else:
        git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org"]
        for step in (["init"], ["add", "."], ["commit", "-m", "All"]):
            run(*git, *step)
        wanted = f"git+{source.as_uri()}"
    run(python, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "-I", wanted)
    shutil.rmtree(source)

    assert {path.name.partition("-")[0] for path in packages.iterdir()} - {"__pycache__"} == {
        "_benczechmark_startup.py",
        "benczechmark",
        "benczechmark.pth",
        "benczechmark.start",
        "libraries.pth",
    }
    assert not (packages / "benczechmark/setup.py").exists()
    ours = (tmp_path / "env/bin/benczechmark", "run", model, "--data=sample", "--limit=1")
    assert "218 rows newly computed" in run(*ours, cwd=tmp_path).stdout
    stock = (python, "-m", "lm_eval", "--model=hf-prefix", f"--model_args=pretrained={model}")
    options = ("--tasks=benczechmark_agree", '--metadata={"data": "sample"}')
    assert "best_prompt" in run(*stock, *options, cwd=tmp_path).stdout

    # Python 3.15 calls the entry point in this way. -S disables the .pth file.
    entry_point = (packages / "benczechmark.start").read_text().strip()
    call_entry_point = (
        f"import pkgutil, sys; sys.path.append({str(packages)!r}); "
        f"pkgutil.resolve_name({entry_point!r})(); print('benczechmark.autoload' in sys.modules)"
    )
    assert run(python, "-ISc", call_entry_point).stdout == "True\n"

    shutil.rmtree(packages / "benczechmark")
    assert run(python, "-Ic", "pass").stderr == ""
    assert run(python, "-ISc", call_entry_point).stdout == "False\n"


WITHOUT_EXTRAS = """
import sys
from benczechmark.catalogue.index import catalogue
from benczechmark.cli.main import main
needed = {name for one in catalogue().benchmarks.values() for name in one.manifest.requires}
# Torch, accelerate and sacrebleu bring these three.
sys.modules |= dict.fromkeys(needed - {"sympy", "psutil", "lxml"} | {"soundfile", "soxr", "gguf"})
tasks = ["--tasks=agree,snli,cs_ner,essay,elitr_qa_dev_st", "--gen-kwargs=max_gen_toks=2"]
assert not main(["run", sys.argv[1], *tasks, "--data=sample", "--limit=1", "--out=run"])
assert not main(["rank", "run", "run", "--html=report.html"])
assert not main(["list", "livebench"])
"""


def test_benczechmark_and_elitr_need_no_extra(model, tmp_path):
    assert "Cite LiveBench" in run(sys.executable, "-c", WITHOUT_EXTRAS, model, cwd=tmp_path).stdout

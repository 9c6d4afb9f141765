"""Runs the manual's commands, page by page and in order, on small stand-ins for what they name."""

import json
import re
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from benczechmark.backends.servers.providers import PROVIDERS
from benczechmark.catalogue import fork_files
from benczechmark.catalogue.benchmark import BUILT_IN
from benczechmark.catalogue.index import catalogue
from benczechmark.cli import demo
from benczechmark.data import model_downloads
from benczechmark.leaderboard import eligibility
from benczechmark.utils.checksums import digest
from support.results import accuracies
from support.servers import chat, message

CHECKOUT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]}
# What installs the package or starts a cluster is left to .ci/run and to the user.
NOT_OURS = ("python3", "ray", "vllm")


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", PAGES[page].read_text(encoding="utf-8"))


@pytest.fixture
def desk(tmp_path, monkeypatch, cli, model, other_model, fork):
    """A working folder with the files that the manual speaks of."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BENCZECHMARK_DATA", "sample")
    monkeypatch.setenv("BENCZECHMARK_FORK", str(fork))
    monkeypatch.setattr(fork_files, "CHECKSUM", digest(fork_files.read_clone(fork)))
    monkeypatch.setitem(eligibility._FIXED, "fork", fork_files.CHECKSUM)
    monkeypatch.setattr(model_downloads, "fetch_model", lambda *_: False)
    monkeypatch.setattr(demo, "MODELS", ["MODEL", "OTHER_MODEL"])
    for name, folder in {"MODEL": model, "OTHER_MODEL": other_model}.items():
        Path(name).symlink_to(folder)
    for sample in BUILT_IN.glob("*/sample"):
        shutil.copytree(sample, "DIR", dirs_exist_ok=True)
    shutil.copy(CHECKOUT / "docs/cluster.toml", ".")
    shutil.copy(CHECKOUT / "tests/livebench/right_answers.jsonl", "answers.jsonl")
    shutil.copytree(CHECKOUT / "leaderboard", "REPOSITORY")
    rows = "".join(f"Věta {i}.,{('literal', 'ironic')[i % 2]}\n" for i in range(20))
    for name in ("poetry", "corpus"):
        Path(name).mkdir()
    test_rows = next(Path("DIR").glob("*belebele/test.jsonl")).read_text(encoding="utf-8")
    for step, folder in {1: model, 2: other_model}.items():
        shutil.copytree(folder, f"TRAINER_OUTPUT/checkpoint-{step}")
    for name, text in {
        "poetry/benchmark.yaml": blocks("benchmarks.md", "yaml")[0],
        "poetry/verse.yaml": blocks("benchmarks.md", "yaml")[1],
        "poetry/grading.py": blocks("benchmarks.md", "python")[0],
        "poetry/verses.csv": "line,next\nSlunce zapadá,a den už spí\nPadá sníh,na střechy\n",
        "irony.yaml": blocks("tasks.md", "yaml")[0],
        "irony.csv": f"text,label\n{rows}",
        "predictions.csv": "Pred,Gold\nแมวนอน,แมวนอนหลับ\n",
        "corpus/web.jsonl": test_rows.splitlines()[0],
        "NEW_README.md": "# Usage\n",
    }.items():
        Path(name).write_text(text, encoding="utf-8")


def stand_in_for_services(monkeypatch, address):
    """Each named provider is the test's own server, and the hub holds one submission."""

    def download(*_, local_dir, **__):
        submission = {
            "predictions": {"benczechmark_belebele": accuracies([True, False] * 4)},
            "metadata": {"parameters": 7, "model_type": "pretrained"},
        }
        (local_dir / "data").mkdir(exist_ok=True)
        (local_dir / "data/published.json").write_text(json.dumps(submission))

    for name, provider in PROVIDERS.items():
        own = replace(provider, address=address.removeprefix("base_url="), key_variable=None)
        monkeypatch.setitem(PROVIDERS, name, own)
    listing = SimpleNamespace(sha="0")
    monkeypatch.setattr("huggingface_hub.HfApi.dataset_info", lambda *_, **__: listing)
    monkeypatch.setattr("huggingface_hub.snapshot_download", download)


def answer_batch():
    response = {"body": message("Odpověď: A")[1]}
    asked = map(json.loads, Path("batch.jsonl").read_text(encoding="utf-8").splitlines())
    lines = (json.dumps({"custom_id": one["custom_id"], "response": response}) for one in asked)
    Path("output.jsonl").write_text("\n".join(lines))


def shortened(words, address):
    """The command with what makes it quick, and keeps it from leaving this machine."""
    quick = ["--gen_kwargs=max_gen_toks=2"]
    if "VISION_MODEL" in words:
        quick.append(f"--model-args={address}")
    if "--official" in words and words[1] == "run":
        few = ["--tasks=belebele"] if "quick" in words else []
        return [*words, "--data=DIR", "--model-args=dtype=float32", *few]
    if words[1] == "contamination":
        return [*words, "--dry-run" if "--slurm" in words else "--workers=1"]
    if words[0] == "lm_eval" or words[1] == "run":
        return [*words, "--limit=2", *quick]
    return words + {"judge": quick, "slurm": ["--dry-run"]}.get(words[1], [])


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")])
def test_the_commands_run(page, desk, cli, monkeypatch, capsys, request):
    from lm_eval.__main__ import cli_evaluate

    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    commands = [words for line in lines if (words := shlex.split(line, comments=True))]
    if any("--confirm_run_unsafe_code" in words for words in commands):
        request.getfixturevalue("bubblewrap")
    ran = 0
    with chat(lambda _: r"\boxed{7}") as (address, _):
        stand_in_for_services(monkeypatch, address)
        for words in commands:
            if words[0] in NOT_OURS:
                continue
            words = [re.sub(r"^base_url=URL\S*", address, word) for word in words]
            if words[1] == "rank" and "results/other" in words:
                shutil.copytree("results/mine", "results/other")
            elif words[1] == "score" and "output.jsonl" in words:
                answer_batch()
            elif words[1] == "rank" and any(word.startswith("submissions") for word in words):
                shutil.copy("submission.json", Path("submissions").mkdir() or "submissions")
            elif words[1] == "status":
                shutil.copytree(CHECKOUT / "results/example", "results/example")
            if words[0] == "lm_eval":
                monkeypatch.setattr(sys, "argv", [*shortened(words, address), "--device=cpu"])
                cli_evaluate()
                assert "|Metric" in capsys.readouterr().out.replace(" ", "")
            else:
                assert words[0] == "benczechmark"
                output = cli(*shortened(words, address)[1:])
                assert output.out
            ran += 1
    assert ran


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_python_examples_run(page, desk):
    given = {}
    if page == "training.md":
        from support.training import make_trainer

        given["trainer"] = make_trainer("MODEL", "trained", max_steps=2)
    for block in blocks(page, "python"):
        # A comment gives the value of its line.
        exec(re.sub(r"(?m)^(.*)  # ([\d.]+)$", r"assert \1 == \2", block), dict(given))


@pytest.mark.parametrize("page", PAGES)
def test_names_and_links_lead_somewhere(page):
    text, known = PAGES[page].read_text(encoding="utf-8"), catalogue()
    for name in re.findall(r"`((?:benczechmark|livebench|seacrowd|elitr)_[a-z0-9_]+)`", text):
        assert known.matches(name), name
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]

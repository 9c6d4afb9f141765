"""A result is reused only if nothing that changes it has changed."""

import dataclasses
import json
import os
import shutil
from pathlib import Path

import msgspec
import pytest

from benczechmark.backends import fingerprint as fingerprints
from benczechmark.backends.fingerprint import fingerprint
from benczechmark.backends.selection import wrap
from benczechmark.catalogue.settings import Settings
from benczechmark.catalogue.spec import UNSIGNED, OfficialSpec, ProtocolOptions, TaskSpec
from benczechmark.evaluation.signing import task_info
from benczechmark.runs.folder import RunFolder
from benczechmark.runs.results import Grade
from benczechmark.utils.errors import UserError
from support.data import named, printed_rows, write_task
from support.models import Scripted, trained_tokenizer
from support.servers import chat

STORED = Path(__file__).parents[1] / "stored/format-1"
FIELDS = [
    (kind, name) for kind in (OfficialSpec, ProtocolOptions) for name in kind.__struct_fields__
]


def changed(struct, name, value):
    """A copy that need not be a valid task."""
    copy = struct.__copy__()
    msgspec.structs.force_setattr(copy, name, value)
    return copy


@pytest.mark.parametrize(("kind", "name"), [one for one in FIELDS if one[1] != "protocol"])
@pytest.mark.parametrize("task", ["benczechmark_cs_ner", "benczechmark_essay", "elitr_qa_dev_st"])
def test_every_field_of_a_task_is_signed_but_a_listed_few(task, kind, name):
    prepared = named(task)
    spec = prepared.spec
    if kind is OfficialSpec and name not in TaskSpec.__struct_fields__:
        spec = OfficialSpec(**msgspec.structs.asdict(spec))
    if kind is ProtocolOptions:
        other = changed(spec, "protocol", changed(spec.protocol, name, "other"))
    else:
        other = changed(spec, name, "other")
    assert (other.definition() == spec.definition()) == (name in UNSIGNED)
    assert task_info(prepared).signature.protocol["definition"] == prepared.spec.definition()


OTHER_SETTINGS = {
    "shots": ("benczechmark_snli", 2),
    "seed": ("benczechmark_snli", 5),
    "length": ("elitr_qa_dev_st", 3000),
    "block": ("benczechmark_snli", 4),
    "chat": ("seacrowd_qasina", False),
    "multiturn": ("seacrowd_qasina", False),
    "system": ("benczechmark_snli", "Buď stručný."),
    "generation": ("benczechmark_cs_ner", {"max_gen_toks": 9}),
    "official": ("benczechmark_snli", True),
    "generate": ("benczechmark_snli", True),
    "release": ("livebench_spatial", "2024-08-31"),
    "variables": ("elitr_qa_dev_st", {"markers": "on"}),
    "sampling": ("elitr_qa_dev_st", True),
}
# Where the fork's prompts lie, when answers are graded, and whether a long prompt is refused.
UNSIGNED_SETTINGS = {"fork", "grade", "allow_truncation"}


@pytest.mark.parametrize(
    "name", sorted({field.name for field in dataclasses.fields(Settings)} - UNSIGNED_SETTINGS)
)
def test_every_setting_is_signed_but_a_listed_few(fork, name):
    task, value = OTHER_SETTINGS[name]
    backend = wrap(Scripted(trained_tokenizer()), {})
    usual = {"fork": str(fork)} | ({"chat": True} if task == "seacrowd_qasina" else {})
    first, second = (named(task, **usual | more) for more in ({}, {name: value}))
    assert task_info(first, backend).signature != task_info(second, backend).signature


def test_generation_arguments_are_signed_where_choices_are_generated(cli, tmp_path):
    options = ("run", "m", "--tasks=seacrowd_nusax_senti_ind", "--data=sample", "--out", tmp_path)
    with chat(lambda _: "positive") as (address, _):
        cli(*options, "--model-args", address, "--limit=1")
        refused = cli(*options, "--model-args", address, "--gen-kwargs=max_gen_toks=9", status=1)
    assert "differ from this run in choices" in refused.err


@pytest.fixture
def run(cli, model, tmp_path):
    def run(*options, model=model, status=0, **changes):
        task = write_task(tmp_path, **changes)
        return cli(
            "run", model, "--tasks", task, "--out", tmp_path / "run", *options, status=status
        )

    return run


def test_a_changed_task_file_is_named_and_a_new_title_or_category_resumes(run, tmp_path):
    run()
    assert (
        "in protocol.until (unset and" in run(protocol={"shots": 0, "until": ["."]}, status=1).err
    )
    assert "0 rows newly" in run(title="Města", category="Zeměpis").out
    assert RunFolder(tmp_path / "run").infos()[0].category == "Zeměpis"


def test_rows_that_lost_their_record_go_only_to_the_model_that_made_them(
    run, cli, other_model, tmp_path
):
    run()
    (tmp_path / "run/custom_city/task.json").unlink()
    assert "task.json is missing" in cli("rows", tmp_path / "run", status=1).err
    assert "may be of another model" in run(model=other_model, status=1).err
    assert "0 rows newly" in run().out


def test_rows_that_were_copied_in_from_another_run_are_refused(run, cli, other_model, tmp_path):
    run(model=other_model)
    (tmp_path / "run").rename(tmp_path / "other")
    run()
    shutil.copy(next((tmp_path / "other").glob("*/rows-*")), tmp_path / "run/custom_city")
    assert "may be of another model" in cli("rows", tmp_path / "run", status=1).err


def test_a_model_is_known_by_its_content(run, model, other_model, tmp_path):
    run()
    copy = shutil.copytree(model, tmp_path / "copy", copy_function=shutil.copyfile)
    (copy / "README.md").write_text("Notes.")
    (copy / "training_args.bin").write_text("Settings.")
    assert "0 rows newly" in run(model=copy).out
    weights = copy / "model.safetensors"
    before = weights.stat()
    weights.write_bytes((other_model / weights.name).read_bytes())
    os.utime(weights, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert weights.stat().st_size == before.st_size
    assert "pretrained (files" in run(model=copy, status=1).err


def test_a_change_to_any_tensor_of_a_large_model_is_seen(model, tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprints, "READ_WHOLE", 0)
    monkeypatch.setattr(fingerprints, "_EVEN_PIECES", 1)
    monkeypatch.setattr(fingerprints, "_PIECE", 8)
    content = (model / "model.safetensors").read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    places = [
        one["data_offsets"] for one in json.loads(content[8:start]).values() if "shape" in one
    ]
    seen = set()
    for first, last in [(0, 0), *places]:
        spoilt = bytes(byte ^ 1 for byte in content[start + first : start + last])
        (tmp_path / "m.safetensors").write_bytes(
            content[: start + first] + spoilt + content[start + last :]
        )
        seen.add(fingerprint(tmp_path))
    assert len(seen) == len(places) + 1 > 20


def test_of_two_answers_to_one_row_the_one_that_counts_has_its_own_grade(cli, tmp_path):
    options = (
        "run",
        "m",
        "--tasks=seacrowd_qasina",
        "--data=sample",
        "--limit=1",
        "--out",
        tmp_path,
    )
    with chat(lambda _: "wrong") as (address, _):
        cli(*options, "--model-args", address)
    (row,) = RunFolder(tmp_path).read("seacrowd_qasina").rows.values()
    assert row.scores["rouge_l"] == 0
    row.answer, row.scores = named("seacrowd_qasina").examples[0].references[0], {}
    (tmp_path / "seacrowd_qasina/rows-0.jsonl").write_bytes(msgspec.json.encode(row) + b"\n")
    assert "rouge_l" not in printed_rows(cli, tmp_path)[0]
    cli("score", "seacrowd_qasina", tmp_path, "--data=sample")
    assert printed_rows(cli, tmp_path)[0]["rouge_l"] == 100
    Grade(0, 0, {"older": 1.0}).apply(row)
    assert row.scores == {"older": 1.0}


def test_a_run_survives_careless_copying_and_takes_a_new_name(run, cli, tmp_path):
    run()
    folder = tmp_path / "run/custom_city"
    assert all(path.stat().st_size for path in folder.iterdir())
    (folder / "asked-1").rename(folder / "asked-1 2")
    assert "1 done" in cli("status", tmp_path / "run").out
    (rows,) = folder.glob("rows-*")
    rows.write_bytes(rows.read_bytes().strip())
    assert "0 rows newly" in run("--name=Nový").out
    assert RunFolder(tmp_path / "run").name() == "Nový"


def test_an_official_run_of_0_2_0_resumes(fork):
    info, stored = (
        task_info(named("benczechmark_cs_sqad32", official=True, fork=str(fork))),
        RunFolder(STORED / "official"),
    )
    # The stand-in for the fork is made from this package's prompts, and has changed with them.
    info.signature.protocol["fork"] = stored.read(info.name).info.signature.protocol["fork"]
    stored.require_protocols([info])


@pytest.mark.parametrize("name", ["benczechmark", "seacrowd", "livebench"])
def test_other_runs_of_0_2_0_rank_among_themselves_and_do_not_resume(cli, name):
    stored = RunFolder(STORED / name)
    with pytest.raises(UserError, match=r"protocol \(default-1 and default-2\)"):
        stored.require_protocols([task_info(named(stored.tasks()[0]))])
    assert "Win score" in cli("rank", stored.path, stored.path).out

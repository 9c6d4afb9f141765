"""What large models come with: sharding, quantised weights, and checkpoints of another time."""

import json
import os
import subprocess
import sys

import pytest
import torch
from lm_eval.models.huggingface import HFLM

from benczechmark.backends.kernel_downloads import fetch_kernels
from benczechmark.backends.prefix.lm import PrefixLM
from benczechmark.utils.errors import UserError
from support.data import assert_same_rows, printed_rows
from support.models import save_model
from support.slurm import free_port

TASKS = ("--tasks=snli,cs_ner,essay", "--data=sample", "--limit=3")
PAIRS = [(None, [*range(5, 60), n], [n + 1, 7]) for n in range(3, 7)]


def totals(lm):
    return [total for total, _ in lm._loglikelihood_tokens(PAIRS)]


def test_under_tensor_parallelism_one_process_stores_the_rows(cli, model, tmp_path):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launcher += ["--master-addr=127.0.0.1", f"--master-port={free_port()}"]
    run = ["run", model, *TASKS, "--model-args=tp_plan=auto", "--out", tmp_path / "two"]
    done = subprocess.run(
        [*launcher, "-m", "benczechmark", *run],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert done.stderr.count("hf-prefix on the packed path") == 1
    cli("run", model, *TASKS, "--out", tmp_path / "one")
    expected = printed_rows(cli, tmp_path / "one")
    assert_same_rows(printed_rows(cli, tmp_path / "two"), expected)
    stored = sum(len(path.read_bytes().splitlines()) for path in tmp_path.glob("two/*/rows-*"))
    assert stored == len(expected)


def test_a_model_on_several_devices_gets_no_index_that_accelerate_would_move(model, tmp_path):
    ours, taken = PrefixLM(str(model), device="cpu"), []
    # No second device is here, so a weight that nothing reads stands for a layer on one.
    ours.model.spare = torch.nn.Parameter(torch.empty(1, device="meta"))
    assert ours.engine.executor.name == "packed"
    ours.model.register_forward_pre_hook(
        lambda _, args, options: taken.append(options["logits_to_keep"]), with_kwargs=True
    )
    assert totals(ours) == pytest.approx(totals(HFLM(str(model), device="cpu")), abs=1e-4)
    assert taken and not any(map(torch.is_tensor, taken))


def test_four_bit_weights_take_the_packed_path(tmp_path):
    pytest.importorskip("bitsandbytes")
    folder = str(save_model(tmp_path, 0, hidden_size=64, intermediate_size=64, head_dim=32))
    ours = PrefixLM(folder, device="cpu", load_in_4bit=True, bnb_4bit_quant_type="nf4")
    assert type(ours.model.model.layers[0].mlp.up_proj).__name__ == "Linear4bit"
    assert ours.engine.executor.name == "packed"
    assert totals(ours) == pytest.approx(
        totals(HFLM(ours.model, tokenizer=ours.tokenizer)), abs=0.3
    )


def test_mpt_as_llm_foundry_saved_it(tmp_path):
    folder = save_model(tmp_path, 0, "mpt")
    expected = totals(HFLM(str(folder), device="cpu"))
    config = json.loads((folder / "config.json").read_text())
    config["attn_config"] |= {"attn_pdrop": 0.0, "attn_impl": "flash", "rope": False}
    config["auto_map"] = {"AutoConfig": "old.MPTConfig", "AutoModelForCausalLM": "old.MPT"}
    (folder / "old.py").write_text("from transformers.models.bloom import _expand_mask\n")
    (folder / "config.json").write_text(json.dumps(config))
    for trusts in (False, True):
        ours = PrefixLM(str(folder), device="cpu", trust_remote_code=trusts)
        assert totals(ours) == pytest.approx(expected, abs=1e-4)
    config["attn_config"]["alibi_bias_max"] = 16
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(ValueError, match="would ignore its setting alibi_bias_max=16"):
        PrefixLM(str(folder), device="cpu")


def test_kernels_are_downloaded_before_a_job_goes_offline(cli, tmp_path, monkeypatch):
    pytest.importorskip("kernels")
    folder, asked = save_model(tmp_path / "model", 0), []
    monkeypatch.setattr("kernels.install_kernel", lambda name, version: asked.append(name))
    fetch_kernels(folder)
    config = json.loads((folder / "config.json").read_text())
    config["quantization_config"] = {"quant_method": "fp8"}
    (folder / "config.json").write_text(json.dumps(config))
    fetch_kernels(folder)
    assert asked == ["kernels-community/finegrained-fp8"]
    monkeypatch.setattr("kernels.install_kernel", lambda *_, **__: 1 / 0)
    with pytest.raises(UserError, match="need the kernel finegrained-fp8"):
        fetch_kernels(folder)
    monkeypatch.setattr("benczechmark.cluster.scheduler.queued", lambda _: [])
    assert "need the kernel" in cli("slurm", folder, *TASKS, "--out", tmp_path, status=1).err

"""In half precision the output layer returns float32, except under the official protocol."""

import json

import numpy as np
import pytest
import torch
from lm_eval.models.huggingface import HFLM
from peft import LoraConfig, get_peft_model

from benczechmark.backends.base import Prompt
from benczechmark.backends.prefix.lm import PrefixLM
from benczechmark.backends.selection import wrap
from benczechmark.engine.float32_logits import use_float32_logits
from support.architectures import random_model
from support.data import printed_rows
from support.models import trained_tokenizer

PAIRS = [([1, *range(5 + n, 25 + 2 * n)], [token]) for n in range(24) for token in (40, 41)]
GREEDY = {"until": [], "max_gen_toks": 1, "do_sample": False}


def create_offset_model():
    """Return a model that adds 1,000 to all logits, where bfloat16 values are 4 apart."""
    module = random_model("gpt_neox", vocab_size=len(trained_tokenizer()))
    with torch.no_grad():
        module.base_model.final_layer_norm.weight[0] = 0
        module.base_model.final_layer_norm.bias[0] = 32
        module.get_output_embeddings().weight[:, 0] = 31.25
    return module


def create_backend(lm_class, dtype, **arguments):
    module = create_offset_model().to(dtype)
    return wrap(lm_class(module, tokenizer=trained_tokenizer(), **arguments), {})


def collect(batches):
    return [value for _, value in sorted(item for batch in batches for item in batch.items())]


def get_logprobs(backend):
    return np.array([logprob for logprob, _ in collect(backend.score(PAIRS))])


def get_next_tokens(backend):
    prompts = [Prompt(str(context), context) for context, _ in PAIRS[::2]]
    return np.array([reply.tokens for reply in collect(backend.generate_verbatim(prompts, GREEDY))])


@pytest.mark.parametrize("lm_class", [HFLM, PrefixLM])
@pytest.mark.parametrize(
    ("dtype", "arguments"),
    [
        (torch.bfloat16, {}),
        (torch.float16, {}),
        (torch.float32, {"mixed_precision_dtype": "bfloat16"}),
    ],
    ids=["bfloat16", "float16", "autocast"],
)
def test_large_logits_keep_their_differences(lm_class, dtype, arguments):
    reference = create_backend(HFLM, torch.float32)
    backend = create_backend(lm_class, dtype, **arguments)
    assert abs(get_logprobs(backend) - get_logprobs(reference)).max() < 0.1
    assert (get_next_tokens(backend) == get_next_tokens(reference)).mean() > 0.9
    assert backend.upcasts_logits and not reference.upcasts_logits


@pytest.mark.parametrize("lm_class", [HFLM, PrefixLM])
def test_rounded_logits_are_those_of_lm_eval(lm_class):
    backend = create_backend(lm_class, torch.bfloat16)
    stock = HFLM(backend.lm.model, tokenizer=backend.tokenizer, softmax_dtype="float32")
    expected = [score for score, _ in stock._loglikelihood_tokens([(None, *p) for p in PAIRS])]
    assert np.median(abs(get_logprobs(backend.with_rounded_logits()) - expected)) < 0.05
    assert np.median(abs(get_logprobs(backend) - expected)) > 0.3


@pytest.mark.parametrize("kind", ["gemma2", "cohere", "granite", "lora"])
def test_soft_capping_scaling_and_adapters_still_apply(kind):
    module = random_model("llama" if kind == "lora" else kind)
    if kind == "lora":
        config = LoraConfig(target_modules=["lm_head"], init_lora_weights=False)
        module = get_peft_model(module, config)
    input_ids = torch.arange(3, 20)[None]
    with torch.no_grad():
        rounded = module.bfloat16()(input_ids).logits
        with use_float32_logits(module):
            logits = module(input_ids).logits
        assert torch.equal(module(input_ids).logits, rounded)
    assert logits.dtype == torch.float32 and not torch.equal(logits, rounded.float())
    assert (logits - rounded).abs().max() < 0.02 * logits.abs().max()


def test_a_batch_with_no_scored_position_has_no_logits():
    reference = create_backend(HFLM, torch.float32)
    backend = create_backend(PrefixLM, torch.bfloat16, token_budget=8)
    assert abs(get_logprobs(backend) - get_logprobs(reference)).max() < 0.1
    assert backend.lm.engine.executor.name == "packed"


@pytest.mark.parametrize("backend", ["hf", "hf-prefix"])
def test_rows_with_rounded_logits_are_not_resumed(cli, model, tmp_path, backend):
    run = ["run", model, "--tasks=agree", "--data=sample", "--model-args=dtype=bfloat16"]
    run += ["--backend", backend, "--out", tmp_path]
    cli(*run, "--limit=1")
    assert "logits:float32" in cli("table", tmp_path).out
    path = tmp_path / "benczechmark_agree/task.json"
    info = json.loads(path.read_text())
    assert info["signature"]["model"].pop("logits") == "float32"
    path.write_text(json.dumps(info))
    assert "logits (unset and float32)" in cli(*run, "--limit=2", status=1).err


def test_the_official_protocol_keeps_rounded_logits(cli, fork, tmp_path):
    create_offset_model().save_pretrained(tmp_path / "model")
    trained_tokenizer().save_pretrained(tmp_path / "model")
    run = ["run", tmp_path / "model", "--tasks=klokan_qa", "--data=sample", "--limit=2"]
    run += ["--model-args=dtype=bfloat16"]
    cli(*run, "--out", tmp_path / "default")
    cli(*run, "--official", "--fork", fork, "--out", tmp_path / "official")

    def has_ties(name):
        rows = printed_rows(cli, tmp_path / name)
        return any(len(set(row["mean_logprobs"])) < len(row["mean_logprobs"]) for row in rows)

    assert has_ties("official") and not has_ties("default")
    info = json.loads((tmp_path / "official/benczechmark_klokan_qa/task.json").read_text())
    assert "logits" not in info["signature"]["model"]

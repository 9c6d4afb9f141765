"""Each path on a GPU, against a plain forward pass."""

import random

import numpy as np
import pytest
import torch

from benczechmark.engine.engine import Engine
from benczechmark.engine.generation import Generation
from benczechmark.engine.packed.batch import Phase
from benczechmark.engine.sampling import SamplingParams
from support.architectures import random_model
from support.engine import (
    assert_naive_scores,
    assert_naive_turns,
    collect_outputs,
    collect_scores,
    compute_naive_logits,
    compute_naive_score,
    create_prompts,
    create_requests,
    never_stop,
)

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
]


@pytest.fixture(autouse=True)
def _isolate_compile_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path))


def create_engine(kind, compile, dtype=torch.float32, **changes):
    module = random_model(kind, head_dim=16, **changes).to("cuda", dtype)
    engine = Engine(module, 256, 4096, compile)
    engine.limits.max_sequences = 32
    return engine


def assert_naive_results(engine):
    assert_naive_scores(engine, create_requests(0, scale=6))
    rng = random.Random(0)
    assert_naive_turns(engine, create_prompts(rng, scale=6) + create_prompts(rng))


@pytest.mark.parametrize("compile", [False, True], ids=["eager", "compiled"])
@pytest.mark.parametrize("kind", ["llama", "gemma2", "gemma4_text", "gpt_neox"])
def test_the_packed_path_in_float32(kind, compile):
    engine = create_engine(kind, compile, **{"hidden_size": 64} if kind == "gpt_neox" else {})
    assert_naive_results(engine)
    assert not engine.executor.selector.rejections
    assert len(engine.executor.selector.runners) == (len(Phase) if compile else 0)


@pytest.mark.parametrize("kind", ["gpt_oss", "llama4_text"])
def test_experts_in_float32_take_flex_attention(kind):
    """Only bfloat16 has a grouped product that a CUDA graph can capture."""
    engine = create_engine(kind, compile=True)
    assert_naive_results(engine)
    assert engine.executor.selector.rejections.keys() <= {"CUDA graphs"}


@pytest.mark.parametrize("kind", ["qwen3_5_text", "mpt"])
def test_the_cached_path(kind):
    engine = Engine(random_model(kind).cuda())
    assert engine.executor.name == "cached"
    assert_naive_results(engine)


def test_the_plain_path():
    engine = Engine(random_model("mamba").cuda())
    assert engine.executor.name == "plain"
    assert_naive_scores(engine, create_requests(0))


@pytest.mark.parametrize(
    ("kind", "dtype"),
    [("llama", torch.float16), ("qwen3_moe", torch.bfloat16), ("gpt_oss", torch.bfloat16)],
    ids=str,
)
def test_half_precision_is_compiled_and_as_close_to_float32_as_a_plain_pass(kind, dtype):
    engine = create_engine(kind, True, dtype)
    module = engine.model.module
    reference = random_model(kind, head_dim=16).to("cuda", dtype).float()
    requests = create_requests(0, scale=6) + create_requests(1, scale=6)
    expected = np.array([compute_naive_score(reference, *request)[0] for request in requests])
    plain = [compute_naive_score(module, *request)[0] for request in requests]
    scores = [score.logprob for score in collect_scores(engine.score(requests))]
    assert np.median(abs(scores - expected)) < 2 * np.median(abs(plain - expected))

    generations = [Generation(p, 70, never_stop) for p in create_prompts(random.Random(0), 6)]
    gaps = []
    for generation, output in zip(generations, collect_outputs(engine, generations), strict=True):
        logits = compute_naive_logits(reference, generation.token_ids[:-1])[-len(output) :]
        gaps += (logits.amax(-1) - logits[range(len(output)), output]).tolist()
    assert np.mean(gaps) < 0.02
    assert not engine.executor.selector.rejections


def test_submitting_never_waits_for_the_device():
    engine = create_engine("llama", True, torch.bfloat16)
    requests = create_requests(0, scale=6)
    expected = collect_scores(engine.score(requests))
    torch.cuda.set_sync_debug_mode("error")
    try:
        results = [engine.submit(requests) for _ in range(3)]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert [collect_scores(batches) for batches in results] == [expected] * 3


def test_a_seed_gives_the_sample_of_transformers():
    engine = create_engine("llama", compile=False)
    settings = {"do_sample": True, "temperature": 0.8, "top_p": 0.9, "repetition_penalty": 1.3}
    prompts = create_prompts(random.Random(0))
    expected = []
    for seed, prompt in enumerate(prompts):
        torch.manual_seed(seed)
        input_ids = torch.tensor([prompt], device="cuda")
        output = engine.model.module.generate(
            input_ids, max_new_tokens=8, eos_token_id=None, **settings
        )
        expected.append(output[0, len(prompt) :].tolist())
    sampling = SamplingParams(**settings)
    generations = [Generation(p, 8, never_stop, sampling, seed) for seed, p in enumerate(prompts)]
    assert collect_outputs(engine, generations) == expected

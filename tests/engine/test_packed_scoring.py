import random

import pytest
import torch
from peft import LoraConfig, PromptTuningConfig, get_peft_model

from benczechmark.engine.engine import Engine
from benczechmark.engine.generation import Generation
from benczechmark.engine.packed.tiles import TileSizes
from support.architectures import PACKED, random_model
from support.engine import (
    assert_naive_scores,
    collect_outputs,
    collect_scores,
    compute_naive_score,
    create_requests,
    draw_tokens,
    generate_naively,
    never_stop,
    record_input_sizes,
)


def create_engine(module, max_batch_tokens=24):
    engine = Engine(module, max_batch_tokens)
    assert engine.executor.name == "packed", engine.rejections
    engine.limits.max_logit_rows = 9
    engine.executor.selector.eager_runner.tile_sizes = TileSizes(7, 1)
    return engine


@pytest.mark.parametrize("kind", PACKED)
def test_scores_equal_a_plain_forward_pass(kind):
    assert_naive_scores(create_engine(random_model(kind)), create_requests(0))


@pytest.mark.parametrize("kind", ["mistral", "gpt_oss"])
@pytest.mark.parametrize(("seed", "max_batch_tokens"), [(2, 1), (3, 5), (4, 70), (5, 4096)])
def test_any_batch_size_gives_the_same_scores(kind, seed, max_batch_tokens):
    engine = create_engine(random_model(kind), max_batch_tokens)
    assert_naive_scores(engine, create_requests(seed, scale=3))


def test_submitted_calls_may_be_read_later_or_abandoned():
    module = random_model("llama")
    engine = create_engine(module)
    calls = [create_requests(seed) for seed in range(3)]
    sizes = record_input_sizes(module)
    results = [engine.submit(requests) for requests in calls]
    collect_outputs(engine, [Generation([4, 5], 3, never_stop)])
    sizes.clear()
    scores = [collect_scores(batches) for batches in results[1:]]
    assert not sizes
    assert scores == [collect_scores(engine.score(requests)) for requests in calls[1:]]


def test_a_greedy_continuation_is_marked():
    module = random_model("llama")
    tokens = module.generate(torch.tensor([[4, 5, 6]]), max_new_tokens=3)[0, 3:].tolist()
    requests = [([4, 5, 6], tokens), ([4, 5, 6], [*tokens[:2], tokens[2] - 1])]
    assert [s.is_greedy for s in collect_scores(Engine(module).score(requests))] == [True, False]


def test_a_prefix_is_computed_once_and_the_output_layer_only_where_scored():
    module = random_model("llama")
    engine = Engine(module)
    sizes = record_input_sizes(module)
    logit_rows = []
    module.lm_head.register_forward_hook(lambda _, x, output: logit_rows.append(output.shape[1]))
    context = list(range(3, 63))
    list(engine.score([(context, [70, 71, 72]), (context, [80, 81]), (context, [90])]))
    assert (sum(sizes), sum(logit_rows)) == (60 + 2 + 1, 1 + 2 + 1)


def test_the_cache_holds_one_batch_and_its_ancestors_however_many_requests_there_are():
    rng = random.Random(0)
    engine = Engine(random_model("llama"), 128)
    shots = draw_tokens(rng, 128, 128)
    list(engine.score([(shots + draw_tokens(rng, 30, 30), [5]) for _ in range(200)]))
    assert engine.executor.cache.page_count <= 8


@pytest.mark.parametrize(
    "changes",
    [
        {"max_position_embeddings": 40, "rope_parameters": {"rope_type": "dynamic", "factor": 4.0}},
        {
            "rope_parameters": {
                "rope_type": "longrope",
                "factor": 4.0,
                "original_max_position_embeddings": 40,
                "short_factor": [1.0] * 4,
                "long_factor": [3.0] * 4,
            }
        },
    ],
    ids=["dynamic", "longrope"],
)
def test_a_long_request_does_not_change_the_positions_of_a_short_one(changes):
    requests = create_requests(0)
    engine = create_engine(random_model("llama", **changes), 4096)
    for request, score in zip(requests, collect_scores(engine.score(requests)), strict=True):
        expected, _ = compute_naive_score(random_model("llama", **changes), *request)
        assert score.logprob == pytest.approx(expected, abs=1e-4)
    assert engine.can_generate(30) and not engine.can_generate(41)


def test_large_logits_in_half_precision_do_not_reject_a_right_path():
    module = random_model("gpt_neox")
    module.get_output_embeddings().weight.data *= 300
    assert Engine(module.bfloat16()).executor.name == "packed"


def test_a_model_that_mixes_tokens_outside_attention_is_not_packed():
    module = random_model("llama")
    module.model.embed_tokens.register_forward_hook(lambda _, x, output: output.cumsum(1))
    engine = Engine(module)
    assert engine.executor.name == "plain" and "results are off by" in engine.rejections["packed"]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_onednn_layers_give_the_same_values_and_are_left_as_they_were(dtype):
    sizes = {"hidden_size": 256, "intermediate_size": 256, "initializer_range": 0.05}
    module = random_model("llama", mlp_bias=True, **sizes).to(dtype)
    attributes = [set(vars(layer)) for layer in module.modules()]
    engine = Engine(module)
    requests = create_requests(0)
    expected = [compute_naive_score(module, *request)[0] for request in requests]
    scores = [score.logprob for score in collect_scores(engine.score(requests))]
    assert scores == pytest.approx(expected, rel=1e-6 if dtype == torch.float32 else 0.02, abs=1e-4)
    assert [set(vars(layer)) for layer in module.modules()] == attributes
    assert not any(layer._forward_hooks or layer._forward_pre_hooks for layer in module.modules())


def test_generation_uses_the_weights_as_training_has_left_them():
    sizes = {"hidden_size": 256, "intermediate_size": 256, "initializer_range": 0.05}
    module = random_model("llama", **sizes)
    engine = Engine(module)
    outputs = []
    for _ in range(2):
        generation = Generation([4, 5, 6], 20, never_stop)
        outputs += collect_outputs(engine, [generation])
        assert outputs[-1] == generate_naively(module, generation)
        module.model.layers[0].mlp.up_proj.weight.data.neg_()
    assert outputs[0] != outputs[1]


def test_adapters_take_effect():
    lora = LoraConfig(task_type="CAUSAL_LM", init_lora_weights=False)
    engine = create_engine(get_peft_model(random_model("llama"), lora).eval())
    assert_naive_scores(engine, create_requests(0))
    soft_prompt = PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=3)
    engine = Engine(get_peft_model(random_model("llama"), soft_prompt).eval(), 24)
    assert_naive_scores(engine, create_requests(0))


def test_the_batch_size_is_halved_after_running_out_of_memory():
    module = random_model("llama")
    engine = Engine(module, 512)

    def limit_memory(_, inputs):
        if inputs[0].numel() > 90:
            raise torch.OutOfMemoryError("CUDA out of memory.")

    module.get_input_embeddings().register_forward_pre_hook(limit_memory)
    assert_naive_scores(engine, create_requests(0))
    assert engine.limits.max_batch_tokens == 64


def test_the_limits_are_restored_if_halving_does_not_help():
    module = random_model("llama")
    engine = Engine(module, 64)
    expected = dict(vars(engine.limits))

    def fail(*_):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    module.register_forward_pre_hook(fail)
    with pytest.raises(torch.OutOfMemoryError):
        list(engine.score([([3], [4])]))
    assert vars(engine.limits) == expected


def test_another_error_is_not_taken_for_lack_of_memory():
    module = random_model("llama")
    engine = Engine(module, 64)

    def fail(*_):
        raise RuntimeError("device-side assert")

    module.register_forward_pre_hook(fail)
    with pytest.raises(RuntimeError, match="device-side"):
        list(engine.score([([3], [4])]))
    assert engine.limits.max_batch_tokens == 64


def test_results_come_before_all_work_is_done():
    module = random_model("llama")
    engine = create_engine(module)
    sizes = record_input_sizes(module)
    results = engine.score(create_requests(0))
    next(results)
    early_count = len(sizes)
    list(results)
    assert early_count < len(sizes)

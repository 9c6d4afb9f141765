"""The cached and plain paths, against a plain forward pass."""

import gc
import random
import weakref

import pytest
import torch
from peft import LoraConfig, PromptTuningConfig, get_peft_model
from torch.utils._python_dispatch import TorchDispatchMode

from benczechmark.engine.cached.states import LayerCodec
from benczechmark.engine.engine import Engine
from benczechmark.engine.generation import Generation
from benczechmark.engine.limits import get_default_limits
from benczechmark.engine.packed.executor import PackedExecutor
from benczechmark.engine.probe import UnsupportedModelError
from benczechmark.engine.sampling import SamplingParams
from support.architectures import OTHERS, VOCABULARY, random_model
from support.engine import (
    assert_naive_scores,
    collect_outputs,
    collect_scores,
    compute_naive_score,
    create_prompts,
    create_requests,
    draw_tokens,
    generate_naively,
    never_stop,
    record_input_sizes,
    stop_often,
)

CACHED_KINDS = sorted(OTHERS.keys() - {"mamba"})
WINDOWED_KINDS = ["mistral", "gemma3_text", "gemma4_text", "llama4_text"]
SMALL_LIMITS = {"max_batch_tokens": 24, "max_logit_rows": 9, "max_sequences": 8, "call_cost": 4}
GPU_LIMITS = vars(get_default_limits("cuda", VOCABULARY))


@pytest.fixture(autouse=True)
def _reject_packed_path(monkeypatch):
    def reject_model(_):
        raise UnsupportedModelError("the test disables it")

    monkeypatch.setattr(PackedExecutor, "validate", reject_model)


def create_engine(module, **limits):
    engine = Engine(random_model(module) if isinstance(module, str) else module)
    vars(engine.limits).update(SMALL_LIMITS | limits)
    return engine


def draw_limits(rng):
    return {
        "max_batch_tokens": rng.choice([3, 9, 64, 4096]),
        "max_logit_rows": rng.choice([3, 64]),
        "max_sequences": rng.choice([1, 4, 64]),
        "call_cost": rng.choice([1, 8, 512]),
        "kv_cache_tokens": rng.choice([1, 60, 150, 2**20]),
    }


def assert_naive_outputs(engine, generations):
    expected = [generate_naively(engine.model.module, generation) for generation in generations]
    assert collect_outputs(engine, generations) == expected
    return expected


def create_few_shot_requests(rng, block_count):
    """Return blocks of 8 questions with 3 choices each, and the number of distinct tokens."""
    requests = []
    token_count = 0
    for _ in range(block_count):
        shots = draw_tokens(rng, 150, 350)
        token_count += len(shots)
        for _ in range(8):
            question = draw_tokens(rng, 20, 120)
            choices = [draw_tokens(rng, 1, 6) for _ in range(3)]
            token_count += len(question) + sum(len(choice) - 1 for choice in choices)
            requests += [(shots + question, choice) for choice in choices]
    return requests, token_count


def override_arguments(module, **arguments):
    module.register_forward_pre_hook(
        lambda _, args, kwargs: (args, kwargs | arguments), with_kwargs=True
    )
    return module


def raise_oom_when(module, condition):
    def check_input(_, inputs):
        if condition(inputs[0]):
            raise torch.OutOfMemoryError("CUDA out of memory.")

    module.get_input_embeddings().register_forward_pre_hook(check_input)


@pytest.mark.parametrize("kind", [*OTHERS, *WINDOWED_KINDS])
def test_scores_equal_a_plain_forward_pass(kind, caplog):
    engine = create_engine(kind)
    assert engine.executor.name == ("plain" if kind == "mamba" else "cached")
    assert ("hf-prefix" in caplog.text) == (kind == "llama4_text")  # Its floor_scale is 4.
    assert_naive_scores(engine, create_requests(0))


@pytest.mark.parametrize("seed", range(18))
def test_scores_do_not_depend_on_the_limits(seed):
    kind = ["qwen3_5_text", "mpt", "mistral", "falcon_h1", "gpt_neo", "mamba"][seed % 6]
    engine = create_engine(kind, **draw_limits(random.Random(seed)))
    assert_naive_scores(engine, create_requests(seed))


@pytest.mark.parametrize("seed", range(6))
def test_densely_branching_requests_equal_a_plain_forward_pass(seed):
    rng = random.Random(seed)

    def draw_bits(max_length):
        return [rng.choice([3, 4]) for _ in range(rng.randint(1, max_length))]

    engine = create_engine("lfm2", call_cost=seed % 3)
    assert_naive_scores(engine, [(draw_bits(7), draw_bits(3)) for _ in range(50)])


@pytest.mark.parametrize("kind", OTHERS)
def test_half_precision_takes_the_same_path(kind, caplog):
    """Small weights make a wrong path's error smaller than the rounding."""
    engine = Engine(random_model(kind, initializer_range=0.02).bfloat16())
    assert engine.executor.name == ("plain" if kind == "mamba" else "cached")
    assert "hf-prefix" not in caplog.text


@pytest.mark.parametrize(
    ("kind", "changes"),
    [("mpt", {"max_seq_len": 48}), ("gpt_neo", {"max_position_embeddings": 48})],
)
def test_padding_stays_within_the_positions_of_the_model(kind, changes):
    rng = random.Random(0)
    engine = create_engine(random_model(kind, **changes), max_batch_tokens=256, call_cost=16)
    long_context = draw_tokens(rng, 46, 46)
    requests = [(long_context, [token, 4]) for token in range(3, 9)]
    assert_naive_scores(engine, [*requests, (draw_tokens(rng, 8, 8), [5, 6])])
    assert_naive_outputs(
        engine, [Generation(long_context, 2, never_stop), Generation([5, 6], 30, never_stop)]
    )


def test_llama4_is_padded_only_below_its_floor_scale():
    engine = create_engine(random_model("llama4_text", floor_scale=30), max_batch_tokens=256)
    assert_naive_scores(engine, create_requests(1))
    prompts = create_prompts(random.Random(1))
    assert_naive_outputs(engine, [Generation(prompt, 5, never_stop) for prompt in prompts])


def test_a_model_with_a_faulty_cache_takes_the_plain_path():
    module = random_model("bloom")
    override_arguments(module, **{Engine(module).model.cache_argument: None})
    engine = create_engine(module)
    assert engine.executor.name == "plain"
    assert_naive_scores(engine, create_requests(0))


def test_a_model_that_mixes_tokens_outside_its_cache_takes_the_plain_path():
    module = random_model("llama")
    module.model.embed_tokens.register_forward_hook(lambda _, inputs, output: output.cumsum(1))
    engine = create_engine(module)
    assert engine.executor.name == "plain"
    assert "results are off by" in engine.rejections["cached"]


@pytest.mark.parametrize("kind", ["bloom", "qwen3_5_text"])
def test_a_model_that_cannot_be_padded_warns_once_and_uses_rows_of_equal_depth(kind, caplog):
    engine = create_engine(override_arguments(random_model(kind), attention_mask=None))
    assert_naive_scores(engine, create_requests(0))
    prompts = create_prompts(random.Random(0))
    assert_naive_outputs(engine, [Generation(prompt, 4, never_stop) for prompt in prompts])
    assert caplog.text.count("hf-prefix") == 1
    assert "equal length and decodes one answer at a time, since its results are off" in caplog.text


def test_a_cache_with_an_unknown_state_is_copied_whole(caplog):
    def add_state(_, inputs, output):
        for cache in filter(lambda value: hasattr(value, "layers"), output.values()):
            cache.layers[0].summary = torch.zeros(1, 1)

    module = random_model("lfm2")
    module.register_forward_hook(add_state)
    engine = create_engine(module)
    assert engine.executor.name == "cached"
    assert "since its cache holds summary" in caplog.text
    assert_naive_scores(engine, create_requests(0))
    prompts = create_prompts(random.Random(0))
    with engine.keep_prefixes():
        for suffix in ([], [7, 8]):
            assert_naive_outputs(engine, [Generation(p + suffix, 3, never_stop) for p in prompts])


@pytest.mark.parametrize(
    "config",
    [
        LoraConfig(task_type="CAUSAL_LM", target_modules=["q_proj"], init_lora_weights=False),
        PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=3),
    ],
    ids=["lora", "prompt_tuning"],
)
def test_adapters_are_applied(config):
    engine = create_engine(get_peft_model(random_model("llama"), config).eval())
    assert engine.executor
    assert_naive_scores(engine, create_requests(0))


def test_scoring_continues_with_lower_limits_after_an_oom_error():
    engine = create_engine("mpt", max_batch_tokens=512, call_cost=64)
    requests = create_requests(0)
    expected = [compute_naive_score(engine.model.module, *request)[0] for request in requests]
    raise_oom_when(engine.model.module, lambda input_ids: input_ids.numel() > 60)
    scores = collect_scores(engine.score(requests))
    assert [score.logprob for score in scores] == pytest.approx(expected, abs=1e-4)
    assert engine.limits.max_batch_tokens < 512


@pytest.mark.parametrize("kind", ["mpt", "lfm2"])
@pytest.mark.parametrize("failing_pass", [0, 12])
def test_an_oom_error_changes_no_sample(kind, failing_pass):
    prompts = create_prompts(random.Random(0))
    sampling = SamplingParams(do_sample=True)
    engine = create_engine(kind)

    def sample_outputs():
        generations = [
            Generation(prompt, 9, never_stop, sampling, seed) for seed, prompt in enumerate(prompts)
        ]
        return collect_outputs(engine, generations)

    with engine.keep_prefixes():
        expected = sample_outputs()
        sizes = record_input_sizes(engine.model.module)
        raise_oom_when(engine.model.module, lambda _: len(sizes) == failing_pass + 1)
        assert sample_outputs() == expected
    assert engine.limits.max_batch_tokens == 12


@pytest.mark.parametrize("kind", ["mpt", "lfm2"])
@pytest.mark.parametrize("kv_cache_tokens", [1, 2**20])
def test_a_long_context_runs_once_and_in_chunks(kind, kv_cache_tokens):
    rng = random.Random(0)
    engine = create_engine(kind, max_batch_tokens=32, kv_cache_tokens=kv_cache_tokens)
    sizes = record_input_sizes(engine.model.module)
    prompts = [[5] * 300 + [token, *draw_tokens(rng, 3, 9)] for token in (6, 7, 8)]
    collect_outputs(engine, [Generation(prompt, 2, never_stop) for prompt in prompts])
    collect_scores(engine.score([(prompt, [9, 10]) for prompt in prompts]))
    assert max(sizes) <= 32
    assert sum(sizes) < 2 * 350


@pytest.mark.parametrize("kind", ["lfm2", "mamba"])
def test_the_output_layer_gets_only_scored_positions_within_max_logit_rows(kind):
    rng = random.Random(0)
    engine = create_engine(kind, max_batch_tokens=1024, max_sequences=64, call_cost=512)
    counts = []
    head = engine.model.module.get_output_embeddings()
    head.register_forward_hook(lambda _, inputs, logits: counts.append(logits.shape[:2].numel()))
    contexts = [draw_tokens(rng, 5, 30) for _ in range(9)]
    continuations = [[3], [4], [4, 5, 6]]
    collect_scores(engine.score([(c, tokens) for c in contexts for tokens in continuations]))
    assert counts == [9, 9, 9]


def test_few_shot_scoring_takes_few_passes_over_nearly_the_distinct_tokens(monkeypatch):
    monkeypatch.setattr("benczechmark.engine.cached.runner._MAX_CPU_CACHED_TOKENS", 2**31)
    requests, token_count = create_few_shot_requests(random.Random(0), block_count=40)
    engine = create_engine("lfm2", **GPU_LIMITS)
    sizes = record_input_sizes(engine.model.module)
    collect_scores(engine.score(requests))
    assert len(sizes) <= 24  # For 40 shared prefixes and 320 questions.
    assert sum(sizes) <= 1.3 * token_count


def test_prompts_are_prefilled_in_a_logarithmic_number_of_passes():
    rng = random.Random(0)
    prompts = [[token, *draw_tokens(rng, 20, 200)] for token in range(3, 93)]
    engine = create_engine("lfm2", **GPU_LIMITS)
    sizes = record_input_sizes(engine.model.module)
    collect_outputs(engine, [Generation(prompt, 1, never_stop) for prompt in prompts])
    assert len(sizes) <= 16
    assert sum(sizes) == sum(map(len, prompts))


class SynchronizationCounter(TorchDispatchMode):
    """Counts the operations that make the host wait for a GPU."""

    count = 0

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        self.count += bool(
            {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & {*func.tags}
            and func is not torch.ops.aten.index.Tensor
        )
        return func(*args, **kwargs or {})


@pytest.mark.parametrize(
    "kind", ["qwen3_5_text", "falcon_h1", "nemotron_h", "lfm2", "mpt", "bloom"]
)
def test_scoring_reads_no_tensor_on_the_host(kind, monkeypatch):
    engine = create_engine(kind, max_batch_tokens=128)
    # Its CPU branch reads tensors, unlike its GPU branch.
    monkeypatch.setattr(
        "benczechmark.engine.cached.scoring.compute_token_scores",
        lambda logits, rows, target_ids: torch.zeros(2, len(rows)),
    )
    with SynchronizationCounter() as counter:
        engine.submit(create_requests(0))
    assert counter.count == 0


@pytest.fixture
def live_states(monkeypatch):
    """Weak references to all states, and the most tokens and states that were alive at once."""
    split = LayerCodec.split
    states = weakref.WeakSet()
    peak = {"tokens": 0, "states": 0}

    def record_states(*arguments):
        segments = {segment for state in states for segment in state.segments}
        peak["tokens"] = max(peak["tokens"], sum(segment.length for segment in segments))
        peak["states"] = max(peak["states"], len(states))
        new_states = split(*arguments)
        states.update(new_states)
        return new_states

    monkeypatch.setattr(LayerCodec, "split", record_states)
    gc.disable()
    yield states, peak
    gc.enable()


def test_scoring_holds_about_kv_cache_tokens(live_states):
    states, peak = live_states
    requests, token_count = create_few_shot_requests(random.Random(0), block_count=6)
    engine = create_engine("lfm2", **GPU_LIMITS | {"kv_cache_tokens": 1500, "call_cost": 32})
    collect_scores(engine.score(requests))
    # Tokens that a prefix leaves to its children are held once for each child.
    assert 500 < peak["tokens"] <= 1.05 * 1500 < token_count / 3
    assert not states


def test_scoring_holds_only_the_recurrent_states_that_fit(live_states, monkeypatch):
    _, peak = live_states
    monkeypatch.setattr("benczechmark.engine.cached.executor.count_fitting_copies", lambda *_: 18)
    requests, _ = create_few_shot_requests(random.Random(0), block_count=6)
    engine = create_engine("lfm2", **GPU_LIMITS | {"call_cost": 32})
    row_counts = []
    embeddings = engine.model.module.get_input_embeddings()
    embeddings.register_forward_pre_hook(lambda _, inputs: row_counts.append(len(inputs[0])))
    collect_scores(engine.score(requests))
    assert 6 < peak["states"] <= 12
    assert 6 < max(row_counts) <= 12


def test_the_prefix_cache_is_bounded_and_then_freed(live_states):
    states, _ = live_states
    rng = random.Random(0)
    prompts = [[token, *draw_tokens(rng, 99, 99)] for token in (3, 4, 5)]
    engine = create_engine("lfm2", kv_cache_tokens=200)
    with engine.keep_prefixes():
        collect_outputs(engine, [Generation(prompt, 1, never_stop) for prompt in prompts])
        assert [state.depth for state in states] == [84, 84]
    assert not states


@pytest.mark.parametrize("kind", [*CACHED_KINDS, *WINDOWED_KINDS])
def test_two_turns_equal_a_plain_loop(kind):
    rng = random.Random(1)
    engine = create_engine(kind)
    prompts = create_prompts(rng)
    with engine.keep_prefixes():
        outputs = assert_naive_outputs(engine, [Generation(p, 7, stop_often) for p in prompts])
        pairs = zip(prompts[:6], outputs, strict=False)
        prompts = [prompt + output[:-1] + draw_tokens(rng, 1, 4) for prompt, output in pairs]
        assert_naive_outputs(engine, [Generation(prompt, 3, stop_often) for prompt in prompts])


@pytest.mark.parametrize("seed", range(12))
def test_outputs_do_not_depend_on_the_limits_or_earlier_calls(seed):
    rng = random.Random(seed)
    engine = create_engine(["olmo_hybrid", "gpt_neo", "mistral"][seed % 3], **draw_limits(rng))
    prompts = create_prompts(rng)
    with engine.keep_prefixes():
        for _ in range(3):
            prompts = [p[: rng.choice([99, 99, 20, 9])] + draw_tokens(rng, 0, 3) for p in prompts]
            generations = [
                Generation(prompt, rng.choice([1, 4, 13]), stop_often)
                for prompt in rng.choices(prompts, k=6)
            ]
            assert_naive_outputs(engine, generations)


@pytest.mark.parametrize("kind", ["mpt", "lfm2"])
def test_a_conversation_runs_only_its_new_tokens_and_the_end_of_the_last_prompt(kind):
    rng = random.Random(0)
    engine = create_engine(kind, max_batch_tokens=32)
    sizes = record_input_sizes(engine.model.module)
    prompts = [[token, *draw_tokens(rng, 100, 200)] for token in (3, 4, 5)]

    def run_turn(max_new_tokens):
        sizes.clear()
        return collect_outputs(engine, [Generation(p, max_new_tokens, never_stop) for p in prompts])

    with engine.keep_prefixes():
        outputs = run_turn(3)
        for _ in range(2):
            for prompt, output in zip(prompts, outputs, strict=True):
                prompt += output + draw_tokens(rng, 5, 5)
            outputs = run_turn(3)
            assert sum(sizes) == 3 * (16 + 3 + 5 + 2)
    run_turn(1)
    assert sum(sizes) == sum(map(len, prompts))


@pytest.mark.parametrize("kind", CACHED_KINDS)
def test_eight_answers_are_decoded_together(kind):
    rng = random.Random(0)
    engine = create_engine(kind, max_batch_tokens=256)
    sizes = record_input_sizes(engine.model.module)
    shots = draw_tokens(rng, 300, 300)
    prompts = [[*shots, token, *draw_tokens(rng, 3, 9)] for token in range(3, 11)]
    collect_outputs(engine, [Generation(prompt, 12, never_stop) for prompt in prompts])
    assert sizes[-12:] == [8] * 12
    assert sum(sizes) == 300 + sum(len(prompt) - 300 + 11 for prompt in prompts)


def test_waiting_prompts_replace_finished_ones():
    engine = create_engine("lfm2", max_sequences=4)
    sizes = record_input_sizes(engine.model.module)
    generations = [Generation([3 + n, 9], 2 if n % 4 else 30, never_stop) for n in range(12)]
    collect_outputs(engine, generations)
    assert len(sizes) < 60


@pytest.mark.parametrize("kind", ["mpt", "olmo_hybrid", "falcon_h1"])
def test_a_short_sequence_continues_after_the_long_ones_have_finished(kind):
    rng = random.Random(0)
    generations = [
        Generation(draw_tokens(rng, length, length), max_new_tokens, never_stop)
        for length, max_new_tokens in [(60, 2), (50, 4), (9, 12)]
    ]
    assert_naive_outputs(create_engine(kind), generations)

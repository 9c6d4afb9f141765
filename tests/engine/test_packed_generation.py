import itertools
import math
import random

import pytest
import torch

from benczechmark.engine.engine import Engine
from benczechmark.engine.generation import Generation
from benczechmark.engine.packed.tiles import TileSizes
from benczechmark.engine.sampling import SamplingParams
from support.architectures import PACKED, random_model
from support.engine import (
    collect_outputs,
    collect_scores,
    create_prompts,
    draw_tokens,
    generate_naively,
    never_stop,
    record_input_sizes,
    stop_often,
)


class RecordingEngine:
    """An engine, and the number of tokens in each forward pass of its latest call."""

    def __init__(self, kind, max_batch_tokens=24, kv_cache_tokens=None, **limits):
        self.engine = Engine(random_model(kind), max_batch_tokens, kv_cache_tokens)
        vars(self.engine.limits).update(limits)
        self.engine.executor.selector.eager_runner.tile_sizes = TileSizes(7, 32)
        self.sizes = record_input_sizes(self.engine.model.module)
        self._reference = random_model(kind)

    def generate(self, generations):
        self.sizes.clear()
        return collect_outputs(self.engine, generations)

    def generate_and_verify(self, generations):
        outputs = self.generate(generations)
        assert outputs == [generate_naively(self._reference, item) for item in generations]
        return outputs


@pytest.mark.parametrize("kind", PACKED)
def test_two_turns_equal_a_plain_loop(kind):
    recorder = RecordingEngine(kind, max_sequences=8)
    rng = random.Random(1)
    prompts = create_prompts(rng)
    with recorder.engine.keep_prefixes():
        outputs = recorder.generate_and_verify([Generation(p, 7, stop_often) for p in prompts])
        turns = [p + o[:-1] + draw_tokens(rng, 1, 4) for p, o in zip(prompts, outputs, strict=True)]
        recorder.generate_and_verify([Generation(prompt, 3, stop_often) for prompt in turns[:6]])


@pytest.mark.parametrize("seed", range(16))
def test_any_limits_and_any_history_give_the_same_outputs(seed):
    rng = random.Random(seed)
    recorder = RecordingEngine(
        ["llama", "gemma3_text", "gpt_oss", "llama4_text"][seed % 4],
        rng.choice([9, 70, 500]),
        rng.choice([1, 300, 700, None]),
        max_sequences=rng.choice([1, 4, 64]),
        max_logit_rows=3,
    )
    prompts = create_prompts(rng, scale=4)
    with recorder.engine.keep_prefixes():
        for _ in range(3):
            prompts = [p[: rng.choice([999, 999, 9])] + draw_tokens(rng, 0, 3) for p in prompts]
            generations = [
                Generation(prompt, rng.choice([1, 4, 13]), stop_often)
                for prompt in rng.choices(prompts, k=6)
            ]
            recorder.generate_and_verify(generations)


@pytest.mark.parametrize(
    ("max_batch_tokens", "kv_cache_tokens"), [(7, None), (16, 1), (64, 1000), (1024, None)]
)
def test_a_long_prefix_is_computed_once_for_any_number_of_prompts(
    max_batch_tokens, kv_cache_tokens
):
    rng = random.Random(0)
    recorder = RecordingEngine("llama", max_batch_tokens, kv_cache_tokens)
    transcript = draw_tokens(rng, 300, 300)
    prompts = [[*transcript, first, *draw_tokens(rng, 9, 9)] for first in range(3, 73)]
    recorder.generate([Generation(prompt, 6, never_stop) for prompt in prompts])
    assert sum(recorder.sizes) == 300 + 70 * (10 + 5)
    assert max(recorder.sizes) <= max_batch_tokens


def test_a_conversation_is_prefilled_once():
    rng = random.Random(0)
    recorder = RecordingEngine("llama", 32)
    prompts = [[first, *draw_tokens(rng, 100, 200)] for first in (3, 4, 5)]
    with recorder.engine.keep_prefixes():
        outputs = recorder.generate([Generation(prompt, 3, never_stop) for prompt in prompts])
        for _ in range(2):
            turns = zip(prompts, outputs, strict=True)
            prompts = [prompt + output + draw_tokens(rng, 5, 5) for prompt, output in turns]
            outputs = recorder.generate_and_verify([Generation(p, 3, never_stop) for p in prompts])
            assert recorder.sizes == [3 * (3 + 5), 3, 3]
    recorder.generate([Generation(prompt, 1, never_stop) for prompt in prompts])
    assert sum(recorder.sizes) == sum(map(len, prompts))


def test_kept_prefixes_stay_within_the_cache_limit():
    rng = random.Random(0)
    recorder = RecordingEngine("llama", 64, kv_cache_tokens=1024)
    prompts = [[first, *draw_tokens(rng, 127, 127)] for first in range(3, 15)]
    with recorder.engine.keep_prefixes():
        for _ in range(3):
            recorder.generate_and_verify([Generation(prompt, 2, never_stop) for prompt in prompts])
    assert recorder.engine.executor.cache.page_count == 1024 // 64
    assert sum(recorder.sizes) < 0.75 * 12 * 128


@pytest.mark.parametrize("failing_call", [0, 5])
def test_running_out_of_memory_changes_no_sample(failing_call):
    prompts = create_prompts(random.Random(0))
    recorder = RecordingEngine("llama")
    sampling = SamplingParams(do_sample=True)
    calls = itertools.count()

    def sample():
        return recorder.generate(
            [Generation(p, 9, never_stop, sampling, seed) for seed, p in enumerate(prompts)]
        )

    def fail_once(*_):
        if next(calls) == failing_call:
            raise torch.OutOfMemoryError("CUDA out of memory.")

    with recorder.engine.keep_prefixes():
        expected = sample()
        recorder.engine.model.module.register_forward_pre_hook(fail_once)
        assert sample() == expected
    assert recorder.engine.limits.max_batch_tokens == 12


def test_a_step_computes_only_the_unfinished_sequences():
    rng = random.Random(0)
    recorder = RecordingEngine("llama", 1024)
    generations = [
        Generation([3 + index, *draw_tokens(rng, 19, 19)], 4096, lambda o, n=length: len(o) == n)
        for index, length in enumerate([10] * 31 + [60])
    ]
    recorder.generate(generations)
    assert recorder.sizes == [32 * 20] + [32] * 9 + [1] * 50


def test_waiting_prompts_replace_finished_sequences():
    recorder = RecordingEngine("llama", 1024, max_sequences=4)
    recorder.generate([Generation([3 + i, 9], 2 if i % 4 else 30, never_stop) for i in range(12)])
    assert len(recorder.sizes) < 60


def test_preempted_sequences_are_prefilled_again():
    rng = random.Random(0)
    recorder = RecordingEngine("mistral", 256, kv_cache_tokens=512)
    prompts = [[3 + index, *draw_tokens(rng, 5, 5)] for index in range(4)]
    recorder.generate_and_verify([Generation(prompt, 140, never_stop) for prompt in prompts])
    assert recorder.engine.executor.cache.page_count == 512 // 64
    assert sum(recorder.sizes) > 4 * (6 + 139)


@pytest.mark.parametrize("fails_in", ["scoring", "generation"])
def test_nan_is_reported_and_does_not_reach_later_calls(fails_in):
    module = random_model("llama")
    engine = Engine(module)
    module.get_input_embeddings().weight.data[7] = torch.nan
    if fails_in == "scoring":
        assert math.isnan(collect_scores(engine.score([([7] * 300, [5])]))[0].logprob)
    else:
        with pytest.raises(FloatingPointError):
            collect_outputs(engine, [Generation([7] * 300, 3, never_stop)])
    generation = Generation([8, 9] * 30, 3, never_stop)
    assert collect_outputs(engine, [generation]) == [generate_naively(module, generation)]

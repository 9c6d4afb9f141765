"""The compiled runners, on a CPU and, where there is one, on a GPU."""

import random

import pytest
import torch

from benczechmark.engine.engine import Engine
from benczechmark.engine.generation import Generation
from benczechmark.engine.packed import compilation, flex
from benczechmark.engine.packed.batch import Phase
from benczechmark.engine.packed.kv_cache import NO_NODE, PAGE_SIZE
from benczechmark.engine.packed.runners import CompiledRunner
from support.architectures import random_model
from support.engine import (
    assert_naive_scores,
    assert_naive_turns,
    collect_outputs,
    collect_scores,
    create_prompts,
    create_requests,
    never_stop,
)

# A plain model; a window, soft-capping and a key head for each query head; sinks and experts.
KINDS = {"llama": {}, "gemma2": {"num_key_value_heads": 4}, "gpt_oss": {}}


@pytest.fixture(scope="module", autouse=True)
def cache_directory(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        directory = tmp_path_factory.mktemp("assets")
        patch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(directory))
        yield directory


def create_engine(kind):
    engine = Engine(random_model(kind, head_dim=16, **KINDS[kind]), 256, 4096, compile=True)
    engine.limits.max_sequences = 8
    return engine


def assert_fully_compiled(engine, *phases):
    selector = engine.executor.selector
    assert not selector.rejections
    assert all(isinstance(selector.get_runner(phase), CompiledRunner) for phase in phases)


@pytest.fixture(scope="module")
def llama():
    engine = create_engine("llama")
    collect_outputs(engine, [Generation([4, 5], 2, never_stop)])
    assert_fully_compiled(engine, *Phase)
    return engine


@pytest.mark.parametrize("kind", KINDS)
def test_compiled_scores_and_outputs_equal_a_plain_forward_pass(kind, request):
    engine = request.getfixturevalue("llama") if kind == "llama" else create_engine(kind)
    assert_naive_scores(engine, create_requests(0, scale=6))
    assert_naive_turns(engine, create_prompts(random.Random(0), scale=6))
    assert_fully_compiled(engine, *Phase)


def test_no_batch_size_recompiles(llama):
    with torch.compiler.set_stance("fail_on_recompile"):
        for seed, scale in enumerate([1, 3, 8]):
            assert_naive_scores(llama, create_requests(seed, scale))
        generations = [Generation([3 + n, 4], 2 + n, never_stop) for n in range(12)]
        assert [*map(len, collect_outputs(llama, generations))] == list(range(2, 14))


def test_each_layer_makes_one_attention_call_for_a_batch(llama, monkeypatch):
    calls = []
    attend = flex.FlexAttention.attend

    def record_call(self, layer_index, *arguments):
        calls.append(layer_index)
        return attend(self, layer_index, *arguments)

    monkeypatch.setattr(flex.FlexAttention, "attend", record_call)
    batches = list(llama.score(create_requests(1)))
    assert len(batches) == 1 and calls == [0, 1]


def test_a_forward_pass_reads_no_value_on_the_host(llama, monkeypatch):
    operations = set()
    run = CompiledRunner.run

    def run_recorded(*arguments):
        with torch.profiler.profile() as profile:
            logits = run(*arguments)
        operations.update(event.name.removeprefix("aten::") for event in profile.events())
        return logits

    monkeypatch.setattr(CompiledRunner, "run", run_recorded)
    collect_outputs(llama, [Generation([4, 5, 6], 3, never_stop)])
    assert "cumsum" in operations
    assert not {"item", "nonzero", "masked_select", "equal"} & operations


def test_compiled_code_is_stored_for_later_jobs(llama, cache_directory):
    paths = list(cache_directory.glob("benczechmark/compiled/*"))
    assert len(paths) >= len(Phase)
    assert all(
        torch.compiler.load_cache_artifacts(p.read_bytes()).inductor_artifacts for p in paths
    )


def test_the_model_is_left_as_it_was(llama):
    module = llama.model.module
    list(llama.score(create_requests(0)))
    assert not any("forward" in vars(layer) for layer in module.modules())
    assert module.config._attn_implementation == "sdpa"


def test_a_wrong_fast_path_is_left_with_its_reason(monkeypatch, caplog):
    monkeypatch.setattr(flex.FlexAttention, "attend", lambda self, index, layer, query: query)
    monkeypatch.setattr(compilation, "find_decoder_layers", lambda *_: [])
    assert_naive_scores(create_engine("llama"), create_requests(0))
    assert "without FlexAttention for prefill: its results are off by" in caplog.text
    assert "compiled layers" not in caplog.text


@pytest.mark.parametrize("method", ["announce_work", "add_work"])
def test_only_enough_work_is_compiled(monkeypatch, method):
    engine = create_engine("llama")
    selector = engine.executor.selector
    selector._min_eager_seconds = compilation._MIN_EAGER_SECONDS  # As on a GPU.
    compiled_phases = []
    monkeypatch.setattr(selector, "_choose_runner", lambda phase, _: compiled_phases.append(phase))
    collect_scores(engine.score(create_requests(0)))
    assert not compiled_phases
    getattr(selector, method)(10**12)
    collect_scores(engine.score(create_requests(0)))
    assert compiled_phases == [Phase.PREFILL]


@pytest.mark.parametrize("seed", range(20))
def test_block_tables_cover_the_mask_and_full_blocks_need_none(seed):
    generator = torch.Generator().manual_seed(seed)

    def draw(high, *shape):
        return torch.randint(high, shape, generator=generator)

    shape = (40, PAGE_SIZE)
    nodes = draw(100, 40, 1) + draw(3, *shape)
    labels = torch.stack([nodes, nodes + 1 + draw(90, 40, 1), draw(50, 40, 1) + draw(3, *shape)])
    labels[:, 0] = labels[:, 1, 5:] = torch.tensor([[NO_NODE], [0], [0]])
    queries = draw(150, 30, 1) + draw(5, 30, 4)
    queries[0, 2:] = queries[1] = -1
    first_positions = draw(30, 30, 1) + draw(5, 30, 4)
    is_needed, is_full = flex.find_blocks(labels.flatten(1), queries, first_positions, False)

    node = queries[..., None, None]
    is_visible = (labels[0] <= node) & (node < labels[1])
    is_visible &= labels[2] >= first_positions[..., None, None]
    is_any_visible = is_visible.any(3).any(1)
    assert is_needed[is_any_visible].all() and is_needed.sum() < 1.2 * is_any_visible.sum()
    assert (is_visible | (node < 0)).all(3).all(1)[is_full].all() and is_full.any()

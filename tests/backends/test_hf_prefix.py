"""For lm-eval's own kinds of request, `hf-prefix` answers as `hf` does."""

import base64
import json

import pytest
import torch
from lm_eval.api.instance import Instance
from lm_eval.api.model import CachingLM
from lm_eval.models.huggingface import HFLM
from lm_eval.models.mistral3 import Mistral3LM
from peft import LoraConfig, get_peft_model
from transformers import (
    AutoModelForCausalLM,
    GenerationConfig,
    Mistral3Config,
    Mistral3ForConditionalGeneration,
)

from benczechmark.backends.prefix.lm import PrefixLM
from benczechmark.backends.seeding import generate_seeded
from benczechmark.engine.packed import layers
from support.architectures import COMMON, GEMMA3_VISION, random_model
from support.models import czech_texts, save_model, trained_tokenizer

TEXT = max(czech_texts(), key=len)
PAIRS = [
    (context, generation)
    for context in ["", "Otázka:", TEXT[:200], TEXT[:200] + " a ", TEXT[:900] + "\n"]
    for generation in [" ano", " ne, to ne", " A"]
]


def requests(arguments):
    return [Instance("loglikelihood", {}, each, 0) for each in arguments]


def both(folder, **arguments):
    return [kind(str(folder), device="cpu", **arguments) for kind in (HFLM, PrefixLM)]


def assert_same_scores(stock, ours):
    expected, got = (lm.loglikelihood(requests(PAIRS)) for lm in (stock, ours))
    assert [score for score, _ in got] == pytest.approx([score for score, _ in expected], abs=1e-4)
    assert [greedy for _, greedy in got] == [greedy for _, greedy in expected]


@pytest.mark.parametrize("kind", ["llama", "bloom", "mpt", "lfm2", "gemma4_text", "llama4_text"])
@pytest.mark.parametrize("arguments", [{}, {"max_length": 40}], ids=str)
def test_every_kind_of_request(tmp_path, kind, arguments):
    stock, ours = both(save_model(tmp_path, 0, kind), **arguments)
    assert_same_scores(stock, ours)
    texts = requests([(TEXT[:300],), ("Krátký.",)])
    assert ours.loglikelihood_rolling(texts) == pytest.approx(
        stock.loglikelihood_rolling(texts), rel=1e-5
    )
    options = [{"until": ["a", "\n"], "max_gen_toks": 12}, {"until": "ov", "max_gen_toks": 5}]
    prompts = requests([(TEXT[:size], each) for size in (9, 150, 160, 400) for each in options])
    assert ours.generate_until(prompts) == stock.generate_until(prompts)


def test_padding_does_not_move_llama_4_s_scale(tmp_path):
    settings = {"floor_scale": 16, "attn_scale": 5.0, "attention_chunk_size": 8192}
    stock, ours = both(save_model(tmp_path, 0, "llama4_text", **settings))
    options = {"until": [], "max_gen_toks": 24}
    prompts = requests([(TEXT[size : 2 * size], options) for size in (9, 30, 70, 150)])
    assert ours.generate_until(prompts) == stock.generate_until(prompts)


def test_mistral_3_is_read_as_a_text_model(tmp_path):
    text = COMMON | {"model_type": "mistral", "vocab_size": 1200, "max_position_embeddings": 4096}
    vision = GEMMA3_VISION | {"model_type": "pixtral", "head_dim": 8}
    config = Mistral3Config(text_config=text, vision_config=vision, tie_word_embeddings=False)
    Mistral3ForConditionalGeneration(config).save_pretrained(tmp_path)
    trained_tokenizer().save_pretrained(tmp_path)
    stock, ours = (kind(pretrained=str(tmp_path), device="cpu") for kind in (Mistral3LM, PrefixLM))
    assert ours.engine.executor.name == "packed" and ours.max_length == 4096
    assert_same_scores(stock, ours)
    prompts = requests([(TEXT[:size], {"until": [], "max_gen_toks": 5}) for size in (9, 150)])
    assert ours.generate_until(prompts) == stock.generate_until(prompts)


def test_a_tekken_file_alone_gives_its_special_tokens(tmp_path, cli):
    pieces = [*(bytes([byte]) for byte in range(256)), b"ab"]
    sizes = {"num_vocab_tokens": 257, "default_vocab_size": 261, "default_num_special_tokens": 4}
    tekken = {
        "config": sizes | {"pattern": r" ?\S+|\s+", "version": "v7"},
        "vocab": [
            {"rank": rank, "token_bytes": base64.b64encode(piece).decode(), "token_str": None}
            for rank, piece in enumerate(pieces)
        ],
        "special_tokens": [
            {"rank": rank, "token_str": text, "is_control": True}
            for rank, text in enumerate(["<unk>", "<s>", "</s>", "<pad>"])
        ],
    }
    random_model("mistral", vocab_size=261).save_pretrained(tmp_path)
    (tmp_path / "tekken.json").write_text(json.dumps(tekken))
    ours = PrefixLM(str(tmp_path), device="cpu")
    assert (ours.tok_encode("abc"), ours.eot_token_id) == ([1, 4 + 256, 4 + ord("c")], 2)
    run = ("run", tmp_path, "--tasks=agree", "--data=sample", "--out", tmp_path / "run")
    assert "Use the backend hf-prefix" in cli(*run, "--backend=hf", status=1).err


def test_a_fall_back_says_why(model, monkeypatch, caplog):
    caplog.set_level("INFO")
    monkeypatch.setattr(layers, "forward_row", lambda *_: 1 / 0)
    assert PrefixLM(str(model), device="cpu").engine.executor.name == "cached"
    assert "takes the cached path (not packed: division by zero)" in caplog.text


def test_a_model_s_own_penalty_still_applies_to_other_tasks(tmp_path):
    folder = save_model(tmp_path, 0)
    prompts = requests([(TEXT[:700], {"until": [], "max_gen_toks": 30})])
    plain = both(folder)[1].generate_until(prompts)
    GenerationConfig(eos_token_id=2, repetition_penalty=3.0).save_pretrained(folder)
    stock, ours = both(folder)
    assert ours.generate_until(prompts) == stock.generate_until(prompts) != plain


SAMPLING = {"do_sample": True, "temperature": 0.6, "max_gen_toks": 10, "until": ["ov"]}


def sampled_alone(stock, context, options):
    options = dict(options)
    torch.manual_seed(options.pop("seed"))
    return stock.generate_until(requests([(context, options)]))[0]


def count_reading(lm):
    read = []
    assert lm.engine
    lm.model.get_input_embeddings().register_forward_pre_hook(
        lambda _, x: read.append(x[0].numel())
    )
    return read


@pytest.mark.parametrize("kind", ["llama", "mpt", "mamba"])
def test_a_seed_gives_the_sample_of_stock_alone(tmp_path, kind):
    stock, ours = both(save_model(tmp_path, 0, kind))
    changes = [
        {},
        {"top_p": 0.9},
        {"top_k": 0, "temperature": 1.5},
        {"top_k": 5, "min_p": 0.2},
        {"repetition_penalty": 2.5, "top_p": 0.5},
        {"do_sample": False, "temperature": 0.0},
        {"typical_p": 0.5},
    ]
    arguments = [
        (TEXT[:size], SAMPLING | change | {"seed": seed})
        for change in changes
        for size, seed in [(60, 0), (60, 1), (75, 2**63)]
    ]
    expected = [sampled_alone(stock, *each) for each in arguments]
    assert expected[0] != expected[1]
    state = torch.get_rng_state()
    assert ours.generate_until(requests(arguments)) == expected
    assert ours.generate_until(requests(arguments[4::-2])) == expected[4::-2]
    assert generate_seeded(stock, requests(arguments[::4])) == expected[::4]
    assert torch.equal(torch.get_rng_state(), state)


def test_a_model_s_own_sampling_settings_apply(tmp_path):
    folder = save_model(tmp_path, 0)
    own = {"do_sample": True, "temperature": 3.0, "top_k": 3, "repetition_penalty": 1.5}
    GenerationConfig(eos_token_id=2, **own).save_pretrained(folder)
    stock, ours = both(folder)
    arguments = (TEXT[:90], SAMPLING | {"seed": 7})
    assert ours.generate_until(requests([arguments])) == [sampled_alone(stock, *arguments)]


def test_samples_without_a_seed_follow_the_global_generator(model):
    lm, prompts = both(model)[1], requests([(TEXT[:50], SAMPLING)])
    torch.manual_seed(3)
    first, second = lm.generate_until(prompts), lm.generate_until(prompts)
    assert first != second
    assert first == lm.generate_until(requests([(TEXT[:50], SAMPLING | {"seed": 3})]))
    with pytest.raises(ValueError, match="seed"):
        lm.generate_until(requests([("a", SAMPLING | {"seed": "3"})]))


@pytest.mark.parametrize("kind", ["llama", "mpt"])
def test_seeds_and_other_options_share_one_reading_across_turns(tmp_path, kind):
    stock, ours = both(save_model(tmp_path, 0, kind))
    read, length = count_reading(ours), len(ours.tok_encode(TEXT[:2500]))
    turn = [(f"{TEXT[:2500]} {n}", SAMPLING | {"seed": n, "max_gen_toks": 3 + n}) for n in range(3)]
    with ours.engine.keep_prefixes():
        for _ in range(2):
            texts = ours.generate_until(requests(turn))
            assert texts == [sampled_alone(stock, *each) for each in turn]
            turn = [(f"{a}{text} A dál?", b) for (a, b), text in zip(turn, texts, strict=True)]
    assert length < sum(read) < length + 250


def test_stock_s_model_arguments_work(model, tmp_path):
    lora = LoraConfig(task_type="CAUSAL_LM", init_lora_weights=False)
    get_peft_model(AutoModelForCausalLM.from_pretrained(model), lora).save_pretrained(tmp_path)
    stock, ours = both(model, peft=str(tmp_path), revision="main", dtype="float32")
    assert_same_scores(stock, ours)
    assert ours.engine.executor.name == "packed"
    # With no GPU, this spreads the weights to the disk.
    stock, ours = both(model, parallelize=True, offload_folder=str(tmp_path / "offload"))
    assert_same_scores(stock, ours)
    assert ours.engine.executor.name == "packed"
    half = both(model, dtype="bfloat16")[1]
    assert (str(half.model.dtype), half.engine.executor.name) == ("torch.bfloat16", "packed")


def test_finished_requests_reach_the_cache_before_a_crash(model, tmp_path):
    lm = PrefixLM(str(model), device="cpu", token_budget=32)
    cached, calls = CachingLM(lm, str(tmp_path / "cache.db")), iter(range(6))
    assert lm.engine.limits.max_batch_tokens == 32

    def crash(*_):
        if next(calls, None) is None:
            raise KeyboardInterrupt

    lm.model.register_forward_pre_hook(crash)
    with pytest.raises(KeyboardInterrupt):
        cached.loglikelihood(requests(PAIRS))
    assert 0 < len(cached.dbdict) < len(PAIRS)

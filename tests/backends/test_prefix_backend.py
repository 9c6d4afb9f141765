"""The backend of `hf-prefix` passes token ids to the engine, past lm-eval's methods."""

import random

import pytest

from benczechmark.backends.base import Prompt
from benczechmark.backends.prefix.generation import StopCriterion
from benczechmark.evaluation.models import load_backend
from benczechmark.utils.errors import UserError
from support.engine import record_input_sizes
from support.models import czech_texts, trained_tokenizer

PAIRS = [([1, *range(5, 30), first], [first + 1, 7]) for first in range(3, 7)]
OPTIONS = {"until": ["ov"], "max_gen_toks": 8, "do_sample": False}


def collect(batches):
    return [value for _, value in sorted(item for batch in batches for item in batch.items())]


def test_no_request_goes_through_lm_eval(model, monkeypatch):
    stock, ours = (load_backend(name, str(model), {}) for name in ("hf", "hf-prefix"))
    for name in ("_loglikelihood_tokens", "generate_until", "tok_encode", "tok_decode"):
        monkeypatch.setattr(ours.lm, name, None)
    expected = [logprob for logprob, _ in collect(stock.score(PAIRS))]
    assert [logprob for logprob, _ in collect(ours.score(PAIRS))] == pytest.approx(expected)
    # Prompts are told apart by their token ids, even if their texts are equal.
    replies = collect(ours.generate([Prompt("", ids) for ids, _ in PAIRS], OPTIONS, False))
    assert replies == collect(stock.generate([Prompt(str(p), p) for p, _ in PAIRS], OPTIONS, False))


def test_beam_search_goes_through_the_code_of_hf(model):
    prompts = [Prompt(str(context), context) for context, _ in PAIRS]
    expected, actual = (
        collect(load_backend(name, str(model), {}).generate(prompts, OPTIONS | {"num_beams": 3}, 0))
        for name in ("hf", "hf-prefix")
    )
    assert [reply.text for reply in actual] == [reply.text for reply in expected]


@pytest.mark.parametrize("has_device", [False, True])
def test_only_an_accelerator_starts_a_call_before_it_is_read(model, monkeypatch, has_device):
    backend = load_backend("hf-prefix", str(model), {})
    backend.check(needs_logprobs=True)
    monkeypatch.setattr(type(backend), "leaves_cpu_idle", has_device)
    sizes = record_input_sizes(backend.lm.model)
    results = backend.score(PAIRS)
    assert bool(sizes) == has_device
    assert len(collect(results)) == len(PAIRS)


def test_the_model_check_works_with_a_budget_below_its_length(model):
    backend = load_backend("hf-prefix", str(model), {"token_budget": 4})
    assert backend.lm.engine
    sizes = record_input_sizes(backend.lm.model)
    backend.check(needs_logprobs=True)
    assert len(sizes) > 1 and max(sizes) == 4


def test_lower_limits_in_one_process_do_not_change_how_rows_are_split(model):
    backend = load_backend("hf-prefix", str(model), {})
    expected = backend.workload
    backend.lm.engine.limits.max_sequences //= 2
    assert backend.workload == expected


def test_compile_takes_only_a_boolean(model):
    with pytest.raises(UserError, match="compile must be True or False, not 'always'"):
        load_backend("hf-prefix", str(model), {"compile": "always"})


@pytest.mark.parametrize("style", ["bytes", "pieces"])
@pytest.mark.parametrize("seed", range(10))
def test_generation_stops_at_the_first_token_that_completes_a_stop_string(style, seed):
    rng = random.Random(seed)
    tokenizer = trained_tokenizer(style)
    source = rng.choice(czech_texts())[:400] + " 𝛼ř"
    token_ids = tokenizer.encode(source, add_special_tokens=False)
    text = tokenizer.decode(token_ids)
    for start in [*rng.sample(range(20, len(text) - 6), 20), len(text) - 2]:
        stop = text[start : start + rng.randint(1, 5)]
        lengths = range(1, len(token_ids) + 1)
        expected = next(n for n in lengths if stop in tokenizer.decode(token_ids[:n]))
        should_stop = StopCriterion(tokenizer, [], [stop])
        assert next(n for n in lengths if should_stop(token_ids[:n])) == expected

"""The protocol gives the same rows through every token-level model type."""

import json
import math
import shutil

import msgspec
import pytest
import torch
from lm_eval.api.registry import get_model
from lm_eval.models.huggingface import HFLM
from transformers import (
    AutoModelForCausalLM,
    GenerationConfig,
    T5Config,
    T5ForConditionalGeneration,
)

from benczechmark.backends.prefix.lm import PrefixLM
from benczechmark.backends.selection import wrap
from benczechmark.evaluation import models as loading
from benczechmark.evaluation.calls import Chunk
from benczechmark.evaluation.computing import fit, score
from benczechmark.evaluation.models import load_backend
from benczechmark.evaluation.requirements import require_able
from benczechmark.evaluation.signing import task_info
from benczechmark.metrics import word_perplexity
from benczechmark.utils.errors import UserError
from support.architectures import random_model
from support.data import assert_same_rows, printed_rows, task, write_lines, write_rows, write_task
from support.models import Scripted, letter_tokenizer, save_model, trained_tokenizer
from support.servers import completions, serve

TASKS = ["snli", "hellaswag", "cs_ner", "essay"]


def rows_of(backend, prepared, count=3):
    graded = score(backend, Chunk(prepared, 0, list(range(count))))
    return [msgspec.to_builtins(row) for row, _ in graded]


def loglikelihoods(backend, pairs):
    (scores,) = backend.score(pairs)
    return [scores[index] for index in range(len(pairs))]


def all_rows(backend, **settings):
    tasks = [task(name, **settings) for name in TASKS]
    require_able(backend, tasks)
    return [row for prepared in tasks for row in rows_of(backend, prepared)]


@pytest.fixture(scope="module")
def endpoint(model):
    with serve(
        completions(AutoModelForCausalLM.from_pretrained(model), trained_tokenizer())
    ) as url:
        yield {"base_url": f"{url}/v1/completions", "max_retries": 1}


@pytest.mark.parametrize("settings", [{}, {"length": 200}, {"chat": True}, {"shots": 0}], ids=str)
def test_backends_agree(model, endpoint, settings):
    expected = all_rows(load_backend("hf", str(model), {}), **settings)
    assert any(row["truncated"] for row in expected) == ("length" in settings)
    assert any(row.get("answer") for row in expected)
    for kind, arguments in [
        ("hf", {"batch_size": 4}),
        ("hf-prefix", {}),
        ("local-completions", endpoint),
    ]:
        assert_same_rows(all_rows(load_backend(kind, str(model), arguments), **settings), expected)


def test_a_full_window_reaches_a_server_uncut(model, endpoint, tmp_path):
    write_rows(tmp_path, "essay", [{"text": "Žluťoučký kůň úpěl ďábelské ódy. " * 150}])
    served, local = (
        rows_of(load_backend(kind, str(model), arguments), task("essay", tmp_path), 1)
        for kind, arguments in [("local-completions", endpoint), ("hf", {})]
    )
    assert len(trained_tokenizer().encode(task("essay", tmp_path).examples[0].text)) > 2048
    assert_same_rows(served, local)


def test_a_choice_scores_the_mean_over_its_tokens(model):
    tokenizer, module = trained_tokenizer(), AutoModelForCausalLM.from_pretrained(model)
    ((row, (text, *choices)),) = score(
        load_backend("hf-prefix", str(model), {}), Chunk(task("snli"), 0, [9])
    )
    for choice, value in zip(choices, row.mean_logprobs, strict=True):
        tokens, start = tokenizer.encode(f"{text} {choice}"), len(tokenizer.encode(text))
        logprobs = module(torch.tensor([tokens])).logits[0].log_softmax(-1)
        own = [logprobs[at - 1, tokens[at]].item() for at in range(start, len(tokens))]
        assert value == pytest.approx(sum(own) / len(own), abs=1e-4)


def test_the_window_is_the_model_s_limit_if_that_is_lower(tmp_path):
    backend = load_backend(
        "hf", str(save_model(tmp_path, 0, "gpt2", max_position_embeddings=90)), {}
    )
    assert task_info(task("snli"), backend).signature.model["window"] == 89
    assert all(row["truncated"] for row in rows_of(backend, task("snli")))
    assert (
        task_info(task("snli"), wrap(Scripted(trained_tokenizer()), {})).signature.model["window"]
        == 2048
    )


@pytest.mark.parametrize("length", [4, 5, 11, 2048])
def test_perplexity_does_not_depend_on_the_window(tmp_path, length):
    write_rows(tmp_path, "essay", [{"text": "ab c d e f"}])
    uniform = Scripted(letter_tokenizer(), logprob=-math.log(16))
    (row,) = rows_of(wrap(uniform, {}), task("essay", tmp_path, length=length), 1)
    loglikelihood, words = row["word_perplexity"]
    assert (loglikelihood, words) == (pytest.approx(-10 * math.log(16)), 5)
    assert word_perplexity([loglikelihood], [words]).value == pytest.approx(256)
    assert all(len(context + scored) <= length for context, scored in uniform.scored)


@pytest.mark.parametrize("kind", [HFLM, PrefixLM])
def test_half_precision_weights_do_not_round_the_sums(kind):
    module = random_model("llama").bfloat16()
    # Token 0 is all but certain, 5 has the log-probability -20, and 6 has -20.125.
    logits = torch.full((module.config.vocab_size,), -40.0, dtype=torch.bfloat16)
    logits[[0, 5, 6]] = torch.tensor([0, -20, -20.125], dtype=torch.bfloat16)
    module.lm_head.register_forward_hook(lambda _, inputs, out: logits.expand_as(out))
    lm = kind(module, tokenizer=letter_tokenizer())
    before = lm.softmax_dtype
    sums = loglikelihoods(wrap(lm, {}), [([3, 4], [5, 6]), ([3, 4], [5, 5])])
    assert [value for value, _ in sums] == pytest.approx([-40.125, -40], abs=1e-4)
    assert lm.softmax_dtype == before


@pytest.mark.parametrize("kind", ["hf", "hf-prefix"])
def test_a_much_longer_neighbour_changes_nothing(model, kind):
    backend, short = load_backend(kind, str(model), {"batch_size": 2}), ([1, 50, 60], [70, 80])
    together = loglikelihoods(backend, [(list(range(3, 900)), [5]), short])
    assert together[1][0] == pytest.approx(loglikelihoods(backend, [short])[0][0], abs=1e-4)


@pytest.mark.parametrize("kind", [HFLM, PrefixLM])
@pytest.mark.parametrize("batch_size", [1, 3])
@pytest.mark.parametrize("until", [["\n"], "Otázka:"])
def test_generation_stops_where_it_should(tmp_path, kind, batch_size, until):
    tokenizer = trained_tokenizer()
    replies = [" Vltava\nOtázka: Kde", " Ostrava</s>Brno", " Dlouhá odpověď na otázku</s>"]
    write_rows(
        tmp_path,
        "cs_triviaQA",
        [{"question": "Co? " * (1 + 20 * n), "answers": ["x"]} for n in range(3)],
    )
    prepared = task(
        "cs_triviaQA", tmp_path, shots=0, generation={"until": until, "max_gen_toks": 19}
    )
    module = random_model("llama", vocab_size=len(tokenizer))
    backend = wrap(kind(module, tokenizer=tokenizer, batch_size=batch_size), {})
    assert kind is HFLM or backend.lm.engine.executor.name == "packed"
    # The prompts differ in length, so a position tells whose reply it is in.
    script = torch.zeros(512, dtype=torch.long)
    for prompt, reply in zip(fit(backend, prepared, 0, [0, 1, 2]), replies, strict=True):
        tokens = tokenizer.encode(reply, add_special_tokens=False)
        script[len(prompt.context) - 1 :][: len(tokens)] = torch.tensor(tokens)

    def speak(_, args, kwargs, output):
        keep = kwargs["logits_to_keep"]
        positions = kwargs["position_ids"][:, slice(-keep, None) if isinstance(keep, int) else keep]
        output.logits = torch.nn.functional.one_hot(script[positions], len(tokenizer)).float()
        return output

    module.register_forward_hook(speak, with_kwargs=True)
    assert [row["answer"] for row in rows_of(backend, prepared)] == [
        "Vltava",
        "Ostrava",
        "Dlouhá odpověď na otázku",
    ]


@pytest.mark.parametrize("kind", ["hf", "hf-prefix"])
def test_neither_the_folder_s_name_nor_its_generation_defaults_matter(model, tmp_path, kind):
    renamed = shutil.copytree(model, tmp_path / "gemma-instruct")
    backends = [load_backend(kind, str(folder), {}) for folder in (model, renamed)]
    assert (
        task_info(task("essay"), backends[0]).signature.model
        == task_info(task("essay"), backends[1]).signature.model
    )
    assert task_info(task("essay"), backends[0]).signature.model["bos"] == "every window"
    defaults = {"repetition_penalty": 5.0, "max_new_tokens": 99, "do_sample": True, "top_k": 3}
    GenerationConfig(eos_token_id=2, **defaults).save_pretrained(renamed)
    changed = load_backend(kind, str(renamed), {})
    assert_same_rows(all_rows(changed), all_rows(backends[0]))
    assert changed.lm.model.generation_config.repetition_penalty == 5


@pytest.mark.parametrize("reply", [" Praha", "\nPraha", " Praha\nOtázka: Kde", " Praha \n\nBrno"])
def test_the_first_line_with_text_is_the_answer(reply):
    backend = wrap(Scripted(trained_tokenizer(), reply=reply), {})
    assert rows_of(backend, task("cs_triviaQA"), 1)[0]["answer"] == "Praha"


def test_an_encoder_decoder_does_all_but_perplexity():
    tokenizer = trained_tokenizer(bos=False)
    config = T5Config(
        vocab_size=len(tokenizer), d_model=16, d_ff=16, num_layers=1, decoder_start_token_id=0
    )
    module = T5ForConditionalGeneration(config).eval()
    stock, ours = (wrap(kind(module, tokenizer=tokenizer), {}) for kind in (HFLM, PrefixLM))
    for name in ("snli", "cs_ner"):
        assert_same_rows(rows_of(ours, task(name)), rows_of(stock, task(name)))
    with pytest.raises(UserError, match="Leave out benczechmark_essay"):
        require_able(ours, [task("snli"), task("essay")])


def test_a_backend_that_cannot_score_is_refused(model):
    for kind in ("local-chat-completions", "dummy"):
        with pytest.raises(UserError, match="Use hf-prefix, hf"):
            address = {"base_url": "http://127.0.0.1:1/v1/chat/completions"}
            load_backend(kind, "never-loaded", address, specs=[task("snli").spec])
    with pytest.raises(UserError, match="tokenizer_backend=huggingface"):
        url = "http://127.0.0.1:1/v1/completions"
        bare = get_model("local-completions")(model="x", base_url=url, tokenizer_backend=None)
        require_able(wrap(bare, {}), [task("snli")])
    silent = completions(
        AutoModelForCausalLM.from_pretrained(model), trained_tokenizer(), echo=False
    )
    with serve(silent) as url:
        backend = load_backend(
            "local-completions", str(model), {"base_url": f"{url}/v1/completions"}
        )
        require_able(backend, [task("cs_ner")])
        with pytest.raises(UserError, match="does not return log-probabilities"):
            require_able(backend, [task("snli")])


@pytest.mark.parametrize("name", ["snli", "essay"])
def test_nan_is_a_failure_not_a_score(name):
    with pytest.raises(UserError, match="dtype=bfloat16"):
        rows_of(wrap(Scripted(trained_tokenizer(), logprob=math.nan), {}), task(name))


def test_macro_f1_follows_the_choice_where_sums_decide(cli, monkeypatch, tmp_path):
    rows = [{"q": f"Otázka {i}?", "a": ("krátká", "dlouhá")[i % 2]} for i in range(20)]
    write_lines(tmp_path / "rows.jsonl", rows)
    labels = {"krátká": "ne", "dlouhá": "ano, a to zcela nepochybně"}
    file = write_task(
        tmp_path,
        metric="acc",
        source={"file": "rows.jsonl"},
        classes=list(labels),
        protocol={"shots": 0, "pooling": "sum"},
        prompts=[{"question": "{{ q }}", "labels": labels}],
    )
    # Each further token costs less, so the long label has the higher mean and the lower sum.
    lm = Scripted(trained_tokenizer())
    lm._loglikelihood_tokens = lambda asked: [(-5 - len(answer), False) for *_, answer in asked]
    monkeypatch.setattr(loading, "load_backend", lambda *_: wrap(lm, {}))
    cli("run", "m", "--tasks", file, "--out", tmp_path / "run")
    assert any(row.get("chosen") == 0 for row in printed_rows(cli, tmp_path / "run"))
    metrics = json.loads((tmp_path / "run/custom_city/summary.json").read_text())["metrics"]
    # The short label always wins: its F1 is 2/3, and the other's is 0.
    assert metrics["macro_f1"]["value"] == pytest.approx(1 / 3)

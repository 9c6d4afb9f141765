import json
import random

import lm_eval
import pytest
from lm_eval.api.instance import Instance

from benczechmark.backends.encoding import Encoder
from benczechmark.evaluation.calls import Chunk
from benczechmark.evaluation.computing import score
from benczechmark.evaluation.fitting import PromptParts
from benczechmark.evaluation.models import load_backend
from benczechmark.evaluation.protocols.official import OfficialFitter, join_official
from benczechmark.metrics import exact_match, normalise_official
from benczechmark.utils.errors import UserError
from support.data import task
from support.models import letter_tokenizer, save_model, trained_tokenizer


def test_rows_equal_the_fork_s(reference, real_fork):
    """distilgpt2 with the real prompts; the expected values come from the fork itself."""
    backend = load_backend("hf-prefix", "distilbert/distilgpt2", {})
    lines = (reference / "expected/fork_rows_distilgpt2.jsonl").read_text(encoding="utf-8")
    expected = [json.loads(line) for line in lines.splitlines()]
    settings = {"official": True, "fork": real_fork, "length": 1000}
    names = {row["task"] for row in expected}
    tasks = {name: task(name.partition("_")[2], reference / "data", **settings) for name in names}
    for want in expected:
        ((row, _),) = score(backend, Chunk(tasks[want["task"]], want["prompt"], [want["doc_id"]]))
        assert row.truncated == want["truncated"], want
        assert row.mean_logprobs == pytest.approx(want.get("mean_logprobs"), abs=1e-3), want
        if "word_perplexity" in want:
            # Over a thousand tokens, float32 rounding alone moves a sum by about 0.005.
            assert row.word_perplexity == pytest.approx(want["word_perplexity"], rel=3e-6), want
        assert (row.answer, row.exact_match) == (want.get("answer"), want.get("exact_match"))


PARTS = PromptParts("DDD", (("S1: ", "a"),), "Qabcd: ")


@pytest.mark.parametrize(
    ("window", "choice", "context", "answer"),
    [
        (19, "b", "DDDS1:  a\nQabcd: ", " b"),
        (19, "bcd", "DDD:  a\nQabcd: ", " bcd"),
        (8, "b", "DDDd: ", " b"),
        (10, "bcdefghi", "DDD: ", " bcde"),
    ],
)
def test_the_cut_keeps_the_description_and_the_end(window, choice, context, answer):
    encoder = Encoder(letter_tokenizer(bos=False), start=1)
    fitted = OfficialFitter(encoder, window, 99, "\n").fit(PARTS, [choice])
    assert [encoder.decode(tokens) for tokens in fitted.pairs[0]] == [context, answer]
    assert fitted.truncated == ("S1" not in context)


def test_generation_keeps_no_room_unless_the_model_needs_it():
    encoder = Encoder(letter_tokenizer(bos=False), start=1)
    assert not OfficialFitter(encoder, 17, 99, "\n").fit(PARTS, [], 5).truncated
    assert len(OfficialFitter(encoder, 17, 17, "\n").fit(PARTS, [], 5).context) == 12
    with pytest.raises(UserError, match="description does not fit"):
        OfficialFitter(encoder, 3, 99, "\n").fit(PARTS, ["b"])


@pytest.mark.parametrize("style", ["bytes", "pieces"])
def test_tokens_equal_those_of_reading_the_whole_text_with_offsets(fork, style):
    tokenizer, rng = trained_tokenizer(style), random.Random(0)
    sample = task("ctkfacts_nli", official=True, fork=str(fork))
    for _ in range(60):
        prompt, doc_id, window = rng.randrange(2), rng.randrange(8), rng.randint(110, 400)
        (parts,), choices = sample.parts(prompt, [doc_id]), sample.examples[doc_id].choices(prompt)
        fitted = OfficialFitter(Encoder(tokenizer, 1), window, 999, "\n").fit(parts, choices)
        text = join_official(parts, "\n")
        for choice, (context, answer) in zip(choices, fitted.pairs, strict=True):
            whole = tokenizer(f"{text} {choice}", return_offsets_mapping=True)
            tokens, starts = whole.input_ids, [start for start, _ in whole.offset_mapping]
            kept = sum(start < len(parts.description) for start in starts)
            assert context + answer == tokens[:kept] + tokens[kept:][kept - window :]
            assert len(answer) == sum(start >= len(text) for start in starts)


@pytest.mark.parametrize(("kind", "bos"), [("llama", False), ("gemma", True)])
def test_perplexity_is_stock_s_and_only_gemma_gets_bos(fork, tmp_path, kind, bos):
    folder = str(save_model(tmp_path, 0, kind))
    essays = task("essay", official=True, fork=str(fork), length=20)
    ((row, _),) = score(load_backend("hf-prefix", folder, {}), Chunk(essays, 0, [0]))
    stock = load_backend("hf", folder, {"max_length": 20, "add_bos_token": bos}).lm
    request = Instance("loglikelihood_rolling", {}, (essays.examples[0].text,), 0)
    assert row.word_perplexity[0] == pytest.approx(
        stock.loglikelihood_rolling([request])[0], abs=1e-3
    )


def test_the_official_normaliser_keeps_its_quirks():
    pairs = [("27", "-2/7"), (" PRAHA ", "Praha"), ("Praha .", "Praha"), ("„Praha“", "Praha")]
    assert [exact_match(a, b, normalise_official) for a, b in pairs] == [1, 1, 0, 0]


def test_the_fork_s_command_lines_run_and_give_the_official_rows(
    model, fork, tmp_path, cli, monkeypatch, caplog
):
    monkeypatch.setenv("BENCZECHMARK_FORK", str(fork))
    monkeypatch.setenv("BENCZECHMARK_DATA", "sample")
    arguments = (
        f"pretrained={model},max_length=150,truncation=True,truncate_strategy=leave_description"
    )

    def evaluate(tasks, averaged):
        return lm_eval.simple_evaluate(
            "hf",
            f"{arguments},normalize_log_probs={averaged}",
            tasks,
            limit=2,
            num_fewshot=3,
            device="cpu",
        )

    results = evaluate(["benczechmark_cermat_mc", "benczechmark_cermat_qa"], True)
    assert len(results["samples"]) == 5 and "Protocol: official. It cannot be" in caplog.text
    options = ("--official", "--limit=2", "--model-args=max_length=150", "--out", tmp_path)
    started = cli("run", model, "--tasks=benczechmark_cermat_*", *options).err
    assert "Protocol: official. It cannot be submitted" in started and "embedded sample" in started
    rows = [json.loads(line) for line in cli("rows", tmp_path).out.splitlines()]
    assert any(row["truncated"] for row in rows)
    for row in rows:
        logged = results["samples"][row["task"]][row["doc_id"]]["prompts"][row["prompt"]]
        assert logged.get("answer") == row.get("answer")
        assert logged.get("mean_logprobs") == pytest.approx(row.get("mean_logprobs"), abs=1e-4)
    assert (
        evaluate(["benczechmark_essay"], False)["results"]["benczechmark_essay"]["sample_len"] == 2
    )
    with pytest.raises(UserError, match="Remove normalize_log_probs=False"):
        evaluate(["benczechmark_snli"], False)

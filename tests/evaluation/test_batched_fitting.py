"""Batched tokenization and fitting against naive versions that tokenize every full text."""

import itertools
import random
from dataclasses import replace
from functools import cache, partial

import pytest

from benczechmark.backends.encoding import Encoder
from benczechmark.backends.splicing import SpliceRequest, splice_batch
from benczechmark.catalogue.settings import Settings
from benczechmark.evaluation.fitting import DefaultFitter, FitRequest, LongInputs, PromptParts, join
from benczechmark.evaluation.protocols.official import OfficialFitter, join_official
from support.models import czech_texts
from support.tokenizer_styles import STYLES, get_tokenizer

ENDINGS = ["\nOdpověď:", "\nA:", " je", ".\n\n", " ", "  \n", "1234567", "</s>", ""]


@cache
def get_source_text():
    return "".join(czech_texts()[::4]) + (" 1234567890" * 9 + "a" * 90 + " " * 90 + "\n" * 20) * 20


def draw_text(rng, max_length, min_length=0):
    start = rng.randrange(len(get_source_text()) - max_length)
    return get_source_text()[start : start + rng.randint(min_length, max_length)]


def count_common_tokens(*sequences):
    columns = zip(*sequences, strict=False)
    return len(list(itertools.takewhile(lambda column: len(set(column)) == 1, columns)))


def draw_requests(rng, count):
    """Return requests that share shots, passages and choices, as the rows of a task do."""
    shot_sets = [
        tuple((draw_text(rng, 120), draw_text(rng, 9)) for _ in range(shot_count))
        for shot_count in (0, 0, 1, 3, 3)
    ]
    passages = [f"Text {draw_text(rng, 300)}" for _ in range(6)]
    requests = []
    for _ in range(count):
        description = rng.choice(["", "Popis úlohy."])
        cue = draw_text(rng, 20) + rng.choice(ENDINGS)

        def render(texts, description=description, cue=cue):
            return description, texts[0] + cue

        long = LongInputs((rng.choice(passages),), render)
        parts = PromptParts(description, rng.choice(shot_sets), render(long.texts)[1], long=long)
        random_choices = tuple(f"x{draw_text(rng, 12)}" for _ in range(3))
        choices = rng.choice([(), ("ano", "ne"), random_choices])
        requests.append(FitRequest(parts, choices, 0 if choices else 5))
    return requests


@pytest.mark.parametrize("style", STYLES)
def test_splice_batch_equals_tokenizing_full_texts(style):
    encoder = Encoder(get_tokenizer(style), start=1)
    encode = partial(encoder.tokenizer.encode, add_special_tokens=False)
    rng = random.Random(0)
    requests = []
    for _ in range(500):
        full_text = draw_text(rng, 200)
        seam = rng.randint(0, len(full_text))
        text = full_text[:seam] + rng.choice(["", rng.choice(ENDINGS)])
        suffixes = (full_text[seam:], " ano", draw_text(rng, 10))[: rng.randint(1, 3)]
        requests.append(SpliceRequest(text, encode(text), suffixes))
    splices = splice_batch(encoder.create_cache(), requests)
    for (text, tokens, suffixes), (prefix_length, tails, _) in zip(requests, splices, strict=True):
        expected = [encode(text + suffix) for suffix in suffixes]
        assert [tokens[:prefix_length] + tail for tail in tails] == expected
        assert prefix_length == count_common_tokens(tokens, *expected)
    assert 250 < sum(splice.overlap is not None for splice in splices) < len(requests)


@pytest.mark.parametrize("is_chat", [False, True])
@pytest.mark.parametrize("style", STYLES)
def test_default_fitter_equals_tokenizing_full_texts(style, is_chat):
    tokenizer = get_tokenizer(style)
    encoder = Encoder(tokenizer, start=1)
    encode = partial(tokenizer.encode, add_special_tokens=False)
    template = partial(tokenizer.apply_chat_template, tokenize=False, add_generation_prompt=True)
    fitter = DefaultFitter(encoder, 170, Settings(), template if is_chat else None)
    requests = draw_requests(random.Random(1), 50)
    results = fitter.fit_batch(requests)
    for request, fitted in zip(requests, results, strict=True):
        assert [fitted] == fitter.fit_batch([request])
        assert fitted.size <= fitter.window
        assert fitted.text == join(fitted.parts, fitter.settings, fitter.template)
        if not request.choices:
            assert fitted.context == encoder.context(encode(fitted.text))
            continue
        sequences = [encode(fitted.text + " " * (not is_chat) + c) for c in request.choices]
        common_count = count_common_tokens(encode(fitted.text.rstrip(" ")), *sequences)
        seam = min(common_count, min(map(len, sequences)) - 1)
        context = encoder.context(encode(fitted.text)[:seam])
        assert fitted.pairs == [(context, sequence[seam:]) for sequence in sequences]
        assert all(pair[0] is fitted.context for pair in fitted.pairs)
    assert any(fitted.loss.shots for fitted in results)
    assert any(fitted.loss.input for fitted in results)


@pytest.mark.parametrize("window", [150, 2000])
@pytest.mark.parametrize("style", STYLES)
def test_official_fitter_equals_tokenizing_full_texts(style, window):
    tokenizer = get_tokenizer(style)
    encoder = Encoder(tokenizer, start=1)
    requests = [
        request._replace(parts=replace(request.parts, description=""))
        for request in draw_requests(random.Random(2), 60)
        if request.choices
    ]
    results = OfficialFitter(encoder, window, 9999, "\n\n").fit_batch(requests)
    for request, fitted in zip(requests, results, strict=True):
        text = join_official(request.parts, "\n\n")
        for choice, (context, continuation) in zip(request.choices, fitted.pairs, strict=True):
            encoding = tokenizer(
                f"{text} {choice}", add_special_tokens=False, return_offsets_mapping=True
            )
            scored_count = sum(start >= len(text) for start, _ in encoding["offset_mapping"])
            tokens = encoder.lead + encoding["input_ids"][len(encoder.lead) - window :]
            assert (context + continuation, len(continuation)) == (tokens, max(scored_count, 1))
            assert (context is fitted.context) == (context == fitted.context)
    assert any(fitted.truncated for fitted in results) == (window == 150)


def test_shared_text_is_tokenized_once_in_few_batches(monkeypatch):
    encoder = Encoder(get_tokenizer("bytes"), start=1)
    batches = []
    encode_batch = encoder.encode_batch
    monkeypatch.setattr(
        encoder, "encode_batch", lambda texts: batches.append(texts) or encode_batch(texts)
    )
    shots = (("Jak se jmenuje hlavní město Česka?\nOdpověď:", "Praha"),) * 3
    questions = [f"Je číslo {index} sudé?\nOdpověď:" for index in range(200)]
    requests = [FitRequest(PromptParts("", shots, text), ("ano", "ne")) for text in questions]
    DefaultFitter(encoder, 2048, Settings()).fit_batch(requests)
    texts = [text for batch in batches for text in batch]
    assert len(batches) <= 5
    assert len(set(texts)) == len(texts) <= len(questions) + 5
    assert sum(map(len, texts)) < 2 * sum(map(len, questions))

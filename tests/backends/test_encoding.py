import copy
import random

import pytest

from benczechmark.backends.encoding import Encoder
from benczechmark.backends.splicing import SpliceRequest, common_length, splice
from benczechmark.catalogue.settings import Settings
from benczechmark.evaluation.fitting import DefaultFitter
from support.models import czech_texts, letter_tokenizer, trained_tokenizer


def split_answers(encoder, text, *answers):
    request = SpliceRequest(text, encoder.encode(text), answers)
    return encoder.split_batch(encoder.create_cache(), [request])[0]


def test_a_token_that_spans_prompt_and_answer():
    encoder = Encoder(letter_tokenizer([(":", " "), (": ", "a")], bos=False), start=1)

    def split(text, *answers):
        return split_answers(encoder, text, *answers)

    for text, answer in [("c:", " a"), ("c:", " b"), ("c: ", "b")]:
        context, (scored,) = split(text, answer)
        assert scored and encoder.decode(context + scored) == text + answer
    assert split("c:", " b") == split("c: ", "b")
    context, answers = split("c:", " a", "b")
    assert [encoder.decode(tokens) for tokens in (context, *answers)] == ["c", ": a", ":b"]


def test_an_empty_prompt_gets_a_start_token():
    encoder = Encoder(letter_tokenizer(bos=False), start=2)
    assert split_answers(encoder, "", "ab") == ([2], [encoder.encode("ab")])


def test_bos_comes_once_and_is_never_scored():
    encoder = Encoder(letter_tokenizer(), start=1)
    windows = DefaultFitter(encoder, 4, Settings()).windows("abcdefghi")
    assert [token for _, scored in windows for token in scored] == encoder.encode("abcdefghi")
    for context, scored in windows:
        assert context[0] == 1 and (context + scored).count(1) == 1 and len(context + scored) == 4
    assert encoder.context(encoder.encode("<s>ab")) == encoder.context(encoder.encode("ab"))


@pytest.mark.parametrize("bos", [True, False])
@pytest.mark.parametrize("size", [3, 4, 7, 26, 27, 100])
def test_windows_score_each_token_once_after_its_true_context(bos, size):
    text = "abcdefghijklmnopqrstuvwxyz"
    encoder = Encoder(letter_tokenizer(bos=bos), start=2)
    windows = DefaultFitter(encoder, size, Settings()).windows(text)
    assert "".join(encoder.decode(scored) for _, scored in windows) == text
    for context, scored in windows:
        assert context and len(context + scored) == min(size, 27)
        assert encoder.tokenizer.decode(context + scored, skip_special_tokens=True) in text
    assert DefaultFitter(encoder, size, Settings()).windows("") == []


@pytest.mark.parametrize("style", ["bytes", "pieces"])
def test_splicing_equals_tokenising_the_whole(style):
    encoder, rng = Encoder(trained_tokenizer(style), start=1), random.Random(0)
    source = "".join(czech_texts()) + " 1234567890" * 300 + "a" * 3000 + " " * 3000
    spliced = 0
    for _ in range(1500):
        start = rng.randrange(len(source))
        seam = start + rng.randrange(200)
        text, more = source[start:seam], source[seam : seam + rng.randrange(40)]
        tokens = encoder.encode(text)
        result = splice(encoder.encode, text, tokens, more)
        assert result in (None, encoder.encode(text + more))
        spliced += result is not None
    assert spliced > 1000


def test_common_length():
    rng = random.Random(0)
    for _ in range(300):
        stem = [0] * rng.randrange(40)
        a, b = (stem + [rng.randrange(2) for _ in range(rng.randrange(30))] for _ in "ab")
        assert common_length(a, b) == max(
            n for n in range(min(len(a), len(b)) + 1) if a[:n] == b[:n]
        )


@pytest.mark.parametrize("split_special_tokens", [False, True])
def test_tokens_are_the_tokenizers_own_whatever_it_last_did(split_special_tokens):
    tokenizer = copy.deepcopy(trained_tokenizer("pieces"))
    tokenizer.split_special_tokens = split_special_tokens
    tokenizer("a", padding="max_length", truncation=True, max_length=3)
    encoder = Encoder(tokenizer, 1)
    for text in ("", " Dobrý den", "<s>Otázka: kde?</s>\n", "Příliš žluťoučký kůň " * 20):
        assert encoder.encode(text) == tokenizer.encode(text, add_special_tokens=False)

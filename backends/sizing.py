"""What a model costs to run, from its configuration and its tokenizer alone."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
import transformers
from lm_eval.models.utils import resolve_max_length

from benczechmark.backends import tekken
from benczechmark.backends.base import UNLIMITED, Backend, Capabilities
from benczechmark.backends.generic import GenericBackend
from benczechmark.backends.prefix.loading import mpt_config
from benczechmark.engine.limits import get_default_limits
from benczechmark.engine.model_traits import count_active_parameters
from benczechmark.utils.errors import UserError, first_line


class Card(NamedTuple):
    teraflops: float
    """Its maker's figure for dense bfloat16."""
    gigabytes: int


CARDS = {
    "a40": Card(150, 48),
    "a100": Card(312, 80),
    "b200": Card(2250, 180),
    "h100": Card(989, 80),
    "h200": Card(989, 141),
    "l40s": Card(362, 48),
    "mi300x": Card(1307, 192),
    "rtx4090": Card(165, 24),
}
ASSUMED_SHARE = 0.35
"""Of a card's rate that goes into the weights' arithmetic."""
_ACTIVATIONS = 24  # Values for each token of a call, in hidden sizes.


@dataclass
class ModelSize:
    parameters: int
    active: int
    """Those that each token is multiplied by: no embeddings, and only the experts that it takes."""
    gigabytes: float
    """For the weights, one call's activations and logits, and one window's keys and values."""

    def tokens_per_second(self, card: Card) -> float:
        return ASSUMED_SHARE * card.teraflops * 1e12 / (2 * self.active)


class _Weightless:
    """What `GenericBackend` asks of a model type in order to fit prompts."""

    def __init__(self, config: Any, tokenizer: Any, arguments: Mapping[str, Any]) -> None:
        self.tokenizer, self._template_args = tokenizer, arguments.get("chat_template_args") or {}
        self.config = config
        self.backend = "seq2seq" if config.is_encoder_decoder else "causal"
        limit = resolve_max_length(config, tokenizer, default=UNLIMITED)
        self.max_length = getattr(config, "max_seq_len", None) or limit
        starts = (tokenizer.bos_token_id, tokenizer.eos_token_id)
        self.prefix_token_id = next((token for token in starts if token is not None), None)

    def apply_chat_template(self, messages: list[dict[str, str]]) -> str:
        return self.tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True, **self._template_args
        )


def fitting_backend(arguments: Mapping[str, Any]) -> GenericBackend:
    """One that can only fit prompts. It reads no weights."""
    with _explaining(arguments):
        config, tokenizer = _load(arguments)
    lm = _Weightless(config, tokenizer, arguments)
    return GenericBackend(lm, arguments, Capabilities(logprobs=True))


def describe(arguments: Mapping[str, Any], window: int) -> tuple[Backend, ModelSize]:
    """With the model's size."""
    backend = fitting_backend(arguments)
    with _explaining(arguments):
        return backend, _size(backend.lm.config, arguments, window, _trust(arguments))


def _trust(arguments: Mapping[str, Any]) -> dict[str, bool]:
    return {"trust_remote_code": bool(arguments.get("trust_remote_code"))}


def _load(arguments: Mapping[str, Any]) -> tuple[Any, Any]:
    source = arguments.get("pretrained") or arguments["model"]
    where = {k: v for k, v in arguments.items() if k in ("revision", "subfolder", "gguf_file")}
    stored, _ = transformers.PreTrainedConfig.get_config_dict(source, **where)
    options = where | _trust(arguments)
    if stored.get("model_type") == "mpt":
        config = mpt_config(stored)
    else:
        config = transformers.AutoConfig.from_pretrained(source, **options)
    load, named = transformers.AutoTokenizer.from_pretrained, arguments.get("tokenizer")
    return config, tekken.load_tokenizer(load, named or source, config=config, **options)


@contextmanager
def _explaining(arguments: Mapping[str, Any]) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # As in loading a model, each library has kinds of its own.
        source = arguments.get("pretrained") or arguments["model"]
        raise UserError(
            f"The configuration and the tokenizer of {source} did not load: {first_line(error)} "
            "Name the model's folder, or its name on the hub."
        ) from error


def _size(
    config: Any, arguments: Mapping[str, Any], window: int, trust: dict[str, bool]
) -> ModelSize:
    with torch.device("meta"):
        module = transformers.AutoModel.from_config(config, **trust)
    text, decoder = config.get_text_config(), module.get_decoder()
    vocabulary = text.vocab_size * text.hidden_size
    parameters = module.num_parameters() + (
        0 if getattr(config, "tie_word_embeddings", True) else vocabulary
    )
    active = count_active_parameters(decoder, text)
    dtype = getattr(torch, str(arguments.get("dtype")), None) or config.dtype or torch.float32
    heads = getattr(text, "num_attention_heads", 1)
    width = text.hidden_size * (getattr(text, "num_key_value_heads", None) or heads) // heads
    limits = get_default_limits("cuda", text.vocab_size)
    working = torch.float32.itemsize * text.vocab_size * limits.max_logit_rows + dtype.itemsize * (
        2 * width * text.num_hidden_layers * (window + limits.max_batch_tokens)
        + _ACTIVATIONS * text.hidden_size * limits.max_batch_tokens
    )
    bits = _bits(config, arguments) or 8 * dtype.itemsize
    return ModelSize(parameters, active, (parameters * bits / 8 + working) / 1e9)


def _bits(config: Any, arguments: Mapping[str, Any]) -> int | None:
    """For each weight, if they are quantised."""
    given = {**(getattr(config, "quantization_config", None) or {}), **arguments}
    if given.get("load_in_4bit") or given.get("quant_method") == "mxfp4":
        return 4
    return (
        8 if given.get("load_in_8bit") or given.get("quant_method") == "fp8" else given.get("bits")
    )

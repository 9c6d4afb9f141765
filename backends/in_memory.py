"""Lends a model that the caller holds, as in a training loop, and gives it back unchanged."""

import copy
import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import torch
import xxhash
from accelerate.utils import extract_model_from_parallel
from transformers import AutoTokenizer

from benczechmark.backends import tekken
from benczechmark.backends.base import Backend
from benczechmark.backends.encoding import Encoder
from benczechmark.backends.hf import HfBackend
from benczechmark.backends.selection import ModelType
from benczechmark.utils.checksums import digest
from benczechmark.utils.errors import UserError, first_line

# Entries of a configuration that say where a model came from, or how it is trained.
_NOT_THE_MODEL = {"_name_or_path", "transformers_version", "use_cache", "inference_mode"}
_ADAPTER_STATE = ("scaling", "disable_adapters", "merged", "active_adapters")


class Lender:
    """Each loan has a new backend, since that may hold copies of the weights as they were."""

    def __init__(
        self, model: Any, tokenizer: Any, model_type: ModelType, arguments: Mapping[str, Any]
    ) -> None:
        if not (isinstance(model, torch.nn.Module) and issubclass(model_type.adapter, HfBackend)):
            raise UserError(
                "A model in memory must be a transformers or PEFT model, and its backend hf-prefix "
                "or hf. Otherwise give the model's name or folder."
            )
        self.model, self._model_type, self._arguments = model, model_type, arguments
        self._tokenizer = _own_tokenizer(self._bare_model, tokenizer)
        tekken.require_usable(self._tokenizer)
        self._vocabulary = _tokenizer_checksum(self._tokenizer)  # Before lm-eval adds padding.
        self._encoders: dict[bool, Encoder] = {}
        self._remembers = False

    @property
    def _bare_model(self) -> Any:
        return extract_model_from_parallel(self.model, keep_torch_compile=False)

    def remember_prompts(self) -> None:
        """Later loans then find the tokens of each prompt ready."""
        self._remembers = True

    @contextmanager
    def lend(self) -> Iterator[Backend]:
        """The model's mode, weights, gradients and tokenizer are the same afterwards."""
        modes, model = {one: one.training for one in self.model.modules()}, self._bare_model
        facts = {"weights": state_checksum(model), "vocabulary": self._vocabulary}
        lm_eval_logger = logging.getLogger("lm_eval.models.huggingface")
        try:
            # lm-eval warns of a model that it has not loaded, and ties weights that may be untied.
            with (
                patch.object(lm_eval_logger, "disabled", True),
                patch.object(type(model), "tie_weights", lambda *_, **__: None, create=True),
            ):
                lm = self._model_type.lm_class(model, tokenizer=self._tokenizer, **self._arguments)
            backend = self._model_type.adapter(lm, self._arguments, self._model_type.capabilities)
            backend.fingerprint["pretrained"] = f"in memory {digest(facts)}"
            backend.encoders = self._encoders
            for bos in (True, False) if self._remembers and not self._encoders else ():
                backend.encoder(bos).memo = {}
            with torch.no_grad():
                yield backend
        finally:
            for module, was_training in modes.items():
                module.training = was_training


def _own_tokenizer(model: Any, tokenizer: Any) -> Any:
    if tokenizer is not None and not isinstance(tokenizer, str):
        return copy.deepcopy(tokenizer)
    try:
        return tekken.load_tokenizer(AutoTokenizer.from_pretrained, tokenizer or model.name_or_path)
    except (OSError, ValueError) as error:
        raise UserError(
            f"The model's tokenizer did not load ({first_line(error)}). Give it as tokenizer=."
        ) from error


def state_checksum(model: Any) -> str:
    """Of every byte of every tensor, since one step of training may change only a few."""
    checksum = xxhash.xxh3_128(_settings(model).encode())
    for name, tensor in [*model.named_parameters(), *model.named_buffers()]:
        if tensor.is_meta:
            raise UserError(
                f"The model's tensor {name} is not in memory. Give the model's name or folder."
            )
        if name.endswith("inv_freq"):  # It follows from the settings, and long inputs change it.
            continue
        checksum.update(f"{name} {tensor.dtype} {tuple(tensor.shape)}".encode())
        checksum.update(tensor.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().data)
    return checksum.hexdigest()


def _settings(model: Any) -> str:
    """An adapter can be switched off, merged or scaled with no change to its tensors."""
    configs = [model.config, *getattr(model, "peft_config", {}).values()]
    settings = [{k: v for k, v in c.to_dict().items() if k not in _NOT_THE_MODEL} for c in configs]
    ends = getattr(getattr(model, "generation_config", None), "eos_token_id", None)
    layers = (module for module in model.modules() if hasattr(type(module), "disable_adapters"))
    states = [[getattr(layer, name, None) for name in _ADAPTER_STATE] for layer in layers]
    return json.dumps([settings, ends, states], sort_keys=True, default=_plain)


def _plain(value: Any) -> Any:
    """A set's order, and the address in a method's text, differ from one process to the next."""
    return sorted(value) if isinstance(value, set) else None if callable(value) else str(value)


def _tokenizer_checksum(tokenizer: Any) -> str:
    if not tokenizer.is_fast:
        return digest([tokenizer.get_vocab(), tokenizer.special_tokens_map])
    # Each call of a tokenizer leaves its padding and truncation behind in it.
    rules = json.loads(tokenizer.backend_tokenizer.to_str()) | {"padding": None, "truncation": None}
    return digest([rules, tokenizer.bos_token, tokenizer.eos_token])

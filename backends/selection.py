"""Chooses the adapter for a model type from one table, and loads a model."""

import importlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benczechmark.backends.base import Backend, Capabilities
from benczechmark.backends.engines.sglang import SglangBackend
from benczechmark.backends.engines.vllm import VllmBackend
from benczechmark.backends.generic import GenericBackend
from benczechmark.backends.hf import HfBackend
from benczechmark.backends.local import LocalBackend
from benczechmark.backends.model_names import require_no_mistyped_path, split_revision
from benczechmark.backends.prefix.backend import PrefixBackend
from benczechmark.backends.servers.backend import ServerBackend
from benczechmark.backends.servers.providers import PROVIDERS, Provider
from benczechmark.utils.errors import UserError, first_line
from benczechmark.utils.model_cache import with_fetched
from benczechmark.utils.secrets import redact, remember_secrets

_TOKENS = Capabilities(logprobs=True, seeds=True)
_CHAT = Capabilities(messages=True, served=True)
_IMAGES = frozenset({None, "image"})
_ADAPTERS: dict[str, tuple[type[GenericBackend], Capabilities]] = {
    "benczechmark.backends.prefix.lm.PrefixLM": (PrefixBackend, _TOKENS),
    "benczechmark.backends.speech.lm.SpeechLM": (
        LocalBackend,
        Capabilities(media=frozenset({"audio"})),
    ),
    "lm_eval.models.huggingface.HFLM": (HfBackend, _TOKENS),
    "lm_eval.models.hf_vlms.HFMultimodalLM": (HfBackend, replace(_TOKENS, media=_IMAGES)),
    "lm_eval.models.vllm_causallms.VLLM": (VllmBackend, _TOKENS),
    "lm_eval.models.vllm_vlms.VLLM_VLM": (VllmBackend, replace(_TOKENS, media=_IMAGES)),
    "lm_eval.models.sglang_causallms.SGLangLM": (SglangBackend, Capabilities(logprobs=True)),
    "lm_eval.models.api_models.TemplateAPI": (ServerBackend, replace(_TOKENS, served=True)),
    "lm_eval.models.openai_completions.LocalChatCompletion": (
        ServerBackend,
        replace(_CHAT, media=_IMAGES, seeds=True),
    ),
    "lm_eval.models.anthropic_llms.AnthropicChat": (ServerBackend, _CHAT),
    "lm_eval.api.model.TemplateLM": (GenericBackend, Capabilities(logprobs=True)),
    "lm_eval.api.model.LM": (GenericBackend, Capabilities()),
}
"""By the full name of a class, which may be slow to import. A subclass takes its nearest base's."""


@dataclass(frozen=True)
class ModelType:
    """One of lm-eval's classes of models, with its adapter."""

    lm_class: type
    adapter: type[GenericBackend]
    capabilities: Capabilities
    provider: Provider | None = None

    @classmethod
    def of(cls, lm_class: type) -> "ModelType":
        names = (f"{base.__module__}.{base.__qualname__}" for base in lm_class.__mro__)
        if not (entry := next(filter(None, map(_ADAPTERS.get, names)), None)):
            raise UserError(f"{lm_class.__name__} is no model type of lm-eval. Derive it from LM.")
        return cls(lm_class, *entry)

    @classmethod
    def named(cls, name: str) -> "ModelType":
        importlib.import_module("benczechmark.autoload")  # In case start-up files are not read.
        importlib.import_module("lm_eval.models")
        from lm_eval.api.registry import get_model

        try:
            return cls.of(get_model(name))
        except (ValueError, ImportError) as error:
            raise UserError(f"The backend {name} is not available: {first_line(error)}") from error

    def arguments_for(self, model: str, given: Mapping[str, Any], data: str) -> dict[str, Any]:
        """The arguments with the model among them. One that was fetched is found in `data`."""
        given = self.provider.arguments(dict(given)) if self.provider else given
        remember_secrets(given)
        is_served = self.capabilities.served
        model, revision = (model, None) if is_served else split_revision(model)
        if revision and given.get("revision", revision) != revision:
            raise UserError(f"{model} is given two revisions. Keep one of them.")
        arguments = self.adapter.source_arguments(model, given) | dict(given)
        arguments |= {"revision": revision} if revision else {}
        for name in ("pretrained", "peft", "delta", "tokenizer"):
            require_no_mistyped_path(arguments.get(name))
        if is_served:
            arguments = self.adapter.default_arguments(given, self.capabilities) | arguments
            arguments = ({"tokenizer": model} if self.capabilities.logprobs else {}) | arguments
        return with_fetched(arguments, data)

    def load(self, model: str, given: Mapping[str, Any], data: str = "") -> Backend:
        arguments = self.arguments_for(model, given, data)
        if not self.capabilities.served:
            arguments = self.adapter.default_arguments(given, self.capabilities) | arguments
        try:
            lm = self.lm_class(**arguments)
        except Exception as error:  # Each model type and each library behind it has its own.
            cause = redact(first_line(error))
            if isinstance(error, OSError) and not (
                self.capabilities.served or Path(model).exists()
            ):
                cause = f"there is no such folder, and from the hub: {cause}"
            raise UserError(
                f"{model} did not load: {cause} Check its name and its arguments."
            ) from error
        return self.adapter(lm, arguments, self.capabilities)


def choose_type(name: str | None, arguments: Mapping[str, Any], default: str) -> ModelType:
    """The named model type; or else the one that an address asks for, or else the default."""
    if provider := PROVIDERS.get(name or ""):
        return replace(ModelType.named(provider.model_type), provider=provider)
    address = str(arguments.get("base_url") or "")
    if address and not name and address.rstrip("/").endswith("/generate"):
        name = "sglang-generate"
    elif address and not name and address.rstrip("/").endswith("/messages"):
        name = PROVIDERS["anthropic"].model_type
    elif address and not name:
        if "/completions" not in address:
            raise UserError("base_url must end in /chat/completions or /completions. Add that.")
        name = "local-chat-completions" if "/chat/" in address else "local-completions"
    if name and name.startswith("local-") and not address:
        raise UserError(f"{name} needs its server's address, as the model argument base_url=URL.")
    return ModelType.named(name or default)


def wrap(lm: Any, arguments: Mapping[str, Any]) -> Backend:
    """The backend for a model that lm-eval has loaded."""
    model_type = ModelType.of(type(lm))
    return model_type.adapter(lm, arguments, model_type.capabilities)

"""Finds out which kind of server stands behind an address."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from benczechmark.backends.servers.chat_dialects import (
    AnthropicDialect,
    HostedDialect,
    LlamaCppDialect,
    OllamaDialect,
    OpenRouterDialect,
)
from benczechmark.backends.servers.dialects import Dialect, SglangDialect, VllmDialect, get_json
from benczechmark.backends.servers.providers import PROVIDERS

_HOSTED: dict[object, type[Dialect]] = {
    "openai": HostedDialect,
    "gemini": HostedDialect,
    "anthropic": AnthropicDialect,
    "openrouter": OpenRouterDialect,
}
_BY_HOST = {urlsplit(PROVIDERS[str(name)].address).hostname: kind for name, kind in _HOSTED.items()}
_BY_OWNER: dict[object, type[Dialect]] = {
    "vllm": VllmDialect,
    "sglang": SglangDialect,
    "llamacpp": LlamaCppDialect,
}


def recognise(lm: Any, arguments: Mapping[str, Any], is_chat: bool) -> Dialect:
    """Most servers name themselves as the owner of each model that they list."""
    if hasattr(lm, "anthropic_version"):
        return AnthropicDialect(lm, arguments, None)
    host = urlsplit(lm.base_url).hostname
    if is_chat and (hosted := _HOSTED.get(arguments.get("provider")) or _BY_HOST.get(host)):
        return hosted(lm, arguments, None)
    try:
        listed = get_json(lm, "/v1/models")["data"]
        card = next((one for one in listed if one["id"] == lm.model), listed[0])
        kind = _BY_OWNER[card["owned_by"]]
    except (LookupError, TypeError):
        is_ollama = is_chat and get_json(lm, "/api/version").keys() == {"version"}
        return (OllamaDialect if is_ollama else Dialect)(lm, arguments, None)
    length = card.get("max_model_len")
    return kind(lm, arguments, length if isinstance(length, int) else None)

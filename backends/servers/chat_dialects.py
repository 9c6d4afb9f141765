"""Where hosted chat APIs, llama.cpp's server and Ollama depart from OpenAI's API."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

import requests

from benczechmark.backends.servers.dialects import Dialect, beside, get_json, post

_CACHED = {"cache_control": {"type": "ephemeral"}}


class HostedDialect(Dialect):
    """A service that answers as many requests at once as its rate limit allows."""

    title, patience = "a hosted API", math.inf


class AnthropicDialect(HostedDialect):
    title = "Anthropic's API"

    def adapt(self, payload: dict[str, Any], unshared: int | None) -> dict[str, Any]:
        return payload | {"messages": _marked(payload["messages"], unshared)}


class OpenRouterDialect(HostedDialect):
    title = "OpenRouter"

    def adapt(self, payload: dict[str, Any], unshared: int | None) -> dict[str, Any]:
        """By default it drops the middle of a prompt that is too long for a small model."""
        needs_mark = str(payload["model"]).startswith("anthropic/")
        messages = _marked(payload["messages"], unshared if needs_mark else None)
        return {"transforms": []} | payload | {"messages": messages}


def _marked(messages: list[dict[str, Any]], unshared: int | None) -> list[dict[str, Any]]:
    """Claude caches a prompt only up to a mark, which goes before the `unshared` end."""
    if unshared is None:
        return messages
    turns = [{"role": one["role"], "content": _blocks(one["content"])} for one in messages]
    text = turns[-1]["content"][-1].get("text", "")
    shared, own = text[: max(len(text) - unshared, 0)], text[max(len(text) - unshared, 0) :]
    if shared.strip() and own.strip():
        turns[-1]["content"][-1:] = [*_blocks(shared), *_blocks(own)]
        turns[-1]["content"][-2] |= _CACHED
    elif len(turns) > 1:
        turns[-2]["content"][-1] |= _CACHED
    return turns


def _blocks(content: Any) -> list[dict[str, Any]]:
    return (
        [{"type": "text", "text": content}] if isinstance(content, str) else [*map(dict, content)]
    )


class LlamaCppDialect(Dialect):
    """It works on one request in each of its slots, and a slot keeps its last prompt."""

    title, lanes = "llama.cpp's server", 1

    def __init__(self, lm: Any, arguments: Mapping[str, Any], max_length: int | None) -> None:
        facts = get_json(lm, "/props")
        context = (facts.get("default_generation_settings") or {}).get("n_ctx")
        super().__init__(lm, arguments, context or max_length)
        self.concurrency = facts.get("total_slots") or 1


class OllamaDialect(Dialect):
    """Its own API is used, since the compatible one silently drops turns that do not fit."""

    title, lanes, concurrency = "Ollama", 1, 1
    _OPTIONS: ClassVar[dict[str, str]] = {"max_tokens": "num_predict"}
    _context = 0

    @cached_property
    def _longest_context(self) -> int | None:
        if given := self._arguments.get("max_length"):
            return int(given)
        try:
            facts = post(self._lm, beside(self._lm, "/api/show"), {"model": self._lm.model})
        except requests.RequestException:  # The first real request says why.
            return None
        lengths = (
            v for k, v in facts.get("model_info", {}).items() if k.endswith(".context_length")
        )
        return next(lengths, None)

    @property
    def max_length(self) -> int | None:
        return self._longest_context

    def complete(self, prompt: Any, options: dict[str, Any]) -> Any:
        payload = self._lm._create_payload(
            self._lm.create_message([prompt]), generate=True, gen_kwargs=dict(options)
        )
        if not all(isinstance(one["content"], str) for one in payload["messages"]):
            return super().complete(prompt, options)  # It has an image.
        reply = post(self._lm, beside(self._lm, "/api/chat"), self._native(payload))
        counts = {"prompt_tokens": "prompt_eval_count", "completion_tokens": "eval_count"}
        return {
            "model": reply.get("model"),
            "choices": [
                {"message": reply.get("message"), "finish_reason": reply.get("done_reason")}
            ],
            "usage": {name: reply.get(own) for name, own in counts.items()},
        }

    def _native(self, payload: dict[str, Any]) -> dict[str, Any]:
        request = {name: payload.pop(name) for name in ("model", "messages")}
        if (effort := payload.pop("reasoning_effort", payload.pop("think", None))) is not None:
            request["think"] = False if effort == "none" else effort
        # Each change of the context loads the model anew, so it only grows, and by doubling.
        needed = (
            payload["max_tokens"] + sum(len(one["content"]) for one in request["messages"]) // 2
        )
        wanted = max(self._context, 1 << needed.bit_length())
        self._context = min(wanted, self._longest_context or wanted)
        options = {"repeat_penalty": 1, "presence_penalty": 0, "num_ctx": self._context}
        options |= {self._OPTIONS.get(name, name): value for name, value in payload.items()}
        return request | {"options": options, "stream": False, "truncate": False, "shift": False}

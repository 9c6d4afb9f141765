"""Reads and checks the replies of servers: OpenAI's two formats, Anthropic's and SGLang's."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

from benczechmark.backends.completions import Completion
from benczechmark.backends.queries import (
    ConstrainedDecode,
    Continuation,
    DecodeStep,
    NextToken,
    Query,
    TokenScore,
)
from benczechmark.backends.replies import join_reply

WITHHELD = "the server withheld the answer"
_AT_LIMIT = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
_BROKEN_OFF = ("abort", "error", "pause_turn", "insufficient_system_resource")
_FILTERED = ("content_filter", "refusal")
_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")


class BadReply(ValueError):
    """A reply that is not in the API's format. Asking again may help."""


class NoAnswer(BadReply):
    """A reply in good form that holds no answer to this one prompt."""


class NoLogprobs(ValueError):
    """A reply without a log-probability for each token of the prompt."""


def read_completion(output: Any) -> Completion:
    match output:
        case {"choices": [{"message": dict(message)} as choice, *_]}:
            reasoning, answer = _read_message(message)
            finish, usage = choice.get("finish_reason"), output.get("usage")
        case {"choices": [{"finish_reason": "length"} as choice, *_]} if "text" not in choice:
            # Gemini sends no message if reasoning has taken all tokens.
            reasoning, answer, finish, usage = "", None, "length", output.get("usage")
        case {"choices": [{"text": str() | None as answer} as choice, *_]}:
            reasoning, finish, usage = "", choice.get("finish_reason"), output.get("usage")
        case {"choices": [{"finish_reason": str(finish)}, *_]} if finish.startswith(_FILTERED):
            return Completion(failure=WITHHELD)
        case {"content": list()}:
            reasoning, answer = _read_message(output)
            finish, usage = output.get("stop_reason"), output.get("usage")
            answer = "" if answer is None and not reasoning else answer
        case [{"text": str(answer)} as choice] | ({"text": str(answer)} as choice):
            reasoning, usage = "", choice.get("meta_info") or {}
            finish = (usage.get("finish_reason") or {}).get("type")
        case _:
            raise BadReply(f"its reply holds no answer: {output!r}")
    if str(finish).startswith(_FILTERED):
        return Completion(failure=WITHHELD)
    if finish in _BROKEN_OFF:
        raise NoAnswer(f"it ended the answer with {finish!r}")
    at_limit = finish in _AT_LIMIT
    if answer is None and not (reasoning or at_limit):
        raise NoAnswer("its reply has no content")
    if reasoning and at_limit and not answer:
        answer = None
    # JSON can spell half of a character, which no file can hold.
    text = (
        join_reply(reasoning, answer).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )
    return Completion(text, at_limit if finish else None, **_read_usage(usage))


def _read_message(message: dict[str, Any]) -> tuple[str, str | None]:
    """The reasoning and the answer. The content may be a list of parts of either kind."""
    fields = (message.get(name) for name in _REASONING_FIELDS)
    reasoning = next((_text_of(field) for field in fields if field), "")
    content = message.get("content")
    if isinstance(content, list):
        parts = [part for part in content if isinstance(part, dict)]
        reasoning += "".join(_text_of(part.get("thinking")) for part in parts)
        texts = [part for part in parts if part.get("type", "text") in ("text", "output_text")]
        content = _text_of(texts) if texts else None
    if not isinstance(content, str | None):
        raise BadReply(f"its reply holds no text: {content!r}")
    # A model that declines has answered.
    return reasoning, _text_of(message.get("refusal")) or None if content is None else content


def _text_of(value: Any) -> str:
    if isinstance(value, list):
        return "".join(map(_text_of, value))
    if isinstance(value, dict):
        return _text_of(value.get("text"))
    return value if isinstance(value, str) else ""


def _read_usage(usage: Any) -> dict[str, Any]:
    """Anthropic counts cached tokens apart, and some servers always say 0."""

    def total(*paths: str) -> int:
        counts = (reduce(_entry, path.split("."), usage) for path in paths)
        return sum(count for count in counts if type(count) is int and count > 0)

    cached = ("cache_read_input_tokens", "cache_creation_input_tokens")
    read = total("prompt_tokens") or total("input_tokens", *cached)
    written = total("completion_tokens") or total("output_tokens")
    # Gemini's total alone holds the reasoning.
    hidden = max(total("total_tokens") - read - written, 0) if read else 0
    details = (
        "completion_tokens_details.reasoning_tokens",
        "output_tokens_details.thinking_tokens",
    )
    counts = {
        "prompt_tokens": read,
        "completion_tokens": written + hidden,
        "cached_tokens": total("prompt_tokens_details.cached_tokens", cached[0])
        or total("cached_tokens"),
        "reasoning_tokens": total(*details) or hidden,
    }
    return {name: count or None for name, count in counts.items()}


def _entry(record: Any, name: str) -> Any:
    return record.get(name) if isinstance(record, dict) else None


def read_logprobs(output: Any, queries: Sequence[Query]) -> list[list[TokenScore]]:
    """The answer to each query."""
    match output:
        case {"choices": [dict(), *_] as choices} if all(isinstance(c, dict) for c in choices):
            ordered = sorted(choices, key=lambda choice: choice.get("index", 0))
            read = _openai_logprobs
        case [{"meta_info": _}, *_] | {"meta_info": _}:
            ordered, read = output if isinstance(output, list) else [output], _sglang_logprobs
        case _:
            raise BadReply(f"its reply holds no log-probabilities: {output!r}")
    if len(ordered) != len(queries):
        raise BadReply(f"it answered {len(ordered)} of {len(queries)} prompts")
    try:
        return [read(*one) for one in zip(ordered, queries, strict=True)]
    except (LookupError, TypeError, AttributeError):
        raise NoLogprobs("it returns no log-probabilities of the prompt") from None


def _openai_logprobs(choice: dict[str, Any], query: Query) -> list[TokenScore]:
    """For a `Continuation`, the lists cover the prompt and one generated token."""
    if choice.get("finish_reason") in _BROKEN_OFF:
        raise NoAnswer(f"it ended the request with {choice['finish_reason']!r}")
    values, tops = choice["logprobs"]["token_logprobs"], choice["logprobs"]["top_logprobs"]
    if isinstance(query, ConstrainedDecode):
        token_ids = [int(name.removeprefix("token_id:")) for name in choice["logprobs"]["tokens"]]
        scores = query.read_scores(
            DecodeStep(token, value, list(top.values()))
            for token, value, top in zip(token_ids, values, tops, strict=True)
        )
        return [TokenScore(checked_logprob(logprob), is_greedy) for logprob, is_greedy in scores]
    if isinstance(query, NextToken):
        found = [(tops[0][f"token_id:{token}"], tops[0]) for token in query.candidates]
    else:
        _require_count(len(values) - 1, len(query.context) + len(query.tokens))
        found = list(zip(values, tops, strict=False))[len(query.context) : len(values) - 1]
        _require_count(len(found), len(query.tokens))
    return [TokenScore(checked_logprob(value), value == max(top.values())) for value, top in found]


def _sglang_logprobs(choice: dict[str, Any], query: Query) -> list[TokenScore]:
    """Each entry is a log-probability and its token. The first has no value."""
    assert isinstance(query, Continuation)
    facts, count = choice["meta_info"], len(query.tokens)
    if (finish := (facts.get("finish_reason") or {}).get("type")) in _BROKEN_OFF:
        raise NoAnswer(f"it ended the request with {finish!r}")
    values, tops = facts["input_token_logprobs"], facts["input_top_logprobs"]
    _require_count(len(values), len(query.context) + count - query.start)
    return [
        TokenScore(checked_logprob(values[at][0]), values[at][0] == tops[at][0][0])
        for at in range(-count, 0)
    ]


def _require_count(found: int, sent: int) -> None:
    if found != sent:
        raise NoLogprobs(f"it returned {max(found, 0)} log-probabilities for {sent} tokens")


def checked_logprob(value: float) -> float:
    """vLLM writes -9999 for a probability of zero, and a value above 0 is a logit."""
    if not (math.isfinite(value) and -9999 < value <= 1e-3):
        raise NoLogprobs(f"it returned {value} as a log-probability")
    return value

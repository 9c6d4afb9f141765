"""Tells what a failed request means, in the forms that the providers and servers use."""

import re
from collections.abc import Iterator
from typing import Any

import requests

from benczechmark.backends.servers.responses import BadReply, NoAnswer
from benczechmark.utils.errors import http_status

_FAULTS_OF_THE_PROMPT = (400, 413, 422)
_LONGEST_WAIT = 300.0  # Seconds.

_TOO_LONG = re.compile(
    r"(?i)context_length_exceeded|maximum context length|prompt is too long|exceed_context_size"
    r"|exceeds? (?:the )?(?:available |max )?context (?:size|length|limit|window)"
    r"|input token count.{0,40}exceeds"
)
_NO_CREDIT = re.compile(r"(?i)insufficient_quota|credit balance is too low|usage limits")
_FILTERED = re.compile(r"content_filter|content_policy_violation|flagged_input|invalid_prompt")
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"([\d.]+)s"')


def _text(error: BaseException | None) -> str:
    return getattr(getattr(error, "response", None), "text", "")


def described(error: BaseException) -> dict[str, Any]:
    """The error's own record. Gemini puts it into a list."""
    try:
        body = getattr(error, "response", None).json()  # type: ignore[union-attr]
    except (ValueError, AttributeError):
        return {}
    match body:
        case {"error": dict(fault)} | [{"error": dict(fault)}, *_]:
            return fault
        case {"error": str(message)} | {"detail": str(message)} | {"message": str(message)}:
            return {"message": message}
    return {}


def is_too_long(error: BaseException) -> bool:
    return http_status(error) in _FAULTS_OF_THE_PROMPT and bool(_TOO_LONG.search(_text(error)))


def lacks_credit(error: BaseException) -> bool:
    """OpenAI says so with the status of a rate limit, and Anthropic with that of a bad prompt."""
    return http_status(error) == 402 or bool(_NO_CREDIT.search(_text(error)))


def is_filtered(error: BaseException) -> bool:
    """Whether moderation has turned the prompt away, which asking again does not change."""
    return http_status(error) in (400, 403) and bool(_FILTERED.search(_text(error)))


def is_refusal(error: BaseException) -> bool:
    """Whether the fault may lie in this one prompt."""
    is_of_prompt = isinstance(error, NoAnswer) or http_status(error) in _FAULTS_OF_THE_PROMPT
    return is_of_prompt and not lacks_credit(error)


def is_busy(error: BaseException) -> bool:
    """Whether fewer requests at a time would help. 529 is Anthropic's "overloaded"."""
    is_limited = http_status(error) in (429, 503, 529) or isinstance(error, requests.Timeout)
    return is_limited and not lacks_credit(error)


def may_pass(error: BaseException) -> bool:
    if status := http_status(error):
        return (status in (408, 409, 429) or status >= 500) and not lacks_credit(error)
    passing = (
        requests.Timeout,
        requests.ConnectionError,
        requests.JSONDecodeError,
        requests.exceptions.ChunkedEncodingError,
        BadReply,
    )
    return isinstance(error, passing)


def finds_no_server(error: BaseException | None) -> bool:
    return any(isinstance(cause, ConnectionRefusedError) for cause in _context(error))


def _context(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__context__


def asked_wait(error: BaseException | None) -> float | None:
    """Seconds, if the server names them."""
    headers = getattr(getattr(error, "response", None), "headers", {})
    in_body = _RETRY_DELAY.search(_text(error))
    named = [(headers.get("retry-after-ms"), 1000), (headers.get("Retry-After"), 1)]
    for text, per_second in [*named, (in_body and in_body[1], 1)]:
        try:
            seconds = float(text or "") / per_second
        except ValueError:
            continue
        return min(seconds, _LONGEST_WAIT) if seconds > 0 else 0
    return None


def raise_reported(output: Any) -> None:
    """OpenRouter reports a provider's failure within a reply of status 200."""
    match output:
        case {"error": {"code": int(status)}} if 400 <= status < 600:
            response = requests.Response()
            response.status_code, response._content = status, repr(output).encode()
            raise requests.HTTPError(response=response)

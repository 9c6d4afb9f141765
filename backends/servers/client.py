"""The one place that talks to a model's server, for answers and for log-probabilities.

lm-eval's own loop drops all results of a call when one fails, gives up on a rate limit within
seconds, logs request headers, and passes off an answer that the server withheld as an empty one.
Only the request itself is left to its model types.
"""

import copy
import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import requests
from tenacity import RetryCallState, Retrying, retry_if_exception

from benczechmark.backends.completions import Completion
from benczechmark.backends.queries import Answers, Query, TokenScore
from benczechmark.backends.servers import faults
from benczechmark.backends.servers.budget import Budget
from benczechmark.backends.servers.dialects import Dialect, form_batches
from benczechmark.backends.servers.dispatch import dispatch
from benczechmark.backends.servers.parameters import Parameters
from benczechmark.backends.servers.providers import PROVIDERS
from benczechmark.backends.servers.recognition import recognise
from benczechmark.backends.servers.responses import (
    WITHHELD,
    NoAnswer,
    NoLogprobs,
    read_completion,
    read_logprobs,
)
from benczechmark.backends.servers.throttle import AdaptiveThrottle, Throttle
from benczechmark.utils.errors import REFUSED, CapReached, PromptsRefused, UserError, http_status
from benczechmark.utils.secrets import redact, redact_reply, remember_secrets

T = TypeVar("T")
_TRIES = 8  # With the waits below, two minutes.
_TRIES_WHEN_DOWN = 3
_FIRST_WAIT = 1.0  # Seconds.
_MOST_AT_ONCE = 256
_REFUSALS_BEFORE_ANY_ANSWER = 8  # So many mean a fault in the settings, and not in the prompts.


class _Refusal(NamedTuple):
    error: Exception


class Question(NamedTuple):
    """One prompt to complete."""

    forms: Callable[[int], Any]
    """The prompt as the model type takes it, after so many steps of shortening; or `None`."""
    options: dict[str, Any]
    characters: int
    prefix: str | None
    """Its start, if that is worth caching and other prompts of the call have it too."""


class Client:
    def __init__(self, lm: Any, arguments: Mapping[str, Any], is_chat: bool) -> None:
        if not lm.base_url:
            raise UserError(
                "The server has no address. Give it as the model argument base_url=URL."
            )
        # A copy, so that lm-eval's own tasks keep their requests as they are.
        self._lm, self._arguments, self._is_chat = copy.copy(lm), arguments, is_chat
        self._create_payload, self._lm._create_payload = self._lm._create_payload, self._payload
        self._parameters, self._sending = Parameters(), threading.local()
        self._tries = int(arguments.get("max_retries", _TRIES))
        self._has_answered, self._lock = False, threading.RLock()
        self._has_given_up = False
        """Whether a request has used up its tries, and none has been answered since."""
        self.budget = Budget()
        self.model_name: str | None = None
        """What the server's replies call the model."""
        remember_secrets(
            {"base_url": lm.base_url, "header": lm._header, "auth_token": lm.auth_token}
        )
        logging.getLogger("lm_eval.models.api_models").addFilter(_is_worth_saying)

    @cached_property
    def dialect(self) -> Dialect:
        return recognise(self._lm, self._arguments, self._is_chat)

    @property
    def prompts_at_once(self) -> int | None:
        """`None` if neither the user nor the kind of server tells."""
        if self._arguments.get("num_concurrent") or self._lm._concurrent > 1:
            return self._lm._concurrent * self._lm._batch_size
        return self.dialect.concurrency and max(self.dialect.concurrency, self._lm._batch_size)

    @cached_property
    def _throttle(self) -> Throttle:
        """For generating. All tasks that are under way share it."""
        if at_once := self.prompts_at_once:
            return Throttle(at_once)
        return AdaptiveThrottle(_MOST_AT_ONCE, self.dialect.patience)

    def generate(self, asked: Sequence[Question]) -> Iterator[dict[int, Completion]]:
        """Yields by position.

        A prompt that is refused gets a completion with a `failure`, and `PromptsRefused` follows.
        """
        with self._lock:
            throttle = self._throttle
        calls = [partial(self._complete, one) for one in asked]
        refusals = []
        for batch in self._run(calls, throttle, [one.prefix for one in asked]):
            refusals += [one.error for one in batch.values() if isinstance(one, _Refusal)]
            yield {
                at: _failed(one.error) if isinstance(one, _Refusal) else one
                for at, one in batch.items()
            }
        self._report(refusals)

    def ask(self, queries: Sequence[Query]) -> Answers:
        at_once, refusals = self.prompts_at_once or self._lm._batch_size, []
        size = max(self._lm._batch_size, min(self.dialect.batch_size, at_once // 2))
        batches = form_batches(queries, size)
        while batches:
            calls = [partial(self._score, [queries[at] for at in batch]) for batch in batches]
            singly: list[list[int]] = []
            for results in self._run(calls, Throttle(max(at_once // size, 1))):
                scored: dict[int, list[TokenScore]] = {}
                for number, result in results.items():
                    if not isinstance(result, _Refusal):
                        scored |= dict(zip(batches[number], result, strict=True))
                    elif len(batches[number]) > 1:  # One prompt must not take its batch with it.
                        singly += [[at] for at in batches[number]]
                    else:
                        refusals.append(result.error)
                yield scored
            batches = singly
        self._report(refusals)

    def _complete(self, question: Question) -> Completion:
        with self.budget.allowing(question.characters):
            completion = self._complete_fitting(question)
            self.budget.spend(question.characters, completion)
        return replace(completion, text=redact_reply(completion.text))

    def _complete_fitting(self, question: Question) -> Completion:
        """With no tokenizer, only the server can tell that a prompt is too long."""
        options, steps, prompt = (
            self.dialect.neutral_sampling | question.options,
            0,
            question.forms(0),
        )
        while True:
            is_shared = question.prefix and not steps
            self._sending.unshared = (
                question.characters - len(question.prefix or "") if is_shared else None
            )
            try:
                output = self._parameters.learning(partial(self.dialect.complete, prompt, options))
            except requests.HTTPError as error:
                if faults.is_filtered(error):
                    return Completion(failure=WITHHELD)
                steps += 1
                if not (faults.is_too_long(error) and (prompt := question.forms(steps))):
                    raise
            else:
                return replace(read_completion(self._checked(output)), shortened=steps)

    def _payload(self, *arguments: Any, **named: Any) -> dict[str, Any]:
        payload = self._parameters.adapt(self._create_payload(*arguments, **named))
        return self.dialect.adapt(payload, getattr(self._sending, "unshared", None))

    def _score(self, queries: list[Query]) -> list[list[TokenScore]]:
        return read_logprobs(self._checked(self.dialect.send(queries)), queries)

    def _checked(self, output: Any) -> Any:
        faults.raise_reported(output)
        if isinstance(output, dict) and isinstance(name := output.get("model"), str) and name:
            name = redact(name)
            if name != (first := self.model_name or name):
                raise UserError(f"it answered as {first}, and then as {name}")
            self.model_name = name
        return output

    def _run(
        self,
        calls: Sequence[Callable[[], T]],
        throttle: Throttle,
        prefixes: Sequence[str | None] = (),
    ) -> Iterator[dict[int, T | _Refusal]]:
        """Yields results as they come. After a failure, those on their way are yielded first."""
        stopping, errors = threading.Event(), list[Exception]()

        def attempt(at: int) -> T | _Refusal | None:
            try:
                result = self._persist(calls[at], throttle, stopping)
            except Exception as error:  # Each model type's client has kinds of its own.
                errors.append(error)
                is_hopeless = not self._has_answered and len(errors) >= _REFUSALS_BEFORE_ANY_ANSWER
                if faults.is_refusal(error) and not is_hopeless:
                    return _Refusal(error)
                stopping.set()
                return None
            self._has_answered = True
            return result

        # Refusals are held back until an answer shows that the settings are not at fault.
        held: dict[int, T | _Refusal] = {}
        for results in dispatch(attempt, prefixes or [None] * len(calls), throttle, stopping):
            held |= {at: result for at, result in results.items() if result is not None}
            if held and self._has_answered:
                yield held
                held = {}
        if held or stopping.is_set():
            # Not from the error, whose text holds the address as it was given.
            raise self._explain(min(errors, key=faults.is_refusal)) from None

    def _persist(self, call: Callable[[], T], throttle: Throttle, stopping: threading.Event) -> T:
        """Being turned away counts as no try, as long as other requests are answered meanwhile."""
        tries, replies = 0, throttle.replies

        def timed() -> T:
            nonlocal tries, replies
            start = time.monotonic()
            try:
                result = call()
            except Exception as error:
                is_limited = http_status(error) == 429 and throttle.replies > replies
                tries, replies = 1 if is_limited else tries + 1, throttle.replies
                if faults.is_busy(error):
                    throttle.turned_away()
                raise
            self._has_given_up = False
            throttle.answered(time.monotonic() - start)
            return result

        def is_last(state: RetryCallState) -> bool:
            is_down = self._has_given_up or faults.finds_no_server(_error(state))
            is_spent = tries >= (min(self._tries, _TRIES_WHEN_DOWN) if is_down else self._tries)
            self._has_given_up |= is_spent and not isinstance(_error(state), NoAnswer)
            return is_spent or stopping.is_set()

        def wait(state: RetryCallState) -> float:
            asked = faults.asked_wait(_error(state))
            return _FIRST_WAIT * 2 ** (tries - 1) if asked is None else asked

        retry = retry_if_exception(faults.may_pass)
        return Retrying(stopping.wait, is_last, wait, retry, reraise=True)(timed)  # type: ignore[arg-type]

    def _report(self, refusals: list[Exception]) -> None:
        if refusals:
            raise PromptsRefused(
                f"The server gave no result for some prompts ({self._cause(refusals[0])}), and "
                "answered the others. Repeating the command asks for those again."
            )

    def _explain(self, error: Exception) -> UserError:
        if isinstance(error, CapReached):
            return error
        remedy = "Check it and the model arguments"
        if faults.lacks_credit(error):
            remedy = "Add credit to the account"
        elif faults.is_too_long(error):
            remedy = "Give the server a longer context"
        elif http_status(error) in (401, 403):
            provider = PROVIDERS.get(self._arguments.get("provider", ""))
            variable = (provider and provider.key_variable) or "OPENAI_API_KEY"
            remedy = f"Set its key in the environment, such as {variable}"
        elif isinstance(error, NoLogprobs):
            remedy = (
                "It does not return log-probabilities of the whole prompt (echo and logprobs). Use "
                "one that does, such as vLLM, or have the model answer in text with --generate"
            )
        return UserError(
            f"The model's server failed ({self._cause(error)}). {remedy}, then repeat the command."
        )

    def _cause(self, error: Exception) -> str:
        response = getattr(error, "response", None)
        if response is not None:
            cause = f"status {response.status_code}, {response.text}"
        elif isinstance(error, requests.Timeout):
            cause = f"no reply within {self._lm.timeout} s, which the model argument timeout sets"
        elif isinstance(error, requests.ConnectionError):
            cause = f"no connection to {self._lm.base_url}"
        else:
            cause = str(error) or type(error).__name__
        # Shortened last, since half of a key would not be recognised.
        return " ".join(redact(cause).split())[:300]


def _failed(error: Exception) -> Completion:
    """The server's own words are not stored with the row, since they may quote the prompt."""
    status = http_status(error)
    return Completion(failure=f"{REFUSED} ({f'status {status}' if status else error})")


def _is_worth_saying(record: logging.LogRecord) -> bool:
    """`Client` says the cause of failed requests once, and a server knows its model's EOS."""
    return not str(record.msg).startswith(("API request failed", "Cannot determine EOS"))


def _error(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None

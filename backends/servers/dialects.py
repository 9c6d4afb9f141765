"""OpenAI's API, and what vLLM's and SGLang's servers take beyond it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar
from urllib.parse import urlsplit

import requests

from benczechmark.backends.engines.strategy import VLLM_KINDS, QueryKind, Strategy
from benczechmark.backends.queries import (
    MAX_CANDIDATES,
    ConstrainedDecode,
    Continuation,
    NextToken,
    Query,
)
from benczechmark.backends.servers.throttle import PATIENCE

SGLANG_STRATEGY = Strategy(frozenset({QueryKind.CACHED_PROMPT}), block_size=1, is_staggered=True)
_ENDPOINT = re.compile(r"(/v1(/chat)?/completions|/generate)/?$")
_SECONDS_TO_ASK = 10


class Dialect:
    """OpenAI's API as lm-eval's model type speaks it, for a server that is not recognised."""

    title: ClassVar[str] = "the server"
    concurrency: int | None = None
    """Prompts in flight, unless the user says otherwise. `None` if that has to be found out."""
    patience: ClassVar[float] = PATIENCE
    lanes: ClassVar[int] = 8
    """How many tasks a chat API is asked at once, so that none leaves it idle at its end."""
    batch_size: ClassVar[int] = 1
    """Queries in one request, likewise."""
    neutral_sampling: ClassVar[dict[str, Any]] = {}
    """Settings that the server would otherwise take from the model's generation config."""

    def __init__(self, lm: Any, arguments: Mapping[str, Any], max_length: int | None) -> None:
        self._lm, self._arguments, self._max_length = lm, arguments, max_length

    @property
    def max_length(self) -> int | None:
        return self._max_length

    def adapt(self, payload: dict[str, Any], unshared: int | None) -> dict[str, Any]:
        """`unshared` counts the characters at a prompt's end, if other prompts share the rest."""
        return payload

    def complete(self, prompt: Any, options: dict[str, Any]) -> Any:
        return self._lm.model_call([prompt], generate=True, gen_kwargs=options)

    def detect_strategy(self) -> Strategy:
        return Strategy(no_cache_reason="it is neither vLLM nor SGLang")

    def send(self, queries: Sequence[Query]) -> Any:
        prompts = [q.context + q.tokens for q in queries if isinstance(q, Continuation)]
        return self._lm.model_call(prompts, generate=False)


class VllmDialect(Dialect):
    title, concurrency, batch_size = "vLLM's server", 256, 32
    neutral_sampling: ClassVar[dict[str, Any]] = {
        "repetition_penalty": 1,
        "presence_penalty": 0,
        "frequency_penalty": 0,
        "top_p": 1,
        "top_k": -1,
        "min_p": 0,
    }

    def detect_strategy(self) -> Strategy:
        """Read the cache settings, since recurrent models have very large blocks or no cache."""
        response = _get(self._lm, "/metrics")
        match = re.search(r"(?m)^vllm:cache_config_info\{(.*)\}", response.text if response else "")
        labels = dict(re.findall(r'(\w+)="([^"]*)"', match[1] if match else ""))
        if not labels.get("block_size", "").isdecimal():
            return Strategy(VLLM_KINDS, no_cache_reason="its /metrics do not describe one")
        if labels.get("enable_prefix_caching") != "True":
            return Strategy(VLLM_KINDS, no_cache_reason="enable_prefix_caching is off")
        return Strategy(VLLM_KINDS, int(labels["block_size"]))

    def send(self, queries: Sequence[Query]) -> Any:
        """`queries` is a batch of `form_batches`, so one set of parameters serves all of them."""
        if isinstance(queries[0], Continuation):
            return super().send(queries)
        if isinstance(queries[0], ConstrainedDecode):
            parameters = queries[0].sampling_parameters
        else:
            candidates = sorted(set().union(*map(_get_candidates, queries)))
            parameters = {"logprob_token_ids": candidates, "logprobs": 1, "max_tokens": 1}
        request = {
            "model": self._lm.model,
            "prompt": [query.context for query in queries],
            "return_tokens_as_token_ids": True,
            "temperature": 0,
        }
        return post(self._lm, self._lm.base_url, request | parameters | self.neutral_sampling)


class SglangDialect(Dialect):
    title, concurrency, batch_size = "SGLang's server", 256, 32
    neutral_sampling = VllmDialect.neutral_sampling

    def detect_strategy(self) -> Strategy:
        return SGLANG_STRATEGY

    def send(self, queries: Sequence[Query]) -> Any:
        return post(self._lm, beside(self._lm, "/generate"), sglang_request(queries))


def form_batches(queries: Sequence[Query], size: int) -> list[list[int]]:
    """Return the query indices of each HTTP request: at most `size`, with the same parameters."""
    batches: list[list[int]] = []
    open_batches: dict[object, tuple[list[int], set[int]]] = {}
    for index, query in enumerate(queries):
        key = tuple(query.tokens) if isinstance(query, ConstrainedDecode) else type(query)
        new_candidates = _get_candidates(query)
        batch, candidates = open_batches.get(key, ([], set()))
        if len(batch) in (0, size) or len(candidates | new_candidates) > MAX_CANDIDATES:
            batch, candidates = open_batches[key] = ([], set())
            batches.append(batch)
        batch.append(index)
        candidates |= new_candidates
    return batches


def _get_candidates(query: Query) -> set[int]:
    return set(query.candidates) if isinstance(query, NextToken) else set()


def sglang_request(queries: Sequence[Query]) -> dict[str, Any]:
    """SGLang takes from its cache only what lies before the first log-probability."""
    asked = [query for query in queries if isinstance(query, Continuation)]
    return {
        "input_ids": [query.context + query.tokens for query in asked],
        "logprob_start_len": [query.start for query in asked],
        "return_logprob": True,
        "top_logprobs_num": 1,
        "sampling_params": {"max_new_tokens": 1, "temperature": 0},
    }


def get_json(lm: Any, path: str) -> dict[str, Any]:
    """Empty if the server has no such page."""
    try:
        content = reply.json() if (reply := _get(lm, path)) else None
    except ValueError:
        return {}
    return content if isinstance(content, dict) else {}


def beside(lm: Any, path: str) -> str:
    address = urlsplit(lm.base_url)
    return address._replace(path=_ENDPOINT.sub("", address.path) + path).geturl()


def _get(lm: Any, path: str) -> requests.Response | None:
    """A server need not have the page. One that is down is reported at the first real request."""
    if not _ENDPOINT.search(urlsplit(lm.base_url).path):
        return None
    try:
        return requests.get(beside(lm, path), timeout=_SECONDS_TO_ASK, **_access(lm))
    except requests.RequestException:
        return None


def post(lm: Any, url: str, request: dict[str, Any]) -> Any:
    reply = requests.post(url, json=request, timeout=lm.timeout, **_access(lm))
    reply.raise_for_status()
    return reply.json()


def _access(lm: Any) -> dict[str, Any]:
    return {"headers": lm.header, "verify": lm.verify_certificate}

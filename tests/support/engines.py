"""Stand-ins for vLLM 0.36 and SGLang 1.0, written from their sources, around a real model.

They refuse what the real ones refuse, and count the tokens that their prefix caches would not save.
"""

import json
import sys
import threading
from types import SimpleNamespace

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from support.servers import serve


class Engine:
    def __init__(self, directory, block_size=16, has_cache=True):
        self.module = AutoModelForCausalLM.from_pretrained(directory)
        self.tokenizer = AutoTokenizer.from_pretrained(directory)
        self.block_size = block_size
        self.has_cache = has_cache
        self.computed = 0
        self.requests = []
        self._blocks = set()
        self._lock = threading.Lock()

    def compute_logprobs(self, tokens, max_hit_length, is_decode=False):
        """Return a row per position. Only blocks within `max_hit_length` can be cache hits."""
        ends = range(self.block_size, len(tokens) + 1, self.block_size) if self.has_cache else []
        with self._lock, torch.no_grad():
            hits = [e for e in ends if e <= max_hit_length and tuple(tokens[:e]) in self._blocks]
            self.computed += 1 if is_decode else len(tokens) - max(hits, default=0)
            self._blocks |= {tuple(tokens[:end]) for end in ends}
            return self.module(torch.tensor([tokens])).logits[0].log_softmax(-1)

    def generate_text(self, tokens, max_tokens, penalty):
        with self._lock:
            output = self.module.generate(
                torch.tensor([tokens]), max_new_tokens=max_tokens, repetition_penalty=float(penalty)
            )
        return self.tokenizer.decode(output[0, len(tokens) :], skip_special_tokens=True)


def build_table(logprobs, token_ids):
    return {token: logprobs[token].item() for token in [*token_ids, logprobs.argmax().item()]}


class VllmValidationError(Exception):
    """Like vLLM's, it is not a `ValueError`."""


class Vllm(Engine):
    def __init__(self, directory, ignored=(), logprobs_mode="raw_logprobs", **settings):
        """`ignored` names the sampling parameters that an older release does not have."""
        super().__init__(directory, **settings)
        cache = SimpleNamespace(block_size=self.block_size, enable_prefix_caching=self.has_cache)
        self.llm_engine = SimpleNamespace(vllm_config=SimpleNamespace(cache_config=cache))
        self.ignored = ignored
        self.logprobs_mode = logprobs_mode

    def run_request(self, tokens, parameters):
        """Return the prompt's tables, the generated token ids, and their tables."""
        parameters = {k: v for k, v in parameters.items() if k not in self.ignored}
        start = parameters.get("prompt_logprob_start") or 0
        candidates = parameters.get("logprob_token_ids") or []
        allowed = parameters.get("allowed_token_ids")
        scores_prompt = parameters.get("prompt_logprobs") is not None
        if len(candidates) > 128 or (start and start >= len(tokens) - 1):
            raise VllmValidationError("out of range")
        max_hit_length = start if scores_prompt else len(tokens) - 1
        skips_cache = parameters.get("skip_reading_prefix_cache", scores_prompt)
        rows = self.compute_logprobs(tokens, 0 if skips_cache else max_hit_length)
        indices = range(start + 1, len(tokens) if scores_prompt else 0)
        prompt_tables = [None] * (start + 1) + [
            build_table(rows[index - 1], [tokens[index]]) for index in indices
        ]
        token_ids = []
        tables = []
        for step in range(parameters["max_tokens"]):
            row = (self.compute_logprobs(tokens + token_ids, 0, True) if step else rows)[-1]
            token = max(allowed, key=row.__getitem__) if allowed else row.argmax().item()
            if allowed and self.logprobs_mode == "processed_logprobs":
                row = row - row[allowed].logsumexp(0)
            token_ids.append(token)
            tables.append(build_table(row, [token, *candidates]))
        return prompt_tables, token_ids, tables

    def generate(self, prompts, sampling_params, **_):
        def wrap_tables(tables):
            return [t and {k: SimpleNamespace(logprob=v) for k, v in t.items()} for t in tables]

        outputs = []
        for prompt, parameters in zip(prompts, sampling_params, strict=True):
            self.requests.append(vars(parameters))
            prompt_tables, token_ids, tables = self.run_request(
                prompt["prompt_token_ids"], vars(parameters)
            )
            completion = SimpleNamespace(token_ids=token_ids, logprobs=wrap_tables(tables))
            outputs.append(
                SimpleNamespace(prompt_logprobs=wrap_tables(prompt_tables), outputs=[completion])
            )
        return outputs

    def respond(self, path, body):
        if path == "/v1/models":
            return 200, {"data": [{"id": "m", "owned_by": "vllm", "max_model_len": 4096}]}
        if path in ("/metrics", "/health"):
            labels = f'block_size="{self.block_size}",enable_prefix_caching="{self.has_cache}"'
            return (
                200,
                f'# TYPE x gauge\nvllm:cache_config_info{{{labels},engine="0"}} 1.0\n'.encode(),
            )
        self.requests.append(request := json.loads(body))
        if len(request.get("logprob_token_ids", [])) > 128:
            return 400, {"error": {"message": "greater than max allowed"}}
        choices = [
            {"index": index} | self._build_choice(request, tokens)
            for index, tokens in enumerate(request["prompt"])
        ]
        return 200, {"choices": choices}

    def _build_choice(self, request, tokens):
        if request.get("logprobs") is None:
            # As if the model's generation config had a penalty, which the server inherits.
            penalty = request.get("repetition_penalty", 2)
            return {"text": self.generate_text(tokens, request["max_tokens"], penalty)}
        echo = request.get("echo") or None
        prompt_tables, token_ids, tables = self.run_request(
            tokens, request | {"prompt_logprobs": echo}
        )
        if echo:
            token_ids = tokens + token_ids
            tables = prompt_tables + tables
        name = "token_id:{}" if request.get("return_tokens_as_token_ids") else "{}"
        logprobs = {
            "tokens": [name.format(token) for token in token_ids],
            "token_logprobs": [t and t[token] for t, token in zip(tables, token_ids, strict=True)],
            "top_logprobs": [t and {name.format(k): v for k, v in t.items()} for t in tables],
        }
        return {"finish_reason": "length", "logprobs": logprobs}


class Sglang(Engine):
    def __init__(self, directory):
        super().__init__(directory, block_size=1)

    def generate(self, input_ids, sampling_params, logprob_start_len=None, **options):
        if not options.get("return_logprob"):
            count, penalty = (
                sampling_params["max_new_tokens"],
                sampling_params["repetition_penalty"],
            )
            return [{"text": self.generate_text(tokens, count, penalty)} for tokens in input_ids]
        assert options["top_logprobs_num"] == 1
        outputs = []
        for tokens, start in zip(input_ids, logprob_start_len, strict=True):
            rows = list(
                zip(self.compute_logprobs(tokens, start)[start:], tokens[start + 1 :], strict=False)
            )
            values = [[row[token].item(), token, None] for row, token in rows]
            tops = [[[row.max().item(), row.argmax().item(), None]] for row, _ in rows]
            meta_info = {
                "input_token_logprobs": [[None, tokens[start], None], *values],
                "input_top_logprobs": [None, *tops],
            }
            outputs.append({"meta_info": meta_info})
        return outputs

    def respond(self, path, body):
        if path == "/v1/models":
            return 200, {"data": [{"id": "m", "owned_by": "sglang", "max_model_len": 4096}]}
        request = json.loads(body)
        if path == "/generate":
            return 200, self.generate(**request)
        text = self.generate_text(
            *request["prompt"], request["max_tokens"], request["repetition_penalty"]
        )
        return 200, {"choices": [{"text": text}]}


def vllm_serve():
    """The command `vllm serve MODEL --port=N`."""
    flags = dict(flag.partition("=")[::2] for flag in sys.argv[3:])
    if "--no-such-option" in flags:
        sys.exit("unrecognized arguments")
    if flags.get("--distributed-executor-backend") == "ray":
        import ray

        ray.init()
        hosts = sorted(node["NodeManagerAddress"] for node in ray.nodes() if node["Alive"])
        print("Ray's nodes:", *hosts, flush=True)
    with serve(Vllm(sys.argv[2]).respond, int(flags["--port"])):
        threading.Event().wait()

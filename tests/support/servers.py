"""Servers on the loopback address."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import torch


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


@contextmanager
def serve(respond, port=0):
    """`respond(path, body)` gives a status, bytes or a JSON value, and optionally headers."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, content, *headers = respond(self.path, body)
            content = content if isinstance(content, bytes) else json.dumps(content).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(content), **dict(*headers)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(content)

        do_GET = do_HEAD = do_POST = answer

        def log_message(self, *_):
            pass

    with _Server(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def echoing(fault=lambda request: None, seed=0):
    """A completions endpoint that gives each token a log-probability of its own, with no model.

    What `fault(request)` returns is sent instead.
    """

    def choice(index, tokens):
        values = [None, *(-1 - (token * (seed + 1) % 7) for token in tokens[1:]), -1.0]
        logprobs = {"token_logprobs": values, "top_logprobs": [{"": 0.0}] * len(values)}
        return {"index": index, "text": "x", "logprobs": logprobs}

    def respond(path, body):
        if not path.partition("?")[0].endswith("/completions"):
            return 404, {}
        request = json.loads(body)
        choices = [choice(*one) for one in enumerate(request["prompt"])]
        return fault(request) or (200, {"choices": choices})

    return respond


def completions(module, tokenizer, echo=True):
    """An OpenAI-style completions endpoint that runs plain forward passes."""

    def logprobs(tokens):
        with torch.no_grad():
            return module(torch.tensor([tokens])).logits[0].log_softmax(-1)

    def complete(request, tokens):
        if request.get("echo"):
            values = logprobs(tokens)[range(len(tokens) - 1), tokens[1:]].tolist()
            listed = [None, *values, -1.0] if echo else [-1.0]
            tops = [{"": 0.0}] * len(listed)
            return {"logprobs": {"token_logprobs": listed, "top_logprobs": tops}}
        new = []
        while len(new) < request["max_tokens"] and tokenizer.eos_token_id not in new:
            new.append(logprobs(tokens + new)[-1].argmax().item())
        return {"text": tokenizer.decode(new, skip_special_tokens=True)}

    def respond(path, body):
        if not path.endswith("/completions"):
            return 404, {}
        request = json.loads(body)
        prompts = enumerate(request["prompt"])
        return 200, {"choices": [{"index": i} | complete(request, one) for i, one in prompts]}

    return respond


@contextmanager
def chat(reply):
    """A chat API. `reply(request)` gives a text, or else all that `serve` takes.

    Yields the model arguments that name it, and the list of its requests.
    """
    asked = []

    def respond(_, body):
        if not body:
            return 404, {}
        asked.append(request := json.loads(body))
        said = reply(request)
        return message(said) if isinstance(said, str) else said

    with serve(respond) as address:
        yield f"base_url={address}/v1/chat/completions", asked


def message(text, finish_reason="stop", beside=None, **fields):
    """`fields` go into the message, and `beside` next to the choices."""
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"content": text} | fields}
    return 200, {"choices": [choice]} | (beside or {})


def last_turn(request):
    return request["messages"][-1]["content"]

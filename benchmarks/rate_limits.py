"""How much of a rate limit a run uses, against a scripted chat API with a second of latency.

python -m benczechmark.benchmarks.rate_limits [--seconds 60]
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from benczechmark.benchmarks.tables import print_header, print_row

_LATENCY = 1.0
_REPLY = {
    "choices": [{"index": 0, "finish_reason": "stop", "message": {"content": "Odpověď: A"}}],
    "usage": {"prompt_tokens": 999, "completion_tokens": 1},
}


@dataclass
class Limit:
    """A token bucket, or with `window` a quota for each so many seconds."""

    rate: int
    window: int = 0
    names_wait: bool = True
    level: float = 0
    checked: float = 0
    admitted: list[float] = field(default_factory=list)
    refused: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)

    def wait(self) -> float:
        """0 if a request is admitted."""
        with self.lock:
            now = time.monotonic()
            start = self.admitted[0] if self.admitted else now
            if self.window:
                number = (now - start) // self.window
                used = sum((at - start) // self.window == number for at in self.admitted)
                wait = 0 if used < self.rate * self.window else (start - now) % self.window
            else:
                self.level = min(self.level + (now - self.checked) * self.rate, self.rate)
                self.checked, wait = now, max(1 - self.level, 0) / self.rate
                self.level -= not wait
            self.admitted += [] if wait else [now]
            self.refused += bool(wait)
            return wait

    @property
    def reached(self) -> float:
        """Requests in a second, from the first request to the last reply."""
        seconds = self.admitted[-1] + _LATENCY - self.admitted[0]
        whole = math.ceil(seconds / self.window - 0.1) * self.window if self.window else 0
        return len(self.admitted) / max(seconds, whole)


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


@contextmanager
def serving(limit: Limit) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            time.sleep(0 if (wait := limit.wait()) else _LATENCY)
            self.send_response(429 if wait else 200)
            if wait and limit.names_wait:
                self.send_header("Retry-After", str(math.ceil(wait)))
            self.end_headers()
            self.wfile.write(json.dumps({} if wait else _REPLY).encode())

        def log_message(self, *_: object) -> None:
            pass

    with _Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1/chat/completions"
        server.shutdown()


def ours(limit: Limit, seconds: int) -> Limit:
    """The sample's 43 small tasks are the hardest case, since each has its own end."""
    with serving(limit) as address, tempfile.TemporaryDirectory() as out:
        command = [
            sys.executable,
            "-m",
            "benczechmark",
            "run",
            "m",
            "--data=sample",
            f"--out={out}",
        ]
        command += [
            f"--model-args=base_url={address}",
            f"--token-cap={1000 * limit.rate * seconds}",
        ]
        subprocess.run(command, capture_output=True, check=False)
    return limit


def stock(limit: Limit) -> Limit:
    from lm_eval.api.instance import Instance
    from lm_eval.models.openai_completions import LocalChatCompletion

    with serving(limit) as address:
        lm = LocalChatCompletion(base_url=address, model="m")
        chats = (lm.apply_chat_template([{"role": "user", "content": str(n)}]) for n in range(15))
        lm.generate_until([Instance("generate_until", {}, (c, {}), 0) for c in chats], True)
    return limit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=60)
    seconds = parser.parse_args().seconds
    limits = {
        "5 a second": Limit(5),
        "20 a second": Limit(20),
        "20 a second, no Retry-After": Limit(20, names_wait=False),
        "20 in each second": Limit(20, window=1),
        "200 in each 10 seconds": Limit(20, window=10),
        "30 a second": Limit(30),
    }
    peer = stock(Limit(20)).reached
    print_header("Limit", "Of the allowed rate", "Turned away", "Times lm-eval's defaults")
    with ThreadPoolExecutor(len(limits)) as pool:  # They mostly wait.
        for name, one in zip(
            limits, pool.map(lambda x: ours(x, seconds), limits.values()), strict=True
        ):
            turned_away = one.refused / (one.refused + len(one.admitted))
            shares = (f"{share:.0%}" for share in (one.reached / one.rate, turned_away))
            print_row(name, *shares, f"{one.reached / peer:.1f}")


if __name__ == "__main__":
    main()

"""Time and peak memory of every command, on small input, on the real size and on ten times that.

Inputs are generated. Models are a tiny random one and a server that answers at once, so the figures
are this package's own overhead.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from benczechmark.catalogue.benchmark import BUILT_IN

from .tables import print_header, print_row

Case = tuple[str, int, list[Any]]
"""A description, the number of rows, and what follows `python -m`."""
SCALES = (0.01, 1, 10)
# A child's peak counts from its parent's size, so a small process stands between the two.
_PEAK = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""
_RANDOM = random.Random(0)
_WORDS = [
    "".join(_RANDOM.choices("abcdeghiklmnoprstu", k=_RANDOM.randint(2, 9))) for _ in range(5000)
]


def text(words: int) -> str:
    return " ".join(w + "." * (_RANDOM.random() < 0.08) for w in _RANDOM.choices(_WORDS, k=words))


def write(path: Path, rows: Iterable[Any]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def with_model(at: Path, scale: float, model: Path) -> Iterator[Case]:
    rows, task = int(2000 * scale), "benczechmark_snli"
    pairs = (
        {"cze_premise": text(14), "cze_hypothesis": text(8), "gold": i % 3} for i in range(rows)
    )
    write(at / "CZLC__cs_snli/test.jsonl", pairs)
    chosen, run = ["--tasks", task, "--data", at], at / "run"
    yield "fetch --verify", rows, ["benczechmark", "fetch", "--verify", *chosen]
    yield "show", rows, ["benczechmark", "show", task, "--data", at]
    yield "slurm --dry-run", rows, ["benczechmark", "slurm", model, *chosen, "--dry-run"]
    yield "run, 5 prompts", rows, ["benczechmark", "run", model, *chosen, "--out", run]
    stock = ["lm_eval", "--model=hf-prefix", f"--model_args=pretrained={model}", "--device=cpu"]
    logs = ["--log_samples", "--output_path", at / "logs"]
    yield (
        "lm_eval, the same",
        rows,
        [*stock, "--tasks", task, f'--metadata={{"data": "{at}"}}', *logs],
    )
    for command in ("rows", "status", "merge"):
        yield command, rows, ["benczechmark", command, run]
    yield "duel", rows, ["benczechmark", "duel", run, at / "logs"]
    yield "rank --html", rows, ["benczechmark", "rank", run, run, "--html", at / "report.html"]
    yield "table", rows, ["benczechmark", "table", run, "--format=latex"]
    yield "table --figures", rows, ["benczechmark", "table", run, "--figures", at / "figures"]
    for step in (0, 100):
        stepped = [*chosen, "--out", at / f"steps/{step}", f"--step={step}"]
        yield f"run for curves, step {step}", rows, ["benczechmark", "run", model, *stepped]
    yield "curves, 2 steps", rows, ["benczechmark", "curves", at / "steps"]
    yield "errors", rows, ["benczechmark", "errors", run, "--data", at]
    yield "prompts", rows, ["benczechmark", "prompts", *chosen, "-o", at / "prompts.jsonl"]
    yield "plan, a chat API", rows, ["benczechmark", "plan", "m", "--backend=openai", *chosen]
    corpus = write(at / "corpus.jsonl", ({"text": text(200)} for _ in range(rows)))
    found = [*chosen, "--out", at / "found"]
    yield "contamination, 1.3 kB a row", rows, ["benczechmark", "contamination", corpus, *found]
    yield "rank --without", rows, ["benczechmark", "rank", run, run, "--without", at / "found"]


def with_server(at: Path, scale: float, address: str) -> Iterator[Case]:
    meetings, run = max(int(8 * scale), 1), at / "meetings"
    (at / "elitr").mkdir()
    tags = {"question-type": "what", "answer-position": "B"}
    document: dict[str, Any] = {"meetings": []}
    with ZipFile(at / "elitr/ELITR-minuting-corpus.zip", "w") as corpus:
        for name in map(str, range(meetings)):
            corpus.writestr(f"{name}/transcript_MAN.txt", text(7000))
            asked = [
                {"id": str(i), "question": text(12), "groundtruth-answer": text(9)}
                for i in range(16)
            ]
            document["meetings"].append({"id": name, "questions": [one | tags for one in asked]})
    with ZipFile(at / "elitr/data.zip", "w") as archive:
        archive.writestr("data/elitr-bench-qa_test2.json", json.dumps(document))
    served, rows = ["--data", at, f"--model-args=base_url={address}"], 16 * meetings
    multi = ["--tasks=elitr_qa_test2_mt", "--out", run]
    yield "run, multi-turn", rows, ["benczechmark", "run", "m", *multi, *served]
    yield "judge", rows, ["benczechmark", "judge", run, "j", *served]
    yield "export", rows, ["benczechmark", "export", run, "--data", at, "--out", at / "out"]
    file = at / "out/elitr-bench-qa_test2_mt.json"
    yield "score, verdicts", rows, ["benczechmark", "score", "elitr", file]


def without_model(at: Path, scale: float) -> Iterator[Case]:
    for metric, task, size, words in [
        ("chrF, ROUGE-L", "ntrex_eng_ind", 2000, 22),
        ("CIDEr", "xm3600_ind", 1400, 12),
        ("WER", "fleurs_ind", 1000, 20),
        ("CER", "fleurs_tha", 1000, 20),
        ("weighted F1", "uit_vion", 26000, 0),
    ]:
        count = int(size * scale)
        cells = [text(words) if words else _RANDOM.randrange(13) for _ in range(2 * count)]
        file = write(
            at / f"{task}.jsonl", ({"pred": cells.pop(), "gold": cells.pop()} for _ in range(count))
        )
        yield f"score, {metric}", count, ["benczechmark", "score", f"seacrowd_{task}", file]

    count = max(int(40 * scale), 1)
    code = "".join(f"def {word}_{i}():\n    {text(30)}\n" for i, word in enumerate(_WORDS[:1000]))
    rows = [
        {"repo_name": str(i), "repo_content": code, "repo_readme": text(1200)} for i in range(count)
    ]
    write(at / "patched-codes__generate-readme-eval/test.jsonl", rows)
    file = write(at / "readmes.jsonl", ({"answer": text(600)} for _ in rows))
    yield "score, READMEs", count, ["benczechmark", "score", "readme_eval", file, "--data", at]
    (at / "repository").mkdir()
    for number in range(count):
        (at / f"repository/{number}.py").write_text(code[:9000], encoding="utf-8")
    (at / "repository/README.md").write_text(text(1200), encoding="utf-8")
    yield (
        "readme, files of 9 kB",
        count,
        ["benczechmark", "readme", at / "repository", at / "repository/README.md"],
    )

    right = (BUILT_IN.parent / "tests/livebench/right_answers.jsonl").read_text(encoding="utf-8")
    count = int(1000 * scale)
    answers = [json.loads(line) for line in _RANDOM.choices(right.splitlines(), k=count)]
    file = write(
        at / "live.jsonl", (one | {"model": str(i // 76)} for i, one in enumerate(answers))
    )
    options = ["--data=sample", "--confirm_run_unsafe_code"]
    yield "score, LiveBench", count, ["benczechmark", "score", "livebench", file, *options]


class _Chat(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        choice = {"index": 0, "message": {"content": text(40) + r" \boxed{5}"}}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice]}).encode())

    def log_message(self, *_: Any) -> None:
        pass


def save_tiny_model(folder: Path) -> Path:
    from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel

    tokenizer = AutoTokenizer.from_pretrained("distilbert/distilgpt2")
    tokenizer.train_new_from_iterator([text(50_000)], 2000).save_pretrained(folder)
    sizes = {"vocab_size": 2000, "n_embd": 16, "n_layer": 1, "n_head": 1}
    GPT2LMHeadModel(GPT2Config(bos_token_id=0, eos_token_id=0, **sizes)).save_pretrained(folder)
    return folder


def measure(arguments: list[Any], folder: Path) -> str:
    start = time.perf_counter()
    command = [sys.executable, "-c", _PEAK, sys.executable, "-m", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return f"{time.perf_counter() - start:.1f} s, {int(done.stdout) // 1000} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[""], help="words that the descriptions hold")
    parser.add_argument("--keep", type=Path, help="a new folder for the inputs, which then stay")
    options = parser.parse_args()
    print_header("Command", "Real rows", "Small", "Real", "Ten times")
    with (
        tempfile.TemporaryDirectory() as scratch,
        ThreadingHTTPServer(("127.0.0.1", 0), _Chat) as server,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        home, address = (
            options.keep or Path(scratch),
            f"http://127.0.0.1:{server.server_port}/chat/completions",
        )
        model = save_tiny_model(home / "model")
        columns = [
            [
                *with_model(at, scale, model),
                *with_server(at, scale, address),
                *without_model(at, scale),
            ]
            for scale in SCALES
            for at in [home / str(scale)]
        ]
        for cases in zip(*columns, strict=True):
            if any(word in cases[1][0] for word in options.only):
                print_row(*cases[1][:2], *(measure(arguments, home) for *_, arguments in cases))


if __name__ == "__main__":
    main()

"""The options that several commands take. It imports nothing heavy, like the parser."""

import argparse
from collections.abc import Callable
from pathlib import Path

_DATA = "a data folder, `sample` for the embedded one, or `hub` (default: $BENCZECHMARK_DATA or {})"


def at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be {least} or more")
        return int(text)

    return whole_number


def _share(text: str) -> tuple[int, int]:
    part, _, parts = text.partition("/")
    if not (part.isdecimal() and parts.isdecimal() and int(part) < int(parts) <= 1000):
        raise argparse.ArgumentTypeError("must be I/N, with I from 0 and below N, and N to 1000")
    return int(part), int(parts)


def _name_and_value(text: str) -> tuple[str, str]:
    name, sign, value = text.partition("=")
    return name, value if sign else "on"


def add_data(parser: argparse.ArgumentParser, default: str = "hub", purpose: str = "") -> None:
    parser.add_argument("--data", help=purpose + _DATA.format(default))


def add_paths(parser: argparse.ArgumentParser, meaning: str) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help=meaning)


def add_share(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--share", type=_share, default=(0, 1), metavar="I/N", help="do part I (from 0) of N"
    )


def add_job_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="print the job scripts")
    parser.add_argument("--profile", type=Path, metavar="FILE", help="TOML defaults for the next")
    parser.add_argument("--account")
    parser.add_argument("--partition")
    parser.add_argument("--cpus", type=at_least(1), metavar="N", help="per job")
    parser.add_argument("--memory", help="per job, such as 64G")
    parser.add_argument("--time", help="per job, which then requeues (4:00:00)")
    parser.add_argument("--jobs", type=at_least(1), metavar="N", help="per model or corpus (4)")
    parser.add_argument(
        "--setup", action="append", metavar="LINE", help="a shell line to run first"
    )


def add_tasks(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tasks",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="names, categories, globs, YAML files or a benchmark's folder",
    )


def add_rows(parser: argparse.ArgumentParser) -> None:
    add_tasks(parser)
    add_data(parser)
    parser.add_argument("--limit", type=at_least(1), metavar="N", help="each task's first N rows")
    parser.add_argument(
        "--effort",
        choices=["full", "race", "quick"],
        help="race drops losing prompts early, and quick also takes only some rows (full)",
    )


def add_run_options(parser: argparse.ArgumentParser) -> None:
    add_rows(parser)
    parser.add_argument(
        "--no-grade", dest="grade", action="store_false", default=None, help="leave it to `score`"
    )
    add_consent(parser)
    add_backend(parser)
    add_prompt_options(parser)


def add_consent(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--confirm-run-unsafe-code",
        "--confirm_run_unsafe_code",
        action="store_true",
        help="run the model's programs, in a sandbox",
    )


def add_backend(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--backend",
        help="openai, anthropic, gemini, openrouter, ollama, llama-server or an lm-eval model "
        "type (hf-prefix, or what base_url or the tasks need)",
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name, example in (("model-args", "dtype=bfloat16"), ("gen-kwargs", "max_gen_toks=64")):
        flags = (f"--{name}", f"--{name.replace('-', '_')}")
        parser.add_argument(*flags, default="", metavar="K=V,...", help=f"such as {example}")


def add_prompt_options(parser: argparse.ArgumentParser) -> None:
    add_arguments(parser)
    parser.add_argument("--shots", type=at_least(0), metavar="N", help="3 on BenCzechMark, else 0")
    parser.add_argument("--seed", type=int, metavar="N", help="for shots and sampling (1234)")
    parser.add_argument(
        "--chat", action=argparse.BooleanOptionalAction, help="use the model's chat template"
    )
    parser.add_argument("--release", metavar="DATE", help="of LiveBench (2024-11-25)")
    for name, meaning in {
        "allow-truncation": "cut long inputs that would be refused, and count them",
        "markers": "label ELITR-Bench's questions with QUESTION: and ANSWER:",
        "sampling": "sample ELITR-Bench's answers as its paper does",
        "official": "follow BenCzechMark's public leaderboard",
        "generate": "have the model answer in text, as chat APIs do",
    }.items():
        parser.add_argument(f"--{name}", action="store_true", default=None, help=meaning)
    parser.add_argument(
        "--option",
        type=_name_and_value,
        action="append",
        metavar="NAME[=VALUE]",
        help="one that a benchmark declares, which `list` shows",
    )
    parser.add_argument(
        "--fork", metavar="DIR", help="take the official prompts from this clone of the fork"
    )

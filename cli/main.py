"""Runs a command, and turns the failures that a user can mend into one message."""

import gc
import importlib
import os
import sys
from argparse import Namespace
from collections.abc import Sequence

from benczechmark.cli.parser import build_parser
from benczechmark.utils.errors import UserError
from benczechmark.utils.model_cache import cap_hub_timeout
from benczechmark.utils.secrets import redacting_logs


def main(argv: Sequence[str] | None = None) -> int:
    # By default the collector walks all imported modules and all rows again and again.
    gc.set_threshold(50_000)
    # Czech text must come out whole under any locale.
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if not sys.stderr.isatty():  # In a log, the bars of other libraries are noise.
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    cap_hub_timeout()
    with redacting_logs():
        return _run(build_parser().parse_args(argv))


def _run(flags: Namespace) -> int:
    try:
        status = importlib.import_module(f"benczechmark.cli.{flags.command}").main(flags)
        sys.stdout.flush()
        return status or 0
    except BrokenPipeError:  # A reader such as `head` has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (UserError, OSError) as error:
        print(f"benczechmark: {error}", file=sys.stderr)
        return 1
    except UnicodeEncodeError as error:  # Names come from paths, and paths from names.
        print(
            f"benczechmark: {error.object!a:.200} cannot be written in this locale's encoding. "
            "Set PYTHONUTF8=1, or use a name in ASCII.",
            file=sys.stderr,
        )
        return 1
    except KeyboardInterrupt:
        print(
            "\nInterrupted. Finished rows are kept; repeat the command to go on.", file=sys.stderr
        )
        return 130

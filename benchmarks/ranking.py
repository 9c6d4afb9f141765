"""The whole `rank` command on submission files, beside a program that duels one pair."""

import argparse
import math
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds, and the peak memory in MB on Linux."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{shlex.join(command)[:200]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of submission files")
    parser.add_argument("--models", type=int, nargs="+", default=[50, 200])
    parser.add_argument("--peer", help='a command for "{a} beats {b}", to time in both directions')
    options = parser.parse_args()
    files = sorted(str(path.resolve()) for path in options.folder.glob("*.json"))
    pair = math.nan
    if options.peer:
        words = shlex.split(options.peer)
        pair = sum(
            measure([word.format(a=a, b=b) for word in words])[0]
            for a, b in (files[:2], files[1::-1])
        )
        print(f"The peer takes {pair:.1f} s per pair.\n")
    print("| Models | Options | Seconds | Peak MB | Times faster |\n" + "| --- " * 5 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for count in options.models:
            chosen = files[:count]
            for flags in ([], ["--official"], ["--json"], ["--html", f"{scratch}/report.html"]):
                seconds, peak = measure(
                    [sys.executable, "-m", "benczechmark", "rank", *chosen, *flags]
                )
                ratio = pair * math.comb(len(chosen), 2) / seconds
                cells = [
                    len(chosen),
                    "".join(flags[:1]),
                    f"{seconds:.1f}",
                    f"{peak:.0f}",
                    f"{ratio:,.0f}",
                ]
                print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    main()

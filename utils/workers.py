"""Runs calls that may never end on all cores, each with a limit on time and memory.

The caller may hold CUDA and threads, so it must not fork; and spawning a worker would run its main
script again. It therefore starts this module as a new program, the host, which imports what the
calls need once and forks the workers.
"""

import os
import pickle
import resource
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from benczechmark.utils.errors import first_line

Call = tuple[str, tuple[Any, ...]]
"""A function as `module:name`, and its arguments."""

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def core_count() -> int:
    """The cores that this process may use, given its affinity and its control group."""
    from joblib import cpu_count

    return cpu_count()


def reading_workers() -> int:
    """For reading many results, which more processes do not speed up."""
    return min(os.cpu_count() or 1, 4)


def attempt(function: Callable[..., float], *arguments: Any) -> float | str:
    """The result, or the reason why there is none."""
    try:
        return function(*arguments)
    except MemoryError:
        return "ran out of memory"
    except Exception as error:
        return f"{type(error).__name__}: {first_line(error)}"[:200]


def run_limited(calls: Sequence[Call], seconds: float, megabytes: int) -> list[float | str]:
    """The result of each call, or the reason why there is none. No process outlives this."""
    if not calls:
        return []
    request = pickle.dumps((calls, seconds, megabytes))
    with subprocess.Popen(
        [sys.executable, "-P", "-W", "ignore", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        start_new_session=True,
    ) as host:
        assert host.stdin and host.stdout
        try:
            host.stdin.write(request)
            host.stdin.flush()
            return pickle.load(host.stdout)
        except (BrokenPipeError, EOFError):
            raise RuntimeError("The worker processes stopped; any error stands above.") from None
        finally:
            # macOS refuses to signal a group whose members have all ended.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(host.pid, signal.SIGKILL)


def _host() -> None:
    from multiprocessing import get_context

    from pebble import ProcessPool

    # What a call prints must not mix with the reply, and no worker may hold the reply open.
    reply = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    os.register_at_fork(after_in_child=reply.close)
    calls, seconds, megabytes = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_caller, daemon=True).start()
    functions = {name: resolve_name(name) for name in dict(calls)}
    with ProcessPool(
        min(core_count(), len(calls)),
        initializer=_prepare_worker,
        initargs=[megabytes],
        context=get_context("fork"),
    ) as pool:
        futures = [
            pool.schedule(attempt, [functions[name], *arguments], timeout=seconds)
            for name, arguments in calls
        ]
        results = [_outcome(future, seconds) for future in futures]
    with reply:
        pickle.dump(results, reply)


def _outcome(future: Future[float | str], seconds: float) -> float | str:
    from pebble import ProcessExpired

    try:
        return future.result()
    except TimeoutError:
        return f"timed out after {seconds:g} s"
    except ProcessExpired as error:
        return f"crashed with status {error.exitcode}"


def _end_with_caller() -> None:
    """The input closes when the caller ends, even by SIGKILL."""
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


def _prepare_worker(megabytes: int) -> None:
    from psutil import Process

    # Pebble's own handler is Python, which a call that is stuck in C never lets run.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    wanted = Process().memory_info().vms + megabytes * 2**20
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    if soft == resource.RLIM_INFINITY or wanted < soft:
        resource.setrlimit(resource.RLIMIT_AS, (wanted, hard))


if __name__ == "__main__":
    _host()

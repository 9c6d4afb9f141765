"""Overlaps the preparation of one call with the model's work on the previous call.

Everything runs in one thread: a second Python thread would compete for the GIL with the thread
that launches kernels. The overlap comes from backends whose `score` enqueues its work and returns.
"""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace

from benczechmark.backends.base import Backend
from benczechmark.evaluation.calls import Call, Steps
from benczechmark.evaluation.computing import is_scored, start_scoring


def can_look_ahead(backend: Backend) -> bool:
    """Return whether to submit calls early. Concurrent lanes overlap their calls already."""
    return backend.leaves_cpu_idle and backend.workload.lanes == 1


def pipeline_calls(backend: Backend, calls: Iterable[Call | None]) -> Iterator[Call]:
    """Yield `calls` in order, submitting each scored call before the previous one is yielded.

    The caller consumes or abandons each call before it requests the next. `None` in `calls` is a
    barrier: all earlier calls are yielded before `calls` is advanced past it.
    """
    if not can_look_ahead(backend):
        yield from filter(None, calls)
        return
    pending: list[Call] = []
    try:
        for call in calls:
            if call and is_scored(backend, call):
                previous, pending = pending, [_submit_call(backend, call)]
                yield from previous
            else:
                yield from filter(None, [*pending, call])
                pending = []
    except Exception:
        yield from pending  # An error from `calls` must not discard results that are computed.
        raise
    yield from pending


def _submit_call(backend: Backend, call: Call) -> Call:
    """Start scoring `call`. An error is deferred until the returned call is consumed."""
    start_time = time.monotonic()
    try:
        results = start_scoring(backend, call)
    except Exception as error:
        results = _raise_on_iteration(error)
    return replace(call, results=results, submit_seconds=time.monotonic() - start_time)


def _raise_on_iteration(error: Exception) -> Steps:
    yield from ()
    raise error

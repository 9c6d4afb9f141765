"""Runs inside the sandbox: the first step loads a program, and each later step is one test.

It imports nothing of ours and never sees an expected output. Any exception fails the program.
"""

import ast
import gc
import json
import os
import random
import site
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from types import CodeType, ModuleType
from typing import Any

# Programs may use these without importing them. Later names hide earlier ones.
MODULES = (
    "string re datetime collections heapq bisect copy math random statistics itertools functools "
    "operator io sys json"
)
PREAMBLE: dict[str, Any] = {}
# Slightly below the RLIMIT_STACK of the sandbox.
C_STACK_BYTES = 60 << 20
run_test: Callable[[], None] | None = None


def prepare() -> None:
    site.setquit()
    for name in [*MODULES.split(), "builtins", "typing"]:
        exec(f"from {name} import *", PREAMBLE)
    PREAMBLE.update({name: sys.modules[name] for name in MODULES.split()})
    sys.setrecursionlimit(50_000)
    raise_c_recursion_limit()
    sys.set_int_max_str_digits(0)
    random.seed(0)
    gc.freeze()


def raise_c_recursion_limit() -> None:
    """Let recursion through C code, such as `functools.cache`, use `C_STACK_BYTES` of stack.

    Python 3.14 and later read the stack size from /proc, which the sandbox lacks, and then assume
    a small default. Earlier versions have a fixed limit and lack the function called here.
    """
    with suppress(ImportError, AttributeError, ValueError):
        import ctypes

        api, pointer = ctypes.pythonapi, ctypes.c_void_p
        stack_top = pointer.in_dll(api, "__libc_stack_end").value or 0
        api.PyThreadState_Get.restype = pointer
        api.PyUnstable_ThreadState_SetStackProtection(
            pointer(api.PyThreadState_Get()),
            pointer(stack_top - C_STACK_BYTES),
            ctypes.c_size_t(C_STACK_BYTES),
        )


def step() -> None:
    global run_test
    sys.stdin = sys.__stdin__ = os.fdopen(0, newline="\n", closefd=False)  # type: ignore[misc]
    if run_test:
        run_test()
        return
    code, function = json.load(sys.stdin)
    if function:
        sys.stdout = sys.stderr
        names = execute(compile(code, "program", "exec"))
        found = getattr(names["Solution"](), function) if "Solution" in names else names[function]
        run_test = partial(call, found)
    else:
        run_test = partial(feed, as_function(code))


def execute(code: CodeType) -> dict[str, Any]:
    module = sys.modules["program"] = ModuleType("program")
    vars(module).update(PREAMBLE, stdin=sys.stdin, stdout=sys.stdout)
    exec(code, vars(module))
    return vars(module)


def call(function: Callable[..., Any]) -> None:
    result = function(*json.load(sys.stdin))
    result = list(result) if isinstance(result, tuple) else result
    text = json.dumps(result, default=plain)
    # JSON hides differences that fail a test, such as an inner tuple where a list is due.
    if json.loads(text) != result:
        raise TypeError("the result equals no JSON value")
    with os.fdopen(1, "w", closefd=False) as output:
        output.write(text)


def plain(value: Any) -> Any:
    """The JSON value that a NumPy number, a Fraction or a SortedList may equal."""
    if isinstance(value, Iterable):
        return list(value)
    return int(value) if int(value) == value else float(value)


def as_function(code: str) -> CodeType:
    """LiveBench runs a script as the body of a function, with its imports outside."""
    body = ast.parse(code).body
    match body:
        case [*rest, ast.If() as last] if ast.unparse(last.test) == "__name__ == '__main__'":
            body = rest + last.body
    tree: Any = ast.parse("def __program__(): pass")
    imports = [node for node in body if isinstance(node, ast.Import | ast.ImportFrom)]
    tree.body[0].body += [n for n in body if not isinstance(n, ast.Import | ast.ImportFrom)]
    tree.body[:0] = imports
    return compile(tree, "program", "exec")


def feed(code: CodeType) -> None:
    output = sys.stdout = sys.__stdout__ = os.fdopen(1, "w", closefd=False)  # type: ignore[misc]
    with suppress(SystemExit):
        execute(code)["__program__"]()
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join()
    for stream in (output, sys.stdout):
        if not stream.closed:
            stream.flush()
    # A file left over from `open(0)` must close now, and not during the next test.
    del sys.modules["program"]
    gc.collect()


if __name__ == "script":
    prepare()

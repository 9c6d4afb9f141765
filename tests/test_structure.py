"""The rules that docs/architecture.md states."""

import ast
import graphlib
import re
from functools import cache
from pathlib import Path

from benczechmark.catalogue.index import catalogue

CHECKOUT = Path(__file__).parents[1]
MODELS = {"torch", "transformers", "lm_eval"}
BELOW_EVALUATION = {"utils", "metrics", "data", "catalogue", "runs"}
BELOW_API = {*BELOW_EVALUATION, "backends", "evaluation", "leaderboard", "contamination"}
MAY_IMPORT = {
    "utils": set(),
    "metrics": set(),
    "data": {"utils"},
    "catalogue": {"utils", "metrics", "data", "runs", "lm_eval"},
    "runs": {"utils", "metrics"},
    "engine": {"utils", "torch", "transformers"},
    "backends": {"utils", "engine", *MODELS},
    "evaluation": {*BELOW_EVALUATION, "backends", "lm_eval"},
    "leaderboard": BELOW_EVALUATION,
    "contamination": {*BELOW_EVALUATION, "evaluation"},
    "api": BELOW_API,
    "training": {*BELOW_API, "api", *MODELS},
    "harness": {*BELOW_API, "api", *MODELS},
    "cluster": {*BELOW_API, "api"},
    "cli": {*BELOW_API, "api", "cluster", "__init__"},
    "tasks": {*BELOW_API, *MODELS},
    "autoload": {"harness"},
    "__init__": {*BELOW_API, "api", "training"},
    "__main__": {"cli"},
}


@cache
def modules():
    """Each module of the package, by its name within it."""
    paths = [*CHECKOUT.glob("*.py"), *CHECKOUT.glob("*/__init__.py")]
    paths = [
        p for top in paths for p in ([top] if top.parent == CHECKOUT else top.parent.rglob("*.py"))
    ]
    named = {".".join(path.relative_to(CHECKOUT).with_suffix("").parts): path for path in paths}
    return {
        name.removesuffix(".__init__"): path
        for name, path in named.items()
        if name.partition(".")[0] not in ("setup", "benchmarks", "tests")
    }


@cache
def imports(module):
    """Our modules and the model libraries, also where a function or a type check imports them."""
    found = set()
    for node in ast.walk(ast.parse(modules()[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                is_module = name.removeprefix("benczechmark.") in modules()
                found.add(name if is_module else node.module)
    ours = {name.partition(".")[2] or "__init__" for name in found if name.startswith("bencz")}
    return ours | {name.partition(".")[0] for name in found} & MODELS


def top(module):
    return module.partition(".")[0]


def test_folders_import_only_what_they_may():
    assert set(map(top, modules())) == MAY_IMPORT.keys()
    assert not [
        (module, used)
        for module in modules()
        for used in imports(module)
        if top(used) not in {top(module), *MAY_IMPORT[top(module)]}
    ]


def test_each_benchmark_keeps_to_its_own_folder():
    assert [path.name for path in CHECKOUT.glob("tasks/*.py")] == ["__init__.py"]
    assert not [
        (module, used)
        for module in modules()
        for used in imports(module)
        if top(used) == "tasks" and used.split(".")[:2] != module.split(".")[:2]
    ]


def test_there_is_no_import_cycle():
    graph = {module: imports(module) - MODELS for module in modules()}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(modules())


def test_no_command_imports_another():
    commands = {name for name, path in modules().items() if "\ndef main(flags" in path.read_text()}
    assert len(commands) > 10
    assert not {(one, other) for one in commands for other in imports(one) & commands}


def test_every_package_is_installed():
    packages = {name for name, path in modules().items() if path.name == "__init__.py"}
    listed = re.findall(r"(?m)^    benczechmark\.([\w.]+)$", (CHECKOUT / "setup.cfg").read_text())
    assert set(listed) == packages - {"__init__"}


def test_the_documented_categories_have_that_many_tasks():
    page = (CHECKOUT / "docs/tasks.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| `(benczechmark\w*)`[^|]*\| (\d+) ", page)
    assert len(rows) == 10
    for name, count in rows:
        assert len(catalogue().matches(name)) == int(count)

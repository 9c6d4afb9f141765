"""Extends lm-eval's modules as they are imported.

The start-up files that `setup.py` writes import this module in every Python process, so it imports
nothing but `sys` until lm-eval is used.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

# lm-eval's module -> the function of `harness.plugin` that extends it.
EXTENSIONS = {
    "lm_eval._cli.run": "extend_command",
    "lm_eval.evaluator": "extend_evaluator",
    "lm_eval.loggers.wandb_logger": "extend_wandb",
    "lm_eval.models": "extend_models",
    "lm_eval.models.huggingface": "extend_huggingface",
    "lm_eval.tasks.manager": "extend_task_manager",
}


def _extend(module: "ModuleType") -> None:
    try:
        from benczechmark.harness import plugin

        getattr(plugin, EXTENSIONS[module.__name__])(module)
    except Exception as error:  # A broken pack must not take other lm-eval tasks down with it.
        print(f"benczechmark cannot extend {module.__name__}: {error!r}", file=sys.stderr)


class _Finder:
    def find_spec(self, name: str, path: "Any", target: "Any" = None) -> "ModuleSpec | None":
        if name not in EXTENSIONS:
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path, target)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_extend(module: "ModuleType") -> None:
                execute(module)
                _extend(module)

            spec.loader.exec_module = execute_and_extend  # type: ignore[method-assign]
        return spec


sys.meta_path.insert(0, _Finder())
# Where start-up files are not read, a program may import this module after lm-eval.
for _name in EXTENSIONS.keys() & sys.modules.keys():
    _extend(sys.modules[_name])

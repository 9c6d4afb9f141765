"""Compiles the Jinja templates and expressions of tasks.

Creating Jinja's context costs more than most renderings, so plain variable lookups bypass it.
"""

from collections.abc import Callable, Mapping, MutableMapping
from functools import cache
from typing import Any

import jinja2
import jinja2.meta
from jinja2 import nodes
from jinja2.sandbox import SandboxedEnvironment

Variables = Mapping[str, Any]


class _Environment(SandboxedEnvironment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """No prompt needs globals, and the default `ChainMap` is copied at each rendering."""
        return {}


_TRIMMING = _Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_TRIMMING.globals.clear()
_VERBATIM = _TRIMMING.overlay(trim_blocks=False, lstrip_blocks=False, keep_trailing_newline=True)


@cache
def compile_template(source: str, verbatim: bool = False) -> Callable[[Variables], str]:
    """Return a function that renders `source`. With `verbatim`, all whitespace is kept."""
    environment = _VERBATIM if verbatim else _TRIMMING
    template = environment.from_string(source)
    if (segments := _get_plain_segments(environment.parse(source))) is None:
        return template.render

    def render_template(variables: Variables) -> str:
        try:
            return "".join(
                [str(variables[text]) if is_name else text for is_name, text in segments]
            )
        except KeyError:
            return template.render(variables)  # Raises Jinja's error for the undefined variable.

    return render_template


@cache
def compile_expression(source: str) -> Callable[[Variables], Any]:
    """Return a function that evaluates `source`. An unknown name gives `jinja2.Undefined`."""
    expression = _TRIMMING.compile_expression(source, undefined_to_none=False)
    if not source.isidentifier() or find_variables("{{ " + source + " }}") != {source}:
        return expression
    return lambda variables: variables[source] if source in variables else expression(variables)


def find_variables(source: str) -> set[str]:
    """Return the names that the template `source` reads from its variables."""
    return jinja2.meta.find_undeclared_variables(_TRIMMING.parse(source))


def _get_plain_segments(tree: nodes.Template) -> list[tuple[bool, str]] | None:
    """Return `(is_name, text)` pairs if `tree` has only text and variable names, else `None`."""
    segments = []
    for statement in tree.body:
        if not isinstance(statement, nodes.Output):
            return None
        for node in statement.nodes:
            if isinstance(node, nodes.TemplateData):
                segments.append((False, node.data))
            elif isinstance(node, nodes.Name) and node.name != "self":
                segments.append((True, node.name))
            else:
                return None
    return segments

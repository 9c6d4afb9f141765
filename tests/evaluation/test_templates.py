"""Compiled templates and expressions against stock Jinja."""

import random

import jinja2
import pytest

from benczechmark.evaluation.templates import compile_expression, compile_template

VARIABLES = {"text": " a<b>\r\n", "count": 3, "items": ["x", None], "none": 1, "true": 0}
FRAGMENTS = [
    *("{{ text }}", "{{- count -}}", "{{ items }}", "{{ none }}", "{{ text | trim }}", "{# c #}"),
    *("{% if count %} y\n{% endif %}", "{% raw %}{{ text }}{% endraw %}", "\n", "\r\n", "  ", "%s"),
]


@pytest.mark.parametrize("verbatim", [False, True])
def test_rendering_equals_jinja(verbatim):
    environment = jinja2.Environment(
        trim_blocks=not verbatim, lstrip_blocks=not verbatim, keep_trailing_newline=verbatim
    )
    rng = random.Random(0)
    for _ in range(150):
        source = "".join(rng.choices(FRAGMENTS, k=rng.randrange(5)))
        expected = environment.from_string(source).render(VARIABLES)
        assert compile_template(source, verbatim)(VARIABLES) == expected


@pytest.mark.parametrize("source", ["text", "items", "none", "true", "count + 1"])
def test_evaluation_equals_jinja(source):
    expected = jinja2.Environment().compile_expression(source)(VARIABLES)
    assert compile_expression(source)(VARIABLES) == expected


@pytest.mark.parametrize("name", ["missing", "range"])
def test_an_unknown_name_is_undefined(name):
    assert isinstance(compile_expression(name)(VARIABLES), jinja2.Undefined)
    with pytest.raises(jinja2.UndefinedError, match=name):
        compile_template("{{ " + name + " }}")(VARIABLES)

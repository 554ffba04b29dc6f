"""Renders the templates."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import jinja2

from catgen.base.cpp import cpp_bool
from catgen.resources import TEMPLATES


def render(template: str, context: Mapping[str, Any]) -> str:
    return _environment().get_template(template).render(context)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([TEMPLATES / "project", TEMPLATES]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["bool"] = cpp_bool
    environment.filters["python"] = repr
    return environment

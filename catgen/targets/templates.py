"""Renders the templates."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import jinja2

from catgen.base.cpp import cpp_bool
from catgen.resources import TEMPLATES, cache_directory


class _Compiled(jinja2.FileSystemBytecodeCache):
    """Compiling the templates is a fifth of `generate`. A cache that cannot be used only costs that time."""

    def load_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError, EOFError, UnpicklingError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


def render(template: str, context: Mapping[str, Any]) -> str:
    return _environment().get_template(template).render(context)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([TEMPLATES / "project", TEMPLATES]),
        bytecode_cache=_Compiled(str(cache_directory()), f"template-{jinja2.__version__}-%s"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["bool"] = cpp_bool
    environment.filters["python"] = repr
    return environment

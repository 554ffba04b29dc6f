"""Renders the templates. Compiling them takes twenty times as long, so their compiled form is kept in the cache."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from jinja2.bccache import Bucket

from catgen.errors import InputError
from catgen.files import write_file
from catgen.plan.steps import cpp_bool
from catgen.resources import TEMPLATES, cache_directory

_SYNTAX: dict[str, Any] = {"trim_blocks": True, "keep_trailing_newline": True}


def render(template: str, context: Mapping[str, Any]) -> str:
    return _environment().get_template(template).render(context)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([TEMPLATES / "project", TEMPLATES]),
        undefined=jinja2.StrictUndefined,
        bytecode_cache=_Cache(),
        **_SYNTAX,
    )
    environment.filters["bool"] = cpp_bool
    return environment


class _Cache(jinja2.BytecodeCache):
    """Jinja's own would fail on a full disk, and would run a damaged file."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            seal, _, code = _path(bucket).read_bytes().partition(b"\n")
            if seal == _seal(code):
                bucket.bytecode_from_string(code)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError, InputError):
            _path(bucket).parent.mkdir(parents=True, exist_ok=True)
            code = bucket.bytecode_to_string()
            write_file(_path(bucket), _seal(code) + b"\n" + code)


def _path(bucket: Bucket) -> Path:
    return cache_directory() / "templates" / bucket.checksum  # of its source, so that installs share it


def _seal(code: bytes) -> bytes:
    return hashlib.sha256(f"{jinja2.__version__} {_SYNTAX}".encode() + code).hexdigest().encode()

"""Specs in files: TOML, JSON or Python."""

import json
import runpy
import tomllib
from os import PathLike
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

from catgen.errors import InputError, SpecError
from catgen.spec.base import spec_error
from catgen.spec.kernel import Spec
from catgen.spec.schema import ForEditors

MAX_BYTES = 1 << 20


def load(path: str | PathLike[str]) -> Spec:
    """Read a spec. A .py file is run, and must define `spec`."""
    path = Path(path)
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(f"{path}: a spec is a .toml, .json or .py file")
    try:
        if (size := path.stat().st_size) > MAX_BYTES:
            raise SpecError(f"the file has {size} bytes; the limit is {MAX_BYTES}")
        return Spec.model_validate(reader(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SpecError(f"{path}: the file is not UTF-8; save it in that encoding") from None
    except ValidationError as error:
        raise SpecError(f"{path}: {spec_error(error)}") from None
    except (SpecError, ValueError, RecursionError) as error:
        raise SpecError(f"{path}: {error}") from None


def dump(spec: Spec) -> str:
    """The spec as TOML, without the fields that have their defaults."""
    fields = spec.model_dump(mode="json", exclude_defaults=True)
    return tomli_w.dumps({"name": spec.name, "arch": spec.arch} | fields)


def json_schema() -> dict[str, Any]:
    """The schema of a TOML or JSON spec. It knows each field, but not the rules between fields."""
    return Spec.model_json_schema(schema_generator=ForEditors)


def _read_toml(path: Path) -> object:
    return tomllib.loads(path.read_text(encoding="utf-8-sig"))


def _read_json(path: Path) -> object:
    fields = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
    if isinstance(fields, dict):
        fields.pop("$schema", None)  # for the editor
    return fields


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise SpecError(f"the key {key!r} is given twice")
        table[key] = value
    return table


def _read_python(path: Path) -> object:
    try:
        names = runpy.run_path(str(path))
    except SpecError:
        raise
    except (Exception, SystemExit) as error:
        raise SpecError(f"running it raised {type(error).__name__}: {error}") from error
    if "spec" not in names:
        raise SpecError("the file must define `spec`")
    return names["spec"]


_READERS = {".toml": _read_toml, ".json": _read_json, ".py": _read_python}

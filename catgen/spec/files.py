"""Specs in files: TOML, JSON or Python."""

import re
import runpy
from os import PathLike
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

from catgen.base.errors import InputError, SpecError
from catgen.spec.base import spec_error
from catgen.spec.schema import ForEditors
from catgen.spec.spec import Spec
from catgen.spec.syntax import parse_json, parse_toml

MAX_BYTES = 1 << 20
_PARSERS = {".toml": parse_toml, ".json": parse_json}
_SOURCES = (".asc", ".cpp", ".cc", ".h", ".hpp")
_TOP_KEY = "(name|arch|shapes?|count|batch_invariant|library)"
_BELOW_A_TABLE = re.compile(rf"^(?:inputs|values|outputs)\.{_TOP_KEY}[:,]|unknown key '{_TOP_KEY}'", re.MULTILINE)


def load(path: str | PathLike[str]) -> Spec:
    """Read a spec. A .py file is run, and must define `spec`."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in (*_PARSERS, ".py"):
        advice = ". Give a project's folder, or your own program to `catgen run`" if suffix in _SOURCES else ""
        raise InputError(f"{path}: a spec is a .toml, .json or .py file{advice}")
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise SpecError(f"the file is too large; the limit is {MAX_BYTES} bytes")
        return Spec.model_validate(_run_python(path) if suffix == ".py" else _PARSERS[suffix](content))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SpecError(f"{path}: the file is not UTF-8; save it in that encoding") from None
    except RecursionError:
        raise SpecError(f"{path}: its brackets nest too deep") from None
    except (SpecError, ValueError) as error:
        faults = str(spec_error(error) if isinstance(error, ValidationError) else error)
        if suffix == ".toml" and (key := _BELOW_A_TABLE.search(faults)):
            faults += f"\nIf `{key[1] or key[2]}` is meant for the whole spec, move it above the first [table]."
        raise SpecError(f"{path}: {faults}") from None


def as_spec(target: Spec | str | PathLike[str]) -> Spec:
    return target if isinstance(target, Spec) else load(target)


def dump(spec: Spec) -> str:
    """The spec as TOML, without the fields that have their defaults."""
    fields = spec.model_dump(mode="json", exclude_defaults=True)
    return tomli_w.dumps({"name": spec.name, "arch": spec.arch} | fields)


def json_schema() -> dict[str, Any]:
    """The schema of a TOML or JSON spec. It knows each field, but not the rules between fields."""
    return Spec.model_json_schema(schema_generator=ForEditors)


def _run_python(path: Path) -> object:
    try:
        names = runpy.run_path(str(path))
    except SpecError:
        raise
    except (Exception, SystemExit) as error:
        raise SpecError(f"running it raised {type(error).__name__}: {error}") from error
    if "spec" not in names:
        raise SpecError("the file must define `spec`")
    return names["spec"]

"""Checks what callers pass to the package's functions. An argument's name means the same in all of them."""

import functools
import inspect
import os
from collections.abc import Callable, Iterable
from numbers import Integral
from pathlib import Path
from typing import Any

from catgen.base.errors import InputError


def _wrong(name: str, expected: str, value: object) -> InputError:
    return InputError(f"{name} must be {expected}, not {value!r:.60}")


def _path(name: str, value: object, expected: str = "a path") -> Path:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str) or "\0" in text:
        raise _wrong(name, expected, value)
    return Path(text)


def _checkout(name: str, value: object) -> Path | None:
    return None if isinstance(value, str) and not value else _path(name, value)  # as an unset CATLASS_HOME is


def _spec(name: str, value: object) -> object:
    from catgen.spec import Spec

    if not isinstance(value, Spec):
        raise _wrong(name, "a Spec", value)
    return value


def _spec_or_path(name: str, value: object) -> object:
    from catgen.spec import Spec

    return value if isinstance(value, Spec) else _path(name, value, "a Spec or a path")


def _targets(name: str, value: object) -> object:
    if isinstance(value, os.PathLike) or hasattr(value, "program") or (targets := _items(value)) is None:
        raise _wrong(name, "a list of specs or paths", value)
    return [_spec_or_path(name, target) for target in targets]


def _whole_number(name: str, value: object) -> int:
    if not isinstance(value, Integral):
        raise _wrong(name, "one whole number", value)
    return int(value)


def _amount(name: str, value: object) -> int:
    if (amount := _whole_number(name, value)) < 0:
        raise _wrong(name, "0 or more", value)
    return amount


def _text(name: str, value: object) -> str | None:
    if not isinstance(value, str | None):
        raise _wrong(name, "text", value)
    return value


def _function(name: str, value: object) -> object:
    if not callable(value):
        raise _wrong(name, "a function", value)
    return value


def _items(value: Any) -> list[object] | None:
    """Those of a list, an array or the like. An array of no dimensions only claims to have any."""
    has_items = isinstance(value, Iterable) and not isinstance(value, str | bytes) and getattr(value, "ndim", True)
    return list(value) if has_items else None


def _shape(name: str, value: object) -> object:
    from catgen.spec import parse_shape

    try:
        return parse_shape(_items(value) or value)
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None


def _shapes(name: str, value: object) -> object:
    if (shapes := _items(value)) is None:
        raise _wrong(name, "a list of shapes", value)
    return [_shape(name, shape) for shape in shapes]


def _amounts(name: str, value: object) -> list[int]:
    if not (items := _items(value)):
        raise _wrong(name, "a list of whole numbers", value)
    return [_amount(name, item) for item in items]


_CHECKS: dict[str, Callable[[str, Any], object]] = {
    **dict.fromkeys(("spec", "target"), _spec_or_path),
    **dict.fromkeys(("path", "directory", "checkout", "journal"), _path),
    **dict.fromkeys(("cores", "count", "candidates", "jobs"), _amount),
    **dict.fromkeys(("chip", "scheduler", "op"), _text),
    "targets": _targets,
    "catlass": _checkout,
    "cube_math_type": _whole_number,
    "group_sizes": _amounts,
    "progress": _function,
    "shape": _shape,
    "shapes": _shapes,
}


def checked(export: Any) -> Any:
    """The function, raising InputError for an argument of the wrong kind. Anything else comes back as it is."""
    if not inspect.isfunction(export) or _CHECKS.keys().isdisjoint(inspect.signature(export).parameters):
        return export
    signature = inspect.signature(export)

    @functools.wraps(export)
    def call(*positional: object, **named: object) -> object:
        bound = signature.bind(*positional, **named)
        for name, value in bound.arguments.items():
            parameter = signature.parameters[name]
            check = _spec if getattr(parameter.annotation, "__name__", "") == "Spec" else _CHECKS.get(name)
            if check and value is not parameter.default:
                bound.arguments[name] = check(name, value)
        return export(*bound.args, **bound.kwargs)

    call.__module__ = "catgen"  # where pickle finds it
    return call

"""Checks Python's values against a kernel's parameters, and puts them into the slots of a launch."""

import itertools
import math
import numbers
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import ml_dtypes
import numpy as np

from catgen.base.errors import InputError
from catgen.base.suggest import did_you_mean
from catgen.emulator.arguments import Alias, Argument, In
from catgen.emulator.native.objects import Exported
from catgen.emulator.native.parameters import Declared

_MOST_STRUCT_BYTES = 32 << 10
_ANY_ARRAY = ("void", "uint8", "int8")  # as GM_ADDR is
_WORKSPACE = re.compile(r"(?i:work|scratch|te?mp|(?<![a-z])ws)|Ws")  # where storing padding is normal


def launch_arguments(kernel: Exported, positional: Sequence[object], named: Mapping[str, object]) -> list[Argument]:
    """One for each slot. Raises InputError."""
    given = _bound(kernel, positional, named)
    arguments: list[Argument] = []
    for parameter in kernel.parameters:
        arguments += _slots(f"{kernel.title}'s {parameter.name}", parameter, given[parameter.name], arguments)
    return arguments


def _bound(kernel: Exported, positional: Sequence[object], named: Mapping[str, object]) -> dict[str, object]:
    names = [parameter.name for parameter in kernel.parameters]
    takes = f"{kernel.title} takes {len(names)} arguments ({', '.join(names)})"
    given = dict(zip(names, positional, strict=False))
    if len(positional) > len(names):
        raise InputError(f"{takes}, and is given {len(positional)}")
    for name in named:
        if name in given or name not in names:
            raise InputError(
                f"{takes}, and is given {name}" + (" twice" if name in given else did_you_mean(name, names))
            )
    if missing := [name for name in names if name not in given and name not in named]:
        raise InputError(f"{takes}, and lacks {', '.join(missing)}")
    return given | dict(named)


def _slots(label: str, parameter: Declared, value: object, earlier: Sequence[Argument]) -> Iterator[Argument]:
    if isinstance(value, np.void | np.ndarray) and value.dtype.names:
        _check_layout(label, parameter, value.dtype)
    if parameter.is_pointer:
        yield 0 if value is None else _array(label, parameter, value, earlier)
        return
    data = _number(label, parameter.type, value) if parameter.is_number else _struct(label, parameter, value)
    if parameter.in_memory:
        yield data
    else:
        yield from (int.from_bytes(data[at : at + 8], "little") for at in itertools.islice((0, 8), parameter.slots))


def _check_layout(label: str, parameter: Declared, dtype: np.dtype[Any]) -> None:
    """A structured value of the right size could still put its numbers into the wrong members."""
    for name, offset, given in _fields(dtype, "", 0):
        is_bytes = given.itemsize == 1 or given.name.startswith(("void", "bytes"))
        for member, place, kind in parameter.members:
            has = f"{label} is a {parameter.type}, with the {kind} {member} at byte {place}"
            if member == name and place != offset:
                raise InputError(f"{has}, and is given it at byte {offset}. `align=True` pads a dtype as C++ does")
            differs = given.name.removeprefix("u") != kind.removeprefix("u") or not given.isnative
            holds_bits = kind == "bfloat16" and given.name == "uint16"
            if place == offset and differs and not is_bytes and not holds_bits:
                raise InputError(f"{has}, and is given the {given} {name} there")


def _fields(dtype: np.dtype[Any], path: str, offset: int) -> Iterator[tuple[str, int, np.dtype[Any]]]:
    if not (fields := dtype.base.fields):
        yield path, offset, dtype.base
    for name, (inner, start, *_) in (fields or {}).items():
        yield from _fields(inner, f"{path}.{name}".strip("."), offset + start)


def _array(label: str, parameter: Declared, value: object, earlier: Sequence[Argument]) -> In | Alias:
    if isinstance(value, bytes | np.void):  # such as a tiling struct in GM
        value = np.frombuffer(value if isinstance(value, bytes) else value.tobytes(), np.uint8)
        return In(parameter.name, value, is_returned=True)
    if not isinstance(value, np.ndarray) or value.dtype.hasobject:
        raise InputError(f"{label} is a pointer, and takes a NumPy array, bytes or None, not {value!r:.60}")
    if not value.dtype.isnative:
        raise InputError(f"{label} is big-endian, and the device is not")
    if parameter.is_number and parameter.type not in (*_ANY_ARRAY, value.dtype.name):
        raise InputError(f"{label} points to {parameter.type}, and is given an array of {value.dtype.name}")
    for slot, other in enumerate(earlier):
        if isinstance(other, In) and value.size:
            offset = value.ctypes.data - other.array.ctypes.data
            are_dense = other.array.flags.c_contiguous and value.flags.c_contiguous
            if value is other.array or (are_dense and 0 <= offset <= other.array.nbytes - value.nbytes):
                return Alias(slot, offset)
    return In(parameter.name, value, is_returned=True, is_result=not _WORKSPACE.search(parameter.name))


def _number(label: str, name: str, value: Any) -> bytes:
    dtype = np.dtype(ml_dtypes.bfloat16 if name == "bfloat16" else name)
    if "float" in name:
        if not isinstance(value, numbers.Real | ml_dtypes.bfloat16):
            raise InputError(f"{label} is {name}, and takes a number, not {value!r:.60}")
        with np.errstate(over="ignore"):
            overflows = math.isfinite(value) and not np.isfinite(np.array(value, dtype))
        if overflows:
            raise InputError(f"{label} is {name}, which cannot hold {value!r:.60}")
    elif not isinstance(value, numbers.Integral | np.bool_):
        raise InputError(f"{label} is {name}, and takes a whole number, not {value!r:.60}")
    elif int(value) not in ((0, 1) if name == "bool" else range(np.iinfo(dtype).min, np.iinfo(dtype).max + 1)):
        raise InputError(f"{label} is {name}, which cannot hold {value!r:.60}")
    elif dtype.kind == "i":
        dtype = np.dtype(np.int64)
    return np.array(value, dtype).tobytes()


def _struct(label: str, parameter: Declared, value: object) -> bytes:
    if isinstance(value, np.void | np.ndarray) and value.dtype.names and not value.dtype.hasobject:
        value = value.tobytes()
    if not isinstance(value, bytes | bytearray):
        raise InputError(f"{label} is a {parameter.type}, and takes bytes or a structured value, not {value!r:.60}")
    if len(value) != parameter.size and (value or parameter.slots):
        raise InputError(f"{label} is a {parameter.type} of {parameter.size} bytes, and is given {len(value)}")
    if len(value) > _MOST_STRUCT_BYTES:
        raise InputError(f"{label} has {len(value)} bytes; the limit is {_MOST_STRUCT_BYTES}")
    return bytes(value)

"""The parameters that a kernel declares, from debug information that has types."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from catgen.emulator.native.ir import Function, Module

_INTEGERS = {"DW_ATE_signed": "int", "DW_ATE_signed_char": "int", "DW_ATE_unsigned": "uint", "DW_ATE_UTF": "uint"}
_KINDS = _INTEGERS | {"DW_ATE_unsigned_char": "uint", "DW_ATE_float": "float"}


class Declared(NamedTuple):
    """A parameter, as the source has it."""

    name: str
    is_pointer: bool
    type: str  # of the value or of what it points to: NumPy's name, or else the struct's
    is_number: bool
    size: int
    slots: int  # that it takes in a launch. One that is `in_memory` has its address there.
    in_memory: bool
    members: Sequence[tuple[str, int, str]]  # a struct's numbers: their dotted names, offsets and NumPy types


def declared_parameters(module: Module, kernel: Function) -> list[Declared]:
    records = module.items(kernel.subprogram, "retainedNodes")
    variables = {int(module.field(record, "arg")): record for record in records if module.field(record, "arg")}
    passed, found = list(kernel.parameters), []
    for number, record in sorted(variables.items()):
        name, own = module.field(record, "name"), _underlying(module, module.field(record, "type"))
        is_pointer = module.field(own, "tag") == "DW_TAG_pointer_type"
        value = _underlying(module, module.field(own, "baseType")) if is_pointer else own
        kind, is_number = _named(module, value)
        size = int(module.field(own, "size") or 0) // 8
        # A small struct comes in up to two registers, and an empty one in none.
        in_memory = bool(passed) and "byval(" in passed[0].declaration
        if is_pointer or (module.field(own, "tag") != "DW_TAG_structure_type" and is_number):
            slots, in_memory = 1, False
        elif size == 1 and not _has_data(module, own):
            slots, in_memory = 0, False
        else:
            slots = 2 if passed[0].name.endswith(".coerce0") else 1
        del passed[:slots]
        name, members = name or f"argument {number}", [] if is_number else list(_members(module, value, "", 0))
        found.append(Declared(name, is_pointer, kind, is_number, size, slots, in_memory, members))
    return found


def _underlying(module: Module, record: str) -> str:
    while re.search("typedef|const|volatile|restrict|enumeration", module.field(record, "tag")):
        record = module.field(record, "baseType")
    return record


def _named(module: Module, record: str) -> tuple[str, bool]:
    name, encoding = module.field(record, "name"), module.field(record, "encoding")
    if encoding in _KINDS:
        return f"{_KINDS[encoding]}{module.field(record, 'size')}", True
    if name in ("bool", "bfloat16_t"):
        return name.removesuffix("_t"), True
    return name or "void", False


def _members(module: Module, record: str, path: str, offset: int) -> Iterator[tuple[str, int, str]]:
    """An array stands for its first element. A union or a bit-field has no one type, and is left out."""
    while module.field(record, "tag") == "DW_TAG_array_type":
        record = _underlying(module, module.field(record, "baseType"))
    kind, is_number = _named(module, record)
    if is_number:
        yield path, offset, kind
    elif _is_class(module, record):
        for member, inner in _data_members(module, record):
            if "DIFlagBitField" not in module.records[member]:
                name = f"{path}.{module.field(member, 'name')}".strip(".")
                yield from _members(module, inner, name, offset + int(module.field(member, "offset") or 0) // 8)


def _has_data(module: Module, record: str) -> bool:
    return any(not _is_class(module, inner) or _has_data(module, inner) for _, inner in _data_members(module, record))


def _is_class(module: Module, record: str) -> bool:
    return module.field(record, "tag") in ("DW_TAG_structure_type", "DW_TAG_class_type")


def _data_members(module: Module, record: str) -> Iterator[tuple[str, str]]:
    """Bases too. Each comes with its type."""
    for member in module.items(record, "elements"):
        is_data = module.field(member, "tag") in ("DW_TAG_member", "DW_TAG_inheritance")
        if is_data and "DIFlagStaticMember" not in module.records[member]:
            yield member, _underlying(module, module.field(member, "baseType"))

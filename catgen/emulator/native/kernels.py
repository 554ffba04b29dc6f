"""A source's kernels: which cores each runs on, and the parameters that it declares."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from catgen.emulator.native.ir import Function, Module
from catgen.emulator.native.passes import CORES, Side
from catgen.emulator.rewrite import TASK_TYPES, KernelType

_CUBE_ENTRY = re.compile(r"_ZN6catemu\d+(mmad|fixpipe|load2d|load3d|copyNdToNz|matmul)")
_INTEGERS = {"DW_ATE_signed": "int", "DW_ATE_signed_char": "int", "DW_ATE_unsigned": "uint", "DW_ATE_UTF": "uint"}
_KINDS = _INTEGERS | {"DW_ATE_unsigned_char": "uint", "DW_ATE_float": "float"}


class Kernel(NamedTuple):
    symbol: str
    title: str
    type: KernelType  # (0, 0) if it states none and uses the cube, and so is a mixed one
    schedule_mode: int

    def runs_on(self, core: Side) -> bool:
        return self.type == (0, 0) or self.type[CORES.index(core)] > 0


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


def kernels_in(devices: Mapping[Side, Module]) -> list[Kernel]:
    found: dict[str, Kernel] = {}
    for module in (devices[core] for core in CORES):
        for function in module.kernels:
            if function.name not in found:
                mode = module.annotations[function.name].get("schedule", [0])[0]
                title = module.qualified_title(function)
                found[function.name] = Kernel(function.name, title, _type(module, function), mode)
    return list(found.values())


def declared_parameters(module: Module, kernel: Function) -> list[Declared]:
    """From debug information that has types."""
    records = re.findall(r"!\d+", module.records.get(module.field(kernel.subprogram, "retainedNodes"), ""))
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


def stated_type(module: Module, kernel: Function) -> KernelType | None:
    if stated := module.annotations[kernel.name].get("cores"):
        return stated[0], stated[1]
    reached = module.reached([kernel.name])
    words = [module.string(name) for name in reached if "llvm.metadata" in module.variables.get(name, "")]
    tasks = (word.removeprefix(f"{whose}task KERNEL_TYPE_") for whose in ("key's ", "") for word in words)
    return next((TASK_TYPES[task] for task in tasks if task in TASK_TYPES), None)


def uses_cube(module: Module, function: Function) -> bool:
    return any(map(_CUBE_ENTRY.match, module.reached([function.name])))


def _type(module: Module, kernel: Function) -> KernelType:
    return stated_type(module, kernel) or ((0, 0) if uses_cube(module, kernel) else (0, 1))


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
    elif module.field(record, "tag") in ("DW_TAG_structure_type", "DW_TAG_class_type"):
        for member in re.findall(r"!\d+", module.records.get(module.field(record, "elements"), "")):
            is_data = module.field(member, "tag") in ("DW_TAG_member", "DW_TAG_inheritance")
            if is_data and not re.search("DIFlag(StaticMember|BitField)", module.records[member]):
                inner = _underlying(module, module.field(member, "baseType"))
                name = f"{path}.{module.field(member, 'name')}".strip(".")
                yield from _members(module, inner, name, offset + int(module.field(member, "offset") or 0) // 8)


def _has_data(module: Module, record: str) -> bool:
    def holds_data(member: str) -> bool:
        if module.field(member, "tag") not in ("DW_TAG_member", "DW_TAG_inheritance"):
            return False
        inner = _underlying(module, module.field(member, "baseType"))
        is_class = module.field(inner, "tag") in ("DW_TAG_structure_type", "DW_TAG_class_type")
        return "DIFlagStaticMember" not in module.records[member] and (not is_class or _has_data(module, inner))

    return any(map(holds_data, re.findall(r"!\d+", module.records.get(module.field(record, "elements"), ""))))

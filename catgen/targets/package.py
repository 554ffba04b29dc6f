"""The files of a PyTorch package, but for the projects inside it."""

import keyword
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from catgen.base.errors import InputError
from catgen.ir.axes import BATCHES, Axis, M
from catgen.ir.printer import formulas
from catgen.ir.signature import Argument, Field, Signature
from catgen.ir.tensors import Role, Tensor
from catgen.kernels.variants import Variants
from catgen.resources import CATLASS_WHEEL, TEMPLATES, pinned_versions
from catgen.spec import Spec
from catgen.targets.project import carried_headers
from catgen.targets.templates import render

_TAKEN_PACKAGES = ("aten", "prim", "prims", "c10d", "npu", "torch", "torch_npu", "numpy", "catgen", "catlass", "csrc")
_TAKEN_BY_TORCH_OPS = ("name", "load_library", "loaded_libraries", "import_module", "higher_order", "profiler")
_IN_SCHEMA = {"GM_ADDR": "Tensor", "float": "float", "double": "float"}


def render_package(name: str, specs: Sequence[Spec]) -> dict[str, str]:
    _check_names(name, specs)
    has_stand_ins = any(plan.upstream for spec in specs for plan in Variants(spec).plans)
    ops = [_op(name, spec.signature) for spec in specs]
    context = {
        "package": name,
        "arch": specs[0].schedule.arch,
        "ops": ops,
        "catlass_wheel": f"{CATLASS_WHEEL}=={pinned_versions()[CATLASS_WHEEL]}",
        "has_stand_ins": has_stand_ins,
    }
    paths = (
        f"{name}/__init__.py",
        "pyproject.toml",
        "CMakeLists.txt",
        "README.md",
        "csrc/entries.h",
        "csrc/torch_ops.cpp",
    )
    files = {path: render(f"package/{path.rpartition('/')[2]}.j2", context) for path in paths}
    files |= {f"csrc/{op['name']}_kernel.cpp": render("package/kernel.cpp.j2", {"op": op}) for op in ops}
    files |= _copied("package", "*.py", "") | _copied("package/module", "*.py", f"{name}/")
    return files | _copied("package/csrc", "*", "csrc/") | (_stand_ins() if has_stand_ins else {})


def _check_names(name: str, specs: Sequence[Spec]) -> None:
    if not re.fullmatch(r"[A-Za-z]([A-Za-z0-9_]{0,62}[A-Za-z0-9])?", name) or keyword.iskeyword(name):
        raise InputError(f"--name: Python cannot import {name!r:.60}; use up to 64 letters, digits and _, as in my_ops")
    if name in (*sys.stdlib_module_names, *_TAKEN_PACKAGES, *_TAKEN_BY_TORCH_OPS):
        raise InputError(f'--name: "{name}" is taken by Python, PyTorch or catgen; choose another')
    if not specs:
        raise InputError("a package needs at least one spec")
    for index, spec in enumerate(specs):
        if not spec.name.isidentifier() or keyword.iskeyword(spec.name) or spec.name in _TAKEN_BY_TORCH_OPS:
            raise InputError(f"torch.ops.{name}.{spec.name} cannot name an op; give the spec another name")
        if spec.name.lower() in (other.name.lower() for other in specs[:index]):
            raise InputError(f'two specs are named "{spec.name}", and each op needs a name of its own')
        if spec.arch != specs[0].arch:
            raise InputError(
                f"{specs[0].name} is for {specs[0].arch}, and {spec.name} for {spec.arch}; make a package for each chip"
            )
        if {"self", "input"} <= {tensor.name for tensor in spec.signature.given}:
            raise InputError(f'{spec.name}: torch.compile takes "self" and "input" for one argument; rename either')
        for tensor in spec.signature.given:
            if keyword.iskeyword(tensor.name):
                raise InputError(f'{spec.name}: "{tensor.name}" is a word of Python, and cannot name an argument')


def _copied(folder: str, pattern: str, prefix: str) -> dict[str, str]:
    paths = sorted((TEMPLATES / folder).glob(pattern))
    return {
        prefix + path.relative_to(TEMPLATES / folder).as_posix(): path.read_text(encoding="utf-8") for path in paths
    }


def _stand_ins() -> dict[str, str]:
    """CATLASS's wheel lacks its kernel layer. These put catgen's in its place, as they do in the emulator."""
    files = _copied("stand_ins", "**/*.hpp", "csrc/stand_ins/")
    used = carried_headers(re.sub(r"(\.\./)+device/", "", text) for text in files.values())
    return files | {f"csrc/device/{path}": text for path, text in used.items()}


def _op(package: str, signature: Signature) -> dict[str, Any]:
    program, outputs = signature.program, signature.of(Role.OUTPUT)
    folded = BATCHES if BATCHES in signature.axes else M
    return {
        "name": program.name,
        "program": program,
        "signature": signature,
        "formulas": formulas(program.written),
        "symbol": f"catgen_op_{len(package)}{package}_{program.name}",
        "about": {argument.tensor.name: _about(argument.tensor, folded) for argument in signature.arguments},
        "fields": signature.fields,
        "names": {argument.field: argument.tensor.name for argument in signature.arguments},
        "launch_schema": _launch_schema(signature.fields, [output.field for output in outputs]),
        "given": [_argument(signature, argument) for argument in signature.arguments if argument not in outputs],
        "outputs": [_argument(signature, output) for output in outputs],
        "settings": {
            "folded": folded.name,
            "multiples": tuple((axis.name, of, why) for of, why, axis in program.multiples),
            "page_size": program.attention and program.attention.page_size,
            "has_groups": bool(program.groups),
        },
    }


def _launch_schema(fields: Sequence[Field], outputs: Sequence[str]) -> str:
    def parameter(field: Field) -> str:
        kind = f"Tensor(o{outputs.index(field.name)}!)" if field.name in outputs else _IN_SCHEMA.get(field.cpp, "int")
        return f"{kind} f_{field.name}"

    return ", ".join(map(parameter, fields))


def _in_items(tensor: Tensor) -> list[Axis]:
    """To torch, two nibbles are one uint8."""
    axes = list(tensor.axes)
    if tensor.dtype.bits == 4:
        line = -2 if tensor.layout == "column_major" else -1
        axes[line] = axes[line].halved
    return axes


def _about(tensor: Tensor, folded: Axis) -> str:
    if tensor.is_number:
        return "a float" if tensor.dtype.is_float else "an int"
    axes = ", ".join("..." if axis == folded else str(axis) for axis in _in_items(tensor))
    kind = (
        f"uint8 ({axes}), two {tensor.dtype.name} to a byte"
        if tensor.dtype.bits == 4
        else f"{tensor.dtype.name} ({axes})"
    )
    return kind + {"column_major": ", best column-major", "zN": ", best from `pack`"}.get(tensor.layout, "")


def _argument(signature: Signature, argument: Argument) -> str:
    """As templates/package/module/_signature.py has it."""
    tensor, axes = argument.tensor, _in_items(argument.tensor)
    has_nibbles = tensor.dtype.bits == 4
    maxima = (
        it.name for it in signature.program.graph.unreduced.outputs if it.reduction == "max" and M not in it.shape
    )
    keys = {
        "layout": argument.layout != "dense" and argument.layout,
        "pitch": argument.pitch,
        "stride": argument.stride,
        "strip": tensor.strip // (1 + has_nibbles),
        "nibbles": has_nibbles and tensor.dtype.name,
        "is_table": tensor in signature.program.tables,
        "is_column_max": tensor.role is Role.OUTPUT and tensor.name in maxima,
    }
    names = tensor.name, argument.field, "uint8" if has_nibbles else tensor.dtype.name
    parts = [*map(repr, names), f"({''.join(f'{_axis(axis)}, ' for axis in axes).rstrip()})"]
    return f"Argument({', '.join([*parts, *(f'{key}={value!r}' for key, value in keys.items() if value)])})"


def _axis(axis: Axis) -> str:
    if axis.fixed:
        return f"Axis(fixed={axis.fixed})"
    whole = replace(axis, divisor=1, rounds_up=False)
    return f"Axis({axis.name!r})" if axis == whole else f"Axis({axis.name!r}, {axis.divisor}, {axis.rounds_up})"

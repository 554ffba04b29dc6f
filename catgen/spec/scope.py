"""The names that a spec's formulas may use and make, and the limits on them. They hold for every kind of kernel."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from catgen.base.errors import SpecError
from catgen.ir.graph import Node, const, load, ordered
from catgen.ir.tensors import Tensor
from catgen.spec.parser import parse

if TYPE_CHECKING:
    from catgen.spec.spec import Spec

MAX_OPS = 2000
MAX_TENSORS = 64
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")


def known_names(spec: "Spec", tensors: Iterable[Tensor]) -> dict[str, Node]:
    """`inf`, the tensors and the spec's values. A later name hides an earlier one."""
    names = {"inf": const(float("inf"))} | {tensor.name: _read(tensor) for tensor in tensors}
    for name, text in spec.values.items():
        names[name] = parse(text, names, f"values.{name}")
    return names


def check_names(
    spec: "Spec", arguments: Mapping[str, str], derived: Mapping[str, str], may_be_stored: Collection[str] = ()
) -> None:
    """An output can have the name of something `derived` only if that `may_be_stored`."""
    if not spec.outputs:
        raise SpecError("outputs: a kernel needs at least one output")
    if (count := len(spec.inputs) + len(spec.outputs)) > MAX_TENSORS:
        raise SpecError(f"inputs: there are {count} inputs and outputs; the limit is {MAX_TENSORS}")
    declared = dict.fromkeys(spec.inputs, "an input")
    for table, names, taken in (
        ("inputs", spec.inputs, {**arguments, **derived}),
        ("values", spec.values, {**derived, **declared}),
        ("outputs", spec.outputs, {**arguments, **derived, **declared}),
    ):
        for name in names:
            if not _NAME.fullmatch(name):
                raise SpecError(
                    f"{table}: {name!r:.80} is not a name: use a letter, then up to 63 letters, digits or _"
                )
            if name in taken and not (table == "outputs" and name in may_be_stored):
                raise SpecError(f'{table}.{name}: "{name}" is already {taken[name]}; choose another name')


def check_ops(roots: Sequence[Node]) -> None:
    if (count := sum(bool(node.args) for node in ordered(roots))) > MAX_OPS:
        raise SpecError(f"outputs: the epilogue has {count} ops; the limit is {MAX_OPS}")


def _read(tensor: Tensor) -> Node:
    node = load(tensor)
    # A short float that is a scalar arrives as a float32, so its declared type is a rounding.
    return Node("cast", (node,), tensor.dtype) if tensor.dtype.is_float and node.dtype != tensor.dtype else node

"""The epilogue's part of a spec, and the graph that it describes."""

import re
from collections.abc import Callable, Mapping
from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, Field, WrapValidator

from catgen.dtypes import ALIASES, DTYPES, DType, dtype_named
from catgen.errors import SpecError
from catgen.graph.ir import ACC, Graph, Node, Shape, Tensor, load, ordered
from catgen.graph.parser import parse
from catgen.ops import COMPARISONS, OPS, REDUCTIONS
from catgen.spec.base import Model
from catgen.spec.front_ends import is_python
from catgen.spec.schema import Spelled

MAX_OPS = 2000
MAX_TENSORS = 64
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")
_OPERANDS = ("a", "b", "group_sizes")


def _lowercase(word: object) -> object:
    return word.strip().lower() if isinstance(word, str) else word


def _keep_python(expr: object, as_text: Callable[[object], str]) -> object:
    """A function or a visitor tree stays as it is until the spec that holds it turns it into text."""
    return expr if is_python(expr) else as_text(expr)


_AnyCase = BeforeValidator(_lowercase)
_DTYPE_SPELLINGS = Spelled(DTYPES, [rf"(.*\.)?({'|'.join(ALIASES).replace('_', '')})"])
DTypeName = Annotated[str, BeforeValidator(lambda name: dtype_named(name).name), _DTYPE_SPELLINGS]
Workspace = Literal["gm", "ub"]
Visitor = Literal["auto", "tree", "topological"]


class Input(Model):
    """Something that the epilogue reads besides `acc`."""

    dtype: DTypeName = Field(description="The type of its elements")
    shape: Annotated[Shape, _AnyCase, Spelled(get_args(Shape))] = Field(
        "mn", description="A matrix (mn), a value for each column (n) or row (m), or a launch argument (scalar)"
    )
    per_group: bool = Field(False, description='In a grouped kernel, an "n" input has a row for each group')
    per_batch: bool | None = Field(
        None, description='In a batched kernel, whether each batch has its own array. Unset, only an "mn" input has'
    )


class Output(Model):
    """Something that the epilogue writes."""

    dtype: DTypeName = Field(description="The type that it is rounded to and stored as")
    expr: Annotated[str, WrapValidator(_keep_python)] = Field(ACC, description="An expression, or a Python function")
    per_group: bool = Field(False, description="In a grouped kernel, col_sum or col_max gives a row for each group")


class BlockEpilogue(Model):
    """How the epilogue runs on the vector cores. A field that is left unset is chosen by the plan."""

    workspace: Annotated[Workspace, _AnyCase, Spelled(get_args(Workspace))] | None = Field(
        None, description="Where the cube core hands the product over"
    )
    visitor: Annotated[Visitor, _AnyCase, Spelled(get_args(Visitor))] = Field(
        "auto", description="Which of CATLASS's visitors holds the graph"
    )
    vf_fusion: bool | None = Field(None, description="Compute the whole epilogue in registers, in one vector function")
    compute_length: int | None = Field(None, gt=0, multiple_of=64, description="Elements in one pass through UB")


def build_graph(
    inputs: Mapping[str, Input], values: Mapping[str, str], outputs: Mapping[str, Output], acc: DType, kind: str
) -> Graph:
    """The graph as the user wrote it, for a kernel of the given kind."""
    _check_names(inputs, values, outputs)
    accumulator = Tensor(ACC, acc, indexed=kind == "batched")
    tensors = tuple(_input_tensor(name, item, kind) for name, item in inputs.items())
    names = {tensor.name: _read(tensor) for tensor in (accumulator, *tensors)}
    for name, text in values.items():
        names[name] = parse(text, names, f"values.{name}")
    roots = {name: parse(item.expr, names, f"outputs.{name}.expr") for name, item in outputs.items()}
    if (count := sum(bool(node.args) for node in ordered(list(roots.values())))) > MAX_OPS:
        raise SpecError(f"outputs: the epilogue has {count} ops; the limit is {MAX_OPS}")
    stored = tuple(_output_tensor(name, outputs[name], root, kind) for name, root in roots.items())
    results = (root.args[0] if tensor.reduction else root for tensor, root in zip(stored, roots.values(), strict=True))
    return Graph(accumulator, tensors, stored, tuple(results))


def _check_names(inputs: Mapping[str, Input], values: Mapping[str, str], outputs: Mapping[str, Output]) -> None:
    if not outputs:
        raise SpecError("outputs: a kernel needs at least one output")
    if (count := len(inputs) + len(outputs)) > MAX_TENSORS:
        raise SpecError(f"inputs: there are {count} inputs and outputs; the limit is {MAX_TENSORS}")
    operands = dict.fromkeys(_OPERANDS, "an argument of the kernel")
    read = {ACC: "the product A x B"}
    declared = dict.fromkeys(inputs, "an input")
    for table, names, taken in (
        ("inputs", inputs, operands | read),
        ("values", values, read | declared),
        ("outputs", outputs, operands | read | declared),
    ):
        for name in names:
            if not _NAME.fullmatch(name):
                raise SpecError(
                    f"{table}: {name!r:.80} is not a name: use a letter, then up to 63 letters, digits or _"
                )
            if name in taken:
                raise SpecError(f'{table}.{name}: "{name}" is already {taken[name]}; choose another name')


def _read(tensor: Tensor) -> Node:
    node = load(tensor)
    # A short float that is a scalar arrives as a float32, so its declared type is a rounding.
    return Node("cast", (node,), tensor.dtype) if tensor.dtype.is_float and node.dtype != tensor.dtype else node


def _input_tensor(name: str, item: Input, kind: str) -> Tensor:
    if item.per_group and (kind != "grouped" or item.shape != "n"):
        raise SpecError(f'inputs.{name}.per_group: only an "n" input of a grouped kernel can differ by group')
    if item.per_batch and (kind != "batched" or item.shape == "scalar"):
        raise SpecError(f"inputs.{name}.per_batch: only an array input of a batched kernel can differ by batch")
    per_batch = (kind == "batched" and item.shape == "mn") if item.per_batch is None else item.per_batch
    return Tensor(name, DTYPES[item.dtype], item.shape, item.per_group or per_batch)


def _output_tensor(name: str, item: Output, root: Node, kind: str) -> Tensor:
    dtype, op = DTYPES[item.dtype], OPS.get(root.op)
    if op in COMPARISONS:
        raise SpecError(f"outputs.{name}.expr: a comparison cannot be stored; write where(x > y, 1, 0)")
    axis, _, reduction = root.op.partition("_") if op in REDUCTIONS else ("", "", "")
    if item.per_group and (kind != "grouped" or axis != "col"):
        raise SpecError(f"outputs.{name}.per_group: only col_sum or col_max in a grouped kernel can differ by group")
    if reduction and not dtype.is_float:
        raise SpecError(f"outputs.{name}.dtype: {root.op} is computed in float32 and cannot be stored as {dtype}")
    shapes: dict[str, Shape] = {"": "mn", "row": "m", "col": "n"}
    return Tensor(name, dtype, shapes[axis], item.per_group or kind == "batched", reduction)

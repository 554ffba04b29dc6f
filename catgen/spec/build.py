"""The program that a spec's tables describe."""

from dataclasses import replace
from typing import TYPE_CHECKING

from catgen.base.errors import SpecError
from catgen.hardware.arch import FRACTAL_ROW_BYTES
from catgen.hardware.dtypes import DTYPES, FLOAT8_E8M0FNU, FLOAT8_TYPES, INT32
from catgen.ir.axes import BATCHES, GROUPS, MX_BLOCK, K, M, N, columns_of
from catgen.ir.factors import Operand, check_pair, mx_quantised, product_of
from catgen.ir.graph import Graph, Node, downstream, ordered
from catgen.ir.ops import OPS
from catgen.ir.program import Program
from catgen.ir.rules import MAX_RUN, width
from catgen.ir.tensors import ACC, Role, Tensor
from catgen.kinds.kind import Kind
from catgen.spec.parser import parse
from catgen.spec.scope import check_names, check_ops, known_names
from catgen.spec.tensors import SHAPES, Input, Matrix, Output, Scale
from catgen.spec.widths import at_width

if TYPE_CHECKING:
    from catgen.spec.spec import Spec


def build_program(spec: "Spec") -> Program:
    kind = spec.schedule.kind
    groups = kind.groups(spec.kernel.groups == "ends")
    if spec.kernel.groups == "ends" and not groups:
        raise SpecError(f'kernel.groups: only a grouped kernel has groups, and the kind is "{kind.name}"')
    product = _product(spec, kind)
    stack = kind.stack if kind.stacks_product else None
    acc = Tensor(ACC, product.dtype, role=Role.PRODUCT, stack=stack) if product else None
    operands = (node.attr for node in ordered([product] if product else []) if node.op == "load")
    arguments = [tensor.name for tensor in (*operands, groups) if tensor]
    check_names(spec, dict.fromkeys(arguments, "an argument of the kernel"), {ACC: "the product A x B"} if acc else {})
    inputs = tuple(_input(name, item, kind) for name, item in spec.inputs.items())
    if not acc and not any(tensor.is_matrix and not tensor.repeats for tensor in inputs):
        raise SpecError('inputs: with no a and b, M and N come from an "mn" input that does not repeat; there is none')
    return Program(spec.name, _graph(spec, kind, acc, inputs), product, kind.stack, groups)


def _product(spec: "Spec", kind: Kind) -> Node | None:
    a, b = spec.a, spec.b
    if not a and not b:
        return None
    if not a or not b:
        raise SpecError(
            f"{'b' if a else 'a'}: this is required beside {'a' if a else 'b'}. A kernel with no matmul has neither"
        )
    if a.layout == "zN":
        raise SpecError('a.layout: only b, the weights, can be prepacked; use "row_major" or "column_major"')
    if a.shared and b.shared:
        raise SpecError("b.shared: a is shared too, so every batch would have the same product")
    factors = _operand("a", a, kind), _operand("b", b, kind, _strip(spec, a, b))
    check_pair(*factors)
    return product_of(*factors, spec.mmad.hf32)


def _strip(spec: "Spec", a: Matrix, b: Matrix) -> int:
    """As CANN packs weights: in 32 bytes of their own type, but nibbles on the 950 in 32 bytes of A's."""
    becomes_a = DTYPES[b.dtype].bits == 4 and spec.schedule.arch.has_registers
    return DTYPES[(a if becomes_a else b).dtype].count(FRACTAL_ROW_BYTES) if b.layout == "zN" else 0


def _operand(name: str, matrix: Matrix, kind: Kind, strip: int = 0) -> Operand:
    if matrix.shared and kind.stack != BATCHES:
        raise SpecError(f'{name}.shared: only a batched kernel shares an operand; kernel.kind is not "batched"')
    if matrix.offset and not isinstance(matrix.scale, Scale):
        raise SpecError(
            f"{name}.offset: it takes its type and block from {name}.scale, so give that a dtype and a block"
        )
    stack = kind.stack if kind.is_stacked(name, matrix.shared) else None
    shape = (M, K) if name == "a" else (K, N)
    stored = Tensor(name, DTYPES[matrix.dtype], shape, Role.OPERAND, stack, matrix.layout, strip)
    if isinstance(matrix.scale, Scale):
        return Operand.scaled(stored, DTYPES[matrix.scale.dtype], matrix.scale.block, matrix.offset)
    if matrix.scale:
        return Operand.scaled(stored, FLOAT8_E8M0FNU, (1, MX_BLOCK) if name == "a" else (MX_BLOCK, 1), False)
    return Operand(stored)


def _input(name: str, item: Input, kind: Kind) -> Tensor:
    if item.shape not in SHAPES:
        raise SpecError(f'inputs.{name}.shape: "{item.shape}" is for attention, and this spec has no [attention]')
    tensor = Tensor(name, DTYPES[item.dtype], SHAPES[item.shape], on_device=item.on_device)
    tensor = replace(tensor, period=item.period or 0, hold=item.hold or 1, wraps=item.wraps)
    if item.per_group and (kind.stack != GROUPS or M in tensor.shape or not tensor.shape):
        raise SpecError(f'inputs.{name}.per_group: only an "n" input of a grouped kernel can differ by group')
    if item.per_batch and (kind.stack != BATCHES or not tensor.shape):
        raise SpecError(f"inputs.{name}.per_batch: only an array input of a batched kernel can differ by batch")
    if item.period and not tensor.columns:
        raise SpecError(f'inputs.{name}.period: it repeats columns, and an input of shape "{item.shape}" has none')
    if item.hold and not 0 < tensor.cycle <= MAX_RUN:
        raise SpecError(f"inputs.{name}.hold: it needs a period, and period x hold can be at most {MAX_RUN}")
    if item.wraps and not tensor.is_matrix:
        raise SpecError(f'inputs.{name}.wraps: it repeats the rows of a matrix, and this shape is "{item.shape}"')
    if item.on_device and tensor.shape:
        raise SpecError(f"inputs.{name}.on_device: it is for a scalar; every array is in device memory anyway")
    is_whole = kind.stacks_product and tensor.is_matrix and not item.wraps
    per_batch = is_whole if item.per_batch is None else item.per_batch
    return replace(tensor, stack=kind.stack) if item.per_group or per_batch else tensor


def _graph(spec: "Spec", kind: Kind, acc: Tensor | None, inputs: tuple[Tensor, ...]) -> Graph:
    names = known_names(spec, (acc, *inputs) if acc else inputs)
    roots = {name: at_width(parse(item.expr, names, f"outputs.{name}.expr"), N) for name, item in spec.outputs.items()}
    check_ops(list(roots.values()))
    reduced = downstream(ordered(list(roots.values())), lambda node: OPS[node.op].reduces)
    stores: dict[Tensor, Node] = {}
    for name, root in roots.items():
        output = _output(name, spec.outputs[name], root, root in reduced, kind)
        stores |= _as_mx(spec, output, root) if spec.outputs[name].scale else {output: root}
    return Graph(acc, inputs, tuple(stores), tuple(stores.values()))


def _as_mx(spec: "Spec", output: Tensor, root: Node) -> dict[Tensor, Node]:
    name = f"{output.name}_scale"
    if output.dtype not in FLOAT8_TYPES:
        raise SpecError(f"outputs.{output.name}.dtype: an MX output is {' or '.join(map(str, FLOAT8_TYPES))}")
    if len(root.shape) < 2:
        raise SpecError(f"outputs.{output.name}.scale: only a value that differs by row and by column can be MX")
    if name in (*spec.inputs, *spec.outputs, "a_scale", "b_scale"):
        raise SpecError(f'outputs.{output.name}.scale: it makes "{name}", and that name is taken; choose another')
    stored, scales = mx_quantised(root, output.dtype)
    return {output: stored, replace(output, name=name, dtype=FLOAT8_E8M0FNU, shape=scales.shape): scales}


def _output(name: str, item: Output, root: Node, is_reduced: bool, kind: Kind) -> Tensor:
    dtype, op = DTYPES[item.dtype], OPS[root.op]
    if op.is_condition:
        raise SpecError(f"outputs.{name}.expr: a comparison cannot be stored; write where(x > y, 1, 0)")
    if item.per_group and (kind.stack != GROUPS or op.reduces != M):
        raise SpecError(f"outputs.{name}.per_group: only col_sum or col_max in a grouped kernel can differ by group")
    if root.op == "row_argmax" and dtype != INT32:
        raise SpecError(f"outputs.{name}.dtype: row_argmax gives int32, and not {dtype}")
    if (op.reduces == M and dtype.saturates) or (root.op == "row_sum" and not dtype.is_float):
        hint = "" if op.reduces == M else "; round(row_sum(x)) can"
        raise SpecError(f"outputs.{name}.dtype: {root.op} is computed in float32 and cannot be stored as {dtype}{hint}")
    is_vector = op.reduces == M or (is_reduced and not columns_of(root.shape))
    stack = kind.stack if item.per_group or kind.stacks_product else None
    return Tensor(name, dtype, root.shape if is_vector else (M, width(root.shape)), Role.OUTPUT, stack)

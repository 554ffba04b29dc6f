"""The operands of a matmul, whose value is `(stored + offset) * scale`, and which pairs of them have a product."""

import math
from dataclasses import dataclass

from catgen.base.errors import SpecError
from catgen.hardware.dtypes import (
    BFLOAT16,
    FLOAT4_E2M1FN,
    FLOAT8_E8M0FNU,
    FLOAT8_TYPES,
    FLOAT16,
    FLOAT32,
    INT4,
    INT8,
    INT32,
    DType,
)
from catgen.ir.axes import MX_BLOCK, Axis, K
from catgen.ir.graph import Node, load
from catgen.ir.tensors import Role, Tensor

K_GRAIN = 32  # of a block of scales
_ONE = Axis("", fixed=1)
_WEIGHTS = (INT8, INT4, *FLOAT8_TYPES)
# For each type of A, those of B.
_PARTNERS = {
    FLOAT16: (FLOAT16, *_WEIGHTS),
    BFLOAT16: (BFLOAT16, *_WEIGHTS),
    FLOAT32: (FLOAT32,),
    INT8: (INT8, INT4),
    **dict.fromkeys(FLOAT8_TYPES, (*FLOAT8_TYPES, FLOAT4_E2M1FN)),
    FLOAT4_E2M1FN: (FLOAT4_E2M1FN,),
}


@dataclass(frozen=True)
class Operand:
    stored: Tensor
    scale: Tensor | None = None
    offset: Tensor | None = None

    @staticmethod
    def scaled(stored: Tensor, dtype: DType, block: tuple[int, int], has_offset: bool) -> "Operand":
        shape = tuple(axis.in_blocks(edge) if edge else _ONE for axis, edge in zip(stored.shape, block, strict=True))
        # CANN's matmuls take scales that lie as their operands do.
        layout = "transposed" if stored.layout == "column_major" and all(block) else "dense"
        if dtype == FLOAT8_E8M0FNU:  # the cube reads them in pairs along K, and in the order of their operand
            is_k_first = (stored.shape[0] == K) != (stored.layout == "column_major")
            layout = "pairs_by_block" if is_k_first else "pairs_by_line"
        scale, offset = (
            Tensor(f"{stored.name}_{part}", dtype, shape, Role.SCALE, stored.stack, layout)
            for part in ("scale", "offset")
        )
        return Operand(stored, scale, offset if has_offset else None)

    @staticmethod
    def of(node: Node) -> "Operand":
        return Operand(*(part.attr for part in node.args or [node]))

    @property
    def node(self) -> Node:
        return Node("dequantise", tuple(map(load, self.tensors))) if self.scale else load(self.stored)

    @property
    def tensors(self) -> tuple[Tensor, ...]:
        return tuple(tensor for tensor in (self.stored, self.scale, self.offset) if tensor)

    @property
    def block(self) -> tuple[int, ...]:
        """The rows and columns that share a scale. 0 is the whole axis."""
        return tuple(0 if axis.fixed else axis.divisor for axis in self.scale.shape) if self.scale else (0, 0)

    @property
    def k_block(self) -> int:
        return self.block[self.stored.shape.index(K)]

    @property
    def outer_block(self) -> int:
        """Along M or N."""
        return self.block[1 - self.stored.shape.index(K)]

    @property
    def is_mx(self) -> bool:
        return self.scale is not None and self.scale.dtype == FLOAT8_E8M0FNU


def is_weight_only(a: Operand, b: Operand) -> bool:
    """Whether B is converted to A's type."""
    return a.stored.dtype.bits == 16 and b.stored.dtype.bits < 16


def product_of(a: Operand, b: Operand, hf32: bool) -> Node:
    is_whole = not (a.stored.dtype.is_float or a.scale or b.scale)
    return Node("matmul", (a.node, b.node), hf32, INT32 if is_whole else FLOAT32)


def mx_quantised(value: Node, dtype: DType) -> tuple[Node, Node]:
    """What is stored, and the scales. Each brings its block's largest element into the highest binade of `dtype`."""
    largest = value.apply("abs")
    for _ in range(MX_BLOCK.bit_length() - 1):
        largest = largest.apply("even").apply("maximum", largest.apply("odd"))
    scales = Node("cast", (largest * 2.0 ** -math.floor(math.log2(dtype.largest)),), FLOAT8_E8M0FNU)
    # The least scale is a subnormal float32, which a chip may take for zero. Its reciprocal is a normal one.
    reciprocals = (1 / scales).apply("minimum", 1 / FLOAT8_E8M0FNU.smallest_step)
    return value * reciprocals.apply("over_block"), scales


def check_pair(a: Operand, b: Operand) -> None:
    """Raises SpecError for what no chip has. Each chip's plan refuses more."""
    left, right = a.stored.dtype, b.stored.dtype
    if left not in _PARTNERS:
        raise SpecError(f"a.dtype: the cube core cannot multiply {left}; a can be {', '.join(map(str, _PARTNERS))}")
    if right not in _PARTNERS[left]:
        raise SpecError(f"b.dtype: a is {left}, so b can be {', '.join(map(str, _PARTNERS[left]))}, and not {right}")
    for operand in (a, b):
        name = operand.stored.name
        if not operand.is_mx and (a.is_mx or b.is_mx or right == FLOAT4_E2M1FN) and left.is_narrow_float:
            why = f"{right} has no other form" if right == FLOAT4_E2M1FN else "the cube scales both operands or neither"
            raise SpecError(f'{name}.scale: it must be "mx" here, because {why}')
        if operand.is_mx and not left.is_narrow_float:
            raise SpecError(
                f"{name}.scale: MX is for FP8 and FP4 on both sides, and a is {left}; give a dtype and a block"
            )
        converted = operand is b and is_weight_only(a, b)
        if operand.offset and not converted:
            raise SpecError(f"{name}.offset: only narrow weights beside a float16 or bfloat16 a can have one")
        if operand.k_block and not (converted or operand.is_mx or left in FLOAT8_TYPES):
            nearest = [0 if axis == K else edge for axis, edge in zip(operand.stored.shape, operand.block, strict=True)]
            raise SpecError(f"{name}.scale.block: with {left} x {right}, a scale must span all of K, as in {nearest}")
        if operand.k_block % K_GRAIN:
            raise SpecError(
                f"{name}.scale.block: along K it must be 0 or a multiple of {K_GRAIN}, not {operand.k_block}"
            )

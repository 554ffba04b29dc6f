"""Seeded operands that use the range of their format, with scales that differ from block to block."""

import math
from typing import Any

import numpy as np

from catgen.base.integers import cut
from catgen.hardware.dtypes import DType
from catgen.ir.axes import Sizes
from catgen.ir.factors import Operand
from catgen.ir.program import Program
from catgen.oracle.operands import CHUNK

_LEAST_SCALE = 2.0**-10  # so that float16 holds a scale as a normal number
_SMALL_SHARE = 0.25  # of the elements of a narrow float type, which are spread over all its exponents


def operand_sizes(program: Program, product: float) -> tuple[float, float]:
    """The largest magnitudes of A and of B, whose product is near `product` if their types allow."""

    def size(operand: Operand, wanted: float) -> float:
        dtype = operand.stored.dtype
        if operand.scale or dtype.is_float:
            return wanted
        is_balanced = any(other.scale or other.stored.dtype.is_float for other in program.factors)
        return dtype.largest + 1 if is_balanced else min(max(wanted, 2), dtype.largest + 1)

    a, b = program.factors
    of_a, of_b = (size(operand, math.sqrt(product)) for operand in (a, b))
    if (a.stored.dtype, bool(a.scale)) == (b.stored.dtype, bool(b.scale)):
        return of_a, of_b
    of_a = size(a, product / of_b)
    return of_a, size(b, product / of_a)


def draw_operand(
    random: np.random.Generator, operand: Operand, sizes: Sizes, size: float, rough: bool
) -> dict[str, Any]:
    """Unless it is `rough`, its scales are powers of two and its offsets whole, so that they add no tolerance."""
    stored, dtype = operand.stored, operand.stored.dtype
    reach = min(size / _LEAST_SCALE if operand.scale else size, dtype.largest + (not dtype.is_float))
    reach = max(reach, 2) if operand.scale and not dtype.is_float else reach
    reach = size if dtype.is_float and dtype.bits > 8 else reach
    arrays = {stored.name: uniform(random, stored.array_shape(sizes), -reach, reach, dtype)}
    if operand.scale:
        shape = operand.scale.array_shape(sizes)
        scales = np.ldexp(1.0, round(math.log2(size / reach)) + random.integers(-2, 2, shape))
        if rough and not operand.is_mx:
            scales *= random.uniform(0.7, 1.3, shape) * random.choice([-1, 1], shape)
        arrays[operand.scale.name] = scales.astype(operand.scale.dtype.numpy)
    if operand.offset:
        offsets = random.uniform(1, max(reach / 3, 2), shape) * random.choice([-1, 1], shape)
        arrays[operand.offset.name] = (offsets if rough else offsets.round()).astype(operand.offset.dtype.numpy)
    return arrays


def uniform(random: np.random.Generator, shape: tuple[int, ...], low: float, high: float, dtype: DType) -> Any:
    if not dtype.is_float:
        bounds = math.ceil(max(low, -dtype.largest - 1)), math.floor(min(high, dtype.largest))
        drawn = random.integers(*bounds, size=shape, dtype=f"i{dtype.size}", endpoint=True)
        return drawn.astype(dtype.numpy, copy=False)
    array = np.empty(math.prod(shape), dtype.numpy)
    for part in (array[span] for span in cut(array.size, CHUNK)):
        values = random.random(part.size, np.float32) * np.float32(high - low) + np.float32(low)
        if dtype.bits <= 8 and low == -high:
            few = int(part.size * _SMALL_SHARE)
            binades = max(round(math.log2(high / dtype.smallest_step)), 1)
            values[random.integers(0, part.size, few)] *= 0.5 ** random.integers(0, binades, few)
        part[:] = np.clip(values, -dtype.largest, dtype.largest) if dtype.saturates else values
    return array.reshape(shape)

"""Operands whose product is a chosen number, exactly and in any order of addition."""

import math
from collections.abc import Sequence

import numpy as np

from catgen.hardware.dtypes import FLOAT16, INT8, DType
from catgen.ir.factors import Operand
from catgen.ir.tensors import Tensor
from catgen.oracle.bounds import Array, step
from catgen.oracle.inputs.steering.space import FINEST, Leaf

_MOST_TERMS = 2100  # enough for int8 to pass 2 ** 25, where float32 no longer holds every whole number
_DIGIT_BITS = 8  # every float type of 16 bits or more holds them, and so does HF32
_USUAL_DIGIT = 4  # among random terms; the bound of their sum grows with the norm of the digits' row
_SCALED_GRID = 2.0**-8  # what scales bring a coarser product's steps down to


class Products:
    """One side of the matmul holds a row of digits for each value, and the other their weights."""

    def __init__(self, operands: Sequence[Operand]) -> None:
        self.operands = operands
        self._types = a, b = [operand.stored.dtype for operand in operands]
        is_scaled = any(operand.scale for operand in operands)
        self._term = min(a.largest * _weights(b)[0], b.largest * _weights(a)[0])  # the largest
        self._finest = _least(a) * _least(b)
        self.unit = min(_SCALED_GRID / self._finest, 1) if is_scaled else 1  # the scales' product

    def leaf(self, acc: Tensor) -> Leaf:
        """The values that can be reached."""
        if self._types == [FLOAT16, FLOAT16]:
            return Leaf(acc, 2.0**30, self._finest, is_sum=True)
        largest = min(self.largest(_MOST_TERMS), 2.0**60)
        return Leaf(acc, largest, max(self._finest * self.unit, FINEST), is_sum=True)

    def largest(self, terms: int) -> float:
        return terms * self._term * self.unit

    def factors(self, values: Array, in_a: bool = True, unit: float = 0) -> tuple[Array, Array]:
        """The digits, and their weights, the largest first: `digits @ weights` is `values` once it is scaled.

        `unit` is the scales' product in a case whose other terms are random.
        """
        digit, weight = self._types if in_a else self._types[::-1]
        values = values / (unit or self.unit)
        if digit == weight and digit.bits > 8:
            return _wide_factors(values, digit)
        most = digit.largest
        if unit and digit.is_float:  # the least weight would need a huge digit
            balanced = math.sqrt(np.abs(values).max()) if digit.bits <= 8 else 0
            most = min(max(balanced, _USUAL_DIGIT), most)
        return _factors(values, digit, weight, most)

    def scales(self) -> dict[str, float]:
        """One number for each array of scales or offsets."""
        scales = [operand.scale.name for operand in self.operands if operand.scale]
        offsets = [operand.offset.name for operand in self.operands if operand.offset]
        return dict.fromkeys(scales, 1.0) | dict.fromkeys(scales[-1:], self.unit) | dict.fromkeys(offsets, 0.0)


def _least(dtype: DType) -> float:
    """Of the wider types no subnormal number is used, since chips may flush those."""
    return dtype.smallest_step / (2 * dtype.epsilon) if dtype.bits > 8 else dtype.smallest_step


def _weights(dtype: DType) -> list[float]:
    if dtype == INT8:
        return [127, 1]
    top, bottom = (math.floor(math.log2(size)) for size in (min(dtype.largest, 2.0**60), max(_least(dtype), FINEST)))
    return [2.0**power for power in range(top, bottom - 1, -1)]


def _factors(values: Array, digit: DType, weight: DType, most: float) -> tuple[Array, Array]:
    """Each weight takes what the next could not hold in a digit of `most`, and the last takes all that it can."""
    columns: list[Array] = []
    weights, left, ladder = [], np.abs(values), _weights(weight)
    for size, following in zip(ladder, [*ladder[1:], 0], strict=True):
        while True:
            wanted = np.minimum(left / size, digit.largest) * (left > following * most)
            spacing = np.maximum(step(wanted, digit) * 2.0 ** max(digit.precision - _DIGIT_BITS, 0), _least(digit))
            column = wanted // spacing * spacing
            if not column.any() and (following or columns):
                break
            columns.append(column)
            weights.append(size)
            left = left - column * size
    return np.stack(columns, 1) * np.sign(values)[:, None], np.array(weights, float)


def _wide_factors(values: Array, operand: DType) -> tuple[Array, Array]:
    """In so few terms that the oracle can tell that their sum is exact."""
    # Three digits make a float32. float16's range needs three scales.
    weights = np.repeat([2.0**15, 1, 2.0**-14] if operand == FLOAT16 else [1.0], 3)
    columns, left = [], values
    for weight in weights:
        fraction, exponent = np.frexp(left / weight)
        digit = np.ldexp(np.trunc(np.ldexp(fraction, _DIGIT_BITS)), exponent - _DIGIT_BITS)
        if operand == FLOAT16:  # no subnormal digit, and no large weight where a small one will do
            digit = np.where(np.abs(digit) < (1 if weight > 1 else 2.0**-14), 0, digit)
        columns.append(digit)
        left = left - digit * weight
    digits = np.stack(columns, 1)
    used = digits.any(0) | (np.arange(len(weights)) == len(weights) - 3) * ~digits.any()
    return digits[:, used], weights[used]

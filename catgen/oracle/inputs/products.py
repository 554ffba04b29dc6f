"""Operands whose product is a chosen number, exactly and in any order of addition."""

import math

import numpy as np

from catgen.dtypes import FLOAT16, INT8, DType
from catgen.ir.tensors import Tensor
from catgen.oracle.bounds import Array
from catgen.oracle.inputs.steering.space import FINEST, Leaf

_INT8_TERMS = 2100  # enough to pass 2 ** 25, where float32 no longer holds every whole number


def acc_leaf(acc: Tensor, operand: DType) -> Leaf:
    """The values that `factors` can reach."""
    if operand == INT8:
        return Leaf(acc, largest_product(operand, _INT8_TERMS), 1, is_sum=True)
    return Leaf(acc, *((2.0**30, 2.0**-28) if operand == FLOAT16 else (2.0**60, FINEST)), is_sum=True)


def largest_product(operand: DType, terms: int) -> float:
    return terms * operand.largest**2


def factors(values: Array, operand: DType) -> tuple[Array, Array]:
    """A row of digits for each value, and their weights, the largest first: `digits @ weights` is `values`."""
    if operand == INT8:
        sizes = np.abs(values)[:, None]
        terms = np.arange(math.ceil(sizes.max() / 127**2))
        digits = np.hstack([np.clip(sizes // 127 - 127 * terms, 0, 127), sizes % 127]) * np.sign(values)[:, None]
        return digits, np.append(np.full(len(terms), 127.0), 1)
    # Three digits of 8 bits, which every float type and HF32 hold, make a float32. float16's range needs three scales.
    weights = np.repeat([2.0**15, 1, 2.0**-14] if operand == FLOAT16 else [1.0], 3)
    columns, left = [], values
    for weight in weights:
        fraction, exponent = np.frexp(left / weight)
        digit = np.ldexp(np.trunc(fraction * 256), exponent - 8)
        if operand == FLOAT16:  # no subnormal digit, and no large weight where a small one will do
            digit = np.where(np.abs(digit) < (1 if weight > 1 else 2.0**-14), 0, digit)
        columns.append(digit)
        left = left - digit * weight
    digits = np.stack(columns, 1)
    used = digits.any(0) | (np.arange(len(weights)) == len(weights) - 3) * ~digits.any()
    return digits[:, used], weights[used]

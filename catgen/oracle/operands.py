"""The values of a matmul's operands, from what is stored of them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from catgen.base.integers import cut
from catgen.hardware.dtypes import DType
from catgen.ir.factors import Operand, is_weight_only
from catgen.oracle.bounds import Array, step

CHUNK = 1 << 16  # elements at a time, so that no array is held twice


class Operands(NamedTuple):
    a: Any
    b: Any
    b_rounding: Any = None  # for each element, half a step of the type that it is converted to, or 0 if that holds it


def operand_values(a: Operand, b: Operand, arrays: Mapping[str, Any], number: int, rows: slice) -> Operands:
    """Those of one batch or group, which has these rows of A."""
    left, right = ([arrays[t.name][number] if t.stack else arrays[t.name] for t in x.tensors] for x in (a, b))
    converted_to = a.stored.dtype if is_weight_only(a, b) else None
    return Operands(_values(a, left, rows)[0], *_values(b, right, slice(None), converted_to))


def _values(operand: Operand, parts: list[Any], wanted: slice, converted_to: DType | None = None) -> tuple[Any, Any]:
    whole, *entries = parts
    stored = whole[wanted]
    if not entries:
        return stored, None
    values, rounding = np.empty(stored.shape, np.float32), None
    down, across = (
        np.arange(size) // (edge or size or 1) for size, edge in zip(whole.shape, operand.block, strict=True)
    )
    for rows in cut(len(stored), max(CHUNK // stored.shape[1], 1)):
        blocks, block_of_row = np.unique(down[wanted][rows], return_inverse=True)
        scale, *offset = (entry[blocks].astype(np.float64)[:, across] for entry in entries)
        shifted = stored[rows].astype(np.float64)
        if offset:
            shifted += offset[0][block_of_row]
        values[rows] = value = shifted * scale[block_of_row]
        if converted_to:
            is_exact = _holds(converted_to, value) & _holds(converted_to, scale)[block_of_row]
            if offset:  # the stored weights themselves are narrower
                is_exact &= _holds(converted_to, shifted)
            if not is_exact.all():
                rounding = np.zeros_like(values) if rounding is None else rounding
                rounding[rows] = np.where(is_exact, 0, step(value, converted_to) / 2)
    return values, rounding


def _holds(dtype: DType, values: Array) -> Array:
    return values.astype(dtype.numpy).astype(np.float64) == values

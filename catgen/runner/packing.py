"""Arrays as the device wants them."""

from typing import Any

import numpy as np

from catgen.base.integers import round_up
from catgen.errors import InputError
from catgen.ir.axes import Sizes
from catgen.ir.tensors import Tensor
from catgen.kernels.gemm.steps import FRACTAL_ROW_BYTES, FRACTAL_ROWS
from catgen.runner.tensors import Array, as_array, as_tensor, is_tensor


def packed(tensor: Tensor, array: Array) -> Array:
    """A view, where the layout allows that. Its elements in C order are the device's."""
    if tensor.layout == "zN":
        return np.asarray(pack_zn(array))
    return array.swapaxes(-1, -2) if tensor.layout == "column_major" else array


def device_shape(tensor: Tensor, sizes: Sizes) -> tuple[int, ...]:
    """One with as many elements as the packed array has."""
    shape = tensor.array_shape(sizes)
    if tensor.layout != "zN":
        return shape
    *stack, k, n = shape
    return (*stack, round_up(k, FRACTAL_ROWS), round_up(n, tensor.dtype.count(FRACTAL_ROW_BYTES)))


def pack_zn(matrix: Any) -> Any:
    """Weights of shape (..., K, N) in CATLASS's zN layout: strips 32 bytes wide, with K padded to 16.

    A torch tensor gives a tensor.
    """
    array = as_array("matrix", matrix)
    if array.ndim < 2 or array.dtype.kind in "OSUMm" or array.dtype.names:
        raise InputError(f"matrix must be numbers of shape (..., K, N), not {array.dtype} of shape {array.shape}")
    *stack, k, n = array.shape
    width = FRACTAL_ROW_BYTES // array.itemsize
    padded = np.zeros((*stack, round_up(k, FRACTAL_ROWS), round_up(n, width)), array.dtype)
    padded[..., :k, :n] = array
    strips = padded.reshape(*padded.shape[:-1], padded.shape[-1] // width, width)
    packed = np.ascontiguousarray(strips.swapaxes(-2, -3))
    return as_tensor(packed) if is_tensor(matrix) else packed

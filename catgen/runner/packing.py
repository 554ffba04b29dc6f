"""Arrays as the device wants them."""

from os import PathLike
from typing import Any

import numpy as np

from catgen.base.errors import InputError
from catgen.base.integers import round_up
from catgen.base.suggest import did_you_mean
from catgen.hardware.arch import FRACTAL_ROW_BYTES, FRACTAL_ROWS
from catgen.hardware.dtypes import DTYPES, INT4
from catgen.ir.axes import K, Sizes
from catgen.ir.signature import Argument
from catgen.ir.tensors import Tensor
from catgen.runner.tensors import Array, as_array, as_tensor, is_tensor
from catgen.spec import Spec, as_spec

_NIBBLES = {dtype.name for dtype in DTYPES.values() if dtype.bits == 4}
_CACHED_PAIRS = 1 << 16  # whose temporaries stay in the processor's cache


def pack(spec: Spec | str | PathLike[str], name: str, array: Any) -> Any:
    """The bytes that the device wants for an argument, from its logical array. A torch tensor gives a tensor."""
    tensors = {tensor.name: tensor for tensor in as_spec(spec).signature.given if not tensor.is_number}
    if not isinstance(name, str) or name not in tensors:
        raise InputError(
            f"the arrays are {', '.join(tensors)}, and not {name!r:.60}.{did_you_mean(str(name), tensors)}"
        )
    tensor, given = tensors[name], as_array(name, array)
    if given.ndim != len(tensor.axes):
        raise InputError(f"{name} has shape {given.shape}; it must be ({', '.join(map(str, tensor.axes)).upper()})")
    require_type(tensor, given)
    arranged = laid_out(tensor, given)
    if arranged.dtype.name in _NIBBLES and arranged.shape[-1] % 2:
        raise InputError(f"{name} has lines of {arranged.shape[-1]} elements, and a byte holds two neighbours")
    packed = np.array(in_bytes(arranged), order="C").reshape(-1).view(np.uint8)
    return as_tensor(packed) if is_tensor(array) else packed


def require_type(tensor: Tensor, array: Array) -> None:
    dtype = tensor.dtype
    if array.dtype == dtype.numpy:
        return
    advice = "convert it with astype"
    # Checkpoints keep narrow types in plain integers, of which astype would make other numbers.
    if array.dtype.kind in "iu" and dtype.bits == 4:
        advice = "unpack it to one element to an item, and then use view for bits, or astype for numbers"
    elif array.dtype.kind in "iu" and array.itemsize == dtype.size and (dtype.is_float or array.dtype.kind == "u"):
        advice = "use view if it holds the bits, or astype if it holds the numbers"
    raise InputError(f"{tensor.name} is {array.dtype}, and the spec says {dtype}; {advice}")


def laid_out(tensor: Tensor, array: Array) -> Array:
    """A view, where the layout allows that. Its elements in C order are the device's."""
    if tensor.layout == "zN":
        return _strips(array, tensor.strip)
    if tensor.layout.startswith("pairs"):
        by_line = array.swapaxes(-1, -2) if tensor.shape[0].name == K.name else array
        padded = np.ones((*by_line.shape[:-1], round_up(by_line.shape[-1], 2)), array.dtype)
        padded[..., : by_line.shape[-1]] = by_line
        pairs = padded.reshape(*padded.shape[:-1], padded.shape[-1] // 2, 2)
        return pairs.swapaxes(-2, -3) if tensor.layout == "pairs_by_block" else pairs
    return array.swapaxes(-1, -2) if tensor.layout in ("column_major", "transposed") else array


def in_bytes(array: Array) -> Array:
    """Elements of four bits go two to a byte, the first in the low half. Any other array stays as it is."""
    if array.dtype.name not in _NIBBLES:
        return array
    pairs = np.ascontiguousarray(array).view(np.uint16)
    packed = np.empty(pairs.shape, np.uint8)
    for start in range(0, pairs.size, _CACHED_PAIRS):
        part = pairs.ravel()[start : start + _CACHED_PAIRS] & 0x0F0F
        packed.ravel()[start : start + _CACHED_PAIRS] = part | part >> 4
    return packed


def device_shape(tensor: Tensor, sizes: Sizes) -> tuple[int, ...]:
    """One with as many elements as the packed array has."""
    shape = tuple(axis.extent(sizes) for axis in Argument(tensor).axes)
    if tensor.layout != "zN":
        return shape
    *stack, k, n = shape
    return (*stack, round_up(k, FRACTAL_ROWS), round_up(n, tensor.strip))


def pack_zn(matrix: Any) -> Any:
    """Weights of shape (..., K, N) in CATLASS's zN layout: strips 32 bytes wide, with K padded to 16.

    A torch tensor gives a tensor. On the 950, nibbles beside a wider A have narrower strips, which `pack` makes.
    """
    array = as_array("matrix", matrix)
    if array.ndim < 2 or array.dtype.kind in "OSUMm" or array.dtype.names:
        raise InputError(f"matrix must be numbers of shape (..., K, N), not {array.dtype} of shape {array.shape}")
    if array.dtype.name == INT4.name:
        raise InputError('the strips of int4 depend on the chip and on the type of a; use pack(spec, "b", matrix)')
    width = 2 * FRACTAL_ROW_BYTES if array.dtype.name in _NIBBLES else FRACTAL_ROW_BYTES // array.itemsize
    packed = in_bytes(_strips(array, width))
    return as_tensor(packed) if is_tensor(matrix) else packed


def _strips(array: Array, width: int) -> Array:
    *stack, k, n = array.shape
    padded = np.zeros((*stack, round_up(k, FRACTAL_ROWS), round_up(n, width)), array.dtype)
    padded[..., :k, :n] = array
    strips = padded.reshape(*padded.shape[:-1], padded.shape[-1] // width, width)
    return np.ascontiguousarray(strips.swapaxes(-2, -3))

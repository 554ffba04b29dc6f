"""Checks the arrays of a call against the spec, and lays them out as the kernel reads them."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catgen.dtypes import DTYPES, FLOAT32, DType
from catgen.emulator import Argument, Blank, In, Out
from catgen.errors import InputError
from catgen.plan import Plan
from catgen.plan.signature import COUNT_FIELDS, signature
from catgen.plan.steps import FRACTAL_ROW_BYTES, FRACTAL_ROWS, Extent, round_up
from catgen.runner.memory import device_arrays, require_memory
from catgen.runner.tensors import as_array, as_tensor, is_tensor
from catgen.spec import Spec
from catgen.suggest import did_you_mean

Array = NDArray[Any]


def launch_fields(plan: Plan, given: Mapping[str, object]) -> dict[str, Argument]:
    """The emulator's argument for each field of the kernel's signature, in its order. Arrays are dense."""
    spec = plan.spec
    arrays = _named_arrays(spec, given)
    m, n, k, count = _extents(spec, arrays)
    for name, shape in spec.array_shapes(m, n, k, count).items():
        if arrays[name].shape != shape:
            raise InputError(f"{name} has shape {arrays[name].shape}; for {m}x{n}x{k} it must be {shape}")
    require_memory(plan, Extent(m, n, k), count)

    fields: dict[str, Argument] = {"m": m, "n": n, "k": k, **dict.fromkeys(COUNT_FIELDS.values(), count)}
    if spec.kernel.kind == "grouped":
        fields["groupSizes"] = In("group_sizes", _group_sizes(arrays["group_sizes"], m))
    for name, matrix in (("a", spec.a), ("b", spec.b)):
        array = _typed(name, arrays[name], DTYPES[matrix.dtype])
        if matrix.layout == "zN":
            fields[name] = In(name, pack_zn(array))
        else:
            fields[name] = In(name, array if matrix.layout == "row_major" else array.swapaxes(-1, -2))
    for tensor in spec.graph.inputs:
        name = tensor.name
        if tensor.shape == "scalar":
            fields[f"in_{name}"] = _scalar(name, arrays[name])
        else:
            fields[f"in_{name}"] = In(name, _typed(name, arrays[name], tensor.dtype))
    for tensor in spec.graph.outputs:
        fields[f"out_{tensor.name}"] = Out(tensor.name, tensor.array_shape(m, n, count), tensor.dtype.numpy)
    return {field.name: fields.get(field.name, 0) for field in signature(spec)}


def blank_arguments(spec: Spec, m: int, n: int, k: int, count: int) -> list[Argument]:
    """The same for a run that skips data. Groups are as even as they can be."""
    fields: dict[str, Argument] = {"m": m, "n": n, "k": k, **dict.fromkeys(COUNT_FIELDS.values(), count)}
    if spec.kernel.kind == "grouped":
        fields["groupSizes"] = In("group_sizes", np.diff(np.arange(count + 1, dtype=np.int64) * m // count))
    for name, (shape, dtype) in device_arrays(spec, Extent(m, n, k), count).items():
        prefix = "in_" if name in spec.inputs else "out_" if name in spec.outputs else ""
        fields[prefix + name] = Blank(name, shape, dtype.numpy)
    return [fields.get(field.name, 0) for field in signature(spec)]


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


def _named_arrays(spec: Spec, given: Mapping[str, object]) -> dict[str, Array]:
    names = list(spec.array_shapes(1, 1, 1))
    for name in given:
        if name not in names:
            raise InputError(f'{spec.name} takes {", ".join(names)}, and not "{name}".{did_you_mean(name, names)}')
    if missing := [name for name in names if name not in given]:
        raise InputError(f"{spec.name} also needs {', '.join(missing)}")
    return {name: as_array(name, given[name]) for name in names}


def _extents(spec: Spec, arrays: Mapping[str, Array]) -> tuple[int, int, int, int]:
    """M, N, K and the number of batches or groups, as a and b have them."""
    a, b, axis = arrays["a"], arrays["b"], COUNT_FIELDS.get(spec.kernel.kind)
    for name, array, stacked, axes in (("a", a, spec.is_stacked("a"), "M, K"), ("b", b, spec.is_stacked("b"), "K, N")):
        if array.ndim != 2 + stacked:
            raise InputError(f"{name} has shape {array.shape}; it must be ({f'{axis}, ' * stacked}{axes})")
        if array.size == 0:
            raise InputError(f"{name} has shape {array.shape}; a kernel cannot run on an empty dimension")
    count = next((len(array) for array in (a, b) if array.ndim == 3), 1)
    return a.shape[-2], b.shape[-1], a.shape[-1], count


def _typed(name: str, array: Array, dtype: DType) -> Array:
    if array.dtype != dtype.numpy:
        raise InputError(f"{name} is {array.dtype}, and the spec says {dtype}; convert it with astype")
    return array


def _scalar(name: str, array: Array) -> float:
    value: float = array.item()
    if not isinstance(array.item(), Real):
        raise InputError(f"{name} must be a number, not {value!r:.60}")
    if FLOAT32.largest * (1 + FLOAT32.epsilon / 2) < abs(value) != math.inf:
        raise InputError(f"{name} is too large for float32, in which it reaches the kernel")
    return float(value)


def _group_sizes(sizes: Array, m: int) -> Array:
    if sizes.dtype.kind not in "iu" or sizes.min() < 0:
        raise InputError("group_sizes must be whole numbers, none below 0")
    if (total := sum(sizes.tolist())) != m:
        raise InputError(f"group_sizes add up to {total}, and a has {m} rows")
    return sizes.astype(np.int64)

"""Checks the arrays of a call against the signature, and makes the emulator's arguments of them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real

import numpy as np

from catgen.base.errors import InputError
from catgen.base.suggest import did_you_mean
from catgen.emulator import Argument, Blank, In, Out
from catgen.hardware.dtypes import FLOAT32
from catgen.ir.attention import KEYS, MOST_PAGES
from catgen.ir.axes import M, Sizes
from catgen.ir.signature import Signature, shape_text
from catgen.ir.tensors import Role, Tensor
from catgen.runner.memory import require_countable
from catgen.runner.packing import device_shape, in_bytes, laid_out, require_type
from catgen.runner.pages import check_pages, full_pages
from catgen.runner.tensors import Array, as_array


class Call:
    """The arrays that a caller has given. Raises InputError."""

    def __init__(self, signature: Signature, given: Mapping[str, object]) -> None:
        self.signature, program = signature, signature.program
        self.arrays = _named_arrays(signature, given)
        self.sizes = _sizes(signature, self.arrays)
        for tensor, array in self.arrays.items():
            if array.shape != (shape := tensor.array_shape(self.sizes)):
                problem = shape_text(signature.shape(self.sizes))
                raise InputError(f"{tensor.name} has shape {array.shape}; for {problem} it must be {shape}")
            if not tensor.is_number and tensor not in program.tables:
                require_type(tensor, array)
        self.rows = self.all_rows = program.axes[0].extent(self.sizes)  # or sequences; the kernel works on `rows`
        if program.attention and program.attention.page_size:
            check_pages(self.arrays, self.sizes, program.attention.page_size)
        if groups := program.groups:
            self.rows = end_of_groups(groups, self.arrays[groups], self.rows)

    def fields(self) -> dict[str, Argument]:
        """The emulator's argument for each field of the signature, in its order. `packed` finishes the arrays."""
        return _fields(
            self.signature, self.sizes, {item.field: self._argument(item.tensor) for item in self.signature.arguments}
        )

    def _argument(self, tensor: Tensor) -> Argument:
        if tensor.role is Role.OUTPUT:
            # With no memory for the rows past the last group, the checker sees any write to them.
            return Out(tensor.name, tensor.array_shape({**self.sizes, M.name: self.rows}), tensor.dtype.numpy)
        array = self.arrays[tensor]
        if tensor.is_number:
            return scalar(tensor, array)
        if tensor in self.signature.program.tables:
            return In(tensor.name, array.astype(tensor.dtype.numpy))
        return In(tensor.name, laid_out(tensor, array))

    def with_all_rows(self, outputs: Mapping[str, Array]) -> dict[str, Array]:
        """Those past the last group are zeros."""
        completed = dict(outputs)
        for output in self.signature.program.graph.outputs:
            if output.name in outputs and M in output.shape and self.rows < self.all_rows:
                completed[output.name] = np.zeros(output.array_shape(self.sizes), output.dtype.numpy)
                completed[output.name][: self.rows] = outputs[output.name]
        return completed

    def outputs_of_no_rows(self) -> dict[str, Array]:
        outputs = self.signature.program.graph.unreduced.outputs
        for output in outputs:
            if output.reduction == "max" and M not in output.shape:
                raise InputError(f"{output.name} is the maximum of each column, and there are no rows")
        return {output.name: np.zeros(output.array_shape(self.sizes), output.dtype.numpy) for output in outputs}


def packed(fields: Mapping[str, Argument]) -> dict[str, Argument]:
    return {name: replace(it, array=in_bytes(it.array)) if isinstance(it, In) else it for name, it in fields.items()}


def blank_fields(signature: Signature, sizes: Sizes, group_sizes: Sequence[int] | None = None) -> dict[str, Argument]:
    """The same for a run that skips data. Groups whose sizes are not given are as even as they can be."""
    require_countable(signature, sizes)
    arguments: dict[str, Argument] = {}
    for argument in signature.arguments:
        if (tensor := argument.tensor) == signature.program.groups:
            (count,) = tensor.array_shape(sizes)
            ends = np.arange(count + 1, dtype=np.int64) * M.extent(sizes) // count
            if group_sizes is not None:
                end_of_groups(
                    replace(tensor, name="the groups", role=Role.GROUP_SIZES), np.array(group_sizes), ends[-1]
                )
                ends = np.cumsum([0, *group_sizes], dtype=np.int64)
            arguments[argument.field] = In(tensor.name, np.diff(ends) if tensor.role is Role.GROUP_SIZES else ends[1:])
        elif tensor in signature.program.tables:
            arguments[argument.field] = In(tensor.name, full_pages(tensor, sizes))
        elif not tensor.is_number:
            arguments[argument.field] = Blank(
                tensor.name, (tensor.dtype.bytes(math.prod(device_shape(tensor, sizes))),), np.uint8
            )
    return _fields(signature, sizes, arguments)


def unread_fields(signature: Signature, sizes: Sizes) -> dict[str, Argument]:
    """The same for a call that launches nothing, and so needs only addresses."""
    arrays = (argument for argument in signature.arguments if not argument.tensor.is_number)
    return _fields(signature, sizes, {it.field: In(it.tensor.name, np.zeros(1, np.uint8)) for it in arrays})


def _fields(signature: Signature, sizes: Sizes, arguments: Mapping[str, Argument]) -> dict[str, Argument]:
    return {field.name: arguments.get(field.name, sizes.get(field.name, 0)) for field in signature.fields}


def _named_arrays(signature: Signature, given: Mapping[str, object]) -> dict[Tensor, Array]:
    kernel, names = signature.program.name, [tensor.name for tensor in signature.given]
    for name in given:
        if name not in names:
            raise InputError(f'{kernel} takes {", ".join(names)}, and not "{name}".{did_you_mean(name, names)}')
    if missing := [name for name in names if name not in given]:
        raise InputError(f"{kernel} also needs {', '.join(missing)}")
    return {tensor: as_array(tensor.name, given[tensor.name]) for tensor in signature.given}


def _sizes(signature: Signature, arrays: Mapping[Tensor, Array]) -> Sizes:
    """The first matrix that has an axis gives its extent."""
    found: dict[str, int] = {}
    program, first = signature.program, signature.program.axes[0]
    for tensor, array in arrays.items():
        if not tensor.is_matrix or (len(found) == len(signature.axes) and not tensor.dims):
            continue
        if array.ndim != len(tensor.axes):
            axes = ", ".join(str(axis) if axis == tensor.stack else str(axis).upper() for axis in tensor.axes)
            raise InputError(f"{tensor.name} has shape {array.shape}; it must be ({axes})")
        for axis, extent in zip(tensor.axes, array.shape, strict=True):
            if extent == 0 and axis != first:
                raise InputError(
                    f"{tensor.name} has shape {array.shape}; only {str(first).upper()} can be an empty dimension"
                )
            if not axis.fixed:
                found.setdefault(axis.name, extent * axis.divisor)
    if program.attention and program.attention.page_size:
        return found | {KEYS.name: found[MOST_PAGES.name] * program.attention.page_size}
    return {**signature.sizes(signature.shape(found), found[program.stack.name] if program.stack else 1), **found}


def scalar(tensor: Tensor, array: Array) -> float:
    name = tensor.name
    value: float = array.item()
    if not isinstance(array.item(), Real):
        raise InputError(f"{name} must be a number, not {value!r:.60}")
    if FLOAT32.largest * (1 + FLOAT32.epsilon / 2) < abs(value) != math.inf:
        raise InputError(f"{name} is too large for float32, in which it reaches the kernel")
    if math.isnan(value) and not tensor.dtype.is_float:
        raise InputError(f"{name} is NaN, and {tensor.dtype} has no such value")
    return float(value)


def end_of_groups(groups: Tensor, array: Array, m: int) -> int:
    if array.dtype.kind not in "iu" or array.min() < 0:
        raise InputError(f"{groups.name} must be whole numbers, none below 0")
    if groups.role is Role.GROUP_SIZES:
        end, verb = sum(array.tolist()), "add up to"
    elif (falls := np.flatnonzero(array[1:] < array[:-1])).size:
        at = falls[0] + 1
        raise InputError(f"{groups.name} are running totals, and entry {at} falls from {array[at - 1]} to {array[at]}")
    else:
        end, verb = array[-1], "reach"
    if end > m:
        raise InputError(f"{groups.name} {verb} {end}, and a has {m} rows")
    return int(end)

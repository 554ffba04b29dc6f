"""Tensors as a kernel wants them in memory. One is copied only if its strides are of no use."""

from typing import Any

import torch
from torch.nn.functional import pad

from ._signature import FRACTAL_ROWS, Argument, Call, as_integers

Fields = dict[str, Any]  # of the kernel's Arguments: a tensor for each address, and numbers
_E8M0_ONE = 127


class Layout:
    """How the arguments of a call become fields. It serves every call with the same shapes, strides and types."""

    def __init__(self, call: Call, values: tuple[Any, ...]) -> None:
        self._call, self._numbers = call, dict(call.sizes)
        self._names = [argument.field for argument in (*call.signature.given, *call.signature.outputs)]
        self._copied: list[Argument] = []
        for argument, value in zip(call.signature.given, values, strict=True):
            if argument.axes:
                fields = self._arranged(argument, value)
                if fields.pop(argument.field).data_ptr() != value.data_ptr():
                    self._copied.append(argument)
                self._numbers |= fields

    def fields(self, values: tuple[Any, ...], outputs: list[torch.Tensor]) -> Fields:
        fields: Fields = dict(zip(self._names, (*values, *outputs), strict=True), **self._numbers)
        for argument in self._copied:
            fields |= self._arranged(argument, fields[argument.field])
        return fields

    def _arranged(self, argument: Argument, tensor: torch.Tensor) -> Fields:
        if argument.name in self._call.prepacked:
            return {argument.field: as_integers(tensor).contiguous()}
        if argument.is_table and tensor.dtype != (dtype := getattr(torch, argument.dtype)):
            tensor = tensor.clamp(-(2**31), 2**31 - 1) if tensor.is_cpu else tensor  # what wraps would pass the check
            tensor = tensor.to(dtype)
        return _laid_out(argument, as_integers(tensor).reshape(self._call.shape_of(argument, folded=True)))


def packed(argument: Argument, tensor: torch.Tensor) -> torch.Tensor:
    if argument.nibbles:
        tensor = _two_to_a_byte(argument, tensor)
    if argument.layout == "zN" and tensor.shape[-1] % argument.strip:
        return tensor  # strips would hide N
    if argument.has_packed_form:
        return _laid_out(argument, as_integers(tensor))[argument.field].view(tensor.dtype)
    is_transposed = argument.layout in ("column_major", "transposed")
    return tensor.mT.contiguous().mT if is_transposed else tensor.contiguous()


def _laid_out(argument: Argument, tensor: torch.Tensor) -> Fields:
    if argument.layout == "zN":
        return {argument.field: _strips(tensor, argument.strip)}
    if argument.layout.startswith("pairs"):
        by_line = tensor.mT if argument.axes[-2].size == "k" else tensor
        pairs = (pad(by_line, (0, 1), value=_E8M0_ONE) if by_line.shape[-1] % 2 else by_line).unflatten(-1, (-1, 2))
        tensor = pairs.transpose(-2, -3) if argument.layout == "pairs_by_block" else pairs
    elif argument.layout in ("column_major", "transposed"):
        tensor = tensor.mT
    if tensor.is_contiguous() or not argument.pitch:
        return {argument.field: tensor.contiguous()}
    # The stride of an axis of extent 1 means nothing.
    (*stack, lines, line), per_item = tensor.shape, 2 if argument.nibbles else 1
    pitch = tensor.stride(-2) if lines > 1 else line
    stride = tensor.stride(0) if stack and stack[0] > 1 else lines * pitch
    if (
        (line > 1 and tensor.stride(-1) != 1)
        or pitch < line
        or not (stride if argument.stride else stride == lines * pitch)
    ):
        return {argument.field: tensor.contiguous()}
    fields = {argument.field: tensor, argument.pitch: pitch * per_item}
    return fields | ({argument.stride: stride * per_item} if argument.stride else {})


def _strips(tensor: torch.Tensor, width: int) -> torch.Tensor:
    padded = pad(tensor, (0, -tensor.shape[-1] % width, 0, -tensor.shape[-2] % FRACTAL_ROWS))
    return padded.unflatten(-1, (-1, width)).transpose(-2, -3).contiguous()


def _two_to_a_byte(argument: Argument, tensor: torch.Tensor) -> torch.Tensor:
    """The first of two neighbours in memory goes in the low half."""
    low, high = (-8, 7) if argument.nibbles == "int4" else (0, 15)
    if tensor.is_floating_point() or (tensor.numel() and not low <= int(tensor.min()) <= int(tensor.max()) <= high):
        raise ValueError(f"{argument.name} is {argument.nibbles}, so pack takes whole numbers from {low} to {high}")
    codes = (tensor.mT if argument.layout == "column_major" else tensor).to(torch.uint8) & 15
    if codes.shape[-1] % 2:
        raise ValueError(f"{argument.name} has lines of {codes.shape[-1]} elements, and a byte holds two neighbours")
    pairs = codes[..., ::2] | codes[..., 1::2] << 4
    return pairs.mT if argument.layout == "column_major" else pairs

"""The arguments of a call, and the shared memory that carries their arrays."""

import math
import mmap
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

_STRIP = 16
_PADDING = 64  # what the device's allocator may leave after an array


@dataclass(frozen=True)
class In:
    """An array with any strides. The kernel gets a copy in C order."""

    name: str
    array: "NDArray[Any]"


@dataclass(frozen=True)
class Out:
    """An array that the kernel must fill."""

    name: str
    shape: tuple[int, ...]
    dtype: "DTypeLike"


@dataclass(frozen=True)
class Blank:
    """An array whose contents do not matter, in a run that skips data. It takes no memory."""

    name: str
    shape: tuple[int, ...]
    dtype: "DTypeLike"


Argument = In | Out | Blank | int | float


def _copy(target: "NDArray[Any]", source: "NDArray[Any]") -> None:
    if source.ndim < 2 or source.strides[-1] == source.itemsize:
        target[...] = source
        return
    # A transpose in narrow strips stays in the cache, and is five times as fast as NumPy's own.
    for start in range(0, source.shape[-1], _STRIP):
        target[..., start : start + _STRIP] = source[..., start : start + _STRIP]


class Arena:
    """Kept from call to call, since fresh pages cost more than copying into them."""

    def __init__(self) -> None:
        self.file = os.fdopen(os.memfd_create("catgen-arguments"), "r+b")
        self._memory = mmap.mmap(-1, 1)
        self._outputs: dict[str, NDArray[Any]] = {}

    def load(self, arguments: Sequence[Argument]) -> dict[str, Any]:
        """Copies the inputs in, and returns the arguments' description for the worker."""
        import numpy as np  # `catgen run` has no use for it

        items: list[dict[str, Any]] = []
        guard_pages = [0]
        for argument in arguments:
            if not isinstance(argument, In | Out | Blank):
                items.append({"integer": argument if isinstance(argument, int) else 0, "real": float(argument)})
                continue
            like = argument.array if isinstance(argument, In) else argument
            size = math.prod(like.shape) * np.dtype(like.dtype).itemsize
            offset = guard_pages[-1] + mmap.PAGESIZE
            is_output = isinstance(argument, Out)
            items.append({"name": argument.name, "offset": offset, "bytes": size, "is_output": is_output})
            guard_pages.append(offset + math.ceil((size + _PADDING) / mmap.PAGESIZE) * mmap.PAGESIZE)
        total = guard_pages[-1] + mmap.PAGESIZE
        if total > len(self._memory):
            self.file.truncate(total)
            self._memory = mmap.mmap(self.file.fileno(), total)
        self._outputs = {}
        for argument, item in zip(arguments, items, strict=True):
            if isinstance(argument, In):
                array = argument.array
                _copy(np.ndarray(array.shape, array.dtype, self._memory, item["offset"]), array)
            elif isinstance(argument, Out):
                self._outputs[argument.name] = np.ndarray(argument.shape, argument.dtype, self._memory, item["offset"])
        return {"arguments": items, "guard_pages": guard_pages, "arena_bytes": total}

    def outputs(self) -> dict[str, "NDArray[Any]"]:
        return {name: view.copy() for name, view in self._outputs.items()}

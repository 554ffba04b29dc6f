"""The arguments of a call, and the shared memory that carries their arrays."""

import ctypes
import itertools
import math
import mmap
import os
import threading
import weakref
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from catgen.emulator.outcome import thread_count

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

_MFD_CLOEXEC = 1
_TILE = 256
_THREAD_BYTES = 2 << 20  # the least that is worth starting one for
_MOST_SPARE_BYTES = 256 << 20
_PADDING = 64  # what the device's allocator may leave after an array


@dataclass(frozen=True)
class In:
    """An array with any strides. The kernel gets a copy in C order."""

    name: str
    array: "NDArray[Any]"
    is_returned: bool = False  # the copy comes back among the outputs, as the kernel has left it
    is_result: bool = False  # undefined data that the kernel stores in it is a finding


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


@dataclass(frozen=True)
class Alias:
    """A pointer into the array of an earlier argument."""

    position: int
    offset: int


Argument = In | Out | Blank | Alias | bytes | int | float  # the kernel gets the address of `bytes`, on the host


def _copy(target: "NDArray[Any]", source: "NDArray[Any]") -> "NDArray[Any]":
    """A large array is shared among the emulator's threads, which would be idle meanwhile."""
    import numpy as np

    parts = min(thread_count(), source.nbytes // _THREAD_BYTES)
    if parts < 2 or not threading.main_thread().is_alive():  # once that has ended, Python's pools take no work
        _copy_part(target, source)
        return target
    axis = next((axis for axis, extent in enumerate(source.shape) if extent >= 8 * parts), 0)
    first, *rest = zip(*(np.array_split(array, parts, axis) for array in (target, source)), strict=True)
    with ThreadPoolExecutor(parts - 1) as pool:
        others = [pool.submit(_copy_part, *pair) for pair in rest]
        _copy_part(*first)
    for other in others:
        other.result()
    return target


def _copy_part(target: "NDArray[Any]", source: "NDArray[Any]") -> None:
    import numpy as np

    if source.ndim < 2 or source.strides[-1] == source.itemsize or math.prod(source.shape[-2:]) <= _TILE**2:
        target[...] = source
        return
    # A transpose by way of a tile that stays in the cache is several times as fast as NumPy's own.
    tile = np.empty((_TILE, _TILE + 32), source.dtype).T
    *stack, rows, columns = source.shape
    for *matrix, row, column in itertools.product(*map(range, stack), range(0, rows, _TILE), range(0, columns, _TILE)):
        place: tuple[int | slice, ...] = (*matrix, slice(row, row + _TILE), slice(column, column + _TILE))
        part = tile[: min(rows - row, _TILE), : min(columns - column, _TILE)]
        part[...] = source[place]
        target[place] = part


def _memory_file() -> int:
    """Conda's Python is built for a C library that has no memfd_create, and so lacks `os.memfd_create`."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(b"catgen-arguments", _MFD_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


class Arena:
    """Kept from call to call, since fresh pages cost more than copying into them."""

    def __init__(self) -> None:
        self.file = os.fdopen(_memory_file(), "r+b")
        weakref.finalize(self, self.file.close)
        self._memory = mmap.mmap(-1, 1)
        self._outputs: dict[str, NDArray[Any]] = {}

    def load(self, arguments: Sequence[Argument]) -> dict[str, Any]:
        """Copies the inputs in, and returns the arguments' description for the worker."""
        import numpy as np  # `catgen run` has no use for it

        items: list[dict[str, Any]] = []
        guard_pages = [0]
        for argument in arguments:
            if isinstance(argument, Alias):
                items.append({"offset": items[argument.position]["offset"] + argument.offset})
                continue
            if isinstance(argument, bytes):
                items.append({"struct": argument.hex()})
                continue
            if not isinstance(argument, In | Out | Blank):
                items.append({"integer": argument if isinstance(argument, int) else 0, "real": float(argument)})
                continue
            like = argument.array if isinstance(argument, In) else argument
            size = math.prod(like.shape) * np.dtype(like.dtype).itemsize
            offset = guard_pages[-1] + mmap.PAGESIZE
            roles = isinstance(argument, Out), isinstance(argument, In) and argument.is_result
            items.append({"name": argument.name, "offset": offset, "bytes": size, "roles": roles})
            guard_pages.append(offset + math.ceil((size + _PADDING) / mmap.PAGESIZE) * mmap.PAGESIZE)
        total = guard_pages[-1] + mmap.PAGESIZE
        if total > len(self._memory) or total + _MOST_SPARE_BYTES < len(self._memory):
            self.file.truncate(total)
            self._memory = mmap.mmap(self.file.fileno(), total)
        self._outputs = {}
        for argument, item in zip(arguments, items, strict=True):
            if isinstance(argument, In):
                view = np.ndarray(argument.array.shape, argument.array.dtype, self._memory, item["offset"])
                _copy(view, argument.array)
                if argument.is_returned:
                    self._outputs[argument.name] = view
            elif isinstance(argument, Out):
                self._outputs[argument.name] = np.ndarray(argument.shape, argument.dtype, self._memory, item["offset"])
        return {"arguments": items, "guard_pages": guard_pages, "arena_bytes": total}

    def outputs(self) -> dict[str, "NDArray[Any]"]:
        import numpy as np

        return {name: _copy(np.empty_like(view), view) for name, view in self._outputs.items()}

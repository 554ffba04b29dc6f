"""Refuses a shape that does not fit the machine, where Linux would grant the memory and then kill the process."""

import math
import re
import resource
from collections.abc import Iterator
from pathlib import Path

from catgen.base.errors import InputError
from catgen.ir.axes import Sizes
from catgen.ir.signature import Signature, shape_text
from catgen.ir.tensors import Role, Tensor
from catgen.kernels import Plan
from catgen.runner.packing import device_shape

MAX_ELEMENTS = 2**31 - 1
_MOST_IN_A_STACK = 2**36
SMALL = 1 << 27  # bytes: about what a call takes besides its arrays, and so not worth a look at the machine
_MARKS_SHARE = 0.25  # the checker's marks of undefined data, for each byte of device memory
_HISTORY_BYTES = 512  # and what it remembers of each tile of each matrix
_SYSTEM = Path("/")
# Versions 2 and 1 of control groups, by mount: the limit's file, and the counters of what cannot be dropped.
_CONTROL_GROUPS = {"": ("memory.max", "anon|shmem"), "memory": ("memory.limit_in_bytes", "total_rss|total_shmem")}


def require_countable(signature: Signature, sizes: Sizes) -> None:
    for argument in signature.arguments:
        tensor, shape = argument.tensor, device_shape(argument.tensor, sizes)
        # An operand's matrices, such as the experts of a layer, are found by a stride of 64 bits.
        is_stack = bool(argument.stride)
        if math.prod(shape[is_stack:]) > MAX_ELEMENTS or math.prod(shape) > _MOST_IN_A_STACK:
            limit = f"{MAX_ELEMENTS} elements" + (f" a matrix, and {_MOST_IN_A_STACK} in all" if is_stack else "")
            raise InputError(f"{tensor.name} would have shape {shape}; the limit is {limit}")


def require_memory(plan: Plan, sizes: Sizes, *, makes_inputs: bool = False) -> int:
    """The most bytes that a call takes, besides the caller's own arrays.

    Raises InputError if they are not free, or if the kernel cannot take the shape at all.
    """
    require_countable(plan.signature, sizes)
    plan.check(sizes)
    tensors = (argument.tensor for argument in plan.signature.arguments)
    lengths = {tensor: tensor.dtype.bytes(math.prod(device_shape(tensor, sizes))) for tensor in tensors}
    on_device, workspace = sum(lengths.values()), plan.workspace_bytes(sizes)
    copies = sum(length * _copies(tensor) for tensor, length in lengths.items())
    checks = int((on_device + workspace) * _MARKS_SHARE) + plan.copies(sizes) * _HISTORY_BYTES
    needed = on_device + workspace + checks + copies + on_device * makes_inputs
    if needed > SMALL and needed + SMALL > (free := available_bytes()):
        shape = shape_text(plan.signature.shape(sizes))
        message = f"the shape {shape} needs up to {_size(needed + SMALL)} of memory, and {_size(free)} is free."
        if workspace > on_device / 2:
            message += f" Its workspace takes {'; '.join(filter(None, [_size(workspace), plan.workspace_advice]))}."
        raise InputError(message)
    return needed


def _copies(tensor: Tensor) -> int:
    """How many the host makes on the way to the device, or from it."""
    if tensor.role in (Role.INPUT, Role.OPERAND, Role.SCALE):
        return (2 if tensor.layout == "zN" else 0) if tensor.dtype.bits >= 8 else 6
    return 1 if tensor.role is Role.OUTPUT else 8  # the groups are checked as Python's integers


def available_bytes() -> int:
    """What this process can still take: of the machine, of its container, and of its address space."""
    rooms = [_kibibytes("meminfo", "MemAvailable"), *_control_group_rooms()]
    if (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        rooms.append(limit - _kibibytes("self/status", "VmSize"))
    return max(min(rooms), 0)


def _kibibytes(file: str, field: str) -> int:
    return 1024 * _counters(_SYSTEM / "proc" / file, f"{field}:")


def _counters(file: Path, names: str) -> int:
    return sum(map(int, re.findall(rf"^(?:{names})\s+(\d+)", file.read_text(), re.MULTILINE)))


def _control_group_rooms() -> Iterator[int]:
    for mount, path in re.findall(r"^\d+:(|memory):/(.*)", (_SYSTEM / "proc/self/cgroup").read_text(), re.MULTILINE):
        limit_file, counters = _CONTROL_GROUPS[mount]
        for group in (Path(path), *Path(path).parents):
            folder = _SYSTEM / "sys/fs/cgroup" / mount / group
            if (folder / limit_file).is_file() and (limit := (folder / limit_file).read_text().strip()) != "max":
                yield int(limit) - _counters(folder / "memory.stat", counters)


def _size(size: int) -> str:
    return f"{size / 2**30:.1f} GiB"

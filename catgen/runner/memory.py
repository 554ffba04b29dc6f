"""Refuses a shape that does not fit the machine, where Linux would grant the memory and then kill the process."""

import math
import re
import resource
from collections.abc import Iterator
from pathlib import Path

from catgen.dtypes import DTYPES, DType
from catgen.errors import InputError
from catgen.plan import Plan
from catgen.plan.limits import check_limits
from catgen.plan.signature import COUNT_FIELDS
from catgen.plan.steps import FRACTAL_ROW_BYTES, FRACTAL_ROWS, Extent, ceil_div, round_up
from catgen.plan.workspace import most_workspace_bytes
from catgen.spec import Spec

MAX_ELEMENTS = 2**31 - 1
SMALL = 1 << 27  # bytes: about what a call takes besides its arrays, and so not worth a look at the machine
_MARKS_SHARE = 0.25  # the checker's marks of undefined data, for each byte of device memory
_HISTORY_BYTES = 512  # and what it remembers of each tile of each matrix
_SYSTEM = Path("/")
# Versions 2 and 1 of control groups, by mount: the limit's file, and the counters of what cannot be dropped.
_CONTROL_GROUPS = {"": ("memory.max", "anon|shmem"), "memory": ("memory.limit_in_bytes", "total_rss|total_shmem")}


def device_arrays(spec: Spec, shape: Extent, count: int) -> dict[str, tuple[tuple[int, ...], DType]]:
    """The shape and type in device memory of the operands, inputs and outputs. Refuses one that is too long."""
    (m, n, k), dtype = shape, DTYPES[spec.a.dtype]
    shapes = spec.array_shapes(m, n, k, count)
    if spec.b.layout == "zN":
        shapes["b"] = (*shapes["b"][:-2], round_up(k, FRACTAL_ROWS), round_up(n, FRACTAL_ROW_BYTES // dtype.size))
    arrays = {name: (shapes[name], dtype) for name in "ab"}
    for tensor in (*spec.graph.inputs, *spec.graph.outputs):
        if tensor.shape != "scalar":
            arrays[tensor.name] = tensor.array_shape(m, n, count), tensor.dtype
    for name, (extents, _) in arrays.items():
        if math.prod(extents) > MAX_ELEMENTS:
            raise InputError(f"{name} would have shape {extents}; the limit is {MAX_ELEMENTS} elements")
    return arrays


def require_memory(plan: Plan, shape: Extent, count: int, *, makes_inputs: bool = False) -> int:
    """The most bytes that a call takes, besides the caller's own arrays.

    Raises InputError if they are not free, or if the kernel cannot take the shape at all.
    """
    spec = plan.spec
    arrays = device_arrays(spec, shape, count)
    check_limits(plan, shape._asdict() | dict.fromkeys(COUNT_FIELDS.values(), count))
    sizes = {name: math.prod(extents) * dtype.size for name, (extents, dtype) in arrays.items()}
    on_device, workspace = sum(sizes.values()), most_workspace_bytes(plan, shape, count)
    copies = sum(sizes[name] for name in spec.outputs) + 2 * sizes["b"] * (spec.b.layout == "zN") + 64 * count
    down, across, chunks = map(ceil_div, shape, plan.l1_tile)
    down = down + count if spec.kernel.kind == "grouped" else down * count
    tiles = count * chunks * across + down * (chunks + across * (len(arrays) - 1))
    checks = int((on_device + workspace) * _MARKS_SHARE) + tiles * _HISTORY_BYTES
    needed = on_device + workspace + checks + copies + on_device * makes_inputs
    if needed > SMALL and needed + SMALL > (free := available_bytes()):
        hint = "; kernel.workspace_stages bounds that" * plan.upstream
        part = f" Its workspace takes {_size(workspace)}{hint}." * (workspace > on_device / 2)
        raise InputError(
            f"the shape {shape} needs up to {_size(needed + SMALL)} of memory, and {_size(free)} is free.{part}"
        )
    return needed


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

"""A source's kernels, and which cores each runs on."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from catgen.emulator.native.ir import Function, Module
from catgen.emulator.native.passes import CORES, Side
from catgen.emulator.rewrite import TASK_TYPES, KernelType

_CUBE_ENTRY = re.compile(r"_ZN6catemu\d+(mmad|fixpipe|load2d|load3d|copyNdToNz|matmul)")


class Kernel(NamedTuple):
    symbol: str
    title: str
    type: KernelType  # (0, 0) if it states none and uses the cube, and so is a mixed one
    schedule_mode: int

    def runs_on(self, core: Side) -> bool:
        return self.type == (0, 0) or self.type[CORES.index(core)] > 0


def kernels_in(devices: Mapping[Side, Module]) -> list[Kernel]:
    found: dict[str, Kernel] = {}
    for module in (devices[core] for core in CORES):
        for function in module.kernels:
            if function.name not in found:
                mode = module.annotations[function.name].get("schedule", [0])[0]
                title = module.qualified_title(function)
                found[function.name] = Kernel(function.name, title, _type(module, function), mode)
    return list(found.values())


def stated_type(module: Module, kernel: Function) -> KernelType | None:
    if stated := module.annotations[kernel.name].get("cores"):
        return stated[0], stated[1]
    reached = module.reached([kernel.name])
    words = [module.string(name) for name in reached if "llvm.metadata" in module.variables.get(name, "")]
    tasks = (word.removeprefix(f"{whose}task KERNEL_TYPE_") for whose in ("key's ", "") for word in words)
    return next((TASK_TYPES[task] for task in tasks if task in TASK_TYPES), None)


def uses_cube(module: Module, function: Function) -> bool:
    return any(map(_CUBE_ENTRY.match, module.reached([function.name])))


def _type(module: Module, kernel: Function) -> KernelType:
    return stated_type(module, kernel) or ((0, 0) if uses_cube(module, kernel) else (0, 1))

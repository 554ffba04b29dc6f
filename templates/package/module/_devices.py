"""Where a kernel runs: on an NPU, or for CPU tensors in catgen's emulator."""

import functools
import importlib.util
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from ._layout import Fields
from ._signature import as_integers

_PACKAGE = Path(__file__).parent


def launcher(name: str, device: torch.device, argument: str) -> Callable[[Fields], None]:
    if device.type not in ("npu", "cpu"):
        raise ValueError(f"{name}: {argument} is on {device}; it must be on an NPU, or on the CPU for the emulator")
    return _on_npu(name) if device.type == "npu" else _in_emulator(name)


@functools.cache
def _on_npu(name: str) -> Callable[[Fields], None]:
    found = importlib.util.find_spec(f"_{_PACKAGE.name}_npu")
    if not found or not found.submodule_search_locations:
        raise RuntimeError(
            f"{_PACKAGE.name} was installed without its NPU kernels. Source CANN's set_env.sh, and install it again "
            "where torch_npu is installed"
        )
    torch.ops.load_library(Path(next(iter(found.submodule_search_locations)), "libtorch_ops.so"))
    op = getattr(getattr(torch.ops, f"_{_PACKAGE.name}_npu"), name).default
    names = [argument.name.removeprefix("f_") for argument in op._schema.arguments]
    return lambda fields: op(*[fields.get(name, 0) for name in names])  # a pitch or a stride of 0 is dense


@functools.cache
def _in_emulator(name: str) -> Callable[[Fields], None]:
    if not importlib.util.find_spec("catgen"):
        raise RuntimeError(f"{name}: CPU tensors run in catgen's emulator, and catgen is not installed")
    kernel = importlib.import_module("catgen").compile(_PACKAGE / "kernels" / name)
    return lambda fields: kernel.launch(**{field: _memory(value) for field, value in fields.items()})


def _memory(value: Any) -> Any:
    """All that lies from a tensor's first element to its last."""
    if not isinstance(value, torch.Tensor):
        return value
    span = 1 + sum((extent - 1) * stride for extent, stride in zip(value.shape, value.stride(), strict=True))
    return as_integers(value.detach()).as_strided((span,), (1,)).numpy()

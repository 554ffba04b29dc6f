"""Generate CATLASS kernels for Ascend NPUs from a short spec, and check them on a CPU."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that a command pays only for what it needs.
_EXPORTS = {
    "errors": "CatgenError CompileError InputError KernelError OperatorError SetupError SpecError",
    "spec": "BlockEpilogue BlockMmad Input Kernel Matrix Output Spec dump load",
    "graph.visitors": "AccLoad AuxLoad AuxStore Cast ColumnBroadcast Compute RowBroadcast Scalar TreeVisitor",
    "graph.functions": "abs cast clamp col_max col_sum erf exp gelu_erf gelu_tanh leaky_relu log maximum minimum relu "
    "row_max row_sum rsqrt sigmoid silu sqrt tanh where",
    "project": "generate",
    "installation": "install",
    "explanation": "explain",
    "runner": "CompiledKernel compile",
    "runner.arrays": "pack_zn",
    "aclnn.arrays": "fused_matmul",
    "verification": "Report verify",
    "timing": "Profile profile",
    "tuning": "Tuned tune",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'catgen' has no attribute {name!r}")
    from catgen.api import checked

    return globals().setdefault(name, checked(getattr(import_module(f"catgen.{_HOMES[name]}"), name)))


def __dir__() -> list[str]:
    return __all__

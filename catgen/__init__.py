"""Generate CATLASS kernels for Ascend NPUs from a short spec, and check them on a CPU."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import lazy_loader

__version__ = "0.2.0"

# Names load on first use, so that a command pays only for what it needs.
_load, _, _NAMES = lazy_loader.attach_stub(__name__, str(Path(__file__).with_name("exports.pyi")))


def _functions() -> dict[str, Any]:
    return {name: op for name, op in vars(import_module("catgen.ir.functions")).items() if not name.startswith("_")}


def __dir__() -> list[str]:
    return [*_NAMES, *_functions()]


if TYPE_CHECKING:
    from catgen.exports import *  # noqa: F403
    from catgen.ir.functions import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        from catgen.api import checked

        if name in _NAMES:
            globals()[name] = checked(_load(name))  # in place of what the loader has just left there
            return globals()[name]
        if name == "__all__":
            return __dir__()
        if name not in _functions():
            raise AttributeError(f"module 'catgen' has no attribute {name!r}")
        return _functions()[name]

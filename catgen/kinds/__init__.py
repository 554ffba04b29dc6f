"""The kinds of matmul. Each module here that defines KIND is one, and nothing outside it knows it by name."""

import pkgutil
from importlib import import_module

from catgen.kinds.kind import Kind

_MODULES = (import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
KINDS: dict[str, Kind] = {module.KIND.name: module.KIND for module in _MODULES if hasattr(module, "KIND")}

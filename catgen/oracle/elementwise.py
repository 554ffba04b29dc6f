"""NumPy's element-wise functions, for arrays and for symbols alike. Generating a project need not load NumPy."""

import math
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from catgen.oracle.tracing import Symbol, spelled


@cache
def _numpy() -> Any:
    return import_module("numpy")


def _of_numpy(name: str, form: str = "") -> Callable[..., Any]:
    return spelled(form or f"std::{name}({{}})")(lambda *operands: getattr(_numpy(), name)(*operands))


exp, log, sqrt, tanh, rint, floor = map(_of_numpy, ("exp", "log", "sqrt", "tanh", "rint", "floor"))
isinf, isnan = map(_of_numpy, ("isinf", "isnan"))
fabs = _of_numpy("absolute", "std::fabs({})")  # NumPy's own fabs is ten times as slow
copysign = _of_numpy("copysign", "std::copysign({}, {})")
divide = _of_numpy("divide", "({} / {})")
logical_not = _of_numpy("logical_not", "(!{})")
maximum = _of_numpy("maximum", "Larger({}, {})")
minimum = _of_numpy("minimum", "Smaller({}, {})")
where = _of_numpy("where", "({} ? {} : {})")
float32 = _of_numpy("float32", "double(float({}))")


def somewhere(condition: Any) -> bool:
    """Lets a formula skip work that no element of an array needs."""
    return isinstance(condition, Symbol) or bool(_numpy().count_nonzero(condition))


@spelled("Binade({})")
def binade(value: Any) -> Any:
    """The largest power of two that is at most the value's size."""
    np = _numpy()
    return (np.asarray(value, np.float64).view(np.uint64) & np.uint64(0x7FF << 52)).view(np.float64)


@cache
def _erf_table() -> tuple[Any, Any]:
    np = _numpy()
    grid = np.arange(6 * 1024 + 1) / 1024
    return np.array([math.erf(x) for x in grid]), 2 / math.sqrt(math.pi) * np.exp(-grid * grid)


@spelled("std::erf({})")
def erf(x: Any) -> Any:
    """NumPy has no erf. Taylor's series about the nearest of math.erf's values is good to 1e-13."""
    np = _numpy()
    values, slopes = _erf_table()
    size = np.minimum(np.abs(x), 6.0)
    nearest = np.rint(np.fmin(size, 6.0) * 1024)  # fmin gives a NaN an index too
    index, at = nearest.astype(np.intp), nearest / 1024
    h = size - at
    return np.copysign(values.take(index) + slopes.take(index) * h * (1 - h * (at - h * (2 / 3 * at * at - 1 / 3))), x)

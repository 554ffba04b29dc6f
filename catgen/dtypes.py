"""The element types, and the names that people call them by."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from catgen.suggest import did_you_mean

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class DType:
    name: str
    cpp: str
    size: int
    largest: float
    precision: int = 0  # significant bits of a float type; 0 for an integer type
    smallest_step: float = 1.0  # the distance between neighbours around zero

    @property
    def is_float(self) -> bool:
        return self.precision > 0

    @property
    def epsilon(self) -> float:
        """The largest relative error of rounding to this float type."""
        return 2.0**-self.precision

    @property
    def numpy(self) -> "np.dtype[Any]":
        # Imported here because generating a project needs neither library.
        import numpy as np

        if self.name == "bfloat16":
            import ml_dtypes  # noqa: F401  (it gives NumPy that name)

        dtype: np.dtype[Any] = np.dtype(self.name)
        return dtype

    def __str__(self) -> str:
        return self.name


FLOAT16 = DType("float16", "half", 2, 65504.0, 11, 2.0**-24)
BFLOAT16 = DType("bfloat16", "bfloat16_t", 2, (2 - 2.0**-7) * 2.0**127, 8, 2.0**-133)
FLOAT32 = DType("float32", "float", 4, (2 - 2.0**-23) * 2.0**127, 24, 2.0**-149)
INT8 = DType("int8", "int8_t", 1, 127)
INT32 = DType("int32", "int32_t", 4, 2**31 - 1)
DTYPES = {dtype.name: dtype for dtype in (FLOAT16, BFLOAT16, FLOAT32, INT8, INT32)}

INT16 = DType("int16", "int16_t", 2, 2**15 - 1)  # only a step on the way from float32 to int8

ALIASES = {
    alias: dtype
    for dtype, aliases in (
        (FLOAT16, ("fp16", "f16", "half")),
        (BFLOAT16, ("bf16",)),
        (FLOAT32, ("fp32", "f32", "float")),
        (INT8, ("i8", "s8")),
        (INT32, ("i32", "s32")),
    )
    for alias in (dtype.name, dtype.cpp, *aliases)
}


def dtype_named(name: object) -> DType:
    """The type for a name in any usual spelling, or for a NumPy type. Raises ValueError."""
    text = str(getattr(name, "__name__", name))
    key = text.strip().lower().rpartition(".")[2]
    if key not in ALIASES:
        raise ValueError(f"unknown type {text!r:.60}; the types are {', '.join(DTYPES)}.{did_you_mean(key, DTYPES)}")
    return ALIASES[key]

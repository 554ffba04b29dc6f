"""The element types. A record holds all that catgen knows of one, but for which chips can multiply it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from catgen.base.integers import ceil_div
from catgen.base.suggest import did_you_mean

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class DType:
    name: str
    cpp: str = field(compare=False)
    bits: int = field(compare=False)
    largest: float = field(compare=False)
    precision: int = field(default=0, compare=False)  # significant bits of a float type; 0 for an integer type
    smallest_step: float = field(default=1.0, compare=False)  # the distance between neighbours around zero
    acl: str = field(default="", compare=False)  # what follows ACL_ and DT_ in CANN's names for it
    letter: str = field(default="", compare=False)  # starts the names of its registers and buffers
    aliases: tuple[str, ...] = field(default=(), compare=False)
    library: str = field(default="numpy", compare=False)  # that has its arrays
    # The types that the vector unit goes through on the way to float32, and on the way from it.
    widens_via: tuple["DType", ...] = field(default=(), compare=False)
    narrows_via: tuple["DType", ...] = field(default=(), compare=False)

    def bytes(self, count: int) -> int:
        return ceil_div(count * self.bits, 8)

    def count(self, size: int) -> int:
        """How many elements `size` bytes hold."""
        return size * 8 // self.bits

    @property
    def size(self) -> int:
        """The bytes of an element that stands alone, as in a NumPy array."""
        return self.bytes(1)

    @property
    def is_float(self) -> bool:
        return self.precision > 0

    @property
    def is_narrow_float(self) -> bool:
        """FP8 or FP4."""
        return self.is_float and self.bits <= 8

    @property
    def is_exponent(self) -> bool:
        """It holds only powers of two, and a value is rounded down to one."""
        return self.precision == 1

    @property
    def saturates(self) -> bool:
        """Whether a value beyond its range becomes its largest."""
        return not self.is_float or self.bits <= 8

    @property
    def epsilon(self) -> float:
        """The largest relative error of rounding to this float type."""
        return 2.0**-self.precision

    @property
    def numpy(self) -> "np.dtype[Any]":
        # Imported here because generating a project needs neither library.
        dtype: np.dtype[Any] = import_module("numpy").dtype(getattr(import_module(self.library), self.name))
        return dtype

    def __str__(self) -> str:
        return self.name


FLOAT16 = DType("float16", "half", 16, 65504.0, 11, 2.0**-24, "FLOAT16", "h", ("fp16", "f16"))
BFLOAT16 = DType(
    "bfloat16", "bfloat16_t", 16, (2 - 2.0**-7) * 2.0**127, 8, 2.0**-133, "BF16", "b", ("bf16",), "ml_dtypes"
)
FLOAT32 = DType("float32", "float", 32, (2 - 2.0**-23) * 2.0**127, 24, 2.0**-149, "FLOAT", "f", ("fp32", "f32"))
INT16 = DType("int16", "int16_t", 16, 2**15 - 1, letter="s")
# The hardware reaches int8 only from float16. Rounding to a whole number first avoids rounding twice.
INT8 = DType(
    "int8",
    "int8_t",
    8,
    127,
    acl="INT8",
    letter="c",
    aliases=("i8", "s8"),
    widens_via=(FLOAT16,),
    narrows_via=(INT16, FLOAT16),
)
INT32 = DType("int32", "int32_t", 32, 2**31 - 1, acl="INT32", letter="i", aliases=("i32", "s32"))
INT64 = DType("int64", "int64_t", 64, 2**63 - 1, acl="INT64")


_narrow = partial(DType, library="ml_dtypes")
INT4 = _narrow("int4", "AscendC::int4b_t", 4, 7, acl="INT4", aliases=("i4", "s4", "int4b_t"))
FLOAT8_E4M3FN = _narrow("float8_e4m3fn", "float8_e4m3_t", 8, 448, 4, 2.0**-9, "FLOAT8_E4M3FN", "p", aliases=("e4m3",))
FLOAT8_E5M2 = _narrow("float8_e5m2", "float8_e5m2_t", 8, 57344, 3, 2.0**-16, "FLOAT8_E5M2", "q", aliases=("e5m2",))
FLOAT4_E2M1FN = _narrow("float4_e2m1fn", "float4_e2m1x2_t", 4, 6, 2, 0.5, "FLOAT4_E2M1", aliases=("e2m1",))
FLOAT8_E8M0FNU = _narrow(
    "float8_e8m0fnu",
    "float8_e8m0_t",
    8,
    2.0**127,
    1,
    2.0**-127,
    "FLOAT8_E8M0",
    "e",
    widens_via=(BFLOAT16,),
    narrows_via=(BFLOAT16,),
)
FLOAT8_TYPES = (FLOAT8_E4M3FN, FLOAT8_E5M2)

# Those that a spec may name: for values in the epilogue, for scales, and for operands.
VALUE_TYPES = (FLOAT16, BFLOAT16, FLOAT32, INT8, INT32, *FLOAT8_TYPES)
SCALE_TYPES = (FLOAT16, BFLOAT16, FLOAT32)
DTYPES = {dtype.name: dtype for dtype in (*VALUE_TYPES, INT4, FLOAT4_E2M1FN)}
ALIASES = {
    alias: dtype for dtype in DTYPES.values() for alias in (dtype.name, dtype.cpp, *dtype.aliases) if "::" not in alias
}


def dtype_named(name: object, among: Collection[DType] = VALUE_TYPES) -> DType:
    """The type for a name in any usual spelling, or for a NumPy type. Raises ValueError."""
    text, names = str(getattr(name, "__name__", name)), [dtype.name for dtype in among]
    key = text.strip().lower().rpartition(".")[2]
    if key not in ALIASES:
        raise ValueError(f"unknown type {text!r:.60}; the types are {', '.join(names)}.{did_you_mean(key, names)}")
    if ALIASES[key] not in among:
        raise ValueError(f"{ALIASES[key]} cannot stand here; the types are {', '.join(names)}.")
    return ALIASES[key]

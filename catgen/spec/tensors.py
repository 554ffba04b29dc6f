"""The arrays that a spec declares."""

from collections.abc import Callable, Collection
from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, Field, WrapValidator, field_validator

from catgen.hardware.dtypes import ALIASES, DTYPES, SCALE_TYPES, VALUE_TYPES, DType, dtype_named
from catgen.ir.axes import M, N, Shape
from catgen.ir.rules import MAX_RUN
from catgen.ir.tensors import ACC
from catgen.spec.base import AnyCase, Model, one_of
from catgen.spec.front_ends import is_python
from catgen.spec.schema import Spelled

SHAPES: dict[str, Shape] = {"mn": (M, N), "n": (N,), "m": (M,), "scalar": (), "mn/2": (M, N.halved), "n/2": (N.halved,)}
_INPUT_SHAPES = (*SHAPES, "head")
MAX_BLOCK = 1 << 16
Layout = Literal["row_major", "column_major", "zN"]
_LAYOUTS = {"row": "row_major", "col": "column_major", "column": "column_major", "colmajor": "column_major"}
_LAYOUT_SPELLINGS = Spelled(get_args(Layout), [*_LAYOUTS, "(fractal)?nz"])


def _keep_python(expr: object, as_text: Callable[[object], str]) -> object:
    """A function or a visitor tree stays as it is until the spec that holds it turns it into text."""
    return expr if is_python(expr) else as_text(expr)


def type_among(types: Collection[DType]) -> tuple[BeforeValidator, Spelled]:
    aliases = "|".join(alias for alias, dtype in ALIASES.items() if dtype in types).replace("_", "")
    spellings = Spelled([dtype.name for dtype in types], [rf"(.*\.)?({aliases})"])
    return BeforeValidator(lambda name: dtype_named(name, types).name), spellings


Formula = Annotated[str, WrapValidator(_keep_python)]
DTypeName = Annotated[str, *type_among(VALUE_TYPES)]
_OperandType = Annotated[str, *type_among(DTYPES.values())]
_ScaleType = Annotated[str, *type_among(SCALE_TYPES)]
_Edge = Annotated[int, Field(ge=0, le=MAX_BLOCK)]
_Mx = Annotated[Literal["mx"], AnyCase, Spelled(["mx"])]


class Scale(Model):
    """What the stored numbers of an operand are multiplied by."""

    dtype: _ScaleType = Field(description="float16, bfloat16 or float32")
    block: tuple[_Edge, _Edge] = Field(description="The rows and columns that share an entry. 0 is the whole axis")


def _scale_or_mx(scale: object, _: object) -> object:
    """One error, where a union would give one for each of its members."""
    if isinstance(scale, str):
        return one_of(["mx"])(scale)
    if isinstance(scale, dict) and "e8m0" in str(scale.get("dtype")).lower():
        raise ValueError('for scales of float8_e8m0fnu, write scale = "mx"')
    return scale if scale is None or isinstance(scale, Scale) else Scale.model_validate(scale)


class Matrix(Model):
    """An operand of the matmul."""

    dtype: _OperandType = Field(description="The type that it is stored as")
    layout: Annotated[Layout, BeforeValidator(one_of(get_args(Layout), **_LAYOUTS)), _LAYOUT_SPELLINGS] = Field(
        "row_major", description="How it lies in memory. Only b can be zN"
    )
    shared: bool = Field(False, description="In a batched kernel, one matrix serves the whole batch")
    scale: Annotated[Scale | _Mx | None, WrapValidator(_scale_or_mx)] = Field(
        None, description="Its value is (stored + offset) * scale"
    )
    offset: bool = Field(False, description="It has offsets, of the type and shape of its scales")

    @field_validator("layout", mode="before")
    @classmethod
    def _accept_cann_names(cls, layout: object) -> object:
        # Case matters here: CATLASS's nZ is another layout.
        return "zN" if layout in ("NZ", "FRACTAL_NZ") else layout


class Input(Model):
    """Something that the epilogue reads besides `acc`."""

    dtype: DTypeName = Field(description="The type of its elements")
    shape: Annotated[str, BeforeValidator(one_of(_INPUT_SHAPES)), Spelled(_INPUT_SHAPES)] = Field(
        "mn",
        description="A matrix (mn), a value for each column (n) or row (m), or a launch argument (scalar). "
        "mn/2 and n/2 are as wide as left(x). Attention takes a scalar, or a value for each query head (head)",
    )
    period: int | None = Field(None, ge=1, le=MAX_RUN, description="The array is this wide, and repeats along N")
    hold: int | None = Field(None, ge=1, le=MAX_RUN, description="With a period, the columns that each entry serves")
    wraps: bool = Field(False, description="The array has any number of rows, and repeats along M")
    on_device: bool = Field(False, description="A scalar that is an array of one element in device memory")
    per_group: bool = Field(False, description='In a grouped kernel, an "n" input has a row for each group')
    per_batch: bool | None = Field(
        None, description='In a batched kernel, whether each batch has its own array. Unset, only an "mn" input has'
    )


class Output(Model):
    """Something that the epilogue writes."""

    dtype: DTypeName = Field(description="The type that it is rounded to and stored as")
    expr: Formula = Field(ACC, description="An expression, or a Python function")
    scale: _Mx | None = Field(None, description="It is stored as MX, with NAME_scale beside it")
    per_group: bool = Field(False, description="In a grouped kernel, col_sum or col_max gives a row for each group")

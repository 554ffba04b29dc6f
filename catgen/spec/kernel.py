"""A whole spec: the operands, the main loop, the epilogue and the kernel around them."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, field_validator, model_validator

from catgen.arch import ARCHS, SPELLINGS, arch_named
from catgen.dtypes import DTYPES, DType
from catgen.errors import SpecError
from catgen.graph.ir import Graph
from catgen.spec.base import Model, unknown
from catgen.spec.epilogue import BlockEpilogue, DTypeName, Input, Output, build_graph
from catgen.spec.front_ends import expand_epilogue
from catgen.spec.names import NAME, check_name, operator_name
from catgen.spec.schema import Spelled

Layout = Literal["row_major", "column_major", "zN"]
Kind = Literal["basic", "batched", "grouped", "split_k", "stream_k", "matmul_api"]
MAX_EXTENT = 2**31 - 1
_BETWEEN_EXTENTS = r"\s*[xX*,\u00d7]\s*|\s+"


def parse_shape(shape: object) -> tuple[int, int, int]:
    """M, N and K from a list of three numbers, or from text such as 256x512x1024. Raises ValueError."""
    parts = re.split(_BETWEEN_EXTENTS, shape.strip()) if isinstance(shape, str) else shape
    if isinstance(parts, list | tuple) and len(parts) == 3 and all(re.fullmatch(r"\d{1,10}", str(p)) for p in parts):
        m, n, k = map(int, parts)
        if all(0 < extent <= MAX_EXTENT for extent in (m, n, k)):
            return m, n, k
    raise ValueError(f"{shape!r:.60} is not M, N and K: give three whole numbers above 0, such as 256x512x1024")


def _one_of(words: object, **aliases: str) -> Callable[[object], str]:
    """Accepts the words of a Literal, in any case and with any separator."""

    def bare(word: object) -> str:
        return re.sub(r"[\s_-]", "", str(word)).lower()

    known = {bare(word): word for word in get_args(words)} | aliases

    def choose(word: object) -> str:
        if bare(word) not in known:
            raise unknown("value", word, get_args(words))
        return str(known[bare(word)])

    return choose


_AS_LIST = {"type": "array", "items": {"type": "integer", "minimum": 1}, "minItems": 3, "maxItems": 3}
_AS_TEXT = {"type": "string", "pattern": rf"^\s*\d+(({_BETWEEN_EXTENTS})\d+){{2}}\s*$"}
Extents = Annotated[tuple[int, int, int], BeforeValidator(parse_shape), WithJsonSchema({"anyOf": [_AS_LIST, _AS_TEXT]})]
_LAYOUTS = {"row": "row_major", "col": "column_major", "column": "column_major", "colmajor": "column_major"}
_LAYOUT_SPELLINGS = Spelled(get_args(Layout), [*_LAYOUTS, "(fractal)?nz"])
_ARCH_SPELLINGS = Spelled(ARCHS, [pattern for _, pattern in SPELLINGS], numbers=True)


class Matrix(Model):
    """An operand of the matmul."""

    dtype: DTypeName = Field(description="float16, bfloat16, float32 or int8, the same for a and b")
    layout: Annotated[Layout, BeforeValidator(_one_of(Layout, **_LAYOUTS)), _LAYOUT_SPELLINGS] = Field(
        "row_major", description="How it lies in memory. Only b can be zN"
    )
    shared: bool = Field(False, description="In a batched kernel, one matrix serves the whole batch")

    @field_validator("layout", mode="before")
    @classmethod
    def _accept_cann_names(cls, layout: object) -> object:
        # Case matters here: CATLASS's nZ is another layout.
        return "zN" if layout in ("NZ", "FRACTAL_NZ") else layout


class BlockMmad(Model):
    """The main loop on the cube core. A field that is left unset is chosen by the plan."""

    l1_tile: Extents | None = Field(None, description="M, N and K of a tile in L1")
    l0_tile: Extents | None = Field(None, description="The M and N of l1_tile, and at most its K")
    k_stagger: bool | None = Field(None, description="Each core starts at its own K tile")
    hf32: bool = Field(False, description="Round float32 operands to HF32, for speed")
    unit_flag: bool | None = Field(None, description="The store of a tile overlaps its last mma")
    l1_stages: int = Field(2, ge=1, le=4, description="Buffers in L1")
    l0_stages: int = Field(2, ge=1, le=4, description="Buffers in L0A and L0B")
    l0c_stages: int = Field(1, ge=1, le=4, description="Buffers in L0C")


class Kernel(Model):
    """How the tiles are shared out among the cores."""

    kind: Annotated[Kind, BeforeValidator(_one_of(Kind)), Spelled(get_args(Kind))] = Field(
        "basic", description="The schedule, and whether the operands have a batch or group axis"
    )
    splits: int | None = Field(None, ge=2, le=64, description="For split_k, the parts that each tile is cut into")
    tail_split: bool = Field(False, description="Cut the last wave's tiles along K, for the cores that would idle")
    swizzle_offset: int = Field(3, ge=1, le=1024, description="How many tiles thick a band of the tile order is")
    swizzle_direction: Literal[0, 1] | None = Field(None, description="Bands of rows (0) or of columns (1)")
    workspace_stages: int | None = Field(None, ge=1, le=3, description="Tiles of GM workspace for each cube core")
    cores: int | None = Field(None, ge=1, description="The most cube cores to use")

    @property
    def splits_k(self) -> bool:
        return self.tail_split or self.kind in ("split_k", "stream_k")


class Spec(Model):
    """Everything that catgen needs to know about a kernel."""

    name: Annotated[str, AfterValidator(check_name)] = Field(
        description="Names the files, the CMake target and the namespace", json_schema_extra={"pattern": f"^{NAME}$"}
    )
    arch: Annotated[str, BeforeValidator(lambda name: arch_named(name).name), _ARCH_SPELLINGS] = Field(
        "ascend950", description="The architecture to generate for"
    )
    shape: Extents | None = Field(None, description="A typical M, N and K. It guides defaults and limits nothing")
    library: bool = Field(False, description="The project also carries a two-phase operator library and its caller")
    a: Matrix = Field(description="The left operand, M x K")
    b: Matrix = Field(description="The right operand, K x N")
    inputs: dict[str, Input] = Field(default_factory=dict, description="What the epilogue reads besides acc")
    values: dict[str, str] = Field(default_factory=dict, description="Named expressions, in order")
    outputs: dict[str, Output] = Field(description="What the kernel writes", json_schema_extra={"minProperties": 1})
    mmad: BlockMmad = Field(default_factory=BlockMmad, description="The main loop on the cube core")
    epilogue: BlockEpilogue = Field(default_factory=BlockEpilogue, description="How the epilogue runs")
    kernel: Kernel = Field(default_factory=Kernel, description="How the tiles are shared out among the cores")

    @model_validator(mode="before")
    @classmethod
    def _python_to_text(cls, data: Any) -> Any:
        return expand_epilogue(data)

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._check_operands()
        self._check_kernel()
        _ = self.graph
        return self

    def _check_operands(self) -> None:
        types = dict(ARCHS[self.arch].mmad_types)
        if self.a.dtype not in types:
            raise SpecError(f"a.dtype: the cube core cannot multiply {self.a.dtype}; it takes {', '.join(types)}")
        if self.b.dtype != self.a.dtype:
            raise SpecError(f"b.dtype: the cube core needs one type for both; a is {self.a.dtype}, b {self.b.dtype}")
        if self.a.layout == "zN":
            raise SpecError('a.layout: only b, the weights, can be prepacked; use "row_major" or "column_major"')
        if self.a.shared and self.b.shared:
            raise SpecError("b.shared: a is shared too, so every batch would have the same product")
        for name, operand in (("a", self.a), ("b", self.b)):
            if operand.shared and self.kernel.kind != "batched":
                raise SpecError(f'{name}.shared: only a batched kernel shares an operand; kernel.kind is not "batched"')

    def _check_kernel(self) -> None:
        kind = self.kernel.kind
        if self.kernel.splits and kind != "split_k":
            raise SpecError(f'kernel.splits: it applies to kind = "split_k", and the kind is "{kind}"')
        if self.kernel.tail_split and kind in ("split_k", "stream_k"):
            raise SpecError(f'kernel.tail_split: a "{kind}" kernel already shares K out in its own way')

    @property
    def operator_name(self) -> str:
        return operator_name(self.name)

    @property
    def accumulator(self) -> DType:
        return DTYPES[dict(ARCHS[self.arch].mmad_types)[self.a.dtype]]

    @cached_property
    def graph(self) -> Graph:
        return build_graph(self.inputs, self.values, self.outputs, self.accumulator, self.kernel.kind)

    def is_stacked(self, operand: Literal["a", "b"]) -> bool:
        """Whether an operand has a leading batch or group axis."""
        if self.kernel.kind == "batched":
            return not (self.a if operand == "a" else self.b).shared
        return self.kernel.kind == "grouped" and operand == "b"

    def array_shapes(self, m: int, n: int, k: int, count: int = 1) -> dict[str, tuple[int, ...]]:
        """The logical shape of everything that a call takes. `count` is the number of batches or groups."""
        shapes: dict[str, tuple[int, ...]] = {
            "a": (count, m, k) if self.is_stacked("a") else (m, k),
            "b": (count, k, n) if self.is_stacked("b") else (k, n),
        }
        if self.kernel.kind == "grouped":
            shapes["group_sizes"] = (count,)
        return shapes | {tensor.name: tensor.array_shape(m, n, count) for tensor in self.graph.inputs}

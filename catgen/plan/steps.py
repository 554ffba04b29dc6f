"""MMA steps: the leaves of a main loop. Each works on one block, and none has a loop of its own."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal, NamedTuple

from catgen.arch import Arch
from catgen.dtypes import DType
from catgen.errors import SpecError

FRACTAL_ROWS = 16
FRACTAL_ROW_BYTES = 32
_LAYOUT_TAGS = {"row_major": "layout::RowMajor", "column_major": "layout::ColumnMajor", "zN": "layout::zN"}


def ceil_div(value: int, divisor: int) -> int:
    return -(-value // divisor)


def round_up(value: int, multiple: int) -> int:
    return ceil_div(value, multiple) * multiple


def tile_grain(dtype: DType) -> int:
    """What the edges of a block are multiples of, so that it is whole fractals whichever way it lies."""
    return max(FRACTAL_ROWS, FRACTAL_ROW_BYTES // dtype.size)


def cpp_bool(value: bool) -> str:
    return "true" if value else "false"


class Extent(NamedTuple):
    m: int
    n: int
    k: int

    def __str__(self) -> str:
        return f"{self.m}x{self.n}x{self.k}"


@dataclass(frozen=True)
class Work:
    """What a step adds up to over a whole matmul. Bytes and useful flops leave out the padding of fractals."""

    calls: int
    bytes_read: int = 0
    bytes_written: int = 0
    useful_flops: int = 0
    padded_flops: int = 0


@dataclass(frozen=True)
class Step(ABC):
    block: Extent
    chunk_k: int  # the K of an L1 tile, at whose end a block may be cut short
    dtype: DType  # of the operands, the bias or the stored result
    accumulator: DType

    @property
    @abstractmethod
    def reads(self) -> tuple[str, ...]:
        """The buffers that it reads."""

    @property
    @abstractmethod
    def writes(self) -> str:
        """The buffer that it writes."""

    @property
    @abstractmethod
    def cpp(self) -> str:
        """The line that gives this step to Catgen::MainLoop."""

    @abstractmethod
    def validate(self, arch: Arch) -> None:
        """Raises SpecError if the architecture cannot do this step."""

    @abstractmethod
    def work(self, problem: Extent) -> Work:
        """Its totals for one matmul whose K is not split."""

    def _blocks(self, problem: Extent) -> Extent:
        chunks, rest = divmod(problem.k, self.chunk_k)
        along_k = chunks * ceil_div(self.chunk_k, self.block.k) + ceil_div(rest, self.block.k)
        return Extent(ceil_div(problem.m, self.block.m), ceil_div(problem.n, self.block.n), along_k)

    def _require_types(self, table: tuple[tuple[str, str], ...], dtype: DType, arch: Arch) -> None:
        if (dtype.name, self.accumulator.name) not in table:
            raise SpecError(f"{self}: {arch.name} cannot pair {dtype} with a {self.accumulator} accumulator here")

    def _require_fractals(self, grain: int) -> None:
        if any(edge <= 0 or edge % grain for edge in self.block):
            raise SpecError(f"{self}: the block is not whole fractals; its edges must be multiples of {grain}")


@dataclass(frozen=True)
class Fill(Step):
    """Starts the accumulator at zero, or at a row of bias."""

    bias: str | None = None

    @property
    def reads(self) -> tuple[str, ...]:
        return (self.bias,) if self.bias else ()

    @property
    def writes(self) -> str:
        return "L0C"

    @property
    def cpp(self) -> str:
        step = f"FillBias<ArchTag, {self.dtype.cpp}, {self.block.n}>" if self.bias else "FillZero"
        return f"using Fill = Catgen::{step};"

    def validate(self, arch: Arch) -> None:
        self._require_fractals(FRACTAL_ROWS)
        if self.bias:
            self._require_types(arch.bias_types, self.dtype, arch)
            if (size := round_up(self.block.n, 32) * self.accumulator.size) > arch.bias_table:
                raise SpecError(f"{self}: the row takes {size} bytes and the bias table has {arch.bias_table}")

    def work(self, problem: Extent) -> Work:
        blocks = self._blocks(problem)
        read = blocks.m * problem.n * self.dtype.size if self.bias else 0
        return Work(blocks.m * blocks.n, read, problem.m * problem.n * self.accumulator.size)

    def __str__(self) -> str:
        source = f"{self.bias} ({self.dtype})" if self.bias else "0"
        return f"fill L0C[{self.block.m}x{self.block.n}] {self.accumulator} = {source}"


@dataclass(frozen=True)
class Load(Step):
    """Brings a block of one operand from GM, through L1, into L0A or L0B."""

    operand: Literal["A", "B"]
    layout: str  # in GM; each one that is legal has a single stride of 1
    fractals: str  # the layout in L0

    @property
    def reads(self) -> tuple[str, ...]:
        return (self.operand.lower(),)

    @property
    def writes(self) -> str:
        return f"L0{self.operand}"

    @property
    def cpp(self) -> str:
        side = self.operand
        arguments = f"Catgen::Operand::{side}, ArchTag, Element{side}, LayoutTag{side}, L1TileShape, L0TileShape"
        return f"using Load{side} = Catgen::Load<{arguments}>;"

    @property
    def layout_tag(self) -> str:
        return _LAYOUT_TAGS[self.layout]

    @property
    def transposes_bytes(self) -> bool:
        """Whether it turns 8-bit fractals over, which is done in squares of 32."""
        return self.dtype.size == 1 and (self.layout == "column_major") == (self.operand == "A")

    def validate(self, arch: Arch) -> None:
        self._require_types(arch.mmad_types, self.dtype, arch)
        self._require_fractals(tile_grain(self.dtype))
        if self.layout not in _LAYOUT_TAGS:
            raise SpecError(f"{self}: the layout needs one unit stride, as {', '.join(_LAYOUT_TAGS)} have")
        if self.fractals != (wanted := arch.l0a_layout if self.operand == "A" else "nZ"):
            raise SpecError(f"{self}: {self.writes} is {wanted} on {arch.name}")

    def work(self, problem: Extent) -> Work:
        blocks = self._blocks(problem)
        rows = problem.m * blocks.n if self.operand == "A" else problem.n * blocks.m
        size = rows * problem.k * self.dtype.size
        return Work(blocks.m * blocks.n * blocks.k, size, size)

    def __str__(self) -> str:
        m, n, k = self.block
        extent = f"{m}x{k}" if self.operand == "A" else f"{k}x{n}"
        return f"load {self.writes}[{extent}] {self.dtype} {self.fractals} = {self.reads[0]} ({self.layout})"


@dataclass(frozen=True)
class Mma(Step):
    """Y += A * B on one block."""

    hf32: bool = False
    unit_flag: bool = False
    padding: tuple[int, int] = FRACTAL_ROWS, FRACTAL_ROWS  # what the loads round M and N up to
    y: str = "L0C"
    a: str = "L0A"
    b: str = "L0B"

    @property
    def reads(self) -> tuple[str, ...]:
        return self.y, self.a, self.b

    @property
    def writes(self) -> str:
        return self.y

    @property
    def cpp(self) -> str:
        modes = f"/*hf32*/ {cpp_bool(self.hf32)}, /*unit flag*/ {cpp_bool(self.unit_flag)}"
        return f"using Mma = Catgen::Mma<LoadA, {modes}>;"

    def validate(self, arch: Arch) -> None:
        self._require_types(arch.mmad_types, self.dtype, arch)
        self._require_fractals(tile_grain(self.dtype))
        if len(set(self.reads)) < len(self.reads):
            raise SpecError(f"{self}: its operands are aliased")
        if self.hf32 and self.dtype.name != "float32":
            raise SpecError(f"mmad.hf32: HF32 is a mode for float32 operands, and these are {self.dtype}")
        if self.unit_flag and not self.dtype.is_float:
            raise SpecError(f"mmad.unit_flag: it is not allowed for {self.dtype}")

    def work(self, problem: Extent) -> Work:
        m, n, k = problem
        blocks = self._blocks(problem)
        operands = (m * blocks.n + n * blocks.m) * k * self.dtype.size
        sums = m * n * blocks.k * self.accumulator.size
        padded_k = round_up(k, FRACTAL_ROW_BYTES // self.dtype.size)
        padded = 2 * round_up(m, self.padding[0]) * round_up(n, self.padding[1]) * padded_k
        return Work(blocks.m * blocks.n * blocks.k, operands + sums, sums, 2 * m * n * k, padded)

    def __str__(self) -> str:
        modes = ", HF32" * self.hf32 + ", unit flag" * self.unit_flag
        return f"mma {self.y} += {self.a} x {self.b} [{self.block}] {self.dtype} -> {self.accumulator}{modes}"


@dataclass(frozen=True)
class Store(Step):
    """Takes the accumulator out of L0C as `dtype`, to an output or to the epilogue's workspace."""

    target: str
    relu: bool = False

    @property
    def reads(self) -> tuple[str, ...]:
        return ("L0C",)

    @property
    def writes(self) -> str:
        return self.target

    @property
    def cpp(self) -> str:
        return f"using Store = Catgen::Store<ArchTag, {self.dtype.cpp}, /*relu*/ {cpp_bool(self.relu)}>;"

    def validate(self, arch: Arch) -> None:
        self._require_types(arch.fixpipe_types, self.dtype, arch)
        self._require_fractals(FRACTAL_ROWS)

    def work(self, problem: Extent) -> Work:
        blocks = self._blocks(problem)
        elements = problem.m * problem.n
        return Work(blocks.m * blocks.n, elements * self.accumulator.size, elements * self.dtype.size)

    def __str__(self) -> str:
        source = "relu(L0C)" if self.relu else "L0C"
        return f"store {self.target}[{self.block.m}x{self.block.n}] {self.dtype} = {source}"


@dataclass(frozen=True)
class MainLoop:
    """For each tile: fill; for each block of K, load, load and mma; store."""

    fill: Fill
    load_a: Load
    load_b: Load
    mma: Mma
    store: Store
    k_stagger: bool

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.fill, self.load_a, self.load_b, self.mma, self.store


def validate_steps(steps: tuple[Step, ...], arch: Arch) -> None:
    """Each step is legal, and reads no on-chip buffer before another has written it."""
    unwritten = {"L0A", "L0B", "L0C"}
    for step in steps:
        step.validate(arch)
        if early := unwritten.intersection(step.reads):
            raise SpecError(f"{step}: {', '.join(sorted(early))} is not initialised")
        unwritten.discard(step.writes)

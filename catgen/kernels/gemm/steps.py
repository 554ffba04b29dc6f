"""MMA steps: the hooks of a main loop. Each works on one block, and none has a loop of its own."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from catgen.base.cpp import cpp_bool
from catgen.base.integers import ceil_div, round_up
from catgen.hardware.arch import FRACTAL_ROW_BYTES, FRACTAL_ROWS, Arch
from catgen.hardware.dtypes import DType
from catgen.ir.axes import Sizes
from catgen.ir.tensors import Tensor
from catgen.kernels.gemm.columns import Columns

LAYOUT_TAGS = {"row_major": "layout::RowMajor", "column_major": "layout::ColumnMajor", "zN": "layout::zN"}


def tile_grain(dtype: DType) -> int:
    """What the edges of a block are multiples of, so that it is whole fractals whichever way it lies."""
    return max(FRACTAL_ROWS, dtype.count(FRACTAL_ROW_BYTES))


class Extent(NamedTuple):
    m: int
    n: int
    k: int

    @classmethod
    def of(cls, sizes: Sizes) -> "Extent":
        return cls(sizes["m"], sizes["n"], sizes["k"])

    def __str__(self) -> str:
        return f"{self.m}x{self.n}x{self.k}"


class Tiling(NamedTuple):
    """An L1 tile and the K of an L0 block, which shares its M and N."""

    l1: Extent
    l0_k: int

    @property
    def l0(self) -> Extent:
        return self.l1._replace(k=self.l0_k)

    def blocks(self, problem: Extent) -> Extent:
        """A block is cut short at the end of an L1 tile."""
        chunks, rest = divmod(problem.k, self.l1.k)
        along_k = chunks * ceil_div(self.l1.k, self.l0_k) + ceil_div(rest, self.l0_k)
        return Extent(ceil_div(problem.m, self.l1.m), ceil_div(problem.n, self.l1.n), along_k)


@dataclass(frozen=True)
class Work:
    """What a step adds up to over a whole matmul. Bytes and useful flops leave out the padding of fractals."""

    calls: int
    bytes_read: int = 0
    bytes_written: int = 0
    useful_flops: int = 0
    padded_flops: int = 0


class CubeBuffer(NamedTuple):
    name: str
    used: int
    capacity: int
    holds: str

    @property
    def fits(self) -> bool:
        return self.used <= self.capacity


class MmaStep(ABC):
    @abstractmethod
    def cpp(self, tiling: Tiling) -> str:
        """The line that gives this step to Catgen::MainLoop."""

    @abstractmethod
    def text(self, tiling: Tiling, arch: Arch) -> str: ...

    @abstractmethod
    def work(self, tiling: Tiling, problem: Extent) -> Work:
        """Its totals for one matmul whose K is not split."""

    def l1_bytes(self, tile: Extent) -> int:
        """What it holds in one stage of L1."""
        return 0

    @property
    def includes(self) -> tuple[str, ...]:
        """The headers that it needs beyond those of any main loop."""
        return ()


@dataclass(frozen=True)
class Fill(MmaStep):
    """Starts the accumulator at zero, or at a row of bias."""

    accumulator: DType
    bias: Tensor | None = None

    def cpp(self, tiling: Tiling) -> str:
        step = f"FillBias<ArchTag, {self.bias.dtype.cpp}, {tiling.l1.n}>" if self.bias else "FillZero"
        return f"using Fill = Catgen::{step};"

    def text(self, tiling: Tiling, arch: Arch) -> str:
        source = f"{self.bias.name} ({self.bias.dtype})" if self.bias else "0"
        return f"fill L0C[{tiling.l1.m}x{tiling.l1.n}] {self.accumulator} = {source}"

    def work(self, tiling: Tiling, problem: Extent) -> Work:
        blocks = tiling.blocks(problem)
        read = self.bias.dtype.bytes(blocks.m * problem.n) if self.bias else 0
        return Work(blocks.m * blocks.n, read, self.accumulator.bytes(problem.m * problem.n))

    def l1_bytes(self, tile: Extent) -> int:
        return round_up(self.bias.dtype.bytes(tile.n), 64) if self.bias else 0


@dataclass(frozen=True)
class Load(MmaStep):
    """Brings a block of one operand from GM, through L1, into L0A or L0B."""

    tensor: Tensor
    # With these it lays a strip of each of B's windows side by side in L1, so that partners are in one tile.
    columns: Columns | None = field(default=None, kw_only=True)

    def of_windows(self, columns: Columns) -> "Load":
        return replace(self, columns=columns)

    @property
    def side(self) -> str:
        return self.tensor.name.upper()

    @property
    def dtype(self) -> DType:
        """The type in which the cube gets it."""
        return self.tensor.dtype

    @property
    def layout_tag(self) -> str:
        return LAYOUT_TAGS[self.tensor.layout]

    @property
    def start(self) -> int:
        """A tile can enter its matrix only at multiples of this many columns."""
        tensor = self.tensor
        return max(tensor.dtype.count(1), 1) if tensor.layout == "row_major" else tensor.strip or 1

    @property
    def transposes_bytes(self) -> bool:
        """Whether it turns 8-bit fractals over, which is done in squares of 32."""
        return self.dtype.bits == 8 and (self.tensor.layout == "column_major") == (self.side == "A")

    @property
    def padding(self) -> int:
        """What it rounds its edge up to."""
        return tile_grain(self.dtype) if self.transposes_bytes else FRACTAL_ROWS

    def edge(self, extent: Extent) -> int:
        """The one that is not K."""
        return extent.m if self.side == "A" else extent.n

    @property
    def _cpp_class(self) -> str:
        return "Load"

    def cpp_columns(self, tiling: Tiling) -> str:
        return "Columns" if self.columns else f"Catgen::PlainColumns<{self.edge(tiling.l1)}>"

    def cpp_type(self, tiling: Tiling) -> str:
        side = self.side
        arguments = f"Catgen::Operand::{side}, ArchTag, Element{side}, LayoutTag{side}, L1TileShape, L0TileShape"
        load = f"Catgen::{self._cpp_class}<{arguments}>"
        return f"Catgen::LoadWindows<\n    {load}, Columns>" if self.columns else load

    @property
    def cpp_names(self) -> str:
        """The lines that declare what its type uses."""
        return ""

    @property
    def of_data(self) -> "Load":
        """The step that brings the operand itself."""
        return self

    def cpp(self, tiling: Tiling) -> str:
        step = f"{self.cpp_names}using Load{self.side} = {self.cpp_type(tiling)};"
        return f"{self.columns.cpp(tiling.l1.n)}\n{step}" if self.columns else step

    def text(self, tiling: Tiling, arch: Arch) -> str:
        m, n, k = tiling.l0
        extent, fractals = (f"{m}x{k}", arch.l0a_layout) if self.side == "A" else (f"{k}x{n}", "nZ")
        text = f"load L0{self.side}[{extent}] {self.dtype} {fractals} = {self.tensor.name} ({self.tensor.layout})"
        return f"{text}: {self.columns.text(n)}" if self.columns else text

    def work(self, tiling: Tiling, problem: Extent) -> Work:
        blocks = tiling.blocks(problem)
        elements = self.edge(problem) * problem.k * (blocks.n if self.side == "A" else blocks.m)
        return Work(blocks.m * blocks.n * blocks.k, self.tensor.dtype.bytes(elements), self.dtype.bytes(elements))

    def l1_bytes(self, tile: Extent) -> int:
        return self.dtype.bytes(self.edge(tile) * tile.k)

    def l0_bytes(self, block: Extent) -> int:
        return self.dtype.bytes(self.edge(block) * block.k)


@dataclass(frozen=True)
class Mma(MmaStep):
    """Y += A * B on one block."""

    a: Load
    b: Load
    accumulator: DType
    hf32: bool
    unit_flag: bool

    @property
    def dtype(self) -> DType:
        return self.a.dtype

    @property
    def grain(self) -> int:
        """Of a tile's edges."""
        return tile_grain(self.dtype)

    @property
    def k_grain(self) -> int:
        """What the cube rounds K up to."""
        return self.dtype.count(FRACTAL_ROW_BYTES)

    @property
    def sums_in_ub(self) -> bool:
        """Whether the vector cores hold the accumulator."""
        return False

    @property
    def piece(self) -> int:
        """How much of K the cube sums before it stores, or 0 for all."""
        return 0

    def buffers(self, tiling: Tiling, arch: Arch) -> tuple[CubeBuffer, ...]:
        """Those of its own."""
        return ()

    def cpp_loop(self, loop: str, tiling: Tiling, k_stagger: bool) -> str:
        """The class that runs a Catgen::MainLoop with this step."""
        return loop

    def cpp(self, tiling: Tiling) -> str:
        modes = f"/*hf32*/ {cpp_bool(self.hf32)}, /*unit flag*/ {cpp_bool(self.unit_flag)}"
        return f"using Mma = Catgen::Mma<LoadA, {modes}>;"

    def text(self, tiling: Tiling, arch: Arch) -> str:
        modes = [name for name, is_on in (("HF32", self.hf32), ("unit flag", self.unit_flag)) if is_on]
        return ", ".join([f"mma L0C += L0A x L0B [{tiling.l0}] {self.dtype} -> {self.accumulator}", *modes])

    def work(self, tiling: Tiling, problem: Extent) -> Work:
        (m, n, k), blocks = problem, tiling.blocks(problem)
        operands = sum(load.work(tiling, problem).bytes_written for load in (self.a, self.b))
        sums = self.accumulator.bytes(m * n * blocks.k)
        padded_k = round_up(k, self.k_grain)
        padded = 2 * round_up(m, self.a.padding) * round_up(n, self.b.padding) * padded_k
        return Work(blocks.m * blocks.n * blocks.k, operands + sums, sums, 2 * m * n * k, padded)


@dataclass(frozen=True)
class Store(MmaStep):
    """Takes the accumulator out of L0C as `dtype`, to an output or to the epilogue's workspace."""

    accumulator: DType
    dtype: DType
    target: str
    relu: bool = False
    in_halves: bool = False

    def cpp(self, tiling: Tiling) -> str:
        halves = ", /*in halves*/ true" if self.in_halves else ""
        return f"using Store = Catgen::Store<ArchTag, {self.dtype.cpp}, /*relu*/ {cpp_bool(self.relu)}{halves}>;"

    def text(self, tiling: Tiling, arch: Arch) -> str:
        return f"store {self.target}[{tiling.l1.m}x{tiling.l1.n}] {self.dtype} = {'relu(L0C)' if self.relu else 'L0C'}"

    def work(self, tiling: Tiling, problem: Extent) -> Work:
        blocks, elements = tiling.blocks(problem), problem.m * problem.n
        return Work(blocks.m * blocks.n, self.accumulator.bytes(elements), self.dtype.bytes(elements))

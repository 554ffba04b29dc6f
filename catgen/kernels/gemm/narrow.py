"""The MMA steps of FP8 and FP4 on both sides: with no scales, with MX scales, and with float scales by blocks."""

import math
from dataclasses import dataclass, replace

from catgen.base.cpp import cpp_bool
from catgen.base.errors import SpecError
from catgen.base.integers import ceil_div, round_up
from catgen.hardware.arch import ARCHS, FRACTAL_ROWS, Arch
from catgen.hardware.dtypes import FLOAT8_E4M3FN, FLOAT32, DType
from catgen.ir.axes import MX_BLOCK
from catgen.ir.factors import Operand
from catgen.ir.program import Program
from catgen.ir.scales import commutes, scaled_afterwards
from catgen.kernels.gemm.columns import Columns
from catgen.kernels.gemm.steps import CubeBuffer, Extent, Load, Mma, Tiling, Work
from catgen.kernels.gemm.weights import LoadWeights
from catgen.spec import Schedule
from catgen.vector.instructions import LANES

MX_PAIR = 2 * MX_BLOCK  # the cube takes MX scales in pairs
_MX_SPAN = 2048  # of K, whose scales come to L1 together: 64 bytes to a line
_GROUP = 16  # pieces of K, whose float scales come to UB together


def is_narrow(program: Program) -> bool:
    return program.operands[0].dtype.is_narrow_float


@dataclass(frozen=True)
class NarrowLoad(Load):
    """It leaves a ragged edge unpadded, so that the unit flag can be used."""

    @property
    def padding(self) -> int:
        return FRACTAL_ROWS

    @property
    def _cpp_class(self) -> str:
        return "NarrowLoad"

    @property
    def includes(self) -> tuple[str, ...]:
        return ("catgen/narrow_steps.hpp", *super().includes)


@dataclass(frozen=True)
class WideningLoad(NarrowLoad, LoadWeights):
    """The cube takes FP4 only beside FP4, so the vector cores turn it into E4M3, which holds each of its values."""


@dataclass(frozen=True)
class MxLoad(Load):
    """Brings MX scales along with the operand that `data` loads, to the buffer beside L0A or L0B."""

    data: Load
    stages: int  # of L1

    @property
    def dtype(self) -> DType:
        return self.data.dtype

    @property
    def padding(self) -> int:
        return self.data.padding

    @property
    def includes(self) -> tuple[str, ...]:
        return self.data.includes

    @property
    def layout_tag(self) -> str:
        return self.data.layout_tag

    @property
    def cpp_names(self) -> str:
        return self.data.cpp_names

    @property
    def of_data(self) -> Load:
        return self.data

    def of_windows(self, columns: Columns) -> Load:
        return replace(self, data=self.data.of_windows(columns), columns=columns)

    def cpp_type(self, tiling: Tiling) -> str:
        numbers = f"/*span*/ {_span(tiling.l1)}, /*stages*/ {self.stages}"
        return f"Catgen::MxLoad<\n    {self.data.cpp_type(tiling)},\n    {self.cpp_columns(tiling)}, {numbers}>"

    def text(self, tiling: Tiling, arch: Arch) -> str:
        return f"{self.data.text(tiling, arch)}, with {self.tensor.name}_scale"

    def work(self, tiling: Tiling, problem: Extent) -> Work:
        data, blocks = self.data.work(tiling, problem), tiling.blocks(problem)
        readers = blocks.n if self.side == "A" else blocks.m
        scales = self.edge(problem) * 2 * ceil_div(problem.k, MX_PAIR) * readers
        return Work(data.calls, data.bytes_read + scales, data.bytes_written + scales)

    def l1_bytes(self, tile: Extent) -> int:
        return super().l1_bytes(tile) + self.edge(tile) * _span(tile) // MX_BLOCK


def _span(tile: Extent) -> int:
    return round_up(_MX_SPAN, tile.k)


@dataclass(frozen=True)
class MxMma(Mma):
    """Y += (A * its scales) * (B * its scales) on one block."""

    @property
    def grain(self) -> int:
        return MX_PAIR

    @property
    def k_grain(self) -> int:
        return MX_PAIR

    def cpp(self, tiling: Tiling) -> str:
        return f"using Mma = Catgen::MxMma<LoadA, /*unit flag*/ {cpp_bool(self.unit_flag)}>;"

    def cpp_loop(self, loop: str, tiling: Tiling, k_stagger: bool) -> str:
        return f"Catgen::MxLoop<{loop}>"

    def text(self, tiling: Tiling, arch: Arch) -> str:
        return f"{super().text(tiling, arch)}, with an MX scale for each {MX_BLOCK} of K"


@dataclass(frozen=True)
class BlockScaledMma(Mma):
    """The cube multiplies a piece of K within which no scale changes. The vector cores scale it and hold the sum."""

    factors: tuple[Operand, ...]

    @property
    def piece(self) -> int:
        return math.gcd(*(operand.k_block for operand in self.factors))

    @property
    def sums_in_ub(self) -> bool:
        return True

    @property
    def includes(self) -> tuple[str, ...]:
        return ("catgen/block_scaled_loop.hpp",)

    def cpp_loop(self, loop: str, tiling: Tiling, k_stagger: bool) -> str:
        columns = self.b.cpp_columns(tiling)
        scales = []
        for side, operand, edge in zip("AB", self.factors, _edges(tiling.l1), strict=True):
            if operand.scale:
                block = f"/*lines*/ {operand.outer_block}, /*of K*/ {operand.k_block}"
                where = f"{edge}, {columns}" if side == "B" else edge
                along_k = cpp_bool((side == "A") == (operand.scale.layout == "dense"))
                scales.append(f"BlockScales<{operand.scale.dtype.cpp}, {block}, /*along K*/ {along_k}, {where}>")
            else:
                scales.append(f"NoScales<{edge}>")
        rest = f"{columns}, /*piece*/ {self.piece}, /*K stagger*/ {cpp_bool(k_stagger)}"
        arguments = ",\n    ".join([loop, *(f"Catgen::{scale}" for scale in scales), rest])
        return f"Catgen::BlockScaledLoop<\n    {arguments}>"

    def text(self, tiling: Tiling, arch: Arch) -> str:
        names = " * ".join(operand.scale.name for operand in self.factors if operand.scale)
        piece = f"each {self.piece} of K" if self.piece else "all of K"
        return f"{super().text(tiling, arch)}; after {piece}, UB += L0C * {names}"

    def buffers(self, tiling: Tiling, arch: Arch) -> tuple[CubeBuffer, ...]:
        rows, columns = edges = _edges(tiling.l1)
        scales = sum(
            round_up(edge, LANES) + 2 * _GROUP * edge * bool(operand.scale)
            for operand, edge in zip(self.factors, edges, strict=True)
        )
        holds = f"on each vector core, a sum and two pieces of {rows}x{columns}, and their scales"
        return (CubeBuffer("UB workspace", FLOAT32.bytes(3 * (rows * columns + LANES) + scales), arch.l0c // 2, holds),)


def _edges(tile: Extent) -> tuple[int, int]:
    """Of a vector core's half."""
    return tile.m // 2, tile.n


def with_cheapest_scales(program: Program) -> Program:
    """Scales that span all of K go to the epilogue, unless the vector cores must scale each piece of K anyway."""
    scaled = [operand for operand in program.factors if operand.scale]
    return scaled_afterwards(program, scaled) if all(map(commutes, scaled)) else program


def sums_in_ub(program: Program) -> bool:
    return is_narrow(program) and bool(with_cheapest_scales(program).scales) and not program.factors[0].is_mx


def narrow_mma(program: Program, schedule: Schedule, unit_flag: bool) -> Mma:
    """Raises SpecError."""
    (a, b), arch = program.factors, schedule.arch
    if a.stored.dtype.name not in dict(arch.mmad_types):
        able = " or ".join(
            f'"{name}"' for name, other in ARCHS.items() if a.stored.dtype.name in dict(other.mmad_types)
        )
        raise SpecError(
            f"a.dtype: the cube core of {arch.name} cannot multiply {a.stored.dtype}. Use arch = {able}, or here a "
            "float16 or bfloat16 a with FP8 weights"
        )
    load_a, load_b = NarrowLoad(a.stored), NarrowLoad(b.stored)
    if b.stored.dtype.bits < a.stored.dtype.bits:
        load_b = WideningLoad(b.stored, Operand(b.stored), FLOAT8_E4M3FN, schedule)
    if a.is_mx:
        stages = schedule.l1_stages
        return MxMma(MxLoad(a.stored, load_a, stages), MxLoad(b.stored, load_b, stages), FLOAT32, False, unit_flag)
    if program.scales:
        return BlockScaledMma(load_a, load_b, FLOAT32, False, unit_flag, program.factors)
    return Mma(load_a, load_b, FLOAT32, False, unit_flag)

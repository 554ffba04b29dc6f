"""The dequantising load, in which the vector cores convert narrow weights to the type of A."""

from dataclasses import dataclass, replace

from catgen.base.cpp import cpp_bool
from catgen.base.errors import SpecError
from catgen.base.integers import ceil_div, round_up
from catgen.hardware.arch import FRACTAL_ROWS, Arch
from catgen.hardware.chips import Fitted
from catgen.hardware.dtypes import FLOAT16, INT4, INT8, DType
from catgen.ir.factors import Operand, is_weight_only
from catgen.kernels.gemm.steps import LAYOUT_TAGS, Extent, Load, Tiling
from catgen.spec import Schedule

_LANES = 128  # of 16 bits
_LONGEST_RUN = 512
_LARGEST_PIECE = 16384  # elements that fit UB, with all their buffers


def is_converted(a: Operand, b: Operand) -> bool:
    return is_weight_only(a, b) or (a.stored.dtype, b.stored.dtype) == (INT8, INT4)


@dataclass(frozen=True)
class LoadWeights(Load):
    """Its vector cores take each chunk from GM through UB: into L1, or on A2 into a ring of chunks in GM."""

    operand: Operand
    target: DType
    schedule: Schedule

    def __post_init__(self) -> None:
        stored, (group, width) = self.tensor, self.operand.block
        if width > 1 and stored.layout != "column_major" and width % self.start:
            nearest = [group, ceil_div(width, self.start) * self.start]
            raise SpecError(
                f"b.scale.block: along N it must be 0, 1 or a multiple of {self.start} for a {stored.layout} b, as in "
                f'{nearest}; "column_major" takes any'
            )

    @property
    def dtype(self) -> DType:
        return self.target

    @property
    def start(self) -> int:
        # A piece ends with each block of scales, and the next must start on a fractal.
        is_cut = self.operand.outer_block > 1 and self.tensor.layout == "row_major"
        return FRACTAL_ROWS if is_cut else super().start

    @property
    def includes(self) -> tuple[str, ...]:
        return ("catgen/weights/load.hpp",)

    @property
    def through_gm(self) -> bool:
        return not self.schedule.arch.l0c_to_ub

    @property
    def layout_tag(self) -> str:
        """Of the converted chunks."""
        return LAYOUT_TAGS["column_major" if self.tensor.layout == "column_major" else "row_major"]

    def ring_bytes(self, tiling: Tiling) -> int:
        """In GM, for each cube core."""
        return self.through_gm * self.schedule.l1_stages * self.l1_bytes(tiling.l1)

    def cpp_type(self, tiling: Tiling) -> str:
        arch, onwards = self.schedule.arch, Load.cpp_type(replace(self, columns=None), tiling)
        ub = f"/*UB*/ {(self.schedule.epilogue.workspace == 'ub') * arch.l0c // 2}, {arch.ub_end}"
        return f"Catgen::LoadWeights<\n    {onwards},\n    Weights, {self.cpp_columns(tiling)}, {ub}>"

    @property
    def cpp_names(self) -> str:
        scaling = "Unscaled"
        if scale := self.operand.scale:
            block = ", ".join(map(str, self.operand.block))
            scaling = f"Scaling<{scale.dtype.cpp}, /*offset*/ {cpp_bool(bool(self.operand.offset))}, /*block*/ {block}>"
        stored = f"Catgen::Weights::Stored::{self.tensor.dtype.name.upper()}, {LAYOUT_TAGS[self.tensor.layout]}"
        weights = f"using Weights = Catgen::Weights::Format<{stored}, Scaling>;"
        return f"using Scaling = Catgen::Weights::{scaling};\n{weights}\n"

    def text(self, tiling: Tiling, arch: Arch) -> str:
        stored, scale, offset = self.tensor, self.operand.scale, self.operand.offset
        value = f"({stored.name} + {offset.name})" if offset else stored.name
        value += f" * {scale.name}" if scale else ""
        way = "UB and a ring in GM" if self.through_gm else "UB"
        step = f"load L0B[{tiling.l0_k}x{tiling.l1.n}] {self.dtype} nZ = {value}"
        windows = f": {self.columns.text(tiling.l1.n)}" if self.columns else ""
        return f"{step} ({stored.dtype}, {stored.layout}), through {way}{windows}"

    def vector_cycles(self, tiling: Tiling, chunk: Extent, rates: Fitted) -> float:
        """What each of the two vector cores spends on converting a chunk, in the pieces of weights/load.hpp."""
        stored, scale, arch = self.tensor.dtype, self.operand.scale, self.schedule.arch
        ops, along_k = len(self.operand.tensors) - 1, self.tensor.layout == "column_major"
        lines, length, pitch = (chunk.n, chunk.k, tiling.l1.k) if along_k else (chunk.k, chunk.n, tiling.l1.n)
        lines, run = (
            ceil_div(lines, 2),
            min(round_up(pitch, _LANES if arch.has_registers else _LANES // 2), _LONGEST_RUN),
        )
        in_group = (not along_k and self.operand.k_block) or lines
        across = ceil_div(length, run)
        pieces = across * ceil_div(lines, min(in_group, _LARGEST_PIECE // run))
        if arch.has_registers:
            in_float = scale is not None and scale.dtype != self.dtype
            casts = 5 if stored.is_float else 6 if in_float else 1 + (stored == INT8 and self.dtype != FLOAT16)
            computing = (casts + ops * (1 + in_float)) / 2 * rates.register_cycles
            each = max(computing, (stored.bits + self.dtype.bits) / 16 * rates.ub_cycles)
            return pieces * rates.function_start_cycles + lines * ceil_div(length, _LANES) * each
        in_float = self.dtype.is_float and {self.dtype, scale.dtype if scale else FLOAT16} != {FLOAT16}
        casts = 1 + 7 * stored.is_float + (not self.dtype.is_float)
        calls = casts + 2 * in_float + ops * (in_float + ceil_div(min(length, run) * (1 + in_float), _LANES))
        repeats = across * run * (casts + 4 * in_float) + length * ops * (1 + in_float)
        return pieces * calls * rates.vector_start_cycles + lines * repeats / _LANES

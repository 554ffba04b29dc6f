"""The load of an operand that the vector cores have first copied into the cube's format. See repack.hpp."""

from dataclasses import dataclass

from catgen.base.errors import SpecError
from catgen.base.integers import round_up
from catgen.hardware.arch import FRACTAL_ROW_BYTES, FRACTAL_ROWS, Arch
from catgen.ir.axes import Axis, Sizes, count_along
from catgen.ir.program import Program
from catgen.ir.signature import Argument
from catgen.ir.tensors import Tensor
from catgen.kernels.gemm.steps import Load, Tiling
from catgen.spec import Schedule

BYTES_OF_A_BLOCK = 32768  # that are worth one more block


@dataclass(frozen=True)
class RepackedLoad(Load):
    @property
    def layout_tag(self) -> str:
        return "layout::zN" if self.tensor.layout == "row_major" else "layout::nZ"

    @property
    def _cpp_class(self) -> str:
        return "LoadRepacked"

    @property
    def start(self) -> int:
        return self.dtype.count(FRACTAL_ROW_BYTES) if self.tensor.layout == "row_major" else 1

    @property
    def lines(self) -> Axis:
        return Argument(self.tensor).lines

    @property
    def line(self) -> Axis:
        return Argument(self.tensor).line

    def workspace_bytes(self, sizes: Sizes) -> int:
        matrices = count_along(self.tensor.stack, sizes)
        length = round_up(self.dtype.bytes(self.line.extent(sizes)), FRACTAL_ROW_BYTES)
        return round_up(matrices * round_up(self.lines.extent(sizes), FRACTAL_ROWS) * length, 512)

    def text(self, tiling: Tiling, arch: Arch) -> str:
        return f"{super().text(tiling, arch)}, repacked"


def plain_load(tensor: Tensor, program: Program, schedule: Schedule) -> Load:
    """Of an operand that the cube takes as it is stored. Raises SpecError."""
    if schedule.mmad.repack not in (tensor.name, "both"):
        return Load(tensor)
    if tensor.layout == "zN":
        raise SpecError(f"mmad.repack: {tensor.name} is in the cube's format already")
    if program.groups and (tensor.name, tensor.layout) == ("a", "column_major"):
        raise SpecError("mmad.repack: a group of a column-major a could start within a strip of the copy")
    return RepackedLoad(tensor)

"""The epilogue's share of UB, and the computeLength that follows from it."""

from dataclasses import dataclass

from catgen.base.errors import SpecError
from catgen.base.integers import ceil_div, round_up
from catgen.kernels.gemm.epilogue.visitors import ROW_ALIGNMENT, Target
from catgen.vector.instructions import LANES

STAGES = 2  # BlockEpilogue double-buffers every node


@dataclass(frozen=True)
class UbBuffer:
    label: str
    element_bytes: float
    fixed_bytes: int
    copies: int = STAGES

    def bytes(self, compute_length: int) -> int:
        return self.copies * (int(self.element_bytes * compute_length) + self.fixed_bytes)


def choose_compute_length(
    buffers: tuple[UbBuffer, ...], target: Target, wanted: int | None, reads_whole_buffers: bool
) -> int:
    """The length that takes a vector core's half of a tile in the fewest equal passes, two at least."""
    pitch, rows = round_up(target.tile_n, ROW_ALIGNMENT), ceil_div(target.tile_m, 2)

    def used(length: int) -> int:
        return sum(buffer.bytes(length) for buffer in buffers)

    def fits(length: int) -> bool:
        overruns = reads_whole_buffers and target.ub_workspace and _overruns_accumulator(length, rows, target)
        return used(length) <= target.arch.ub_end and not overruns

    whole_rows = (round_up(ceil_div(rows, passes) * pitch, LANES) for passes in range(2, max(rows, 2) + 1))
    best = next(filter(fits, [*whole_rows, *range(pitch // LANES * LANES, 0, -LANES)]), None)
    if best is None:
        raise SpecError(
            f"outputs: the epilogue needs {used(LANES)} bytes of UB for {LANES} elements at a time, and has "
            f"{target.arch.ub_end}. Use fewer inputs and outputs, a narrower mmad.l1_tile, vf_fusion or "
            'workspace = "gm".'
        )
    if wanted is not None and not fits(wanted):
        if used(wanted) > target.arch.ub_end:
            problem = f"needs {used(wanted)} bytes of UB, and there are {target.arch.ub_end}"
        else:
            problem = "makes the last pass read beyond the accumulator in UB"
        raise SpecError(f"epilogue.compute_length: {wanted} {problem}; {best} fits")
    return wanted or best


def _overruns_accumulator(length: int, rows: int, target: Target) -> bool:
    """Upstream's nodes read `length` elements even in a short last pass, and so race with the next buffer."""
    for pitch in range(ROW_ALIGNMENT, round_up(target.tile_n, ROW_ALIGNMENT) + 1, ROW_ALIGNMENT):
        rows_in_pass = max(length // pitch, 1)
        last_pass = (rows - 1) // rows_in_pass * rows_in_pass * pitch + (pitch - 1) // length * length
        if (last_pass + length) * 4 > target.arch.l0c // 2:
            return True
    return False

"""The shapes on which `verify` tries a matmul. Each mechanism that is in use brings its own."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from catgen.base.integers import ceil_div
from catgen.ir.case import Case
from catgen.kernels.gemm.repack import BYTES_OF_A_BLOCK

if TYPE_CHECKING:
    from catgen.kernels.gemm.plan import GemmPlan

_SHARED_ROW = 33_001  # columns, half of which are still enough for several cores
_LARGEST_OPERAND = 1 << 25  # elements
_TWO_RUNS = 2100  # bytes of a line, which is then repacked in two pieces


def cases(plan: "GemmPlan") -> Iterator[Case]:
    (m, n, k), kind, cores = plan.l1_tile, plan.schedule.kind, plan.cores
    count = kind.trial_count
    stack = count if kind.stacks_product else 1
    yield Case("one row", (1, n + 21, 45), count)
    yield Case("whole tiles", (m, n, 2 * k), count)
    yield Case("ragged edges", (3 * m + 37, n + 45, k + 13), count, negative=True)
    yield Case("many tile columns", (m + 5, 4 * n + 21, 24), count)
    yield Case("padded rows", (m + 1, n + 3, k + 7), count, padded=True)
    yield Case("several K tiles", (49, 83, 9 * k + 19), count)
    # Three tiles for some core, so that it comes back to a buffer that it has used.
    yield Case("more tiles than cores", (ceil_div(2 * cores, stack) * m + 3, 9, 24), count)
    # After a wave of whole tiles, so many are left that the cores' shares of K cross from one tile into the next.
    wave_and_a_third = ceil_div(cores + cores // 3 + 1, stack)
    if plan.schedule.k_split.splits:
        yield Case("whole and split tiles", (wave_and_a_third * m - 5, 9, 4 * k + 19), count)
    if plan.schedule.k_split.cuts:  # which leaves no tile of the cases above whole
        yield Case("whole and cut tiles", ((cores + 1) * m - 5, min(n, 77), k + 13))
        yield Case("too many tiles to cut", ((cores // 2 + 1) * m, n, 24))
    if plan.loop.store.in_halves:  # in the order of any swizzle, some core goes from a narrow tile to a wide one
        yield Case("small and large tiles in turn", (cores * m + 1, n + 33, 24))
    if plan.resident != "none":
        tiles, rooms = cores + 2, plan.loop.rooms(plan.tiling, plan.resident)
        shape = (5, tiles * n - 3) if plan.resident == "a" else (tiles * m - 3, 9)
        yield Case(f"{plan.resident} stays in L1", (*shape, k + 13))
        if math.prod((max(shape), rooms + 2, k)) <= _LARGEST_OPERAND:
            yield Case(f"a part of {plan.resident} stays in L1", (*shape, (rooms + 1) * k + 13))
    for load in plan.loop.repacked:  # with more pieces than the vector cores have buffers
        lines = 4 * cores * BYTES_OF_A_BLOCK // _TWO_RUNS + 7
        extents = {load.line.name: load.dtype.count(_TWO_RUNS) + 1, load.lines.name: lines}
        yield Case(f"{load.tensor.name} repacked in pieces", tuple(extents.get(axis, 5) for axis in "mnk"))
    if plan.loop.route and (back := plan.loop.route.back):
        yield Case("rows longer than UB", (cores // stack + 1, back.longest_kept_row + 77, 8), count)
        yield Case("shared rows", (2, _SHARED_ROW, 8), count)

"""The GM workspace of a launch, before there is compiled code to ask. A test holds this equal to WorkspaceSize."""

import math
from typing import TYPE_CHECKING

from catgen.base.integers import ceil_div, round_up
from catgen.ir.axes import BATCHES, Sizes
from catgen.kernels.gemm.main_loop import MainLoop
from catgen.kernels.gemm.repack import BYTES_OF_A_BLOCK
from catgen.kernels.gemm.steps import Extent
from catgen.vector import partials, row_code

if TYPE_CHECKING:
    from catgen.kernels.gemm.plan import GemmPlan

_ELEMENTS_OF_A_BLOCK = 8192  # of a back


def most_tiles(plan: "GemmPlan", sizes: Sizes) -> int:
    return math.prod(factor.value(sizes) for factor in plan.most_tiles)


def block_count(loop: MainLoop, tile: Extent, sizes: Sizes, cores: int) -> int:
    """What GetBlockNum gives."""
    (m, n, k), k_split, columns = Extent.of(sizes), loop.schedule.k_split, loop.columns
    rows, strip = (loop.grain, columns.grain) if k_split.cuts else (tile.m, columns.strip(n, tile.n))
    tasks = loop.schedule.kind.most_down(sizes, rows) * ceil_div(n // columns.divisor, strip)
    tasks *= ceil_div(k, tile.k) if k_split.splits else 1
    has_back = loop.route and loop.route.cut.back
    for_back = ceil_div(m * n * sizes.get(BATCHES.name, 1), _ELEMENTS_OF_A_BLOCK) if has_back else 0
    for_copies = sum(ceil_div(load.workspace_bytes(sizes), BYTES_OF_A_BLOCK) for load in loop.repacked)
    return min(max(tasks, for_back, for_copies), cores)


def workspace_bytes(plan: "GemmPlan", sizes: Sizes) -> int:
    (m, n, k), tile, k_split = Extent.of(sizes), plan.l1_tile, plan.schedule.k_split
    tiles, chunks = most_tiles(plan, sizes), ceil_div(k, tile.k)
    route, blocks = plan.loop.route, block_count(plan.loop, tile, sizes, plan.cores)
    copies = [load.workspace_bytes(sizes) for load in plan.loop.repacked]
    ring = sum(copies) + (blocks * plan.loop.weights.ring_bytes(plan.tiling) if plan.loop.weights else 0)
    if plan.loop.on_cube:
        return ring
    stages = 0 if plan.ub_workspace else plan.workspace_stages
    slots = blocks * stages if k_split.cuts else min(tiles, blocks * stages)
    slots += k_split.most_slots(tiles, chunks, blocks)
    elements = (
        m * n if plan.upstream else slots * min(m, tile.m) * round_up(plan.loop.columns.widest_in_tile(n, tile.n), 32)
    )
    own = 0 if plan.ub_workspace and plan.upstream else ring + plan.loop.mma.accumulator.bytes(elements)
    if route:
        kept = (tensor.dtype.bytes(math.prod(tensor.array_shape(sizes))) for tensor in route.cut.temporaries)
        of_programs = (row_code.workspace_bytes(program, sizes, blocks) for program in route.programs)
        return sum(round_up(size, 512) for size in (own, *kept, *of_programs))
    totals = [output for output in plan.program.graph.unreduced.outputs if output.reduction]
    return round_up(own, 512) + partials.workspace_bytes(totals, sizes, blocks) if totals else own

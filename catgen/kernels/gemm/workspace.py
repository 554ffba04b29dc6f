"""The GM workspace of a launch, before there is compiled code to ask. A test holds this equal to WorkspaceSize."""

import math
from typing import TYPE_CHECKING

from catgen.base.integers import ceil_div, round_up
from catgen.dtypes import FLOAT32
from catgen.ir.axes import Sizes
from catgen.kernels.gemm.steps import Extent

if TYPE_CHECKING:
    from catgen.kernels.gemm.plan import GemmPlan

_PARTIALS_CHUNK = 256


def most_tiles(plan: "GemmPlan", sizes: Sizes) -> int:
    return math.prod(factor.value(sizes) for factor in plan.schedule.kind.most_tiles(*plan.tile))


def workspace_bytes(plan: "GemmPlan", sizes: Sizes) -> int:
    if not plan.epilogue:
        return 0
    (m, n, k), tile, k_split = Extent.of(sizes), plan.l1_tile, plan.schedule.k_split
    tiles, chunks = most_tiles(plan, sizes), ceil_div(k, tile.k)
    blocks = min(tiles * (chunks if k_split.splits else 1), plan.cores)
    slots = min(tiles, blocks * plan.workspace_stages) + k_split.most_slots(tiles, chunks, blocks)
    elements = m * n if plan.upstream else slots * min(m, tile.m) * round_up(min(n, tile.n), 32)
    own = 0 if plan.ub_workspace else plan.loop.mma.accumulator.bytes(elements)
    totals = [math.prod(output.array_shape(sizes)) for output in plan.epilogue.graph.outputs if output.reduction]
    partials = sum(FLOAT32.bytes(2 * blocks * round_up(length, _PARTIALS_CHUNK)) for length in totals)
    return round_up(own, 512) + partials if totals else own

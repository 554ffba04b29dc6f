"""How much GM workspace a launch takes, before there is compiled code to ask."""

import math

from catgen.plan.epilogue import EpiloguePlan
from catgen.plan.kernel import Plan
from catgen.plan.steps import Extent, ceil_div, round_up

_ALIGNMENT = 256  # elements: no pitch in the workspace is rounded up further


def resident_tiles(plan: Plan) -> int:
    """The most tiles that catgen's kernel keeps at any shape, besides those of a stated number of splits."""
    kernel = plan.spec.kernel
    parts = 0 if kernel.splits or not kernel.splits_k else 2 if kernel.kind == "stream_k" else 1
    return plan.cores * (plan.workspace_stages + parts)


def most_workspace_bytes(plan: Plan, shape: Extent, count: int) -> int:
    """No less than the project's WorkspaceSize."""
    if not isinstance(plan.epilogue, EpiloguePlan):
        return 0
    (m, n, k), tile = shape, plan.l1_tile
    reduced = (math.prod(output.array_shape(m, n, count)) for output in plan.graph.outputs if output.reduction)
    elements = sum(2 * plan.cores * round_up(length, _ALIGNMENT) for length in reduced) + _ALIGNMENT
    if not plan.ub_workspace:
        parts = min(plan.spec.kernel.splits or 0, ceil_div(k, tile.k)) * ceil_div(m, tile.m) * ceil_div(n, tile.n)
        slot = min(m, tile.m) * round_up(min(n, tile.n), 32)
        elements += m * n if plan.upstream else (resident_tiles(plan) + parts) * slot
    return elements * plan.spec.accumulator.size

"""A matmul's plan in words: what it chose and why, its MMA steps, and its buffers."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from catgen.ir.axes import Sizes
from catgen.ir.scales import commutes
from catgen.kernels.gemm.epilogue import EpiloguePlan
from catgen.kernels.gemm.routes import Route
from catgen.kernels.gemm.steps import Extent, Work
from catgen.kernels.gemm.tiles import choose_stagger
from catgen.kernels.plan import Sections
from catgen.vector import row_explanation

if TYPE_CHECKING:
    from catgen.kernels.gemm.plan import GemmPlan


class Reasons(NamedTuple):
    """What the rules said as the plan was made."""

    tiles: str
    stagger: str
    direction: str
    classes: str


def sections(plan: "GemmPlan", sizes: Sizes) -> Sections:
    problem = plan.loop.multiplied(sizes)
    steps = [(step.text(plan.tiling, plan.arch), step.work(plan.tiling, problem)) for step in plan.loop.steps]
    return {
        "Choices": [f"{choice}: {why}" for choice, why in plan.choices.items()],
        f"Main loop, with totals for one {problem} matmul": [
            line for text, work in steps for line in (text, f"    {_totals(work)}")
        ],
        "Buffers of a cube core": [
            f"{buffer.name:<4} {buffer.used:>7} of {buffer.capacity:>7} bytes  {buffer.holds}"
            for buffer in plan.loop.buffers(plan.tiling)
        ],
        "Workspace in GM": [_workspace(plan), *_copies(plan, sizes), *_ring(plan), *_temporaries(plan, sizes)],
        **(_of_epilogue(plan.epilogue) if plan.epilogue else {}),
        **(_of_route(plan.loop.route) if plan.loop.route else {}),
    }


def choices(plan: "GemmPlan") -> dict[str, str]:
    loop, reasons = plan.loop, plan.reasons
    bands = f"{plan.band} {('rows', 'columns')[plan.swizzle_direction]}"
    return {
        f"tiles {plan.l1_tile} in L1 and {plan.tiling.l0} in L0": _why(plan, "mmad.l1_tile", reasons.tiles),
        f"K staggering {'on' if plan.k_stagger else 'off'}": _why_staggering(plan),
        f"unit flag {'on' if loop.mma.unit_flag else 'off'}": loop.why_unit_flag,
        f"swizzle in bands of {bands}": _why(plan, "kernel.swizzle_direction", reasons.direction),
        **{choice: _why(plan, key, "as in the spec") for key, choice in _mechanisms(plan).items()},
        f"epilogue on the {'cube core' if loop.on_cube else 'vector cores'}": loop.why_there,
        **_scale_choices(plan),
        **_route_choices(plan),
        f"{'CATLASS' if plan.upstream else 'catgen'}'s main loop and kernel": reasons.classes,
    }


def _why(plan: "GemmPlan", key: str, otherwise: str) -> str:
    """A key that the search for the typical shape has set looks to the rules as if the spec had."""
    section, name = key.split(".")
    given, chosen = (getattr(getattr(schedule, section), name) for schedule in (plan.given, plan.schedule))
    if given == chosen or not plan.given.shape:
        return otherwise
    if name != "l1_tile":
        return "by the same estimate"
    typical = Extent(*plan.given.shape)
    time = plan.estimate_us(plan.signature.sizes(plan.signature.nearest(typical), plan.given.count or 1))
    return f"the best by the estimate for the typical shape {typical}: predicted {time:.1f} us"


def _why_staggering(plan: "GemmPlan") -> str:
    """The rule of thumb says more than the estimate, where it agrees."""
    if plan.schedule.mmad.k_stagger == plan.given.mmad.k_stagger:
        return plan.reasons.stagger
    by_rule, why = choose_stagger(replace(plan.loop, schedule=plan.given), plan.l1_tile)
    return why if by_rule == plan.k_stagger else "by the same estimate"


def _scale_choices(plan: "GemmPlan") -> dict[str, str]:
    choices = {}
    for written, placed in zip(plan.program.factors, plan.loop.program.factors, strict=True):
        if written.scale and not placed.scale:
            choices[f"{written.scale.name} in the epilogue"] = "it commutes with the product, which has fewer elements"
        elif placed.scale and plan.loop.weights and not placed.is_mx:
            why = "the cube core can then finish the output" if commutes(placed) else "the epilogue cannot apply it"
            choices[f"{placed.scale.name} in the load"] = why
    return choices


def _copies(plan: "GemmPlan", sizes: Sizes) -> list[str]:
    return [f"{load.tensor.name}, repacked: {load.workspace_bytes(sizes):,} bytes" for load in plan.loop.repacked]


def _mechanisms(plan: "GemmPlan") -> dict[str, str]:
    """Those in use, by their keys."""
    kernel, mmad, found = plan.schedule.kernel, plan.schedule.mmad, {}
    if plan.schedule.l1_stages != 2 or plan.schedule.l0c_stages != 1:
        stages = f"{plan.schedule.l1_stages} stages in L1 and {plan.schedule.l0c_stages} in L0C"
        found["mmad.l1_stages" if mmad.l1_stages else "mmad.l0c_stages"] = stages
    if plan.stagger_step > 1:
        found["mmad.stagger_step"] = f"neighbouring cores start {plan.stagger_step} K tiles apart"
    if plan.loop.store.in_halves:
        found["mmad.half_stores"] = "tiles stored in halves, each beside the mma steps of the other"
    if plan.resident != "none":
        depth = plan.loop.rooms(plan.tiling, plan.resident) * plan.l1_tile.k
        found["mmad.resident"] = f"{plan.resident} stays in the rest of L1, and all of it up to a K of {depth}"
    if names := " and ".join(load.tensor.name for load in plan.loop.repacked):
        found["mmad.repack"] = f"{names} repacked by the vector cores first"
    if kernel.tail_cut or kernel.tail_split:
        key, axes = ("kernel.tail_cut", "M and N") if kernel.tail_cut else ("kernel.tail_split", "K")
        found[key] = f"the last wave's tiles cut along {axes}"
    return found


def _ring(plan: "GemmPlan") -> list[str]:
    size = plan.loop.weights.ring_bytes(plan.tiling) if plan.loop.weights else 0
    chunks = f"{plan.schedule.l1_stages} chunks of converted weights for each core"
    return [f"a ring of {chunks}, at most {plan.cores * size:,} bytes"] if size else []


def _route_choices(plan: "GemmPlan") -> dict[str, str]:
    if not (route := plan.loop.route):
        return {}
    choices = {}
    if len(route.windows) > 1:
        choices[f"a tile holds {plan.loop.columns.text(plan.l1_tile.n)}"] = "each column is then beside its partner"
    if plan.ub_workspace and not plan.given.epilogue.workspace:
        choices["tiles handed over in UB"] = "the product then never reaches GM"
    if route.back:
        choices["a front on each tile, and a back on whole rows after the last tile"] = route.why
    return choices


def _temporaries(plan: "GemmPlan", sizes: Sizes) -> list[str]:
    return [
        f"{tensor.name}, from the front to the back: {tensor.dtype} [{', '.join(map(str, tensor.axes))}], "
        f"{tensor.dtype.bytes(math.prod(tensor.array_shape(sizes))):,} bytes"
        for tensor in (plan.loop.route.cut.temporaries if plan.loop.route else ())
    ]


def _of_route(route: Route) -> Sections:
    front = row_explanation.sections(route.front)
    back = row_explanation.sections(route.back) if route.back else {}
    return {"Front, on each tile": front["Phases"], **{f"Back: {title}": lines for title, lines in back.items()}}


def _totals(work: Work) -> str:
    totals = [f"{work.calls:,} times", f"reads {work.bytes_read:,} bytes", f"writes {work.bytes_written:,}"]
    if work.useful_flops:
        totals.append(f"{work.useful_flops:,} useful flops of {work.padded_flops:,} padded")
    return ", ".join(totals)


def _workspace(plan: "GemmPlan") -> str:
    if plan.loop.on_cube or (plan.ub_workspace and not plan.schedule.k_split.splits):
        return "none for the accumulator"
    acc, k_split = plan.loop.mma.accumulator, plan.schedule.k_split
    if plan.upstream:
        return f"M x N x {acc.size} bytes; kernel.workspace_stages bounds it"
    parts = 0 if k_split.parts else k_split.most_slots(plan.cores, 1, plan.cores)
    tiles = plan.cores * (0 if plan.ub_workspace else plan.workspace_stages) + parts
    bound = f"at most {tiles} tiles, {acc.bytes(tiles * plan.l1_tile.m * plan.l1_tile.n):,} bytes"
    return f"{bound}, and {k_split.parts} more tiles for each of the output's" if k_split.parts else bound


def _of_epilogue(plan: EpiloguePlan) -> Sections:
    length = plan.compute_length
    sizes = [
        (buffer.label, f" in {buffer.copies} buffers" if buffer.copies > 1 else "", buffer.bytes(length))
        for buffer in plan.buffers
    ]
    sizes += [("used", "", sum(size for _, _, size in sizes)), ("available", "", plan.target.arch.ub_end)]
    width = max(len(label) for label, _, _ in sizes)
    return {
        "Lowering": plan.notes,
        f"UB, with computeLength {length}": [
            f"{label:<{width}}  {size:>7} bytes{copies}" for label, copies, size in sizes
        ],
    }

"""A matmul's plan in words: what it chose and why, its MMA steps, and its buffers."""

from typing import TYPE_CHECKING

from catgen.kernels.gemm.epilogue import EpiloguePlan
from catgen.kernels.gemm.steps import Extent, Work
from catgen.kernels.plan import Sections

if TYPE_CHECKING:
    from catgen.kernels.gemm.plan import GemmPlan


def sections(plan: "GemmPlan", problem: Extent) -> Sections:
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
        "Workspace in GM": [_workspace(plan)],
        **(_of_epilogue(plan.epilogue) if plan.epilogue else {}),
    }


def _totals(work: Work) -> str:
    totals = [f"{work.calls:,} times", f"reads {work.bytes_read:,} bytes", f"writes {work.bytes_written:,}"]
    if work.useful_flops:
        totals.append(f"{work.useful_flops:,} useful flops of {work.padded_flops:,} padded")
    return ", ".join(totals)


def _workspace(plan: "GemmPlan") -> str:
    if plan.loop.on_cube or plan.ub_workspace:
        return "none for the accumulator"
    acc, k_split = plan.loop.mma.accumulator, plan.schedule.k_split
    if plan.upstream:
        return f"M x N x {acc.size} bytes; kernel.workspace_stages bounds it"
    parts = 0 if k_split.parts else k_split.most_slots(plan.cores, 1, plan.cores)
    tiles = plan.cores * plan.workspace_stages + parts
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

"""What to try next, from where a launch's time goes."""

from collections.abc import Iterator

from catgen.plan import Plan
from catgen.plan.epilogue import EpiloguePlan
from catgen.timing.summary import Summary

_NOTICEABLE = 0.1  # of the time
_WELL_OCCUPIED = 0.8


def advise(summary: Summary, plan: Plan | None) -> tuple[str, ...]:
    """With a plan, the advice names the spec's keys, and leaves out what the spec already does."""
    return tuple(
        f"{text}: {how}." if plan and how else f"{text}."
        for source in (_on_memory, _on_cores, _on_epilogue)
        for text, how in source(summary, plan)
    )


def _on_memory(summary: Summary, plan: Plan | None) -> Iterator[tuple[str, str]]:
    if summary.misaligned_share > _NOTICEABLE:
        line = summary.timeline.workload.chip.published.line_bytes
        yield f"Unaligned rows take {summary.misaligned_share:.0%} of the copies' time. Pad rows to {line} bytes", ""
    if summary.bottleneck == "HBM":
        yield "HBM is saturated, so only fewer bytes help, from a narrower type or more reuse in L2", ""
    if summary.bottleneck == "aic_mte2":
        if summary.contended_share > 0.3 and not (plan and plan.main_loop.k_stagger):
            share = f"{summary.contended_share:.0%} of the bytes are read by several cores at once"
            yield f"{share}. Try K staggering", "mmad.k_stagger = true"
        cube = summary.pipes.get("aic_mac")
        if cube and cube.ratio < _WELL_OCCUPIED <= summary.occupancy:
            yield "The cube waits for its operands. Try a larger tile, which reads them less often", "mmad.l1_tile"
    if summary.bottleneck == "waiting":
        yield "Little overlaps. Try more buffers, or a smaller tile", "mmad.l1_stages, mmad.l1_tile"


def _on_cores(summary: Summary, plan: Plan | None) -> Iterator[tuple[str, str]]:
    if summary.bottleneck == "launch":
        yield "The kernel is shorter than its launch. Batch such problems, or fuse them with a neighbour", ""
    elif summary.occupancy < _WELL_OCCUPIED and summary.bottleneck != "HBM":
        idle = f"The cores idle for {1 - summary.occupancy:.0%} of the run"
        if not summary.cube_cores:
            yield f"{idle}. Spread the work over more blocks", ""
        elif plan and plan.spec.kernel.splits_k:
            yield f"{idle}. Try a smaller tile", "mmad.l1_tile"
        else:
            yield f"{idle}. Try a smaller tile, or split K", "mmad.l1_tile, kernel.kind, kernel.tail_split"
    if summary.bottleneck in ("aic_mte1", "aic_scalar"):
        yield "The steps are too small to keep the cube busy. Try a larger block in L0", "mmad.l0_tile"
    store = summary.pipes.get("aic_fixpipe")
    if store and store.ratio > 3 * _NOTICEABLE and not (plan and plan.spec.mmad.l0c_stages > 1):
        yield "The cube waits while tiles are stored. Try two smaller accumulators", "mmad.l0c_stages = 2"


def _on_epilogue(summary: Summary, plan: Plan | None) -> Iterator[tuple[str, str]]:
    exposed = summary.busiest.startswith("aiv") or summary.vector_tail_us > _NOTICEABLE * summary.time_us
    if not exposed or summary.bottleneck == "launch":
        return
    workload = summary.timeline.workload
    fused = "vector function" in workload.launch.names
    if plan and isinstance(plan.epilogue, EpiloguePlan):
        fused = plan.epilogue.lowering.fused is not None
    arithmetic = summary.pipes.get("aiv_vec")
    if arithmetic and arithmetic.time_us > summary.vector_tail_us / 2 and not fused and workload.chip.arch.l0c_to_ub:
        yield "Each vector op goes through UB. Try fusion into one vector function", "epilogue.vf_fusion = true"
    if plan and plan.arch.l0c_to_ub and not plan.ub_workspace and not plan.spec.kernel.splits_k:
        yield "The accumulator reaches the vector cores through GM. Try the UB path", 'epilogue.workspace = "ub"'
    if summary.vector_tail_us > _NOTICEABLE * summary.time_us:
        share = f"The vector cores run alone for the last {summary.vector_tail_us / summary.time_us:.0%} of the time"
        yield f"{share}. A smaller tile starts them sooner", "mmad.l1_tile"

"""What to try next, from where a launch's time goes."""

from collections.abc import Iterator
from typing import NamedTuple

from catgen.emulator.recording import Trait
from catgen.ir.axes import Sizes
from catgen.ir.signature import shape_text
from catgen.kernels import Plan
from catgen.spec import Spec
from catgen.timing.remedies import Remedy, keys_for, typical_keys
from catgen.timing.summary import Summary

_NOTICEABLE = 0.1  # of the time
_WELL_OCCUPIED = 0.8


class _Advice(NamedTuple):
    finding: str
    for_source: str  # what the author of a kernel can do about it
    remedies: tuple[Remedy, ...] | None = ()  # and that of a spec. None where the words hold for a spec too.


def advise(summary: Summary, spec: Spec | None, plan: Plan | None, sizes: Sizes) -> tuple[str, ...]:
    """For a spec, a finding comes with keys that its plan accepts, or not at all."""
    lines, place = [], ""
    if spec and plan:
        if typical := typical_keys(spec, plan, sizes):
            lines.append(f"The kernel was not planned for this shape. Try {typical}.")
        if spec.variants or len(spec.schedules) > 1:
            place = f" in the entry of `variants` for {shape_text(plan.given.shape or ())}"
    for finding, for_source, remedies in (*_on_memory(summary), *_on_cores(summary), *_on_epilogue(summary, plan)):
        if plan is None or remedies is None:
            lines += [f"{finding}. {for_source}."] if for_source else []
        elif keys := [found for remedy in remedies if (found := keys_for(remedy, plan, sizes))]:
            lines.append(f"{finding}. Try {', or '.join(keys)}{place}.")
    return (*lines, *_on_guesses(summary))


def _on_guesses(summary: Summary) -> Iterator[str]:
    launch = summary.timeline.workload.launch
    guessed = launch.records["name"][Trait.IS_GUESSED.of(launch.records)]
    if names := sorted(launch.names[index] for index in set(guessed.tolist())):
        yield f"The cost of {', '.join(names)} is a guess, from the steps that its page lists."


def _on_memory(summary: Summary) -> Iterator[_Advice]:
    if summary.misaligned_share > _NOTICEABLE:
        line = summary.timeline.workload.chip.published.line_bytes
        finding = f"Unaligned rows take {summary.misaligned_share:.0%} of the copies' time"
        yield _Advice(finding, f"Pad rows to {line} bytes", ("repack",))
    if summary.bottleneck == "HBM":
        yield _Advice("HBM is saturated", "Only fewer bytes help, as from a narrower type", None)
    if summary.bottleneck == "aic_mte2":
        if summary.contended_share > 0.3:
            finding = f"{summary.contended_share:.0%} of the bytes are read by several cores at once"
            yield _Advice(finding, "Try K staggering", ("stagger",))
        cube = summary.pipes.get("aic_mac")
        if cube and cube.ratio < _WELL_OCCUPIED <= summary.occupancy:
            larger = "Try a larger tile, which reads them less often" if summary.has_room_in_l0c else ""
            yield _Advice("The cube waits for its operands", larger, ("larger tile",))
    if summary.bottleneck == "waiting":
        yield _Advice("Little overlaps", "Try more buffers, or smaller ones", ("buffers",))


def _on_cores(summary: Summary) -> Iterator[_Advice]:
    if summary.bottleneck == "launch":
        batch = "Batch such problems, or fuse them with a neighbour"
        yield _Advice("The kernel is shorter than its launch", batch, None)
    elif summary.occupancy < _WELL_OCCUPIED and summary.bottleneck != "HBM":
        idle = f"The cores idle for {1 - summary.occupancy:.0%} of the run"
        if summary.cube_cores:
            yield _Advice(idle, "Try a smaller tile, or split K", ("smaller tile", "split"))
        else:
            yield _Advice(idle, "Spread the work over more blocks")
    if summary.bottleneck in ("aic_mte1", "aic_scalar"):
        yield _Advice("The steps are too small to keep the cube busy", "Try a larger block in L0", ("block",))
    store = summary.pipes.get("aic_fixpipe")
    if store and store.ratio > 3 * _NOTICEABLE:
        yield _Advice("The cube waits while tiles are stored", "Try two smaller accumulators", ("accumulators",))


def _on_epilogue(summary: Summary, plan: Plan | None) -> Iterator[_Advice]:
    has_tail = summary.vector_tail_us > _NOTICEABLE * summary.time_us
    if not (summary.busiest.startswith("aiv") or has_tail) or summary.bottleneck == "launch":
        return
    workload, arithmetic = summary.timeline.workload, summary.pipes.get("aiv_vec")
    can_fuse = workload.chip.arch.has_registers and (plan or "vector function" not in workload.launch.names)
    if arithmetic and arithmetic.time_us > summary.vector_tail_us / 2 and can_fuse:
        yield _Advice("Each vector op goes through UB", "Try fusion into one vector function", ("fusion",))
    yield _Advice("The accumulator reaches the vector cores through GM", "", ("ub",))
    if has_tail:
        finding = f"The vector cores run alone for the last {summary.vector_tail_us / summary.time_us:.0%} of the time"
        yield _Advice(finding, "A smaller tile starts them sooner", ("smaller tile",))

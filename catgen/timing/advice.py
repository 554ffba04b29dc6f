"""What to try next, from where a launch's time goes."""

from collections.abc import Iterator, Mapping

from catgen.emulator.recording import Trait
from catgen.timing.summary import Summary

_NOTICEABLE = 0.1  # of the time
_WELL_OCCUPIED = 0.8
Remedies = Mapping[str, str] | None
_Advice = Iterator[tuple[str, str]]  # each sentence, and the name of its remedy if a spec can have one


def advise(summary: Summary, remedies: Remedies) -> tuple[str, ...]:
    """With a plan's `remedies`, the advice names the spec's keys, and leaves out what the spec already does."""
    advice = [*_on_memory(summary), *_on_cores(summary, remedies), *_on_epilogue(summary, remedies)]
    advice += _on_guesses(summary)
    if remedies is None:
        return tuple(f"{text}." for text, _ in advice)
    return tuple(
        f"{text}: {remedies[name]}." if name else f"{text}." for text, name in advice if not name or name in remedies
    )


def _on_guesses(summary: Summary) -> _Advice:
    launch = summary.timeline.workload.launch
    guessed = launch.records["name"][Trait.IS_GUESSED.of(launch.records)]
    if names := sorted(launch.names[index] for index in set(guessed.tolist())):
        yield f"The cost of {', '.join(names)} is a guess, from the steps that its page lists", ""


def _on_memory(summary: Summary) -> _Advice:
    if summary.misaligned_share > _NOTICEABLE:
        line = summary.timeline.workload.chip.published.line_bytes
        yield f"Unaligned rows take {summary.misaligned_share:.0%} of the copies' time. Pad rows to {line} bytes", ""
    if summary.bottleneck == "HBM":
        yield "HBM is saturated, so only fewer bytes help, from a narrower type or more reuse in L2", ""
    if summary.bottleneck == "aic_mte2":
        if summary.contended_share > 0.3:
            share = f"{summary.contended_share:.0%} of the bytes are read by several cores at once"
            yield f"{share}. Try K staggering", "stagger"
        cube = summary.pipes.get("aic_mac")
        if cube and cube.ratio < _WELL_OCCUPIED <= summary.occupancy:
            yield "The cube waits for its operands. Try a larger tile, which reads them less often", "larger tile"
    if summary.bottleneck == "waiting":
        yield "Little overlaps. Try more buffers, or a smaller tile", "buffers"


def _on_cores(summary: Summary, remedies: Remedies) -> _Advice:
    if summary.bottleneck == "launch":
        yield "The kernel is shorter than its launch. Batch such problems, or fuse them with a neighbour", ""
    elif summary.occupancy < _WELL_OCCUPIED and summary.bottleneck != "HBM":
        idle = f"The cores idle for {1 - summary.occupancy:.0%} of the run"
        if not summary.cube_cores:
            yield f"{idle}. Spread the work over more blocks", "blocks"
        elif remedies is None or "split" in remedies:
            yield f"{idle}. Try a smaller tile, or split K", "split"
        else:
            yield f"{idle}. Try a smaller tile", "tile"
    if summary.bottleneck in ("aic_mte1", "aic_scalar"):
        yield "The steps are too small to keep the cube busy. Try a larger block in L0", "block"
    store = summary.pipes.get("aic_fixpipe")
    if store and store.ratio > 3 * _NOTICEABLE:
        yield "The cube waits while tiles are stored. Try two smaller accumulators", "accumulators"


def _on_epilogue(summary: Summary, remedies: Remedies) -> _Advice:
    exposed = summary.busiest.startswith("aiv") or summary.vector_tail_us > _NOTICEABLE * summary.time_us
    if not exposed or summary.bottleneck == "launch":
        return
    workload, arithmetic = summary.timeline.workload, summary.pipes.get("aiv_vec")
    can_fuse = workload.chip.arch.has_registers and (
        remedies is not None or "vector function" not in workload.launch.names
    )
    if arithmetic and arithmetic.time_us > summary.vector_tail_us / 2 and can_fuse:
        yield "Each vector op goes through UB. Try fusion into one vector function", "fusion"
    if remedies is not None:
        yield "The accumulator reaches the vector cores through GM. Try the UB path", "ub"
    if summary.vector_tail_us > _NOTICEABLE * summary.time_us:
        share = f"The vector cores run alone for the last {summary.vector_tail_us / summary.time_us:.0%} of the time"
        yield f"{share}. A smaller tile starts them sooner", "tile"

"""A schedule's tiles, K staggering and swizzle, with what it leaves open filled in by rule."""

from catgen.base.errors import SpecError
from catgen.base.integers import ceil_div, round_up
from catgen.kernels.gemm.main_loop import MainLoop
from catgen.kernels.gemm.steps import Extent, Tiling
from catgen.spec import Schedule

_SHORTEST_READ = 128  # bytes of a column of weights; a copy of shorter rows is slow
_LONG_K = 4096  # where Huawei's case study finds that staggering starts to pay


def usual_chunk(loop: MainLoop) -> int:
    """The K of an L1 tile."""
    chunk = loop.mma.dtype.count(loop.schedule.arch.default_chunk_bytes)
    if loop.weights and (stored := loop.weights.tensor).layout == "column_major":
        chunk = max(chunk, stored.dtype.count(_SHORTEST_READ))
    return min(chunk, loop.mma.piece or chunk)


def choose_tiling(loop: MainLoop) -> tuple[Tiling, str]:
    """The spec's tiles, with whatever it leaves open filled in, and a sentence that says how."""
    arch, l1, l0 = loop.schedule.arch, loop.schedule.mmad.l1_tile, loop.schedule.mmad.l0_tile
    _check_given(loop)
    chunk = usual_chunk(loop)
    if l1:
        wanted = Tiling(Extent(*l1), l0[2] if l0 else l1[2])
        why = "as in the spec" if l0 else "the L1 tile is the spec's, and its K is halved until it fits L0"
    elif l0:
        wanted = Tiling(Extent(l0[0], l0[1], round_up(chunk, l0[2])), l0[2])
        why = "the L0 tile is the spec's, and the L1 tile holds a run of them"
    else:
        m, n = arch.default_tile
        wanted = Tiling(Extent(m, loop.columns.tile_near(n), chunk), chunk)
        holder = "UB" if loop.mma.sums_in_ub else "L0C"
        why = f"the largest accumulator that {holder} holds, which reads the operands least often"
    tiling = loop.shrunk(wanted)
    if (l1 and tiling.l1 != l1) or (l0 and tiling.l0 != l0):
        # Blame a buffer that the spec's own numbers overflow, and not one that the plan could have mended.
        given = Tiling(wanted.l1 if l1 else wanted.l0, wanted.l0_k if l0 else tiling.l0_k)
        buffer = loop.overflow(given) or loop.overflow(wanted)
        assert buffer
        field = "l0_tile" if not l1 or (l0 and buffer.name in ("L0A", "L0B")) else "l1_tile"
        raise SpecError(
            f"mmad.{field}: {buffer.name} would hold {buffer.holds} = {buffer.used} bytes, and has {buffer.capacity} "
            f"on {arch.name}. l1_tile = {list(tiling.l1)} with l0_tile = {list(tiling.l0)} fits"
        )
    return tiling, why


def choose_stagger(loop: MainLoop, tile: Extent) -> tuple[bool, str]:
    schedule = loop.schedule
    if schedule.mmad.k_stagger is not None:
        return schedule.mmad.k_stagger, "as in the spec"
    if schedule.batch_invariant:
        return False, "a row's bits would depend on its core, and the spec is batch-invariant"
    if schedule.mmad.stagger_step:
        return True, "the spec gives its step"
    if loop.weights and loop.weights.tensor.layout == "column_major" and not schedule.k_split.starts_apart:
        return True, "several K tiles of a narrow column share a line of L2, so cores in step would leave HBM idle"
    if schedule.shape is None:
        return False, "the spec has no typical shape to show that it would pay"
    m, n, k = schedule.shape
    if schedule.k_split.starts_apart:
        return False, "the split already starts the cores at different places in K"
    if schedule.kernel.cores == 1 or ceil_div(m, tile.m) * ceil_div(n, tile.n) == 1:
        return False, "at the typical shape, no two cores read the same operand"
    if k < _LONG_K or loop.mma.dtype.bytes((tile.m + tile.n) * k) <= schedule.arch.l1:
        return False, f"it pays from K = {_LONG_K} on, for a K that does not fit L1, and the typical K is {k}"
    return True, f"several cores read the same operands, and the typical K of {k} is long and does not fit L1"


def choose_swizzle(schedule: Schedule) -> tuple[int, str]:
    if schedule.kernel.swizzle_direction is not None:
        return schedule.kernel.swizzle_direction, "as in the spec"
    if schedule.shape is None:
        return 0, "the default, with no typical shape"
    m, n, _ = schedule.shape
    return int(m <= n), "the bands cut the longer edge, so that the smaller operand stays in L2"


def _check_given(loop: MainLoop) -> None:
    l1, l0, grain = loop.schedule.mmad.l1_tile, loop.schedule.mmad.l0_tile, loop.grain
    for field, tile in (("l1_tile", l1), ("l0_tile", l0)):
        if tile and any(edge % grain for edge in tile):
            raise SpecError(
                f"mmad.{field}: {list(tile)} is not whole fractals of {loop.mma.dtype}, whose edges are multiples of "
                f"{grain}. The nearest is {[max(grain, edge // grain * grain) for edge in tile]}"
            )
        if tile and tile[1] % (strip := loop.columns.fractal):
            nearest = [tile[0], max(strip, tile[1] // strip * strip), tile[2]]
            raise SpecError(f"mmad.{field}: its N must be whole strips of b, of {strip} columns, as in {nearest}")
    if l1 and l0 and (l0[:2] != l1[:2] or l0[2] > l1[2]):
        raise SpecError(
            f"mmad.l0_tile: {list(l0)} must have the M and N of l1_tile, {list(l1)}, and at most its K. "
            f"{[l1[0], l1[1], min(l0[2], l1[2])]} does"
        )

"""Tile shapes: good defaults, and the capacity of the cube core's buffers."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from catgen.arch import Arch
from catgen.dtypes import DTYPES
from catgen.errors import SpecError
from catgen.plan.steps import Extent, round_up, tile_grain
from catgen.spec import Spec

_NEAR_ENOUGH = 1.05


@dataclass(frozen=True)
class Buffer:
    name: str
    used: int
    capacity: int
    holds: str

    @property
    def fits(self) -> bool:
        return self.used <= self.capacity


@dataclass(frozen=True)
class Tiling:
    """An L1 tile and the K of an L0 tile, which shares its M and N."""

    spec: Spec
    arch: Arch
    bias_size: int  # bytes in an element of the main loop's bias, or 0
    l1: Extent
    l0_k: int

    @property
    def l0(self) -> Extent:
        return self.l1._replace(k=self.l0_k)

    @property
    def buffers(self) -> tuple[Buffer, ...]:
        mmad, arch, size = self.spec.mmad, self.arch, DTYPES[self.spec.a.dtype].size
        (m, n, k), acc_size = self.l1, self.spec.accumulator.size
        bias = round_up(n * self.bias_size, 64)
        in_l1 = f"{mmad.l1_stages} x (A {m}x{k} + B {k}x{n}{' + bias' if bias else ''})"
        buffers = [
            Buffer("L0C", mmad.l0c_stages * m * n * acc_size, arch.l0c, f"{mmad.l0c_stages} x {m}x{n}"),
            Buffer("L0A", mmad.l0_stages * m * self.l0_k * size, arch.l0a, f"{mmad.l0_stages} x {m}x{self.l0_k}"),
            Buffer("L0B", mmad.l0_stages * n * self.l0_k * size, arch.l0b, f"{mmad.l0_stages} x {self.l0_k}x{n}"),
            Buffer("L1", mmad.l1_stages * ((m + n) * k * size + bias), arch.l1, in_l1),
        ]
        if self.spec.epilogue.workspace == "ub":
            half = f"half of the accumulator, {m // 2}x{round_up(n, 32)}"
            buffers.append(Buffer("UB workspace", m // 2 * round_up(n, 32) * acc_size, arch.l0c // 2, half))
        return tuple(buffers)

    @property
    def overflow(self) -> Buffer | None:
        return next((buffer for buffer in self.buffers if not buffer.fits), None)

    def shrunk(self) -> "Tiling":
        """A tiling near this one that fits, found by halving what fills the buffer that overflows."""
        grain = tile_grain(DTYPES[self.spec.a.dtype])

        def halve(edge: int) -> int:
            return round_up(edge // 2, grain)

        tiling = self
        while buffer := tiling.overflow:
            m, n, k = tiling.l1
            if buffer.name in ("L0A", "L0B") and tiling.l0_k > grain:
                tiling = replace(tiling, l0_k=halve(tiling.l0_k))
            elif buffer.name == "L1" and k > grain:
                tiling = replace(tiling, l1=Extent(m, n, halve(k)), l0_k=min(tiling.l0_k, halve(k)))
            else:
                tiling = replace(tiling, l1=Extent(halve(m), n, k) if m >= n else Extent(m, halve(n), k))
        return tiling


def choose_tiling(spec: Spec, arch: Arch, bias_size: int, estimate: Callable[[Tiling], float]) -> tuple[Tiling, str]:
    """The spec's tiles, with whatever it leaves open filled in, and a sentence that says how."""
    l1, l0 = spec.mmad.l1_tile, spec.mmad.l0_tile
    _check_given(spec)
    chunk = arch.default_chunk_bytes // DTYPES[spec.a.dtype].size
    if l1:
        wanted = Tiling(spec, arch, bias_size, Extent(*l1), l0[2] if l0 else l1[2])
        why = "as in the spec" if l0 else "the L1 tile is the spec's, and its K is halved until it fits L0"
    elif l0:
        wanted = Tiling(spec, arch, bias_size, Extent(l0[0], l0[1], round_up(chunk, l0[2])), l0[2])
        why = "the L0 tile is the spec's, and the L1 tile holds a run of them"
    else:
        largest = Tiling(spec, arch, bias_size, Extent(*arch.default_tile, chunk), chunk)
        wanted, why = _default_tiling(largest, estimate)
    tiling = wanted.shrunk()
    if (l1 and tiling.l1 != l1) or (l0 and tiling.l0 != l0):
        # Blame a buffer that the spec's own numbers overflow, and not one that the plan could have mended.
        given = replace(wanted, l1=wanted.l1 if l1 else wanted.l0, l0_k=wanted.l0_k if l0 else tiling.l0_k)
        buffer = given.overflow or wanted.overflow
        assert buffer
        field = "l0_tile" if not l1 or (l0 and buffer.name in ("L0A", "L0B")) else "l1_tile"
        raise SpecError(
            f"mmad.{field}: {buffer.name} would hold {buffer.holds} = {buffer.used} bytes, and has {buffer.capacity} "
            f"on {arch.name}. l1_tile = {list(tiling.l1)} with l0_tile = {list(tiling.l0)} fits"
        )
    return tiling, why


def _check_given(spec: Spec) -> None:
    l1, l0, grain = spec.mmad.l1_tile, spec.mmad.l0_tile, tile_grain(DTYPES[spec.a.dtype])
    for field, tile in (("l1_tile", l1), ("l0_tile", l0)):
        if tile and any(edge % grain for edge in tile):
            raise SpecError(
                f"mmad.{field}: {list(tile)} is not whole fractals of {spec.a.dtype}, whose edges are multiples of "
                f"{grain}. The nearest is {[max(grain, edge // grain * grain) for edge in tile]}"
            )
    if l1 and l0 and (l0[:2] != l1[:2] or l0[2] > l1[2]):
        raise SpecError(
            f"mmad.l0_tile: {list(l0)} must have the M and N of l1_tile, {list(l1)}, and at most its K. "
            f"{[l1[0], l1[1], min(l0[2], l1[2])]} does"
        )


def _default_tiling(largest: Tiling, estimate: Callable[[Tiling], float]) -> tuple[Tiling, str]:
    spec, (m, n, chunk) = largest.spec, largest.l1
    if spec.shape is None:
        return largest, "the largest accumulator that L0C holds, which reads the operands least often"
    typical, grain = Extent(*spec.shape), tile_grain(DTYPES[spec.a.dtype])
    # A typical shape does not say how many batches or groups there are to fill the cores, so their tiles stay large.
    divisors = (1,) if spec.kernel.kind in ("batched", "grouped") else (1, 2, 4)
    edges = {
        (min(m // i, round_up(typical.m, grain)), min(n // j, round_up(typical.n, 32)))
        for i in divisors
        for j in divisors
    }
    large_first = sorted(edges, key=lambda edge: (-edge[0] * edge[1], edge))
    tilings = [replace(largest, l1=Extent(*edge, chunk)).shrunk() for edge in large_first]
    times = [estimate(tiling) for tiling in tilings]
    # The kernel also serves other shapes, on which a larger tile is the safer one.
    tiling, time = next(pair for pair in zip(tilings, times, strict=True) if pair[1] <= _NEAR_ENOUGH * min(times))
    return (
        tiling,
        f"the largest whose estimate for the typical shape {typical} is near the best: predicted {time:.1f} us",
    )

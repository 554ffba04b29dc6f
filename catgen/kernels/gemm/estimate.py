"""A kernel's time in closed form, wave by wave. It is quick enough to rank thousands of choices."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from catgen.base.integers import ceil_div, round_up
from catgen.hardware.arch import FRACTAL_ROW_BYTES
from catgen.hardware.chips import BURST_BYTES, CROSS_CORE_CYCLES, Chip
from catgen.ir.axes import BATCHES, Sizes, count_along
from catgen.kernels.gemm.main_loop import MainLoop
from catgen.kernels.gemm.pipes import L2_LINE, Copy, Pipes, Tile, bytes_of
from catgen.kernels.gemm.repack import BYTES_OF_A_BLOCK
from catgen.kernels.gemm.steps import Extent, Tiling
from catgen.kernels.gemm.waves import Order, Sharing, excess, sharing
from catgen.kernels.gemm.workspace import block_count
from catgen.kinds.k_split import TailCut

_LONGEST_RUN = 2048  # bytes of a line that are repacked at a time
_HELD = 0.6  # the share of L2 that an operand may fill, and still be there when it is wanted again


class _Reads(NamedTuple):
    """Of one operand, in one wave."""

    sharing: Sharing
    fresh: float  # the share of its strips that come from HBM
    strips: float  # that the wave reads, counted in whole ones
    is_sole: bool  # each strip has one reader, which bypasses L2
    loaded: float = 1  # the share that is not in L1 already


class _Wave(NamedTuple):
    tile: Tile
    chunks: float
    cores: int
    reads: tuple[_Reads, ...]  # of A and of B
    work: float = 1  # how much of a whole tile's the busiest core has
    follows: bool = False  # a wave, whose results are on their way out meanwhile


class _Grid(NamedTuple):
    """The tiles of a launch. Each pair is along M and N."""

    counts: tuple[float, int]  # in one matrix, on average
    edges: tuple[int, int]  # of the largest
    filled: tuple[float, float]  # the mean edge, as a share of that
    matrices: int
    tiles: int
    chunks: int
    depth: float  # the same, with the last one at its share


def _slowest(*limits: float) -> float:
    """Near the point where two limits take turns, both count a little."""
    return float(sum(limit**16 for limit in limits) ** (1 / 16))


def _times(reads: tuple[_Reads, ...], factors: tuple[float, float]) -> tuple[_Reads, ...]:
    """For tiles that are cut, so that each strip is read as several."""
    return tuple(it._replace(strips=it.strips * by, loaded=1) for it, by in zip(reads, factors, strict=True))


class Estimator:
    """For one main loop and epilogue, and any tiling and order."""

    def __init__(self, loop: MainLoop, chip: Chip) -> None:
        self.loop, self.chip, self.pipes, self.schedule = loop, chip, Pipes(loop, chip), loop.schedule
        self.rates = rates = self.pipes.rates
        self.cores = min(chip.cores, loop.schedule.kernel.cores or chip.cores)
        self.hbm_rate = chip.per_cycle(chip.hbm_bandwidth * rates.hbm_efficiency)
        self.l2_rate = chip.per_cycle(chip.l2_bandwidth * rates.l2_efficiency)
        self.loads = loop.load_a, loop.load_b
        self._blocks = cache(lambda tile, sizes: block_count(loop, tile, dict(sizes), self.cores))
        self.is_repacked = [load in loop.repacked for load in self.loads]

    def time_us(self, tiling: Tiling, order: Order, resident: str, sizes: Sizes) -> float:
        ways = self.schedule.kind.typical_rows(sizes)
        cycles = sum(self._cycles(tiling, order, resident, sizes, rows) for rows in ways) / len(ways)
        cycles += self._repacking(sizes) + self._back(sizes)
        cycles += self.rates.head_cycles + 2 * self.rates.first_call_cycles
        blocks = self._blocks(tiling.l1, tuple(sizes.items()))
        return (
            self.rates.launch_time_us(blocks, 2 * blocks * self.loop.uses_vector_cores) + cycles / self.chip.megahertz
        )

    def tiles(self, tiling: Tiling, sizes: Sizes) -> int:
        return max(self._grid(tiling, sizes, rows).tiles for rows in self.schedule.kind.typical_rows(sizes))

    def lopsidedness(self, tiling: Tiling, order: Order, sizes: Sizes) -> float:
        """The logarithm of what the first wave fetches, over the least that any order does, for each wave."""
        grid = self._grid(tiling, sizes, self.schedule.kind.typical_rows(sizes)[0])
        counts = round(grid.counts[0]), grid.counts[1]
        if counts[0] * counts[1] <= self.cores:
            return 0
        widths = tuple(load.tensor.dtype.bits * edge for load, edge in zip(self.loads, grid.edges, strict=True))
        return math.log(excess(self.cores, counts, widths, order.band, order.direction)) * self.cores / grid.tiles

    def _grid(self, tiling: Tiling, sizes: Sizes, rows: tuple[int, ...]) -> _Grid:
        stack, columns, (m, n, k) = self.loop.program.stack, self.loop.columns, tiling.l1
        count = count_along(stack, sizes)
        width, strip = sizes["n"] // columns.divisor, columns.strip(sizes["n"], n)
        down, across = sum(ceil_div(some, m) for some in rows) / len(rows), ceil_div(width, strip)
        edges = min(max(rows), m), min(width, strip)
        filled = sum(rows) / len(rows) / down / edges[0], width / across / edges[1]
        along_k = ceil_div(sizes["k"], k), max(sizes["k"] / k, 1)
        return _Grid((down, across), edges, filled, count, round(count * down) * across, *along_k)

    def _cycles(self, tiling: Tiling, order: Order, resident: str, sizes: Sizes, rows: tuple[int, ...]) -> float:
        loop, k_split, latency = self.loop, self.schedule.k_split, self.rates.gm_latency_cycles
        grid, whole, scales = self._grid(tiling, sizes, rows), Extent.of(sizes), loop.columns.scales
        tile = self.pipes.tile(tiling, grid.edges[0], grid.edges[1] * scales, whole)
        share, (full, left) = k_split.share(grid.tiles, grid.chunks, self.cores), divmod(grid.tiles, self.cores)
        kept = loop.kept(tiling, resident, grid.chunks) / grid.chunks if resident != "none" else 0
        if share.split_tiles and not share.whole_tiles:
            apart = max(share.cores // share.split_tiles, 1)  # the cores that read the same stretch of K
            grid = grid._replace(chunks=ceil_div(grid.chunks, apart))
            order = order._replace(stagger=order.stagger * apart)
        first, later = zip(
            *(
                self._reads(grid, order, axis, copy, kept * (resident == "ab"[axis]))
                for axis, copy in enumerate(tile[:2])
            ),
            strict=True,
        )

        # The more waves there are, the nearer the busiest core's tiles are to the mean.
        mean = grid.filled[0] * grid.filled[1]
        work = mean + (1 - mean) / max(full + bool(left) - 1, 1) if full else 1
        full = share.whole_tiles if share.split_tiles else full
        waves = [(_Wave(tile, grid.depth, self.cores, first), 1)] if full else []
        if full > 1:
            waves.append((_Wave(tile, grid.depth, self.cores, later, work), full - 1))
        part = left / self.cores if full else 1
        last = _Wave(
            tile, grid.depth, left, tuple(it._replace(strips=it.strips * part) for it in (later if full else first))
        )
        if share.split_tiles:
            parts = max(share.cores / (left if full else min(grid.tiles, self.cores)), 1)
            chunks = share.split_chunks * grid.depth / ceil_div(whole.k, tiling.l1.k)
            last = _Wave(tile, chunks, share.cores, _times(last.reads, (parts, parts)))
        elif k_split.cuts and left and (pieces := self.cores // left) > 1:
            m, n = TailCut.piece(*grid.edges, pieces, loop.grain, loop.columns.grain)
            cuts = ceil_div(grid.edges[0], m), ceil_div(grid.edges[1], n)
            piece = self.pipes.tile(tiling, m, n * scales, whole)
            last = _Wave(piece, grid.depth, left * cuts[0] * cuts[1], _times(last.reads, cuts))
        if left or share.split_tiles:
            waves.append((last, 1))

        cycles = self._first_wave(waves[0][0]) + sum(times * self._later_wave(wave, tile) for wave, times in waves[1:])
        ending = waves[-1][0].tile
        hidden = min(ending.store, ending.computing) / 2 if loop.store.in_halves else ending.mma * loop.mma.unit_flag
        cycles += max(ending.store - hidden, 0) + latency * (not self.pipes.in_ub)
        if not share.split_tiles:
            return cycles + ending.last_epilogue
        cycles += (k_split.stores - 1) * self._stall(tile)
        parts = k_split.parts or share.cores / share.split_tiles + k_split.stores - 1
        each = share.split_tiles / share.cores  # of a tile's half, on a vector core
        sums = each * grid.edges[0] * grid.edges[1] * scales * loop.mma.accumulator.size / 2
        summing = sums * (parts / self.rates.l2_read_rate + 1 / self.rates.write_rate) + (parts / 2 + 3) * latency
        summing += each * tile.last_epilogue + 2 * CROSS_CORE_CYCLES
        return cycles + (max(tile.last_epilogue, summing - full * grid.depth * tile.computing) if full else summing)

    def _reads(self, grid: _Grid, order: Order, axis: int, copy: Copy, kept: float) -> tuple[_Reads, _Reads]:
        """In the first wave, and on average in the later ones."""
        is_stacked = bool(self.loads[axis].tensor.stack or (axis == 0 and self.loop.program.groups))
        counts, at_once = (round(grid.counts[0]), grid.counts[1]), min(grid.tiles, self.cores)
        is_sole = counts[1 - axis] == 1 and (is_stacked or grid.matrices == 1) and not self.is_repacked[axis]
        is_sole &= copy.row >= self.chip.published.line_bytes and not (axis == 1 and self.loop.weights)
        neighbours = 1 if copy.along_k or is_sole else max(L2_LINE // copy.row, 1)
        shared = sharing(at_once, counts, grid.chunks, order, axis, is_stacked, neighbours)
        matrices = grid.matrices if is_stacked else 1
        size, room = copy.size * grid.depth * grid.counts[axis], _HELD * self.chip.l2_bytes
        # Each band sweeps one of the operands from end to end.
        sweeps = 1 if size < room or axis == order.direction else ceil_div(counts[order.direction], order.band)
        fresh = 0 if self.is_repacked[axis] and 2 * size * matrices < room else 1
        waves = grid.tiles / self.cores
        rest = max(grid.counts[axis] * matrices * sweeps / shared.strips - 1, 0) / max(waves - 1, 1 / self.cores)
        loaded = 1 - kept * (1 - self._reloaded(counts, order, axis, matrices, waves)) if kept else 1
        strips = shared.strips * grid.filled[axis]
        return _Reads(shared, fresh, strips, is_sole), _Reads(shared, fresh * rest, strips, is_sole, loaded)

    def _reloaded(self, counts: tuple[int, int], order: Order, axis: int, matrices: int, waves: float) -> float:
        """The share of a core's later tiles that need another strip of a resident operand than the tile before."""
        thickness = min(order.band, counts[axis])
        if counts[axis] > 1 and (order.direction != axis or self.cores % thickness):
            return 1
        bands, thinner = matrices * ceil_div(counts[axis], thickness), counts[axis] % thickness
        return min((bands - 1) / max(waves - 1, 1) + bool(thinner and self.cores % thinner) * matrices / bands, 1)

    def _loading(self, wave: _Wave, leads: Sequence[bool], *, at_start: bool = False) -> float:
        """The cycles from one chunk to the next as the loads allow, while a core is the first to ask for those."""
        rates, weights = self.rates, self.loop.weights
        own, from_l2, from_hbm = [], wave.cores * wave.tile.passed * wave.follows / wave.chunks, 0.0
        for copy, (shared, fresh, strips, is_sole, loaded), lead in zip(wave.tile[:2], wave.reads, leads, strict=True):
            if is_sole:
                lines = copy.size / copy.row * round_up(copy.row, BURST_BYTES)
                needed = lines + copy.size / copy.row * rates.hbm_seek_bytes
            else:
                lines = copy.size * max(L2_LINE / copy.row, 1) if at_start or not copy.along_k else copy.size
                needed = (lines if at_start else copy.size) * (1 + rates.hbm_seek_bytes / max(copy.row, L2_LINE))
            missed = min(copy.row / L2_LINE, 1) if copy.along_k and not (at_start or is_sole) else 1
            waiting = rates.miss_cycles * min(fresh, 1) * copy.requested * missed * lead
            own.append(loaded * (copy.cycles + (waiting + rates.contention_cycles * shared.in_step * copy.size) / 1024))
            from_l2 += wave.cores * copy.size * loaded
            asked = needed * shared.starts / shared.strips if at_start else needed / shared.lead
            from_hbm += fresh * strips * asked * lead
        if weights:
            from_ring = weights.through_gm * wave.tile.b.size * weights.dtype.bits / weights.tensor.dtype.bits
            from_l2 += 2 * wave.cores * from_ring
            own = [max(own[0] + from_ring / rates.l2_read_rate, own[1] / 2, wave.tile.feeding)]
        return _slowest(sum(own) * wave.work**0.5, from_l2 * wave.work**0.5 / self.l2_rate, from_hbm / self.hbm_rate)

    def _turns(self, wave: _Wave, computing: float) -> tuple[float, float]:
        """The mean cycles for a chunk, and those of its loads alone.

        A staggered core waits for HBM until it reaches what its neighbours have fetched, and L1 is too small to even
        that out.
        """
        a, b = (reads.sharing.lead for reads in wave.reads)
        phases = ((min(a, b), (True, True)), (abs(a - b), (a > b, b > a)), (1 - max(a, b), (False, False)))
        turn = loads = 0.0
        for share, leads in phases:
            if share:
                loading = self._loading(wave, leads)
                round_trip = loading + self.rates.gm_latency_cycles + computing
                turn += share * _slowest(loading, computing, round_trip / self.schedule.l1_stages)
                loads += share * loading
        return turn, loads

    def _first_wave(self, wave: _Wave) -> float:
        computing, start = wave.tile.computing, self._loading(wave, (True, True), at_start=True)
        turn, _ = self._turns(wave, computing)
        return self.rates.gm_latency_cycles + max(start + wave.chunks * computing, wave.chunks * turn + computing)

    def _later_wave(self, wave: _Wave, before: Tile) -> float:
        stall = self._stall(before) * wave.work
        turn, loading = self._turns(wave._replace(follows=True), wave.tile.computing * wave.work)
        ahead = min(self.schedule.l1_stages, wave.chunks) * max(turn - wave.tile.computing * wave.work, 0)
        by_cube = wave.chunks * turn + max(stall - ahead, 0)  # the loads go on while the cube waits
        by_vectors = before.epilogue * wave.work
        if self.pipes.in_ub or self.schedule.kernel.workspace_stages == 1:
            by_vectors += before.store + 2 * CROSS_CORE_CYCLES
        if self.loop.weights:  # the vector cores do both in turn
            by_vectors = before.last_epilogue + wave.chunks * loading
        return _slowest(by_cube, before.store * wave.work, by_vectors)

    def _stall(self, tile: Tile) -> float:
        """How long the cube waits for its accumulator after that tile."""
        if self.loop.mma.unit_flag:
            return max(tile.store - 2 * tile.mma, 0)
        latency = self.rates.gm_latency_cycles * (not self.pipes.in_ub)
        if self.loop.store.in_halves:
            return max(max(tile.store - tile.computing, (tile.store - tile.computing) / 2) + latency, 0)
        return (tile.store + latency) * (self.schedule.l0c_stages == 1)

    def _repacking(self, sizes: Sizes) -> float:
        if not self.loop.repacked:
            return 0
        rates, reading, size = self.rates, 0.0, 0
        for load in self.loop.repacked:
            own, line = load.workspace_bytes(sizes), load.dtype.bytes(load.line.extent(sizes))
            run = min(round_up(ceil_div(line, ceil_div(line, _LONGEST_RUN)), FRACTAL_ROW_BYTES), line)
            copy = self.pipes.rows(own, run, line, along_k=True)
            reading += copy.cycles + copy.requested * rates.miss_cycles / 1024
            size += own
        cores = 2 * min(self.cores, ceil_div(size, BYTES_OF_A_BLOCK))
        piece = min(size / cores / 2, BYTES_OF_A_BLOCK) * (1 / rates.write_rate + 1 / 128)
        limits = (
            reading / cores,
            size / cores / rates.write_rate,
            size * (1 + rates.hbm_seek_bytes / _LONGEST_RUN) / self.hbm_rate,
            2 * size / self.l2_rate,
        )
        return _slowest(*limits) + piece + 2 * (rates.gm_latency_cycles + CROSS_CORE_CYCLES + rates.first_call_cycles)

    def _back(self, sizes: Sizes) -> float:
        """What follows the last tile, on all vector cores."""
        if not self.loop.route or not (back := self.loop.route.cut.back):
            return 0
        rates = self.rates
        elements = sizes["m"] * sizes["n"] * sizes.get(BATCHES.name, 1) / (2 * self.cores)
        read = sum(map(bytes_of, back.inputs)) / rates.l2_read_rate
        written = sum(map(bytes_of, back.outputs)) / rates.write_rate
        return (
            elements * max(read, written, self.pipes.arithmetic(back)) + 2 * rates.gm_latency_cycles + CROSS_CORE_CYCLES
        )

"""A kernel's time in closed form, from its MMA steps. It is quick enough to rank thousands of choices."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from catgen.chips import CROSS_CORE_CYCLES, Chip, fitted_rates
from catgen.plan.steps import FRACTAL_ROW_BYTES, FRACTAL_ROWS, Extent, Load, MainLoop, Store, ceil_div
from catgen.spec import Spec

_CALLS_PER_MMA = 8  # two loads, the mma, and their flags
_VECTOR_LANES = 64


class _Share(NamedTuple):
    """What the busiest core does."""

    whole_tiles: int
    split_chunks: int  # of K, in tiles that are cut
    split_tiles: int  # on the whole chip
    cores: int  # that have work


@dataclass(frozen=True)
class Estimator:
    """For one spec's stages, kind and epilogue, and any main loop."""

    spec: Spec
    chip: Chip
    on_cube: bool  # the epilogue needs no vector core

    def time_us(self, loop: MainLoop, shape: Extent, count: int = 1) -> float:
        rates, spec = fitted_rates(self.chip.arch), self.spec
        if spec.kernel.kind == "grouped":
            shape = shape._replace(m=ceil_div(shape.m, count))
        block, chunk_k = loop.mma.block, loop.mma.chunk_k
        down, across, chunks = ceil_div(shape.m, block.m), ceil_div(shape.n, block.n), ceil_div(shape.k, chunk_k)
        chunk = Extent(min(block.m, shape.m), min(block.n, shape.n), min(chunk_k, shape.k))
        share = self._share(count * down * across, chunks)

        # The cores of a wave cover a patch of tiles. A row of it reads the same A, and a column the same B.
        wide = min(across, max(share.cores / min(down, spec.kernel.swizzle_offset), 1))
        tall = min(down, max(share.cores / wide, 1))
        if loop.k_stagger:
            wide, tall = max(wide / chunks, 1), max(tall / chunks, 1)
        loading = self._load(loop.load_a, shape, chunk, across, wide) + self._load(
            loop.load_b, shape, chunk, down, tall
        )
        loading = max(loading, self._l2_cycles((chunk.m + chunk.n) * chunk.k * loop.mma.dtype.size * share.cores))
        computing = self._compute(loop, chunk)
        round_trip = loading + rates.gm_latency_cycles + computing
        turn = max(loading, computing, round_trip / spec.mmad.l1_stages)

        store, epilogue = self._store(loop.store, shape, chunk), self._epilogue(chunk)
        tile = turn * shape.k / chunk.k
        tile = max(tile + store * (spec.mmad.l0c_stages == 1), store, epilogue + store * (not self._is_buffered))
        cycles = round_trip + share.whole_tiles * tile + share.split_chunks * turn
        ending = epilogue + store * (spec.mmad.l0c_stages > 1) if share.whole_tiles else 0.0
        if share.split_tiles:
            cycles += store * (1 + (spec.kernel.kind == "stream_k"))
            adding = (1 + share.split_tiles / share.cores) * chunk.m * chunk.n * 2 / rates.l2_read_rate
            adding += epilogue * share.split_tiles / share.cores + 4 * (rates.gm_latency_cycles + CROSS_CORE_CYCLES)
            ending = ending or adding
        operands = count * (shape.m + shape.n) * shape.k * loop.mma.dtype.size
        from_hbm = operands / self.chip.per_cycle(self.chip.hbm_bandwidth * rates.hbm_efficiency) + computing + store
        # Near the point where HBM and the cores take turns as the limit, both count a little.
        cycles = (cycles**8 + from_hbm**8) ** (1 / 8) + ending
        return float(rates.launch_us + rates.mixed_launch_us * (not self.on_cube) + cycles / self.chip.megahertz)

    @property
    def _is_buffered(self) -> bool:
        return self.spec.epilogue.workspace != "ub" and self.spec.kernel.workspace_stages != 1

    def _share(self, tiles: int, chunks: int) -> _Share:
        kernel = self.spec.kernel
        cores = min(self.chip.cores, kernel.cores or self.chip.cores)
        cut = tiles if kernel.kind == "split_k" else tiles % cores
        parts = min(kernel.splits or cores // max(cut, 1), chunks)
        if kernel.kind == "stream_k" and cut and chunks > 1:
            return _Share(tiles // cores, ceil_div(cut * chunks, cores), cut, min(cores, tiles * chunks))
        if kernel.splits_k and cut and parts > 1:
            split_chunks = ceil_div(cut * parts, cores) * ceil_div(chunks, parts)
            return _Share((tiles - cut) // cores, split_chunks, cut, min(cores, tiles * parts))
        return _Share(ceil_div(tiles, cores), 0, 0, min(cores, tiles))

    def _l2_cycles(self, size: float) -> float:
        return size / self.chip.per_cycle(self.chip.l2_bandwidth * fitted_rates(self.chip.arch).l2_efficiency)

    def _rows(self, size: int, row_bytes: int, pitch: int, split_cycles: float) -> float:
        """What the rows of a copy of `size` bytes cost, beyond their bytes."""
        rates, line = fitted_rates(self.chip.arch), self.chip.published.line_bytes
        if row_bytes == pitch:
            return rates.row_cycles
        grain = math.gcd(row_bytes, pitch, line)
        straddling = 1 - (-row_bytes % line // grain + 1) * grain / line
        return size / row_bytes * (rates.row_cycles + straddling * split_cycles)

    def _load(self, load: Load, shape: Extent, chunk: Extent, readers: int, at_once: float) -> float:
        """A chunk of one operand, which `readers` tiles need. The first `at_once` all wait for HBM."""
        rates, size, width = fitted_rates(self.chip.arch), load.work(chunk).bytes_read, load.dtype.size
        axis = "mnk".index({"A": "km", "B": "nk"}[load.operand][load.layout == "column_major"])  # along a row in GM
        row_bytes, pitch = chunk[axis] * width, shape[axis] * width
        if load.layout == "zN":
            row_bytes, pitch = chunk.k * FRACTAL_ROW_BYTES, shape.k * FRACTAL_ROW_BYTES
        waiting = rates.miss_cycles * at_once / readers + rates.contention_cycles * (1 - 1 / at_once)
        ragged = rates.ragged_load_cycles / FRACTAL_ROW_BYTES * (pitch % FRACTAL_ROW_BYTES > 0)
        rows = self._rows(size, row_bytes, pitch, rates.split_load_cycles)
        return size * (1 / rates.l2_read_rate + waiting / 1024 + ragged) + rows

    def _compute(self, loop: MainLoop, chunk: Extent) -> float:
        published, mma = self.chip.published, loop.mma
        work = mma.work(chunk)
        cube = work.padded_flops / (2 * FRACTAL_ROWS**2 * FRACTAL_ROW_BYTES // mma.dtype.size)
        cube *= published.float32_cycles if mma.dtype.size == 4 and not mma.hf32 else 1
        to_l0 = loop.load_a.work(chunk).bytes_written / published.to_l0a
        to_l0 += loop.load_b.work(chunk).bytes_written / published.to_l0b
        issuing = work.calls * _CALLS_PER_MMA * fitted_rates(self.chip.arch).call_cycles
        return max(max(cube, to_l0) if self.spec.mmad.l0_stages > 1 else cube + to_l0, issuing)

    def _store(self, store: Store, shape: Extent, tile: Extent) -> float:
        rates, size, width = fitted_rates(self.chip.arch), store.work(tile).bytes_written, store.dtype.size
        if self.spec.epilogue.workspace == "ub":
            return size / 2 / self.chip.published.from_l0c
        rows = self._rows(size, tile.n * width, shape.n * width, rates.split_store_cycles) if self.on_cube else 0
        return size / rates.write_rate + rows

    def _epilogue(self, tile: Extent) -> float:
        """On each of a tile's two vector cores. A function such as GELU counts as one op, which is too few."""
        if self.on_cube:
            return 0
        rates, graph, elements = fitted_rates(self.chip.arch), self.spec.graph, tile.m * tile.n / 2
        read = sum(tensor.dtype.size for tensor in graph.inputs if tensor.shape == "mn")
        read += graph.acc.dtype.size * (self.spec.epilogue.workspace != "ub")
        written = sum(tensor.dtype.size for tensor in graph.outputs if tensor.shape == "mn")
        busiest = max(read / rates.l2_read_rate, written / rates.write_rate, len(graph.nodes) / _VECTOR_LANES)
        return elements * busiest + 2 * rates.gm_latency_cycles + CROSS_CORE_CYCLES

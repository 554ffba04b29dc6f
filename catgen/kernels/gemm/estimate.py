"""A kernel's time in closed form, from its MMA steps. It is quick enough to rank thousands of choices."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from catgen.base.integers import ceil_div
from catgen.hardware.chips import CROSS_CORE_CYCLES, Chip, fitted_rates
from catgen.ir import rules as ir_rules
from catgen.ir.axes import BATCHES, Sizes
from catgen.ir.program import Program
from catgen.ir.tensors import Tensor
from catgen.kernels.gemm.main_loop import MainLoop
from catgen.kernels.gemm.steps import FRACTAL_ROW_BYTES, FRACTAL_ROWS, Extent, Load, Tiling
from catgen.kernels.gemm.weights import LoadWeights
from catgen.vector.instructions import LANES

_CALLS_PER_MMA = 8  # two loads, the mma, and their flags


@dataclass(frozen=True)
class Estimator:
    """For one main loop and epilogue, and any tiling."""

    program: Program
    loop: MainLoop
    chip: Chip

    def time_us(self, tiling: Tiling, k_stagger: bool, sizes: Sizes) -> float:
        rates, loop, schedule = fitted_rates(self.chip.arch), self.loop, self.loop.schedule
        count = self.program.stack.extent(sizes) if self.program.stack else 1
        shape = loop.multiplied(sizes)._replace(m=schedule.kind.typical_rows(sizes))
        block, chunk_k = tiling.l0, tiling.l1.k
        down, chunks = ceil_div(shape.m, block.m), ceil_div(shape.k, chunk_k)
        across = loop.columns.across(block.n).value(sizes)
        chunk = Extent(min(block.m, shape.m), min(block.n, shape.n), min(chunk_k, shape.k))
        cores = min(self.chip.cores, schedule.kernel.cores or self.chip.cores)
        share = schedule.k_split.share(count * down * across, chunks, cores)

        # The cores of a wave cover a patch of tiles. A row of it reads the same A, and a column the same B.
        wide = min(across, max(share.cores / min(down, schedule.kernel.swizzle_offset), 1))
        tall = min(down, max(share.cores / wide, 1))
        if k_stagger:
            wide, tall = max(wide / chunks, 1), max(tall / chunks, 1)
        of_a = self._load(loop.load_a, tiling, shape, chunk, across, wide)
        of_b = self._load(loop.load_b, tiling, shape, chunk, down, tall)
        loading = self._converting(loop.weights, chunk, of_a, of_b) if loop.weights else of_a + of_b
        loading = max(loading, self._l2_cycles(self._stored_bytes(chunk) * share.cores))
        computing = self._compute(tiling, chunk)
        round_trip = loading + rates.gm_latency_cycles + computing
        turn = max(loading, computing, round_trip / schedule.mmad.l1_stages)

        store, epilogue = self._store(tiling, shape, chunk), self._epilogue(chunk)
        tile = turn * shape.k / chunk.k + (epilogue if loop.weights else 0)  # the vector cores do both in turn
        tile = max(tile + store * (schedule.mmad.l0c_stages == 1), store, epilogue + store * (not self._is_buffered))
        cycles = round_trip + share.whole_tiles * tile + share.split_chunks * turn
        ending = epilogue + store * (schedule.mmad.l0c_stages > 1) if share.whole_tiles else 0.0
        if share.split_tiles:
            cycles += store * schedule.k_split.stores
            adding = (1 + share.split_tiles / share.cores) * chunk.m * chunk.n * 2 / rates.l2_read_rate
            adding += epilogue * share.split_tiles / share.cores + 4 * (rates.gm_latency_cycles + CROSS_CORE_CYCLES)
            ending = ending or adding
        operands = count * self._stored_bytes(shape)
        from_hbm = operands / self.chip.per_cycle(self.chip.hbm_bandwidth * rates.hbm_efficiency) + computing + store
        # Near the point where HBM and the cores take turns as the limit, both count a little.
        cycles = (cycles**8 + from_hbm**8) ** (1 / 8) + ending + self._back(sizes, cores)
        return float(rates.launch_time_us(cores, 2 * cores * loop.uses_vector_cores) + cycles / self.chip.megahertz)

    @property
    def _is_buffered(self) -> bool:
        return self.loop.schedule.epilogue.workspace != "ub" and self.loop.schedule.kernel.workspace_stages != 1

    def _stored_bytes(self, extent: Extent) -> int:
        return sum(load.tensor.dtype.bytes(load.edge(extent) * extent.k) for load in (self.loop.mma.a, self.loop.mma.b))

    def _converting(self, load: LoadWeights, chunk: Extent, of_a: float, of_b: float) -> float:
        """The busiest pipe's cycles for a chunk, of which each vector core reads and converts half."""
        rates, size = fitted_rates(self.chip.arch), load.l1_bytes(chunk)
        delivering = size / 2 / (rates.write_rate if load.through_gm else self.chip.published.from_l0c)
        on_cube = of_a + load.through_gm * size / rates.l2_read_rate
        handing_over = (2 * CROSS_CORE_CYCLES + delivering) / self.loop.schedule.mmad.l1_stages
        return max(on_cube, of_b / 2, load.vector_cycles(chunk.n * chunk.k), delivering, handing_over)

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

    def _load(self, load: Load, tiling: Tiling, shape: Extent, chunk: Extent, readers: int, at_once: float) -> float:
        """A chunk of one operand, which `readers` tiles need. The first `at_once` all wait for HBM."""
        rates, size, stored = fitted_rates(self.chip.arch), load.work(tiling, chunk).bytes_read, load.tensor.dtype
        axis = "mnk".index({"A": "km", "B": "nk"}[load.side][load.tensor.layout == "column_major"])  # along a row in GM
        row_bytes, pitch = stored.bytes(chunk[axis]), stored.bytes(shape[axis])
        if axis == 1:
            row_bytes = max(row_bytes // len(self.loop.columns.windows), stored.size)
        if load.tensor.layout == "zN":
            row_bytes, pitch = (stored.bytes(k * load.tensor.strip) for k in (chunk.k, shape.k))
        waiting = rates.miss_cycles * at_once / readers + rates.contention_cycles * (1 - 1 / at_once)
        ragged = rates.ragged_load_cycles / FRACTAL_ROW_BYTES * (pitch % FRACTAL_ROW_BYTES > 0)
        rows = self._rows(size, row_bytes, pitch, rates.split_load_cycles)
        return size * (1 / rates.l2_read_rate + waiting / 1024 + ragged) + rows

    def _compute(self, tiling: Tiling, chunk: Extent) -> float:
        published, loop, mma = self.chip.published, self.loop, self.loop.mma
        work = mma.work(tiling, chunk)
        cube = work.padded_flops / (2 * FRACTAL_ROWS**2 * mma.dtype.count(FRACTAL_ROW_BYTES))
        cube *= published.float32_cycles if mma.dtype.size == 4 and not mma.hf32 else 1
        to_l0 = loop.load_a.work(tiling, chunk).bytes_written / published.to_l0a
        to_l0 += loop.load_b.work(tiling, chunk).bytes_written / published.to_l0b
        issuing = work.calls * _CALLS_PER_MMA * fitted_rates(self.chip.arch).call_cycles
        if mma.piece:  # Fixpipe hands the product of each piece to the vector cores
            pieces = ceil_div(chunk.k, mma.piece)
            cube = max(cube, pieces * mma.accumulator.bytes(chunk.m * chunk.n) / published.from_l0c)
        return max(max(cube, to_l0) if self.loop.schedule.mmad.l0_stages > 1 else cube + to_l0, issuing)

    def _store(self, tiling: Tiling, shape: Extent, tile: Extent) -> float:
        store = self.loop.store
        rates, size, width = fitted_rates(self.chip.arch), store.work(tiling, tile).bytes_written, store.dtype.size
        if self.loop.schedule.epilogue.workspace == "ub":
            return size / 2 / self.chip.published.from_l0c
        rows = self._rows(size, tile.n * width, shape.n * width, rates.split_store_cycles) if self.loop.on_cube else 0
        return size / rates.write_rate + rows

    def _epilogue(self, tile: Extent) -> float:
        """On each of a tile's two vector cores. A function such as GELU counts as one op, which is too few."""
        if self.loop.on_cube:
            return 0
        rates, elements = fitted_rates(self.chip.arch), tile.m * tile.n / 2
        graph = self.loop.route.cut.front if self.loop.route else self.loop.program.graph
        read = _matrix_bytes(graph.inputs)
        read += self.loop.mma.accumulator.size * (self.loop.schedule.epilogue.workspace != "ub")
        written = _matrix_bytes(graph.outputs)
        busiest = max(read / rates.l2_read_rate, written / rates.write_rate, len(graph.nodes) / LANES)
        return elements * busiest + 2 * rates.gm_latency_cycles + CROSS_CORE_CYCLES

    def _back(self, sizes: Sizes, cores: int) -> float:
        """What follows the last tile, on all vector cores."""
        if not self.loop.route or not (back := self.loop.route.cut.back):
            return 0
        rates = fitted_rates(self.chip.arch)
        elements = sizes["m"] * sizes["n"] * sizes.get(BATCHES.name, 1) / (2 * cores)
        read, written = _matrix_bytes(back.inputs) / rates.l2_read_rate, _matrix_bytes(back.outputs) / rates.write_rate
        return elements * max(read, written, len(back.nodes) / LANES) + 2 * rates.gm_latency_cycles + CROSS_CORE_CYCLES


def _matrix_bytes(tensors: Iterable[Tensor]) -> float:
    """For each element of the product."""
    return sum(tensor.dtype.size / ir_rules.width(tensor.shape).divisor for tensor in tensors if tensor.is_matrix)

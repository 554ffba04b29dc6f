"""The cycles that each pipe spends on one tile, in closed form, on an otherwise idle chip."""

import math
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from catgen.base.integers import ceil_div, round_up
from catgen.hardware.arch import FRACTAL_ROW_BYTES, FRACTAL_ROWS
from catgen.hardware.chips import BURST_BYTES, CROSS_CORE_CYCLES, Chip, fitted_rates
from catgen.ir import rules as ir_rules
from catgen.ir.graph import Graph
from catgen.ir.passes import lower
from catgen.ir.tensors import Tensor
from catgen.kernels.gemm.main_loop import MainLoop
from catgen.kernels.gemm.repack import RepackedLoad
from catgen.kernels.gemm.steps import Extent, Load, Tiling
from catgen.vector.instructions import LANES

L2_LINE = 512
_SLOW_OPS = dict.fromkeys(("exp", "log", "sqrt", "div", "divs"), 3)
_FEWEST_FRACTALS = 10
_CALLS_PER_MMA = 8  # two loads, the mma, and their flags


class Copy(NamedTuple):
    """Of one operand's chunk, from GM."""

    size: float
    cycles: float  # if it is in L2
    row: int  # the bytes that are neighbours in GM
    requested: float  # a line for each request, of which a core has only so many waiting for HBM
    along_k: bool  # so that the next chunk has the rest of a short row's line, and not another tile


class Tile(NamedTuple):
    a: Copy
    b: Copy
    computing: float  # for a chunk
    feeding: float  # the vector cores' work on a chunk of weights
    mma: float  # one block
    passed: float  # the bytes of its results that go through L2
    store: float
    epilogue: float  # on its busiest pipe
    last_epilogue: float  # from start to end, with nothing to overlap


class Pipes:
    def __init__(self, loop: MainLoop, chip: Chip) -> None:
        self.loop, self.chip, self.rates, self.published = loop, chip, fitted_rates(chip.arch), chip.published
        self.in_ub = loop.schedule.epilogue.workspace == "ub"
        self.front = loop.route.cut.front if loop.route else _lowered(loop.program.graph)
        self.tile = cache(self._tile)

    def _tile(self, tiling: Tiling, m: int, n: int, whole: Extent) -> Tile:
        """For m rows and n columns of the accumulator, in a problem whose pitches are those of `whole`."""
        loop, chunk = self.loop, Extent(m, n, min(tiling.l1.k, whole.k))
        a, b = (self._copy(load, tiling, chunk, whole) for load in (loop.load_a, loop.load_b))
        computing, mma = self._computing(tiling, chunk)
        feeding = 0.0
        if weights := loop.weights:  # each vector core reads and converts half
            size = weights.l1_bytes(chunk)
            delivering = size / 2 / (self.rates.write_rate if weights.through_gm else self.published.from_l0c)
            converting = weights.vector_cycles(tiling, chunk, self.rates)
            handing_over = 2 * CROSS_CORE_CYCLES + delivering
            if weights.through_gm:  # whose scalar unit starts no load while it waits for the cube core
                handing_over += (
                    3 * self.rates.gm_latency_cycles + b.cycles + converting + size / self.rates.l2_read_rate
                )
            feeding = max(converting, delivering, handing_over / loop.schedule.l1_stages)
        passed: float = loop.store.dtype.size * (1 if loop.on_cube else 0 if self.in_ub else 2)
        if not loop.on_cube:
            passed += sum(map(bytes_of, (*self.front.inputs, *self.front.outputs)))
        return Tile(
            a,
            b,
            computing,
            feeding,
            mma,
            m * n * passed,
            self._store(tiling, chunk, whole),
            *self._epilogue(chunk, whole),
        )

    def moving(self, rows: float, row: int, pitch: int, step: int, split_cycles: float, rate: float) -> float:
        """A copy of rows that are `pitch` bytes apart, and that start at multiples of `step`."""
        rates, line = self.rates, self.published.line_bytes
        cycles = rates.copy_cycles + rows * row / rate
        if row == pitch:
            return cycles
        grain = math.gcd(step, pitch, line)
        straddling = 1 - (-row % line // grain + 1) * grain / line
        return cycles + rows * (rates.row_cycles + straddling * split_cycles)

    def reading(self, rows: float, row: int, pitch: int, step: int) -> float:
        return self.moving(rows, row, pitch, step, self.rates.split_load_cycles, self.rates.l2_read_rate)

    def _copy(self, load: Load, tiling: Tiling, chunk: Extent, whole: Extent) -> Copy:
        stored, layout = load.tensor.dtype, load.tensor.layout
        size = stored.bytes(load.edge(chunk) * chunk.k)
        rows, columns = (axis.name for axis in load.tensor.shape)
        along, down = (rows, columns) if layout == "column_major" else (columns, rows)
        if layout == "zN" or isinstance(load, RepackedLoad):
            strip = stored.bytes(load.tensor.strip) or FRACTAL_ROW_BYTES
            row, pitch = getattr(chunk, down) * strip, round_up(getattr(whole, down), FRACTAL_ROWS) * strip
            return Copy(size, self.reading(size / row, row, pitch, getattr(tiling.l1, down) * strip), row, size, True)
        row, pitch = (max(stored.bytes(getattr(extent, along)), 1) for extent in (chunk, whole))
        if along == "n":
            row = max(row // len(self.loop.columns.windows), 1)
        return self.rows(size, row, pitch, along_k=along == "k")

    def rows(self, size: int, row: int, pitch: int, *, along_k: bool) -> Copy:
        """A row is read in pieces, no longer than it is aligned."""
        if row >= pitch:
            return Copy(size, self.reading(1, size, size, size), size, size, True)
        line, rows = self.published.line_bytes, size / row
        piece = max(math.gcd(row, pitch, line), FRACTAL_ROW_BYTES)
        each = self.rates.ragged_load_cycles if piece < BURST_BYTES else self.rates.piece_cycles
        cycles = self.reading(rows, row, pitch, row) + rows * (ceil_div(row, piece) - ceil_div(row, line)) * each
        return Copy(size, cycles, row, rows * ceil_div(row, max(piece, BURST_BYTES)) * line, along_k)

    def _computing(self, tiling: Tiling, chunk: Extent) -> tuple[float, float]:
        published, mma = self.published, self.loop.mma
        m, n, k = round_up(chunk.m, mma.a.padding), round_up(chunk.n, mma.b.padding), round_up(chunk.k, mma.k_grain)
        stages = self.loop.schedule.mmad.l0_stages
        blocks, depth = ceil_div(k, tiling.l0_k), mma.dtype.count(FRACTAL_ROW_BYTES)
        cube = m * n * k / (FRACTAL_ROWS**2 * depth)
        cube *= published.float32_cycles if mma.dtype.size == 4 and not mma.hf32 else 1
        to_l0 = mma.a.dtype.bytes(m * k) / published.to_l0a + mma.b.dtype.bytes(n * k) / published.to_l0b
        calls = blocks * _CALLS_PER_MMA + 6
        if not self.chip.arch.has_registers:  # A2 takes a block to L0 one row of fractals at a time
            calls += blocks * m // FRACTAL_ROWS + k // depth
        round_trip = cube + to_l0 + blocks * (published.mmad_latency + published.load_latency)
        is_thin = (m // FRACTAL_ROWS) * (n // FRACTAL_ROWS) < _FEWEST_FRACTALS  # so each mma waits for the last
        busiest = max(cube + is_thin * blocks * published.mmad_latency, to_l0, round_trip / stages)
        if mma.piece:  # Fixpipe hands the product of each piece to the vector cores
            busiest = max(busiest, ceil_div(k, mma.piece) * mma.accumulator.bytes(m * n) / published.from_l0c)
        return max(busiest, calls * self.rates.call_cycles), cube / blocks

    def _store(self, tiling: Tiling, tile: Extent, whole: Extent) -> float:
        width = self.loop.store.dtype.size
        if self.in_ub:
            return tile.m * tile.n * width / self.published.from_l0c
        row = tile.n * width
        pitch = whole.n * width if self.loop.on_cube else row
        parts = 1 + self.loop.store.in_halves
        row = ceil_div(row, parts)
        return parts * self.moving(tile.m, row, pitch, row, self.rates.split_fixpipe_cycles, self.rates.write_rate)

    def _epilogue(self, tile: Extent, whole: Extent) -> tuple[float, float]:
        """On each of a tile's two vector cores."""
        loop, rates = self.loop, self.rates
        if loop.on_cube:
            return 0, 0
        graph, rows = self.front, ceil_div(tile.m, 2)
        reading = rows * tile.n * loop.mma.accumulator.size * (not self.in_ub) / rates.l2_read_rate
        reading += self._matrices(graph.inputs, rows, tile.n, whole.n, writes=False)
        writing = self._matrices(graph.outputs, rows, tile.n, whole.n, writes=True)
        pipes = reading, writing, rows * round_up(tile.n, LANES) * self.arithmetic(graph)
        waits = (2 - self.in_ub / 2) * rates.gm_latency_cycles + CROSS_CORE_CYCLES
        return max(pipes) + waits / 2, (max(pipes) + sum(pipes)) / 2 + waits

    def _matrices(self, tensors: Iterable[Tensor], rows: int, n: int, whole_n: int, *, writes: bool) -> float:
        cycles, rates = 0.0, self.rates
        for tensor in tensors:
            if tensor.is_matrix:
                row, pitch = (max(int(width * bytes_of(tensor)), 1) for width in (n, whole_n))
                split = rates.split_store_cycles if writes else rates.split_load_cycles
                cycles += self.moving(rows, row, pitch, row, split, rates.write_rate if writes else rates.l2_read_rate)
        return cycles

    def arithmetic(self, graph: Graph) -> float:
        """A vector core's cycles for each element of the product."""
        return _instructions(graph) / LANES / self.published.register_ops_at_once * self.rates.register_cycles


def bytes_of(tensor: Tensor) -> float:
    """For each element of the product."""
    return tensor.dtype.size / ir_rules.width(tensor.shape).divisor if tensor.is_matrix else 0


@lru_cache(maxsize=8)
def _lowered(graph: Graph) -> Graph:
    return lower(graph.unreduced)


@lru_cache(maxsize=8)
def _instructions(graph: Graph) -> float:
    """Of a lowered graph, with one to convert each result."""
    nodes = (node for node in graph.nodes if len(node.shape) == 2 and node.op != "load")
    cycles = ((_SLOW_OPS.get(node.op, 1), ir_rules.width(node.shape).divisor) for node in nodes)
    return len(graph.outputs) + sum(own / divisor for own, divisor in cycles)

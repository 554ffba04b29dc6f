"""What each instruction costs on an otherwise idle chip."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from catgen.emulator.recording import CORES_PER_BLOCK, PIPES, SPACES, Launch, Trait
from catgen.hardware.chips import BURST_BYTES, SCALAR_ACCESS_CYCLES, Chip, Fitted

Floats = NDArray[np.float64]
_BLOCK_BYTES = 32
_REGISTER_BYTES = 256
_SLOW_VECTOR_OPS = ("Exp", "Ln", "Log", "Sqrt", "Div", "Divs")
_SLOW_LANES = 64  # that such an op takes at a time, of float16 too
_REDUCTIONS = (
    "ReduceRepeat",
    "RepeatReduceSum",
    *(f"{whole}Reduce{op}" for whole in ("", "Whole") for op in ("Sum", "Max", "Min")),
)
_REDUCTION_CYCLES = 7  # for each repeat


class Workload:
    """A launch on a chip, with all that does not depend on the fitted rates worked out once."""

    def __init__(self, launch: Launch, chip: Chip) -> None:
        self.launch, self.chip = launch, chip
        self.blocks_at_once = chip.cores if launch.cubes else 2 * chip.cores // launch.vectors
        records = launch.records
        pipes = records["pipe"].copy()
        self.transfers, self.vector_ops = np.flatnonzero(records["rows"]), np.flatnonzero(pipes == PIPES.index("V"))
        self._copies = _Copies(records[self.transfers], chip)
        self._vector = _VectorOps(records[self.vector_ops], launch.names, chip)
        self._on_chip, self._latency = _on_chip_cycles(records, pipes, chip)
        self._heads = np.flatnonzero(np.diff(records["core"].astype(np.int32), prepend=-1))
        self._calls = _calls(records)
        self._reindexing, self._first, self._missing = (
            np.flatnonzero(trait.of(records)) for trait in (Trait.REINDEXES, Trait.IS_FIRST, Trait.MISSES_LINE)
        )
        # A kind of core that has no instruction is not started, as when the compiler chooses the kernel's type.
        on_vector_core = records["core"][records["calls"] > 0] % CORES_PER_BLOCK > 0
        started = min(launch.blocks, self.blocks_at_once)
        self.vector_cores = started * launch.vectors * bool(on_vector_core.any())
        self.cube_cores = started * (not on_vector_core.all())

    def alignment_cycles(self, rates: Fitted) -> Floats:
        """What each transfer loses because its rows are not aligned."""
        return self._copies.alignment_cycles(rates)

    def scalar_cycles(self, rates: Fitted) -> Floats:
        """What the scalar unit spends on each record, and on the flags before it."""
        cycles = self._calls * rates.call_cycles
        cycles[self._reindexing] += rates.index_cycles
        cycles[self._heads] += rates.head_cycles
        cycles[self._first] += rates.first_call_cycles
        return cycles

    def miss_cycles(self, rates: Fitted) -> Floats:
        """What each record takes more if all of it comes from HBM."""
        cycles = np.zeros(len(self._on_chip))
        cycles[self.transfers] = self._copies.requested * (rates.miss_cycles / 1024)
        return cycles

    def vector_cycles(self, rates: Fitted) -> Floats:
        return self._vector.cycles(rates)

    def cycles(self, rates: Fitted) -> tuple[Floats, Floats, Floats]:
        """For each record: the scalar unit's time, its time in its pipe, and its latency after that."""
        cost, latency = self._on_chip.copy(), self._latency.copy()
        cost[self.transfers], latency[self.transfers] = self._copies.cycles(rates), rates.gm_latency_cycles
        cost[self.vector_ops] = self.vector_cycles(rates)
        cost[self._missing] += rates.gm_latency_cycles
        return self.scalar_cycles(rates), cost, latency


class _Copies:
    """Those to and from GM."""

    def __init__(self, moves: NDArray[Any], chip: Chip) -> None:
        line = chip.published.line_bytes
        self.rows = moves["rows"].astype(float)
        self.bytes = self.rows * moves["row_bytes"]
        self.writes = moves["target"] == SPACES.index("GM")
        self.by_fixpipe = moves["pipe"] == PIPES.index("FIX")
        self.split_rows = self.rows * _straddling(moves, line)
        # Rows are read in pieces no longer than their starts are aligned. A lone row soon reaches a whole line.
        starts = np.where(self.writes | (moves["rows"] == 1), line, moves["address"] | moves["stride"] | line)
        piece = np.maximum(starts & -starts, _BLOCK_BYTES)
        self.is_ragged = piece < BURST_BYTES

        def count(size: NDArray[np.int64] | int) -> Floats:
            return np.asarray(self.rows * np.ceil(moves["row_bytes"] / size))

        self.more_pieces = count(piece) - count(line)
        # A core has only so many requests under way, and a short one waits as long for HBM as a whole line does.
        self.requested = count(np.maximum(piece, BURST_BYTES)) * line

    def alignment_cycles(self, rates: Fitted) -> Floats:
        storing = np.where(self.by_fixpipe, rates.split_fixpipe_cycles, rates.split_store_cycles)
        split = np.where(self.writes, storing, rates.split_load_cycles)
        each_piece = np.where(self.is_ragged, rates.ragged_load_cycles, rates.piece_cycles)
        return np.asarray(self.split_rows * split + self.more_pieces * each_piece)

    def cycles(self, rates: Fitted) -> Floats:
        moving = self.bytes / np.where(self.writes, rates.write_rate, rates.l2_read_rate)
        return np.asarray(rates.copy_cycles + moving + self.rows * rates.row_cycles + self.alignment_cycles(rates))


class _VectorOps:
    """An op on tensors goes through UB a repeat at a time. A vector function keeps its values in registers."""

    def __init__(self, ops: NDArray[Any], names: tuple[str, ...], chip: Chip) -> None:
        def named(*wanted: str) -> NDArray[np.bool_]:
            return np.asarray(np.array([name in wanted for name in names], bool)[ops["name"]])

        rates, passes = chip.published, ops["passes"].astype(float)
        at_once, self.slow_cycles = rates.register_ops_at_once, rates.slow_vector_cycles
        self.is_function = named("vector function")
        repeats = np.maximum(passes, np.ceil(ops["bytes"] / _REGISTER_BYTES))
        slow = np.maximum(repeats, ops["work"] / _SLOW_LANES) * rates.slow_vector_cycles
        on_tensors = np.where(named(*_SLOW_VECTOR_OPS), slow, repeats)
        is_guessed = Trait.IS_GUESSED.of(ops)  # a high-level function's passes count all of its steps
        if chip.arch.has_registers:  # where an op on tensors is a small vector function
            self.computing = np.where(self.is_function | is_guessed, passes - ops["slow_passes"], on_tensors) / at_once
            self.slow = ops["slow_passes"] / at_once
            self.moved = np.ceil(ops["traffic"] / _REGISTER_BYTES)
        else:
            on_tensors = np.where(named(*_REDUCTIONS), _REDUCTION_CYCLES * repeats, on_tensors)
            on_tensors = np.where(is_guessed, passes + ops["slow_passes"] * (self.slow_cycles - 1.0), on_tensors)
            self.computing = np.maximum(on_tensors, 2 * repeats * (Trait.SHARES_BANKS.of(ops) & ~is_guessed))
            self.moved = self.slow = np.zeros(len(ops))

    def cycles(self, rates: Fitted) -> Floats:
        start = np.where(self.is_function, rates.function_start_cycles, rates.vector_start_cycles)
        computing = np.maximum(self.computing + self.slow * rates.slow_op_cycles, self.slow * self.slow_cycles)
        stalling = np.where(self.is_function, rates.register_cycles, 1)
        return np.asarray(start + np.maximum(computing * stalling, self.moved * rates.ub_cycles))


def _calls(records: NDArray[Any]) -> Floats:
    """Each record's calls, and the flags since the record before it in its core's program."""
    place = records["core"].astype(np.int64) << 32 | records["step"]
    order = np.argsort(place, kind="stable")
    ends = np.maximum.accumulate((place + records["calls"])[order])
    calls = np.empty(len(records))
    calls[order] = np.minimum(np.diff(ends, prepend=0), ends & 0xFFFFFFFF)
    return calls


def _on_chip_cycles(records: NDArray[Any], pipes: NDArray[np.uint8], chip: Chip) -> tuple[Floats, Floats]:
    """The time in its pipe and the latency of all but vector ops and copies with GM."""
    rates, is_mmad, is_scalar = chip.published, pipes == PIPES.index("M"), pipes == PIPES.index("S")
    # By the memory that is written. Every path that has no rate of its own moves as much as Fixpipe does.
    into = {"L0A": rates.to_l0a, "L0B": rates.to_l0b, "bias table": rates.to_tables, "Fixpipe buffer": rates.to_tables}
    cycles = records["bytes"] / np.array([into.get(space, rates.from_l0c) for space in SPACES])[records["target"]]
    cycles[is_scalar] = SCALAR_ACCESS_CYCLES * records["calls"][is_scalar]
    cycles[is_mmad] = records["passes"][is_mmad] + records["slow_passes"][is_mmad] * (rates.float32_cycles - 1.0)
    latencies = {"S": 0, "V": 0, "M": rates.mmad_latency}
    return cycles, np.array([latencies.get(pipe, rates.load_latency) for pipe in PIPES], float)[pipes]


def _straddling(moves: NDArray[Any], line: int) -> Floats:
    """For each transfer, the share of its rows that straddle a line needlessly."""
    offset, stride = moves["address"] % line, moves["stride"] % line
    slack = -moves["row_bytes"].astype(np.int64) % line  # how far into a line a row may start
    patterns, pattern_of = np.unique((offset * line + stride) * line + slack, return_inverse=True)
    # Where rows start within a line repeats after `line` rows at the latest.
    offset, stride, slack = (part[:, None] for part in np.unravel_index(patterns, (line, line, line)))
    starts = (offset + stride * np.arange(line)) % line
    return np.asarray((starts > slack).mean(1)[pattern_of])

"""What each instruction costs on an otherwise idle chip."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from catgen.emulator.recording import CORES_PER_BLOCK, PIPES, SPACES, Launch
from catgen.hardware.chips import SCALAR_ACCESS_CYCLES, VECTOR_START_CYCLES, Chip, Fitted

Floats = NDArray[np.float64]
_BLOCK_BYTES = 32
_REGISTER_BYTES = 256
_SLOW_VECTOR_OPS = ("Exp", "Ln", "Log", "Sqrt", "Div", "Divs")


class Workload:
    """A launch on a chip, with all that does not depend on the fitted rates worked out once."""

    def __init__(self, launch: Launch, chip: Chip) -> None:
        self.launch, self.chip = launch, chip
        self.blocks_at_once = chip.cores if launch.cubes else 2 * chip.cores // launch.vectors
        records = launch.records
        self.transfers = np.flatnonzero(records["rows"])
        moves = records[self.transfers]
        self.rows = moves["rows"].astype(float)
        self.bytes = self.rows * moves["row_bytes"]
        self.writes = moves["target"] == SPACES.index("GM")
        self.split_rows, ragged_rows = _misaligned_rows(moves, chip.published.line_bytes)
        self.ragged_blocks = ragged_rows * moves["row_bytes"] / _BLOCK_BYTES * (moves["target"] == SPACES.index("L1"))
        self._on_chip = _on_chip_cycles(launch, chip)
        self._steps = records["step"].astype(float)
        on_vector_core = records["core"] % CORES_PER_BLOCK > 0
        self.is_mixed = bool(on_vector_core.any() and not on_vector_core.all())

    def alignment_cycles(self, rates: Fitted) -> Floats:
        """What each transfer loses because its rows are not aligned."""
        split = np.where(self.writes, rates.split_store_cycles, rates.split_load_cycles)
        return np.asarray(self.split_rows * split + self.ragged_blocks * rates.ragged_load_cycles)

    def cycles(self, rates: Fitted) -> tuple[Floats, Floats, Floats]:
        """For each record: when it can have been issued, its time in its pipe, and its latency after that."""
        cost, latency = self._on_chip.copy(), np.zeros_like(self._on_chip)
        moving = self.bytes / np.where(self.writes, rates.write_rate, rates.l2_read_rate)
        cost[self.transfers] = moving + self.rows * rates.row_cycles + self.alignment_cycles(rates)
        latency[self.transfers] = rates.gm_latency_cycles
        return self._steps * rates.call_cycles, cost, latency


def _on_chip_cycles(launch: Launch, chip: Chip) -> Floats:
    records, rates = launch.records, chip.published
    pipe, size = records["pipe"], records["bytes"].astype(float)
    passes, slow = records["passes"].astype(float), records["slow_passes"].astype(float)

    # By the memory that is written. Every path that has no rate of its own moves as much as Fixpipe does.
    into = {"L0A": rates.to_l0a, "L0B": rates.to_l0b, "bias table": rates.to_tables, "Fixpipe buffer": rates.to_tables}
    cycles = size / np.array([into.get(space, rates.from_l0c) for space in SPACES])[records["target"]]
    cycles[pipe == PIPES.index("S")] = SCALAR_ACCESS_CYCLES
    cycles = np.where(pipe == PIPES.index("M"), passes + slow * (rates.float32_cycles - 1), cycles)

    # An op on tensors goes through UB a register at a time. A vector function keeps its values in registers.
    is_slow = np.array([name in _SLOW_VECTOR_OPS for name in launch.names], bool)[records["name"]]
    through_ub = np.ceil(size / _REGISTER_BYTES) * np.where(is_slow, rates.slow_vector_cycles, 1)
    in_registers = (passes + slow * (rates.slow_vector_cycles - 1)) / rates.register_ops_at_once
    vector = VECTOR_START_CYCLES + np.maximum(through_ub, in_registers)
    return np.asarray(np.where(pipe == PIPES.index("V"), vector, cycles))


def _misaligned_rows(moves: NDArray[Any], line: int) -> tuple[Floats, Floats]:
    """For each transfer, the rows that straddle a line needlessly, and those that start inside a block of 32 bytes."""
    offset, stride = moves["address"] % line, moves["stride"] % line
    slack = -moves["row_bytes"].astype(np.int64) % line  # how far into a line a row may start
    patterns, pattern_of = np.unique((offset * line + stride) * line + slack, return_inverse=True)
    # Where rows start within a line repeats after `line` rows at the latest.
    offset, stride, slack = (part[:, None] for part in np.unravel_index(patterns, (line, line, line)))
    starts = (offset + stride * np.arange(line)) % line
    rows = moves["rows"].astype(float)
    return rows * (starts > slack).mean(1)[pattern_of], rows * (starts % _BLOCK_BYTES > 0).mean(1)[pattern_of]

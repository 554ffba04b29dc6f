"""When each instruction of a launch starts and ends."""

import ctypes
import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from catgen.base.errors import InputError
from catgen.emulator.recording import CORES_PER_BLOCK
from catgen.emulator.toolchain import replay_library
from catgen.hardware.chips import CROSS_CORE_CYCLES, QUEUE_DEPTH, Fitted
from catgen.timing.costs import Workload


class _Problem(ctypes.Structure):
    """Mirrors host_emulator/replay/replay.cpp."""

    _fields_ = (
        *((name, ctypes.c_int64) for name in ("count", "blocks", "blocks_at_once", "l2_bytes", "depth")),
        *((name, ctypes.c_double) for name in ("hbm_rate", "l2_rate", "contention_cost")),
        *((name, ctypes.c_double) for name in ("write_cost", "seek_cost", "cross_core")),
        *(
            (name, ctypes.c_void_p)
            for name in ("records", "awaited", "issue", "cost", "latency", "miss", "start", "end")
        ),
        *((name, ctypes.c_double) for name in ("hbm_bytes", "missed_bytes", "contended_bytes", "read_bytes")),
    )


@dataclass(frozen=True)
class Timeline:
    """Predicted times are in microseconds from the launch."""

    workload: Workload
    start: NDArray[np.float64]
    end: NDArray[np.float64]
    launch_us: float
    time_us: float
    hbm_bytes: float
    read_bytes: float
    missed_bytes: float  # of those read
    contended_bytes: float

    @property
    def cores(self) -> NDArray[np.int64]:
        """Where each record runs. Blocks beyond the chip's cores follow earlier ones on theirs."""
        return self.workload.launch.records["core"].astype(np.int64) % (CORES_PER_BLOCK * self.workload.blocks_at_once)


@functools.cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(str(replay_library()))


def replay(workload: Workload, rates: Fitted) -> Timeline:
    launch, chip = workload.launch, workload.chip
    issue, cost, latency = workload.cycles(rates)
    miss = workload.miss_cycles(rates)
    start, end = np.zeros_like(cost), np.zeros_like(cost)
    problem = _Problem(
        len(cost),
        launch.blocks,
        workload.blocks_at_once,
        chip.l2_bytes,
        QUEUE_DEPTH,
        chip.per_cycle(chip.hbm_bandwidth * rates.hbm_efficiency),
        chip.per_cycle(chip.l2_bandwidth * rates.l2_efficiency),
        rates.contention_cycles / 1024,
        rates.hbm_write_cost,
        rates.hbm_seek_bytes,
        CROSS_CORE_CYCLES,
        *(array.ctypes.data for array in (launch.records, launch.awaited, issue, cost, latency, miss, start, end)),
    )
    _library().catemu_replay(ctypes.byref(problem))
    if (end < 0).any():  # Only the device can say whether full queues really stop this kernel.
        problem.depth = len(cost) << 16
        _library().catemu_replay(ctypes.byref(problem))
    if (end < 0).any():
        raise InputError(f"the kernel's {launch.blocks} blocks wait for each other, and {chip.cores} cores run too few")
    launch_us = rates.launch_time_us(workload.cube_cores, workload.vector_cores)
    return Timeline(
        workload,
        launch_us + start / chip.megahertz,
        launch_us + end / chip.megahertz,
        launch_us,
        launch_us + float((end + latency).max(initial=0)) / chip.megahertz,
        problem.hbm_bytes,
        problem.read_bytes,
        problem.missed_bytes,
        problem.contended_bytes,
    )

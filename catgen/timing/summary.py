"""What one launch's timeline adds up to: its pipes' shares, its place on the roofline, and its bottleneck."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from catgen.emulator.recording import CORES_PER_BLOCK, PIPES
from catgen.hardware.chips import fitted_rates
from catgen.timing.replay import Timeline

# The columns of msprof's PipeUtilization.csv, less their ending, and the pipe behind each.
COLUMNS = {
    "aic_mac": ("M", "the cube multiplies"),
    "aic_mte1": ("MTE1", "L1 to L0"),
    "aic_mte2": ("MTE2", "GM to L1"),
    "aic_mte3": ("MTE3", "out of L1"),
    "aic_fixpipe": ("FIX", "out of L0C"),
    "aic_scalar": ("S", "issuing calls"),
    "aiv_vec": ("V", "vector arithmetic"),
    "aiv_mte2": ("MTE2", "GM to UB"),
    "aiv_mte3": ("MTE3", "out of UB"),
    "aiv_scalar": ("S", "issuing calls"),
}
_VECTOR_LANES = 64
_SATURATED = 0.85
_OVERLAPPED = 0.55


class PipeUse(NamedTuple):
    time_us: float  # the mean over the cores that have work
    ratio: float  # of those cores' time


@dataclass(frozen=True)
class Roofline:
    operations: int  # on the cube; for a kernel that has none, on vector lanes
    hbm_bytes: float
    peak_operations: float  # a second, on the cores that it may use
    peak_bytes: float

    @property
    def compute_us(self) -> float:
        return 1e6 * self.operations / self.peak_operations

    @property
    def memory_us(self) -> float:
        return 1e6 * self.hbm_bytes / self.peak_bytes

    @property
    def floor_us(self) -> float:
        return max(self.compute_us, self.memory_us)

    @property
    def bound(self) -> str:
        return "compute" if self.compute_us >= self.memory_us else "HBM"


class Summary:
    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        workload, records = timeline.workload, timeline.workload.launch.records
        chip, rates = workload.chip, fitted_rates(workload.chip.arch)
        self.time_us = timeline.time_us
        self.running_us = max(timeline.time_us - timeline.launch_us, 1e-9)

        cores, count = timeline.cores, CORES_PER_BLOCK * workload.blocks_at_once
        busy = np.bincount(cores * len(PIPES) + records["pipe"], timeline.end - timeline.start, count * len(PIPES))
        busy = busy.astype(float).reshape(count, len(PIPES))
        busy[:, PIPES.index("S")] += np.bincount(cores, workload.scalar_cycles(rates) / chip.megahertz, count)
        spans = np.zeros(count)
        np.maximum.at(spans, cores, timeline.end - timeline.launch_us)

        is_cube = np.arange(count) % CORES_PER_BLOCK == 0
        self.pipes: dict[str, PipeUse] = {}
        for column, (pipe, _) in COLUMNS.items():
            chosen = (spans > 0) & (is_cube == column.startswith("aic"))
            if total := float(busy[chosen, PIPES.index(pipe)].sum()):
                self.pipes[column] = PipeUse(total / int(chosen.sum()), min(total / float(spans[chosen].sum()), 1))
        self.cube_cores = int((spans[is_cube] > 0).sum())
        # The share of the run for which the average core of the chip has work.
        leading = spans[is_cube] if self.cube_cores else spans / 2
        self.occupancy = float(leading.sum() / chip.cores / max(spans[is_cube].max() or spans.max(), 1e-9))
        self.vector_tail_us = float(max(spans.max() - spans[is_cube].max(), 0)) if self.cube_cores else 0.0

        moving_us = float((timeline.end - timeline.start)[workload.transfers].sum())
        self.misaligned_share = float(workload.alignment_cycles(rates).sum()) / chip.megahertz / (moving_us or 1)
        self.contended_share = timeline.contended_bytes / (timeline.read_bytes or 1)
        self.l2_hit_rate = 1 - timeline.missed_bytes / (timeline.read_bytes or 1)
        self.hbm_share = 1e6 * timeline.hbm_bytes / (chip.hbm_bandwidth * rates.hbm_efficiency) / self.running_us
        self.roofline = _roofline(timeline)

    @property
    def has_room_in_l0c(self) -> bool:
        """For an accumulator of twice the largest one's size."""
        workload, records = self.timeline.workload, self.timeline.workload.launch.records
        largest = records["bytes"][records["pipe"] == PIPES.index("M")].max(initial=0)
        return 2 * int(largest) <= workload.chip.arch.l0c

    @property
    def busiest(self) -> str:
        return max(self.pipes, key=lambda column: self.pipes[column].time_us, default="")

    @property
    def bottleneck(self) -> str:
        """The launch, HBM, waiting, or a pipe by its name in msprof."""
        if self.timeline.launch_us > self.running_us or not self.pipes:
            return "launch"
        if self.hbm_share > _SATURATED:
            return "HBM"
        return self.busiest if self.pipes[self.busiest].ratio > _OVERLAPPED else "waiting"

    @property
    def bottleneck_text(self) -> str:
        if self.bottleneck in COLUMNS:
            return f"{self.busiest} ({COLUMNS[self.busiest][1]}), busy {self.pipes[self.busiest].ratio:.0%} of the time"
        return {
            "launch": "the launch, which is predicted to take longer than the work",
            "HBM": f"HBM, busy {min(self.hbm_share, 1):.0%} of the time",
            "waiting": f"the pipes wait for each other; the busiest is {self.busiest}",
        }[self.bottleneck]

    @property
    def roofline_share(self) -> float:
        return self.roofline.floor_us / self.time_us

    def to_json(self) -> dict[str, Any]:
        pipes: dict[str, float] = {}
        for column, use in self.pipes.items():
            pipes |= {f"{column}_time(us)": use.time_us, f"{column}_ratio": use.ratio}
        roof = self.roofline
        return {
            "time_us": self.time_us,
            "launch_us": self.timeline.launch_us,
            "blocks": self.timeline.workload.launch.blocks,
            "bottleneck": self.bottleneck,
            "pipes": pipes,
            "l2_hit_rate": self.l2_hit_rate,
            "roofline": {
                "bound": roof.bound,
                "floor_us": roof.floor_us,
                "share": self.roofline_share,
                "operations": roof.operations,
                "hbm_bytes": roof.hbm_bytes,
            },
        }


def _roofline(timeline: Timeline) -> Roofline:
    chip, records = timeline.workload.chip, timeline.workload.launch.records
    work = records[records["pipe"] == PIPES.index("M")]
    if len(work):
        cycles = work["passes"].sum() + work["slow_passes"].sum() * (chip.published.float32_cycles - 1)
        per_cycle = float((work["passes"].astype(float) * work["pass_flops"]).sum() / cycles)
    else:
        work, per_cycle = records[records["pipe"] == PIPES.index("V")], 2 * _VECTOR_LANES
        per_cycle *= chip.published.register_ops_at_once
    peak = per_cycle * chip.cores * chip.megahertz * 1e6
    return Roofline(int(work["work"].sum()), timeline.hbm_bytes, peak, chip.hbm_bandwidth)

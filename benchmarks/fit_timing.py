"""Fits the timing model's unpublished rates to published timings, and measures it on series that a fit has not seen.

    python -m benchmarks.fit_timing TRACES [--write]

TRACES holds ID.npz for each row whose own program has been recorded: `save(path, launch)` writes one. For another row
that a spec can express, catgen's kernel stands in, and is recorded once into TRACES/stand_ins. --write updates
fitted_rates.json.
"""

import argparse
import hashlib
import itertools
import json
import math
import statistics
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from benchmarks.published import Row, timed_rows
from catgen import dump
from catgen.emulator.recording import CORES_PER_BLOCK, Launch
from catgen.hardware.arch import ARCHS
from catgen.hardware.chips import FITTED_RATES, Fitted
from catgen.runner import CompiledKernel
from catgen.timing.costs import Workload
from catgen.timing.record import record_kernel
from catgen.timing.replay import Timeline, replay

# Where a fit starts and what it is drawn back to, on A2 and on the 950, and how far off that may be as a logarithm.
PRIORS = {
    "launch_us": (0.5, 0.8, 0.1),  # a task's time less its one core's, in the devkit's samples
    "cube_start_us": (0.2, 0.003, 0.5),  # the same difference on all cores bounds these two
    "vector_start_us": (0.04, 0.003, 0.15),
    "mixed_launch_us": (1, 0.2, 0.1),  # CATLASS's guide gives 1 to 5 us on A2
    "mixed_start_us": (0.1, 0.001, 0.6),
    "head_cycles": (300, 500, 0.5),
    "call_cycles": (4, 4, 0.7),
    "index_cycles": (20, 20, 0.7),
    "first_call_cycles": (100, 100, 0.7),
    "gm_latency_cycles": (400, 550, 0.5),
    "copy_cycles": (18, 35, 0.5),
    "l2_read_rate": (110, 100, 0.2),  # these two are in the platform files
    "write_rate": (86, 100, 0.3),
    "miss_cycles": (8, 8, 0.7),
    "contention_cycles": (2, 2, 1),
    "row_cycles": (1, 0.5, 0.7),
    "split_load_cycles": (2, 0.5, 1),
    "split_store_cycles": (6, 3, 1),
    "split_fixpipe_cycles": (6, 12, 1),
    "piece_cycles": (1.3, 1, 1),
    "ragged_load_cycles": (1.5, 0.1, 1),
    "hbm_efficiency": (0.83, 0.97, 0.06),
    "hbm_write_cost": (1.6, 1.4, 0.3),
    "hbm_seek_bytes": (50, 10, 1),
    "l2_efficiency": (0.9, 0.9, 0.12),
    "vector_start_cycles": (22, 30, 0.5),
    "function_start_cycles": (40, 40, 0.7),
    "ub_cycles": (0.65, 0.65, 0.3),
    "slow_op_cycles": (2, 3, 0.4),
    "register_cycles": (1, 1.1, 0.2),
}
# The chip's limits. No fit may pass them.
LEAST = {"slow_op_cycles": 1, "hbm_write_cost": 1, "ub_cycles": 0.5, "register_cycles": 1}
MOST = {"hbm_efficiency": 1, "l2_efficiency": 1, "l2_read_rate": 128, "write_rate": 128}
SPREAD = np.array([prior[2] for prior in PRIORS.values()])
NOISE = {"task": 0.07, "vec": 0.12, "scalar": 0.3}  # a figure that is further off counts for less and less
STAND_IN_NOISE = 3  # times that
STEP = 0.5  # of a spread, for the slopes
MOST_STEPS = 400_000
RECORDS_IN_FIT = 6000
SIZES_US = {"under 30 us": 30, "30 to 300 us": 300, "over 300 us": math.inf}


def save(path: Path, launch: Launch) -> None:
    np.savez(partial := path.with_name("partial.npz"), **vars(launch))
    partial.rename(path)


def _load(path: Path) -> Launch:
    with np.load(path) as saved:
        counts = (int(saved[name]) for name in ("cubes", "vectors", "blocks"))
        return Launch(*counts, saved["records"], saved["awaited"], tuple(saved["names"]))


class Case:
    """A row, its records, and the first of them, on which the slopes are taken."""

    def __init__(self, row: Row, launch: Launch, repeats: float, is_own: bool, rates: Fitted) -> None:
        self.row, self.repeats, self.is_own = row, repeats, is_own
        self.whole = self.head = Workload(launch, row.chip)
        self.scale, self.depends_on = 1.0, np.ones(len(PRIORS), bool)
        if len(launch.records) > 2 * RECORDS_IN_FIT:
            timeline = replay(self.whole, rates)
            self.head = Workload(_first_records(timeline), row.chip)
            self.scale = _running(timeline) / _running(replay(self.head, rates))
        self.measured = {"task": row.measured_us} | (row.pipes_us if is_own else {})

    @property
    def family(self) -> str:
        return self.row.family if self.is_own else "stand-in"

    def predict(self, rates: Fitted, quick: bool = False) -> list[float]:
        """Each of `measured`."""
        workload = self.head if quick else self.whole
        timeline, scale = replay(workload, rates), self.repeats * (self.scale if quick else 1)
        times = [timeline.launch_us + _running(timeline) * scale]
        for pipe in list(self.measured)[1:]:
            if pipe == "vec":
                cycles = workload.vector_cycles(rates).sum() / workload.vector_cores
            else:  # of the cube cores, if there are any
                on_cube = workload.launch.records["core"] % CORES_PER_BLOCK == 0
                leading = workload.scalar_cycles(rates)[on_cube == bool(workload.cube_cores)]
                cycles = leading.sum() / (workload.cube_cores or workload.vector_cores)
            times.append(scale * cycles / workload.chip.megahertz)
        return times

    def changes(self, rates: Fitted, stepped: list[Fitted]) -> np.ndarray:
        """Of the predictions' logarithms, with a column for each step. A rate that once had no effect is let be."""
        here, changes = np.log(self.predict(rates, True)), np.zeros((len(self.measured), len(stepped)))
        for index in np.flatnonzero(self.depends_on):
            changes[:, index] = np.log(self.predict(stepped[index], True)) - here
        self.depends_on = np.abs(changes).max(0) > 0
        return changes


def _running(timeline: Timeline) -> float:
    return timeline.time_us - timeline.launch_us


def _first_records(timeline: Timeline) -> Launch:
    launch = timeline.workload.launch
    kept = timeline.start <= np.partition(timeline.start, RECORDS_IN_FIT)[RECORDS_IN_FIT]
    awaited = (np.cumsum(kept) - 1)[launch.awaited[np.repeat(kept, launch.records["waits"])]]
    return replace(launch, records=launch.records[kept], awaited=awaited.astype(np.uint32))


def cases_of(arch: str, traces: Path, rates: Fitted) -> Iterator[Case]:
    for row in timed_rows():
        if row.chip.arch.name != arch:
            continue
        if (own := traces / f"{row.name}.npz").exists():
            yield Case(row, _load(own), row.repeats, True, rates)
        elif spec := row.stand_in:
            m, n, k = row.shape
            # Millions of steps on one core are the same all the way down M.
            repeats = 8 if row.chip.cores == 1 and m * n * k > MOST_STEPS * math.prod(spec.mmad.l0_tile) else 1
            key = hashlib.sha256(f"{dump(spec)}{row.shape}{row.chip.cores}".encode()).hexdigest()[:16]
            if not (path := traces / f"stand_ins/{key}.npz").exists():
                with CompiledKernel(spec) as kernel:
                    save(path, *record_kernel(kernel, kernel.plan.signature.sizes((m // repeats, n, k)), row.chip))
            yield Case(row, _load(path), repeats, False, rates)


class Fitter:
    """Robust least squares on logarithms. Offsets from the priors are counted in spreads."""

    def __init__(self, arch: str, traces: Path) -> None:
        self.start = np.log([prior[arch == "ascend950"] for prior in PRIORS.values()])
        self.least = (np.log([LEAST.get(name, 1e-9) for name in PRIORS]) - self.start) / SPREAD
        self.most = (np.log([MOST.get(name, 1e9) for name in PRIORS]) - self.start) / SPREAD
        self.offsets = np.zeros_like(SPREAD)
        self.cases = list(cases_of(arch, traces, self.rates(self.offsets)))
        figures = [(case, kind) for case in self.cases for kind in case.measured]
        self.measured = np.log([case.measured[kind] for case, kind in figures])
        self.series = np.array([case.row.series for case, _ in figures])
        self.kinds = np.array([kind for _, kind in figures])
        self.noise = np.array([NOISE[kind] * (1 if case.is_own else STAND_IN_NOISE) for case, kind in figures])

    def rates(self, offsets: np.ndarray) -> Fitted:
        values = np.exp(self.start + offsets * SPREAD)
        return Fitted(**{name: float(f"{value:.3g}") for name, value in zip(PRIORS, values, strict=True)})

    def fit(self) -> Fitted:
        for damping in (0.8, 0.8):
            self._linearise()
            self.offsets += damping * (self.solved() - self.offsets)
        self._linearise()
        return self.rates(self.solved())

    def _linearise(self) -> None:
        rates = self.rates(self.offsets)
        self.errors = np.log([time for case in self.cases for time in case.predict(rates)]) - self.measured
        stepped = [self.rates(self.offsets + step) for step in np.eye(len(SPREAD)) * STEP]
        self.slopes = np.vstack([case.changes(rates, stepped) for case in self.cases]) / STEP

    def solved(self, left_out: str = "") -> np.ndarray:
        # A series shares its device and its method, so its level counts once. Each ratio to that level counts too.
        seen = self.series != left_out
        rows, group = np.eye(len(seen))[seen], np.char.add(self.series, self.kinds)[seen]
        together = group[:, None] == group
        members = together.sum(1, keepdims=True)
        terms = np.vstack([rows / np.sqrt(members), rows - together / members @ rows])
        terms /= np.tile(self.noise[seen], 2)[:, None]
        slopes, offsets = terms @ self.slopes, np.zeros_like(SPREAD)
        at_priors = terms @ self.errors - slopes @ self.offsets
        for _ in range(40):
            weighted = slopes.T / np.sqrt(1 + (at_priors + slopes @ offsets) ** 2)
            curvature, pull = weighted @ slopes + np.eye(len(SPREAD)), weighted @ at_priors
            for index in list(range(len(SPREAD))) * 10:  # one at a time, so that each stays within its limits
                best = offsets[index] - (curvature[index] @ offsets + pull[index]) / curvature[index, index]
                offsets[index] = min(max(best, self.least[index]), self.most[index])
        return offsets


def report(predicted: dict[Case, float]) -> None:
    errors = {case: time / case.row.measured_us - 1 for case, time in predicted.items()}
    print(f"{'row':<38}{'family':<16}{'chip':<18}{'measured us':>12}{'predicted us':>14}{'error':>8}")
    for case, time in predicted.items():
        row = case.row
        print(
            f"{row.name:<38}{case.family:<16}{row.chip.name:<18}{row.measured_us:>12.1f}{time:>14.1f}{errors[case]:>8.0%}"
        )

    def summarise(key: Callable[[Case], str], cases: list[Case]) -> None:
        for name, group in itertools.groupby(sorted(cases, key=key), key):
            signed = [errors[case] for case in group]
            sizes = [abs(error) for error in signed]
            middle = f"median error {statistics.median(sizes):.1%}, mean {statistics.mean(sizes):.1%}"
            print(f"{name:<16}{len(sizes):>4} rows: {middle}, bias {statistics.median(signed):+.1%}")

    own = [case for case in predicted if case.is_own]
    summarise(lambda case: case.family, list(predicted))
    summarise(lambda case: next(name for name, most in SIZES_US.items() if case.row.measured_us < most), own)
    summarise(lambda case: case.row.chip.arch.name, own)
    summarise(lambda case: "own programs", own)
    pairs = [
        (fast, slow)
        for fast, slow in itertools.permutations(own, 2)
        if fast.row.series == slow.row.series and slow.row.measured_us > 1.05 * fast.row.measured_us
    ]
    wrong = [(fast, slow) for fast, slow in pairs if predicted[fast] >= predicted[slow]]
    print(f"{len(pairs) - len(wrong)} of their {len(pairs)} pairs in the right order")
    for fast, slow in wrong:
        print(f"  not predicted: {fast.row.name} is faster than {slow.row.name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("traces", type=Path)
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    if options.write and not any(options.traces.glob("*.npz")):
        parser.error(f"{options.traces} has no trace of a program, and stand-ins alone would give worse rates")
    (options.traces / "stand_ins").mkdir(parents=True, exist_ok=True)
    fitted, predicted = {}, {}
    for arch in ARCHS:
        fitter = Fitter(arch, options.traces)
        fitted[arch] = asdict(fitter.fit())
        print(arch, fitted[arch], flush=True)
        for series, cases in itertools.groupby(fitter.cases, lambda case: case.row.series):
            rates = fitter.rates(fitter.solved(left_out=series))
            predicted |= {case: case.predict(rates)[0] for case in cases}
    report(predicted)
    if options.write:
        FITTED_RATES.write_text(json.dumps(fitted, indent=2) + "\n")


if __name__ == "__main__":
    main()

"""Fits the timing model's unpublished rates to published timings, and measures it on series that a fit has not seen.

    python -m benchmarks.fit_timing TRACES [--write]

TRACES is a folder for each row's instruction records, which are made once. --write updates fitted_rates.json.
"""

import argparse
import hashlib
import itertools
import json
import math
import statistics
from dataclasses import asdict, astuple, replace
from pathlib import Path

import numpy as np

from benchmarks.published import Row, expressible_rows
from catgen import dump
from catgen.emulator.recording import RECORD, Launch
from catgen.hardware.arch import ARCHS
from catgen.hardware.chips import FITTED_RATES, Fitted
from catgen.runner import CompiledKernel
from catgen.timing.costs import Workload
from catgen.timing.record import record_kernel
from catgen.timing.replay import Timeline, replay

# Where every fit starts, and what it is drawn back to. The read and write rates are those of the platform files.
_SHARED = Fitted(5, 2, 5, 400, 110, 8, 2, 86, 1, 6, 6, 1, 0.85, 0.85)
# In the devkit's data_copy sample, unaligned rows slow a load by 97% on A2, and by only 8% on the 950.
_ON_950 = replace(_SHARED, launch_us=3, l2_read_rate=100, write_rate=100, split_load_cycles=0.5, ragged_load_cycles=0.1)
START = {"atlas_a2": _SHARED, "ascend950": _ON_950}
# How far, as a logarithm, each may plausibly be from there.
SPREAD = np.array(astuple(Fitted(1, 1, 0.7, 0.7, 0.2, 0.7, 1, 0.3, 0.7, 1, 1, 1, 0.08, 0.12)))
NOISE = 0.08  # of a published time; a row that is further off counts for less and less
MOST_STEPS = 400_000
RECORDS_IN_FIT = 10_000


class Case:
    """A row, its records, and the first of them, on which a fit's many trials run."""

    def __init__(self, row: Row, traces: Path) -> None:
        self.row = row
        m, n, k = row.shape
        # One core that takes millions of steps does the same all the way down M.
        self.repeats = 8 if row.chip.cores == 1 and m * n * k > MOST_STEPS * math.prod(row.spec.mmad.l0_tile) else 1
        self.whole = Workload(_records(row, (m // self.repeats, n, k), traces), row.chip)
        rates = START[row.spec.arch]
        timeline = replay(self.whole, rates)
        self.head = Workload(_first_records(timeline), row.chip)
        self.scale = self.repeats * _running(timeline) / _running(replay(self.head, rates))

    def predict(self, rates: Fitted, quick: bool = False) -> float:
        timeline = replay(self.head if quick else self.whole, rates)
        return timeline.launch_us + _running(timeline) * (self.scale if quick else self.repeats)


def _running(timeline: Timeline) -> float:
    return timeline.time_us - timeline.launch_us


def _records(row: Row, shape: tuple[int, int, int], traces: Path) -> Launch:
    key = hashlib.sha256(f"{dump(row.spec)}{shape}{row.chip.cores}".encode()).hexdigest()[:16]
    path = traces / f"{key}.npz"
    if not path.exists():
        with CompiledKernel(row.spec) as kernel:
            (launch,) = record_kernel(kernel, kernel.plan.signature.sizes(shape), row.chip)
        np.savez(traces / "partial.npz", **vars(launch))
        (traces / "partial.npz").rename(path)
    with np.load(path) as saved:
        counts = (int(saved[name]) for name in ("cubes", "vectors", "blocks"))
        return Launch(*counts, saved["records"].view(RECORD), saved["awaited"], tuple(saved["names"]))


def _first_records(timeline: Timeline) -> Launch:
    launch = timeline.workload.launch
    if len(launch.records) <= RECORDS_IN_FIT:
        return launch
    kept = timeline.start <= np.partition(timeline.start, RECORDS_IN_FIT)[RECORDS_IN_FIT]
    awaited = (np.cumsum(kept) - 1)[launch.awaited[np.repeat(kept, launch.records["waits"])]]
    return replace(launch, records=launch.records[kept], awaited=awaited.astype(np.uint32))


class Fitter:
    """Robust least squares on logarithms. The slopes are taken once, at the start, so no measurement leaks by them."""

    def __init__(self, cases: list[Case], start: Fitted) -> None:
        self.cases, self.start = cases, np.log(astuple(start))
        self.measured = np.log([case.row.measured_us for case in cases])
        self.at_start = self._predict(np.zeros_like(SPREAD))
        self.slopes = np.array([(self._predict(step) - self._predict(-step)) for step in np.eye(len(SPREAD)) / 2]).T

    def _rates(self, offsets: np.ndarray) -> Fitted:
        return Fitted(*(float(f"{value:.3g}") for value in np.exp(self.start + offsets * SPREAD)))

    def _predict(self, offsets: np.ndarray) -> np.ndarray:
        return np.log([case.predict(self._rates(offsets), quick=True) for case in self.cases])

    def fit(self, seen: list[Case]) -> Fitted:
        # Each time counts, and so does its ratio to the rest of its series, which shares its device and its method.
        rows = np.eye(len(self.cases))[[self.cases.index(case) for case in seen]]
        series = np.array([case.row.series for case in seen])
        together = series[:, None] == series
        terms = np.vstack([rows, 2 * (rows - together / together.sum(1, keepdims=True) @ rows)]) / NOISE
        offsets, predicted, slopes = np.zeros_like(SPREAD), self.at_start, terms @ self.slopes
        for damping in (0.7, 0.7, 0.5, 0.5):
            errors, step = terms @ (predicted - self.measured), np.zeros_like(SPREAD)
            for _ in range(20):
                weighted = slopes.T / (1 + (errors + slopes @ step) ** 2 / 2)
                step = -np.linalg.solve(weighted @ slopes + np.eye(len(SPREAD)), weighted @ errors + offsets)
            offsets += damping * step
            predicted = self._predict(offsets)
        return self._rates(offsets)


def report(predicted: dict[Case, float]) -> None:
    errors = {case: time / case.row.measured_us - 1 for case, time in predicted.items()}
    print(f"{'row':<38}{'chip':<18}{'measured us':>12}{'predicted us':>14}{'error':>8}")
    for case, time in predicted.items():
        print(
            f"{case.row.name:<38}{case.row.chip.name:<18}{case.row.measured_us:>12.1f}{time:>14.1f}{errors[case]:>8.0%}"
        )
    ranked = sorted(predicted, key=lambda case: case.row.measured_us)
    pairs = [
        (fast, slow)
        for fast, slow in itertools.combinations(ranked, 2)
        if fast.row.series == slow.row.series and slow.row.measured_us > 1.05 * fast.row.measured_us
    ]
    wrong = [(fast, slow) for fast, slow in pairs if predicted[fast] >= predicted[slow]]
    sizes = [abs(error) for error in errors.values()]
    print(f"{len(sizes)} rows: median error {statistics.median(sizes):.1%}, mean {statistics.mean(sizes):.1%}")
    print(f"{len(pairs) - len(wrong)} of {len(pairs)} pairs in the right order ({1 - len(wrong) / len(pairs):.1%})")
    for fast, slow in wrong:
        print(f"  not predicted: {fast.row.name} is faster than {slow.row.name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("traces", type=Path)
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    options.traces.mkdir(parents=True, exist_ok=True)
    rows, fitted, predicted = expressible_rows(), {}, {}
    for arch in ARCHS:
        cases = [Case(row, options.traces) for row in rows if row.spec.arch == arch]
        fitter = Fitter(cases, START[arch])
        fitted[arch] = asdict(fitter.fit(cases))
        print(arch, fitted[arch], flush=True)
        for series in dict.fromkeys(case.row.series for case in cases):
            rates = fitter.fit([case for case in cases if case.row.series != series])
            predicted |= {case: case.predict(rates) for case in cases if case.row.series == series}
    report(predicted)
    if options.write:
        FITTED_RATES.write_text(json.dumps(fitted, indent=2) + "\n")


if __name__ == "__main__":
    main()

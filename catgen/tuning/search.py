"""Estimate every candidate, simulate the best, try the winner's neighbours, and verify it."""

import itertools
import statistics
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from catgen import __version__
from catgen.base.errors import KernelError, SpecError
from catgen.base.executor import open_executor
from catgen.hardware.arch import ARCHS
from catgen.hardware.chips import Chip, choose_chip, fitted_rates
from catgen.ir.axes import Sizes
from catgen.kernels import Plan, make_plan, plan_for
from catgen.kernels.variants import Variants
from catgen.runner import CompiledKernel
from catgen.spec import Schedule, Spec, as_spec, dump
from catgen.timing.profiles import checked_shape, timelines
from catgen.timing.record import Shape, checked_count, record_kernel
from catgen.tuning.journal import Journal
from catgen.verification import Report, verify

Progress = Callable[[str, int, int], None]  # the stage, and how many of its jobs are done, of how many


class Trial(NamedTuple):
    spec: Spec
    times_us: tuple[float, ...]  # predicted, for each shape

    @property
    def score(self) -> float:
        return statistics.geometric_mean(self.times_us)

    @property
    def summary(self) -> str:
        return make_plan(self.spec).summary


@dataclass(frozen=True)
class Tuned:
    chip: Chip
    shapes: tuple[Shape, ...]
    given: Trial
    winner: Trial
    rankings: Mapping[tuple[Shape, ...], Sequence[Trial]]  # of each search, by its shapes; the fastest first
    report: Report  # of the winner's verification
    legend: str  # of each trial's `summary`

    @property
    def spec(self) -> Spec:
        return self.winner.spec

    @property
    def gain(self) -> float:
        return self.given.score / self.winner.score


def simulate(text: str, problems: Sequence[Sizes], chip: Chip, catlass: Path | None) -> list[float]:
    """A job. Specs travel as their text, since a graph may be too deep to pickle."""
    with CompiledKernel(Spec(**tomllib.loads(text)), catlass) as kernel:
        runs = (timelines(record_kernel(kernel, sizes, chip), chip) for sizes in problems)
        return [sum(timeline.time_us for timeline in run) for run in runs]


def _verify(text: str, catlass: Path | None) -> Report:
    return verify(Spec(**tomllib.loads(text)), catlass=catlass)


@dataclass
class _Simulator:
    problems: Sequence[Sizes]
    chip: Chip
    catlass: Path | None
    executor: Executor
    journal: Journal
    progress: Progress

    def search(self, spec: Spec, candidates: int) -> tuple[Trial, list[Trial]]:
        """The spec as given, and every trial, the fastest first. The spec has one variant."""
        self.progress("estimating", 0, 1)
        plan = make_plan(spec)
        search, given = plan.search(self.problems, self.chip), spec.with_schedule(plan.pinned)
        # The spec as given and the plain defaults always run, so the winner is never slower than either.
        plain = _legal(plan, spec, [replace(search.untuned, shape=None)])
        defaults = [other.model_copy(update={"shape": spec.shape}) for other in plain]
        best = itertools.islice(_legal(plan, spec, search.ranked()), candidates)
        first = self.run("simulating", itertools.chain([given], defaults, best))
        leader = min(first, key=lambda trial: trial.score)
        second = self.run("refining", _legal(plan, spec, search.neighbours(leader.spec.schedule)))
        trials = {dump(trial.spec): trial for trial in first + second}
        return first[0], sorted(trials.values(), key=lambda trial: trial.score)

    def run(self, stage: str, specs: Iterable[Spec]) -> list[Trial]:
        by_text: dict[str, Spec] = {}
        jobs = {}
        for spec in specs:  # the first ones compile while the rest are still being ranked
            text = dump(spec)
            if text not in by_text and not self.journal.get(text):
                jobs[self.executor.submit(simulate, text, self.problems, self.chip, self.catlass)] = text
            by_text[text] = spec
        self.progress(stage, len(by_text) - len(jobs), len(by_text))
        for done, job in enumerate(as_completed(jobs), len(by_text) - len(jobs) + 1):
            self.journal.add(jobs[job], job.result())
            self.progress(stage, done, len(by_text))
        return [Trial(spec, tuple(self.journal.get(text) or ())) for text, spec in by_text.items()]


def tune(
    target: Spec | str | PathLike[str],
    shapes: Sequence[Shape | str] = (),
    *,
    chip: str | None = None,
    cores: int | None = None,
    count: int | None = None,
    candidates: int = 8,
    variants: bool = True,
    scheduler: str | None = None,
    jobs: int | None = None,
    journal: Path | None = None,
    catlass: Path | None = None,
    progress: Progress = lambda stage, done, total: None,
) -> Tuned:
    """Find the schedule with the least predicted time for each of `shapes`, and make each a variant of one spec.

    Without `variants`, find the one schedule with the least geometric mean over them.
    `candidates` is how many of the best estimates are simulated. Results are kept in, and taken from, the file
    `journal`. Raises KernelError if the winner fails its verification.
    """
    spec = as_spec(target)
    typical = [schedule.shape for schedule in spec.schedules]
    asked = tuple(dict.fromkeys(map(checked_shape, shapes or typical)))
    chosen, stack = choose_chip(ARCHS[spec.arch], chip, cores), checked_count(spec, count)
    catlass = catlass.resolve() if catlass else None
    problems = {shape: spec.signature.sizes(shape, stack) for shape in asked}
    has_variants = variants and (len(asked) > 1 or len(typical) > 1)
    merges = not has_variants and len(typical) > 1  # into one schedule, which owes nothing to any variant's keys
    only = replace(spec.common, shape=typical[0]) if merges else spec.schedule
    starts = _variant_starts(spec, problems) if has_variants else {asked: only}
    search = make_plan(spec).search(list(problems.values()), chosen)
    if has_variants:
        _with_variants(spec, search.untuned, starts.values())  # refuses too many, before any work
    given, rankings = {}, {}
    with open_executor(scheduler, jobs) as executor:
        for some, start in starts.items():
            kept = Journal(journal, (__version__, some, chosen, stack, catlass, fitted_rates(chosen.arch)))
            simulator = _Simulator([problems[shape] for shape in some], chosen, catlass, executor, kept, progress)
            given[some], rankings[some] = simulator.search(spec.with_schedule(start), candidates)
            if merges:
                (given[some],) = simulator.run("simulating", [spec])
        leaders = [ranking[0] for ranking in rankings.values()]
        schedules = [leader.spec.schedule for leader in leaders]
        winner = _with_variants(spec, search.untuned, schedules) if has_variants else leaders[0].spec
        winner = winner.model_copy(update={"count": count or spec.count})
        progress("verifying", 0, 1)
        report = executor.submit(_verify, dump(winner), catlass).result()
    if not report.ok:
        raise KernelError(report.findings)
    return Tuned(
        chosen, asked, _joined(spec, given.values()), _joined(winner, leaders), rankings, report, search.legend
    )


def _variant_starts(spec: Spec, problems: Mapping[Shape, Sizes]) -> dict[tuple[Shape, ...], Schedule]:
    """The search for each shape starts from the variant that serves it now."""
    now = Variants(spec)
    return {(shape,): replace(now.plans[now.pick(sizes)].pinned, shape=shape) for shape, sizes in problems.items()}


def _with_variants(spec: Spec, untuned: Schedule, tuned: Iterable[Schedule]) -> Spec:
    """Typical shapes that were not tuned keep their keys."""
    schedules = {schedule.shape: schedule for schedule in (*spec.schedules, *tuned) if schedule.shape}
    common = untuned.shared_with(schedules.values())
    return spec.with_schedule(common, tuple(schedule.as_variant_of(common) for schedule in schedules.values()))


def _joined(spec: Spec, trials: Iterable[Trial]) -> Trial:
    return Trial(spec, tuple(time for trial in trials for time in trial.times_us))


def _legal(given: Plan, spec: Spec, schedules: Iterable[Schedule]) -> Iterator[Spec]:
    for schedule in schedules:
        try:
            plan = plan_for(spec.program, schedule)
        except SpecError:
            continue
        if not spec.batch_invariant or plan.order_of_sums == given.order_of_sums:
            yield spec.with_schedule(plan.pinned)

"""Estimate every candidate, simulate the best, try the winner's neighbours, and verify it."""

import itertools
import statistics
import tomllib
from collections.abc import Callable, Iterable, Iterator, Sequence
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
from catgen.kernels import make_plan, plan_for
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
    trials: tuple[Trial, ...]  # the fastest first
    report: Report  # of the winner's verification
    legend: str  # of each trial's `summary`

    @property
    def spec(self) -> Spec:
        return self.trials[0].spec

    @property
    def gain(self) -> float:
        return self.given.score / self.trials[0].score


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
    scheduler: str | None = None,
    jobs: int | None = None,
    journal: Path | None = None,
    catlass: Path | None = None,
    progress: Progress = lambda stage, done, total: None,
) -> Tuned:
    """Find the one spec with the least geometric mean of predicted times over `shapes`.

    `candidates` is how many of the best estimates are simulated. Results are kept in, and taken from, the file
    `journal`. Raises KernelError if the winner fails its verification.
    """
    spec = as_spec(target)
    sizes = tuple(dict.fromkeys(map(checked_shape, shapes))) or (checked_shape(spec.shape),)
    chosen, stack = choose_chip(ARCHS[spec.arch], chip, cores), checked_count(spec, count)
    catlass = catlass.resolve() if catlass else None
    plan = make_plan(spec)
    problems = [plan.signature.sizes(shape, stack) for shape in sizes]
    search, given = plan.search(problems, chosen), spec.with_schedule(plan.pinned)
    kept = Journal(journal, (__version__, sizes, chosen, stack, catlass, fitted_rates(chosen.arch)))
    with open_executor(scheduler, jobs) as executor:
        simulator = _Simulator(problems, chosen, catlass, executor, kept, progress)
        progress("estimating", 0, 1)
        # The spec as given and the plain defaults always run, so the winner is never slower than either.
        plain = _legal(spec, [replace(search.untuned, shape=None)])
        defaults = [other.model_copy(update={"shape": spec.shape}) for other in plain]
        best = itertools.islice(_legal(spec, search.ranked()), candidates)
        first = simulator.run("simulating", itertools.chain([given], defaults, best))
        leader = min(first, key=lambda trial: trial.score)
        second = simulator.run("refining", _legal(spec, search.neighbours(leader.spec.schedule)))
        trials = sorted({dump(trial.spec): trial for trial in first + second}.values(), key=lambda trial: trial.score)
        progress("verifying", 0, 1)
        report = executor.submit(_verify, dump(trials[0].spec), catlass).result()
    if not report.ok:
        raise KernelError(report.findings)
    return Tuned(chosen, sizes, first[0], tuple(trials), report, search.legend)


def _legal(spec: Spec, schedules: Iterable[Schedule]) -> Iterator[Spec]:
    for schedule in schedules:
        try:
            yield spec.with_schedule(plan_for(spec.program, schedule).pinned)
        except SpecError:
            continue

"""Estimate every candidate, simulate the best, try the winner's neighbours, and verify it."""

import itertools
import statistics
import tomllib
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from catgen import __version__
from catgen.arch import ARCHS
from catgen.chips import Chip, choose_chip, fitted_rates
from catgen.errors import KernelError, SpecError
from catgen.executor import open_executor
from catgen.plan import make_plan
from catgen.plan.steps import Extent
from catgen.runner import CompiledKernel
from catgen.spec import Spec, as_spec, dump
from catgen.timing.profiles import checked_shape, timelines
from catgen.timing.record import Shape, checked_count, record_kernel
from catgen.tuning.candidates import legal, neighbours, pinned, ranked, untuned
from catgen.tuning.journal import Journal
from catgen.verification import Report, verify

Progress = Callable[[str, int, int], None]  # the stage, and how many of its jobs are done, of how many


class Trial(NamedTuple):
    spec: Spec
    times_us: tuple[float, ...]  # predicted, for each shape

    @property
    def score(self) -> float:
        return statistics.geometric_mean(self.times_us)


@dataclass(frozen=True)
class Tuned:
    chip: Chip
    shapes: tuple[Shape, ...]
    given: Trial
    trials: tuple[Trial, ...]  # the fastest first
    report: Report  # of the winner's verification

    @property
    def spec(self) -> Spec:
        return self.trials[0].spec

    @property
    def gain(self) -> float:
        return self.given.score / self.trials[0].score


def simulate(text: str, shapes: Sequence[Shape], chip: Chip, count: int, catlass: Path | None) -> list[float]:
    """A job. Specs travel as their text, since a graph may be too deep to pickle."""
    with CompiledKernel(Spec(**tomllib.loads(text)), catlass) as kernel:
        runs = (timelines(record_kernel(kernel, shape, chip, count), chip) for shape in shapes)
        return [sum(timeline.time_us for timeline in run) for run in runs]


def _verify(text: str, catlass: Path | None) -> Report:
    return verify(Spec(**tomllib.loads(text)), catlass=catlass)


@dataclass
class _Search:
    shapes: tuple[Shape, ...]
    chip: Chip
    count: int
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
                jobs[self.executor.submit(simulate, text, self.shapes, self.chip, self.count, self.catlass)] = text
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
    if spec.kernel.kind == "matmul_api":
        raise SpecError('kernel.kind: "matmul_api" chooses its own tiles, so there is nothing to tune; use "basic"')
    sizes = tuple(dict.fromkeys(map(checked_shape, shapes))) or (checked_shape(spec.shape),)
    extents = [Extent(*shape) for shape in sizes]
    chosen, stack = choose_chip(ARCHS[spec.arch], chip, cores), checked_count(spec, count)
    catlass = catlass.resolve() if catlass else None
    given = pinned(spec)
    kept = Journal(journal, (__version__, sizes, chosen, stack, catlass, fitted_rates(chosen.arch)))
    with open_executor(scheduler, jobs) as executor:
        search = _Search(sizes, chosen, stack, catlass, executor, kept, progress)
        progress("estimating", 0, 1)
        # The spec as given and the plain defaults always run, so the winner is never slower than either.
        plain = legal([untuned(spec).model_copy(update={"shape": None})])
        defaults = [other.model_copy(update={"shape": spec.shape}) for other in plain]
        best = itertools.islice(ranked(spec, extents, chosen, stack), candidates)
        first = search.run("simulating", itertools.chain([given], defaults, best))
        leader = min(first, key=lambda trial: trial.score)
        second = search.run("refining", neighbours(leader.spec, extents))
        trials = sorted({dump(trial.spec): trial for trial in first + second}.values(), key=lambda trial: trial.score)
        progress("verifying", 0, 1)
        report = executor.submit(_verify, dump(trials[0].spec), catlass).result()
    if not report.ok:
        raise KernelError(report.findings)
    return Tuned(chosen, sizes, first[0], tuple(trials), report)


def describe(spec: Spec) -> str:
    """The searched keys, in a line."""
    plan, mmad, kernel = make_plan(spec), spec.mmad, spec.kernel
    parts = [
        f"{plan.l1_tile}/{plan.l0_tile.k}",
        f"stages {mmad.l1_stages}/{mmad.l0_stages}/{mmad.l0c_stages}",
        "tail split" if kernel.tail_split else kernel.kind,
        f"swizzle {kernel.swizzle_offset}/{plan.swizzle_direction}",
        "staggered" * plan.main_loop.k_stagger,
        "UB path" * plan.ub_workspace,
        f"{kernel.workspace_stages} workspace stages" * bool(kernel.workspace_stages),
    ]
    return ", ".join(filter(None, parts))

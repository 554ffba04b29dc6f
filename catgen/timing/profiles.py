"""The profile of a spec, a project or a program."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from catgen.base.errors import InputError
from catgen.base.findings import Finding
from catgen.emulator import Executable, UserSources
from catgen.emulator.recording import Launch
from catgen.hardware.chips import Chip, choose_chip, fitted_rates
from catgen.ir.axes import Sizes
from catgen.ir.signature import shape_text
from catgen.kernels import Plan
from catgen.runner.kernel import CompiledKernel, Target
from catgen.spec import Spec, parse_shape
from catgen.timing.advice import advise
from catgen.timing.costs import Workload
from catgen.timing.record import Shape, checked_count, record_kernel, record_program
from catgen.timing.replay import Timeline, replay
from catgen.timing.summary import Summary


@dataclass(frozen=True)
class Profile:
    """Every time in it is a prediction."""

    subject: str
    chip: Chip
    headers: str
    launches: tuple[Summary, ...]
    spec: Spec | None = None
    plan: Plan | None = None  # of the variant that ran
    sizes: Sizes = field(default_factory=dict)
    errors: tuple[Finding, ...] = ()  # of the run that was timed

    @property
    def time_us(self) -> float:
        return sum(launch.time_us for launch in self.launches)

    @property
    def longest(self) -> Summary:
        return max(self.launches, key=lambda launch: launch.time_us)

    @cached_property
    def advice(self) -> tuple[str, ...]:
        return advise(self.longest, self.spec, self.plan, self.sizes)

    @property
    def title(self) -> str:
        return f"{self.subject} on {self.chip.name}, {self.chip.cores} of {self.chip.cube_cores} cube cores"

    def to_json(self) -> dict[str, Any]:
        """`time_us` covers all launches. The other figures at the top are those of the longest."""
        about = {"subject": self.subject, "chip": self.chip.name, "cores": self.chip.cores, "headers": self.headers}
        return {
            "predicted": True,
            **about,
            **self.longest.to_json(),
            "time_us": self.time_us,
            "advice": list(self.advice),
            "errors": [error.to_json() for error in self.errors],
            "launches": [launch.to_json() for launch in self.launches],
        }


def timelines(launches: Sequence[Launch], chip: Chip) -> list[Timeline]:
    return [replay(Workload(launch, chip), fitted_rates(chip.arch)) for launch in launches]


def checked_shape(shape: Shape | str | None) -> Shape:
    if shape is None:
        raise InputError(
            "a time needs a shape: give --shape MxNxK (MxN with no matmul, BxSqxSkv for attention), "
            "or a `shape` in the spec"
        )
    try:
        return parse_shape(shape)
    except ValueError as error:
        raise InputError(f"shape: {error}") from None


def profile(
    target: Target,
    shape: Shape | str | None = None,
    *,
    chip: str | None = None,
    cores: int | None = None,
    count: int | None = None,
    group_sizes: Sequence[int] | None = None,
    catlass: Path | None = None,
) -> Profile:
    """Predict the time of a spec, a spec's file or a project's folder.

    `count` is the number of batches or groups. Groups share M evenly, unless `group_sizes` gives the rows of each.
    """
    with CompiledKernel(target, catlass) as kernel:
        if group_sizes is not None:
            if not kernel.spec.program.groups:
                raise InputError(f"--group-sizes is for a grouped kernel, and {kernel.spec.name} is not one")
            if count not in (None, len(group_sizes)):
                raise InputError(f"--count is {count}, and --group-sizes has {len(group_sizes)} groups")
            count = len(group_sizes)
        count = count if count is not None else kernel.spec.count
        shape = checked_shape(shape or kernel.spec.schedule.shape)
        chosen = choose_chip(kernel.plan.arch, chip, cores)
        sizes = kernel.plan.signature.sizes(shape, checked_count(kernel.spec, count))
        launches = record_kernel(kernel, sizes, chosen, group_sizes)
    subject = f"{kernel.spec.name} at {shape_text(shape)}" + (f" (count {count})" if count else "")
    summaries = tuple(map(Summary, timelines(launches, chosen)))
    return Profile(
        subject, chosen, kernel.headers_used.description, summaries, kernel.spec, kernel.plan_at(sizes), sizes
    )


def profile_program(
    sources: UserSources,
    arguments: Sequence[str] = (),
    *,
    chip: str | None = None,
    cores: int | None = None,
    skip_data: bool = False,
) -> Profile:
    """Run a program's `main`, and predict the time of the kernels that it launches."""
    chosen, argv = choose_chip(sources.arch, chip, cores), [sources.files[0].stem, *arguments]
    with Executable(sources) as program:
        outcome = record_program(program, argv, chosen, skip_data)
    summaries = tuple(map(Summary, timelines(outcome.launches, chosen)))
    errors = tuple(finding for finding in outcome.findings if finding.severity == "error")
    return Profile(" ".join(argv), chosen, sources.headers.used_by(program.files).description, summaries, errors=errors)

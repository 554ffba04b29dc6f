"""Runs a kernel's cases and its samples, and judges each."""

import functools
import math
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import replace

from catgen.base.executor import open_executor
from catgen.base.findings import Finding, has_errors
from catgen.emulator import Outcome
from catgen.ir.case import Case
from catgen.ir.signature import shape_text
from catgen.oracle.inputs.attention import AttentionData
from catgen.oracle.inputs.data import SteeredData
from catgen.oracle.inputs.probes import Probe
from catgen.runner import CompiledKernel, memory
from catgen.verification.cases import choose_cases, is_quick
from catgen.verification.launches import Launch, ahead, is_stopped, judge, refused
from catgen.verification.report import CaseResult, UntakenSide

_LEAST_CHECKED = 0.25
_DRAWS = 8  # of a small case's data, whose few rows may all be masked by chance
_FEW_ELEMENTS = 1 << 12
_MOST_DRAWN_AHEAD = 1 << 25  # bytes that a case needs
_BOUNDARIES = "boundaries"
_BETWEEN = "between variants: "
Announce = Callable[[str], None]


@functools.cache
def _large_case(process: int) -> threading.Lock:
    """Of a sweep's threads, only one at a time counts on the memory that is free. A fork must not inherit it held."""
    return threading.Lock()


def run_trials(
    kernel: CompiledKernel, shapes: Sequence[Sequence[int]] | None, announce: Announce
) -> Iterator[CaseResult]:
    with open_executor(jobs=1) as helper:
        for result in _results(kernel, shapes, helper, announce):
            yield result
            if is_stopped(result.findings):
                return  # the other cases would only wait for the same end


def _results(
    kernel: CompiledKernel, shapes: Sequence[Sequence[int]] | None, helper: Executor, announce: Announce
) -> Iterator[CaseResult]:
    program, small = kernel.plan.program, kernel.plan.signature.nearest(kernel.plan.small_shape)
    rounds = _rounds(kernel, shapes)
    with _large_case(os.getpid()) if shapes else nullcontext():
        needs = {(prefix, case): _memory(view, case) for prefix, (view, cases) in rounds.items() for case in cases}
    steered = None if program.attention else SteeredData(program, Case("", small))
    data = steered or AttentionData(program)

    def draw(case: Case) -> Launch:
        return Launch(program, case.shape, data.arrays(case))

    for prefix, (view, cases) in rounds.items():
        early = [case if needs[prefix, case] <= _MOST_DRAWN_AHEAD else None for case in cases]
        drawn = ahead(helper, (draw(case).begun() if case else None for case in early))
        probes = _probes(steered, cases, helper) if steered and prefix != _BETWEEN else None
        for case in cases:
            announce(f"{prefix}{case.label}, {shape_text(case.shape)}")
            with _large_case(os.getpid()) if needs[prefix, case] > memory.SMALL else nullcontext():
                result = _run_case(view, case, next(drawn), draw)
            yield replace(result, label=prefix + result.label)
        if steered and probes:
            announce(prefix + _BOUNDARIES)
            yield replace(_run_probes(view, steered, cases, probes), label=prefix + _BOUNDARIES)
    if _BETWEEN in rounds:
        yield from _far_boundaries(kernel)
    yield _run_sample("host sample", kernel.run_sample, small, announce)
    if kernel.spec.library:
        yield _run_sample("operator library", kernel.run_caller, small, announce)


def _rounds(
    kernel: CompiledKernel, shapes: Sequence[Sequence[int]] | None
) -> dict[str, tuple[CompiledKernel, list[Case]]]:
    """By the start of their labels. A variant runs all of its own cases, even those that Launch gives to another."""
    if shapes or len(kernel.variants.plans) == 1:
        return {"": (kernel, choose_cases(kernel.plan, shapes))}
    rounds = {f"variant {at}: ": (view, choose_cases(view.plan, None)) for at, view in kernel.each_variant().items()}
    return rounds | {_BETWEEN: (kernel, [case for case in kernel.variants.boundaries() if is_quick(kernel.plan, case)])}


def _far_boundaries(kernel: CompiledKernel) -> Iterator[CaseResult]:
    """Where several extents must be large at once, only the host code is asked. The variants have all run by now."""
    for case in kernel.variants.boundaries():
        if not is_quick(kernel.plan, case):
            started, sizes = time.perf_counter(), kernel.plan.signature.sizes(case.shape, case.count)
            is_legal = not any(rule.fault(sizes) for rule in kernel.plan_at(sizes).rules)
            findings = (refused(case.shape),) if is_legal and not kernel.takes(sizes) else ()
            label = f"{_BETWEEN}{case.label}, host code only"
            yield CaseResult(label, case.shape, None, time.perf_counter() - started, findings)


def _memory(kernel: CompiledKernel, case: Case) -> int:
    sizes = kernel.plan.signature.sizes(case.shape, case.count)
    return memory.require_memory(kernel.plan_at(sizes), sizes, makes_inputs=True)


def _run_case(kernel: CompiledKernel, case: Case, launch: Launch | None, draw: Callable[[Case], Launch]) -> CaseResult:
    """`launch` is its first draw, if that has been made."""
    started = time.perf_counter()
    for seed in range(_DRAWS if math.prod(case.shape[:2]) <= _FEW_ELEMENTS else 1):
        launch = launch or draw(replace(case, seed=seed))
        findings, comparisons = judge(kernel, launch, padded=case.padded)
        launch = None
        if findings or case.large or all(comparison.checked >= _LEAST_CHECKED for comparison in comparisons):
            break
    for comparison in comparisons:
        if comparison.checked < _LEAST_CHECKED and not (case.large or case.may_be_undefined):
            subject = f"{comparison.output.name} at {shape_text(case.shape)}"
            message = f"{subject}: only {math.floor(100 * comparison.checked)}% of the elements could be compared"
            hint = (
                "for all the inputs that were tried, the rest is undefined, as log is below zero, "
                "overflows float32, or is lost in its rounding errors"
            )
            if (attention := kernel.plan.program.attention) and attention.mask:
                hint += (
                    ". Or the mask is too close to call in float32 for most of the keys that count; "
                    "+, -, *, // and % of integers are exact"
                )
            findings.append(Finding("mismatch", "error", message, hint=hint))
    worst = max((comparison.worst for comparison in comparisons), default=None)
    compared = min((comparison.checked for comparison in comparisons), default=None)
    return CaseResult(case.label, case.shape, worst, time.perf_counter() - started, tuple(findings), compared)


def _probes(data: SteeredData, cases: Sequence[Case], helper: Executor) -> Iterator[tuple[Probe, Launch]]:
    probes = data.probes([case.shape[1] for case in cases])
    return ahead(helper, ((probe, Launch(data.program, probe.shape, probe.arrays).begun()) for probe in probes))


def _run_probes(
    kernel: CompiledKernel, data: SteeredData, cases: Sequence[Case], probes: Iterator[tuple[Probe, Launch]]
) -> CaseResult:
    """One case of several launches, since each has its own scalars. It ends at the first that fails."""
    started, untaken, shape = time.perf_counter(), data.tracer.sides, (0,) * len(kernel.plan.program.axes)
    findings: list[Finding] = []
    worsts: list[float] = []
    for probe, launch in probes:
        found, comparisons = judge(kernel, launch, values=probe.describe)
        findings += found
        worsts += [comparison.worst for comparison in comparisons]
        if has_errors(found):
            shape, untaken = probe.shape, []
            break
        shape, untaken = max(shape, probe.shape), data.untaken(untaken, probe.arrays, probe.points)
    for case in cases:  # a side may be a matter of the place
        if untaken and data.space.has_rows and not case.large:
            untaken = data.untaken(untaken, data.arrays(case))
    sides = tuple(dict.fromkeys(UntakenSide(side.expression, side.condition) for side in untaken))
    seconds = time.perf_counter() - started
    return CaseResult(_BOUNDARIES, shape, max(worsts, default=None), seconds, tuple(findings), untaken=sides)


def _run_sample(
    label: str, run: Callable[[Sequence[int]], Outcome], shape: tuple[int, ...], announce: Announce
) -> CaseResult:
    announce(label)
    started = time.perf_counter()
    outcome = run(shape)
    # The checker points out every NaN that reaches the host. This sample's own check knows where a NaN is right.
    findings = tuple(finding for finding in outcome.findings if finding.kind != "mismatch")
    if not has_errors(findings) and (outcome.status or "Compare success." not in outcome.output):
        message = f"the {label} ended with status {outcome.status} at {shape_text(shape)}:\n{outcome.output[-800:]}"
        findings += (Finding("mismatch", "error", message.rstrip()),)
    return CaseResult(label, shape, None, time.perf_counter() - started, findings)

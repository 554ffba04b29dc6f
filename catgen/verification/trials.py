"""Runs a kernel's cases and its samples, and judges each."""

import functools
import math
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from catgen.base.findings import Finding, has_errors
from catgen.emulator import Outcome
from catgen.ir.case import Case
from catgen.ir.program import Program
from catgen.ir.signature import shape_text
from catgen.oracle.blocks import group_ends
from catgen.oracle.compare import Comparison
from catgen.oracle.evaluate import expected_blocks
from catgen.oracle.inputs.attention import AttentionData
from catgen.oracle.inputs.data import SteeredData
from catgen.oracle.inputs.probes import Describe
from catgen.runner import CompiledKernel, memory
from catgen.runner.kernel import LaunchRefused
from catgen.verification.cases import choose_cases, is_quick
from catgen.verification.report import CaseResult, UntakenSide

_LEAST_CHECKED = 0.25
_DRAWS = 8  # of a small case's data, whose few rows may all be masked by chance
_FEW_ELEMENTS = 1 << 12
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
    small = kernel.plan.signature.nearest(kernel.plan.small_shape)
    for result in _results(kernel, shapes, small, announce):
        yield result
        if _stopped(result.findings):
            return  # the other cases would only wait for the same end


def _results(
    kernel: CompiledKernel, shapes: Sequence[Sequence[int]] | None, small: tuple[int, ...], announce: Announce
) -> Iterator[CaseResult]:
    rounds = _rounds(kernel, shapes)
    with _large_case(os.getpid()) if shapes else nullcontext():
        needs = {(prefix, case): _memory(view, case) for prefix, (view, cases) in rounds.items() for case in cases}
    program = kernel.plan.program
    data = AttentionData(program) if program.attention else SteeredData(program, Case("", small))
    for prefix, (view, cases) in rounds.items():
        for case in cases:
            announce(f"{prefix}{case.label}, {shape_text(case.shape)}")
            with _large_case(os.getpid()) if needs[prefix, case] > memory.SMALL else nullcontext():
                result = _run_case(view, case, data)
            yield replace(result, label=prefix + result.label)
        if isinstance(data, SteeredData) and prefix != _BETWEEN:
            announce(prefix + _BOUNDARIES)
            yield replace(_run_probes(view, data, cases), label=prefix + _BOUNDARIES)
    if _BETWEEN in rounds:
        yield from _far_boundaries(kernel)
    samples = [("host sample", kernel.run_sample), ("operator library", kernel.run_caller)]
    for label, run in samples[: 1 + kernel.spec.library]:
        announce(label)
        yield _run_sample(label, run, small)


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
            findings = (_refused(case.shape),) if is_legal and not kernel.takes(sizes) else ()
            label = f"{_BETWEEN}{case.label}, host code only"
            yield CaseResult(label, case.shape, None, time.perf_counter() - started, findings)


def _refused(shape: Sequence[int]) -> Finding:
    return Finding("parameter", "error", f"Launch refuses its arguments at {shape_text(shape)}")


def _memory(kernel: CompiledKernel, case: Case) -> int:
    sizes = kernel.plan.signature.sizes(case.shape, case.count)
    return memory.require_memory(kernel.plan_at(sizes), sizes, makes_inputs=True)


def _run_case(kernel: CompiledKernel, case: Case, data: SteeredData | AttentionData) -> CaseResult:
    started = time.perf_counter()
    for seed in range(_DRAWS if math.prod(case.shape[:2]) <= _FEW_ELEMENTS else 1):
        findings, comparisons = _launch(kernel, case.shape, data.arrays(replace(case, seed=seed)), case.padded)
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


def _run_probes(kernel: CompiledKernel, data: SteeredData, cases: Sequence[Case]) -> CaseResult:
    """One case of several launches, since each has its own scalars. It ends at the first that fails."""
    started, untaken, shape = time.perf_counter(), data.tracer.sides, (0,) * len(kernel.plan.program.axes)
    findings: list[Finding] = []
    worsts: list[float] = []
    for probe in data.probes([case.shape[1] for case in cases]):
        found, comparisons = _launch(kernel, probe.shape, probe.arrays, values=probe.describe)
        findings += found
        worsts += [comparison.worst for comparison in comparisons]
        if has_errors(tuple(found)):
            shape, untaken = probe.shape, []
            break
        shape, untaken = max(shape, probe.shape), data.untaken(untaken, probe.arrays, probe.points)
    for case in cases:  # a side may be a matter of the place
        if untaken and data.space.has_rows and not case.large:
            untaken = data.untaken(untaken, data.arrays(case))
    sides = tuple(dict.fromkeys(UntakenSide(side.expression, side.condition) for side in untaken))
    seconds = time.perf_counter() - started
    return CaseResult(_BOUNDARIES, shape, max(worsts, default=None), seconds, tuple(findings), untaken=sides)


def _launch(
    kernel: CompiledKernel,
    shape: tuple[int, ...],
    arrays: Mapping[str, Any],
    padded: bool = False,
    values: Describe | None = None,
) -> tuple[list[Finding], list[Comparison]]:
    try:
        outcome = kernel.run(arrays, padded=padded)
    except LaunchRefused:
        return [_refused(shape)], []
    findings = list(outcome.findings)
    if not outcome.outputs and not has_errors(outcome.findings):
        findings.append(
            Finding("mismatch", "error", f"the run at {shape_text(shape)} ended with no outputs to compare")
        )
    if not outcome.outputs or _stopped(findings):
        return findings, []
    comparisons = _compare(kernel.plan.program, arrays, outcome.outputs)
    for comparison in comparisons:
        if mismatch := comparison.mismatch(kernel.plan.tile, group_ends(kernel.plan.program, arrays)):
            given = f", for {values(comparison.output, comparison.worst_place)}" if values else ""
            findings.append(
                Finding("mismatch", "error", f"{comparison.output.name} at {shape_text(shape)}: {mismatch}{given}")
            )
    return findings, comparisons


def _stopped(findings: Sequence[Finding]) -> bool:
    return any(finding.kind in ("crash", "deadlock", "unsupported") for finding in findings)


def _compare(program: Program, arrays: Mapping[str, Any], outputs: Mapping[str, Any]) -> list[Comparison]:
    comparisons = {output: Comparison(output, outputs[output.name]) for output in program.graph.unreduced.outputs}
    for output, index, expected in expected_blocks(program, arrays):
        comparisons[output].add(index, expected)
    return list(comparisons.values())


def _run_sample(label: str, run: Callable[[Sequence[int]], Outcome], shape: tuple[int, ...]) -> CaseResult:
    started = time.perf_counter()
    outcome = run(shape)
    # The checker points out every NaN that reaches the host. This sample's own check knows where a NaN is right.
    findings = tuple(finding for finding in outcome.findings if finding.kind != "mismatch")
    if not has_errors(findings) and (outcome.status or "Compare success." not in outcome.output):
        message = f"the {label} ended with status {outcome.status} at {shape_text(shape)}:\n{outcome.output[-800:]}"
        findings += (Finding("mismatch", "error", message.rstrip()),)
    return CaseResult(label, shape, None, time.perf_counter() - started, findings)

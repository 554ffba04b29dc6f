"""Runs a kernel's cases and its samples, and judges each."""

import functools
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from typing import Any

from catgen.emulator import Outcome
from catgen.findings import Finding, has_errors
from catgen.plan.steps import Extent
from catgen.reference.evaluate import expected_blocks
from catgen.runner import CompiledKernel, memory
from catgen.runner.kernel import LaunchRefused
from catgen.spec import Spec
from catgen.verification.cases import SMALL, Case, Shape, choose_cases, make_arrays
from catgen.verification.compare import Comparison
from catgen.verification.report import CaseResult

_LEAST_CHECKED = 0.25


@functools.cache
def _large_case(process: int) -> threading.Lock:
    """Of a sweep's threads, only one at a time counts on the memory that is free. A fork must not inherit it held."""
    return threading.Lock()


def run_trials(
    kernel: CompiledKernel, shapes: Sequence[Shape] | None, announce: Callable[[str], None]
) -> Iterator[CaseResult]:
    cases = choose_cases(kernel.plan, shapes)
    with _large_case(os.getpid()) if shapes else nullcontext():
        sizes = [memory.require_memory(kernel.plan, Extent(*c.shape), c.count, makes_inputs=True) for c in cases]
    for case, size in zip(cases, sizes, strict=True):
        announce(f"{case.label}, {_text(case.shape)}")
        with _large_case(os.getpid()) if size > memory.SMALL else nullcontext():
            result = _run_case(kernel, case)
        yield result
        if _stopped(result.findings):
            return  # the other cases would only wait for the same end
    samples = [("host sample", kernel.run_sample), ("operator library", kernel.run_caller)]
    for label, run in samples[: 1 + kernel.spec.library]:
        announce(label)
        yield _run_sample(label, run)


def _run_case(kernel: CompiledKernel, case: Case) -> CaseResult:
    started = time.perf_counter()
    arrays = make_arrays(kernel.spec, case)
    try:
        outcome = kernel.run(arrays, padded=case.padded)
    except LaunchRefused:
        outcome = Outcome(1, (Finding("parameter", "error", f"Launch refuses its arguments at {_text(case.shape)}"),))
    finished = outcome.outputs and not _stopped(outcome.findings)
    comparisons = _compare(kernel.spec, arrays, outcome.outputs) if finished else []
    findings = list(outcome.findings)
    for comparison in comparisons:
        subject = f"{comparison.output.name} at {_text(case.shape)}"
        if mismatch := comparison.mismatch(kernel.plan.l1_tile[:2], arrays.get("group_sizes")):
            findings.append(Finding("mismatch", "error", f"{subject}: {mismatch}"))
        if comparison.checked < _LEAST_CHECKED and not case.large:
            message = f"{subject}: only {comparison.checked:.0%} of the elements could be compared"
            hint = "elsewhere the expression overflows float32 or is undefined, as log is below zero"
            findings.append(Finding("mismatch", "warning", message, hint=hint))
    worst = max((comparison.worst for comparison in comparisons), default=None)
    return CaseResult(case.label, case.shape, worst, time.perf_counter() - started, tuple(findings))


def _stopped(findings: Sequence[Finding]) -> bool:
    return any(finding.kind in ("crash", "deadlock") for finding in findings)


def _compare(spec: Spec, arrays: Mapping[str, Any], outputs: Mapping[str, Any]) -> list[Comparison]:
    comparisons = {output: Comparison(output, outputs[output.name]) for output in spec.graph.outputs}
    for output, index, expected in expected_blocks(spec.graph, arrays, spec.mmad.hf32):
        comparisons[output].add(index, expected)
    return list(comparisons.values())


def _run_sample(label: str, run: Callable[[int, int, int], Outcome]) -> CaseResult:
    started = time.perf_counter()
    outcome = run(*SMALL)
    # The checker points out every NaN that reaches the host. This sample's own check knows where a NaN is right.
    findings = tuple(finding for finding in outcome.findings if finding.kind != "mismatch")
    if not has_errors(findings) and (outcome.status or "Compare success." not in outcome.output):
        message = f"the {label} ended with status {outcome.status} at {_text(SMALL)}:\n{outcome.output[-800:]}"
        findings += (Finding("mismatch", "error", message.rstrip()),)
    return CaseResult(label, SMALL, None, time.perf_counter() - started, findings)


def _text(shape: Shape) -> str:
    return "x".join(map(str, shape))

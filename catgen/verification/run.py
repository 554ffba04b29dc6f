"""One verification, from a spec or a project to its report."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path

from catgen.emulator import Outcome
from catgen.findings import Finding, has_errors
from catgen.reference import expected_outputs
from catgen.runner import CompiledKernel
from catgen.spec import Spec
from catgen.verification.cases import SMALL, Case, Shape, choose_cases, make_arrays
from catgen.verification.compare import compare
from catgen.verification.report import CaseResult, Report

_LEAST_CHECKED = 0.25


def verify(
    target: Spec | str | os.PathLike[str],
    shapes: Sequence[Shape] | None = None,
    *,
    catlass: Path | None = None,
    progress: Callable[[str], None] | None = None,
) -> Report:
    """Build, run, check and compare a spec, a spec file, or a project's folder with its C++ as it stands.

    Without `shapes`, as (M, N, K), the shapes are chosen from the kernel's tiles. `progress` is told each case's name.
    """
    kernel = CompiledKernel(target, catlass, sample=True)
    announce = progress or (lambda label: None)
    results = []
    with ThreadPoolExecutor(1) as background, kernel:
        for case in choose_cases(kernel.plan, shapes):
            announce(f"{case.label}, {_text(case.shape)}")
            results.append(run_case(kernel, case, background))
            if any(finding.kind in ("crash", "deadlock") for finding in results[-1].findings):
                break  # the other cases would only wait for the same end
        else:
            samples = [("host sample", kernel.run_sample), ("operator library", kernel.run_caller)]
            for label, run in samples[: 1 + kernel.spec.library]:
                announce(label)
                results.append(_run_sample(label, run))
    return Report(kernel.spec.name, kernel.headers.description, tuple(results))


def run_case(kernel: CompiledKernel, case: Case, background: Executor) -> CaseResult:
    started, spec = time.perf_counter(), kernel.spec
    arrays = make_arrays(spec, case)
    # The kernel compiles and runs in another process meanwhile.
    running = background.submit(kernel.run, arrays, padding=case.padding)
    expected = expected_outputs(spec.graph, arrays, bool(spec.mmad.hf32))
    outcome = running.result()

    findings, worst = list(outcome.findings), None
    if outcome.outputs:
        tile = kernel.plan.l1_tile.m, kernel.plan.l1_tile.n
        for output in spec.graph.outputs:
            name = output.name
            result = compare(output, outcome.outputs[name], expected[name], tile, arrays.get("group_sizes"))
            worst = max(worst or 0.0, result.worst)
            subject = f"{name} at {_text(case.shape)}"
            if result.mismatch:
                findings.append(Finding("mismatch", "error", f"{subject}: {result.mismatch}"))
            if result.checked < _LEAST_CHECKED and not case.large:
                message = f"{subject}: only {result.checked:.0%} of the elements could be compared"
                hint = "elsewhere the expression overflows float32 or is undefined, as log is below zero"
                findings.append(Finding("mismatch", "warning", message, hint=hint))
    return CaseResult(case.label, case.shape, worst, time.perf_counter() - started, tuple(findings))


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

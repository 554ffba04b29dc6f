"""One launch of a kernel: its inputs and its reference, which can be made ahead of time, and its judgement."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from itertools import chain, islice
from typing import Self, TypeVar

from catgen.base.findings import Finding, has_errors
from catgen.ir.program import Program
from catgen.ir.signature import shape_text
from catgen.oracle.blocks import Arrays, group_ends
from catgen.oracle.compare import Comparison
from catgen.oracle.evaluate import expected_blocks
from catgen.oracle.inputs.probes import Describe
from catgen.runner import CompiledKernel
from catgen.runner.kernel import LaunchRefused

_LOOK_AHEAD = 8  # launches
_HELD_BLOCKS = 128  # of a reference; one usually takes a quarter of a MiB
_Item = TypeVar("_Item")


class Launch:
    def __init__(self, program: Program, shape: tuple[int, ...], arrays: Arrays) -> None:
        self.shape, self.arrays = shape, arrays
        self.expected = expected_blocks(program, arrays)  # computed as they are compared

    def begun(self) -> Self:
        """With the first blocks of its reference computed now, which for most cases is all."""
        self.expected = chain(list(islice(self.expected, _HELD_BLOCKS)), self.expected)
        return self


def ahead(helper: Executor, items: Iterator[_Item]) -> Iterator[_Item]:
    """The same items, which a helper of one thread starts to make at once, while the kernel compiles or runs."""
    pending = deque(helper.submit(list, islice(items, 1)) for _ in range(_LOOK_AHEAD))

    def taken() -> Iterator[_Item]:
        while item := pending.popleft().result():
            pending.append(helper.submit(list, islice(items, 1)))
            yield item.pop()

    return taken()


def judge(
    kernel: CompiledKernel, launch: Launch, *, padded: bool = False, values: Describe | None = None
) -> tuple[list[Finding], list[Comparison]]:
    program, where = kernel.plan.program, shape_text(launch.shape)
    try:
        outcome = kernel.run(launch.arrays, padded=padded)
    except LaunchRefused:
        return [refused(launch.shape)], []
    findings = list(outcome.findings)
    if not outcome.outputs and not has_errors(findings):
        findings.append(Finding("mismatch", "error", f"the run at {where} ended with no outputs to compare"))
    if not outcome.outputs or is_stopped(findings):
        return findings, []
    comparisons = {
        output: Comparison(output, outcome.outputs[output.name]) for output in program.graph.unreduced.outputs
    }
    for output, index, expected in launch.expected:
        comparisons[output].add(index, expected)
    for output, comparison in comparisons.items():
        if mismatch := comparison.mismatch(kernel.plan.tile, group_ends(program, launch.arrays)):
            given = f", for {values(output, comparison.worst_place)}" if values else ""
            findings.append(Finding("mismatch", "error", f"{output.name} at {where}: {mismatch}{given}"))
    return findings, list(comparisons.values())


def refused(shape: Sequence[int]) -> Finding:
    return Finding("parameter", "error", f"Launch refuses its arguments at {shape_text(shape)}")


def is_stopped(findings: Sequence[Finding]) -> bool:
    return any(finding.kind in ("crash", "deadlock", "unsupported") for finding in findings)

"""One launch of a kernel: its inputs and its reference, which can be made ahead of time, and its judgement."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from itertools import islice
from typing import NamedTuple, TypeVar

from catgen.base.findings import Finding, has_errors
from catgen.ir.program import Program
from catgen.ir.signature import Signature, shape_text
from catgen.ir.tensors import Tensor
from catgen.oracle.blocks import Arrays, Index, group_ends
from catgen.oracle.bounds import Bounded
from catgen.oracle.compare import Comparison
from catgen.oracle.evaluate import expected_blocks
from catgen.oracle.inputs.probes import Describe
from catgen.runner import CompiledKernel
from catgen.runner.kernel import LaunchRefused

_LOOK_AHEAD = 8  # launches
_MOST_HELD = 1 << 21  # elements of a reference that is held whole, at 16 bytes each
_Item = TypeVar("_Item")


class Launch(NamedTuple):
    shape: tuple[int, ...]
    arrays: Arrays
    expected: Iterable[tuple[Tensor, Index, Bounded]]


def prepared(program: Program, shape: tuple[int, ...], count: int, arrays: Arrays) -> Launch:
    """A small reference is computed now, and a large one block by block as it is compared."""
    sizes, expected = Signature(program).sizes(shape, count), expected_blocks(program, arrays)
    elements = sum(math.prod(output.array_shape(sizes)) for output in program.graph.unreduced.outputs)
    return Launch(shape, arrays, list(expected) if elements <= _MOST_HELD else expected)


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

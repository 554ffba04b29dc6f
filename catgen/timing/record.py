"""Runs a kernel or a program for its instruction records."""

from collections.abc import Sequence

from catgen.base.errors import InputError, KernelError
from catgen.emulator import Executable, Outcome, Timed
from catgen.emulator.recording import Launch
from catgen.hardware.chips import Chip
from catgen.ir.axes import Sizes
from catgen.runner import CompiledKernel
from catgen.runner.arrays import blank_fields
from catgen.spec import Spec

Shape = tuple[int, ...]


def checked_count(spec: Spec, count: int | None) -> int:
    """The number of batches or groups, which only those kinds have and must be given. Inputs that wrap may take one."""
    axis, count = spec.program.stack, spec.count if count is None else count
    if axis and (count is None or count < 1):
        raise InputError(
            f"{spec.name} is a {spec.kernel.kind} kernel: give the number of {axis} with --count, "
            "or a `count` in the spec"
        )
    if not axis and count is not None and (not spec.program.wraps or count < 1):
        raise InputError(f"--count is the number of batches or groups, and {spec.name} has neither")
    return count or 1


def record_kernel(
    kernel: CompiledKernel, sizes: Sizes, chip: Chip, group_sizes: Sequence[int] | None = None
) -> tuple[Launch, ...]:
    """No generated kernel branches on what it computes, so all data is skipped."""
    fields = blank_fields(kernel.plan.signature, sizes, group_sizes)
    return kernel.record(fields, Timed(chip.name, chip.cores, True)).launches


def record_program(program: Executable, argv: Sequence[str], chip: Chip, skip_data: bool) -> Outcome:
    outcome = program.run_main(argv, strict=False, timed=Timed(chip.name, chip.cores, skip_data))
    if skip_data and outcome.counters.get("scalar_reads_of_results"):
        return record_program(program, argv, chip, False)  # its control flow may depend on them
    if outcome.is_cut_short:  # otherwise every kernel ran to its end, and can be timed
        raise KernelError(outcome.findings)
    # Without data, a program's own comparison fails.
    if (outcome.status and not skip_data) or not outcome.launches:
        ending = f"ended with status {outcome.status}" + ("" if outcome.launches else " and launched no kernel")
        raise InputError(f"the program {ending}\n{outcome.output[-2000:]}".strip())
    return outcome

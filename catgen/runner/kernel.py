"""A compiled kernel: one build that serves every shape."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

from catgen.base.errors import InputError, KernelError
from catgen.base.findings import has_errors
from catgen.emulator import Argument, Outcome, Program, Scratch, Sources, Timed, catlass_headers, warm_up
from catgen.hardware.arch import ARCHS
from catgen.ir.axes import Sizes
from catgen.kernels import Plan
from catgen.kernels.variants import Variants
from catgen.project import generate, open_project, require_evg
from catgen.spec import Spec, load
from catgen.targets.project import render_harness, variant_file

Checkout = str | PathLike[str] | None
Target = Spec | str | PathLike[str]
_NO_WORKSPACE = 1  # a status of templates/harness.cpp.j2
_HOST_ONLY = -2  # what it takes in place of a variant's number


class LaunchRefused(InputError):
    """The kernel's own host code has refused a call."""


class CompiledKernel:
    """Call it with the arrays by name. It returns the outputs by name, as torch tensors if its first matrix is one."""

    def __init__(self, target: Target, catlass: Checkout = None, *, sample: bool = False) -> None:
        """Starts to build a spec, a spec's file, or a project's C++ as it stands on disk, and returns at once."""
        project = None if isinstance(target, Spec) or not Path(target).is_dir() else Path(target)
        self.spec = spec = target if isinstance(target, Spec) else open_project(project) if project else load(target)
        self.headers = catlass_headers(Path(catlass) if catlass else None)
        require_evg(self.headers.include_dirs[0])
        warm_up(ARCHS[spec.arch], self.headers, lines=project is not None)
        self.variants = Variants(spec)
        self.plan = self.variants.plans[0]
        self._forced: int | None = None  # the variant that serves every shape
        self._scratch = Scratch()
        self.folder = (project or generate(spec, self._scratch.path / spec.name)).resolve()
        sources = Sources(
            files=(self.folder / f"{spec.name}.{'cpp' if sample else 'hpp'}",),
            arch=self.plan.arch,
            headers=self.headers,
            include_dirs=(self.folder,),
            text=render_harness(self.variants),
            is_generated=project is None,
        )
        self._sources, self._program = sources, Program(sources)
        self._caller: Program | None = None  # the operator library and its caller, as one program
        if sample and spec.library:
            files = (self.folder / f"{spec.name}_op.cpp", self.folder / f"{spec.name}_caller.cpp")
            self._caller = Program(replace(sources, files=files, text=""))
        self.headers_used = self.headers.used_by(self._program.files)

    def wait(self) -> None:
        """Returns when the build is done. Raises CompileError."""
        self._program.wait()

    def plan_at(self, sizes: Sizes) -> Plan:
        return self.variants.plans[self.variants.pick(sizes)] if self._forced is None else self.plan

    def each_variant(self) -> dict[int, Self]:
        """Views of this build, by the variants that have code of their own. Each runs its variant on every shape."""
        views = {}
        for number, plan in enumerate(self.variants.plans):
            if number == 0 or (self.folder / variant_file(self.spec.name, number)).exists():
                views[number] = view = copy.copy(self)
                view.plan, view._forced = plan, number
        return views

    def run(
        self, arrays: Mapping[str, object], *, trace: bool = False, padded: bool = False, check: bool = True
    ) -> Outcome:
        """Runs under the strict checker, and leaves it to the caller to look at the findings."""
        from catgen.runner.arrays import Call, packed  # NumPy loads while the kernel compiles
        from catgen.runner.memory import require_memory
        from catgen.runner.padding import Padded

        call = Call(self.plan.signature, arrays)
        if not call.all_rows:
            return Outcome(0, (), outputs=call.outputs_of_no_rows())
        require_memory(self.plan_at(call.sizes), call.sizes)
        fields = call.fields()
        padding = Padded(self.plan.signature.arguments, fields) if padded else None
        outcome = self._program.call(
            self._call(padding.fields if padding else packed(fields)), check=check, trace=trace
        )
        outcome = padding.judged(outcome) if padding else outcome
        return self._launched(replace(outcome, outputs=call.with_all_rows(outcome.outputs)))

    def launch(self, /, **fields: Any) -> None:
        """Takes the fields of the kernel's Arguments, and for each address a flat array with the device's bytes.

        Outputs change in place. It runs under the checker, and raises KernelError.
        """
        from catgen.runner.memory import require_memory
        from catgen.runner.raw import RawCall

        call = RawCall(self.plan.signature, fields)
        require_memory(self.plan_at(call.numbers), call.numbers)
        outcome = self._launched(self._program.call(self._call(call.fields)))
        if has_errors(outcome.findings):
            raise KernelError(outcome.findings)
        call.store(outcome.outputs)

    def record(self, fields: Mapping[str, Argument], timed: Timed) -> Outcome:
        """Runs for the timing model. Raises KernelError on an error finding."""
        numbers = {name: value for name, value in fields.items() if isinstance(value, int)}
        self.plan_at(numbers).check(numbers)
        outcome = self._program.call(self._call(fields), strict=False, timed=timed)
        if has_errors(outcome.findings):
            raise KernelError(outcome.findings)
        return self._launched(outcome)

    def takes(self, sizes: Sizes) -> bool:
        """Whether the host code of a project with variants accepts dense arrays of these sizes. No kernel runs."""
        from catgen.runner.arrays import unread_fields

        outcome = self._program.call([*unread_fields(self.plan.signature, sizes).values(), _HOST_ONLY])
        return not outcome.status and not has_errors(outcome.findings)

    def _call(self, fields: Mapping[str, Argument]) -> list[Argument]:
        return [*fields.values(), -1 if self._forced is None else self._forced]

    def _launched(self, outcome: Outcome) -> Outcome:
        if outcome.status == _NO_WORKSPACE and not has_errors(outcome.findings):
            raise InputError(f"{self.spec.name} did not run: its workspace cannot be allocated")
        if outcome.status != 0 and not has_errors(outcome.findings):
            raise LaunchRefused(f"{self.spec.name} did not run: Launch refuses its arguments")
        return outcome

    def run_sample(self, shape: Sequence[int]) -> Outcome:
        """Runs the host sample's own main."""
        return self._program.run_main([self.spec.name, *map(str, shape)])

    def run_caller(self, shape: Sequence[int]) -> Outcome:
        """Runs the main of the operator library's caller."""
        assert self._caller
        return self._caller.run_main([f"{self.spec.name}_caller", *map(str, shape)])

    def check_language(self) -> str:
        """Holds a project's folder to the language's rules. Raises CompileError, or says why it checked nothing."""
        sources, name = self._sources, self.spec.name
        if sources.is_generated:
            return ""
        from catgen.emulator import UserSources, check_language

        files = tuple(self.folder / f"{name}{part}.cpp" for part in (("", "_op") if self.spec.library else ("",)))
        return check_language(UserSources(files, sources.arch, sources.headers, sources.include_dirs))

    def __call__(self, /, **arrays: object) -> dict[str, Any]:
        from catgen.runner.tensors import as_tensor, is_tensor

        outcome = self.run(arrays)
        if has_errors(outcome.findings):
            raise KernelError(outcome.findings)
        first = arrays[next(tensor.name for tensor in self.plan.signature.given if tensor.is_matrix)]
        return {name: as_tensor(array) if is_tensor(first) else array for name, array in outcome.outputs.items()}

    def close(self) -> None:
        self._program.close()
        if self._caller:
            self._caller.close()
        self._scratch.remove()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def compile(target: Target, *, catlass: Checkout = None) -> CompiledKernel:
    """Build a spec, a spec's file or a project's folder for the emulator."""
    kernel = CompiledKernel(target, catlass)
    kernel.wait()
    return kernel

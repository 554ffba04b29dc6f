"""A compiled kernel: one build that serves every shape."""

import shutil
import tempfile
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

from catgen.arch import ARCHS
from catgen.emit.project import render_harness
from catgen.emulator import Outcome, Program, Sources, Timed, catlass_headers, warm_up
from catgen.errors import InputError, KernelError
from catgen.findings import has_errors
from catgen.plan import make_plan
from catgen.project import generate, open_project, require_evg
from catgen.runner.arrays import Argument, launch_arguments
from catgen.runner.tensors import as_tensor, is_tensor
from catgen.spec import Spec, load

Checkout = str | PathLike[str] | None


class CompiledKernel:
    """Call it with the operands and inputs by name. It returns the outputs by name, as torch tensors if `a` is one."""

    def __init__(self, spec: Spec, folder: Path, catlass: Checkout, sample: bool) -> None:
        self.spec = spec
        self.plan = make_plan(spec)
        self.folder = folder.resolve()
        self.headers = catlass_headers(Path(catlass) if catlass else None)
        require_evg(self.headers.include_dirs[0])
        sources = Sources(
            files=(self.folder / f"{spec.name}.{'cpp' if sample else 'hpp'}",),
            arch=self.plan.arch,
            headers=self.headers,
            include_dirs=(self.folder,),
            text=render_harness(spec),
        )
        self._program = Program(sources)
        self._finalizers: list[Callable[[], object]] = [weakref.finalize(self, self._program.close)]

    @classmethod
    def from_spec(cls, spec: Spec, catlass: Checkout = None, *, sample: bool = True) -> Self:
        """Starts the build and returns at once. Without the `sample`, the build is quicker."""
        warm_up(ARCHS[spec.arch], catlass_headers(Path(catlass) if catlass else None))
        scratch = Path(tempfile.mkdtemp(prefix="catgen-"))
        try:
            kernel = cls(spec, generate(spec, scratch / spec.name), catlass, sample)
        except BaseException:
            shutil.rmtree(scratch)
            raise
        kernel._finalizers.append(weakref.finalize(kernel, shutil.rmtree, scratch, ignore_errors=True))
        return kernel

    @classmethod
    def from_project(cls, directory: str | PathLike[str], catlass: Checkout = None, *, sample: bool = True) -> Self:
        """Builds a project's C++ as it stands on disk, edits included."""
        return cls(open_project(directory), Path(directory), catlass, sample)

    def wait(self) -> None:
        """Returns when the build is done. Raises CompileError."""
        self._program.wait()

    def run(
        self, arrays: Mapping[str, object], *, trace: bool = False, padding: int = 0, check: bool = True
    ) -> Outcome:
        """Runs under the strict checker, and leaves it to the caller to look at the findings."""
        arguments = launch_arguments(self.spec, arrays, padding)
        return self._launched(self._program.call(arguments, check=check, trace=trace))

    def record(self, arguments: Sequence[Argument], timed: Timed) -> Outcome:
        """Runs for the timing model. Raises KernelError on an error finding."""
        outcome = self._program.call(arguments, strict=False, timed=timed)
        if has_errors(outcome.findings):
            raise KernelError(outcome.findings)
        return self._launched(outcome)

    def _launched(self, outcome: Outcome) -> Outcome:
        if outcome.status != 0 and not has_errors(outcome.findings):
            cause = "its workspace cannot be allocated" if outcome.status == 1 else "Launch refuses its arguments"
            raise InputError(f"{self.spec.name} did not run: {cause}")
        return outcome

    def run_sample(self, m: int, n: int, k: int) -> Outcome:
        """Runs the host sample's own main."""
        return self._program.run_main([self.spec.name, str(m), str(n), str(k)], strict=True, capture=True)

    def run_caller(self, m: int, n: int, k: int) -> Outcome:
        """Builds the operator library and its caller as one program, and runs that."""
        name = self.spec.name
        files = (self.folder / f"{name}_op.cpp", self.folder / f"{name}_caller.cpp")
        with Program(replace(self._program.sources, files=files, text="")) as program:
            return program.run_main([f"{name}_caller", str(m), str(n), str(k)], strict=True, capture=True)

    def __call__(self, /, **arrays: object) -> dict[str, Any]:
        outcome = self.run(arrays)
        if has_errors(outcome.findings):
            raise KernelError(outcome.findings)
        return {name: as_tensor(array) if is_tensor(arrays["a"]) else array for name, array in outcome.outputs.items()}

    def close(self) -> None:
        for finalizer in self._finalizers:
            finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def compile(target: Spec | str | PathLike[str], *, catlass: Checkout = None) -> CompiledKernel:
    """Build a spec, a spec's file or a project's folder for the emulator."""
    if not isinstance(target, Spec) and Path(target).is_dir():
        kernel = CompiledKernel.from_project(target, catlass, sample=False)
    else:
        kernel = CompiledKernel.from_spec(target if isinstance(target, Spec) else load(target), catlass, sample=False)
    kernel.wait()
    return kernel

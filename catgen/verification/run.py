"""One verification, from a spec or a project to its report."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from catgen.errors import InputError
from catgen.runner import CompiledKernel
from catgen.spec import Spec, checked_shape
from catgen.verification.report import Report


def verify(
    target: Spec | str | os.PathLike[str],
    shapes: Iterable[tuple[int, int, int]] | None = None,
    *,
    catlass: Path | None = None,
    progress: Callable[[str], None] | None = None,
) -> Report:
    """Build, run, check and compare a spec, a spec file, or a project's folder with its C++ as it stands.

    Without `shapes`, as (M, N, K), the shapes are chosen from the kernel's tiles. `progress` is told each case's name.
    """
    if shapes is not None and (isinstance(shapes, str) or not isinstance(shapes, Iterable)):
        raise InputError(f"shapes is a list, such as [(256, 512, 1024)], not {shapes!r:.60}")
    asked = [] if shapes is None else [checked_shape(shape) for shape in shapes]
    with CompiledKernel(target, catlass, sample=True) as kernel:
        from catgen.verification.trials import run_trials  # NumPy loads while the kernel compiles

        results = tuple(run_trials(kernel, asked, progress or (lambda label: None)))
    return Report(kernel.spec.name, kernel.headers.description, results)

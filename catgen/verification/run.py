"""One verification, from a spec or a project to its report."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from catgen.runner import CompiledKernel
from catgen.spec import Spec
from catgen.verification.report import Report


def verify(
    target: Spec | str | os.PathLike[str],
    shapes: Sequence[Sequence[int]] | None = None,
    *,
    catlass: Path | None = None,
    progress: Callable[[str], None] | None = None,
) -> Report:
    """Build, run, check and compare a spec, a spec file, or a project's folder with its C++ as it stands.

    Without `shapes`, they are chosen from the kernel's tiles. `progress` is told each case's name.
    """
    with CompiledKernel(target, catlass, sample=True) as kernel, ThreadPoolExecutor(1) as beside:
        language = beside.submit(kernel.check_language)
        from catgen.verification.trials import run_trials  # NumPy loads while the kernel compiles

        asked = None if shapes is None else list(shapes)
        results = tuple(run_trials(kernel, asked, progress or (lambda label: None)))
        unchecked = language.result() if all(case.ok for case in results) else ""
    headers = kernel.headers_used
    return Report(kernel.spec.name, headers.description, results, headers.stand_ins, unchecked)

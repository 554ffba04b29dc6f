"""The files of a project, as text."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import Any

from catgen.hardware.arch import Arch
from catgen.ir.printer import formulas
from catgen.kernels import Code, Plan
from catgen.kernels.variants import Variants
from catgen.resources import TEMPLATES
from catgen.spec import Spec, dump
from catgen.spec.names import operator_name
from catgen.targets.sample import sample_context
from catgen.targets.templates import render

SPEC_FILE = "spec.toml"


def render_project(spec: Spec) -> dict[str, str]:
    """Each file's path inside the project, and its text."""
    name, variants = spec.name, Variants(spec)
    plan, codes = variants.plans[0], [plan.code() for plan in variants.plans]
    context = _common(plan) | sample_context(plan)
    context |= {
        "cores": codes[0].cores if all(code.cores == codes[0].cores for code in codes) else "mix",
        "uses_tiler": any(code.needs_tiler for code in codes),
        "is_upstream": any(plan.upstream for plan in variants.plans),
        "library": spec.library,
        "operator": operator_name(name),
        "formulas": formulas(plan.program.written),
        "build_command": build_command(name, plan.arch),
    }
    templates = {f"{name}.cpp": "sample.cpp.j2", "CMakeLists.txt": "CMakeLists.txt.j2", "README.md": "README.md.j2"}
    if spec.library:
        templates |= {f"{name}_{part}": f"{part}.j2" for part in ("op.h", "op.cpp", "caller.cpp")}
    files = _kernel_headers(variants, codes) | {file: render(template, context) for file, template in templates.items()}
    return files | {SPEC_FILE: dump(spec)} | carried_headers(files.values())


def render_kernel(spec: Spec) -> dict[str, str]:
    """Those of a project's files that make up its kernel."""
    variants = Variants(spec)
    headers = _kernel_headers(variants, [plan.code() for plan in variants.plans])
    return headers | carried_headers(headers.values())


def render_harness(variants: Variants) -> str:
    """The function through which the emulator calls a project's Launch. It is no part of the project."""
    return render("harness.cpp.j2", _common(variants.plans[0]) | {"variants": variants})


def variant_file(name: str, number: int) -> str:
    """A variant whose code is that of an earlier one has none."""
    return f"{name}_variant{number}.hpp"


def _kernel_headers(variants: Variants, codes: Sequence[Code]) -> dict[str, str]:
    def header(number: int, variant: int | None) -> str:
        context = _common(variants.plans[number]) | codes[number].context
        namespace = context["namespace"] + ("" if variant is None else f"::Variant{variant}")
        return render(codes[number].template, context | {"variant": variant, "namespace": namespace})

    name = variants.signature.program.name
    if len(codes) == 1:
        return {f"{name}.hpp": header(0, None)}
    texts = [header(number, 0) for number in range(len(codes))]
    serving = [texts.index(text) for text in texts]
    context = _common(variants.plans[0]) | {"variants": variants, "serving": serving}
    return {
        f"{name}.hpp": render("variants.hpp.j2", context),
        f"{name}_arguments.hpp": render("arguments.hpp.j2", context),
        **{variant_file(name, number): header(number, number) for number in serving},
    }


def build_command(name: str, arch: Arch) -> str:
    return f"bash scripts/build.sh {name} -DCATLASS_ARCH={arch.number}"


def _common(plan: Plan) -> dict[str, Any]:
    program = plan.program
    return {
        "plan": plan,
        "program": program,
        "schedule": plan.schedule,
        "signature": plan.signature,
        "arch": plan.arch,
        "name": program.name,
        "namespace": f"catgen_{program.name}",
        "count": program.stack.name if program.stack else "",
    }


def carried_headers(texts: Iterable[str]) -> dict[str, str]:
    """catgen's own headers that the texts include, directly or through each other."""
    headers: dict[str, str] = {}
    pending = [(PurePosixPath(), text) for text in texts]
    while pending:
        folder, text = pending.pop()
        for include in re.findall(r'^#include "(.+)"', text, re.MULTILINE):
            for path in (PurePosixPath(posixpath.normpath(folder / include)), PurePosixPath(include)):
                if str(path) not in headers and (source := TEMPLATES / "device" / path).is_file():
                    headers[str(path)] = source.read_text(encoding="utf-8")
                    pending.append((path.parent, headers[str(path)]))
    return dict(sorted(headers.items()))

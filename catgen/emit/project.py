"""The files of a project, as text."""

import math
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from catgen.arch import Arch
from catgen.emit.epilogue import EpilogueCode, epilogue_code, golden_code
from catgen.emit.parameters import operands, parameters
from catgen.emit.templates import render
from catgen.graph.domains import input_range
from catgen.graph.ir import Tensor
from catgen.graph.printer import formulas
from catgen.plan import Plan
from catgen.plan.epilogue import EpiloguePlan
from catgen.plan.limits import limits
from catgen.plan.signature import COUNT_FIELDS, signature
from catgen.resources import TEMPLATES
from catgen.spec import Spec, dump

SPEC_FILE = "spec.toml"
_SAMPLE_K = 1024  # the K at which the sample's inputs have their best range


class _Grid(NamedTuple):
    """The values that the sample fills A and B with."""

    largest: int
    step: float


def render_project(plan: Plan) -> dict[str, str]:
    """Each file's path inside the project, and its text."""
    name = plan.spec.name
    epilogue = epilogue_code(plan.epilogue) if isinstance(plan.epilogue, EpiloguePlan) else None
    context = _common(plan.spec) | _kernel(plan, epilogue) | _sample(plan.spec)
    templates = {
        f"{name}.hpp": "matmul_api.hpp.j2" if plan.spec.kernel.kind == "matmul_api" else "kernel.hpp.j2",
        f"{name}.cpp": "sample.cpp.j2",
        "CMakeLists.txt": "CMakeLists.txt.j2",
        "README.md": "README.md.j2",
    }
    if plan.spec.library:
        templates |= {f"{name}_{part}": f"{part}.j2" for part in ("op.h", "op.cpp", "caller.cpp")}
    files = {file: render(template, context) for file, template in templates.items()}
    return files | {SPEC_FILE: dump(plan.spec)} | _carried_headers(files.values())


def render_harness(spec: Spec) -> str:
    """The function through which the emulator calls a project's Launch. It is no part of the project."""
    return render("harness.cpp.j2", _common(spec))


def build_command(name: str, arch: Arch) -> str:
    return f"bash scripts/build.sh {name} -DCATLASS_ARCH={arch.number}"


def _carried_headers(texts: Iterable[str]) -> dict[str, str]:
    """catgen's own headers that the texts include, directly or through each other."""
    headers: dict[str, str] = {}
    pending = [(PurePosixPath(), text) for text in texts]
    while pending:
        folder, text = pending.pop()
        for include in re.findall(r'^#include "(.+)"', text, re.MULTILINE):
            for path in (folder / include, PurePosixPath(include)):
                if str(path) not in headers and (source := TEMPLATES / "device" / path).is_file():
                    headers[str(path)] = source.read_text(encoding="utf-8")
                    pending.append((path.parent, headers[str(path)]))
    return dict(sorted(headers.items()))


def _common(spec: Spec) -> dict[str, Any]:
    return {
        "spec": spec,
        "namespace": f"catgen_{spec.name}",
        "fields": signature(spec),
        "operands": operands(spec),
        "count": COUNT_FIELDS.get(spec.kernel.kind, ""),
        "grouped": spec.kernel.kind == "grouped",
    }


def _kernel(plan: Plan, epilogue: EpilogueCode | None) -> dict[str, Any]:
    kernel = plan.spec.kernel
    includes = sorted({*_includes(plan), *(epilogue.includes if epilogue else ())})
    k_splits = {"split_k": f"SplitK<{kernel.splits or ''}>", "stream_k": "StreamK"}
    return {
        "plan": plan,
        "arch": plan.arch,
        "main_loop": plan.main_loop,
        "epilogue": epilogue,
        "reduces": any(output.reduction for output in plan.graph.outputs),
        "syncs": plan.arch.needs_sync_address and epilogue is not None,
        "catlass_includes": [path for path in includes if not path.startswith("catgen/")],
        "own_includes": [path for path in includes if path.startswith("catgen/")],
        "tiles": "GroupTiles" if kernel.kind == "grouped" else "BatchTiles",
        "k_split": k_splits.get(kernel.kind, "TailSplit" if kernel.tail_split else "WholeK"),
        "rules": list(_rules(plan)),
        "formulas": formulas(plan.graph),
        "build_command": build_command(plan.spec.name, plan.arch),
    }


def _includes(plan: Plan) -> list[str]:
    if not plan.upstream:
        own = ("launcher", "main_loop", "matmul_kernel", "swizzle")
        return ["catlass/catlass.hpp", *(f"catgen/{header}.hpp" for header in own)]
    return [
        "catlass/catlass.hpp",
        "catlass/epilogue/block/block_epilogue.hpp",
        "catlass/gemm/block/block_mmad.hpp",
        "catlass/gemm/block/block_swizzle.hpp",
        "catlass/gemm/device/device_gemm.hpp",
        "catlass/gemm/dispatch_policy.hpp",
        f"catlass/gemm/kernel/basic_matmul_tla_{'ub_' * plan.ub_workspace}visitor.hpp",
        *["catgen/unit_flag_fix.hpp"] * plan.main_loop.mma.unit_flag,
    ]


def _rules(plan: Plan) -> Iterator[tuple[str, str]]:
    """What Launch asks of its arguments, as C++ and in words."""
    lines = {f"ld{operand.name}": operand.line for operand in operands(plan.spec)}
    for field in signature(plan.spec):
        name = field.name
        if field.cpp == "uint32_t":
            yield f"args.{name} > 0", f"{name} must be above 0"
        elif field.cpp == "GM_ADDR":
            yield f"args.{name} != nullptr", f"{name} must not be null"
        elif name.startswith("ld"):
            line = lines.get(name, "n")
            yield f"args.{name} == 0 || args.{name} >= args.{line}", f"{name} must be 0, or at least {line}"
    for limit in limits(plan):
        in_double = ["1.0"] * (len(limit.factors) > 1)  # where a product cannot wrap
        yield f"{' * '.join([*in_double, *(factor.cpp for factor in limit.factors)])} <= {limit.most}", limit.rule


def _sample(spec: Spec) -> dict[str, Any]:
    graph, count = spec.graph, COUNT_FIELDS.get(spec.kernel.kind, "")
    grid = _Grid(1, 0.125) if spec.accumulator.is_float else _Grid(16, 1)
    acc_spread = math.sqrt(_SAMPLE_K) * grid.largest**2 / 3

    def array(tensor: Tensor) -> dict[str, Any]:
        scalar = tensor.shape == "scalar"
        length = "1" if scalar else " * ".join([count] * tensor.indexed + list(tensor.shape))
        return {"name": tensor.name, "type": f"Type::{tensor.dtype.name.upper()}", "length": length, "scalar": scalar}

    return {
        "golden": golden_code(graph),
        "grid": grid,
        "parameters": parameters(spec),
        "inputs": [array(tensor) | {"range": input_range(graph, tensor.name, acc_spread)} for tensor in graph.inputs],
        "outputs": [array(tensor) for tensor in graph.outputs],
    }

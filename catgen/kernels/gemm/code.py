"""What the templates of a matmul's header are given."""

from functools import partial
from typing import TYPE_CHECKING

from catgen.base.cpp import cpp_bool
from catgen.ir.printer import as_comments
from catgen.ir.signature import Argument
from catgen.ir.tensors import Role, Tensor
from catgen.kernels.gemm.epilogue.evg import epilogue_code
from catgen.kernels.plan import Code
from catgen.vector.row_code import row_code

if TYPE_CHECKING:
    from catgen.kernels.gemm.plan import GemmPlan


def code(plan: "GemmPlan") -> Code:
    groups = _groups(plan.program.groups)
    epilogue = epilogue_code(plan.epilogue, groups) if plan.epilogue else None
    route, graph = plan.loop.route, plan.loop.program.graph
    programs = zip(("front", "back"), route.programs, strict=False) if route else ()
    parts = {
        part: row_code(program, part.capitalize(), part, plan.schedule.batch_invariant) for part, program in programs
    }
    of_parts = (path for rows in parts.values() for path in (*rows.includes, "catgen/row_output.hpp"))
    includes = sorted({*_includes(plan), *(epilogue.includes if epilogue else ()), *of_parts})
    context = {
        "loop": plan.loop,
        "operands": plan.signature.of(Role.OPERAND),
        "matrix_length": partial(_matrix_length, plan),
        "repacked": [load.tensor.name for load in plan.loop.repacked],
        "epilogue": epilogue,
        "groups": groups,
        "parts": parts,
        "temporaries": route.cut.temporaries if route else (),
        "comments": as_comments(graph) if route else [],
        "syncs": plan.arch.needs_sync_address and plan.loop.uses_vector_cores,
        "catlass_includes": [path for path in includes if not path.startswith("catgen/")],
        "own_includes": [path for path in includes if path.startswith("catgen/")],
    }
    return Code("gemm/kernel.hpp.j2", context, "mix" if plan.loop.uses_vector_cores else "cube")


def _groups(tensor: Tensor | None) -> str:
    """As a Catgen::Groups."""
    return f"{{args.{tensor.identifier}, /*ends*/ {cpp_bool(tensor.role is Role.GROUP_ENDS)}}}" if tensor else ""


def _includes(plan: "GemmPlan") -> list[str]:
    if not plan.upstream:
        own = ["launcher", "main_loop", "matmul_kernel", "swizzle"]
        own += ["tail_cut"] if plan.schedule.k_split.cuts else []
        of_steps = (path for step in plan.loop.steps for path in step.includes)
        return ["catlass/catlass.hpp", *(f"catgen/{header}.hpp" for header in own), *of_steps]
    return [
        "catlass/catlass.hpp",
        "catlass/epilogue/block/block_epilogue.hpp",
        "catlass/gemm/block/block_mmad.hpp",
        "catlass/gemm/block/block_swizzle.hpp",
        "catlass/gemm/device/device_gemm.hpp",
        "catlass/gemm/dispatch_policy.hpp",
        f"catlass/gemm/kernel/basic_matmul_tla_{'ub_' if plan.ub_workspace else ''}visitor.hpp",
        *(["catgen/unit_flag_fix.hpp"] if plan.loop.mma.unit_flag else []),
    ]


def _matrix_length(plan: "GemmPlan", operand: Argument) -> str:
    """The elements of one matrix, from its layout."""
    layout = f"layout{operand.tensor.name.upper()}"
    if not operand.pitch and plan.loop.weights:
        return f"tla::get<0>({layout}.stride()) * RoundUp<C0_NUM_PER_FRACTAL>(args.k)"
    if not operand.pitch:
        return f"tla::get<1, 1>({layout}.stride()) * tla::get<1, 1>({layout}.shape())"
    return f"tla::get<{int(operand.layout == 'column_major')}>({layout}.stride()) * {operand.lines.cpp('args.')}"

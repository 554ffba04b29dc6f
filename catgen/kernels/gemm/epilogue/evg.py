"""The EVG's type, its arguments, and the launches around it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from catgen.base.cpp import block, indent
from catgen.ir.axes import M
from catgen.ir.printer import as_comments
from catgen.ir.tensors import Tensor
from catgen.kernels.gemm.epilogue import function
from catgen.kernels.gemm.epilogue.planner import EpiloguePlan, Lowering
from catgen.kernels.gemm.epilogue.visitors import Visitor
from catgen.vector import partials
from catgen.vector.allocation import RegisterProgram
from catgen.vector.scalars import Scalars

_LAYOUT = """\
// Row-major, with rows `pitch` elements apart, or packed if that is 0.
inline auto MakeEvgLayout(uint32_t rows, uint32_t cols, int64_t pitch) {
    return tla::MakeLayout(tla::MakeShape(rows, cols), tla::MakeStride(pitch ? pitch : int64_t(cols), tla::Int<1>{}));
}
using EvgLayout = decltype(MakeEvgLayout(0, 0, 0));
"""


@dataclass(frozen=True)
class EpilogueCode:
    includes: tuple[str, ...]
    declarations: str  # defines EVG, computeLength and, with has_seek, EvgSeek
    has_seek: bool
    arguments: str  # defines evg_args
    workspace_bytes: str
    before_launch: str
    after_launch: str


def epilogue_code(plan: EpiloguePlan, groups: str) -> EpilogueCode:
    lowering, graph, scalars = plan.lowering, plan.graph, Scalars(plan.lowering.graph)
    seek = _seek(lowering)
    used = sum(buffer.bytes(plan.compute_length) for buffer in plan.buffers)
    declarations = [
        _LAYOUT,
        *as_comments(plan.written),
        *([*function.function_code(plan, lowering.fused, scalars), ""] if lowering.fused else []),
        _evg_type(lowering),
        "",
        f"// Elements in one pass. Both stages together take {used} of {plan.target.arch.ub_end} bytes of UB.",
        f"constexpr uint32_t computeLength = {plan.compute_length};",
        *(["", *seek] if seek else []),
    ]

    ours = {node.header for node in lowering.nodes if node.header} | ({"node.hpp"} if seek else set())
    if lowering.fused:
        ours |= (
            {"fused.hpp", "cast_traits.hpp"} if isinstance(lowering.fused.program, RegisterProgram) else {"fused.hpp"}
        )
    reductions = [output for output in graph.outputs if output.reduction]
    return EpilogueCode(
        includes=("catlass/epilogue/fusion/fusion.hpp", *(f"catgen/evg/{header}" for header in sorted(ours))),
        declarations="\n".join(declarations).replace("Fusion::", "Epilogue::Fusion::"),
        has_seek=bool(seek),
        arguments="\n".join(
            [
                *scalars.statements,
                *partials.declarations(reductions, "reduction_workspace"),
                _arguments(lowering, scalars),
            ]
        ),
        workspace_bytes=" + ".join(map(partials.cpp_bytes, reductions)) or "0",
        before_launch="\n".join(partials.begin(output, output.reduction) for output in reductions),
        after_launch="\n".join(
            partials.finish(output, output.reduction, groups=groups if M in output.shape else "")
            for output in reductions
        ),
    )


def _type(visitor: Visitor) -> str:
    return f"{visitor.template}<{', '.join(map(str, visitor.parameters))}>"


def _tall(opening: str, items: list[tuple[str, str]], closing: str) -> str:
    """A bracketed list with one item on each line, and a comment after those that have one."""
    lines = [
        f"{text}{',' if number < len(items) else ''}{f' // {note}' if note else ''}"
        for number, (text, note) in enumerate(items, 1)
    ]
    return "\n".join([opening, *indent(lines), closing])


def _tree(visitor: Visitor, leaf: Callable[[Visitor], str], branch: Callable[..., str]) -> tuple[str, str]:
    own = leaf(visitor), visitor.label
    if not visitor.children:
        return own
    return branch(own, [_tree(child, leaf, branch) for child in visitor.children]), ""


def _evg_type(lowering: Lowering) -> str:
    nodes = lowering.nodes
    if fused := lowering.fused:
        lists = [
            (_tall("tla::tuple<", [(_type(node), node.label) for node in part], ">"), "")
            for part in (fused.sources.values(), fused.sinks)
        ]
        text = _tall("Catgen::VisitorFused<", [(function.NAME, ""), *lists], ">")
        if lowering.style == "tree":
            text = _tall("Fusion::TreeVisitor<", [(text, "")], ">")
        elif lowering.style == "topological":
            text = _tall("Fusion::TopologicalVisitor<", [("tla::tuple<tla::seq<>>", ""), (text, "")], ">")
        return f"using EVG = {text};"
    if lowering.style == "tree":
        text, _ = _tree(nodes[-1], _type, lambda own, children: _tall("Fusion::TreeVisitor<", [own, *children], ">"))
        return f"using EVG = {text};"
    labels = [f"{number}: {node.label}" for number, node in enumerate(nodes)]
    edges = [f"tla::seq<{', '.join(str(nodes.index(child)) for child in node.children)}>" for node in nodes]
    types = [("EvgEdges", ""), *zip(map(_type, nodes), labels, strict=True)]
    return "\n".join(
        [
            _tall("using EvgEdges = tla::tuple<", list(zip(edges, labels, strict=True)), ">;"),
            _tall("using EVG = Fusion::TopologicalVisitor<", types, ">;"),
        ]
    )


def _arguments(lowering: Lowering, scalars: Scalars) -> str:
    def own(visitor: Visitor) -> str:
        if visitor.scalar:
            value = scalars.on_host(visitor.scalar)
            return value if visitor.template.startswith("Catgen") else f"{{{{{value}}}}}"
        return _tensor_arguments(visitor, visitor.tensor) if visitor.tensor else "{}"

    if lowering.style == "tree" and not lowering.fused:
        text, _ = _tree(lowering.nodes[-1], own, lambda parent, children: _tall("{", [*children, parent], "}"))
    else:
        text = _tall("{", [(own(node), node.label) for node in lowering.nodes], "}")
        if lowering.fused and lowering.style != "single":
            text = f"{{{text}}}"
    return f"typename EVG::Arguments evg_args{text};"


def _tensor_arguments(visitor: Visitor, tensor: Tensor) -> str:
    address = f"args.{tensor.identifier}"
    if tensor.reduction:
        return f"partials_{tensor.name}"
    if tensor.is_matrix:
        return f"{{{address}, MakeEvgLayout(m, n, args.ld_{tensor.name})}}"
    return f"{{{address}, {tensor.shape[0] if visitor.header else 'MakeEvgLayout(1, n, 0)'}}}"


def _seek(lowering: Lowering) -> list[str]:
    statements = []
    for visitor, params in _params(lowering):
        if (tensor := visitor.tensor) and tensor.stack:
            element = "float" if tensor.reduction else tensor.dtype.cpp
            helper = "SeekMatrix" if tensor.is_matrix else "SeekVector"
            statements.append(f"Catgen::{helper}<{element}>({params}, index); // {tensor.name}")
    advance = block("CATLASS_DEVICE static void Advance(EVG::Params& params, uint32_t index)", statements)
    heading = "// Moves the EVG's tensors on from the first batch or group to another."
    return [heading, *block("struct EvgSeek", advance, "};")] if statements else []


def _params(lowering: Lowering) -> Iterator[tuple[Visitor, str]]:
    """Each node, with the expression for its part of `params`."""

    def walk(visitor: Visitor, params: str) -> Iterator[tuple[Visitor, str]]:
        for number, child in enumerate(visitor.children):
            yield from walk(child, f"tla::get<{number}>({params})")
        yield visitor, f"tla::get<{len(visitor.children)}>({params})" if visitor.children else params

    if lowering.style == "tree" and not lowering.fused:
        return walk(lowering.nodes[-1], "params")
    params = "tla::get<0>(params)" if lowering.fused and lowering.style != "single" else "params"
    return ((node, f"tla::get<{number}>({params})") for number, node in enumerate(lowering.nodes))

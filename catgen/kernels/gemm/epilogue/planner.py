"""Chooses an epilogue's lowering and puts its plan together."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from catgen.base.errors import SpecError
from catgen.hardware.arch import Arch
from catgen.ir.axes import M, N
from catgen.ir.graph import Graph, Node, load
from catgen.ir.ops import OPS
from catgen.ir.passes import lower
from catgen.ir.passes.simplify import share_subexpressions
from catgen.kernels.gemm.epilogue import visitors
from catgen.kernels.gemm.epilogue.budget import UbBuffer, choose_compute_length
from catgen.kernels.gemm.epilogue.stock import MAX_NODES, MAX_PATHS, stock_graph, unfolded
from catgen.kernels.gemm.epilogue.visitors import Target, Visitor
from catgen.spec import BlockEpilogue
from catgen.vector.allocation import BufferProgram, RegisterProgram, buffer_program, register_program
from catgen.vector.instructions import LANES
from catgen.vector.scalars import Scalars

Style = Literal["tree", "topological", "single"]


@dataclass(frozen=True)
class FusedNode:
    program: RegisterProgram | BufferProgram
    sources: dict[Node, Visitor]
    sinks: tuple[Visitor, ...]


@dataclass(frozen=True)
class Lowering:
    graph: Graph  # after the passes
    style: Style  # what holds the nodes together
    nodes: tuple[Visitor, ...]  # in the order of their Arguments; for a fused node, its sources and sinks
    fused: FusedNode | None
    buffers: tuple[UbBuffer, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class EpiloguePlan:
    written: Graph
    target: Target
    lowering: Lowering
    buffers: tuple[UbBuffer, ...]
    compute_length: int
    notes: tuple[str, ...]

    @property
    def graph(self) -> Graph:
        return self.written.unreduced


def plan_epilogue(
    graph: Graph, options: BlockEpilogue, arch: Arch, tile_m: int, tile_n: int, ub_workspace: bool
) -> EpiloguePlan:
    target = Target(arch, tile_m, tile_n, ub_workspace)
    lowering = _choose_lowering(graph.unreduced, options, target)
    handed_over = [UbBuffer("acc, from Fixpipe", 0, arch.l0c // 2, copies=1)] if ub_workspace else []
    buffers = (*handed_over, *lowering.buffers)
    length = choose_compute_length(buffers, target, options.compute_length, lowering.fused is None)
    read = {node.attr for node in graph.nodes if node.op == "load"}
    unread = (f'No output depends on "{item.name}".' for item in graph.leaves if item not in read)
    return EpiloguePlan(graph, target, lowering, buffers, length, (*lowering.notes, *unread))


def _choose_lowering(graph: Graph, options: BlockEpilogue, target: Target) -> Lowering:
    primitives = lower(graph)
    ops = sum(not node.uniform and node.op not in ("load", "convert", "fill") for node in primitives.nodes)
    style: Style = "single" if options.visitor == "auto" else options.visitor
    if options.vf_fusion or (options.vf_fusion is None and options.visitor == "auto" and ops > 1):
        reason = "vf_fusion is on" if options.vf_fusion else f"the epilogue has {ops} instructions"
        return _fused(primitives, target, style, target.arch.has_registers, f"Fused, because {reason}.")

    if lacking := [node.op for node in primitives.nodes if OPS[node.op].count_form and not node.uniform]:
        return _fused(primitives, target, style, False, f"One node, because EVG has no functor for {lacking[0]}.")
    stock = stock_graph(graph, target)
    is_tree = stock.paths == len(stock.nodes)
    if style == "single":
        style = "tree" if is_tree else "topological"
    count = stock.paths if style == "tree" else len(stock.nodes)
    if count > MAX_NODES or stock.paths > MAX_PATHS:
        size = f"more than {MAX_NODES} nodes" if count > MAX_NODES else f"more than {MAX_PATHS} paths"
        if options.visitor != "auto":
            raise SpecError(f'epilogue.visitor: as "{style}" the epilogue has {size}; "auto" has no such limit')
        return _fused(primitives, target, "single", False, f"One node, because upstream's visitors would have {size}.")

    if options.vf_fusion is not None:
        reason = "vf_fusion is off"
    else:
        reason = "there is nothing to fuse" if options.visitor == "auto" else f'visitor is "{options.visitor}"'
    notes = [f"Not fused, because {reason}: each instruction is an EVG node."]
    if not is_tree:
        repeats = f"TreeVisitor repeats {count - len(stock.nodes)} nodes" if style == "tree" else "TopologicalVisitor"
        notes.append(f"A value is used more than once, hence {repeats}.")
    nodes = tuple(unfolded(stock.nodes[-1])) if style == "tree" else stock.nodes
    buffers = tuple(_buffers_of(nodes))
    return Lowering(stock.graph, style, nodes, None, buffers, tuple(notes))


def _buffers_of(nodes: Iterable[Visitor]) -> list[UbBuffer]:
    return [UbBuffer(it.label, it.element_bytes, it.fixed_bytes) for it in nodes if it.element_bytes or it.fixed_bytes]


def _fused(graph: Graph, target: Target, style: Style, in_registers: bool, reason: str) -> Lowering:
    program: RegisterProgram | BufferProgram
    if in_registers:
        program = register_program(graph)
        counts = " and ".join(str(function.register_count) for function in program.functions)
        note = f"It is one vector function, with {counts} of the 32 vector registers."
        if len(program.functions) > 1:
            note = f"It needs more than the 32 vector registers, so it is split into functions that use {counts}."
    else:
        graph = share_subexpressions(visitors.widen_vectors_early(graph, ((M,), (N,))))
        program = buffer_program(graph)
        note = f"It runs count-form instructions, whose intermediates share {program.scratch_buffers} UB buffers."

    sources: dict[Node, Visitor] = {}
    for node in graph.nodes:
        if node.op == "load" and not node.uniform:
            is_vector = in_registers and not node.attr.is_matrix
            sources[node] = (
                visitors.vector_load(node.attr, target) if is_vector else visitors.matrix_load(node, graph, target)
            )
    sources |= {node: visitors.scalar_load(node) for node in Scalars(graph).passed}
    # A tla::tuple of one element cannot be initialised from nested braces without ambiguity.
    if graph.acc and not sources:
        sources[load(graph.acc)] = visitors.matrix_load(load(graph.acc), graph, target)
    sinks = tuple(visitors.sink(output, target) for output in graph.outputs)
    nodes = (*sources.values(), *sinks)

    buffers = _buffers_of(nodes)
    for output, result in graph.stores:
        buffers.append(UbBuffer(f"{output.name}, unreduced" if output.reduction else output.name, result.dtype.size, 0))
    if program.scratch_buffers:
        buffers.append(UbBuffer("scratch", 4, 0, copies=program.scratch_buffers))
    # VisitorFused gives every buffer one register more, because loads always take a whole one.
    padded = (replace(item, fixed_bytes=item.fixed_bytes + int(item.element_bytes * LANES)) for item in buffers)
    return Lowering(graph, style, nodes, FusedNode(program, sources, sinks), tuple(padded), (reason, note))

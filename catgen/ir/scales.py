"""Moves the scales that commute with the product into the epilogue."""

from collections.abc import Collection
from dataclasses import replace

from catgen.ir.axes import K
from catgen.ir.factors import Operand, product_of
from catgen.ir.graph import Node, load, rewrite
from catgen.ir.program import Program


def commutes(operand: Operand) -> bool:
    """Whether its scale can be an input of the epilogue: one for each matrix, row of A or column of B."""
    if not operand.scale or operand.offset or operand.k_block:
        return False
    return operand.outer_block <= 1


def scaled_afterwards(program: Program, moved: Collection[Operand]) -> Program:
    """The same program, with the scales of those operands as inputs. Their fields and bytes stay as they are."""
    graph = program.graph
    if not moved or not program.product or not graph.acc:
        return program
    a, b = (Operand(operand.stored) if operand in moved else operand for operand in program.factors)
    product, inputs = product_of(a, b, program.product.attr), []
    acc = replace(graph.acc, dtype=product.dtype)
    value = load(acc)
    for operand in moved:
        assert operand.scale
        shape = tuple(axis for axis in operand.stored.shape if axis != K and operand.outer_block)
        inputs.append(replace(operand.scale, shape=shape, on_device=not shape, layout="row_major"))
        value = Node("mul", (value, load(inputs[-1])))
    results = rewrite(graph.results, lambda node: value if node.op == "load" and node.attr == graph.acc else node)
    return replace(
        program, product=product, graph=replace(graph, acc=acc, inputs=(*inputs, *graph.inputs), results=results)
    )

"""The largest sizes, pitches and strides of a matmul: each is that of the narrowest field that it passes through."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from catgen.base.integers import ceil_div
from catgen.hardware.arch import ATLAS_A2, FRACTAL_ROW_BYTES, FRACTAL_ROWS
from catgen.ir.axes import Axis, K, N
from catgen.ir.limits import INT32_MAX, UINT32_MAX, Factor, Rule, at_most, extent, pitch
from catgen.ir.signature import Argument
from catgen.ir.tensors import Role
from catgen.vector.limits import IN_BYTES, of_partials, of_row_program, pitch_in_bytes

if TYPE_CHECKING:
    from catgen.kernels.gemm.plan import GemmPlan

_LONGEST_SPAN = 2**48  # elements: more than any memory, and far from where an offset in bytes would wrap
_LARGEST_INT8_PRODUCT = 128 * 128


def rules(plan: "GemmPlan") -> Iterator[Rule]:
    for part in (of_accumulator, _of_operands, _of_route if plan.loop.route else _of_epilogue, _of_tiles):
        yield from part(plan)


def of_accumulator(plan: "GemmPlan") -> Iterator[Rule]:
    if not plan.loop.mma.accumulator.is_float:
        yield at_most((extent(K),), INT32_MAX // _LARGEST_INT8_PRODUCT, "a longer sum of int8 can wrap int32")


def _stride(name: str) -> Factor:
    cpp = f"(args.{name} < 0 ? -1.0 : 1.0) * args.{name}"
    return Factor(f"|{name}|", cpp, lambda fields: abs(fields.get(name, 0)))


def _last_in_tile(axis: Axis, edge: int) -> Factor:
    cpp = f"(Min({axis.cpp('args.')}, {edge}U) - 1)"
    return Factor(f"(min({axis}, {edge}) - 1)", cpp, lambda fields: min(axis.extent(fields), edge) - 1)


def _of_operands(plan: "GemmPlan") -> Iterator[Rule]:
    operands, in_a_tile = plan.signature.of(Role.OPERAND), "the copy to L1 counts the offsets within a tile in 32 bits"
    for operand in operands:
        if plan.loop.weights and operand.tensor == plan.loop.weights.tensor:
            if operand.pitch:
                yield at_most((pitch(operand),), UINT32_MAX, "the copy to UB takes it in 32 bits")
            if scale := plan.loop.weights.operand.scale:
                yield at_most((extent(N),), scale.dtype.count(UINT32_MAX), IN_BYTES)
            continue
        if any(load.tensor == operand.tensor for load in plan.loop.repacked):
            yield from _of_repacked(plan, operand)
            continue
        if not operand.pitch:
            yield at_most((extent(K),), UINT32_MAX // plan.l1_tile.n // FRACTAL_ROWS * FRACTAL_ROWS, in_a_tile)
            continue
        yield at_most((pitch(operand),), UINT32_MAX, "the copy to L1 takes it in 32 bits")
        if plan.arch is ATLAS_A2:  # where a long pitch is copied line by line
            last = _last_in_tile(operand.lines, getattr(plan.l1_tile, operand.lines.name))
            yield at_most((pitch(operand), last), UINT32_MAX, in_a_tile)
    for factor in plan.loop.program.factors if plan.loop.mma.sums_in_ub else ():
        if (scale := factor.scale) and factor.outer_block:
            along = next(axis for axis in scale.shape if axis.name not in ("", K.name))
            yield at_most((extent(along),), scale.dtype.count(UINT32_MAX), IN_BYTES)
    for operand in operands:
        if stack := operand.tensor.stack:
            yield at_most((_stride(operand.stride), extent(stack)), _LONGEST_SPAN, "no address is that far away")


def _of_repacked(plan: "GemmPlan", operand: Argument) -> Iterator[Rule]:
    run = max(getattr(plan.l1_tile, operand.line.name), FRACTAL_ROW_BYTES)
    yield at_most((pitch(operand),), operand.tensor.dtype.count(INT32_MAX), IN_BYTES)
    most = UINT32_MAX // run // FRACTAL_ROWS * FRACTAL_ROWS
    yield at_most((extent(operand.lines),), most, "the offsets within a tile of the repacked copy have 32 bits")


def _of_epilogue(plan: "GemmPlan") -> Iterator[Rule]:
    totals = [output for output in plan.loop.program.graph.unreduced.outputs if output.reduction]
    for argument in plan.signature.of(Role.INPUT, Role.OUTPUT):
        if argument.tensor in totals:
            yield of_partials(argument.tensor)
        elif argument.pitch and plan.loop.on_cube:
            yield at_most((pitch(argument),), UINT32_MAX, "Fixpipe takes it in 32 bits")
        elif argument.pitch:
            yield pitch_in_bytes(argument)
    if plan.upstream and not plan.ub_workspace:  # n is the pitch of CATLASS's workspace
        yield at_most((extent(N),), plan.loop.mma.accumulator.count(UINT32_MAX), IN_BYTES)


def _of_route(plan: "GemmPlan") -> Iterator[Rule]:
    yield from of_row_program(plan.loop.program.graph, plan.signature)
    for tensor in plan.loop.route.cut.temporaries if plan.loop.route else ():
        *lines, columns = map(extent, tensor.axes)
        yield at_most((columns,), tensor.dtype.count(UINT32_MAX), IN_BYTES)
        if tensor.stack:
            yield at_most(tuple(lines), INT32_MAX, "the rows of all batches are numbered in 32 bits")


def _of_tiles(plan: "GemmPlan") -> Iterator[Rule]:
    kernel, factors = plan.schedule.kernel, plan.most_tiles
    yield at_most(factors, INT32_MAX // (kernel.splits or 1), "the work is numbered in 32 bits")
    band, most = factors[1 - plan.swizzle_direction], UINT32_MAX // plan.band
    if plan.upstream and most < ceil_div(INT32_MAX, min(plan.tile)):
        yield at_most((band,), most, "CATLASS counts the tiles of a band in 32 bits")

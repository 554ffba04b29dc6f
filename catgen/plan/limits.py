"""The largest sizes, pitches and strides of a launch: each is that of the narrowest field that it passes through.

A project's `Refusal` and the check of a call from Python are both made from this list.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from catgen.arch import ATLAS_A2
from catgen.errors import InputError
from catgen.plan.epilogue import EpiloguePlan
from catgen.plan.kernel import Plan
from catgen.plan.signature import COUNT_FIELDS, signature
from catgen.plan.steps import FRACTAL_ROWS, ceil_div

_UINT16_MAX, _INT32_MAX, _UINT32_MAX = 2**16 - 1, 2**31 - 1, 2**32 - 1
_LONGEST_SPAN = 2**48  # elements: more than any memory, and far from where an offset in bytes would wrap
_LARGEST_INT8_PRODUCT = 128 * 128
_PARTIAL_BYTES = 4


@dataclass(frozen=True)
class Factor:
    """A number that follows from the fields of a launch."""

    text: str
    cpp: str
    value: Callable[[Mapping[str, int]], int]


@dataclass(frozen=True)
class Limit:
    factors: tuple[Factor, ...]
    most: int  # of their product
    why: str

    @property
    def subject(self) -> str:
        return " x ".join(factor.text for factor in self.factors)

    @property
    def rule(self) -> str:
        return f"{self.subject} must be at most {self.most}: {self.why}"


def limits(plan: Plan) -> tuple[Limit, ...]:
    sizes = [_field(field.name) for field in signature(plan.spec) if field.cpp == "uint32_t"]
    found = [Limit((size,), _INT32_MAX, "sizes are rounded up in 32 bits") for size in sizes]
    if not plan.spec.accumulator.is_float:
        found.append(Limit((_field("k"),), _INT32_MAX // _LARGEST_INT8_PRODUCT, "a longer sum of int8 can wrap int32"))
    if plan.spec.kernel.kind == "matmul_api":
        return (*found, *_of_matmul_api(plan))
    return (*found, *_of_operands(plan), *_of_epilogue(plan), *_of_tiles(plan))


def check_limits(plan: Plan, fields: Mapping[str, int]) -> None:
    """Raises InputError for what Launch would refuse. A pitch or a stride that is left out is dense."""
    for limit in limits(plan):
        if (value := math.prod(factor.value(fields) for factor in limit.factors)) > limit.most:
            raise InputError(
                f"{plan.spec.name}: {limit.subject} is {value}, and at most {limit.most} fits: {limit.why}"
            )


def _field(name: str) -> Factor:
    return Factor(name, f"args.{name}", lambda fields: fields[name])


def _pitch(name: str, dense: str) -> Factor:
    cpp = f"(args.{name} != 0 ? args.{name} : args.{dense})"
    return Factor(f"{name} ({dense} if dense)", cpp, lambda fields: fields.get(name) or fields[dense])


def _stride(name: str) -> Factor:
    cpp = f"(args.{name} < 0 ? -1.0 : 1.0) * args.{name}"
    return Factor(f"|{name}|", cpp, lambda fields: abs(fields.get(name, 0)))


def _tiles(name: str, edge: int) -> Factor:
    return Factor(f"the tiles along {name}", f"CeilDiv<{edge}>(args.{name})", lambda at: ceil_div(at[name], edge))


def _last_in_tile(name: str, edge: int) -> Factor:
    cpp = f"(Min(args.{name}, {edge}U) - 1)"
    return Factor(f"(min({name}, {edge}) - 1)", cpp, lambda fields: min(fields[name], edge) - 1)


def _pitched_operands(plan: Plan) -> Iterator[tuple[Factor, str]]:
    """Each one's pitch, and the extent that counts its lines."""
    for name, matrix, (rows, columns) in (("a", plan.spec.a, ("m", "k")), ("b", plan.spec.b, ("k", "n"))):
        if matrix.layout != "zN":
            lines, length = (rows, columns) if matrix.layout == "row_major" else (columns, rows)
            yield _pitch(f"ld{name}", length), lines


def _of_matmul_api(plan: Plan) -> Iterator[Limit]:
    for pitch, _ in _pitched_operands(plan):
        yield Limit((pitch,), _UINT16_MAX, "the Matmul API's MDL template takes it in 16 bits")
    for output in plan.graph.outputs:
        yield Limit((_pitch(f"ld_{output.name}", "n"),), _INT32_MAX, "the Matmul API takes it as an int32_t")


def _of_operands(plan: Plan) -> Iterator[Limit]:
    spec, in_a_tile = plan.spec, "the copy to L1 counts the offsets within a tile in 32 bits"
    for pitch, lines in _pitched_operands(plan):
        yield Limit((pitch,), _UINT32_MAX, "the copy to L1 takes it in 32 bits")
        if plan.arch is ATLAS_A2:  # where a long pitch is copied line by line
            yield Limit((pitch, _last_in_tile(lines, getattr(plan.l1_tile, lines))), _UINT32_MAX, in_a_tile)
    if spec.b.layout == "zN":
        yield Limit((_field("k"),), _UINT32_MAX // plan.l1_tile.n // FRACTAL_ROWS * FRACTAL_ROWS, in_a_tile)
    for field in signature(spec):
        if field.name in ("strideA", "strideB"):
            count = _field(COUNT_FIELDS[spec.kernel.kind])
            yield Limit((_stride(field.name), count), _LONGEST_SPAN, "no address is that far away")


def _of_epilogue(plan: Plan) -> Iterator[Limit]:
    in_bytes = "the vector cores' copies take a pitch as 32 bits of bytes"
    for tensor in (*plan.graph.inputs, *plan.graph.outputs):
        if tensor.reduction:
            count = [_field(COUNT_FIELDS[plan.spec.kernel.kind])] if tensor.indexed else []
            yield Limit((_field(tensor.shape), *count), _UINT32_MAX // _PARTIAL_BYTES, in_bytes)
        elif tensor.shape == "mn":
            pitch = _pitch(f"ld_{tensor.name}", "n")
            if isinstance(plan.epilogue, EpiloguePlan):
                yield Limit((pitch,), _UINT32_MAX // tensor.dtype.size, in_bytes)
            else:
                yield Limit((pitch,), _UINT32_MAX, "Fixpipe takes it in 32 bits")
    if plan.upstream and not plan.ub_workspace:  # n is the pitch of CATLASS's workspace
        yield Limit((_field("n"),), _UINT32_MAX // plan.spec.accumulator.size, in_bytes)


def _of_tiles(plan: Plan) -> Iterator[Limit]:
    kernel, tile = plan.spec.kernel, plan.l1_tile
    down, across = _tiles("m", tile.m), _tiles("n", tile.n)
    if kernel.kind == "grouped":
        cpp = f"Min(args.m, args.m / {tile.m} + args.groups)"
        down = Factor("the tiles of all groups along m", cpp, lambda at: min(at["m"], at["m"] // tile.m + at["groups"]))
    batches = [_field("batches")] * (kernel.kind == "batched")
    yield Limit((down, across, *batches), _INT32_MAX // (kernel.splits or 1), "the work is numbered in 32 bits")
    band, most = (across, down)[plan.swizzle_direction], _UINT32_MAX // kernel.swizzle_offset
    if plan.upstream and most < ceil_div(_INT32_MAX, min(tile.m, tile.n)):
        yield Limit((band,), most, "CATLASS counts the tiles of a band in 32 bits")

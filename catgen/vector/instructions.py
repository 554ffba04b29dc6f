"""One node as C++: on UB buffers in the count form, or on registers."""

from collections.abc import Sequence

from catgen.hardware.dtypes import DType
from catgen.ir.graph import Node
from catgen.ir.ops import OPS
from catgen.ir.passes.arithmetic import TRUNCATING

LANES = 64  # float32 elements in a vector register, and in one repeat of an instruction
BLOCK = 8  # and in the 32 bytes that UB is addressed by
BARRIER = "AscendC::PipeBarrier<PIPE_V>();"
# By an element's bits. A narrow element has a 32-bit lane to itself, so that it lines up with float32 values.
_UNPACK = {16: "DIST_UNPACK_B16", 8: "DIST_UNPACK4_B8"}
_PACK = {16: "DIST_PACK_B32", 8: "DIST_PACK4_B32"}


def rounding(source: DType, result: DType) -> str:
    return "AscendC::RoundMode::" + ("CAST_NONE" if result.bits > source.bits else "CAST_RINT")


def comparison(select: Node) -> str:
    return f"AscendC::CMPMODE::{select.attr.upper()}"


def on_buffers(node: Node, result: str, operands: Sequence[str]) -> list[str]:
    """They use `count`, and for a select the buffer `chosen`."""
    op, before = OPS[node.op], []
    if node.op == "select":
        before = [f"AscendC::Compare(chosen, {operands[0]}, {operands[1]}, {comparison(node)}, count);", BARRIER]
        # Atlas A2 selects among floats alone, and leaves their bits as they are.
        as_float = "" if node.dtype.is_float else ".ReinterpretCast<float>()"
        result, if_true, if_false = (f"{operand}{as_float}" for operand in (result, *operands[2:]))
        operands = ["chosen", if_true, if_false, "AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE"]
    elif node.op == "convert":
        operands = [*operands, rounding(node.args[0].dtype, node.dtype)]
    call = op.count_form or f"{op.instruction}({{}}, count)"
    return [*before, f"AscendC::{call.format(', '.join([result, *operands]))};", BARRIER]


def on_registers(node: Node, result: str, operands: Sequence[str]) -> list[str]:
    """They use `mask`, and for a select the mask register `chosen`."""
    op = OPS[node.op]
    if node.op == "select":
        return [
            f"Reg::Compare<{node.args[0].dtype.cpp}, {comparison(node)}>(chosen, {', '.join(operands[:2])}, mask);",
            f"Reg::Select({result}, {', '.join(operands[2:])}, chosen);",
        ]
    call = op.register_form or f"{op.instruction}({{}}, mask)"
    if node.op == "convert":
        source = node.args[0].dtype
        trait = "TRUNCATE" if node.attr == TRUNCATING else _cast_trait(source, node.dtype)
        call = f"Cast<{node.dtype.cpp}, {source.cpp}, Catgen::{trait}>({{}}, mask)"
    return [f"Reg::{call.format(', '.join([result, *operands]))};"]


def load_register(register: str, address: str, dtype: DType, spread: bool = False) -> str:
    """With `spread`, one element goes to every lane."""
    distribution = f"DIST_BRC_B{dtype.bits}" if spread else _UNPACK.get(dtype.bits)
    mode = f"<{dtype.cpp}, Reg::LoadDist::{distribution}>" if distribution else ""
    return f"Reg::LoadAlign{mode}({register}, {address});"


def store_register(register: str, address: str, dtype: DType) -> str:
    mode = f"<{dtype.cpp}, Reg::StoreDist::{_PACK[dtype.bits]}>" if dtype.bits in _PACK else ""
    return f"Reg::StoreAlign{mode}({address}, {register}, mask);"


def _cast_trait(source: DType, result: DType) -> str:
    if result.bits == source.bits:
        return "FROM_INT" if result.is_float else "TO_INT"
    if result.bits > source.bits or result.is_exponent:  # which takes no rounding mode either
        return "WIDEN"
    return "NARROW" if result.is_float else "NARROW_TO_INT"

"""The function inside a fused node."""

from catgen.dtypes import DType
from catgen.emit.epilogue.cpp import Scalars, block, identifier, listed
from catgen.graph.ir import Graph, Node, Tensor
from catgen.ops import OPS
from catgen.plan.epilogue.budget import ub_end
from catgen.plan.epilogue.fused import BufferProgram, RegisterProgram, Step, VectorFunction
from catgen.plan.epilogue.planner import EpiloguePlan, FusedNode
from catgen.plan.epilogue.visitors import rounding

NAME = "EpilogueFunction"
_BARRIER = "AscendC::PipeBarrier<PIPE_V>();"
_REGISTER_PREFIXES = {"float32": "f", "float16": "h", "bfloat16": "b", "int32": "i", "int16": "s", "int8": "c"}
# By element size. A narrow element has a 32-bit lane to itself, so that it lines up with float32 values.
_UNPACK = {2: "DIST_UNPACK_B16", 1: "DIST_UNPACK4_B8"}
_PACK = {2: "DIST_PACK_B32", 1: "DIST_PACK4_B32"}


def function_code(plan: EpiloguePlan, fused: FusedNode, scalars: Scalars) -> list[str]:
    graph, program = plan.lowering.graph, fused.program
    parameters = ["Catgen::Pass const& pass", "Catgen::Scratch const&" + " scratch" * bool(program.scratch_buffers)]
    names: dict[Node, str] = {}
    for node in fused.sources:
        if node.uniform:
            parameters.append(f"{node.dtype.cpp} {scalars.on_device(node)}")
            continue
        name = identifier(node.attr, graph)
        # An int32 vector can be broadcast twice: as it is for an exact output, and as float for another.
        names[node] = f"again_{name}" if name in names.values() else name
        parameters.append(f"AscendC::LocalTensor<{node.dtype.cpp}> const& {names[node]}")
    for output, result in zip(graph.outputs, graph.results, strict=True):
        parameters.append(f"AscendC::LocalTensor<{result.dtype.cpp}> const& {identifier(output, graph)}")

    lines: list[str] = []
    if isinstance(program, RegisterProgram):
        lines += ["namespace Reg = AscendC::Reg;", ""]
        body = ["uint16_t chunks = (pass.cols + Catgen::FLOAT_LANES - 1) / Catgen::FLOAT_LANES;"]
        for number, function in enumerate(program.functions, 1):
            name = "EpilogueVf" + str(number) * (len(program.functions) > 1)
            printer = _RegisterPrinter(function, graph, scalars)
            lines += [*printer.definition(name), ""]
            body += [printer.call(name), _BARRIER]
    else:
        body = _buffer_body(program, graph, names, scalars)
    members = [
        f"static constexpr uint32_t SCRATCH_BUFFERS = {program.scratch_buffers};",
        f"static constexpr uint32_t SCRATCH_END = {ub_end(plan.target) // 1024} * 1024;",
        "",
        *block(listed("CATLASS_DEVICE static void Run(", parameters, ")"), body),
    ]
    return [*lines, *block(f"struct {NAME}", members, "};")]


def _buffer_body(program: BufferProgram, graph: Graph, sources: dict[Node, str], scalars: Scalars) -> list[str]:
    buffers: dict[str, str] = {}

    def name(node: Node) -> str:
        if node.uniform:
            return scalars.on_device(node)
        place = program.places[node]
        if isinstance(place, Tensor):
            return sources.get(node) or identifier(place, graph)
        buffer = f"{_REGISTER_PREFIXES[node.dtype.name]}{place}"
        buffers[buffer] = f"auto {buffer} = scratch.At<{node.dtype.cpp}>({place});"
        return buffer

    lines = []
    for step in program.steps:
        node = step.node
        if isinstance(step.place, Tensor):
            lines += [f"AscendC::DataCopy({identifier(step.place, graph)}, {name(node)}, count);", _BARRIER]
            continue
        operands = [name(arg) for arg in node.args]
        result = name(node)
        if node.op == "select":
            mode = f"AscendC::CMPMODE::{node.attr.upper()}"
            lines += [f"AscendC::Compare(chosen, {operands[0]}, {operands[1]}, {mode}, count);", _BARRIER]
            # Atlas A2 selects among floats alone, and leaves their bits as they are.
            as_float = "" if node.dtype.is_float else ".ReinterpretCast<float>()"
            result, if_true, if_false = (f"{operand}{as_float}" for operand in (result, *operands[2:]))
            operands = ["chosen", if_true, if_false, "AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE"]
        elif node.op == "convert":
            operands.append(rounding(node.args[0].dtype, node.dtype))
        lines += [f"AscendC::{_instruction(node)}({result}, {', '.join(operands)}, count);", _BARRIER]
    if program.mask_buffer is not None:
        buffers["chosen"] = f"auto chosen = scratch.At<uint8_t>({program.mask_buffer});"
    count = "uint32_t count = RoundUp<Catgen::FLOAT_LANES>(pass.rows * pass.pitch);"
    return [count, *buffers.values(), *lines]


def _instruction(node: Node) -> str:
    return {"select": "Select", "convert": "Cast", "fill": "Duplicate"}.get(node.op) or OPS[node.op].instruction


def _cast_trait(source: DType, result: DType) -> str:
    if result.size == source.size:
        return "FROM_INT" if result.is_float else "TO_INT"
    if result.size > source.size:
        return "WIDEN"
    return "NARROW" if result.is_float else "NARROW_TO_INT"


class _RegisterPrinter:
    def __init__(self, function: VectorFunction, graph: Graph, scalars: Scalars) -> None:
        self.function, self.graph, self.scalars = function, graph, scalars
        self.arguments: dict[str, str] = {}  # by the parameter's declaration
        self.per_column = [line for step in function.per_column for line in self.statements(step)]
        self.per_row = [line for step in function.per_row for line in self.statements(step)]
        self.arguments |= {
            "uint16_t rows": "uint16_t(pass.rows)",
            "uint16_t chunks": "chunks",
            "uint32_t cols": "pass.cols",
            "uint32_t pitch": "pass.pitch",
        }

    def definition(self, name: str) -> list[str]:
        registers: dict[str, dict[str, None]] = {}
        for node in self.function.registers:
            registers.setdefault(node.dtype.cpp, {})[self.operand(node)] = None
        selects = any(node.op == "select" for node in self.function.registers)
        row_loop = block(
            "for (uint16_t row = 0; row < rows; ++row)", ["uint32_t at = row * pitch + col;", *self.per_row]
        )
        column_body = [
            "uint32_t col = chunk * Catgen::FLOAT_LANES;",
            "mask = Reg::UpdateMask<float>(cols);",
            *self.per_column,
            *row_loop,
        ]
        body = [
            *(f"Reg::RegTensor<{element}> {', '.join(names)};" for element, names in registers.items()),
            f"Reg::MaskReg mask{', chosen' * selects};",
            *block("for (uint16_t chunk = 0; chunk < chunks; ++chunk)", column_body),
        ]
        return block(listed(f"__simd_vf__ inline void {name}(", list(self.arguments), ")"), body)

    def call(self, name: str) -> str:
        return listed(f"asc_vf_call<{name}>(", list(self.arguments.values()), ");")

    def operand(self, node: Node) -> str:
        if not node.uniform:
            return f"{_REGISTER_PREFIXES[node.dtype.name]}{self.function.registers[node]}"
        name = self.scalars.on_device(node)
        if node.op != "const":
            self.arguments[f"{node.dtype.cpp} {name}"] = name
        return name

    def pointer(self, step: Step) -> str:
        element = step.node.dtype.cpp
        if isinstance(step.place, Tensor):
            name = tensor = identifier(step.place, self.graph)
        else:
            name = f"spill_{_REGISTER_PREFIXES[step.node.dtype.name]}{step.place}"
            tensor = f"scratch.At<{element}>({step.place})"
        self.arguments[f"__ubuf__ {element}* {name}"] = f"Catgen::Address({tensor})"
        return name

    def statements(self, step: Step) -> list[str]:
        node, result = step.node, self.operand(step.node)
        element, size = node.dtype.cpp, node.dtype.size
        if step.action == "store":
            mode = f"<{element}, Reg::StoreDist::{_PACK[size]}>" if size in _PACK else ""
            return [f"Reg::StoreAlign{mode}({self.pointer(step)} + at, {result}, mask);"]
        if step.action == "load":
            offset = {"n": "col", "m": "row"}.get(step.place.shape if isinstance(step.place, Tensor) else "", "at")
            distribution = f"DIST_BRC_B{8 * size}" if offset == "row" else _UNPACK.get(size)
            mode = f"<{element}, Reg::LoadDist::{distribution}>" if distribution else ""
            return [f"Reg::LoadAlign{mode}({result}, {self.pointer(step)} + {offset});"]
        operands = [self.operand(arg) for arg in node.args]
        if node.op == "select":
            mode = f"<{node.args[0].dtype.cpp}, AscendC::CMPMODE::{node.attr.upper()}>"
            return [
                f"Reg::Compare{mode}(chosen, {', '.join(operands[:2])}, mask);",
                f"Reg::Select({result}, {', '.join(operands[2:])}, chosen);",
            ]
        mode = ""
        if node.op == "convert":
            source = node.args[0].dtype
            mode = f"<{element}, {source.cpp}, Catgen::{_cast_trait(source, node.dtype)}>"
        return [f"Reg::{_instruction(node)}{mode}({result}, {', '.join(operands)}, mask);"]

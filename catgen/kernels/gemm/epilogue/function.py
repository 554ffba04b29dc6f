"""The function inside a fused node."""

from catgen.base.cpp import block, listed
from catgen.ir.axes import M, N
from catgen.ir.graph import Node
from catgen.ir.tensors import Tensor
from catgen.kernels.gemm.epilogue.planner import EpiloguePlan, FusedNode
from catgen.vector.allocation import BufferProgram, RegisterProgram, Step, VectorFunction
from catgen.vector.instructions import BARRIER, load_register, on_buffers, on_registers, store_register
from catgen.vector.scalars import Scalars

NAME = "EpilogueFunction"


def function_code(plan: EpiloguePlan, fused: FusedNode, scalars: Scalars) -> list[str]:
    graph, program = plan.lowering.graph, fused.program
    parameters = ["Catgen::Pass const& pass", f"Catgen::Scratch const&{' scratch' if program.scratch_buffers else ''}"]
    names: dict[Node, str] = {}
    for node in fused.sources:
        if node.uniform:
            parameters.append(f"{node.dtype.cpp} {scalars.on_device(node)}")
            continue
        name = node.attr.identifier
        # An int32 vector can be broadcast twice: as it is for an exact output, and as float for another.
        names[node] = f"again_{name}" if name in names.values() else name
        parameters.append(f"AscendC::LocalTensor<{node.dtype.cpp}> const& {names[node]}")
    for output, result in graph.stores:
        parameters.append(f"AscendC::LocalTensor<{result.dtype.cpp}> const& {output.identifier}")

    lines: list[str] = []
    if isinstance(program, RegisterProgram):
        lines += ["namespace Reg = AscendC::Reg;", ""]
        body = ["uint16_t chunks = (pass.cols + Catgen::FLOAT_LANES - 1) / Catgen::FLOAT_LANES;"]
        for number, function in enumerate(program.functions, 1):
            name = f"EpilogueVf{number if len(program.functions) > 1 else ''}"
            printer = _RegisterPrinter(function, scalars)
            lines += [*printer.definition(name), ""]
            body += [printer.call(name), BARRIER]
    else:
        body = _buffer_body(program, names, scalars)
    members = [
        f"static constexpr uint32_t SCRATCH_BUFFERS = {program.scratch_buffers};",
        f"static constexpr uint32_t SCRATCH_END = {plan.target.arch.ub_end // 1024} * 1024;",
        "",
        *block(listed("CATLASS_DEVICE static void Run(", parameters, ")"), body),
    ]
    return [*lines, *block(f"struct {NAME}", members, "};")]


def _buffer_body(program: BufferProgram, sources: dict[Node, str], scalars: Scalars) -> list[str]:
    buffers: dict[str, str] = {}

    def name(node: Node) -> str:
        if node.uniform:
            return scalars.on_device(node)
        place = program.places[node]
        if isinstance(place, Tensor):
            return sources.get(node) or place.identifier
        buffer = f"{node.dtype.letter}{place}"
        buffers[buffer] = f"auto {buffer} = scratch.At<{node.dtype.cpp}>({place});"
        return buffer

    lines = []
    for step in program.steps:
        node = step.node
        if isinstance(step.place, Tensor):
            lines += [f"AscendC::DataCopy({step.place.identifier}, {name(node)}, count);", BARRIER]
            continue
        operands = [name(arg) for arg in node.args]
        lines += on_buffers(node, name(node), operands)
    if program.mask_buffer is not None:
        buffers["chosen"] = f"auto chosen = scratch.At<uint8_t>({program.mask_buffer});"
    count = "uint32_t count = RoundUp<Catgen::FLOAT_LANES>(pass.rows * pass.pitch);"
    return [count, *buffers.values(), *lines]


class _RegisterPrinter:
    def __init__(self, function: VectorFunction, scalars: Scalars) -> None:
        self.function, self.scalars = function, scalars
        self.arguments: dict[str, str] = {}  # by the parameter's declaration
        self.per_column = [line for step in function.outer for line in self.statements(step)]
        self.per_row = [line for step in function.inner for line in self.statements(step)]
        self.arguments |= {
            "uint16_t rows": "uint16_t(pass.rows)",
            "uint16_t chunks": "chunks",
            "uint32_t cols": "pass.cols",
            "uint32_t pitch": "pass.pitch",
        }

    def definition(self, name: str) -> list[str]:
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
            *self.function.declarations(),
            *block("for (uint16_t chunk = 0; chunk < chunks; ++chunk)", column_body),
        ]
        return block(listed(f"__simd_vf__ inline void {name}(", list(self.arguments), ")"), body)

    def call(self, name: str) -> str:
        return listed(f"asc_vf_call<{name}>(", list(self.arguments.values()), ");")

    def operand(self, node: Node) -> str:
        if not node.uniform:
            return self.function.register(node)
        name = self.scalars.on_device(node)
        if node.op != "const":
            self.arguments[f"{node.dtype.cpp} {name}"] = name
        return name

    def pointer(self, step: Step) -> str:
        element = step.node.dtype.cpp
        if isinstance(step.place, Tensor):
            name = tensor = step.place.identifier
        else:
            name = f"spill_{step.node.dtype.letter}{step.place}"
            tensor = f"scratch.At<{element}>({step.place})"
        self.arguments[f"__ubuf__ {element}* {name}"] = f"Catgen::UbPointer({tensor})"
        return name

    def statements(self, step: Step) -> list[str]:
        node, result = step.node, self.operand(step.node)
        if step.action == "store":
            return [store_register(result, f"{self.pointer(step)} + at", node.dtype)]
        if step.action == "load":
            shape = step.place.shape if isinstance(step.place, Tensor) else (M, N)
            offset = "at" if len(shape) == 2 else "row" if shape == (M,) else "col"
            return [load_register(result, f"{self.pointer(step)} + {offset}", node.dtype, offset == "row")]
        return on_registers(node, result, [self.operand(arg) for arg in node.args])

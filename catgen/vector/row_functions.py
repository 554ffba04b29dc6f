"""A row program's fused steps as vector functions. Each has two hardware loops: over rows, and along each row."""

from catgen.base.cpp import block, listed
from catgen.ir.graph import Node
from catgen.vector.allocation import Step, VectorFunction
from catgen.vector.instructions import load_register, on_registers, store_register
from catgen.vector.row_program import Fused, InUb
from catgen.vector.scalars import Scalars
from catgen.vector.ub_arrays import UbArray

_START = {"sum": "0.0f", "max": "-__builtin_inff()"}
_EVERY_LANE = "mask = Reg::CreateMask<float>();"
_COMBINE = {"sum": "Add", "max": "Max"}


class RowFunction:
    def __init__(self, name: str, function: VectorFunction, fused: Fused, scalars: Scalars) -> None:
        self.name, self._function, self._fused, self._scalars = name, function, fused, scalars
        self.pointers: dict[str, tuple[UbArray, str]] = {}  # by its parameter's name: the buffer, and its type
        self.numbers: dict[str, str] = {}  # the type of each uniform number that it takes
        self._totals: list[InUb] = []
        self._outer = [line for step in function.outer for line in self._statements(step)]
        self._inner = [line for step in function.inner for line in self._statements(step)]

    def definition(self) -> list[str]:
        registers: dict[str, dict[str, None]] = {}
        for node in self._function.registers:
            registers.setdefault(node.dtype.cpp, {})[self._operand(node)] = None
        for total in self._totals:
            registers["float"][f"{total.name}_lanes"] = None
        starts, ends = [], [_EVERY_LANE] if self._totals else []
        for total in self._totals:
            lanes = f"{total.name}_lanes"
            starts.append(f"Reg::Duplicate({lanes}, {_START[total.reduction]}, mask);")
            ends += [
                f"Reg::Reduce<Reg::ReduceType::{total.reduction.upper()}>({lanes}, {lanes}, mask);",
                f"Reg::StoreAlign<float, Reg::StoreDist::DIST_FIRST_ELEMENT_B32>({total.name} + row, {lanes}, mask);",
            ]
        along = [
            "uint32_t col = chunk * Rows::LANES, at = row * pitch + col;",
            "mask = Reg::UpdateMask<float>(left);",
            *self._inner,
        ]
        before = [_EVERY_LANE, *self._outer, *starts] if self._outer or starts else []
        row = [
            *before,
            "uint32_t left = cols;",
            *block("for (uint16_t chunk = 0; chunk < chunks; ++chunk)", along),
            *ends,
        ]
        selects = any(node.op == "select" for node in self._function.registers)
        body = [
            *(f"Reg::RegTensor<{element}> {', '.join(names)};" for element, names in registers.items()),
            "Reg::MaskReg mask, chosen;" if selects else "Reg::MaskReg mask;",
            *block("for (uint16_t row = 0; row < rows; ++row)", row),
        ]
        parameters = [
            *(f"__ubuf__ {element}* {name}" for name, (_, element) in self.pointers.items()),
            *(f"{element} {name}" for name, element in self.numbers.items()),
            *("uint16_t rows", "uint16_t chunks", "uint32_t cols", "uint32_t pitch"),
        ]
        return block(listed(f"__simd_vf__ inline void {self.name}(", parameters, ")"), body)

    def _operand(self, node: Node) -> str:
        if not node.uniform:
            return f"{node.dtype.letter}{self._function.registers[node]}"
        name = self._scalars.on_device(node)
        if node.op != "const":
            self.numbers[name] = node.dtype.cpp
        return name

    def _statements(self, step: Step) -> list[str]:
        node, register, place = step.node, self._operand(step.node), step.place
        if place is None:
            return on_registers(node, register, [self._operand(arg) for arg in node.args])
        if isinstance(place, InUb):
            name, array = place.name, place.array
            offset = "at" if place.is_matrix else "col" if place.columns else "row"
        else:
            assert isinstance(place, int)
            name, array, offset = f"spill_{node.dtype.letter}{place}", self._fused.spills[place], "at"
        self.pointers[name] = array, node.dtype.cpp
        if step.action == "load":
            return [load_register(register, f"{name} + {offset}", node.dtype, offset == "row")]
        if not isinstance(place, InUb) or not place.reduction:
            return [store_register(register, f"{name} + at", node.dtype)]
        self._totals.append(place)
        merging = f"{_COMBINE[place.reduction]}<float, Reg::MaskMergeMode::MERGING>"
        return [f"Reg::{merging}({name}_lanes, {name}_lanes, {register}, mask);"]

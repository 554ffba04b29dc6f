"""A row program's fused steps as vector functions. Each has two hardware loops: over rows, and along each row."""

from catgen.base.cpp import block, listed
from catgen.hardware.dtypes import FLOAT32, DType
from catgen.ir.graph import Node
from catgen.vector.allocation import Step, VectorFunction
from catgen.vector.fusion import Fused, InUb
from catgen.vector.instructions import LANES, load_register, on_registers, store_register
from catgen.vector.scalars import Scalars
from catgen.vector.ub_arrays import UbArray

_START = {"sum": "0.0f", "max": "-__builtin_inff()"}
_EVERY_LANE = "mask = Reg::CreateMask<float>();"
_COMBINE = {"sum": "Add", "max": "Max"}


class RowFunction:
    """Its lanes go along a row."""

    def __init__(self, name: str, function: VectorFunction, fused: Fused, scalars: Scalars) -> None:
        self.name, self._function, self._fused, self._scalars = name, function, fused, scalars
        self.pointers: dict[str, tuple[UbArray, str]] = {}  # by its parameter's name: the buffer, and its type
        self.numbers: dict[str, str] = {}  # the type of each uniform number that it takes
        self._totals: list[InUb] = []
        self._outer = [line for step in function.outer for line in self._statements(step)]
        self._inner = [line for step in function.inner for line in self._statements(step)]

    @property
    def extents(self) -> dict[str, str]:
        """Its last parameters, and their values."""
        loops = {"uint16_t rows": "uint16_t(extent.rows)", "uint16_t chunks": "extent.Registers()"}
        return loops | {"uint32_t cols": "extent.columns", "uint32_t pitch": "extent.pitch"}

    def definition(self) -> list[str]:
        starts = [f"Reg::Duplicate({total.name}_lanes, {_START[total.reduction]}, mask);" for total in self._totals]
        lanes = [f"{total.name}_lanes" for total in self._totals]
        body = [*self._function.declarations(lanes), *self._loops([*self._outer, *starts])]
        parameters = [
            *(f"__ubuf__ {element}* {name}" for name, (_, element) in self.pointers.items()),
            *(f"{element} {name}" for name, element in self.numbers.items()),
            *self.extents,
        ]
        return block(listed(f"__simd_vf__ inline void {self.name}(", parameters, ")"), body)

    def _loops(self, before: list[str]) -> list[str]:
        ends = [_EVERY_LANE] if self._totals else []
        for total in self._totals:
            lanes = f"{total.name}_lanes"
            ends += [
                f"Reg::Reduce<Reg::ReduceType::{total.reduction.upper()}>({lanes}, {lanes}, mask);",
                f"Reg::StoreAlign<float, Reg::StoreDist::DIST_FIRST_ELEMENT_B32>({total.name} + row, {lanes}, mask);",
            ]
        along = [
            "uint32_t col = chunk * Rows::LANES, at = row * pitch + col;",
            "mask = Reg::UpdateMask<float>(left);",
            *self._inner,
        ]
        row = [
            *([_EVERY_LANE, *before] if before else []),
            "uint32_t left = cols;",
            *block("for (uint16_t chunk = 0; chunk < chunks; ++chunk)", along),
            *ends,
        ]
        return block("for (uint16_t row = 0; row < rows; ++row)", row)

    def _load(self, register: str, name: str, offset: str, dtype: DType) -> str:
        return load_register(register, f"{name} + {offset}", dtype, offset == "row")

    def _store(self, register: str, name: str, dtype: DType) -> str:
        return store_register(register, f"{name} + at", dtype)

    def _operand(self, node: Node) -> str:
        if not node.uniform:
            return self._function.register(node)
        name = self._scalars.on_device(node)
        if node.op != "const":
            self.numbers[name] = node.dtype.cpp
        return name

    def _statements(self, step: Step) -> list[str]:
        node, register, place = step.node, self._operand(step.node), step.place
        if place is None:
            return on_registers(node, register, [self._operand(arg) for arg in node.args])
        if isinstance(place, InUb):
            # A buffer may be read as one type and written as another.
            name, array = place.name + ("" if node.dtype == FLOAT32 else f"_{node.dtype.letter}"), place.array
            offset = "at" if place.is_matrix else "col" if place.columns else "row"
        else:
            assert isinstance(place, int)
            name, array, offset = f"spill_{node.dtype.letter}{place}", self._fused.spills[place], "at"
        if offset == "row" and array.fixed_pitch == LANES:
            offset = "row * Rows::LANES"
        self.pointers[name] = array, node.dtype.cpp
        if step.action == "load":
            return [self._load(register, name, offset, node.dtype)]
        if not isinstance(place, InUb) or not place.reduction:
            return [self._store(register, name, node.dtype)]
        self._totals.append(place)
        merging = f"{_COMBINE[place.reduction]}<float, Reg::MaskMergeMode::MERGING>"
        return [f"Reg::{merging}({name}_lanes, {name}_lanes, {register}, mask);"]


class DownFunction(RowFunction):
    """For packed rows: its lanes go down a column, so each has a row to itself."""

    @property
    def extents(self) -> dict[str, str]:
        groups = "uint16_t(CeilDiv<Rows::LANES>(extent.rows))"
        loops = {"uint16_t groups": groups, "uint16_t cols": "uint16_t(extent.columns)"}
        return loops | {"uint32_t rows": "extent.rows", "uint32_t pitch": "extent.pitch"}

    def _loops(self, before: list[str]) -> list[str]:
        along = ["Reg::Adds(places, firsts, uint32_t{col}, mask);", *self._inner]
        group = [
            "uint32_t row = group * Rows::LANES, at = row * pitch;",
            "mask = Reg::UpdateMask<float>(rows);",
            *before,
            *block("for (uint16_t col = 0; col < cols; ++col)", along),
            *(f"Reg::StoreAlign({total.name} + row, {total.name}_lanes, mask);" for total in self._totals),
        ]
        return [
            "Rows::Places firsts, places;",
            _EVERY_LANE,
            "Reg::Arange((Reg::RegTensor<int32_t>&)firsts, 0);",
            "Reg::Muls(firsts, firsts, pitch, mask);",
            *block("for (uint16_t group = 0; group < groups; ++group)", group),
        ]

    def _load(self, register: str, name: str, offset: str, dtype: DType) -> str:
        if offset == "at":
            return f"Rows::LoadDown({register}, {name} + at, places, mask);"
        return load_register(register, f"{name} + {offset}", dtype, offset == "col")

    def _store(self, register: str, name: str, dtype: DType) -> str:
        return f"Rows::StoreDown({name} + at, {register}, places, mask);"

"""The steps of a row program's phases, as C++."""

from collections.abc import Iterator

from catgen.base.cpp import block, cpp_bool, listed
from catgen.ir.axes import M, N, Shape, columns_of
from catgen.ir.graph import Node
from catgen.ir.ops import OPS
from catgen.ir.rules import width
from catgen.ir.tensors import Role
from catgen.vector.fusion import Fused
from catgen.vector.instructions import BARRIER, on_buffers
from catgen.vector.partials import reducer
from catgen.vector.pieces import Piece
from catgen.vector.row_functions import DownFunction, RowFunction
from catgen.vector.row_program import Phase, RowProgram
from catgen.vector.scalars import Scalars
from catgen.vector.ub_arrays import UbArray


class PhasePrinter:
    """Its statements use `params` and `tile`."""

    def __init__(self, program: RowProgram, scalars: Scalars, prefix: str) -> None:
        self.program, self.scalars, self._prefix = program, scalars, prefix
        self.functions: list[RowFunction] = []
        self._declared: dict[str, str] = {}

    def loads(self, phase: Phase) -> list[str]:
        return [self._load(node) for node in phase.loads]

    def _load(self, node: Node) -> str:
        if node.attr.wraps:
            place, extent = self._in_gm(node.attr), self._extent(node.shape)
            return f"Rows::LoadWrapped({self._tensor(node)}, {place}, {extent}, tile.row, params.positions);"
        if node.attr.role is not Role.PRODUCT:
            return f"Rows::Load({self._tensor(node)}, {self._in_gm(node.attr)}, {self._extent(node.shape)});"
        window, scale = self.program.windows.index(node.attr), self.program.scale(width(node.shape))
        return f"Rows::LoadWindow({self._tensor(node)}, tile, /*window*/ {window}, /*scale*/ {scale});"

    def stores(self, phase: Phase) -> list[str]:
        lines = []
        for output, node in phase.stores:
            if OPS[node.op].reduces:
                first = f"{self._stack_offset(output)} + {self._first_column(output)}"
                place, columns = f"params.partials_{output.name}", f"{self._extent(node.shape)}.columns"
                lines.append(
                    f"Rows::AddToPartials<{reducer(node.op)}>({place}, {first}, {self._tensor(node)}, {columns});"
                )
            else:
                lines.append(f"Rows::Store({self._in_gm(output)}, {self._tensor(node)}, {self._extent(node.shape)});")
        return lines

    def steps(self, phase: Phase) -> list[str]:
        lines: list[str] = []
        self._declared, counted = {}, None
        for step in phase.steps:
            if isinstance(step, Fused):
                lines += self._fused(step)
            elif call := self._call(step):
                lines.append(call)
            else:
                if step.shape != counted:
                    lines.append(f"{'count' if counted else 'uint32_t count'} = {self._extent(step.shape)}.Count();")
                    counted = step.shape
                lines += self._instruction(step)
        return [*self._declared.values(), *lines]

    def tables(self) -> list[str]:
        """What is worked out once, before the first phase."""
        lines: dict[str, str] = {}
        for node in self.program.phasing.nodes:
            if table := self.program.table_of(node):
                offsets = self._array(self.program.helpers[f"{table.name}_offsets"], "uint32_t")
                if node.op == "repeat":
                    lines[table.name] = f"Rows::MakeRepetition({offsets}, {table.length}, {width(node.args[0].shape)});"
                elif node.op == "stretch":
                    extents = ", ".join(self._extent(shape[-1:]) for shape in (node.shape, node.args[0].shape))
                    lines[table.name] = f"Rows::MakeStretch({offsets}, {table.length}, {extents});"
                else:
                    signs = self._array(self.program.helpers[f"{table.name}_signs"], "int32_t")
                    lines[table.name] = f"Rows::MakeRotation({offsets}, {signs}, {table.length}, {node.attr});"
        return list(lines.values())

    def _array(self, array: UbArray, element: str) -> str:
        if array.number < len(self.program.totals):
            raise AssertionError("a total is written through tile.Total")
        return f"tile.{array.life.value}<{element}>({array.number})"

    def _tensor(self, node: Node) -> str:
        return self._array(self.program.places[node], node.dtype.cpp)

    def _named(self, array: UbArray, element: str, letter: str, is_written: bool = False) -> str:
        name = f"{array.name}_{letter}"
        if array.number >= len(self.program.totals):
            value = self._array(array, element)
        else:
            value = f"tile.Total({array.number})" if is_written else f"tile.Single<float>({array.number})"
        self._declared.setdefault(name, f"auto {name} = {value};")
        return name

    def _name(self, node: Node, is_written: bool = False) -> str:
        if node.uniform:
            return self.scalars.in_params(node)
        return self._named(self.program.places[node], node.dtype.cpp, node.dtype.letter, is_written)

    def _helper(self, name: str, element: str) -> str:
        return self._named(self.program.helpers[name], element, element.removesuffix("_t"))

    def _extent(self, shape: Shape) -> str:
        columns = columns_of(shape)
        if not columns:
            return "tile.OfRows()"
        rows = "tile.rows" if M in shape else 1
        if columns.fixed:
            return f"Rows::Extent{{{rows}, {columns.fixed}, {self.program.pitch_of_period(columns.fixed)}}}"
        return f"tile.{'OfMatrix' if M in shape else 'OfColumns'}({self.program.scale(columns)})"

    def _first_column(self, piece: Piece) -> str:
        if not piece.columns or piece.columns.fixed:
            return "0"
        scale = self.program.scale(piece.columns)
        own = f"tile.column * {scale}" if scale > 1 else "tile.column"
        return f"{piece.index} * {piece.columns.cpp('params.')} + {own}" if piece.index else own

    def _stack_offset(self, piece: Piece) -> str:
        """In rows for a matrix, and in elements for a vector."""
        return f"int64_t{{tile.matrix}} * {piece.whole.axes[1].cpp('params.')}" if piece.stack else "0"

    def _in_gm(self, piece: Piece) -> str:
        first, pitch = [self._stack_offset(piece), "tile.row" if M in piece.shape and not piece.wraps else "0"], "0"
        if piece.is_matrix:
            rows, pitch = " + ".join(term for term in first if term != "0"), f"params.ld_{piece.name}"
            first = [f"({rows}) * {pitch}" if piece.stack else f"{rows} * {pitch}"] if rows else []
        offset = " + ".join(term for term in (*first, self._first_column(piece)) if term != "0") or "0"
        is_read_once = piece.role is Role.INPUT and piece.is_matrix and not piece.wraps
        return f"{{params.{piece.identifier}, {offset}, {pitch}{', tile.streams' if is_read_once else ''}}}"

    def _fused(self, fused: Fused) -> Iterator[str]:
        """The chip orders vector functions by itself."""
        self._declared.setdefault("extent", "Rows::Extent extent;")
        flat = ".Flat()" if len(fused.shape) == 2 and self.program.is_flat(fused) else ""
        yield f"extent = {self._extent(fused.shape)}{flat};"
        along = list(self._calls(fused, RowFunction))
        if self.program.goes_down(fused):
            yield from block("if (tile.pitch * SCALE <= PACKED)", self._calls(fused, DownFunction))[:-1]
            along = block("} else", along)
        yield from along

    def _calls(self, fused: Fused, kind: type[RowFunction]) -> Iterator[str]:
        written = {self.program.places.get(node) for node in fused.nodes}
        for vector_function in fused.program.functions:
            name = f"{self._prefix}Vf{len(self.functions) + 1}"
            self.functions.append(function := kind(name, vector_function, fused, self.scalars))
            buffers = (
                f"tile.Total({array.number})"
                if array.number < len(self.program.totals) and array in written
                else f"tile.{array.life.value}<{element}>({array.number})"
                for array, element in function.pointers.values()
            )
            arguments = [
                *(f"Catgen::UbPointer({buffer})" for buffer in buffers),
                *(f"params.{number}" for number in function.numbers),
                *function.extents.values(),
            ]
            yield listed(f"asc_vf_call<{name}>(", arguments, ");")

    def _instruction(self, node: Node) -> list[str]:
        if node.op == "copy":
            return [f"AscendC::DataCopy({self._name(node)}, {self._name(node.args[0])}, count);", BARRIER]
        if node.op == "select":
            self._declared.setdefault(
                "chosen", f"auto chosen = {self._array(self.program.helpers['chosen'], 'uint8_t')};"
            )
        operands = [self._name(arg) for arg in node.args]
        return on_buffers(node, self._name(node), operands)

    def _call(self, node: Node) -> str:
        """Of the library in templates/device/catgen/rows. Empty for a plain instruction."""
        op, extent = OPS[node.op], self._extent(node.shape)
        vectors = [arg for arg in node.args if not arg.uniform]
        brief = self.program.in_one_register
        if op.is_elementwise and node.args and all(arg.shape == node.shape and arg not in brief for arg in vectors):
            return ""
        result, source = self._name(node, is_written=True), self._name(vectors[0]) if vectors else ""
        if node.op == "load":
            own = f" + tile.matrix * sizeof({node.attr.dtype.cpp})" if node.attr.stack else ""
            return f"Rows::FillFromGm({result}, params.{node.attr.identifier}{own}, tile.rows);"
        if not node.args:
            first = "tile.row" if node.shape == (M,) else f"tile.column * {self.program.scale(node.attr)}"
            return f"Rows::CountUp({result}, {first}, {extent}.columns);"
        if op.reduces == N:
            parts = source if self.program.may_overwrite(node) else self._helper("parts", "float")
            lanes = f"{parts}, {self._helper('lanes', 'float')}"
            way = "Sum" if node.op == "row_sum" else "Maximum"
            return f"Rows::ReduceEachRow<Rows::{way}>({result}, {source}, {lanes}, {self._extent(vectors[0].shape)});"
        if op.reduces:
            return f"Catgen::FoldRows<{reducer(node.op)}>({result}, {source}, tile.rows, {extent}.pitch);"
        if op.moves_columns:
            return self._move(node, result, source)
        operands = [self._broadcast(arg, extent) for arg in vectors]
        function = "Spread" if node.op == "copy" else f"OnMatrix<Rows::By::{op.instruction}>"
        return f"Rows::{function}({result}, {', '.join(operands)}, {extent});"

    def _broadcast(self, operand: Node, extent: str) -> str:
        if operand in self.program.in_one_register:
            return f"Rows::InEveryRepeat({self._name(operand)})"
        if len(operand.shape) == 2:
            return f"Rows::AsMatrix({self._name(operand)}, {extent}.pitch)"
        if operand.shape == (M,):
            return f"Rows::AlongRows({self._name(operand)}, {self._helper('blocks', operand.dtype.cpp)}, tile.rows)"
        return f"Rows::DownColumns({self._name(operand)})"

    def _move(self, node: Node, result: str, source: str) -> str:
        extent, before = self._extent(node.shape), self._extent(node.args[0].shape)
        if node in self.program.in_one_register:
            extent = "Rows::Extent{tile.rows, Rows::LANES, Rows::LANES}"
        if node.op in ("even", "odd"):
            return f"Rows::EveryOther({result}, {source}, /*odd*/ {cpp_bool(node.op == 'odd')}, {before});"
        if node.op == "block_peak":
            return f"Rows::BlockPeaks({result}, {source}, {extent});"
        if node.op == "over_block":
            return f"Rows::OverBlocks({result}, {source}, {before});"
        table = self.program.table_of(node)
        by_table = f", {self._helper(f'{table.name}_offsets', 'uint32_t')}, {table.length}" if table else ""
        if node.op in ("repeat", "stretch"):
            return f"Rows::{node.op.capitalize()}({result}, {source}, {extent}, {before}{by_table});"
        if table:
            signs = self._helper(f"{table.name}_signs", "int32_t")
            return f"Rows::Rotate({result}, {source}, {extent}{by_table}, {signs});"
        return f"Rows::Rotate({result}, {source}, {extent}, {node.attr});"

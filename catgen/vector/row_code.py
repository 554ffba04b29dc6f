"""A row program as the struct that Catgen::Rows::Driver runs, with the host code around a launch."""

from collections.abc import Sequence
from dataclasses import dataclass

from catgen.base.cpp import block, cpp_bool, listed
from catgen.ir.axes import Sizes
from catgen.ir.ops import OPS
from catgen.ir.signature import Argument
from catgen.ir.tensors import Role, Tensor
from catgen.vector import partials
from catgen.vector.pieces import Piece, loaded_pieces
from catgen.vector.row_program import VERY_SHORT, RowProgram
from catgen.vector.row_steps import PhasePrinter
from catgen.vector.scalars import Scalars

_EXCHANGE_BYTES = 512  # for each total, in which the cores that share a row leave their parts


@dataclass(frozen=True)
class RowCode:
    """The host's statements use `args`, and `cores`, the number of cube cores."""

    includes: tuple[str, ...]
    definitions: str  # of the struct, and of its vector functions
    workspace_bytes: str  # the exchange comes first
    params: str  # defines the variable of the struct's Params, given the address `row_workspace`
    before_launch: str  # with `stream`
    after_launch: str


def row_code(program: RowProgram, name: str, variable: str = "params", batch_invariant: bool = False) -> RowCode:
    scalars, column_totals = Scalars(program.graph), _column_totals(program)
    fields = _fields(program, scalars)
    fields |= {f"Catgen::Partials partials_{output.name}": f"partials_{output.name}" for output in column_totals}
    exchange = _EXCHANGE_BYTES * len(program.totals)
    statements = [*scalars.statements, *partials.declarations(column_totals, f"row_workspace + {exchange}")]
    statements.append(listed(f"const {name}::Params {variable}{{", list(fields.values()), "};"))
    headers = ["rows/driver.hpp", "rows/moves.hpp"]
    headers += ["evg/cast_traits.hpp"] if program.arch.has_registers else []
    headers += ["rows/packed.hpp"] if program.packed == VERY_SHORT else []
    headers += ["rows/mx.hpp"] if any(node.op in ("block_peak", "over_block") for node in program.graph.nodes) else []
    headers += ["rows/column_totals.hpp"] if column_totals else []
    return RowCode(
        includes=tuple(f"catgen/{header}" for header in headers),
        definitions="\n".join(_definitions(program, name, scalars, list(fields), batch_invariant)),
        workspace_bytes=" + ".join([str(exchange), *map(partials.cpp_bytes, column_totals)]),
        params="\n".join(statements),
        before_launch="\n".join(partials.begin(output, op, f"{variable}.") for output, op in column_totals.items()),
        after_launch="\n".join(partials.finish(output, op, f"{variable}.") for output, op in column_totals.items()),
    )


def workspace_bytes(program: RowProgram, sizes: Sizes, cores: int) -> int:
    """What `RowCode.workspace_bytes` comes to."""
    return _EXCHANGE_BYTES * len(program.totals) + partials.workspace_bytes(_column_totals(program), sizes, cores)


def _column_totals(program: RowProgram) -> dict[Tensor, str]:
    """Those outputs, and the op that gives each."""
    stores = (store for phase in program.phases for store in phase.stores)
    return {output.whole: node.op for output, node in stores if OPS[node.op].reduces}


def _fields(program: RowProgram, scalars: Scalars) -> dict[str, str]:
    """The declaration of each member of Params, and its value."""
    fields = {"uint32_t m": "args.m", "uint32_t n": "args.n"}
    pieces = [*loaded_pieces(program.graph), *program.graph.outputs]
    for tensor in dict.fromkeys(piece.whole for piece in pieces if isinstance(piece, Piece)):
        if tensor.role is not Role.PRODUCT and tensor not in _column_totals(program):
            argument = Argument(tensor)
            fields |= {"uint32_t positions": "args.positions"} if tensor.wraps else {}
            fields[f"GM_ADDR {argument.field}"] = f"args.{argument.field}"
            if pitch := argument.pitch:
                fields[f"int64_t {pitch}"] = f"args.{pitch} != 0 ? args.{pitch} : {argument.line.cpp('args.')}"
    return fields | scalars.fields


def _definitions(program: RowProgram, name: str, scalars: Scalars, fields: Sequence[str], invariant: bool) -> list[str]:
    printer, phases = PhasePrinter(program, scalars, name), program.phases
    arrays = [
        f"{{Rows::Life::{array.life.name}, {array.bits // 8}, {cpp_bool(array.has_rows)}, {array.scale}, "
        f"{array.fixed_pitch}, {program.skew(array)}}}, // {array.number}: {array.name}"
        for array in program.arrays
    ]
    traits = zip(*((phase.loads, phase.steps or phase.stores, phase.stores) for phase in phases), strict=True)
    passes = "".join(f"number == {at} ? {program.phasing.phase[node]}U : " for at, node in enumerate(program.totals))
    members = [
        *block("struct Params", (f"{field};" for field in fields), "};"),
        "",
        f"static constexpr uint32_t LEVELS = {program.phasing.levels};",
        f"static constexpr uint32_t TOTALS = {len(program.totals)};",
        f"static constexpr Rows::Online ONLINE{{{', '.join(map(str, program.online or ()))}}};",
        f"static constexpr uint32_t DIVISOR = {program.narrowest.divisor}; // columns are counted in n / DIVISOR",
        f"static constexpr uint32_t SCALE = {program.widest_scale};",
        f"static constexpr uint32_t GRAIN = {program.grain};",
        f"static constexpr uint32_t PACKED = {program.packed}; // rows of up to so many columns have no gaps in UB",
        f"static constexpr bool FIXED_ORDER = {cpp_bool(invariant and program.totals)}; // of a row's terms",
        f"static constexpr uint32_t CAPACITY = {program.capacity};",
        f"static constexpr uint32_t BUFFER_COUNT = {len(arrays)};",
        "// Each one's life, bytes in an element, whether it has rows, its scale or else its pitch, and its skew.",
        *block("static constexpr Rows::Buffer BUFFERS[] =", arrays, "};"),
        "",
        *_lookup("Phase", [_among(trait) for trait in traits]),
        *_lookup("Total", [f"{passes}0U", _among([node.op == "row_max" for node in program.totals])]),
        *block(
            f"CATLASS_DEVICE static void Prepare(Rows::Tile const&{' tile' if printer.tables() else ''})",
            printer.tables(),
        ),
    ]
    for method, print_phase in (("Load", printer.loads), ("Compute", printer.steps), ("Store", printer.stores)):
        cases = [(number, lines) for number, phase in enumerate(phases) if (lines := print_phase(phase))]
        body = [line for number, lines in cases for line in block(f"if (phase == {number})", lines)]
        head = f"CATLASS_DEVICE static void {method}(Params const& params, uint32_t phase, Rows::Tile const& tile)"
        members += ["", *block(head, body)]
    aliases = [
        "namespace Rows = Catgen::Rows;",
        *(["namespace Reg = AscendC::Reg;"] if program.arch.has_registers else []),
    ]
    return [
        *aliases,
        "",
        *(line for function in printer.functions for line in (*function.definition(), "")),
        *block(f"struct {name}", members, "};"),
        f"static_assert(Rows::Bytes<{name}>(1, {name}::GRAIN, 1) == {program.bytes(1, program.grain)}, "
        '"These are not the buffers of the plan");',
    ]


def _among(holds: Sequence[object]) -> str:
    return " || ".join(f"number == {at}" for at, it in enumerate(holds) if it) or "false"


def _lookup(kind: str, members: Sequence[str]) -> list[str]:
    """By comparisons, since a table would be built on the scalar unit's stack at each call."""
    head = f"CATLASS_DEVICE static Rows::{kind} {kind}At([[maybe_unused]] uint32_t number)"
    return [*block(head, [listed("return {", members, "};")]), ""]

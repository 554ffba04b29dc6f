"""The structs that Catgen::Attention::Kernel is made from."""

from collections.abc import Iterable, Mapping

from catgen.base.cpp import block, cpp_bool, listed
from catgen.ir.graph import Graph, const
from catgen.ir.program import Program
from catgen.ir.tensors import Role, Tensor
from catgen.kernels.attention import bounds
from catgen.kernels.attention.formulas import (
    MAXIMUM,
    REAL_KEY,
    REAL_QUERY,
    SUM,
    VALUES,
    Formula,
    has_plain_score,
    scale_of,
)
from catgen.kernels.attention.layout import ROW_BYTES, Layout, heads_of
from catgen.kernels.attention.shares import LEAST_SAVED
from catgen.vector.row_steps import PhasePrinter
from catgen.vector.scalars import Scalars, literal

_HELD = {
    VALUES: "strip.values",
    MAXIMUM: "strip.OfRow(strip.statistics)",
    SUM: "strip.OfRow(strip.statistics + Ub::ROW_BYTES)",
    REAL_QUERY: "strip.OfRow(Ub::Q_INDEX)",
    REAL_KEY: "strip.OfKey(Ub::KV_INDEX)",
}
_UNUSED = "[[maybe_unused]] "


class Printer:
    def __init__(self, program: Program, layout: Layout, mask: Graph | None) -> None:
        self._layout, self._mask = layout, mask
        self._heads = {tensor.name: tensor for tensor in program.graph.inputs if not tensor.is_number}

    def definitions(self) -> list[str]:
        formulas = self._layout.formulas
        score_heads, output_heads = heads_of(formulas.on_scores), heads_of(formulas.on_totals)
        return [
            *self._ub(),
            *_struct("HeadInputs", _params({f"GM_ADDR in_{name}": f"args.in_{name}" for name in self._heads}, [])),
            *self._fill("ScoreHeads", "SCORE_HEADS", score_heads),
            *self._fill("OutputHeads", "OUTPUT_HEADS", output_heads),
            *self._bounds(),
            *self._function("Score", formulas.score, "SCORE_HEADS", score_heads),
            *self._function("MaskedScore", formulas.masked_score, "SCORE_HEADS", score_heads),
            *self._function("Outputs", formulas.outputs, "OUTPUT_HEADS", output_heads, stores=True),
            *self._function("RowOutputs", formulas.row_outputs, "OUTPUT_HEADS", output_heads, stores=True),
        ]

    def constants(self, batch_invariant: bool) -> list[str]:
        layout, attention = self._layout, self._layout.attention
        sizes = {
            "HEADS": attention.heads,
            "KV_HEADS": attention.kv_heads,
            "HEAD_DIM": attention.head_dim,
            "VALUE_DIM": attention.value_dim,
            "V_WIDTH": attention.v_width,
            "PAGE_SIZE": attention.page_size,
            "ROWS": layout.rows,
            "TILE_HEADS": layout.tile_heads,
            "KEYS": layout.keys,
            "RING": layout.ring,
            "Q_STAGES": layout.q_stages,
            "RESULT_STAGES": layout.result_stages,
            "HELD_ROWS": layout.held_rows,
            "CORE_COST": layout.core_cost,
            "LEAST_SAVED": LEAST_SAVED,
            "LOADED_ELEMENTS": layout.loaded_elements,
            "FORMULA_ROWS": layout.formula_rows,
            "OUTPUT_ROWS": layout.output_rows,
            "ROW_OUTPUT_PITCH": layout.row_output_pitch,
            "L1_BYTES": layout.l1_bytes,
        }
        scale = literal(const(scale_of(attention) if has_plain_score(attention) else 1))
        loaded = {tensor for formula in layout.formulas.on_scores for tensor in formula.loads.values()}
        return [
            *_constants(sizes),
            f"static constexpr float SCALE = {scale}; // that the softmax applies",
            f"static constexpr bool HAS_INDICES = {cpp_bool(loaded & {REAL_QUERY, REAL_KEY})};",
            f"static constexpr bool SPILLS = {cpp_bool(layout.spills)}; // the totals of P x V wait in GM",
            f"static constexpr bool BATCH_INVARIANT = {cpp_bool(batch_invariant)};",
        ]

    def _ub(self) -> list[str]:
        sizes = {"ROW_BYTES": ROW_BYTES, "STAGING_BYTES": self._layout.staging_bytes}
        return ["// Where each buffer starts in UB.", *_struct("Ub", _constants(self._layout.ub_starts | sizes))]

    def _fill(self, name: str, region: str, heads: list[str]) -> list[str]:
        fills = [
            f"Attention::FillByHead<Config, {self._heads[head].dtype.cpp}>"
            f"(ub[Ub::{region} + {at} * Ub::ROW_BYTES], params.in_{head}, share);"
            for at, head in enumerate(heads)
        ]
        parameters = ["HeadInputs::Params const& params", "Attention::Bytes const& ub", "Attention::Share const& share"]
        method = ["", "template <class Config>", *_method("void Fill", parameters, fills)] if heads else []
        return _struct(name, [_exists(heads), *method])

    def _bounds(self) -> list[str]:
        fields, host, body = dict[str, str](), list[str](), ["return Bounds::Holds::ALWAYS;"]
        if graph := self._mask:
            scalars = Scalars(graph)
            loaded = (node.attr for node in graph.nodes if node.op == "load" and not node.uniform)
            fields = _addresses(tensor for tensor in loaded if tensor.role is Role.INPUT) | scalars.fields
            host = scalars.statements
            body = bounds.statements(graph, scalars, {name: tensor.dtype for name, tensor in self._heads.items()})
        parameters = [f"{_UNUSED}Params const& params", f"{_UNUSED}Attention::Region const& region"]
        members = [_exists(graph), "", *_params(fields, host), "", *_method("Bounds::Holds Keeps", parameters, body)]
        return ["// Whether the mask holds throughout a block, or nowhere in it.", *_struct("Mask", members)]

    def _function(
        self, name: str, formula: Formula | None, region: str, heads: list[str], stores: bool = False
    ) -> list[str]:
        fields, host, run, store, functions = dict[str, str](), list[str](), list[str](), list[str](), list[str]()
        if formula:
            program, scalars = formula.program, Scalars(formula.program.graph)
            printer = PhasePrinter(program, scalars, name)
            fields = _addresses(formula.stores.values() if stores else ()) | scalars.fields
            host = scalars.statements
            run = [
                *block("Rows::Place const places[] =", self._places(formula, region, heads), "};"),
                "Rows::Tile const tile = strip.With(places);",
                *(line for phase in program.phases if phase.steps for line in _scope(printer.steps(phase))),
            ]
            store = [
                f"Attention::StoreRows<Config, {output.dtype.cpp}>"
                f"(params.{output.identifier}, queries, share, strip, {self._layout.staged[formula, array]});"
                for array, output in (formula.stores.items() if stores else ())
            ]
            functions = [line for function in printer.functions for line in (*function.definition(), "")]
        unused = "" if formula else _UNUSED
        params, strip = f"{_UNUSED}Params const& params", f"{unused}Attention::Strip const& strip"
        members = [_exists(formula), "", *_params(fields, host), "", *_method("void Run", [params, strip], run)]
        if stores:
            parameters = [params, f"{unused}uint32_t queries", f"{unused}Attention::Share const& share", strip]
            members += ["", "template <class Config>", *_method("void Store", parameters, store)]
        return [*functions, *_struct(name, members)]

    def _places(self, formula: Formula, region: str, heads: list[str]) -> list[str]:
        starts = zip(formula.scratch, self._layout.scratch(formula), strict=False)
        places = {array: f"Ub::SCRATCH + {start}" for array, start in starts}
        for array, tensor in formula.loads.items():
            places[array] = (
                _HELD.get(tensor) or f"strip.OfRow(Ub::{region} + {heads.index(tensor.name)} * Ub::ROW_BYTES)"
            )
        for array, tensor in formula.stores.items():
            places[array] = _HELD.get(tensor) or f"strip.staging + {self._layout.staged[formula, array]}"
        return [f"{{{places[array]}, 0}}, // {array.number}: {array.name}" for array in formula.program.arrays]


def _struct(name: str, members: Iterable[str]) -> list[str]:
    return [*block(f"struct {name}", members, "};"), ""]


def _scope(lines: list[str]) -> list[str]:
    return ["{", *block("", lines)[1:]]


def _method(name: str, parameters: list[str], body: list[str]) -> list[str]:
    head = listed(f"CATLASS_DEVICE static {name}(", parameters, ")")
    return block(head, body) if body else [f"{head} {{}}"]


def _constants(values: Mapping[str, int]) -> list[str]:
    return [f"static constexpr uint32_t {name} = {value};" for name, value in values.items()]


def _exists(value: object) -> str:
    return f"static constexpr bool EXISTS = {cpp_bool(value)};"


def _addresses(tensors: Iterable[Tensor]) -> dict[str, str]:
    return {f"GM_ADDR {tensor.identifier}": f"args.{tensor.identifier}" for tensor in tensors}


def _params(fields: Mapping[str, str], host: list[str]) -> list[str]:
    """Each member's declaration and value give the struct, and the host's function that fills it."""
    if not fields:
        return ["struct Params {};", "static Params From(Arguments const& /*args*/) { return {}; }"]
    return [
        *block("struct Params", (f"{field};" for field in fields), "};"),
        "",
        *block(
            f"static Params From({_UNUSED}Arguments const& args)",
            [*host, listed("return {", list(fields.values()), "};")],
        ),
    ]

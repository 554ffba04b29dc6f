"""A kernel with no matmul: every vector core takes whole rows, or a share of a few very long ones."""

from collections.abc import Iterator, Sequence

from catgen.base.integers import ceil_div
from catgen.hardware.chips import Chip
from catgen.ir.axes import N, Sizes
from catgen.ir.case import Case
from catgen.ir.limits import Rule
from catgen.ir.ops import OPS
from catgen.ir.passes import lower
from catgen.ir.printer import as_comments
from catgen.ir.program import Program
from catgen.kernels.plan import Code, Plan, Search, Sections
from catgen.spec import Schedule
from catgen.vector import row_code, row_explanation
from catgen.vector.limits import of_row_program
from catgen.vector.row_program import VERY_SHORT, RowProgram

_KEYS = ("kernel.cores", "epilogue.compute_length")
_SHARED_FROM = 16384  # columns, from which rows/layout.hpp shares a few rows among cores


class RowsPlan(Plan):
    small_shape = (37, 45)
    example_shape = (4096, 4096)

    def __init__(self, program: Program, schedule: Schedule) -> None:
        schedule.allow_only(_KEYS, "it is a key of a matmul, and this spec has no a and b")
        super().__init__(program, schedule)
        # Packed rows add their terms in another order.
        keeps_order = schedule.batch_invariant and any(OPS[node.op].reduces == N for node in program.graph.nodes)
        is_short = schedule.shape is not None and schedule.shape[1] <= VERY_SHORT and not keeps_order
        self.rows = RowProgram(lower(program.graph), self.arch, for_short_rows=is_short)

    @property
    def title(self) -> str:
        return "row kernel"

    @property
    def tile(self) -> tuple[int, int]:
        return 1, self.rows.longest_chunk

    def own_rules(self) -> Iterator[Rule]:
        return of_row_program(self.program.graph, self.signature)

    def workspace_bytes(self, sizes: Sizes) -> int:
        return row_code.workspace_bytes(self.rows, sizes, self.cores)

    def copies(self, sizes: Sizes) -> int:
        return ceil_div(sizes["m"] * sizes["n"], self.rows.longest_chunk) * len(self.signature.arguments)

    def code(self) -> Code:
        rows = row_code.row_code(self.rows, "Function", batch_invariant=self.schedule.batch_invariant)
        context = {
            "rows": rows,
            "own_includes": sorted({*rows.includes, "catgen/rows/kernel.hpp"}),
            "comments": as_comments(self.program.graph),
        }
        return Code("rows.hpp.j2", context, "mix" if self.rows.totals else "vec")

    def cases(self) -> list[Case]:
        vector_cores, chunk = 2 * self.cores, self.rows.longest_chunk
        # With more rows than half of the cores, none is shared.
        unshared, too_long = self.cores + 1, self.rows.longest_kept_row + 77
        return [
            Case("one element", (1, 1)),
            Case("one row", (1, 277)),
            Case("short rows", (vector_cores * 37 + 5, 3)),
            Case("many short rows", (vector_cores * 150 + 5, VERY_SHORT - 3), padded=True),
            Case("whole registers", (vector_cores, 256)),
            Case("ragged edges", (3 * vector_cores + 5, 333), negative=True),
            Case("padded rows", (vector_cores + 1, 259), padded=True),
            # Three blocks for some core, so that it comes back to a buffer that it has used.
            Case("more blocks than cores", (2 * vector_cores + 3, chunk // 2 + 21)),
            Case("rows of several chunks", (unshared, chunk + 77)),
            *([Case("rows longer than UB", (unshared, too_long))] if self.rows.keeps_values else []),
            Case("shared rows", (2, _SHARED_FROM + 8269)),
        ]

    def explain(self, sizes: Sizes) -> Sections:
        return row_explanation.sections(self.rows) | {"Workspace in GM": [f"{self.workspace_bytes(sizes):,} bytes"]}

    def search(self, problems: Sequence[Sizes], chip: Chip) -> Search:
        return _RowsSearch(self, problems)

    @property
    def pinned(self) -> Schedule:
        return self.schedule

    @property
    def summary(self) -> str:
        return str(self.schedule.epilogue.compute_length or "by the shape")


class _RowsSearch(Search):
    """Smaller blocks fill the pipeline sooner, and larger ones start fewer instructions."""

    legend = "elements that a core takes at a time"

    def __init__(self, plan: RowsPlan, problems: Sequence[Sizes]) -> None:
        self.plan, self.problems = plan, problems

    @property
    def untuned(self) -> Schedule:
        return self.plan.schedule.changed(epilogue={"compute_length": None})

    def ranked(self) -> Iterator[Schedule]:
        distinct: dict[object, int] = {}
        for length in (8192, 4096, 2048, 16384, 6144, 12288, 3072, 1024, 512):
            distinct.setdefault(tuple(self._cut(length, sizes) for sizes in self.problems), length)
        return (self.untuned.changed(epilogue={"compute_length": length}) for length in distinct.values())

    def _cut(self, length: int, sizes: Sizes) -> tuple[int, int]:
        """About how many blocks a core's rows make, and how many chunks a row."""
        program, rows = self.plan.rows, ceil_div(sizes["m"], 2 * self.plan.cores)
        width = sizes["n"] // program.narrowest.divisor * program.widest_scale
        return ceil_div(rows, max(length // width, 1)), ceil_div(width, length)


PLAN = RowsPlan

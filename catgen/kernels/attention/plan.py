"""Attention's plan: its tile, its limits, its workspace and its cases."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import geometric_mean

from catgen.base.errors import SpecError
from catgen.base.integers import ceil_div
from catgen.hardware.chips import Chip, choose_chip
from catgen.hardware.dtypes import FLOAT8_TYPES
from catgen.ir.attention import KEYS, QUERIES, Attention, fixed
from catgen.ir.axes import BATCHES, Sizes
from catgen.ir.case import Case
from catgen.ir.limits import INT32_MAX, UINT16_MAX, Rule, at_most, extent, tiles
from catgen.ir.printer import as_comments
from catgen.ir.program import Program
from catgen.ir.signature import shape_text
from catgen.kernels.attention import bounds
from catgen.kernels.attention.code import Printer
from catgen.kernels.attention.estimate import estimate_us
from catgen.kernels.attention.formulas import MOST_TOKENS, mask_graph, masked_formula, output_formula, score_formula
from catgen.kernels.attention.layout import IN_FLIGHT, ROWS, UNIT, Formulas, Layout, key_choices, layouts
from catgen.kernels.attention.shares import LEAST_SAVED, Shares, choose_shares
from catgen.kernels.plan import Code, Plan, Search, Sections
from catgen.spec import Schedule
from catgen.vector.instructions import LANES

_KEYS = ("kernel.cores", "mmad.l1_tile")
_LARGER_IS_SAFER = 0.05  # so half the tile must gain 3.5%, since it loses much more at a larger shape


class AttentionPlan(Plan):
    small_shape = (2, 37, 45)
    example_shape = (1, 4096, 4096)

    def __init__(self, program: Program, schedule: Schedule) -> None:
        schedule.allow_only(_KEYS, f"attention takes only {' and '.join(_KEYS)}")
        super().__init__(program, schedule)
        assert program.attention
        self.attention = attention = program.attention
        for tensor in program.graph.inputs:
            if tensor.dtype in FLOAT8_TYPES and not tensor.is_number:
                raise SpecError(f"inputs.{tensor.name}: a value for each head cannot be {tensor.dtype}; use float16")
        if attention.kv_heads * (widest := max(attention.head_dim, attention.value_dim)) > UINT16_MAX:
            raise SpecError(
                f"attention.kv_heads: a token's {attention.kv_heads} heads of {widest} are more than the {UINT16_MAX} "
                f"elements that a copy to L1 can step over; {UINT16_MAX // widest} heads fit"
            )
        self.mask = mask_graph(attention)
        self.formulas = Formulas(
            score_formula(attention, self.arch),
            masked_formula(attention, self.arch),
            output_formula(program.graph, self.arch, of_rows=False),
            output_formula(program.graph, self.arch, of_rows=True),
        )
        self.layout = self._choose_layout()

    def fitting(self, attention: Attention) -> Iterator[Layout]:
        """The best layout of each tile, the largest first."""
        for rows in ROWS:
            for keys in key_choices(self.arch):
                if layout := next(layouts(attention, self.arch, self.formulas, rows, keys), None):
                    yield layout

    def ranked(self, like: Layout, problems: Sequence[Sizes], chip: Chip) -> list[Layout]:
        """The quickest first. Under `batch_invariant`, only those that give the bits of `like`."""

        def cost(layout: Layout) -> float:
            times = (self._estimate_us(layout, sizes, chip) for sizes in problems)
            return geometric_mean(times) / math.pow(layout.rows * layout.keys, _LARGER_IS_SAFER)

        fitting = self.fitting(self.attention)
        return sorted((x for x in fitting if x.keys == like.keys or not self.schedule.batch_invariant), key=cost)

    def _estimate_us(self, layout: Layout, sizes: Sizes, chip: Chip) -> float:
        shares = choose_shares(layout, sizes, min(self.cores, chip.cores), self.schedule.batch_invariant)
        return estimate_us(layout, shares, sizes, chip)

    def estimate_us(self, sizes: Sizes) -> float:
        return self._estimate_us(self.layout, sizes, choose_chip(self.arch))

    def _choose_layout(self) -> Layout:
        attention, wanted, shape = self.attention, self.schedule.mmad.l1_tile, self.schedule.shape
        largest = next(self.fitting(attention), None)
        if largest is None:
            raise SpecError(self._why_nothing_fits())
        if not wanted:
            return self.ranked(largest, [self.signature.sizes(shape)], choose_chip(self.arch))[0] if shape else largest
        fitting = {(each.rows, each.keys, UNIT): each for each in self.fitting(attention)}
        if wanted not in fitting:
            choices = ", ".join(map(shape_text, fitting))
            raise SpecError(f"mmad.l1_tile: for attention it is rows x keys x {UNIT}, and those that fit are {choices}")
        return fitting[wanted]

    def _why_nothing_fits(self) -> str:
        """Any head_dim that a spec can have fits L1, with the fewest rows."""
        size = self.attention.value_dim
        for smaller in reversed(range(LANES, size, LANES)):
            if any(self.fitting(replace(self.attention, value_dim=smaller))):
                return f"attention.value_dim: {size} does not fit the UB of {self.arch.name}; {smaller} does"
        return f"attention: the formulas' buffers do not fit the UB of {self.arch.name}; use fewer inputs and outputs"

    @property
    def title(self) -> str:
        return "fused attention"

    @property
    def tile(self) -> tuple[int, int]:
        return self.layout.rows, self.layout.keys

    def _shares(self, sizes: Sizes) -> Shares:
        return choose_shares(self.layout, sizes, self.cores, self.schedule.batch_invariant)

    def own_rules(self) -> Iterator[Rule]:
        for axis in (QUERIES, KEYS):
            yield at_most((extent(axis),), MOST_TOKENS, "indices are compared as float32")
        counts = (extent(BATCHES), extent(*fixed(self.layout.streams)), tiles(QUERIES, self.layout.tile_queries))
        yield at_most(counts, INT32_MAX, "tiles are counted in 32 bits")

    def workspace_bytes(self, sizes: Sizes) -> int:
        shares = self._shares(sizes)
        return shares.cores * self.layout.core_bytes + shares.all_parts * self.layout.part_bytes

    def copies(self, sizes: Sizes) -> int:
        run = min(self.attention.page_size or UNIT, UNIT)
        columns = ceil_div(self.attention.head_dim, UNIT) + ceil_div(self.attention.value_dim, UNIT)
        return self._shares(sizes).tiles * (ceil_div(KEYS.extent(sizes), run) * columns + self.layout.tile_heads)

    def code(self) -> Code:
        printer = Printer(self.program, self.layout, self.mask)
        context = {
            "attention": self.attention,
            "definitions": "\n".join(printer.definitions()),
            "constants": "\n".join(printer.constants(self.schedule.batch_invariant)),
            "comments": as_comments(self.attention.graph, self.program.graph),
        }
        return Code("attention.hpp.j2", context, "mix")

    def cases(self) -> list[Case]:
        queries, keys = self.layout.tile_queries, self.layout.keys
        # Enough tiles for some core to come back to every buffer that it has used.
        batches = ceil_div(IN_FLIGHT * self.cores + 1, self.layout.streams)
        # With so many tiles, none is cut into parts.
        unshared = ceil_div(self.cores // 2 + 1, self.layout.streams)
        several_strips = ceil_div(43, self.layout.tile_heads)
        return [
            Case("one query and one key", (1, 1, 1)),
            Case("one query", (2, 1, 173)),
            Case("ragged blocks", (1, queries + 5, 2 * UNIT + 45), negative=True),
            Case("more queries than keys", (1, queries + 19, 13)),
            Case("more tiles than cores", (batches, 3, 21)),
            Case("more blocks than buffers", (unshared, min(queries, several_strips), IN_FLIGHT * keys + UNIT + 9)),
            Case(
                "a last round in parts",
                (ceil_div(self.cores + 1, self.layout.streams), 1, (LEAST_SAVED + 2) * UNIT + 3),
            ),
            Case("shared keys", (1, 1, (LEAST_SAVED + 1) * UNIT + 77)),
        ]

    def explain(self, sizes: Sizes) -> Sections:
        layout, shares = self.layout, self._shares(sizes)
        cut = f", the last {shares.tiles - shares.whole} with their keys cut into {shares.parts} parts"
        shape = shape_text(self.signature.shape(sizes))
        way = "on chip, through UB and L1" if layout.on_chip else "through the workspace"
        return {
            "Tiles": [
                f"{layout.tile_queries} queries x {layout.tile_heads} heads, by blocks of up to {layout.keys} keys",
                f"At {shape}: {shares.tiles:,} tiles on {shares.cores} cores{cut if shares.parts > 1 else ''}",
                f"Scores and weights pass {way}, with {IN_FLIGHT} blocks in flight",
            ],
            "Mask": self._about_mask(),
            "Buffers": [
                f"L1: {layout.l1_bytes:,} of {self.arch.l1:,} bytes",
                f"UB: {layout.ub_bytes:,} of {self.arch.ub_end:,} bytes",
            ],
            "Workspace in GM": [f"{self.workspace_bytes(sizes):,} bytes"],
        }

    def _about_mask(self) -> list[str]:
        if not self.mask:
            return ["None"]
        lines = [f"Its bounds over each {UNIT} keys say whether they are skipped, masked, or kept as they are"]
        if lacking := bounds.unbounded(self.mask):
            lines.append(f"There are no bounds for {', '.join(lacking)}: keys that depend on it are loaded and masked")
        return lines

    def search(self, problems: Sequence[Sizes], chip: Chip) -> Search:
        return _TileSearch(self, problems, chip)

    @property
    def order_of_sums(self) -> dict[str, object]:
        return {"the keys of a block, which are the N of mmad.l1_tile": self.layout.keys}

    @property
    def pinned(self) -> Schedule:
        return self.schedule.changed(mmad={"l1_tile": (*self.tile, UNIT)})

    @property
    def summary(self) -> str:
        return shape_text(self.tile)


class _TileSearch(Search):
    """Smaller tiles give more cores work, and follow a mask's edge more closely."""

    legend = "rows of a tile x keys of a block"

    def __init__(self, plan: AttentionPlan, problems: Sequence[Sizes], chip: Chip) -> None:
        self.plan, self.problems, self.chip = plan, problems, chip

    @property
    def untuned(self) -> Schedule:
        return self.plan.schedule.changed(mmad={"l1_tile": None})

    def ranked(self) -> Iterator[Schedule]:
        for layout in self.plan.ranked(self.plan.layout, self.problems, self.chip):
            yield self.untuned.changed(mmad={"l1_tile": (layout.rows, layout.keys, UNIT)})

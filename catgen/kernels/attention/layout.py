"""How large a tile and a block are, and where their buffers lie in L1 and UB."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, product

from catgen.base.integers import round_up
from catgen.hardware.arch import FRACTAL_ROWS, Arch
from catgen.ir.attention import Attention
from catgen.kernels.attention.formulas import Formula
from catgen.vector.instructions import BLOCK, LANES
from catgen.vector.ub_arrays import UbArray

# As in templates/device/catgen/attention.
UNIT = 128
IN_FLIGHT = 3

ROWS = (128, 64, 32, 16)
ROW_BYTES = LANES * 4  # of a buffer with a value for each of a vector core's rows
_LOADED_ELEMENTS = 8192


@dataclass(frozen=True)
class Formulas:
    """None where the spec needs none."""

    score: Formula | None
    masked_score: Formula | None
    outputs: Formula | None
    row_outputs: Formula | None

    @property
    def on_scores(self) -> list[Formula]:
        return [formula for formula in (self.score, self.masked_score) if formula]

    @property
    def on_totals(self) -> list[Formula]:
        return [formula for formula in (self.outputs, self.row_outputs) if formula]


def heads_of(formulas: list[Formula]) -> list[str]:
    return list(dict.fromkeys(name for formula in formulas for name in formula.heads))


def _starts(sizes: list[int]) -> list[int]:
    """And after them the end."""
    return list(accumulate(sizes, initial=0))


@dataclass(frozen=True)
class Layout:
    attention: Attention
    arch: Arch
    formulas: Formulas
    rows: int  # of a tile
    keys: int  # of a block
    result_stages: int  # in UB, for what the cube core gives
    spills: bool  # the totals of P x V wait in GM between steps
    loaded_elements: int  # of the scores that a vector core takes at a time
    formula_rows: int  # that a formula takes at a time, of one unit of keys
    output_rows: int

    @property
    def on_chip(self) -> bool:
        return self.arch.l0c_to_ub

    @property
    def tile_heads(self) -> int:
        """The heads of a group that share a tile, and so read K and V once."""
        return max(count for count in range(1, self.rows + 1) if self.attention.group % count == 0)

    @property
    def tile_queries(self) -> int:
        return self.rows // self.tile_heads

    @property
    def streams(self) -> int:
        """Of one sequence."""
        return self.attention.heads // self.tile_heads

    @property
    def value_pitch(self) -> int:
        return round_up(self.attention.value_dim, LANES)

    @property
    def row_output_pitch(self) -> int:
        """A block of 32 bytes, of the narrowest type on the way."""
        formula = self.formulas.row_outputs
        return 256 // min(array.bits for array in formula.program.arrays) if formula else BLOCK

    @property
    def held_rows(self) -> int:
        """Those whose totals UB has room for."""
        strip = self.loaded_elements // self.value_pitch // BLOCK * BLOCK
        return 2 * strip if self.spills else self.rows // 2

    @property
    def q_stages(self) -> int:
        """Six flags guard L1. Where the weights come from GM, they take that of a second stage."""
        return 2 if self.on_chip and self._l1_bytes(4, 2) <= self.arch.l1 else 1

    @property
    def ring(self) -> int:
        """The slots in L1 for a unit of K or V."""
        return 4 if self._l1_bytes(4, 1) <= self.arch.l1 else 3

    @property
    def l1_bytes(self) -> int:
        return self._l1_bytes(self.ring, self.q_stages)

    def _l1_bytes(self, ring: int, q_stages: int) -> int:
        weights = (IN_FLIGHT if self.on_chip else 1) * self.keys
        queries = q_stages * round_up(self.attention.head_dim, FRACTAL_ROWS)
        return 2 * (ring * UNIT * UNIT + self.rows * (weights + queries))

    @property
    def core_bytes(self) -> int:
        """Of GM, for the steps in flight."""
        of_row = IN_FLIGHT * self.keys * 6 + (IN_FLIGHT + self.spills) * self.value_pitch * 4
        return 0 if self.on_chip else self.rows * of_row

    @property
    def core_cost(self) -> int:
        """What starting a core adds to a launch, as columns of K and V in one unit of keys."""
        return 0 if self.on_chip else 170

    @property
    def part_bytes(self) -> int:
        return self.rows * (self.value_pitch + 2 * BLOCK) * 4

    def scratch(self, formula: Formula) -> list[int]:
        """Where its scratch buffers start, within the room that all formulas share."""
        on_totals = formula in self.formulas.on_totals
        strip = (self.output_rows, self._pitch_of(formula)) if on_totals else (self.formula_rows, UNIT)
        return _starts([round_up(array.bytes(*strip), 32) for array in formula.scratch])

    @cached_property
    def staged(self) -> dict[tuple[Formula, UbArray], int]:
        """Where each output starts in a staging buffer."""
        return dict(zip(self._staged_bytes, _starts(list(self._staged_bytes.values())), strict=False))

    @cached_property
    def staging_bytes(self) -> int:
        weights = self.loaded_elements + (UNIT if self.on_chip else 0)
        return max(2 * weights, sum(self._staged_bytes.values()))

    @cached_property
    def ub(self) -> dict[str, int]:
        """The bytes of each region, in order."""
        half, formulas = self.rows // 2, self.formulas
        own_scratch = 2 * ROW_BYTES if self.on_chip else LANES * BLOCK * 4
        scratches = (self.scratch(formula)[-1] for formula in (*formulas.on_scores, *formulas.on_totals))
        return {
            "SCORES": self.result_stages * (half * UNIT if self.on_chip else self.loaded_elements) * 4,
            "TOTALS": self.held_rows * self.value_pitch * 4,
            "STAGING": 2 * self.staging_bytes,
            "STATISTICS": 2 * IN_FLIGHT * ROW_BYTES,
            "DECAYS": IN_FLIGHT * ROW_BYTES,
            "PART": ROW_BYTES,
            "QUERY_OF_ROW": 2 * ROW_BYTES,
            "Q_INDEX": ROW_BYTES,
            "KV_INDEX": self.keys * 4,
            "SCORE_HEADS": len(heads_of(formulas.on_scores)) * ROW_BYTES,
            "OUTPUT_HEADS": len(heads_of(formulas.on_totals)) * ROW_BYTES,
            "SCRATCH": max(own_scratch, *scratches),
        }

    @property
    def ub_starts(self) -> dict[str, int]:
        return dict(zip(self.ub, _starts(list(self.ub.values())), strict=False))

    @property
    def ub_bytes(self) -> int:
        return sum(self.ub.values())

    @property
    def fits(self) -> bool:
        takes_product = self.on_chip or BLOCK * self.value_pitch <= self.loaded_elements
        return (
            takes_product
            and self.held_rows <= LANES
            and self.l1_bytes <= self.arch.l1
            and self.ub_bytes <= self.arch.ub_end
        )

    def _pitch_of(self, formula: Formula) -> int:
        return self.value_pitch if formula is self.formulas.outputs else self.row_output_pitch

    @cached_property
    def _staged_bytes(self) -> dict[tuple[Formula, UbArray], int]:
        return {
            (formula, array): self.output_rows * self._pitch_of(formula) * array.bits // 8
            for formula in self.formulas.on_totals
            for array in formula.stores
        }


def key_choices(arch: Arch) -> tuple[int, ...]:
    return (UNIT,) if arch.l0c_to_ub else (8 * UNIT, 4 * UNIT, 2 * UNIT, UNIT)


def layouts(attention: Attention, arch: Arch, formulas: Formulas, rows: int, keys: int) -> Iterator[Layout]:
    """Those that fit, the quickest first."""
    half = rows // 2
    if arch.l0c_to_ub:
        buffers = product((4, 3, 2), [False], _halvings(half * UNIT, BLOCK * UNIT)[:2])
    else:
        buffers = product([2], (False, True), _halvings(_LOADED_ELEMENTS, BLOCK * keys)[:2])
    for stages, spills, loaded in buffers:
        for strips in product(_halvings(min(half, loaded // UNIT), BLOCK), _halvings(half, BLOCK)):
            layout = Layout(attention, arch, formulas, rows, keys, stages, spills, loaded, *strips)
            if layout.fits:
                yield layout


def _halvings(most: int, least: int) -> list[int]:
    return [most >> shift for shift in range(most.bit_length()) if most >> shift >= least]

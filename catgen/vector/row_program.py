"""Any lowered graph as a program on blocks of rows: its phases, their steps, and the buffer of each value.

Values may be N, N/2 or fewer columns wide. Columns are counted in those of the narrowest, and a value's `scale` is how
many it has for each of them. A core takes a multiple of `grain` such columns at a time. A `total` is a row's sum or
maximum. templates/device/catgen/rows/driver.hpp runs the phases, and layout.hpp beside it sizes the buffers.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from catgen.base.errors import SpecError
from catgen.base.integers import round_up
from catgen.hardware.arch import Arch
from catgen.ir.axes import Axis, M, N, Shape, columns_of
from catgen.ir.graph import Graph, Node
from catgen.ir.ops import OPS
from catgen.ir.rules import width
from catgen.ir.tensors import Role
from catgen.vector.fusion import Fused, in_registers, nodes_of
from catgen.vector.instructions import BLOCK, LANES
from catgen.vector.phases import Phasing, is_call, is_copied_in, is_row_total, with_copies
from catgen.vector.pieces import BROADCASTING, Piece, in_pieces, loaded_pieces, with_block_peaks
from catgen.vector.reuse import Reuse
from catgen.vector.tables import Table, table_of
from catgen.vector.ub_arrays import Life, UbArray, UbArrays, bank_skews

MAX_ARRAYS = 256
_MOST_TOTALS_IN_REGISTERS = 8
VERY_SHORT = 16  # columns, up to which it pays to gather a column into a register
_SHORT = 4 * LANES  # and up to which a row's last register wastes much
_SHORTEST_CHUNK = 512  # that rows/layout.hpp cuts a row into in order to keep it


class Online(NamedTuple):
    """As in rows/driver.hpp."""

    phase: int
    maximum: int
    sum: int
    peak: int


@dataclass
class Phase:
    loads: list[Node] = field(default_factory=list)
    steps: list[Node | Fused] = field(default_factory=list)
    stores: list[tuple[Piece, Node]] = field(default_factory=list)


class RowProgram:
    """Raises SpecError if even the fewest columns of one row do not fit UB, of which it may use `capacity` bytes.

    With `for_short_rows` it gets a second set of vector functions, if it can use them.
    """

    def __init__(self, lowered: Graph, arch: Arch, capacity: int | None = None, for_short_rows: bool = False) -> None:
        self.arch, self.capacity = arch, capacity or arch.ub_end
        pieces = in_pieces(lowered)
        self.graph = with_copies(with_block_peaks(pieces) if arch.has_registers else pieces)
        self.phasing = phasing = Phasing(self.graph)
        widths = [columns for node in phasing.nodes if (columns := columns_of(node.shape)) and not columns.fixed]
        self.narrowest = max(widths, key=lambda axis: axis.divisor, default=N)  # columns are counted in this
        self.widest_scale = max(map(self.scale, widths), default=1)
        self._alignment = 256 // min(node.dtype.bits for node in phasing.nodes)
        self.grain = math.lcm(self._alignment, *map(self._grain_of, phasing.nodes))  # of a strip's columns

        self.arrays = UbArrays(self.narrowest, self._alignment)
        self.places: dict[Node, UbArray] = {}
        self.totals = [node for node in phasing.nodes if is_row_total(node)]
        # The driver finds a total, and then the part of it that one chunk gives, by their numbers.
        self.places |= {node: self.arrays.add(f"total{at}", Life.SINGLE, (M,)) for at, node in enumerate(self.totals)}
        for at in range(len(self.totals)):
            self.arrays.add(f"part{at}", Life.SINGLE, (M,))
        self.phases = [Phase() for _ in range(1 + 2 * phasing.levels)]
        needless = self._place_copies()
        self._order_steps([node for node in phasing.nodes if node not in needless])
        self._steps = [step for phase in self.phases for step in phase.steps]
        self._reuse = Reuse(self._steps, self.places, self.arrays)
        self.in_one_register = {node for node in phasing.nodes if self._fits_one_register(node)}
        for node in filter(self.in_one_register.__contains__, phasing.nodes):
            self.places[node] = self.arrays.add(f"periods{len(self.arrays)}", Life.SINGLE, (M, replace(N, fixed=LANES)))
        self.packed = self._longest_packed_row(for_short_rows)
        self._reuse.place_kept_values(phasing.outlives_phase)
        self._place_scratch()
        self._skews = bank_skews(self._pairs_of_sources())
        self.helpers = self._helper_arrays()
        self.online = self._online()
        if len(self.arrays) > MAX_ARRAYS or self.bytes(1, self.grain) > self.capacity:
            raise SpecError(
                f"outputs: the fewest columns that a core can take, {self.grain * self.widest_scale}, need "
                f"{len(self.arrays)} buffers and {self.bytes(1, self.grain)} bytes of UB; there is room for "
                f"{MAX_ARRAYS} and {self.capacity}. Use fewer inputs and outputs, or shorter runs and periods."
            )

    def scale(self, columns: Axis) -> int:
        return self.narrowest.divisor // columns.divisor

    def bytes(self, rows: int, pitch: int, chunks: int = 1) -> int:
        return sum(array.bytes(rows, pitch, chunks, self.skew(array)) for array in self.arrays)

    def skew(self, array: UbArray) -> int:
        return self._skews.get(array, 0)

    def may_overwrite(self, total: Node) -> bool:
        """Whether a reduction may work in its operand's buffer."""
        (source,) = total.args
        is_last = self._reuse.last_reader(source) is total
        return is_last and self.places[source].life in (Life.SINGLE, Life.KEPT)

    def is_flat(self, fused: Fused) -> bool:
        """Whether it need not know where rows end."""
        values = (x for node in fused.nodes for x in (node, *node.args) if not x.uniform)
        return all(x.shape == fused.shape and x not in self.in_one_register for x in values)

    def goes_down(self, fused: Fused) -> bool:
        """Whether packed rows need a function of their own for it."""
        return bool(self.packed) and not self.is_flat(fused)

    @cached_property
    def longest_chunk(self) -> int:
        """The most columns of N that UB holds of one row, with all their buffers."""
        grains = bisect_right(
            range(1, self.capacity), self.capacity, key=lambda count: self.bytes(1, count * self.grain)
        )
        return grains * self.grain * self.narrowest.divisor

    @property
    def keeps_values(self) -> bool:
        return any(array.life is Life.KEPT for array in self.arrays)

    @cached_property
    def longest_kept_row(self) -> int:
        """A bound on the columns of N for which what is kept between passes stays in UB."""
        if not self.keeps_values:
            return self.longest_chunk
        pitch = round_up(_SHORTEST_CHUNK // self.widest_scale, self.grain)
        chunks = bisect_right(range(1, self.capacity), self.capacity, key=lambda count: self.bytes(1, pitch, count))
        return max(chunks * pitch * self.narrowest.divisor, self.longest_chunk)

    def pitch_of_period(self, period: int) -> int:
        return round_up(period, self._alignment)

    @property
    def windows(self) -> list[Piece]:
        """The pieces of a matmul's product that it reads, in the order in which a tile holds them."""
        return [piece for piece in loaded_pieces(self.graph) if piece.role is Role.PRODUCT]

    def table_of(self, node: Node) -> Table | None:
        return table_of(node, self._alignment)

    def _grain_of(self, node: Node) -> int:
        run = node.attr if node.op == "rotate_half" else width(node.args[0].shape).fixed if node.op == "repeat" else 1
        return int(run // math.gcd(run, self.scale(width(node.shape)))) if run > 1 else 1

    def _place_copies(self) -> set[Node]:
        """Gives loads and stores their buffers. Returns the nodes that then need no step."""
        phasing, needless = self.phasing, set()
        for node in filter(is_copied_in, phasing.nodes):
            life = Life.LOADED if M in node.shape else Life.SINGLE
            self.places[node] = self.arrays.add(_name(node.attr), life, node.shape, node.dtype.bits)
            self.phases[phasing.phase[node]].loads.append(node)
            (copy,) = phasing.readers[node]
            needless.add(node)
            if not phasing.outlives_phase(copy):
                self.places[copy] = self.places[node]
                needless.add(copy)
        for output, result in self.graph.stores:
            assert isinstance(output, Piece)
            (value,) = result.args
            held = value.shape if OPS[result.op].reduces else result.shape
            self.places[result] = self.arrays.add(_name(output), Life.STORED, held, result.dtype.bits)
            self.phases[phasing.phase[result]].stores.append((output, result))
            if result.op == "copy" and value not in self.places and not phasing.outlives_phase(value):
                self.places[value] = self.places[result]
                needless.add(result)
        return needless

    def _order_steps(self, nodes: list[Node]) -> None:
        phasing = self.phasing
        if not self.arch.has_registers:
            for node in nodes:
                self.phases[phasing.phase[node]].steps.append(node)
            return
        groups: defaultdict[tuple[int, int, Shape], list[Fused]] = defaultdict(list)
        for node in sorted(nodes, key=lambda node: (phasing.depth[node], not is_call(node))):
            steps = self.phases[phasing.phase[node]].steps
            if is_call(node):
                steps.append(node)
                continue
            shape = node.args[0].shape if is_row_total(node) else node.shape
            alike = groups[phasing.phase[node], phasing.depth[node], shape]
            if not alike or sum(map(is_row_total, alike[-1].nodes)) == _MOST_TOTALS_IN_REGISTERS:
                alike.append(Fused(shape, []))
                steps.append(alike[-1])
            alike[-1].nodes.append(node)

    def _longest_packed_row(self, for_short_rows: bool) -> int:
        """Up to this many columns, rows lie in UB with no gaps. Only vector functions and plain loads take that."""
        has_calls = any(isinstance(step, Node) and step.args for step in self._steps)
        is_plain = not any(piece.wraps or piece.role is Role.PRODUCT for piece in loaded_pieces(self.graph))
        if not self.arch.has_registers or has_calls or not is_plain:
            return 0
        if all(self.is_flat(step) for step in self._steps if isinstance(step, Fused)):
            return _SHORT
        return VERY_SHORT if for_short_rows else 0

    def _fits_one_register(self, node: Node) -> bool:
        """A repeated period that is the same in each register of a row, and that is only read where it lies."""
        if node.op != "repeat" or M not in node.shape or width(node.args[0].shape).fixed not in (8, 16, 32, LANES):
            return False
        return node not in self.places and all(reader.op in BROADCASTING for reader in self.phasing.readers[node])

    def _place_scratch(self) -> None:
        for at, step in enumerate(self._steps):
            for node in nodes_of(step):
                if node not in self.places and (steps := self._reuse.lifetime(node, at)):
                    self.places[node] = self._scratch(node.shape, steps)
            if isinstance(step, Fused):
                step.program = in_registers(step, self.places, self.in_one_register, self.goes_down(step))
                step.spills = [
                    self._scratch(step.shape, range(at, at + 1)) for _ in range(step.program.scratch_buffers)
                ]

    def _scratch(self, shape: Shape, steps: range) -> UbArray:
        """All but very narrow matrices take buffers of one width, so that they can share them."""
        if not (columns := columns_of(shape)):
            return self._reuse.scratch((M,), steps)
        is_slim = not columns.fixed and BLOCK * self.scale(columns) <= self.widest_scale
        widest = replace(self.narrowest, divisor=self.narrowest.divisor // self.widest_scale)
        return self._reuse.scratch((M, columns if is_slim else widest), steps, self.scale(columns))

    def _pairs_of_sources(self) -> Iterator[tuple[UbArray, UbArray]]:
        for node in self._steps:
            if isinstance(node, Node) and len(node.shape) == 2:
                sources = [self.places[arg] for arg in node.args if columns_of(arg.shape)]
                yield from zip(sources[::2], sources[1::2], strict=False)

    def _online(self) -> Online | None:
        """A pass that finds nothing but the maximum that the next one's exponents are taken about."""
        phasing = self.phasing
        for total in self.totals:
            (power,), phase = total.args, phasing.phase[total]
            if total.op != "row_sum" or power.op != "exp" or power.args[0].op != "sub":
                continue
            x, maximum = power.args[0].args
            if maximum.op != "row_max" or maximum.args[0] is not x:
                continue
            before, between, own = self.phases[phase - 2 : phase + 1]
            together = [other for other in self.totals if phasing.phase[other] in (phase - 2, phase)]
            if together == [maximum, total] and not (before.stores or between.steps or own.stores):
                peak = self.arrays.add("peak", Life.SINGLE, (M,))
                return Online(phase, self.totals.index(maximum), self.totals.index(total), peak.number)
        return None

    def _helper_arrays(self) -> dict[str, UbArray]:
        """What the library's calls work in, by name."""
        wanted: dict[str, tuple[bool, int]] = {}  # whether it has rows, and its pitch
        for node in (step for phase in self.phases for step in phase.steps if isinstance(step, Node)):
            if node.op == "select":
                wanted["chosen"] = True, 0
            elif is_row_total(node):
                wanted |= {"lanes": (True, LANES)} | ({} if self.may_overwrite(node) else {"parts": (True, 0)})
            elif len(node.shape) == 2 and any(arg.shape == (M,) for arg in node.args):
                wanted["blocks"] = True, BLOCK
            elif table := self.table_of(node):
                wanted[f"{table.name}_offsets"] = False, table.length
                if node.op == "rotate_half":
                    wanted[f"{table.name}_signs"] = False, 2 * table.length
        helpers = {}
        for name, (has_rows, pitch) in wanted.items():
            scale, bits = (0, 32) if pitch else (self.widest_scale, 8)
            helpers[name] = UbArray(len(self.arrays), name, Life.SINGLE, bits, has_rows, scale, pitch)
            self.arrays.append(helpers[name])
        return helpers


def _name(piece: Piece) -> str:
    return piece.identifier if piece.count == 1 else f"piece{piece.index}of{piece.count}_{piece.identifier}"

"""Any lowered graph as a program on blocks of rows: its phases, their steps, and the buffer of each value."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from catgen.base.errors import SpecError
from catgen.base.integers import round_up
from catgen.hardware.arch import Arch
from catgen.ir.axes import Axis, M, N, Shape, columns_of
from catgen.ir.graph import Graph, Node, ordered
from catgen.ir.ops import OPS
from catgen.ir.rules import width
from catgen.ir.tensors import Role, Tensor
from catgen.vector.allocation import RegisterProgram, register_program
from catgen.vector.instructions import LANES
from catgen.vector.phases import Timing, is_call, is_copied_in, is_row_total, with_copies
from catgen.vector.pieces import BROADCASTING, Piece, in_pieces, loaded_pieces, with_block_peaks
from catgen.vector.ub_arrays import Life, UbArray, bank_skews

BLOCK = 8  # elements of 32 bits in the 32 bytes that UB is addressed by
MAX_ARRAYS = 256
_MOST_TOTALS_IN_REGISTERS = 8
_LEAST_TABLE = 512
VERY_SHORT = 16  # columns, up to which it pays to gather a column into a register
_SHORT = 4 * LANES  # and up to which a row's last register wastes much
_SHORTEST_CHUNK = 512  # that rows/layout.hpp cuts a row into in order to keep it


@dataclass(frozen=True, kw_only=True)
class InUb(Tensor):
    """A buffer, as a vector function sees it."""

    array: UbArray


@dataclass
class Fused:
    """Element-wise nodes of one shape, and the sums and maxima of their rows, as vector functions."""

    shape: Shape
    nodes: list[Node]
    program: RegisterProgram = field(init=False)
    spills: list[UbArray] = field(init=False)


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
        self.timing = timing = Timing(self.graph)
        widths = [columns for node in timing.nodes if (columns := columns_of(node.shape)) and not columns.fixed]
        self.narrowest = max(widths, key=lambda axis: axis.divisor, default=N)  # columns are counted in this
        self.widest_scale = max(map(self.scale, widths), default=1)
        self._alignment = 256 // min(node.dtype.bits for node in timing.nodes)
        self.grain = math.lcm(self._alignment, *map(self._grain_of, timing.nodes))  # of a strip's columns

        self.arrays: list[UbArray] = []
        self.places: dict[Node, UbArray] = {}
        self.totals = [node for node in timing.nodes if is_row_total(node)]
        # The driver finds a total, and then the part of it that one chunk gives, by their numbers.
        self.places |= {node: self._new(f"total{at}", Life.SINGLE, (M,)) for at, node in enumerate(self.totals)}
        for at in range(len(self.totals)):
            self._new(f"part{at}", Life.SINGLE, (M,))
        self.phases = [Phase() for _ in range(1 + 2 * timing.levels)]
        needless = self._place_copies()
        self._order_steps([node for node in timing.nodes if node not in needless])
        self._steps = [step for phase in self.phases for step in phase.steps]
        self._last_read = {arg: at for at, step in enumerate(self._steps) for x in _nodes_of(step) for arg in x.args}
        self._busy: defaultdict[UbArray, list[range]] = defaultdict(list)  # the steps during which each holds a value
        self.in_one_register = {node for node in timing.nodes if self._fits_one_register(node)}
        for node in filter(self.in_one_register.__contains__, timing.nodes):
            self.places[node] = self._new(f"periods{len(self.arrays)}", Life.SINGLE, (M, replace(N, fixed=LANES)))
        self.packed = self._longest_packed_row(for_short_rows)
        self._place_kept_values()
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
        is_last = self._steps[self._last_read[source]] is total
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

    def table_of(self, node: Node) -> tuple[str, int] | None:
        """The name and the length of the table that a move gathers by, where it moves no whole blocks."""
        if node.op == "stretch":
            period = width(node.args[0].shape).fixed
            return f"period{period}by{node.attr}", _doubled(self.pitch_of_period(period * node.attr), 2 * _LEAST_TABLE)
        if node.op == "rotate_half" and node.attr % (2 * BLOCK):
            return f"run{node.attr}", _doubled(math.lcm(node.attr, BLOCK), _LEAST_TABLE)
        if node.op == "repeat" and (period := width(node.args[0].shape).fixed) % BLOCK:
            return f"period{period}", _doubled(math.lcm(period, BLOCK), _LEAST_TABLE)
        return None

    def _grain_of(self, node: Node) -> int:
        run = node.attr if node.op == "rotate_half" else width(node.args[0].shape).fixed if node.op == "repeat" else 1
        return int(run // math.gcd(run, self.scale(width(node.shape)))) if run > 1 else 1

    def _new(self, name: str, life: Life, shape: Shape, bits: int = 32) -> UbArray:
        columns = columns_of(shape)
        scale = self.scale(columns) if columns and not columns.fixed else 0
        fixed_pitch = self.pitch_of_period(columns.fixed) if columns and columns.fixed else 1
        self.arrays.append(UbArray(len(self.arrays), name, life, bits, M in shape, scale, fixed_pitch))
        return self.arrays[-1]

    def _place_copies(self) -> set[Node]:
        """Gives loads and stores their buffers. Returns the nodes that then need no step."""
        timing, needless = self.timing, set()
        for node in filter(is_copied_in, timing.nodes):
            life = Life.LOADED if M in node.shape else Life.SINGLE
            self.places[node] = self._new(_name(node.attr), life, node.shape, node.dtype.bits)
            self.phases[timing.phase[node]].loads.append(node)
            (copy,) = timing.readers[node]
            needless.add(node)
            if not timing.outlives_phase(copy):
                self.places[copy] = self.places[node]
                needless.add(copy)
        for output, result in zip(self.graph.outputs, self.graph.results, strict=True):
            assert isinstance(output, Piece)
            (value,) = result.args
            held = value.shape if OPS[result.op].reduces else result.shape
            self.places[result] = self._new(_name(output), Life.STORED, held, result.dtype.bits)
            self.phases[timing.phase[result]].stores.append((output, result))
            if result.op == "copy" and value not in self.places and not timing.outlives_phase(value):
                self.places[value] = self.places[result]
                needless.add(result)
        return needless

    def _order_steps(self, nodes: list[Node]) -> None:
        timing = self.timing
        if not self.arch.has_registers:
            for node in nodes:
                self.phases[timing.phase[node]].steps.append(node)
            return
        groups: defaultdict[tuple[int, int, Shape], list[Fused]] = defaultdict(list)
        for node in sorted(nodes, key=lambda node: (timing.depth[node], not is_call(node))):
            steps = self.phases[timing.phase[node]].steps
            if is_call(node):
                steps.append(node)
                continue
            shape = node.args[0].shape if is_row_total(node) else node.shape
            alike = groups[timing.phase[node], timing.depth[node], shape]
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
        return node not in self.places and all(reader.op in BROADCASTING for reader in self.timing.readers[node])

    def _take(self, arrays: Iterable[UbArray], steps: range) -> UbArray | None:
        """The first that is free during those steps."""
        for array in arrays:
            if all(busy.stop <= steps.start or steps.stop <= busy.start for busy in self._busy[array]):
                self._busy[array].append(steps)
                return array
        return None

    def _place_kept_values(self) -> None:
        kept: dict[UbArray, Node] = {}  # what each holds by now
        for at, step in enumerate(self._steps):
            for node in _nodes_of(step):
                if node in self.places or not self.timing.outlives_phase(node):
                    continue
                if not columns_of(node.shape):
                    self.places[node] = self._new(f"value{len(self.arrays)}", Life.SINGLE, node.shape)
                    continue
                dead = (
                    array
                    for array, old in kept.items()
                    if old.shape == node.shape and self._last_read[old] < at + _replaces(step, node, old)
                )
                self.places[node] = next(dead, None) or self._new(f"kept{len(kept)}", Life.KEPT, node.shape)
                kept[self.places[node]] = node
                self._busy[self.places[node]].append(range(at + _works_in_place(step), self._last_read[node] + 1))

    def _place_scratch(self) -> None:
        """A buffer that keeps a matrix serves as scratch while it has none."""
        widest = replace(self.narrowest, divisor=self.narrowest.divisor // self.widest_scale)
        kept = [array for array in self.arrays if array.life is Life.KEPT and array.has_rows]
        pools: defaultdict[Shape, list[UbArray]] = defaultdict(list)

        def take(shape: Shape, steps: range) -> UbArray:
            columns = columns_of(shape)
            is_slim = columns and not columns.fixed and BLOCK * self.scale(columns) <= self.widest_scale
            held = (M, columns if is_slim else widest) if columns else (M,)
            roomy = [array for array in kept if columns and array.scale >= self.scale(columns)]
            while not (array := self._take([*roomy, *pools[held]], steps)):
                pools[held].append(self._new(f"scratch{len(self.arrays)}", Life.SINGLE, held))
            return array

        for at, step in enumerate(self._steps):
            for node in _nodes_of(step):
                if node not in self.places and (last := self._last_read.get(node, at)) > at:
                    self.places[node] = take(node.shape, range(at + _works_in_place(step), last + 1))
            if isinstance(step, Fused):
                step.program = self._in_registers(step)
                step.spills = [take(step.shape, range(at, at + 1)) for _ in range(step.program.scratch_buffers)]

    def _pairs_of_sources(self) -> Iterator[tuple[UbArray, UbArray]]:
        for node in self._steps:
            if isinstance(node, Node) and len(node.shape) == 2:
                sources = [self.places[arg] for arg in node.args if columns_of(arg.shape)]
                yield from zip(sources[::2], sources[1::2], strict=False)

    def _in_registers(self, fused: Fused) -> RegisterProgram:
        def in_ub(node: Node) -> InUb:
            # Only a matrix meets values of another shape.
            shape = (M, N) if node.shape == fused.shape else (M,) if node.shape == (M,) else (N,)
            shape = (M,) if node in self.in_one_register else shape
            array, reduction = (
                self.places[node],
                node.op.partition("_")[2] if node in own and is_row_total(node) else "",
            )
            return InUb(array.name, node.dtype, shape, reduction=reduction, array=array)

        own, new = set(fused.nodes), dict[Node, Node]()
        for node in fused.nodes:
            for arg in node.args:
                if arg not in new:
                    new[arg] = arg if arg.uniform else Node("load", attr=in_ub(arg), dtype=arg.dtype)
            args = tuple(new[arg] for arg in node.args)
            is_same = node.op == "copy" or is_row_total(node)
            new[node] = (
                args[0] if is_same else Node(node.op, args, None if node.op == "fill" else node.attr, node.dtype)
            )
        stored = [node for node in fused.nodes if node in self.places]
        graph = Graph(None, (), tuple(map(in_ub, stored)), tuple(new[node] for node in stored))
        reserved = sum(map(is_row_total, stored)) + 2 * self.goes_down(fused)  # the latter for its places
        return register_program(graph, outer=(M,), reserved=reserved)

    def _online(self) -> Online | None:
        """A pass that finds nothing but the maximum that the next one's exponents are taken about."""
        timing = self.timing
        for total in self.totals:
            (power,), phase = total.args, timing.phase[total]
            if total.op != "row_sum" or power.op != "exp" or power.args[0].op != "sub":
                continue
            x, maximum = power.args[0].args
            if maximum.op != "row_max" or maximum.args[0] is not x:
                continue
            before, between, own = self.phases[phase - 2 : phase + 1]
            together = [other for other in self.totals if timing.phase[other] in (phase - 2, phase)]
            if together == [maximum, total] and not (before.stores or between.steps or own.stores):
                peak = self._new("peak", Life.SINGLE, (M,))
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
                wanted[f"{table[0]}_offsets"] = False, table[1]
                if node.op == "rotate_half":
                    wanted[f"{table[0]}_signs"] = False, 2 * table[1]
        helpers = {}
        for name, (has_rows, pitch) in wanted.items():
            scale, bits = (0, 32) if pitch else (self.widest_scale, 8)
            helpers[name] = UbArray(len(self.arrays), name, Life.SINGLE, bits, has_rows, scale, pitch)
            self.arrays.append(helpers[name])
        return helpers


def _nodes_of(step: Node | Fused) -> list[Node]:
    return step.nodes if isinstance(step, Fused) else [step]


def _works_in_place(step: Node | Fused) -> bool:
    """A conversion does not, since it reads and writes at different speeds."""
    return isinstance(step, Node) and not is_call(step) and step.op not in ("convert", "copy")


def _replaces(step: Node | Fused, new: Node, old: Node) -> bool:
    """Whether the step may write `new` over `old`. A vector function must be done with each element by then."""
    if not isinstance(step, Fused):
        return _works_in_place(step)
    before = set(ordered([new]))
    return all(node in before and node.op != "copy" for node in step.nodes if old in node.args)


def _doubled(length: int, least: int) -> int:
    return length if length >= least else _doubled(2 * length, least)


def _name(piece: Piece) -> str:
    return piece.identifier if piece.count == 1 else f"piece{piece.index}of{piece.count}_{piece.identifier}"

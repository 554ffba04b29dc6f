"""Which values of a row program can share a buffer, because their lives do not overlap."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from catgen.ir.axes import Shape, columns_of
from catgen.ir.graph import Node, ordered
from catgen.vector.fusion import Fused, nodes_of
from catgen.vector.phases import is_call
from catgen.vector.ub_arrays import Life, UbArray, UbArrays


class Reuse:
    """Times are the numbers of `steps`. It adds to `arrays` and to `places`."""

    def __init__(self, steps: Sequence[Node | Fused], places: dict[Node, UbArray], arrays: UbArrays) -> None:
        self._steps, self._places, self._arrays = steps, places, arrays
        self._last_read = {arg: at for at, step in enumerate(steps) for node in nodes_of(step) for arg in node.args}
        self._busy: defaultdict[UbArray, list[range]] = defaultdict(list)  # the steps during which each holds a value
        self._kept: dict[UbArray, Node] = {}  # the last value that each has been given
        self._pools: defaultdict[Shape, list[UbArray]] = defaultdict(list)

    def last_reader(self, node: Node) -> Node | Fused:
        return self._steps[self._last_read[node]]

    def lifetime(self, node: Node, at: int) -> range:
        """Of a value that step `at` makes. It is empty if no later step reads it."""
        last = self._last_read.get(node, at)
        return range(at + _works_in_place(self._steps[at]), last + 1) if last > at else range(0)

    def place_kept_values(self, outlives_phase: Callable[[Node], bool]) -> None:
        for at, step in enumerate(self._steps):
            for node in nodes_of(step):
                if node not in self._places and outlives_phase(node):
                    self._places[node] = self._keeper(node, at)

    def scratch(self, shape: Shape, steps: range, scale: int | None = None) -> UbArray:
        """A buffer that keeps a matrix of at least that `scale` serves too, while it has none."""
        roomy = [array for array in self._kept if scale is not None and array.has_rows and array.scale >= scale]
        free = (array for array in (*roomy, *self._pools[shape]) if self._is_free(array, steps))
        if not (array := next(free, None)):
            self._pools[shape].append(array := self._arrays.add(f"scratch{len(self._arrays)}", Life.SINGLE, shape))
        self._busy[array].append(steps)
        return array

    def _is_free(self, array: UbArray, steps: range) -> bool:
        return all(busy.stop <= steps.start or steps.stop <= busy.start for busy in self._busy[array])

    def _keeper(self, node: Node, at: int) -> UbArray:
        if not columns_of(node.shape):
            return self._arrays.add(f"value{len(self._arrays)}", Life.SINGLE, node.shape)
        dead = (
            array
            for array, old in self._kept.items()
            if old.shape == node.shape and self._last_read[old] < at + _replaces(self._steps[at], node, old)
        )
        array = next(dead, None) or self._arrays.add(f"kept{len(self._kept)}", Life.KEPT, node.shape)
        self._kept[array] = node
        self._busy[array].append(self.lifetime(node, at))
        return array


def _works_in_place(step: Node | Fused) -> bool:
    """A conversion does not, since it reads and writes at different speeds."""
    return isinstance(step, Node) and not is_call(step) and step.op not in ("convert", "copy")


def _replaces(step: Node | Fused, new: Node, old: Node) -> bool:
    """Whether the step may write `new` over `old`. A vector function must be done with each element by then."""
    if not isinstance(step, Fused):
        return _works_in_place(step)
    before = set(ordered([new]))
    return all(node in before and node.op != "copy" for node in step.nodes if old in node.args)

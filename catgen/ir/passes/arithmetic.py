"""Gives every op the type that it is computed in: float32, or int32 where the result must be exact.

A whole value may leave int32, as a product soon does. Its int32 form is then still right modulo 2**32, and its float32
form says how far it has gone. Together they decide a comparison or a saturation exactly.
"""

import functools
import math
from dataclasses import dataclass, replace

from catgen.hardware.dtypes import FLOAT32, INT32, DType
from catgen.ir.approximations import clamp, has_exact_reciprocal
from catgen.ir.axes import M
from catgen.ir.graph import Graph, Node, const, select
from catgen.ir.ops import OPS
from catgen.ir.tensors import Tensor

TRUNCATING = "truncating"  # the setting of a conversion that does not round to nearest
_FLOAT_WHOLE = 2**24  # float32 holds every whole number below this
_FAR = 2.0**64  # ranges are cut off here, so that they stay finite
_DIVISIONS = ("floordiv", "mod")
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}


def is_combined_later(output: Tensor, result: Node) -> bool:
    """Whether the cores give only parts of an output, in float32, which another kernel combines and rounds."""
    return bool(output.reduction) or OPS[result.op].reduces == M


def choose_types(graph: Graph) -> Graph:
    """Gives every op operands of one type, and every result its output's type."""
    forms = _Forms()
    for node in graph.nodes:
        forms.add(node)
    return graph.with_results(
        forms.real[result] if is_combined_later(output, result) else forms.stored(result, output.dtype)
        for output, result in graph.stores
    )


@dataclass(frozen=True)
class _Whole:
    """A value that is made of integers."""

    low: float
    high: float
    low_bits: Node  # the true value, modulo 2**32
    wrapping: Node  # what int32 arithmetic gives if every op wraps
    is_small: bool  # float32 computes it without any rounding

    @property
    def fits(self) -> bool:
        return -INT32.largest - 1 <= self.low and self.high <= INT32.largest


class _Forms:
    def __init__(self) -> None:
        self.real: dict[Node, Node] = {}
        self.whole: dict[Node, _Whole] = {}

    def add(self, node: Node) -> Node:
        self.real[node] = self._real(node)
        if whole := self._whole(node):
            if whole.is_small and not node.uniform:
                exact = _convert(self.real[node], INT32)
                whole = replace(whole, low_bits=exact, wrapping=exact)
            self.whole[node] = whole
            if node.op in _DIVISIONS:  # no rounding may move a step
                self.real[node] = self._nearest(node)
        return node

    def stored(self, node: Node, dtype: DType) -> Node:
        if node not in self.whole or dtype.is_float:
            return _narrow(self.real[node], dtype)
        return self.whole[node].wrapping if dtype == INT32 else _narrow(self._nearest(node), dtype)

    def _real(self, node: Node) -> Node:
        if node.op == "cast":
            return _widen(self._cast(node.args[0], node.attr))
        if node.op in ("row_index", "col_index"):
            return _widen(replace(node, dtype=INT32))
        if node.op == "mod":
            x, y = (self.real[arg] for arg in node.args)
            return x.apply("sub", x.apply("floordiv", y) * y)
        if node.op == "where":
            condition, if_true, if_false = node.args
            return self._choose(condition.op, *condition.args, self.real[if_true], self.real[if_false])
        return _widen(node) if node.op == "load" else Node(node.op, tuple(self.real[x] for x in node.args), node.attr)

    def _cast(self, node: Node, dtype: DType) -> Node:
        if node not in self.whole or dtype != INT32:
            return self.stored(node, dtype)
        exact = self.whole[node].low_bits
        saturated = _convert(self.real[node] * 2, INT32)  # doubled, since rounding may have brought it back inside
        return self._if_within_int32(node, exact, saturated)

    def _whole(self, node: Node) -> _Whole | None:
        if node.op == "const":
            exact = const(node.attr, INT32)
            whole = _Whole(node.attr, node.attr, exact, exact, abs(node.attr) < _FLOAT_WHOLE)
            return whole if node.attr.is_integer() and whole.fits else None
        if node.op in ("load", "cast"):
            dtype = node.attr.dtype if node.op == "load" else node.attr
            if dtype.is_float:
                return None
            exact = node if node.op == "load" else self._cast(node.args[0], INT32)
            if node.op == "load" and (bound := node.attr.bound):
                return _Whole(-bound, bound, exact, exact, bound < _FLOAT_WHOLE)
            if node.op == "cast" and dtype != INT32:
                exact = clamp(exact, -dtype.largest - 1, dtype.largest)
            return _Whole(-dtype.largest - 1, dtype.largest, exact, exact, dtype.largest < _FLOAT_WHOLE)
        if node.op in ("row_index", "col_index"):
            exact = replace(node, dtype=INT32)
            return _Whole(0, INT32.largest, exact, exact, False)
        if not node.args or any(arg not in self.whole for arg in node.args[node.op == "where" :]):
            return None
        if node.op in ("add", "sub", "mul", "maximum", "minimum", "where"):
            return self._combined(node)
        if node.op in _DIVISIONS:
            return self._divided(node)
        if OPS[node.op].moves_columns:
            return self._moved(node)
        if node.op == "row_max":
            return self._row_maximum(node)
        simpler = self._simplified(node)
        return self.whole[simpler] if simpler else None

    def _simplified(self, node: Node) -> Node | None:
        """The same whole value, from the ops that `_whole` knows."""

        def make(op: str, *operands: Node | int) -> Node:
            return self.add(Node(op, tuple(x if isinstance(x, Node) else self.add(const(x)) for x in operands)))

        x = node.args[0]
        match node.op:
            case "neg":
                return make("mul", x, -1)
            case "round" | "floor" | "ceil":
                return x
            case "abs":
                return make("maximum", x, make("neg", x))
            case "relu":
                return make("maximum", x, 0)
            case "row_min":  # -1 - x reverses the order of int32, where -x would wrap
                return make("sub", -1, make("row_max", make("sub", -1, x)))
            case "clamp":
                return make("minimum", make("maximum", x, node.args[1]), node.args[2])
            case "leaky_relu":
                return make("add", make("relu", x), make("mul", make("minimum", x, 0), node.args[1]))
            case "pow" if node.attr >= 0:
                return functools.reduce(functools.partial(make, "mul"), [x] * node.attr or [self.add(const(1))])
        return None

    def _combined(self, node: Node) -> _Whole:
        p, q = (self.whole[arg] for arg in node.args[-2:])
        if node.op == "where":
            choose = functools.partial(self._choose, node.args[0].op, *node.args[0].args)
            ends = [p.low, p.high, q.low, q.high]
            low_bits, wrapping = choose(p.low_bits, q.low_bits), choose(p.wrapping, q.wrapping)
        else:
            fold = OPS[node.op].fold
            assert fold
            ends = [fold(x, y) for x in (p.low, p.high) for y in (q.low, q.high)]
            low_bits, wrapping = p.low_bits.apply(node.op, q.low_bits), p.wrapping.apply(node.op, q.wrapping)
            if node.op in ("maximum", "minimum") and not (p.fits and q.fits):
                low_bits = self._choose("gt" if node.op == "maximum" else "lt", *node.args, p.low_bits, q.low_bits)
        low, high = max(min(ends), -_FAR), min(max(ends), _FAR)
        return _Whole(low, high, low_bits, wrapping, p.is_small and q.is_small and max(-low, high) < _FLOAT_WHOLE)

    def _divided(self, node: Node) -> _Whole:
        """As in NumPy, a divisor of zero gives zero. The divisor is taken to lie within int32."""
        p, q = (self.whole[arg] for arg in node.args)
        size, may_be_zero = max(-p.low, p.high), q.low <= 0 <= q.high
        if node.op == "mod":
            low, high = max(min(q.low + 1, 0), -INT32.largest), min(max(q.high - 1, 0), INT32.largest)
        else:
            ends = [-size, size] if may_be_zero else [x // y for x in (p.low, p.high) for y in (q.low, q.high)]
            low, high = min(ends), max(ends)

        def divide(x: Node, y: Node, taken: Node | None = None) -> Node:
            """`taken` times y has already been subtracted from x."""
            zero, one = const(0, y.dtype), const(1, y.dtype)
            quotient = x.apply("floordiv", select("eq", y, zero, one, y) if may_be_zero else y)
            result = x.apply("sub", quotient * y) if node.op == "mod" else quotient + taken if taken else quotient
            return select("eq", y, zero, zero, result) if may_be_zero else result

        x, y = (self.real[arg] for arg in node.args)
        is_exact = has_exact_reciprocal(y) or (size <= _FLOAT_WHOLE / 2 and size + max(-q.low, q.high) < _FLOAT_WHOLE)
        is_small = p.is_small and q.is_small and is_exact
        if is_small:
            self.real[node] = divide(x, y)
        if p.fits and high <= INT32.largest:
            low_bits = divide(p.low_bits, q.low_bits)
        else:
            # The float32 form takes so much from a large dividend that the rest fits int32.
            divisor = _convert(q.low_bits, FLOAT32)
            most = select("lt", x.apply("abs"), const(2**30), const(0), (x / divisor).apply("round"))
            taken = _low_bits(most)
            low_bits = divide(p.low_bits.apply("sub", taken * q.low_bits), q.low_bits, taken)
            if node.op == "floordiv":
                self.real[node] = select("eq", divisor, const(0), const(0), x / divisor)
        return _Whole(low, high, low_bits, divide(p.wrapping, q.wrapping), is_small)

    def _moved(self, node: Node) -> _Whole:
        x = self.whole[node.args[0]]
        low, high = (min(x.low, -x.high), max(x.high, -x.low)) if node.op == "rotate_half" else (x.low, x.high)
        low_bits, wrapping = (replace(node, args=(form,), dtype=INT32) for form in (x.low_bits, x.wrapping))
        return _Whole(low, high, low_bits, wrapping, x.is_small)

    def _row_maximum(self, node: Node) -> _Whole:
        x, real = self.whole[node.args[0]], self.real[node.args[0]]
        if x.fits:
            low_bits = _int32_row_maximum(x.low_bits)
        else:
            # The float32 form says which elements are near the top. How far each of those is from it fits int32.
            top = self.real[node]
            base = _low_bits(top)
            above = x.low_bits.apply("sub", base)
            near = select("gt", real.apply("sub", top), const(-(2**30)), above, const(-(2**31), INT32))
            low_bits = base.apply("add", _int32_row_maximum(near))
        return _Whole(x.low, x.high, low_bits, _int32_row_maximum(x.wrapping), x.is_small)

    def _nearest(self, node: Node) -> Node:
        """A whole value as a float32 that is rounded only once, if it lies within int32."""
        if self.whole[node].is_small or not node.args:
            return self.real[node]
        return self._if_within_int32(node, _convert(self.whole[node].low_bits, FLOAT32), self.real[node])

    def _if_within_int32(self, node: Node, inside: Node, outside: Node) -> Node:
        if self.whole[node].fits:
            return inside
        lost = self.real[node].apply("sub", _convert(self.whole[node].low_bits, FLOAT32))  # a multiple of 2**32
        return select("lt", lost.apply("abs"), const(2**31), inside, outside)

    def _is_odd_literal(self, node: Node) -> bool:
        """A fraction, or a number outside int32, that is near enough for a whole value to be compared with."""
        return node.op == "const" and node not in self.whole and abs(node.attr) < _FAR

    def _whole_literal(self, number: int) -> Node:
        node = self.add(const(number))
        if node not in self.whole:
            low_bits = const((number + 2**31) % 2**32 - 2**31, INT32)
            self.whole[node] = _Whole(number, number, low_bits, low_bits, False)
        return node

    def _choose(self, comparison: str, *operands: Node) -> Node:
        left, right, if_true, if_false = operands
        if right in self.whole and right.op != "const" and self._is_odd_literal(left):
            return self._choose(_MIRRORED[comparison], right, left, if_true, if_false)
        if left in self.whole and left.op != "const" and self._is_odd_literal(right):
            if comparison in ("eq", "ne") and right.attr % 1:  # a whole value is no fraction, even when it is rounded
                return select(comparison, self.real[left], const(0.5), if_true, if_false)
            right = self._whole_literal((math.floor if comparison in ("le", "gt") else math.ceil)(right.attr))
        if left not in self.whole or right not in self.whole:
            return select(comparison, self.real[left], self.real[right], if_true, if_false)
        p, q = self.whole[left], self.whole[right]
        if p.is_small or q.is_small:  # rounding the other side cannot carry it across this one
            return select(comparison, self._nearest(left), self._nearest(right), if_true, if_false)
        if not (p.fits and q.fits):
            return select(comparison, self._nearest(self.add(Node("sub", (left, right)))), const(0), if_true, if_false)
        # Atlas A2 compares integers for equality alone.
        x, y = p.low_bits, q.low_bits
        if comparison not in ("eq", "ne"):
            x, y = x.apply("maximum", y), x if comparison in ("ge", "lt") else y
        return select("eq", x, y, *((if_true, if_false) if comparison in ("eq", "ge", "le") else (if_false, if_true)))


def _low_bits(x: Node) -> Node:
    """Of a whole float32, modulo 2**32. They are one too few at 2**31."""
    return _convert(x.apply("sub", (x * 2.0**-32).apply("round") * 2.0**32), INT32)


def _int32_row_maximum(x: Node) -> Node:
    """Reductions are in float32, so a second one finds what rounding took from the first."""
    nearest = _convert(x, FLOAT32)
    rounded = nearest.apply("row_max")
    base = _convert(rounded, INT32)
    rest = select("eq", nearest, rounded, _convert(x.apply("sub", base), FLOAT32), const(-_FAR))
    return base.apply("add", _convert(rest.apply("row_max"), INT32))


def _convert(node: Node, *steps: DType) -> Node:
    for dtype in steps:
        if node.op == "const" and node.dtype == INT32 and dtype == FLOAT32:
            node = const(node.attr)
        elif node.dtype != dtype:
            node = Node("convert", (node,), dtype=dtype)
    return node


def _widen(node: Node) -> Node:
    return _convert(node, *node.dtype.widens_via, FLOAT32)


def _narrow(node: Node, dtype: DType) -> Node:
    if dtype.is_exponent:
        (via,) = dtype.narrows_via
        return _convert(Node("convert", (node,), TRUNCATING, via), dtype)
    if dtype.is_narrow_float:  # the hardware's own saturation would turn a NaN into zero
        return _convert(clamp(node, -dtype.largest, dtype.largest), dtype)
    if dtype.narrows_via:  # each step to an integer type saturates, and no step between them overflows
        return _convert(node, *dtype.narrows_via, dtype)
    # A value that was just widened from this type needs no second rounding. An input keeps its way through float32,
    # the type in which it is broadcast.
    if node.op == "convert" and (before := node.args[0]).op == "convert" and before.dtype == dtype and dtype.is_float:
        return before if before.args[0].dtype == FLOAT32 else _convert(node, dtype)
    return _convert(node, dtype)

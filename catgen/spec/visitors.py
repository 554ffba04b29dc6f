"""An epilogue written node by node, in the vocabulary of CATLASS's EVG."""

from dataclasses import dataclass
from typing import ClassVar

from catgen.base.errors import SpecError
from catgen.base.suggest import did_you_mean
from catgen.ir import expr, functions
from catgen.ir.ops import OPS

__all__ = [
    "AccLoad",
    "AuxLoad",
    "AuxStore",
    "Cast",
    "ColumnBroadcast",
    "Compute",
    "RowBroadcast",
    "Scalar",
    "TreeVisitor",
]

# Upstream's functors and our functions, by their names without case or underscores.
_OPS = {name.replace("_", ""): name for name, op in OPS.items() if not op.setting and not op.is_internal} | {
    "max": "maximum",
    "min": "minimum",
    "adds": "add",
    "muls": "mul",
    "maxs": "maximum",
    "mins": "minimum",
    "ln": "log",
    "prelu": "leaky_relu",
}
_CHAINED = ("add", "sub", "mul", "div", "maximum", "minimum")


@dataclass(frozen=True)
class AccLoad:
    """A x B."""


@dataclass(frozen=True)
class AuxLoad:
    """An M x N input. With a `dtype`, it need not be listed under the spec's inputs."""

    name: str
    dtype: object = None
    shape: ClassVar[str] = "mn"


class RowBroadcast(AuxLoad):
    """An input of N elements, the same for every row."""

    shape = "n"


class ColumnBroadcast(AuxLoad):
    """An input of M elements, the same for every column."""

    shape = "m"


class Scalar(AuxLoad):
    """A launch argument."""

    shape = "scalar"


class Compute:
    """An op on the node's children, and then on `scalars`: Compute("add"), Compute("Muls", 0.5)."""

    def __init__(self, op: str, *scalars: float) -> None:
        key = str(op).replace("_", "").lower()
        if key not in _OPS:
            raise SpecError(f'Compute: unknown op "{op}".{did_you_mean(str(op), _OPS.values())}')
        self.op, self.scalars = _OPS[key], scalars

    def __call__(self, *children: expr.Expr) -> expr.Expr:
        operands, arity = [*children, *self.scalars], OPS[self.op].arity
        if len(operands) < arity or (len(operands) > arity and self.op not in _CHAINED):
            raise SpecError(f'Compute("{self.op}") takes {arity} children or scalars, not {len(operands)}')
        result = expr.call(self.op, *operands[:arity])
        for operand in operands[arity:]:
            result = expr.call(self.op, result, operand)
        return result


@dataclass(frozen=True)
class Cast:
    """Rounds its child to `dtype`."""

    dtype: object


@dataclass(frozen=True)
class AuxStore:
    """Stores its child as an output, and passes it on. With a `dtype`, it need not be listed under the outputs."""

    name: str
    dtype: object = None


class TreeVisitor:
    """A node and its children. A subtree that is used twice is computed once."""

    def __init__(self, node: Compute | Cast | AuxStore, *children: "TreeVisitor | AccLoad | AuxLoad") -> None:
        if not isinstance(node, Compute | Cast | AuxStore):
            raise SpecError(f"TreeVisitor: the first argument must be a Compute, Cast or AuxStore, not {node!r:.60}")
        if not isinstance(node, Compute) and len(children) != 1:
            raise SpecError(f"TreeVisitor: {type(node).__name__} takes one child, not {len(children)}")
        self.loads: dict[AuxLoad, None] = {}
        self.stores: dict[AuxStore, expr.Expr] = {}
        operands = [self._adopt(child) for child in children]
        self.value: expr.Expr
        if isinstance(node, Compute):
            self.value = node(*operands)
        elif isinstance(node, Cast):
            self.value = functions.cast(operands[0], node.dtype)
        else:
            self.value = operands[0]
            self._store(node, self.value)

    def _adopt(self, child: object) -> expr.Expr:
        if isinstance(child, AccLoad):
            return expr.symbol("acc")
        if isinstance(child, AuxLoad):
            self.loads[child] = None
            return expr.symbol(child.name)
        if not isinstance(child, TreeVisitor):
            raise SpecError(f"TreeVisitor: a child must be a load or a TreeVisitor, not {child!r:.60}")
        self.loads |= child.loads
        for store, value in child.stores.items():
            self._store(store, value)
        return child.value

    def _store(self, store: AuxStore, value: expr.Expr) -> None:
        if any(other.name == store.name and stored is not value for other, stored in self.stores.items()):
            raise SpecError(f'TreeVisitor: two different values are stored to "{store.name}"')
        self.stores[store] = value

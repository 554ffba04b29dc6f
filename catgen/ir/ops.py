"""What is declared of an op. `functions` has the declarations, and the oracle states their meanings apart from them."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from catgen.base.errors import SpecError
from catgen.ir.axes import Axis, Shape, broadcast
from catgen.ir.expr import Expr, call

OPS: dict[str, "Op"] = {}
ShapeRule = Callable[[Sequence[Shape], Any], Shape]  # from the operands' shapes and the op's setting


def _elementwise(shapes: Sequence[Shape], setting: Any) -> Shape:
    return broadcast(*shapes)


@dataclass(frozen=True)
class Op:
    """Declaring one enters it in OPS. Calling it, in a Python epilogue, applies it to symbols."""

    name: str
    operands: str = "x"  # their names
    _: KW_ONLY

    # How it is written.
    symbol: str = ""  # for an operator; the others are written as calls
    precedence: int = 0
    is_internal: bool = False  # only the passes make it
    setting: tuple[str, Callable[[object], Any]] | None = None  # a last argument that is a literal, and its check
    conditions: int = 0  # how many of the first operands are conditions
    is_condition: bool = False
    is_final: bool = False  # it can only be outermost in an output

    # Its shape.
    shape: ShapeRule = _elementwise
    reduces: Axis | None = None
    moves_columns: bool = False  # each element of its result is one of its operand's, perhaps negated

    # How it is lowered: as other ops, before or after types are chosen, or as an instruction of the vector unit.
    sugar: Callable[..., Any] | None = None
    expansion: Callable[..., Any] | None = None
    instruction: str = ""  # its name in both AscendC and AscendC::Reg
    count_form: str = ""  # or its two calls, as formats of their operands
    register_form: str = ""
    functor: str = ""  # for VisitorCompute
    scalar_form: str = ""  # the op that takes a scalar as its second operand
    host: str = ""  # C++ for float operands on the host
    fold: Callable[..., float] | None = None

    # Where test data should go.
    at_zero: Literal["", "kink", "bend"] = ""
    wants_positive: bool = False  # of its last operand

    def __post_init__(self) -> None:
        OPS[self.name] = self

    @property
    def arity(self) -> int:
        return len(self.operands.split())

    @property
    def is_elementwise(self) -> bool:
        return not self.reduces and not self.moves_columns

    @property
    def is_function(self) -> bool:
        return not self.symbol and not self.is_internal

    @property
    def __signature__(self) -> inspect.Signature:
        names = self.operands.split() + ([self.setting[0]] if self.setting else [])
        return inspect.Signature([inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in names])

    def __call__(self, *arguments: object, **named: object) -> Expr:
        try:
            values = self.__signature__.bind(*arguments, **named).args
            setting = self.setting[1](values[-1]) if self.setting else None
        except (TypeError, ValueError) as error:
            raise SpecError(f"epilogue: {self.name}: {error}") from None
        return call(self.name, *values[: self.arity], setting=setting)

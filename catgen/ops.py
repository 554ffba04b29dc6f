"""One record for each operation of an epilogue.

An op with an `instruction` is a primitive of the vector unit; `graph.decompose` rewrites the others into those.
What an op means is stated apart from all of this, in `reference.formulas`, so that no mistake is shared.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Op:
    name: str
    arity: int
    instruction: str = ""  # its name in both AscendC and AscendC::Reg
    functor: str = ""  # its functor for VisitorCompute
    symbol: str = ""  # for an operator; the others are written as calls
    scalar_form: str = ""  # the op that takes a scalar as its second operand
    host: str = ""  # C++ for float operands on the host
    fold: Callable[..., float] | None = None


OPERATORS = (
    Op("add", 2, "Add", "Fusion::Add", symbol="+", scalar_form="adds", host="{} + {}", fold=operator.add),
    Op("sub", 2, "Sub", "Fusion::Sub", symbol="-", host="{} - {}", fold=operator.sub),
    Op("mul", 2, "Mul", "Fusion::Mul", symbol="*", scalar_form="muls", host="{} * {}", fold=operator.mul),
    Op("div", 2, "Div", "Fusion::Div", symbol="/", host="{} / {}", fold=operator.truediv),
    Op("neg", 1, symbol="-"),
    Op("pow", 1, symbol="**"),
)
COMPARISONS = tuple(
    Op(name, 2, symbol=symbol)
    for name, symbol in (("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">="), ("eq", "=="), ("ne", "!="))
)
REDUCTIONS = tuple(Op(name, 1) for name in ("row_sum", "row_max", "col_sum", "col_max"))
FUNCTIONS = (
    Op("abs", 1, "Abs", "Catgen::Abs", host="std::fabs({})", fold=abs),
    Op("exp", 1, "Exp", "Fusion::Exp", host="std::exp({})", fold=math.exp),
    Op("log", 1, "Ln", "Catgen::Ln", host="std::log({})", fold=math.log),
    Op("sqrt", 1, "Sqrt", "Fusion::Sqrt", host="std::sqrt({})", fold=math.sqrt),
    Op(
        "maximum",
        2,
        "Max",
        "Fusion::Max",
        scalar_form="maxs",
        host="{0} < {1} || std::isnan({1}) ? {1} : {0}",
        fold=max,
    ),
    Op(
        "minimum",
        2,
        "Min",
        "Fusion::Min",
        scalar_form="mins",
        host="{0} > {1} || std::isnan({1}) ? {1} : {0}",
        fold=min,
    ),
    Op("relu", 1, "Relu", "Fusion::Relu", host="{0} < 0 ? 0 : {0}", fold=lambda x: max(x, 0.0)),
    Op("leaky_relu", 2, "LeakyRelu", "Fusion::LeakyRelu", host="{0} < 0 ? {0} * {1} : {0}"),
    Op("rsqrt", 1, functor="Fusion::Rsqrt"),
    Op("sigmoid", 1, functor="Fusion::Sigmoid"),
    Op("silu", 1, functor="Fusion::Silu"),
    Op("tanh", 1),
    Op("erf", 1),
    Op("gelu_tanh", 1),
    Op("gelu_erf", 1),
    Op("clamp", 3),
    Op("where", 3),
    Op("cast", 2),
    *REDUCTIONS,
)
SCALAR_FORMS = tuple(Op(name.lower(), 2, name, f"Fusion::{name}") for name in ("Adds", "Muls", "Maxs", "Mins"))

OPS = {op.name: op for op in (*OPERATORS, *COMPARISONS, *FUNCTIONS, *SCALAR_FORMS)}

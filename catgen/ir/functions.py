"""Every op, declared once. Each public name here is a function of the language, and of `catgen` in Python.

A new op is a declaration here, and its formula in `catgen.oracle.formulas`.
"""

import builtins as _builtins
import math as _math
import operator as _operator

from catgen.hardware import dtypes as _dtypes
from catgen.ir import approximations as _as
from catgen.ir import axes as _axes
from catgen.ir import rules as _rules
from catgen.ir.ops import Op as _Op

# Operators, in Python's order of precedence.
for _name, _symbol in (("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">="), ("eq", "=="), ("ne", "!=")):
    _Op(_name, "x y", symbol=_symbol, precedence=1, is_condition=True)
_Op("or", "p q", symbol="|", precedence=2, conditions=2, is_condition=True, sugar=_rules.joined("maximum"))
_Op("and", "p q", symbol="&", precedence=3, conditions=2, is_condition=True, sugar=_rules.joined("minimum"))
_Op(
    "add",
    "x y",
    symbol="+",
    precedence=4,
    instruction="Add",
    functor="Fusion::Add",
    scalar_form="adds",
    host="{} + {}",
    fold=_operator.add,
)
_Op(
    "sub", "x y", symbol="-", precedence=4, instruction="Sub", functor="Fusion::Sub", host="{} - {}", fold=_operator.sub
)
_Op(
    "mul",
    "x y",
    symbol="*",
    precedence=5,
    instruction="Mul",
    functor="Fusion::Mul",
    scalar_form="muls",
    host="{} * {}",
    fold=_operator.mul,
)
_Op(
    "div",
    "x y",
    symbol="/",
    precedence=5,
    instruction="Div",
    functor="Fusion::Div",
    host="{} / {}",
    fold=_operator.truediv,
    wants_positive=True,
)
_Op(
    "floordiv",
    "x y",
    symbol="//",
    precedence=5,
    expansion=_as.floor_quotient,
    host="std::floor(double({}) / {})",
    fold=_operator.floordiv,
    wants_positive=True,
)
_Op("mod", "x y", symbol="%", precedence=5, wants_positive=True)  # the pass that chooses types lowers it
_Op("neg", symbol="-", precedence=6, expansion=lambda x: x * -1)
_Op(
    "not",
    "p",
    symbol="~",
    precedence=6,
    conditions=1,
    is_condition=True,
    sugar=lambda p: _rules.where(p, 0, 1).apply("gt", 0),
)
_Op("pow", symbol="**", precedence=7, setting=("exponent", _rules.exponent), expansion=_as.power, at_zero="bend")

# Instructions.
abs = _Op("abs", instruction="Abs", functor="Catgen::Abs", host="std::fabs({})", fold=_builtins.abs, at_zero="kink")
exp = _Op("exp", instruction="Exp", functor="Fusion::Exp", host="std::exp({})", fold=_math.exp, at_zero="bend")
log = _Op(
    "log",
    instruction="Ln",
    functor="Catgen::Ln",
    host="std::log({})",
    fold=_math.log,
    at_zero="bend",
    wants_positive=True,
)
sqrt = _Op(
    "sqrt",
    instruction="Sqrt",
    functor="Fusion::Sqrt",
    host="std::sqrt({})",
    fold=_math.sqrt,
    at_zero="bend",
    wants_positive=True,
)
maximum = _Op(
    "maximum",
    "x y",
    instruction="Max",
    functor="Fusion::Max",
    scalar_form="maxs",
    host="{0} < {1} || std::isnan({1}) ? {1} : {0}",
    fold=max,
)
minimum = _Op(
    "minimum",
    "x y",
    instruction="Min",
    functor="Fusion::Min",
    scalar_form="mins",
    host="{0} > {1} || std::isnan({1}) ? {1} : {0}",
    fold=min,
)
relu = _Op(
    "relu",
    instruction="Relu",
    functor="Fusion::Relu",
    host="{0} < 0 ? 0 : {0}",
    fold=lambda x: max(x, 0.0),
    at_zero="kink",
)
leaky_relu = _Op(
    "leaky_relu",
    "x slope",
    expansion=_as.leaky_relu,
    instruction="LeakyRelu",
    functor="Fusion::LeakyRelu",
    host="{0} < 0 ? {0} * {1} : {0}",
    at_zero="kink",
)
round = _Op(
    "round",
    count_form="Cast({}, AscendC::RoundMode::CAST_RINT, count)",
    register_form="Truncate<float, AscendC::RoundMode::CAST_RINT>({}, mask)",
    host="std::nearbyint({})",
    at_zero="bend",
)
floor = _Op(
    "floor",
    count_form="Cast({}, AscendC::RoundMode::CAST_FLOOR, count)",
    register_form="Truncate<float, AscendC::RoundMode::CAST_FLOOR>({}, mask)",
    host="std::floor({})",
    at_zero="bend",
)

# Made of instructions. A functor is CATLASS's own way, which the stock lowering takes on the 950.
rsqrt = _Op(
    "rsqrt", expansion=lambda x: 1 / x.apply("sqrt"), functor="Fusion::Rsqrt", at_zero="bend", wants_positive=True
)
sigmoid = _Op("sigmoid", expansion=lambda x: _as.logistic(1, x * -1), functor="Fusion::Sigmoid", at_zero="bend")
silu = _Op("silu", expansion=lambda x: _as.logistic(x, x * -1), functor="Fusion::Silu", at_zero="bend")
tanh = _Op("tanh", expansion=_as.tanh, at_zero="bend")
erf = _Op("erf", expansion=_as.erf, at_zero="bend")
gelu_tanh = _Op("gelu_tanh", expansion=_as.gelu_tanh, at_zero="bend")
gelu_erf = _Op("gelu_erf", expansion=_as.gelu_erf, at_zero="bend")
ceil = _Op("ceil", expansion=lambda x: (x * -1).apply("floor") * -1, at_zero="bend")
clamp = _Op("clamp", "x lo hi", expansion=_as.clamp)

# The pass that chooses types lowers these two.
where = _Op("where", "condition if_true if_false", conditions=1)
cast = _Op("cast", setting=("dtype", _dtypes.dtype_named))

# A kernel template lowers the rest, in its own way.
row_sum = _Op("row_sum", shape=_rules.along_rows, reduces=_axes.N)
row_max = _Op("row_max", shape=_rules.along_rows, reduces=_axes.N)
row_min = _Op("row_min", shape=_rules.along_rows, reduces=_axes.N, expansion=lambda x: (x * -1).apply("row_max") * -1)
row_mean = _Op("row_mean", shape=_rules.along_rows, reduces=_axes.N, sugar=_rules.row_mean)
row_argmax = _Op("row_argmax", shape=_rules.along_rows, reduces=_axes.N, sugar=_rules.row_argmax, is_final=True)
col_sum = _Op("col_sum", shape=_rules.along_columns, reduces=_axes.M, is_final=True)
col_max = _Op("col_max", shape=_rules.along_columns, reduces=_axes.M, is_final=True)
left = _Op("left", shape=_rules.half_the_columns, moves_columns=True)
right = _Op("right", shape=_rules.half_the_columns, moves_columns=True)
even = _Op("even", shape=_rules.half_the_columns, moves_columns=True)
odd = _Op("odd", shape=_rules.half_the_columns, moves_columns=True)
rotate_half = _Op("rotate_half", setting=("run", _rules.run_length), shape=_rules.same_columns, moves_columns=True)
rotate_pairs = _Op("rotate_pairs", shape=_rules.same_columns, moves_columns=True, sugar=_rules.rotate_pairs)
row_index = _Op("row_index", "", shape=lambda shapes, setting: (_axes.M,))
col_index = _Op("col_index", "", shape=lambda shapes, width: (width or _axes.ANY_WIDTH,))

# Not in the language.
_Op("load", "", is_internal=True, shape=lambda shapes, tensor: tensor.shape)
_Op("const", "", is_internal=True)
_Op("extent", "", is_internal=True)  # of the axis that is its setting
_Op("matmul", "a b", is_internal=True, shape=lambda shapes, hf32: (_axes.M, _axes.N))
_Op("dequantise", "stored scale offset", is_internal=True, shape=lambda shapes, setting: shapes[0])
_Op("convert", is_internal=True, instruction="Cast")  # one conversion of the hardware's, to the node's type
_Op("fill", is_internal=True, instruction="Duplicate", shape=lambda shapes, held: held or ())  # a scalar, as a vector
_Op("copy", is_internal=True, shape=lambda shapes, held: held)  # into a buffer of its own, of that shape
_Op("repeat", is_internal=True, shape=lambda shapes, width: (*shapes[0][:-1], width), moves_columns=True)  # a period
_Op("stretch", is_internal=True, shape=_rules.held_columns, moves_columns=True)  # of a period, by its hold
_Op("block_peak", is_internal=True, shape=lambda shapes, held: held, moves_columns=True)  # its largest magnitude
_Op("over_block", is_internal=True, shape=_rules.block_for_each_column, moves_columns=True)  # of MX
_Op("select", "x y if_true if_false", is_internal=True, instruction="Select")  # its setting names a comparison
for _name in ("Adds", "Muls", "Maxs", "Mins"):
    _Op(_name.lower(), "x scalar", is_internal=True, instruction=_name, functor=f"Fusion::{_name}")

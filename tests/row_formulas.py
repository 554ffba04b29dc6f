"""Ordinary formulas along rows, as the arguments of `row_spec`."""

from epilogue_helpers import make_spec

X, EPS = {"x": "float16"}, {"eps": "float32 scalar"}
SOFTMAX = {"e": "exp(s - row_max(s))"}


def row_spec(outputs, inputs, values=None, **fields):
    return make_spec(outputs, inputs, values, dtype=None, **fields)


def softmax(scores, inputs=None):
    return {"y": "float16: e / row_sum(e)"}, X | (inputs or {}), {"s": scores} | SOFTMAX


FORMULAS = {
    "rms_norm": ({"y": "bfloat16: x * rsqrt(row_mean(x * x) + 1e-6) * g"}, {"x": "bfloat16", "g": "bfloat16 n"}),
    "layer_norm": (
        {"y": "float32: c * rsqrt(row_mean(c * c) + eps) * g + h"},
        {"x": "float32", "g": "float32 n", "h": "float32 n"} | EPS,
        {"c": "x - row_mean(x)"},
    ),
    "layer_norm_1e-5": ({"y": "float16: c / sqrt(row_mean(c ** 2) + 1e-5)"}, X, {"c": "x - row_mean(x)"}),
    "softmax": softmax("x"),
    "causal": softmax("where(col_index() <= row_index(), x * scale, -inf)", {"scale": "float32 scalar"}),
    "window": softmax(
        "where((col_index() <= row_index()) & (row_index() - col_index() < w), x, -inf)", {"w": "int32 scalar"}
    ),
    "lengths": softmax("where(col_index() < length, x, -inf)", {"length": "int32 m"}),
    "masked": softmax("where(mask > 0, x, -inf)", {"mask": "int8"}),
    "added_mask": softmax("x + where(mask == 0, -1e30, 0)", {"mask": "int8"}),
    "swiglu": ({"y": "float16: silu(left(x)) * right(x)"}, X),
    "quantise": (
        {"q": "int8: x / s", "scale": "float32: s"},
        X,
        {"s": "maximum(row_max(abs(x)), 1e-12) / 127"},
    ),
    "asymmetric": (
        {"q": "int8: x / s + z", "scale": "float32: s", "zero": "float32: z"},
        X,
        {"s": "maximum(row_max(x) - row_min(x), 1e-6) / 255", "z": "127 - row_max(x) / s"},
    ),
    "dequantise_swiglu": (
        {"q": "int8: y / s", "scale": "float32: s"},
        {"x": "int32", "w": "float32 n", "t": "float32 m", "smooth": "float32 n/2"},
        {"h": "x * w * t", "y": "silu(even(h)) * odd(h) * smooth", "s": "row_max(abs(y)) / 127"},
    ),
    "rope": (
        {"y": "float16: x * cos + rotate_half(x, 128) * sin"},
        X | {name: {"dtype": "float16", "period": 128} for name in ("cos", "sin")},
    ),
    "head": (
        {"best": "int32: row_argmax(x)", "lse": "float32: top + log(row_sum(exp(x - top)))"},
        X,
        {"top": "row_max(x)"},
    ),
    "cross_entropy": (
        {"loss": "float32: top + log(row_sum(exp(x - top))) - row_sum(where(col_index() == label, x, 0))"},
        X | {"label": "int32 m"},
        {"top": "row_max(x)"},
    ),
    "integers": (
        {"d": "int32: rotate_pairs(p) - row_min(p) + s", "i": "int32: row_argmax(p)"},
        {"p": "int32", "s": {"dtype": "int32", "shape": "scalar", "on_device": True}},
    ),
}

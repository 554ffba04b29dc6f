"""cann-bench's LLM tasks as specs. Each sets `shape` and `count`, and no other key of the schedule."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

Fields = dict[str, Any]


class Array(NamedTuple):
    shape: Sequence[int]
    dtype: str

    def input(self, shape: str = "mn", **keys: Any) -> Fields:
        return {"dtype": self.dtype, "shape": shape, **keys}

    def output(self, expr: str) -> Fields:
        return {"dtype": self.dtype, "expr": expr}

    @property
    def rows(self) -> tuple[int, int]:
        return math.prod(self.shape[:-1]), self.shape[-1]


_EPSILON = {"eps": {"dtype": "float32", "shape": "scalar"}}
_SCALE = {"s": "maximum(row_max(abs(y)), 1e-12) / 127"}
_QUANTISED = {"q": {"dtype": "int8", "expr": "y / s"}, "scale": {"dtype": "float32", "expr": "s"}}


def _given(**inputs: tuple[Array | None, str]) -> Fields:
    return {name: array.input(shape) for name, (array, shape) in inputs.items() if array}


def _where_given(term: str, array: Array | None) -> str:
    return term if array else ""


def swi_glu(x: Array, **_: Any) -> Fields:
    return {"shape": x.rows, "inputs": {"x": x.input()}, "outputs": {"y": x.output("silu(left(x)) * right(x)")}}


def rms_norm(x: Array, gamma: Array, **_: Any) -> Fields:
    return {
        "shape": x.rows,
        "inputs": {"x": x.input(), "gamma": gamma.input("n"), **_EPSILON},
        "outputs": {"y": x.output("x * rsqrt(row_mean(x * x) + eps) * gamma")},
    }


def softmax(x: Array, **_: Any) -> Fields:
    return {
        "shape": x.rows,
        "inputs": {"x": x.input()},
        "values": {"e": "exp(x - row_max(x))"},
        "outputs": {"y": x.output("e / row_sum(e)")},
    }


def dynamic_quant(y: Array) -> Fields:
    return {"shape": y.rows, "inputs": {"y": y.input()}, "values": _SCALE, "outputs": _QUANTISED}


def apply_rotary_pos_emb(query: Array, key: Array, cos: Array, sin: Array, **attributes: Any) -> Fields:
    dim = query.shape[-1]
    width = dim * query.shape[2] if attributes["layout"] == 0 else dim
    rows, by_halves = math.prod(query.shape) // width, attributes["rotaryMode"] == "half"
    turn = f"rotate_half({{}}, {dim})" if by_halves else "rotate_pairs({})"
    table = {"period": dim // 2, "hold": 1 if by_halves else 2, "wraps": True}
    return {
        "shape": (rows, width),
        "count": rows // cos.rows[0],
        "inputs": {"query": query.input(), "key": key.input(), "cos": cos.input(**table), "sin": sin.input(**table)},
        "outputs": {f"{x}_out": query.output(f"{x} * cos + {turn.format(x)} * sin") for x in ("query", "key")},
    }


def add_rms_norm_dynamic_quant(x1: Array, x2: Array, gamma: Array, **_: Any) -> Fields:
    return {
        "shape": x1.rows,
        "inputs": {"x1": x1.input(), "x2": x2.input(), "gamma": gamma.input("n"), **_EPSILON},
        "values": {"h": "x1 + x2", "y": "h * rsqrt(row_mean(h * h) + eps) * gamma", **_SCALE},
        "outputs": {**_QUANTISED, "total": x1.output("h")},
    }


def dequant_swiglu_quant(
    x: Array, ws: Array | None = None, xs: Array | None = None, qs: Array | None = None, *, activate_left: bool
) -> Fields:
    gate, up = ("left", "right") if activate_left else ("right", "left")
    h = "x" + _where_given(" * ws", ws) + _where_given(" * xs", xs)
    return {
        "shape": x.rows,
        "inputs": _given(x=(x, "mn"), ws=(ws, "n"), xs=(xs, "m"), qs=(qs, "n/2")),
        "values": {"h": h, "y": f"silu({gate}(h)) * {up}(h)" + _where_given(" * qs", qs), **_SCALE},
        "outputs": _QUANTISED,
    }


def quant_matmul(
    a: Array,
    b: Array,
    scale: Array,
    offset: Array | None = None,
    xs: Array | None = None,
    bias: Array | None = None,
    *,
    output_dtype: str,
) -> Fields:
    inputs = _given(scale=(scale, "n"), offset=(offset, "n"), xs=(xs, "m"), bias=(bias, "n"))
    if math.prod(scale.shape) == 1:
        inputs["scale"] = scale.input("scalar", on_device=True)
    early = bias and bias.dtype == "int32"
    expr = ("(acc + bias)" if early else "acc") + " * scale" + _where_given(" + offset", offset)
    expr = (f"({expr}) * xs" if xs else expr) + ("" if early else _where_given(" + bias", bias))
    batched = {"count": a.shape[0], "kernel": {"kind": "batched"}} if len(a.shape) == 3 else {}
    return {
        "shape": (a.shape[-2], b.shape[-1], a.shape[-1]),
        "a": {"dtype": a.dtype},
        "b": {"dtype": b.dtype},
        "inputs": inputs,
        "outputs": {"y": {"dtype": output_dtype, "expr": expr}},
        **batched,
    }


def _grouped(a: Array, b: Array, transposed: bool = False) -> Fields:
    return {
        "shape": (a.shape[0], b.shape[1 if transposed else 2], a.shape[1]),
        "count": b.shape[0],
        "a": {"dtype": a.dtype},
        "b": {"dtype": b.dtype, "layout": "column_major" if transposed else "row_major"},
        "kernel": {"kind": "grouped", "groups": "ends"},
    }


def grouped_matmul(a: Array, b: Array, bias: Array | None = None, *, transpose_weight: bool, **_: Any) -> Fields:
    return {
        **_grouped(a, b, transpose_weight),
        "inputs": {"bias": bias.input("n", per_group=True)} if bias else {},
        "outputs": {"y": a.output("acc" + _where_given(" + bias", bias))},
    }


def weight_quant_batch_matmul(
    a: Array, b: Array, scale: Array, offset: Array | None = None, bias: Array | None = None
) -> Fields:
    return {
        "shape": (a.shape[0], b.shape[1], a.shape[1]),
        "a": {"dtype": a.dtype},
        "b": {"dtype": b.dtype, "scale": {"dtype": scale.dtype, "block": [0, 1]}, "offset": bool(offset)},
        "inputs": _given(bias=(bias, "n")),
        "outputs": {"y": a.output("acc" + _where_given(" + bias", bias))},
    }


def grouped_matmul_swiglu_quant(a: Array, b: Array, ws: Array, xs: Array, **_: Any) -> Fields:
    return {
        **_grouped(a, b),
        "inputs": {"xs": xs.input("m"), "ws": ws.input("n", per_group=True)},
        "values": {"h": "acc * xs * ws", "y": "silu(left(h)) * right(h)", **_SCALE},
        "outputs": _QUANTISED,
    }


def _attention(q: Array, k: Array, v: Array, *, is_causal: bool, **_: Any) -> Fields:
    """A scale other than 1 / sqrt(head_dim) would only change a constant."""
    (batches, queries, heads, head_dim), (_batches, keys, kv_heads, value_dim) = q.shape, v.shape
    table = {"dtype": q.dtype, "heads": heads, "kv_heads": kv_heads, "head_dim": head_dim, "value_dim": value_dim}
    return {
        "shape": (batches, queries, keys),
        "attention": table | ({"mask": "kv_index <= q_index"} if is_causal else {}),
        "outputs": {"o": q.output("acc")},
    }


def mla(q: Array, q_rope: Array, k: Array, _k_rope: Array, v: Array, **attributes: Any) -> Fields:
    """Ours takes each head's two parts side by side, in the layout BSND. The task's data has a v of its own."""
    order = (0, 2, 1) if attributes["inputLayout"] == "BNSD" else (0, 1, 2)
    dim = q.shape[-1] + q_rope.shape[-1]
    q, k, v = (
        Array([*(x.shape[axis] for axis in order), last], x.dtype) for x, last in ((q, dim), (k, dim), (v, v.shape[-1]))
    )
    return _attention(q, k, v, **attributes)


_NAMED: tuple[Callable[..., Fields], ...] = (
    *(swi_glu, rms_norm, softmax, dynamic_quant, apply_rotary_pos_emb, add_rms_norm_dynamic_quant),
    *(dequant_swiglu_quant, quant_matmul, grouped_matmul, weight_quant_batch_matmul, grouped_matmul_swiglu_quant),
)
TASKS: dict[str, Callable[..., Fields]] = {task.__name__: task for task in _NAMED}
TASKS |= {"mha": _attention, "gqa": _attention, "mla": mla}

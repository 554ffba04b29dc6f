"""The specs of a Llama-style model. Activations are float16, and the residual stream float32."""

from typing import Any

import catgen

PAGE_SIZE = 16
_HALF, _FLOAT = {"dtype": "float16"}, {"dtype": "float32"}
_TOKENS = (1, 128)  # decode and prefill each get a variant


def model_specs(config: Any, arch: str, int8: bool) -> list[catgen.Spec]:
    hidden, inner, dim = config.hidden_size, config.intermediate_size, config.head_dim
    heads, kv_heads = config.num_attention_heads, config.num_key_value_heads
    # A checkpoint keeps weights as (N, K), which is B in column-major order.
    narrow = {"dtype": "int8", "scale": {**_HALF, "block": [0, 1]}}
    weights = {**(narrow if int8 else _HALF), "layout": "column_major"}

    def projection(name: str, n: int, k: int, expr: str, output: dict[str, str] = _HALF, **inputs: Any) -> catgen.Spec:
        shapes = [(tokens, n, k) for tokens in _TOKENS]
        outputs = {"y": {**output, "expr": expr}}
        return catgen.Spec(name=name, arch=arch, shapes=shapes, a=_HALF, b=weights, inputs=inputs, outputs=outputs)

    table = {**_FLOAT, "period": dim // 2}
    return [
        catgen.Spec(
            name="norm",
            arch=arch,
            inputs={"x": _FLOAT, "gamma": {**_FLOAT, "shape": "n"}, "eps": {**_FLOAT, "shape": "scalar"}},
            outputs={"y": {**_HALF, "expr": "x * rsqrt(row_mean(x * x) + eps) * gamma"}},
        ),
        projection("rotated", heads * dim, hidden, f"acc * cos + rotate_half(acc, {dim}) * sin", cos=table, sin=table),
        projection("plain", kv_heads * dim, hidden, "acc"),
        catgen.Spec(
            name="attend",
            arch=arch,
            attention={
                **_HALF,
                "heads": heads,
                "kv_heads": kv_heads,
                "head_dim": dim,
                "mask": "kv_index <= q_index",
                "page_size": PAGE_SIZE,
            },
            outputs={"y": {**_HALF, "expr": "acc"}},
        ),
        projection("added", hidden, inner, "acc + x", _FLOAT, x=_FLOAT),
        projection("swiglu", 2 * inner, hidden, "silu(left(acc)) * right(acc)"),
        catgen.Spec(
            name="head",
            arch=arch,
            shape=(1, config.vocab_size, hidden),
            a=_HALF,
            b=weights,
            outputs={"logits": {**_FLOAT, "expr": "acc"}, "token": {"dtype": "int32", "expr": "row_argmax(acc)"}},
        ),
    ]

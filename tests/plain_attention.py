"""Attention in plain NumPy, and formulas written both for it and for catgen."""

import numpy as np

import catgen

# Each has catgen's text, NumPy's function of (s, query, key, inputs), and its inputs.
SCORES = {
    "plain": ("s", lambda s, i, j, x: s, {}),
    "cap": ("5 * tanh(s / 5)", lambda s, i, j, x: 5 * np.tanh(s / 5), {}),
    "alibi": (
        "s - slope * abs(q_index - kv_index)",
        lambda s, i, j, x: s - x["slope"] * abs(i - j),
        {"slope": {"dtype": "float32", "shape": "head"}},
    ),
    "gain": ("s * gain", lambda s, i, j, x: s * x["gain"], {"gain": {"dtype": "float32", "shape": "scalar"}}),
    "minus infinity": ("where(kv_index == q_index, -inf, s)", lambda s, i, j, x: np.where(i == j, -np.inf, s), {}),
}
MASKS = {
    "none": (None, lambda i, j, x: True, {}),
    "causal": ("kv_index <= q_index", lambda i, j, x: j <= i, {}),
    "window": (
        "(kv_index <= q_index) & (q_index - kv_index < window)",
        lambda i, j, x: (j <= i) & (i - j < x["window"]),
        {"window": {"dtype": "int32", "shape": "scalar"}},
    ),
    "prefix": (
        "(kv_index <= q_index) | (kv_index < prefix)",
        lambda i, j, x: (j <= i) | (j < x["prefix"]),
        {"prefix": {"dtype": "int32", "shape": "scalar"}},
    ),
    "chunks": (
        "q_index // 48 == kv_index // 48",
        lambda i, j, x: i // 48 == j // 48,
        {},
    ),
    "band by head": (
        "abs(q_index - kv_index) <= reach",
        lambda i, j, x: abs(i - j) <= x["reach"],
        {"reach": {"dtype": "int32", "shape": "head"}},
    ),
}


def attention_spec(score="plain", mask="none", arch="ascend950", library=False, **table):
    table = {"dtype": "float16", "heads": 4, "kv_heads": 2, "head_dim": 32} | table
    return catgen.Spec(
        name="attend",
        arch=arch,
        library=library,
        attention=table | {"score": SCORES[score][0], "mask": MASKS[mask][0]},
        inputs=SCORES[score][2] | MASKS[mask][2],
        outputs={"o": {"dtype": table["dtype"]}, "l": {"dtype": "float32", "expr": "lse"}},
    )


def softmax_times(scores, v):
    top = np.nan_to_num(scores.max(1, keepdims=True, initial=-np.inf), neginf=0)
    weights = np.exp(scores - top)
    total = weights.sum(1, keepdims=True)
    return weights @ v / np.where(total > 0, total, 1), top + np.log(total)


@np.errstate(all="ignore")
def attend(arrays, score, mask, finish=softmax_times, dtype=np.float64):
    """`o` and `l`."""
    q, arrays = arrays["q"].astype(dtype), {"v": arrays["k"][..., :512]} | arrays  # a latent cache has no v
    batches, queries, heads, width = q.shape
    o, lse = np.zeros((*q.shape[:3], arrays["v"].shape[-1])), np.zeros(q.shape[:3])
    for batch in range(batches):
        if "page_table" in arrays:
            length = arrays["kv_lengths"][batch]
            pages = arrays["page_table"][batch, : -(-length // arrays["k"].shape[1])]
            k, v = (arrays[name][pages].reshape(-1, *arrays[name].shape[2:])[:length] for name in "kv")
        else:
            k, v = arrays["k"][batch], arrays["v"][batch]
        i, j = np.arange(len(k) - queries, len(k))[:, None], np.arange(len(k))
        for head in range(heads):
            own = head * k.shape[1] // heads
            inputs = {name: x[head] if np.shape(x) == (heads,) else x for name, x in arrays.items()}
            s = q[batch, :, head] @ k[:, own].T.astype(dtype) / dtype(np.sqrt(width))
            scores = np.where(mask(i, j, inputs), score(s, i, j, inputs), -np.inf).astype(dtype)
            o[batch, :, head], lse[batch, :, head, None] = finish(scores, v[:, own].astype(dtype))
    return {"o": o, "l": lse}

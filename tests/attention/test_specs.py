"""What an [attention] spec and its call mean, and what they refuse."""

import pickle

import numpy as np
import pytest
from plain_attention import attention_spec

import catgen
from catgen.runner.arrays import Call

TABLE = {"dtype": "float16", "heads": 6, "head_dim": 32}
HEAD = {"dtype": "float32", "shape": "head"}


def spec_with(attention=(), **tables):
    fields = {"name": "x", "attention": TABLE | dict(attention), "outputs": {"o": {"dtype": "float16"}}}
    return catgen.Spec(**fields | tables)


def test_python_functions_become_text_that_loads_again(tmp_path):
    spec = catgen.Spec(
        name="x",
        attention=catgen.Attention(
            **TABLE,
            score=lambda s, slope, q_index, kv_index: s - slope * (q_index - kv_index),
            mask=lambda q_index, kv_index: kv_index <= q_index,
        ),
        inputs={"slope": HEAD},
        outputs={"o": {"dtype": "float16"}, "lse": {"dtype": "float32"}},
        epilogue=lambda acc, lse: (acc * catgen.sigmoid(lse), lse),
    )
    assert (spec.attention.score, spec.attention.mask) == ("s - slope * (q_index - kv_index)", "kv_index <= q_index")
    (tmp_path / "x.toml").write_text(catgen.dump(spec))
    assert catgen.dump(catgen.load(tmp_path / "x.toml")) == catgen.dump(spec)
    sizes = spec.signature.sizes((2, 3, 5))
    outputs = pickle.loads(pickle.dumps(spec)).program.graph.outputs
    assert [output.array_shape(sizes) for output in outputs] == [(2, 3, 6, 32), (2, 3, 6)]


@pytest.mark.parametrize(
    ("attention", "tables", "message"),
    [
        ({"kv_heads": 4}, {}, "attention.kv_heads: 4 does not divide the 6 heads; 3 does"),
        ({"dtype": "float32"}, {}, "attention.dtype"),
        ({"mask": "q_index - kv_index"}, {}, "attention.mask: it must be a condition"),
        ({"mask": "s > 0"}, {}, "attention.mask: it cannot read s"),
        ({"mask": "far"}, {"values": {"far": "s > 0"}}, "attention.mask: it cannot read s"),
        ({"mask": "kv_idx <= q_index"}, {}, 'Did you mean "kv_index"'),
        ({"mask": lambda acc: acc > 0}, {}, 'attention.mask: the parameter "acc"'),
        ({"score": "s > 0"}, {}, "attention.score: it must be a number"),
        ({"score": "s - row_max(s)"}, {}, "attention.score: attention has no row_max"),
        ({"score": "s + col_index()"}, {}, "attention.score: attention has no col_index"),
        ({}, {"outputs": {"o": {"dtype": "float16", "expr": "s"}}}, "outputs.o.expr: it cannot read s"),
        ({}, {"outputs": {"v": {"dtype": "float16"}}}, '"v" is already an argument'),
        ({}, {"outputs": {"o": {"dtype": "float16", "per_group": True}}}, "outputs.o.per_group"),
        ({}, {"inputs": {"bias": {"dtype": "float16"}}}, 'inputs.bias.shape: an input of attention is "scalar" or'),
        ({}, {"inputs": {"s": HEAD}}, '"s" is already q.k'),
        ({}, {"inputs": {"x": HEAD | {"period": 2}}}, "inputs.x.period"),
        ({}, {"a": {"dtype": "float16"}}, "a: attention's operands are q, k and v"),
        ({}, {"kernel": {"kind": "batched"}}, "kernel.kind"),
        ({}, {"shape": "4x4"}, "BxSqxSkv"),
    ],
)
def test_a_wrong_spec_is_refused_by_its_key(attention, tables, message):
    with pytest.raises(catgen.SpecError, match=message):
        spec_with(attention, **tables)


def test_only_attention_has_heads():
    with pytest.raises(catgen.SpecError, match='"head" is for attention'):
        catgen.Spec(name="x", inputs={"x": HEAD}, outputs={"o": {"dtype": "float16", "expr": "x"}})


def paged_call(**changes):
    cache = np.zeros((5, 16, 2, 32), np.float16)
    arrays = {"q": np.zeros((2, 1, 4, 32), np.float16), "k": cache, "v": cache}
    arrays |= {"page_table": [[4, 0, 2], [1, -1, 99]], "kv_lengths": [48, 16]}
    return Call(attention_spec(page_size=16).signature, arrays | changes)


def test_entries_past_a_sequences_pages_may_hold_anything():
    assert paged_call().sizes == {"batches": 2, "queries": 1, "keys": 48, "pages": 5, "mostPages": 3}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"kv_lengths": [49, 16]}, r"kv_lengths\[0\] is 49; it must be 0 to 48"),
        ({"kv_lengths": [48, -1]}, r"kv_lengths\[1\] is -1"),
        ({"kv_lengths": [48, 17]}, r"page_table\[1, 1\] is -1, and k and v have pages 0 to 4"),
        ({"page_table": [[4, 0, 5], [1, 1, 1]]}, r"page_table\[0, 2\] is 5"),
        ({"page_table": [[4, 0, 2**32], [1, 1, 1]]}, r"page_table\[0, 2\] is 4294967296"),
        ({"kv_lengths": [48.0, 16.0]}, "kv_lengths must be whole numbers"),
        ({"kv_lengths": [48]}, r"kv_lengths has shape \(1,\)"),
        ({"page_table": [4, 0, 2]}, r"page_table has shape \(3,\)"),
        ({"q": np.zeros((2, 4, 1, 32), np.float16)}, r"q has shape \(2, 4, 1, 32\).*must be \(2, 4, 4, 32\)"),
        ({"v": np.zeros((5, 16, 2, 32), np.float32)}, "v is float32"),
    ],
)
def test_a_wrong_call_is_refused_by_name(changes, message):
    with pytest.raises(catgen.InputError, match=message):
        paged_call(**changes)


@pytest.mark.parametrize(
    "mask", [lambda q_index, kv_index: kv_index <= q_index and kv_index > 3, lambda kv_index: None, lambda s: len(s)]
)
def test_a_python_masks_error_names_the_mask(mask):
    with pytest.raises(catgen.SpecError, match=r"^attention\.mask: "):
        catgen.Spec(
            name="k",
            attention=catgen.Attention(dtype="float16", heads=1, head_dim=16, mask=mask),
            outputs={"o": {"dtype": "float16"}},
        )

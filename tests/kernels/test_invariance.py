"""With batch_invariant, a row's bits follow from that row alone."""

import numpy as np
import pytest
from kernel_specs import make_spec

import catgen
from catgen.base.errors import SpecError
from catgen.hardware.chips import choose_chip
from catgen.kernels import make_plan, plan_for

N, K = 300, 1100
BIAS = {"inputs": {"bias": {"dtype": "float32", "shape": "n"}}}
WEIGHTS = {"dtype": "int8", "layout": "column_major", "scale": {"dtype": "float16", "block": [0, 1]}}
KERNELS = {
    "on the cube": {"expr": "acc + bias", "arch": "atlas_a2", **BIAS},
    "row sums": {"outputs": {"d": {"dtype": "float32", "expr": "row_sum(acc * bias)"}}, **BIAS},
    "weights": {"expr": "acc + bias", "b": WEIGHTS, **BIAS},
    "fixed parts": {"expr": "acc + bias", "kernel": {"kind": "split_k", "splits": 3}, **BIAS},
}


def random_arrays(spec, m):
    rng = np.random.default_rng(0)
    arrays = {"a": rng.normal(size=(m, K)).astype(np.float16), "bias": rng.normal(size=N).astype(np.float32)}
    if spec.b.scale:
        scale = rng.normal(size=(1, N)).astype(np.float16)
        return arrays | {"b": rng.integers(-100, 100, (K, N)).astype(np.int8), "b_scale": scale}
    return arrays | {"b": rng.normal(size=(K, N)).astype(np.float16)}


def rows_of(spec, arrays, spans):
    with catgen.compile(spec) as kernel:
        return [kernel(**arrays | {"a": arrays["a"][span]})["d"] for span in spans]


@pytest.mark.parametrize("fields", KERNELS.values(), ids=KERNELS)
def test_bits_depend_neither_on_m_nor_on_the_typical_shape(fields):
    specs = [make_spec(batch_invariant=True, shape=shape, **fields) for shape in ("1x4096x8192", "1023x2047x1023")]
    assert len({make_plan(spec).l1_tile for spec in specs}) == 2
    arrays, spans = random_arrays(specs[0], 600), [slice(None), slice(517, 518), slice(100, 137)]
    results = [rows_of(spec, arrays, spans) for spec in specs]
    for some in results:
        for span, rows in zip(spans, some, strict=True):
            np.testing.assert_array_equal(rows, results[0][0][span])


def test_the_same_data_shows_a_kernel_that_is_not_invariant():
    spec = make_spec("acc + bias", mmad={"k_stagger": True}, **BIAS)
    whole, one = rows_of(spec, random_arrays(spec, 600), [slice(None), slice(517, 518)])
    assert (whole[517:518] != one).any()


@pytest.mark.parametrize("fields", KERNELS.values(), ids=KERNELS)
def test_the_tuners_candidates_obey(fields):
    plan = make_plan(make_spec(batch_invariant=True, shape="16x1024x16384", **fields))
    search = plan.search([plan.signature.sizes((16, 1024, 16384), 1)], choose_chip(plan.arch))
    for schedule, _ in zip(search.ranked(), range(30), strict=False):
        other = plan_for(plan.program, schedule)
        assert not other.k_stagger
        assert (other.schedule.k_split.cpp == "SplitK<3>") is other.schedule.k_split.splits is ("kernel" in fields)
        assert other.order_of_sums == plan.order_of_sums


@pytest.mark.parametrize(
    ("section", "key", "value"),
    [
        ("mmad", "k_stagger", True),
        ("mmad", "stagger_step", 3),
        ("kernel", "tail_split", True),
        ("kernel", "kind", "stream_k"),
        ("kernel", "kind", "split_k"),
    ],
)
def test_what_would_break_it_is_refused_by_name(section, key, value):
    with pytest.raises(SpecError, match=rf"{section}\.{key}: .*batch_invariant"):
        make_plan(make_spec(batch_invariant=True, **{section: {key: value}}))

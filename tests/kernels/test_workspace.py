"""The plan states a workspace's size in Python, and the project in C++."""

import pytest
from kernel_specs import assert_workspace_is_the_plans, make_spec

TOTALS = {"r": {"dtype": "float32", "expr": "row_sum(acc)"}, "c": {"dtype": "float16", "expr": "col_max(acc)"}}
HALVES = {"d": {"dtype": "int8", "expr": "left(acc) * right(acc)"}}
SPECS = {
    "bounded": {"kernel": {"workspace_stages": 3}},
    "batched": {"kernel": {"kind": "batched", "tail_split": True}, "outputs": TOTALS},
    "grouped": {"kernel": {"kind": "grouped"}, "outputs": TOTALS, "arch": "atlas_a2"},
    "split_k": {"kernel": {"kind": "split_k", "splits": 5, "cores": 7}},
    "stream_k": {"kernel": {"kind": "stream_k"}, "dtype": "int8"},
    "halves": {"b": {"dtype": "float16", "layout": "zN"}, "outputs": HALVES, "kernel": {"kind": "stream_k"}},
    "back": {"outputs": HALVES | TOTALS, "kernel": {"kind": "batched"}, "arch": "atlas_a2"},
    "cut": {"kernel": {"kind": "grouped", "tail_cut": True}, "outputs": HALVES | TOTALS},
    "repacked": {"kernel": {"kind": "batched", "tail_cut": True}, "mmad": {"repack": "both"}, "arch": "atlas_a2"},
    "ub": {"kernel": {"kind": "batched"}, "epilogue": {"workspace": "ub"}, "outputs": TOTALS},
}


@pytest.mark.parametrize("fields", SPECS.values(), ids=SPECS)
def test_the_two_sizes_are_equal(fields, tmp_path):
    assert_workspace_is_the_plans(make_spec("exp(acc)", **fields), tmp_path)

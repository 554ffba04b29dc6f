"""The reference is certain of a mask that float32 computes exactly, and allows either side of an inexact edge."""

import pytest

import catgen


def masked(mask):
    attention = catgen.Attention(dtype="float16", heads=1, head_dim=16, mask=mask)
    return catgen.Spec(name="masked", attention=attention, outputs={"o": {"dtype": "float16"}})


@pytest.mark.parametrize("mask", ["kv_index <= q_index / 2", "(q_index - kv_index) % 3 == 0"])
def test_an_exact_mask_verifies(mask):
    assert catgen.verify(masked(mask), shapes=[(2, 1, 173)]).ok


def test_an_inexact_edge_verifies_and_a_mask_that_is_wider_still_fails(tmp_path):
    project = catgen.generate(masked("sqrt(abs(q_index - kv_index)) < 9"), tmp_path / "right")
    assert catgen.verify(project, [(2, 1, 173), (1, 133, 301)]).ok
    wrong = catgen.generate(masked("sqrt(abs(q_index - kv_index)) < 9.07"), tmp_path / "wrong")
    (project / "masked.hpp").write_text((wrong / "masked.hpp").read_text())
    assert catgen.verify(project, [(1, 133, 301)]).cases[0].worst > 2

"""The reference must be certain of a mask that float32 computes exactly."""

import pytest

import catgen


@pytest.mark.parametrize("mask", ["kv_index <= q_index / 2", "kv_index - 4 * round(kv_index / 4) == 0"])
def test_a_mask_that_divides_by_a_power_of_two_verifies(mask):
    attention = catgen.Attention(dtype="float16", heads=1, head_dim=16, mask=mask)
    spec = catgen.Spec(name="strided", attention=attention, outputs={"o": {"dtype": "float16"}})
    assert catgen.verify(spec, shapes=[(2, 1, 173)]).ok

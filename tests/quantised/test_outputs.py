import ml_dtypes
import numpy as np
import pytest

import catgen
from catgen import InputError, SpecError

FLOAT = {"dtype": "float32"}
FP8 = [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]


def of_rows(output, **more):
    return catgen.Spec(name="k", inputs={"x": FLOAT}, outputs={"y": {"expr": "x", **output}}, **more)


@pytest.mark.parametrize("dtype", FP8)
def test_fp8_saturates_and_keeps_a_nan(dtype):
    largest = float(ml_dtypes.finfo(dtype).max)
    x = np.random.default_rng(0).normal(size=(3, 200)) * np.logspace(-6, 6, 200)
    x[0, :3] = np.nan, np.inf, -np.inf
    with catgen.compile(of_rows({"dtype": dtype})) as kernel:
        y = kernel.run({"x": x.astype(np.float32)}).outputs["y"]
    expected = np.clip(x.astype(np.float32), -largest, largest).astype(dtype)
    np.testing.assert_array_equal(y.astype(np.float32), expected.astype(np.float32))


@pytest.mark.parametrize(("dtype", "top"), [(FP8[0], 8), (FP8[1], 15)])
def test_an_mx_output_has_the_scales_of_the_standard(dtype, top):
    random = np.random.default_rng(1)
    blocks = (random.normal(size=(5, 6, 32)) * 2.0 ** random.integers(-60, 60, (5, 6, 1))).astype(np.float32)
    blocks[0, 0], blocks[1, 1], blocks[2, 2] = 0, 4, np.nextafter(np.float32(4), 0)
    blocks[3] = random.uniform(-1, 1, (6, 32)) * 2.0 ** np.arange(top - 129, top - 123)[:, None]  # the least scales
    with catgen.compile(of_rows({"dtype": dtype, "scale": "mx"})) as kernel:
        got = kernel(x=blocks.reshape(5, 192))
        for width in (15, 40, 96):
            with pytest.raises(InputError, match=f"n is {width}, and must be a multiple of 64: the MX scales"):
                kernel(x=blocks.reshape(-1, width))
    sizes = np.abs(blocks).max(2)
    scales = 2.0 ** np.where(sizes > 0, np.frexp(sizes)[1] - 1 - top, -127).clip(-127)
    largest = float(ml_dtypes.finfo(dtype).max)
    expected = np.clip(blocks / scales[..., None], -largest, largest).astype(dtype).reshape(5, 192)
    np.testing.assert_array_equal(got["y_scale"].astype(np.float64), scales)
    np.testing.assert_array_equal(got["y"].astype(np.float32), expected.astype(np.float32))


@pytest.mark.parametrize(
    ("output", "more", "message"),
    [
        ({"dtype": "e4m3"}, {"arch": "atlas_a2"}, "have no float8_e4m3fn"),
        ({"dtype": "int8", "scale": "mx"}, {}, "an MX output is float8_e4m3fn or float8_e5m2"),
        ({"dtype": "e4m3", "scale": "mx", "expr": "row_max(x)"}, {}, "differs by row and by column"),
        ({"dtype": "e4m3", "expr": "col_sum(x)"}, {}, "cannot be stored as float8_e4m3fn"),
        ({"dtype": "int4"}, {}, "int4 cannot stand here"),
    ],
)
def test_an_output_that_cannot_be_made_is_refused(output, more, message):
    with pytest.raises(SpecError, match=message):
        catgen.explain(of_rows(output, **more))


def test_only_the_specs_own_choices_are_reported_as_never_taken():
    report = catgen.verify(of_rows({"dtype": "e4m3", "scale": "mx", "expr": "maximum(sigmoid(x), -1)"}), [(2, 64)])
    assert report.ok
    assert [side.condition for side in report.untaken] == ["sigmoid(x) < -1"]

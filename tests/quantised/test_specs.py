import ml_dtypes
import numpy as np
import pytest

import catgen
from catgen import InputError, SpecError

HALF = {"dtype": "float16"}


def scaled(dtype, block, **more):
    return {"dtype": dtype, "scale": {"dtype": "float16", "block": block}, **more}


def mx(dtype, **more):
    return {"dtype": dtype, "scale": "mx", **more}


def spec_of(a, b, **more):
    return catgen.Spec(name="k", a=a, b=b, outputs={"d": HALF}, **more)


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        ({"dtype": "int4"}, {"dtype": "int4"}, "a.dtype: the cube core cannot multiply int4"),
        (HALF, mx("e2m1"), "b.dtype: a is float16, so b can be .*int4"),
        (HALF, mx("e4m3"), "b.scale: MX is for FP8 and FP4 on both sides"),
        (mx("e4m3"), {"dtype": "e5m2"}, 'b.scale: it must be "mx"'),
        ({"dtype": "e4m3"}, {"dtype": "e2m1"}, 'a.scale: it must be "mx"'),
        (HALF, scaled("int4", [48, 1]), "b.scale.block: along K it must be 0 or a multiple of 32"),
        ({"dtype": "int8"}, scaled("int4", [128, 1]), r"b.scale.block: .*as in \[0, 1\]"),
        ({"dtype": "int8"}, scaled("int4", [0, 1], offset=True), "b.offset: only narrow weights"),
        (HALF, {"dtype": "int8", "offset": True}, "b.offset: it takes its type and block from b.scale"),
        (HALF, scaled("int8", [-1, 1]), "b.scale.block.0"),
        (HALF, {"dtype": "int8", "scale": {"dtype": "int8", "block": [0, 1]}}, "b.scale.dtype: int8 cannot stand here"),
        (mx("e4m3"), {"dtype": "e4m3", "scale": {"dtype": "float8_e8m0fnu"}}, 'b.scale: .*write scale = "mx"'),
        (HALF, {"dtype": "int8", "scale": "max"}, "b.scale: unknown value"),
    ],
)
def test_what_no_chip_has_is_refused_by_name(a, b, message):
    with pytest.raises(SpecError, match=message):
        spec_of(a, b)


def test_an_input_cannot_take_the_name_of_a_scale():
    with pytest.raises(SpecError, match='"b_scale" is already an argument'):
        spec_of(HALF, scaled("int8", [0, 1]), inputs={"b_scale": HALF})


def test_a_spec_survives_its_file(tmp_path):
    for spec in (spec_of(HALF, scaled("int4", [128, 1], offset=True)), spec_of(mx("e4m3"), mx("e2m1"))):
        (tmp_path / "k.toml").write_text(catgen.dump(spec))
        assert catgen.load(tmp_path / "k.toml") == spec


def test_scales_count_a_last_partial_block():
    spec = spec_of(scaled("e4m3", [1, 128]), scaled("e4m3", [128, 128]), kernel={"kind": "grouped"})
    shapes = spec.signature.given_shapes((5, 300, 129), count=4)
    assert (shapes["a_scale"], shapes["b_scale"]) == ((5, 2), (4, 2, 3))


@pytest.mark.parametrize(("layout", "axis"), [("row_major", "n"), ("column_major", "k")])
def test_a_line_of_nibbles_is_whole_bytes(layout, axis):
    with pytest.raises(InputError, match=f"{axis} is 33, and must be a multiple of 2"):
        spec_of(HALF, {"dtype": "int4", "layout": layout}).signature.sizes((1, 33, 33))


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ("row_major", [0xE1, 0x87]),
        ("column_major", [0x71, 0x8E]),
        ("zN", [0xE1, *[0] * 7, 0x87, *[0] * (15 * 8 - 1)]),
    ],
)
def test_the_first_nibble_is_the_low_one(layout, expected):
    weights = np.array([[1, -2], [7, -8]]).astype(ml_dtypes.int4)
    assert catgen.pack(spec_of(HALF, {"dtype": "int4", "layout": layout}), "b", weights).tolist() == expected


@pytest.mark.parametrize(
    ("layout", "expected"),
    [("column_major", [1, 3, 5, 127, 2, 4, 6, 127]), ("row_major", [1, 3, 2, 4, 5, 127, 6, 127])],
)
def test_mx_scales_lie_in_pairs_along_k(layout, expected):
    scales = np.arange(1, 7, dtype=np.uint8).reshape(3, 2).view(ml_dtypes.float8_e8m0fnu)
    assert catgen.pack(spec_of(mx("e4m3"), mx("e4m3", layout=layout)), "b_scale", scales).tolist() == expected


@pytest.mark.parametrize(
    ("name", "array", "message"),
    [
        ("b_scales", np.ones((1, 2), np.float16), "b_scale"),
        ("b", np.ones((2, 2), np.int8), "the spec says int4"),
        ("b", np.ones(2, ml_dtypes.int4), r"it must be \(K, N\)"),
        ("b", np.ones((2, 3), ml_dtypes.int4), "lines of 3 elements"),
    ],
)
def test_pack_names_what_is_wrong(name, array, message):
    with pytest.raises(InputError, match=message):
        catgen.pack(spec_of(HALF, scaled("int4", [0, 1])), name, array)


@pytest.mark.parametrize(
    ("name", "given", "advice"),
    [
        ("a", np.uint8, "use view if it holds the bits"),
        ("a_scale", np.uint8, "use view if it holds the bits"),
        ("b", np.uint8, "unpack it"),
        ("b", np.int32, "unpack it"),
        ("a", np.float32, "convert it with astype"),
    ],
)
def test_bits_in_plain_integers_are_not_sent_to_astype(name, given, advice):
    with pytest.raises(InputError, match=advice):
        catgen.pack(spec_of(mx("e4m3"), mx("e2m1")), name, np.ones((2, 2), given))

"""`//` and `%` of integers, against Python's own."""

import itertools

import numpy as np
import pytest

import catgen

FORMULAS = [
    "x // y",
    "x % y",
    "x // 48 + x % -7",
    "(x * 1000 + 3) // y",
    "(x * 1000 + 3) % y",
    "z // 3 + z % (z // 5) + z % 8",
    "x % (n // 2) + x // n + n % 5",
]
EDGES = [0, 1, -1, 2, 3, -3, 47, 48, -48, 2**24 + 1, 2**30 + 1, 2**31 - 1, -(2**31), -(2**31) + 1]


class Whole(int):
    """Gives zero for a divisor of zero."""

    def __floordiv__(self, other):
        return int(self) // other if other else 0

    def __mod__(self, other):
        return int(self) % other if other else 0

    def __mul__(self, other):
        return Whole(int(self) * other)

    def __add__(self, other):
        return Whole(int(self) + other)


def arrays():
    random = np.random.default_rng(0)
    drawn = random.integers(-(2**31), 2**31, (2, 400)) >> random.integers(0, 31, (2, 400))
    multiples = drawn[0] // np.where(drawn[1], drawn[1], 1) * drawn[1]
    x, y = np.hstack([np.array([*itertools.product(EDGES, EDGES)]).T, drawn, [multiples, drawn[1]]]).astype(np.int32)
    return {"x": x[None], "y": y[None], "z": (np.arange(len(x)) % 256 - 128).astype(np.int8)[None], "n": -13}


@pytest.mark.parametrize("arch", ["ascend950", "atlas_a2"])
def test_a_stored_result_wraps_as_in_numpy_and_any_other_is_exact(arch):
    inputs = {"x": {"dtype": "int32"}, "y": {"dtype": "int32"}, "z": {"dtype": "int8"}}
    forms = {"wrapped": ("int32", "{}"), "exact": ("int32", "cast({}, 'int32')"), "real": ("float32", "{}")}
    outputs = {
        f"{name}{at}": {"dtype": dtype, "expr": form.format(text)}
        for at, text in enumerate(FORMULAS)
        for name, (dtype, form) in forms.items()
    }
    inputs["n"] = {"dtype": "int32", "shape": "scalar"}
    spec, given = catgen.Spec(name="divide", arch=arch, inputs=inputs, outputs=outputs), arrays()
    with catgen.compile(spec) as kernel:
        found = kernel(**given)
    rows = [dict(zip(given, map(Whole, row), strict=True)) for row in np.broadcast(*given.values())]
    for at, text in enumerate(FORMULAS):
        with np.errstate(all="ignore"):
            wrapped = eval(text, {name: np.int32(value) for name, value in given.items()})
        exact = np.array([[eval(text, row) for row in rows]])
        np.testing.assert_array_equal(found[f"wrapped{at}"], wrapped, text)
        np.testing.assert_array_equal(found[f"exact{at}"], exact.clip(-(2**31), 2**31 - 1), text)
        np.testing.assert_allclose(found[f"real{at}"], exact, rtol=5e-7, err_msg=text)


def test_the_reference_and_the_sample_agree_with_a_kernel():
    spec = catgen.Spec(
        name="divide",
        inputs={"x": {"dtype": "int32"}, "y": {"dtype": "int8"}},
        outputs={"q": {"dtype": "int32"}, "r": {"dtype": "float32"}},
        epilogue=lambda x, y: (x // y + catgen.col_index() % 3, x % y + 100 // y),
    )
    assert catgen.verify(spec, [(5, 70)]).ok

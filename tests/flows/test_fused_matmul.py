"""catgen.fused_matmul against NumPy, and its refusals."""

import math

import numpy as np
import pytest
from ml_dtypes import bfloat16

import catgen

FORMULAS = {
    "": lambda h, x3: h,
    "add": lambda h, x3: h + x3,
    "mul": lambda h, x3: h * x3,
    "relu": lambda h, x3: np.maximum(h, 0),
    "gelu_erf": lambda h, x3: h / 2 * (1 + np.vectorize(math.erf)(h / math.sqrt(2))),
    "gelu_tanh": lambda h, x3: h / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (h + 0.044715 * h**3))),
}
M, N, K = 37, 50, 70


def grid(shape, dtype, seed=0):
    """Multiples of 1/64, so that float32 adds up their products exactly and 16 bits do not hold the sums."""
    return (np.random.default_rng(seed).integers(-64, 65, shape) / 64).astype(dtype)


def rounded(values, dtype):
    return values.astype(np.float32).astype(dtype).astype(float)


@pytest.mark.parametrize(
    ("op", "dtype"),
    [(op, dtype) for op in FORMULAS for dtype in (np.float16, bfloat16, np.float32)[: 2 if "gelu" in op else 3]],
)
def test_each_op_and_type_matches_numpy(op, dtype):
    x1, x2 = grid((K, M), dtype, 1).T, grid((K, 2 * N), dtype, 2)[:, ::2]
    bias = None if "gelu" in op else grid((1, N), dtype, 3)
    x3 = grid((M, N), dtype, 4)[::-1] if op in ("add", "mul") else None
    y = catgen.fused_matmul(x1, x2, bias, x3, op, 3 if dtype is np.float32 else 0)

    h = x1.astype(float) @ x2.astype(float) + (0 if bias is None else bias.astype(float))
    wanted = FORMULAS[op](h, None) if x3 is None else FORMULAS[op](rounded(h, dtype), x3.astype(float))
    assert y.dtype == dtype
    if "gelu" in op:
        np.testing.assert_allclose(y.astype(float), wanted, rtol=2**-8 if dtype is bfloat16 else 2**-10, atol=2e-6)
    else:
        np.testing.assert_array_equal(y.astype(float), rounded(wanted, dtype))


def test_cube_math_type_4_adds_before_it_rounds():
    x1, x2, x3 = grid((M, K), np.float16, 1), grid((K, N), np.float16, 2), grid((M, N), np.float16, 3)
    bias = grid(N, np.float32, 4) / 64
    h = x1.astype(float) @ x2.astype(float) + bias
    once, twice = rounded(h + x3, np.float16), rounded(rounded(h, np.float16) + x3, np.float16)
    assert (once != twice).any()
    for mode, wanted in ((0, twice), (1, twice), (2, twice), (4, once)):
        np.testing.assert_array_equal(catgen.fused_matmul(x1, x2, bias, x3, "add", mode), wanted)
    with pytest.warns(UserWarning, match="3 has no effect on float16"):
        np.testing.assert_array_equal(catgen.fused_matmul(x1, x2, bias, x3, "add", 3), twice)


def test_float32_operands_are_rounded_to_hf32():
    x1, zero = np.float32([[1 + 2**-10], [1 + 2**-13]]), np.float32([0])
    y = catgen.fused_matmul(x1, np.float32([[1]]), zero, cube_math_type=3)
    assert y.tolist() == [[1 + 2**-10], [1]]


def test_empty_dimensions_and_a_strided_output():
    x3, out = grid((3, 4), np.float16), np.full((4, 6), 9, np.float16)
    view = out[:, ::2].T
    assert catgen.fused_matmul(half(3, 0), half(0, 4), x3=x3, op="add", out=view) is view
    np.testing.assert_array_equal(view, x3)
    assert (out[:, 1::2] == 9).all()
    assert catgen.fused_matmul(half(0, 5), half(5, 4)).shape == (0, 4)


def half(*shape):
    return np.zeros(shape, np.float16)


SINGLE = {"x1": np.zeros((2, 3), np.float32), "x2": np.zeros((3, 4), np.float32)}


@pytest.mark.parametrize(
    ("changes", "code", "cause"),
    [
        ({"op": "tanh", "x1": None}, 161002, "fusedOpType is 'tanh'"),
        ({"op": None}, 161002, "fusedOpType is null"),
        ({"x1": None, "x2": half(3)}, 161001, "x1 is null"),
        ({"x2": None}, 161001, "x2 is null"),
        ({"op": "gelu_erf", "bias": half(5)}, 161001, "bias must be null for gelu_erf"),
        ({"op": "mul", "x1": half(1, 2, 3)}, 161001, "x3 is null"),
        ({"x1": half(1, 2, 3)}, 161002, "x1 has shape .* two dimensions"),
        ({"x2": half(3)}, 161002, "x2 has shape .* two dimensions"),
        ({"op": "add", "x3": half(1, 4)}, 161002, "x3 has shape"),
        ({"x1": half(2, 0), "x2": half(0, 4), "bias": half(4)}, 161002, "K is 0"),
        ({"x1": np.zeros((2, 9), np.int8)}, 161002, "x1 is int8"),
        ({"x2": np.zeros((3, 4), bfloat16)}, 161002, "x2 is bfloat16; it must be float16"),
        ({"bias": np.zeros(4, bfloat16)}, 161002, "bias is bfloat16; it must be float32 or float16"),
        ({"op": "add", "x3": np.zeros((2, 4))}, 161002, "x3 is float64"),
        ({"out": np.zeros((2, 4), np.float32)}, 161002, "y is float32"),
        (SINGLE | {"op": "gelu_tanh", "cube_math_type": 3}, 161002, "x1 is float32"),
        (SINGLE | {"cube_math_type": 1}, 161002, "float32 needs 3"),
        ({"cube_math_type": 5, "x2": half(9, 4)}, 161002, "cubeMathType is 5"),
        ({"x1": np.broadcast_to(half(1), (2**30, 3))}, 161002, "x1 has shape .* 2147483647 elements"),
        ({"x2": half(9, 4)}, 561103, "K differs"),
        ({"bias": half(2, 4)}, 561103, "bias has shape"),
        ({"op": "relu", "x3": half(2, 4)}, 561103, "x3 must be null"),
        ({"out": half(4, 2)}, 561103, "y has shape"),
    ],
)
def test_the_first_fault_decides_the_code(changes, code, cause):
    with pytest.raises(catgen.OperatorError, match=cause) as refusal:
        catgen.fused_matmul(**{"x1": half(2, 3), "x2": half(3, 4)} | changes)
    assert refusal.value.code == code


def test_torch_tensors_go_in_and_come_out():
    torch = pytest.importorskip("torch")
    x1, x2 = (torch.from_numpy(grid(shape, np.float32)).bfloat16() for shape in ((M, K), (N, K)))
    bias, out = torch.ones(N, requires_grad=True), torch.empty(N, M, dtype=torch.bfloat16)
    wanted = torch.relu(x1.float() @ x2.T.float() + 1).bfloat16()
    assert torch.equal(catgen.fused_matmul(x1, x2.T, bias, op="relu"), wanted)
    catgen.fused_matmul(x1, x2.T, bias, op="relu", out=out.T)
    assert torch.equal(out.T, wanted)
    with pytest.raises(catgen.InputError, match=r"x1 is not .* CPU tensor"):
        catgen.fused_matmul(x1.to("meta"), x2.T)

    typed = {"dtype": "bfloat16"}
    with catgen.compile(catgen.Spec(name="k", a=typed, b=typed, outputs={"d": {"dtype": "float32"}})) as kernel:
        assert torch.equal(kernel(a=x1, b=x2.T)["d"], x1.float() @ x2.T.float())

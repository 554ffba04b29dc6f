"""Vector primitives against NumPy."""

import ml_dtypes
import numpy as np
import pytest

from catgen.hardware.arch import ASCEND950
from emulator.device import Kernels, result

KERNELS = Kernels(ASCEND950)
TYPES = {
    "float": np.float32,
    "half": np.float16,
    "bfloat16_t": ml_dtypes.bfloat16,
    "int32_t": np.int32,
    "int8_t": np.int8,
}
COUNT = 600  # more than one of the runtime's pieces, and no multiple of a register


def vector_kernel(statements, source="float", target=None):
    """`statements` see tensors a and b, which hold x and y, and d, which starts as zeros and becomes the output."""
    return KERNELS.add(f"""
    using T = {source};
    using U = {target or source};
    auto a = At<T>(0), b = At<T>(8192);
    auto d = At<U>(16384);
    DataCopyPad(a, Gm<T>(x), DataCopyExtParams(1, {COUNT} * sizeof(T), 0, 0, 0), DataCopyPadExtParams<T>());
    DataCopyPad(b, Gm<T>(y), DataCopyExtParams(1, {COUNT} * sizeof(T), 0, 0, 0), DataCopyPadExtParams<T>());
    Duplicate(At<int32_t>(16384), 0, {COUNT});
    Drain();
    {statements};
    Drain();
    DataCopyPad(Gm<U>(out), d, DataCopyExtParams(1, {COUNT} * sizeof(U), 0, 0, 0));
    Drain();
""")


def operands(dtype=np.float32):
    random = np.random.default_rng(3)
    return [(random.uniform(1, 9, COUNT) * random.choice([-1, 1], COUNT)).astype(dtype) for _ in range(2)]


ARITHMETIC = {
    "Add(d, a, b": lambda a, b: a + b,
    "Sub(d, a, b": lambda a, b: a - b,
    "Mul(d, a, b": lambda a, b: a * b,
    "Div(d, a, b": lambda a, b: a / b,
    "Max(d, a, b": np.maximum,
    "Min(d, a, b": np.minimum,
    "Prelu(d, a, b": lambda a, b: np.where(a < 0, a * b, a),
    "Adds(d, a, T(3)": lambda a, _: a + 3,
    "Muls(d, a, T(3)": lambda a, _: a * 3,
    "Maxs(d, a, T(3)": lambda a, _: np.maximum(a, 3),
    "Mins(d, a, T(3)": lambda a, _: np.minimum(a, 3),
    "Subs(d, T(3), a": lambda a, _: 3 - a,
    "Divs(d, T(3), a": lambda a, _: 3 / a,
    "LeakyRelu(d, a, T(0.25)": lambda a, _: np.where(a < 0, a / 4, a),
    "Abs(d, a": lambda a, _: abs(a),
    "Neg(d, a": lambda a, _: -a,
    "Relu(d, a": lambda a, _: np.maximum(a, 0),
    "Exp(d, a": lambda a, _: np.exp(a),
    "Ln(d, a": lambda a, _: np.log(a),
    "Sqrt(d, a": lambda a, _: np.sqrt(a),
    "Rsqrt(d, a": lambda a, _: a**-0.5,
    "Reciprocal(d, a": lambda a, _: 1 / a,
    "Silu(d, a": lambda a, _: a / (1 + np.exp(-a)),
}
SWITCH = " ".join(f"if (option == {index}) {call}, {COUNT});" for index, call in enumerate(ARITHMETIC))
ARITHMETIC_KERNELS = {name: vector_kernel(SWITCH, name) for name in ("float", "half")}


@pytest.mark.parametrize("name", ARITHMETIC_KERNELS)
@pytest.mark.parametrize("call", ARITHMETIC)
def test_arithmetic(call, name):
    dtype = TYPES[name]
    a, b = operands(dtype)
    got = result(ARITHMETIC_KERNELS[name](a, b, out=(COUNT, dtype), option=list(ARITHMETIC).index(call)))
    with np.errstate(invalid="ignore"):
        exact = ARITHMETIC[call](a.astype(np.float64), b.astype(np.float64))
    # Correct rounding, but for the functions that are built on an approximation or on two steps.
    units = 4 if name == "float" and call.startswith(("Exp", "Ln", "Rsqrt", "Silu")) else 0.51
    np.testing.assert_allclose(got, exact, rtol=units * float(np.finfo(dtype).eps), atol=0)


ROUNDINGS = {
    1: np.rint,
    2: np.floor,
    3: np.ceil,
    4: lambda values: np.trunc(values + np.copysign(0.5, values)),
    5: np.trunc,
}
CASTS = {
    pair: vector_kernel(f"Cast(d, a, RoundMode(option), {COUNT})", *pair)
    for pair in [("float", "half"), ("float", "bfloat16_t"), ("float", "int32_t"), ("half", "int8_t")]
}


@pytest.mark.parametrize("mode", ROUNDINGS)
@pytest.mark.parametrize(("source", "target"), CASTS)
def test_casts_round_as_asked_and_saturate(source, target, mode):
    # In quarters of the target's step, so that ties and both sides of them occur.
    step, base = {"half": (2.0**-10, 1.0), "bfloat16_t": (2.0**-7, 1.0), "int32_t": (1, 0), "int8_t": (1, 80)}[target]
    values = np.concatenate([sign * (base + step * np.arange(COUNT // 2) / 4) for sign in (1, -1)]).astype(
        TYPES[source]
    )
    expected = ROUNDINGS[mode](values.astype(np.float64) / step) * step
    got = result(CASTS[source, target](values, values, out=(COUNT, TYPES[target]), option=mode))
    np.testing.assert_array_equal(got.astype(np.float64), np.clip(expected, -128, 127))


choose = vector_kernel("""
    Compare(At<uint8_t>(32768), a, b, CMPMODE(option), 576);
    Select(d, At<uint8_t>(32768), a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, 576)""")
COMPARISONS = [np.less, np.greater, np.equal, np.less_equal, np.greater_equal, np.not_equal]


@pytest.mark.parametrize("comparison", COMPARISONS)
def test_compare_and_select(comparison):
    a, b = map(np.round, operands())
    a[5], a[6], b[6] = np.nan, 0.0, -0.0
    got = result(choose(a, b, out=(COUNT, np.float32), option=COMPARISONS.index(comparison)))
    assert got[:576].tobytes() == np.where(comparison(a, b), a, b)[:576].tobytes()


strided = vector_kernel("""
    const uint64_t everyOther[2] = {0x5555555555555555, 0};
    if (option) Add(d, a, b, everyOther, 2, {1, 2, 0, 9, 16, 1}); else Add(d, a, b, 50, 2, {1, 2, 0, 9, 16, 1})""")


@pytest.mark.parametrize("bit_mask", [False, True])
def test_masks_repeats_and_strides(bit_mask):
    a, b = operands()
    expected = np.zeros(COUNT, np.float32)
    for repeat in range(2):
        for lane in range(0, 64, 2) if bit_mask else range(50):
            block, within = divmod(lane, 8)
            expected[72 * repeat + lane] = a[128 * repeat + 16 * block + within] + b[8 * repeat + within]
    np.testing.assert_array_equal(result(strided(a, b, out=(COUNT, np.float32), option=bit_mask)), expected)


reductions = vector_kernel("""
    WholeReduceSum(d, a, 50, 8, 1, 1, 8);
    WholeReduceMax(d[8], a, 64, 8, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE);
    BlockReduceMin(d[16], a, 2, 64, 1, 1, 8);
    Brcb(d[32], b, 2, {1, 8})""")


def test_reductions_and_broadcast():
    a, b = map(np.round, operands())
    rows = a[:512].reshape(8, 64)
    expected = [rows[:, :50].sum(1), rows.max(1), a[:128].reshape(16, 8).min(1), b[:16].repeat(8)]
    np.testing.assert_array_equal(result(reductions(a, b, out=(COUNT, np.float32)))[:160], np.concatenate(expected))


padded = KERNELS.add("""
    DataCopyPad(At<float>(0), Gm<float>(x), DataCopyExtParams(2, 20, 4, 0, 0), {true, 1, 2, -1});
    Drain();
    DataCopy(Gm<float>(out), At<float>(0), 16);
    Drain();
""")


def test_padding_surrounds_each_burst():
    got = result(padded(np.arange(12, dtype=np.float32), out=((2, 8), np.float32)))
    assert got.tolist() == [[-1, 0, 1, 2, 3, 4, -1, -1], [-1, 6, 7, 8, 9, 10, -1, -1]]

"""The high-level functions that work element by element, against NumPy."""

import math

import numpy as np

from highlevel.cases import A5, BF16, Cases, integers, uniform, wide

CASES = Cases()
add = CASES.add


def logistic(x):
    return 1 / (1 + np.exp(-x))


def gelu(x):
    return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


def faster_gelu_v2(x):
    return x * (np.sign(x) * (-0.1444 * (np.minimum(np.abs(0.7071 * x), 1.769) - 1.769) ** 2 + 0.5) + 0.5)


lgamma = np.vectorize(math.lgamma)
ANY, UNIT, POSITIVE = (-6, 6), (-0.99, 0.99), (1, 50)
OF_ONE = {
    "Acos": (np.arccos, UNIT),
    "Acosh": (np.arccosh, POSITIVE),
    "Asin": (np.arcsin, UNIT),
    "Asinh": (np.arcsinh, ANY),
    "Atan": (np.arctan, ANY),
    "Atanh": (np.arctanh, UNIT),
    "Ceil": (np.ceil, ANY),
    "Cos": (np.cos, ANY),
    "Cosh": (np.cosh, ANY),
    "Digamma": (lambda x: (lgamma(x + 1e-6) - lgamma(x - 1e-6)) / 2e-6, (-0.9, -0.1)),
    "Erf": (np.vectorize(math.erf), ANY),
    "Erfc": (np.vectorize(math.erfc), ANY),
    "FasterGelu": (lambda x: x / (1 + np.exp(-1.702 * abs(x))) * np.exp(0.851 * (x - abs(x))), ANY),
    "FasterGeluV2": (faster_gelu_v2, ANY),
    "Floor": (np.floor, ANY),
    "Frac": (lambda x: np.modf(x)[0], ANY),
    "Gelu": (gelu, ANY),
    "Lgamma": (lgamma, POSITIVE),
    "Log2": (np.log2, POSITIVE),
    "Round": (np.round, ANY),
    "Sigmoid": (logistic, ANY),
    "Sign": (np.sign, ANY),
    "Sin": (np.sin, ANY),
    "Sinh": (np.sinh, ANY),
    "Tan": (np.tan, UNIT),
    "Tanh": (np.tanh, ANY),
    "Trunc": (np.trunc, ANY),
}
for name, (formula, limits) in OF_ONE.items():
    for dtype, rest in ((np.float32, "tmp, 70"), (np.float16, "70")):
        x = uniform(*limits, 70, dtype=dtype)
        add(f"{name}(y, a, {rest})", [x], [formula(wide(x)).astype(dtype)])

A, B, C = (uniform(-4, 4, 72) for _ in range(3))
P, H = uniform(0.1, 9, 72), A.astype(np.float16)
TIES = np.float32([0.5, 1.5, 2.5, -0.5, -2.5, 3.4, 0, 7])
for code, expected in {
    "Tanh(y, a)": np.tanh(A),
    "Sigmoid(y, a, tmp)": logistic(A),
    "Log(y, d, 72)": np.log(P),
    "Log10(y, d)": np.log10(P),
    "Exp<float, 10>(y, a, tmp, 72)": np.exp(A),
    "Fmod(y, a, d)": np.fmod(A, P),
    "Power(y, d, a)": P**A,
    "Power(y, a, 3.0f, tmp, 72)": A**3,
    "Power(y, 2.0f, a, 72)": 2**A,
    "ClampMax(y, a, tmp, 1.0f, 72)": np.minimum(A, 1),
    "ClampMin(y, a, 1.0f, 72)": np.maximum(A, 1),
    "Adds(y, b, 0.0f, 72); PipeBarrier<PIPE_V>(); Axpy(y, a, 3.0f, tmp, 72)": 3 * A + B,
    "Silu(y, a, 72)": A * logistic(A),
    "Swish(y, a, 72, 1.5f)": A * logistic(1.5 * A),
    "GeGLU(y, a, b)": A * gelu(B),
    "ReGlu(y, a, b, 72)": A * np.maximum(B, 0),
    "SwiGLU(y, a, b, 2.0f, tmp, 72)": A * B * logistic(2 * B),
}.items():
    add(code, [A, B, C, P], [np.float32(expected)])
add("Round(y, a, 8)", [TIES], [np.float32([0, 2, 2, 0, -2, 3, 0, 7])])
add(
    "Digamma(y, a, 2)",
    [np.float32([1, 30])],
    [np.float32([-np.euler_gamma, sum(1 / np.arange(1, 30)) - np.euler_gamma])],
)
add("Power(y, a, b)", [np.int32([2, -3, 7, 5, -1]), np.int32([10, 3, 0, -1, -3])], [np.int32([1024, -27, 1, 0, -1])])
S, T = integers(np.int16, 40), integers(np.int16, 40)
add("Xor(y, a, b)", [S, T], [S ^ T])

L, M = integers(np.int64, 20), integers(np.int64, 20)
ODD = np.float32([0, 1, np.inf, -np.inf, np.nan, 0, -2, 0])
OTHER, PICKS = np.float32([0, 0, 1, 0, 3, 2, 0, 1]), A > 0
SET, ALSO = ODD != 0, OTHER != 0
for code, sources, results in [
    ("BitwiseAnd(y, a, b, 20)", [L, M], [L & M]),
    ("BitwiseOr(y, a, b, 20)", [L, M], [L | M]),
    ("BitwiseXor(y, a, b, 40)", [S, T], [S ^ T]),
    ("BitwiseNot(y, a, 40)", [S], [~S]),
    ("LogicalAnd(y, a, b, 8)", [ODD, OTHER], [SET & ALSO]),
    ("LogicalOr(y, a, b, 8)", [SET, ALSO], [SET | ALSO]),
    ("LogicalXor(y, a, b, 8)", [ODD, OTHER], [SET ^ ALSO]),
    ("LogicalNot(y, a, 8)", [ODD], [~SET]),
    ("LogicalAnds(y, a, 2.0f, 8); LogicalAnds(z, a, b[1], 8)", [ODD, OTHER], [SET, SET & False]),
    ("LogicalOrs(y, 0.0f, a, 8); LogicalOrs(z, a, b[2], 8)", [ODD, OTHER], [SET, SET | True]),
    ("IsInf(y, a, 8); IsNan(z, a, 8)", [ODD], [np.isinf(ODD), np.float32(np.isnan(ODD))]),
    ("IsFinite(y, a, 8)", [ODD.astype(BF16)], [np.isfinite(ODD)]),
    ("Clamp(y, a, b, int64_t{1} << 62, 20)", [L, M], [np.minimum(np.maximum(L, M), 2**62)]),
    ("Clamp(y, a, -1.0f, 0.5f, 8)", [ODD], [np.clip(ODD, -1, 0.5)]),
    ("Fma(y, a, b, c, 72)", [A, B, C], [A * B + C]),
    ("Hypot(y, a, b)", [A, B], [np.hypot(A, B)]),
    ("Rint(y, a, 8)", [TIES], [np.rint(TIES)]),
    ("Sign(y, a)", [L], [np.sign(L)]),
    ("SinCos(y, z, a, 72)", [A], [np.sin(A), np.cos(A)]),
    ("static constexpr SinConfig any{SinAlgo::RADIAN_REDUCTION}; Sin<float, false, any>(y, a)", [A], [np.sin(A)]),
    ("Where(y, a, half(7), b, 72)", [H, PICKS], [np.where(PICKS, H, np.float16(7))]),
]:
    add(code, sources, results, chips=(A5,))


@CASES.each()
def test_against_numpy(case, chip):
    case.check(CASES.run(case, chip))

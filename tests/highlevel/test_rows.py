"""Softmax, the normalisations and the reductions, against NumPy."""

import numpy as np

from highlevel.cases import A2, A5, BF16, Cases, integers, uniform, wide

CASES = Cases()
add = CASES.add
F32, F16 = np.float32, np.float16


def blocks(column, dtype=F32):
    """A value for each row, filling 32 bytes."""
    return np.repeat(column, 32 // np.dtype(dtype).itemsize, -1).astype(dtype)


def nz(matrix):
    return matrix.reshape(len(matrix), -1, 16).swapaxes(0, 1).copy()


# Softmax. Of 48 columns 41 count.
X, DY = uniform(-5, 5, 6, 48), uniform(-1, 1, 6, 48)
SHAPE = "SoftMaxTiling{}, {6, 48, 6, 41}"
MAX = wide(X[:, :41]).max(1, keepdims=True)
EXP = np.exp(X - MAX)
SUM = EXP[:, :41].sum(1, keepdims=True)
Y = F32(EXP / SUM)
add(f"SoftMax<float>(y, z, w, a, tmp, {SHAPE})", [X], [Y, blocks(SUM), blocks(MAX)])
add(f"SoftMax<float>(y, a, {SHAPE})", [X], [Y])
add(f"SoftMax<float, false, false, true>(y, z, w, a, {SHAPE})", [nz(X)], [nz(Y), blocks(SUM), blocks(MAX)])
add(
    "uint32_t padded[] = {2, 3, 48}, used[] = {2, 3, 41}; a.SetShapeInfo({3, padded, 3, used, DataFormat::ND});"
    "SoftMax<float>(y, a, SoftMaxTiling{})",
    [X],
    [Y],
)
add(f"SimpleSoftMax<float>(y, b, c, a, {SHAPE})", [X, blocks(SUM), blocks(MAX)], [Y])
add(f"LogSoftMax<float>(y, z, w, a, tmp, Log{SHAPE})", [X], [np.log10(Y), blocks(SUM), blocks(MAX)])
H = F16(X)
H_MAX = wide(H).max(1, keepdims=True)
H_SUM = np.exp(H - H_MAX).sum(1, keepdims=True)
add(
    "SoftMax<half>(y, z, w, a, SoftMaxTiling{}, {6, 48, 6, 48})",
    [H],
    [F16(np.exp(H - H_MAX) / H_SUM), blocks(H_SUM), blocks(H_MAX)],
)

OLD_MAX, OLD_SUM = uniform(3, 7, 6, 1), uniform(1, 9, 6, 1)
NEW_MAX = np.maximum(MAX, OLD_MAX)
DECAY, NEW_EXP = np.exp(OLD_MAX - NEW_MAX), np.exp(X - NEW_MAX)
NEW_SUM = DECAY * OLD_SUM + NEW_EXP[:, :41].sum(1, keepdims=True)
EARLIER = [X, blocks(OLD_SUM), blocks(OLD_MAX)]
add(f"SoftmaxFlashV2<float>(y, z, w, a, b, b, c, {SHAPE})", EARLIER, [F32(EXP), blocks(SUM), blocks(MAX)])
add(
    f"SoftmaxFlashV2<float, true>(y, z, w, a, v, b, c, tmp, {SHAPE})",
    EARLIER,
    [F32(NEW_EXP), blocks(NEW_SUM), blocks(NEW_MAX), blocks(DECAY)],
)
add(
    "static constexpr SoftmaxConfig compact{false, 0, 0, SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC};"
    f"SoftmaxFlashV2<float, true, false, false, false, compact>(y, u, z, w, a, v, b, c, {SHAPE})",
    [X, OLD_SUM, OLD_MAX],
    map(F32, [NEW_EXP, NEW_SUM, NEW_MAX, DECAY, MAX]),
)
add(
    "SoftmaxFlash<float>(y, z, w, a, v, b, c, SoftMaxTiling{}, true, {6, 48, 6, 41})",
    EARLIER,
    [F32(NEW_EXP / NEW_SUM), blocks(NEW_SUM), blocks(NEW_MAX), blocks(DECAY * OLD_SUM / NEW_SUM)],
)

LONG, OLD_MEAN = uniform(0, 3, 2, 512, dtype=F16), uniform(1, 2, 2, 1)
OWN_MEAN = wide(LONG).mean(1, keepdims=True)
SHIFTED = LONG - np.repeat(OWN_MEAN - wide(LONG).reshape(2, 8, 64).mean(2), 64, 1) * 15
MEAN = (OWN_MEAN + 2 * OLD_MEAN) / 3
SHIFTED += (OWN_MEAN - MEAN) * 15
WAS = OLD_MAX[:2] + (OLD_MEAN - MEAN) * 15
TOP = np.maximum(SHIFTED.max(1, keepdims=True), WAS)
TOTAL = np.exp(WAS - TOP) * OLD_SUM[:2] + np.exp(SHIFTED - TOP).sum(1, keepdims=True)
add(
    "SoftmaxFlashV3<half, float, true>(y, z, w, v, a, u, b, c, d, SoftMaxTiling{}, {2, 512, 2, 512, 3})",
    [LONG, blocks(OLD_MEAN), blocks(OLD_SUM[:2]), blocks(OLD_MAX[:2])],
    [F16(np.exp(SHIFTED - TOP)), blocks(MEAN), blocks(TOTAL), blocks(TOP), blocks(np.exp(WAS - TOP), F16)],
)

DOT = (wide(DY) * Y)[:, :41].sum(1, keepdims=True)
add("SoftmaxGrad<float>(y, a, b, SoftMaxTiling{}, false, {6, 48, 6, 41})", [DY, Y], [F32((DY - DOT) * Y)])
add(f"SoftmaxGradFront<float>(y, a, b, tmp, {SHAPE})", [DY, Y], [blocks(DOT)])
MARKED = F32([[0], [1], [0], [0], [1], [2]])
add(
    "Adds(y, a, 0.0f, 288); z.SetValue(0, AdjustSoftMaxRes<float, float>(y, b, 0x3f800000, 9.0f, {6, 48, 6, 48}))",
    [X, blocks(MARKED)],
    [np.where(MARKED == 1, F32(9), X), np.int32([1])],
)

# Normalisation, of the same rows.
GAMMA, BETA = uniform(-2, 2, 48), uniform(-2, 2, 48)


def moments(x, axis=1):
    return wide(x).mean(axis, keepdims=True), wide(x).var(axis, keepdims=True)


def normed(x, mean, variance):
    return (x - mean) / np.sqrt(variance + 0.25)


MEAN, VARIANCE = moments(X[:, :41])
NORMED = normed(X, MEAN, VARIANCE)
LAYER, RSTD = F32(NORMED * GAMMA + BETA), F32((VARIANCE + 0.25) ** -0.5)
BSH = "Dims({2, 3, 48, 41}), 16384, 4, false"
add(
    "RmsNormTiling t; assert(GetRmsNormTilingInfo(Dims({2, 3, 48}), Dims({2, 3, 41}), 16384, 4, t));"
    "RmsNorm(y, a, b, 0.25f, t)",
    [X, GAMMA],
    [F32(normed(X, 0, (wide(X[:, :41]) ** 2).mean(1, keepdims=True)) * GAMMA)],
)
add(
    f"LayerNormTiling t; GetLayerNormNDTilingInfo({BSH}, t); LayerNorm(y, z, w, a, b, c, tmp, 0.25f, t)",
    [X, GAMMA, BETA],
    [LAYER, F32(MEAN), F32(VARIANCE)],
)
add(
    "LayerNorm(y, z, w, a, b, c, 0.25f, {6, 41, 48}, LayerNormSeparateTiling{})",
    [X, GAMMA, BETA],
    [LAYER, F32(MEAN), RSTD],
)
add("Normalize(y, z, d, e, a, b, c, 0.25f, {6, 41, 48})", [X, GAMMA, BETA, F32(MEAN), F32(VARIANCE)], [LAYER, RSTD])
add(
    "Normalize<float, bfloat16_t, false, NLCFG_NOBETA>(y, z, c, d, a, b, b, 0.25f, {6, 48, 48})",
    [X.astype(BF16), GAMMA, F32(MEAN), F32(VARIANCE)],
    [(normed(wide(X.astype(BF16)), MEAN, VARIANCE) * GAMMA).astype(BF16), RSTD],
    chips=(A5,),
)
DEEP = 2 * wide(X) + DY
add(
    "DeepNormTiling t; assert(GetDeepNormTilingInfo(Dims({2, 3, 48}), Dims({2, 3, 48}), 16384, 4, false, false, t));"
    "DeepNorm(y, z, w, a, b, d, c, 2.0f, 0.25f, t)",
    [X, DY, GAMMA, BETA],
    map(F32, [normed(DEEP, *moments(DEEP)) * GAMMA + BETA, *moments(DEEP)]),
)
add(
    "BatchNormTiling t; assert(GetBatchNormNDTilingInfo(Dims({6, 3, 16}), Dims({6, 3, 16}), 16384, 4, false, t));"
    "BatchNorm(y, z, w, a, b, c, 0.25f, t)",
    [X, GAMMA, BETA],
    map(F32, [normed(X, *moments(X, 0)) * GAMMA[:6, None] + BETA[:6, None], *moments(X, 0)]),
)
IMAGES = uniform(-3, 3, 2, 3, 2, 8)  # 6 channels in 3 groups, and 6 pixels padded to 8
GROUPS = moments(IMAGES[..., :6], (2, 3))
add(
    "GroupNormTiling t; GetGroupNormNDTilingInfo(Dims({2, 6, 2, 3}), 16384, 4, false, 3, t);"
    "GroupNorm(y, z, w, a, b, c, 0.25f, t)",
    [IMAGES, GAMMA, BETA],
    map(F32, [normed(IMAGES, *GROUPS) * GAMMA[:6].reshape(3, 2, 1) + BETA[:6].reshape(3, 2, 1), *GROUPS]),
)
SCALED = wide(DY) * GAMMA
DX = (SCALED - SCALED[:, :41].mean(1)[:, None] - NORMED * (SCALED * NORMED)[:, :41].mean(1)[:, None]) * RSTD
add(
    f"LayerNormGradTiling t; GetLayerNormGradNDTilingInfo({BSH}, t); LayerNormGrad(y, z, a, b, c, d, e, tmp, 0.25f, t)",
    [DY, X, F32(VARIANCE), F32(MEAN), GAMMA],
    [F32(DX), F32(NORMED)],
)
add(
    f"LayerNormGradBetaTiling t; GetLayerNormGradBetaNDTilingInfo({BSH}, t); LayerNormGradBeta(y, z, a, b, t)",
    [X, DY],
    [(X * DY).sum(0), DY.sum(0)],
)
WELFORD = """Duplicate(b, 0.0f, 48); Duplicate(c, 0.0f, 48);
    for (int n = 0; n < 6; ++n) WelfordUpdate(b, c, b, c, a[48 * n], {{1, 48, n < 5 ? 48u : {}u, 1.0f / (n + 1)}});"""
for used, finish in [
    (48, "WelfordFinalizePara p{6, 48, 6, 48, 0, 0, 1.0f / 48, 1.0f / 288}; WelfordFinalize(y, z, b, c, p)"),
    (8, "WelfordFinalizePara p{6, 48, 6, 8, 5, 40, 1.0f / 48, 1.0f / 248}; WelfordFinalize(y, z, b, c, tmp, p)"),
    (8, "WelfordFinalizePara p{6, 48, 0, 0, 0, 0, 1.0f / 48, 1.0f / 248}; WelfordFinalize(y, z, b, c, d, p)"),
]:
    counts = np.int32([6] * 8 + [5] * 40)
    add(
        WELFORD.format(used) + finish,
        [X, GAMMA, BETA, counts],
        map(F32, moments(X.ravel()[: 240 + used], 0)),
        tolerance=1e-5,
    )

M, V, NEXT = uniform(-6e4, 6e4, 48), uniform(0, 6e4, 48), X[0]
UPDATED = M + (NEXT - M) * F32(0.125)
add(
    "WelfordUpdate(y, z, a, b, c, {1, 48, 48, 0.125f})",
    [M, V, NEXT],
    [UPDATED, V + (NEXT - M) * (NEXT - UPDATED)],
    tolerance=0,
)

# Reductions. On A2 rows of 41 have their padding, and on the 950 they have none.
BITS = np.uint8(uniform(0, 1, 6, 64) < [[0], [0.02], [0.5], [0.98], [1], [1]])
for name, reduce, x in [
    ("Sum", np.sum, X),
    ("Mean", np.mean, X),
    ("Max", np.max, H),
    ("Min", np.min, X),
    ("Prod", np.prod, 1 + DY / 4),
    ("Any", np.max, BITS),
    ("All", np.min, BITS),
]:
    kind = {"float32": "float", "float16": "half", "uint8": "uint8_t"}[x.dtype.name]
    for pattern, axis, buffer in (("AR", 1, "tmp, "), ("RA", 0, "")):
        code = (
            f"uint32_t shape[] = {{6, 41}}; Reduce{name}<{kind}, Pattern::Reduce::{pattern}>(y, a, {buffer}shape, true)"
        )
        expected = [reduce(wide(x[:, :41]), axis).astype(x.dtype)]
        add(code, [x], expected, chips=(A2,))
        add(code, [x[:, :41]], expected, chips=(A5,))
BIG = integers(np.int64, 5, 4) >> 4
add(
    "uint32_t shape[] = {5, 4}; ReduceSum<int64_t, Pattern::Reduce::RA, true>(y, a, shape, true)",
    [BIG],
    [BIG.sum(0)],
    chips=(A5,),
)
add("Sum(y, a, {6, 48, 41})", [X], [F32(wide(X[:, :41]).sum(1))])
add("Mean<half, float>(y, a, tmp, {6, 48, 41})", [H], [F16(wide(H[:, :41]).mean(1))])
add("Sum(y, a, {1, 16, 4})", [F16([2048, 1, 1, 1] * 4)], [F16([2050])], tolerance=0)  # in pairs, and in half
S, T = integers(np.int16, 64) >> 8, integers(np.int16, 64) >> 8
add("ReduceXorSum(y, a, b, 64)", [S, T], [np.int16([(S ^ T).sum()])])
add("ReduceXorSum(y, a, b, tmp, 64)", [np.full(64, 999, np.int16), S * 0], [np.int16([32767])])
add("CumSum(y, z, a, {6, 48})", [X], [X.cumsum(1), X.cumsum(1)[-1]])
add("static constexpr CumSumConfig down{false}; CumSum<float, down>(y, y, a, tmp, {6, 48})", [X], [X.cumsum(0)])


@CASES.each()
def test_against_numpy(case, chip):
    case.check(CASES.run(case, chip))

"""The Matmul API's types, formats, positions, batches and policies, each against NumPy."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from catgen.hardware.arch import ASCEND950, ATLAS_A2
from emulator.cube_helpers import exact, fractals, integers, nibbles, only_error
from emulator.device import Kernels, result

M, N, K = 48, 80, 192  # in base blocks of 32 x 64 x 64
RAGGED = 37, 50, 150
PRELUDE = """
#include "lib/matmul_intf.h"
using P = TPosition;
using F = CubeFormat;
using L = LayoutMode;
namespace policy = Impl::Detail;
template <class T, bool transposes = false, F format = F::ND> using G = MatmulType<P::GM, format, T, transposes>;
template <L layout, class T, bool transposes = false> using Many = MatmulType<P::GM, F::ND, T, transposes, layout>;
template <class T> using Shared = MatmulType<P::GM, F::ND, T, false, L::NONE, true>;
using H = G<half>;
using Out = G<float>;
using InUb = MatmulType<P::VECIN, F::ND, float>;
using NoCalls = MatmulCallBackFunc<nullptr, nullptr, nullptr>;
__aicore__ constexpr MatmulConfig With(MatmulConfig config, bool MatmulConfig::*field) {
    config.*field = !(config.*field);
    return config;
}
constexpr MatmulConfig SPLIT = With(CFG_NORM, &MatmulConfig::isEnableChannelSplit),
    PARTIAL = With(CFG_MDL, &MatmulConfig::isPartialOutput), RELU = With(MM_CFG_BB, &MatmulConfig::enableRelu),
    DUAL = With(CFG_NORM, &MatmulConfig::enableMixDualMaster), NO_TAIL = With(CFG_NORM, &MatmulConfig::enableSetTail),
    LONG_ROWS = GetSpecialMDLConfig(true),
    LOOPED = GetMMConfig<MatmulConfigMode::CONFIG_NORM>(MatmulBatchParams{true, BatchMode::BATCH_LESS_THAN_L1, false});
constexpr auto CONSTANT = GetMatmulApiTiling<H, H, Out, Out>(
    GetMMConfig<MatmulConfigMode::CONFIG_IBSHARE>(MatmulShapeParams{48, 80, 192, 32, 64, 64}));
__aicore__ inline TCubeTiling Shape(int m, int n, int k) {
    TCubeTiling t;
    t.M = t.singleCoreM = m; t.N = t.singleCoreN = n; t.Ka = t.Kb = t.singleCoreK = k;
    t.baseM = 32; t.baseN = t.baseK = 64; t.stepKa = t.stepKb = t.depthA1 = t.depthB1 = 2; t.isBias = 1;
    return t;
}
// Two by three matrices, where B has one for each three of A if `oneB`.
__aicore__ inline void Lay(TCubeTiling& t, bool oneB = false, bool oneC = false) {
    t.ALayoutInfoB = t.BLayoutInfoB = t.CLayoutInfoB = 2; t.ALayoutInfoN = t.BLayoutInfoN = t.CLayoutInfoN = 1;
    t.ALayoutInfoG = 3; t.BLayoutInfoG = oneB ? 1 : 3; t.CLayoutInfoG = oneC ? 1 : 3; t.BatchNum = 3;
    t.ALayoutInfoS = t.CLayoutInfoS1 = t.M; t.BLayoutInfoS = t.CLayoutInfoS2 = t.N;
    t.ALayoutInfoD = t.BLayoutInfoD = t.Ka;
}
constexpr int PART = 1 << 18; // y holds B, two more arrays, a workspace and the system's
__aicore__ inline void Fetch(const LocalTensor<int8_t>& to, const __gm__ void* gm, int row, int column, int height,
                             int width, uint64_t pitch, uint64_t shift) {
    const int down = pitch == 192 ? 32 : 64;
    DataCopy(to.ReinterpretCast<half>(), Gm<half>((GM_ADDR)gm)[shift + row * down * pitch + column * 64],
             Nd2NzParams(1, height, width, 0, pitch, (height + 15) / 16 * 16, 1, 0));
}
__aicore__ inline void Rectify(const __gm__ void* gm, const LocalTensor<int8_t>& sums, const void* given, uint64_t,
                               uint64_t) {
    const auto& p = *static_cast<const DataCopyOutParams*>(given);
    const int m = p.burstLen / 2;
    Fixpipe(Gm<float>((GM_ADDR)gm), sums.ReinterpretCast<float>(),
            FixpipeParamsV220(p.oriNSize, m, (m + 15) / 16 * 16, p.dstStride, true));
}
"""
A2, A5 = Kernels(ATLAS_A2, PRELUDE), Kernels(ASCEND950, PRELUDE)
PART = 1 << 18
CUBE, PAIR, MIXED = "__cube__", "__mix__(1, 1)", "__mix__(1, 2)"
TENSORS = "mm.SetTensorA(Gm<TA>(x), MM::AType::isTrans); mm.SetTensorB(Gm<TB>(y), MM::BType::isTrans);"
ALL = TENSORS + "mm.IterateAll(c);"
TO_GM = "Drain(); DataCopy(c, At<float>(65536), 48 * 80); Drain();"
CPP = {np.float16: "half", np.float32: "float", np.int8: "int8_t", ml_dtypes.bfloat16: "bfloat16_t"}


def matmul(kernels, types, body=ALL, cores=CUBE, *, shape=(M, N, K), tiling="", name="Matmul"):
    kernel = kernels.add(
        f"""
    using MM = {name}<{types}>;
    using TA = MM::AType::T; using TB = MM::BType::T;
    MM mm;
    TPipe pipe;
    TCubeTiling t = Shape{shape};
    {tiling};
    REGIST_MATMUL_OBJ(&pipe, y + 4 * PART, mm, &t);
    auto c = Gm<MM::CType::T>(out);
    auto workspace = Gm<float>(y + 3 * PART);
    {body}
    mm.End();
""",
        cores,
    )

    def run(a, *others, out=(shape[:2], np.float32), **options):
        y = np.zeros(4 * PART + (16 << 20) * (cores != CUBE), np.uint8)
        for index, array in enumerate(others):
            y[index * PART :][: array.nbytes] = np.ascontiguousarray(array).ravel().view(np.uint8)
        return kernel(np.ascontiguousarray(a).ravel().view(np.uint8), y, out=out, **options)

    return run


def operands(dtype=np.float16, shape=(M, N, K)):
    m, n, k = shape
    return integers(0, (m, k), dtype), integers(1, (k, n), dtype)


A, B = operands()
PRODUCT = exact(A, B)
BIAS = integers(2, N, np.float32)


def stored(matrix, transposed, form):
    matrix = matrix.T if transposed != (form == "COLUMN_MAJOR") else matrix
    return fractals(matrix) if form == "NZ" else matrix


def plain(kernels, dtype, form, left, right):
    sums = "int32_t" if dtype == np.int8 else "float"
    types = f"G<{CPP[dtype]}, {left}, F::{form}>, G<{CPP[dtype]}, {right}, F::{form}>, G<{sums}>"
    return matmul(kernels, types, shape=(64, 96, K) if form == "NZ" else RAGGED, name="MatmulImpl")


FORMS = [(dtype, form) for dtype in (np.float16, np.float32, np.int8) for form in ("ND", "NZ")]
FORMS += [(ml_dtypes.bfloat16, "COLUMN_MAJOR")]
PLAIN = {
    (kernels.arch.name, dtype, form, turn, turn): plain(kernels, dtype, form, turn, turn)
    for kernels in (A2, A5)
    for dtype, form in (FORMS if kernels is A5 else FORMS[:-1])
    for turn in (0, 1)
}


@pytest.mark.parametrize("case", PLAIN, ids=lambda case: f"{case[0]}-{CPP[case[1]]}-{case[2]}-{case[3]}")
def test_operands_of_each_type_and_format(case):
    _, dtype, form, left, right = case
    a, b = operands(dtype, (64, 96, K) if form == "NZ" else RAGGED)
    out = (len(a), b.shape[1]), np.int32 if dtype == np.int8 else np.float32
    assert_array_equal(result(PLAIN[case](stored(a, left, form), stored(b, right, form), out=out)), exact(a, b))


def cases(**named):
    """Each is a kernel, its arrays and what it must give."""
    return pytest.mark.parametrize(("kernel", "arrays", "expected"), named.values(), ids=named)


def strips(matrix, width):
    return matrix.reshape(len(matrix), -1, width).transpose(1, 0, 2)


def blocks(matrix):
    """Along M first, each at the distance of a whole base block."""
    return [matrix[row : row + 32, column : column + 64] for column in (0, 64) for row in (0, 32)]


def check(kernel, arrays, expected):
    expected = np.asarray(expected, np.float32 if np.asarray(expected).dtype == np.float64 else None)
    assert_array_equal(result(kernel(*arrays, out=(expected.shape, expected.dtype))), expected)


A8, B8 = operands(np.int8)
SCALES = np.float32(2.0 ** integers(3, N, np.int32, 2) / 16)
WORDS = SCALES.view(np.uint32) | np.uint64(1 << 46)
SMALL = operands(shape=RAGGED)
E4, E5 = A.astype(ml_dtypes.float8_e4m3fn), B.astype(ml_dtypes.float8_e5m2)
FINE = np.float32(1 + 2.0**-13) * A.astype(np.float32)
BYTES = "G<int8_t>, G<int8_t>"


@cases(
    int4=(matmul(A2, "G<int4b_t>, G<int4b_t>, G<int32_t>"), (nibbles(A8), nibbles(B8)), np.int32(PRODUCT)),
    float8=(matmul(A5, "G<fp8_e4m3fn_t>, G<fp8_e5m2_t>, Out"), (E4, E5), PRODUCT),
    hf32=(matmul(A2, "Out, Out, Out", "mm.SetHF32(true);" + ALL), (FINE, np.float32(B)), PRODUCT),
    vector=(matmul(A2, "G<half, false, F::VECTOR>, H, Out", shape=(1, N, K)), (A[:1], B), PRODUCT[:1]),
    scalar=(
        matmul(A2, "H, H, Out", TENSORS + "mm.SetTensorA(half(2)); mm.IterateAll(c);", shape=(1, N, K)),
        (A, B),
        2 * np.float32(B).sum(0),
    ),
    long_rows=(
        matmul(A2, "H, H, Out, Out, LONG_ROWS", shape=(3, N, K), tiling="t.Ka = 70000"),
        (np.pad(A[:3], [(0, 0), (0, 70000 - K)]), B),
        PRODUCT[:3],
    ),
    nz=(matmul(A2, "H, H, G<half, false, F::NZ>"), (A, B), np.float16(strips(PRODUCT, 16))),
    channels=(matmul(A2, "H, H, G<float, false, F::NZ>, Out, SPLIT"), (A, B), strips(PRODUCT, 8)),
    columns=(matmul(A5, "H, H, G<float, false, F::COLUMN_MAJOR>, Out"), (A, B), PRODUCT.T),
    aligned=(
        matmul(A2, "H, H, G<float, false, F::ND_ALIGN>, Out", shape=RAGGED),
        SMALL,
        np.pad(exact(*SMALL), [(0, 0), (0, 6)]),
    ),
    relu=(
        matmul(A5, "H, H, Out, G<bfloat16_t>, RELU", "mm.SetBias(Gm<bfloat16_t>(y + PART));" + ALL),
        (A, B, BIAS.astype(ml_dtypes.bfloat16)),
        (PRODUCT + BIAS).clip(0),
    ),
    one_scale=(
        matmul(A2, BYTES + ", H", "mm.SetQuantScalar(0x3e800000);" + ALL),
        (A8, B8),
        np.float16(PRODUCT / 4),
    ),
    column_scales=(
        matmul(A5, BYTES + ", G<int8_t>", "mm.SetQuantVector(Gm<uint64_t>(y + PART));" + ALL),
        (A8, B8, WORDS),
        np.int8(np.rint(PRODUCT * SCALES).clip(-128, 127)),
    ),
    atomic=(matmul(A2, "H, H, Out", ALL + "Drain(); mm.IterateAll(c, 1);"), (A, B), 2 * PRODUCT),
    constant=(matmul(A5, "H, H, Out, Out, CONSTANT", tiling="t = {}"), (A, B), PRODUCT),
    callbacks=(
        matmul(
            A2,
            "H, H, Out, Out, CFG_NORM, MatmulCallBackFunc<Rectify, Fetch, nullptr>",
            "mm.SetUserDefInfo(192); mm.SetSelfDefineData(192);" + ALL,
        ),
        (np.vstack([A[:1], A]), B),
        PRODUCT.clip(0),
    ),
    callback_for_b=(
        matmul(
            A5, "H, H, Out, Out, CFG_MDL, MatmulCallBackFunc<nullptr, nullptr, Fetch>", "mm.SetUserDefInfo(80);" + ALL
        ),
        (A, B),
        PRODUCT,
    ),
)
def test_a_cube_core_multiplies(kernel, arrays, expected):
    check(kernel, arrays, expected)


TSCM = """
    TSCM<P::{source}> queue;
    pipe.InitBuffer(queue, 1, 2 * 48 * 192);
    auto a = queue.AllocTensor<half>();
    {copy}
    queue.EnQue(a);
    mm.SetTensorA(queue.DeQue<half>());
    mm.SetTensorB(Gm<half>(y));
    mm.IterateAll(c[GetBlockIdx() * 48 * 80]);
    queue.FreeTensor(a);
"""
FROM_GM = TSCM.format(source="GM", copy="DataCopy(a, Gm<half>(x)[GetBlockIdx() * 48 * 192], 48 * 192);")
FROM_UB = TSCM.format(
    source="VECOUT",
    copy="""LocalTensor<half> ub(P::VECOUT, 0, 48 * 192);
    DataCopy(ub, Gm<half>(x)[GetBlockIdx() * 48 * 192], 48 * 192); Drain(); DataCopy(a, ub, 48 * 192);""",
)
IN_L1 = "MatmulType<P::TSCM, F::NZ, half>, H, Out"
TWO = (np.stack([fractals(A), fractals(-A)]), B), [PRODUCT, -PRODUCT]
IN_UB = """
    LocalTensor<half> a(P::VECOUT, 0, 48 * 192);
    LocalTensor<float> bias(P::VECOUT, 32768, 80);
    DataCopy(a, Gm<half>(x), 48 * 192); DataCopy(bias, Gm<float>(y + PART), 80); Drain();
    mm.SetTensorA(a); mm.SetTensorB(Gm<half>(y)); mm.SetBias(bias); mm.SetLocalWorkspace(At<uint8_t>(40000));
    mm.IterateAll(At<float>(65536));
"""
ON_CHIP = "MatmulType<P::VECOUT, F::ND, half>, H, InUb, MatmulType<P::VECOUT, F::ND, float>"
CACHED = f"""{TENSORS} mm.SetWorkspace(workspace); mm.Iterate<false>();
    for (int i = 0, at = 0; i < 4; ++i) {{
        const int size = (i % 2 ? 16 : 32) * (i / 2 ? 16 : 64);
        auto to = At<float>(65536)[at];
        if (i == 0) mm.GetTensorC<false>(to, 0, true);
        else if (i == 1) {{ mm.AsyncGetTensorC(to); mm.WaitGetTensorC(); }}
        else DataCopy(to, mm.GetTensorC<false>(), size);
        at += size;
    }}
"""
HALVES = f"""{TENSORS} mm.Iterate(); mm.GetTensorC(At<float>(0), 0, true);
    DataCopy(c[mm.GetSubBlockIdx() * 1024], At<float>(0), 1024); Drain();
"""
SPLIT = "Shared<half>, Shared<half>, InUb, Out, CFG_NORM, NoCalls, policy::Split{}MatmulPolicy"
ONE = operands(shape=(32, 64, K))


@cases(
    tscm=(matmul(A2, IN_L1, FROM_GM, MIXED), *TWO),
    tscm_from_ub=(matmul(A2, IN_L1, FROM_UB, MIXED), *TWO),
    tscm_from_ub_950=(matmul(A5, IN_L1, FROM_UB, MIXED), *TWO),
    ub=(matmul(A2, ON_CHIP, IN_UB + TO_GM, PAIR), (A, B, BIAS), PRODUCT + BIAS),
    ub_950=(matmul(A5, ON_CHIP, IN_UB + TO_GM, PAIR), (A, B, BIAS), PRODUCT + BIAS),
    both_places=(
        matmul(
            A2,
            "H, H, InUb",
            TENSORS + "while (mm.Iterate()) mm.GetTensorC(c[48 * 80], At<float>(65536));" + TO_GM,
            PAIR,
        ),
        (A, B),
        [PRODUCT, PRODUCT],
    ),
    cached=(matmul(A2, "H, H, InUb", CACHED + TO_GM, PAIR), (A, B), np.concatenate(blocks(PRODUCT), None)),
    partial_sums=(
        matmul(
            A2,
            "H, H, Out",
            f"{TENSORS} mm.Iterate(); {TENSORS} mm.Iterate(true); mm.GetTensorC(c);",
            PAIR,
            shape=(32, 64, K),
        ),
        ONE,
        2 * exact(*ONE),
    ),
    shared=(matmul(A2, "Shared<half>, Shared<half>, Out", cores=MIXED), (A, B), PRODUCT),
    dual_master=(
        matmul(
            A2,
            "H, H, Out, Out, DUAL",
            TENSORS + "mm.IterateAll(workspace); DataCopy(At<float>(65536), workspace, 48 * 80);" + TO_GM,
            PAIR,
        ),
        (A, B),
        PRODUCT,
    ),
    split_m=(matmul(A5, SPLIT.format("M"), HALVES, MIXED, shape=(32, 64, K)), ONE, exact(*ONE)),
    split_n=(matmul(A5, SPLIT.format("N"), HALVES, MIXED, shape=(32, 64, K)), ONE, strips(exact(*ONE), 32)),
)
def test_a_vector_core_has_its_cube_core_multiply(kernel, arrays, expected):
    check(kernel, arrays, expected)


STACK_A, STACK_B = integers(4, (2, 3, 20, 40), np.float16), integers(5, (2, 3, 24, 40), np.float16)
STACK_C = np.float32(STACK_A) @ np.float32(STACK_B).swapaxes(2, 3)
BIASES = integers(6, (2, 3, 1, 24), np.float32)
LAYOUTS = {"BSNGD": (0, 2, 1, 3), "SBNGD": (2, 0, 1, 3), "BNGS1S2": (0, 1, 2, 3)}
SIX = "mm.IterateBatch(c, 6, 6, false);"


def batched(layout, body, cores=PAIR, tiling="Lay(t)", config="CFG_NORM", name="Matmul"):
    types = f"Many<L::{layout}, half>, Many<L::{layout}, half, true>, Many<L::{layout}, float>, Out, {config}"
    return matmul(A2, types, TENSORS + body, cores, shape=(20, 24, 40), tiling=tiling, name=name)


def laid(layout, *arrays):
    return [array.transpose(LAYOUTS[layout]) for array in arrays]


@cases(
    **{
        layout: (
            batched(layout, "mm.SetWorkspace(c); mm.IterateNBatch(2, 3, 3, false);", config="LOOPED"),
            laid(layout, STACK_A, STACK_B),
            *laid(layout, STACK_C),
        )
        for layout in LAYOUTS
    },
    biases=(batched("NORMAL", "mm.SetBias(Gm<float>(y + PART));" + SIX), (STACK_A, STACK_B, BIASES), STACK_C + BIASES),
    one_bias=(
        batched("NORMAL", "mm.SetBias(Gm<float>(y + PART));" + SIX, config="LOOPED"),
        (STACK_A, STACK_B, BIASES),
        STACK_C + BIASES[0, 0],
    ),
    broadcast=(
        batched("NORMAL", "mm.SetBatchNum(6, 2); mm.IterateBatch(c, false, 0, false);", CUBE, name="MatmulImpl"),
        (STACK_A, STACK_B[:, :1]),
        np.float32(STACK_A) @ np.float32(STACK_B[:, :1]).swapaxes(2, 3),
    ),
    summed=(batched("BNGS1S2", SIX, tiling="Lay(t, false, true)"), (STACK_A, STACK_B), STACK_C.sum(1)),
    awaited=(
        batched("NORMAL", "mm.IterateBatch<false, true>(c, 6, 6, false); mm.WaitIterateBatch();"),
        (STACK_A, STACK_B),
        STACK_C,
    ),
    fetched=(
        batched(
            "BNGS1S2",
            """mm.SetWorkspace(workspace); mm.IterateNBatch<false>(2, 3, 3, false);
            mm.GetBatchTensorC<false>(At<float>(0), 3, 3);
            DataCopy(At<float>(0)[1440], mm.GetBatchC<false>(3, 3), 1440);
            Drain(); DataCopy(c, At<float>(0), 2880); Drain();""",
            config="LOOPED",
        ),
        (STACK_A, STACK_B),
        STACK_C,
    ),
)
def test_batches(kernel, arrays, expected):
    check(kernel, arrays, expected)


def with_scales(element, form, left, right):
    side = f"MatmulTypeWithScale<P::GM, P::GM, F::ND, {element}, false, P::GM, F::{form}, true>"
    scales = f"mm.SetTensorScaleA(Gm<fp8_e8m0_t>(y + PART), {left});"
    scales += f"mm.SetTensorScaleB(Gm<fp8_e8m0_t>(y + 2 * PART), {right});"
    types = f"{side}, {side}, Out, Out, CFG_MDL, NoCalls, policy::MatmulWithScalePolicy"
    return matmul(A5, types, scales + ALL, shape=(M, N, 150))


MX = {
    case: with_scales(*case)
    for case in [("fp8_e4m3fn_t", "ND", 0, 0), ("fp4x2_e2m1_t", "ND", 1, 1), ("fp8_e4m3fn_t", "NZ", 0, 1)]
}


@pytest.mark.parametrize("case", MX, ids=str)
def test_mx_scales_in_each_layout(case):
    element, form, left, right = case
    dtype = ml_dtypes.float8_e4m3fn if "fp8" in element else ml_dtypes.float4_e2m1fn
    a, b = integers(7, (M, 150), np.float32, 4).astype(dtype), integers(8, (150, N), np.float32, 4).astype(dtype)
    powers = [integers(seed, (lines, 6), np.int32, 2) for seed, lines in ((9, M), (10, N))]
    left_values, right_values = (
        np.float64(x) * 2.0 ** p.repeat(32, 1)[:, :150] for x, p in zip((a, b.T), powers, strict=True)
    )
    pairs = [np.uint8(p + 127).view(np.uint16) for p in powers]
    scales = [
        p.reshape(-1, 16, 3).swapaxes(1, 2) if form == "NZ" else p if k_is_inner else p.T
        for p, k_is_inner in zip(pairs, (not left, right), strict=True)
    ]
    packed = [x if "fp8" in element else nibbles(x.view(np.uint8)) for x in (a, b)]
    check(MX[case], (*packed, *scales), left_values @ right_values.T)


sparse = matmul(
    A2,
    "G<int8_t>, SparseMatmulType<P::GM, P::GM, F::ND, int8_t, true>, G<int32_t>, G<int32_t>, CFG_MDL",
    "mm.SetSparseIndex(Gm<uint8_t>(y + PART));" + ALL,
)


def test_a_sparse_b_keeps_two_of_each_four():
    first = np.random.default_rng(0).integers(0, 3, (N, K // 4))
    second = np.random.default_rng(1).integers(first + 1, 4)
    kept, dense = integers(2, (N, K // 4, 2), np.int8), np.zeros((N, K // 4, 4))
    np.put_along_axis(dense, np.stack([first, second], 2), kept, 2)
    indices = fractals(nibbles(first | second - 1 << 2), block_bytes=8)
    check(sparse, (A8, kept, indices), np.int32(exact(A8, dense.reshape(N, K).T)))


TRIANGLES = {
    side: matmul(
        A2,
        f"H, H, Out, Out, CFG_NORM, NoCalls, policy::Trian{side}MatmulPolicy",
        "Matmul<H, H, Out> all; all.Init(&t); all.SetTensorA(Gm<half>(x)); all.SetTensorB(Gm<half>(y));"
        + f"all.IterateAll(c); Drain(); {TENSORS} mm.IterateAll(c, 1);",
    )
    for side in ("Upper", "Lower")
}


@pytest.mark.parametrize(("side", "skipped"), [("Upper", 1), ("Lower", 2)])
def test_a_triangular_policy_skips_the_other_side(side, skipped):
    expected = 2 * PRODUCT
    blocks(expected)[skipped][:] /= 2
    check(TRIANGLES[side], (A, B), expected)


BY_STEPS = TENSORS + "for (int i = 0; mm.Iterate(); ++i) mm.GetTensorC(c[i * 2048], 0, true);"
IN_L0C = TENSORS + "mm.Iterate(false, At<float, P::CO1>(8192)); Drain();"
IN_L0C += "Fixpipe(c, At<float, P::CO1>(8192), FixpipeParamsV220(64, 32, 32, 64, false));"


@cases(
    partial_output=(
        matmul(A2, "H, H, Out, Out, PARTIAL", BY_STEPS, shape=(32, 64, K)),
        ONE,
        [exact(ONE[0][:, k : k + 64], ONE[1][k : k + 64]) for k in (0, 64, 128)],
    ),
    own_l0c=(matmul(A2, "H, H, MatmulType<P::CO1, F::NZ, float>", IN_L0C, shape=(32, 64, K)), ONE, exact(*ONE)),
)
def test_a_caller_takes_the_blocks_itself(kernel, arrays, expected):
    check(kernel, arrays, expected)


FAULTS = {
    "SetQuantScalar": matmul(A2, BYTES + ", H"),
    "these types": matmul(A5, "G<int4b_t>, G<int4b_t>, G<int32_t>"),
    "CubeFormat": matmul(A2, "G<half, false, F::COLUMN_MAJOR>, H, Out"),
    "intrinsicsCheck": matmul(A2, "H, H, Out", tiling="t.Ka = 70000"),
    "must fit L1": matmul(A2, "H, H, Out", tiling="t.depthA1 = 200"),
    "multiples of 16": matmul(A2, "H, H, Out", tiling="t.baseM = 24"),
    "SetTensorA": matmul(A2, "H, H, Out", "mm.IterateAll(c);"),
    "position": matmul(A2, "H, H, Out", "mm.SetTensorA(At<half>(0));", PAIR),
    "bias of this type": matmul(A2, "H, H, Out, G<int32_t>", "mm.SetBias(Gm<int32_t>(y));"),
    "SetWorkspace": matmul(A2, "H, H, InUb", TENSORS + "mm.Iterate<false>();", PAIR),
    "Iterate has made": matmul(A2, "H, H, Out", TENSORS + "mm.GetTensorC(c);"),
    "enableSetTail": matmul(A2, "H, H, Out, Out, NO_TAIL", "mm.SetTail(1);", PAIR),
    "multiple of the other": batched("NORMAL", "mm.IterateBatch(c, 3, 2, false);"),
}


@pytest.mark.parametrize("rule", FAULTS)
def test_what_the_pages_forbid_is_a_finding(rule):
    assert rule in only_error(FAULTS[rule](A, B))

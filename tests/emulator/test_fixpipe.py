"""Fixpipe's quantisation modes, layouts and destinations."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from catgen.hardware.arch import ASCEND950, ATLAS_A2
from emulator.cube_helpers import CUBE_PRELUDE, exact, fractals, half_of_l1, hifloat8, integers, only_error
from emulator.device import Kernels, result

M, N, K = 16, 48, 32
PRELUDE = f"""{CUBE_PRELUDE}
constexpr int M = {M}, N = {N}, K = {K};
// Leaves the product in L0C. The scales follow B in y.
template <class T> __aicore__ inline auto Product(GM_ADDR x, GM_ADDR y) {{
    Fetch(x, y);
    Move(L0A<T>(), 0, sizeof(T));
    Move(L0B<T>(), Y, 3 * sizeof(T));
    Multiply<T>(M, N, K);
    return L0C<SumOf<T>>();
}}
__aicore__ inline auto Scales() {{ return L1<uint64_t>(Y + 8192); }}
"""
A2, A5 = Kernels(ATLAS_A2, PRELUDE), Kernels(ASCEND950, PRELUDE)
A, B = integers(0, (M, K), np.int8, 12), integers(1, (K, N), np.int8, 12)
SUMS = exact(A, B)
FACTORS = np.random.default_rng(2).uniform(-0.2, 0.4, N).astype(np.float32)
KEPT = (FACTORS.view(np.uint32) & 0xFFFFE000).view(np.float32)  # the device has 10 mantissa bits
OFFSETS = np.arange(N) * 5 - 70
HIFLOAT8 = np.array([hifloat8(bits) for bits in range(256)])
TYPES = {
    "int8_t": np.int8,
    "uint8_t": np.uint8,
    "half": np.float16,
    "bfloat16_t": ml_dtypes.bfloat16,
    "float": np.float32,
    "fp8_e4m3fn_t": ml_dtypes.float8_e4m3fn,
    "hifloat8_t": np.uint8,
}
MODES = [("REQ8", "int8_t", "int8_t"), ("QF322B8_PRE", "half", "uint8_t"), ("DEQF16", "int8_t", "half")]
MODES_3510 = [
    ("QS322BF16_PRE", "int8_t", "bfloat16_t"),
    ("QF322F16_PRE", "half", "half"),
    ("QF322BF16_PRE", "half", "bfloat16_t"),
    ("QF322F32_PRE", "half", "float"),
    ("QF322FP8_PRE", "half", "fp8_e4m3fn_t"),
    ("QF322HIF8_PRE", "half", "hifloat8_t"),
]


def operands(source="int8_t", signed=True, flags=0):
    words = FACTORS.view(np.uint32) | (OFFSETS & 0x1FF) << 37 | signed << 46 | flags
    return half_of_l1(fractals(A.astype(TYPES[source]))), half_of_l1(fractals(B.T.astype(TYPES[source])), words)


def quantised(sums, target, columns=slice(None)):
    scaled = sums.astype(np.float32) * KEPT[columns]
    if target == "hifloat8_t":  # the nearest, and of two the one away from zero
        by_size = np.argsort(-abs(HIFLOAT8))[2:-1]
        return by_size[abs(scaled[..., None] - HIFLOAT8[by_size]).argmin(-1)]
    if "int8" in target:
        limits = np.iinfo(TYPES[target])
        scaled = np.clip(np.rint(np.clip(scaled, -256, 255)) + OFFSETS[columns], limits.min, limits.max)
    return scaled.astype(TYPES[target])


def quantising(kernels, mode, source, target):
    """`option` 0 has a scale for each column, 1 has the first for all, and 2 adds a ReLU to that."""
    params = "FixpipeParamsV220 p(N, M, M, N, false)" if kernels is A2 else "FixpipeParamsArch3510<> p(N, M, M, N)"
    return kernels.add(
        f"""
    auto sums = Product<{source}>(x, y);
    {params};
    p.quantPre = option ? {mode} : V{mode};
    p.deqScalar = Gm<uint64_t>(y).GetValue(1024);
    p.reluEn = option == 2;
    if (option) Fixpipe(Gm<{target}>(out), sums, p); else Fixpipe(Gm<{target}>(out), sums, Scales(), p);
    Drain();
""",
        "__cube__",
    )


QUANTISING = {
    (kernels.arch.name, *mode): quantising(kernels, *mode)
    for kernels, modes in [(A2, MODES), (A5, MODES + MODES_3510)]
    for mode in modes
}


@pytest.mark.parametrize(("arch", "mode", "source", "target"), QUANTISING)
def test_quantisation_modes(arch, mode, source, target):
    expected = [quantised(SUMS, target), quantised(SUMS, target, 0), quantised(np.maximum(SUMS, 0), target, 0)]
    for option, wanted in enumerate(expected):
        run = QUANTISING[arch, mode, source, target]
        got = result(run(*operands(source, target == "int8_t"), out=((M, N), TYPES[target]), option=option))
        assert_array_equal(got.astype(np.float32), wanted.astype(np.float32))


@pytest.mark.parametrize(("arch", "sums"), [("atlas_a2", SUMS // 8), ("ascend950", SUMS)])
def test_only_the_2201_shifts_before_it_scales(arch, sums):
    got = QUANTISING[arch, *MODES[2]](*operands(flags=1 << 36 | 2 << 32), out=((M, N), np.float16))
    assert_array_equal(result(got), quantised(sums, "half"))


through_registers = A2.add("""
    auto sums = Product<int8_t>(x, y);
    auto scales = At<uint64_t, TPosition::C2PIPE2GM>(128);
    DataCopy(scales, Scales(), option == 3 ? 32 : N);
    if (option != 2) PipeBarrier<PIPE_FIX>();
    if (option != 4) SetFixPipeConfig(scales);
    SetFixpipePreQuantFlag(Gm<uint64_t>(y).GetValue(1025));
    SetFixpipeNz2ndFlag(1, 0, 0);
    const QuantMode_t mode = option == 1 ? DEQF16 : option == 5 ? VREQ8 : VDEQF16;
    DataCopy(Gm<half>(out), sums, DataCopyCO12DstParams(N, M, N, M, mode, 0, false, true));
    Drain();
""", "__cube__")  # fmt: skip


@pytest.mark.parametrize(("option", "columns"), [(0, slice(None)), (1, 1)])
def test_data_copy_takes_scales_from_the_fixpipe_buffer_or_the_register(option, columns):
    got = through_registers(*operands(), out=((M, N), np.float16), option=option)
    assert_array_equal(result(got), quantised(SUMS, "half", columns))


@pytest.mark.parametrize(
    ("option", "text"),
    [(2, "race: Fixpipe"), (3, "512 bytes that come from undefined"), (4, "needs scales"), (5, "quantPre converts")],
)
def test_missing_scales_and_wrong_modes_are_found(option, text):
    assert text in only_error(through_registers(*operands(), out=((M, N), np.float16), option=option))


merged_in_l1 = A2.add("""
    auto sums = Product<int8_t>(x, y);
    Fixpipe<int8_t, int32_t, CFG_NZ>(L1<int8_t>(), sums, Scales(), FixpipeParamsV220(N, M, M, M, false, VREQ8));
    Drain();
    DataCopy(Gm<int8_t>(out), L1<int8_t>(), M * N);
    Drain();
""", "__cube__")  # fmt: skip


def test_bytes_in_nz_merge_two_strips_and_leave_an_odd_one():
    expected = quantised(SUMS, "int8_t")
    assert_array_equal(
        result(merged_in_l1(*operands(), out=(M * N, np.int8))), [*expected[:, :32].flat, *expected[:, 32:].flat]
    )


laid_out = A5.add("""
    auto sums = Product<half>(x, y);
    if (option == 0) {
        FixpipeParamsArch3510<CO2Layout::COLUMN_MAJOR> p(N, M / 2, M, M / 2);
        p.params = {2, 1, M * N / 2, 2};
        Fixpipe<float, float, CFG_COLUMN_MAJOR>(Gm<float>(out), sums, p);
    } else {
        FixpipeParamsArch3510<CO2Layout::NZ> p(N, M, M, M * 8);
        p.isChannelSplit = true;
        Fixpipe<float, float, CFG_NZ>(Gm<float>(out), sums, p);
    }
    Drain();
""", "__cube__")  # fmt: skip


def test_column_major_takes_every_other_row_of_two_matrices():
    assert_array_equal(
        result(laid_out(*operands("half"), out=((2, N, M // 2), np.float32))), [SUMS[::2].T, SUMS[1::2].T]
    )


def test_split_channels_are_fractals_of_eight():
    got = laid_out(*operands("half"), out=(M * N, np.float32), option=1)
    assert_array_equal(result(got), fractals(SUMS.astype(np.float32)))


to_ub = A5.add("""
    static constexpr FixpipeConfig config{CO2Layout::ROW_MAJOR, true};
    const int rows = option == 1 ? M / 2 : M, columns = option == 2 ? 16 : 32;
    if ASCEND_IS_AIC {
        FixpipeParamsArch3510<> p(32, M, M, columns);
        p.dualDstCtl = option % 3;
        p.subBlockId = true;
        Fixpipe<float, float, config>(option == 3 ? LocalTensor<float>() : At<float>(0), Product<half>(x, y), p);
        CrossCoreSetFlag<2, PIPE_FIX>(0);
    } else {
        CrossCoreWaitFlag(0);
        const int sub = GetSubBlockIdx();
        if (option % 3 || sub) DataCopy(Gm<float>(out)[option % 3 ? sub * 256 : 0], At<float>(0), rows * columns);
    }
    Drain();
""", "__mix__(1, 2)")  # fmt: skip


@pytest.mark.parametrize("split", [0, 1, 2], ids=["one core", "by rows", "by columns"])
def test_a_result_goes_to_either_vector_core_or_half_to_each(split):
    expected = np.hsplit(SUMS[:, :32], 2) if split == 2 else SUMS[:, :32]
    assert_array_equal(result(to_ub(*operands("half"), out=(M * 32, np.float32), option=split)), np.ravel(expected))


def test_a_destination_with_no_buffer_is_an_error_at_address_0():
    outcome = to_ub(*operands("half"), out=((M, 32), np.float32), option=3)
    assert "the destination's buffer is bytes [0, 0)" in only_error(outcome)
    assert_array_equal(outcome.outputs["out"], SUMS[:, :32])


part_drained = A2.add("""
    Product<half>(x, y);
    Mmad(L0C<float>(), L0A<half>(), L0B<half>(), MmadParams(M, N, K, 3, false, true));
    Fixpipe(Gm<float>(out), L0C<float>(), FixpipeParamsV220(16, M, M, 16, false, NoQuant, 0, 1, 0, 0, 3));
    SetFixPipeConfig(L0C<uint64_t>(), option);
    Drain();
""", "__cube__")  # fmt: skip


def test_the_configuration_can_clear_unit_flags():
    assert "unit flags" in only_error(part_drained(*operands("half"), out=((M, 16), np.float32)))
    assert_array_equal(result(part_drained(*operands("half"), out=((M, 16), np.float32), option=1)), SUMS[:, :16])

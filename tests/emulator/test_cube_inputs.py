"""The ways into L1 and L0, and the types that Mmad takes. What L0 holds shows in the product."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from catgen.hardware.arch import ASCEND950, ATLAS_A2
from emulator.cube_helpers import CUBE_PRELUDE, exact, fractals, half_of_l1, hifloat8, integers, nibbles, only_error
from emulator.device import Kernels, result

# The 3510 has no path from L1 to GM, so this goes by way of the second vector core.
DUMP = """
__aicore__ inline void Dump(GM_ADDR out, int bytes) {
    Drain();
    if ASCEND_IS_AIC {
        DataCopyL1ToUB<uint8_t, 1>(At<uint8_t>(4096), L1<uint8_t>(), bytes);
        CrossCoreSetFlag<2, PIPE_MTE1>(0);
    } else {
        CrossCoreWaitFlag(0);
        if (GetSubBlockIdx() == 1) DataCopy(Gm<uint8_t>(out), At<uint8_t>(4096), bytes);
    }
    Drain();
}
"""
A2, A5 = Kernels(ATLAS_A2, CUBE_PRELUDE), Kernels(ASCEND950, CUBE_PRELUDE + DUMP)
BOTH = pytest.mark.parametrize("kernels", [A2, A5], ids=["A2", "950"])
CUBE, MIX = "__cube__", "__mix__(1, 2)"
TYPES = {"int8_t": np.int8, "half": np.float16, "float": np.float32}
COUNTING = np.arange(1, 2049, dtype=np.float16)
L1_IMAGE = (2048, np.float16)


def sums(name, *shape):
    return shape, np.int32 if name.startswith("int") else np.float32


into_l1 = A5.add("""
    Fill(L1<half>(), {1, 128, 0, half(-1)});
    Drain();
    switch (option) {
    case 0: DataCopy(L1<half>(), Gm<half>(x), Dn2NzParams(2, 8, 23, 400, 16, 37, 2, 320)); break;
    case 1: DataCopy<half, true>(L1<half>(), Gm<half>(x), Nd2NzParams(1, 6, 3, 0, 5, 0, 0, 0)); break;
    case 2: DataCopy<half, true>(L1<half>(), Gm<half>(x), Dn2NzParams(1, 6, 3, 0, 7, 0, 0, 0)); break;
    case 3: InitConstValue(L1<uint32_t>(32), {3, 2, 5, 0x40003c00}); break;
    case 4: LoadData(L1<half>(), Gm<half>(x), LoadData2DParamsV2(1, 1, 1, 2, 3, 2, false, 0)); break;
    case 5: DataCopyPad(L1<half>(), Gm<half>(x), DataCopyExtParams(2, 24, 4, 1, 0), {true, 1, 3, half(7)}); break;
    case 6: DataCopy(L1<half>(), Gm<half>(x), Dn2NzParams(1, 8, 23, 0, 16, 4, 1, 0)); break;
    case 7: Fill(L0A<half>(), {1, 1, 0, half(0)}); break;
    }
    Dump(out, 4096);
""", MIX)  # fmt: skip


def test_dn_to_nz_as_on_the_api_page():
    expected = np.full((128, 16), -1, np.float16)
    for index in range(2):
        matrix = np.pad(COUNTING[400 * index :][: 23 * 16].reshape(23, 16)[:, :8].T, [(0, 0), (0, 9)])
        expected[20 * index :][:16:2], expected[20 * index + 37 :][:16:2] = np.hsplit(matrix, 2)
    assert_array_equal(result(into_l1(COUNTING, out=L1_IMAGE)), expected.ravel())


@pytest.mark.parametrize(
    ("option", "matrix"), [(1, COUNTING[:30].reshape(6, 5)[:, :3]), (2, COUNTING[:21].reshape(3, 7)[:, :6].T)]
)
def test_small_c0_packs_rows_of_four(option, matrix):
    expected = [*np.pad(matrix, [(0, 2), (0, 1)]).ravel(), -1]
    assert_array_equal(result(into_l1(COUNTING, out=L1_IMAGE, option=option))[:33], expected)


def test_fill_leaves_its_gaps():
    expected = np.full((128, 8, 2), -1, np.float16)
    expected[[1, 2, 8, 9, 15, 16]] = 1, 2
    assert_array_equal(result(into_l1(out=L1_IMAGE, option=3)), expected.ravel())


def test_fractals_load_from_gm():
    got, source = result(into_l1(COUNTING, out=L1_IMAGE, option=4)).reshape(8, 256)[:4], COUNTING.reshape(8, 256)
    assert_array_equal(got, [source[4], [-1] * 256, source[7], [-1] * 256])


def test_a_padded_copy_reaches_l1():
    got = result(into_l1(COUNTING, out=L1_IMAGE, option=5))
    assert got[:48].tolist() == [7, *range(1, 13), 7, 7, 7, *[-1] * 16, 7, *range(15, 27), 7, 7, 7]


@pytest.mark.parametrize(("option", "message"), [(6, "overlap itself"), (7, "must be in L1, not in L0A")])
def test_bad_copies_into_l1_are_refused(option, message):
    assert message in into_l1(COUNTING, out=L1_IMAGE, option=option).findings[0].message


from_ub = A5.add("""
    if ASCEND_IS_AIV {
        if (GetSubBlockIdx() == 0) {
            DataCopy(At<half>(0), Gm<half>(x), 1024);
            if (option == 1) {
                Sync<HardEvent::MTE2_V>();
                DataCopy(L1<half>(), At<half>(0), Nd2NzParams(1, 32, 32, 0, 32, 32, 1, 0));
            } else {
                Sync<HardEvent::MTE2_MTE3>();
                DataCopy(L1<half>(), At<half>(0), 1024);
            }
        }
        if (option == 2) CrossCoreSetFlag<2, PIPE_V>(1); else CrossCoreSetFlag<2, PIPE_MTE3>(1);
    } else {
        CrossCoreWaitFlag(1);
    }
    Dump(out, 2048);
""", MIX)  # fmt: skip


def test_a_vector_core_writes_its_cube_cores_l1():
    out = (1024, np.float16)
    assert_array_equal(result(from_ub(COUNTING, out=out)), COUNTING[:1024])
    assert_array_equal(result(from_ub(COUNTING, out=out, option=1)), fractals(COUNTING[:1024].reshape(32, 32)))
    assert only_error(from_ub(COUNTING, out=out, option=2)).startswith("race")


both_set = A5.add("""
    CrossCoreSetFlag<2, PIPE_V>(3);
    CrossCoreWaitFlag<2, PIPE_FIX>(3);
""", MIX)  # fmt: skip


def test_a_core_skips_cross_core_flags_on_pipes_that_it_lacks():
    findings = both_set(strict=False).findings
    assert {finding.severity for finding in findings} == {"warning"}
    assert {finding.message.split(" is skipped")[0] for finding in findings} == {
        "CrossCoreSetFlag",
        "CrossCoreWaitFlag",
    }


filled = A2.add("""
    Fill(L0A<half>(), {2, 1, 1, half(2)});
    Fill(L0A<half>(512), {2, 1, 1, half(3)});
    Fill(L0B<half>(), {1, 2, 0, half(5)});
    Multiply<half>(32, 16, 32);
    Store<float>(out, 32, 16);
""", CUBE)  # fmt: skip


def test_fill_in_l0_counts_fractals():
    assert_array_equal(result(filled(out=sums("half", 32, 16))), np.full((32, 16), 16 * (2 + 3) * 5))


HEIGHT, WIDTH, FILTER, STRIDE, DILATION, PADS = 9, 8, (3, 2), (1, 2), (2, 1), (1, 2, 3, 0)


def convolution(kernels):
    """`option` is the number of channels. Windows 8 to 40 are taken, and K from its second block on."""
    load = "LoadData" if kernels is A2 else "SetLoadDataRepeatWithStride({0, 1, 0, 2}); LoadDataWithStride"
    return kernels.add(
        f"""
    Fetch(x, y);
    const uint8_t pads[] = {{{str(PADS)[1:-1]}}};
    const uint16_t k = {FILTER[0] * FILTER[1]} * option - 16;
    {load}(L0A<half>(), L1<half>(), LoadData3DParamsV2<half>(pads, {HEIGHT}, {WIDTH}, option, k, 32, 16, 8,
        {STRIDE[1]}, {STRIDE[0]}, {FILTER[1]}, {FILTER[0]}, {DILATION[1]}, {DILATION[0]}, false, false, half(9)));
    Move(L0B<half>(), Y, (k + 15) / 16);
    Multiply<half>(32, 16, k);
    Store<float>(out, 32, 16);
""",
        CUBE,
    )


in_bit_modes = A5.add(f"""
    Fetch(x, y);
    const uint8_t pads[] = {{{str(PADS)[1:-1]}}};
    const uint16_t k = {FILTER[0] * FILTER[1]} * option - 16, fractals = (k + 15) / 16;
    const LoadData3DParamsV2<half> p(pads, {HEIGHT}, {WIDTH}, option, k, 32, 16, 8, {STRIDE[1]}, {STRIDE[0]},
        {FILTER[1]}, {FILTER[0]}, {DILATION[1]}, {DILATION[0]}, false, false, half(0));
    SetLoadDataRepeatWithStride({{0, 1, 0, 2}});
    SetFmatrix(SetFMatrixBitModeParams(p), FmatrixMode::FMATRIX_LEFT);
    Load3DSetPaddingCal(half(9));
    LoadData<TPosition::A2, TPosition::A1>(L0A<half>(), L1<half>(), Load3DBitModeParam(p));
    Load2DBitModeParam right;
    right.SetConfig0(uint64_t{{1}} << 32 | uint64_t{{fractals}} << 40);
    right.SetConfig1(1 | 1 << 16);
    LocalTensor<half> weights;
    weights.SetAddr(TBuffAddr{{Y, Y, nullptr, uint8_t(TPosition::B1)}});
    LoadData<TPosition::B2, TPosition::B1>(L0B<half>(), weights, right);
    Drain();
    Mmad(L0C<float>(), L0A<half>(), L0B<half>(), MmadBitModeParams(MmadParams(32, 16, k, 0, false, true)));
    Store<float>(out, 32, 16);
""", CUBE)  # fmt: skip


CONVOLUTIONS = {kernels: convolution(kernels) for kernels in (A2, A5)}


@pytest.mark.parametrize("run", [*CONVOLUTIONS.values(), in_bit_modes], ids=["A2", "950", "bit modes"])
@pytest.mark.parametrize("channels", [4, 8, 20, 32])
def test_3d_load_unfolds_a_feature_map(run, channels):
    image = integers(0, (HEIGHT, WIDTH, channels), np.float16)
    blocks = [image[..., start : start + 16] for start in range(0, channels, 16)]
    columns = []
    for block in blocks:
        padded = np.pad(block, [PADS[2:], PADS[:2], (0, 0)], constant_values=9)
        reach = [(size - 1) * step + 1 for size, step in zip(FILTER, DILATION, strict=True)]
        windows = np.lib.stride_tricks.sliding_window_view(padded, reach, (0, 1))
        taken = windows[:: STRIDE[0], :: STRIDE[1], :, :: DILATION[0], :: DILATION[1]].transpose(0, 1, 3, 4, 2)
        columns.append(taken.reshape(-1, np.prod(taken.shape[2:])))
    a = np.hstack(columns)[8:40, 16:]
    b = integers(1, (a.shape[1], 16), np.float16)
    x = half_of_l1(np.concatenate([block.ravel() for block in blocks]))
    got = run(x, half_of_l1(fractals(b.T)), out=sums("half", 32, 16), option=channels)
    assert_array_equal(result(got), exact(a, b))


def test_3d_load_refuses_other_channel_counts():
    got = CONVOLUTIONS[A2](half_of_l1(), half_of_l1(), out=sums("half", 32, 16), option=28)
    assert "channelSize" in only_error(got)


def transposing(kernels, name):
    """x is A transposed, and y is B. With `option`, K's 64 rows come as two repeats that skip 32."""
    return kernels.add(
        f"""
    using T = {name};
    Fetch(x, y);
    const uint8_t pads[4] = {{}};
    SetLoadDataRepeat({{4, uint8_t(1 + option), 0}});
    const uint16_t rows = option ? 32 : 64;
    LoadData(L0A<T>(), L1<T>(), {{pads, 1, 96, 32, 32, rows, 0, 0, 1, 1, 1, 1, 1, 1, true, false, 0}});
    LoadData(L0B<T>(), L1<T>(Y), {{pads, 1, 96, 64, 64, rows, 0, 0, 1, 1, 1, 1, 1, 1, true, false, 0}});
    Multiply<T>(32, 64, 64);
    Store<SumOf<T>>(out, 32, 64);
""",
        CUBE,
    )


TRANSPOSING = {case: transposing(*case) for case in itertools.product((A2, A5), TYPES)}


@BOTH
@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize("repeats", [False, True])
def test_3d_load_transposes(kernels, name, repeats):
    a, b = integers(0, (96, 32), TYPES[name]), integers(1, (96, 64), TYPES[name])
    x, y = half_of_l1(fractals(a)), half_of_l1(fractals(b))
    got = TRANSPOSING[kernels, name](x, y, out=sums(name, 32, 64), option=repeats)
    rows = np.r_[:32, 64:96] if repeats else np.r_[:64]
    if kernels is A2 and name == "int8_t":
        assert "needs wider elements" in only_error(got)
    else:
        assert_array_equal(result(got), exact(a[rows].T, b[rows]))


half_a_square = A2.add("""
    Fetch(x, y);
    const uint8_t pads[4] = {};
    Move(L0A<float>(), 0, 2);
    const LocalTensor<float> b(TPosition::B1, Y, 16 * 24);
    LoadData(L0B<float>(), b, {pads, 1, 16, 24, 24, 16, 0, 0, 1, 1, 1, 1, 1, 1, true, false, 0});
    Multiply<float>(16, 24, 16);
    Store<float>(out, 16, 24);
""", CUBE)  # fmt: skip


def test_3d_load_reads_no_more_than_half_of_a_last_square():
    a, b = integers(0, (16, 16), np.float32), integers(1, (16, 24), np.float32)
    got = half_a_square(half_of_l1(fractals(a)), half_of_l1(fractals(b)), out=sums("float", 16, 24))
    assert_array_equal(result(got), exact(a, b))


packed_3d = A2.add("""
    Fetch(x, y);
    const uint8_t pads[4] = {0, 1, 0, 0};
    SetFmatrix(1, 47, pads, FmatrixMode::FMATRIX_LEFT);
    SetLoadDataPaddingValue(int8_t(-3));
    SetLoadDataBoundary(0);
    SetLoadDataRepeat({2, 2, 1});
    LoadData3DParamsV2Pro params;
    params.channelSize = 128;
    params.extConfig = 16ULL << 48 | 32ULL << 32 | 32 << 16 | 32;
    LoadData(L0A<int8_t>(), L1<int8_t>(), params);
    Move(L0B<int8_t>(), Y, 2);
    Multiply<int8_t>(32, 16, 64);
    Store<int32_t>(out, 32, 16);
""", CUBE)  # fmt: skip


def test_3d_load_from_packed_parameters_repeats_along_k():
    a, b = integers(0, (47, 128), np.int8), integers(1, (64, 16), np.int8)
    x = half_of_l1(a.reshape(47, 4, 32).transpose(1, 0, 2))
    taken = np.pad(a, [(0, 1), (0, 0)], constant_values=-3)[16:, np.r_[32:64, 96:128]]
    assert_array_equal(result(packed_3d(x, half_of_l1(fractals(b.T)), out=sums("int", 32, 16))), exact(taken, b))


by_fractal = A5.add("""
    Fetch(x, y);
    Move(L0A<float>(), 0, 4);
    LoadDataWithTranspose(L0B<float>(), L1<float>(Y), LoadData2dTransposeParamsV2(1, 2, 1, 1, 0, 2));
    Multiply<float>(16, 16, 32);
    Store<float>(out, 16, 16);
""", CUBE)  # fmt: skip


def test_a_transposing_load_takes_a_square_from_fractals_that_lie_apart():
    a, b = integers(0, (16, 32), np.float32), integers(1, (48, 16), np.float32)
    got = by_fractal(half_of_l1(fractals(a)), half_of_l1(fractals(b)), out=sums("float", 16, 16))
    assert_array_equal(result(got), exact(a, b[16:]))


# With `option`, the last two rows of B are not fetched.
int4 = A2.add("""
    static_assert(int4b_t(7) == 7 && int4b_t(8) == -8 && int4b_t(-1) == -1);
    DataCopy(L1<int4b_t>(), Gm<int4b_t>(x), Nd2NzParams(1, 16, 64, 0, 64, 16, 1, 0));
    DataCopy(L1<int4b_t>(Y), Gm<int4b_t>(y), Nd2NzParams(1, option ? 126 : 128, 32, 0, 32, 128, 1, 0));
    Drain();
    LoadData(L0A<int4b_t>(), L1<int4b_t>(), LoadData2DParams(0, 2, 1, 0, 0, false, 0));
    LoadDataWithTranspose(L0B<int4b_t>(), L1<int4b_t>(Y), LoadData2dTransposeParams(0, 2, 1, 3, 0));
    Multiply<int4b_t>(16, 64, option == 2 ? 126 : 128);
    Store<int32_t>(out, 16, 64);
""", CUBE)  # fmt: skip


def test_int4_is_tiled_transposed_and_multiplied():
    a, b = integers(0, (16, 128), np.int8), integers(1, (128, 64), np.int8)
    whole, undefined, ignored = (int4(nibbles(a), nibbles(b), out=sums("int", 16, 64), option=i) for i in range(3))
    assert_array_equal(result(whole), exact(a, b))
    assert only_error(undefined).startswith("uninitialized")
    assert_array_equal(result(ignored), exact(a[:, :126], b[:126]))


sparse = A2.add("""
    Fetch(x, y);
    Move(L0A<int8_t>(), 0, 20);
    LocalTensor<uint8_t> indices;
    indices.SetAddr(L1<int32_t>(Y + 8192).address_);
    LoadDataWithSparse(L0B<int8_t>(1024), L1<int8_t>(Y), indices, LoadData2DParams(0, 10, 0, 0, 0, false, 0));
    pipe_barrier(PIPE_ALL);
    MmadWithSparse(L0C<int32_t>(), L0A<int8_t>(), L0B<int8_t>(1024), {20, 24, 320, false, 0, false, false, false});
    Store<int32_t>(out, 20, 24);
""", CUBE)  # fmt: skip


def test_sparse_indices_place_two_values_among_four():
    a, dense = integers(0, (20, 320), np.int8, 128), integers(1, (24, 80, 2), np.int8, 128)
    places = np.random.default_rng(2).choice(list(itertools.combinations(range(4), 2)), (24, 80))
    b = np.zeros((24, 80, 4), np.int8)
    np.put_along_axis(b, places, dense, 2)
    indices = nibbles(places[..., 0] | (places[..., 1] - 1) << 2)
    y = half_of_l1(fractals(dense.reshape(24, 160)), fractals(indices, block_bytes=8))
    got = sparse(half_of_l1(fractals(a, True)), y, out=sums("int", 20, 24))
    assert_array_equal(result(got), exact(a, b.reshape(24, 320).T))


EVERY_BYTE = np.arange(256, dtype=np.uint8)
VALUES = {
    "fp8_e4m3fn_t": EVERY_BYTE.view(ml_dtypes.float8_e4m3fn).astype(np.float64),
    "fp8_e5m2_t": EVERY_BYTE.view(ml_dtypes.float8_e5m2).astype(np.float64),
    "hifloat8_t": np.array([hifloat8(bits) for bits in range(256)]),
    "fp4x2_e2m1_t": EVERY_BYTE[:16].view(ml_dtypes.float4_e2m1fn).astype(np.float64),
    "fp4x2_e1m2_t": np.r_[:8, -np.r_[:8]] / 4,
}
FLOAT8 = {
    pair: A5.add(
        f"Fetch(x, y); Move(L0A<int8_t>(), 0, 16); Move(L0B<int8_t>(), Y, 1);"
        f"Multiply<{pair[0]}, {pair[1]}>(256, 1, 1); Store<float>(out, 256, 1);",
        CUBE,
    )
    for pair in [("fp8_e4m3fn_t", "fp8_e5m2_t"), ("fp8_e5m2_t", "fp8_e4m3fn_t"), ("hifloat8_t", "hifloat8_t")]
}


@pytest.mark.parametrize(("left", "right"), FLOAT8)
def test_mmad_reads_every_8_bit_float(left, right):
    x, y = half_of_l1(fractals(EVERY_BYTE[:, None])), half_of_l1(np.uint8(0x45))
    got = FLOAT8[left, right](x, y, out=sums("float", 256))
    assert_array_equal(result(got), VALUES[left] * VALUES[right][0x45])


def scaled(left, right, call):
    """B lies in L1 as K x N, so it is transposed. Its scales start one unit along K.

    Option 1 withholds A's last scale, and option 2 loads B with the compiler's own instructions.
    """
    return A5.add(
        f"""
    using A = {left};
    using B = {right};
    using InL0 = {"mx_fp8_e5m2_t" if left == "fp8_e5m2_t" else "A"};
    using RightInL0 = {"mx_fp8_e4m3_t" if left == "fp8_e5m2_t" else "B"};
    constexpr int bits = SizeOfBits<A>::value;
    Fetch(x, y);
    LoadData(L0A<InL0>(1024), L1<A>(), L1<fp8_e8m0_t>(24576),
             LoadData2DParamsV2(0, 0, 2, 320 * bits / 256, 2, 2, false, 0),
             LoadData2DMxParams(0, 0, 2, 5 - option % 2, 5, 5));
    if (option < 2) {{
        LoadData(L0B<RightInL0>(2048), L1<B>(Y), L1<fp8_e8m0_t>(Y + 24576),
                 LoadData2DParamsV2(0, 0, 20, bits / 4, 20, 4, true, 0), LoadData2DMxParams(0, 1, 4, 5, 6, 5));
    }} else {{
        const uint64_t to = L0B<B>(2048).GetPhyAddr();
        {"load_cbuf_to_cb_s4" if "fp4" in right else "load_cbuf_to_cb"}(
            (__cb__ B*)to, (__cbuf__ B*)L1<B>(Y).GetPhyAddr(), 0, 0, 20, bits / 4, 20, 4, true);
        load_cbuf_to_cb_mx(to / 16, (__cbuf__ void*)L1<B>(Y + 24576).GetPhyAddr(), 0, 1, 4, 5, 6, 5);
    }}
    Drain();
    {call}(L0C<float>(), L0A<InL0>(1024), L0B<RightInL0>(2048), MmadParams(20, 64, 320, 0, false, true));
    Store<float>(out, 20, 64);
""",
        CUBE,
    )


SCALED = {
    case[:2]: scaled(*case)
    for case in [
        ("fp8_e4m3fn_t", "fp8_e5m2_t", "MmadMx"),
        ("fp8_e5m2_t", "fp8_e4m3fn_t", "Mmad"),
        ("fp4x2_e2m1_t", "fp4x2_e1m2_t", "MmadMx"),
    ]
}


@pytest.mark.parametrize(("left", "right"), SCALED)
def test_each_mx_scale_covers_32_elements(left, right):
    random = np.random.default_rng(0)
    moderate = [np.flatnonzero(np.isin(abs(VALUES[name]), np.r_[:25] / 4)) for name in (left, right)]
    a, b = (
        random.choice(codes, shape).astype(np.uint8)
        for codes, shape in zip(moderate, [(20, 320), (320, 64)], strict=True)
    )
    scale_a, scale_b = (random.integers(126, 130, shape, np.uint8) for shape in [(20, 10), (64, 12)])
    pack = nibbles if "fp4" in left else np.asarray
    x, y = (
        half_of_l1(fractals(pack(codes)), [], [], fractals(scale, True, 2))
        for codes, scale in [(a, scale_a), (b, scale_b)]
    )
    factor_a, factor_b = (np.repeat(2.0 ** (scale - 127.0), 32, 1) for scale in (scale_a, scale_b[:, 2:]))
    expected = (VALUES[left][a] * factor_a) @ (VALUES[right][b] * factor_b.T)
    for option in (0, 2):
        assert_array_equal(result(SCALED[left, right](x, y, out=sums("float", 20, 64), option=option)), expected)
    assert only_error(SCALED[left, right](x, y, out=sums("float", 20, 64), option=1)).startswith("uninitialized")


divides = A2.add("""
    volatile uint32_t narrow = option;
    volatile int64_t wide[40] = {};
    wide[39] = option;
    volatile auto unused = 7 % narrow + (int64_t(option) - 9) / wide[39];
    Fill(L1<int32_t>(), {1, 1, 0, 42});
    Drain();
    DataCopy(Gm<int32_t>(out), L1<int32_t>(), 8);
    Drain();
""", CUBE)  # fmt: skip


def test_a_core_carries_on_after_dividing_by_zero():
    outcome = divides(out=(8, np.int32), strict=False)
    assert {(finding.severity, finding.message[:29]) for finding in outcome.findings} == {
        ("warning", "an integer is divided by zero")
    }
    assert outcome.outputs["out"].tolist() == result(divides(out=(8, np.int32), option=2)).tolist() == [42] * 8

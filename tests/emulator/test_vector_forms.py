"""Older names of vector and scalar instructions, the registers that keep their results, and atomic stores."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from catgen.hardware.arch import ATLAS_A2
from emulator.device import Kernels, result

PRELUDE = """
#define A At<float>(0)
#define B At<float>(1024)
#define C At<float>(2048)
"""
kernels = Kernels(ATLAS_A2, PRELUDE)
RNG = np.random.default_rng(5)
X, Y = (RNG.permutation(128).astype(np.float32) - 60 for _ in range(2))


def on_vectors(body):
    """The body finds x in A, y in B and -1 in C, 128 floats each. C is the result."""
    kernel = kernels.add(f"""
    DataCopy(A, Gm<float>(x), 128);
    DataCopy(B, Gm<float>(y), 128);
    Duplicate(C, -1.0f, 128);
    Drain();
    {body}
    Drain();
    DataCopy(Gm<float>(out), C, 128);
    Drain();
""")
    return lambda x=X, y=Y, option=0: result(kernel(x, y, out=(128, np.float32), option=option))


def on_scalars(source, target, *expressions):
    """Gives the value of each expression of `v`, which is the one element of x."""
    stores = "".join(f"At<{target}>(0).SetValue({index}, {text});" for index, text in enumerate(expressions))
    kernel = kernels.add(f"""
    const {source} v = Gm<{source}>(x).GetValue(0);
    {stores}
    Drain();
    const DataCopyExtParams all(1, {len(expressions)} * sizeof({target}), 0, 0, 0);
    DataCopyPad(Gm<{target}>(out), At<{target}>(0), all);
    Drain();
""")
    return lambda value, dtype: result(kernel(np.array([value]), out=(len(expressions), dtype))).tolist()


def then_untouched(values):
    return np.pad(np.ravel(values), (0, 128 - np.size(values)), constant_values=-1)


block_reduce = on_vectors("option ? BlockReduceMax(C, A, 2, 61, 1, 1, 8) : BlockReduceSum(C, A, 2, 61, 1, 1, 8);")


@pytest.mark.parametrize(("option", "reduce"), [(0, np.nansum), (1, np.nanmax)])
def test_block_reductions_take_the_repeats_before_the_mask(option, reduce):
    masked = np.where(np.arange(128) % 64 < 61, X, np.nan)
    assert_array_equal(block_reduce(option=option), then_untouched(reduce(masked.reshape(16, 8), axis=1)))


into_its_source = on_vectors("""
    BlockReduceSum(A[8], A, 1, option, 1, 1, 8);
    Drain();
    DataCopy(C, A[8], 8);
""")


@pytest.mark.parametrize("mask", [61, 64])
def test_a_reduction_reads_its_whole_repeat_before_it_stores(mask):
    masked = np.where(np.arange(64) < mask, X[:64], 0)
    assert_array_equal(into_its_source(option=mask), then_untouched(masked.reshape(8, 8).sum(1)))


whole_repeats = on_vectors("""
    if (option == 2) { // the second repeat's fourth block is undefined
        DataCopy(A[88], At<float>(8192), 8);
        Drain();
    }
    option ? BlockReduceMax(C, A, 2, 64, 3, 1, 8) : BlockReduceSum(C, A, 2, 64, 3, 1, 8);
    Drain();
    if (option == 2) {
        C.SetValue(27, 5.0f);
    }
""")


@pytest.mark.parametrize(("option", "reduce"), [(0, np.sum), (1, np.max), (2, np.max)])
def test_block_reductions_of_whole_repeats_leave_gaps_and_spoil_only_their_own_result(option, reduce):
    wanted = np.full(128, -1, np.float32)
    wanted[:8], wanted[24:32] = reduce(X.reshape(2, 8, 8), axis=2)
    wanted[27] = 5 if option == 2 else wanted[27]
    assert_array_equal(whole_repeats(option=option), wanted)


replaces_a_later_block = on_vectors("""
    DataCopy(A, At<float>(8192), 8);
    Drain();
    BlockReduceSum(A[8], A, 1, 64, 1, 1, 8);
    Drain();
    A.SetValue(8, 0.0f);
    Drain();
    DataCopy(C, A[8], 8);
""")


def test_an_undefined_sum_does_not_spoil_the_block_that_it_replaces():
    assert_array_equal(replaces_a_later_block(), then_untouched([0, *X[8:64].reshape(7, 8).sum(1)]))


spoiled_block = kernels.add("""
    DataCopy(A, Gm<float>(x), 56);
    Drain();
    BlockReduceSum(C, A, 1, 64, 1, 1, 8);
    Drain();
    DataCopy(Gm<float>(out), C, 8);
    Drain();
""")


def test_the_sum_of_an_undefined_block_is_undefined():
    (finding,) = spoiled_block(X, out=(8, np.float32)).findings
    assert "gets 4 bytes that come from undefined data, the first at bytes [28, 32)" in finding.message


whole_minimum = on_vectors("WholeReduceMin(C, A, 50, 2, 1, 1, 8, ReduceOrder(option));")


@pytest.mark.parametrize(
    ("option", "columns"), [(0, [0, 1]), (1, [1, 0]), (2, [0]), (3, [1])], ids=["both", "swapped", "value", "index"]
)
def test_whole_reduce_min_gives_value_and_index_in_the_order_asked(option, columns):
    rows = X.reshape(2, 64)[:, :50]
    pairs = np.stack([rows.min(axis=1), rows.argmin(axis=1).astype(np.uint32).view(np.float32)], axis=1)
    assert_array_equal(whole_minimum(option=option), then_untouched(pairs[:, columns]))


compare_scalar = on_vectors("""
    CompareScalar(At<uint8_t>(2048), A, 7.0f, CMPMODE(option), 128);
    CompareScalar(At<uint8_t>(2080), B, 7.0f, CMPMODE(option), uint64_t(64), 2, UnaryRepeatParams(1, 1, 8, 8));
""")


@pytest.mark.parametrize(
    ("option", "compare"),
    list(enumerate([np.less, np.greater, np.equal, np.less_equal, np.greater_equal, np.not_equal])),
)
def test_compare_scalar_packs_a_bit_for_each_element(option, compare):
    bits = np.unpackbits(compare_scalar(option=option).view(np.uint8), bitorder="little")
    assert_array_equal(bits[:128], compare(X, 7))
    assert_array_equal(bits[256:384], compare(Y, 7))


fused = on_vectors("Adds(C, A, 3.0f, 100); Drain(); FusedMulAddRelu(C, B, A, 100);")


def test_fused_mul_add_relu_multiplies_the_destination_by_the_first_source():
    assert_array_equal(fused(), then_untouched(np.maximum((X + 3) * Y + X, 0)[:100]))


accumulated = on_vectors("ReduceSum(B, A, At<float>(4096), 100); Drain(); C.SetValue(0, GetAccVal<float>());")


def test_get_acc_val_gives_the_last_sum():
    assert_array_equal(accumulated(), then_untouched(X[:100].sum()))


extreme = on_vectors("""
    option ? WholeReduceMax(B, A, 64, 2, 1, 1, 8) : WholeReduceMin(B, A, 64, 2, 1, 1, 8);
    Drain();
    float found[4];
    GetReduceRepeatMaxMinSpr(found[0], found[1]);
    GetReduceMaxMinCount(found[2], found[3]);
    for (int i = 0; i < 4; ++i) C.SetValue(i, found[i]);
""")


@pytest.mark.parametrize("x", [X, X[::-1]], ids=["forwards", "backwards"])
@pytest.mark.parametrize(("option", "find"), [(0, np.argmin), (1, np.argmax)])
def test_the_kept_extreme_and_its_index_span_all_repeats(option, find, x):
    found = extreme(x, option=option)[:4]
    assert found[::2].tolist() == [x[find(x)]] * 2
    assert found.view(np.uint32)[1::2].tolist() == [find(x)] * 2


merge = on_vectors("""
    const uint16_t lengths[4] = {16, 16, 16, 16};
    MrgSort(At<float>(4096), MrgSortSrcList<float>(A, A[32], A[64], A[96]), MrgSort4Info(lengths, true, 15, 1));
    Drain();
    uint16_t taken[4];
    GetMrgSortResult(taken[0], taken[1], taken[2], taken[3]);
    for (int i = 0; i < 4; ++i) C.SetValue(i, float(int32_t(taken[i])));
""")


def test_a_merge_that_stops_at_an_empty_list_tells_what_it_took_from_each():
    scores = np.float32([[0.1], [3.2], [9.3], [5.4]]) - np.arange(16, dtype=np.float32)
    records = np.stack([scores, np.zeros_like(scores)], axis=-1)
    assert_array_equal(merge(records), then_untouched((scores >= scores[:, -1].max()).sum(axis=1)))


reset_mask = on_vectors("""
    SetVectorMask<float>(5);
    Adds<float, false>(C, A, 1.0f, MASK_PLACEHOLDER, 1, UnaryRepeatParams(1, 1, 8, 8));
    ResetMask();
    Duplicate<half, false>(At<half>(2304), half(2), MASK_PLACEHOLDER, 1, 1, 8);
""")


def test_reset_mask_turns_on_all_128_lanes():
    got = reset_mask()
    assert_array_equal(got[:64], then_untouched(X[:5] + 1)[:64])
    assert_array_equal(got[64:].view(np.float16), np.full(128, 2))


atomic_minimum = kernels.add("""
    DataCopy(A, Gm<float>(x), 128);
    DataCopy(B, Gm<float>(y), 128);
    Drain();
    DataCopy(Gm<float>(out), A, 128);
    Drain();
    SetAtomicMin<float>();
    if (option) {
        SetAtomicType<int32_t>();
        DataCopy(Gm<int32_t>(out), At<int32_t>(1024), 128);
    } else {
        DataCopy(Gm<float>(out), B, 128);
    }
    DisableDmaAtomic();
    Drain();
""")


@pytest.mark.parametrize(("option", "dtype"), [(0, np.float32), (1, np.int32)])
def test_an_atomic_minimum_compares_in_the_type_set_last(option, dtype):
    x, y = X.view(dtype), Y.view(dtype)  # two negative floats are in the opposite order as integers
    assert_array_equal(result(atomic_minimum(x, y, out=(128, dtype), option=option)), np.minimum(x, y))


count_bits = on_scalars(
    "uint64_t",
    "int64_t",
    "ScalarCountLeadingZero(v)",
    *(f"{name}<{bit}>(v)" for name in ("ScalarGetCountOfValue", "ScalarGetSFFValue") for bit in "01"),
)


@pytest.mark.parametrize("value", [0, 0x17, 0x1000000000000100, 1 << 63, (1 << 64) - 1], ids=hex)
def test_bits_are_counted_and_found(value):
    digits = f"{value:064b}"[::-1]
    expected = [64 - value.bit_length(), digits.count("0"), digits.count("1"), digits.find("0"), digits.find("1")]
    assert count_bits(np.uint64(value), np.int64) == expected


to_integers = on_scalars(
    "float",
    "int32_t",
    *(f"ScalarCast<float, int32_t, RoundMode::CAST_{mode}>(v)" for mode in ("RINT", "ROUND", "FLOOR", "CEIL")),
)
to_odd_half = on_scalars("float", "half", "ScalarCast<float, half, RoundMode::CAST_ODD>(v)")
to_bfloat16 = on_scalars("float", "bfloat16_t", "ToBfloat16(v)")
to_float = on_scalars("bfloat16_t", "float", "ToFloat(v)")


@pytest.mark.parametrize(
    ("value", "expected"),
    [(2.5, [2, 3, 2, 3]), (-2.5, [-2, -3, -3, -2]), (3.5, [4, 4, 3, 4]), (1.25, [1, 1, 1, 2])],
)
def test_scalar_cast_rounds_to_an_integer_in_each_mode(value, expected):
    assert to_integers(np.float32(value), np.int32) == expected


@pytest.mark.parametrize(("steps", "rounded"), [(0.25, 1), (1.75, 1), (2, 2), (2.25, 3)])
def test_scalar_cast_makes_an_inexact_half_odd(steps, rounded):
    assert to_odd_half(np.float32(1 + steps / 1024), np.float16) == [1 + rounded / 1024]


@pytest.mark.parametrize(
    ("wide", "narrow"), [(0x3F808000, 0x3F80), (0x3F818000, 0x3F82), (0xBF808001, 0xBF81), (0x7F800000, 0x7F80)]
)
def test_bfloat16_scalars_round_to_even_and_widen_exactly(wide, narrow):
    assert to_bfloat16(np.uint32(wide), np.uint16) == [narrow]
    assert to_float(np.uint16(narrow), np.uint32) == [narrow << 16]


# The fourth block of A is never filled. y has the mask, the repeats, the sources' block strides and all repeat strides.
strided = kernels.add("""
    auto p = Gm<int32_t>(y);
    auto a = At<float>(0), b = At<float>(4096), c = At<float>(8192);
    DataCopy(a, Gm<float>(x), 24);
    DataCopy(a[32], Gm<float>(x)[32], 3072 - 32);
    Drain();
    Sub(c, a, option ? c : b, uint64_t(p.GetValue(0)), p.GetValue(1),
        BinaryRepeatParams(1, p.GetValue(2), p.GetValue(3), p.GetValue(4), p.GetValue(5), p.GetValue(6)));
    Drain();
    DataCopy(Gm<float>(out), c, 1024);
    Drain();
""")


@pytest.mark.parametrize("seed", range(40))
def test_strides_place_each_value_and_each_undefined_mark(seed):
    rng, in_place = np.random.default_rng(seed), seed % 4 == 0
    x = rng.integers(-99, 99, 3072).astype(np.float32)
    mask, repeats = rng.choice([5, 24, 41, 64]), rng.integers(1, 7)
    blocks, steps = rng.integers(0, 3, 2), rng.choice([0, 8, 11], 3)
    if in_place:
        blocks[1], steps[2] = 1, steps[0]
    a, b, c = x.copy().reshape(3, -1)
    a[24:32] = np.nan
    lanes = np.arange(mask)
    for repeat in range(repeats):
        to, first, second = (
            8 * (repeat * step + lanes // 8 * block) + lanes % 8
            for step, block in zip(steps, [1, *blocks], strict=True)
        )
        c[to] = a[first] - (c if in_place else b)[second]
    outcome = strided(x, np.int32([mask, repeats, *blocks, *steps]), out=(1024, np.float32), option=in_place)
    assert_array_equal(outcome.outputs["out"], c)
    expected = [f"gets {4 * np.isnan(c).sum()} bytes that come from undefined"] * int(np.isnan(c).any())
    assert len(outcome.findings) == len(expected)
    assert all(text in str(finding) for text, finding in zip(expected, outcome.findings, strict=True))

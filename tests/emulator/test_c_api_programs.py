"""The C API's on-chip arrays, copies, products, atomics and flags, in small programs."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from catgen.base.errors import CompileError, KernelError
from emulator.c_api_helpers import build
from emulator.cube_helpers import exact, integers

BOTH = """
__global__ __vector__ void overrun(__gm__ float* x) {
    __ubuf__ float a[8], b[8];
    asc_copy_gm2ub_sync(a, x, 64);
}
__global__ __vector__ void unordered(__gm__ float* x) {
    __ubuf__ float a[8];
    asc_copy_gm2ub(a, x, 32);
    asc_copy_ub2gm_sync(x + 8, a, 32);
}
__global__ __vector__ void crowded(__gm__ float* x) {
    __ubuf__ float a[32768];
    __ubuf__ float b[32768];
}
__aicore__ inline __ubuf__ float* Kept() {
    __ubuf__ float kept[8];
    return kept;
}
__global__ __vector__ void summed(__gm__ float* x) {
    asc_copy_gm2ub(Kept(), x + 8 * (1 + asc_get_block_idx()), 32);
    asc_sync_mte2(0);
    asc_set_atomic_add_float();
    asc_copy_ub2gm_sync(x, Kept(), 32);
    asc_set_atomic_none();
}
__global__ __cube__ void product(__gm__ half* a, __gm__ half* b, __gm__ float* bias, __gm__ half* c) {
    __cbuf__ half a1[32 * 48], b1[48 * 16];
    __cbuf__ float bias1[16];
    __ca__ half a2[32 * 48];
    __cb__ half b2[48 * 16];
    __cc__ float sums[32 * 16];
    TO_L1
    asc_sync_notify(PIPE_MTE2, PIPE_MTE1, EVENT_ID0);
    asc_sync_wait(PIPE_MTE2, PIPE_MTE1, EVENT_ID0);
    asc_copy_l12bt_sync(0, bias1, 64);
    TO_L0
    asc_mmad_sync(sums, a2, b2, 32, 48, 16, 0, false, true, false);
    TO_GM
}
"""
A2 = {
    "TO_L1": """asc_copy_gm2l1_nd2nz(a1, a, 1, 32, 48, 0, 48, 32, 1, 0); asc_copy_gm2l1(bias1, bias, 64);
        asc_copy_gm2l1(b1, b, 0, 3, 1, 0);""",
    "TO_L0": """asc_copy_l12l0a(a2, a1, 0, 3, 2, 0); asc_copy_l12l0a(a2 + 768, a1, 1, 3, 2, 0);
        asc_copy_l12l0b_trans_sync(b2, b1, 0, 3, 1, 0, false, 0);""",
    "TO_GM": """asc_set_l0c_copy_params(1, 0, 0);
    asc_copy_l0c2gm_sync(c, sums, 16, 32, 16, 32, 0, F322F16, 1, false, true); }
__global__ __vector__ void padded(__gm__ float* x, __gm__ float* y) {
    __ubuf__ float* rows = (__ubuf__ float*)asc_get_phy_buf_addr(64);
    asc_set_copy_pad_val(-1.0f);
    asc_copy_gm2ub_align(rows, x, 2, 20, 1, 2, 8, 0);
    asc_sync();
    asc_copy_ub2gm_align(y, rows, 2, 32, 0, 0, 0, 0);
    asc_sync();""",
}
A5 = {
    "TO_L1": """asc_set_gm2l1_nz_para(32UL << 32 | 1 << 16 | 1); asc_copy_gm2l1_nd2nz(a1, a, 96, 0, 32, 48, 0, false);
        asc_copy_gm2l1(b1, b, 3, 16, 0, 16, 16); asc_copy_gm2l1_align(bias1, bias, 1, 64, 0, 0, false, 0, 0, 0);""",
    "TO_L0": "asc_copy_l12l0a(a2, a1, 0, 0, 2, 3, 2, 2); asc_copy_l12l0b_transpose_sync(b2, b1, 0, 0, 3, 1, 3, 1);",
    "TO_GM": """asc_set_l0c2gm_nz2nd(1, 0, 0);
    asc_copy_l0c2gm_sync(c, sums, 16, 32, 16, 32, 0, 0, 0, F322F16, 1, false, true,
                         0, 0, false, 0, false, false, false, false); }
__global__ __vector__ void padded(__gm__ float* x, __gm__ float* y) {
    __ubuf__ float rows[16];
    asc_set_copy_pad_val(-1.0f);
    asc_lock(PIPE_MTE2, 1);
    asc_copy_gm2ub_align(rows, x, 2, 20, 1, 2, true, asc_load_l2_cache_mode::NOTALLOC_KEEP, 28, 32);
    asc_unlock(PIPE_MTE2, 1);
    asc_lock(PIPE_MTE3, 1);
    asc_copy_ub2gm(y, rows, 2, 32, 32, 32);
    asc_unlock(PIPE_MTE3, 1);
    asc_sync();
}
__global__ __mix__(1, 2) void turned(__gm__ float* x, __gm__ float* y) {
    __ubuf__ float there[16], back[16];
    __cbuf__ float shared[16];
    if (asc_get_sub_block_id() == 1) {
        asc_sync_block_arrive(PIPE_MTE3, 0);
    } else if ASC_IS_AIV {
        asc_set_ndim_loop0_stride(1, 4);
        asc_set_ndim_loop1_stride(4, 1);
        asc_ndim_copy_gm2ub(there, x, 4, 4, 1, 1, 1, 0, 0, true, 0);
        asc_sync();
        asc_copy_ub2l1(shared, there, 64);
        asc_sync_block_arrive(PIPE_MTE3, 0);
        asc_sync_intra_wait(PIPE_MTE3, 1);
        asc_copy_ub2gm_sync(y, back, 64);
    } else {
        asc_sync_block_wait(PIPE_MTE1, 0);
        asc_copy_l12ub(back, shared, 0, 1, 2, 0, 0);
        asc_sync_intra_arrive(PIPE_MTE1, 1);
    }
}
__global__ __vector__ void atomics(__gm__ uint32_t* x) {
    asc_atomic_add(x, 3); asc_atomic_sub(x + 1, 3); asc_atomic_max(x + 2, 9); asc_atomic_min(x + 3, 3);
    asc_atomic_exch(x + 4, 1); asc_atomic_cas(x + 5, 6, 2); asc_atomic_and(x + 6, 3); asc_atomic_or(x + 7, 3);
    asc_atomic_xor(x + 8, 3); asc_atomic_inc(x + 9, 6); asc_atomic_dec(x + 10, 9); asc_store_dev(x + 11, 4);""",
}
SOURCES = {"atlas_a2": A2, "ascend950": A5}


@pytest.fixture(scope="module")
def modules():
    built = {}
    for arch, parts in SOURCES.items():
        text = BOTH
        for word, part in parts.items():
            text = text.replace(word, part)
        built[arch] = build(arch, text)
    return {arch: module for arch, (module, _) in built.items()}


@pytest.fixture(params=SOURCES)
def module(modules, request):
    return modules[request.param]


@pytest.mark.parametrize(
    ("kernel", "kind"), [("overrun", "out_of_bounds"), ("unordered", "race"), ("crowded", "capacity")]
)
def test_the_checker_knows_the_arrays(module, kernel, kind):
    with pytest.raises(KernelError, match=kind):
        module[kernel][1](np.ones(16, np.float32))


def test_a_declaration_keeps_its_place_and_cores_sum_atomically(module):
    x = integers(0, (3, 8), np.float32)
    total = x.sum(0)
    module.summed[2](x)
    assert_array_equal(x[0], total)


def test_a_product_with_a_bias_and_relu(module):
    a, b, bias = integers(1, (32, 48), np.float16), integers(2, (48, 16), np.float16), integers(3, 16, np.float32)
    c = np.zeros((32, 16), np.float16)
    module.product[1](a, b, bias, c)
    assert_array_equal(c, (exact(a, b) + bias).clip(0))


def test_rows_are_padded(module):
    x, y = integers(4, (2, 7), np.float32), np.zeros((2, 8), np.float32)
    module.padded[1](x, y)
    assert_array_equal(y, np.pad(x[:, :5], [(0, 0), (1, 2)], constant_values=-1))


def test_two_cores_agree_on_where_an_array_is(modules):
    x, y = integers(5, (4, 4), np.float32), np.zeros((4, 4), np.float32)
    modules["ascend950"].turned[1](x, y)
    assert_array_equal(y, x.T)


def test_scalar_atomics(modules):
    x = np.full(12, 6, np.uint32)
    modules["ascend950"].atomics[1](x)
    assert x.tolist() == [9, 3, 9, 3, 1, 2, 2, 7, 5, 0, 5, 4]


@pytest.mark.parametrize(
    ("arch", "call", "message"),
    [
        ("ascend950", "asc_add(x, x, x, 8)", "no matching function"),
        ("atlas_a2", "asc_and(x, x, x, 8)", "asc_and does not support"),
        ("atlas_a2", "asc_copy_gm2ub(x, x, 32)", "__gm__"),
    ],
)
def test_what_the_chip_lacks_does_not_compile(arch, call, message):
    with pytest.raises(CompileError, match=message):
        build(arch, f"__global__ __vector__ void wrong() {{ __ubuf__ float x[8]; {call}; }}")

"""The C API's vector instructions: on UB for the A2, and on registers for the 950."""

import operator

import numpy as np
import pytest

from emulator.c_api_helpers import ROUNDINGS, TYPES, Calls, rounded
from emulator.cube_helpers import integers

X, Y = (integers(seed, 64, np.float32, 40) / 4 + np.float32(0.125) for seed in (0, 1))
Y[::5] = X[::5]
P = np.abs(X)
I, J = integers(2, 64, np.int32, 999), integers(3, 64, np.int32, 999)  # noqa: E741
U, V = (integers(seed, 128, np.int16, 999).view(np.uint16) for seed in (4, 5))
W, Z = I.view(np.uint32), J.view(np.uint32)
COMPARISONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
BINARY = {"add": X + Y, "sub": X - Y, "mul": X * Y, "div": X / Y, "max": np.maximum(X, Y), "min": np.minimum(X, Y)}
WITH_TWO = {"add_scalar": X + 2, "mul_scalar": X * 2, "max_scalar": X.clip(2), "min_scalar": X.clip(None, 2)}
WITH_TWO |= {"leakyrelu": np.where(X < 0, 2 * X, X), "axpy": 2 * X + Y}
UNARY = {"abs": (X, P), "relu": (X, X.clip(0)), "exp": (X, np.exp(X)), "sqrt": (P, np.sqrt(P))}


def sources(to, source):
    """Values that both types hold, and that need rounding where the conversion can."""
    values = integers(6, 256, np.float64, 400) / 4
    if np.issubdtype(source, np.integer):
        loses = not np.issubdtype(to, np.integer) and np.dtype(source).itemsize >= np.dtype(to).itemsize
        values = values * 4 * (79 if source == np.int16 else 300_001) if loses else np.trunc(values)
    elif not np.issubdtype(to, np.integer):
        values = (values + 101) * 1.0371
    unsigned = np.issubdtype(to, np.unsignedinteger) or np.issubdtype(source, np.unsignedinteger)
    return (np.abs(values) if unsigned else values).astype(source)


def conversions(table):
    """From lines of a source's word and those of its results, each with `~` if its name has a rounding."""
    spelt = {name.removesuffix("_t").removeprefix("fp8_").removesuffix("fn"): name for name in TYPES}
    for source, *results in map(str.split, table.strip().split("\n")):
        for result in results:
            to = result.rstrip("~")
            for suffix in ("_rn",) if to[0] == "e" else ROUNDINGS if result != to else ("",):
                yield f"{source}2{to}{suffix}", spelt[to], spelt[source], suffix


def bits(truths):
    return np.packbits(truths, bitorder="little")


ub = Calls("atlas_a2")
for name, (a, expected) in (UNARY | {"log": (P, np.log(P)), "rcp": (X, 1 / X), "rsqrt": (P, P**-0.5)}).items():
    ub.add(name, f"asc_{name}_sync(out, a, 64);", a, Y, expected, 4e-3 if name[0] == "r" else 1e-6)
FUSED = {"add_relu": (X + Y).clip(0), "sub_relu": (X - Y).clip(0), "fma": X * Y + Y, "mul_add": X * Y + Y}
for name, expected in (BINARY | FUSED | {"mul_add_relu": (X * Y + Y).clip(0)}).items():
    ub.add(name, f"asc_{name}(out, a, b, 64);", X, Y, expected)
for name, expected in (WITH_TWO | {"sub_scalar": X - 2}).items():
    ub.add(name, f"asc_{name}(out, a, 2, 64);", X, Y, expected)
for name, expected in {"shiftleft": I << 2, "shiftright": I >> 2, "shiftright_round": I + 2 >> 2}.items():
    ub.add(name, f"asc_{name}(out, a, 2, 64);", I, J, expected)
for name, compare in COMPARISONS.items():
    ub.add(name, f"asc_{name}(out, a, b, 1, 1, 1, 1, 8, 8, 8);", X, Y, bits(compare(X, Y)))
    ub.add(f"{name}_scalar", f"asc_{name}_scalar(out, a, {X[0]}f, 1, 1, 1, 8, 8);", X, Y, bits(compare(X, X[0])))
for name, groups in {"pair_reduce_sum": 32, "datablock_reduce_sum": 8, "repeat_reduce_sum": 1}.items():
    ub.add(name, f"asc_{name}(out, a, 64);", X, Y, X.reshape(groups, -1).sum(1))
for name, extreme, place in (("max", np.max, np.argmax), ("min", np.min, np.argmin)):
    ub.add(f"datablock_{name}", f"asc_datablock_reduce_{name}(out, a, 64);", X, Y, extreme(X.reshape(8, 8), 1))
    value, index = extreme(X), np.uint32(place(X)).view(np.float32)
    orders = {"value_index": [value, index], "index_value": [index, value], "only_value": value, "only_index": index}
    for order, expected in orders.items():
        ub.add(f"{name}_{order}", f"asc_repeat_reduce_{name}_{order}(out, a, 64);", X, Y, expected)
    code = f"asc_repeat_reduce_{name}_only_value_sync(b, a, 64); float v; uint32_t i; asc_get_reduce_{name}_cnt(v, i);"
    ub.add(f"get_{name}", code + "out[0] = v; out[1] = int(i);", X, Y, np.float32([value, place(X)]))
for name, to, source, suffix in conversions("""
    float bfloat16~ half half~ int16~ int32~ int64~
    half float int8 int8~ uint8 uint8~ int16~ int32~
    bfloat16 float int32~
    int8 half
    uint8 half
    int16 half half~ float
    int32 float float~ int16 int64
    int64 float~ int32
"""):
    a = sources(TYPES[to], TYPES[source])[:64]
    ub.add(name, f"asc_{name}(out, a, 64);", a, Y, rounded(a, TYPES[to], suffix))
HALVES = np.float16(integers(7, 128, np.int8))
SORTED = np.argsort(-X[:32], kind="stable")
for name, row in {
    "not": ("asc_not(out, a, 128);", U, V, ~U),
    "and": ("asc_and(out, a, b, 128);", U, V, U & V),
    "or": ("asc_or(out, a, b, 128);", U, V, U | V),
    "copy": ("asc_copy(out, a, 100);", U, V, np.r_[U[:100], V[100:]]),
    "duplicate": ("asc_duplicate(out, 3, 9);", X, Y, np.r_[np.full(9, 3, np.float32), Y[9:]]),
    "float2float": ("asc_float2float_rd(out, a, 64);", X, Y, np.floor(X)),
    "int4": (
        "asc_half2int4_sync((__ubuf__ int4b_t*)b, a, 128); asc_int42half(out, (__ubuf__ int4b_t*)b, 128);",
        HALVES,
        V,
        HALVES,
    ),
    "mul_cast": ("asc_mul_cast_half2int8(out, a, b, 128);", HALVES, HALVES, np.int8(HALVES**2)),
    "deq": ("asc_set_deq_scale(half(0.5f)); asc_deq_int322half(out, a, 64);", I, J, np.float16(I / 2)),
    "strides": (
        "asc_set_vector_mask(0, 0xffff); asc_add(out, a, b, 2, 1, 2, 0, 2, 1, 0);",
        X,
        Y,
        X.reshape(8, 8)[[0, 2, 1, 3]] + Y[:8],
    ),
    "a count stays in the mask": (
        "asc_abs_sync(a, a, 5); asc_abs(out, a, 1, 1, 1, 8, 8);",
        X,
        Y,
        np.float32([P[0], Y[1], P[2], Y[3]]),
    ),
    "select": ("asc_lt_sync(a, b, 1, 1, 1, 1, 8, 8, 8); asc_select(out, a, b, 64);", X, Y, np.minimum(X, Y)),
    "cmp_mask": ("asc_set_cmp_mask(a); asc_sync(); asc_get_cmp_mask(out);", U, V, U[:8]),
    "transpose": ("asc_transpose(out, a);", np.r_[U, V], V, np.r_[U, V].reshape(16, 16).T),
    "brcb": ("asc_brcb(out, a, 1, 8, 1);", W, Z, W[:8].repeat(8)),
    "gather": ("asc_gather(out, a, b, 64);", X, Z % 64 * 4, X[Z % 64]),
    "gather_datablock": ("asc_gather_datablock(out, a, b, 8, 1, 1);", W, Z % 8 * 32, W.reshape(8, 8)[Z[:8] % 8]),
    "reduce": (
        "asc_reduce(out + 8, a, b, 1, 1, 2, 8, 0); asc_sync(); out[0] = asc_get_rsvd_count();",
        W,
        Z,
        np.r_[np.uint32(32), Z[1:8], W[1::2]],
    ),
    "bitsort": (
        "asc_bitsort(out, a, b, 1);",
        X,
        np.arange(32, dtype=np.uint32),
        np.c_[X[SORTED], np.uint32(SORTED).view(np.float32)],
    ),
    "mrgsort4": (
        "__ubuf__ float* lists[4] = {a, b}; asc_mrgsort4(out, lists, 1, 2, 2, 0, 0, false, 3);",
        np.float32([9, 0, 3, 1]),
        np.float32([5, 2, 1, 3]),
        np.float32([9, 0, 5, 2, 3, 1, 1, 3]),
    ),
    "copy_ub2ub": ("asc_copy_ub2ub(out, a, 2, 1, 1, 0);", X, Y, X.reshape(8, 8)[[0, 2]]),
    "scalars": (
        """int64_t all[] = {asc_sflbits(5), asc_clz(5), asc_ffz(5), asc_ffs(4), asc_popc(5), asc_zero_bits_cnt(5),
            int64_t(asc_set_nthbit(5, 1)), int64_t(asc_clear_nthbit(5, 0)), asc_float2int32_rn(2.5f),
            asc_float2int32_rna(2.5f), asc_float2int32_rd(-0.5f), asc_float2int32_ru(0.5f), asc_get_block_num(),
            asc_get_block_idx(), asc_get_sub_block_num(), asc_get_sub_block_id()};
        for (int i = 0; i < 16; ++i) out[i] = all[i];""",
        X,
        Y,
        np.int64([60, 61, 1, 2, 2, 62, 7, 4, 2, 3, -1, 1, 1, 0, 1, 0]),
    ),
}.items():
    ub.add(name, *row)


@pytest.fixture(scope="module")
def in_ub():
    return ub.run()


@pytest.mark.parametrize("name", ub.rows)
def test_on_ub(name, in_ub):
    ub.check(name, in_ub)


registers = Calls("ascend950", "__simd_vf__")


def on_registers(name, code, a, b, expected, tolerance=0, stores=True):
    """The code sees `x` and `y` from the arrays, a result `z` that starts as `out`, and masks `all`, `m` and `n`."""
    names = {dtype: kind for kind, dtype in TYPES.items()}
    text = "vector_bool all = asc_create_mask_b8(PAT_ALL), m, n;"
    for register, pointer, array in zip("xyz", ("a", "b", "out"), (a, b, expected), strict=True):
        text += f"vector_{names[np.asarray(array).dtype.type]} {register}; asc_loadalign({register}, {pointer});"
    text += f"asc_mem_bar(VLD_VST); {code}" + "asc_storealign((__ubuf__ uint8_t*)out, vector_uint8_t(z), all);" * stores
    registers.add(name, text, a, b, expected, tolerance)


WHOLE = {"rint": "_rn", "floor": "_rd", "ceil": "_ru", "round": "_rna", "trunc": "_rz"}
MORE = {"neg": (X, -X), "ln": (P, np.log(P)), "not": (U, ~U), "duplicate": (X, X[:1].repeat(64)), "copy": (X, X)}
MORE |= {name: (X * 4, ROUNDINGS[suffix](X * 4)) for name, suffix in WHOLE.items()}
MORE |= {"pair_reduce_sum": (X, X[::2] + X[1::2])}
for name, total in {"sum": np.sum, "max": np.max, "min": np.min}.items():
    MORE |= {f"reduce_{name}": (X, total(X)), f"reduce_{name}_datablock": (I, np.int32(total(I.reshape(8, 8), 1)))}
for name, (a, expected) in (UNARY | MORE).items():
    on_registers(name, f"asc_{name}(z, x, all);", a, Y, expected, 1e-6)
FUSED = {"prelu": np.where(X < 0, X * Y, X), "abs_sub": abs(X - Y), "exp_sub": np.exp(X - Y), "madd": Y * X + Y}
for name, expected in (BINARY | FUSED).items():
    on_registers(name, f"asc_{name}(z, x, y, all);", X, Y, expected, 1e-6)
for name, expected in WITH_TWO.items():
    on_registers(name, f"asc_{name}(z, x, 2, all);", X, Y, expected)
for name, shift in {"shiftleft": operator.lshift, "shiftright": operator.rshift}.items():
    on_registers(name, f"asc_{name}(z, x, y, all);", I, J % 5, shift(I, J % 5))
    on_registers(f"{name}_scalar", f"asc_{name}_scalar(z, x, 3, all);", I, J, shift(I, 3))
PICK = "asc_select(z, x, y, m);"
for name, combine in {"and": operator.and_, "or": operator.or_, "xor": operator.xor}.items():
    on_registers(name, f"asc_{name}(z, x, y, all);", U, V, combine(U, V))
    code = f"asc_lt(m, x, y, all); asc_lt_scalar(n, x, 0, all); asc_{name}(m, m, n, all); asc_not(m, m, all);"
    on_registers(f"{name} of masks", code + PICK, X, Y, np.where(combine(X < Y, X < 0), Y, X))
for name, compare in COMPARISONS.items():
    on_registers(name, f"asc_{name}(m, x, y, all); asc_neg(y, y, all);" + PICK, X, Y, np.where(compare(X, Y), X, -Y))
    code = f"asc_{name}_scalar(m, x, {X[0]}f, all);"
    on_registers(f"{name}_scalar", code + PICK, X, P + 99, np.where(compare(X, X[0]), X, P + 99))
for name, to, source, suffix in conversions("""
    float half~ bfloat16~ int16~ int32~ int64~ e4m3~ e5m2~
    half float bfloat16~ int8~ uint8~ int16~ int32~
    bfloat16 float half~ int32~
    e4m3 float
    e5m2 float
    int8 half int16 int32
    uint8 half uint16 uint32
    int16 half~ float uint8 int32 uint32
    uint16 uint8 uint32
    int32 float~ uint8 int16 uint16 int64
    uint32 uint8 int16 uint16
    int64 float~ int32
"""):
    to, source = np.dtype(TYPES[to]), np.dtype(TYPES[source])
    a = sources(to.type, source.type)[: 256 // source.itemsize]
    ratio = max(to.itemsize // source.itemsize, source.itemsize // to.itemsize)
    place = len(registers.rows) % ratio  # each in turn
    expected = np.zeros(256 // to.itemsize, to)
    if to.itemsize > source.itemsize:
        expected[:] = rounded(a[place::ratio], to.type, suffix)
    else:
        expected[place::ratio] = rounded(a, to.type, suffix)
    on_registers(name, f"asc_{name}{f'_v{place + 1}' * bool(place)}(z, x, all);", a, Y, expected)

BYTES = integers(8, 256, np.int16, 128).astype(np.uint8)
COUNTS = np.bincount(BYTES, minlength=256).astype(np.uint16)
WOVEN, XY = np.c_[X, Y].ravel(), np.r_[X, Y]
CARRIES = np.uint32(np.uint64(W) + Z >> np.uint64(32))
ZERO = np.zeros(128, np.uint16)
for name, row in {
    "saturates": ("asc_int322uint8_sat(z, x, all);", I, J, np.uint32(I.clip(0, 255)).view(np.uint8)),
    "int4": ("vector_int4x2_t s; asc_half2int4x2_rn(s, x, all); asc_int4x22half(z, s, all);", HALVES, V, HALVES),
    "hif8": ("vector_hifloat8_t s; asc_half2hif8_rna_v2(s, x, all); asc_hif82half_v2(z, s, all);", HALVES, V, HALVES),
    "muls": ("asc_muls_v2(z, x, 2, all);", X, Y, np.c_[ZERO[:64].view(np.float16), np.float16(2 * X)]),
    "exp_sub_v2": ("asc_exp_sub_v2(z, x, y, all);", HALVES, HALVES - 1, np.full(64, np.e, np.float32), 1e-6),
    "duplicate_scalar": ("asc_duplicate_scalar(z, 3, asc_create_mask_b32(PAT_M3));", X, Y, np.float32([3, 0, 0, 3])),
    "update_mask": (
        "uint32_t left = 67; asc_update_mask_b32(left); m = asc_update_mask_b32(left);" + PICK,
        X,
        Y,
        np.r_[X[:3], Y[3:]],
    ),
    "arange": ("asc_arange(z, 5);", I, J, np.arange(5, 69, dtype=np.int32)),
    "carry": ("asc_add(m, z, x, y, all); asc_addc(n, z, x, x, m, all);", W, Z, W + W + CARRIES),
    "mull": ("asc_mull(y, z, x, y, all);", W, Z, np.uint32(np.uint64(W) * Z >> np.uint64(32))),
    "frequency": ("asc_frequency_histogram_bin1(z, x, all);", BYTES, ZERO, COUNTS[128:]),
    "cumulative": ("asc_cumulative_histogram_bin0(z, x, all);", BYTES, ZERO, np.uint16(COUNTS.cumsum()[:128])),
    "squeeze": ("asc_lt(m, x, y, all); asc_squeeze(z, x, m);", X, Y, X[X < Y]),
    "unsqueeze": ("asc_lt(m, x, y, all); asc_unsqueeze(z, m);", I, J, np.int32(np.cumsum(I < J) - (I < J))),
    "intlv": ("asc_intlv(x, z, x, y);", X, Y, WOVEN[64:]),
    "deintlv": ("asc_deintlv(x, z, x, y);", X, Y, XY[1::2]),
    "intlv_b32": ("asc_intlv_b32(m, n, all, asc_create_mask_b32(PAT_ALLF));" + PICK, X, Y, np.c_[X[::2], Y[1::2]]),
    "pack": ("asc_pack_to_high(z, x);", W, Z, np.r_[ZERO[:64], np.uint16(W)]),
    "unpack": ("asc_unpack_upper(z, x);", U, V, np.uint32(U[64:])),
    "gather": ("asc_gather(z, a, y, all);", X, Z % 64, X[Z % 64]),
    "gather lanes": ("asc_gather(z, x, y);", I, Z % 64, I[Z % 64]),
    "gather_datablock": ("asc_gather_datablock(z, a, y);", X, Z % 8 * 32, X.reshape(8, 8)[Z[:8] % 8]),
    "offset": ("asc_loadalign(z, a, 8);", XY, Y, XY[8:72]),
    "postupdate": ("asc_loadalign_postupdate(z, a, 16); asc_loadalign_postupdate(z, a, 8);", XY, Y, XY[16:80]),
    "brc": ("asc_loadalign_brc_elem(z, a + 3);", X, Y, X[3].repeat(64)),
    "brc_datablock": ("asc_loadalign_brc_datablock(z, a);", X, Y, np.tile(X[:8], 8)),
    "elem2datablock": ("asc_loadalign_brc_elem2datablock(z, a);", X, Y, X[:8].repeat(8)),
    "upsample": ("asc_loadalign_upsample(z, a);", U, V, U[:64].repeat(2)),
    "downsample": ("asc_loadalign_downsample(z, a);", np.r_[U, V], V, np.r_[U, V][::2]),
    "load unpack": ("asc_loadalign_unpack(z, a);", U, V, np.uint32(U[:64]).view(np.uint16)),
    "unpack4": ("asc_loadalign_unpack4(z, a);", BYTES, V, np.uint32(BYTES[:64]).view(np.uint8)),
    "load deintlv": ("asc_loadalign_deintlv(x, z, a);", XY, Y, XY[1::2]),
    "load blocks": ("asc_loadalign(z, a, 2, 1, all);", XY, Y, XY.reshape(16, 8)[1::2]),
    "load": ("asc_load(z, a + 3);", XY, Y, XY[3:67]),
    "loadunalign": (
        """vector_load_unalign u; asc_loadunalign_pre(u, ++a);
        asc_loadunalign_postupdate(z, u, a, 5); asc_loadunalign(z, u, a);""",
        XY,
        Y,
        XY[6:70],
    ),
    "load mask": (
        "asc_loadalign(m, b, 32); asc_copy(z, x, m);",
        BYTES,
        Z,
        np.where(np.unpackbits(Z[8:16].view(np.uint8), bitorder="little"), BYTES, Z.view(np.uint8)),
    ),
}.items():
    on_registers(name, *row)
for name, row in {
    "store offset": ("asc_storealign(out, x, 8, all);", X, Y, np.r_[Y[:8], X]),
    "store pack": ("asc_storealign_pack(out, x, all);", W, Z, np.uint16(W).view(np.uint32)),
    "store quarter": ("asc_storealign_pack_quarter(out, x, all);", W, Z, np.uint8(W).view(np.uint32)),
    "store 1st": (
        "asc_storealign_1st_postupdate(out, x, 2); asc_storealign_1st(out, x);",
        X,
        Y,
        np.float32([X[0], Y[1], X[0], Y[3]]),
    ),
    "store intlv": ("asc_storealign_intlv(out, x, y);", I, J, np.c_[I, J]),
    "store blocks": ("asc_storealign(out, x, 2, 0, all);", X, XY, np.c_[X.reshape(8, 8), XY.reshape(16, 8)[1::2]]),
    "store mask": ("asc_lt_scalar(m, x, 99, all); asc_storealign(out, m);", BYTES, V, bits(BYTES < 99)),
    "store": ("asc_store(out + 1, x, 5);", X, Y, np.r_[Y[:1], X[:5], Y[6:]]),
    "scatter": ("asc_scatter(out, x, y, all);", X, np.arange(64, dtype=np.uint32)[::-1].copy(), X[::-1]),
    "storeunalign": (
        """vector_store_unalign u; ++out; asc_storeunalign_postupdate(out, u, x, 9);
        asc_storeunalign_postupdate(out, u, x, 4); asc_storeunalign_post(out, u, 0);""",
        X,
        Y,
        np.r_[Y[:1], X[:9], X[:4], Y[14:]],
    ),
    "addr_reg": (
        """for (uint16_t row = 0; row < 2; ++row) { for (uint16_t i = 0; i < 3; ++i) {
            addr_reg at = asc_update_addr_reg_b32(1, 8);
            asc_loadalign_brc(z, a, at); asc_storealign_1st(out, z, at); } }""",
        X,
        Y,
        np.where(np.isin(np.arange(64), [0, 1, 2, 8, 9, 10]), X, Y),
    ),
}.items():
    on_registers(name, *row, stores=False)


@pytest.fixture(scope="module")
def in_registers():
    return registers.run()


@pytest.mark.parametrize("name", registers.rows)
def test_on_registers(name, in_registers):
    registers.check(name, in_registers)

"""Faults in scalar code, which only the code that clang compiles is checked for."""

import functools
import json
import tempfile
from pathlib import Path

import numpy as np
import pytest

import catgen
from emulator.device import PRELUDE

SOURCE = [
    PRELUDE,
    """
template <class T> __aicore__ inline __ubuf__ T* Raw(LocalTensor<T> tensor) { return (__ubuf__ T*)tensor.GetPhyAddr(); }
__aicore__ inline void Clean(GM_ADDR x) {
    DataCacheCleanAndInvalid<int32_t, CacheLine::ENTIRE_DATA_CACHE>(Gm<int32_t>(x));
}
struct Tiling { uint32_t rows; uint16_t columns; uint8_t kind; };
class Op {
public:
    __aicore__ Op() {}
    __aicore__ void Init(int count, bool setsAll) {
        repeats = count / 64;
        if (setsAll) { scales = false; offset = 0; factor = 1; events[1] = 0; }
    }
    uint8_t repeats;
    bool scales;
    uint16_t offset;
    float factor;
    int32_t events[2];
};
__aicore__ inline __attribute__((noinline)) uint32_t Rows(Tiling tiling) { return tiling.rows; }
__aicore__ inline void Clear(uint8_t rows) { Duplicate(At<float>(0), 0.0f, 64, rows, 1, 8); }
__aicore__ inline uint8_t Repeats(int count) { return count / 64; }
__aicore__ inline uint16_t Widened(uint8_t count) { return count; }
__simd_vf__ inline void Ones(__ubuf__ float* to, uint16_t rows, uint32_t stride, bool moves) {
    Reg::RegTensor<float> one;
    Reg::MaskReg all = Reg::CreateMask<float>();
    Reg::Duplicate(one, 1.0f);
    for (uint16_t i = 0; i < rows; ++i) {
        if (moves) Reg::StoreAlign<float, Reg::PostLiteral::POST_MODE_UPDATE>(to, one, stride, all);
        else Reg::StoreAlign(to + i * stride, one, all);
    }
}
__simd_vf__ inline void Spread(__ubuf__ float* to, uint32_t blockStride) {
    Reg::RegTensor<float> one;
    Reg::MaskReg all = Reg::CreateMask<float>();
    Reg::Duplicate(one, 1.0f);
    Reg::StoreAlign<float, Reg::DataCopyMode::DATA_BLOCK_COPY>(to, one, blockStride, all);
}
enum class Load { Whole, Broadcast, Unaligned, Gathered };
template <Load how> __simd_vf__ inline void Last(__ubuf__ float* to, __ubuf__ float* from, uint32_t count) {
    Reg::RegTensor<float> value;
    Reg::RegTensor<uint32_t> indices;
    Reg::UnalignRegForLoad straddle;
    uint32_t left = how == Load::Whole ? count - 64 : 1;
    Reg::MaskReg mask = Reg::UpdateMask<float>(left);
    if constexpr (how == Load::Whole) Reg::LoadAlign(value, from + 64);
    if constexpr (how == Load::Broadcast) Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(value, from + count - 1);
    if constexpr (how == Load::Unaligned) {
        Reg::LoadUnAlignPre(straddle, from + count - 1);
        Reg::LoadUnAlign(value, straddle, from + count - 1);
    }
    if constexpr (how == Load::Gathered) {
        Reg::Duplicate(indices, count - 1);
        Reg::Gather(value, from, indices, mask);
    }
    Reg::ReduceSum(value, value, mask);
    Reg::StoreAlign(to, value, mask);
}
struct Packed { uint32_t first : 6; int32_t middle : 7; uint32_t last : 19; uint16_t small : 6; };
template <class T> __aicore__ inline T Least(T a, T b) { return a < b ? a : b; }
__simd_vf__ inline void Twice(__ubuf__ float* p) { p[1] = 2 * p[0]; }
""",
]
CASES = {}


def fault(name, kind, says, body, blocks=1, words=1024):
    """`x` and `y` have `words` words, `n` is 256, and `// !` marks each line that the finding must name."""
    first = "".join(SOURCE).count("\n") + 1
    marked = {first + number for number, line in enumerate(body.split("\n")) if "// !" in line}
    parameters = "__gm__ int32_t* x, __gm__ int32_t* y, int n, bool mended"
    SOURCE.append(f'extern "C" __global__ __vector__ void K{len(CASES)}({parameters}) {{{body}}}\n')
    CASES[name] = (f"K{len(CASES)}", kind, says, marked, blocks, words)


# fmt: off

fault("a raw load past the end, within the page", "out_of_bounds", "a raw load on S reads bytes [4096, 4100)", """
    int sum = 0;
    for (int i = 0; i < 4 * n + !mended; ++i) sum += x[i]; // !
    y[0] = sum;
""")
fault("a raw store into the next buffer", "out_of_bounds", "buffer is bytes [0, 1024)", """
    auto p = Raw(LocalTensor<int32_t>(TPosition::VECCALC, 0, n));
    for (int i = 0; i < n + !mended; ++i) p[i] = i; // !
""")
fault("a misaligned raw load", "misaligned", "byte 2 of", """
    y[0] = *(__gm__ int32_t*)((GM_ADDR)x + (mended ? 4 : 2)); // !
""")
fault("a raw pointer to nowhere", "out_of_bounds", "neither UB nor a device allocation", """
    y[0] = *(mended ? x : (__gm__ int32_t*)(uint64_t(n) << 12)); // !
""")
fault("a late raw load of undefined UB", "uninitialized", "bytes [800, 804) of UB", """
    auto p = Raw(At<int32_t>(0));
    Duplicate(At<int32_t>(0), 1, mended ? n : 200);
    Drain();
    for (int i = 0; i < n; ++i) y[i] = p[i] + i; // !
""")
fault("late raw stores of two cores share a line", "race", "both store scalars into the cache line", """
    for (int i = 0; i < n - 8; ++i) y[GetBlockIdx() * (mended ? n : n - 8) + i] = i; // !
""", blocks=2)
fault("a late raw load races with a copy", "race", "MTE2_S", """
    auto p = Raw(At<int32_t>(0));
    Duplicate(At<int32_t>(0), 1, n);
    Drain();
    DataCopy(At<int32_t>(512), Gm<int32_t>((GM_ADDR)x), 8); // !
    if (mended) Sync<HardEvent::MTE2_S>();
    for (int i = 0; i < n; ++i) y[i] = p[i] + i; // !
""")
fault("of the reductions, only ReduceSum holds the scalar unit", "race", "V_S", """
    Duplicate(At<float>(0), 1.0f, n);
    if (mended) ReduceSum(At<float>(4096), At<float>(0), At<float>(8192), n);
    else ReduceMax(At<float>(4096), At<float>(0), At<float>(8192), n); // !
    y[0] = *Raw(At<int32_t>(4096)); // !
""")
fault("raw stores stay in the cache", "race", "still in the cache", """
    for (int i = 0; i < n; ++i) y[i] = i; // !
    if (mended) Clean((GM_ADDR)y);
    Drain();
    DataCopy(At<int32_t>(0), Gm<int32_t>((GM_ADDR)y)[128], 8); // !
""")
fault("a struct is copied from past the end", "out_of_bounds", "bytes [4092, 4100)", """
    Tiling tiling;
    __builtin_memcpy(&tiling, (void*)(x + 4 * n - 1 - mended), sizeof(tiling)); // !
    y[0] = Rows(tiling) + tiling.kind;
""")
fault("a volatile flag is polled through the cache", "race", "nothing orders", """
    volatile __gm__ int32_t* flag = y;
    if (GetBlockIdx() == 1) { *flag = 7; Clean((GM_ADDR)y); } // !
    else do { if (mended) Clean((GM_ADDR)y); } while (*flag != 7); // !
""", blocks=2)
fault("a raw load in a vector function", "uninitialized", "a raw load", """
    if (mended) Duplicate(At<float>(0), 1.0f, 8);
    asc_vf_call<Twice>(Raw(At<float>(0)));
""")
for moves in ("false", "true"):
    fault(f"a register store is in the next buffer, {moves=}", "out_of_bounds", "buffer is bytes [0, 1024)", f"""
        auto first = Raw(LocalTensor<float>(TPosition::VECCALC, 0, n));
        auto next = Raw(LocalTensor<float>(TPosition::VECCALC, 4 * n, n));
        asc_vf_call<Ones>(first + 64, uint16_t(3), mended ? 64u : 128u, {moves});
        asc_vf_call<Ones>(next, uint16_t(4), 64u, {moves});
    """)
for how in ("Whole", "Broadcast", "Unaligned", "Gathered"):
    fault(f"a lane from past the buffer is used, {how}", "uninitialized", "runs past its buffer", f"""
        Duplicate(At<float>(0), 1.0f, n);
        auto from = Raw(LocalTensor<float>(TPosition::VECCALC, 0, 72));
        asc_vf_call<Last<Load::{how}>>(Raw(At<float>(4096)), from, mended ? 72u : 73u);
        Drain();
        y[0] = At<float>(4096).GetValue(0); // !
    """)
fault("an offset is added to an address as a number", "out_of_bounds", "buffer is bytes [0, 1024)", """
    const uint64_t address = LocalTensor<float>(TPosition::VECCALC, 0, n).GetPhyAddr();
    *(__ubuf__ float*)(address + 4 * (n - mended)) = 1; // !
""")
fault("strided blocks leave their buffer", "out_of_bounds", "bytes [1120, 1152) of UB", """
    asc_vf_call<Spread>(Raw(LocalTensor<float>(TPosition::VECCALC, 0, n)), mended ? 4u : 5u);
""")
fault("one of many scattered raw loads races with a copy", "race", "before the raw load", """
    auto p = Raw(At<int32_t>(0));
    Duplicate(At<int32_t>(0), 1, 64 * n);
    Drain();
    DataCopy(At<int32_t>(mended ? 8192 + 32 : 8192), Gm<int32_t>((GM_ADDR)x), 8); // !
    int sum = 0;
    for (int i = 0; i < 4 * n; ++i) sum += p[i * 37 % 1024 * 16]; // !
    y[0] = sum;
""")
for reader in (0, 1):
    fault(f"one of core {reader}'s many scattered raw loads of GM races", "race", "bytes [8192, 8196) of", f"""
        Duplicate(At<int32_t>(0), 1, 8);
        Drain();
        if (GetBlockIdx() == {reader}) {{
            int sum = 0;
            for (int i = 0; i < 4 * n; ++i) sum += x[i * 37 % 1024 * 16]; // !
            y[0] = sum;
        }} else DataCopy(Gm<int32_t>((GM_ADDR)x)[mended ? 2056 : 2048], At<int32_t>(0), 8); // !
        Drain();
    """, blocks=2, words=16384)

for kind, width in (("uint8_t", 1), ("uint16_t", 2), ("float", 4), ("uint64_t", 8)):
    fault(f"a long loop's stores of {kind} leave one out", "uninitialized", f"bytes [{700 * width}, ", f"""
        auto p = (__ubuf__ {kind}*)Raw(At<int32_t>(0));
        for (int i = 0; i < 4 * n; ++i) if (mended || i * 37 % 1024 != 700) p[i * 37 % 1024] = i % 100;
        {kind} sum = 0;
        for (int i = 0; i < 4 * n; ++i) sum += p[i]; // !
        y[0] = sum;
    """)
fault("one of a long loop's stores differs from another core's", "race", "both store scalars into", """
    if (GetBlockIdx() == 1 && mended) return;
    for (int i = 0; i < 4 * n; ++i) y[i] = i == 700 ? GetBlockIdx() : 0; // !
""", blocks=2)
fault("a long loop's load is misaligned", "misaligned", "byte 2802 of", """
    for (int i = 0; i < 4 * n; ++i) y[i] = *(__gm__ int32_t*)((GM_ADDR)(x + i) + (i == 700 && !mended) * 2); // !
""")
fault("a long loop reaches one buffer from another's pointer", "out_of_bounds", "buffer is bytes [0, 1024)", """
    auto small = Raw(LocalTensor<int32_t>(TPosition::VECCALC, 0, n));
    auto large = Raw(LocalTensor<int32_t>(TPosition::VECCALC, 4 * n, 4 * n));
    for (int i = 0; i < 3 * n; ++i) (i == 700 && !mended ? small : large)[i] = i; // !
""")

fault("a copy reads the allocator's padding", "out_of_bounds", "reads bytes [3968, 4008)", """
    const DataCopyExtParams rest{1, mended ? 36u : 40u, 0, 0, 0};
    DataCopyPad(At<int32_t>(0), Gm<int32_t>((GM_ADDR)x)[992], rest, {}); // !
""", words=1001)
fault("an empty copy starts past the end", "out_of_bounds", "moves nothing, but its source is at byte 4096", """
    const DataCopyExtParams none{0, 32, 0, 0, 0};
    DataCopyPad(At<int32_t>(0), Gm<int32_t>((GM_ADDR)x)[mended ? 0 : 4 * n], none, {}); // !
""")

fault("a local is set on one path", "uninitialized", "never set", """
    int offset;
    if (mended) offset = 1;
    y[0] = x[offset]; // !
""")
for member in ("scales", "offset", "factor", "events[1]"):
    fault(f"the member {member} is unset", "uninitialized", "never set", f"""
        Op op;
        op.Init(n, mended);
        Op copy = op;
        y[0] = copy.{member}; // !
    """)
for type in ("float", "half"):
    fault(f"an unset {type} is passed by reference", "uninitialized", "never set", f"""
        {type} value;
        if (mended) value = 1;
        Duplicate(At<{type}>(0), value, n); // !
    """)
fault("an unset member is passed by reference", "uninitialized", "never set", """
    Op op;
    op.Init(n, mended);
    Duplicate(At<float>(0), op.factor, n); // !
""")
fault("an unset pointer", "uninitialized", "never set", """
    __gm__ int32_t* optional;
    if (mended) optional = x;
    if (optional) y[0] = 1; // !
""")
fault("unset members may be passed on, and real data may look unset", "uninitialized", "never set", """
    Tiling tiling;
    if (mended) tiling.rows = 1;
    tiling.kind = n - 41;
    y[0] = Rows(tiling) + tiling.kind;
""")

fault("a repeat count wraps in its parameter", "parameter", "given 256, which wraps to 0", """
    Duplicate(At<float>(0), 1.0f, 64, n - mended, 1, 8); // !
""")
fault("a repeat count wraps in a function of the user's", "parameter", "given 258, which wraps to 2", """
    Clear(mended ? 2 : n + 2);
""")
fault("a constant repeat count wraps", "parameter", "given 300, which wraps to 44", """
    if (!mended) Duplicate(At<float>(0), 1.0f, 64, 300, 1, 8); // !
""")
fault("a repeat count wraps in a member", "parameter", "given 257, which wraps to 1", """
    Op op;
    op.Init(64 * (n + 1 - 2 * mended), true);
    Duplicate(At<float>(0), 1.0f, 64, op.repeats, 1, 8); // !
""")
fault("a repeat count wraps in a function's result", "parameter", "given 259, which wraps to 3", """
    Duplicate(At<float>(0), 1.0f, 64, Repeats(64 * (mended ? 3 : n + 3)), 1, 8); // !
""")
fault("a wrapped count is copied on, and widened", "parameter", "blockCount of DataCopy is given 260", """
    uint8_t rows = mended ? 4 : n + 4;
    uint8_t copy = rows;
    DataCopy(At<int32_t>(0), Gm<int32_t>((GM_ADDR)x), {Widened(copy), 1, 0, 0}); // !
""")
fault("a stride wraps in a cast, which one repeat forgives", "parameter", "a repeat stride of Abs is given 264", """
    Abs(At<float>(0), At<float>(32768), 64, mended ? 1 : 2, {1, 1, static_cast<uint8_t>(n + 8), 8}); // !
""")
fault("a burst count wraps in a constructor", "parameter", "blockCount of DataCopyPad is given 65537", """
    const DataCopyExtParams params(mended ? 1 : n * n + 1, 32, 0, 0, 0);
    DataCopyPad(At<int32_t>(0), Gm<int32_t>((GM_ADDR)x), params, {}); // !
""")
fault("a gap wraps in braces, by way of a local", "parameter", "srcStride of DataCopy is given 65540", """
    uint16_t gap = n * n + 4;
    DataCopy(At<int32_t>(0), Gm<int32_t>((GM_ADDR)x), {uint16_t(mended ? 1 : 2), 1, gap, 0}); // !
""")
fault("a cast wraps on its way into a field", "parameter", "blockLen of DataCopy is given 65537", """
    DataCopyParams params;
    params.blockLen = static_cast<uint16_t>(mended ? 1 : n * n + 1);
    DataCopy(At<int32_t>(0), Gm<int32_t>((GM_ADDR)x), params); // !
""")
for count, says in (("rows - 1", "259, which wraps to 3"), ("(rows + 7) / 8 << 1", "66, which wraps to 2"),
                    ("Least<uint8_t>(rows, 9)", "260, which wraps to 4"), ("n ? rows : 9", "260, which wraps to 4")):
    fault(f"a wrapped count is then used in {count}", "parameter", says, f"""
        uint8_t rows = mended ? n - 252 : n + 4;
        Duplicate(At<float>(0), 1.0f, 64, {count}, 1, 8); // !
    """)
for member, value in (("first", 66), ("middle", 130), ("last", 2**19 + 2), ("small", 66)):
    fault(f"a count wraps in the bit-field {member}", "parameter", f"given {value}, which wraps to 2", f"""
        Packed packed{{}}, negative{{}};
        negative.middle = 255 - n;
        Duplicate(At<float>(0), 1.0f, 64, negative.middle + 2, 1, 8);
        packed.{member} = n + {value - 256};
        if (mended) packed.{member} = 2;
        Duplicate(At<float>(0), 1.0f, 64, packed.{member}, 1, 8); // !
    """)
fault("a count wraps in a member, and its object is copied", "parameter", "given 257, which wraps to 1", """
    Op op, other;
    op.Init(64 * (n + 1), true);
    if (mended) other.Init(64, true);
    Op copy = mended ? other : op;
    Duplicate(At<float>(0), 1.0f, 64, copy.repeats, 1, 8); // !
""")
fault("a wrap that arithmetic undoes, or that a mask asks for, is none", "parameter", "given 261", """
    uint8_t less = 255 - n, low = n + 5;
    Duplicate(At<float>(0), 1.0f, 64, uint8_t(less + 3), 1, 8);
    Duplicate(At<float>(0), 1.0f, 64, mended ? low & 7 : low, 1, 8); // !
""")
fault("a plain field wraps", "parameter", "given 256, which wraps to 0", """
    DataCopyPadExtParams<float> padding;
    padding.rightPadding = mended ? 1 : n; // !
""")

# fmt: on

SOURCE.append("""
extern "C" __global__ __vector__ void Fill(__gm__ int32_t* x, __gm__ int32_t* y, int n) {
    static constexpr int steps[] = {1, 2, 3, 5};
    auto p = Raw(At<int32_t>(0));
    for (int i = 0; i < n; ++i) p[i] = x[n - 1 - i] * steps[i % 4];
    Drain();
    Adds(At<int32_t>(0), At<int32_t>(0), x[1], n);
    Drain();
    DataCopy(Gm<int32_t>((GM_ADDR)y), At<int32_t>(0), n);
    Drain();
}
extern "C" __global__ __vector__ void ReadBack(__gm__ int32_t* x, __gm__ int32_t* y, int n, int back) {
    auto p = Raw(At<int32_t>(0));
    for (int i = 0; i < n; ++i) p[i] = i < back ? x[i] : x[i] ^ p[i - back];
    for (int i = 0; i < n; ++i) {
        int32_t copy = x[i];
        if (i % back == 0) copy = p[i];
        y[i] = copy;
    }
}
""")


@functools.cache
def module():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scalar.asc")
        path.write_text("".join(SOURCE))
        return catgen.build([path], arch="ascend950", strict=True, timeout=20)


def arrays(words=1024):
    return np.arange(words, dtype=np.int32), np.zeros(words, np.int32)


@pytest.mark.parametrize("name", CASES)
def test_fault_is_reported_and_its_fix_is_not(name):
    kernel, kind, says, marked, blocks, words = CASES[name]
    module()[kernel][blocks](*arrays(words), 256, True)
    with pytest.raises(catgen.KernelError) as raised:
        module()[kernel][blocks](*arrays(words), 256, False)
    findings = raised.value.findings
    assert {finding.kind for finding in findings} == {kind}
    assert says in "\n".join(map(str, findings))
    assert marked <= {place.line for finding in findings for place in finding.locations}


def test_a_tensor_filled_through_a_raw_pointer_has_its_values():
    x, y = arrays()
    module().Fill[1](x, y, 1024)
    np.testing.assert_array_equal(y, x[::-1] * np.tile([1, 2, 3, 5], 256) + 1)


def test_a_long_loop_reads_back_what_it_stored_and_data_that_looks_unset():
    x, y = arrays(8192)
    x[5001] = np.uint32(0xD7D7D7D7).view(np.int32)  # after numbers with one such byte
    module().ReadBack[1](x, y, len(x), 64)
    expected = x.copy()
    expected[::64] = np.bitwise_xor.accumulate(x[::64])
    np.testing.assert_array_equal(y, expected)


HOST = """#include "acl/acl.h"
#include "kernel_operator.h"
static int32_t table[8];
__global__ __vector__ void First(GM_ADDR to, GM_ADDR from) { *(__gm__ int32_t*)to = *(__gm__ int32_t*)from; }
__global__ __vector__ void Fill(bool setsMask) {
    AscendC::LocalTensor<float> ub(AscendC::TPosition::VECCALC, 0, 64);
    if (setsMask) AscendC::SetVectorMask<float>(8);
    AscendC::Duplicate<float, false>(ub, 1.0f, AscendC::MASK_PLACEHOLDER, 1, 1, 8);
}
__global__ __vector__ void Part(GM_ADDR to, int set, bool isExact) {
    AscendC::LocalTensor<int32_t> ub(AscendC::TPosition::VECCALC, 0, 64);
    AscendC::GlobalTensor<int32_t> gm;
    gm.SetGlobalBuffer((__gm__ int32_t*)to);
    AscendC::Duplicate(ub, 1, set);
    AscendC::PipeBarrier<PIPE_ALL>();
    if (isExact) AscendC::DataCopyPad(gm, ub, AscendC::DataCopyExtParams{1, 32, 0, 0, 0});
    else AscendC::DataCopy(gm, ub, 8);
    AscendC::PipeBarrier<PIPE_ALL>();
}
int main(int, char** argv) {
    const std::string what = argv[1];
    uint8_t* device;
    std::vector<int32_t> host(8);
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtMalloc((void**)&device, 32, ACL_MEM_MALLOC_HUGE_FIRST);
    if (what == "heap") First<<<1, nullptr, nullptr>>>(device, (uint8_t*)host.data());
    if (what == "static") First<<<1, nullptr, nullptr>>>(device, (uint8_t*)table);
    if (what == "mask") for (bool setsMask : {true, false}) Fill<<<1, nullptr, nullptr>>>(setsMask);
    if (what == "unawaited") return Fill<<<1, nullptr, nullptr>>>(false), 0;
    const bool isPart = what == "padding" || what == "exact" || what == "whole block";
    if (isPart) Part<<<1, nullptr, nullptr>>>(device, what != "whole block", what == "exact");
    aclrtSynchronizeDevice();
    if (what == "used" || what == "unused" || isPart)
        aclrtMemcpy(host.data(), 32, device, 32, ACL_MEMCPY_DEVICE_TO_HOST);
    if (what == "floats" || what == "halves" || what == "doubles" || what == "own NaN") {
        float floats[8];
        half halves[16];
        volatile float zero = 0;
        volatile int last = 7;
        aclrtMemcpy(what == "halves" ? (void*)halves : floats, 32, device, 32, ACL_MEMCPY_DEVICE_TO_HOST);
        if (what == "floats") return std::fabs(floats[last] * 3) > 0.1f;
        if (what == "halves") return std::fabs(float(halves[last - 1]) - 1) > 0.1f;
        if (what == "doubles") return std::fabs(floats[last] - 1.1) > 0.1;
        return zero / zero > 1;
    }
    return what == "used" && host[7] != 0;
}
"""


@pytest.mark.parametrize(
    ("what", "kind", "severity"),
    [
        ("heap", "out_of_bounds", "error"),
        ("static", "out_of_bounds", "error"),
        ("mask", "flag", "warning"),
        ("unused", "uninitialized", "warning"),
        ("used", "uninitialized", "error"),
        ("own NaN", "uninitialized", "warning"),
        ("padding", "uninitialized", "warning"),
        ("exact", "uninitialized", "error"),
        ("whole block", "uninitialized", "error"),
        ("unawaited", "race", "warning"),
    ],
)
def test_what_a_program_hands_over(cli, tmp_path_factory, what, kind, severity):
    findings = handed_over(cli, tmp_path_factory, what)
    assert [(finding["kind"], finding["severity"]) for finding in findings] == [(kind, severity)]


@pytest.mark.parametrize("what", ["floats", "halves", "doubles"])
def test_a_check_that_lets_unwritten_numbers_pass_is_an_error(cli, tmp_path_factory, what):
    (error,) = [each for each in handed_over(cli, tmp_path_factory, what) if each["severity"] == "error"]
    assert "host code computes with" in error["message"]
    assert any(f'"{what}") return' in HOST.split("\n")[place["line"] - 1] for place in error["locations"])


def handed_over(cli, tmp_path_factory, what):
    source, report = (tmp_path_factory.getbasetemp() / name for name in ("hand_over.asc", "hand_over.json"))
    source.write_text(HOST)
    cli("run", source, "--report", report, "--", what)
    return json.loads(report.read_text())["findings"]

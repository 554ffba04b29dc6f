"""The parts of the basic API that operators use beyond the instructions, against NumPy. One program holds them all."""

import ml_dtypes
import numpy as np
import pytest

import catgen
from catgen.base.errors import KernelError

START = """#include "kernel_operator.h"
using namespace AscendC;
template <class T> __aicore__ inline GlobalTensor<T> Gm(__gm__ T* address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(address);
    return tensor;
}
template <class T> __aicore__ inline LocalTensor<T> At(uint32_t offset) { return {TPosition::VECCALC, offset, 64}; }
template <class T> __aicore__ inline __ubuf__ T* Raw(LocalTensor<T> tensor) { return (__ubuf__ T*)tensor.GetPhyAddr(); }
template <class T> __aicore__ inline void Out(__gm__ T* out, LocalTensor<T> tensor, int count = 64) {
    PipeBarrier<PIPE_ALL>();
    DataCopy(Gm(out), tensor, count);
    PipeBarrier<PIPE_ALL>();
}
template <class T> __aicore__ inline LocalTensor<T> In(__gm__ T* in, uint32_t offset) {
    DataCopy(At<T>(offset), Gm(in), 64);
    PipeBarrier<PIPE_ALL>();
    return At<T>(offset);
}
#define KERNEL __global__ __vector__ void
"""
SOURCE = """
template <class T> KERNEL limits(__gm__ T* out) {
    using L = NumericLimits<T>;
    const T values[] = {L::Max(), L::Lowest(), L::Min(), L::DeNormMin(), L::Infinity(), L::NegativeInfinity(),
                        L::QuietNaN(), L::SignalingNaN()};
    NumericLimits<T>::Lowest(At<T>(0), 64);
    PipeBarrier<PIPE_ALL>();
    for (int i = 0; i < 8; ++i) At<T>(0).SetValue(i, values[i]);
    Out(out, At<T>(0));
}
template KERNEL limits(__gm__ float*);
template KERNEL limits(__gm__ half*);
template KERNEL limits(__gm__ bfloat16_t*);
static_assert(NumericLimits<int16_t>::Lowest() == -32768 && NumericLimits<uint8_t>::Max() == 255);

KERNEL operators(__gm__ float* x, __gm__ float* y, __gm__ float* out, __gm__ uint8_t* bits) {
    auto a = In(x, 0), b = In(y, 256), z = At<float>(512);
    auto mask = At<uint8_t>(1024);
    z = a + b; Out(out, z);
    z = a - b; Out(out + 64, z);
    z = a * b; Out(out + 128, z);
    z = a / b; Out(out + 192, z);
    Duplicate(mask, uint8_t(0), 64);
    mask = a < b; Out(bits, mask, 32);
    mask = a >= b; Out(bits + 32, mask, 32);
}

using Unary = void(const LocalTensor<float>&, const LocalTensor<float>&, const int32_t&);
using Scalar = void(const LocalTensor<float>&, const LocalTensor<float>&, const float&, const int32_t&);
using Masked = void(const LocalTensor<float>&, const LocalTensor<float>&, const LocalTensor<float>&, uint64_t[],
                    uint8_t, const BinaryRepeatParams&);
template <Unary* first, Scalar* second, Masked* third>
__aicore__ void Chain(LocalTensor<float> a, LocalTensor<float> b) {
    uint64_t even[2] = {0x5555555555555555, 0};
    first(a, a, 64);
    second(a, a, 3.0f, 64);
    third(a, a, b, even, 1, {});
}
KERNEL addresses(__gm__ float* x, __gm__ float* y, __gm__ float* out) {
    DataCopyPad(At<float>(0), Gm(x), {1, 256, 0, 0, 0}, {false, 0, 0, 0});
    Chain<Abs, Muls, Sub>(At<float>(0), In(y, 256));
    Out(out, At<float>(0));
}

KERNEL numbers(__gm__ int64_t* out, uint32_t divisor) {
    uint32_t magic, shift, sizes[] = {2, 3, 7};
    GetUintDivMagicAndShift(magic, shift, divisor);
    TPipe pipe;
    TBuf<> buffer;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(buffer, 32);
    pipe.InitBuffer(queue, 1, 32);
    auto first = buffer.AllocTensor<int32_t>(), tagged = queue.AllocTensor<int32_t>();
    first.SetValue(0, 4);
    first(0) *= 5;
    buffer.EnQue(first);
    first.SetShapeInfo(ShapeInfo(3, sizes));
    tagged.SetUserTag(9);
    queue.EnQue(tagged);
    tagged = queue.DeQue<int32_t>();
    const auto layout = MakeLayout(MakeShape(MakeShape(2, 3), 4), MakeStride(MakeStride(100, 10), 1));
    int a, b;
    Std::tie(a, b) = Std::make_tuple(Std::ceil_align(13, 8), Std::abs(-6));
    const int64_t values[] = {magic, shift, buffer.DeQue<int32_t>()(0), int64_t(GetShapeSize(first.GetShapeInfo())),
                              tagged.GetUserTag(), layout(MakeCoord(5, 3)), Std::get<1>(layout.GetShape()), a, b,
                              bcnt1(divisor), clz(divisor), sff1(divisor), int64_t(sbitset0(sbitset1(divisor, 40), 1))};
    for (int i = 0; i < 13; ++i) out[i] = values[i];
    queue.FreeTensor(tagged);
}

KERNEL intrinsics(__gm__ float* x, __gm__ float* out) {
    __ubuf__ float in[64], sums[2][32];
    DataCopyPadGm2UBImpl(in, x, DataCopyExtParams{1, 256, 0, 0, 0}, DataCopyPadExtParams<float>{});
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    TPipe pipe;
    TBuf<> after;
    pipe.InitBuffer(after, 256);
    Duplicate(after.Get<float>(), 1.0f, 64);
    AscendCUtils::SetMask<float>(5);
    Duplicate<float, false>(after.Get<float>(), 7.0f, MASK_PLACEHOLDER, 1, 1, 8);
    set_vector_mask(-1, -1);
    __ubuf__ float* other = Raw(after.Get<float>());
    __VEC_SCOPE__ {
        Reg::RegTensor<float> a, b;
        uint32_t left = 64;
        Reg::MaskReg mask = plt_b32(left, POST_UPDATE);
        Reg::LoadAlign(a, in);
        Reg::LoadAlign(b, other);
        Reg::Mula(a, a, b, mask);
        Reg::StoreAlign(sums[0], a, mask);
        mem_bar(VST_VLD);
        Reg::LoadAlign(a, sums[0]);
        mask = pset_b8(PAT_ALL);
        Reg::StoreAlign(in, a, mask);
    }
    PipeBarrier<PIPE_ALL>();
    DataCopyUB2GMImpl(out, in, DataCopyParams(1, 8, 0, 0));
}
KERNEL past_an_array(int index) {
    __ubuf__ float first[8], second[8];
    second[0] = first[index] = 1;
}
"""
OVERLOADS = """
template <class T> struct Place { static constexpr float number = 100; };
template <class T> struct Place<__gm__ T*> { static constexpr float number = 200; };
__aicore__ inline float Which(__gm__ float* p) { return p[1]; }
__aicore__ inline float Which(__ubuf__ float* p) { return -p[1]; }
__simd_vf__ inline void Twice(__ubuf__ float* p) {
    Reg::RegTensor<float> a;
    Reg::MaskReg all = Reg::CreateMask<float>();
    Reg::LoadAlign(a, p);
    Reg::Add(a, a, a, all);
    Reg::StoreAlign(p, a, all);
}
template <class T> KERNEL which(__gm__ T* x) {
    __ubuf__ float* local = Raw(In(x, 0));
    asc_vf_call<Twice>(local);
    PipeBarrier<PIPE_ALL>();
    printf("%f %f %f\\n", Which(x), Which(local), Place<decltype(x)>::number + Place<float*>::number);
}
int main() {
    float *x, values[64] = {0, 3};
    aclrtSetDevice(0);
    aclrtMalloc((void**)&x, 256, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(x, 256, values, 256, ACL_MEMCPY_HOST_TO_DEVICE);
    which<float><<<1, nullptr, nullptr>>>(x);
    aclrtSynchronizeDevice();
}
"""
X, Y = np.random.default_rng(0).normal(size=(2, 64)).astype(np.float32)


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    path = tmp_path_factory.mktemp("api") / "api.asc"
    path.write_text(START + SOURCE)
    with catgen.build(path, arch="ascend950", strict=True) as built:
        yield built


@pytest.mark.parametrize(("name", "dtype"), [("float", "float32"), ("half", "float16"), ("bfloat16_t", "bfloat16")])
def test_limits(module, name, dtype):
    out, info = np.zeros(64, dtype), ml_dtypes.finfo(dtype)
    module[f"limits<{name}>"][1](out)
    expected = [info.max, info.min, info.smallest_normal, info.smallest_subnormal, np.inf, -np.inf, np.nan, np.nan]
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(out.astype(np.float64), [*map(float, expected), *[float(info.min)] * 56])


def test_operators_on_tensors(module):
    out, bits = np.zeros((4, 64), np.float32), np.zeros((2, 32), np.uint8)
    module.operators[1](X, Y, out, bits)
    np.testing.assert_array_equal(out, [X + Y, X - Y, X * Y, X / Y])
    np.testing.assert_array_equal(bits[:, :8], np.packbits([X < Y, X >= Y], axis=1, bitorder="little"))


def test_instructions_through_their_addresses(module):
    out = np.zeros(64, np.float32)
    module.addresses[1](X, Y, out)
    np.testing.assert_array_equal(out, np.abs(X) * 3 - np.where(np.arange(64) % 2, 0, Y))


@pytest.mark.parametrize("divisor", [1, 6, 64, 1000003])
def test_scalar_helpers(module, divisor):
    out = np.zeros(13, np.int64)
    module.numbers[1](out, divisor)
    magic, shift, *rest = out.tolist()
    dividends = np.random.default_rng(1).integers(0, 2**31, 1000)
    np.testing.assert_array_equal((dividends + (dividends * magic >> 32)) >> shift, dividends // divisor)
    bits = [divisor.bit_count(), 64 - divisor.bit_length(), (divisor & -divisor).bit_length() - 1]
    assert rest == [20, 42, 9, 123, 4, 16, 6, *bits, (divisor | 1 << 40) & ~2]


def test_intrinsics_on_arrays_in_ub(module):
    out = np.zeros(64, np.float32)
    module.intrinsics[1](X, out)
    np.testing.assert_allclose(out, X * np.where(np.arange(64) < 5, 8, 2), rtol=1e-6)


def test_an_array_in_ub_has_bounds(module):
    module.past_an_array[1](7)
    with pytest.raises(KernelError, match="out_of_bounds"):
        module.past_an_array[1](8)


def test_overloads_on_an_address_space(cli, tmp_path):
    (tmp_path / "k.asc").write_text('#include "acl/acl_rt.h"\n' + START + OVERLOADS)
    assert cli("run", tmp_path / "k.asc") == (0, "3.000000 -6.000000 300.000000\n")

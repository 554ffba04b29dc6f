"""What serving libraries write: the compiler's instructions, hand-made addresses, and what CANN's builds let pass."""

import ml_dtypes
import numpy as np
import pytest

import catgen
from catgen.base.errors import CompileError, KernelError

WAIT = "pipe_barrier(PIPE_ALL);"
# Each is the call, on a and b into c, and its meaning.
ONE, TWO = "1, 1, 1, 8, 8", "1, 1, 1, 1, 8, 8, 8"
VECTOR = {
    **{
        f"v{name}(c, a, {ONE})": lambda a, b, f=f: f(a)
        for name, f in {"exp": np.exp, "ln": np.log, "sqrt": np.sqrt, "rec": np.reciprocal}.items()
    },
    f"vrsqrt(c, a, {ONE})": lambda a, b: a**-0.5,
    f"vabs(c, b, {ONE})": lambda a, b: abs(b),
    f"vrelu(c, b, {ONE})": lambda a, b: b.clip(0),
    f"vlrelu(c, b, 0.25f, {ONE})": lambda a, b: np.where(b < 0, b / 4, b),
    **{
        call: meaning
        for name, f in {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}.items()
        for call, meaning in (
            (f"v{name}(c, a, b, {TWO})", f),
            (f"v{name}s(c, b, 0.5f, {ONE})", lambda a, b, f=f: f(b, 0.5)),
        )
    },
    f"vdiv(c, b, a, {TWO})": lambda a, b: b / a,
    "vsub(c, a, b, 1, 1, 1, 0, 8, 8, 8)": lambda a, b: a - np.tile(b[:8], 8),
    f"vand(BITS(c), BITS(a), BITS(b), {TWO})": lambda a, b: (a.view("u4") & b.view("u4")).view("f4"),
    f"vor(BITS(c), BITS(a), BITS(b), {TWO})": lambda a, b: (a.view("u4") | b.view("u4")).view("f4"),
    f"vnot(BITS(c), BITS(b), {ONE})": lambda a, b: (~b.view("u4")).view("f4"),
    "vector_dup(c, 3.0f, 1, 1, 1, 8, 0)": lambda a, b: np.full(64, 3),
    "vbrcb(c, a, 1, 8, 1)": lambda a, b: a[:8].repeat(8),
    "vcadd(c, a, 1, 1, 1, 8, false)": lambda a, b: a.sum(keepdims=True),
    "vcmax(c, a, 1, 1, 1, 8, Order_t(2))": lambda a, b: a.max(keepdims=True),
    "vcmin(c, a, 1, 1, 1, 8, Order_t::ONLY_VALUE)": lambda a, b: a.min(keepdims=True),
    "vcpadd(c, a, 1, 1, 1, 8)": lambda a, b: a.reshape(32, 2).sum(1),
    **{
        f"vcg{name}(c, a, 1, 1, 1, 8)": lambda a, b, f=f: f(a.reshape(8, 8), 1)
        for name, f in {"add": np.sum, "max": np.max, "min": np.min}.items()
    },
    **{
        f"vconv_f322f32{letter}(c, b, {ONE})": lambda a, b, f=f: f(b)
        for letter, f in {"r": np.rint, "f": np.floor, "c": np.ceil, "z": np.trunc}.items()
    },
    f"vconv_f322f16(HALF, b, 1, 1, 1, 4, 8); {WAIT} vconv_f162f32(c, HALF, 1, 1, 1, 8, 4)": lambda a, b: b.astype("f2"),
    "copy_ubuf_to_ubuf(c, a, 0, 2, 1, 1, 0)": lambda a, b: a.reshape(8, 8)[[0, 2]].ravel(),
}
STEPS = "\n".join(
    f"vector_dup(c, 0.0f, {ONE}); {WAIT} {call}; {WAIT} copy_ubuf_to_gm(y + {64 * row}, c, 0, 1, 8, 0, 0); {WAIT}"
    for row, call in enumerate(VECTOR)
)
SOURCE = f"""#include "kernel_operator.h"
#include "lib/matmul_intf.h"
#include "lib/matrix/matmul/tiling.h"
using namespace AscendC;
#define BITS(pointer) (__ubuf__ uint16_t*)pointer
#define HALF (__ubuf__ half*)768
static_assert(std::is_same_v<AscendC::fp8_e8m0_t, uint8_t>);
inline __gm__ struct OpSystemRunCfg g_opSystemRunCfg {{0}};
namespace limits {{ const float LOWEST = *(float*)(&F32_NEG_INF); }}
__BLOCK_LOCAL__ __inline__ uint32_t counted = 5;

extern "C" __global__ __vector__ void instructions(__gm__ float* x, __gm__ float* y) {{
    auto a = (__ubuf__ float*)0, b = (__ubuf__ float*)256, c = (__ubuf__ float*)512;
    set_atomic_none();
    set_vector_mask(-1, -1);
    copy_gm_to_ubuf(a, x, 0, 1, 16, 0, 0);
    {WAIT}
    {STEPS}
}}

extern "C" __global__ __vector__ void padded(GM_ADDR x, GM_ADDR y) {{
    copy_gm_to_ubuf_align_b16((__ubuf__ void*)0, x, 0, 3, 10, 0, 0, 4, 0);
    {WAIT}
    copy_ubuf_to_gm_align_b8(y, (__ubuf__ void*)0, 0, 3, 10, 0, 0, 0, 0);
    {WAIT}
}}

extern "C" __global__ __mix__(1, 2) void product(
    __gm__ half* a, __gm__ half* b, __gm__ float* c, __gm__ float* older) {{
    if ASCEND_IS_AIC {{
        auto left = (__cbuf__ half*)0, right = (__cbuf__ half*)4096;
        set_padding(0);
        copy_gm_to_cbuf_multi_nd2nz_b16(left, a, 0, 1, 16, 32, 0, 32, 16, 1, 0);
        copy_gm_to_cbuf(right, b, 0, 1, 32, 0, 0, PAD_NONE);
        {WAIT}
        load_cbuf_to_ca((__ca__ half*)0, left, 0, 2, 1, 0, 0, false, inc);
        load_cbuf_to_cb_transpose((__cb__ half*)0, right, 0, 2, 1, 0, inc, 0);
        {WAIT}
        mad((__cc__ float*)0, (__ca__ half*)0, (__cb__ half*)0, 16, 32, 16, 0, false, false, true);
        {WAIT}
        set_nd_para(1);
        copy_matrix_cc_to_gm(c, (__cc__ float*)0, 0, 16, 16, 16, 16, 0, NoQuant, 0, false, true);
        GlobalTensor<float> out;
        out.SetGlobalBuffer(older);
        FixpipeParams<float> p(1, 32, 0, 24);
        p.nz2ndParams = {{true, 1, 0, 0, 12}};
        p.reluEn = true;
        Fixpipe(out, LocalTensor<float>(TPosition::CO1, 0, 256), p);
        ffts_cross_core_sync(PIPE_FIX, 1 | 2 << 4 | 3 << 8);
    }} else {{
        wait_flag_dev(3);
        if (GetSubBlockIdx() == 0) {{
            copy_gm_to_ubuf((__ubuf__ void*)0, c, 0, 1, 32, 0, 0);
            {WAIT}
            copy_ubuf_to_gm(c + 256, (__ubuf__ void*)0, 0, 1, 32, 0, 0);
        }}
    }}
    {WAIT}
}}

extern "C" __global__ __vector__ void by_hand(__gm__ __bf16* x, __gm__ int32_t* facts) {{
    GlobalTensor<bfloat16_t> global;
    global.SetGlobalBuffer(x);
    LocalTensor<__bf16> first, second;
    first.InitBuffer(64, 32);
    first.address_.logicPos = uint8_t(TPosition::VECCALC);
    second.address_.logicPos = first.address_.logicPos;
    second.address_.bufferAddr = first[16].GetPhyAddr();
    DataCopy(first, global, DataCopyParams(1, 2, 0, 0), DataCopyEnhancedParams());
    {WAIT}
    DataCopy(global, second, 16);
    {WAIT}
    second.address_.dataLen = 8;
    facts[0] = second.address_.bufferAddr;
    facts[1] = first.GetSize() + second.GetSize();
    facts[2] = second.GetPosition() == int(TPosition::VECCALC);
    facts[3] = CeilDiv(uint64_t{{33}}, 16) + CeilAlign(uint64_t{{33}}, 16);
    facts[4] = limits::LOWEST < -3e38f;
}}

extern "C" __global__ __vector__ void count(GM_ADDR y) {{
    for (int step = 0; step <= GetBlockIdx(); ++step) {{
        ++counted;
        {WAIT}
    }}
    ((__gm__ uint32_t*)y)[32 * GetBlockIdx()] = counted;
}}

void launch(void* y, void* stream) {{ count<<<1, nullptr, stream>>>(y); }}
"""
OPERATOR = """#include "kernel_operator.h"
#if __CCE_AICORE__ == 310 && defined(__DAV_C310__)
constexpr int chip = 950;
#endif
static_assert(chip);
extern "C" __global__ __aicore__ void inner(__gm__ int32_t* y, int32_t more) { *y = chip + more; }
extern "C" __global__ __aicore__ void outer(__gm__ int32_t* y) { inner(y, 1); }
"""
REGISTERS = """#include "lib/matmul_intf.h"
using namespace AscendC;
static_assert(AuxGetC0Size<float>() == 8 && Impl::CFG_ROW_MAJOR_UB.isToUB && int(McgShfMode::DUAL_DST_SPLIT_N) == 2);
constexpr Reg::CastTrait MERGES{Reg::RegLayout::ZERO, Reg::SatMode::SAT, Reg::MaskMergeMode::MERGING,
                                RoundMode::CAST_RINT};
__simd_vf__ void compute(__ubuf__ float* x, __ubuf__ half* halves, __ubuf__ float* sums, bool castsToItself) {
    Reg::RegTensor<float> wide, pairs;
    Reg::RegTensor<half> narrow;
    Reg::UnalignReg straddle;
    Reg::MaskReg all = Reg::CreateMask<float>(), every = Reg::CreateMask<half>();
    Reg::LoadAlign(wide, x);
    Reg::Duplicate(narrow, half(7));
    Reg::Cast<half, float, MERGES>(narrow, wide, all);
    Reg::StoreAlign(halves, narrow, every);
    Reg::PairReduceSum(pairs, wide, all);
    Reg::StoreUnAlign(sums, pairs, straddle, 3);
    vstas(straddle, sums, 0, POST_UPDATE);
    if (castsToItself) Reg::Cast<float, float, MERGES>(pairs, wide, all);
}
extern "C" __global__ __vector__ void registers(__gm__ float* x, bool castsToItself) {
    GlobalTensor<float> global;
    global.SetGlobalBuffer(x);
    LocalTensor<float> local(TPosition::VECCALC, 0, 136);
    DataCopy(local, global, 136);
    PipeBarrier<PIPE_ALL>();
    auto at = (__ubuf__ float*)local.GetPhyAddr();
    compute(at, (__ubuf__ half*)(at + 64), at + 128, castsToItself);
    PipeBarrier<PIPE_ALL>();
    DataCopy(global, local, 136);
    PipeBarrier<PIPE_ALL>();
}
"""


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    path = tmp_path_factory.mktemp("older") / "older.cpp"
    path.write_text(SOURCE)
    return catgen.build(path, arch="atlas_a2")


def test_the_compilers_vector_instructions(module):
    rng = np.random.default_rng(0)
    x, y = np.float32([rng.uniform(0.5, 3, 64), rng.normal(0, 4, 64)]), np.zeros((len(VECTOR), 64), np.float32)
    module.instructions[1](x, y)
    for (call, meaning), got in zip(VECTOR.items(), y, strict=True):
        wanted = meaning(*x)
        tolerance = 2**-8 if call.startswith(("vrec", "vrsqrt")) else 1e-6  # those two are estimates
        np.testing.assert_allclose(got[: len(wanted)], wanted, rtol=tolerance, err_msg=call)


def test_the_compilers_unaligned_copies(module):
    x, y = np.arange(21, dtype=np.int16).reshape(3, 7), np.zeros((3, 5), np.int16)
    module.padded[1](x, y)
    assert (y == x[:, :5]).all()


def test_the_compilers_cube_instructions_and_the_older_fixpipe(module):
    rng = np.random.default_rng(1)
    a, b = (rng.integers(-4, 5, shape).astype(np.float16) for shape in ((16, 32), (32, 16)))
    c, older = np.zeros((2, 16, 16), np.float32), np.zeros((16, 24), np.float32)
    module.product[1](a, b, c, older)
    assert (c == a @ b).all()
    assert (older == np.pad((a @ b)[:, :12].clip(0), ((0, 0), (0, 12)))).all()


def test_an_address_that_is_set_by_hand(module):
    x, facts = np.arange(32).astype(ml_dtypes.bfloat16), np.zeros(5, np.int32)
    module.by_hand[1](x, facts)
    assert x.tolist() == [*range(16, 32)] * 2
    assert facts.tolist() == [96, 32 + 4, 1, 3 + 48, 1]


def test_each_core_has_its_own_block_local_variable(module):
    y = np.zeros((4, 32), np.uint32)
    module.count[4](y)
    assert y[:, 0].tolist() == [6, 7, 8, 9]


def test_an_operator_knows_its_chip_and_may_call_a_kernel(tmp_path):
    (tmp_path / "operator.cpp").write_text(OPERATOR)
    y = np.zeros(1, np.int32)
    catgen.build(tmp_path / "operator.cpp", arch="ascend950", tiling_key=0).outer[1](y)
    assert y[0] == 951


def test_older_register_forms(tmp_path):
    (tmp_path / "registers.asc").write_text(REGISTERS)
    registers = catgen.build(tmp_path / "registers.asc", arch="ascend950").registers[1]
    x = np.arange(136, dtype=np.float32)
    registers(x, False)
    assert x[64:128].view(np.float16).reshape(64, 2).tolist() == [[value, 7] for value in range(64)]
    assert x[128:132].tolist() == [1, 5, 9, 131]
    with pytest.raises(KernelError, match="two different types"):
        registers(x, True)


@pytest.mark.parametrize(
    "use", ["void launch(void* y) { inner<<<1, 0, nullptr>>>(y); }", "__global__ void outer() { inner(nullptr); }"]
)
def test_a_program_has_neither_leniency(tmp_path, use):
    (tmp_path / "program.asc").write_text(f"__global__ __vector__ void inner(GM_ADDR y) {{}}\n{use}\n")
    with pytest.raises(CompileError, match=r"program\.asc:2"):
        catgen.build(tmp_path / "program.asc", arch="atlas_a2")

"""Operators as CANN's repositories write them, and their unit tests."""

import re
import warnings

import numpy as np
import pytest

import catgen
from catgen.base.errors import CompileError, InputError, KernelError

HOST_HEADER = """#include "register/tilingdata_base.h"
#include "a/header/of/the/framework.h"
namespace optiling {
constexpr int32_t PAIRS = 2;
const uint32_t STEPS = PAIRS * 2 - 1;  // of the ramp
BEGIN_TILING_DATA_DEF(Inner)
TILING_DATA_FIELD_DEF(uint8_t, flag);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(InnerOp, Inner)
BEGIN_TILING_DATA_DEF(ScaleTiling)
TILING_DATA_FIELD_DEF(uint16_t, count);
TILING_DATA_FIELD_DEF_ARR(float, STEPS, steps);
TILING_DATA_FIELD_DEF(uint16_t, unused);
TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Scale, ScaleTiling)
}
"""
TILING = np.dtype(
    {"names": ["count", "steps", "flag"], "formats": ["u2", "3f4", "u1"], "offsets": [0, 4, 24], "itemsize": 32}
)
KERNEL = """#include "kernel_basic_intf.h"
#include "basic_api/kernel_vec_intf.h"
using namespace AscendC;
template <class T> __aicore__ inline void Scale(GM_ADDR x, GM_ADDR y, uint32_t count, T factor, bool waits = true) {
    GlobalTensor<T> in, out;
    in.SetGlobalBuffer((__gm__ T*)x + count * GetBlockIdx());
    out.SetGlobalBuffer((__gm__ T*)y + count * GetBlockIdx());
    LocalTensor<T> local(TPosition::VECCALC, 0, count);
    DataCopy(local, in, count);
    PipeBarrier<PIPE_ALL>();
    Muls(local, local, factor, count);
    if (waits) PipeBarrier<PIPE_ALL>();
    DataCopy(out, local, count);
    PipeBarrier<PIPE_ALL>();
}
"""
KEYED = """
extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    KERNEL_TASK_TYPE(7, KERNEL_TYPE_MIX_AIC_1_2);
    if (GetUserWorkspace(workspace) != workspace || GetSysWorkSpacePtr() == nullptr) return;
    if ASCEND_IS_AIC return;
    GET_TILING_DATA(data, tiling);
    GET_TILING_DATA_MEMBER(ScaleTiling, steps, steps, tiling);
    GET_TILING_DATA_PTR_WITH_STRUCT(ScaleTiling, in_gm, tiling);
    COPY_TILING_WITH_STRUCT(Inner, &in_gm->inner, inner);
    COPY_TILING_WITH_ARRAY(float, 3, &in_gm->steps, again);
#if ORIG_DTYPE_X == DT_FLOAT && DT_FLOAT16 == 1
    if (TILING_KEY_IS(1)) Scale<DTYPE_X>(x, y, data.count, steps[2] + inner->flag);
    else if (TILING_KEY_LIST(2, 7)) Scale<DTYPE_X>(x, y, in_gm->count, (*again)[1]);
    else if (TILING_KEY_IS(4)) {
        GlobalTensor<uint8_t> out;
        out.SetGlobalBuffer(y);
        DataCopy(out, LocalTensor<uint8_t>(TPosition::VECCALC, 0, 32), 32);
    } else Scale<DTYPE_X>(x, y, data.count, 1, false);
#endif
}
"""
TEMPLATE = """#include "ascendc/host_api/tiling/template_argument.h"
ASCENDC_TPL_ARGS_DECL(Scale, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_INT32), ASCENDC_TPL_BOOL_DECL(negates, 0, 1),
                      ASCENDC_TPL_UINT_DECL(factor, 4, ASCENDC_TPL_UI_MIX, 2, 0, 2, 10, 11, 40, 30), );
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_BOOL_SEL(negates, 0, 1)));
static_assert(GET_TPL_TILING_KEY(C_DT_INT32, true, 30) == (3 | 1 << 8 | 6 << 9));
static_assert(GET_TPL_TILING_KEY(C_DT_INT32, true, 3) == INVALID_TILING_KEY);
struct Plain { uint32_t count; };
template <typename T, bool negates, uint32_t factor>
__global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(Plain);
    GET_TILING_DATA(data, tiling);
    Scale<T>(x, y, data.count, negates ? -T(factor) : T(factor));
}
"""
# As much of GoogleTest as shows which test a finding fails.
GTEST = """#include <iostream>
inline int failures;
#define ADD_FAILURE_AT(file, line) ++failures, std::cout << "\\nfailure at " << line << ": "
"""
TEST = """#include "gtest/gtest.h"
#ifdef __CCE_KT_TEST__
#include "tikicpulib.h"
#endif
#include "host.h"
enum { DT_FLOAT };
extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling);
void test(int key, int blocks) {
    float *x = (float*)AscendC::GmAlloc(128), *y = (float*)AscendC::GmAlloc(128), steps[] = {2, 3, 4};
    uint8_t *workspace = (uint8_t*)AscendC::GmAlloc(8), *tiling = (uint8_t*)AscendC::GmAlloc(32);
    optiling::ScaleTiling data;
    data.set_count(16);
    data.set_steps(steps);
    data.inner.set_flag(1);
    data.SaveToBuffer(tiling, 32);
    x[31] = 10;
    failures = 0;
    ICPU_SET_TILING_KEY(key);
    auto call = [](auto... arguments) { scale(arguments...); };
    ICPU_RUN_KF(call, blocks, (uint8_t*)x, (uint8_t*)y, workspace, tiling);
    std::cout << "\\nkey " << key << ": " << y[0] << " " << y[31] << " " << failures << std::endl;
    for (void* each : {(void*)x, (void*)y, (void*)workspace, (void*)tiling}) AscendC::GmFree(each);
}
int main() {
    test(1, 2);
    test(3, 2);
    test(3, 2);
    test(1, 3);
    test(1, 0);
    test(4, 1);
    AscendC::SetKernelMode(KernelMode::MIX_MODE);
    test(2, 1);
}
"""
TYPES = {"DTYPE_X": "float", "ORIG_DTYPE_X": "DT_FLOAT"}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "host.h").write_text(HOST_HEADER)
    (tmp_path / "scale.cpp").write_text(KERNEL + KEYED)
    return tmp_path


@pytest.mark.parametrize(("key", "blocks", "factor"), [(1, 2, 5), (7, 1, 3)])
def test_a_key_picks_the_branch_and_the_cores(folder, key, blocks, factor):
    x, y = np.arange(32, dtype=np.float32), np.zeros(32, np.float32)
    options = {"arch": "atlas_a2", "defines": TYPES, "tiling": folder / "host.h", "tiling_key": key}
    with catgen.build(folder / "scale.cpp", **options) as module:
        module.scale[blocks](x, y, np.zeros(8, np.uint8), np.array((16, (2, 3, 4), 1), TILING).tobytes())
        with pytest.raises(KernelError, match="GET_TILING_DATA is given a null pointer"):
            module.scale[blocks](x, y, None, None)
    np.testing.assert_array_equal(y, x * factor)


def test_a_key_with_no_branch_is_a_finding(tmp_path):
    kernels = {
        "chain": "if (TILING_KEY_IS(1)) { *x = 1; } else if (TILING_KEY_LIST(0x10, 3UL)) *x = 2;",
        "in_a_function": "Branch(x);",
        "gives_up": "if (TILING_KEY_IS(1)) *x = 1; else { if (TILING_KEY_IS(3)) *x = 2; else { return; } }",
        "inner_else": "if (TILING_KEY_LIST(1, 3)) { if (TILING_KEY_IS(1)) *x = 1; else *x = 2; }",
        "listed_only": "TILING_KEY_IS(1);\n#if TILING_KEY_IS(1)\n*x = 1;\n#endif\n",
        "goes_on": "if (TILING_KEY_IS(1)) return; *x = 5;",
        "has_else": "if (TILING_KEY_IS(3)) {} else if (TILING_KEY_IS(1)) do {} while (0); else if (*x) *x = 5;",
        "has_no_keys": "",
    }
    text = "__aicore__ inline void Branch(__gm__ int* x) { if constexpr (TILING_KEY_IS(1)) *x = 1; }\n"
    text += "".join(
        f"__global__ __vector__ void {name}(__gm__ int* x) {{ {body} }}\n" for name, body in kernels.items()
    )
    (tmp_path / "keys.asc").write_text(text)
    x = np.zeros(1, np.int32)
    with catgen.build(tmp_path / "keys.asc", arch="atlas_a2", tiling_key=2) as module:
        for name in list(kernels)[:5]:
            with pytest.raises(KernelError, match=rf"(?s){name} is .* key 2, .* the keys 1, 3, 16\b.*keys.asc:"):
                module[name][2](x)
        with warnings.catch_warnings(action="error"):
            module.has_else[1](x)
            module.has_no_keys[1](x)
        with pytest.warns(UserWarning, match="the tiling key 2, which no TILING_KEY_IS names"):
            module.goes_on[1](x)
    assert x == 5


def test_a_key_gives_a_template_its_arguments(tmp_path):
    (tmp_path / "scale.cpp").write_text(KERNEL + TEMPLATE)
    x, y = np.arange(8, dtype=np.int32), np.zeros(8, np.int32)
    with catgen.build(tmp_path / "scale.cpp", arch="atlas_a2", tiling_key=3 | 1 << 8 | 4 << 9) as module:
        module.scale[1](x, y, None, np.uint32(8).tobytes())
    np.testing.assert_array_equal(y, x * -11)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"tiling": "host.h"}, CompileError, "give the key"),
        ({"tiling_key": 1}, CompileError, "name the host's header"),
        ({"tiling_key": -1}, InputError, "tiling_key must be"),
        ({"tiling": "scale.cpp"}, InputError, "defines no tiling struct"),
        ({"tiling": "nowhere.h"}, InputError, "is not a file"),
    ],
)
def test_what_an_operator_lacks_is_named(folder, monkeypatch, options, error, words):
    monkeypatch.chdir(folder)
    with pytest.raises(error, match=words):
        catgen.build("scale.cpp", arch="atlas_a2", defines=TYPES, **options)


def test_a_finding_fails_its_own_test_and_no_other(cli, folder):
    (folder / "gtest").mkdir()
    (folder / "gtest/gtest.h").write_text(GTEST)
    (folder / "test.cpp").write_text(TEST)
    (folder / "host.h").write_text(HOST_HEADER.replace('#include "a/header/of/the/framework.h"', ""))
    options = ["--arch", "atlas_a2", "--auto-sync", "off", "--tiling", folder / "host.h"]
    options += [f"-D{name}={value}" for name, value in TYPES.items()]
    status, output = cli("run", folder / "test.cpp", folder / "scale.cpp", *options)
    results = re.findall(r"key (\d): (\S+) (\S+) (\d)", output)
    assert (status, [failures for *_, failures in results]) == (1, ["0", "1", "1", "1", "1", "0", "0"]), output
    assert (results[0], results[-1]) == (("1", "0", "50", "0"), ("2", "0", "30", "0"))
    assert re.findall(r"failure at 20: catgen: (\w+)", output) == ["race", "race", "out_of_bounds", "parameter"]
    assert "warning[uninitialized]: the test gets 32 bytes that come from undefined data" in output


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('#include "simt_api/asc_simt.h"', "SIMT"),
        ("__simt_vf__ inline void F(__gm__ int* p) { p[threadIdx.x] = 0; }", "SIMT"),
        ("__aicore__ void F() { AscendC::Simt::ThreadBarrier(); }", "SIMT"),
        ("__global__ void K(int* p) {\np[threadIdx.x] = 0; }\nvoid F() { K<<<1, 32, 0, nullptr>>>(0); }", "SIMT"),
        ('#include "tensor_api/tensor.h"', "the tensor API"),
        (
            '#include "register/op_def_registry.h"\nint F(gert::TilingContext* c) { return c->GetBlockDim(); }',
            "CANN's operator framework",
        ),
        ("using namespace AscendC::Te;", "the tensor API"),
        ("__aicore__ void F() { AscendC::Hccl<AscendC::HCCL_SERVER_TYPE_AICPU> hccl; }", "Hccl"),
    ],
)
def test_an_api_that_is_left_out_is_named(tmp_path, text, name):
    (tmp_path / "k.asc").write_text(text)
    with pytest.raises(KernelError, match=rf"unsupported\]: {name} is not emulated"):
        catgen.build(tmp_path / "k.asc")

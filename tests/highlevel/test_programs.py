"""The high-level API in a whole program: CANN's header names, the host's tiling, and the profile."""

import re

import pytest

PROGRAM = r"""
#include "acl/acl.h"
#include "kernel_operator.h"
#include "adv_api/math/erf.h"
#include "lib/math/kernel_operator_tanh_intf.h"
#include "lib/sigmoid/kernel_operator_sigmoid_intf.h"
#include "pad/broadcast.h"
#include "tiling/math/log_tiling.h"
#include "tiling/tiling_api.h"
using namespace AscendC;

BEGIN_TILING_DATA_DEF(HostTiling)
TILING_DATA_FIELD_DEF(uint32_t, space)
TILING_DATA_FIELD_DEF_STRUCT(optiling::RmsNormTiling, norm)
END_TILING_DATA_DEF
struct Tiling { uint32_t space; alignas(8) RmsNormTiling norm; };

// Operators pass these functions as template arguments, so their types are the devkit's to the letter.
template <void function(const LocalTensor<float>&, const LocalTensor<float>&, const uint32_t)>
__aicore__ void Apply(const LocalTensor<float>& to, const LocalTensor<float>& from) { function(to, from, 64); }

__global__ __vector__ void Kernel(GM_ADDR data, Tiling tiling) {
    GlobalTensor<float> global;
    global.SetGlobalBuffer((__gm__ float*)data);
    TPipe pipe;
    Fill(global, 20000, 3.0f);
    PipeBarrier<PIPE_ALL>();
    TBuf<> rows, room;
    pipe.InitBuffer(rows, 512);
    pipe.InitBuffer(room, tiling.space);
    const auto x = rows.Get<float>(), y = x[64];
    DataCopy(x, global[19936], 64);
    PipeBarrier<PIPE_ALL>();
    RmsNorm(y, x, x, room.Get<uint8_t>(), 7.0f, tiling.norm);
    Apply<ELEMENTWISE>(x, y);
    PipeBarrier<PIPE_ALL>();
    DataCopy(global, x, 64);
}

int main() {
    uint32_t most, least, factor, extra;
    const TensorShape shape({1, 1, 64}), many({4096});
    GetErfMaxMinTmpSize(many, 2, false, most, least);
    GetErfTmpBufferFactorSize(2, factor, extra);
    printf("Erf %u %u %u %u\n", most, least, factor, extra);
    GetPowerMaxMinTmpSize(many, TensorShape({1}), false, 4, false, most, least);
    GetPowerTmpBufferFactorSize(true, false, false, 4, factor, extra);
    printf("Power %u %u %u %u\n", most, least, factor, extra);
    optiling::SoftMaxTiling rows;
    SoftMaxTilingFunc(TensorShape({2, 10, 128}), 4, 9000, rows);
    printf("SoftMax %u %u %u\n", rows.get_splitM(), rows.get_rangeM(), rows.get_tailM());

    HostTiling host;
    GetRmsNormMaxMinTmpSize(shape, 4, most, least);
    host.set_space(least);
    if (GetRmsNormTilingInfo(shape, shape, least - 1, 4, host.norm)) return 2;
    if (!GetRmsNormTilingInfo(shape, shape, least, 4, host.norm)) return 3;
    Tiling tiling;
    host.SaveToBuffer(&tiling, sizeof(tiling));
    void* device;
    float value;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtMalloc(&device, 80000, ACL_MEM_MALLOC_HUGE_FIRST);
    Kernel<<<1, nullptr, nullptr>>>((uint8_t*)device, tiling);
    aclrtSynchronizeDevice();
    aclrtMemcpy(&value, 4, device, 4, ACL_MEMCPY_DEVICE_TO_HOST);
    printf("result %.4f\n", value);
    aclrtFree(device);
}
"""


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "main.asc"
    path.write_text(PROGRAM)
    return path


@pytest.mark.parametrize(
    ("arch", "power"), [("atlas_a2", "Power 82176 1536 5 256"), ("ascend950", "Power 49152 49152 3 0")]
)
def test_the_host_sizes_and_tiles_what_the_kernel_runs(cli, source, arch, power):
    status, printed = cli("run", source, "--arch", arch, "--strict", "-D", "ELEMENTWISE=Tanh<float>")
    assert status == 0, printed
    # 3 / sqrt(9 + 7) * 3 is 2.25.
    assert f"Erf 65536 2048 8 0\n{power}\nSoftMax 8 2 4\nresult 0.9780\n" in printed


def test_the_profile_says_which_costs_are_guesses(cli, source):
    status, printed = cli("profile", source, "--arch", "atlas_a2", "-D", "ELEMENTWISE=Tanh<float>")
    assert status == 0, printed
    assert "The cost of RmsNorm, Tanh is a guess" in printed


def test_a_function_that_the_chip_lacks_does_not_compile(cli, source):
    status, printed = cli("run", source, "--arch", "atlas_a2", "-D", "ELEMENTWISE=Rint<DEFAULT_RINT_CONFIG,float>")
    assert status != 0
    assert re.search(rf"{source.name}:\d+:\d+: error: Rint does not support this type on this architecture", printed)

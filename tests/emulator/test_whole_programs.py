"""Programs of several sources, inferred kernel types, and the forms of vector code that VF fusion tells apart."""

import pytest

from catgen.emulator import Executable, UserSources, catlass_headers
from catgen.hardware.arch import ASCEND950

KERNELS = """
#include "kernel_operator.h"
using namespace AscendC;
#define SCALE 2
struct Request { int form; };
constexpr uint32_t count = 256;
static int Offset() { return 100; }

__simd_vf__ inline void Invert(__ubuf__ float* to, __ubuf__ float* from, uint32_t left, uint16_t repeats) {
    Reg::RegTensor<float> value, one;
    for (uint16_t i = 0; i < repeats; ++i) {
        Reg::MaskReg mask = Reg::UpdateMask<float>(left);
        Reg::LoadAlign(value, from + i * 64);
        Reg::Duplicate(one, 1.0f, mask);
        Reg::Div(value, one, value, mask);
        Reg::StoreAlign(to + i * 64, value, mask);
    }
}

__simd_vf__ inline void AddOne(__ubuf__ float* to, __ubuf__ float* from, uint32_t left, uint16_t repeats) {
    Reg::RegTensor<float> value;
    for (uint16_t i = 0; i < repeats; ++i) {
        Reg::MaskReg mask = Reg::UpdateMask<float>(left);
        Reg::LoadAlign(value, from + i * 64);
        Reg::Adds(value, value, 1.0f, mask);
        Reg::StoreAlign(to + i * 64, value, mask);
    }
}

__global__ __aicore__ void Compute(GM_ADDR data, Request request) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
    pipe.InitBuffer(in, 1, count * 4);
    pipe.InitBuffer(out, 1, count * 4);
    GlobalTensor<float> global;
    global.SetGlobalBuffer((__gm__ float*)data);
    auto x = in.AllocTensor<float>(), y = out.AllocTensor<float>();
    DataCopy(x, global, count);
    in.EnQue(x);
    x = in.DeQue<float>();
    DataCopy(y, x, count);
    if (request.form == 0) {
        auto *from = (__ubuf__ float*)x.GetPhyAddr(), *to = (__ubuf__ float*)y.GetPhyAddr();
        Invert(to, from, count, 4);
        AddOne(to, to, count, 4);
    } else if (request.form == 1) {
        Add(y, x, x, 64, 4, {1, 1, 1, 8, 8, 8});
        Mul(y, y, x, 64, 4, {1, 1, 1, 8, 8, 8});
        Adds(y, y, 0.0f, 32, 4, {1, 1, 8, 8}); // half of each repeat, which no count can say
    } else {
        Add(y, x, x, count);
        Mul(y, y, x, count);
    }
    out.EnQue(y);
    y = out.DeQue<float>();
    DataCopy(global, y, count);
    in.FreeTensor(x);
    out.FreeTensor(y);
}

// Its Mmad must not make Compute a mixed kernel, whose two vector cores would race.
__global__ __aicore__ void Unused() { Mmad(LocalTensor<float>(), LocalTensor<half>(), LocalTensor<half>(), {}); }

int Start(uint8_t* data, Request request) {
    Compute<<<1, nullptr, nullptr>>>(data, request);
    if (request.form < 0) Unused<<<1, nullptr, nullptr>>>();
    return Offset() * SCALE;
}
"""
MAIN = r"""
#include <cstdio>
#include <vector>
#include "acl/acl.h"
#ifndef SCALE
#define SCALE 3
#endif
struct Request { int form; };
namespace { const size_t count = 1024; }
static int Offset() { return 1; }
int Start(uint8_t* data, Request request);

int main(int, char** argv) {
    aclrtSetDevice(0);
    std::vector<float> values(256, 4);
    void* data;
    aclrtMalloc(&data, count, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(data, count, values.data(), count, ACL_MEMCPY_HOST_TO_DEVICE);
    const int theirs = Start((uint8_t*)data, {argv[1][0] - '0'});
    aclrtSynchronizeDevice();
    aclrtMemcpy(values.data(), count, data, count, ACL_MEMCPY_DEVICE_TO_HOST);
    const bool alike = std::equal(values.begin() + 1, values.end(), values.begin());
    std::printf("%g %d %d", values[0], alike, theirs + Offset() * SCALE);
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("program")
    files = {folder / "kernels.asc": KERNELS, folder / "main.cpp": MAIN}
    for path, text in files.items():
        path.write_text(text)
    with Executable(UserSources(tuple(files), ASCEND950, catlass_headers())) as compiled:
        yield compiled


@pytest.mark.parametrize(("form", "value"), [("0", 1.25), ("1", 32), ("2", 32)], ids=["functions", "masks", "counts"])
def test_each_source_keeps_its_own_names_and_each_form_computes(program, form, value):
    outcome = program.run_main(["program", form])
    assert (outcome.findings, outcome.output) == ((), f"{value} 1 203")


def test_hints_name_only_what_the_count_form_could_do(program):
    outcome = program.run_main(["program", "1"], hints=True)
    assert outcome.ok
    assert [(item.severity, item.message.split()[0]) for item in outcome.findings] == [("hint", "Add"), ("hint", "Mul")]
    assert not program.run_main(["program", "2"], hints=True).findings

"""Host code as CATLASS's samples write it, in older trees too."""

import pytest

from catgen.emulator import Executable, UserSources, catlass_headers, program_sources
from catgen.hardware.arch import ATLAS_A2

HEADER = """
#pragma once
#include <functional>
struct Key { int value; };
namespace std {
template <> struct hash<Key> { size_t operator()(Key key) const { return key.value + 1; } };
}
"""
SOURCE = """
#include <acl/acl.h>
#include <kernel_operator.h>
#include <opdev/bfloat16.h>
#include <opdev/fp16_t.h>
#include <cstdio>
#include "key.h"
using namespace AscendC;
extern "C" int rtGetC2cCtrlAddr(uint64_t*, uint32_t*);
extern "C" int Twice(int value);

template <class T> __global__ [aicore] void Store(GM_ADDR out, uint16_t bits) {
    GlobalTensor<T> global;
    global.SetGlobalBuffer((__gm__ T*)out);
    LocalTensor<uint16_t> local(TPosition::VECCALC, 0, 16);
    Duplicate(local, bits, 16);
    PipeBarrier<PIPE_ALL>();
    DataCopy(global, local.ReinterpretCast<T>(), 32 / sizeof(T));
    PipeBarrier<PIPE_ALL>();
}

int main(int argc, char** argv) {
    aclrtSetDevice(0);
    uint64_t address = 0;
    uint32_t length = 0;
    rtGetC2cCtrlAddr(&address, &length);
    std::printf("%d %d", address != 0, Twice(std::hash<Key>()({20})));
    const op::fp16_t large = 2048, one = 1;
    op::bfloat16 sum = 256;
    sum += 3;
    std::printf(" %g %g %g %g", float(large + one), large + 1.0f, float(sum), float(sum + op::bfloat16(1)));
    std::printf(" %g", float(op::fp16_t(RAND_MAX)));
    uint8_t host[32], *device;
    aclrtMalloc((void**)&device, 32, ACL_MEM_MALLOC_HUGE_FIRST);
    const uint16_t bits = std::atoi(argv[2]);
    switch (argv[1][0]) {
    case 'h': Store<half><<<1, nullptr, nullptr>>>(device, bits); break;
    case 'b': Store<bfloat16_t><<<1, nullptr, nullptr>>>(device, bits); break;
    case 'f': Store<float><<<1, nullptr, nullptr>>>(device, bits); break;
    case 's':
    case 'i': Store<int32_t><<<1, nullptr, nullptr>>>(device, bits); break;
    }
    aclrtSynchronizeStream(nullptr);
    aclrtMemcpy(host, 32, device, 32, ACL_MEMCPY_DEVICE_TO_HOST);
    aclrtFree(device);
    void* pinned;
    aclrtMallocHost(&pinned, 8);
    aclrtFreeHost(argv[1][0] == 's' ? host : pinned);
}
extern "C" int Twice(int value) { return 2 * value; }
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    directory = tmp_path_factory.mktemp("host")
    (directory / "key.h").write_text(HEADER)
    (directory / "main.cpp").write_text(SOURCE)
    with Executable(UserSources((directory / "main.cpp",), ATLAS_A2, catlass_headers())) as compiled:
        yield compiled


def test_a_program_may_extend_std_and_declare_the_runtime_itself(program):
    outcome = program.run_main(["main", "half", "0"])
    assert (outcome.output.split()[:2], outcome.findings) == (["1", "42"], ())


def test_the_hosts_16_bit_floats_round_each_operation(program):
    assert program.run_main(["main", "half", "0"]).output.split()[2:] == ["2048", "2049", "260", "260", "65504"]


@pytest.mark.parametrize(
    ("dtype", "bits", "nans"),
    [
        ("half", 0x7C01, 16),
        ("half", 0xFC00, 0),
        ("bfloat16_t", 0x7C01, 0),
        ("bfloat16_t", 0xFFC0, 16),
        ("float", 0x7F80, 8),
        ("int32_t", 0xFFFF, 0),
    ],
)
def test_nan_that_reaches_the_host_is_a_warning(program, dtype, bits, nans):
    findings = program.run_main(["main", dtype, str(bits)], strict=False).findings
    assert [(finding.kind, finding.severity) for finding in findings] == [("mismatch", "warning")] * bool(nans)
    assert all(f"{nans} {dtype} values that are NaN" in finding.message for finding in findings)


def test_freeing_the_stack_is_refused_and_does_not_abort(program):
    [finding] = program.run_main(["main", "stack", "0"]).findings
    assert (finding.kind, finding.message[:13]) == ("lifetime", "aclrtFreeHost")


def test_catlass_knows_that_int4_is_half_a_byte(tmp_path):
    path = tmp_path / "bits.cpp"
    path.write_text(
        '#include "catlass/numeric_size.hpp"\nint main() { return Catlass::SizeOfBits<AscendC::int4b_t>::value; }'
    )
    with Executable(program_sources([path], "atlas_a2")) as compiled:
        assert compiled.run_main(["bits"]).status == 4

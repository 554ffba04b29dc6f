"""What the NPU compiler's auto-sync adds, under each setting."""

import numpy as np
import pytest

import catgen
from catgen.base.errors import InputError
from catgen.emulator import Executable, program_sources
from catgen.sdk.command import parse

SOURCE = """
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
#if __NPU_ARCH__ == 3510
__simd_vf__ inline void Ones(__ubuf__ int32_t* to) {
    Reg::RegTensor<int32_t> value;
    Reg::MaskReg all = Reg::CreateMask<int32_t>();
    Reg::Duplicate(value, 1);
    Reg::StoreAlign(to, value, all);
}
#endif
extern "C" __global__ __vector__ void run(GM_ADDR data, int32_t which) {
    GlobalTensor<int32_t> global;
    global.SetGlobalBuffer((__gm__ int32_t*)data);
    LocalTensor<int32_t> a(TPosition::VECCALC, 0, 64), b(TPosition::VECCALC, 256, 64);
    Duplicate(b, 1, 64);
    PipeBarrier<PIPE_ALL>();
    switch (which) {
    case 0: Duplicate(a, 1, 8); Add(b, a, a, 8); break;
    case 1: Duplicate(a, 1, 8); a.GetValue(0); break;
    case 2: b.SetValue(0, 2); DataCopy(global, b, 8); break;
    case 3: DataCopy(a, global, 8); a.GetValue(0); Add(b, a, a, 8); break;
    case 4: DataCopy(a, global, 8); Add(b, a, a, 8); break;
    case 5: DataCopy(global, b, 8); global.SetValue(0, 1); break;
#if __NPU_ARCH__ == 3510
    case 6: DataCopy(global, b, 8); AtomicAdd((__gm__ int32_t*)data, 1); break;
    case 7: DataCopy(global, b, 8); ReadGmByPassDCache((__gm__ int32_t*)data); break;
    case 8: asc_vf_call<Ones>((__ubuf__ int32_t*)a.GetPhyAddr()); a.GetValue(0); break;
#endif
    }
    PipeBarrier<PIPE_ALL>();
}
int main(int, char** argv) {
    void* data;
    aclrtSetDevice(0);
    aclrtMalloc(&data, 64, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemset(data, 64, 0, 64);
    run<<<1, nullptr, nullptr>>>((uint8_t*)data, argv[1][0] - '0');
    return aclrtSynchronizeDevice();
}
"""
ADDED, NEVER = ("", "warning", "error"), ("error",) * 3


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("auto_sync") / "run.asc"
    path.write_text(SOURCE)
    return path


@pytest.mark.parametrize(
    ("arch", "expected"),
    [
        ("atlas_a2", {0: ADDED, 1: ADDED, 2: ADDED, 3: ADDED, 4: NEVER, 5: ("warning", "warning", "error")}),
        ("ascend950", {0: ("",) * 3, 1: ADDED, 6: NEVER, 7: NEVER, 8: NEVER}),
    ],
)
def test_the_verdict_when_on_unstated_and_off(source, arch, expected):
    def verdict(case, setting):
        findings = program.run_main(["run", str(case)], strict=False, auto_sync=setting).findings
        return " ".join({finding.severity for finding in findings})

    with Executable(program_sources([source], arch)) as program:
        assert {case: tuple(verdict(case, each) for each in ("on", None, "off")) for case in expected} == expected


def test_a_kernel_keeps_the_setting_that_it_was_compiled_with(source):
    module = catgen.build(source, arch="atlas_a2", auto_sync="off")
    with module, pytest.raises(catgen.KernelError, match="but it is off"):
        module.run[1](np.zeros(16, np.int32), 0)
    with pytest.raises(InputError, match="auto_sync"):
        catgen.build(source, auto_sync="maybe")


@pytest.mark.parametrize(
    ("options", "setting"),
    [
        ("--cce-auto-sync-log=file", None),
        ("--cce-auto-sync", "on"),
        ("--cce-auto-sync=off --cce-auto-sync=on", "on"),
        ("--cce-auto-sync --cce-auto-sync=off", "off"),
    ],
)
def test_the_compilers_last_option_counts(options, setting):
    assert parse(options.split()).auto_sync() == setting


def test_the_compiler_refuses_another_value():
    with pytest.raises(InputError, match="on or off, not 'of'"):
        parse(["--cce-auto-sync=of"]).auto_sync()

"""What real runs record of the scalar unit and of L2 hints."""

from pathlib import Path

import numpy as np
import pytest

import catgen
from catgen.emulator import program_sources
from catgen.emulator.recording import Trait
from catgen.hardware.chips import MIB, fitted_rates
from catgen.timing import profile_program

EXAMPLES = Path(__file__).parents[2] / "examples"

# Each kernel reads the same 32 KiB 32 times.
PROGRAM = """
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
__global__ __vector__ void reread(GM_ADDR data, int hint, int stride) {
    GlobalTensor<int32_t> gm;
    gm.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(data));
    if (hint == 1) gm.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    if (hint == 2) gm.SetL2CacheHint<CacheRwMode::WRITE>(CacheMode::CACHE_MODE_DISABLE);
    LocalTensor<int32_t> ub(TPosition::VECCALC, 0, 8192);
    for (int turn = 0; turn < 32; ++turn) {
        DataCopy(ub, gm[turn * turn % 7 * stride], 8192);
        PipeBarrier<PIPE_ALL>();
    }
}
int main() {
    aclrtSetDevice(0);
    void* data;
    aclrtMalloc(&data, 1 << 20, ACL_MEM_MALLOC_HUGE_FIRST);
    for (int hint : {0, 1, 2}) reread<<<1, nullptr, nullptr>>>(static_cast<uint8_t*>(data), hint, 0);
    reread<<<1, nullptr, nullptr>>>(static_cast<uint8_t*>(data), 0, 8192);
    aclrtSynchronizeStream(nullptr);
}
"""


def test_hints_and_index_arithmetic_reach_the_model(tmp_path):
    (source := tmp_path / "reread.asc").write_text(PROGRAM)
    plain, bypassing, for_writes, scattered = profile_program(program_sources([source])).launches
    assert [each.timeline.hbm_bytes for each in (plain, bypassing, for_writes)] == [MIB / 32, MIB, MIB / 32]
    assert Trait.REINDEXES.of(plain.timeline.workload.launch.records).sum() == 1
    assert scattered.pipes["aiv_scalar"].time_us > plain.pipes["aiv_scalar"].time_us


def test_cppyy_and_clang_give_the_same_scalar_work(tmp_path):
    spec, shape = catgen.load(EXAMPLES / "matmul_add.toml"), (300, 520, 600)
    folder = catgen.generate(spec, tmp_path / "project")
    sources = program_sources([folder / f"{spec.name}.cpp"], spec.arch, include_dirs=[folder])
    profiles = catgen.profile(spec, shape), profile_program(sources, [*map(str, shape)], skip_data=True)
    on_cppyy, on_clang = (it.longest.timeline.workload.scalar_cycles(fitted_rates(it.chip.arch)) for it in profiles)
    np.testing.assert_array_equal(on_cppyy, on_clang)


def test_only_an_error_that_cuts_the_run_short_stops_a_profile(cli, tmp_path):
    source = tmp_path / "faulty.asc"
    source.write_text(PROGRAM.replace("    for (int turn", "    SetFlag<HardEvent::V_S>(0);\n    for (int turn"))
    status, printed = cli("profile", source)
    assert status == 0
    assert all(text in printed for text in ("predicted time", "error[flag]", "timed in spite of these errors"))
    source.write_text(PROGRAM.replace("1 << 20", "1 << 15"))
    with pytest.raises(catgen.KernelError, match="out_of_bounds"):
        profile_program(program_sources([source]))

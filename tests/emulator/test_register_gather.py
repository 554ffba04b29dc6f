"""A register's gather, which follows each lane's own element."""

import numpy as np

from catgen.hardware.arch import ASCEND950
from emulator.device import Kernels, result

PRELUDE = """
__simd_vf__ inline void Pick(__ubuf__ float* to, __ubuf__ float* table, __ubuf__ uint32_t* picks) {
    Reg::RegTensor<uint32_t> indices;
    Reg::RegTensor<float> picked;
    Reg::MaskReg all = Reg::CreateMask<float>();
    Reg::LoadAlign(indices, picks);
    Reg::Gather(picked, table, indices, all);
    Reg::StoreAlign(to, picked, all);
}
template <class T> __aicore__ inline __ubuf__ T* Ub(uint32_t offset) { return (__ubuf__ T*)At<T>(offset).GetPhyAddr(); }
"""
gather = Kernels(ASCEND950, PRELUDE).add("""
    DataCopy(At<uint32_t>(1024), Gm<uint32_t>(y), 64);
    DataCopy(At<float>(0), Gm<float>(x), 32);
    Drain();
    if (option) DataCopy(At<float>(96), Gm<float>(x), 8); // nothing waits for this
    asc_vf_call<Pick>(Ub<float>(2048), Ub<float>(0), Ub<uint32_t>(1024));
    Drain();
    DataCopy(Gm<float>(out), At<float>(2048), 64);
    Drain();
""")
TABLE = np.arange(32, dtype=np.float32) + 0.5
PICKS = np.repeat(np.array([7, 3, 23, 3], np.uint32), 16)


def run(last=3, option=0):
    return gather(TABLE, np.append(PICKS[:-2], np.uint32([last, last])), out=(64, np.float32), option=option)


def test_lanes_may_share_an_element():
    np.testing.assert_array_equal(result(run()), TABLE[PICKS])


def test_only_the_lanes_of_an_undefined_element_are_undefined():
    (finding,) = run(last=40).findings
    assert "gets 8 bytes that come from undefined data, the first at bytes [248, 256)" in finding.message


def test_only_the_elements_that_are_picked_can_race():
    assert not run(option=1).findings
    assert [finding.kind for finding in run(last=25, option=1).findings] == ["race"]

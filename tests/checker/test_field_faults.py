"""Faults of the kinds that have reached users of CATLASS, vllm-ascend, tilelang-ascend, pypto and PTOAS."""

import numpy as np
import pytest

import catgen
from catgen.hardware.arch import ATLAS_A2
from checker.faults import Faults

MIX = "__mix__(1, 2)"
FAULTS = Faults()
fault = FAULTS.add

fault("next tile overwrites the bias in L1", "race", "SetFlag<HardEvent::MTE1_MTE2>", """
    for (int tile = 0; tile < 2; ++tile) {
        DataCopy(L1<float>(0), Gm<float>(x)[16 * tile], 16); // !
        Sync<HardEvent::MTE2_MTE1>();
        DataCopy(At<float, TPosition::C2>(64 * tile), L1<float>(0), DataCopyParams(1, 1, 0, 0)); // !
        if (mended) Sync<HardEvent::MTE1_MTE2>(); else PipeBarrier<PIPE_MTE2>();
    }
""", arch=ATLAS_A2, on="__cube__")  # fmt: skip

fault("sixteen signals with no answer", "flag", "can pass 15", """
    for (int tile = 1; tile <= 16; ++tile) {
        const bool answer = mended && tile == 15;
        if ASCEND_IS_AIC {
            CrossCoreSetFlag<2, PIPE_FIX>(0); // !
            if (answer) CrossCoreWaitFlag(1);
        } else {
            CrossCoreWaitFlag(0);
            if (answer) CrossCoreSetFlag<2, PIPE_MTE3>(1);
        }
    }
""", arch=ATLAS_A2, on=MIX)  # fmt: skip

fault("a stride wraps in 16 bits", "parameter", "65776, which wraps to 240", """
    DataCopyParams params;
    params.blockCount = 2;
    params.blockLen = 16;
    params.srcStride = (mended ? 256 : 65792) - 16;
    DataCopy(L1<half>(0), Gm<half>(x), params); // !
""", on="__cube__")  # fmt: skip

fault("return with a Fixpipe in flight", "race", "still in flight on FIX", """
    LoadOperands(x);
    Mmad(L0C(), L0A(), L0B(), Step(true, 3));
    Fixpipe(Gm<float>(out), L0C(), Square(3)); // !
    if (mended) Drain();
""", arch=ATLAS_A2, on="__cube__", severity="warning", floats=256)  # fmt: skip

fault("scalar read of a vector result", "race", "SetFlag<HardEvent::V_S>", """
    Duplicate(At<float>(0), 2.0f, 8); // !
    if (mended) Sync<HardEvent::V_S>();
    Gm<float>(out).SetValue(0, At<float>(0).GetValue(3)); // !
""", arch=ATLAS_A2, severity="warning", floats=1)  # fmt: skip

fault("garbage tail enters a matmul", "uninitialized", "come from undefined data", """
    DataCopy(L1<half>(0), Gm<half>(x), 256);
    DataCopy(L1<half>(512), Gm<half>(x), Nd2NzParams(1, 10, 16, 0, 16, 16, 1, 0)); // ten rows of B
    Sync<HardEvent::MTE2_MTE1>();
    LoadData(L0A(), L1<half>(0), LoadData2DParams(0, 1, 1, 0, 0, false, 0));
    LoadData(L0B(), L1<half>(512), LoadData2DParams(0, 1, 1, 0, 0, true, 0));
    Sync<HardEvent::MTE1_M>();
    Mmad(L0C(), L0A(), L0B(), MmadParams(16, 16, mended ? 10 : 16, 0, false, true));
    Sync<HardEvent::M_FIX>();
    Fixpipe(Gm<float>(out), L0C(), Square()); // !
    Drain();
""", arch=ATLAS_A2, on="__cube__", floats=256)  # fmt: skip

fault("workspace slot reused without waiting", "race", "CrossCoreWaitFlag", """
    if ASCEND_IS_AIC {
        LoadOperands(x);
        Mmad(L0C(), L0A(), L0B(), Step());
        Sync<HardEvent::M_FIX>();
    }
    for (int tile = 0; tile < 2; ++tile) {
        if ASCEND_IS_AIC {
            Fixpipe(Gm<float>(y), L0C(), Square()); // !
            CrossCoreSetFlag<2, PIPE_FIX>(0);
            if (mended) CrossCoreWaitFlag(1); else PipeBarrier<PIPE_FIX>();
        } else {
            CrossCoreWaitFlag(0);
            DataCopy(At<float>(1024 * tile), Gm<float>(y), 256); // !
            if (mended) CrossCoreSetFlag<2, PIPE_MTE2>(1);
        }
    }
    Drain();
""", arch=ATLAS_A2, on=MIX)  # fmt: skip

fault("buffers sum to more than UB", "capacity", "131072 + 32768 + 65536 bytes need 229376 bytes of UB", """
    TPipe pipe;
    TQue<TPosition::VECIN, 2> inputs;
    TBuf<TPosition::VECCALC> scratch, more;
    pipe.InitBuffer(inputs, 2, 65536); // !
    pipe.InitBuffer(scratch, 32768); // !
    pipe.InitBuffer(more, mended ? 32768 : 65536); // !
""", arch=ATLAS_A2)  # fmt: skip

fault("DataCopyPad rows taken as packed", "uninitialized", "come from undefined data", """
    DataCopyPad(At<float>(0), Gm<float>(x), DataCopyExtParams(8, 4, 0, 0, 0), DataCopyPadExtParams<float>());
    Sync<HardEvent::MTE2_MTE3>();
    DataCopyPad(Gm<float>(out), At<float>(0), DataCopyExtParams(mended ? 8 : 1, mended ? 4 : 32, 0, 0, 0)); // !
    Drain();
""", arch=ATLAS_A2, floats=8)  # fmt: skip

fault("store waits on the wrong pipe", "race", "SetFlag<HardEvent::V_MTE3>", """
    Duplicate(At<float>(0), 2.0f, 8); // !
    if (mended) Sync<HardEvent::V_MTE3>(); else Sync<HardEvent::S_MTE3>();
    DataCopy(Gm<float>(out), At<float>(0), 8); // !
    Drain();
""", floats=8)  # fmt: skip

fault("scalar store stays in the cache", "race", "still in the cache of vector core 0", """
    if (GetBlockIdx() == 0) {
        Gm<float>(y).SetValue(0, 5.0f); // !
        if (mended) DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(Gm<float>(y));
    }
    SyncAll();
    if (GetBlockIdx() == 1) Gm<float>(out).SetValue(0, Gm<float>(y).GetValue(0)); // !
""", arch=ATLAS_A2, on="__mix__(0, 1)", blocks=2, floats=1)  # fmt: skip

fault("two cores store into one cache line", "race", "both store scalars into the cache line", """
    Gm<float>(y).SetValue(GetBlockIdx() * (mended ? 16 : 1), 1.0f); // !
    DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(Gm<float>(y));
""", arch=ATLAS_A2, blocks=2)  # fmt: skip

fault("wait inside a loop that runs zero times", "flag", "set twice", """
    for (int rows : {0, 1}) {
        SetFlag<HardEvent::V_MTE2>(0); // !
        if (mended) WaitFlag<HardEvent::V_MTE2>(0);
        for (int row = 0; row < rows; ++row) {
            if (!mended) WaitFlag<HardEvent::V_MTE2>(0);
        }
    }
""")  # fmt: skip


@pytest.mark.parametrize("case", FAULTS, ids=lambda case: case.name)
def test_fault_is_reported_and_its_fix_is_not(case):
    case.check()


def test_exp_overflowing_into_nan_is_a_mismatch(tmp_path):
    """tanh written as (e^2x - 1) / (e^2x + 1), with and without the clamp that keeps e^2x finite."""
    operand = {"dtype": "float32"}
    spec = catgen.Spec(
        name="tanh",
        a=operand,
        b=operand,
        values={"e": "exp(2 * minimum(acc, 20))"},
        outputs={"d": {"dtype": "float32", "expr": "(e - 1) / (e + 1)"}},
        epilogue={"vf_fusion": False},
    )
    catgen.generate(spec, tmp_path)
    assert catgen.verify(tmp_path, shapes=[(16, 16, 64)]).ok
    header = tmp_path / "tanh.hpp"
    header.write_text(header.read_text().replace("20.0f", "1e30f"))
    with catgen.compile(tmp_path) as kernel:
        assert np.isnan(kernel(a=np.ones((1, 64), "f4"), b=np.ones((64, 1), "f4"))["d"]).all()
    assert {finding.kind for finding in catgen.verify(tmp_path, shapes=[(16, 16, 64)]).findings} == {"mismatch"}

"""The scalar cache, flags in GM, lanes, and what a core keeps from one instruction or kernel to the next."""

import numpy as np
import pytest

from catgen.hardware.arch import ASCEND950, ATLAS_A2
from checker.faults import Faults
from emulator.device import result

FAULTS = Faults()
fault = FAULTS.add
VECTORS = "__mix__(0, 1)"
CLEAN = "DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(Gm<float>(y));"

# fmt: off

# The scalar cache

fault("a line is read, rewritten by a copy and read again", "race", "from a stale line", f"""
    Gm<float>(y).GetValue(15); // !
    Duplicate(At<float>(0), 1.0f, 8);
    Drain();
    DataCopy(Gm<float>(y), At<float>(0), 8); // !
    Drain();
    if (mended) {CLEAN}
    Gm<float>(y).GetValue(0); // !
""")

fault("a line is stale after another core's store", "race", "from a stale line", f"""
    Gm<float>(y).GetValue(1); // !
    SyncAll();
    if (GetBlockIdx() == 1) {{ Gm<float>(y).SetValue(0, 2); {CLEAN} }} // !
    SyncAll();
    if (mended) {CLEAN}
    Gm<float>(y).GetValue(0); // !
""", on=VECTORS, blocks=2)

fault("a dirty line goes back over a copy beside the store", "race", "goes back whole", f"""
    Gm<float>(y).SetValue(15, 2); // !
    if (mended) {CLEAN}
    Duplicate(At<float>(0), 1.0f, 8);
    Drain();
    DataCopy(Gm<float>(y), At<float>(0), 8); // !
    Drain();
""")

fault("a flag is polled through the cache", "race", "nothing orders them", f"""
    if (GetBlockIdx() == 1) {{ Gm<int32_t>(y).SetValue(0, 7); {CLEAN} }} // !
    else do {{ if (mended) {CLEAN} }} while (Gm<int32_t>(y).GetValue(0) != 7); // !
""", blocks=2)

# Flags in GM

for writer in (0, 1):
    for setting, store in {
        "a copy": "DataCopy(flag, At<int32_t>(0), 8);",
        "an atomic copy": "SetAtomicAdd<int32_t>(); DataCopy(flag, At<int32_t>(0), 8); DisableDmaAtomic();",
        "a scalar atomic": "AtomicAdd((__gm__ int32_t*)x, 7);",
    }.items():
        for polling, read in {
            "copies": "DataCopy(At<int32_t>(0), flag, 8); Drain(); seen = At<int32_t>(0).GetValue(0); Drain();",
            "atomics": "seen = AtomicAdd((__gm__ int32_t*)x, 0);",
        }.items():
            if setting != "a scalar atomic" or polling != "atomics":
                fault(f"core {writer} sets a flag with {setting}, polled with {polling}", "race", "of x", f"""
                    auto flag = Gm<int32_t>(x);
                    if (GetBlockIdx() == {writer}) {{
                        Duplicate(At<int32_t>(0), 7, 256);
                        Drain();
                        DataCopy(Gm<int32_t>(y), At<int32_t>(0), 256);
                        Drain();
                        {store} // !
                    }} else {{
                        int32_t seen;
                        do {{ {read} }} while (mended && (seen & 7) != 7); // !
                        if (mended) DataCopy(At<int32_t>(1024), Gm<int32_t>(y), 256);
                    }}
                    Drain();
                """, blocks=2)

fault("a flag overtakes its data", "race", "of y", """
    if (GetBlockIdx() == 1) {
        Duplicate(At<int32_t>(0), 7, 256);
        Drain();
        DataCopy(Gm<int32_t>(y), At<int32_t>(0), 256); // !
        if (mended) PipeBarrier<PIPE_MTE3>();
        DataCopy(Gm<int32_t>(x), At<int32_t>(0), 8);
    } else {
        do { Drain(); DataCopy(At<int32_t>(0), Gm<int32_t>(x), 8); Drain(); } while (At<int32_t>(0).GetValue(0) != 7);
        DataCopy(At<int32_t>(1024), Gm<int32_t>(y), 256); // !
    }
    Drain();
""", blocks=2)

fault("cores copy the same values", "race", "both store the same values", """
    Duplicate(At<float>(0), 3.0f, 64);
    Drain();
    DataCopy(Gm<float>(y)[(mended ? 64 : 56) * GetBlockIdx()], At<float>(0), 64); // !
    Drain();
""", blocks=4, severity="warning")

fault("cores store the same scalars", "race", "both store the same values", """
    for (int i = 0; i < 2; ++i) if (!mended || GetBlockIdx() == 0) Gm<float>(y).SetValue(i, i); // !
""", blocks=4, severity="warning")

# Lanes

fault("only the lanes of a load that are stored race", "race", "MTE2_V", """
    Duplicate(At<float>(0), 1.0f, 8);
    DataCopy(At<float>(32), Gm<float>(x), 8); // !
    __VEC_SCOPE__ {
        Reg::RegTensor<float> value;
        uint32_t count = mended ? 8 : 9;
        auto all = Reg::CreateMask<float>(), some = Reg::UpdateMask<float>(count);
        Reg::LoadAlign(value, (__ubuf__ float*)At<float>(0).GetPhyAddr());
        Reg::Exp(value, value, all);
        Reg::StoreAlign((__ubuf__ float*)At<float>(1024).GetPhyAddr(), value, some);
    }
""")

fault("only the lanes of a load that are summed need a barrier", "race", "LocalMemBar", """
    Duplicate(At<float>(0), 1.0f, 64);
    __VEC_SCOPE__ {
        Reg::RegTensor<float> one, value;
        uint32_t count = mended ? 8 : 9;
        auto all = Reg::CreateMask<float>(), some = Reg::UpdateMask<float>(count);
        Reg::Duplicate(one, 1.0f);
        Reg::StoreAlign((__ubuf__ float*)At<float>(32).GetPhyAddr(), one, all);
        Reg::LoadAlign(value, (__ubuf__ float*)At<float>(0).GetPhyAddr()); // !
        Reg::Add(one, one, value, some);
        Reg::StoreAlign((__ubuf__ float*)At<float>(1024).GetPhyAddr(), one, all);
    }
""")

fault("one undefined lane of a comparison", "uninitialized", "the first at bytes [20, 24)", """
    Duplicate(At<float>(0), 1.0f, mended ? 6 : 5);
    Duplicate(At<float>(256), 2.0f, 64);
    CompareScalar(At<uint8_t>(512), At<float>(0), 0.0f, CMPMODE::GT, 64);
    Select(At<float>(768), At<uint8_t>(512), At<float>(256), 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);
    Drain();
    DataCopyPad(Gm<float>(out), At<float>(768), DataCopyExtParams(1, 24, 0, 0, 0)); // !
    Drain();
""", floats=6)

# State

for name, arch, on, change, undo in [
    ("counter mode", ATLAS_A2, "__vector__", "SetMaskCount()", "SetMaskNorm()"),
    ("saturation", ASCEND950, "__vector__", "SetCtrlSpr<60, 60>(0)", "ResetCtrlSpr<60, 60>()"),
    ("HF32", ATLAS_A2, "__cube__", "SetHF32Mode(true)", "SetHF32Mode(false)"),
]:
    fault(f"{name} is left on", "flag", name, f"{change}; if (mended) {undo};", arch=arch, on=on, severity="warning")

fault("a reserved event id", "flag", "event id 7, which is reserved", """
    SetFlag<HardEvent::V_MTE3>(mended ? 5 : 7); // !
    WaitFlag<HardEvent::V_MTE3>(mended ? 5 : 7);
""", severity="warning")

fault("one core's float sums in an open order", "race", "PipeBarrier<PIPE_MTE3>", """
    Duplicate(At<float>(0), 1.0f, 8);
    Drain();
    mended ? SetAtomicMax<float>() : SetAtomicAdd<float>();
    for (int i = 0; i < 3; ++i) DataCopy(Gm<float>(y), At<float>(0), 8); // !
    DisableDmaAtomic();
    Drain();
""", severity="warning")

fault("an empty mask at the end of UB", "out_of_bounds", "starts at byte 196608 of UB", """
    Abs(At<float>(0), At<float>(196608 - 32 * mended), uint64_t{0}, 1, {}); // !
""", arch=ATLAS_A2)

fault("data in the top of UB under a Select", "capacity", "top 8 KiB, which Select reserves", """
    auto kept = At<float>((mended ? 183 : 184) * 1024);
    Duplicate(kept, 1.0f, 64);
    Duplicate(At<uint16_t>(512), uint16_t(1), 16);
    Duplicate(At<float>(0), 1.0f, 64);
    Drain();
    Select(At<float>(256), At<uint8_t>(512), At<float>(0), 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64); // !
    Drain();
    DataCopy(Gm<float>(out), kept, 64); // !
    Drain();
""", arch=ATLAS_A2, floats=64)

fault("a block stride wraps", "parameter", "a block stride of Add is given 257", """
    BinaryRepeatParams steps;
    steps.src1BlkStride = 257;
    Add(At<float>(0), At<float>(256), At<float>(512), mended ? 8 : 9, 1, steps); // !
""", arch=ATLAS_A2)

# fmt: on

saturating = FAULTS.kernels[ATLAS_A2].add(
    """
    SetSaturationFlag<SaturationMode::FLOAT>(option);
    LoadOperands(x);
    Mmad(L0C(), L0A(), L0B(), Step(true, 3));
    auto narrowing = Square(2);
    narrowing.quantPre = F322F16;
    Fixpipe(Gm<half>(out), L0C(), narrowing);
    Fixpipe(Gm<float>(out)[128], L0C(), Square(3));
    Drain();
    SetSaturationFlag<SaturationMode::FLOAT>(false);
""",
    "__cube__",
)


@pytest.mark.parametrize("case", FAULTS, ids=lambda case: case.name)
def test_fault_is_reported_and_its_fix_is_not(case):
    case.check()


@pytest.mark.parametrize(
    ("value", "saturates", "narrow", "wide"),
    [(100, False, np.inf, 160000), (100, True, 65504, 160000), (np.inf, True, 65504, np.finfo("f4").max)],
)
def test_mmad_and_fixpipe_saturate(value, saturates, narrow, wide):
    out = result(saturating(np.full(256, value, np.float16), out=(384, np.float32), option=saturates))
    assert (out[:128].view(np.float16) == narrow).all()
    assert (out[128:] == wide).all()

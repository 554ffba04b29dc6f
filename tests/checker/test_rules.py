"""One faulty and one mended kernel for each of the checker's rules."""

import pytest

from catgen.hardware.arch import ASCEND950, ATLAS_A2
from checker.faults import Faults

MIX = "__mix__(1, 2)"
FAULTS = Faults()
fault = FAULTS.add

# fmt: off

# Order inside a core

fault("vector instructions need a barrier on the 2201", "race", "PipeBarrier<PIPE_V>", """
    Duplicate(At<float>(0), 1.0f, 64); // !
    if (mended) PipeBarrier<PIPE_V>();
    Exp(At<float>(256), At<float>(0), 64); // !
""", arch=ATLAS_A2, severity="warning")

fault("two loads into one place", "race", "PipeBarrier<PIPE_MTE2>", """
    DataCopy(At<float>(0), Gm<float>(x), 16); // !
    if (mended) { Sync<HardEvent::MTE2_V>(); Sync<HardEvent::V_MTE2>(); } // a round trip orders them too
    DataCopy(At<float>(32), Gm<float>(y), 16); // !
""")

fault("a set does not hold back its own pipe", "race", "bytes [0, 64) of UB", """
    if (!mended) SetFlag<HardEvent::MTE2_V>(1);
    DataCopy(At<float>(0), Gm<float>(x), 16); // !
    if (mended) SetFlag<HardEvent::MTE2_V>(1);
    WaitFlag<HardEvent::MTE2_V>(1);
    Abs(At<float>(64), At<float>(0), 16); // !
""")

fault("interleaved rows do not overlap", "race", "bytes [32, 64) of UB", """
    DataCopy(At<float>(0), Gm<float>(x), DataCopyParams(4, mended ? 1 : 2, 0, mended ? 3 : 2)); // !
    DataCopy(At<float>(32), Gm<float>(y), DataCopyParams(4, 1, 0, 3)); // !
""")

fault("a tile meets one of a row of tiles at its corner", "race", "bytes [1472, 1504) of UB", """
    for (int tile = 0; tile < 4; ++tile) { // four rows of 64 bytes each, in a matrix whose rows have 416
        DataCopy(At<float>(160 + 64 * tile - 160 * !tile), Gm<float>(x), DataCopyParams(4, 2, 0, 11)); // !
    }
    DataCopy(At<float>(mended ? 1408 : 1440), Gm<float>(y), DataCopyParams(4, 2, 0, 11)); // !
""")

fault("small Mmads need a barrier", "race", "PipeBarrier<PIPE_M>", """
    LoadOperands(x);
    Mmad(L0C(), L0A(), L0B(), Step()); // !
    if (mended) PipeBarrier<PIPE_M>();
    Mmad(L0C(), L0A(), L0B(), Step(false)); // !
""", on="__cube__")

fault("L0A is reloaded under an Mmad", "race", "SetFlag<HardEvent::M_MTE1>", """
    LoadOperands(x);
    Mmad(L0C(), L0A(), L0B(), Step()); // !
    if (mended) Sync<HardEvent::M_MTE1>(); else PipeBarrier<PIPE_MTE1>();
    LoadData(L0A(), L1<half>(0), LoadData2DParams(0, 1, 1, 0, 0, false, 0)); // !
""", on="__cube__")

fault("the unit flag orders Mmad and Fixpipe", "race", "of L0C", """
    LoadOperands(x);
    for (int tile = 0; tile < 2; ++tile) {
        Mmad(L0C(), L0A(), L0B(), Step(true, mended ? 3 : 0)); // !
        PipeBarrier<PIPE_M>();
        Fixpipe(Gm<float>(out)[256 * tile], L0C(), Square(mended ? 3 : 0)); // !
    }
    Drain();
""", on="__cube__", floats=512)

fault("Fixpipe waits for a unit flag that never comes", "deadlock", "an Mmad with unitFlag 3", """
    LoadOperands(x);
    Mmad(L0C(), L0A(), L0B(), Step(true, mended ? 3 : 2));
    Fixpipe(Gm<float>(y), L0C(), Square(3)); // !
    Drain();
""", on="__cube__")

fault("unit flags left set", "flag", "unit flags of 1024 bytes", """
    LoadOperands(x);
    Mmad(L0C(), L0A(), L0B(), Step(true, 3)); // !
    Fixpipe(Gm<float>(y), L0C(), Square(mended ? 3 : 2));
    Drain();
""", on="__cube__")

fault("mutexes order only by one id", "race", "of UB", """
    Mutex::Lock<PIPE_MTE2>(3);
    DataCopy(At<float>(0), Gm<float>(x), 16); // !
    Mutex::Unlock<PIPE_MTE2>(3);
    Mutex::Lock<PIPE_V>(mended ? 3 : 4);
    Abs(At<float>(64), At<float>(0), 16); // !
    Mutex::Unlock<PIPE_V>(mended ? 3 : 4);
""")

fault("two mutex pairs on one pipe are no barrier", "race", "PipeBarrier<PIPE_MTE2>", """
    for (int round = 0; round < 2; ++round) {
        Mutex::Lock<PIPE_MTE2>(0);
        DataCopy(At<float>(0), Gm<float>(x), 16); // !
        Mutex::Unlock<PIPE_MTE2>(0);
        if (mended) PipeBarrier<PIPE_MTE2>();
    }
""")

fault("a mutex left locked", "flag", "mutex 2 locked", """
    Mutex::Lock<PIPE_V>(2); // !
    if (mended) Mutex::Unlock<PIPE_V>(2);
""")

# Flags

fault("a wait with no set", "deadlock", "V of vector core 0 waits for flag MTE2_V 2, as do 2 more cores", """
    WaitFlag<HardEvent::MTE2_V>(2); // !
    DataCopy(At<float>(0), Gm<float>(x), 8);
    if (mended) SetFlag<HardEvent::MTE2_V>(2); // later in the program, but only V stalls
""", blocks=3)

fault("a flag left set", "flag", "flag V_MTE3 5 still set", """
    SetFlag<HardEvent::V_MTE3>(5); // !
    if (mended) WaitFlag<HardEvent::V_MTE3>(5);
""")

fault("an event id past 7", "parameter", "is 8, outside its range", """
    SetFlag<HardEvent::V_MTE3>(mended ? 5 : 8); // !
    WaitFlag<HardEvent::V_MTE3>(5);
""")

for chip in (ATLAS_A2, ASCEND950):
    fault(f"TPipe holds M_MTE1 on {chip.name}", "flag", "set twice", """
    TPipe pipe;
    if (mended) pipe.Destroy();
    Sync<HardEvent::M_MTE1>();
""", arch=chip, on="__cube__")

# Between cores

fault("the cube needs both vector cores' answers", "deadlock", "cube core 0 waits for cross-core flag 3", """
    if ASCEND_IS_AIC {
        CrossCoreWaitFlag(3); // !
    } else if (mended || GetSubBlockIdx() == 0) {
        CrossCoreSetFlag<2, PIPE_MTE3>(3);
    }
""", arch=ATLAS_A2, on=MIX)

fault("a cross-core set follows only its own pipe", "race", "nothing orders these two cores", """
    if (GetBlockIdx() == 0) {
        Duplicate(At<float>(0), 1.0f, 8);
        Sync<HardEvent::V_MTE3>();
        DataCopy(Gm<float>(y), At<float>(0), 8); // !
    }
    if (mended) CrossCoreSetFlag<0, PIPE_MTE3>(1); else CrossCoreSetFlag<0, PIPE_V>(1);
    CrossCoreWaitFlag(1);
    if (GetBlockIdx() == 5) DataCopy(At<float>(64), Gm<float>(y), 8); // !
    Drain();
""", on="__mix__(0, 1)", blocks=6)

fault("on the 3510 a wait holds only its own pipe", "race", "nothing orders these two cores", """
    if ASCEND_IS_AIC {
        LoadOperands(x);
        Mmad(L0C(), L0A(), L0B(), Step(true, 3));
        Fixpipe(Gm<float>(y), L0C(), Square(3)); // !
        CrossCoreSetFlag<4, PIPE_FIX>(16);
    } else if (GetSubBlockIdx() == 1) {
        if (mended) CrossCoreWaitFlag<4, PIPE_MTE2>(0); else CrossCoreWaitFlag<4, PIPE_V>(0);
        DataCopy(At<float>(0), Gm<float>(y), 256); // !
    }
    Drain();
""", on=MIX)

fault("a cross-core set that nobody waits for", "flag", "has not waited for cross-core flag 2", """
    if ASCEND_IS_AIC {
        CrossCoreSetFlag<2, PIPE_FIX>(2); // !
    } else if (mended) {
        CrossCoreWaitFlag(2);
    }
""", on=MIX)

fault("the last of many blocks overlaps its neighbour", "race", "vector core 62", """
    Duplicate(At<float>(0), float(GetBlockIdx()), 8);
    Sync<HardEvent::V_MTE3>();
    DataCopy(Gm<float>(y)[8 * GetBlockIdx() - (!mended && GetBlockIdx() == 63)], At<float>(0), 8); // !
    Drain();
""", blocks=64)

fault("SyncAll orders cube and vector cores", "race", "of y", """
    if ASCEND_IS_AIV {
        Duplicate(At<half>(0), half(1), 16);
        Sync<HardEvent::V_MTE3>();
        DataCopy(Gm<half>(y)[16 * GetBlockIdx()], At<half>(0), 16); // !
    }
    if (mended) SyncAll<false>(); else SyncAll<true>();
    if ASCEND_IS_AIC {
        DataCopy(L1<half>(0), Gm<half>(y), 16 * 8); // !
    }
""", on=MIX, blocks=4)

fault("SyncAll on more blocks than cores", "deadlock", "only 48 run at a time", """
    if (!mended) SyncAll(); // !
""", arch=ATLAS_A2, on="__mix__(0, 1)", blocks=49)

fault("atomic adds are no race, but a plain store among them is", "race", "accumulates into", """
    Duplicate(At<float>(0), 1.0f, 8);
    Sync<HardEvent::V_MTE3>();
    if (mended || GetBlockIdx() > 0) SetAtomicAdd<float>();
    DataCopy(Gm<float>(y), At<float>(0), 8); // !
    DisableDmaAtomic();
    Drain();
""", blocks=4)

fault("atomic mode left on", "flag", "atomic stores switched on", """
    SetAtomicAdd<float>();
    if (mended) DisableDmaAtomic();
""", severity="warning")

# Bounds, alignment and parameters

fault("a read past an allocation", "out_of_bounds", "bytes [262112, 262176) of x (262144 bytes in GM)", """
    DataCopy(At<half>(0), Gm<half>(x)[131072 - 16], mended ? 16 : 32); // !
""")

fault("a write just past an output", "out_of_bounds", "of out (12 bytes in GM)", """
    Duplicate(At<float>(0), 1.0f, 8);
    Sync<HardEvent::V_MTE3>();
    DataCopyPad(Gm<float>(out), At<float>(0), DataCopyExtParams(1, mended ? 12 : 16, 0, 0, 0)); // !
    Drain();
""", floats=3)

fault("a write past UB", "out_of_bounds", "which has 253952", """
    Duplicate(At<float>(253952 - 32), 1.0f, mended ? 8 : 9); // !
""")

fault("a write into the next buffer", "out_of_bounds", "the destination's buffer is bytes [0, 64)", """
    TPipe pipe;
    TBuf<TPosition::VECCALC> first, second;
    pipe.InitBuffer(first, 64);
    pipe.InitBuffer(second, 64);
    Duplicate(first.Get<float>(), 1.0f, mended ? 16 : 24); // !
""")

fault("a raw pointer into nothing", "crash", "Segmentation fault, on vector core 0", """
    if (!mended) *(__gm__ volatile int*)16 = 1; // !
""")

fault("a failed assertion", "crash", "an assertion fails: option", """
    assert(option); // !
""")

fault("a misaligned vector operand", "misaligned", "byte 16 of UB", """
    Duplicate(At<float>(0)[mended ? 8 : 4], 1.0f, 8); // !
""")

fault("a misaligned Mmad result", "misaligned", "not a multiple of 1024", """
    LoadOperands(x);
    Mmad(L0C()[mended ? 256 : 128], L0A(), L0B(), Step()); // !
""", on="__cube__")

fault("too many bursts", "parameter", "blockCount of DataCopy is 4096", """
    DataCopy(At<half>(0), Gm<half>(x), DataCopyParams(mended ? 4095 : 4096, 1, 0, 0)); // !
""")

fault("a length that is rounded down", "parameter", "40 bytes silently moves only 32", """
    DataCopy(At<float>(0), Gm<float>(x), mended ? 8 : 10); // !
""", severity="warning")

fault("a row stride that only the 2201 cannot hold", "parameter", "srcDValue of DataCopy is given 65552", """
    DataCopy(L1<half>(0), Gm<half>(x), Nd2NzParams(1, 2, 16, 0, mended ? 65520 : 65552, 16, 1, 0)); // !
""", arch=ATLAS_A2, on="__cube__")

fault("operands that overlap in part", "parameter", "overlap exactly or not at all", """
    Duplicate(At<float>(0), 1.0f, 256);
    Abs(At<float>(mended ? 0 : 32), At<float>(0), 128); // !
""")

fault("bfloat16 needs a rounding mode", "parameter", "no Cast from float to bfloat16_t with this RoundMode", """
    Cast(At<bfloat16_t>(256), At<float>(0), mended ? RoundMode::CAST_RINT : RoundMode::CAST_NONE, 8); // !
""")

fault("vector work in a cube kernel", "parameter", "needs a vector core", """
    if (!mended) Duplicate(At<float>(0), 1.0f, 8); // !
""", on="__cube__")

# Queues

QUEUE = """
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    TBuf<TPosition::VECCALC> result;
    pipe.InitBuffer(queue, 1, 64);
    pipe.InitBuffer(result, 64);
    auto tensor = queue.AllocTensor<float>();
"""

fault("a tensor that skips its queue", "race", "SetFlag<HardEvent::MTE2_V>", QUEUE + """
    DataCopy(tensor, Gm<float>(x), 16); // !
    if (mended) { queue.EnQue(tensor); tensor = queue.DeQue<float>(); }
    Abs(result.Get<float>(), tensor, 16); // !
    queue.FreeTensor(tensor);
    tensor = queue.AllocTensor<float>();
    DataCopy(tensor, Gm<float>(y), 16);
    queue.FreeTensor(tensor);
""")

fault("use after FreeTensor", "lifetime", "Duplicate uses a tensor after FreeTensor", QUEUE + """
    if (!mended) queue.FreeTensor(tensor); // !
    Duplicate(tensor, 1.0f, 16); // !
""")

fault("AllocTensor with no buffer free", "deadlock", "all are in use", QUEUE + """
    if (mended) queue.FreeTensor(tensor);
    queue.AllocTensor<float>(); // !
""")

fault("DeQue from an empty queue", "deadlock", "empty queue", QUEUE + """
    if (mended) queue.EnQue(tensor);
    queue.DeQue<float>(); // !
""")

# Undefined data

fault("garbage lanes matter only if they are stored", "uninitialized", "the first at bytes [20, 24) of out", """
    DataCopyPad(At<float>(0), Gm<float>(x), DataCopyExtParams(1, mended ? 24 : 20, 0, 0, 0), {});
    Sync<HardEvent::MTE2_V>();
    Maxs(At<float>(512), At<float>(0), 0.0f, 64);
    Cast(At<half>(1024), At<float>(512), RoundMode::CAST_RINT, 64);
    Cast(At<float>(0), At<half>(1024), RoundMode::CAST_NONE, 64);
    Sync<HardEvent::V_MTE3>();
    DataCopy(Gm<float>(y), At<float>(0), 64); // a workspace may hold padding
    DataCopyPad(Gm<float>(out), At<float>(0), DataCopyExtParams(1, 24, 0, 0, 0)); // !
    Drain();
""", floats=6)

fault("a reduction over padding", "uninitialized", "GetValue on vector core 0 reads", """
    Duplicate(At<float>(0), 1.0f, 60);
    WholeReduceSum(At<float>(512), At<float>(0), mended ? 60 : 64, 1, 1, 1, 8);
    Sync<HardEvent::V_S>();
    At<float>(512).GetValue(0); // !
""")

fault("a tail that is never written", "uninitialized", "were never written, the first at bytes [32, 64)", """
    Duplicate(At<float>(0), 1.0f, 16);
    Sync<HardEvent::V_MTE3>();
    DataCopy(Gm<float>(out), At<float>(0), mended ? 16 : 8);
    Drain();
""", floats=16)

fault("an atomic add into memory that was not zeroed", "uninitialized", "come from undefined data", """
    Duplicate(At<float>(0), 1.0f, 8);
    Sync<HardEvent::V_MTE3>();
    if (mended) for (int i = 0; i < 8; ++i) ((__gm__ float*)out)[i] = 0;
    SetAtomicAdd<float>();
    DataCopy(Gm<float>(out), At<float>(0), 8); // !
    DisableDmaAtomic();
    Drain();
""", floats=8)

fault("Mmad onto an accumulator that was never set", "uninitialized", "come from undefined data", """
    LoadOperands(x);
    Mmad(L0C(), L0A(), L0B(), Step(mended, 3));
    Fixpipe(Gm<float>(out), L0C(), Square(3)); // !
    Drain();
""", on="__cube__", floats=256)

# fmt: on


@pytest.mark.parametrize("case", FAULTS, ids=lambda case: case.name)
def test_fault_is_reported_and_its_fix_is_not(case):
    case.check()

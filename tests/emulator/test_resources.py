"""Events, queues, buffers and the state of a core: what the calls that manage and describe them return."""

import numpy as np
import pytest

from catgen.base.errors import CompileError
from catgen.hardware.arch import ASCEND950, ATLAS_A2
from emulator.device import Kernels, result

PRELUDE = """
template <class... Values> __aicore__ inline void Put(GM_ADDR out, int at, Values... values) {
    (Gm<int64_t>(out).SetValue(at++, int64_t(values)), ...);
}
template <class Queue> __aicore__ inline void PutState(GM_ADDR out, int row, Queue& queue) {
    Put(out, 4 * row, queue.GetTensorCountInQue(), queue.HasTensorInQue(), queue.VacantInQue(), queue.HasIdleBuffer());
}
class OwnPool {
    EXTERN_IMPL_BUFPOOL(OwnPool, TPosition::VECCALC, 4);

public:
    template <class Owner> __aicore__ inline void Give(Owner& owner, uint8_t count, uint32_t bytes) {
        owner.InitStartBufHandle(GetBufHandle(GetCurBufSize()), count, bytes);
        for (int i = 0; i < count; ++i) {
            owner.InitBufHandle(this, i, GetBufHandle(GetCurBufSize()), GetCurAddr(), bytes);
            SetCurAddr(GetCurAddr() + bytes);
            SetCurBufSize(GetCurBufSize() + 1);
        }
    }
};
"""
kernels = Kernels(ASCEND950, PRELUDE)
older = Kernels(ATLAS_A2)
DATA = np.arange(100, 164, dtype=np.int32)

constants = kernels.add("""
    Put(out, 0, AlignUp(0, 32), AlignUp(32, 32), AlignUp(33, 32), AlignUp(7, 3), DivCeil(0, 8), DivCeil(16, 8),
        DivCeil(17, 8), GetDataBlockSizeInBytes(), GetUBSizeInBytes(), GetRuntimeUBSize());
""")
RATIO = """
    int core = 0;
    if ASCEND_IS_AIV { core = 1 + GetSubBlockIdx(); }
    AscendC::PRINTF("%d: %d %d\\n", core, GetTaskRatio(), GetTaskRation());
"""
ratios = {kind: kernels.add(RATIO, kind) for kind in ("__vector__", "__cube__", "__mix__(1, 1)", "__mix__(1, 2)")}
cycles = kernels.add("""
    const int64_t before = GetSystemCycle();
    Duplicate(At<float>(0), 1.0f, 64);
    Drain();
    Put(out, 0, before, GetSystemCycle());
""")
event_ids = kernels.add("""
    TPipe pipe;
    constexpr auto event = HardEvent::MTE2_V;
    Put(out, 0, GetTPipePtr() == &pipe, pipe.FetchEventID<event>(), pipe.FetchEventID(event));
    const TEventID first = pipe.AllocEventID<event>(), second = GetTPipePtr()->AllocEventID<event>();
    Put(out, 3, first, second, pipe.FetchEventID(event), pipe.FetchEventID(HardEvent::V_MTE2));
    pipe.ReleaseEventID<event>(first);
    Put(out, 7, pipe.AllocEventID<event>(), pipe.AllocEventID<event>());
    for (int i = 3; i < option; ++i) pipe.AllocEventID<event>();
""")
mutex_ids = kernels.add("""
    const MutexID first = AllocMutexID(), second = AllocMutexID();
    ReleaseMutexID(first);
    const MutexID again = AllocMutexID();
    Put(out, 0, first, second, again, AllocMutexID());
    for (int i = 3; i < option; ++i) AllocMutexID();
""")
destroy = kernels.add("""
    TPipe pipe;
    DataCopy(At<int32_t>(0), Gm<int32_t>(x), 8);
    option == 0 ? pipe.Destroy() : pipe.DestroyWithoutPipeAll();
    if (option == 1) Sync<HardEvent::MTE2_MTE3>();
    TPipe next;
    TBuf<> buffer;
    next.InitBuffer(buffer, 32);
    DataCopy(Gm<int32_t>(out), buffer.Get<int32_t>(), 8);
""")
# Each of the nine queues keeps an event for its freed buffer.
many_queues = kernels.add("""
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queues[9];
    for (auto& queue : queues) {
        pipe.InitBuffer(queue, 1, 32);
        auto tensor = queue.AllocTensor<float>();
        queue.FreeTensor(tensor);
        if (option) queue.FreeAllEvent();
    }
    Put(out, 0, pipe.FetchEventID(HardEvent::V_MTE2));
""")
queue_states = kernels.add("""
    TPipe pipe;
    TQue<TPosition::VECIN, 2> queue;
    pipe.InitBuffer(queue, 2, 32);
    PutState(out, 0, queue);
    for (int row : {1, 2}) {
        queue.EnQue(queue.AllocTensor<float>());
        PutState(out, row, queue);
    }
    for (int row : {3, 5}) {
        auto tensor = queue.DeQue<float>();
        PutState(out, row, queue);
        queue.FreeTensor(tensor);
        PutState(out, row + 1, queue);
    }
""")
in_place = kernels.add("""
    TPipe pipe;
    TQue<TPosition::VECIN, 0> loads;
    TQue<TPosition::VECOUT, 0> stores;
    pipe.InitBuffer(loads, 1, 32);
    pipe.InitBuffer(stores, 1, 32);
    LocalTensor<int32_t> loaded, sum;
    for (int at = 0; at < 64; at += 8) {
        loads.AllocTensor(loaded);
        DataCopy(loaded, Gm<int32_t>(x)[at], 8);
        if (option != 1) loads.EnQue(loaded);
        if (option != 2) loads.DeQue(loaded);
        stores.AllocTensor(sum);
        Adds(sum, loaded, 5, 8);
        if (option == 2) loads.DeQue(loaded);
        loads.FreeTensor(loaded);
        stores.EnQue(sum);
        stores.DeQue(sum);
        DataCopy(Gm<int32_t>(out)[at], sum, 8);
        stores.FreeTensor(sum);
    }
""")
own_pool = kernels.add("""
    TPipe pipe;
    TBuf<> before, buffer;
    TQue<TPosition::VECIN, 2> queue;
    OwnPool pool;
    pipe.InitBuffer(before, 96);
    pipe.InitBufPool(pool, 256);
    pool.Give(queue, 2, 64);
    pool.Give(buffer, 1, option);
    Put(out, 0, pool.GetCurAddr(), pool.GetCurBufSize());
    LocalTensor<float> tensors[] = {queue.AllocTensor<float>(), queue.AllocTensor<float>(), buffer.Get<float>()};
    for (int i = 0; i < 3; ++i) {
        Put(out, 2 + 2 * i, tensors[i].GetPhyAddr() - before.Get<float>().GetPhyAddr(), tensors[i].GetSize());
    }
    for (int i = 0; i < 2; ++i) queue.FreeTensor(tensors[i]);
""")
BUFFER = """
    TPipe pipe;
    TBuf<TPosition::VECOUT> buffer;
    pipe.InitBuffer(buffer, 256);
    auto whole = buffer.Get<int32_t>();
"""
views = kernels.add(f"""{BUFFER}
    DataCopy(whole, Gm<int32_t>(x), 64);
    Drain();
    LocalTensor<int16_t> halves;
    halves.SetAddrWithOffset(whole, 24);
    Put(out, 0, buffer.GetWithOffset<int32_t>(8, 64).GetValue(1), halves.GetValue(2), whole.GetPosition(),
        halves.GetPosition());
""")
lengths = kernels.add(f"""{BUFFER}
    if (option == 1) whole = buffer.GetWithOffset<int32_t>(8, 64);
    if (option == 2 || option == 4) whole.SetSize(10);
    if (option >= 3) whole.SetBufferLen(128);
    Put(out, 0, whole.GetSize(), whole.GetLength());
""")
workspaces = kernels.add("""
    SetSysWorkspace(x);
    GroupBarrier<PipeMode::MTE3_MODE> gather(y, 3, 1), scatter(y, 2, 5);
    Put(out, 0, GetSysWorkSpacePtr() - x, GetUserWorkspace(x) - x, gather.GetWorkspaceLen(), scatter.GetWorkspaceLen());
""")
descriptor = kernels.add("""
    auto words = Gm<uint64_t>(x);
    words.SetValue(8, uint64_t(y + 16));
    TensorDesc<int32_t> desc;
    uint64_t shape[2];
    desc.SetShapeAddr(shape);
    ListTensorDesc(x).GetDesc(desc, 1);
    Put(out, 0, desc.GetDim(), desc.GetIndex(), desc.GetDataObj().GetValue(3));
""")
control = kernels.add("""
    if (option >= 1) { SetCtrlSpr<48, 48>(0); SetCtrlSpr<50, 50>(1); SetCtrlSpr<59, 59>(1); SetCtrlSpr<60, 60>(0); }
    if (option == 2) { ResetCtrlSpr<50, 50>(); ResetCtrlSpr<60, 60>(); }
    if (option == 3) ResetCtrlSpr<59, 59>();
    if (option == 4) InitSocState();
    Put(out, 0, GetCtrlSpr<48, 48>(), GetCtrlSpr<50, 50>(), GetCtrlSpr<59, 59>(), GetCtrlSpr<60, 60>());
    SetCtrlSpr<48, 48>(1); InitSocState();
""")
saturation = older.add("""
    SetSaturationFlag<SaturationMode::FLOAT>(option & 1);
    SetSaturationFlag<SaturationMode::CAST>(option & 2);
    Gm<int64_t>(out).SetValue(0, GetSaturationFlag<SaturationMode::FLOAT>());
    Gm<int64_t>(out).SetValue(1, GetSaturationFlag<SaturationMode::CAST>());
    SetSaturationFlag<SaturationMode::FLOAT>(false);
    SetSaturationFlag<SaturationMode::CAST>(true);
""")
fresh_state = kernels.add("""
    SetAtomicAdd<int32_t>();
    SetMaskCount();
    SetVectorMask<int32_t, MaskMode::COUNTER>(3);
    if (option) SetLoopModePara({2, 1, 0, 256, 0, 0}, DataCopyMVType::UB_TO_OUT);
    InitSocState();
    Duplicate<int32_t, false>(At<int32_t>(0), 7, MASK_PLACEHOLDER, 1, 1, 8);
    Drain();
    DataCopyPad(Gm<int32_t>(out), At<int32_t>(0), DataCopyExtParams{1, 256, 0, 0, 0});
    Drain();
""")
fresh_scale = kernels.add("""
    SetDeqScale(half(2));
    if (option) InitSocState();
    Duplicate(At<int32_t>(0), 7, 16);
    Drain();
    Cast(At<half>(256), At<int32_t>(0), RoundMode::CAST_NONE, 16);
    Drain();
    DataCopy(Gm<half>(out), At<half>(256), 16);
    Drain();
""")
# The kernel states no type. Its Mmad never runs, but makes it a mixed one.
sync_address = older.add(
    """
    if (option < 0) Mmad(LocalTensor<float>(), LocalTensor<half>(), LocalTensor<half>(), MmadParams());
    if (option) SetSyncBaseAddr(uint64_t(x));
    if ASCEND_IS_AIC { CrossCoreSetFlag<2, PIPE_FIX>(0); }
    if ASCEND_IS_AIV { CrossCoreWaitFlag(0); }
""",
    "__aicore__",
)
debugging = kernels.add(r"""
    DumpAccChkPoint(Gm<int32_t>(x), 5, 8, 3);
    if (option) Trap(); // !
    AscendC::PRINTF("%s %d\n", "after", 7);
""")
hints = kernels.add("""
    WaitPreTaskEnd();
    ICachePreLoad(2);
    DataCachePreload(Gm<uint64_t>(x), int64_t{0});
    DataCopy(At<int32_t>(0), Gm<int32_t>(x), 64);
    NdDmaDci();
    SetNextTaskStart();
    AscendC::PRINTF("%d", GetICachePreloadStatus());
    if (option) Sync<HardEvent::MTE2_MTE3>();
    DataCopy(Gm<int32_t>(out), At<int32_t>(0), 64);
    Drain();
""")


def values(kernel, count, *arrays, **options):
    return result(kernel(*arrays, out=(count, np.int64), **options)).tolist()


def kinds(kernel, count, dtype=np.int64, **options):
    return {finding.kind for finding in kernel(DATA, out=(count, dtype), **options).findings}


def test_rounding_and_sizes():
    assert values(constants, 10) == [0, 32, 64, 9, 0, 2, 3, 32, 248 * 1024, 248 * 1024]


@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        ("__vector__", ["1: 1 1"]),
        ("__cube__", ["0: 1 1"]),
        ("__mix__(1, 1)", ["0: 1 1", "1: 1 1"]),
        ("__mix__(1, 2)", ["0: 1 1", "1: 2 2", "2: 2 2"]),
    ],
)
def test_the_task_ratio_of_each_core(kind, lines):
    assert sorted(ratios[kind]().output.splitlines()) == lines


def test_work_takes_cycles():
    before, after = values(cycles, 2)
    assert 0 <= before < after


def test_an_event_id_is_held_from_alloc_to_release_and_never_by_fetch():
    assert values(event_ids, 9, option=8) == [True, 0, 0, 0, 1, 2, 0, 0, 2]
    assert kinds(event_ids, 9, option=9) == {"capacity"}


def test_a_mutex_id_is_held_from_alloc_to_release():
    assert values(mutex_ids, 4, option=28) == [0, 1, 0, 2]
    assert kinds(mutex_ids, 4, option=29) == {"capacity"}


def test_destroying_a_pipe_without_its_barrier_leaves_the_ordering_to_the_kernel():
    for option in (0, 1):
        np.testing.assert_array_equal(result(destroy(DATA, out=(8, np.int32), option=option)), DATA[:8])
    assert kinds(destroy, 8, np.int32, option=2) == {"race"}


def test_freeing_events_makes_room_for_more_queues():
    assert values(many_queues, 1, option=1) == [0]
    assert kinds(many_queues, 1) == {"capacity"}


def test_a_queue_reports_its_state():
    assert np.reshape(values(queue_states, 28), (7, 4)).tolist() == [
        [0, False, True, True],
        [1, True, True, True],
        [2, True, False, False],
        [1, True, True, False],  # a tensor that left the queue still holds its buffer
        [1, True, True, True],
        [0, False, True, True],
        [0, False, True, True],
    ]


def test_queues_of_depth_0_order_their_pipes():
    np.testing.assert_array_equal(result(in_place(DATA, out=(64, np.int32))), DATA + 5)
    assert kinds(in_place, 64, np.int32, option=1) == {"deadlock"}
    assert kinds(in_place, 64, np.int32, option=2) == {"race"}


def test_a_queue_of_depth_0_has_only_the_in_place_calls():
    wrong = Kernels(ASCEND950)
    run = wrong.add("TQue<TPosition::VECIN, 0> queue; queue.EnQue(queue.AllocTensor<float>()); queue.DeQue<float>();")
    with pytest.raises(CompileError, match="depth 0 needs the in-place AllocTensor"):
        run()


def test_a_pool_of_the_users_own_lays_out_its_buffers():
    assert values(own_pool, 8, option=128) == [352, 3, 96, 16, 160, 16, 224, 32]
    assert kinds(own_pool, 8, option=160) == {"capacity"}


def test_views_start_at_their_offsets_and_keep_the_position():
    vecout = 10
    assert values(views, 4, DATA) == [DATA[17], DATA[25], vecout, vecout]


@pytest.mark.parametrize(
    ("option", "elements"),
    list(enumerate([64, 8, 10, 32, 32])),
    ids=["Get", "GetWithOffset", "SetSize", "SetBufferLen", "SetSize then SetBufferLen"],
)
def test_size_and_length_agree(option, elements):
    assert values(lengths, 2, option=option) == [elements, 4 * elements]


def test_workspaces():
    assert values(workspaces, 4, None, np.zeros(1024, np.int32)) == [0, 16 << 20, 3 * 512, 5 * 512]


def test_a_descriptor_leads_to_its_tensor():
    words = np.uint64([56, 2, 8, 16, 2 + (1 << 32), 3, 5, 0, 0])
    assert values(descriptor, 3, words, DATA) == [2, 1, DATA[7]]


@pytest.mark.parametrize(
    ("option", "bits"),
    [(1, [0, 1, 1, 0]), (2, [0, 0, 1, 1]), (3, [0, 1, 0, 0]), (4, [0, 0, 0, 1])],
    ids=["set", "reset 50 and 60", "reset 59", "InitSocState"],
)
def test_the_control_register(option, bits):
    assert values(control, 4, option=option) == bits


def test_each_saturation_flag_reads_back():
    assert [values(saturation, 2, option=option) for option in range(4)] == [[0, 0], [1, 0], [0, 1], [1, 1]]


@pytest.mark.parametrize("option", [0, 1], ids=["mask and atomics", "copy loops too"])
def test_init_soc_state_undoes_modes(option):
    assert result(fresh_state(out=(64, np.int32), option=option)).tolist() == [7] * 64


def test_init_soc_state_sets_the_scale_to_1():
    assert [result(fresh_scale(out=(16, np.float16), option=option))[0] for option in (0, 1)] == [14, 7]


def test_flags_between_cores_need_a_sync_address():
    assert not sync_address(option=1).findings
    (finding,) = sync_address().findings
    assert "no sync address" in finding.message


def test_a_dump_starts_at_its_offset():
    header, data, after = debugging(DATA).output.splitlines()
    assert "desc=5" in header
    assert (data, after) == ("[108, 109, 110]", "after 7")


def test_a_trap_stops_the_kernel():
    outcome = debugging(DATA, option=1)
    (finding,) = outcome.findings
    assert "Trap()" in finding.message
    assert "after" not in outcome.output


def test_hints_change_no_result_and_order_nothing():
    outcome = hints(DATA, out=(64, np.int32), option=1)
    np.testing.assert_array_equal(result(outcome), DATA)
    assert outcome.output.strip() == "0"
    assert kinds(hints, 64, np.int32) == {"race"}

"""Pools and allocators, printing, and cores that signal to each other through GM."""

import numpy as np
import pytest

from catgen.hardware.arch import ASCEND950
from emulator.device import Kernels, result

kernels = Kernels(ASCEND950)
ZEROS = np.zeros(256, np.int32)

pools = kernels.add("""
    TPipe pipe;
    TBufPool<TPosition::VECCALC> first, second;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> early, late;
    pipe.InitBufPool(first, 64);
    pipe.InitBufPool(second, 64, first);
    first.InitBuffer(early, 2, 32);
    second.InitBuffer(late, 1, option == 1 ? 96 : 32);
    for (auto* queue : {&early, &late}) {
        auto tensor = queue->AllocTensor<float>();
        DataCopy(tensor, Gm<float>(x)[8 * (queue == &late)], 8);
        queue->EnQue(tensor);
        tensor = queue->DeQue<float>();
        DataCopy(Gm<float>(out)[8 * (queue == &late)], tensor, 8);
        queue->FreeTensor(tensor);
        if (option != 2) first.Reset();
    }
""")
allocator = kernels.add("""
    LocalMemAllocator<> ub;
    ub.Alloc<half, 3>();
    ub.Alloc<TPosition::VECIN, float>(option);
    Gm<int32_t>(out).SetValue(0, ub.GetCurAddr());
""")
printing = kernels.add(r"""
    AscendC::printf("%d: %.1f %x %s\n", GetBlockIdx(), half(1.5), 255, "text");
    if (GetBlockIdx() == 1) {
        uint32_t shape[] = {2, 2};
        DumpTensor(Gm<int32_t>(x), 7, 3, ShapeInfo(2, shape));
        assert(option == 0, "option is %d\n", option);
    }
""")
# Block 0 runs first, so it has to make way for the block that it waits for.
polling = kernels.add("""
    auto* words = (__gm__ int32_t*)x;
    if (GetBlockIdx() == 1 && option != 3) {
        WriteGmByPassDCache(words + 32, 42);
        if (option != 1) DataSyncBarrier<MemDsbT::DDR>();
        WriteGmByPassDCache(words, 1);
    } else if (GetBlockIdx() == 0) {
        while (ReadGmByPassDCache(words) == 0 && option != 2) {}
        WriteGmByPassDCache((__gm__ int32_t*)out, ReadGmByPassDCache(words + 32));
    }
""")
cached_polling = kernels.add("""
    auto flag = Gm<int32_t>(x);
    if (GetBlockIdx() == 1) flag.SetValue(0, 42);
    do DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(flag);
    while (flag.GetValue(0) == 0);
    if (GetBlockIdx() == 0) Gm<int32_t>(out).SetValue(0, flag.GetValue(0));
""")
# Block 0 copies what block 1 has stored, or with option 4 the other way round.
hand_over = kernels.add("""
    auto workspace = Gm<int32_t>(x);
    auto ub = At<int32_t>(0);
    GroupBarrier<PipeMode::MTE3_MODE> group(x, 1, 1);
    const bool stores = GetBlockIdx() == (option != 4);
    if (option == 4) { InitDetermineComputeWorkspace(workspace, ub); WaitPreBlock(workspace, ub); }
    if (stores) InitOutput(Gm<int32_t>(y), 8, 5);
    if (option == 1) stores ? IBSet(workspace, ub, 1, 0) : IBWait(workspace, ub, 1, 0);
    if (option == 2) SyncAll(workspace, ub);
    if (option == 3) stores ? group.Arrive(0) : group.Wait(0);
    if (!stores) { DataCopy(ub, Gm<int32_t>(y), 8); Drain(); DataCopy(Gm<int32_t>(out), ub, 8); }
    if (option == 4 && stores) NotifyNextBlock(workspace, ub);
    Drain();
""")
atomics = kernels.add("""
    auto* words = (__gm__ uint32_t*)x;
    const uint32_t mine = GetBlockIdx() + 1;
    AtomicMax(words + 1, mine);
    AtomicMin(words + 2, mine);
    AtomicCas(words + 3, 0U, mine);
    if (AtomicAdd(words, mine) + mine == 10) {
        for (int i = 0; i < 4; ++i) Gm<uint32_t>(out).SetValue(i, AtomicExch(words + i, 0U));
    }
""")
tensor_list = kernels.add("""
    ListTensorDesc list(x);
    TensorDesc<float> desc;
    uint64_t shape[2];
    desc.SetShapeAddr(shape);
    list.GetDesc(desc, 1);
    int i = 0;
    for (uint64_t value : {uint64_t(list.GetSize()), desc.GetShape(1), uint64_t(desc.GetDataPtr())}) {
        Gm<uint64_t>(out).SetValue(i++, value);
    }
""")


def kinds(outcome):
    return {finding.kind for finding in outcome.findings}


def test_pools_share_their_memory_once_the_first_is_reset():
    data = np.arange(16, dtype=np.float32)
    np.testing.assert_array_equal(result(pools(data, out=(16, np.float32))), data)
    assert kinds(pools(data, out=(16, np.float32), option=1)) == {"capacity"}
    assert kinds(pools(data, out=(16, np.float32), option=2)) == {"race"}


def test_the_static_allocator_rounds_to_blocks_and_knows_its_limit():
    assert result(allocator(out=(1, np.int32), option=9)) == 96
    assert kinds(allocator(out=(1, np.int32), option=1 << 16)) == {"capacity"}


def test_blocks_print_in_order():
    assert printing(np.int32([1, -2, 3]), blocks=2).output.splitlines() == [
        "0: 1.5 ff text",
        "1: 1.5 ff text",
        "DumpTensor: desc=7, addr=0, data_type=int32_t, position=GM, dump_size=3",
        "[[1, -2],",
        "[3, -]]",
    ]


def test_an_assertion_shows_its_message():
    (finding,) = printing(ZEROS, blocks=2, option=4).findings
    assert "option == 0 (option is 4)" in finding.message


@pytest.mark.parametrize("kernel", [polling, cached_polling], ids=["past the cache", "through it"])
def test_a_spin_wait_orders_two_cores(kernel):
    assert result(kernel(ZEROS, out=(1, np.int32), blocks=2)) == 42


@pytest.mark.parametrize(("option", "kind"), [(1, "race"), (2, "race"), (3, "deadlock")])
def test_a_broken_spin_wait_is_found(option, kind):
    assert kinds(polling(ZEROS, out=(1, np.int32), blocks=2, option=option)) == {kind}


@pytest.mark.parametrize("option", [1, 2, 3, 4], ids=["IBSet", "SyncAll", "GroupBarrier", "NotifyNextBlock"])
def test_synchronisation_through_a_workspace(option):
    assert result(hand_over(ZEROS, ZEROS, out=(8, np.int32), blocks=2, option=option)).tolist() == [5] * 8


def test_the_same_hand_over_races_without_it():
    assert kinds(hand_over(ZEROS, ZEROS, out=(8, np.int32), blocks=2)) == {"race"}


def test_scalar_atomics():
    assert result(atomics(np.uint32([0, 0, 9, 0]), out=(4, np.uint32), blocks=4)).tolist() == [10, 4, 1, 1]


def test_a_list_of_tensors():
    words = np.uint64([56, 2, 8, 16, 2 + (1 << 32), 3, 5, 1000, 2000])
    assert result(tensor_list(words, out=(3, np.uint64))).tolist() == [2, 5, 2000]

// Synchronisation of vector cores through a workspace in GM.
#pragma once

#include "ascendc/sync.h"
#include "ascendc/system.h"

namespace catemu {

// The first word of one 32-byte slot of a workspace.
class Slot {
public:
    Slot(const char* name, const Tensor<int32_t>& workspace, int64_t index)
        : name(name), address(workspace(8 * index).address) {}

    void await(int32_t value) const { awaitValue(name, address, value, value); }
    void awaitAtLeast(int32_t value) const { awaitValue(name, address, value, INT32_MAX); }
    void set(int32_t value) const { update(Update::Exchange, value); }
    int32_t increase() const { return update(Update::Add, 1) + 1; }

private:
    int32_t update(Update kind, int32_t value) const {
        barrier(Pipe::All);
        return updateAtomically(name, kind, Type::I32, address, value);
    }

    const char* name;
    Address address;
};

inline int64_t vectorCores(bool vectorsOnly) {
    return AscendC::GetBlockNum() * (vectorsOnly ? 1 : AscendC::GetTaskRatio());
}

} // namespace catemu

namespace AscendC {

#define CATEMU_HAND_OVER(Name, found, left)                                                                            \
    template <bool vectorsOnly = true>                                                                                 \
    void Name(const GlobalTensor<int32_t>& workspace, const LocalTensor<int32_t>&, int32_t block, int32_t event) {     \
        if (!catemu::onCubeCore()) {                                                                                   \
            const catemu::Slot slot(#Name, workspace, event * catemu::vectorCores(vectorsOnly) + block);               \
            slot.await(found);                                                                                         \
            slot.set(left);                                                                                            \
        }                                                                                                              \
    }
CATEMU_HAND_OVER(IBSet, 0, 1)
CATEMU_HAND_OVER(IBWait, 1, 0)
#undef CATEMU_HAND_OVER

template <bool vectorsOnly = true>
void SyncAll(const GlobalTensor<int32_t>& workspace, const LocalTensor<int32_t>&, int32_t usedCores = 0) {
    if (!catemu::onCubeCore()) {
        const int32_t round = catemu::Slot("SyncAll", workspace, GetBlockIdx()).increase();
        for (int64_t core = 0; core < (usedCores ?: catemu::vectorCores(vectorsOnly)); ++core) {
            catemu::Slot("SyncAll", workspace, core).awaitAtLeast(round);
        }
    }
}

// The workspace counts the turns that have been taken, and each core keeps the number of its next one in UB.
inline void InitDetermineComputeWorkspace(GlobalTensor<int32_t>& workspace, LocalTensor<int32_t>& turn) {
    if (!catemu::onCubeCore()) {
        PipeBarrier<PIPE_ALL>();
        turn.SetValue(8 * GetBlockNum(), GetBlockIdx());
        if (GetBlockIdx() == 0) {
            catemu::Slot("InitDetermineComputeWorkspace", workspace, 0).set(0);
        }
    }
}

inline void WaitPreBlock(GlobalTensor<int32_t>& workspace, LocalTensor<int32_t>& turn) {
    if (!catemu::onCubeCore()) {
        PipeBarrier<PIPE_ALL>();
        catemu::Slot("WaitPreBlock", workspace, 0).await(turn.GetValue(8 * GetBlockNum()));
    }
}

inline void NotifyNextBlock(GlobalTensor<int32_t>& workspace, LocalTensor<int32_t>& turn) {
    if (!catemu::onCubeCore()) {
        const int32_t mine = turn.GetValue(8 * GetBlockNum());
        turn.SetValue(8 * GetBlockNum(), mine + GetBlockNum());
        catemu::Slot("NotifyNextBlock", workspace, 0).set(mine + 1);
    }
}

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE };

template <PipeMode mode>
class GroupBarrier {
public:
    static_assert(mode == PipeMode::MTE3_MODE, "GroupBarrier supports only PipeMode::MTE3_MODE");

    GroupBarrier(GM_ADDR memory, uint32_t arriving, uint32_t waiting) : arriving(arriving), waiting(waiting) {
        workspace.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(memory));
    }

    void Arrive(uint32_t) {
        if (!catemu::onCubeCore()) {
            catemu::Slot("Arrive", workspace, departures).awaitAtLeast(rounds++ * waiting);
            catemu::Slot("Arrive", workspace, arrivals).increase();
            hasArrived = true;
        }
    }

    void Wait(uint32_t) {
        if (!catemu::onCubeCore()) {
            rounds += !hasArrived;
            hasArrived = false;
            catemu::Slot("Wait", workspace, arrivals).awaitAtLeast(rounds * arriving);
            catemu::Slot("Wait", workspace, departures).increase();
        }
    }

    uint64_t GetWorkspaceLen() { return 512 * std::max(arriving, waiting); }

private:
    static constexpr int arrivals = 0, departures = 2;
    GlobalTensor<int32_t> workspace;
    uint32_t arriving, waiting, rounds = 0;
    bool hasArrived = false;
};

} // namespace AscendC

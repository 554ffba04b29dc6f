// TPipe, and the other allocators of on-chip buffers and queues.
#pragma once

#include "ascendc/queue.h"
#include "ascendc/sync.h"

namespace catemu {

constexpr AscendC::TPosition usualPositionIn(AscendC::Hardware memory) {
    using P = AscendC::TPosition;
    constexpr P positions[] = {P::GM, P::VECCALC, P::A1, P::A2, P::B2, P::CO1, P::C2, P::C2PIPE2GM};
    return positions[static_cast<int>(memory)];
}

struct Pool {
    Address whole, remaining;
    uint8_t buffers = 0;
};

// Hands out buffers, queues and pools: from a pool if it has one, else from what the core's TPipe has left.
class Allocator {
public:
    template <AscendC::TPosition position>
    bool InitBuffer(AscendC::TBuf<position>& buffer, uint32_t bytes) {
        buffer.address = take(spaceOf(position), bytes);
        return true;
    }

    template <AscendC::TPosition source, AscendC::TPosition destination, int32_t depth, auto mask>
    bool InitBuffer(AscendC::TQueBind<source, destination, depth, mask>& que, uint8_t buffers, uint32_t bytes) {
        que.InitStartBufHandle(nullptr, buffers, bytes);
        const int64_t all = buffers * ((int64_t{bytes} + 31) / 32 * 32);
        const bool isShared = destination == AscendC::TPosition::TSCM && !from;
        addQueueBuffers(que.queue, isShared ? reserveTopOfL1(all) : take(que.route.buffer, all), buffers);
        return true;
    }

    template <class Inner>
    bool InitBufPool(Inner& inner, uint32_t bytes) {
        inner.pool.whole = inner.pool.remaining = take(spaceOf(Inner::poolPos), bytes);
        return true;
    }

    template <class Inner, class Shared>
    bool InitBufPool(Inner& inner, uint32_t bytes, Shared& shared) {
        static_assert(spaceOf(Inner::poolPos) == spaceOf(Shared::poolPos), "pools that share must be in one memory");
        Address whole = shared.pool.whole;
        inner.pool.whole = inner.pool.remaining = takeBuffer(whole, bytes);
        return true;
    }

protected:
    explicit Allocator(Pool* from = nullptr) : from(from) {}

private:
    Address take(Space space, int64_t bytes) {
        if (from && from->whole.space != space) {
            brokenRule("a pool hands out only its own memory, and only after InitBufPool");
        }
        return from ? takeBuffer(from->remaining, bytes) : reserveBuffer(space, bytes);
    }

    Pool* from;
};

} // namespace catemu

#define EXTERN_IMPL_BUFPOOL(Name, position, mostBuffers)                                                               \
public:                                                                                                                \
    static constexpr auto poolPos = position;                                                                          \
    __aicore__ ~Name() { Reset(); }                                                                                    \
    __aicore__ void Init() { pool = {}; }                                                                              \
    __aicore__ void Reset() {                                                                                          \
        ::catemu::settlePool(pool.whole);                                                                              \
        pool = {pool.whole, pool.whole};                                                                               \
    }                                                                                                                  \
    __aicore__ AscendC::TBufHandle GetBufHandle(uint8_t) { return nullptr; }                                           \
    __aicore__ uint32_t GetCurAddr() { return pool.remaining.offset; }                                                 \
    __aicore__ void SetCurAddr(uint32_t offset) {                                                                      \
        ::catemu::takeBuffer(pool.remaining, int64_t{offset} - pool.remaining.offset);                                 \
    }                                                                                                                  \
    __aicore__ uint8_t GetCurBufSize() { return pool.buffers; }                                                        \
    __aicore__ void SetCurBufSize(uint8_t count) { pool.buffers = count; }                                             \
                                                                                                                       \
private:                                                                                                               \
    friend class ::catemu::Allocator;                                                                                  \
    ::catemu::Pool pool

namespace AscendC {

template <TPosition position, uint32_t buffers = 4>
class TBufPool : public catemu::Allocator {
public:
    TBufPool() : Allocator(&pool) {}
    TBufPool(const TBufPool&) = delete;
    EXTERN_IMPL_BUFPOOL(TBufPool, position, buffers);
};

template <Hardware hardware = Hardware::UB>
class LocalMemAllocator {
public:
    uint32_t GetCurAddr() const { return remaining.offset; }

    template <TPosition position, class T>
    LocalTensor<T> Alloc(uint32_t elements) {
        static_assert(catemu::spaceOf(position) == space, "the position is not in this allocator's memory");
        LocalTensor<T> tensor(catemu::takeBuffer(remaining, (int64_t{elements} * SizeOfBits<T>::value + 7) / 8),
                              position);
        tensor.SetSize(elements);
        return tensor;
    }
    template <TPosition position, class T, uint32_t elements>
    LocalTensor<T> Alloc() {
        return Alloc<position, T>(elements);
    }
    template <class T>
    LocalTensor<T> Alloc(uint32_t elements) {
        return Alloc<usual, T>(elements);
    }
    template <class T, uint32_t elements>
    LocalTensor<T> Alloc() {
        return Alloc<usual, T>(elements);
    }

private:
    static constexpr TPosition usual = catemu::usualPositionIn(hardware);
    static constexpr catemu::Space space = catemu::spaceOf(usual);
    static_assert(space != catemu::Space::GM, "LocalMemAllocator is for on-chip memory");
    catemu::Address remaining{space, -1, 0, nullptr, 0, 0, catemu::chipInfo().capacity[static_cast<int>(space)]};
};

#if CATEMU_ARCH == 3510
inline MutexID AllocMutexID() { return catemu::reserveMutex(); }
inline void ReleaseMutexID(MutexID id) { catemu::releaseMutex(id); }
#endif

class TPipe : public catemu::Allocator {
public:
    TPipe() { Init(); }
    TPipe(const TPipe&) {} // CATLASS passes a destroyed one by value
    ~TPipe() {
        if (open) {
            Destroy();
        }
    }

    void Init() {
        catemu::modes().pipe = this;
        catemu::openPipe();
        open = true;
    }
    void Destroy() { close(true); }
    void DestroyWithoutPipeAll() { close(false); }
    void Reset() {
        close(false);
        Init();
    }

    template <HardEvent event>
    TEventID AllocEventID() {
        return catemu::reserveEvent(catemu::sourceOf(event), catemu::targetOf(event), true);
    }

    template <HardEvent event>
    void ReleaseEventID(TEventID id) {
        catemu::releaseEvent(catemu::sourceOf(event), catemu::targetOf(event), id);
    }

    template <HardEvent event>
    TEventID FetchEventID() {
        return FetchEventID(event);
    }
    TEventID FetchEventID(HardEvent event) {
        return catemu::reserveEvent(catemu::sourceOf(event), catemu::targetOf(event), false);
    }

private:
    void close(bool drain) {
        catemu::closePipe(drain);
        open = false;
    }

    bool open = false;
};

} // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() { return static_cast<AscendC::TPipe*>(catemu::modes().pipe); }

// TPipe, with the buffers and queues that it hands out.
#pragma once

#include "ascendc/sync.h"
#include "ascendc/tensor.h"

namespace catemu {

// The pipe that fills a queue's buffers and the one that uses them, from where the data comes and goes.
struct Route {
    Space buffer;
    Pipe producer, consumer;
};

constexpr Route routeOf(AscendC::TPosition source, AscendC::TPosition destination) {
    const Space from = spaceOf(source), to = spaceOf(destination);
    if (from == Space::L0C) {
        return {from, Pipe::M, Pipe::FIX};
    }
    if (from == Space::UB && to == Space::UB) {
        const bool passesThrough = source != destination;
        return {to, passesThrough ? Pipe::MTE2 : Pipe::V, passesThrough ? Pipe::MTE3 : Pipe::V};
    }
    switch (to) {
    case Space::GM:
        return {from, from == Space::UB ? Pipe::V : Pipe::MTE2, Pipe::MTE3};
    case Space::UB:
        return {to, Pipe::MTE2, Pipe::V};
    case Space::L1:
        return {to, from == Space::UB ? Pipe::MTE3 : Pipe::MTE2, Pipe::MTE1};
    case Space::Fixpipe:
        return {to, Pipe::FIX, Pipe::FIX};
    default:
        return {to, Pipe::MTE1, Pipe::M};
    }
}

constexpr AscendC::TPosition queueSource(AscendC::TPosition position) {
    const bool drains = position == AscendC::TPosition::VECOUT || position == AscendC::TPosition::CO1;
    return drains || position == AscendC::TPosition::VECCALC ? position : AscendC::TPosition::GM;
}

constexpr AscendC::TPosition queueDestination(AscendC::TPosition position) {
    const bool drains = position == AscendC::TPosition::VECOUT || position == AscendC::TPosition::CO1;
    return drains ? AscendC::TPosition::GM : position;
}

constexpr AscendC::TPosition usualPositionIn(AscendC::Hardware memory) {
    using P = AscendC::TPosition;
    constexpr P positions[] = {P::GM, P::VECCALC, P::A1, P::A2, P::B2, P::CO1, P::C2, P::C2PIPE2GM};
    return positions[static_cast<int>(memory)];
}

class Allocator;

} // namespace catemu

namespace AscendC {

using TBufHandle = uint8_t*;

template <TPosition position = TPosition::LCM>
class TBuf {
public:
    void InitStartBufHandle(TBufHandle, uint8_t, uint32_t) {}

    template <class Pool>
    void InitBufHandle(Pool*, uint32_t, TBufHandle, uint32_t offset, uint32_t bytes) {
        address = LocalTensor<uint8_t>(position, offset, bytes).address;
    }

    template <class T>
    LocalTensor<T> Get() {
        return {address, position};
    }

    template <class T>
    LocalTensor<T> Get(uint32_t elements) {
        return GetWithOffset<T>(elements, 0);
    }

    template <class T>
    LocalTensor<T> GetWithOffset(uint32_t elements, uint32_t bytes) {
        LocalTensor<T> tensor = Get<uint8_t>()[bytes].template ReinterpretCast<T>();
        tensor.SetSize(elements);
        return tensor;
    }

private:
    friend class catemu::Allocator;
    catemu::Address address;
};

template <TPosition source, TPosition destination, int32_t depth, auto = 0>
class TQueBind {
public:
    template <class T>
    LocalTensor<T> AllocTensor() {
        static_assert(depth != 0 && sizeof(T), "a queue of depth 0 needs the in-place AllocTensor");
        return {catemu::allocateTensor(queue), position};
    }

    template <class T>
    bool EnQue(const LocalTensor<T>& tensor) {
        catemu::enqueueTensor(queue, tensor.address);
        return true;
    }

    template <TPosition from, TPosition to, class T>
    bool EnQue(const LocalTensor<T>& tensor) {
        constexpr bool computed = from != TPosition::GM;
        constexpr catemu::Pipe consumer = to == TPosition::GM ? catemu::Pipe::MTE3 : catemu::Pipe::V;
        static_assert(route.buffer == catemu::Space::UB, "EnQue takes positions only on a queue in UB");
        catemu::enqueueTensor(queue, tensor.address, computed ? catemu::Pipe::V : catemu::Pipe::MTE2, consumer);
        return true;
    }

    template <class T>
    LocalTensor<T> DeQue() {
        static_assert(depth != 0 && sizeof(T), "a queue of depth 0 needs the in-place DeQue");
        return {catemu::dequeueTensor(queue), position};
    }

    template <TPosition, TPosition, class T>
    LocalTensor<T> DeQue() {
        return DeQue<T>();
    }

    template <class T>
    void AllocTensor(LocalTensor<T>& tensor) {
        static_assert(depth == 0 && sizeof(T), "the in-place AllocTensor needs a queue of depth 0");
        tensor = {catemu::allocateTensor(queue), position};
    }

    template <class T>
    void DeQue(LocalTensor<T>& tensor) {
        static_assert(depth == 0 && sizeof(T), "the in-place DeQue needs a queue of depth 0");
        catemu::dequeueTensor(queue, &tensor.address);
    }

    void FreeAllEvent() { catemu::settleQueue(queue); }

    void InitStartBufHandle(TBufHandle, uint8_t, uint32_t) {
        queue = catemu::createQueue(route.producer, route.consumer, depth);
    }

    template <class Pool>
    void InitBufHandle(Pool*, uint32_t, TBufHandle, uint32_t offset, uint32_t bytes) {
        catemu::addQueueBuffers(queue, LocalTensor<uint8_t>(position, offset, bytes).address, 1);
    }

    template <class T>
    void FreeTensor(LocalTensor<T>& tensor) {
        catemu::freeTensor(queue, tensor.address);
    }

    int32_t GetTensorCountInQue() { return catemu::queueState(queue).queued; }
    bool HasTensorInQue() { return GetTensorCountInQue() > 0; }
    bool VacantInQue() { return GetTensorCountInQue() < depth; }
    bool HasIdleBuffer() { return catemu::queueState(queue).idle > 0; }

private:
    friend class catemu::Allocator;
    static constexpr catemu::Route route = catemu::routeOf(source, destination);
    static constexpr TPosition position = route.buffer == catemu::spaceOf(destination) ? destination : source;
    int queue = -1;
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<catemu::queueSource(position), catemu::queueDestination(position), depth, mask> {};

} // namespace AscendC

namespace catemu {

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
        addQueueBuffers(que.queue, take(que.route.buffer, buffers * ((int64_t{bytes} + 31) / 32 * 32)), buffers);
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
    ~Name() { Reset(); }                                                                                               \
    void Init() { pool = {}; }                                                                                         \
    void Reset() {                                                                                                     \
        ::catemu::settlePool(pool.whole);                                                                              \
        pool = {pool.whole, pool.whole};                                                                               \
    }                                                                                                                  \
    AscendC::TBufHandle GetBufHandle(uint8_t) { return nullptr; }                                                      \
    uint32_t GetCurAddr() { return pool.remaining.offset; }                                                            \
    void SetCurAddr(uint32_t offset) {                                                                                 \
        ::catemu::takeBuffer(pool.remaining, int64_t{offset} - pool.remaining.offset);                                 \
    }                                                                                                                  \
    uint8_t GetCurBufSize() { return pool.buffers; }                                                                   \
    void SetCurBufSize(uint8_t count) { pool.buffers = count; }                                                        \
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

#if __NPU_ARCH__ == 3510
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

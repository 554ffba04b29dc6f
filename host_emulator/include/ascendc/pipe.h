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

} // namespace catemu

namespace AscendC {

template <TPosition position = TPosition::LCM>
class TBuf {
public:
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
    friend class TPipe;
    catemu::Address address;
};

template <TPosition source, TPosition destination, int32_t depth, auto = 0>
class TQueBind {
public:
    template <class T>
    LocalTensor<T> AllocTensor() {
        return {catemu::allocateTensor(queue), position};
    }

    template <class T>
    bool EnQue(const LocalTensor<T>& tensor) {
        catemu::enqueueTensor(queue, tensor.address);
        return true;
    }

    template <class T>
    LocalTensor<T> DeQue() {
        return {catemu::dequeueTensor(queue), position};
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
    friend class TPipe;
    static constexpr catemu::Route route = catemu::routeOf(source, destination);
    static constexpr TPosition position = route.buffer == catemu::spaceOf(destination) ? destination : source;
    int queue = -1;
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<catemu::queueSource(position), catemu::queueDestination(position), depth, mask> {};

class TPipe {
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

    template <TPosition position>
    bool InitBuffer(TBuf<position>& buffer, uint32_t bytes) {
        buffer.address = catemu::reserveBuffer(catemu::spaceOf(position), bytes);
        return true;
    }

    template <TPosition source, TPosition destination, int32_t depth, auto mask>
    bool InitBuffer(TQueBind<source, destination, depth, mask>& que, uint8_t buffers, uint32_t bytes) {
        constexpr catemu::Route route = catemu::routeOf(source, destination);
        que.queue = catemu::createQueue(route.buffer, route.producer, route.consumer, depth, buffers, bytes);
        return true;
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

// TBuf and TQue.
#pragma once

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

class Allocator;

} // namespace catemu

namespace AscendC {

struct TQueConfig {
    bool nd2nz = false, nz2nd = false, scmBlockGroup = false;
    uint32_t bufferLen = 0, bufferNumber = 0, consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false, enableLoopQueue = false;
};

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

    // As a queue, it has one buffer and orders nothing.
    template <class T>
    LocalTensor<T> AllocTensor() {
        return Get<T>();
    }
    template <class T>
    LocalTensor<T> DeQue() {
        return Get<T>();
    }
    template <class T>
    void EnQue(const LocalTensor<T>&) {}
    template <class T>
    void FreeTensor(LocalTensor<T>&) {}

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

template <TPosition source, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<source, TPosition::TSCM, depth, mask>;

} // namespace AscendC

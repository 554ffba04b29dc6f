// What a core's TPipe has handed out.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "catemu/types.h"
#include "checker/stack.h"

namespace catemu {

inline Address bufferAt(Space space, int64_t begin, int64_t bytes) {
    return {space, -1, 0, nullptr, begin, begin, begin + bytes};
}

struct Buffers {
    struct Reservation {
        int64_t bytes;
        Stack site;
    };
    struct Slot {
        enum class State { Idle, Held, Queued };
        Address address;
        int queue;
        State state = State::Idle;
        int event = -1; // the flag that its last EnQue or FreeTensor set
        Pipe from = Pipe::All, to = Pipe::All;
        Stack freedAt{};
    };
    struct Queue {
        Pipe producer, consumer;
        int depth;
        std::vector<int> slots;
        size_t nextSlot = 0;
        std::deque<int> queued;
    };

    void requireLive(const Address& address, const char* user) const;
    int64_t reservedBytes(Space space);

    std::map<Space, std::vector<Reservation>> reservations;
    std::map<Space, size_t> lasting;        // how many of those outlive a TPipe
    std::map<const void*, Address> statics; // by declaration
    std::map<std::pair<Pipe, Pipe>, unsigned> eventsInUse;
    std::vector<Slot> slots;
    std::vector<Queue> queues;
    int64_t topOfL1 = 0; // the bytes of TSCM buffers
    unsigned mutexesInUse = 0, eventsHandedOut = 0;
    bool open = false;
};

} // namespace catemu

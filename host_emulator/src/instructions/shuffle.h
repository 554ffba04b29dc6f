// An instruction that only moves bytes, given as a list of moves. It reads all of them before it writes any.
#pragma once

#include "machine/core.h"

namespace catemu {

class Shuffle {
public:
    explicit Shuffle(const char* name, Pipe pipe = Pipe::V) : instruction(name, pipe) {}

    // Each returns the number by which moves name the tensor.
    int source(const Address& address, int64_t alignment = 32, Space space = Space::UB);
    int destination(const Address& address, int64_t alignment = 32, Space space = Space::UB);

    void move(int to, int64_t toOffset, int from, int64_t fromOffset, int64_t bytes);
    void fill(int to, int64_t offset, uint64_t bits, int64_t bytes);
    // Bytes that decide the moves. Waits until the vector pipe has written them, and stops the core if it never does.
    uint64_t steer(int from, int64_t offset, int bytes);

    void issue(bool mayOverlap);

    Instruction instruction;

private:
    struct Tensor {
        Place place;
        Use use;
        Footprint footprint;
    };
    struct Move {
        Place to, from; // a fill has no memory to come from
        int64_t bytes;
        uint64_t bits;
    };

    std::vector<Tensor> tensors;
    std::vector<Move> moves;
};

} // namespace catemu

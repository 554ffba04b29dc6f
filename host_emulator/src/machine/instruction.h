// The one record of an instruction. The checker, the counters and the trace all read it.
#pragma once

#include "catemu/runtime.h"
#include "machine/memory.h"

namespace catemu {

// An address, resolved.
struct Place {
    Memory* memory = nullptr;
    int64_t offset = 0;
    int64_t begin = 0, end = 0; // the buffer around it
    const char* role = "";
    Type type = Type::Other; // see Address
    uint8_t bypassesL2 = 0;

    uint8_t* at(int64_t bytes) const { return memory->data + offset + bytes; }
    Space space() const { return memory->space; }
};

struct Access {
    Memory* memory;
    Box box;
    Use use;
};

// Building one checks it: a bad address, range or parameter stops the core with a finding.
struct Instruction {
    Instruction(const char* name, Pipe pipe);

    Place locate(const Address& address, const char* role, int64_t alignment) const;
    Place locate(const Address& address, const char* role, int64_t alignment, Space expected) const;
    int64_t ranged(const char* field, const Parameter& parameter, int64_t lowest, int64_t highest) const;
    void require(bool condition, const char* rule) const;

    // `box` counts from `place`.
    void access(const Place& place, const Box& box, Use use);
    void access(const Place& place, Footprint& footprint, Use use);
    bool readsUndefined() const;

    const char* name;
    Pipe pipe;
    bool holdsPipe; // see Visit
    // A scalar access to GM by which cores may signal. Those are checked against each other in instructions/signals.h.
    bool signals = false, bypassesCache = false;
    bool keepsValues = false;                 // a scalar store of what is there already
    bool sumsFloats = false;                  // an atomic store
    bool setsFlag = false, pollsFlag = false; // or may do: see instructions/copied_flags.h
    int64_t work = 0;                         // floating-point operations on the cube, elements on the vector unit
    // Products of fractals on the cube, repeats of an op on tensors, operations on a register in a vector function.
    // The slow ones are among them, and take several cycles: float32 products, and exp, ln, sqrt and division.
    int64_t passes = 0, slowPasses = 0;
    int passFlops = 0;      // of a product of full fractals
    bool streams = false;   // the unit flag lets it overlap the Mmad or Fixpipe that it waits for
    bool isGuessed = false; // its passes are: it is a high-level function
    bool bypassesL2 = false;
    int64_t movedAgain = 0; // bytes of UB that a vector function moves beyond its accesses, which hold each once
    SmallVector<Access, 4> accesses;
    std::shared_ptr<const Marks> untouched; // within its one access: see Visit
};

} // namespace catemu

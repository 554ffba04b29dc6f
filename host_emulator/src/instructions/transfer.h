// Moves rows of bytes together with their undefined marks. Boxes count from their places and have one shape.
#pragma once

#include "machine/core.h"

namespace catemu {

// The largest values of the instructions' fields.
constexpr int64_t most8Bits = 255, most12Bits = 4095, most15Bits = 32767, most16Bits = 65535, most32Bits = UINT32_MAX;

// How a store combines with what GM holds, as the core's modes were when it was issued.
struct StoreMode {
    Atomic atomic = Atomic::None;
    Type type = Type::Other;

    static StoreMode of(const Core& core, const Place& to) {
        return to.space() == Space::GM ? StoreMode{core.modes.atomic, core.modes.atomicType} : StoreMode{};
    }
    Use use() const { return atomic == Atomic::None ? Use::Write : Use::Accumulate; }
};

// A gap or stride means nothing for a single burst, whatever wrapped into it.
inline int64_t gap(const Instruction& copy, const char* field, const Parameter& value, int64_t bursts, int64_t highest,
                   int64_t lowest = 0) {
    return bursts > 1 ? copy.ranged(field, value, lowest, highest) : 0;
}

// L1 is the cube core's and UB a vector core's. On the 3510 each can write the other's, within their block.
Place onOwningCore(const Instruction& instruction, Place place, size_t subBlock = 0);

void transfer(const Place& to, const Box& toBox, const Place& from, const Box& fromBox, StoreMode mode = {});
void transferMarks(const Place& to, const Box& toBox, const Place& from, const Box& fromBox, bool keep = false);

} // namespace catemu

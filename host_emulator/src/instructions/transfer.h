// Moves rows of bytes together with their undefined marks. Boxes count from their places and have one shape.
#pragma once

#include "machine/core.h"

namespace catemu {

// How a store combines with what GM holds, as the core's modes were when it was issued.
struct StoreMode {
    Atomic atomic = Atomic::None;
    Type type = Type::Other;

    static StoreMode of(const Core& core, const Place& to) {
        return to.space() == Space::GM ? StoreMode{core.modes.atomic, core.modes.atomicType} : StoreMode{};
    }
    Use use() const { return atomic == Atomic::None ? Use::Write : Use::Accumulate; }
};

void transfer(const Place& to, const Box& toBox, const Place& from, const Box& fromBox, StoreMode mode = {});
void transferMarks(const Place& to, const Box& toBox, const Place& from, const Box& fromBox, bool keep = false);

} // namespace catemu

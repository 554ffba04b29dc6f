// The scalar unit's accesses, as GetValue, SetValue and raw pointers share them.
#pragma once

#include "machine/core.h"

namespace catemu {

struct ScalarAccess {
    const char* name;
    const char* role;
    Address address;
    int64_t bytes, alignment;
    bool bypassesCache = false;
};

void readScalar(const ScalarAccess& access, void* value);
void writeScalar(const ScalarAccess& access, const void* value);

// GetPhyAddr has made a pointer of this tensor, so accesses from that pointer belong to its buffer.
void notePointerTo(Core& core, const Address& address);
// Of the tensor that a pointer to this offset of UB most likely came from. All of UB if there is none.
Box bufferAround(Core& core, int64_t offset);

} // namespace catemu

// What the raw pointers of a core's scalar code point to.
#pragma once

#include "machine/core.h"

namespace catemu {

constexpr int64_t hostPageBytes = 4096;

inline const char* titleOfRaw(Use use) { return use == Use::Read ? "a raw load" : "a raw store"; }

// `pointer` was computed from `base`. Nothing where the program may use the bytes, and their page, unchecked.
std::optional<Address> resolveRaw(Core& core, const uint8_t* pointer, const uint8_t* base, Use use, bool isOurs);

// GetPhyAddr has made a pointer of this tensor, so accesses from that pointer belong to its buffer.
void notePointerTo(Core& core, const Address& address);
// Of the tensor that a pointer to this offset of UB most likely came from. All of UB if there is none.
Box bufferAround(Core& core, int64_t offset);

} // namespace catemu

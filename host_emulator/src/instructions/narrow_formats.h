// Number formats of a byte or less.
#pragma once

#include "catemu/vector.h"

namespace catemu {

constexpr int elementsPerByte(Narrow narrow) { return narrow >= Narrow::Int4 ? 2 : 1; }

// Exact.
float decodeNarrow(Narrow narrow, uint8_t bits);

// Both count bytes of the narrow format. `keepsNan` matters only when saturating.
void widenNarrow(Type type, void* to, Narrow narrow, const uint8_t* from, int64_t bytes);
void encodeNarrow(Narrow narrow, uint8_t* to, Type type, const void* from, int64_t bytes, Rounding rounding,
                  bool saturate, bool keepsNan);

} // namespace catemu

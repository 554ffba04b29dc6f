// The runtime's entry points for CastDequant from int16_t to 8 bits.
#pragma once

#include "catemu/vector.h"

namespace catemu {

// A word holds a scale, an offset and whether the result is signed, as Fixpipe's do.
CATEMU_API void setDequantWord(uint64_t word);
CATEMU_API void setDequantTable(const Address& words); // one for each element of a block
// Each block of the source gives half a block of the destination.
CATEMU_API void castDequant(const Extent& extent, const Operand& to, const Operand& from, bool usesTable,
                            bool toHighHalf);

} // namespace catemu

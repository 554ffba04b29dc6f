// What Fixpipe does to each sum on its way out.
#pragma once

#include "catemu/cube.h"
#include "catemu/vector.h"

namespace catemu {

struct Quantiser {
    Type toType, fromType;
    Narrow toFormat;
    bool relu;
    VectorModes modes;

    // `sums` is used up. `scales` has one parameter word for each sum, or is null.
    void run(uint8_t* to, uint32_t* sums, const uint64_t* scales, int64_t count) const;
};

} // namespace catemu

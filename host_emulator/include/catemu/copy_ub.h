// The runtime's entry points for copies between GM and UB that rearrange as they go.
#pragma once

#include "catemu/runtime.h"

namespace catemu {

// Strides count elements. The first axis is the innermost, and the padding widens the destination.
struct Axis {
    int64_t size, fromStride, toStride, left = 0, right = 0;
};
struct StridedCopy {
    Address to, from;
    int elementBytes, axisCount;
    Axis axes[5];
    bool padsWithNearest = false;
    uint64_t padValue = 0;
};
CATEMU_API void copyStrided(const StridedCopy& copy);

// Along each axis, pieces that start at `first` and have `gap` elements between them, up to and including `last`.
struct Slice {
    uint32_t first, last, gap, blocks, extent;
};
CATEMU_API void copySlices(const Address& to, const Address& from, int elementBytes, const Slice* toSlices,
                           const Slice* fromSlices, int axisCount);

} // namespace catemu

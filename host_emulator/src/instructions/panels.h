// The cube's multiplications, on operands that have been widened: to floats, or to pairs of 16-bit integers.
//
// As on the device, an element's bits follow from its own row and column alone. A BLAS does not promise that: it adds
// in another order near a matrix's edges, and so would make a batch-invariant kernel look as if it were not.
#pragma once

#include <cstdint>

namespace catemu {

// Like `k` below, these count words: floats, or pairs.
constexpr int64_t panelK = 128, panelStride = panelK + 16;

// Each line of a panel is a row of A or a column of B. The lines of B are padded to a multiple of 16.
struct Panels {
    const float *a, *b;
    int64_t m, n, k;
    uint8_t* c; // fractals, as in L0C
    bool isInteger;
    bool replaces; // what is in `c`
};

// Sums each element's k products in order, and then adds that to `c`.
void multiply(const Panels& panels);

} // namespace catemu

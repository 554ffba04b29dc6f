// A product of float matrices in which every element is summed in the order of K. BLAS changes that order with the
// shape and with an element's place, and the cube does not.
#pragma once

#include <cstdint>

namespace catemu {

constexpr int64_t longestOrderedK = 256;

// c (m x n, dense) = a x the transpose of b, plus c if `adds`. The lines of a and b are `stride` floats apart, and each
// may be read up to the next multiple of 4.
void orderedProduct(int64_t m, int64_t n, int64_t k, const float* a, const float* b, int64_t stride, bool adds,
                    float* c);

} // namespace catemu

// What one chip has and another lacks. The runtime asks `chipHas(feature)`, and a header `targetHas<feature>`.
#pragma once

namespace catemu {

enum class Feature {
    // The 2201's alone
    Int4Products,
    SparseProducts,
    // From here on, the 3510's
    Registers,         // vector functions
    SmallFloats,       // of 8 and 4 bits, and MX scales
    PathsBetweenCores, // from L0C and L1 to UB, and from UB to L1
    LeftMatrixInNz,    // in L0A, where the 2201 has its fractals row by row
    ColumnMajorCopies,
    WideCopyFields,
    ShortBiasBursts, // of 32 bytes, and not 64
    Bfloat16Bias,
    LargeBuffers, // 248 KiB of UB, 256 KiB of L0C and 4 KiB for the bias
};

constexpr bool architectureHas(int architecture, Feature feature) {
    return (feature >= Feature::Registers) == (architecture == 3510);
}

} // namespace catemu

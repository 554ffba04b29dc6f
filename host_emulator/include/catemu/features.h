// What one chip has and another lacks. The runtime asks `chipHas(feature)`, and a header `targetHas<feature>`.
#pragma once

namespace catemu {

enum class Feature {
    // The 2201's alone
    Int4Products,
    SparseProducts,
    PaddedAllocations, // aclrtMalloc adds a block
    PathFromL1ToGm,
    PathFromGmToL0,
    ReservedUb,         // the last 8 KiB, in which Select works
    ScratchReductions,  // a whole reduction goes repeat by repeat, through the caller's scratch
    CountsResetTheMask, // an op on a count of elements leaves the mask full
    QuantShift,         // in a quantisation word
    SyncAddress,        // the flags between cores live in GM, at an address that the host gives
    BlockingCoreWaits,  // a wait for another core stops the scalar unit, whatever pipe it names
    UnroundedInt4Casts,
    LegacyLoads, // to L0: dstGap, transposes into L0A, and no stride for Load3D
    // From here on, the 3510's
    Registers,         // vector functions
    SmallFloats,       // of 8 and 4 bits, and MX scales
    PathsBetweenCores, // from L0C and L1 to UB, and from UB to L1
    LeftMatrixInNz,    // in L0A, where the 2201 has its fractals row by row
    ColumnMajorCopies,
    WideCopyFields,
    ShortBiasBursts, // of 32 bytes, and not 64
    Bfloat16Bias,
    LargeBuffers,          // 248 KiB of UB, 256 KiB of L0C and 4 KiB for the bias
    OrderedVectorPipe,     // each vector instruction waits for the one before
    CubeScalarFlags,       // between the cube core's scalar unit and any of its pipes
    CompactPadding,        // rows of DataCopyPad with no gaps, and padding to a block by default
    SingleVectorCoreFlags, // a cube core signals one of its two vector cores
    RaggedCompares,        // of any count, and of int32 by order
    ByteTransposes,        // in Load3D
    MoreTypes,             // the second column of each table of types and conversions
    StatelessMasks,        // an op on a count of elements takes no notice of the mask
    ScalarsEitherSide,     // of a binary op, and in UB
    MoreControlBits,
    RoundedShifts,
    ShortHf32, // it keeps 10 bits of a fraction, and not 11
    SmallC0,   // copies to L1 of matrices only four elements wide
};

constexpr bool architectureHas(int architecture, Feature feature) {
    return (feature >= Feature::Registers) == (architecture == 3510);
}

} // namespace catemu

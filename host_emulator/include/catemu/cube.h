// The runtime's entry points for the cube core: into L1, into L0, the product, and out of L0C.
#pragma once

#include "catemu/runtime.h"

namespace catemu {

// What the Set... calls leave for later instructions of the calling core.
struct CubeModes {
    struct FeatureMap {
        int64_t height = 0, width = 0, left = 0, right = 0, top = 0, bottom = 0;
    };
    struct Repeat {
        int64_t stride = 0, times = 1;
        bool alongK = false;
        int64_t toStride = 0;
    };

    bool hf32 = false, hf32TiesAway = false;
    FeatureMap featureMaps[2]; // left, right
    uint32_t padding = 0;
    Repeat repeat;
    Parameter matrices = exactly(1), sourceMatrixStride = exactly(0), destinationMatrixStride = exactly(0);
    uint64_t scale = 0;
    Address scales;
};
CATEMU_API CubeModes& cubeModes();

struct NdToNz {
    Address to, from;
    int elementBytes;
    Parameter matrices, rows, columns, fromMatrixStride, fromStride, toBlockStride, toRowStride, toMatrixStride;
    bool columnMajor, narrowBlocks; // narrowBlocks: rows of four elements, and not of 32 bytes
};
CATEMU_API void copyNdToNz(const NdToNz& copy);

struct Fill {
    Address to;
    Parameter repeats, blocks, gap;
    uint32_t pattern;
};
CATEMU_API void fillBlocks(const Fill& fill);

struct Load2d {
    Address to, from;
    int elementBits;
    Parameter start, repeats, fromStride, toGap, toFractalGap, fromFractalGap;
    bool transpose, backwards;
    enum class Form : uint8_t { Plain, Squares, SquaresByFractal } form; // LoadData, or either LoadDataWithTranspose
};
CATEMU_API void load2d(const Load2d& load);

struct Load2dV2 {
    Address to, from;
    int elementBits;
    Parameter mStart, kStart, mStep, kStep, fromStride, toStride;
    bool transpose;
};
CATEMU_API void load2dV2(const Load2dV2& load);

// MX scales and sparse indices go to buffers of their own, at an address that follows from the matrix's in L0.
struct LoadScales {
    Address matrix, from;
    Parameter lineStart, kStart, lineStep, kStep, fromStride, toStride;
};
CATEMU_API void loadScales(const LoadScales& load);
CATEMU_API void loadIndices(const Address& matrix, const Address& from, int64_t start, int64_t fractals);

struct Load3d {
    struct Axis {
        int64_t stride, filter, dilation;
    };
    Address to, from;
    int elementBits;
    Parameter channels, kExtent, mExtent, kStart, mStart;
    Axis across, down;
    bool transpose, rightFeatureMap;
};
CATEMU_API void load3d(const Load3d& load);

struct Mmad {
    Address c, a, b, bias;
    Type input;
    Narrow aFormat, bFormat; // where `input` is Other
    Parameter m, n, k, unitFlag;
    bool zero, alignK, gemv;
    enum class Form : uint8_t { Plain, Scaled, Sparse } form;
};
CATEMU_API void mmad(const Mmad& step);

enum class MatrixLayout : uint8_t { NZ, RowMajor, ColumnMajor };
enum class Scaling : uint8_t { None, Scalar, PerColumn };
struct Fixpipe {
    Address to, from;
    Type toType, fromType;
    Narrow toFormat; // where `toType` is Other
    MatrixLayout layout;
    Parameter m, n, fromStride, toStride, unitFlag;
    int toStrideBytes; // the unit of toStride
    bool relu, splitChannels;
    Scaling scaling;
    Address scales; // none for those of SetFixPipeConfig
    Parameter matrices = exactly(1), fromMatrixStride = exactly(0), toMatrixStride = exactly(0);
    int fromRowStride = 1, dualDestination = 0, subBlock = 0;
};
CATEMU_API void fixpipe(const Fixpipe& store);
CATEMU_API void clearUnitFlags();

} // namespace catemu

// One base block of a matmul on the cube core, made of the emulated instructions. No step overlaps another.
#pragma once

#include "matmul/service.h"

namespace catemu::matmul {

// Rows of A or columns of B, the "lines", as they are stored. Each line has K elements.
struct Matrix {
    Address address;
    int bits = 8;
    bool isNz = false, kIsInner = true;
    int64_t pitch = 0; // the elements of a row, or in NZ the rows of a strip
    std::optional<uint32_t> filler;
};

// MX scales, which come in pairs. The strides count pairs.
struct Scales {
    Address address;
    int64_t lineStride = 0, groupStride = 0, kStride = 0; // a group is 16 lines
};

struct Product {
    Matrix a, b, indices;
    Scales aScales, bScales;
    Address bias;
    int64_t kFirst = 0, kEnd = 0;
};

struct Block {
    int64_t row, column, m, n;
};

// Where a block of results goes. The stride is from a row, a column or an NZ strip to the next, in bytes.
struct Target {
    Address address;
    MatrixLayout layout = MatrixLayout::RowMajor;
    int64_t stride = 0;
};

inline int64_t perBlock(int bits) { return 256 / bits; }
inline bool sumsIntegers(const Object& object) { return object.a.type == Type::I8 || object.a.narrow == Narrow::Int4; }
// With ND_ALIGN, each row is filled up to whole 32-byte blocks.
inline int64_t paddedColumns(const Object& object, int64_t n) {
    return object.c.format == Format::Aligned ? roundUp(n, perBlock(object.c.bits)) : n;
}
// 1 if the two vector cores each get half of a block's rows in UB, 2 if half of its columns, and otherwise 0.
int splitOf(const Object& object);

// All Matmul objects of a core share one part of L1, which grows to hold the largest.
Address reserveL1(const Object& object);
Address ownSums();
void multiply(const Object& object, const Product& product, const Block& block, bool adds, const Address& sums);
void store(const Object& object, const Block& block, const Target& target, uint8_t atomic);

} // namespace catemu::matmul

// From an object's settings to blocks and their places, and the way of those blocks to the core that asked for them.
#pragma once

#include "matmul/block.h"

namespace catemu::matmul {

// A block that is the sum of its products. With none, L0C holds it already.
struct Piece {
    Block block;
    std::vector<Product> products;
    Target target;
    bool adds = false; // to what L0C holds
};

// The product of the tensors that were last given, along all of a core's K.
Product productOf(const Object& object);
// A core's base blocks, in the order of Iterate.
int64_t blockCount(const Object& object);
Block blockAt(const Object& object, int64_t index);
bool isSkipped(const Object& object, const Block& block);

// A block in a matrix that has so many rows, of so many elements, or else by itself.
Target placeIn(const Object& object, const Address& matrix, int64_t rows, int64_t pitch, const Block& block);
Target placeAlone(const Object& object, const Address& address, const Block& block);

// False on a core that has nothing to do for this object.
bool takesPart(const Object& object);
void deliver(const Object& object, const std::vector<Piece>& pieces, const Output& output);
void copyToUb(const Address& to, const Address& from, int64_t rows, int64_t bytes, int64_t toStride);

} // namespace catemu::matmul

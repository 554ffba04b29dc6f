// The runtime's entry points for the vector unit's instructions on UB.
#pragma once

#include "catemu/runtime.h"

namespace catemu {

enum class Op : uint8_t {
    Copy,
    Abs,
    Neg,
    Relu,
    Exp,
    Ln,
    Log2,
    Log10,
    Sqrt,
    Rsqrt,
    Reciprocal,
    Silu,
    Not,
    Add,
    Sub,
    Mul,
    Div,
    Max,
    Min,
    Prelu,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightRounded,
    MulHigh,
};
enum class Rounding : uint8_t { None, Nearest, Floor, Ceil, Away, Truncate, Odd };
enum class Comparison : uint8_t { LT, GT, EQ, LE, GE, NE };

// What an element-wise instruction makes of its sources a and b: `op`, then `then`, then a conversion.
// It is a whole word, as are Distribution and Conversion: unoptimised code stalls on passing a struct of odd size.
struct alignas(8) Formula {
    enum class Feed : uint8_t { None, AddsDestination, ScalesDestination }; // a * b + dst, and a * dst + b

    Op op;
    Op then = Op::Copy;
    Feed feed = Feed::None;
    Rounding rounding = Rounding::None;
    bool flushes = false; // subnormal sources and results become zero

    constexpr bool isOneOp() const {
        return then == Op::Copy && feed == Feed::None && rounding == Rounding::None && !flushes;
    }
};

// The vector unit's special registers, other than the mask.
struct VectorModes {
    static constexpr int keepsInfinityBit = 48, keepsNanBit = 50, wrapsCastsBit = 59, overridesTraitsBit = 60;

    uint64_t control = uint64_t{1} << keepsInfinityBit | uint64_t{1} << overridesTraitsBit;
    bool hasScale = false;
    float scale = 1;
    int64_t squeezedBytes = 0, lastSqueezed = 0; // the AR register, and what the next store adds to it

    bool has(int bit) const { return control >> bit & 1; }
};
CATEMU_API VectorModes& vectorModes();

// A tensor with its strides in 32-byte blocks; or a scalar, which is `scalar` or else the element at `address`.
struct Operand {
    Address address;
    Type type = Type::Other;
    int64_t blockStride = 1, repeatStride = 8;
    bool isScalar = false;
    uint64_t scalar = 0;
    int64_t lostOfBlockStride = 0, lostOfRepeatStride = 0; // what their narrow fields could not hold
};

// The first `count` elements; or, when `repeats` is not negative, that many repeats under the core's mask.
struct Extent {
    int64_t count;
    int64_t repeats;
    int64_t mostRepeats = 255;
    bool countsEachRepeat = false; // in counter mode the mask is the length of each repeat, not of them all
};

CATEMU_API void elementwise(const char* name, const Formula& formula, const Extent& extent, const Operand& to,
                            const Operand& a, const Operand& b);
CATEMU_API void cast(Rounding rounding, const Extent& extent, const Operand& to, const Operand& from);
// One side has a narrow format, and Type::U8.
CATEMU_API void castNarrow(Narrow narrow, Rounding rounding, const Extent& extent, const Operand& to,
                           const Operand& from);
// Both halves of each product of 32-bit integers.
CATEMU_API void multiplyWide(int64_t count, const Operand& low, const Address& high, const Operand& a,
                             const Operand& b);
CATEMU_API void convertScalar(Type type, void* to, float value, Rounding rounding);
CATEMU_API void createIndices(const Extent& extent, const Operand& to, uint64_t first);

// Bits at an address in no memory are those of the comparison register.
CATEMU_API void compare(Comparison comparison, const Extent& extent, const Address& bits, const Operand& a,
                        const Operand& b);
CATEMU_API void select(const Extent& extent, const Operand& to, const Address& bits, bool reuseBits, const Operand& a,
                       const Operand& b);
CATEMU_API void moveComparisonRegister(const Address& tensor, bool toTensor);
CATEMU_API uint64_t comparisonRegister();

struct Reduction {
    enum class Group : uint8_t { Pair, Block, Repeat, Everything };
    enum class Order : uint8_t { ValueIndex, IndexValue, Value, Index };

    const char* name;
    Op op;
    Group group;
    Order order;
    Extent extent;
    Operand to, from; // `to.repeatStride` counts the results of one repeat
    Address scratch = {};
};
CATEMU_API void reduce(const Reduction& reduction);
struct Reduced {
    uint64_t bits, index;
};
CATEMU_API Reduced lastReduction(bool sum);

// Instructions that only move elements

CATEMU_API void broadcastBlocks(int64_t repeats, const Operand& to, const Operand& from);
// Between the elements of `inOrder` and those that `offsets` name in `indexed`.
CATEMU_API void moveIndexed(bool gathers, const Extent& extent, const Operand& inOrder, const Address& indexed,
                            const Address& offsets, int64_t base);
CATEMU_API void gatherBlocks(int64_t repeats, const Operand& to, const Address& from, const Address& offsets);
// Picks by the bits of `pattern`, a tensor, or by the built-in pattern that its scalar numbers. Returns how many.
CATEMU_API int64_t gatherMasked(int64_t repeats, int64_t perRepeat, const Address& to, const Operand& from,
                                const Operand& pattern);
CATEMU_API void transposeMatrices(const Operand& to, const Address& from, int64_t count, int64_t rows, int64_t columns,
                                  bool mayOverlap);
struct BlockTranspose {
    Address to[16], from[16];
    int width;
    bool toHighHalf, fromHighHalf;
    int64_t repeats, toStride, fromStride;
};
CATEMU_API void transposeBlocks(const BlockTranspose& transpose);
// The tensor in UB that starts at a result of GetPhyAddr, of which the low 32 bits are enough.
CATEMU_API Address addressInUb(uint64_t pointer);
// Two tensors of `toCount` elements from two of `count`, or from one if the second is in no memory.
CATEMU_API void interleave(bool apart, int width, const Address (&to)[2], const Address (&from)[2], int64_t count);

// Sorted lists hold records of 8 bytes: a score, and in the upper half its index. The greatest score comes first.
CATEMU_API void sortRecords(int64_t repeats, const Address& to, const Operand& scores, const Address& indices);
struct Merge {
    Address to, from[4];
    Type type;
    uint16_t lengths[4];
    bool stopsEarly;
    int validBits, repeats;
};
CATEMU_API void mergeRecords(const Merge& merge);
CATEMU_API int64_t mergedRecords(int list);

} // namespace catemu

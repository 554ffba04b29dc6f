// The runtime's entry points for AscendC::Reg. Each instruction is one call, on a whole register, into code that was
// vectorised when the runtime was built. That leaves the JIT almost nothing to compile for a vector function.
#pragma once

#include "catemu/vector.h"

namespace catemu {

constexpr int registerBytes = 256;

// One bit for each byte of a register.
struct ByteBits {
    uint64_t words[registerBytes / 64];
};
constexpr ByteBits everyByte{{~uint64_t{0}, ~uint64_t{0}, ~uint64_t{0}, ~uint64_t{0}}};

struct Register {
    alignas(64) uint8_t bytes[registerBytes];
    ByteBits undefined = everyByte;
    uint64_t loads = 0; // a bit for each recent load whose lanes all reach here: see VectorFunction::use
};

// An element is active if the bit of its first byte is on.
struct Predicate {
    ByteBits on{};
    ByteBits undefined = everyByte;
};

// Everything between these is one instruction of the vector pipe.
CATEMU_API void beginVectorFunction();
CATEMU_API void endVectorFunction();
CATEMU_API void orderRegisterStores();

struct VectorScope {
    VectorScope() { beginVectorFunction(); }
    ~VectorScope() { endVectorFunction(); }
};

// Of the first `count` elements of `width` bytes, every `step`th.
CATEMU_API void makePredicate(Predicate& to, int width, uint32_t count, int step);
CATEMU_API void combinePredicates(Op op, Predicate& to, const Predicate& a, const Predicate& b, const Predicate& mask);

// How elements of `width` bytes in UB map to lanes. `spread` is the ratio of the two strides.
struct alignas(4) Distribution {
    enum class Kind : uint8_t { Plain, Broadcast, Repeat, Skip, FirstElement } kind;
    uint8_t width, spread;
};
CATEMU_API void loadRegister(Register& to, const void* from, Distribution distribution);
CATEMU_API void storeRegister(void* to, const Register& from, Distribution distribution, const Predicate& mask);

// Bytes [at, at + bytes) of a register, from or to any address.
CATEMU_API void loadBytes(Register& to, int at, const void* from, int bytes, int alignment);
CATEMU_API void storeBytes(void* to, const Register& from, int at, int bytes, int alignment);
// The eight blocks of a register, `stride` blocks apart in UB.
CATEMU_API void moveBlocks(bool loads, Register& reg, void* memory, int width, uint32_t stride, const Predicate& mask);
// Lane i of the register, of `laneWidth` bytes, and the element of `width` bytes that lane i of `indices` names.
CATEMU_API void moveIndexedLanes(bool loads, Register& reg, int laneWidth, void* base, int width,
                                 const Register& indices, int indexWidth, const Predicate& mask);
CATEMU_API void gatherRegisterBlocks(Register& to, const void* base, const Register& offsets, const Predicate& mask);

// Holds the part of a block that an unaligned load has read ahead, or that an unaligned store has yet to write.
struct Straddle {
    uint8_t* block = nullptr;
    int first = 0, end = 0;
    Register held;
};
CATEMU_API void prepareUnalignedLoad(Straddle& straddle, const void* from);
CATEMU_API void loadUnaligned(Register& to, Straddle& straddle, const void* from, int64_t advance);
CATEMU_API void storeUnaligned(void* to, const Register& from, Straddle& straddle, int64_t bytes);
CATEMU_API void finishUnalignedStore(Straddle& straddle);

// Bit i of the result is bit `first + i / repeat * step` of the source, for i in [from, from + count). The rest is 0.
struct BitMove {
    int first, step, repeat, from, count;
    bool spaced = false; // only the first of each `repeat` bits is set
};
CATEMU_API void movePredicateBits(Predicate& to, const Predicate& from, BitMove move);
CATEMU_API void predicateFromBytes(Predicate& to, const Register& from, int at);
CATEMU_API void predicateToBytes(Register& to, const Predicate& from);
CATEMU_API void weavePredicates(bool apart, int width, Predicate& low, Predicate& high, Predicate a, Predicate b);

CATEMU_API void weaveRegisters(bool apart, int width, Register& low, Register& high, const Register& a,
                               const Register& b);
// Element i of `width` bytes comes from byte `first + i * step`, for `count` of them from element `from` on.
CATEMU_API void spreadElements(Register& to, const Register& source, int width, int first, int step, int from,
                               int count);
CATEMU_API void unpackRegister(Type type, Register& to, const Register& from, bool highHalf);
CATEMU_API void permuteRegister(int width, Register& to, const Register& from, const Register& indices);
// Returns the bytes that it keeps.
CATEMU_API int squeezeRegister(int width, Register& to, const Register& from, const Predicate& mask);
CATEMU_API void countActiveLanes(int width, Register& to, const Predicate& mask);
CATEMU_API void countUpRegister(Type type, Register& to, uint64_t first, bool descends);
CATEMU_API void countValues(Register& bins, const Register& values, const Predicate& mask, int first, bool accumulates);
// One result for each `groupBytes` of the source. A maximum or minimum of the whole is followed by its index.
CATEMU_API void reduceRegister(Op op, Type toType, Type fromType, int groupBytes, Register& to, const Register& from,
                               const Predicate& mask);
// a + b + carry, or a + ~b + carry. Without `carryIn` the latter adds 1.
CATEMU_API void addWithCarry(bool subtracts, Predicate& carry, Register& to, const Register& a, const Register& b,
                             const Predicate* carryIn, const Predicate& mask);

// Inactive elements become zero, or with `merge` keep their value. Without `b`, the second operand is `scalar`.
CATEMU_API void computeRegister(Formula formula, Type type, Register& to, const Register* a, const Register* b,
                                uint64_t scalar, const Predicate& mask, bool merge);
CATEMU_API void compareRegisters(Comparison comparison, Type type, Predicate& to, const Register& a, const Register* b,
                                 uint64_t scalar, const Predicate& mask);
CATEMU_API void selectRegister(int width, Register& to, const Register& a, const Register& b, const Predicate& mask);

// The narrower type's elements are at `position` within the lanes of the wider.
struct alignas(8) Conversion {
    Type to, from;
    Rounding rounding;
    uint8_t position;
    bool saturate;                // counts only where the control register leaves that to each cast
    Narrow narrow = Narrow::None; // the format of the side that has Type::U8
};
CATEMU_API void convertRegister(Conversion conversion, Register& to, const Register& from, const Predicate& mask);

} // namespace catemu

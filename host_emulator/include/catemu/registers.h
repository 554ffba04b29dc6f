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
    alignas(32) uint8_t bytes[registerBytes];
    ByteBits undefined = everyByte;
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
struct Distribution {
    enum class Kind : uint8_t { Plain, Broadcast, Repeat, Skip, FirstElement } kind;
    uint8_t width, spread;
};
CATEMU_API void loadRegister(Register& to, const void* from, Distribution distribution);
CATEMU_API void storeRegister(void* to, const Register& from, Distribution distribution, const Predicate& mask);

// Inactive elements become zero, or with `merge` keep their value. Without `b`, the second operand is `scalar`.
CATEMU_API void computeRegister(Op op, Type type, Register& to, const Register* a, const Register* b, uint64_t scalar,
                                const Predicate& mask, bool merge);
CATEMU_API void compareRegisters(Comparison comparison, Type type, Predicate& to, const Register& a, const Register* b,
                                 uint64_t scalar, const Predicate& mask);
CATEMU_API void selectRegister(int width, Register& to, const Register& a, const Register& b, const Predicate& mask);

// The narrower type's elements are at `position` within the lanes of the wider.
struct Conversion {
    Type to, from;
    Rounding rounding;
    uint8_t position;
    bool saturate;
};
CATEMU_API void convertRegister(Conversion conversion, Register& to, const Register& from, const Predicate& mask);

} // namespace catemu

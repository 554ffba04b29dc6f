// The vocabulary that the AscendC headers and the runtime share.
#pragma once

#include <cstddef>
#include <cstdint>

// Findings name source lines by return address, so two calls into the runtime must never be merged into one.
#ifdef __clang__
#define CATEMU_API __attribute__((nomerge, not_tail_called))
#else
#define CATEMU_API __attribute__((visibility("default")))
#endif

namespace catemu {

enum class Pipe : uint8_t { S, V, M, MTE1, MTE2, MTE3, FIX, All };
enum class Space : uint8_t { L1, L0A, L0B, L0C, Bias, Fixpipe, UB, GM, None };
enum class Type : uint8_t { I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, Other };
// Number formats of a byte or less. The 4-bit ones come in pairs, the first in the low half of a byte.
enum class Narrow : uint8_t { None, E4M3, E5M2, HiF8, E8M0, Int4, E2M1, E1M2 };
enum class CoreKind : uint8_t { Cube, Vector };

// Where a tensor points.
struct Address {
    Space space = Space::None;
    int32_t slot = -1;         // the queue buffer that it was allocated from, if any
    uint32_t generation = 0;   // which use of that buffer
    uint8_t* origin = nullptr; // GM: the pointer that the tensor was made from, which picks the allocation
    int64_t offset = 0;        // in bytes: from `origin`, or from the start of the on-chip memory
    int64_t begin = 0;         // on chip: the buffer that accesses must stay inside
    int64_t end = 0;
    Type type = Type::Other; // GM: of the tensor's elements
    uint8_t bypassesL2 = 0;  // GM: 1 for reads, 2 for writes
};

// A field of a parameter struct. `value` is what the source assigned, `stored` what a narrow field kept of it.
struct Parameter {
    int64_t value;
    int64_t stored;
};

constexpr Parameter exactly(int64_t value) { return {value, value}; }

// One argument of a call from Python.
struct Argument {
    uint8_t* pointer;
    int64_t integer;
    double real;
};

// Each stops the calling core with a finding.
[[noreturn]] CATEMU_API void unsupported(const char* what);
[[noreturn]] CATEMU_API void brokenRule(const char* rule);
[[noreturn]] CATEMU_API void assertionFailed(const char* condition);

} // namespace catemu

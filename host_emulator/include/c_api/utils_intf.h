// What the C API's families share.
#pragma once

#include "c_api/utils/enum.h"
#include "c_api/utils/union.h"
#include "kernel_operator.h"

#define ASC_IS_AIV ASCEND_IS_AIV
#define ASC_IS_AIC ASCEND_IS_AIC
#define ASC_IS_NOT_AIV ASCEND_IS_NOT_AIV
#define ASC_IS_NOT_AIC ASCEND_IS_NOT_AIC

// The chips with registers have another set of calls, often under the same names.
static_assert(CATEMU_HAS_REGISTERS == catemu::targetHas<catemu::Feature::Registers>);

// In a template of T. A call that only moves elements counts those of no arithmetic type as bytes.
// Each set is named, so that a program's own global of that name is no rival.
#define CATEMU_TAKES_AS(kind, name, set)                                                                               \
    do {                                                                                                               \
        namespace t = catemu::types;                                                                                   \
        using t::all, t::b8, t::b16, t::b32, t::b64, t::basic, t::bf16, t::bit, t::f16, t::f32, t::real;               \
        using t::i8, t::i16, t::i32, t::i64, t::none, t::u8, t::u16, t::u32, t::u64;                                   \
        static_assert(bit(catemu::kind<T>) & (set), "asc_" #name " does not support this type");                       \
    } while (false)
#define CATEMU_TAKES(name, set) CATEMU_TAKES_AS(typeOf, name, set)
#define CATEMU_CARRIES(name, set) CATEMU_TAKES_AS(storedAs, name, set)

// The form of a call that returns once every pipe is done. One with `count` has it only for that many arguments.
#define CATEMU_SYNC_IF(name, condition)                                                                                \
    template <class... Arguments>                                                                                      \
    auto asc_##name##_sync(Arguments... arguments)                                                                     \
        -> std::enable_if_t<condition, decltype(asc_##name(arguments...))> {                                           \
        asc_##name(arguments...);                                                                                      \
        catemu::barrier(catemu::Pipe::All);                                                                            \
    }
#define CATEMU_SYNC(name) CATEMU_SYNC_IF(name, true)
#define CATEMU_SYNC_OF(name, count) CATEMU_SYNC_IF(name, sizeof...(Arguments) == count)

using AscendC::int4b_t;

CATEMU_BEGIN_DEVICE_API

#include "catemu/c_api.h"

namespace catemu {

#define CATEMU_POINTER(name, qualifier, space)                                                                         \
    inline Address name(const qualifier void* pointer) { return addressAt(Space::space, uint64_t(pointer)); }
CATEMU_POINTER(inUb, __ubuf__, UB)
CATEMU_POINTER(inL1, __cbuf__, L1)
CATEMU_POINTER(inL0a, __ca__, L0A)
CATEMU_POINTER(inL0b, __cb__, L0B)
CATEMU_POINTER(inL0c, __cc__, L0C)
CATEMU_POINTER(inFixpipe, __fbuf__, Fixpipe)
#undef CATEMU_POINTER

// Lengths and gaps count 32-byte blocks.
inline void copyBursts(const Address& to, const Address& from, int64_t count, int64_t length, int64_t fromGap,
                       int64_t toGap, int subBlock = 0) {
    copyBlocks(
        {to, from, Type::U8, Type::U8, 1, exactly(count), exactly(length), exactly(fromGap), exactly(toGap), subBlock});
}

} // namespace catemu

CATEMU_END_DEVICE_API

// What clang knows before it reads a source of Ascend C. It is precompiled once for each kind of pass.
#pragma once

#include "compiler/standard.h"

#include "ascendc/qualifiers.h"

CATEMU_BEGIN_DEVICE_API
#include "catemu/static_buffers.h"
#include "kernel_operator.h"

#include "ascendc/older_forms.h"
#if CATEMU_ARCH == 2201
#include "ascendc/raw_moves.h"
#endif

namespace catemu {

template <class Condition, class... Message>
constexpr void check(const char* text, const Condition& condition, const Message&... message) {
    if (!static_cast<bool>(condition)) {
        assertionFailedWith(text, message...);
    }
}

// For catgen/emulator/native/leniencies.py.
struct AnyPointer {
    void* pointer;

    template <class T>
    operator T*() const {
        return (T*)pointer;
    }
};
inline AnyPointer launchArgument(void* pointer) { return {pointer}; }
template <class T, class = std::enable_if_t<!std::is_same_v<std::decay_t<T>, void*>>>
T&& launchArgument(T&& other) {
    return static_cast<T&&>(other);
}

} // namespace catemu
CATEMU_END_DEVICE_API

#ifndef ASCENDC_CPU_DEBUG
// The C library's functions are the host's. These are the ones that the NPU compiler has too.
template <class Char, class... Values>
__aicore__ int printf(const Char* pattern, const Values&... values) {
    return AscendC::printf(pattern, values...);
}
template <class T>
__aicore__ float sqrt(T value) {
    return __builtin_sqrtf(value);
}
template <class T>
__aicore__ T abs(T value) {
    return value <= 0 ? 0 - value : value;
}

namespace catemu {

// A launch's second setting: the size of dynamic UB, or in older code a null pointer.
struct Ignored {
    template <class T>
    Ignored(T) {}
};

} // namespace catemu

// For `kernel<<<...>>>(arguments)`, clang calls the function of this name and then the kernel's stub.
inline int cudaConfigureCall(int64_t blocks, catemu::Ignored = 0, void* stream = nullptr) {
    catemu::catemu_configure(blocks, stream);
    return 0;
}
#endif

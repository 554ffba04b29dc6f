// Printing and assertions in kernels.
#pragma once

#include <cstdio>

#include "ascendc/vector_operands.h"

namespace catemu {

template <class T>
Printed printed(const T& value) {
    if constexpr (std::is_pointer_v<std::decay_t<T>>) {
        return {Printed::Kind::Pointer, 0, 0, (const void*)value};
    } else if constexpr (AscendC::Std::is_one_of_v<T, half, bfloat16_t, float, double>) {
        return {Printed::Kind::Real, 0, static_cast<double>(value)};
    } else {
        return {Printed::Kind::Integer, static_cast<int64_t>(value)};
    }
}

template <class T>
Printed printed(const Element<T>& element) {
    return printed(T(element));
}

template <class... Values>
[[noreturn]] void assertionFailedWith(const char* condition, const char* pattern = "", const Values&... values) {
    const Printed all[] = {printed(values)..., {}};
    failAssertion(condition, pattern, all, sizeof...(values));
}

} // namespace catemu

#define ascendc_assert(condition, ...) ((condition) ? void() : ::catemu::assertionFailedWith(#condition, ##__VA_ARGS__))

// As in the devkit, only unit tests evaluate these.
#ifdef ASCENDC_CPU_DEBUG
#define ASSERT(condition) ((condition) ? void() : ::catemu::assertionFailed(#condition))
#define ASCENDC_ASSERT(condition, behavior)                                                                            \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            behavior;                                                                                                  \
            ::catemu::assertionFailed(#condition);                                                                     \
        }                                                                                                              \
    } while (0)
#define KERNEL_LOG(level, pattern, ...) ::AscendC::printf("[" #level "] " pattern "\n", ##__VA_ARGS__)
#else
#define ASSERT(condition)
#define ASCENDC_ASSERT(...)
#define KERNEL_LOG(...)
#endif

namespace AscendC {

// Host code that uses this namespace comes here too.
template <class Char, class... Values> // the pattern may be in any address space
int printf(const Char* pattern, const Values&... values) {
#if !defined(CATEMU_CLANG) || !defined(__NPU_ARCH__) || defined(ASCENDC_CPU_DEBUG)
    if (!catemu::inKernel()) {
        return std::printf(pattern, values...);
    }
#endif
    const catemu::Printed all[] = {catemu::printed(values)..., {}};
    catemu::print(pattern, all, sizeof...(values));
    return 0;
}

template <class Char, class... Values>
void PRINTF(const Char* pattern, const Values&... values) {
    AscendC::printf(pattern, values...);
}

template <class T>
void DumpTensor(const catemu::Tensor<T>& tensor, uint32_t label, uint32_t count, const ShapeInfo& shape = {}) {
    static_assert(catemu::typeOf<T> != catemu::Type::Other || sizeof(T) == 1, "DumpTensor does not support this type");
    catemu::dumpTensor(tensor.address, catemu::storedAs<T>, label, count, shape.shape, shape.shapeDim);
}

template <class T>
void DumpAccChkPoint(const catemu::Tensor<T>& tensor, uint32_t label, uint32_t first, uint32_t count) {
    DumpTensor(catemu::Tensor<T>{tensor(first).address}, label, count);
}

} // namespace AscendC

// What the high-level functions share: how their operands reach the runtime, and their temporary space.
#pragma once

#include "ascendc/vector_operands.h"
#include "catemu/highlevel.h"
#include "highlevel/options.h"

namespace catemu::library {

template <class T>
using In = const AscendC::LocalTensor<T>&;
template <class T>
using InOut = AscendC::LocalTensor<T>&;

constexpr bool hasRegisters = targetHas<Feature::Registers>;

template <class T>
Array array(const AscendC::LocalTensor<T>& tensor) {
    return {tensor.address, storedAs<T>, narrowOf<T>};
}
template <class T>
Array array(const T& scalar) {
    return {{}, storedAs<T>, narrowOf<T>, true, bitsOf(scalar)};
}
template <class T>
Array array(const Element<T>& element) {
    return array(T(element));
}
// For a function that takes any element as its bits.
template <class T>
Array unsignedArray(In<T> tensor) {
    return {tensor.address, sizeof(T) == 1   ? Type::U8
                            : sizeof(T) == 2 ? Type::U16
                            : sizeof(T) == 4 ? Type::U32
                                             : Type::U64};
}
template <bool isGiven, class T>
Array arrayIf(const T& value) {
    return isGiven ? array(value) : Array{};
}

template <class T>
Temporary shared(In<T> buffer) {
    return {buffer.address, buffer.GetLength(), false};
}

// For an argument that may be a tensor or a scalar.
template <class T>
struct ElementOf {
    using type = T;
    static constexpr bool isTensor = false;
};
template <class T>
struct ElementOf<AscendC::LocalTensor<T>> {
    using type = T;
    static constexpr bool isTensor = true;
};
template <class T>
using Scalar = typename ElementOf<T>::type;
template <class T, class... Arguments>
constexpr bool allHold = (std::is_same_v<Scalar<Arguments>, T> && ...);

// bool counts as a byte.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

} // namespace catemu::library

#if CATEMU_ARCH == 3510
#define CATEMU_IF_REGISTERS(...) __VA_ARGS__
#else
#define CATEMU_IF_REGISTERS(...)
#endif

#define CATEMU_UNPACK(...) __VA_ARGS__

// One function. `head` and `parameters` are in brackets, and the body comes last.
#define CATEMU_LIBRARY(head, Name, parameters, ...)                                                                    \
    template <CATEMU_UNPACK head>                                                                                      \
    void Name parameters {                                                                                             \
        using namespace catemu::library;                                                                               \
        __VA_ARGS__;                                                                                                   \
    }

// Two: one with a buffer between the parameters `before` and `after`, and one that uses the stack buffer. The body
// sees either as `temporary`. Unless it is empty, `after` starts with a comma.
#define CATEMU_BOTH_AS(Buffer, head, Name, before, after, ...)                                                         \
    CATEMU_LIBRARY(head, Name, (CATEMU_UNPACK before, Buffer<uint8_t> sharedTmpBuffer CATEMU_UNPACK after),            \
                   const Temporary temporary = shared(sharedTmpBuffer);                                                \
                   __VA_ARGS__)                                                                                        \
    CATEMU_LIBRARY(head, Name, (CATEMU_UNPACK before CATEMU_UNPACK after), const Temporary temporary{}; __VA_ARGS__)
#define CATEMU_BOTH(...) CATEMU_BOTH_AS(CATEMU_IN, __VA_ARGS__)
#define CATEMU_IN catemu::library::In
#define CATEMU_OUT catemu::library::InOut

// Four: those two with a last parameter `count`, and without it, for all of the tensor `whole`.
#define CATEMU_ALL_FOUR(head, Name, before, whole, ...)                                                                \
    CATEMU_BOTH(head, Name, before, (, uint32_t count), __VA_ARGS__)                                                   \
    CATEMU_BOTH(head, Name, before, (), const uint32_t count = whole.GetSize(); __VA_ARGS__)

namespace AscendC {

template <class T, TPosition position>
bool PopStackBuffer(LocalTensor<T>& buffer) {
    static_assert(catemu::spaceOf(position) == catemu::Space::UB, "the stack buffer is in UB");
    buffer = {catemu::library::stackBuffer(), position};
    return true;
}

} // namespace AscendC

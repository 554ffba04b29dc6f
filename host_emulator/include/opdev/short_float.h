// Arithmetic on two of the host's 16-bit floats rounds to their type. With any other number, it is done in float.
#pragma once

#include <type_traits>

namespace op {

template <class T>
constexpr bool isShortFloat = false;

#define CATEMU_ROUNDED(symbol)                                                                                         \
    template <class T, class = std::enable_if_t<isShortFloat<T>>>                                                      \
    T operator symbol(T a, T b) {                                                                                      \
        return float(a) symbol float(b);                                                                               \
    }                                                                                                                  \
    template <class T, class = std::enable_if_t<isShortFloat<T>>>                                                      \
    T& operator symbol## = (T & a, float b) {                                                                          \
        return a = float(a) symbol b;                                                                                  \
    }
CATEMU_ROUNDED(+)
CATEMU_ROUNDED(-)
CATEMU_ROUNDED(*)
CATEMU_ROUNDED(/)
#undef CATEMU_ROUNDED

} // namespace op

// Kernel launches under cppyy. A project is compiled twice, into catemu_cube and catemu_vect, because the core type is
// a compile-time constant. Host code runs from the first; each launch site pairs up with its twin in the second.
#pragma once

#include "ascendc/language.h"

#ifndef CATEMU_CLANG

#include <typeinfo>

namespace catemu {

template <class... Values>
struct Pack {
    template <class Kernel, class... Earlier>
    void apply(Kernel kernel, const Earlier&... earlier) const {
        kernel(earlier...);
    }
};

template <class First, class... Rest>
struct Pack<First, Rest...> {
    First first;
    Pack<Rest...> rest;

    Pack(const First& first, const Rest&... rest) : first(first), rest(rest...) {}

    template <class Kernel, class... Earlier>
    void apply(Kernel kernel, const Earlier&... earlier) const {
        rest.apply(kernel, earlier..., first);
    }
};

template <int site, int coreType, class Kernel, class... Values>
struct Instance {
    static void run(const void* arguments) {
        // The lambda captures nothing, but C++17 gives it no default constructor.
        static_cast<const Pack<Values...>*>(arguments)->apply(__builtin_bit_cast(Kernel, char{}));
    }
    static inline const bool registered =
        (coreType == AscendC::AIV || registerKernel(site, typeid(Kernel).name(), CoreKind::Cube, run)) &&
        (coreType == AscendC::AIC || registerKernel(site, typeid(Kernel).name(), CoreKind::Vector, run));
};

template <int site, int coreType, class Kernel>
struct Launch {
    KernelType type;
    int64_t blocks;
    void* stream;

    template <class... Values>
    void operator()(Values... values) const {
        (void)Instance<site, coreType, Kernel, Values...>::registered;
        const Pack<Values...> arguments{values...};
        launch(site, typeid(Kernel).name(), type, blocks, stream, &arguments);
    }
};

// `kernel<<<blocks, l2, stream>>>(arguments)` becomes `configure<...>(lambda, type, blocks, l2, stream)(arguments)`.
template <int site, int coreType, class Kernel, class Second = void*>
auto configure(Kernel, KernelType type, int64_t blocks, Second = {}, void* stream = nullptr) {
    return Launch<site, coreType, Kernel>{type, blocks, stream};
}

inline int32_t coreType() { return onCubeCore() ? AscendC::AIC : AscendC::AIV; }

// A kernel with no stated type is a vector kernel unless the program has cube code.
template <class T>
inline const bool hasCubeCode = noteCubeCode();

template <auto function>
int callMain(int argc, char** argv) {
    if constexpr (std::is_invocable_v<decltype(function)>) {
        return function();
    } else if constexpr (std::is_invocable_v<decltype(function), int, char**>) {
        return function(argc, argv);
    } else {
        return function(argc, const_cast<const char**>(argv));
    }
}

} // namespace catemu

#endif

// What the stand-ins share. They run catgen's code, so they can vouch only for what catgen's plan gives to CATLASS's
// classes, where the two are known to agree. These rules follow catgen/kernels/gemm/upstream.py.
#pragma once

#include <type_traits>

#define CATGEN_BEYOND_STAND_IN ". For anything else, give a CATLASS checkout with --catlass"
#define CATGEN_STAND_IN_TAKES(what, ...)                                                                               \
    static_assert((__VA_ARGS__), "catgen's stand-in for CATLASS takes only " what CATGEN_BEYOND_STAND_IN)

namespace Catgen {

template <class BlockMmad>
struct WithUnitFlagFix;

template <class BlockMmad, class Output, class Tiles, class KSplit>
class MatmulKernel;

namespace StandIn {

template <class BlockMmad, class BlockEpilogue, class Swizzle, bool IN_UB>
class VisitorKernel;

template <class Type, class... Allowed>
constexpr bool IS_ONE_OF = (std::is_same_v<Type, Allowed> || ...);

// Not true of a derived class, which may change what the stand-in never calls.
template <template <class...> class Template, class Type>
constexpr bool IS_INSTANCE = false;

template <template <class...> class Template, class... Parameters>
constexpr bool IS_INSTANCE<Template, Template<Parameters...>> = true;

} // namespace StandIn

} // namespace Catgen

// AscendC::Reg, the 3510's register API: vector functions, registers and masks.
#pragma once

#include "ascendc/language.h"
#include "catemu/registers.h"

// For cppyy, the source rewriter puts this at the top of each __simd_vf__ function.
#define CATEMU_VECTOR_FUNCTION const catemu::VectorScope catemuVectorScope

#if CATEMU_HAS_REGISTERS

#define __VEC_SCOPE__ if (CATEMU_VECTOR_FUNCTION; true)

template <auto function, class... Arguments>
auto asc_vf_call(Arguments&&... arguments) -> decltype(void(function(arguments...))) {
    static_assert(((std::is_scalar_v<std::decay_t<Arguments>> ||
                    AscendC::Std::is_one_of_v<std::decay_t<Arguments>, half, bfloat16_t>) &&
                   ...),
                  "a vector function takes only pointers and numbers");
    function(arguments...);
}

namespace AscendC {

template <auto function, class... Arguments>
auto VF_CALL(Arguments&&... arguments) -> decltype(void(function(arguments...))) {
    asc_vf_call<function>(arguments...);
}

namespace Reg {

enum class RegLayout { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };
enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class MaskPattern { ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF = 15 };

struct DefaultType {};

struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};

struct RegTrait {
    int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne{1}, RegTraitNumTwo{2};

template <class T, const RegTrait& trait = RegTraitNumOne>
struct RegTensor : catemu::Register {
    using ActualT = T;
    static constexpr int REG_NUM = 1;
    RegTensor() {}
};

// 64 elements of 64 bits, under a mask for 32-bit ones. Only loads, stores and plain arithmetic take it.
template <class T>
struct RegTensor<T, RegTraitNumTwo> {
    static_assert(sizeof(T) == 8, "RegTraitNumTwo is for 64-bit elements");
    using ActualT = T;
    static constexpr int REG_NUM = 2;
    RegTensor<T> halves[2];
};

struct MaskReg : catemu::Predicate {};

} // namespace Reg
} // namespace AscendC

namespace catemu {

template <class Visit>
void eachHalf(const Predicate& mask, Visit visit) {
    for (int half = 0; half < 2; ++half) {
        AscendC::Reg::MaskReg part;
        movePredicateBits(part, mask, {half * registerBytes / 2, 4, 8, 0, registerBytes, true});
        visit(half, part);
    }
}

} // namespace catemu

namespace AscendC {
namespace Reg {

template <class T, const RegTrait& trait = RegTraitNumOne>
MaskReg UpdateMask(uint32_t& remaining) {
    constexpr uint32_t width = sizeof(T) / trait.REG_NUM, lanes = catemu::registerBytes / width;
    MaskReg mask;
    catemu::makePredicate(mask, width, remaining, 1);
    remaining -= remaining < lanes ? remaining : lanes;
    return mask;
}

inline MaskReg patternMask(uint32_t width, MaskPattern pattern) {
    const uint32_t lanes = catemu::registerBytes / width;
    const uint32_t counts[] = {lanes, 1, 2, 3, 4, 8, 16, 32, 64, 128, lanes, lanes, lanes / 2, lanes / 4, 0, 0};
    MaskReg mask;
    catemu::makePredicate(mask, width, counts[static_cast<int>(pattern)],
                          pattern == MaskPattern::M3   ? 3
                          : pattern == MaskPattern::M4 ? 4
                                                       : 1);
    return mask;
}

template <class T, MaskPattern pattern = MaskPattern::ALL, const RegTrait& trait = RegTraitNumOne>
MaskReg CreateMask() {
    return patternMask(sizeof(T) / trait.REG_NUM, pattern);
}

inline void Not(MaskReg& dst, MaskReg& src, MaskReg& mask) {
    catemu::combinePredicates(catemu::Op::Not, dst, src, src, mask);
}

#define CATEMU_MASK_BINARY(Name)                                                                                       \
    inline void Name(MaskReg& dst, MaskReg& a, MaskReg& b, MaskReg& mask) {                                            \
        catemu::combinePredicates(catemu::Op::Name, dst, a, b, mask);                                                  \
    }
CATEMU_MASK_BINARY(And)
CATEMU_MASK_BINARY(Or)
CATEMU_MASK_BINARY(Xor)
#undef CATEMU_MASK_BINARY

} // namespace Reg

namespace MicroAPI = Reg;

} // namespace AscendC

#endif

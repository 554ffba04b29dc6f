// AscendC::Reg's aligned loads and stores of one register, and the barrier between them.
#pragma once

#include "ascendc/reg.h"

#if __NPU_ARCH__ == 3510

namespace AscendC::Reg {

enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class MemType { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };
// clang-format off
enum class LoadDist {
    DIST_NORM, DIST_BRC_B8, DIST_BRC_B16, DIST_BRC_B32, DIST_BLK, DIST_US_B8, DIST_US_B16, DIST_E2B_B16, DIST_E2B_B32,
    DIST_DS_B8, DIST_DS_B16, DIST_UNPACK_B8, DIST_UNPACK_B16, DIST_UNPACK_B32, DIST_UNPACK4_B8,
};
enum class StoreDist {
    DIST_NORM, DIST_NORM_B8, DIST_NORM_B16, DIST_NORM_B32, DIST_PACK_B16, DIST_PACK_B32, DIST_PACK_B64, DIST_PACK4_B32,
    DIST_FIRST_ELEMENT_B8, DIST_FIRST_ELEMENT_B16, DIST_FIRST_ELEMENT_B32,
};
// clang-format on

} // namespace AscendC::Reg

namespace catemu {

template <class T>
constexpr Distribution distributionOf(AscendC::Reg::LoadDist mode) {
    using Kind = Distribution::Kind;
    // clang-format off
    constexpr Distribution table[] = {
        {Kind::Plain, sizeof(T), 1},
        {Kind::Broadcast, 1, 0}, {Kind::Broadcast, 2, 0}, {Kind::Broadcast, 4, 0}, {Kind::Broadcast, 32, 0},
        {Kind::Repeat, 1, 2}, {Kind::Repeat, 2, 2}, {Kind::Repeat, 2, 16}, {Kind::Repeat, 4, 8},
        {Kind::Skip, 1, 2}, {Kind::Skip, 2, 2},
        {Kind::Plain, 1, 2}, {Kind::Plain, 2, 2}, {Kind::Plain, 4, 2}, {Kind::Plain, 1, 4},
    };
    // clang-format on
    return table[static_cast<int>(mode)];
}

template <class T>
constexpr Distribution distributionOf(AscendC::Reg::StoreDist mode) {
    using Kind = Distribution::Kind;
    // clang-format off
    constexpr Distribution table[] = {
        {Kind::Plain, sizeof(T), 1}, {Kind::Plain, 1, 1}, {Kind::Plain, 2, 1}, {Kind::Plain, 4, 1},
        {Kind::Plain, 1, 2}, {Kind::Plain, 2, 2}, {Kind::Plain, 4, 2}, {Kind::Plain, 1, 4},
        {Kind::FirstElement, 1, 1}, {Kind::FirstElement, 2, 1}, {Kind::FirstElement, 4, 1},
    };
    // clang-format on
    return table[static_cast<int>(mode)];
}

} // namespace catemu

namespace AscendC::Reg {

template <class T = DefaultType, LoadDist mode = LoadDist::DIST_NORM>
void LoadAlign(RegTensor<T>& dst, T* src) {
    constexpr catemu::Distribution distribution = catemu::distributionOf<T>(mode);
    catemu::loadRegister(dst, src, distribution);
}

template <class T = DefaultType, PostLiteral post, LoadDist mode = LoadDist::DIST_NORM>
void LoadAlign(RegTensor<T>& dst, T*& src, int32_t stride) {
    static_assert(post == PostLiteral::POST_MODE_UPDATE, "this LoadAlign supports only POST_MODE_UPDATE");
    LoadAlign<T, mode>(dst, src);
    src += stride;
}

template <class T = DefaultType, StoreDist mode = StoreDist::DIST_NORM>
void StoreAlign(T* dst, RegTensor<T>& src, MaskReg& mask) {
    constexpr catemu::Distribution distribution = catemu::distributionOf<T>(mode);
    catemu::storeRegister(dst, src, distribution, mask);
}

template <class T = DefaultType, PostLiteral post, StoreDist mode = StoreDist::DIST_NORM>
void StoreAlign(T*& dst, RegTensor<T>& src, int32_t stride, MaskReg& mask) {
    static_assert(post == PostLiteral::POST_MODE_UPDATE, "this StoreAlign supports only POST_MODE_UPDATE");
    StoreAlign<T, mode>(dst, src, mask);
    dst += stride;
}

template <MemType earlier, MemType later>
void LocalMemBar() {
    if constexpr ((earlier == MemType::VEC_STORE || earlier == MemType::VEC_ALL) &&
                  (later == MemType::VEC_LOAD || later == MemType::VEC_ALL)) {
        catemu::orderRegisterStores();
    }
}

} // namespace AscendC::Reg

#endif

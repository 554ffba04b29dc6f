// AscendC::Reg's aligned loads and stores, and the barrier between them.
#pragma once

#include <utility>

#include "ascendc/reg.h"

#if CATEMU_HAS_REGISTERS

namespace AscendC::Reg {

enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class MemType { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };
// clang-format off
enum class LoadDist {
    DIST_NORM, DIST_BRC_B8, DIST_BRC_B16, DIST_BRC_B32, DIST_BLK, DIST_US_B8, DIST_US_B16, DIST_E2B_B16, DIST_E2B_B32,
    DIST_DS_B8, DIST_DS_B16, DIST_UNPACK_B8, DIST_UNPACK_B16, DIST_UNPACK_B32, DIST_UNPACK4_B8,
    DIST_DINTLV_B8, DIST_DINTLV_B16, DIST_DINTLV_B32,
};
enum class StoreDist {
    DIST_NORM, DIST_NORM_B8, DIST_NORM_B16, DIST_NORM_B32, DIST_PACK_B16, DIST_PACK_B32, DIST_PACK_B64, DIST_PACK4_B32,
    DIST_FIRST_ELEMENT_B8, DIST_FIRST_ELEMENT_B16, DIST_FIRST_ELEMENT_B32, DIST_INTLV_B8, DIST_INTLV_B16,
    DIST_INTLV_B32,
};
// clang-format on
enum class MaskDist { DIST_NORM, DIST_US, DIST_DS, DIST_PACK = DIST_US };
enum class DataCopyMode { DATA_BLOCK_COPY };

struct AddrReg {
    int64_t bytes = 0;

    template <class T>
    T* after(T* pointer) const {
        return (T*)((const uint8_t*)pointer + bytes);
    }
};

template <class T>
AddrReg CreateAddrReg(uint16_t i, uint32_t iStride, uint16_t j = 0, uint32_t jStride = 0, uint16_t k = 0,
                      uint32_t kStride = 0, uint16_t l = 0, uint32_t lStride = 0) {
    return {int64_t{int32_t(i * iStride + j * jStride + k * kStride + l * lStride)} * int64_t{sizeof(T)}};
}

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
void LoadAlign(RegTensor<T>& dst, __ubuf__ T* src) {
    constexpr catemu::Distribution distribution = catemu::distributionOf<T>(mode);
    catemu::loadRegister(dst, (void*)src, distribution);
}

template <class T = DefaultType, PostLiteral post, LoadDist mode = LoadDist::DIST_NORM>
void LoadAlign(RegTensor<T>& dst, __ubuf__ T*& src, int32_t stride) {
    static_assert(post == PostLiteral::POST_MODE_UPDATE, "this LoadAlign supports only POST_MODE_UPDATE");
    LoadAlign<T, mode>(dst, src);
    src += stride;
}

template <class T = DefaultType, StoreDist mode = StoreDist::DIST_NORM>
void StoreAlign(__ubuf__ T* dst, RegTensor<T>& src, MaskReg& mask) {
    constexpr catemu::Distribution distribution = catemu::distributionOf<T>(mode);
    catemu::storeRegister((void*)dst, src, distribution, mask);
}

template <class T = DefaultType, PostLiteral post, StoreDist mode = StoreDist::DIST_NORM>
void StoreAlign(__ubuf__ T*& dst, RegTensor<T>& src, int32_t stride, MaskReg& mask) {
    static_assert(post == PostLiteral::POST_MODE_UPDATE, "this StoreAlign supports only POST_MODE_UPDATE");
    StoreAlign<T, mode>(dst, src, mask);
    dst += stride;
}

template <class T = DefaultType, LoadDist mode = LoadDist::DIST_NORM>
void LoadAlign(RegTensor<T>& dst, __ubuf__ T* src, AddrReg offset) {
    LoadAlign<T, mode>(dst, offset.after(src));
}

template <class T = DefaultType, StoreDist mode = StoreDist::DIST_NORM>
void StoreAlign(__ubuf__ T* dst, RegTensor<T>& src, AddrReg offset, MaskReg& mask) {
    StoreAlign<T, mode>(offset.after(dst), src, mask);
}

// Two registers at once

template <class T = DefaultType, LoadDist mode>
void LoadAlign(RegTensor<T>& even, RegTensor<T>& odd, __ubuf__ T* src, AddrReg offset = {}) {
    static_assert(mode >= LoadDist::DIST_DINTLV_B8, "a load of two registers needs a DIST_DINTLV mode");
    LoadAlign(even, offset.after(src));
    LoadAlign(odd, offset.after(src) + 256 / sizeof(T));
    catemu::weaveRegisters(true, 1 << (int(mode) - int(LoadDist::DIST_DINTLV_B8)), even, odd, even, odd);
}

template <class T = DefaultType, PostLiteral post, LoadDist mode>
void LoadAlign(RegTensor<T>& even, RegTensor<T>& odd, __ubuf__ T*& src, int32_t stride) {
    LoadAlign<T, mode>(even, odd, src);
    src += stride;
}

template <class T = DefaultType, StoreDist mode>
void StoreAlign(__ubuf__ T* dst, RegTensor<T>& even, RegTensor<T>& odd, MaskReg& /*ignored*/) {
    static_assert(mode >= StoreDist::DIST_INTLV_B8, "a store of two registers needs a DIST_INTLV mode");
    RegTensor<T> low, high;
    MaskReg all = CreateMask<T>();
    catemu::weaveRegisters(false, 1 << (int(mode) - int(StoreDist::DIST_INTLV_B8)), low, high, even, odd);
    StoreAlign(dst, low, all);
    StoreAlign(dst + 256 / sizeof(T), high, all);
}

template <class T = DefaultType, StoreDist mode>
void StoreAlign(__ubuf__ T* dst, RegTensor<T>& even, RegTensor<T>& odd, AddrReg offset, MaskReg& mask) {
    StoreAlign<T, mode>(offset.after(dst), even, odd, mask);
}

template <class T = DefaultType>
void LoadAlign(RegTensor<T, RegTraitNumTwo>& dst, __ubuf__ T* src) {
    LoadAlign(dst.halves[0], src);
    LoadAlign(dst.halves[1], src + 32);
}

template <class T = DefaultType, PostLiteral post>
void LoadAlign(RegTensor<T, RegTraitNumTwo>& dst, __ubuf__ T*& src, int32_t stride) {
    LoadAlign(dst, src);
    src += stride;
}

template <class T = DefaultType>
void StoreAlign(__ubuf__ T* dst, RegTensor<T, RegTraitNumTwo>& src, MaskReg& mask) {
    catemu::eachHalf(mask, [&](int half, MaskReg& part) { StoreAlign(dst + 32 * half, src.halves[half], part); });
}

template <class T = DefaultType, PostLiteral post>
void StoreAlign(__ubuf__ T*& dst, RegTensor<T, RegTraitNumTwo>& src, int32_t stride, MaskReg& mask) {
    StoreAlign(dst, src, mask);
    dst += stride;
}

// Blocks with a stride between them

template <class T = DefaultType, DataCopyMode>
void LoadAlign(RegTensor<T>& dst, __ubuf__ T* src, uint32_t blockStride, MaskReg& mask) {
    catemu::moveBlocks(true, dst, (void*)src, sizeof(T), blockStride, mask);
}

template <class T = DefaultType, DataCopyMode mode, PostLiteral post>
void LoadAlign(RegTensor<T>& dst, __ubuf__ T*& src, uint32_t blockStride, uint32_t repeatStride, MaskReg& mask) {
    __ubuf__ T* next = src + int32_t(repeatStride) * int64_t{32 / sizeof(T)};
    LoadAlign<T, mode>(dst, post == PostLiteral::POST_MODE_UPDATE ? catemu::exchange(src, next) : next, blockStride,
                       mask);
}

template <class T = DefaultType, DataCopyMode>
void StoreAlign(__ubuf__ T* dst, RegTensor<T>& src, uint32_t blockStride, MaskReg& mask) {
    catemu::moveBlocks(false, src, (void*)dst, sizeof(T), blockStride, mask);
}

template <class T = DefaultType, DataCopyMode mode, PostLiteral post>
void StoreAlign(__ubuf__ T*& dst, RegTensor<T>& src, uint32_t blockStride, uint32_t repeatStride, MaskReg& mask) {
    __ubuf__ T* next = dst + int32_t(repeatStride) * int64_t{32 / sizeof(T)};
    StoreAlign<T, mode>(post == PostLiteral::POST_MODE_UPDATE ? catemu::exchange(dst, next) : next, src, blockStride,
                        mask);
}

// Masks

template <class T, MaskDist mode = MaskDist::DIST_NORM>
void LoadAlign(MaskReg& dst, __ubuf__ T* src, AddrReg offset = {}) {
    constexpr int bytes = mode == MaskDist::DIST_NORM ? 32 : mode == MaskDist::DIST_US ? 16 : 64;
    catemu::Register bits;
    catemu::loadBytes(bits, 0, (void*)offset.after(src), bytes, bytes == 16 ? 16 : 32);
    catemu::predicateFromBytes(dst, bits, 0);
    if constexpr (mode == MaskDist::DIST_US) {
        catemu::movePredicateBits(dst, dst, {0, 1, 2, 0, 256});
    } else if constexpr (mode == MaskDist::DIST_DS) {
        MaskReg rest;
        catemu::predicateFromBytes(rest, bits, 32);
        catemu::weavePredicates(true, 1, dst, rest, dst, rest);
    }
}

template <class T, PostLiteral post, MaskDist mode = MaskDist::DIST_NORM>
void LoadAlign(MaskReg& dst, __ubuf__ T*& src, int32_t bytes) {
    LoadAlign<T, mode>(dst, catemu::exchange(src, AddrReg{bytes}.after(src)));
}

template <class T, MaskDist mode = MaskDist::DIST_NORM>
void StoreAlign(__ubuf__ T* dst, MaskReg& src, AddrReg offset = {}) {
    constexpr int step = mode == MaskDist::DIST_NORM ? 1 : 2;
    MaskReg packed;
    catemu::Register bits;
    catemu::movePredicateBits(packed, src, {0, step, 1, 0, 256 / step});
    catemu::predicateToBytes(bits, packed);
    catemu::storeBytes((void*)offset.after(dst), bits, 0, 32 / step, 32 / step);
}

template <class T, PostLiteral post, MaskDist mode = MaskDist::DIST_NORM>
void StoreAlign(__ubuf__ T*& dst, MaskReg& src, int32_t bytes) {
    StoreAlign<T, mode>(catemu::exchange(dst, AddrReg{bytes}.after(dst)), src);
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

// AscendC::Reg's unaligned and indexed loads and stores.
#pragma once

#include "ascendc/reg_memory.h"

#if CATEMU_HAS_REGISTERS

namespace AscendC::Reg {

struct UnalignReg : catemu::Straddle {};
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

template <class T>
void StoreUnAlign(__ubuf__ T*& dst, MaskReg& src, UnalignReg& straddle) {
    static_assert(sizeof(T) == 2 || sizeof(T) == 4, "this store is for masks of 16-bit or 32-bit elements");
    constexpr int bytes = 32 / sizeof(T);
    MaskReg packed;
    catemu::Register bits;
    catemu::movePredicateBits(packed, src, {0, sizeof(T), 1, 0, 8 * bytes});
    catemu::predicateToBytes(bits, packed);
    catemu::storeUnaligned((void*)catemu::exchange(dst, AddrReg{bytes}.after(dst)), bits, straddle, bytes);
}

template <class T>
void LoadUnAlignPre(UnalignReg& straddle, __ubuf__ T* src, AddrReg offset = {}) {
    catemu::prepareUnalignedLoad(straddle, (void*)offset.after(src));
}

template <class T = DefaultType>
void LoadUnAlign(RegTensor<T>& dst, UnalignReg& straddle, __ubuf__ T* src, AddrReg offset = {},
                 uint32_t /*unused*/ = 0) {
    catemu::loadUnaligned(dst, straddle, (void*)offset.after(src), 256);
}

template <class T = DefaultType, PostLiteral = PostLiteral::POST_MODE_UPDATE>
void LoadUnAlign(RegTensor<T>& dst, UnalignReg& straddle, __ubuf__ T*& src, uint32_t count) {
    catemu::loadUnaligned(dst, straddle, (void*)catemu::exchange(src, src + count), count * sizeof(T));
}

template <class T = DefaultType>
void Load(RegTensor<T>& dst, __ubuf__ T* src) {
    catemu::loadBytes(dst, 0, (void*)src, 256, sizeof(T));
}

template <class T = DefaultType, PostLiteral = PostLiteral::POST_MODE_UPDATE>
void StoreUnAlign(__ubuf__ T*& dst, RegTensor<T>& src, UnalignReg& straddle, uint32_t count) {
    catemu::storeUnaligned((void*)catemu::exchange(dst, dst + count), src, straddle, count * sizeof(T));
}

// Appends what the last Squeeze kept, at the offset in the AR register.
template <class T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE>
void StoreUnAlign(__ubuf__ T* dst, RegTensor<T>& src, UnalignReg& straddle) {
    catemu::VectorModes& modes = catemu::vectorModes();
    catemu::storeUnaligned((void*)AddrReg{modes.squeezedBytes}.after(dst), src, straddle, modes.lastSqueezed);
    modes.squeezedBytes += post == PostLiteral::POST_MODE_UPDATE ? modes.lastSqueezed : 0;
}

template <class T, PostLiteral = PostLiteral::POST_MODE_UPDATE>
void StoreUnAlignPost(__ubuf__ T*& dst, UnalignReg& straddle, int32_t stride) {
    catemu::finishUnalignedStore(straddle);
    dst += stride;
}

template <class T>
void StoreUnAlignPost(__ubuf__ T*, UnalignReg& straddle) {
    catemu::finishUnalignedStore(straddle);
}

template <class T = DefaultType>
void Store(__ubuf__ T* dst, RegTensor<T>& src, uint32_t count = 256 / sizeof(T)) {
    catemu::storeBytes((void*)dst, src, 0, count * sizeof(T), sizeof(T));
}

template <class = DefaultType, class U, class = DefaultType, class T, class Index>
void Gather(RegTensor<T>& dst, __ubuf__ U* base, RegTensor<Index>& indices, MaskReg& mask) {
    static_assert(std::is_unsigned_v<Index> && sizeof(T) == std::max<size_t>(sizeof(U), 2) &&
                      sizeof(Index) >= std::min<size_t>(sizeof(T), 4) && sizeof(Index) <= sizeof(T),
                  "Gather does not support these types");
    catemu::moveIndexedLanes(true, dst, sizeof(T), (void*)base, sizeof(U), indices, sizeof(Index), mask);
}

template <class T = DefaultType>
void GatherB(RegTensor<T>& dst, __ubuf__ T* base, RegTensor<uint32_t>& offsets, MaskReg& mask) {
    catemu::gatherRegisterBlocks(dst, (void*)base, offsets, mask);
}

template <class T = DefaultType, class = DefaultType, class Index>
void Scatter(__ubuf__ T* base, RegTensor<T>& src, RegTensor<Index>& indices, MaskReg& mask) {
    constexpr size_t lane = std::max<size_t>(sizeof(T), 2);
    static_assert(std::is_unsigned_v<Index> && sizeof(Index) >= std::min<size_t>(lane, 4) && sizeof(Index) <= lane,
                  "Scatter does not support these types");
    catemu::moveIndexedLanes(false, src, lane, (void*)base, sizeof(T), indices, sizeof(Index), mask);
}

} // namespace AscendC::Reg

#endif

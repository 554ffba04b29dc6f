// The scalar unit's own instructions: bits, atomics, accesses past the cache, and lists of tensors.
#pragma once

#include "ascendc/sync.h"
#include "ascendc/vector_operands.h"

namespace AscendC {

template <int bit>
int64_t GetBitCount(uint64_t value) {
    static_assert(bit == 0 || bit == 1);
    return __builtin_popcountll(bit ? value : ~value);
}

template <int bit>
int64_t GetSFFValue(uint64_t value) {
    static_assert(bit == 0 || bit == 1);
    return __builtin_ffsll(bit ? value : ~value) - 1;
}

inline int64_t CountLeadingZero(uint64_t value) { return value ? __builtin_clzll(value) : 64; }
inline int64_t CountBitsCntSameAsSignBit(int64_t value) {
    return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value);
}

template <int bit>
int64_t ScalarGetCountOfValue(uint64_t value) {
    return GetBitCount<bit>(value);
}
template <int bit>
int64_t ScalarGetSFFValue(uint64_t value) {
    return GetSFFValue<bit>(value);
}
inline int64_t ScalarCountLeadingZero(uint64_t value) { return CountLeadingZero(value); }

// With these, n / divisor is (n + the high half of n * magic) >> shift.
template <class T>
void GetUintDivMagicAndShift(T& magic, T& shift, T divisor) {
    CATEMU_ACCEPTS(GetUintDivMagicAndShift, none, u32 | u64);
    if (divisor == 0) {
        catemu::brokenRule("GetUintDivMagicAndShift is given a divisor of 0");
    }
    shift = 64 - CountLeadingZero(divisor - 1);
    magic = (((__uint128_t{1} << shift) - divisor) << 8 * sizeof(T)) / divisor + 1;
}

template <class T>
T ReadGmByPassDCache(__gm__ T* address) {
    CATEMU_ACCEPTS(ReadGmByPassDCache, b8 | b16 | b32 | b64, b8 | b16 | b32 | b64);
    T value;
    catemu::readScalar(catemu::globalAt(address), &value, sizeof(T), true);
    return value;
}

template <class T>
void WriteGmByPassDCache(__gm__ T* address, T value) {
    CATEMU_ACCEPTS(WriteGmByPassDCache, b8 | b16 | b32 | b64, b8 | b16 | b32 | b64);
    catemu::writeScalar(catemu::globalAt(address), &value, sizeof(T), true);
}

enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };

template <MemDsbT>
void DataSyncBarrier() {
    catemu::finishScalarStores();
}

#define CATEMU_ATOMIC(Name, Kind, on3510)                                                                              \
    template <class T>                                                                                                 \
    T Name(__gm__ T* address, T value) {                                                                               \
        CATEMU_ACCEPTS(Name, none, on3510);                                                                            \
        return catemu::fromBits<T>(catemu::updateAtomically(#Name, catemu::Update::Kind, catemu::typeOf<T>,            \
                                                            catemu::globalAt(address), catemu::bitsOf(value)));        \
    }
CATEMU_ATOMIC(AtomicAdd, Add, b32 | b64 | f32)
CATEMU_ATOMIC(AtomicMax, Max, b32 | b64 | f32)
CATEMU_ATOMIC(AtomicMin, Min, b32 | b64 | f32)
CATEMU_ATOMIC(AtomicExch, Exchange, u32 | u64)
#undef CATEMU_ATOMIC

template <class T>
T AtomicCas(__gm__ T* address, T expected, T value) {
    CATEMU_ACCEPTS(AtomicCas, none, u32 | u64);
    return catemu::updateAtomically("AtomicCas", catemu::Update::ExchangeIfEqual, catemu::typeOf<T>,
                                    catemu::globalAt(address), value, expected);
}

template <class T>
void InitOutput(GlobalTensor<T> tensor, uint32_t count, T value = 0) {
    catemu::fillGlobal(tensor.address, count, catemu::bitsOf(value), sizeof(T));
    PipeBarrier<PIPE_MTE3>();
}

template <class T>
class TensorDesc {
public:
    void SetShapeAddr(uint64_t* storage) { shape = storage; }
    uint64_t GetDim() { return dimensions; }
    uint64_t GetIndex() { return index; }
    uint64_t GetShape(uint32_t dimension) { return shape[dimension]; }
    __gm__ T* GetDataPtr() { return data; }

    GlobalTensor<T> GetDataObj() {
        uint64_t size = sizeof(T); // the device counts bytes here, where elements belong
        for (uint64_t dimension = 0; dimension < dimensions; ++dimension) {
            size *= shape[dimension];
        }
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data, size);
        return tensor;
    }

private:
    friend class ListTensorDesc;
    uint64_t dimensions = 0, index = 0, *shape = nullptr;
    __gm__ T* data = nullptr;
};

// In words of 64 bits: where the pointers start, in bytes; each tensor's rank and shape; then the pointers.
class ListTensorDesc {
public:
    ListTensorDesc() {}
    ListTensorDesc(__gm__ void* list, uint32_t = ~0U, uint32_t = ~0U) { Init(list); }

    void Init(__gm__ void* list, uint32_t = ~0U, uint32_t = ~0U) {
        words.SetGlobalBuffer(static_cast<__gm__ uint64_t*>(list));
        pointers = words.GetValue(0) / 8;
        dimensions = words.GetValue(1) & ~0U;
        count = words.GetValue(1) >> 32 ?: (words.GetValue(pointers - (dimensions ?: 1) - 1) >> 32) + 1;
    }

    uint32_t GetSize() { return count; }

    template <class T>
    __gm__ T* GetDataPtr(uint32_t index) {
        if (index >= count) {
            catemu::brokenRule("ListTensorDesc is asked for a tensor past its end");
        }
        return reinterpret_cast<__gm__ T*>(words.GetValue(pointers + index));
    }

    template <class T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index) {
        desc.data = GetDataPtr<T>(index);
        desc.index = index;
        desc.dimensions = dimensions;
        for (uint64_t dimension = 0; dimension < dimensions; ++dimension) {
            desc.shape[dimension] = words.GetValue(2 + index * (dimensions + 1) + dimension);
        }
    }

private:
    GlobalTensor<uint64_t> words;
    uint64_t pointers = 0, dimensions = 0, count = 0;
};

} // namespace AscendC

// LocalTensor and GlobalTensor.
#pragma once

#include "ascendc/constants.h"
#include "ascendc/data_format.h"
#include "catemu/c_api.h"
#include "catemu/scalar.h"

namespace AscendC {

enum class TPosition : int32_t {
    GM,
    A1,
    A2,
    B1,
    B2,
    C1,
    C2,
    CO1,
    CO2,
    VECIN,
    VECOUT,
    VECCALC,
    LCM = VECCALC,
    SPM,
    SHM = SPM,
    TSCM,
    C2PIPE2GM,
    C2PIPE2LOCAL,
    MAX,
};
using QuePosition = TPosition;

enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };

enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT = 4 };
enum class CacheRwMode { READ = 1, WRITE = 2, RW = 3 };

struct ShapeInfo {
    ShapeInfo() {}
    ShapeInfo(uint8_t dimensions, const uint32_t sizes[], uint8_t originalDimensions, const uint32_t originalSizes[],
              DataFormat format)
        : shapeDim(dimensions), originalShapeDim(originalDimensions), dataFormat(format) {
        if (dimensions > K_MAX_DIM || originalDimensions > K_MAX_DIM) {
            catemu::assertionFailed("a ShapeInfo has at most 8 dimensions");
        }
        __builtin_memcpy(shape, sizes, shapeDim * sizeof(uint32_t));
        __builtin_memcpy(originalShape, originalSizes, originalShapeDim * sizeof(uint32_t));
    }
    ShapeInfo(uint8_t dimensions, const uint32_t sizes[], DataFormat format = DataFormat::ND)
        : ShapeInfo(dimensions, sizes, dimensions, sizes, format) {}

    uint32_t shape[K_MAX_DIM] = {}, originalShape[K_MAX_DIM] = {};
    uint8_t shapeDim = 0, originalShapeDim = 0;
    DataFormat dataFormat = DataFormat::ND;
    uint8_t unused = 0; // so that equal shapes have equal bytes
};

inline uint64_t GetShapeSize(const ShapeInfo& shapeInfo) {
    uint64_t size = 1;
    for (int axis = 0; axis < shapeInfo.shapeDim; ++axis) {
        size *= shapeInfo.shape[axis];
    }
    return size;
}

using TTagType = int32_t;
using TBufHandle = uint8_t*;

struct TBuffAddr {
    uint32_t dataLen, bufferAddr;
    TBufHandle bufferHandle;
    uint8_t logicPos;
};

} // namespace AscendC

namespace catemu {

constexpr Space spaceOf(AscendC::TPosition position) {
    using P = AscendC::TPosition;
    switch (position) {
    case P::GM:
    case P::CO2:
        return Space::GM;
    case P::A1:
    case P::B1:
    case P::C1:
    case P::TSCM:
    case P::SPM:
        return Space::L1;
    case P::A2:
        return Space::L0A;
    case P::B2:
        return Space::L0B;
    case P::C2:
        return Space::Bias;
    case P::CO1:
        return Space::L0C;
    case P::C2PIPE2GM:
        return Space::Fixpipe;
    default:
        return Space::UB;
    }
}

inline Address globalAt(const __gm__ void* pointer) { return {Space::GM, -1, 0, (uint8_t*)pointer}; }

constexpr AscendC::TPosition positionIn(Space space) {
    using P = AscendC::TPosition;
    constexpr P positions[] = {P::A1, P::A2, P::B2, P::CO1, P::C2, P::C2PIPE2GM, P::VECCALC, P::GM, P::MAX};
    return positions[static_cast<int>(space)];
}

// The devkit's fields of an address, which kernels set by hand. Each is a view of the Address that it lies over.
struct __attribute__((may_alias)) PositionField {
    Space space;

    void operator=(uint8_t position) { space = spaceOf(AscendC::TPosition(position)); }
    operator uint8_t() const { return static_cast<uint8_t>(positionIn(space)); }
    explicit operator AscendC::TPosition() const { return positionIn(space); }
};

struct __attribute__((may_alias)) OffsetField {
    int64_t offset, begin, end;

    // A length that was stated stays. Without one, only the memory bounds the tensor.
    void operator=(uint64_t pointer) {
        const int64_t length = end == INT32_MAX ? 0 : end - offset;
        offset = pointer > UINT32_MAX ? addressAt(Space::UB, pointer).offset : pointer;
        begin = length ? offset : 0;
        end = length ? offset + length : INT32_MAX;
    }
    operator uint32_t() const { return offset; }
};

struct __attribute__((may_alias)) LengthField {
    int64_t offset, begin, end;

    void operator=(uint32_t bytes) { end = offset + bytes; }
    operator uint32_t() const { return end - offset; }
};

struct AddressFields {
    AddressFields() : whole() {}
    operator AscendC::TBuffAddr() const { return {dataLen, bufferAddr, nullptr, logicPos}; }

    union {
        Address whole;
        struct {
            PositionField logicPos;
            char beforeOffset[__builtin_offsetof(Address, offset) - 1];
            union {
                OffsetField bufferAddr;
                LengthField dataLen;
            };
        };
    };
};

template <class Compute>
struct TensorFormula;

// What `tensor(index)` gives: reads and writes go through the scalar pipe.
template <class T>
struct Element {
    Address address;

    operator T() const {
        T value;
        readScalar(address, &value, sizeof(T));
        return value;
    }
    const Element& operator=(T value) const {
        writeScalar(address, &value, sizeof(T));
        return *this;
    }
    const Element& operator=(const Element& other) const { return *this = T(other); }
    const Element& operator+=(T other) const { return *this = T(*this) + other; }
    const Element& operator-=(T other) const { return *this = T(*this) - other; }
    const Element& operator*=(T other) const { return *this = T(*this) * other; }
    const Element& operator/=(T other) const { return *this = T(*this) / other; }
};

template <class T>
struct Tensor {
    using PrimType = T;
    union {
        Address address;
        AddressFields address_; // the devkit's view of it
    };

    Tensor() : address() {}
    explicit Tensor(const Address& address) : address(address) {}

    T GetValue(uint64_t index) const { return (*this)(index); }
    void SetValue(uint64_t index, T value) const { (*this)(index) = value; }
    Element<T> operator()(uint64_t index) const { return {advanced(index)}; }

    void SetShapeInfo(const AscendC::ShapeInfo& shapeInfo) { shape = keepBytes(&shapeInfo, sizeof shapeInfo); }
    AscendC::ShapeInfo GetShapeInfo() const {
        return shape ? *static_cast<const AscendC::ShapeInfo*>(shape) : AscendC::ShapeInfo();
    }

protected:
    const void* shape = nullptr; // few tensors have one, and all are copied often

    static constexpr int64_t bytes(int64_t elements) { return elements * AscendC::SizeOfBits<T>::value / 8; }

    Address advanced(int64_t elements) const {
        Address result = address;
        result.offset += bytes(elements);
        return result;
    }
};

} // namespace catemu

namespace AscendC {

template <class T>
class LocalTensor : public catemu::Tensor<T> {
public:
    LocalTensor() = default;
    LocalTensor(TPosition position, uint32_t offset, uint32_t elements)
        : LocalTensor({catemu::spaceOf(position), -1, 0, nullptr, offset, offset, offset + this->bytes(elements)},
                      position) {}
    LocalTensor(const catemu::Address& address, TPosition position, uint32_t size = 0)
        : catemu::Tensor<T>{address}, position(position), size(size) {}

    template <class Compute>
    void operator=(const catemu::TensorFormula<Compute>& formula) {
        formula.into(*this);
    }

    LocalTensor operator[](uint32_t index) const {
        return {this->advanced(index), position, size > index ? size - index : 0};
    }

    template <class U>
    LocalTensor<U> ReinterpretCast() const {
        return {this->address, position, size * SizeOfBits<T>::value / SizeOfBits<U>::value};
    }

    uint32_t GetLength() const { return size ? this->bytes(size) : this->address.end - this->address.offset; }
    uint32_t GetSize() const { return size ? size : uint64_t{GetLength()} * 8 / SizeOfBits<T>::value; }
    void SetAddr(const catemu::AddressFields& other) { this->address = other.whole; }
    void SetAddr(const TBuffAddr& other) {
        *this = LocalTensor<uint8_t>(TPosition(other.logicPos), other.bufferAddr, other.dataLen)
                    .template ReinterpretCast<T>();
    }
    void InitBuffer(uint32_t offset, uint32_t elements) {
        this->address = {this->address.space, -1, 0, nullptr, offset, offset, offset + this->bytes(elements)};
        size = 0;
    }
    void SetSize(uint32_t elements) { size = elements; }
    // The devkit counts bytes for GetSize, and elements for the bound on accesses.
    void SetBufferLen(uint32_t length) {
        this->address.end = this->address.offset + int64_t{length} * sizeof(T);
        size = uint64_t{length} * 8 / SizeOfBits<T>::value;
    }
    template <class U>
    void SetAddrWithOffset(const LocalTensor<U>& other, uint32_t index) {
        *this = other[index].template ReinterpretCast<T>();
    }
    template <class S>
    void SetValue(uint32_t index, S value) const {
        (*this)(index) = static_cast<T>(value);
    }
    void SetUserTag(TTagType tag) { catemu::userTag(this->address) = tag; }
    TTagType GetUserTag() const { return catemu::userTag(this->address); }
    int32_t GetPosition() const {
        const bool isKnown = position != TPosition::MAX && catemu::spaceOf(position) == this->address.space;
        return static_cast<int32_t>(isKnown ? position : catemu::positionIn(this->address.space));
    }
    uint64_t GetPhyAddr(uint32_t index = 0) const {
        return reinterpret_cast<uint64_t>(catemu::hostPointer(this->advanced(index)));
    }

private:
    TPosition position = TPosition::MAX;
    uint32_t size = 0; // if it was set; else the tensor reaches to the end of its buffer
};

template <class T>
class GlobalTensor : public catemu::Tensor<T> {
public:
    void SetGlobalBuffer(__gm__ T* buffer, uint64_t elements = 0) {
        this->address = catemu::globalAt(buffer);
        this->address.type = catemu::typeOf<T>;
        size = elements;
    }

    GlobalTensor operator[](uint64_t index) const {
        GlobalTensor result = *this;
        result.address = this->advanced(index);
        result.size = size > index ? size - index : 0;
        return result;
    }

    template <class U>
    GlobalTensor<U> ReinterpretCast() const {
        GlobalTensor<U> result;
        result.address = this->address;
        result.address.type = catemu::typeOf<U>;
        result.size = size * SizeOfBits<T>::value / SizeOfBits<U>::value;
        return result;
    }

    uint64_t GetSize() const { return size; }
    const __gm__ T* GetPhyAddr() const { return GetPhyAddr(0); }
    __gm__ T* GetPhyAddr(uint64_t index) const {
        return (__gm__ T*)(this->address.origin + this->advanced(index).offset);
    }

    // A hint: it changes speed and never results.
    template <CacheRwMode accesses = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode mode) {
        this->address.bypassesL2 = mode == CacheMode::CACHE_MODE_DISABLE ? static_cast<uint8_t>(accesses) : 0;
    }

private:
    template <class U>
    friend class GlobalTensor;
    uint64_t size = 0;
};

} // namespace AscendC

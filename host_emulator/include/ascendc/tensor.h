// LocalTensor and GlobalTensor.
#pragma once

#include "ascendc/language.h"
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
};

template <class T>
struct Tensor {
    using PrimType = T;
    union {
        Address address, address_; // the second is the devkit's name, which CATLASS hands to SetAddr
    };

    Tensor() : address() {}
    explicit Tensor(const Address& address) : address(address) {}

    T GetValue(uint64_t index) const { return (*this)(index); }
    void SetValue(uint64_t index, T value) const { (*this)(index) = value; }
    Element<T> operator()(uint64_t index) const { return {advanced(index)}; }

protected:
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
    LocalTensor(const catemu::Address& address, TPosition position) : catemu::Tensor<T>{address}, position(position) {}

    LocalTensor operator[](uint32_t index) const { return {this->advanced(index), position}; }

    template <class U>
    LocalTensor<U> ReinterpretCast() const {
        return {this->address, position};
    }

    uint32_t GetLength() const { return size ? this->bytes(size) : this->address.end - this->address.offset; }
    uint32_t GetSize() const { return size ? size : uint64_t{GetLength()} * 8 / SizeOfBits<T>::value; }
    void SetAddr(const catemu::Address& other) { this->address = other; }
    void SetSize(uint32_t elements) { size = elements; }
    void SetBufferLen(uint32_t bytes) {
        this->address.end = this->address.offset + bytes;
        size = 0;
    }
    template <class U>
    void SetAddrWithOffset(const LocalTensor<U>& other, uint32_t index) {
        *this = other[index].template ReinterpretCast<T>();
    }
    int32_t GetPosition() const { return static_cast<int32_t>(position); }
    uint64_t GetPhyAddr(uint32_t index = 0) const {
        return reinterpret_cast<uint64_t>(catemu::hostPointer(this->advanced(index)));
    }

private:
    TPosition position = TPosition::MAX;
    uint32_t size = 0;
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
    template <CacheRwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode) {}

private:
    template <class U>
    friend class GlobalTensor;
    uint64_t size = 0;
};

} // namespace AscendC

// A vector of plain values whose first few lie in the object itself. An instruction makes several short lists, and
// allocating them would take longer than all of its checks.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <type_traits>
#include <utility>

namespace catemu {

template <class T, size_t few>
class SmallVector {
    static_assert(std::is_trivially_copyable_v<T>);

public:
    SmallVector() {}
    SmallVector(const SmallVector& other) { *this = other; }
    SmallVector(SmallVector&& other) noexcept { *this = std::move(other); }

    SmallVector& operator=(const SmallVector& other) {
        count = 0;
        reserve(other.count);
        for (const T& item : other) {
            first[count++] = item;
        }
        return *this;
    }
    SmallVector& operator=(SmallVector&& other) noexcept {
        if (!other.heap) {
            return *this = other;
        }
        heap = std::move(other.heap);
        first = std::exchange(other.first, reinterpret_cast<T*>(other.room));
        count = std::exchange(other.count, 0);
        capacity = std::exchange(other.capacity, few);
        return *this;
    }

    T* begin() { return first; }
    T* end() { return first + count; }
    const T* begin() const { return first; }
    const T* end() const { return first + count; }
    size_t size() const { return count; }
    bool empty() const { return count == 0; }
    T& operator[](size_t index) { return first[index]; }
    const T& operator[](size_t index) const { return first[index]; }
    const T& front() const { return *first; }
    T& back() { return first[count - 1]; }
    const T& back() const { return first[count - 1]; }

    void push_back(const T item) {
        if (count == capacity) {
            grow(4 * capacity);
        }
        first[count++] = item;
    }
    void truncate(size_t size) { count = size; }
    void reserve(size_t size) {
        if (size > capacity) {
            grow(size);
        }
    }

private:
    __attribute__((noinline)) void grow(size_t size) {
        std::unique_ptr<char[]> larger(new char[size * sizeof(T)]);
        first = static_cast<T*>(std::memcpy(larger.get(), first, count * sizeof(T)));
        heap = std::move(larger);
        capacity = size;
    }

    T* first = reinterpret_cast<T*>(room);
    size_t count = 0, capacity = few;
    std::unique_ptr<char[]> heap;
    alignas(T) char room[few * sizeof(T)];
};

} // namespace catemu

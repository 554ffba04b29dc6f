// The host's side of a tiling struct. Its bytes are laid out as the kernel reads them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <stdexcept>

#define BEGIN_TILING_DATA_DEF(Name)                                                                                    \
    class alignas(8) Name {                                                                                            \
    public:                                                                                                            \
        size_t GetDataSize() const { return sizeof(*this); }                                                           \
        void SaveToBuffer(void* buffer, size_t capacity) const {                                                       \
            if (capacity < sizeof(*this)) {                                                                            \
                throw std::length_error(#Name " is saved to a buffer that is smaller than its GetDataSize()");         \
            }                                                                                                          \
            std::memcpy(buffer, this, sizeof(*this));                                                                  \
        }

#define TILING_DATA_FIELD_DEF(Type, name)                                                                              \
public:                                                                                                                \
    void set_##name(Type value) { name##_ = value; }                                                                   \
    Type get_##name() const { return name##_; }                                                                        \
    Type name##_ = 0;

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                                                                   \
public:                                                                                                                \
    void set_##name(const Type* values) { std::memmove(name##_, values, sizeof(name##_)); }                            \
    Type* get_##name() { return name##_; }                                                                             \
    const Type* get_##name() const { return name##_; }                                                                 \
    Type name##_[count] = {};

#define TILING_DATA_FIELD_DEF_STRUCT(Type, name)                                                                       \
public:                                                                                                                \
    alignas(8) Type name;

#define END_TILING_DATA_DEF                                                                                            \
    }                                                                                                                  \
    ;

// catgen/emulator/native/tiling.py reads these, to give the kernel its struct.
#define REGISTER_TILING_DATA_CLASS(operator_, Name) static_assert(sizeof(Name) > 0);

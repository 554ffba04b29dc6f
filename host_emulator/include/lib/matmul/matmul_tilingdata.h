// The Matmul API's tiling, as the host of an operator holds it.
#pragma once

#include <cstddef>

#include "kernel_tiling/kernel_tiling.h"

namespace optiling {

class TCubeTiling {
public:
#define CATEMU_FIELD(name)                                                                                             \
    int32_t get_##name() const { return fields.name; }                                                                 \
    void set_##name(int32_t value) { fields.name = value; }
    CATEMU_CUBE_TILING(CATEMU_FIELD)
#undef CATEMU_FIELD

    size_t GetDataSize() const { return sizeof(fields); }
    void SaveToBuffer(void* buffer, size_t capacity) const {
        __builtin_memcpy(buffer, &fields, capacity < sizeof(fields) ? capacity : sizeof(fields));
    }

    AscendC::tiling::TCubeTiling fields;
};

} // namespace optiling

// The 3510's loads from L1 to L0 under the NPU compiler's own names, which CATLASS uses for transposed MX operands.
#pragma once

#include "ascendc/load.h"
#include "catemu/c_api.h"

#if CATEMU_ARCH == 3510
#define CATEMU_FRACTALS(name, Qualifier, L0)                                                                           \
    template <class T>                                                                                                 \
    void name(Qualifier T* dst, __cbuf__ T* src, uint16_t mStart, uint16_t kStart, uint8_t mStep, uint8_t kStep,       \
              int16_t fromStride, uint16_t toStride, bool transposes) {                                                \
        using namespace catemu;                                                                                        \
        load2dV2({addressAt(Space::L0, (uint64_t)dst), addressAt(Space::L1, (uint64_t)src),                            \
                  AscendC::SizeOfBits<T>::value, exactly(mStart), exactly(kStart), exactly(mStep), exactly(kStep),     \
                  exactly(fromStride), exactly(toStride), transposes});                                                \
    }

// The scales' address is a sixteenth of their matrix's.
#define CATEMU_LOADS(name, Qualifier, L0)                                                                              \
    CATEMU_FRACTALS(name, Qualifier, L0)                                                                               \
    CATEMU_FRACTALS(name##_s4, Qualifier, L0)                                                                          \
    inline void name##_mx(uint64_t dst, __cbuf__ void* src, uint16_t xStart, uint16_t yStart, uint8_t xStep,           \
                          uint8_t yStep, uint16_t fromStride, uint16_t toStride) {                                     \
        using namespace catemu;                                                                                        \
        loadScales({addressAt(Space::L0, 16 * dst), addressAt(Space::L1, (uint64_t)src), exactly(xStart),              \
                    exactly(yStart), exactly(xStep), exactly(yStep), exactly(fromStride), exactly(toStride)});         \
    }
CATEMU_LOADS(load_cbuf_to_ca, __ca__, L0A)
CATEMU_LOADS(load_cbuf_to_cb, __cb__, L0B)
#undef CATEMU_LOADS
#undef CATEMU_FRACTALS
#endif

// What catgen/emulator/native/raw_accesses.py turns the loads and stores of device code into.
#pragma once

#include "catemu/types.h"

namespace catemu {

// The low byte of `how` is the alignment that an access needs.
constexpr int rawIsVolatile = 0x100;
constexpr int rawIsOurs = 0x200; // it is in the emulator's headers, which use the runtime's memory too

// Numbers that one place in the code may access by itself, if it marks each in `touched`. A loop then makes no calls.
// catgen/emulator/native/windows.py has the same fields.
struct RawWindow {
    const uint8_t* low = nullptr;
    uint64_t count = 0;               // none while it is closed
    uint8_t* touched = nullptr;       // a byte for each number
    uintptr_t base = 0, baseMask = 0; // under the mask, what the pointer must have been computed from
    uint64_t changedBits = 0;         // by any store
    uint64_t lookalikeBits = 0;       // a load need not report so many bits of unsetByte in a row
};

extern "C" {
// `base` is the pointer that `pointer` was computed from. The result is the caller's window, and lasts as its core
// does.
CATEMU_API RawWindow* catemu_raw_read(void* value, const uint8_t* pointer, int64_t bytes, const uint8_t* base, int how);
CATEMU_API RawWindow* catemu_raw_write(const void* value, uint8_t* pointer, int64_t bytes, const uint8_t* base,
                                       int how);
CATEMU_API void catemu_raw_copy(uint8_t* to, const uint8_t* from, int64_t bytes, const uint8_t* toBase,
                                const uint8_t* fromBase, int how);
CATEMU_API void catemu_raw_fill(uint8_t* to, uint8_t value, int64_t bytes, const uint8_t* base, int how);
}

} // namespace catemu

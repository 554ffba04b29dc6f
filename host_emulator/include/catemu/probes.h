// What the code that catgen/emulator/native adds to a user's device code calls.
#pragma once

#include "catemu/types.h"

namespace catemu {

// Each byte of a local variable until something sets it. probes.py has the same.
constexpr uint8_t unsetByte = 0xd7;

extern "C" {
// Before a load or store of a register: the pointer that its address was computed from, or null.
CATEMU_API void catemu_note_base(const uint8_t* base);
CATEMU_API void catemu_note_argument(const void* value, int64_t bytes, bool isPointer);
// The calling core's own copy of a `__BLOCK_LOCAL__` variable, which starts with the variable's value.
CATEMU_API void* catemu_core_variable(const uint8_t* variable, int64_t bytes);

// A value of `bytes` bytes, or with 0 a bool, is made of unsetByte and is about to be used. False if it may be real.
CATEMU_API bool catemu_is_unset(int bytes);
CATEMU_API void catemu_note_lookalike(int bytes);

// `given` has lost bits on its way to `stored`, an argument of the next call of the API or a field of its parameters.
CATEMU_API void catemu_note_wrap(int64_t given, int64_t stored, int bits);
// After that call. Reports what no Field has taken.
CATEMU_API void catemu_settle_wraps();
// The same value may first wait in a narrow variable. `name` stands for it in every object of its class.
CATEMU_API void catemu_keep_given(const void* variable, const void* name, int64_t given, int64_t stored);
CATEMU_API int64_t catemu_recall_given(const void* variable, const void* name, int64_t stored, int bits);
}

// What was given for this argument of the running call.
CATEMU_API int64_t takeGiven(int64_t stored, int bits);
// Stops the core if the field has wrapped.
CATEMU_API void requireUnwrapped(const char* instruction, const char* field, const Parameter& parameter);

} // namespace catemu

// The scalar unit's accesses, as GetValue, SetValue and raw pointers share them.
#pragma once

#include "machine/core.h"

namespace catemu {

struct ScalarAccess {
    const char* name;
    const char* role;
    Address address;
    int64_t bytes, alignment;
    bool bypassesCache = false;
};

void readScalar(const ScalarAccess& access, void* value);
void writeScalar(const ScalarAccess& access, const void* value);

} // namespace catemu

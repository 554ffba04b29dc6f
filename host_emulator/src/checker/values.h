// What a core knows about the values of its scalar code: which look unset, and which have wrapped.
#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "catemu/probes.h"

namespace catemu {

struct ScalarValues {
    struct Wrap {
        int64_t given, stored;
        int bits;
    };

    // For data that comes into scalar code from outside.
    void noteData(const void* data, int64_t bytes) {
        for (int64_t index = 0, run = 0; index < bytes; ++index) {
            run = static_cast<const uint8_t*>(data)[index] == unsetByte ? run + 1 : 0;
            lookalikeBytes = std::max(lookalikeBytes, run);
        }
    }

    int64_t lookalikeBytes = 0; // real values up to this size have looked unset
    bool hasPassedLookalike = false;
    std::vector<Wrap> wraps;
    std::unordered_map<const void*, Wrap> kept; // by variable
};

} // namespace catemu

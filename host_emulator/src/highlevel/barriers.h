// Where a high-level function has PipeBarrier<PIPE_V>() on a chip whose every step is an instruction. The pages do not
// say, so this follows the devkit's library. A function that is not listed is taken to have one at both ends.
#pragma once

#include <string_view>

namespace catemu::library {

struct Barriers {
    bool before = true, between = true, after = true; // its steps
    int firstSource = 0;                              // the one that its first step reads
};

Barriers barriersOf(std::string_view function, bool readsFloats);

} // namespace catemu::library

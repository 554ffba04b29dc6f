// A core's cache for scalar accesses to GM. A line stays in it until it is cleaned, and goes back whole.
//
// The bytes themselves are always in GM. What is kept is when each line was loaded, and who has stored into it.
#pragma once

#include <unordered_map>

#include "machine/memory.h"

namespace catemu {

class Core;

class ScalarCache {
public:
    // For every access to GM, under the memory's lock.
    void check(Core& core, Memory& memory, const Visit& visit, const Clock& clock);
    // The line that was just loaded is as new as what the core has learnt from it.
    void renew(Core& core, Memory& memory, int64_t offset);
    // Writes back and drops the line of `memory` that holds `offset`, or all lines where it is null.
    void clean(Core& core, Memory* memory, int64_t offset);

private:
    struct Load {
        Clock after;
        Stack site;
    };
    struct Page {
        Memory* memory;
        int64_t number;
        std::array<std::shared_ptr<const Load>, linesPerPage> loads;
    };

    Page& pageOf(Memory& memory, int64_t line);
    void checkFreshness(Core& core, Memory& memory, const Visit& visit, const Clock& clock);

    std::unordered_map<const uint8_t*, Page> pages;
};

} // namespace catemu

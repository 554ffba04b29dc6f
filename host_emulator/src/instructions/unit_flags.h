// The unit flag: one bit for each 512 bytes of L0C, which orders Mmad and Fixpipe in both directions.
#pragma once

#include "machine/core.h"

namespace catemu {

class UnitFlags : public Extension {
public:
    // Issues an Mmad or a Fixpipe with that unitFlag value. `footprint` is its part of L0C.
    template <class Effect>
    static void issue(Core& core, Instruction& instruction, const Parameter& value, const Box& footprint,
                      Effect&& effect) {
        const int64_t mode = instruction.ranged("unitFlag", value, 0, 3);
        instruction.require(mode != 1, "unitFlag is 0, 2 or 3");
        if ((instruction.streams = mode != 0)) {
            core.extension<UnitFlags>().acquire(core, instruction.pipe, footprint);
        }
        core.issue(instruction, std::forward<Effect>(effect));
        if (mode == 3) {
            core.extension<UnitFlags>().flip(core, instruction.pipe, footprint);
        }
    }

    void clear() { stretches = {{0, {}}}; }
    void atExit(Core& core) override;

private:
    // Neighbouring units that one instruction has changed.
    struct Stretch {
        bool full = false;
        Clock changedAfter;
    };

    void acquire(Core& core, Pipe pipe, const Box& footprint);
    void flip(Core& core, Pipe pipe, const Box& footprint);
    template <class Visit>
    bool all(const Box& footprint, Visit visit) const;

    std::map<int64_t, Stretch> stretches{{0, {}}}; // by their first byte; each ends where the next starts
    Stack lastFilled{};
};

} // namespace catemu

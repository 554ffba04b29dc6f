// The unit flag: one bit for each 512 bytes of L0C, which orders Mmad and Fixpipe in both directions.
#pragma once

#include "machine/core.h"

namespace catemu {

class UnitFlags : public Extension {
public:
    // Issues an Mmad or a Fixpipe with that unitFlag value. `footprint` is its part of L0C.
    static void issue(Core& core, Instruction instruction, const Parameter& value, const Box& footprint,
                      std::function<void()> effect);

    void clear() { units.assign(units.size(), {}); }
    void atExit(Core& core) override;

private:
    struct Unit {
        bool full = false;
        std::shared_ptr<const Clock> changedAfter;
    };

    template <class Visit>
    bool all(const Box& footprint, Visit visit);

    std::vector<Unit> units = std::vector<Unit>(settings.chip.capacity[static_cast<int>(Space::L0C)] / 512);
    Stack lastFilled{};
};

} // namespace catemu

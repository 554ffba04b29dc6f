// What Python chose for this run.
#pragma once

#include "catemu/features.h"
#include "catemu/runtime.h"

namespace catemu {

struct Settings {
    ChipInfo chip;
    int threads;
    bool check; // races and undefined data; the other checks cost nothing and are always on
    bool trace;
    bool record;    // for the timing model
    bool skipsData; // instructions are issued and ordered, but move and compute nothing
    bool hints;
    AutoSync autoSync = AutoSync::Unstated; // comes before what a kernel was compiled with
};

inline Settings settings;

inline int64_t capacityOf(Space space) { return settings.chip.capacity[static_cast<int>(space)]; }
inline bool chipHas(Feature feature) { return architectureHas(settings.chip.architecture, feature); }

} // namespace catemu

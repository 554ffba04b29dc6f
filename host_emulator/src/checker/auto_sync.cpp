#include "checker/auto_sync.h"

#include <string_view>

#include "machine/launch.h"

namespace catemu {

namespace {

// Auto-sync follows tensors. So it sees no raw pointer, no vector function and no scalar atomic.
bool isFollowed(const Visit& visit) {
    const std::string_view name = visit.name;
    const bool setsValues = name == "SetValue" || name == "Arange"; // which is made of SetValue
    return visit.pipe == Pipe::S ? name == "GetValue" || setsValues : name != "vector function";
}

} // namespace

std::optional<Finding> afterAutoSync(Core& core, const Memory& memory, const Visit& earlier, const Visit& later,
                                     Finding race) {
    const bool hasScalar = earlier.pipe == Pipe::S || later.pipe == Pipe::S;
    const bool bothVector = earlier.pipe == Pipe::V && later.pipe == Pipe::V;
    if (core.kind != CoreKind::Vector || earlier.moment.core != core.id || !(hasScalar || bothVector)) {
        return race;
    }
    if (!isFollowed(earlier) || !isFollowed(later)) {
        race.hint += format("; the compiler's auto-sync never adds this for %s",
                            isFollowed(earlier) ? later.name : earlier.name);
        return race;
    }
    const AutoSync setting = core.launch.autoSync;
    if (setting == AutoSync::Off) {
        race.hint += "; the compiler's auto-sync would add this, but it is off";
        return race;
    }
    // What it adds also orders all that follows.
    Clock& clock = core.pipe(later.pipe).clock;
    if (bothVector) {
        clock.own[Pipe::V] = later.moment.tick - 1;
    } else {
        clock.join(core.pipe(earlier.pipe).drained(earlier.pipe));
    }
    // One of the devkit's pages lists GlobalTensor::SetValue among what is followed, and another leaves it out.
    const Visit& scalar = earlier.pipe == Pipe::S ? earlier : later;
    const bool isInDoubt = memory.space == Space::GM && scalar.use != Use::Read;
    if (setting == AutoSync::On && !isInDoubt) {
        noteUnchecked("the flags and barriers that are left to the compiler's auto-sync");
        return std::nullopt;
    }
    race.severity = Severity::Warning;
    race.hint += isInDoubt ? "; the compiler's auto-sync may not add this for a scalar store to GM"
                           : "; the compiler's auto-sync adds this where it is on";
    return race;
}

} // namespace catemu

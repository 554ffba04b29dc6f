#include "instructions/unit_flags.h"

namespace catemu {

// Whole fractals, of two units each, however few of their rows the instruction names.
template <class Visit>
bool UnitFlags::all(const Box& footprint, Visit visit) {
    for (int64_t row = 0; row < footprint.rows; ++row) {
        const size_t end = std::min<size_t>(roundUp(footprint.row(row) + footprint.bytes, 1024) / 512, units.size());
        for (size_t unit = footprint.row(row) / 512; unit < end; ++unit) {
            if (!visit(units[unit])) {
                return false;
            }
        }
    }
    return true;
}

void UnitFlags::issue(Core& core, Instruction instruction, const Parameter& value, const Box& footprint,
                      std::function<void()> effect) {
    const int64_t mode = instruction.ranged("unitFlag", value, 0, 3);
    instruction.require(mode != 1, "unitFlag is 0, 2 or 3");
    if (mode == 0) {
        core.issue(std::move(instruction), std::move(effect));
        return;
    }
    UnitFlags& flags = core.extension<UnitFlags>();
    const Pipe pipe = instruction.pipe;
    const bool drains = pipe != Pipe::M;
    const auto acquire = [=, &core, &flags] {
        const Clock* joined = nullptr;
        flags.all(footprint, [&](const Unit& unit) {
            if (unit.changedAfter && unit.changedAfter.get() != joined) {
                core.pipe(pipe).clock.join(*(joined = unit.changedAfter.get()));
            }
            return true;
        });
    };
    core.schedule(pipe, acquire,
                  {[=, &flags] { return flags.all(footprint, [=](const Unit& unit) { return unit.full == drains; }); },
                   [=] {
                       return drains ? "an Mmad with unitFlag 3 to fill its part of L0C"
                                     : "a Fixpipe with unitFlag 3 to drain its part of L0C";
                   }});
    instruction.streams = true;
    core.issue(std::move(instruction), std::move(effect));
    if (mode == 3) {
        core.schedule(pipe, [=, &core, &flags] {
            const auto clock = std::make_shared<const Clock>(core.pipe(pipe).drained(pipe));
            flags.all(footprint, [&](Unit& unit) { return unit = {!drains, clock}, true; });
            flags.lastFilled = drains ? flags.lastFilled : core.site;
        });
    }
}

void UnitFlags::atExit(Core& core) {
    const auto full = std::count_if(units.begin(), units.end(), [](const Unit& unit) { return unit.full; });
    if (full) {
        report({"flag",
                format("%s returns with the unit flags of %ld bytes of L0C set", core.name().c_str(), 512 * full),
                {{lastFilled, "set by this Mmad"}},
                "drain all that Mmad wrote with a Fixpipe whose unitFlag is 3",
                Severity::Error,
                core.id});
    }
}

} // namespace catemu

#include "instructions/unit_flags.h"

namespace catemu {

namespace {

constexpr int64_t unitBytes = 512;

// Whole fractals, of two units each, however few of their rows the instruction names.
template <class Visit>
void eachRange(const Box& footprint, Visit visit) {
    const int64_t size = capacityOf(Space::L0C);
    for (int64_t row = 0; row < footprint.rows; ++row) {
        const int64_t start = footprint.row(row) / unitBytes * unitBytes;
        int64_t end = roundUp(footprint.row(row) + footprint.bytes, 2 * unitBytes);
        for (; row + 1 < footprint.rows && footprint.row(row + 1) <= end; ++row) {
            end = roundUp(footprint.row(row + 1) + footprint.bytes, 2 * unitBytes);
        }
        if (start < size) {
            visit(start, std::min(end, size));
        }
    }
}

} // namespace

template <class Visit>
bool UnitFlags::all(const Box& footprint, Visit visit) const {
    bool holds = true;
    eachRange(footprint, [&](int64_t start, int64_t end) {
        for (auto next = --stretches.upper_bound(start); next != stretches.end() && next->first < end; ++next) {
            holds &= visit(next->second);
        }
    });
    return holds;
}

void UnitFlags::acquire(Core& core, Pipe pipe, const Box& footprint) {
    const bool drains = pipe != Pipe::M;
    const auto join = [&clock = core.pipe(pipe).clock](const Stretch& it) { return clock.join(it.changedAfter), true; };
    core.schedule(
        pipe, [=] { all(footprint, join); },
        [=] { return all(footprint, [=](const Stretch& stretch) { return stretch.full == drains; }); },
        [=] {
            return drains ? "an Mmad with unitFlag 3 to fill its part of L0C"
                          : "a Fixpipe with unitFlag 3 to drain its part of L0C";
        });
}

void UnitFlags::flip(Core& core, Pipe pipe, const Box& footprint) {
    if (pipe == Pipe::M) {
        lastFilled = core.stackHere();
    }
    core.schedule(pipe, [=, &core] {
        eachRange(footprint, [&](int64_t start, int64_t end) {
            const auto rest = stretches.try_emplace(end, (--stretches.upper_bound(end))->second).first;
            stretches.erase(stretches.upper_bound(start), rest);
            stretches[start] = {pipe == Pipe::M, core.pipe(pipe).drained(pipe)};
        });
    });
}

void UnitFlags::atExit(Core& core) {
    int64_t full = 0;
    for (auto next = stretches.begin(); next != stretches.end(); ++next) {
        full += next->second.full ? std::next(next)->first - next->first : 0; // the last is never full
    }
    if (full) {
        report({"flag",
                format("%s returns with the unit flags of %ld bytes of L0C set", core.name().c_str(), full),
                {{lastFilled, "set by this Mmad"}},
                "drain all that Mmad wrote with a Fixpipe whose unitFlag is 3",
                Severity::Error,
                core.id});
    }
}

} // namespace catemu

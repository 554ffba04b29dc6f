// What a timing model needs of a run: each instruction's size, its rows in GM, and what it waits for.
#pragma once

#include <set>

#include "catemu/timed_record.h"
#include "checker/clock.h"
#include "machine/instruction.h"

namespace catemu {

class Launch;

// One core's part. The waits are read off the checker's clocks, so every kind of flag is covered without being named.
class Recording {
public:
    // Each call that the scalar unit makes, in the order of the program. `clock` is what it has waited for.
    void call(int core, Pipe pipe, const Clock& clock);
    // `step` numbers the core's calls, flags included. `clock` is what has finished before the instruction starts.
    void add(const Instruction& instruction, const Moment& moment, const Clock& clock, uint64_t step);

    // Appends the launch to the run's file of records. `cores` is in the order of their ids.
    static void save(const Launch& launch, const std::vector<Recording*>& cores);

private:
    struct Mark {
        uint32_t tick, record;
    };

    // The last copy to or from one allocation.
    struct Walk {
        Box box;
        int64_t step = 0;
    };

    uint8_t scalarTraits(const Instruction& instruction, const TimedRecord& record);
    void addWaits(const Moment& moment, Pipe pipe, const Clock& clock);
    bool continuesLast(const Instruction& instruction, const TimedRecord& record, uint64_t step) const;

    std::vector<TimedRecord> records;
    std::vector<const char*> names;
    std::vector<Moment> waits;
    std::array<Clock, 7> known;             // to each pipe's last instruction
    std::array<std::vector<Mark>, 8> marks; // for each of a clock's counts
    std::vector<uint32_t> entries;          // for each step
    std::array<uint32_t, 7> entered{};
    std::vector<std::pair<const char*, uint8_t>> kinds; // names and targets
    std::map<std::pair<const Memory*, Use>, Walk> walks;
    std::set<int64_t> scalarLines;
    size_t claimedWaits = 0;
    uint64_t lastStep = 0;
};

} // namespace catemu

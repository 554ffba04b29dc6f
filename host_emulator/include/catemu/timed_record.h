// The file format between a recorded run and its replay. catgen/emulator/recording.py declares the same fields.
#pragma once

#include <cstdint>

namespace catemu {

// One instruction, or a run of like ones on chip with nothing between them. An instruction that touches several boxes
// of GM has a record for each. Where the scalar unit itself waits, there is a record of no calls.
struct TimedRecord {
    enum Trait : uint8_t {
        streams = 1, // see Instruction
        bypassesL2 = 2,
        isFirst = 4,      // of its kind on its core
        reindexes = 8,    // its box in GM is not one more step like the last, so its place had to be worked out
        sharesBanks = 16, // its two sources meet in UB's banks
        missesLine = 32,  // a scalar read of a line of GM that its core has not read before
        isGuessed = 128,  // see Instruction
    };

    int64_t address, stride; // of its rows in GM
    int64_t work;
    uint32_t rows, rowBytes;     // 0 if it stays on chip
    uint32_t bytes;              // of its largest operand on chip
    uint32_t traffic;            // all the bytes that it reads and writes on chip
    uint32_t passes, slowPasses; // see Instruction
    uint16_t calls;              // instructions in this record
    uint16_t passFlops;          // see Instruction
    uint32_t step;               // how many calls its core had made before, flags included
    uint32_t entry;              // how many of those went into its pipe's queue
    uint32_t waits;              // how many entries of the launch's list of waits are this record's
    uint32_t core;
    uint8_t pipe, target; // a Pipe, and the Space that it writes
    uint8_t name;         // in the launch's list of names
    uint8_t traits;
};
static_assert(sizeof(TimedRecord) == 72);

} // namespace catemu

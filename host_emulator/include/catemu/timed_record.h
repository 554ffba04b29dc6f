// The file format between a recorded run and its replay. catgen/emulator/recording.py declares the same fields.
#pragma once

#include <cstdint>

namespace catemu {

// One instruction, or a run of like ones on chip with nothing between them. An instruction that touches several boxes
// of GM has a record for each.
struct TimedRecord {
    int64_t address, stride; // of its rows in GM
    int64_t work;
    uint32_t rows, rowBytes;     // 0 if it stays on chip
    uint32_t bytes;              // of its largest operand on chip
    uint32_t passes, slowPasses; // see Instruction
    uint16_t calls;              // instructions in this record
    uint16_t passFlops;          // see Instruction
    uint32_t step;               // how many calls its core had made before, flags included
    uint32_t waits;              // how many entries of the launch's list of waits are this record's
    uint32_t core;
    uint8_t pipe, target; // a Pipe, and the Space that it writes
    uint8_t name;         // in the launch's list of names
    uint8_t streams;      // see Instruction
};
static_assert(sizeof(TimedRecord) == 64);

} // namespace catemu

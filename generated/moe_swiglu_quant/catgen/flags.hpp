// What every kernel shares about flags, and the ids of those between the cores of a matmul.
#ifndef CATGEN_FLAGS_HPP
#define CATGEN_FLAGS_HPP

#include "catlass/catlass.hpp"

namespace Catgen {

// The modes of a flag between cores.
constexpr uint8_t AMONG_VECTOR_CORES = 0; // of the whole chip
constexpr uint8_t WITHIN_BLOCK = 2;       // a cube core and its two vector cores

// The parts of a matmul all draw on the same sixteen ids, of which AscendC::SyncAll has 11 to 14.
namespace FlagIds {

// Sets may overtake each other, so each stage of the workspace has ids of its own.
constexpr uint16_t TILE_STORED = 0;
constexpr uint16_t TILE_READ = 3;
// Two each. A kernel that sums pieces in UB has one stage, which leaves these free.
constexpr uint16_t PIECE_STORED = TILE_STORED + 1;
constexpr uint16_t PIECE_READ = TILE_READ + 1;
constexpr uint16_t PARTS_STORED = 6;
constexpr uint16_t ALL_PARTS_STORED = 7;
// Repacking is over before any part starts.
constexpr uint16_t REPACKED = PARTS_STORED;
constexpr uint16_t ALL_REPACKED = ALL_PARTS_STORED;
constexpr uint16_t ALL_TOTALS_STORED = 8;
constexpr uint16_t ALL_TILES_DONE = 9;
// The sets of each come from one pipe, so they can be counted.
constexpr uint16_t CHUNK_CONVERTED = 10;
constexpr uint16_t CHUNK_READ = 15;

} // namespace FlagIds

// What follows on the event's second pipe waits for all that has been issued to its first.
template <AscendC::HardEvent EVENT>
CATLASS_DEVICE void Order(uint32_t id = 0) {
    AscendC::SetFlag<EVENT>(id);
    AscendC::WaitFlag<EVENT>(id);
}

} // namespace Catgen

#endif // CATGEN_FLAGS_HPP

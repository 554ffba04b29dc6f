// Where in L1 the chunks of one operand lie.
#ifndef CATGEN_ROOMS_HPP
#define CATGEN_ROOMS_HPP

#include "catlass/catlass.hpp"

#include "stretch.hpp"

namespace Catgen {

// The place after `place` in a ring of COUNT.
template <uint32_t COUNT>
CATLASS_DEVICE uint32_t After(uint32_t place) {
    return place + 1 == COUNT ? 0 : place + 1;
}

// A room, and whether it holds the chunk already.
struct Room {
    uint32_t number;
    bool isFilled;
};

// The chunks take COUNT rooms in turn.
template <uint32_t COUNT_>
class Rooms {
public:
    static constexpr uint32_t COUNT = COUNT_;

    CATLASS_DEVICE void Seek(Lines const& /*lines*/, uint32_t /*kStart*/, uint32_t /*kEnd*/, uint32_t /*chunkK*/) {}

    CATLASS_DEVICE Room Take() {
        uint32_t number = next;
        next = After<COUNT>(next);
        return {number, false};
    }

private:
    uint32_t next = 0;
};

// For an operand that stays in L1: a stretch that needs what the one before it left there takes the same rooms again.
// Of a stretch with more than COUNT chunks the first ones stay, and the rest take the last STAGES rooms in turn.
// No room is filled sooner than STAGES chunks after its last use, so the main loop's flags guard them all.
template <uint32_t COUNT_, uint32_t STAGES>
class Resident {
public:
    static constexpr uint32_t COUNT = COUNT_;

    CATLASS_DEVICE void Seek(Lines const& lines, uint32_t kStart, uint32_t kEnd, uint32_t chunkK) {
        bool isLong = kEnd - kStart > COUNT * chunkK;
        bool isSame = lines.first == held.first && lines.count == held.count && lines.matrix == held.matrix &&
                      kStart == heldStart && kEnd == heldEnd;
        filled = !isSame ? 0 : isLong ? KEPT_OF_LONG : COUNT;
        if (filled == 0 && restart == 0) {
            first = Wrapped(first + place);
        }
        restart = isLong ? KEPT_OF_LONG : 0;
        place = 0;
        held = lines;
        heldStart = kStart;
        heldEnd = kEnd;
    }

    CATLASS_DEVICE Room Take() {
        Room room{Wrapped(first + place), place < filled};
        place = place + 1 == COUNT ? restart : place + 1;
        return room;
    }

private:
    static constexpr uint32_t KEPT_OF_LONG = COUNT >= 2 * STAGES ? COUNT - STAGES : 0;

    CATLASS_DEVICE static uint32_t Wrapped(uint32_t number) { return number < COUNT ? number : number - COUNT; }

    uint32_t first = 0;   // the room of the stretch's first chunk, from which places are counted
    uint32_t place = 0;   // of the next chunk
    uint32_t restart = 0; // the place that follows the last
    uint32_t filled = 0;  // places that need no load
    Lines held = {};
    uint32_t heldStart = 0;
    uint32_t heldEnd = 0;
};

} // namespace Catgen

#endif // CATGEN_ROOMS_HPP

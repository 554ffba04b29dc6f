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

// The chunks take COUNT rooms in turn. With KEEPS, a stretch that needs just what the one before it left there takes
// the same rooms again and loads nothing. Either way a room is filled no sooner than COUNT chunks after its last use,
// so the flags of the main loop's stages guard it.
template <uint32_t COUNT_, bool KEEPS = false>
class Rooms {
public:
    static constexpr uint32_t COUNT = COUNT_;

    CATLASS_DEVICE void Seek([[maybe_unused]] Lines const& lines, [[maybe_unused]] uint32_t kStart,
                             [[maybe_unused]] uint32_t kEnd, [[maybe_unused]] uint32_t chunkK) {
        if constexpr (KEEPS) {
            isFilled = lines.first == held.first && lines.count == held.count && lines.matrix == held.matrix &&
                       kStart == heldStart && kEnd == heldEnd && kEnd - kStart <= COUNT * chunkK;
            next = first = isFilled ? first : next;
            held = lines;
            heldStart = kStart;
            heldEnd = kEnd;
        }
    }

    CATLASS_DEVICE bool IsFilled() const { return KEEPS && isFilled; }

    CATLASS_DEVICE uint32_t Take() {
        uint32_t room = next;
        next = After<COUNT>(next);
        return room;
    }

private:
    uint32_t next = 0;
    uint32_t first = 0; // of the stretch that is held
    bool isFilled = false;
    Lines held = {};
    uint32_t heldStart = 0;
    uint32_t heldEnd = 0;
};

// For an operand that stays in L1 from one tile to the next.
template <uint32_t COUNT>
using Resident = Rooms<COUNT, true>;

} // namespace Catgen

#endif // CATGEN_ROOMS_HPP

// Walks the operands of a vector instruction, in either of its two forms, as runs of neighbouring elements.
#pragma once

#include "machine/core.h"

namespace catemu {

// Elements [first, first + count) of one repeat. No operand has a gap inside a run.
struct Run {
    int64_t repeat, first, count;
};

class Walk {
public:
    struct Cursor {
        Place place; // no memory for a scalar
        Operand operand;
        int width = 0;

        bool isTensor() const { return place.memory; }
        int64_t offset(const Run& run) const {
            const int64_t byte = run.first * width;
            return (run.repeat * operand.repeatStride + byte / 32 * operand.blockStride) * 32 + byte % 32;
        }
        Box box(const Run& run) const { return {place.offset + offset(run), run.count * width}; }
        uint8_t* at(const Run& run) const { return place.at(offset(run)); }
        uint64_t undefinedLanes(const Run& run) const {
            return isTensor() ? place.memory->undefined.lanes(place.offset + offset(run), run.count, width) : 0;
        }
    };

    // `operands` are the destination, then the sources; an unused one has Type::Other.
    Walk(const char* name, const Extent& extent, const std::array<Operand, 3>& operands);

    // The runs again, none longer than `limit` elements.
    template <class Visit>
    void inPieces(int64_t limit, Visit visit) const {
        for (const Run& run : runs) {
            for (int64_t done = 0; done < run.count; done += limit) {
                visit(Run{run.repeat, run.first + done, std::min(limit, run.count - done)});
            }
        }
    }

    // Marks each element of the destination undefined where one of its sources is.
    void propagateMarks() const;

    Instruction instruction;
    std::array<Cursor, 3> cursors;
    std::vector<Run> runs;
    int64_t perRepeat;

private:
    void findRuns(const Extent& extent);
    void checkOverlap(const Cursor& source) const;
};

} // namespace catemu

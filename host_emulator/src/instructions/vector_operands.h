// Walks the operands of a vector instruction, in either of its two forms, as runs of neighbouring elements.
#pragma once

#include <cstring>

#include "catemu/vector.h"
#include "machine/core.h"

namespace catemu {

// Elements [first, first + count) of one repeat. No operand has a gap inside a run, but see Walk::alike.
struct Run {
    int64_t repeat, first, count;
};

class Walk {
public:
    struct Cursor {
        Place place; // no memory for a scalar, unless that is an element of a tensor
        Operand operand;
        int width = 0;
        int64_t savedBytes = 0; // of each repeat, where the destination would overwrite them before they are read

        bool isTensor() const { return place.memory && !operand.isScalar; }
        int64_t offset(const Run& run) const {
            const int64_t byte = run.first * width;
            return (run.repeat * operand.repeatStride + byte / 32 * operand.blockStride) * 32 + byte % 32;
        }
        bool repeatsBlock(const Run& run) const { return operand.blockStride == 0 && run.count * width > 32; }
        Box box(const Run& run, int64_t repeats = 1) const {
            const int64_t bytes = repeatsBlock(run) ? 32 : run.count * width;
            return {place.offset + offset(run), bytes, repeats, operand.repeatStride * 32};
        }
        uint8_t* at(const Run& run) const { return place.at(offset(run)); }
        uint64_t undefinedLanes(const Run& run) const {
            if (!isTensor()) {
                return place.memory && place.memory->undefined.get(place.offset, width) ? lowBits(run.count) : 0;
            }
            return place.memory->undefined.lanes(place.offset + offset(run), run.count, width);
        }
    };

    // `operands` are the destination, then the sources; an unused one has Type::Other. Where elements are walked in
    // pairs, as 4-bit ones are, each takes two bits of the mask. With `folds`, the caller promises to use only inPieces
    // and Source, and so `alike` may exceed 1.
    Walk(const char* name, const Extent& extent, const std::array<Operand, 3>& operands, int maskBits = 1,
         bool folds = false);

    // Counts elements through all repeats.
    int64_t indexOf(const Run& run) const { return run.repeat * perRepeat + run.first; }

    // The runs again, none longer than `limit` elements.
    template <class Visit>
    void inPieces(int64_t limit, Visit visit) const {
        for (Run run : runs) {
            run.count *= isDense ? alike : 1;
            for (int64_t repeat = run.repeat; repeat < run.repeat + (isDense ? 1 : alike); ++repeat) {
                for (int64_t done = 0; done < run.count; done += limit) {
                    visit(Run{repeat, run.first + done, std::min(limit, run.count - done)});
                }
            }
        }
    }

    // Marks each element of the destination undefined where one of its sources is.
    void propagateMarks(bool readsDestination = false) const;
    // Says so if the count form could do this work, and would let the compiler fuse it.
    void hintAtCountForm() const;

    Instruction instruction;
    std::array<Cursor, 3> cursors;
    SmallVector<Run, 2> runs;
    int64_t perRepeat;
    // The usual instruction is folded into one run that stands for this many repeats, so that checking it takes the
    // same time however many they are. A source may then be one block, over and over.
    int64_t alike = 1;

private:
    void findRuns(const Extent& extent, int maskBits, bool folds);
    void checkPlacement(const Cursor& cursor, const Extent& extent) const;
    bool fold(int64_t repeats);
    bool accumulates(const Cursor& source) const;
    void checkOverlap(Cursor& source) const;
    int64_t bytesToSave(const Cursor& source) const;
    void checkOverlapOfRepeats(const Cursor& source) const;

    bool usesMask;
    bool isDense = false;         // in every operand, each of the repeats that are alike starts where the last one ends
    int64_t unbroken = INT64_MAX; // neighbouring elements in a block, where an operand's blocks are not neighbours
};

inline bool onVectorCore(const char* name) { return Core::current().executes(CoreKind::Vector, name); }

template <class Effect>
void issue(Walk walk, Effect effect) {
    if (!walk.runs.empty()) {
        const Instruction instruction = walk.instruction;
        Core::current().issue(instruction, [walk = std::move(walk), effect] { effect(walk); });
    }
}

// The 2201's count forms work through the mask register, and leave it full and in its normal mode.
void resetMaskAfter(const Extent& extent);

// A source's elements for a run of at most pieceElements, be it a tensor or a scalar.
class Source {
public:
    static constexpr int64_t pieceElements = 512;

    explicit Source(const Walk::Cursor& cursor);
    const uint8_t* at(const Run& run) const {
        if (cursor.isTensor() && cursor.repeatsBlock(run)) {
            for (int byte = 0; byte < 256; byte += 32) {
                std::memcpy(repeated + byte, cursor.at(run), 32);
            }
            return repeated;
        }
        if (cursor.savedBytes) {
            return savedAt(run);
        }
        return cursor.isTensor() ? cursor.at(run) : cursor.operand.isScalar ? repeated : nullptr;
    }

private:
    const uint8_t* savedAt(const Run& run) const;

    const Walk::Cursor& cursor;
    mutable std::vector<uint8_t> saved;
    mutable int64_t savedRepeat = -1;
    alignas(32) mutable uint8_t repeated[pieceElements * 8];
};

} // namespace catemu

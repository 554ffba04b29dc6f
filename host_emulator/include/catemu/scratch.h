// How much temporary space each high-level function takes on the chip in use. The host's functions report these
// figures, and the checker holds kernels to them. `width` is the size of an element in bytes.
#pragma once

#include "catemu/highlevel.h"

namespace catemu::library {

struct Scratch {
    int64_t least = 0, most = least; // what a function needs, and what it can use
};

constexpr int64_t blockBytes = 32, repeatBytes = 256;
constexpr int64_t alignedUp(int64_t value, int64_t unit) { return (value + unit - 1) / unit * unit; }
// Elements, to a whole number of blocks.
constexpr int64_t inBlocks(int64_t count, int64_t width) { return alignedUp(count, blockBytes / width); }

struct Elements {
    int64_t count, width;
    bool reusesSource = false;
    bool areIntegers = false, hasScalar = false; // only Power asks
};
CATEMU_API Scratch elementwiseScratch(const char* name, const Elements& elements);

// The bytes for each row that a softmax works on at once. Kernels compute tilings too, at compile time.
constexpr int64_t softmaxRowBytes(Softmax::Form form, int64_t columns, int64_t width, int64_t statisticWidth,
                                  bool updates) {
    const int64_t block = blockBytes / statisticWidth;
    switch (form) {
    case Softmax::Form::FlashV3:
        return 4 * (5 * block + 2 * columns + 64);
    case Softmax::Form::FlashV2:
        return 4 * (width == 2 ? 2 * block + columns + 64 : block + 64);
    default:
        return 4 * (form == Softmax::Form::Flash && updates ? 4 * block + 2 * columns : block + columns + 64);
    }
}
constexpr int64_t softmaxGradientRowBytes(int64_t columns, int64_t width, bool onlySums) {
    return 4 * (64 + (width == 2 ? 32 + 3 * columns : (onlySums ? 8 : 16) + columns));
}
// `rowsAtOnce` is the fewest rows that the caller's options let it take.
CATEMU_API Scratch softmaxScratch(Softmax::Form form, int64_t rows, int64_t columns, int64_t width,
                                  int64_t statisticWidth, bool updates, int64_t rowsAtOnce = 1);
CATEMU_API Scratch softmaxGradientScratch(int64_t rows, int64_t columns, int64_t width, bool onlySums);

struct Table {
    int64_t rows, columns, width;
    bool reusesSource = false;
};
// GroupNorm's is that of a Layer with a row for each group.
CATEMU_API Scratch normScratch(Norm::Form form, const Table& table, int64_t weightWidth = 4);
CATEMU_API Scratch batchNormScratch(const Table& table, bool isBasicBlock = false);
CATEMU_API Scratch normGradientScratch(const Table& table);
CATEMU_API Scratch normWeightGradientScratch(const Table& table);
CATEMU_API Scratch welfordUpdateScratch(const Elements& elements);
CATEMU_API Scratch welfordFinalizeScratch(int64_t length);

CATEMU_API Scratch reductionScratch(Fold fold, const Table& table, bool keepsRows);
CATEMU_API Scratch rowSumScratch(Fold fold, int64_t columns, int64_t width, int64_t accumulatorWidth);
CATEMU_API Scratch xorSumScratch(const Elements& elements);
CATEMU_API Scratch cumulativeSumScratch(const Table& table, bool alongRows);

constexpr int64_t sortedRecordBytes = 8;
// `indexWidth` is 0 where there are no indices.
CATEMU_API Scratch sortScratch(const Elements& elements, bool merges, int64_t indexWidth, bool makesIndices);
CATEMU_API Scratch topKScratch(const Table& table, bool isSmall, bool makesIndices, bool descends);
// `sorted` is how many of the results it sorts.
CATEMU_API Scratch radixTopKScratch(const Table& table, bool isSmall, bool makesIndices, bool recodes, int64_t sorted);

CATEMU_API Scratch quantiseScratch(int64_t count);
CATEMU_API Scratch dequantiseScratch(int64_t rows, int64_t columns);
// `table.width` is the result's, and 0 for a source of FP4.
CATEMU_API Scratch antiQuantiseScratch(const Table& table, int64_t scales, bool isTransposed, bool givesHalf);

// `table` is the result's.
CATEMU_API Scratch broadcastScratch(const Table& table, int64_t sourceCount, bool repeatsColumn);
CATEMU_API Scratch padScratch(const Table& table);
CATEMU_API Scratch transposeScratch(int form, int64_t rows, int64_t width);
CATEMU_API Scratch formatScratch(const int64_t (&shape)[5], bool isFractal, bool toPlain);
// `copiedMaskWidth` is 0 unless it must trim a mask that it may not change.
CATEMU_API Scratch selectScratch(int64_t count, int64_t copiedMaskWidth);
CATEMU_API Scratch dropOutScratch(int64_t count);

} // namespace catemu::library

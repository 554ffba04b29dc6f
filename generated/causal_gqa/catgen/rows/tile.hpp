// What one step of a row program works on, and its copies between GM and UB.
#ifndef CATGEN_ROWS_TILE_HPP
#define CATGEN_ROWS_TILE_HPP

#include "catlass/catlass.hpp"

#include "../addresses.hpp"
#include "layout.hpp"

namespace Catgen::Rows {

// A value in UB, whose rows are `pitch` elements apart.
struct Extent {
    uint32_t rows;
    uint32_t columns;
    uint32_t pitch;

    // From its first element to its last, in whole repeats.
    CATLASS_DEVICE uint32_t Count() const { return RoundUp<LANES>((rows - 1) * pitch + columns); }

    CATLASS_DEVICE uint16_t Registers() const { return CeilDiv<LANES>(columns); }

    // With the padding, if that makes whole repeats.
    CATLASS_DEVICE Extent InRepeats() const {
        return {rows, RoundUp<LANES>(columns) <= pitch ? RoundUp<LANES>(columns) : columns, pitch};
    }

    // As one row, if there are no gaps.
    CATLASS_DEVICE Extent Flat() const { return pitch == columns ? Extent{1, rows * pitch, rows * pitch} : *this; }
};

// Element `offset` of an array in GM, whose rows are `pitch` elements apart.
struct InGm {
    GM_ADDR start;
    int64_t offset;
    int64_t pitch;
    bool bypassesL2 = false;

    template <class Element>
    CATLASS_DEVICE AscendC::GlobalTensor<Element> As() const {
        auto tensor = TensorAt<Element>(start, offset);
        if (bypassesL2) {
            tensor.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
        }
        return tensor;
    }
};

// After a matmul, the job's rows of a tile.
struct Product {
    GM_ADDR inGm = nullptr;
    AscendC::LocalTensor<uint8_t> inUb; // if it is not in GM
    uint32_t pitch = 0;
    uint32_t const* windows = nullptr; // the column at which each starts
};

// A part of one batch or group. Columns are counted in those of the narrowest value.
struct Job {
    uint32_t matrix;
    uint32_t row;
    uint32_t rows;
    uint32_t column;
    uint32_t columns;
    Product product = {};
};

// A block of a job's rows, and a chunk of its columns.
struct Tile {
    uint32_t matrix;
    uint32_t row;
    uint32_t rows;
    uint32_t column;
    uint32_t columns;
    uint32_t pitch;

    AscendC::LocalTensor<uint8_t> ub;
    Place const* places;
    Job const* job;
    uint32_t loadStage;
    uint32_t storeStage;
    uint32_t keptChunk;
    uint32_t firstTotal; // 0 where a reduction gives its total, and otherwise the number of the first part
    bool streams = false;

    template <class Element>
    CATLASS_DEVICE AscendC::LocalTensor<Element> Single(uint32_t number, uint32_t copy = 0) const {
        return ub[places[number].offset + copy * places[number].stride].template ReinterpretCast<Element>();
    }

    template <class Element>
    CATLASS_DEVICE AscendC::LocalTensor<Element> Loaded(uint32_t number) const {
        return Single<Element>(number, loadStage);
    }

    template <class Element>
    CATLASS_DEVICE AscendC::LocalTensor<Element> Stored(uint32_t number) const {
        return Single<Element>(number, storeStage);
    }

    template <class Element>
    CATLASS_DEVICE AscendC::LocalTensor<Element> Kept(uint32_t number) const {
        return Single<Element>(number, keptChunk);
    }

    // Where a reduction of this chunk goes.
    CATLASS_DEVICE AscendC::LocalTensor<float> Total(uint32_t number) const {
        return Single<float>(firstTotal + number);
    }

    CATLASS_DEVICE Extent OfMatrix(uint32_t scale) const { return {rows, columns * scale, pitch * scale}; }
    CATLASS_DEVICE Extent OfColumns(uint32_t scale) const { return {1, columns * scale, pitch * scale}; }
    CATLASS_DEVICE Extent OfRows() const { return {1, rows, RoundUp<LANES>(rows)}; }
};

// Rows with no gap between them, on either side, go as one.
template <class Element>
CATLASS_DEVICE AscendC::DataCopyExtParams Bursts(InGm const& gm, Extent const& extent, bool loads) {
    uint32_t bytes = extent.columns * sizeof(Element);
    if (extent.rows == 1 || (gm.pitch == extent.columns && extent.pitch == extent.columns)) {
        return AscendC::DataCopyExtParams(1, extent.rows * bytes, 0, 0, 0);
    }
    uint32_t inGm = (gm.pitch - extent.columns) * sizeof(Element);
    uint32_t inUb = (extent.pitch - extent.columns) * sizeof(Element) / Catlass::BYTE_PER_BLK;
    return AscendC::DataCopyExtParams(extent.rows, bytes, loads ? inGm : inUb, loads ? inUb : inGm, 0);
}

// Whether rows start within blocks, as packed ones can.
template <class Element>
CATLASS_DEVICE bool IsCompact(Extent const& extent) {
    return extent.rows > 1 && extent.pitch * sizeof(Element) % Catlass::BYTE_PER_BLK != 0;
}

template <class Element>
CATLASS_DEVICE void Load(AscendC::LocalTensor<Element> const& ub, InGm const& gm, Extent const& extent) {
    AscendC::DataCopyPadExtParams<Element> unpadded(false, 0, 0, Element{});
#if CATLASS_ARCH == 3510
    if (IsCompact<Element>(extent)) {
        AscendC::DataCopyPad<Element, AscendC::PaddingMode::Compact>(ub, gm.As<Element>(),
                                                                     Bursts<Element>(gm, extent, true), unpadded);
        return;
    }
#endif
    AscendC::DataCopyPad(ub, gm.As<Element>(), Bursts<Element>(gm, extent, true), unpadded);
}

// From `row` on, of an array whose `positions` rows repeat.
template <class Element>
CATLASS_DEVICE void LoadWrapped(AscendC::LocalTensor<Element> const& ub, InGm const& gm, Extent const& extent,
                                uint32_t row, uint32_t positions) {
    for (uint32_t done = 0, from = row % positions; done < extent.rows; done += positions - from, from = 0) {
        Load(ub[done * extent.pitch], {gm.start, gm.offset + from * gm.pitch, gm.pitch},
             {Min(extent.rows - done, positions - from), extent.columns, extent.pitch});
    }
}

template <class Element>
CATLASS_DEVICE void Store(InGm const& gm, AscendC::LocalTensor<Element> const& ub, Extent const& extent) {
#if CATLASS_ARCH == 3510
    if (IsCompact<Element>(extent)) {
        AscendC::DataCopyPad<Element, AscendC::PaddingMode::Compact>(gm.As<Element>(), ub,
                                                                     Bursts<Element>(gm, extent, false));
        return;
    }
#endif
    AscendC::DataCopyPad(gm.As<Element>(), ub, Bursts<Element>(gm, extent, false));
}

} // namespace Catgen::Rows

#endif // CATGEN_ROWS_TILE_HPP

// Which columns of B a tile multiplies by. The tile order walks Width(n) columns, Strip(n) at a time.
#ifndef CATGEN_COLUMNS_HPP
#define CATGEN_COLUMNS_HPP

#include "catlass/catlass.hpp"
#include "tla/tensor.hpp"

namespace Catgen {

// Of one window's strip.
struct Place {
    uint32_t inB;    // the first column to load
    uint32_t inTile; // where that goes
    uint32_t skew;   // how many of the loaded columns come before the strip
    uint32_t width;  // of the strip
};

// Neighbouring columns, as in any matmul.
template <uint32_t TILE_N>
struct PlainColumns {
    static constexpr uint32_t COUNT = 1;

    CATLASS_HOST_DEVICE static uint32_t Width(uint32_t n) { return n; }

    CATLASS_HOST_DEVICE static uint32_t Strip(uint32_t /*n*/) { return TILE_N; }

    // The columns of the accumulator, for a strip that is `width` wide.
    CATLASS_HOST_DEVICE static uint32_t InTile(uint32_t /*n*/, uint32_t width) { return width; }

    CATLASS_DEVICE static Place At(uint32_t /*window*/, uint32_t /*n*/, uint32_t column, uint32_t width) {
        return {column, 0, 0, width};
    }

    // The column of the accumulator at which a window's strip starts.
    CATLASS_DEVICE static uint32_t FirstInTile(uint32_t /*window*/, uint32_t /*n*/, uint32_t /*column*/,
                                               uint32_t /*width*/) {
        return 0;
    }

    // What the main loop gets as B.
    template <class Tensor>
    CATLASS_DEVICE static auto Of(Tensor const& b, uint32_t /*n*/, uint32_t column, uint32_t width, uint32_t kStart,
                                  uint32_t k) {
        return tla::GetTile(b, tla::MakeCoord(kStart, column), tla::MakeShape(k, width));
    }

    // A part of its K.
    template <class Tensor>
    CATLASS_DEVICE static auto Part(Tensor const& b, uint32_t width, uint32_t kStart, uint32_t k) {
        return Of(b, 0, 0, width, kStart, k);
    }
};

// Range INDEX of COUNT equal ranges of B's columns. left(acc) is Window<0, 2>.
template <uint32_t INDEX_, uint32_t COUNT_>
struct Window {
    static constexpr uint32_t INDEX = INDEX_;
    static constexpr uint32_t COUNT = COUNT_;
};

// The same strip of each window, side by side, so that the epilogue finds the partner of a column in the same tile.
// The strips are of n / DIVISOR columns and multiples of GRAIN, and a window that is wider takes that many times more.
// In a tile, each window starts at a multiple of FRACTAL. In B it can start only at a multiple of START.
template <uint32_t TILE_N, uint32_t DIVISOR, uint32_t GRAIN, uint32_t FRACTAL, uint32_t START, class... Windows>
struct SideBySide {
    static constexpr uint32_t COUNT = sizeof...(Windows);

    CATLASS_HOST_DEVICE static uint32_t Width(uint32_t n) { return n / DIVISOR; }

    CATLASS_HOST_DEVICE static uint32_t Strip(uint32_t n) {
        // Only an n that Launch refuses can leave no room, and the refusal must not divide by zero.
        return Max((TILE_N - COUNT * Slack(n)) / SCALES / GRAIN, 1U) * GRAIN;
    }

    CATLASS_HOST_DEVICE static uint32_t InTile(uint32_t n, uint32_t width) {
        return SCALES * RoundUp<FRACTAL>(width) + COUNT * Slack(n);
    }

    template <class Tensor>
    struct StripOf {
        Tensor b;
        uint32_t n;
        uint32_t column;
        uint32_t width;
        uint32_t kStart;
    };

    template <class Tensor>
    CATLASS_DEVICE static StripOf<Tensor> Of(Tensor const& b, uint32_t n, uint32_t column, uint32_t width,
                                             uint32_t kStart, uint32_t /*k*/) {
        return {b, n, column, width, kStart};
    }

    template <class Tensor>
    CATLASS_DEVICE static StripOf<Tensor> Part(StripOf<Tensor> const& strip, uint32_t /*width*/, uint32_t kStart,
                                               uint32_t k) {
        return Of(strip.b, strip.n, strip.column, strip.width, strip.kStart + kStart, k);
    }

    CATLASS_DEVICE static Place At(uint32_t window, uint32_t n, uint32_t column, uint32_t width) {
        constexpr uint32_t indices[] = {Windows::INDEX...};
        constexpr uint32_t scales[] = {DIVISOR / Windows::COUNT...};
        uint32_t inTile = 0;
        for (uint32_t before = 0; before < window; ++before) {
            inTile += scales[before] * RoundUp<FRACTAL>(width) + Slack(n);
        }
        uint32_t first = (indices[window] * Width(n) + column) * scales[window];
        return {first - first % START, inTile, first % START, width * scales[window]};
    }

    CATLASS_DEVICE static uint32_t FirstInTile(uint32_t window, uint32_t n, uint32_t column, uint32_t width) {
        Place place = At(window, n, column, width);
        return place.inTile + place.skew;
    }

private:
    static constexpr uint32_t SCALES = (... + (DIVISOR / Windows::COUNT));

    // A window that B cannot start at is loaded from further left, and so needs more room.
    CATLASS_HOST_DEVICE static uint32_t Slack(uint32_t n) {
        return (... && (n / Windows::COUNT * Windows::INDEX % START == 0)) ? 0 : FRACTAL;
    }
};

} // namespace Catgen

#endif // CATGEN_COLUMNS_HPP

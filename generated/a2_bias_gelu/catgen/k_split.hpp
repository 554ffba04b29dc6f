// How K is shared out. The first `wholeTiles` tiles each go to one core. The rest are cut into parts along K, and each
// part leaves its sum in a slot of the workspace. The slots of one tile are neighbours, in the order of K.
#ifndef CATGEN_K_SPLIT_HPP
#define CATGEN_K_SPLIT_HPP

#include "catlass/catlass.hpp"

namespace Catgen {

struct Part {
    uint32_t splitTile; // counted from the first tile that is cut
    uint32_t firstChunk;
    uint32_t endChunk;
    uint32_t slot;
};

struct Slots {
    uint32_t first;
    uint32_t count;
};

struct WholeK {
    static constexpr bool SPLITS = false;
    static constexpr bool CUTS = false; // see TailCut

    static uint64_t MostSlots(uint64_t /*tiles*/, uint32_t /*chunks*/, uint32_t /*cores*/) { return 0; }

    CATLASS_DEVICE WholeK(uint32_t tiles, uint32_t /*chunks*/, uint32_t /*cores*/) : wholeTiles(tiles) {}

    uint32_t wholeTiles;
};

// Cuts tiles into equal parts: PARTS of them, or for 0 as many as there are cores to take one each.
template <uint32_t PARTS, bool LAST_WAVE_ONLY>
class EqualParts {
public:
    static constexpr bool SPLITS = true;
    static constexpr bool CUTS = false;

    static uint64_t MostSlots(uint64_t tiles, uint32_t chunks, uint32_t cores) {
        return PARTS == 0 ? cores : tiles * Min(PARTS, chunks);
    }

    CATLASS_DEVICE EqualParts(uint32_t tiles, uint32_t chunks, uint32_t cores) : chunks(chunks), cores(cores) {
        splitTiles = LAST_WAVE_ONLY ? tiles % cores : tiles;
        parts = Min(PARTS != 0 || splitTiles == 0 ? PARTS : cores / splitTiles, chunks);
        if (parts < 2) {
            splitTiles = 0;
        }
        wholeTiles = tiles - splitTiles;
    }

    CATLASS_DEVICE uint32_t PartsOf(uint32_t core) const { return (splitTiles * parts + cores - 1 - core) / cores; }

    CATLASS_DEVICE Part PartAt(uint32_t core, uint32_t turn) const {
        uint32_t slot = core + turn * cores;
        uint32_t part = slot % parts;
        return {slot / parts, FirstChunk(part), FirstChunk(part + 1), slot};
    }

    CATLASS_DEVICE Slots SlotsOf(uint32_t splitTile) const { return {splitTile * parts, parts}; }

    uint32_t wholeTiles;
    uint32_t splitTiles;

private:
    CATLASS_DEVICE uint32_t FirstChunk(uint64_t part) const { return part * chunks / parts; }

    uint32_t chunks;
    uint32_t cores;
    uint32_t parts;
};

template <uint32_t PARTS = 0>
using SplitK = EqualParts<PARTS, false>;

using TailSplit = EqualParts<0, true>;

// Lays the chunks of the last wave's tiles end to end, and gives each core an equal stretch, whatever tiles it crosses.
class StreamK {
public:
    static constexpr bool SPLITS = true;
    static constexpr bool CUTS = false;

    static uint64_t MostSlots(uint64_t tiles, uint32_t /*chunks*/, uint32_t cores) {
        return cores + Min(tiles, uint64_t{cores}) - 1;
    }

    CATLASS_DEVICE StreamK(uint32_t tiles, uint32_t chunks, uint32_t cores) : chunks(chunks) {
        splitTiles = chunks > 1 ? tiles % cores : 0;
        wholeTiles = tiles - splitTiles;
        length = uint64_t{splitTiles} * chunks;
        workers = static_cast<uint32_t>(Min(length, uint64_t{cores}));
    }

    CATLASS_DEVICE uint32_t PartsOf(uint32_t core) const {
        return core < workers ? (Start(core + 1) - 1) / chunks - Start(core) / chunks + 1 : 0;
    }

    CATLASS_DEVICE Part PartAt(uint32_t core, uint32_t turn) const {
        uint32_t tile = Start(core) / chunks + turn;
        uint32_t tileStart = tile * chunks;
        // From one part to the next, the core or the tile rises, so their sum is a slot of the part's own.
        return {tile, Max(Start(core), tileStart) - tileStart, Min(Start(core + 1) - tileStart, chunks), core + tile};
    }

    CATLASS_DEVICE Slots SlotsOf(uint32_t splitTile) const {
        uint32_t firstCore = Owner(splitTile * chunks);
        return {firstCore + splitTile, Owner((splitTile + 1) * chunks - 1) - firstCore + 1};
    }

    uint32_t wholeTiles;
    uint32_t splitTiles;

private:
    CATLASS_DEVICE uint32_t Start(uint32_t core) const { return core * length / workers; }

    CATLASS_DEVICE uint32_t Owner(uint64_t chunk) const { return ((chunk + 1) * workers - 1) / length; }

    uint32_t chunks;
    uint32_t workers;
    uint64_t length;
};

} // namespace Catgen

#endif // CATGEN_K_SPLIT_HPP

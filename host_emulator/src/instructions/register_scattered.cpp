// AscendC::Reg's loads and stores that are unaligned, strided or indexed.
#include "instructions/register_lanes.h"
#include "instructions/vector_function.h"

namespace catemu {

namespace {

constexpr int blockBytes = VectorFunction::blockBytes;

uint8_t* blockOf(const void* pointer) {
    return reinterpret_cast<uint8_t*>(reinterpret_cast<uintptr_t>(pointer) & -blockBytes);
}

Predicate upTo(int bytes) {
    Predicate mask{{}, {}};
    wordsOf(mask.on) = firstBits(bytes);
    return mask;
}

// The usual gather, into a register of zeros. It often spreads a few values over many lanes.
void gatherWords(Register& to, const uint32_t* base, const uint32_t* indices) {
    VectorFunction& function = VectorFunction::current();
    uint64_t marks = 0;
    for (int lane = 0; lane < registerBytes / 4 && function.ub && !settings.skipsData; ++lane) {
        if (lane == 0 || indices[lane] != indices[lane - 1]) {
            const int64_t offset = function.locate("a register load", base + indices[lane], 4, 4);
            function.noteLoad(offset, 4, to);
            marks = function.ub->undefined.get(offset, 4) | (0xf << function.firstOutside(offset, 4) & 0xf);
        } else {
            function.noteRepeatedLoad(4);
        }
        reinterpret_cast<uint32_t*>(to.bytes)[lane] = base[indices[lane]];
        if (marks) {
            to.undefined.words[lane / 16] |= marks << lane % 16 * 4;
        }
    }
}

} // namespace

void loadBytes(Register& to, int at, const void* from, int bytes, int alignment) {
    VectorFunction& function = VectorFunction::current();
    if (function.ub) {
        const int64_t offset = function.locate("a register load", from, bytes, alignment);
        if (bytes == registerBytes) {
            function.noteWholeLoad(offset, bytes, to);
        } else {
            function.noteLoad(offset, bytes, to);
        }
        std::memcpy(to.bytes + at, from, bytes);
        for (int byte = at, count = 0; byte < at + bytes; byte += count) {
            count = std::min(at + bytes - byte, 64 - byte % 64);
            uint64_t& word = to.undefined.words[byte / 64];
            word = (word & ~(lowBits(count) << byte % 64)) | function.ub->undefined.get(offset + byte - at, count)
                                                                 << byte % 64;
        }
        if (const int inside = function.firstOutside(offset, bytes); inside < bytes) {
            wordsOf(to.undefined) |= firstBits(at + bytes) & ~firstBits(at + inside);
        }
    }
}

void storeBytes(void* to, const Register& from, int at, int bytes, int alignment) {
    VectorFunction& function = VectorFunction::current();
    if (at + bytes > registerBytes || bytes < 0) {
        brokenRule("a store moves at most one register");
    }
    if (function.ub && bytes > 0) {
        const int64_t offset = function.locate("a register store", to, bytes, alignment);
        function.use(from.loads, upTo(at + bytes), 1);
        function.noteStore(offset, bytes, from);
        std::memcpy(to, from.bytes + at, bytes);
        for (int byte = at, count = 0; byte < at + bytes; byte += count) {
            count = std::min(at + bytes - byte, 64 - byte % 64);
            function.ub->undefined.put(offset + byte - at, count, from.undefined.words[byte / 64] >> byte % 64);
        }
    }
}

void moveBlocks(bool loads, Register& reg, void* memory, int width, uint32_t stride, const Predicate& mask) {
    VectorFunction& function = VectorFunction::current();
    if (loads) {
        reg = {{}, {}};
    } else if (function.ub && isFull(mask, width) && isZero(wordsOf(reg.undefined))) { // most stores are
        function.use(reg.loads);
        for (int at = 0; at < registerBytes; at += blockBytes) {
            uint8_t* block = static_cast<uint8_t*>(memory) + int64_t{at} * stride;
            const int64_t offset = function.locate("a register store", block, blockBytes, blockBytes);
            function.noteStore(offset, blockBytes, reg);
            std::memcpy(block, reg.bytes + at, blockBytes);
            function.ub->undefined.defineBlocks(offset, blockBytes);
        }
        return;
    }
    for (int at = 0; at < registerBytes; at += blockBytes) {
        uint8_t* block = static_cast<uint8_t*>(memory) + int64_t{at} * stride;
        const uint32_t active = mask.on.words[at / 64] >> at % 64 & laneStarts(width);
        if (loads && active) {
            loadBytes(reg, at, block, blockBytes, blockBytes);
        } else if (active == uint32_t(laneStarts(width))) {
            storeBytes(block, reg, at, blockBytes, blockBytes);
        } else {
            for (uint32_t rest = active; rest; rest &= rest - 1) {
                storeBytes(block + __builtin_ctz(rest), reg, at + __builtin_ctz(rest), width, width);
            }
        }
    }
}

void moveIndexedLanes(bool loads, Register& reg, int laneWidth, void* base, int width, const Register& indices,
                      int indexWidth, const Predicate& mask) {
    VectorFunction::current().use(indices.loads, mask, laneWidth);
    const Register named = indices; // a gather may replace them
    if (loads) {
        reg = {{}, {}};
    }
    if (loads && width == 4 && laneWidth == 4 && indexWidth == 4 && isFull(mask, 4) &&
        isZero(wordsOf(named.undefined))) {
        return gatherWords(reg, static_cast<const uint32_t*>(base), reinterpret_cast<const uint32_t*>(named.bytes));
    }
    for (int lane = 0; lane < registerBytes / laneWidth && !settings.skipsData; ++lane) {
        if (!bitAt(mask.on, lane * laneWidth)) {
            continue;
        }
        uint8_t* element = static_cast<uint8_t*>(base) + laneOf(named, lane, indexWidth) * width;
        if (laneIsUndefined(named, lane, indexWidth)) {
            loads ? putLane(reg, lane, laneWidth, 0, true)
                  : Core::current().stop("uninitialized", "an index of Scatter is undefined");
        } else if (loads) {
            loadBytes(reg, lane * laneWidth, element, width, width);
        } else {
            storeBytes(element, reg, lane * laneWidth, width, width);
        }
    }
}

void gatherRegisterBlocks(Register& to, const void* base, const Register& offsets, const Predicate& mask) {
    VectorFunction::current().use(offsets.loads);
    const Register named = offsets;
    to = {{}, {}};
    for (int block = 0; block < registerBytes / blockBytes && !settings.skipsData; ++block) {
        if (bitAt(mask.on, 4 * block)) {
            loadBytes(to, block * blockBytes, static_cast<const uint8_t*>(base) + laneOf(named, block, 4), blockBytes,
                      blockBytes);
        }
    }
}

void prepareUnalignedLoad(Straddle& straddle, const void* from) { straddle.block = blockOf(from); }

void loadUnaligned(Register& to, Straddle& straddle, const void* from, int64_t advance) {
    if (from != blockOf(from) && straddle.block != blockOf(from)) {
        brokenRule("LoadUnAlign starts where LoadUnAlignPre did, or where the last LoadUnAlign ended");
    }
    loadBytes(to, 0, from, registerBytes, 1);
    straddle.block = blockOf(static_cast<const uint8_t*>(from) + advance);
}

// What does not reach the end of a block is held back until a later store does, or until the Post call.
void storeUnaligned(void* to, const Register& from, Straddle& straddle, int64_t bytes) {
    VectorFunction::current().use(from.loads, upTo(bytes), 1);
    auto* start = static_cast<uint8_t*>(to);
    uint8_t* lastBlock = blockOf(start + bytes);
    if (straddle.block + straddle.end != start) {
        straddle.block = blockOf(start);
        straddle.first = straddle.end = start - straddle.block;
    }
    const int whole = std::max<int64_t>(lastBlock - start, 0);
    if (whole > 0) {
        finishUnalignedStore(straddle);
        storeBytes(start, from, 0, whole, 1);
        straddle.block = lastBlock;
        straddle.first = straddle.end = 0;
    }
    for (int byte = whole; byte < std::min<int64_t>(bytes, registerBytes); ++byte) {
        copyLane(straddle.held, straddle.end++, from, byte, 1);
    }
}

void finishUnalignedStore(Straddle& straddle) {
    storeBytes(straddle.block + straddle.first, straddle.held, straddle.first, straddle.end - straddle.first, 1);
    straddle.first = straddle.end;
}

} // namespace catemu

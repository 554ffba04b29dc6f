// AscendC::Reg's loads and stores.
#include "instructions/arithmetic.h"
#include "instructions/register_lanes.h"
#include "instructions/vector_function.h"

namespace catemu {

namespace {

using Kind = Distribution::Kind;

int loadedBytes(Distribution how) {
    return how.kind == Kind::Broadcast ? how.width
           : how.kind == Kind::Skip    ? registerBytes * how.spread
                                       : registerBytes >> __builtin_ctz(how.spread);
}

// Which of the loaded bytes a byte of the register gets, or -1 for a zero.
int sourceOf(Distribution how, int byte) {
    const int element = byte / how.width, within = byte % how.width;
    switch (how.kind) {
    case Kind::Broadcast:
        return within;
    case Kind::Skip:
        return element * how.spread * how.width + within;
    default:
        return how.kind == Kind::Plain && element % how.spread ? -1 : element / how.spread * how.width + within;
    }
}

// Apart from the usual load, so that that one has few registers to save.
__attribute__((noinline)) void loadDistributed(VectorFunction& function, Register& to, const void* from,
                                               Distribution how) {
    const int bytes = loadedBytes(how);
    const int64_t offset = function.locate("LoadAlign", from, bytes, std::min(bytes, VectorFunction::blockBytes));
    if (how.kind == Kind::Broadcast) {
        function.noteLoad(offset, bytes, to);
        to.loads = 0;
    } else {
        function.noteWholeLoad(offset, bytes, to);
    }
    if (settings.skipsData) {
        return;
    }
    const auto* source = static_cast<const uint8_t*>(from);
    const Marks& marks = function.ub->undefined;
    const int inside = function.firstOutside(offset, bytes);
    // As each row's own value is.
    if (how.kind == Kind::Broadcast && how.width == 4 && inside == 4 && !marks.get(offset, 4)) {
        std::fill_n(reinterpret_cast<uint32_t*>(to.bytes), 64, *static_cast<const uint32_t*>(from));
        to.undefined = {};
        return;
    }
    if (how.kind == Kind::Plain) {
        unpackLanes(to.bytes, source, how.width, how.width * how.spread, 0);
    } else if (how.kind == Kind::Broadcast && how.width < VectorFunction::blockBytes) {
        uint64_t bits = 0;
        std::memcpy(&bits, source, how.width);
        fill(how.width == 1   ? Type::U8
             : how.width == 2 ? Type::U16
                              : Type::U32,
             to.bytes, bits, registerBytes / how.width);
    } else {
        for (int byte = 0; byte < registerBytes; ++byte) {
            to.bytes[byte] = source[sourceOf(how, byte)];
        }
    }

    const bool isPlain = how.kind == Kind::Plain;
    const Words loaded = isPlain ? *static_cast<const Words*>(marks.from(offset)) & firstBits(bytes) : Words{};
    to.undefined = {};
    if (inside < bytes || (isPlain ? !isZero(loaded) : marks.any({offset, bytes}))) {
        for (int byte = 0; byte < registerBytes; ++byte) {
            const int origin = sourceOf(how, byte);
            putBit(to.undefined, byte, origin >= inside || (origin >= 0 && marks.get(offset + origin, 1)));
        }
    }
}

} // namespace

__attribute__((flatten)) void loadRegister(Register& to, const void* from, Distribution how) {
    VectorFunction& function = VectorFunction::current();
    if (!function.ub) {
        return;
    }
    if (how.kind != Kind::Plain || how.spread != 1) {
        return loadDistributed(function, to, from, how);
    }
    const int64_t offset = function.locate("LoadAlign", from, registerBytes, VectorFunction::blockBytes);
    function.noteWholeLoad(offset, registerBytes, to);
    if (!settings.skipsData) {
        std::memcpy(to.bytes, from, registerBytes);
        wordsOf(to.undefined) = *static_cast<const Words*>(function.ub->undefined.from(offset));
        if (const int inside = function.firstOutside(offset, registerBytes); inside < registerBytes) {
            wordsOf(to.undefined) |= ~firstBits(inside);
        }
    }
}

void storeRegister(void* to, const Register& from, Distribution how, const Predicate& mask) {
    VectorFunction& function = VectorFunction::current();
    if (!function.ub) {
        return;
    }
    const bool firstOnly = how.kind == Kind::FirstElement;
    const int width = how.width, laneWidth = width * how.spread;
    const int lanes = firstOnly ? 1 : registerBytes >> __builtin_ctz(laneWidth);
    if (!firstOnly && isFull(mask, laneWidth) && isZero(wordsOf(from.undefined))) { // most are
        function.use(from.loads);
        const int64_t start = function.locate("StoreAlign", to, lanes * width, VectorFunction::blockBytes);
        function.noteStore(start, lanes * width, from);
        packLanes(to, from.bytes, width, laneWidth, 0);
        function.ub->undefined.defineBlocks(start, lanes * width);
        return;
    }
    if (firstOnly && !from.loads) {
        const int64_t start = function.locate("StoreAlign", to, width, width);
        function.noteStore(start, width, from);
        std::copy_n(from.bytes, width, static_cast<uint8_t*>(to));
        function.ub->undefined.put(start, width, from.undefined.words[0]);
        return;
    }
    function.use(from.loads, firstOnly ? Predicate{{{1}}, {}} : mask, laneWidth);
    alignas(32) uint8_t packed[registerBytes];
    packLanes(packed, from.bytes, width, laneWidth, 0);

    ByteBits undefined{};
    uint64_t anyUndefined = 0, everyLane = laneStarts(laneWidth);
    for (int word = 0; word < registerWords; ++word) {
        const uint64_t doubt = firstOnly ? 0 : activeLanes(mask.undefined.words[word], laneWidth);
        anyUndefined |= undefined.words[word] = from.undefined.words[word] | doubt;
        everyLane &= mask.on.words[word];
    }
    const bool everything = firstOnly || everyLane == laneStarts(laneWidth);
    // A lane of an undefined mask may have been written, with anything.
    const auto isActive = [&](int lane) {
        return bitAt(mask.on, lane * laneWidth) || bitAt(mask.undefined, lane * laneWidth);
    };

    const int64_t start = function.locate("StoreAlign", to, 0, firstOnly ? width : VectorFunction::blockBytes);
    for (int first = 0, end = everything ? lanes : 0; first < lanes; first = ++end) {
        while (end < lanes && isActive(end)) {
            ++end;
        }
        if (const Box run{start + first * width, (end - first) * width}; !run.empty()) {
            function.locate("StoreAlign", function.ub->data + run.offset, run.bytes, 1);
            function.noteStore(run.offset, run.bytes, from);
            std::memcpy(function.ub->data + run.offset, packed + first * width, run.bytes);
            function.ub->undefined.assign(run, false);
        }
        for (int lane = first; anyUndefined && lane < end; ++lane) {
            const int byte = lane * laneWidth;
            function.ub->undefined.put(start + lane * width, width, undefined.words[byte / 64] >> byte % 64);
        }
    }
}

} // namespace catemu

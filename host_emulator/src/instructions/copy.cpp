// DataCopy and DataCopyPad.
#include <cstring>

#include "instructions/arithmetic.h"
#include "instructions/transfer.h"
#include "machine/launch.h"
#include "matmul/service.h"

namespace catemu {

namespace {

constexpr int64_t block = 32;

struct Path {
    Space from, to;
    CoreKind core;
    Pipe pipe;
};

// The pipe that runs this copy, or nothing if it is the other core type's.
std::optional<Pipe> choosePipe(Core& core, const char* name, Space from, Space to) {
    constexpr Path paths[] = {
        {Space::GM, Space::UB, CoreKind::Vector, Pipe::MTE2},   {Space::UB, Space::GM, CoreKind::Vector, Pipe::MTE3},
        {Space::UB, Space::UB, CoreKind::Vector, Pipe::V},      {Space::GM, Space::L1, CoreKind::Cube, Pipe::MTE2},
        {Space::L1, Space::GM, CoreKind::Cube, Pipe::MTE3},     {Space::L1, Space::Bias, CoreKind::Cube, Pipe::MTE1},
        {Space::UB, Space::L1, CoreKind::Vector, Pipe::MTE3},   {Space::L1, Space::UB, CoreKind::Cube, Pipe::MTE1},
        {Space::L1, Space::Fixpipe, CoreKind::Cube, Pipe::FIX},
    };
    if (from == Space::None || to == Space::None) {
        return Pipe::S; // locating the tensor reports it
    }
    for (const Path& path : paths) {
        if (path.from == from && path.to == to) {
            Instruction(name, path.pipe)
                .require(chipHas(Feature::PathFromL1ToGm) || from != Space::L1 || to != Space::GM,
                         "the 3510 has no path from L1 to GM");
            return core.executes(path.core, name) ? std::optional(path.pipe) : std::nullopt;
        }
    }
    unsupported(format("%s from %s to %s", name, nameOf(from), nameOf(to)).c_str());
}

int64_t alignmentOf(const Address& address, int elementBytes) {
    const Space space = address.space;
    return space == Space::GM        ? elementBytes
           : space == Space::Bias    ? 2 * block
           : space == Space::Fixpipe ? 4 * block
                                     : block;
}

int64_t lengthUnit(Space to) {
    return to == Space::Fixpipe                                      ? 4 * block
           : to == Space::Bias && !chipHas(Feature::ShortBiasBursts) ? 2 * block
                                                                     : block;
}

// Any copy may turn out to set a flag in GM, or to poll one.
template <class Effect>
void issueCopy(Core& core, Instruction& copy, const Place& to, const Box& toBox, const Place& from, const Box& fromBox,
               Effect effect) {
    CopiedFlags& flags = core.launch.copiedFlags;
    const Pipe pipe = copy.pipe;
    if (CopiedFlags::mayBeSet(to, toBox)) {
        copy.setsFlag = true;
        core.issue(copy, [=, &core, &flags, isAtomic = core.modes.atomic != Atomic::None] {
            if (isAtomic) {
                core.launch.awaitTurn(core); // and not while it keeps others from the flags
            }
            flags.set(core, pipe, to, toBox.bytes, effect);
        });
    } else if (to.space() == Space::UB && CopiedFlags::mayBePolled(from, fromBox)) {
        copy.pollsFlag = true;
        const bool isAgain = flags.isPolledAgain(core, from, true);
        core.issue(copy, [=, &core, &flags] {
            flags.read(core, pipe, from, fromBox.bytes, isAgain, to.at(toBox.offset), effect);
        });
    } else {
        core.issue(copy, std::move(effect));
    }
}

// The API pages call such a copy a no-op, but the device's checks of addresses have stopped kernels for it.
void checkEmptyCopy(Core& core, const Instruction& copy, const Place& place) {
    if (place.space() == Space::GM && (place.offset < 0 || place.offset >= place.memory->size)) {
        core.warn("out_of_bounds",
                  format("%s moves nothing, but its %s is at byte %ld of %s", copy.name, place.role, place.offset,
                         place.memory->name.c_str()),
                  "skip a copy that is empty");
    }
}

void issueTransfer(Core& core, Instruction& copy, const Place& to, const Box& toBox, const Place& from,
                   const Box& fromBox) {
    const StoreMode mode = StoreMode::of(core, to);
    if (toBox.empty()) {
        checkEmptyCopy(core, copy, from.space() == Space::GM ? from : to);
    }
    copy.access(from, fromBox, Use::Read);
    copy.access(to, toBox, mode.use());
    if (!toBox.empty()) {
        issueCopy(core, copy, to, toBox, from, fromBox, [=] { transfer(to, toBox, from, fromBox, mode); });
    }
}

// The bias table holds 32-bit values, so a 16-bit bias widens on the way.
void copyBias(Core& core, Instruction& copy, const BlockCopy& p, const Place& to, const Place& from) {
    const int64_t unit = lengthUnit(Space::Bias), count = copy.ranged("blockCount", p.count, 0, most12Bits);
    const int64_t length = copy.ranged("blockLen", p.length, 0, most16Bits) * unit;
    const int64_t growth = widthOf(p.toType) / widthOf(p.fromType);
    copy.require(length * growth % (2 * block) == 0, "blockLen must be even for a 32-bit bias");
    const Box source{0, length, count, length + gap(copy, "srcStride", p.fromGap, count, most16Bits) * block};
    const Box target{0, length * growth, count,
                     length * growth + gap(copy, "dstStride", p.toGap, count, most16Bits) * unit};
    if (growth == 1) {
        issueTransfer(core, copy, to, target, from, source);
        return;
    }
    copy.access(from, source, Use::Read);
    copy.access(to, target, Use::Write);
    core.issue(copy, [=, type = p.fromType] {
        for (int64_t row = 0; row < count; ++row) {
            convert(Type::F32, to.at(target.row(row)), type, from.at(source.row(row)), length / 2, Rounding::None);
            for (int64_t done = 0; done < length; done += block) {
                const uint64_t lanes = from.memory->undefined.lanes(from.offset + source.row(row) + done, 16, 2);
                to.memory->undefined.putLanes(to.offset + target.row(row) + 2 * done, 16, 4, lanes);
            }
        }
    });
}

// Fills `bytes` after each row's start with a repeating element, or leaves them undefined.
void pad(const Place& to, const Box& box, const void* element, int elementBytes) {
    for (int64_t row = 0; row < box.rows; ++row) {
        for (int64_t byte = box.row(row); byte < box.row(row) + box.bytes; ++byte) {
            *to.at(byte) = element ? static_cast<const uint8_t*>(element)[byte % elementBytes] : poisonAt(byte);
        }
    }
    to.memory->undefined.assign(box.shifted(to.offset), !element);
}

// Repeats a copy between GM and UB as SetLoopModePara has asked.
template <class Copy>
void inLoops(Copy copy, void (*once)(const Copy&)) {
    const bool loads = copy.from.space == Space::GM && copy.to.space == Space::UB;
    if (!loads && (copy.from.space != Space::UB || copy.to.space != Space::GM)) {
        once(copy);
        return;
    }
    const auto& [inner, outer] = modes().copyLoops[loads];
    const int64_t from = copy.from.offset, to = copy.to.offset;
    for (int64_t index = 0; index < inner.size * outer.size; ++index) {
        copy.from.offset = from + index % inner.size * inner.fromStride + index / inner.size * outer.fromStride;
        copy.to.offset = to + index % inner.size * inner.toStride + index / inner.size * outer.toStride;
        once(copy);
    }
}

void copyBlocksOnce(const BlockCopy& p) {
    Core& core = Core::current();
    const auto pipe = choosePipe(core, "DataCopy", p.from.space, p.to.space);
    if (!pipe) {
        return;
    }
    Instruction copy("DataCopy", *pipe);
    const Place from = copy.locate(p.from, "source", alignmentOf(p.from, p.elementBytes));
    const Place to =
        onOwningCore(copy, copy.locate(p.to, "destination", alignmentOf(p.to, p.elementBytes)), p.subBlock);
    if (to.space() == Space::Bias) {
        copyBias(core, copy, p, to, from);
        return;
    }
    copy.require(p.toType == p.fromType, "the source and the destination must have one type");
    const int64_t count = copy.ranged("blockCount", p.count, 0, most12Bits);
    const int64_t unit = lengthUnit(to.space()), length = copy.ranged("blockLen", p.length, 0, most16Bits) * unit;
    const int64_t skipped = to.space() == Space::Fixpipe ? 0 : length; // there, gaps run from start to start
    const Box source{0, length, count, skipped + gap(copy, "srcStride", p.fromGap, count, most16Bits) * block};
    const Box target{0, length, count, skipped + gap(copy, "dstStride", p.toGap, count, most16Bits) * unit};
    issueTransfer(core, copy, to, target, from, source);
}

} // namespace

void copyBlocks(const BlockCopy& p) {
    matmul::copiesThroughCube(p.to, p.from) ? matmul::copyThroughCube(p, copyBlocks) : inLoops(p, copyBlocksOnce);
}

void copyElements(const Address& to, const Address& from, Type type, int elementBytes, int64_t count) {
    const int64_t bytes = count * elementBytes, unit = lengthUnit(to.space);
    Core& core = Core::current();
    if (bytes % unit != 0 && choosePipe(core, "DataCopy", from.space, to.space)) {
        core.warn("parameter", format("DataCopy of %ld bytes silently moves only %ld", bytes, bytes / unit * unit),
                  "use DataCopyPad for a length that is not a multiple of 32 bytes");
    }
    copyBlocks({to, from, type, type, elementBytes, exactly(1), exactly(bytes / unit), exactly(0), exactly(0)});
}

static void copyPaddedOnce(const PaddedCopy& p) {
    Core& core = Core::current();
    const auto pipe = choosePipe(core, "DataCopyPad", p.from.space, p.to.space);
    if (!pipe) {
        return;
    }
    Instruction copy("DataCopyPad", *pipe);
    const bool loads = p.from.space == Space::GM;
    copy.require(loads || p.to.space == Space::GM, "one side must be in GM");
    const Place from = copy.locate(p.from, "source", loads ? 1 : block);
    const Place to = copy.locate(p.to, "destination", loads ? block : 1);
    const int64_t count = copy.ranged("blockCount", p.count, 0, most12Bits);
    const int64_t length = copy.ranged("blockLen", p.length, 0, (1 << 21) - 1);
    copy.require(chipHas(Feature::CompactPadding) || !p.compact, "PaddingMode::Compact needs the 3510");
    const int64_t left = p.compact ? 0 : p.leftPad * p.elementBytes,
                  right = p.compact ? 0 : p.rightPad * p.elementBytes;
    copy.require(length % p.elementBytes == 0, "blockLen counts bytes, and must be whole elements");
    copy.require(left <= block && right <= block, "each padding is at most 32 bytes");
    const int64_t filled = p.compact ? length : roundUp(left + length + right, block);
    const int64_t globalGap = gap(copy, loads ? "srcStride" : "dstStride", loads ? p.fromGap : p.toGap, count,
                                  chipHas(Feature::WideCopyFields) ? lowBits(40) : most32Bits,
                                  chipHas(Feature::WideCopyFields) && loads ? -length : 0);
    const int64_t localGap = gap(copy, loads ? "dstStride" : "srcStride", loads ? p.toGap : p.fromGap, count,
                                 chipHas(Feature::WideCopyFields) ? most16Bits : most32Bits);
    const Box global{0, length, count, length + globalGap},
        local{left, length, count, filled + !p.compact * localGap * block};
    const Box tail{count * length, p.compact ? roundUp(count * length, block) - count * length : 0};
    if (!loads || (filled == length && tail.empty()) || global.empty()) {
        issueTransfer(core, copy, to, loads ? local : global, from, loads ? global : local);
        return;
    }
    copy.access(from, global, Use::Read);
    copy.access(to, {0, filled, count, local.stride}, Use::Write);
    copy.access(to, tail, Use::Write);
    // With no padding asked for, the 2201 fills the last block from the burst. No kernel should rely on that.
    const bool pads = p.hasPadValue ? chipHas(Feature::CompactPadding) || left + right > 0
                                    : core.modes.hasPadValue && left + right > 0;
    issueCopy(core, copy, to, local, from, global, [=, value = p.hasPadValue ? p.padValue : core.modes.padValue] {
        transfer(to, local, from, global);
        const void* filler = pads ? &value : nullptr;
        pad(to, tail, filler, p.elementBytes);
        pad(to, {0, left, count, local.stride}, filler, p.elementBytes);
        pad(to, {left + length, filled - left - length, count, local.stride}, filler, p.elementBytes);
    });
}

void copyPadded(const PaddedCopy& p) { inLoops(p, copyPaddedOnce); }

} // namespace catemu

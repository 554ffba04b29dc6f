// Hands out parts of the on-chip memories: to TPipe, to its pools, and to arrays that a kernel declares.
#include "catemu/static_buffers.h"
#include "machine/launch.h"

namespace catemu {

int64_t Buffers::reservedBytes(Space space) {
    int64_t bytes = 0;
    for (const Reservation& reservation : reservations[space]) {
        bytes += reservation.bytes;
    }
    return bytes;
}

Address reserveBuffer(Space space, int64_t bytes) {
    Core& core = Core::current();
    auto& reservations = core.buffers.reservations[space];
    const int64_t begin = core.buffers.reservedBytes(space), size = roundUp(bytes, 32), capacity = capacityOf(space);
    // CATLASS declares more Fixpipe buffer than there is, and uses little of it: there, only accesses are checked.
    if (begin + size > capacity && space != Space::Fixpipe) {
        std::vector<Site> others;
        std::string sum;
        for (const auto& reservation : reservations) {
            others.push_back({reservation.site, format("%ld bytes", reservation.bytes)});
            sum += format("%ld + ", reservation.bytes);
        }
        core.stop("capacity",
                  format("buffers of %s%ld bytes need %ld bytes of %s, which has %ld", sum.c_str(), size, begin + size,
                         nameOf(space), capacity),
                  format("free %ld bytes", begin + size - capacity), others);
    }
    reservations.push_back({size, core.stackHere()});
    return bufferAt(space, begin, size);
}

Address staticBuffer(Space space, int64_t bytes, const void* declaration) {
    Buffers& buffers = Core::current().buffers;
    const auto [found, isNew] = buffers.statics.try_emplace(declaration);
    if (isNew) {
        const bool holdsFractals = space == Space::L0A || space == Space::L0B || space == Space::L0C;
        found->second = reserveBuffer(space, roundUp(bytes, space == Space::L0C ? 1024 : holdsFractals ? 512 : 32));
        buffers.lasting[space] = buffers.reservations[space].size();
    }
    if (bytes == 0) {
        found->second.end = capacityOf(space);
    }
    return found->second;
}

Address reserveTopOfL1(int64_t bytes) {
    Core& core = Core::current();
    const int64_t parts = std::max(core.launch.type.vectors, 1);
    const int64_t top = capacityOf(Space::L1) - (core.buffers.topOfL1 += parts * bytes);
    if (top < 0) {
        core.stop("capacity", format("the TSCM buffers of a block need %ld bytes, more than L1", core.buffers.topOfL1));
    }
    const int64_t begin = top + (parts - 1 - core.info.subBlockIndex) * bytes;
    return bufferAt(Space::L1, begin, bytes);
}

Address takeBuffer(Address& remaining, int64_t bytes) {
    const int64_t size = roundUp(bytes, 32), begin = remaining.offset;
    if (begin + size > remaining.end) {
        Core::current().stop("capacity",
                             format("a buffer of %ld bytes is asked of %s, where %ld of %ld are left", size,
                                    nameOf(remaining.space), remaining.end - begin, remaining.end - remaining.begin));
    }
    remaining.offset += size;
    return bufferAt(remaining.space, begin, size);
}

} // namespace catemu

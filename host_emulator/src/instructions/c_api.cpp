// The C API's pointers, and its copies by strides.
#include "catemu/c_api.h"

#include "machine/core.h"

namespace catemu {

Address addressAt(Space space, uint64_t pointer) {
    Core& core = Core::current();
    const int64_t capacity = capacityOf(space);
    Address address{space, -1, 0, nullptr, int64_t(pointer), 0, capacity};
    for (const Space holder : {Space::UB, space}) { // asc_get_phy_buf_addr gives a vector core pointers into UB
        const Memory* memory = core.memoryIfUsed(holder);
        if (memory && pointer - uint64_t(memory->data) <= uint64_t(memory->size)) {
            address.offset = pointer - uint64_t(memory->data);
        }
    }
    if (uint64_t(address.offset) > UINT32_MAX) {
        core.stop("out_of_bounds", format("a pointer that must be into %s is not", nameOf(space)));
    }
    for (const auto& [declaration, array] : core.buffers.statics) {
        if (array.space == space && array.begin <= address.offset && address.offset < array.end) {
            address.begin = array.begin;
            address.end = array.end;
        }
    }
    return address;
}

CModes& cModes() {
    struct Kept : Extension, CModes {};
    return Core::current().extension<Kept>();
}

void copyByStrides(PaddedCopy p) {
    const bool loads = p.from.space == Space::GM;
    const int64_t count = p.count.value, length = p.length.value, fromStride = p.fromGap.value,
                  toStride = p.toGap.value;
    const int64_t onChip = loads ? toStride : fromStride, inGm = loads ? fromStride : toStride;
    const int64_t filled = roundUp(length + (p.leftPad + p.rightPad) * p.elementBytes, 32);
    p.compact = count > 1 && onChip == length && length % 32 != 0;
    if (count > 1 && !p.compact && onChip % 32 != 0) {
        brokenRule("on chip, the stride of a copy is whole 32-byte blocks, or else the length of a burst");
    }
    (loads ? p.toGap : p.fromGap) = exactly(p.compact ? 0 : (onChip - filled) / 32);
    (loads ? p.fromGap : p.toGap) = exactly(inGm - length);
    if (count <= 1 || ((p.compact || onChip >= filled) && (loads || inGm >= length))) {
        copyPadded(p);
        return;
    }
    p.count = exactly(1); // the bursts overlap, and each comes after the last
    for (int64_t burst = 0; burst < count; ++burst, p.from.offset += fromStride, p.to.offset += toStride) {
        copyPadded(p);
        if (burst + 1 < count) {
            barrier(loads ? Pipe::MTE2 : Pipe::MTE3);
        }
    }
}

} // namespace catemu

// Copies between GM and UB that rearrange as they go.
#include "catemu/copy_ub.h"

#include "instructions/shuffle.h"

namespace catemu {

namespace {

struct Copy {
    Copy(const Address& target, const Address& source)
        : loads(source.space == Space::GM), shuffle("DataCopy", loads ? Pipe::MTE2 : Pipe::MTE3),
          to(shuffle.destination(target, loads ? 32 : 1, loads ? Space::UB : Space::GM)),
          from(shuffle.source(source, loads ? 1 : 32, loads ? Space::GM : Space::UB)) {}

    const bool loads;
    Shuffle shuffle;
    const int to, from;
};

void copyAxis(Copy& copy, const StridedCopy& p, int index, int64_t to, int64_t from, bool isPadding) {
    if (index < 0) {
        isPadding ? copy.shuffle.fill(copy.to, to * p.elementBytes, p.padValue, p.elementBytes)
                  : copy.shuffle.move(copy.to, to * p.elementBytes, copy.from, from * p.elementBytes, p.elementBytes);
        return;
    }
    const Axis& axis = p.axes[index];
    for (int64_t step = -axis.left; step < axis.size + axis.right; ++step) {
        const int64_t nearest = std::clamp<int64_t>(step, 0, axis.size - 1);
        copyAxis(copy, p, index - 1, to + (step + axis.left) * axis.toStride, from + nearest * axis.fromStride,
                 isPadding || (nearest != step && !p.padsWithNearest));
    }
}

// Where each 32-byte block of the slices starts, in bytes.
std::vector<int64_t> blocksOf(const Instruction& check, const Slice* slices, int axisCount, int elementBytes) {
    std::vector<int64_t> offsets{0};
    int64_t pitch = elementBytes;
    for (int axis = 0; axis < axisCount; pitch *= slices[axis++].extent) {
        const Slice& slice = slices[axis];
        check.require(slice.first <= slice.last && slice.blocks > 0 && (axis == 0 || slice.blocks == 1) &&
                          (slice.last < slice.extent || (axisCount == 1 && !slice.extent)),
                      "a slice lies within its shapeValue, and only the first has a burstLen other than 1");
        const int64_t length = axis ? 1 : slice.blocks * 32 / elementBytes;
        std::vector<int64_t> more;
        for (int64_t start = slice.first; start + length - 1 <= slice.last; start += length + slice.gap) {
            for (int64_t block = 0; block < slice.blocks; ++block) {
                for (const int64_t inner : offsets) {
                    more.push_back(inner + start * pitch + 32 * block);
                }
                check.require(more.size() <= 1 << 15, "the slices must fit UB");
            }
        }
        offsets = std::move(more);
    }
    return offsets;
}

} // namespace

void copyStrided(const StridedCopy& p) {
    if (!Core::current().executes(CoreKind::Vector, "DataCopy")) {
        return;
    }
    Copy copy(p.to, p.from);
    int64_t elements = 1;
    for (const Axis* axis = p.axes; axis != p.axes + p.axisCount; ++axis) {
        elements = copy.shuffle.instruction.ranged(
            "the number of elements", exactly(axis->size ? elements * (axis->left + axis->size + axis->right) : 0), 0,
            1 << 20);
    }
    if (elements > 0) {
        copyAxis(copy, p, p.axisCount - 1, 0, 0, false);
        copy.shuffle.issue(true);
    }
}

void copySlices(const Address& to, const Address& from, int elementBytes, const Slice* toSlices,
                const Slice* fromSlices, int axisCount) {
    if (!Core::current().executes(CoreKind::Vector, "DataCopy")) {
        return;
    }
    Copy copy(to, from);
    const Instruction& check = copy.shuffle.instruction;
    const auto targets = blocksOf(check, toSlices, axisCount, elementBytes),
               sources = blocksOf(check, fromSlices, axisCount, elementBytes);
    check.require(targets.size() == sources.size(), "the two sets of slices must hold as many elements");
    for (size_t index = 0; index < targets.size(); ++index) {
        copy.shuffle.move(copy.to, targets[index], copy.from, sources[index], 32);
    }
    copy.shuffle.issue(true);
}

} // namespace catemu

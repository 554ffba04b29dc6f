// Sort32 and MrgSort.
#include "instructions/arithmetic.h"
#include "instructions/shuffle.h"
#include "instructions/vector_operands.h"

namespace catemu {

namespace {

constexpr int recordBytes = 8, sortedAtOnce = 32;

struct LastMerge : Extension {
    std::array<int64_t, 4> taken{};
};

float scoreAt(Shuffle& shuffle, int tensor, int64_t offset, Type type) {
    const uint64_t bits = shuffle.steer(tensor, offset, widthOf(type));
    float score;
    convert(Type::F32, &score, type, &bits, 1, Rounding::None);
    return score == score ? score : __builtin_inff();
}

} // namespace

void sortRecords(int64_t repeats, const Address& to, const Operand& scores, const Address& indices) {
    if (!onVectorCore("Sort32")) {
        return;
    }
    Shuffle shuffle("Sort32");
    const int target = shuffle.destination(to), values = shuffle.source(scores.address),
              labels = shuffle.source(indices), width = widthOf(scores.type);
    shuffle.instruction.ranged("repeatTime", exactly(repeats), 0, 255);
    for (int64_t first = 0; first < repeats * sortedAtOnce; first += sortedAtOnce) {
        std::vector<std::pair<float, int64_t>> order;
        for (int64_t index = first; index < first + sortedAtOnce; ++index) {
            order.push_back({-scoreAt(shuffle, values, index * width, scores.type), index});
        }
        std::sort(order.begin(), order.end());
        for (int rank = 0; rank < sortedAtOnce; ++rank) {
            const int64_t record = (first + rank) * recordBytes;
            shuffle.fill(target, record, 0, 4);
            shuffle.move(target, record, values, order[rank].second * width, width);
            shuffle.move(target, record + 4, labels, order[rank].second * 4, 4);
        }
    }
    shuffle.issue(false);
}

void mergeRecords(const Merge& p) {
    if (!onVectorCore("MrgSort")) {
        return;
    }
    Shuffle shuffle("MrgSort");
    const Instruction& check = shuffle.instruction;
    check.require(p.validBits == 3 || p.validBits == 7 || p.validBits == 15, "validBit is 3, 7 or 15");
    const int lists = __builtin_popcount(p.validBits), target = shuffle.destination(p.to);
    check.require(p.repeats <= 1 ||
                      (lists == 4 && !p.stopsEarly && std::count(p.lengths, p.lengths + 4, *p.lengths) == 4),
                  "several repeats need four lists of one length, and no ifExhaustedSuspension");
    int sources[4];
    int64_t total = 0;
    for (int list = 0; list < lists; ++list) {
        sources[list] = shuffle.source(p.from[list], recordBytes);
        total += check.ranged("elementLengths", exactly(p.lengths[list]), 0, 4095);
    }
    auto& taken = Core::current().extension<LastMerge>().taken;
    for (int64_t start = 0; start < p.repeats * total; start += total) {
        taken = {};
        const auto head = [&](int list) { return (start + taken[list]) * recordBytes; };
        for (int64_t rank = 0; rank < total; ++rank) {
            std::pair<float, int> best{__builtin_inff(), lists};
            for (int list = 0; list < lists; ++list) {
                if (taken[list] < p.lengths[list]) {
                    best = std::min(best, {-scoreAt(shuffle, sources[list], head(list), p.type), list});
                }
            }
            shuffle.move(target, (start + rank) * recordBytes, sources[best.second], head(best.second), recordBytes);
            if (++taken[best.second] == p.lengths[best.second] && p.stopsEarly) {
                break;
            }
        }
    }
    shuffle.issue(false);
}

int64_t mergedRecords(int list) { return Core::current().extension<LastMerge>().taken[list]; }

} // namespace catemu

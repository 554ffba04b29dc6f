// AscendC::Reg's instructions that work across lanes.
#include "instructions/arithmetic.h"
#include "instructions/formulas.h"
#include "instructions/register_lanes.h"
#include "instructions/vector_function.h"

namespace catemu {

namespace {

// Lets `build` fill a register of zeros, which then replaces `to`: so `to` may be one of the sources.
template <class Build>
void rebuild(Register& to, int width, Build build) {
    if (VectorFunction::current().perform(width)) {
        Register result{{}, {}};
        build(result, registerBytes / width);
        to = result;
    }
}

void copyBit(Predicate& to, int toBit, const Predicate& from, int fromBit) {
    putBit(to.on, toBit, bitAt(from.on, fromBit));
    putBit(to.undefined, toBit, bitAt(from.undefined, fromBit));
}

// Visits each lane of two woven registers, as: the register and lane that it goes to, and those that it comes from.
template <class Visit>
void weave(bool apart, int lanes, Visit visit) {
    for (int index = 0; index < 2 * lanes; ++index) {
        const int side[] = {index / lanes, index % 2}, lane[] = {index % lanes, index / 2};
        visit(side[apart], lane[apart], side[!apart], lane[!apart]);
    }
}

// The same for registers with no undefined byte, in loops that the compiler can vectorise.
template <class Lane>
void weaveDefined(bool apart, Register& low, Register& high, const Register& a, const Register& b) {
    constexpr int lanes = registerBytes / sizeof(Lane);
    Lane from[2 * lanes], to[2 * lanes];
    std::memcpy(from, a.bytes, registerBytes);
    std::memcpy(from + lanes, b.bytes, registerBytes);
    for (int lane = 0; apart && lane < lanes; ++lane) {
        to[lane] = from[2 * lane], to[lanes + lane] = from[2 * lane + 1];
    }
    for (int lane = 0; !apart && lane < lanes; ++lane) {
        to[2 * lane] = from[lane], to[2 * lane + 1] = from[lanes + lane];
    }
    std::memcpy(low.bytes, to, registerBytes);
    std::memcpy(high.bytes, to + lanes, registerBytes);
    low.undefined = high.undefined = {};
}

} // namespace

void movePredicateBits(Predicate& to, const Predicate& from, BitMove move) {
    Predicate result{{}, {}};
    for (int bit = 0; bit < move.count; bit += move.spaced ? move.repeat : 1) {
        copyBit(result, move.from + bit, from, move.first + bit / move.repeat * move.step);
    }
    to = result;
}

void predicateFromBytes(Predicate& to, const Register& from, int at) {
    VectorFunction::current().use(from.loads);
    for (int bit = 0; bit < registerBytes; ++bit) {
        const int byte = (at + bit / 8) % registerBytes;
        putBit(to.on, bit, from.bytes[byte] >> bit % 8 & 1);
        putBit(to.undefined, bit, bitAt(from.undefined, byte));
    }
}

void predicateToBytes(Register& to, const Predicate& from) {
    for (int byte = 0; byte < registerBytes / 8; ++byte) {
        const auto eight = [=](const ByteBits& bits) { return uint8_t(bits.words[byte / 8] >> byte % 8 * 8); };
        putLane(to, byte, 1, eight(from.on), eight(from.undefined));
    }
}

void weavePredicates(bool apart, int width, Predicate& low, Predicate& high, Predicate a, Predicate b) {
    weave(apart, registerBytes / width, [&](int toSide, int toLane, int fromSide, int fromLane) {
        for (int bit = 0; bit < width; ++bit) {
            copyBit(toSide ? high : low, toLane * width + bit, fromSide ? b : a, fromLane * width + bit);
        }
    });
}

void weaveRegisters(bool apart, int width, Register& low, Register& high, const Register& a, const Register& b) {
    VectorFunction::current().use(a.loads | b.loads);
    if (!VectorFunction::current().perform(width)) {
        return;
    }
    if (width <= 4 && isZero(wordsOf(a.undefined) | wordsOf(b.undefined))) {
        const auto defined = width == 1   ? weaveDefined<uint8_t>
                             : width == 2 ? weaveDefined<uint16_t>
                                          : weaveDefined<uint32_t>;
        defined(apart, low, high, a, b);
    } else {
        const Register sources[] = {a, b};
        weave(apart, registerBytes / width, [&](int toSide, int toLane, int fromSide, int fromLane) {
            copyLane(toSide ? high : low, toLane, sources[fromSide], fromLane, width);
        });
    }
}

void spreadElements(Register& to, const Register& source, int width, int first, int step, int from, int count) {
    VectorFunction::current().use(source.loads);
    rebuild(to, width, [&](Register& result, int) {
        if (first == 0 && step == 2 * width && count * step == registerBytes && isZero(wordsOf(source.undefined))) {
            packLanes(result.bytes + from * width, source.bytes, width, step, 0); // as Pack asks
            return;
        }
        for (int index = 0; index < count; ++index) {
            copyLane(result, from + index, source, (first + index * step) / width, width);
        }
    });
}

void unpackRegister(Type type, Register& to, const Register& from, bool highHalf) {
    VectorFunction::current().use(from.loads);
    const int width = widthOf(type), spare = 64 - 8 * width;
    const bool isSigned = type == Type::I8 || type == Type::I16 || type == Type::I32;
    rebuild(to, 2 * width, [&](Register& result, int lanes) {
        for (int lane = 0, source = highHalf * lanes; lane < lanes; ++lane, ++source) {
            const uint64_t bits = laneOf(from, source, width);
            putLane(result, lane, 2 * width, isSigned ? int64_t(bits << spare) >> spare : bits,
                    laneIsUndefined(from, source, width));
        }
    });
}

void permuteRegister(int width, Register& to, const Register& from, const Register& indices) {
    VectorFunction::current().use(from.loads | indices.loads);
    rebuild(to, width, [&](Register& result, int lanes) {
        if (width == 2 && isZero(wordsOf(from.undefined) | wordsOf(indices.undefined))) { // as a table of FP4 asks
            const auto *table = reinterpret_cast<const uint16_t*>(from.bytes),
                       *picks = reinterpret_cast<const uint16_t*>(indices.bytes);
            std::transform(picks, picks + 128, reinterpret_cast<uint16_t*>(result.bytes),
                           [=](uint16_t pick) { return table[pick % 128]; });
            return;
        }
        for (int lane = 0; lane < lanes; ++lane) {
            const int source = laneOf(indices, lane, width) % lanes;
            putLane(result, lane, width, laneOf(from, source, width),
                    laneIsUndefined(from, source, width) || laneIsUndefined(indices, lane, width));
        }
    });
}

int squeezeRegister(int width, Register& to, const Register& from, const Predicate& mask) {
    VectorFunction::current().use(from.loads, mask, width);
    int kept = 0;
    rebuild(to, width, [&](Register& result, int lanes) {
        bool inDoubt = false;
        for (int lane = 0; lane < lanes; ++lane) {
            inDoubt |= bitAt(mask.undefined, lane * width);
            if (bitAt(mask.on, lane * width)) {
                putLane(result, kept++, width, laneOf(from, lane, width),
                        inDoubt || laneIsUndefined(from, lane, width));
            }
        }
    });
    return kept * width;
}

void countActiveLanes(int width, Register& to, const Predicate& mask) {
    rebuild(to, width, [&](Register& result, int lanes) {
        for (int lane = 1; lane < lanes; ++lane) {
            putLane(result, lane, width, laneOf(result, lane - 1, width) + bitAt(mask.on, (lane - 1) * width),
                    laneIsUndefined(result, lane - 1, width) || bitAt(mask.undefined, (lane - 1) * width));
        }
    });
}

void countUpRegister(Type type, Register& to, uint64_t first, bool descends) {
    rebuild(to, widthOf(type), [&](Register& result, int lanes) {
        for (int lane = 0, count = descends ? 1 : lanes; lane < lanes; lane += count) {
            countUp(type, result.bytes + lane * widthOf(type), first, descends ? lanes - 1 - lane : 0, count);
        }
    });
}

void countValues(Register& bins, const Register& values, const Predicate& mask, int first, bool accumulates) {
    VectorFunction::current().use(values.loads, mask, 1);
    VectorFunction::current().use(bins.loads);
    rebuild(bins, 2, [&](Register& result, int lanes) {
        int counts[256] = {};
        bool undefined = false;
        for (int lane = 0; lane < registerBytes; ++lane) {
            counts[values.bytes[lane]] += bitAt(mask.on, lane);
            undefined |= bitAt(mask.undefined, lane) || (bitAt(mask.on, lane) && bitAt(values.undefined, lane));
        }
        for (int value = 1; accumulates && value < 256; ++value) {
            counts[value] += counts[value - 1];
        }
        for (int bin = 0; bin < lanes; ++bin) {
            putLane(result, bin, 2, laneOf(bins, bin, 2) + counts[first + bin],
                    undefined || laneIsUndefined(bins, bin, 2));
        }
    });
}

void reduceRegister(Op op, Type toType, Type fromType, int groupBytes, Register& to, const Register& from,
                    const Predicate& mask) {
    const int width = widthOf(fromType), perGroup = groupBytes / width;
    VectorFunction& function = VectorFunction::current();
    if (fromType == Type::F32 && groupBytes == registerBytes && isFull(mask, 4) && isZero(wordsOf(from.undefined))) {
        function.use(from.loads);
        if (function.perform(4)) {
            const Reduced reduced = reduceFloats64(op, from.bytes);
            to = {{}, {}};
            putLane(to, 0, 8, reduced.bits | uint64_t(reduced.index) << 32, false);
        }
        return;
    }
    function.use(from.loads, mask, width);
    rebuild(to, width, [&](Register& result, int lanes) {
        for (int first = 0; first < lanes; first += perGroup) {
            Reducer reducer(op, toType, perGroup);
            bool undefined = false;
            for (int lane = first, end = first; lane < first + perGroup; lane = ++end) {
                for (; end < first + perGroup && (bitAt(mask.on, end * width) || bitAt(mask.undefined, end * width));
                     ++end) {
                    undefined |= bitAt(mask.undefined, end * width) || laneIsUndefined(from, end, width);
                }
                reducer.put(lane - first, fromType, from.bytes + lane * width, end - lane);
            }
            const Reduced reduced = reducer.finish();
            putLane(result, first / perGroup, widthOf(toType), reduced.bits, undefined);
            if (perGroup == lanes && op != Op::Add) {
                putLane(result, 1, width, reduced.index, undefined);
            }
        }
    });
}

void addWithCarry(bool subtracts, Predicate& carry, Register& to, const Register& a, const Register& b,
                  const Predicate* carryIn, const Predicate& mask) {
    VectorFunction::current().use(a.loads | b.loads, mask, 4);
    Predicate carryOut{{}, {}};
    rebuild(to, 4, [&](Register& result, int lanes) {
        for (int lane = 0; lane < lanes; ++lane) {
            const bool active = bitAt(mask.on, 4 * lane);
            const uint64_t sum = laneOf(a, lane, 4) + (laneOf(b, lane, 4) ^ (subtracts ? lowBits(32) : 0)) +
                                 (carryIn ? bitAt(carryIn->on, 4 * lane) : subtracts);
            const bool undefined = bitAt(mask.undefined, 4 * lane) ||
                                   (active && (laneIsUndefined(a, lane, 4) || laneIsUndefined(b, lane, 4) ||
                                               (carryIn && bitAt(carryIn->undefined, 4 * lane))));
            putLane(result, lane, 4, active ? sum : 0, undefined);
            putBit(carryOut.on, 4 * lane, active && sum >> 32);
            putBit(carryOut.undefined, 4 * lane, undefined);
        }
    });
    carry = carryOut;
}

} // namespace catemu

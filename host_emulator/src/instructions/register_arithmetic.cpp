// AscendC::Reg's instructions that touch no memory.
#include <cmath>

#include "instructions/arithmetic.h"
#include "instructions/formulas.h"
#include "instructions/narrow_formats.h"
#include "instructions/register_lanes.h"
#include "instructions/vector_function.h"

namespace catemu {

namespace {

const Register zeros{{}, {}};

// Each byte from `a` where its bit is set, and from `b` elsewhere. `to` may be either.
void blendBytes(uint8_t* to, const uint8_t* a, const uint8_t* b, const ByteBits& picks) {
    const __m256i whichByte = _mm256_setr_epi64x(0, 0x0101010101010101, 0x0202020202020202, 0x0303030303030303);
    const __m256i whichBit = _mm256_set1_epi64x(0x8040201008040201);
    for (int at = 0; at < registerBytes; at += 32) {
        const __m256i bits = _mm256_shuffle_epi8(_mm256_set1_epi32(picks.words[at / 64] >> at % 64), whichByte);
        const __m256i chosen = _mm256_cmpeq_epi8(_mm256_and_si256(bits, whichBit), whichBit);
        const auto load = [at](const uint8_t* bytes) {
            return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes + at));
        };
        _mm256_storeu_si256(reinterpret_cast<__m256i*>(to + at), _mm256_blendv_epi8(load(b), load(a), chosen));
    }
}

void choose(int width, Register& to, const Register& a, const Register& b, const Predicate& mask) {
    ByteBits picks;
    const Words pick = wordsOf(picks) = activeLanes(wordsOf(mask.on), width);
    wordsOf(to.undefined) =
        (wordsOf(a.undefined) & pick) | (wordsOf(b.undefined) & ~pick) | activeLanes(wordsOf(mask.undefined), width);
    blendBytes(to.bytes, a.bytes, b.bytes, picks);
}

bool isDefined(const Register* operand) { return !operand || isZero(wordsOf(operand->undefined)); }

uint64_t loadsOf(const Register* operand) { return operand ? operand->loads : 0; }

// Under a full mask the result carries its sources' loads on. Any other says how far they are used.
uint64_t carried(VectorFunction& function, uint64_t loads, const Predicate& mask, int width, bool full) {
    if (!full) {
        function.use(loads, mask, width);
    }
    return full ? loads : 0;
}

const Register& registerOrScalar(const Register* operand, Type type, uint64_t scalar, Register& storage) {
    if (!operand) {
        fill(type, storage.bytes, scalar, registerBytes / widthOf(type));
        storage.undefined = {};
    }
    return operand ? *operand : storage;
}

// Between float and a 16-bit float in one half of each lane, with no packing. False for any other conversion.
bool convertInLanes(Conversion cast, Register& to, const Register& from) {
    const int shift = 16 * cast.position;
    const auto eachLane = [&](auto convertOne) {
#pragma GCC ivdep
        for (int lane = 0; lane < 64; ++lane) {
            reinterpret_cast<uint32_t*>(to.bytes)[lane] =
                convertOne(reinterpret_cast<const uint32_t*>(from.bytes)[lane]);
        }
        to.undefined = {};
        return true;
    };
    if (cast.from == Type::BF16 && cast.to == Type::F32) {
        return shift == 0 && eachLane([](uint32_t word) { return word << 16; });
    }
    if (cast.from != Type::F32 || cast.rounding != Rounding::Nearest) {
        return false;
    }
    if (cast.to == Type::F16) {
        for (int byte = 0; byte < registerBytes; byte += 32) {
            const __m128i halves =
                _mm256_cvtps_ph(_mm256_load_ps(reinterpret_cast<const float*>(from.bytes + byte)), 0);
            *reinterpret_cast<__m256i*>(to.bytes + byte) = _mm256_slli_epi32(_mm256_cvtepu16_epi32(halves), shift);
        }
        to.undefined = {};
        return true;
    }
    return cast.to == Type::BF16 && eachLane([=](uint32_t word) { return uint32_t{bfloatOf(word)} << shift; });
}

// What is left of computeRegister after its usual cases, which are quicker for a small stack frame.
__attribute__((noinline)) void computeAny(const VectorModes& modes, Formula formula, Type type, Register& to,
                                          const Register* a, const Register* b, uint64_t scalar, const Predicate& mask,
                                          bool merge) {
    const int width = widthOf(type);
    const bool full = isFull(mask, width), feeds = formula.feed != Formula::Feed::None;
    Register repeated, partial;
    const Register &y = registerOrScalar(b, type, scalar, repeated), &x = a ? *a : y;
    Register& result = full ? to : partial;
    if (feeds && !full) {
        partial = to;
    }
    applyFormula(formula, modes, type, result.bytes, type, x.bytes, y.bytes, registerBytes / width);
    for (int word = 0; word < registerWords; ++word) {
        const uint64_t undefined =
            x.undefined.words[word] | y.undefined.words[word] | (feeds ? result.undefined.words[word] : 0);
        result.undefined.words[word] = undefined ? touchedLanes(undefined, width) : 0;
    }
    if (!full) {
        choose(width, to, result, merge ? to : zeros, mask);
    }
}

} // namespace

void makePredicate(Predicate& to, int width, uint32_t count, int step) {
    to = {{}, {}};
    const int64_t bytes = std::min<int64_t>(int64_t{count} * width, registerBytes);
    if (step == 1) {
        wordsOf(to.on) = firstBits(bytes) & laneStarts(width);
    }
    for (int byte = 0; step > 1 && byte < bytes; byte += step * width) {
        to.on.words[byte / 64] |= uint64_t{1} << byte % 64;
    }
}

void combinePredicates(Op op, Predicate& to, const Predicate& a, const Predicate& b, const Predicate& mask) {
    for (int word = 0; word < registerWords; ++word) {
        const uint64_t x = a.on.words[word], y = b.on.words[word], active = mask.on.words[word];
        to.undefined.words[word] =
            ((a.undefined.words[word] | b.undefined.words[word]) & active) | mask.undefined.words[word];
        to.on.words[word] = (op == Op::Not ? ~x : op == Op::And ? x & y : op == Op::Or ? x | y : x ^ y) & active;
    }
}

void selectRegister(int width, Register& to, const Register& a, const Register& b, const Predicate& mask) {
    if (!VectorFunction::current().perform(width)) {
        return;
    }
    VectorFunction::current().use(a.loads, mask, width);
    to.loads = b.loads;
    choose(width, to, a, b, mask);
}

void computeRegister(Formula formula, Type type, Register& to, const Register* a, const Register* b, uint64_t scalar,
                     const Predicate& mask, bool merge) {
    const int width = widthOf(type);
    const Op op = formula.then == Op::Exp ? Op::Exp : formula.op;
    VectorFunction& function = VectorFunction::current();
    if (!function.perform(width, op == Op::Exp || op == Op::Ln || op == Op::Sqrt || op == Op::Div)) {
        return;
    }
    const bool full = isFull(mask, width), feeds = formula.feed != Formula::Feed::None;
    to.loads =
        carried(function, loadsOf(a) | loadsOf(b), mask, width, full) | (feeds || (merge && !full) ? to.loads : 0);
    const bool isPlain = !feeds && !formula.flushes && formula.rounding == Rounding::None && formula.op != Op::Copy;
    if (full && type == Type::F32 && isPlain && a && isDefined(a) && isDefined(b)) { // most are
        alignas(64) uint32_t repeated[64];
        if (!b) {
            std::fill_n(repeated, 64, scalar);
        }
        computeFloats64(formula.op, to.bytes, a->bytes, b ? static_cast<const void*>(b->bytes) : repeated);
        if (formula.then != Op::Copy) {
            computeFloats64(formula.then, to.bytes, to.bytes, to.bytes);
        }
        to.undefined = {};
        return;
    }
    if (full && type == Type::F32 && formula.feed == Formula::Feed::AddsDestination && b && !formula.flushes &&
        isDefined(a) && isDefined(b) && isDefined(&to)) {
        for (int byte = 0; byte < registerBytes; byte += sizeof(Floats)) {
            Floats& sum = floatsAt(to.bytes + byte);
            sum = multiplyAdd(floatsAt(a->bytes + byte), floatsAt(b->bytes + byte), sum);
        }
        return;
    }
    computeAny(*function.modes, formula, type, to, a, b, scalar, mask, merge);
}

void compareRegisters(Comparison comparison, Type type, Predicate& to, const Register& a, const Register* b,
                      uint64_t scalar, const Predicate& mask) {
    const int width = widthOf(type), perWord = 64 / width;
    if (!VectorFunction::current().perform(width)) {
        return;
    }
    Register repeated;
    const Register& other = registerOrScalar(b, type, scalar, repeated);
    VectorFunction::current().use(a.loads | loadsOf(b), mask, width);
    uint64_t holds = 0;
    for (int word = 0; word < registerWords; ++word, holds = width == 1 ? 0 : holds >> perWord) {
        if (word % width == 0) {
            holds = compareLanes(comparison, type, a.bytes + 64 * word, other.bytes + 64 * word,
                                 std::min(64, registerBytes / width));
        }
        const uint64_t bits = _pdep_u64(holds, laneStarts(width));
        const uint64_t undefined = touchedLanes(a.undefined.words[word] | other.undefined.words[word], width);
        to.undefined.words[word] = (undefined & mask.on.words[word]) | mask.undefined.words[word];
        to.on.words[word] = bits & mask.on.words[word];
    }
}

void convertRegister(Conversion cast, Register& to, const Register& from, const Predicate& mask) {
    VectorFunction& function = VectorFunction::current();
    const VectorModes& modes = *function.modes;
    const bool clamps = modes.has(VectorModes::overridesTraitsBit) ? saturates(modes, true) : cast.saturate;
    if (cast.position < 2 && !clamps && isFull(mask, 4) && isDefined(&from) && convertInLanes(cast, to, from)) {
        function.perform(4);
        to.loads = from.loads;
        return;
    }
    const bool isNarrow = cast.narrow != Narrow::None, widens = cast.from == Type::U8;
    const int together = isNarrow ? elementsPerByte(cast.narrow) : 1; // 4-bit elements move in pairs
    const int toWidth = widthOf(cast.to) * (widens ? together : 1),
              fromWidth = widthOf(cast.from) * (widens ? 1 : together), lane = std::max(toWidth, fromWidth);
    const int toPosition = toWidth < lane ? cast.position : 0, fromPosition = fromWidth < lane ? cast.position : 0;
    if (!function.perform(lane)) {
        return;
    }
    const int lanes = registerBytes >> __builtin_ctz(lane);
    alignas(32) uint8_t packed[registerBytes], unpacked[registerBytes];
    const uint8_t* source = from.bytes;
    uint8_t* result = toWidth == lane ? to.bytes : unpacked;
    if (fromWidth < lane || result == source) {
        packLanes(packed, from.bytes, fromWidth, lane, fromPosition);
        source = packed;
    }
    const bool toFloat = isFloat(cast.to) || (isNarrow && cast.narrow != Narrow::Int4);
    const bool always = !isFloat(cast.from) && (toFloat || toWidth > fromWidth);
    const bool saturate =
        always || (modes.has(VectorModes::overridesTraitsBit) ? saturates(modes, toFloat) : cast.saturate);
    if (!isNarrow) {
        convertElements(cast.to, result, cast.from, source, lanes, cast.rounding, saturate);
    } else if (widens) {
        widenNarrow(cast.to, result, cast.narrow, source, lanes);
    } else {
        encodeNarrow(cast.narrow, result, cast.from, source, lanes, cast.rounding, saturate,
                     modes.has(VectorModes::keepsNanBit));
    }
    if (toWidth < lane) {
        unpackLanes(to.bytes, result, toWidth, lane, toPosition);
    }

    // The mask picks source elements, so its bits and the source's marks move to the start of their lanes.
    const int shift = fromPosition * fromWidth;
    Predicate active;
    wordsOf(active.on) = wordsOf(mask.on) >> shift;
    wordsOf(active.undefined) = wordsOf(mask.undefined) >> shift;
    if (isDefined(&from)) {
        to.undefined = {};
    } else {
        for (int word = 0; word < registerWords; ++word) {
            const uint64_t undefined = touchedLanes(from.undefined.words[word], fromWidth) >> shift & laneStarts(lane);
            to.undefined.words[word] = undefined * lowBits(toWidth) << toPosition * toWidth;
        }
    }
    to.loads = carried(function, from.loads, active, lane, isFull(active, lane));
    if (!isFull(active, lane)) {
        choose(lane, to, to, zeros, active);
    }
}

} // namespace catemu

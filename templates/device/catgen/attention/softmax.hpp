// The arithmetic of an online softmax: in registers on the Ascend 950, and on buffers on Atlas A2.
#ifndef CATGEN_ATTENTION_SOFTMAX_HPP
#define CATGEN_ATTENTION_SOFTMAX_HPP

#include "../rows/reduce.hpp"
#include "problem.hpp"

namespace Catgen::Attention {

using Rows::Floats;
using Rows::LANES;

// A value for each row. The maximum starts finite, so that a row of minus infinities gets weights of zero.
struct Statistics {
    Floats maximum;
    Floats sum;
    Floats decay; // what this step's rise of the maximum multiplies earlier sums by
    Floats part;  // scratch

    CATLASS_DEVICE Statistics From(uint32_t row) const { return {maximum[row], sum[row], decay[row], part[row]}; }
};

// Some rows against a block of keys. In UB they lie a unit of keys at a time, with nothing between the units.
struct Scores {
    Floats data;
    uint32_t rows;
    uint32_t keys;
};

// Folds `count` runs of `length` into the first. Runs of zeros before or after the others change no bit of a sum.
template <class Instruction>
CATLASS_DEVICE void Fold(Floats const& runs, uint32_t count, uint32_t length) {
    uint32_t half = 1;
    while (2 * half < count) {
        half *= 2;
    }
    for (; count > 1; count = half, half /= 2) {
        Rows::Broadcasting<Instruction>(runs, Rows::AsMatrix(runs, 0), Rows::AsMatrix(runs[half * length], 0),
                                        {1, (count - half) * length, 0});
    }
}

#if CATLASS_ARCH == 3510

namespace Reg = AscendC::Reg;

constexpr Reg::CastTrait TO_EVEN = {Reg::RegLayout::ZERO, Reg::SatMode::NO_SAT, Reg::MaskMergeMode::ZEROING,
                                    AscendC::RoundMode::CAST_RINT};
constexpr Reg::CastTrait TO_ODD = {Reg::RegLayout::ONE, Reg::SatMode::NO_SAT, Reg::MaskMergeMode::ZEROING,
                                   AscendC::RoundMode::CAST_RINT};

// Drops the columns from `keys` on, so that the softmax can take whole units.
__simd_vf__ inline void DropTailVf(__ubuf__ float* scores, uint16_t rows, uint32_t keys) {
    Reg::RegTensor<float> dropped;
    Reg::MaskReg all = Reg::CreateMask<float>();
    Reg::Duplicate(dropped, -__builtin_inff());
    for (uint16_t chunk = 0; chunk < UNIT / LANES; ++chunk) {
        Reg::MaskReg tail = Reg::UpdateMask<float>(keys);
        Reg::Not(tail, tail, all);
        for (uint16_t row = 0; row < rows; ++row) {
            Reg::StoreAlign(scores + row * UNIT + chunk * LANES, dropped, tail);
        }
    }
}

// For at most 64 rows of one unit. The weights are left as fractals, in strips that are STRIP blocks apart.
template <class Element, uint32_t STRIP, bool SCALES>
__simd_vf__ inline void WeighVf(__ubuf__ Element* weights, __ubuf__ float* scores, __ubuf__ float* maximum,
                                __ubuf__ float* sum, __ubuf__ float* decay, __ubuf__ float* part, uint16_t rows,
                                float scale) {
    using Words = Reg::RegTensor<uint16_t>;
    constexpr auto FIRST = Reg::StoreDist::DIST_FIRST_ELEMENT_B32;
    Reg::RegTensor<float> even, odd, top, fall, total;
    Reg::RegTensor<Element> narrow, second;
    Reg::MaskReg all = Reg::CreateMask<float>();
    Reg::MaskReg allNarrow = Reg::CreateMask<Element>();
    uint32_t left = rows;
    Reg::MaskReg ofRows = Reg::UpdateMask<float>(left);
    for (uint16_t row = 0; row < rows; ++row) {
        Reg::LoadAlign(even, scores + row * UNIT);
        Reg::LoadAlign(odd, scores + row * UNIT + LANES);
        Reg::Max(top, even, odd, all);
        Reg::Reduce<Reg::ReduceType::MAX>(top, top, all);
        Reg::StoreAlign<float, FIRST>(part + row, top, all);
    }
    Reg::LocalMemBar<Reg::MemType::VEC_STORE, Reg::MemType::VEC_LOAD>();
    Reg::LoadAlign(top, part);
    Reg::LoadAlign(fall, maximum);
    Reg::Muls(top, top, scale, ofRows);
    Reg::Max(top, top, fall, ofRows);
    Reg::ExpSub(fall, fall, top, ofRows);
    Reg::StoreAlign(maximum, top, ofRows);
    Reg::StoreAlign(decay, fall, ofRows);
    Reg::LocalMemBar<Reg::MemType::VEC_ALL, Reg::MemType::VEC_ALL>();
    for (uint16_t row = 0; row < rows; ++row) {
        Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(top, maximum + row);
        Reg::LoadAlign<float, Reg::LoadDist::DIST_DINTLV_B32>(even, odd, scores + row * UNIT);
        if constexpr (SCALES) {
            Reg::Muls(even, even, scale, all);
            Reg::Muls(odd, odd, scale, all);
        }
        Reg::ExpSub(even, even, top, all);
        Reg::ExpSub(odd, odd, top, all);
        Reg::Add(total, even, odd, all);
        Reg::Reduce<Reg::ReduceType::SUM>(total, total, all);
        Reg::StoreAlign<float, FIRST>(part + row, total, all);
        Reg::Cast<Element, float, TO_EVEN>(narrow, even, all);
        Reg::Cast<Element, float, TO_ODD>(second, odd, all);
        Reg::Or((Words&)narrow, (Words&)narrow, (Words&)second, allNarrow);
        Reg::StoreAlign<Element, Reg::DataCopyMode::DATA_BLOCK_COPY>(weights + row * Catlass::C0_NUM_PER_FRACTAL,
                                                                     narrow, STRIP, allNarrow);
    }
    Reg::LocalMemBar<Reg::MemType::VEC_STORE, Reg::MemType::VEC_LOAD>();
    Reg::LoadAlign(total, part);
    Reg::LoadAlign(top, sum);
    Reg::MulAddDst(total, top, fall, ofRows);
    Reg::StoreAlign(sum, total, ofRows);
}

template <uint32_t PITCH, uint16_t CHUNKS>
__simd_vf__ inline void AccumulateVf(__ubuf__ float* totals, __ubuf__ float* product, __ubuf__ float* decay,
                                     uint16_t rows) {
    Reg::RegTensor<float> fall, earlier, own;
    Reg::MaskReg all = Reg::CreateMask<float>();
    for (uint16_t row = 0; row < rows; ++row) {
        Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(fall, decay + row);
        for (uint16_t chunk = 0; chunk < CHUNKS; ++chunk) {
            Reg::LoadAlign(earlier, totals + row * PITCH + chunk * LANES);
            Reg::LoadAlign(own, product + row * UNIT + chunk * LANES);
            Reg::MulAddDst(own, earlier, fall, all);
            Reg::StoreAlign(totals + row * PITCH + chunk * LANES, own, all);
        }
    }
}

// Where a store scatters eight blocks, an odd distance puts them in different banks.
template <class Config>
constexpr uint32_t WEIGHT_STRIP = Config::LOADED_ELEMENTS / UNIT + 1;

// Takes scores to weights, exp(SCALE * score - maximum), and brings the statistics up to date.
template <class Config>
CATLASS_DEVICE void Weigh(AscendC::LocalTensor<typename Config::Element> const& weights, Scores const& scores,
                          Statistics const& rows, Floats const& /*scratch*/) {
    if (scores.keys < UNIT) {
        asc_vf_call<DropTailVf>(UbPointer(scores.data), uint16_t(scores.rows), scores.keys);
    }
    asc_vf_call<WeighVf<typename Config::Element, WEIGHT_STRIP<Config>, Config::SCALE != 1>>(
        UbPointer(weights), UbPointer(scores.data), UbPointer(rows.maximum), UbPointer(rows.sum), UbPointer(rows.decay),
        UbPointer(rows.part), uint16_t(scores.rows), Config::SCALE);
}

// totals = totals * decay + product, for one unit of columns, or for the 64 that are left over.
template <uint32_t PITCH>
CATLASS_DEVICE void Accumulate(Floats const& totals, Floats const& product, Floats const& decay, uint32_t rows,
                               uint32_t columns) {
    if (PITCH % UNIT == 0 || columns == UNIT) {
        asc_vf_call<AccumulateVf<PITCH, 2>>(UbPointer(totals), UbPointer(product), UbPointer(decay), uint16_t(rows));
    } else {
        asc_vf_call<AccumulateVf<PITCH, 1>>(UbPointer(totals), UbPointer(product), UbPointer(decay), uint16_t(rows));
    }
}

#else

constexpr uint8_t UNIT_BLOCKS = UNIT / Rows::BLOCK;

// Drops a unit's columns from `keys` on, so that the softmax can take whole units.
CATLASS_DEVICE void DropTail(Floats const& unit, uint32_t rows, uint32_t keys) {
    for (uint32_t column = keys - keys % LANES; column < UNIT; column += LANES) {
        uint64_t lanes[2] = {~uint64_t{0} << (keys > column ? keys - column : 0), 0};
        AscendC::Duplicate(unit[column], -__builtin_inff(), lanes, rows, 1, UNIT_BLOCKS);
    }
    AscendC::PipeBarrier<PIPE_V>();
}

// Each row's two halves meet in `lanes`, which may be the unit itself.
template <class Reducer>
CATLASS_DEVICE void ReduceUnit(Floats const& dst, Floats const& unit, uint32_t rows, Floats const& lanes,
                               uint32_t pitch) {
    Reducer::Run(lanes, unit, unit[LANES], LANES, rows,
                 AscendC::BinaryRepeatParams(1, 1, 1, pitch / Rows::BLOCK, UNIT_BLOCKS, UNIT_BLOCKS));
    AscendC::PipeBarrier<PIPE_V>();
    Reducer::OfRepeats(dst, lanes, LANES, rows, pitch);
    AscendC::PipeBarrier<PIPE_V>();
}

// Takes a strip of scores to weights, exp(SCALE * score - maximum). It leaves the new maximum in `decay` and the
// weights' sum in `part`, for Settle.
template <class Config>
CATLASS_DEVICE void Weigh(AscendC::LocalTensor<typename Config::Element> const& weights, Scores const& strip,
                          Statistics const& rows, Floats const& scratch) {
    Floats const& scores = strip.data;
    Floats spare = weights.template ReinterpretCast<float>();
    uint32_t units = CeilDiv<UNIT>(strip.keys), run = strip.rows * UNIT, count = units * run;
    if (strip.keys % UNIT != 0) {
        DropTail(scores[count - run], strip.rows, strip.keys % UNIT);
    }
    if constexpr (Config::SCALE != 1) {
        AscendC::Muls(scores, scores, Config::SCALE, count);
        AscendC::PipeBarrier<PIPE_V>();
    }
    if (units == 1) {
        ReduceUnit<Rows::Maximum>(rows.decay, scores, strip.rows, spare, LANES);
    } else {
        uint32_t half = CeilDiv<2>(units); // a maximum may take the middle unit twice
        AscendC::Max(spare, scores, scores[count - half * run], half * run);
        AscendC::PipeBarrier<PIPE_V>();
        Fold<Rows::Maximum>(spare, half, run);
        ReduceUnit<Rows::Maximum>(rows.decay, spare, strip.rows, spare, UNIT);
    }
    AscendC::Max(rows.decay, rows.decay, rows.maximum, strip.rows);
    AscendC::PipeBarrier<PIPE_V>();
    // With the maxima written out for each unit, an instruction goes down the rows of them all.
    uint32_t together = strip.rows % Rows::BLOCK == 0 ? units : 1;
    if (together > 1) {
        AscendC::Max(spare, rows.decay, rows.decay, strip.rows, together,
                     AscendC::BinaryRepeatParams(1, 1, 1, strip.rows / Rows::BLOCK, 0, 0));
        AscendC::PipeBarrier<PIPE_V>();
    }
    Floats tops = Rows::AlongRows(together > 1 ? spare : rows.decay, scratch, together * strip.rows).data;
    for (uint32_t unit = 0; unit < count; unit += together * run) {
        for (uint32_t at = unit; at < unit + UNIT; at += LANES) {
            AscendC::Sub(scores[at], scores[at], tops, LANES, together * strip.rows,
                         AscendC::BinaryRepeatParams(1, 1, 0, UNIT_BLOCKS, UNIT_BLOCKS, 1));
        }
    }
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::Exp(scores, scores, count);
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::Cast(weights, scores, AscendC::RoundMode::CAST_RINT, count);
    AscendC::PipeBarrier<PIPE_V>();
    Fold<Rows::Sum>(scores, units, run);
    ReduceUnit<Rows::Sum>(rows.part, scores, strip.rows, scores, UNIT);
}

// Brings the statistics up to date, for all strips at once.
CATLASS_DEVICE void Settle(Statistics const& rows, uint32_t count, Floats const& scratch) {
    AscendC::Sub(scratch, rows.maximum, rows.decay, count);
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::Adds(rows.maximum, rows.decay, 0.0f, count);
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::Exp(rows.decay, scratch, count);
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::FusedMulAdd(rows.sum, rows.decay, rows.part, count);
    AscendC::PipeBarrier<PIPE_V>(); // whatever follows
}

// totals = totals * decay + product
template <uint32_t PITCH>
CATLASS_DEVICE void Accumulate(Floats const& totals, Floats const& product, Floats const& decay, uint32_t rows,
                               Floats const& scratch) {
    Rows::Broadcasting<Rows::By::Mul>(totals, Rows::AsMatrix(totals, PITCH), Rows::AlongRows(decay, scratch, rows),
                                      {rows, PITCH, PITCH});
    AscendC::Add(totals, totals, product, rows * PITCH);
    AscendC::PipeBarrier<PIPE_V>(); // whatever follows
}

#endif

} // namespace Catgen::Attention

#endif // CATGEN_ATTENTION_SOFTMAX_HPP

// The Ascend 950's way: a piece is converted in registers, laid out as fractals, and copied from UB straight into L1.
#ifndef CATGEN_WEIGHTS_THROUGH_L1_HPP
#define CATGEN_WEIGHTS_THROUGH_L1_HPP

#include "format.hpp"
#include "fp4.hpp"

namespace Catgen::Weights {

namespace Reg = AscendC::Reg;

constexpr uint32_t LANES = 128; // of 16 bits. As floats they take two registers: the even ones, and the odd ones.

constexpr Reg::CastTrait Widening(Reg::RegLayout place) {
    return {place, Reg::SatMode::UNKNOWN, Reg::MaskMergeMode::ZEROING, AscendC::RoundMode::UNKNOWN};
}

constexpr Reg::CastTrait Narrowing(Reg::RegLayout place) {
    return {place, Reg::SatMode::NO_SAT, Reg::MaskMergeMode::ZEROING, AscendC::RoundMode::CAST_RINT};
}

constexpr Reg::CastTrait FROM_FIRST = Widening(Reg::RegLayout::ZERO);
constexpr Reg::CastTrait FROM_SECOND = Widening(Reg::RegLayout::ONE);
constexpr Reg::CastTrait FROM_THIRD = Widening(Reg::RegLayout::TWO);
constexpr Reg::CastTrait TO_FIRST = Narrowing(Reg::RegLayout::ZERO);
constexpr Reg::CastTrait TO_SECOND = Narrowing(Reg::RegLayout::ONE);
constexpr Reg::CastTrait SAME_WIDTH = {Reg::RegLayout::UNKNOWN, Reg::SatMode::UNKNOWN, Reg::MaskMergeMode::ZEROING,
                                       AscendC::RoundMode::CAST_RINT};

using Floats = Reg::RegTensor<float>;
using Words = Reg::RegTensor<uint16_t>;

template <class T>
__simd_callee__ inline void Widen(Floats& even, Floats& odd, Reg::RegTensor<T>& from, Reg::MaskReg& all) {
    Reg::Cast<float, T, FROM_FIRST>(even, from, all);
    Reg::Cast<float, T, FROM_SECOND>(odd, from, all);
}

template <class T>
__simd_callee__ inline void Narrow(Reg::RegTensor<T>& to, Floats& even, Floats& odd, Reg::MaskReg& all) {
    Reg::RegTensor<T> second;
    Reg::Cast<T, float, TO_FIRST>(to, even, all);
    Reg::Cast<T, float, TO_SECOND>(second, odd, all);
    Reg::Or((Words&)to, (Words&)to, (Words&)second, all);
}

template <Stored STORED>
__simd_callee__ inline void ReadFp8(Floats& even, Floats& odd, __ubuf__ uint8_t* from, Reg::MaskReg& all) {
    using Fp8 = std::conditional_t<STORED == Stored::FLOAT8_E5M2, fp8_e5m2_t, fp8_e4m3fn_t>;
    Reg::RegTensor<Fp8> bytes;
    Reg::LoadAlign<Fp8, Reg::LoadDist::DIST_UNPACK_B8>(bytes, (__ubuf__ Fp8*)from);
    Reg::Cast<float, Fp8, FROM_FIRST>(even, bytes, all);
    Reg::Cast<float, Fp8, FROM_THIRD>(odd, bytes, all);
}

// Every stored number is exact in either float of 16 bits.
template <Stored STORED, class T>
__simd_callee__ inline void Read(Reg::RegTensor<T>& to, __ubuf__ uint8_t* from, Reg::MaskReg& all) {
    if constexpr (STORED == Stored::INT4) {
        Reg::RegTensor<int4x2_t> pairs;
        Reg::LoadAlign<int4x2_t, Reg::LoadDist::DIST_UNPACK4_B8>(pairs, (__ubuf__ int4x2_t*)from);
        Reg::Cast<T, int4x2_t, FROM_FIRST>(to, pairs, all);
    } else if constexpr (STORED != Stored::INT8) {
        Floats even, odd;
        ReadFp8<STORED>(even, odd, from, all);
        Narrow(to, even, odd, all);
    } else if constexpr (std::is_same_v<T, half>) {
        Reg::RegTensor<int8_t> bytes;
        Reg::LoadAlign<int8_t, Reg::LoadDist::DIST_UNPACK_B8>(bytes, (__ubuf__ int8_t*)from);
        Reg::Cast<half, int8_t, FROM_FIRST>(to, bytes, all);
    } else {
        Reg::RegTensor<half> halves;
        Read<STORED>(halves, from, all);
        Reg::Cast<T, half, SAME_WIDTH>(to, halves, all);
    }
}

// How entries go over the lanes: one for all, one for each, or those of a strip again and again.
enum class Spread { ONE, EACH, STRIP };

// Floats fill both registers, and other types only the first.
template <Spread SPREAD, class T, class Entry>
__simd_callee__ inline void ReadEntries(Reg::RegTensor<T>& even, Reg::RegTensor<T>& odd, __ubuf__ Entry* from,
                                        Reg::MaskReg& all) {
    using Dist = Reg::LoadDist;
    if constexpr (!std::is_same_v<T, Entry>) {
        Reg::RegTensor<Entry> entries;
        ReadEntries<SPREAD>(entries, entries, from, all);
        Widen(even, odd, entries, all);
    } else if constexpr (sizeof(T) == 2) {
        constexpr Dist OF_SEVERAL = SPREAD == Spread::EACH ? Dist::DIST_NORM : Dist::DIST_BLK;
        Reg::LoadAlign<T, SPREAD == Spread::ONE ? Dist::DIST_BRC_B16 : OF_SEVERAL>(even, from);
    } else if constexpr (SPREAD == Spread::EACH) {
        Reg::LoadAlign<T, Dist::DIST_DINTLV_B32>(even, odd, from);
    } else if constexpr (SPREAD == Spread::STRIP) {
        Reg::RegTensor<uint32_t> places, last;
        Reg::Arange((Reg::RegTensor<int32_t>&)places, 0);
        Reg::Duplicate(last, Catlass::C0_NUM_PER_FRACTAL - 1);
        Reg::Add(places, places, places, all);
        Reg::And(places, places, last, all);
        Reg::Gather(even, from, places, all);
        Reg::Adds(places, places, 1U, all);
        Reg::Gather(odd, from, places, all);
    } else {
        Reg::LoadAlign<T, Dist::DIST_BRC_B32>(even, from);
        Reg::LoadAlign<T, Dist::DIST_BRC_B32>(odd, from);
    }
}

template <class Format, class T>
__simd_callee__ inline void Scale(Reg::RegTensor<T>& values, Reg::RegTensor<T>& scale, Reg::RegTensor<T>& offset,
                                  Reg::MaskReg& all) {
    if constexpr (Format::HAS_OFFSET) {
        Reg::Add(values, values, offset, all);
    }
    Reg::Mul(values, values, scale, all);
}

// Entries of the element's own type are applied in that type, and any others as floats.
template <class Format, class Element>
using Work = std::conditional_t<Format::HAS_SCALE && !std::is_same_v<typename Format::Entry, Element>, float, Element>;

// Converts 128 elements. As bytes they fill half of the register.
template <class Format, class Element, class T>
__simd_callee__ inline void ConvertLanes(Reg::RegTensor<Element>& values, __ubuf__ uint8_t* from,
                                         Reg::RegTensor<T>& scale, Reg::RegTensor<T>& oddScale,
                                         Reg::RegTensor<T>& offset, Reg::RegTensor<T>& oddOffset, Fp4::Codes& table,
                                         Reg::MaskReg& all) {
    if constexpr (sizeof(Element) == 1) {
        Reg::RegTensor<int16_t> wide;
        if constexpr (Format::IS_FP4) {
            Fp4::Read(wide, from, table, all);
        } else {
            Read<Format::STORED>(wide, from, all);
        }
        Reg::Pack<uint8_t, uint16_t>((Reg::RegTensor<uint8_t>&)values, (Words&)wide);
    } else if constexpr (std::is_same_v<T, float>) {
        Floats even, odd;
        if constexpr (Format::IS_FP8) {
            ReadFp8<Format::STORED>(even, odd, from, all);
        } else {
            Reg::RegTensor<half> halves;
            Read<Format::STORED>(halves, from, all);
            Widen(even, odd, halves, all);
        }
        Scale<Format>(even, scale, offset, all);
        Scale<Format>(odd, oddScale, oddOffset, all);
        Narrow(values, even, odd, all);
    } else {
        Read<Format::STORED>(values, from, all);
        if constexpr (Format::HAS_SCALE) {
            Scale<Format>(values, scale, offset, all);
        }
    }
}

template <class Format, Spread SPREAD, class T, class Entry>
__simd_callee__ inline void ReadScaling(Reg::RegTensor<T>& scale, Reg::RegTensor<T>& oddScale,
                                        Reg::RegTensor<T>& offset, Reg::RegTensor<T>& oddOffset, __ubuf__ Entry* scales,
                                        __ubuf__ Entry* offsets, uint32_t entry, Reg::MaskReg& all) {
    if constexpr (Format::HAS_SCALE) {
        ReadEntries<SPREAD>(scale, oddScale, scales + entry, all);
    }
    if constexpr (Format::HAS_OFFSET) {
        ReadEntries<SPREAD>(offset, oddOffset, offsets + entry, all);
    }
}

// Converts elements `from` to `to` of each line, into strips of 32 bytes that are STRIP such blocks apart.
template <class Format, class Element, uint32_t RUN_BYTES, uint32_t ENTRY_STEP, uint32_t STRIP>
__simd_vf__ inline void ConvertLinesVf(__ubuf__ Element* converted, __ubuf__ uint8_t* stored,
                                       __ubuf__ typename Format::Entry* scales,
                                       __ubuf__ typename Format::Entry* offsets, uint16_t lines, uint16_t registers,
                                       uint32_t from, uint32_t to) {
    constexpr uint32_t BLOCK = Catlass::BYTE_PER_C0 / sizeof(Element);
    constexpr Spread SPREAD = Format::ENTRIES_ALONG_RUN ? Spread::EACH : Spread::ONE;
    Reg::RegTensor<Work<Format, Element>> scale, oddScale, offset, oddOffset;
    Reg::RegTensor<Element> values;
    Reg::MaskReg all = Reg::CreateMask<uint8_t>();
    Reg::MaskReg wanted = Reg::CreateMask<uint8_t, Reg::MaskPattern::VL128>();
    Fp4::Codes table;
    if constexpr (Format::IS_FP4) {
        Fp4::MakeTable(table, all);
    }
    for (uint16_t part = 0; part < registers; ++part) {
        if constexpr (sizeof(Element) == 2) {
            Reg::MaskReg before = Reg::UpdateMask<Element>(from);
            wanted = Reg::UpdateMask<Element>(to);
            Reg::Xor(wanted, wanted, before, all);
        }
        if constexpr (!Format::ENTRIES_BY_LINE) {
            ReadScaling<Format, SPREAD>(scale, oddScale, offset, oddOffset, scales, offsets,
                                        Format::ENTRIES_ALONG_RUN ? part * LANES : 0, all);
        }
        for (uint16_t line = 0; line < lines; ++line) {
            if constexpr (Format::ENTRIES_BY_LINE) {
                ReadScaling<Format, SPREAD>(scale, oddScale, offset, oddOffset, scales, offsets, line * ENTRY_STEP,
                                            all);
            }
            ConvertLanes<Format>(values, stored + line * RUN_BYTES + part * (LANES / Format::PER_BYTE), scale, oddScale,
                                 offset, oddOffset, table, all);
            Reg::StoreAlign<Element, Reg::DataCopyMode::DATA_BLOCK_COPY>(
                converted + part * LANES * STRIP + line * BLOCK, values, STRIP, wanted);
        }
    }
}

// For weights that are in those strips already.
template <class Format, class Element, uint32_t STRIP>
__simd_vf__ inline void ConvertStripsVf(__ubuf__ Element* converted, __ubuf__ uint8_t* stored,
                                        __ubuf__ typename Format::Entry* scales,
                                        __ubuf__ typename Format::Entry* offsets, uint16_t strips, uint16_t registers) {
    constexpr uint32_t BLOCK = Catlass::BYTE_PER_C0 / sizeof(Element);
    constexpr Spread SPREAD = Format::ENTRIES_ALONG_RUN ? Spread::STRIP : Spread::ONE;
    Reg::RegTensor<Work<Format, Element>> scale, oddScale, offset, oddOffset;
    Reg::RegTensor<Element> values;
    Reg::MaskReg all = Reg::CreateMask<uint8_t>();
    Reg::MaskReg wanted = Reg::CreateMask<Element, Reg::MaskPattern::VL128>();
    Fp4::Codes table;
    if constexpr (Format::IS_FP4) {
        Fp4::MakeTable(table, all);
    }
    for (uint16_t strip = 0; strip < strips; ++strip) {
        ReadScaling<Format, SPREAD>(scale, oddScale, offset, oddOffset, scales, offsets,
                                    Format::ENTRIES_ALONG_RUN ? strip * BLOCK : 0, all);
        for (uint16_t part = 0; part < registers; ++part) {
            uint32_t at = strip * STRIP * BLOCK + part * LANES;
            ConvertLanes<Format>(values, stored + at / Format::PER_BYTE, scale, oddScale, offset, oddOffset, table,
                                 all);
            Reg::StoreAlign(converted + at, values, wanted);
        }
    }
}

template <class Format, class Element, class Room>
struct Way {
    // Where a store scatters eight blocks, an odd distance puts them in different banks.
    static constexpr uint32_t STRIP = Format::IN_FRACTALS ? Room::LINES : Room::LINES | 1;
    static constexpr uint32_t CONVERTED_BYTES = STRIP * Room::RUN * sizeof(Element);
    static constexpr uint32_t SCRATCH_BYTES = 0;
    static constexpr uint32_t BLOCK = Catlass::BYTE_PER_C0 / sizeof(Element);
    using Entry = typename Format::Entry;

    CATLASS_DEVICE static void Convert(Buffers<Element, Entry> const& ub, Piece const& piece) {
        auto converted = UbPointer(ub.converted);
        auto stored = UbPointer(ub.stored);
        auto scales = UbPointer(ub.scale);
        auto offsets = UbPointer(ub.offset);
        if constexpr (Format::IN_FRACTALS) {
            asc_vf_call<ConvertStripsVf<Format, Element, STRIP>>(
                converted, stored, scales, offsets, static_cast<uint16_t>(CeilDiv<BLOCK>(piece.length)),
                static_cast<uint16_t>(CeilDiv<LANES>(piece.lines * BLOCK)));
        } else {
            for (uint32_t from = 0, entry = 0; from < piece.length; ++entry) {
                uint32_t rest = piece.length - from;
                uint32_t to = from + Together<Format::RUNS_ALONG_K ? Format::GROUP : 0>(piece.start + from, rest);
                uint32_t base = from / LANES * LANES;
                asc_vf_call<ConvertLinesVf<Format, Element, Room::RUN_BYTES, Room::ENTRY_STEP, STRIP>>(
                    converted + base * STRIP, stored + base / Format::PER_BYTE, scales + entry, offsets + entry,
                    static_cast<uint16_t>(piece.lines), static_cast<uint16_t>(CeilDiv<LANES>(to - base)), from - base,
                    RoundUp<BLOCK>(to) - base);
                from = to;
            }
        }
    }

    // `place` is that of the piece in a chunk of CHUNK_LINES lines.
    template <uint32_t CHUNK_LINES, uint32_t /*CHUNK_RUN*/>
    CATLASS_DEVICE static void Deliver(AscendC::LocalTensor<Element> const& chunk,
                                       AscendC::LocalTensor<Element> const& converted, Piece const& place) {
        AscendC::DataCopyParams strips(CeilDiv<BLOCK>(place.length), place.lines, STRIP - place.lines,
                                       CHUNK_LINES - place.lines);
        AscendC::DataCopy(chunk[place.start * CHUNK_LINES + place.line * BLOCK], converted, strips);
    }
};

} // namespace Catgen::Weights

#endif // CATGEN_WEIGHTS_THROUGH_L1_HPP

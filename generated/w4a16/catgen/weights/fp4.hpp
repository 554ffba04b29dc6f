// FP4 to E4M3, which holds each of its values. The chip has no such cast, so each nibble is looked up.
#ifndef CATGEN_WEIGHTS_FP4_HPP
#define CATGEN_WEIGHTS_FP4_HPP

#include "catlass/catlass.hpp"

namespace Catgen::Weights::Fp4 {

namespace Reg = AscendC::Reg;

using Codes = Reg::RegTensor<int16_t>;

// In each lane, the E4M3 for the last four bits of the lane's number. The sizes are 0, 0x30, and from 0x38 on in fours.
__simd_callee__ inline void MakeTable(Codes& table, Reg::MaskReg& all) {
    Codes lane, size, other;
    Reg::Arange(lane, int16_t{0});
    Reg::Duplicate(size, int16_t{7}, all);
    Reg::And(size, size, lane, all);
    Reg::Muls(table, size, int16_t{0x30}, all);
    Reg::Muls(other, size, int16_t{8}, all);
    Reg::Adds(other, other, int16_t{0x28}, all);
    Reg::Min(table, table, other, all);
    Reg::Muls(other, size, int16_t{4}, all);
    Reg::Adds(other, other, int16_t{0x30}, all);
    Reg::Min(table, table, other, all);
    Reg::Duplicate(other, int16_t{8}, all); // the sign
    Reg::And(other, other, lane, all);
    Reg::ShiftLefts(other, other, int16_t{4}, all);
    Reg::Or(table, table, other, all);
}

// Each nibble becomes the last four bits of a lane. Gather counts modulo the lanes, so the other bits do no harm.
__simd_callee__ inline void Read(Codes& to, __ubuf__ uint8_t* from, Codes& table, Reg::MaskReg& all) {
    Reg::RegTensor<uint8_t> bytes;
    Reg::LoadAlign<uint8_t, Reg::LoadDist::DIST_UNPACK4_B8>(bytes, from);
    Reg::Muls((Reg::RegTensor<uint32_t>&)bytes, (Reg::RegTensor<uint32_t>&)bytes, 0x1001U, all);
    Reg::Gather(to, table, (Reg::RegTensor<uint16_t>&)bytes);
}

} // namespace Catgen::Weights::Fp4

#endif // CATGEN_WEIGHTS_FP4_HPP

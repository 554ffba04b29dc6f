// How vector functions convert between types. Every value keeps to the low end of its own 32-bit lane.
#ifndef CATGEN_EVG_CAST_TRAITS_HPP
#define CATGEN_EVG_CAST_TRAITS_HPP

#include "catlass/catlass.hpp"

namespace Catgen {

using AscendC::RoundMode;
using AscendC::Reg::CastTrait;
using AscendC::Reg::MaskMergeMode;
using AscendC::Reg::RegLayout;
using AscendC::Reg::SatMode;

constexpr CastTrait WIDEN = {RegLayout::ZERO, SatMode::UNKNOWN, MaskMergeMode::ZEROING, RoundMode::UNKNOWN};
constexpr CastTrait NARROW = {RegLayout::ZERO, SatMode::NO_SAT, MaskMergeMode::ZEROING, RoundMode::CAST_RINT};
constexpr CastTrait TRUNCATE = {RegLayout::ZERO, SatMode::NO_SAT, MaskMergeMode::ZEROING, RoundMode::CAST_TRUNC};
constexpr CastTrait NARROW_TO_INT = {RegLayout::ZERO, SatMode::SAT, MaskMergeMode::ZEROING, RoundMode::CAST_RINT};
constexpr CastTrait FROM_INT = {RegLayout::UNKNOWN, SatMode::UNKNOWN, MaskMergeMode::ZEROING, RoundMode::CAST_RINT};
constexpr CastTrait TO_INT = {RegLayout::UNKNOWN, SatMode::SAT, MaskMergeMode::ZEROING, RoundMode::CAST_RINT};

} // namespace Catgen

#endif

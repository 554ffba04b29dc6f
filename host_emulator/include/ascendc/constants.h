// The devkit's constants, with its types.
#pragma once

#include "ascendc/language.h"

#ifndef ASCENDC_CPU_DEBUG
#include "ascendc/type_numbers.h"
#endif

namespace AscendC {

// Blocks, repeats and masks
constexpr uint16_t ONE_BLK_SIZE = 32, MAX_HALF_MASK_LEN = 64;
constexpr uint32_t ONE_BLOCK_SIZE = 32, ONE_BLK_HALF_NUM = 16, ONE_BLK_FLOAT_NUM = 8, VECTOR_REG_WIDTH = 256,
                   VECTOR_REG_WIDTH_2XVL = 512, HALF_REPEAT_SIZE = 128, FLOAT_REPEAT_SIZE = 64,
                   ONE_REPEAT_HALF_SIZE = 128, ONE_REPEAT_FLOAT_SIZE = 64, MAX_REPEAT_HALF_SIZE = 255 * 128,
                   MAX_REPEAT_FLOAT_SIZE = 255 * 64, B64_DATA_NUM_PER_REPEAT = 32, BRCB_BROADCAST_NUMBER = 8,
                   BRCB_MAX_REPEAT_SIZE = 255 * 8;
constexpr int32_t ONE_REPEAT_BYTE_SIZE = 256, DEFAULT_BLOCK_SIZE = 256, DEFAULT_BLK_NUM = 8, DEFAULT_BLK_STRIDE = 1,
                  MAX_REPEAT_TIMES = 255, MIN_REPEAT_TIMES = 0, FULL_MASK_LEN = 128, HALF_MASK_LEN = 64,
                  B16_DATA_NUM_PER_REPEAT = 128, B32_DATA_NUM_PER_REPEAT = 64, DEFAULT_REDUCE_DST_REP_STRIDE = 1,
                  VREDUCE_PER_REP_OUTPUT = 2, MIN_BLOCK_LEN = 1;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8, HALF_DEFAULT_REPEAT_STRIDE = 4, ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2,
                  B16_DATA_NUM_PER_BLOCK = 16, B32_DATA_NUM_PER_BLOCK = 8, DEFAULT_DATA_COPY_NBURST = 1,
                  DEFAULT_DATA_COPY_STRIDE = 0, MRG_SORT_ELEMENT_LEN = 4, PAD_SIZE = 4;
constexpr uint64_t FULL_MASK = ~uint64_t{0}, MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {};

// Numbers
constexpr uint8_t B8_BYTE_SIZE = 1, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8;
constexpr int32_t ONE_BYTE_BIT_SIZE = 8, HALF_FACTOR = 2, DOUBLE_FACTOR = 2, K_MAX_DIM = 8;
constexpr uint32_t INT4_TWO = 2, INT4_BIT_NUM = 4, F32_INF = 0x7f800000, F32_NEG_INF = 0xff800000, F32_NAN = 0x7fc00000;

// The cube
constexpr int32_t BLOCK_CUBE = 16, CUBE_MAX_SIZE = 256, DEFAULT_C0_SIZE = 32, BYTE_PER_FRACTAL = 512;

// The flags that SyncAll uses
constexpr uint16_t SYNC_AIC_FLAG = 11, SYNC_AIV_FLAG = 12, SYNC_AIC_AIV_FLAG = 13, SYNC_AIV_ONLY_ALL = 14;

// Memories
constexpr uint32_t TOTAL_UB_SIZE = (catemu::targetHas<catemu::Feature::LargeBuffers> ? 248 : 192) << 10,
                   TMP_UB_SIZE = 8 << 10,
                   TMP_UB_OFFSET = (catemu::targetHas<catemu::Feature::LargeBuffers> ? 248 : 184) << 10,
                   TOTAL_L1_SIZE = (512 << 10) - (catemu::targetHas<catemu::Feature::LargeBuffers> ? 0 : 128),
                   TOTAL_L0A_SIZE = 64 << 10, TOTAL_L0B_SIZE = 64 << 10,
                   TOTAL_L0C_SIZE = (catemu::targetHas<catemu::Feature::LargeBuffers> ? 256 : 128) << 10,
                   CACHE_LINE_SIZE = 64;
constexpr int32_t TOTAL_VEC_LOCAL_SIZE = TMP_UB_OFFSET;

} // namespace AscendC

constexpr uint64_t ASC_UB_SIZE = AscendC::TOTAL_UB_SIZE - (catemu::targetHas<catemu::Feature::LargeBuffers> ? 0 : 256),
                   ASC_L1_SIZE = (512 << 10) - (catemu::targetHas<catemu::Feature::LargeBuffers> ? 0 : 256),
                   ASC_L0A_SIZE = 64 << 10, ASC_L0B_SIZE = 64 << 10, ASC_L0C_SIZE = AscendC::TOTAL_L0C_SIZE,
                   ASC_BT_SIZE = (catemu::targetHas<catemu::Feature::LargeBuffers> ? 4 : 1) << 10;

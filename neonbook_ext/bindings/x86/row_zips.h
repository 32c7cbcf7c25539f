// The x86 binding of kernels/row_zips.py.
#pragma once
#include "neon.h"

// AVX2's byte dot product saturates, so there a lane holds two rows as int16 instead.
enum { TAPS_PER_LANE = BLOCKS == 4 ? 4 : 2, DOT_IS_SIGNED = 0 };

INTRINSIC void store_zipped(uint8_t *zipped, uint8x16x4_t rows) {
  uint8x16_t *v = rows.val, zero = {0};
  for (int half = 0; half < 2; half++) {
    uint8x16_t ab = half ? vzip2q_u8(v[0], v[1]) : vzip1q_u8(v[0], v[1]);
    uint8x16x2_t lanes = {{vzip1q_u8(ab, zero), vzip2q_u8(ab, zero)}};
    if (TAPS_PER_LANE == 4) {
      uint16x8_t cd = (uint16x8_t)(half ? vzip2q_u8(v[2], v[3]) : vzip1q_u8(v[2], v[3]));
      lanes.val[0] = (uint8x16_t)vzip1q_u16((uint16x8_t)ab, cd);
      lanes.val[1] = (uint8x16_t)vzip2q_u16((uint16x8_t)ab, cd);
    }
    vst1q_u8_x2(zipped + half * 2 * VECTOR_BYTES, lanes);
  }
}

INTRINSIC int32x4_t dot(int32x4_t acc, int8x16_t pixels, int8x16_t weights) {
#if BLOCKS == 4
  return (int32x4_t)_mm512_dpbusd_epi32(WIDE(acc), WIDE(pixels), WIDE(weights));
#else
  acc = vaddq_s32(acc, (int32x4_t)_mm256_madd_epi16(WIDE(pixels), WIDE(weights)));
  __asm__("" : "+x"(acc));  // or gcc reorders a long sum, and spills every product
  return acc;
#endif
}

// The x86 binding of kernels/row_zips.py.
#pragma once
#include "neon.h"

// AVX2's byte dot product saturates, so there a lane holds two rows as int16 instead.
enum { TAPS_PER_LANE = BLOCKS == 4 ? 4 : 2, DOT_IS_SIGNED = 0 };

INTRINSIC void zip_rows(uint8x16_t *rows, int8x16_t *lanes) {
  for (int half = 0; half < 2; half++, lanes += 2) {
    uint8x16_t ab = half ? vzip2q_u8(rows[0], rows[1]) : vzip1q_u8(rows[0], rows[1]);
#if BLOCKS == 4
    uint8x16_t cd = half ? vzip2q_u8(rows[2], rows[3]) : vzip1q_u8(rows[2], rows[3]);
    lanes[0] = (int8x16_t)vzip1q_u16((uint16x8_t)ab, (uint16x8_t)cd);
    lanes[1] = (int8x16_t)vzip2q_u16((uint16x8_t)ab, (uint16x8_t)cd);
#else
    lanes[0] = (int8x16_t)vzip1q_u8(ab, vdupq_n_u8(0));
    lanes[1] = (int8x16_t)vzip2q_u8(ab, vdupq_n_u8(0));
#endif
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

// The x86 binding of kernels/row_zips.py. Zipped lanes lie in memory in the row's own order.
#pragma once
#include "neon.h"

enum { DOT_IS_SIGNED = 0 };

#if BLOCKS == 4
enum { TAPS_PER_LANE = 4, REGISTERS = 32 };

INTRINSIC __m512i two_halves(const uint8_t *low, const uint8_t *high) {
  __m512i first = _mm512_castsi256_si512(_mm256_loadu_si256((const __m256i *)low));
  return _mm512_inserti64x4(first, _mm256_loadu_si256((const __m256i *)high), 1);
}

// Gathers four bytes of each row into every block, and then transposes the blocks.
INTRINSIC void zip_rows(uint8_t *zipped, const uint8_t *a, const uint8_t *b, const uint8_t *c,
                        const uint8_t *d, uint8_t flip) {
  int32x4_t first = {0, 8, 16, 24, 1, 9, 17, 25, 2, 10, 18, 26, 3, 11, 19, 27}, second = first + 4;
  __m512i transpose = _mm512_set4_epi32(0x0f0b0703, 0x0e0a0602, 0x0d090501, 0x0c080400);
  __asm__("" : "+v"(first));  // or the compiler loads each constant again for every use
  __asm__("" : "+v"(second));
  __asm__("" : "+v"(transpose));
  for (int half = 0; half < 64; half += 32) {
    __m512i ab = two_halves(a + half, b + half) ^ WIDE(vdupq_n_u8(flip));
    __m512i cd = two_halves(c + half, d + half) ^ WIDE(vdupq_n_u8(flip));
    for (int k = 0; k < 2; k++) {
      __m512i blocks = _mm512_permutex2var_epi32(ab, WIDE(k ? second : first), cd);
      _mm512_storeu_si512(zipped + 4 * half + 64 * k, _mm512_shuffle_epi8(blocks, transpose));
    }
  }
}

INTRINSIC int32x4_t dot(int32x4_t acc, int8x16_t pixels, int8x16_t weights) {
  return (int32x4_t)_mm512_dpbusd_epi32(WIDE(acc), WIDE(pixels), WIDE(weights));
}

#else
// AVX2's byte dot product saturates, so a lane holds two rows as int16 instead.
enum { TAPS_PER_LANE = 2, REGISTERS = 16 };

INTRINSIC void zip_rows(uint8_t *zipped, const uint8_t *a, const uint8_t *b, const uint8_t *c,
                        const uint8_t *d, uint8_t flip) {
  const __m256i order = _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7);
  uint8x16_t upper = (uint8x16_t)_mm256_permutevar8x32_epi32(WIDE(vld1q_u8(a) ^ flip), order);
  uint8x16_t lower = (uint8x16_t)_mm256_permutevar8x32_epi32(WIDE(vld1q_u8(b) ^ flip), order);
  uint8x16_t low = vzip1q_u8(upper, lower), high = vzip2q_u8(upper, lower), zero = {0};
  vst1q_u8_x4(zipped, (uint8x16x4_t){{vzip1q_u8(low, zero), vzip2q_u8(low, zero),
                                      vzip1q_u8(high, zero), vzip2q_u8(high, zero)}});
}

INTRINSIC int32x4_t dot(int32x4_t acc, int8x16_t pixels, int8x16_t weights) {
  acc = vaddq_s32(acc, (int32x4_t)_mm256_madd_epi16(WIDE(pixels), WIDE(weights)));
  __asm__("" : "+x"(acc));  // or gcc reorders a long sum, and spills every product
  return acc;
}
#endif

INTRINSIC int8x16x4_t load_zipped(const uint8_t *zipped, const ptrdiff_t *starts) {
  int8x16x4_t lanes;
  __asm__("" : "+r"(zipped));  // or gcc keeps an address for every tap and block, and spills them
  for (int k = 0; k < 4; k++)
    lanes.val[k] = vld1q_s8((const int8_t *)zipped + starts[k * BLOCKS / 4] + k * VECTOR_BYTES % 64);
  return lanes;
}

INTRINSIC int8x16_t in_row_order(int8x16_t codes) {
#if BLOCKS == 4
  const int32x4_t order = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
  return (int8x16_t)_mm512_permutexvar_epi32(WIDE(order), WIDE(codes));
#else
  const int32x4_t order = {0, 4, 1, 5, 2, 6, 3, 7};
  return (int8x16_t)_mm256_permutevar8x32_epi32(WIDE(codes), WIDE(order));
#endif
}

// kernels/filter_steps.py for AVX2 and AVX-512. Registers hold consecutive elements, so whatever
// unpacks or packs within 128-bit blocks is paired with a permute.
#pragma once
#include "neon.h"

enum {
  SHORT_SUMS = BLOCKS == 4 ? 4 : 8,
  LONG_SUMS = 8,
  PIXEL_OFFSET = 0,                  // x86 multiplies unsigned bytes by signed ones
  DIGIT_BITS = BLOCKS == 4 ? 8 : 7,  // with 7 bits, vpmaddubsw cannot saturate: 2 × 64 × 255
  PRODUCT_SHIFT = 32,
  DOT_COST = BLOCKS == 4 ? 4 : 12,
  WIDENING_COST = BLOCKS == 4 ? 4 : 8,
  LONG_COST = 12,
};

#if BLOCKS == 4
typedef __m256i half_t;
#define PERMUTE_32(v, order) _mm512_permutexvar_epi32(order, v)
#define ZIP_ORDER _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15)
#define PACK_ORDER ZIP_ORDER
#define AFTER_PACK(v) _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), v)
#else
typedef __m128i half_t;
#define PERMUTE_32(v, order) _mm256_permutevar8x32_epi32(v, order)
#define ZIP_ORDER _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7)
#define PACK_ORDER _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)
#define AFTER_PACK(v) _mm256_permute4x64_epi64(v, 0xD8)
#endif

INTRINSIC void widen_pixels(uint16_t *line, const uint8_t *source) {
  for (int i = 0; i < 2; i++) {
    half_t pixels;
    memcpy(&pixels, source + i * sizeof pixels, sizeof pixels);
    vst1q_u16(line + i * sizeof pixels, (uint16x8_t)X86(cvtepu8_epi16)(pixels));
  }
}

INTRINSIC void zip_pixels(uint8_t *line, uint8x16x4_t rows) {
  wide_t r[4];
  for (int i = 0; i < 4; i++) r[i] = PERMUTE_32(WIDE(rows.val[i]), ZIP_ORDER);
  wide_t upper[2] = {X86(unpacklo_epi8)(r[0], r[1]), X86(unpackhi_epi8)(r[0], r[1])};
  wide_t lower[2] = {X86(unpacklo_epi8)(r[2], r[3]), X86(unpackhi_epi8)(r[2], r[3])};
  for (int i = 0; i < 2; i++, line += 2 * VECTOR_BYTES) {
    vst1q_u8(line, (uint8x16_t)X86(unpacklo_epi16)(upper[i], lower[i]));
    vst1q_u8(line + VECTOR_BYTES, (uint8x16_t)X86(unpackhi_epi16)(upper[i], lower[i]));
  }
}

INTRINSIC int32x4_t add_word_dots(int32x4_t sums, wide_t a, wide_t b) {
#if BLOCKS == 4
  return (int32x4_t)_mm512_dpwssd_epi32(WIDE(sums), a, b);
#else
  return vaddq_s32(sums, (int32x4_t)_mm256_madd_epi16(a, b));
#endif
}

INTRINSIC int32x4_t add_dots(int32x4_t sums, int8x16_t columns, int8x16_t taps) {
#if BLOCKS == 4
  return (int32x4_t)_mm512_dpbusd_epi32(WIDE(sums), WIDE(columns), WIDE(taps));
#else
  return add_word_dots(sums, _mm256_maddubs_epi16(WIDE(columns), WIDE(taps)), _mm256_set1_epi16(1));
#endif
}

// The pair (tap, 0) picks the even lanes and (0, tap) the odd ones, so no shuffle is needed yet.
INTRINSIC void add_products(int32x4_t *sums, int16x8_t values, const int16_t *taps) {
  for (int i = 0; i < 2; i++)
    sums[i] = add_word_dots(sums[i], WIDE(values), WIDE(vld1q_dup_s32((int32_t *)taps + i)));
}

INTRINSIC void put_in_order(int32x4_t *sums) {
  wide_t even = WIDE(sums[0]), odd = WIDE(sums[1]);
#if BLOCKS == 4
  int32x4_t order = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
  sums[0] = (int32x4_t)_mm512_permutex2var_epi32(even, WIDE(order), odd);
  sums[1] = (int32x4_t)_mm512_permutex2var_epi32(even, WIDE(order + 8), odd);
#else
  wide_t low = _mm256_unpacklo_epi32(even, odd), high = _mm256_unpackhi_epi32(even, odd);
  sums[0] = (int32x4_t)_mm256_permute2x128_si256(low, high, 0x20);
  sums[1] = (int32x4_t)_mm256_permute2x128_si256(low, high, 0x31);
#endif
}

INTRINSIC void add_exact_products(float64x2_t *sums, int32x4_t values, float64x2_t tap) {
  union { int32x4_t whole; half_t half[2]; } in = {values};
  for (int i = 0; i < 2; i++) sums[i] = X86(fmadd_pd)(X86(cvtepi32_pd)(in.half[i]), tap, sums[i]);
}

// x86 converts whatever is out of range to INT32_MIN, which is right at the low end only.
INTRINSIC int32x4_t truncated_products(float64x2_t *sums, float64x2_t factor) {
  union { int32x4_t whole; half_t half[2]; } out;
  for (int i = 0; i < 2; i++)
    out.half[i] = X86(cvttpd_epi32)(X86(min_pd)(sums[i] * factor, vdupq_n_f64(INT32_MAX)));
  return out.whole;
}

SAME_AS(high_product_u16, uint16x8_t, mulhi_epu16)

// `b` is the same in every lane.
INTRINSIC int32x4_t high_product_s32(int32x4_t a, int32x4_t b) {
  wide_t even = X86(mul_epi32)(WIDE(a), WIDE(b));
  wide_t odd = X86(mul_epi32)(X86(srli_epi64)(WIDE(a), 32), WIDE(b));
#if BLOCKS == 4
  return (int32x4_t)_mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_DDBB);
#else
  return (int32x4_t)_mm256_blend_epi32(odd, _mm256_shuffle_epi32(even, 0xF5), 0x55);
#endif
}

INTRINSIC uint16x8_t shift_down_u16(uint16x8_t values, int bits) {
#if BLOCKS == 4
  return (uint16x8_t)_mm512_srlv_epi16(WIDE(values), _mm512_set1_epi16(bits));
#else
  return (uint16x8_t)_mm256_srl_epi16(WIDE(values), _mm_cvtsi32_si128(bits));
#endif
}

INTRINSIC int32x4_t shift_down_s32(int32x4_t values, int bits) {
  return (int32x4_t)X86(srav_epi32)(WIDE(values), X86(set1_epi32)(bits));
}

INTRINSIC uint8x16_t shorts_to_bytes(int16x8_t low, int16x8_t high) {
  return (uint8x16_t)AFTER_PACK(X86(packus_epi16)(WIDE(low), WIDE(high)));
}

INTRINSIC int16x8_t longs_to_shorts(int32x4_t low, int32x4_t high) {
  return (int16x8_t)AFTER_PACK(X86(packs_epi32)(WIDE(low), WIDE(high)));
}

INTRINSIC uint8x16_t longs_to_bytes(int32x4_t *sums) {
  wide_t low = X86(packs_epi32)(WIDE(sums[0]), WIDE(sums[1]));
  wide_t high = X86(packs_epi32)(WIDE(sums[2]), WIDE(sums[3]));
  return (uint8x16_t)PERMUTE_32(X86(packus_epi16)(low, high), PACK_ORDER);
}

INTRINSIC void fetch_ahead(const uint8_t *address) { __builtin_prefetch(address); }

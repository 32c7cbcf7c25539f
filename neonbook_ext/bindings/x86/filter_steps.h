// kernels/filter_steps.py for AVX2 and AVX-512. Each 128-bit block filters 16 pixels of its own:
// unpacking spreads them over the same block of two or four registers, and packing gathers them.
#pragma once
#include "neon.h"

enum {
  TILE_ROWS = BLOCKS == 4 ? 4 : 2,   // AVX2 has only 16 registers
  BAND_ROWS = 32,
  PIXEL_OFFSET = 0,                  // x86 multiplies unsigned bytes by signed ones
  DIGIT_BITS = BLOCKS == 4 ? 8 : 7,  // with 7, vpmaddubsw cannot saturate: 2 × 64 × 255
  PRODUCT_SHIFT = 32,
  SHARES_PAIRS = 1,                  // each pair is unpacked once
  DOT_COST = BLOCKS == 4 ? 1 : 3,
  MULTIPLY_COST = 3,
  HIGH_PRODUCT_COST = 4,
};

#if BLOCKS == 4
typedef __m256i half_t;
#else
typedef __m128i half_t;
#endif

INTRINSIC void store_fours(int8_t *line, uint8x16_t *pixels, int is_signed) {
  wide_t a = WIDE(HELD(pixels[0])), b = WIDE(HELD(pixels[1]));
  wide_t c = WIDE(HELD(pixels[2])), d = WIDE(HELD(pixels[3]));
  wide_t ab[2] = {X86(unpacklo_epi8)(a, b), X86(unpackhi_epi8)(a, b)};
  wide_t cd[2] = {X86(unpacklo_epi8)(c, d), X86(unpackhi_epi8)(c, d)};
  for (int i = 0; i < 2; i++, line += 2 * VECTOR_BYTES) {
    vst1q_s8(line, (int8x16_t)X86(unpacklo_epi16)(ab[i], cd[i]));
    vst1q_s8(line + VECTOR_BYTES, (int8x16_t)X86(unpackhi_epi16)(ab[i], cd[i]));
  }
}

INTRINSIC int8x16_t load_fours(const uint8_t *pixels, int is_signed) {
  return (int8x16_t)vld1q_u8(pixels);
}

INTRINSIC void store_interleaved(int32_t *line, int32x4_t *sums) {
  wide_t a = WIDE(sums[0]), b = WIDE(sums[1]), c = WIDE(sums[2]), d = WIDE(sums[3]);
  wide_t ab[2] = {X86(unpacklo_epi32)(a, b), X86(unpackhi_epi32)(a, b)};
  wide_t cd[2] = {X86(unpacklo_epi32)(c, d), X86(unpackhi_epi32)(c, d)};
  for (int i = 0; i < 2; i++, line += VECTOR_BYTES / 2) {
    vst1q_s32(line, (int32x4_t)X86(unpacklo_epi64)(ab[i], cd[i]));
    vst1q_s32(line + VECTOR_BYTES / 4, (int32x4_t)X86(unpackhi_epi64)(ab[i], cd[i]));
  }
}

INTRINSIC int32x4_t add_short_dots(int32x4_t sums, wide_t a, wide_t b) {
#if BLOCKS == 4
  return (int32x4_t)_mm512_dpwssd_epi32(WIDE(sums), a, b);
#else
  return HELD(vaddq_s32(sums, (int32x4_t)_mm256_madd_epi16(a, b)));
#endif
}

INTRINSIC int32x4_t add_dots(int32x4_t sums, int8x16_t fours, int8x16_t taps, int is_signed) {
  fours = HELD(fours);
#if BLOCKS == 4
  return (int32x4_t)_mm512_dpbusd_epi32(WIDE(sums), WIDE(fours), WIDE(taps));
#else
  return add_short_dots(sums, _mm256_maddubs_epi16(WIDE(fours), WIDE(taps)), _mm256_set1_epi16(1));
#endif
}

INTRINSIC void add_byte_pair(int16x8_t *sums, uint8x16_t *pixels, int8x16_t taps, int is_signed,
                             int fresh, int alone) {
  uint8x16_t a = HELD(pixels[0]), b = alone ? a : HELD(pixels[1]);
  wide_t pairs[2] = {WIDE(vzip1q_u8(a, b)), WIDE(vzip2q_u8(a, b))};
  for (int i = 0; i < 2; i++) {
    int16x8_t products = (int16x8_t)X86(maddubs_epi16)(pairs[i], WIDE(taps));
    sums[i] = fresh ? products : vaddq_s16(sums[i], products);
  }
}

INTRINSIC void add_short_pair(int32x4_t *sums, int16x8_t a, int16x8_t b, int16x8_t taps, int fresh,
                              int has_a, int has_b) {
  a = HELD(a), b = HELD(b);
  wide_t pairs[2] = {X86(unpacklo_epi16)(WIDE(a), WIDE(b)), X86(unpackhi_epi16)(WIDE(a), WIDE(b))};
  for (int i = 0; i < 2; i++)
    sums[i] = fresh ? (int32x4_t)X86(madd_epi16)(pairs[i], WIDE(taps))
                    : add_short_dots(sums[i], pairs[i], WIDE(taps));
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

INTRINSIC int16x8_t high_product_u16(int16x8_t a, uint16_t multiplier) {
  return (int16x8_t)X86(mulhi_epu16)(WIDE(a), WIDE(vdupq_n_u16(multiplier)));
}

INTRINSIC int32x4_t high_product_s32(int32x4_t a, int32_t multiplier) {
  wide_t even = X86(mul_epi32)(WIDE(a), X86(set1_epi32)(multiplier));
  wide_t odd = X86(mul_epi32)(X86(shuffle_epi32)(WIDE(a), 0xF5), X86(set1_epi32)(multiplier));
#if BLOCKS == 4
  return (int32x4_t)_mm512_mask_shuffle_epi32(odd, 0x5555, even, 0xF5);
#else
  return (int32x4_t)_mm256_blend_epi32(odd, _mm256_shuffle_epi32(even, 0xF5), 0x55);
#endif
}

INTRINSIC int16x8_t shift_down_u16(int16x8_t values, int bits) {
#if BLOCKS == 4
  return (int16x8_t)_mm512_srlv_epi16(WIDE(values), _mm512_set1_epi16(bits));
#else
  return high_product_u16(values, 0x10000 >> bits);  // one operation, where a shift takes two
#endif
}

INTRINSIC int32x4_t shift_down_s32(int32x4_t values, int bits) {
  return (int32x4_t)X86(srav_epi32)(WIDE(values), X86(set1_epi32)(bits));
}

INTRINSIC uint8x16_t shorts_to_bytes(int16x8_t low, int16x8_t high) {
  return (uint8x16_t)X86(packus_epi16)(WIDE(low), WIDE(high));
}

INTRINSIC uint8x16_t low_bytes(int16x8_t low, int16x8_t high) { return shorts_to_bytes(low, high); }

INTRINSIC int16x8_t longs_to_shorts(int32x4_t low, int32x4_t high) {
  return (int16x8_t)X86(packs_epi32)(WIDE(low), WIDE(high));
}

INTRINSIC int16x8_t longs_to_unsigned_shorts(int32x4_t low, int32x4_t high) {
  return (int16x8_t)X86(packus_epi32)(WIDE(low), WIDE(high));
}

INTRINSIC int16x8_t low_halves(int32x4_t low, int32x4_t high) {
  return longs_to_unsigned_shorts(low, high);
}

// Interleave the blocks of two registers, or undo that. With two blocks each, it is the same.
INTRINSIC void zip_blocks(wide_t *out, wide_t a, wide_t b, int undo) {
#if BLOCKS == 4
  int64x2_t order = {0, 1, 8, 9, 2, 3, 10, 11};
  out[0] = undo ? _mm512_shuffle_i64x2(a, b, 0x88) : _mm512_permutex2var_epi64(a, WIDE(order), b);
  out[1] = undo ? _mm512_shuffle_i64x2(a, b, 0xDD) : _mm512_permutex2var_epi64(a, WIDE(order + 4), b);
#else
  out[0] = _mm256_permute2x128_si256(a, b, 0x20);
  out[1] = _mm256_permute2x128_si256(a, b, 0x31);
#endif
}

INTRINSIC void load_shorts(int16x8_t *values, const int16_t *source) {
  int16x8x2_t in = vld1q_s16_x2(source);
  zip_blocks((wide_t *)values, WIDE(in.val[0]), WIDE(in.val[1]), 1);
}

INTRINSIC void store_shorts(int16_t *target, int16x8_t low, int16x8_t high) {
  int16x8x2_t out;
  zip_blocks((wide_t *)out.val, WIDE(low), WIDE(high), 0);
  vst1q_s16_x2(target, out);
}

INTRINSIC void load_longs(int32x4_t *values, const int32_t *source) {
  int32x4x4_t in = vld1q_s32_x4(source);
  wide_t first[2], second[2], pair[2];
  zip_blocks(first, WIDE(in.val[0]), WIDE(in.val[1]), 1);
  zip_blocks(second, WIDE(in.val[2]), WIDE(in.val[3]), 1);
  for (int i = 0; i < 2; i++) {
    zip_blocks(pair, first[i], second[i], 1);
    values[i] = (int32x4_t)pair[0], values[i + 2] = (int32x4_t)pair[1];
  }
}

INTRINSIC void store_longs(int32_t *target, int32x4_t *values) {
  wide_t even[2], odd[2];
  int32x4x4_t out;
  zip_blocks(even, WIDE(values[0]), WIDE(values[2]), 0);
  zip_blocks(odd, WIDE(values[1]), WIDE(values[3]), 0);
  for (int i = 0; i < 2; i++) zip_blocks((wide_t *)out.val + 2 * i, even[i], odd[i], 0);
  vst1q_s32_x4(target, out);
}

INTRINSIC void fetch_ahead(const uint8_t *near) { __builtin_prefetch(near + 160); }

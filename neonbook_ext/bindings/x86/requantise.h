// The x86 binding of kernels/requantise.py. x86 has no 32-bit multiply-high, so the even and the
// odd lanes are multiplied apart, into 64 bits.
#pragma once
#include "neon.h"

enum { DOUBLE, DOUBLE_UP, SINGLE, FLOAT };
enum { BIAS, MULTIPLIER, SHIFT, ODD_MULTIPLIER, OFFSET, RESCALE_FIELDS };
enum { DOUBLE_SHORTFALL = 1 };

INTRINSIC wide_t odd_lanes(wide_t v) { return WIDE(X86(movehdup_ps)((float32x4_t)v)); }

INTRINSIC int32x4_t high_halves(wide_t even, wide_t odd) {
#if BLOCKS == 4
  return (int32x4_t)_mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_DDBB);
#else
  return (int32x4_t)_mm256_blend_epi32(odd, _mm256_shuffle_epi32(even, 0xf5), 0x55);
#endif
}

INTRINSIC float32x4_t float_product(int32x4_t acc, int32x4_t multiplier) {
  return X86(cvtepi32_ps)(WIDE(acc)) * (float32x4_t)multiplier;
}

INTRINSIC int32x4_t rescale(int32x4_t acc, int32x4_t multiplier, int32x4_t shift, int rounding) {
  if (rounding == FLOAT) {  // an overflow would convert to INT32_MIN; any large value will do
    float32x4_t product = X86(min_ps)(float_product(acc, multiplier), vdupq_n_f32(0x1p30f));
    return (int32x4_t)X86(cvtps_epi32)(product);
  }
  int32x4_t right = vmaxq_s32(-shift, vdupq_n_s32(rounding == SINGLE)), left = shift + right;
  int32x4_t shifted = (int32x4_t)X86(sllv_epi32)(WIDE(acc), WIDE(left));
  int32x4_t fits = (int32x4_t)X86(srav_epi32)(WIDE(shifted), WIDE(left)) == acc;
  wide_t a = WIDE((shifted & fits) | ((acc >> 31 ^ INT32_MAX) & ~fits)), m = WIDE(multiplier);

  long long nudge = rounding == SINGLE ? 0 : 1 << 30;
  wide_t even = X86(mul_epi32)(a, m) + nudge;
  wide_t odd = X86(mul_epi32)(odd_lanes(a), odd_lanes(m)) + nudge;
  int32x4_t high = high_halves(even + even, odd + odd);

  int32x4_t mask = (int32x4_t)((vdupq_n_u32(1) << (uint32x4_t)right) - 1), tie = mask >> 1;
  if (rounding == DOUBLE) tie -= high >> 31;
  return (high >> right) - ((high & mask) > tie);
}

// Adding K to the accumulator makes it unsigned, and adds K·m to the product. K is chosen so that
// K·m / 2³¹ is a whole number (SINGLE), or one and a half (the others): the multiply then rounds
// as NEON's does at no cost. OFFSET takes that whole number away, and adds the shift's half.
// DOUBLE subtracts the half instead, so that the sign changes between two ties, not on one.
INTRINSIC void prepare_rescale_down(int32_t *record, int rounding) {
  if (rounding == FLOAT) return;
  uint32_t (*field)[VECTOR_BYTES] = (void *)record;
  for (int i = 0; i < VECTOR_BYTES; i++) {
    uint32_t m = field[MULTIPLIER][i], right = -field[SHIFT][i];
    uint64_t k = rounding == SINGLE || !m ? 1u << 31 : 1u << 30 | 1u << 30 >> __builtin_ctz(m);
    field[BIAS][i] += k;
    field[MULTIPLIER][i] = field[ODD_MULTIPLIER][i & ~1] = 2 * m;
    field[SHIFT][i] = right;
    field[OFFSET][i] = ((rounding == DOUBLE ? -1u : 1u) << (right - 1)) - (uint32_t)(k * m >> 31);
  }
}

INTRINSIC int32x4_t rescale_down(int32x4_t acc, int32x4x4_t *fields, int k, int rounding) {
#define FIELD(name) fields[name].val[k]
  if (rounding == FLOAT) return (int32x4_t)X86(cvtps_epi32)(float_product(acc, FIELD(MULTIPLIER)));
  wide_t even = X86(mul_epu32)(WIDE(acc), WIDE(FIELD(MULTIPLIER)));
  wide_t odd = X86(mul_epu32)(odd_lanes(WIDE(acc)), WIDE(FIELD(ODD_MULTIPLIER)));
  int32x4_t high = vaddq_s32(high_halves(even, odd), FIELD(OFFSET));
  if (rounding == DOUBLE) {  // take 1 from a negative value, so that ties go away from zero
#if BLOCKS == 4
    // This adds the top byte: just the sign, wherever `_scales_down` in the packer lets it matter.
    high = (int32x4_t)_mm512_dpbusd_epi32(WIDE(high), _mm512_set1_epi32(1 << 24), WIDE(high));
#else
    high += high >> 31;
#endif
  }
  return high >> FIELD(SHIFT);
#undef FIELD
}

INTRINSIC int8x16_t narrow(int32x4x4_t values, int16x8_t zero_point) {
  wide_t low = X86(packs_epi32)(WIDE(values.val[0]), WIDE(values.val[1]));
  wide_t high = X86(packs_epi32)(WIDE(values.val[2]), WIDE(values.val[3]));
  return (int8x16_t)X86(packs_epi16)(X86(adds_epi16)(low, WIDE(zero_point)),
                                     X86(adds_epi16)(high, WIDE(zero_point)));
}

// Integer multiplies and shifts for the wide binding.
#pragma once

SAME_AS(vmulq_u16, uint16x8_t, mullo_epi16)
SAME_AS(vmulq_s32, int32x4_t, mullo_epi32)

INTRINSIC uint16x8_t vmlaq_u16(uint16x8_t sums, uint16x8_t a, uint16x8_t b) {
  return sums + vmulq_u16(a, b);
}
INTRINSIC int32x4_t vmlaq_s32(int32x4_t sums, int32x4_t a, int32x4_t b) {
  return vaddq_s32(sums, vmulq_s32(a, b));
}

INTRINSIC int32x4_t vshlq_n_s32(int32x4_t v, int n) { return (int32x4_t)((uint32x4_t)v << n); }
INTRINSIC int32x4_t vshrq_n_s32(int32x4_t v, int n) { return v >> n; }

INTRINSIC int32x4_t vld1q_dup_s32(const int32_t *p) { return vdupq_n_s32(*p); }

VECTOR(f64, double, float64x2)

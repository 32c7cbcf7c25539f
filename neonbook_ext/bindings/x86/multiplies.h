// Integer multiplies and shifts for the wide binding.
#pragma once

// Holds a value in a register. Left to itself, gcc loads an operand again for each use, and
// regroups a long sum so that it forms every product first and spills them.
#define HELD(value) ({ __auto_type held = (value); __asm__("" : "+v"(held)); held; })

INTRINSIC int16x8_t vmulq_s16(int16x8_t a, int16x8_t b) { return HELD(a) * b; }
INTRINSIC int32x4_t vmulq_s32(int32x4_t a, int32x4_t b) { return HELD(a) * b; }

INTRINSIC int16x8_t vmlaq_s16(int16x8_t sums, int16x8_t a, int16x8_t b) {
  return HELD(vaddq_s16(sums, vmulq_s16(a, b)));
}
INTRINSIC int32x4_t vmlaq_s32(int32x4_t sums, int32x4_t a, int32x4_t b) {
  return HELD(vaddq_s32(sums, vmulq_s32(a, b)));
}

INTRINSIC int32x4_t vshlq_n_s32(int32x4_t v, int n) { return (int32x4_t)((uint32x4_t)v << n); }
INTRINSIC int32x4_t vshrq_n_s32(int32x4_t v, int n) { return v >> n; }

INTRINSIC int16x8_t vld1q_dup_s16(const int16_t *p) { return vdupq_n_s16(*p); }
INTRINSIC int32x4_t vld1q_dup_s32(const int32_t *p) { return vdupq_n_s32(*p); }

VECTOR(f64, double, float64x2)

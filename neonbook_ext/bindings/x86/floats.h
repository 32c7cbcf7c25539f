// Floating-point arithmetic for the wide binding.
#pragma once

INTRINSIC float32x4_t vsubq_f32(float32x4_t a, float32x4_t b) { return a - b; }

INTRINSIC float32x4_t vfmaq_f32(float32x4_t sum, float32x4_t a, float32x4_t b) {
  return X86(fmadd_ps)(a, b, sum);
}

INTRINSIC float32x4_t vld1q_dup_f32(const float32_t *p) { return X86(set1_ps)(*p); }

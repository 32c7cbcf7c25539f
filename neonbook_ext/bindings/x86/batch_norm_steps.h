// kernels/batch_norm_steps.py for the wide binding.
#pragma once
#include "neon.h"

INTRINSIC float32x4_t widen(const float16_t *source) {
#if BLOCKS == 4
  return _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)source));
#else
  return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)source));
#endif
}

INTRINSIC void narrow(float16_t *target, float32x4_t values) {
  __auto_type halves = X86(cvtps_ph)(values, _MM_FROUND_TO_NEAREST_INT);
  memcpy(target, &halves, sizeof halves);
}

// x86's max and min give their second operand if either is NaN or both are zero. That matches Arm
// except for max(0, -0), so a low bound without a sign bit also clears the result's.
// A zero bound is always +0.
INTRINSIC float32x4_t clamp(float32x4_t values, float32x4_t low, float32x4_t high, int sides) {
  if (sides > 0)
    values = (float32x4_t)((int32x4_t)X86(max_ps)(low, values) & ((int32x4_t)low | INT32_MAX));
  if (sides > 1) values = X86(min_ps)(high, values);
  return values;
}

INTRINSIC float32x4x4_t widen_block(const float16_t *source) {
  float32x4x4_t block;
  for (int i = 0; i < 4; i++) block.val[i] = widen(source + i * 4 * BLOCKS);
  return block;
}

// There is no float16 arithmetic here, so the bounds stay float32 and the clamp comes first.
INTRINSIC float16x8_t narrow_bound(float32x4_t bound) { return (float16x8_t)bound; }

INTRINSIC void narrow_block(float16_t *target, float32x4x4_t block, float16x8_t low_bound,
                            float16x8_t high_bound, int sides, int streaming) {
  float32x4_t low = (float32x4_t)low_bound, high = (float32x4_t)high_bound;
  for (int i = 0; i < 4; i++, target += 4 * BLOCKS) {
#if BLOCKS == 4
    // The conversion's mask applies the low bound, which saves an instruction.
    __m512 values = block.val[i];
    __mmask16 above = sides > 0 ? _mm512_cmp_ps_mask(values, low, _CMP_NLE_UQ) : 0xFFFF;
    if (sides > 1) values = _mm512_min_ps(high, values);
    __m256i floor = _mm512_cvtps_ph(low, _MM_FROUND_TO_NEAREST_INT);
    __m256i halves = _mm512_mask_cvtps_ph(floor, above, values, _MM_FROUND_TO_NEAREST_INT);
    if (streaming) _mm256_stream_si256((__m256i *)target, halves);
#else
    __m256 values = clamp(block.val[i], low, high, sides);
    __m128i halves = _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT);
    if (streaming) _mm_stream_si128((__m128i *)target, halves);
#endif
    if (!streaming) memcpy(target, &halves, sizeof halves);
  }
}

INTRINSIC void store_single(float32_t *target, float32x4_t values, int streaming) {
  streaming ? X86(stream_ps)(target, values) : vst1q_f32(target, values);
}

INTRINSIC float32x4_t scale_of(float32x4_t gamma, float32x4_t variance, double epsilon) {
  typedef float half_register __attribute__((vector_size(VECTOR_BYTES / 2)));
  union { float32x4_t whole; half_register halves[2]; } g = {gamma}, v = {variance}, scale;
  for (int i = 0; i < 2; i++) {
    __auto_type root = X86(sqrt_pd)(X86(cvtps_pd)(v.halves[i]) + epsilon);
    scale.halves[i] = X86(cvtpd_ps)(X86(cvtps_pd)(g.halves[i]) / root);
  }
  return scale.whole;
}

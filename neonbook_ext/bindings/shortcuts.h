/* Corrections that kernels call in their inner loops, redone a register at a time. They give the
 * same bits as the lane-by-lane ones of corrections.h, whose names (exact_...) they take over. */
#ifndef NEONBOOK_SHORTCUTS_H
#define NEONBOOK_SHORTCUTS_H

#if defined(__aarch64__) && !defined(__ARM_FEATURE_DOTPROD)
#define exact_vdotq_s32 shortcut_vdotq_s32
EXACT int32x4_t vdotq_s32(int32x4_t a, int8x16_t b, int8x16_t c) {
    int32x4_t low = vpaddlq_s16(vmull_s8(vget_low_s8(b), vget_low_s8(c)));
    return vaddq_s32(a, vpaddq_s32(low, vpaddlq_s16(vmull_high_s8(b, c))));
}

#define exact_vdotq_u32 shortcut_vdotq_u32
EXACT uint32x4_t vdotq_u32(uint32x4_t a, uint8x16_t b, uint8x16_t c) {
    uint32x4_t low = vpaddlq_u16(vmull_u8(vget_low_u8(b), vget_low_u8(c)));
    return vaddq_u32(a, vpaddq_u32(low, vpaddlq_u16(vmull_high_u8(b, c))));
}
#endif

#if defined(__aarch64__) && !defined(__ARM_FEATURE_FP16_VECTOR_ARITHMETIC)
/* A float has enough digits that rounding to one first does not change the half. */
#define THROUGH_FLOATS(name)                                                                     \
    EXACT float16x8_t shortcut_##name##_f16(float16x8_t a, float16x8_t b) {                      \
        float32x4_t low = name##_f32(vcvt_f32_f16(vget_low_f16(a)), vcvt_f32_f16(vget_low_f16(b))); \
        float32x4_t high = name##_f32(vcvt_high_f32_f16(a), vcvt_high_f32_f16(b));               \
        return vcvt_high_f16_f32(vcvt_f16_f32(low), high);                                       \
    }
THROUGH_FLOATS(vaddq)
THROUGH_FLOATS(vsubq)
THROUGH_FLOATS(vmulq)
THROUGH_FLOATS(vmaxq)
THROUGH_FLOATS(vminq)
#define exact_vaddq_f16 shortcut_vaddq_f16
#define exact_vsubq_f16 shortcut_vsubq_f16
#define exact_vmulq_f16 shortcut_vmulq_f16
#define exact_vmaxq_f16 shortcut_vmaxq_f16
#define exact_vminq_f16 shortcut_vminq_f16
#endif

#if !defined(__aarch64__)
/* These are long, and an unrolled loop has dozens of each: called, they build much sooner. */
#define CALLED(type, name, parameters, arguments) \
    EXACT_RARE type called_##name parameters { return name arguments; }
CALLED(float32x4_t, vfmaq_f32, (float32x4_t a, float32x4_t b, float32x4_t c), (a, b, c))
CALLED(float32x4_t, vcvt_f32_f16, (float16x4_t a), (a))
CALLED(float32x4_t, vcvt_high_f32_f16, (float16x8_t a), (a))
CALLED(float16x4_t, vcvt_f16_f32, (float32x4_t a), (a))
CALLED(float16x8_t, vcvt_high_f16_f32, (float16x4_t a, float32x4_t b), (a, b))
CALLED(float16x8_t, vmaxq_f16, (float16x8_t a, float16x8_t b), (a, b))
CALLED(float16x8_t, vminq_f16, (float16x8_t a, float16x8_t b), (a, b))
#define exact_vfmaq_f32 called_vfmaq_f32
#define exact_vcvt_f32_f16 called_vcvt_f32_f16
#define exact_vcvt_high_f32_f16 called_vcvt_high_f32_f16
#define exact_vcvt_f16_f32 called_vcvt_f16_f32
#define exact_vcvt_high_f16_f32 called_vcvt_high_f16_f32
#define exact_vmaxq_f16 called_vmaxq_f16
#define exact_vminq_f16 called_vminq_f16
#endif

#if defined(__SSE2__)
#include <emmintrin.h>

#define exact_vdotq_s32 shortcut_vdotq_s32
EXACT int32x4_t vdotq_s32(int32x4_t a, int8x16_t b, int8x16_t c) {
    __m128i x = (__m128i)b, y = (__m128i)c;
    __m128i odd = _mm_madd_epi16(_mm_srai_epi16(x, 8), _mm_srai_epi16(y, 8));
    x = _mm_slli_epi16(x, 8), y = _mm_slli_epi16(y, 8);
    __m128i even = _mm_madd_epi16(_mm_srai_epi16(x, 8), _mm_srai_epi16(y, 8));
    return (int32x4_t)_mm_add_epi32((__m128i)a, _mm_add_epi32(even, odd));
}

/* x86 gives its second operand for a NaN or for two zeros, so ask both ways round. */
#define exact_vmaxq_f32 shortcut_vmaxq_f32
EXACT float32x4_t vmaxq_f32(float32x4_t a, float32x4_t b) {
    return _mm_or_ps(_mm_and_ps(_mm_max_ps(a, b), _mm_max_ps(b, a)), _mm_cmpunord_ps(a, b));
}

#define exact_vminq_f32 shortcut_vminq_f32
EXACT float32x4_t vminq_f32(float32x4_t a, float32x4_t b) {
    return _mm_or_ps(_mm_or_ps(_mm_min_ps(a, b), _mm_min_ps(b, a)), _mm_cmpunord_ps(a, b));
}

/* x86 gives INT32_MIN for whatever is out of range: flip it for the large, and clear it for NaN. */
#define exact_vcvtnq_s32_f32 shortcut_vcvtnq_s32_f32
EXACT int32x4_t vcvtnq_s32_f32(float32x4_t a) {
    __m128i large = (__m128i)_mm_cmpge_ps(a, _mm_set1_ps(0x1p31f));
    return (int32x4_t)((_mm_cvtps_epi32(a) ^ large) & (__m128i)_mm_cmpord_ps(a, a));
}
#endif

#endif

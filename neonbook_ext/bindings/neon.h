/* The 128-bit binding: NEON itself on AArch64, and SIMDe's imitation of it anywhere else. */
#ifndef NEONBOOK_NEON_H
#define NEONBOOK_NEON_H

#if defined(__aarch64__)
#include <arm_neon.h>
#else
#define SIMDE_ENABLE_NATIVE_ALIASES
#define SIMDE_NO_CHECK_IMMEDIATE_CONSTANT
/* float16_t is a struct of bits: the same under every compiler, and a move never alters a NaN. */
#define SIMDE_FLOAT16_API 1
#include <simde/arm/neon.h>
/* SIMDe has these types, but not under Arm's names. */
typedef simde_float16x4x2_t float16x4x2_t;
typedef simde_float16x4x3_t float16x4x3_t;
typedef simde_float16x4x4_t float16x4x4_t;
typedef simde_float16x8x2_t float16x8x2_t;
typedef simde_float16x8x3_t float16x8x3_t;
typedef simde_float16x8x4_t float16x8x4_t;
/* SIMDe's loads the wrong elements. Every other correction is in corrections.py. */
#undef vld1q_s64_x4
static inline int64x2x4_t vld1q_s64_x4(const int64_t *p) {
    return (int64x2x4_t){{vld1q_s64(p), vld1q_s64(p + 2), vld1q_s64(p + 4), vld1q_s64(p + 6)}};
}
#endif

#include "corrections.h"
#include "shortcuts.h"

/* ld1r takes any address, and the Compute Library's records for leftover channels rely on that.
 * The headers read through the pointer, which C allows only if it is aligned. */
#undef vld1q_dup_s32
#define vld1q_dup_s32 unaligned_vld1q_dup_s32
static inline int32x4_t vld1q_dup_s32(const void *p) {
    int32_t value;
    memcpy(&value, p, sizeof value);
    return vdupq_n_s32(value);
}

#endif

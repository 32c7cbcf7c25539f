// The wide binding: a q register is BLOCKS NEON registers side by side, two under AVX2 and four
// under AVX-512. Each operation equals the NEON one on every 128-bit block, and loads and stores
// are contiguous. Only what the kernels use is here.
#pragma once
#include <immintrin.h>
#include <stdint.h>
#include <string.h>

#include "width.h"

#if BLOCKS == 4
typedef __m512i wide_t;
#define X86(name) _mm512_##name
#else
typedef __m256i wide_t;
#define X86(name) _mm256_##name
#endif

#define INTRINSIC static inline __attribute__((always_inline))
#define WIDE(vector) ((wide_t)(vector))

typedef uint16_t float16_t;  // only ever moved or converted
typedef float float32_t;
typedef double float64_t;

// What every element type has.
#define VECTOR(suffix, element, stem)                                                          \
  typedef element stem##_t __attribute__((vector_size(VECTOR_BYTES)));                         \
  typedef struct { stem##_t val[2]; } stem##x2_t;                                              \
  typedef struct { stem##_t val[4]; } stem##x4_t;                                              \
  INTRINSIC stem##_t vld1q_##suffix(const element *p) {                                        \
    stem##_t v;                                                                                \
    memcpy(&v, p, sizeof v);                                                                   \
    return v;                                                                                  \
  }                                                                                            \
  INTRINSIC void vst1q_##suffix(element *p, stem##_t v) { memcpy(p, &v, sizeof v); }           \
  INTRINSIC stem##x2_t vld1q_##suffix##_x2(const element *p) {                                 \
    return (stem##x2_t){{vld1q_##suffix(p), vld1q_##suffix(p + VECTOR_BYTES / sizeof *p)}};    \
  }                                                                                            \
  INTRINSIC stem##x4_t vld1q_##suffix##_x4(const element *p) {                                 \
    stem##x2_t a = vld1q_##suffix##_x2(p);                                                     \
    stem##x2_t b = vld1q_##suffix##_x2(p + 2 * VECTOR_BYTES / sizeof *p);                      \
    return (stem##x4_t){{a.val[0], a.val[1], b.val[0], b.val[1]}};                             \
  }                                                                                            \
  INTRINSIC void vst1q_##suffix##_x2(element *p, stem##x2_t v) {                               \
    for (int i = 0; i < 2; i++) vst1q_##suffix(p + i * VECTOR_BYTES / sizeof *p, v.val[i]);    \
  }                                                                                            \
  INTRINSIC void vst1q_##suffix##_x4(element *p, stem##x4_t v) {                               \
    for (int i = 0; i < 4; i++) vst1q_##suffix(p + i * VECTOR_BYTES / sizeof *p, v.val[i]);    \
  }                                                                                            \
  INTRINSIC stem##_t vdupq_n_##suffix(element x) { return x - (stem##_t){0}; }

VECTOR(u8, uint8_t, uint8x16)
VECTOR(s8, int8_t, int8x16)
VECTOR(u16, uint16_t, uint16x8)
VECTOR(s16, int16_t, int16x8)
VECTOR(u32, uint32_t, uint32x4)
VECTOR(s32, int32_t, int32x4)
VECTOR(u64, uint64_t, uint64x2)
VECTOR(s64, int64_t, int64x2)
VECTOR(f16, float16_t, float16x8)
VECTOR(f32, float32_t, float32x4)

#define REINTERPRET(to, to_type, from, from_type) \
  INTRINSIC to_type vreinterpretq_##to##_##from(from_type v) { return (to_type)v; }
#define REINTERPRET_AS(to, type)                                                    \
  REINTERPRET(to, type, u8, uint8x16_t) REINTERPRET(to, type, s8, int8x16_t)        \
  REINTERPRET(to, type, u16, uint16x8_t) REINTERPRET(to, type, s16, int16x8_t)      \
  REINTERPRET(to, type, u32, uint32x4_t) REINTERPRET(to, type, s32, int32x4_t)      \
  REINTERPRET(to, type, u64, uint64x2_t) REINTERPRET(to, type, s64, int64x2_t)      \
  REINTERPRET(to, type, f16, float16x8_t) REINTERPRET(to, type, f32, float32x4_t)

REINTERPRET_AS(u8, uint8x16_t)
REINTERPRET_AS(s8, int8x16_t)
REINTERPRET_AS(u16, uint16x8_t)
REINTERPRET_AS(s16, int16x8_t)
REINTERPRET_AS(u32, uint32x4_t)
REINTERPRET_AS(s32, int32x4_t)
REINTERPRET_AS(u64, uint64x2_t)
REINTERPRET_AS(s64, int64x2_t)
REINTERPRET_AS(f16, float16x8_t)
REINTERPRET_AS(f32, float32x4_t)

// An intrinsic that is one x86 instruction on two registers of its own type.
#define SAME_AS(name, type, x86) \
  INTRINSIC type name(type a, type b) { return (type)X86(x86)(WIDE(a), WIDE(b)); }

#include "integers.h"
#include "permutes.h"
#include "floats.h"
#include "multiplies.h"

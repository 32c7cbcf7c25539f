// kernels/transpose_steps.py for the wide binding.
#pragma once
#include <stddef.h>

#include "neon.h"

#define BLOCK_AT(address) _mm_loadu_si128((const __m128i *)(address))

INTRINSIC uint8x16_t load_once(const uint8_t *source) { return HELD(vld1q_u8(source)); }

INTRINSIC uint8x16_t load_blocks(const uint8_t *source, ptrdiff_t apart) {
#if BLOCKS == 4
  __m512i blocks = _mm512_castsi128_si512(BLOCK_AT(source));
  blocks = _mm512_inserti32x4(blocks, BLOCK_AT(source + apart), 1);
  blocks = _mm512_inserti32x4(blocks, BLOCK_AT(source + 2 * apart), 2);
  return (uint8x16_t)_mm512_inserti32x4(blocks, BLOCK_AT(source + 3 * apart), 3);
#else
  return (uint8x16_t)_mm256_set_m128i(BLOCK_AT(source + apart), BLOCK_AT(source));
#endif
}

INTRINSIC uint8x16_t load_in_every_block(const uint8_t *source) {
#if BLOCKS == 4
  return (uint8x16_t)_mm512_broadcast_i32x4(BLOCK_AT(source));
#else
  return (uint8x16_t)_mm256_broadcastsi128_si256(BLOCK_AT(source));
#endif
}

INTRINSIC void store_blocks(uint8_t *target, ptrdiff_t apart, uint8x16_t blocks) {
#if BLOCKS == 4
  _mm_storeu_si128((__m128i *)target, _mm512_castsi512_si128(WIDE(blocks)));
  _mm_storeu_si128((__m128i *)(target + apart), _mm512_extracti32x4_epi32(WIDE(blocks), 1));
  _mm_storeu_si128((__m128i *)(target + 2 * apart), _mm512_extracti32x4_epi32(WIDE(blocks), 2));
  _mm_storeu_si128((__m128i *)(target + 3 * apart), _mm512_extracti32x4_epi32(WIDE(blocks), 3));
#else
  _mm256_storeu2_m128i((__m128i *)(target + apart), (__m128i *)target, WIDE(blocks));
#endif
}

INTRINSIC void stream(uint8_t *target, uint8x16_t vector) {
#if BLOCKS == 4
  _mm512_stream_si512((wide_t *)target, WIDE(vector));
#else
  _mm256_stream_si256((wide_t *)target, WIDE(vector));
#endif
}

INTRINSIC void transpose_blocks(uint8x16_t *registers) {
  wide_t *r = (wide_t *)registers;
#if BLOCKS == 4
  enum { EVEN = 0x88, ODD = 0xDD };
  for (int round = 0; round < 2; round++) {
    wide_t a = r[0], b = r[1], c = r[2], d = r[3];
    r[0] = _mm512_shuffle_i32x4(a, b, EVEN);
    r[1] = _mm512_shuffle_i32x4(c, d, EVEN);
    r[2] = _mm512_shuffle_i32x4(a, b, ODD);
    r[3] = _mm512_shuffle_i32x4(c, d, ODD);
  }
#else
  enum { LOW = 0x20, HIGH = 0x31 };
  wide_t a = r[0], b = r[1];
  r[0] = _mm256_permute2x128_si256(a, b, LOW);
  r[1] = _mm256_permute2x128_si256(a, b, HIGH);
#endif
}

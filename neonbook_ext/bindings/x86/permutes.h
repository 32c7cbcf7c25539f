// Zips for the wide binding: x86's unpacks already work within each 128-bit block.
#pragma once

#define ZIPS(suffix, type, bits)                        \
  SAME_AS(vzip1q_##suffix, type, unpacklo_epi##bits)    \
  SAME_AS(vzip2q_##suffix, type, unpackhi_epi##bits)

ZIPS(u8, uint8x16_t, 8)
ZIPS(u16, uint16x8_t, 16)
ZIPS(u32, uint32x4_t, 32)
ZIPS(u64, uint64x2_t, 64)

// The same as NEON for indices below 16, and for those from 128 up, which give zero.
SAME_AS(vqtbl1q_u8, uint8x16_t, shuffle_epi8)

// Integer sums, logic and clamps for the wide binding.
#pragma once

#define INTEGER(suffix, type, bits, sign)                           \
  SAME_AS(vaddq_##suffix, type, add_epi##bits)                      \
  SAME_AS(vsubq_##suffix, type, sub_epi##bits)                      \
  SAME_AS(vminq_##suffix, type, min_ep##sign##bits)                 \
  SAME_AS(vmaxq_##suffix, type, max_ep##sign##bits)                 \
  INTRINSIC type vandq_##suffix(type a, type b) { return a & b; }   \
  INTRINSIC type vorrq_##suffix(type a, type b) { return a | b; }   \
  INTRINSIC type veorq_##suffix(type a, type b) { return a ^ b; }

INTEGER(u8, uint8x16_t, 8, u)
INTEGER(s8, int8x16_t, 8, i)
INTEGER(u16, uint16x8_t, 16, u)
INTEGER(s16, int16x8_t, 16, i)
INTEGER(u32, uint32x4_t, 32, u)
INTEGER(s32, int32x4_t, 32, i)
SAME_AS(vqaddq_s16, int16x8_t, adds_epi16)

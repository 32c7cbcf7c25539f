"""Zip four rows of bytes, so that one dot product does four taps of a kernel column.

row a   a0 a1 a2 ...
row b   b0 b1 b2 ...          lane 0        lane 1        lane 2
row c   c0 c1 c2 ...   ->   a0 b0 c0 d0 | a1 b1 c1 d1 | a2 b2 c2 d2 | ...
row d   d0 d1 d2 ...
"""

import cython
from cython.cimports.neon import *

TAPS_PER_LANE = 4
DOT_IS_SIGNED = 1  # whether `dot` reads the zipped bytes as int8


@cython.cfunc
@cython.inline
@cython.nogil
def zip_rows(rows: cython.pointer[uint8x16_t], lanes: cython.pointer[int8x16_t]) -> cython.void:
    """Zip a register of each row into four registers of lanes: first by bytes, then by pairs."""
    ab_low = vreinterpretq_u16_u8(vzip1q_u8(rows[0], rows[1]))
    cd_low = vreinterpretq_u16_u8(vzip1q_u8(rows[2], rows[3]))
    lanes[0] = vreinterpretq_s8_u16(vzip1q_u16(ab_low, cd_low))
    lanes[1] = vreinterpretq_s8_u16(vzip2q_u16(ab_low, cd_low))
    ab_high = vreinterpretq_u16_u8(vzip2q_u8(rows[0], rows[1]))
    cd_high = vreinterpretq_u16_u8(vzip2q_u8(rows[2], rows[3]))
    lanes[2] = vreinterpretq_s8_u16(vzip1q_u16(ab_high, cd_high))
    lanes[3] = vreinterpretq_s8_u16(vzip2q_u16(ab_high, cd_high))


@cython.cfunc
@cython.inline
@cython.nogil
def dot(acc: int32x4_t, pixels: int8x16_t, weights: int8x16_t) -> int32x4_t:
    return vdotq_s32(acc, pixels, weights)

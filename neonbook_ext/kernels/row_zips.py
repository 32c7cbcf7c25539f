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
def store_zipped(zipped: cython.pointer[uint8_t], rows: uint8x16x4_t) -> cython.void:
    vst4q_u8(zipped, rows)


@cython.cfunc
@cython.inline
@cython.nogil
def dot(acc: int32x4_t, pixels: int8x16_t, weights: int8x16_t) -> int32x4_t:
    return vdotq_s32(acc, pixels, weights)

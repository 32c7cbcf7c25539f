"""Zip four rows of bytes, so that one dot product does four taps of a kernel column.

row a   a0 a1 a2 ...
row b   b0 b1 b2 ...          lane 0        lane 1        lane 2
row c   c0 c1 c2 ...   ->   a0 b0 c0 d0 | a1 b1 c1 d1 | a2 b2 c2 d2 | ...
row d   d0 d1 d2 ...
"""

import cython
from cython.cimports.neon import *

TAPS_PER_LANE = 4
REGISTERS = 32
DOT_IS_SIGNED = 1  # whether `dot` reads the zipped bytes as int8


@cython.cfunc
@cython.inline
@cython.nogil
def zip_rows(
    zipped: cython.pointer[uint8_t],
    a: cython.pointer[uint8_t],
    b: cython.pointer[uint8_t],
    c: cython.pointer[uint8_t],
    d: cython.pointer[uint8_t],
    flip: uint8_t,
) -> cython.void:
    """Zip one register of each row into four. Flipping the top bit turns uint8 into int8."""
    rows = cython.declare(uint8x16x4_t)
    rows.val[0] = vld1q_u8(a)
    rows.val[1] = vld1q_u8(b)
    rows.val[2] = vld1q_u8(c)
    rows.val[3] = vld1q_u8(d)
    if flip:
        top_bits = vdupq_n_u8(flip)
        for k in range(4):
            rows.val[k] = veorq_u8(rows.val[k], top_bits)
    vst4q_u8(zipped, rows)


@cython.cfunc
@cython.inline
@cython.nogil
def load_zipped(
    zipped: cython.pointer[uint8_t], starts: cython.pointer[cython.Py_ssize_t]
) -> int8x16x4_t:
    """Load 16 lanes for each block of a register; block k's begin at `zipped + starts[k]`."""
    return vld1q_s8_x4(cython.cast(cython.pointer[int8_t], zipped + starts[0]))


@cython.cfunc
@cython.inline
@cython.nogil
def dot(acc: int32x4_t, pixels: int8x16_t, weights: int8x16_t) -> int32x4_t:
    return vdotq_s32(acc, pixels, weights)


@cython.cfunc
@cython.inline
@cython.nogil
def in_row_order(codes: int8x16_t) -> int8x16_t:
    """Narrowing keeps to each block. This mends the order for lanes from `load_zipped`."""
    return codes

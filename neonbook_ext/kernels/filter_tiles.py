"""One tile of one stage of a filter: sum the terms in registers, divide, narrow and store.

A row of W pixels of C channels is just W × C numbers, and the pixel to the right is C numbers on.
So a term is a tap and an offset into the lines in scratch, and the window slides by loading from
that offset: the same code serves a row of taps, a column of them and a whole kernel.
"""

import cython
from cython.cimports.neon import *
from cython.cimports.width import VECTOR_BYTES

from neonbook_ext.kernels.filter_steps import (
    DIGIT_BITS,
    LONG_SUMS,
    SHORT_SUMS,
    add_dots,
    add_exact_products,
    add_products,
    high_product_s32,
    high_product_u16,
    longs_to_bytes,
    longs_to_shorts,
    put_in_order,
    shift_down_s32,
    shift_down_u16,
    shorts_to_bytes,
    truncated_products,
)

SHORT_LANES = VECTOR_BYTES // 2
LONG_LANES = VECTOR_BYTES // 4

Stage = cython.struct(
    kind=cython.int,
    count=cython.Py_ssize_t,  # of terms
    leading=cython.Py_ssize_t,  # how many of them come first and are special; see each tile
    places=cython.pointer[int32_t],  # each term's line and column
    taps=cython.pointer[int32_t],  # two words for each term, laid out for the tile's multiply
    start=int32_t,  # what sums start from: it makes up for any offset in the lines
    multiplier=int32_t,  # to divide, multiply and keep the high half (unless 0), then shift
    shift=cython.int,
    reciprocal=cython.double,
    negative=cython.bint,  # whether dividing must take care of negative sums
    result_bytes=cython.Py_ssize_t,
)


@cython.cfunc
@cython.inline
@cython.nogil
def fill_longs(sums: cython.pointer[int32x4_t], value: int32x4_t) -> cython.void:
    for i in range(LONG_SUMS):
        sums[i] = value


@cython.cfunc
@cython.inline
@cython.nogil
def store_longs(
    sums: cython.pointer[int32x4_t],
    count: cython.int,
    result_bytes: cython.Py_ssize_t,
    target: cython.pointer[uint8_t],
) -> cython.void:
    if result_bytes == 1:
        for i in range(count // 4):
            vst1q_u8(target + i * VECTOR_BYTES, longs_to_bytes(sums + 4 * i))
    elif result_bytes == 2:
        for i in range(count // 2):
            shorts = longs_to_shorts(sums[2 * i], sums[2 * i + 1])
            vst1q_s16(cython.cast(cython.pointer[int16_t], target) + i * SHORT_LANES, shorts)
    else:
        for i in range(count):
            vst1q_s32(cython.cast(cython.pointer[int32_t], target) + i * LONG_LANES, sums[i])


@cython.cfunc
@cython.inline
@cython.nogil
def divide_longs(stage: Stage, sums: cython.pointer[int32x4_t]) -> cython.void:
    """Divide by a multiplier and a shift, which the planner has proved exact for these sums."""
    if stage.multiplier:
        multiplier = vdupq_n_s32(stage.multiplier)
        for i in range(LONG_SUMS):
            sums[i] = high_product_s32(sums[i], multiplier)
    elif stage.negative:  # a shift rounds down, so lift negative sums by the divisor less 1
        lift = vdupq_n_s32((1 << stage.shift) - 1)
        for i in range(LONG_SUMS):
            sums[i] = vaddq_s32(sums[i], vandq_s32(vshrq_n_s32(sums[i], 31), lift))
    if stage.shift:
        for i in range(LONG_SUMS):
            sums[i] = shift_down_s32(sums[i], stage.shift)
    if stage.multiplier and stage.negative:  # every negative quotient has come out 1 too low
        for i in range(LONG_SUMS):
            sums[i] = vsubq_s32(sums[i], vshrq_n_s32(sums[i], 31))


@cython.cfunc
@cython.inline
@cython.nogil
def add_dot_terms(
    sums: cython.pointer[int32x4_t],
    lines: cython.pointer[uint8_t],
    offsets: cython.pointer[cython.Py_ssize_t],
    taps: cython.pointer[int32_t],
    count: cython.Py_ssize_t,
) -> cython.void:
    for term in range(count):
        upper_taps = vreinterpretq_s8_s32(vld1q_dup_s32(taps + 2 * term))
        lower_taps = vreinterpretq_s8_s32(vld1q_dup_s32(taps + 2 * term + 1))
        window = cython.cast(cython.pointer[int8_t], lines + offsets[term])
        for i in range(LONG_SUMS // 2):
            columns = vld1q_s8(window + i * VECTOR_BYTES)
            sums[i] = add_dots(sums[i], columns, upper_taps)
            sums[LONG_SUMS // 2 + i] = add_dots(sums[LONG_SUMS // 2 + i], columns, lower_taps)


@cython.cfunc
@cython.inline
@cython.nogil
def dot_tile(
    stage: Stage,
    lines: cython.pointer[uint8_t],
    offsets: cython.pointer[cython.Py_ssize_t],
    upper: cython.pointer[uint8_t],
    lower: cython.pointer[uint8_t],
) -> cython.void:
    """Two output rows from zipped lines. One lane, and a column a b c of a 3×3 kernel:

        pixels        r0 r1 r2 r3
        upper taps    a  b  c  0
        lower taps    0  a  b  c

    A tap too large for a byte is split into two digits. The leading terms hold the high ones.
    """
    sums = cython.declare(int32x4_t[LONG_SUMS])
    start, high = vdupq_n_s32(stage.start), stage.leading
    if high:
        fill_longs(sums, vdupq_n_s32(0))
        add_dot_terms(sums, lines, offsets, stage.taps, high)
        for i in range(LONG_SUMS):
            sums[i] = vaddq_s32(vshlq_n_s32(sums[i], DIGIT_BITS), start)
    else:
        fill_longs(sums, start)
    add_dot_terms(sums, lines, offsets + high, stage.taps + 2 * high, stage.count - high)
    divide_longs(stage, sums)
    store_longs(sums, LONG_SUMS // 2, stage.result_bytes, upper)
    store_longs(cython.address(sums[LONG_SUMS // 2]), LONG_SUMS // 2, stage.result_bytes, lower)


@cython.cfunc
@cython.inline
@cython.nogil
def short_tile(
    stage: Stage,
    lines: cython.pointer[uint8_t],
    offsets: cython.pointer[cython.Py_ssize_t],
    target: cython.pointer[uint8_t],
) -> cython.void:
    """16-bit sums, for taps small enough. The leading terms have a tap of 1, and only add."""
    sums = cython.declare(uint16x8_t[SHORT_SUMS])
    for i in range(SHORT_SUMS):
        sums[i] = vdupq_n_u16(stage.start)
    for term in range(stage.leading):
        window = cython.cast(cython.pointer[uint16_t], lines + offsets[term])
        for i in range(SHORT_SUMS):
            sums[i] = vaddq_u16(sums[i], vld1q_u16(window + i * SHORT_LANES))
    for term in range(stage.leading, stage.count):
        tap = vreinterpretq_u16_s32(vld1q_dup_s32(stage.taps + 2 * term))
        window = cython.cast(cython.pointer[uint16_t], lines + offsets[term])
        for i in range(SHORT_SUMS):
            sums[i] = vmlaq_u16(sums[i], vld1q_u16(window + i * SHORT_LANES), tap)

    if stage.negative:  # the result is uint8, where they would end as 0 anyway
        for i in range(SHORT_SUMS):
            clipped = vmaxq_s16(vreinterpretq_s16_u16(sums[i]), vdupq_n_s16(0))
            sums[i] = vreinterpretq_u16_s16(clipped)
    if stage.multiplier:
        multiplier = vdupq_n_u16(stage.multiplier)
        for i in range(SHORT_SUMS):
            sums[i] = high_product_u16(sums[i], multiplier)
    if stage.shift:
        for i in range(SHORT_SUMS):
            sums[i] = shift_down_u16(sums[i], stage.shift)
    if stage.result_bytes == 1:
        for i in range(SHORT_SUMS // 2):
            low, high = vreinterpretq_s16_u16(sums[2 * i]), vreinterpretq_s16_u16(sums[2 * i + 1])
            vst1q_u8(target + i * VECTOR_BYTES, shorts_to_bytes(low, high))
    else:
        for i in range(SHORT_SUMS):
            vst1q_u16(cython.cast(cython.pointer[uint16_t], target) + i * SHORT_LANES, sums[i])


@cython.cfunc
@cython.inline
@cython.nogil
def widening_tile(
    stage: Stage,
    lines: cython.pointer[uint8_t],
    offsets: cython.pointer[cython.Py_ssize_t],
    target: cython.pointer[uint8_t],
) -> cython.void:
    """32-bit sums of 16-bit lines, for any taps."""
    sums = cython.declare(int32x4_t[LONG_SUMS])
    fill_longs(sums, vdupq_n_s32(stage.start))
    for term in range(stage.count):
        taps = cython.cast(cython.pointer[int16_t], stage.taps + 2 * term)
        window = cython.cast(cython.pointer[int16_t], lines + offsets[term])
        for i in range(LONG_SUMS // 2):
            add_products(cython.address(sums[2 * i]), vld1q_s16(window + i * SHORT_LANES), taps)
    for i in range(LONG_SUMS // 2):
        put_in_order(cython.address(sums[2 * i]))
    divide_longs(stage, sums)
    store_longs(sums, LONG_SUMS, stage.result_bytes, target)


@cython.cfunc
@cython.inline
@cython.nogil
def long_tile(
    stage: Stage,
    lines: cython.pointer[uint8_t],
    offsets: cython.pointer[cython.Py_ssize_t],
    target: cython.pointer[uint8_t],
) -> cython.void:
    """32-bit sums of 32-bit lines."""
    sums = cython.declare(int32x4_t[LONG_SUMS])
    fill_longs(sums, vdupq_n_s32(0))
    for term in range(stage.count):
        tap = vld1q_dup_s32(stage.taps + 2 * term)
        window = cython.cast(cython.pointer[int32_t], lines + offsets[term])
        for i in range(LONG_SUMS):
            sums[i] = vmlaq_s32(sums[i], vld1q_s32(window + i * LONG_LANES), tap)
    divide_longs(stage, sums)
    store_longs(sums, LONG_SUMS, stage.result_bytes, target)


@cython.cfunc
@cython.inline
@cython.nogil
def exact_tile(
    stage: Stage,
    lines: cython.pointer[uint8_t],
    offsets: cython.pointer[cython.Py_ssize_t],
    target: cython.pointer[uint8_t],
) -> cython.void:
    """Sums that may pass 32 bits. They stay under 53, so float64 holds them exactly."""
    sums = cython.declare(float64x2_t[8])
    for i in range(8):
        sums[i] = vdupq_n_f64(0)
    for term in range(stage.count):
        tap = vdupq_n_f64(stage.taps[2 * term])
        window = cython.cast(cython.pointer[int32_t], lines + offsets[term])
        for i in range(4):
            add_exact_products(cython.address(sums[2 * i]), vld1q_s32(window + i * LONG_LANES), tap)
    quotients = cython.declare(int32x4_t[4])
    reciprocal = vdupq_n_f64(stage.reciprocal)
    for i in range(4):
        quotients[i] = truncated_products(cython.address(sums[2 * i]), reciprocal)
    store_longs(quotients, 4, stage.result_bytes, target)

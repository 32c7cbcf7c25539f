"""From a filter's sums to its results: divide exactly, without a divide, saturate and store."""

import cython
from cython.cimports.neon import *

from neonbook_ext.kernels.filter_steps import (
    TILE_ROWS,
    fetch_ahead,
    high_product_s32,
    high_product_u16,
    longs_to_shorts,
    low_bytes,
    low_halves,
    shift_down_s32,
    shift_down_u16,
    shorts_to_bytes,
    store_shorts,
)

# The registers of a tile, when its sums have 16 bits and when they have 32.
SHORT_SUMS = 2 * TILE_ROWS
LONG_SUMS = 4 * TILE_ROWS

# The planner proves these exact for every sum that the taps can make.
Result = cython.struct(
    multiplier=int32_t,  # multiply by this and keep the high half, unless it is 0,
    shift=cython.int,  # and then shift right
    reciprocal=cython.double,  # in their place, for sums of more than 32 bits
    negative=cython.bint,  # whether negative sums need care
    halved=cython.bint,  # whether to saturate 32-bit sums to uint16 first, and divide half as many
    in_range=cython.bint,  # whether every quotient is known to fit uint16, and the result
    size=cython.int,  # bytes in a result
)


@cython.cfunc
@cython.inline
@cython.nogil
def store_row(
    size: cython.int, low: int16x8_t, high: int16x8_t, target: cython.pointer[uint8_t]
) -> cython.void:
    fetch_ahead(target)
    if size == 1:
        vst1q_u8(target, shorts_to_bytes(low, high))
    else:
        store_shorts(cython.cast(cython.pointer[int16_t], target), low, high)


@cython.cfunc
@cython.inline
@cython.nogil
def store_tile(
    size: cython.int,
    values: cython.pointer[int16x8_t],
    targets: cython.pointer[cython.pointer[uint8_t]],
    x: cython.Py_ssize_t,
) -> cython.void:
    if size == 1:  # tested once for the whole tile
        for row in range(TILE_ROWS):
            store_row(1, values[2 * row], values[2 * row + 1], targets[row] + x)
    else:
        for row in range(TILE_ROWS):
            store_row(2, values[2 * row], values[2 * row + 1], targets[row] + x)


@cython.cfunc
@cython.inline
@cython.nogil
def divide_shorts(result: Result, sums: cython.pointer[int16x8_t]) -> cython.void:
    if result.negative:  # the result is uint8, where they would end as 0 anyway
        for i in range(SHORT_SUMS):
            sums[i] = vmaxq_s16(sums[i], vdupq_n_s16(0))
    if result.multiplier:
        for i in range(SHORT_SUMS):
            sums[i] = high_product_u16(sums[i], result.multiplier)
    if result.shift:
        for i in range(SHORT_SUMS):
            sums[i] = shift_down_u16(sums[i], result.shift)


@cython.cfunc
@cython.inline
@cython.nogil
def divide_longs(result: Result, sums: cython.pointer[int32x4_t]) -> cython.void:
    if result.multiplier:
        for i in range(LONG_SUMS):
            sums[i] = high_product_s32(sums[i], result.multiplier)
    elif result.negative:  # a shift rounds down, so raise negative sums by the divisor less 1
        almost = vdupq_n_s32((1 << result.shift) - 1)
        for i in range(LONG_SUMS):
            sums[i] = vaddq_s32(sums[i], vandq_s32(vshrq_n_s32(sums[i], 31), almost))
    if result.shift:
        for i in range(LONG_SUMS):
            sums[i] = shift_down_s32(sums[i], result.shift)
    if result.multiplier and result.negative:  # every negative quotient has come out 1 too low
        for i in range(LONG_SUMS):
            sums[i] = vsubq_s32(sums[i], vshrq_n_s32(sums[i], 31))


@cython.cfunc
@cython.inline
@cython.nogil
def narrow_longs(
    result: Result, quotients: cython.pointer[int32x4_t], values: cython.pointer[int16x8_t]
) -> cython.void:
    if result.in_range:
        for i in range(SHORT_SUMS):
            values[i] = low_halves(quotients[2 * i], quotients[2 * i + 1])
    else:
        for i in range(SHORT_SUMS):
            values[i] = longs_to_shorts(quotients[2 * i], quotients[2 * i + 1])


@cython.cfunc
@cython.inline
@cython.nogil
def store_averages(
    result: Result,
    sums: cython.pointer[int32x4_t],
    targets: cython.pointer[cython.pointer[uint8_t]],
    x: cython.Py_ssize_t,
) -> cython.void:
    """Finish a blur, whose quotients all fit uint8, with no care for signs or saturation."""
    for i in range(LONG_SUMS):
        sums[i] = high_product_s32(sums[i], result.multiplier)
    if result.shift:
        for i in range(LONG_SUMS):
            sums[i] = shift_down_s32(sums[i], result.shift)
    for row in range(TILE_ROWS):
        low = low_halves(sums[4 * row], sums[4 * row + 1])
        high = low_halves(sums[4 * row + 2], sums[4 * row + 3])
        vst1q_u8(targets[row] + x, low_bytes(low, high))

"""From a filter's sums to its results: divide exactly, without a divide, saturate and store."""

import cython
from cython.cimports.neon import *

from neonbook_ext.kernels.filter_across import LONG_LANES
from neonbook_ext.kernels.filter_steps import (
    TILE_ROWS,
    fetch_ahead,
    high_product_s32,
    high_product_u16,
    longs_to_shorts,
    shift_down_s32,
    shift_down_u16,
    shorts_to_bytes,
    store_longs,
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
    halved=cython.bint,  # whether 32-bit sums may be narrowed first, which halves the dividing
    lift=int16_t,  # added after saturating to int16, to reach the range of uint16
    size=cython.int,  # bytes in a result; 0 leaves 32-bit sums in scratch, for another pass
)


@cython.cfunc
@cython.inline
@cython.nogil
def finish_shorts(
    result: Result,
    sums: cython.pointer[int16x8_t],
    targets: cython.pointer[cython.pointer[uint8_t]],
    x: cython.Py_ssize_t,
) -> cython.void:
    if result.negative:  # the result is uint8, where they would end as 0 anyway
        for i in range(SHORT_SUMS):
            sums[i] = vmaxq_s16(sums[i], vdupq_n_s16(0))
    if result.multiplier:
        for i in range(SHORT_SUMS):
            sums[i] = high_product_u16(sums[i], result.multiplier)
    if result.shift:
        for i in range(SHORT_SUMS):
            sums[i] = shift_down_u16(sums[i], result.shift)
    if result.size == 1:
        for row in range(TILE_ROWS):
            fetch_ahead(targets[row] + x)
            vst1q_u8(targets[row] + x, shorts_to_bytes(sums[2 * row], sums[2 * row + 1]))
    else:
        for row in range(TILE_ROWS):
            fetch_ahead(targets[row] + x)
            store_shorts(
                cython.cast(cython.pointer[int16_t], targets[row] + x),
                sums[2 * row],
                sums[2 * row + 1],
            )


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
def store_row(
    result: Result,
    size: cython.int,
    values: cython.pointer[int32x4_t],
    target: cython.pointer[uint8_t],
) -> cython.void:
    if size == 0:
        for i in range(4):
            vst1q_s32(cython.cast(cython.pointer[int32_t], target) + i * LONG_LANES, values[i])
        return
    fetch_ahead(target)
    if size == 4:
        store_longs(cython.cast(cython.pointer[int32_t], target), values)
        return
    low, high = longs_to_shorts(values[0], values[1]), longs_to_shorts(values[2], values[3])
    if size == 1:
        vst1q_u8(target, shorts_to_bytes(low, high))
    else:
        lift = vdupq_n_s16(result.lift)
        store_shorts(
            cython.cast(cython.pointer[int16_t], target),
            vaddq_s16(low, lift),
            vaddq_s16(high, lift),
        )


@cython.cfunc
@cython.inline
@cython.nogil
def finish_longs(
    result: Result,
    sums: cython.pointer[int32x4_t],
    targets: cython.pointer[cython.pointer[uint8_t]],
    x: cython.Py_ssize_t,
) -> cython.void:
    divide_longs(result, sums)
    if result.size == 1:  # the usual case is tested once for the whole tile
        for row in range(TILE_ROWS):
            store_row(result, 1, sums + 4 * row, targets[row] + x)
    else:
        for row in range(TILE_ROWS):
            store_row(result, result.size, sums + 4 * row, targets[row] + x)

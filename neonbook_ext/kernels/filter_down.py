"""The second pass of a filter: from lines of scratch to output rows, a tile at a time.

Each line is loaded once for the whole tile. With taps a b c and four output rows:

    line     0  1  2  3  4  5
    row 0    a  b  c
    row 1       a  b  c
    row 2          a  b  c
    row 3             a  b  c
"""

import cython
from cython.cimports.neon import *

from neonbook_ext.kernels.filter_across import (
    LONG_LANES,
    LONG_LINE,
    PLANE_BYTES,
    SHORT_LANES,
    SHORT_LINE,
)
from neonbook_ext.kernels.filter_results import (
    LONG_SUMS,
    SHORT_SUMS,
    Result,
    finish_longs,
    finish_shorts,
    store_row,
)
from neonbook_ext.kernels.filter_steps import (
    DIGIT_BITS,
    TILE_ROWS,
    add_dots,
    add_exact_products,
    add_short_pair,
    longs_to_shorts,
    truncated_products,
)

ABSENT = 0
DOTS = 1  # fours of pixels, to 32-bit sums
SHORT = 2  # 16-bit lines, to 16-bit sums
WIDENING = 3  # 16-bit lines, to 32-bit sums
LONG = 4  # 32-bit lines, to 32-bit sums
EXACT = 5  # 32-bit lines, to sums of any size

Down = cython.struct(
    kind=cython.int,
    rows=cython.int,
    taps=cython.pointer[int32_t],  # 32 bits for each row: four bytes, two shorts or one long
    start=int32_t,  # what sums start from: it makes up for any offset in the lines
    planes=cython.Py_ssize_t,
    digits=cython.Py_ssize_t,  # a tap too large for a byte is split into digits, the highest first
    result=Result,
)


@cython.cfunc
@cython.inline
@cython.nogil
def short_tile(
    rows: cython.int,
    taps: cython.pointer[int16x8_t],
    lines: cython.pointer[uint8_t],
    sums: cython.pointer[int16x8_t],
) -> cython.void:
    for line in range(rows + TILE_ROWS - 1):
        for half in range(2):
            values = vld1q_s16(
                cython.cast(cython.pointer[int16_t], lines + line * SHORT_LINE) + half * SHORT_LANES
            )
            for row in range(TILE_ROWS):
                i = 2 * row + half
                if line == row:
                    sums[i] = vmulq_s16(values, taps[0])
                elif 0 < line - row < rows:
                    sums[i] = vmlaq_s16(sums[i], values, taps[line - row])


@cython.cfunc
@cython.inline
@cython.nogil
def add_widened(
    rows: cython.int,
    sums: cython.pointer[int32x4_t],
    lines: cython.pointer[uint8_t],
    taps: cython.pointer[int32_t],
) -> cython.void:
    """Take two lines at a time. `taps` holds each tap beside the one above: 0 a, a b, b c, c 0."""
    pair = cython.declare(int16x8_t[10])
    for i in range(rows + 1):
        pair[i] = vreinterpretq_s16_s32(vld1q_dup_s32(taps + i))
    for two in range((rows + TILE_ROWS - 1) // 2):
        line = 2 * two
        for half in range(2):
            upper = (
                cython.cast(cython.pointer[int16_t], lines + line * SHORT_LINE) + half * SHORT_LANES
            )
            a, b = vld1q_s16(upper), vld1q_s16(upper + 2 * SHORT_LANES)
            for row in range(TILE_ROWS):
                i = line - row  # a's tap
                if -1 <= i < rows:
                    add_short_pair(
                        sums + 4 * row + 2 * half, a, b, pair[i + 1], i >= 0, i + 1 < rows
                    )


@cython.cfunc
@cython.inline
@cython.nogil
def add_longs(
    kind: cython.int,
    rows: cython.int,
    sums: cython.pointer[int32x4_t],
    lines: cython.pointer[uint8_t],
    taps: cython.pointer[int32_t],
) -> cython.void:
    if kind == WIDENING:
        add_widened(rows, sums, lines, taps)
        return
    tap = cython.declare(int32x4_t[9])
    for i in range(rows):
        tap[i] = vld1q_dup_s32(taps + i)
    for line in range(rows + TILE_ROWS - 1):
        for quarter in range(4):
            values = vld1q_s32(
                cython.cast(cython.pointer[int32_t], lines + line * LONG_LINE)
                + quarter * LONG_LANES
            )
            for row in range(TILE_ROWS):
                if 0 <= line - row < rows:
                    i = 4 * row + quarter
                    if kind == DOTS:
                        four_taps = vreinterpretq_s8_s32(tap[line - row])
                        sums[i] = add_dots(sums[i], vreinterpretq_s8_s32(values), four_taps)
                    else:
                        sums[i] = vmlaq_s32(sums[i], values, tap[line - row])


@cython.cfunc
@cython.inline
@cython.nogil
def long_tile(
    stage: Down,
    kind: cython.int,
    rows: cython.int,
    lines: cython.pointer[uint8_t],
    sums: cython.pointer[int32x4_t],
) -> cython.void:
    digits = stage.digits if kind == DOTS else 1
    for i in range(LONG_SUMS):
        sums[i] = vdupq_n_s32(stage.start if digits == 1 else 0)
    taps = stage.taps
    for digit in range(digits):
        if digit:
            start = vdupq_n_s32(stage.start if digit == digits - 1 else 0)
            for i in range(LONG_SUMS):
                sums[i] = vaddq_s32(vshlq_n_s32(sums[i], DIGIT_BITS), start)
        plane = lines
        for _ in range(1 if kind == LONG else stage.planes):
            add_longs(kind, rows, sums, plane, taps)
            plane += PLANE_BYTES
            taps += rows + 1 if kind == WIDENING else rows


@cython.cfunc
@cython.inline
@cython.nogil
def slide_down(
    stage: Down,
    kind: cython.int,
    rows: cython.int,
    lines: cython.pointer[uint8_t],
    targets: cython.pointer[cython.pointer[uint8_t]],
    count: cython.Py_ssize_t,
    x: cython.Py_ssize_t,
) -> cython.void:
    short_taps = cython.declare(int16x8_t[9])
    for i in range(rows if kind == SHORT else 0):
        short_taps[i] = vreinterpretq_s16_s32(vld1q_dup_s32(stage.taps + i))
    shorts = cython.declare(int16x8_t[SHORT_SUMS])
    longs = cython.declare(int32x4_t[LONG_SUMS])
    for _ in range((count + TILE_ROWS - 1) // TILE_ROWS):
        if kind == SHORT:
            short_tile(rows, short_taps, lines, shorts)
            finish_shorts(stage.result, shorts, targets, x)
        else:
            long_tile(stage, kind, rows, lines, longs)
            if kind == DOTS and stage.result.halved:
                for i in range(SHORT_SUMS):
                    shorts[i] = longs_to_shorts(longs[2 * i], longs[2 * i + 1])
                finish_shorts(stage.result, shorts, targets, x)
            else:
                finish_longs(stage.result, longs, targets, x)
        lines += TILE_ROWS * (SHORT_LINE if kind in (SHORT, WIDENING) else LONG_LINE)
        targets += TILE_ROWS


@cython.cfunc
@cython.inline
@cython.nogil
def exact_row(
    stage: Down, lines: cython.pointer[uint8_t], target: cython.pointer[uint8_t]
) -> cython.void:
    """Sums that may pass 32 bits stay under 53, so float64 holds them exactly."""
    sums = cython.declare(float64x2_t[8])
    for i in range(8):
        sums[i] = vdupq_n_f64(0)
    for line in range(stage.rows):
        tap = vdupq_n_f64(stage.taps[line])
        for i in range(4):
            values = vld1q_s32(
                cython.cast(cython.pointer[int32_t], lines + line * LONG_LINE) + i * LONG_LANES
            )
            add_exact_products(cython.address(sums[2 * i]), values, tap)
    quotients = cython.declare(int32x4_t[4])
    for i in range(4):
        quotients[i] = truncated_products(
            cython.address(sums[2 * i]), vdupq_n_f64(stage.result.reciprocal)
        )
    store_row(stage.result, stage.result.size, quotients, target)


@cython.cfunc
@cython.inline
@cython.nogil
def unrolled(
    stage: Down,
    kind: cython.int,
    lines: cython.pointer[uint8_t],
    targets: cython.pointer[cython.pointer[uint8_t]],
    count: cython.Py_ssize_t,
    x: cython.Py_ssize_t,
) -> cython.void:
    """A constant height turns a tile's loops into straight-line code."""
    if stage.rows == 1:
        slide_down(stage, kind, 1, lines, targets, count, x)
    elif stage.rows == 3:
        slide_down(stage, kind, 3, lines, targets, count, x)
    elif stage.rows == 5:
        slide_down(stage, kind, 5, lines, targets, count, x)
    elif stage.rows == 7:
        slide_down(stage, kind, 7, lines, targets, count, x)
    else:
        slide_down(stage, kind, 9, lines, targets, count, x)


@cython.cfunc
@cython.nogil
def pass_down(
    planned: cython.pointer[Down],
    lines: cython.pointer[uint8_t],
    targets: cython.pointer[cython.pointer[uint8_t]],
    count: cython.Py_ssize_t,
    x: cython.Py_ssize_t,
) -> cython.void:
    """Make `count` rows, rounded up to whole tiles, from byte `x` of each of `targets`."""
    stage = planned[0]
    if stage.kind == DOTS:
        unrolled(stage, DOTS, lines, targets, count, x)
    elif stage.kind == SHORT:
        unrolled(stage, SHORT, lines, targets, count, x)
    elif stage.kind == WIDENING:
        unrolled(stage, WIDENING, lines, targets, count, x)
    elif stage.kind == LONG:
        unrolled(stage, LONG, lines, targets, count, x)
    else:
        for y in range(count):
            exact_row(stage, lines + y * LONG_LINE, targets[y] + x)

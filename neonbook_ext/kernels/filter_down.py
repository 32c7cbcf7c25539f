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
    MAX_SIDE,
    PLANE_BYTES,
    SHORT_LINE,
    short_line,
)
from neonbook_ext.kernels.filter_results import (
    LONG_SUMS,
    SHORT_SUMS,
    Result,
    divide_longs,
    divide_shorts,
    narrow_longs,
    store_averages,
    store_row,
    store_tile,
)
from neonbook_ext.kernels.filter_steps import (
    DIGIT_BITS,
    HIGH_PRODUCT_COST,
    SHARES_PAIRS,
    TILE_ROWS,
    add_dots,
    add_exact_products,
    add_short_pair,
    longs_to_shorts,
    longs_to_unsigned_shorts,
    store_longs,
    truncated_products,
)

TILE_LINES = TILE_ROWS + MAX_SIDE - 1

DOTS = 0  # fours of pixels, to 32-bit sums
RUNNING = 1  # 16-bit lines, to 16-bit sums, when every tap is 1
SHORT = 2  # 16-bit lines, to 16-bit sums
WIDENING = 3  # 16-bit lines, to 32-bit sums
LONG = 4  # 32-bit lines, to 32-bit sums
EXACT = 5  # 32-bit lines, to sums of any size

Down = cython.struct(
    kind=cython.int,
    rows=cython.int,
    taps=cython.pointer[int32_t],  # 32 bits for each row: four bytes, two shorts or one long
    start=int32_t,  # added to each 32-bit sum: it makes up for any offset in the lines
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
    values = cython.declare(int16x8_t[TILE_LINES])
    for half in range(2):
        for line in range(TILE_ROWS - 1):
            values[line] = vld1q_s16(short_line(lines, line, half))
        for i in range(rows):
            line = i + TILE_ROWS - 1
            values[line] = vld1q_s16(short_line(lines, line, half))
            for row in range(TILE_ROWS):
                at = 2 * row + half
                if i == 0:
                    sums[at] = vmulq_s16(values[row], taps[0])
                else:
                    sums[at] = vmlaq_s16(sums[at], values[row + i], taps[i])


@cython.cfunc
@cython.inline
@cython.nogil
def widening_tile(
    rows: cython.int,
    taps: cython.pointer[int16x8_t],
    lines: cython.pointer[uint8_t],
    sums: cython.pointer[int32x4_t],
) -> cython.void:
    """Take two lines at a time. `taps` holds each tap beside the one above: 0 a, a b, b c, c 0."""
    values = cython.declare(int16x8_t[TILE_LINES])
    for half in range(2):
        for line in range(rows + TILE_ROWS - 1):
            values[line] = vld1q_s16(short_line(lines, line, half))
        for row in range(TILE_ROWS):
            for two in range((rows + 1) // 2):
                i = 2 * two - (row % 2 if SHARES_PAIRS else 0)  # a's tap
                a = values[row + i]
                b = values[row + i + 1] if i + 1 < rows or SHARES_PAIRS else a
                add_short_pair(
                    sums + 4 * row + 2 * half, a, b, taps[i + 1], i <= 0, i >= 0, i + 1 < rows
                )


@cython.cfunc
@cython.inline
@cython.nogil
def long_tile(
    kind: cython.int,
    rows: cython.int,
    taps: cython.pointer[int32_t],
    lines: cython.pointer[uint8_t],
    sums: cython.pointer[int32x4_t],
) -> cython.void:
    """Under DOTS this adds to the sums; under LONG it makes them."""
    tap = cython.declare(int32x4_t[9])
    for i in range(rows):
        tap[i] = vld1q_dup_s32(taps + i)
    values = cython.declare(int32x4_t[TILE_LINES])
    for quarter in range(4):
        first = cython.cast(cython.pointer[int32_t], lines) + quarter * LONG_LANES
        for line in range(rows + TILE_ROWS - 1):
            values[line] = vld1q_s32(first + 4 * line * LONG_LANES)
        for row in range(TILE_ROWS):
            for i in range(rows):
                at = 4 * row + quarter
                if kind == DOTS:
                    fours = vreinterpretq_s8_s32(values[row + i])
                    sums[at] = add_dots(sums[at], fours, vreinterpretq_s8_s32(tap[i]), True)
                elif i == 0:
                    sums[at] = vmulq_s32(values[row], tap[0])
                else:
                    sums[at] = vmlaq_s32(sums[at], values[row + i], tap[i])


@cython.cfunc
@cython.inline
@cython.nogil
def dot_tile(
    stage: Down, rows: cython.int, lines: cython.pointer[uint8_t], sums: cython.pointer[int32x4_t]
) -> cython.void:
    """Add up each plane of fours, and do that for each digit of the taps."""
    for i in range(LONG_SUMS):
        sums[i] = vdupq_n_s32(stage.start if stage.digits == 1 else 0)
    taps = stage.taps
    for digit in range(stage.digits):
        if digit:
            start = vdupq_n_s32(stage.start if digit == stage.digits - 1 else 0)
            for i in range(LONG_SUMS):
                sums[i] = vaddq_s32(vshlq_n_s32(sums[i], DIGIT_BITS), start)
        for plane in range(stage.planes):
            long_tile(DOTS, rows, taps, lines + plane * PLANE_BYTES, sums)
            taps += rows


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
    result = stage.result
    taps = cython.declare(int16x8_t[10])
    for i in range(rows if kind == SHORT else rows + 1 if kind == WIDENING else 0):
        taps[i] = vreinterpretq_s16_s32(vld1q_dup_s32(stage.taps + i))
    # Where a division is one instruction, the tests around it are worth making only once.
    averages: cython.int = HIGH_PRODUCT_COST == 1 and kind in (WIDENING, LONG) and result.in_range
    averages &= (result.size == 1) & (result.multiplier != 0) & (stage.start == 0)
    shorts = cython.declare(int16x8_t[SHORT_SUMS])
    longs = cython.declare(int32x4_t[LONG_SUMS])
    end = targets + count
    while targets < end:
        if kind == SHORT:
            short_tile(rows, taps, lines, shorts)
        elif kind == DOTS:
            dot_tile(stage, rows, lines, longs)
        elif kind == LONG:
            long_tile(LONG, rows, stage.taps, lines, longs)
        else:
            widening_tile(rows, taps, lines, longs)

        if averages:
            store_averages(result, longs, targets, x)
        elif kind == DOTS and rows == 1 and result.size == 4:  # the horizontal pass alone
            for row in range(TILE_ROWS):
                store_longs(cython.cast(cython.pointer[int32_t], targets[row] + x), longs + 4 * row)
        else:
            if kind == SHORT:
                divide_shorts(result, shorts)
            elif kind == DOTS and HIGH_PRODUCT_COST > 1 and result.halved:
                for i in range(SHORT_SUMS):
                    shorts[i] = longs_to_unsigned_shorts(longs[2 * i], longs[2 * i + 1])
                divide_shorts(result, shorts)
            else:
                if kind == WIDENING and stage.start:
                    for i in range(LONG_SUMS):
                        longs[i] = vaddq_s32(longs[i], vdupq_n_s32(stage.start))
                divide_longs(result, longs)
                narrow_longs(result, longs, shorts)
            store_tile(result.size, shorts, targets, x)
        lines += TILE_ROWS * (SHORT_LINE if kind in (SHORT, WIDENING) else LONG_LINE)
        targets += TILE_ROWS


@cython.cfunc
@cython.inline
@cython.nogil
def run_down(
    stage: Down,
    lines: cython.pointer[uint8_t],
    targets: cython.pointer[cython.pointer[uint8_t]],
    count: cython.Py_ssize_t,
    x: cython.Py_ssize_t,
) -> cython.void:
    """Keep a running sum: add the line that enters the window, and take off the one that leaves."""
    leaving = entering = lines
    running = cython.declare(int16x8_t[2])
    running[0] = running[1] = vdupq_n_s16(0)
    for _ in range(stage.rows // 2):
        for i in range(4):
            running[i % 2] = vaddq_s16(
                running[i % 2], vld1q_s16(short_line(entering, i // 2, i % 2))
            )
        entering += 2 * SHORT_LINE
    sums = cython.declare(int16x8_t[SHORT_SUMS])
    for _ in range((count + TILE_ROWS - 1) // TILE_ROWS):
        for row in range(TILE_ROWS):
            for half in range(2):
                total = vaddq_s16(running[half], vld1q_s16(short_line(entering, row, half)))
                running[half] = vsubq_s16(total, vld1q_s16(short_line(leaving, row, half)))
                sums[2 * row + half] = total
        divide_shorts(stage.result, sums)
        store_tile(stage.result.size, sums, targets, x)
        entering += TILE_ROWS * SHORT_LINE
        leaving += TILE_ROWS * SHORT_LINE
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
    low = longs_to_shorts(quotients[0], quotients[1])
    store_row(stage.result.size, low, longs_to_shorts(quotients[2], quotients[3]), target)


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
    elif stage.kind == RUNNING:
        run_down(stage, lines, targets, count, x)
    elif stage.kind == SHORT:
        unrolled(stage, SHORT, lines, targets, count, x)
    elif stage.kind == WIDENING:
        unrolled(stage, WIDENING, lines, targets, count, x)
    elif stage.kind == LONG:
        unrolled(stage, LONG, lines, targets, count, x)
    else:
        for y in range(count):
            exact_row(stage, lines + y * LONG_LINE, targets[y] + x)

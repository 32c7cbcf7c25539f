"""The first pass of a filter: from one vector of each image row to one line of scratch.

A row of W pixels of C channels is just W × C numbers, and the pixel to the right is C numbers on.
So the window slides by loading again, `step` bytes further along, and colour costs nothing.
"""

import cython
from cython.cimports.neon import *
from cython.cimports.width import VECTOR_BYTES

from neonbook_ext.kernels.filter_steps import (
    BAND_ROWS,
    DIGIT_BITS,
    PIXEL_OFFSET,
    TILE_ROWS,
    add_byte_pair,
    add_dots,
    fetch_ahead,
    load_longs,
    load_shorts,
    store_fours,
)

# What a line holds for each pixel.
FOURS = 0  # that pixel and its neighbours, four to a 32-bit lane; each four has its own plane
ROW_SUMS = 1  # the 16-bit sum of a row of taps
ROW_DOTS = 2  # the 32-bit sum of a row too large for that
GIVEN_SHORTS = 3  # the sums that the vertical pass is given, when it is called alone
GIVEN_LONGS = 4

MAX_SIDE = 9
MAX_DIGITS = 3  # of an int16 tap
MAX_LINES = BAND_ROWS + MAX_SIDE - 1 + TILE_ROWS
SHORT_LANES = VECTOR_BYTES // 2
LONG_LANES = VECTOR_BYTES // 4
SHORT_LINE = 2 * VECTOR_BYTES
LONG_LINE = 4 * VECTOR_BYTES
PLANE_BYTES = MAX_LINES * LONG_LINE

Across = cython.struct(
    kind=cython.int,
    cols=cython.int,
    is_signed=cython.bint,  # whether the taps are; if so, NEON takes each pixel less 128
    taps=cython.pointer[int8_t],  # in pairs, or for ROW_DOTS in fours: [digit, plane, four]
    digits=cython.Py_ssize_t,  # a tap too large for a byte is split into digits, the highest first
    start=int32_t,  # added to each sum
)


@cython.cfunc
@cython.inline
@cython.nogil
def zip_neighbours(
    cols: cython.int,
    is_signed: cython.bint,
    rows: cython.pointer[cython.pointer[uint8_t]],
    count: cython.Py_ssize_t,
    x: cython.Py_ssize_t,
    step: cython.Py_ssize_t,
    lines: cython.pointer[uint8_t],
) -> cython.void:
    four = cython.declare(uint8x16_t[4])
    for y in range(count):
        window, line = rows[y] + x, cython.cast(cython.pointer[int8_t], lines + y * LONG_LINE)
        fetch_ahead(window)
        for plane in range((cols + 3) // 4):
            for i in range(4):
                j = 4 * plane + i
                four[i] = vld1q_u8(window + j * step) if j < cols else vdupq_n_u8(0)
            store_fours(line + plane * PLANE_BYTES, four, is_signed)


@cython.cfunc
@cython.inline
@cython.nogil
def dot_fours(
    stage: Across,
    planes: cython.int,
    is_signed: cython.bint,
    count: cython.Py_ssize_t,
    lines: cython.pointer[uint8_t],
) -> cython.void:
    """Replace each line of the first plane by its dot products with the row of taps."""
    words = cython.cast(cython.pointer[int32_t], stage.taps)
    taps = cython.declare(int8x16_t[9])
    for digit in range(MAX_DIGITS):
        for plane in range(planes):
            word = words[digit * planes + plane] if digit < stage.digits else 0
            taps[digit * planes + plane] = vreinterpretq_s8_s32(vdupq_n_s32(word))
    for y in range(count):
        line = cython.cast(cython.pointer[int8_t], lines + y * LONG_LINE)
        fours = cython.declare(int8x16_t[12])
        sums = cython.declare(int32x4_t[4])
        for digit in range(MAX_DIGITS):
            if digit == 0 or digit < stage.digits:
                for i in range(4):
                    sums[i] = vshlq_n_s32(sums[i], DIGIT_BITS) if digit else vdupq_n_s32(0)
                    for plane in range(planes):
                        if digit == 0:
                            fours[4 * plane + i] = vld1q_s8(
                                line + plane * PLANE_BYTES + i * VECTOR_BYTES
                            )
                        sums[i] = add_dots(
                            sums[i], fours[4 * plane + i], taps[digit * planes + plane], is_signed
                        )
        for i in range(4):
            total = (
                vaddq_s32(sums[i], vdupq_n_s32(stage.start))
                if is_signed and PIXEL_OFFSET
                else sums[i]
            )
            vst1q_s8(line + i * VECTOR_BYTES, vreinterpretq_s8_s32(total))


@cython.cfunc
@cython.inline
@cython.nogil
def sum_rows(
    stage: Across,
    cols: cython.int,
    is_signed: cython.bint,
    rows: cython.pointer[cython.pointer[uint8_t]],
    count: cython.Py_ssize_t,
    x: cython.Py_ssize_t,
    step: cython.Py_ssize_t,
    lines: cython.pointer[uint8_t],
) -> cython.void:
    taps = cython.declare(int8x16_t[5])
    for pair in range(cols // 2 + 1):
        taps[pair] = vreinterpretq_s8_s16(
            vld1q_dup_s16(cython.cast(cython.pointer[int16_t], stage.taps) + pair)
        )
    pixels = cython.declare(uint8x16_t[2])
    sums = cython.declare(int16x8_t[2])
    for y in range(count):
        window, line = rows[y] + x, cython.cast(cython.pointer[int16_t], lines + y * SHORT_LINE)
        fetch_ahead(window)
        for pair in range(cols // 2 + 1):
            pixels[0] = vld1q_u8(window + 2 * pair * step)
            if pair < cols // 2:
                pixels[1] = vld1q_u8(window + (2 * pair + 1) * step)
            add_byte_pair(sums, pixels, taps[pair], is_signed, pair == 0, pair == cols // 2)
        for i in range(2):
            if stage.start:
                sums[i] = vaddq_s16(sums[i], vdupq_n_s16(stage.start))
            vst1q_s16(line + i * SHORT_LANES, sums[i])


@cython.cfunc
@cython.inline
@cython.nogil
def slide_across(
    stage: Across,
    cols: cython.int,
    is_signed: cython.bint,
    rows: cython.pointer[cython.pointer[uint8_t]],
    count: cython.Py_ssize_t,
    x: cython.Py_ssize_t,
    step: cython.Py_ssize_t,
    lines: cython.pointer[uint8_t],
) -> cython.void:
    if stage.kind == ROW_SUMS:
        sum_rows(stage, cols, is_signed, rows, count, x, step, lines)
    else:
        zip_neighbours(cols, is_signed, rows, count, x, step, lines)


@cython.cfunc
@cython.inline
@cython.nogil
def copy_sums(
    stage: Across,
    rows: cython.pointer[cython.pointer[uint8_t]],
    count: cython.Py_ssize_t,
    x: cython.Py_ssize_t,
    lines: cython.pointer[uint8_t],
) -> cython.void:
    shorts = cython.declare(int16x8_t[2])
    longs = cython.declare(int32x4_t[4])
    for y in range(count):
        fetch_ahead(rows[y] + x)
        if stage.kind == GIVEN_SHORTS:
            load_shorts(shorts, cython.cast(cython.pointer[int16_t], rows[y] + x))
            for i in range(2):
                lowered = vaddq_s16(shorts[i], vdupq_n_s16(stage.start))
                vst1q_s16(
                    cython.cast(cython.pointer[int16_t], lines + y * SHORT_LINE) + i * SHORT_LANES,
                    lowered,
                )
        else:
            load_longs(longs, cython.cast(cython.pointer[int32_t], rows[y] + x))
            for i in range(4):
                vst1q_s32(
                    cython.cast(cython.pointer[int32_t], lines + y * LONG_LINE) + i * LONG_LANES,
                    longs[i],
                )


@cython.cfunc
@cython.inline
@cython.nogil
def read_pixels(
    stage: Across,
    is_signed: cython.bint,
    rows: cython.pointer[cython.pointer[uint8_t]],
    count: cython.Py_ssize_t,
    x: cython.Py_ssize_t,
    step: cython.Py_ssize_t,
    lines: cython.pointer[uint8_t],
) -> cython.void:
    """A constant width unrolls the taps."""
    if stage.cols == 1:
        slide_across(stage, 1, is_signed, rows, count, x, step, lines)
    elif stage.cols == 3:
        slide_across(stage, 3, is_signed, rows, count, x, step, lines)
    elif stage.cols == 5:
        slide_across(stage, 5, is_signed, rows, count, x, step, lines)
    elif stage.cols == 7:
        slide_across(stage, 7, is_signed, rows, count, x, step, lines)
    else:
        slide_across(stage, 9, is_signed, rows, count, x, step, lines)
    if stage.kind == ROW_DOTS:
        if stage.cols < 4:
            dot_fours(stage, 1, is_signed, count, lines)
        elif stage.cols < 8:
            dot_fours(stage, 2, is_signed, count, lines)
        else:
            dot_fours(stage, 3, is_signed, count, lines)


@cython.cfunc
@cython.nogil
def pass_across(
    planned: cython.pointer[Across],
    rows: cython.pointer[cython.pointer[uint8_t]],
    count: cython.Py_ssize_t,
    x: cython.Py_ssize_t,
    step: cython.Py_ssize_t,
    lines: cython.pointer[uint8_t],
) -> cython.void:
    """Fill `count` lines from byte `x` of as many rows."""
    stage = planned[0]
    if stage.kind >= GIVEN_SHORTS:
        copy_sums(stage, rows, count, x, lines)
    elif stage.is_signed or not PIXEL_OFFSET:
        read_pixels(stage, True, rows, count, x, step, lines)
    else:
        read_pixels(stage, False, rows, count, x, step, lines)

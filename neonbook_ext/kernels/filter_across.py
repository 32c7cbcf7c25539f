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
    load_fours,
    load_longs,
    load_shorts,
    store_fours,
    store_interleaved,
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
def short_line(
    lines: cython.pointer[uint8_t], y: cython.Py_ssize_t, half: cython.Py_ssize_t
) -> cython.pointer[int16_t]:
    """Where half a 16-bit line lies: beside that of its twin, so that Arm loads both at once."""
    return (
        cython.cast(cython.pointer[int16_t], lines) + (y // 2 * 4 + half * 2 + y % 2) * SHORT_LANES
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
def add_digits(
    stage: Across,
    digits: cython.Py_ssize_t,
    planes: cython.int,
    is_signed: cython.bint,
    fours: cython.pointer[int8x16_t],
    taps: cython.pointer[int8x16_t],
    sums: cython.pointer[int32x4_t],
) -> cython.void:
    """Make the dot products of four registers of each plane with the row of taps."""
    for digit in range(MAX_DIGITS):
        if digit == 0 or digit < digits:
            for i in range(4):
                sums[i] = vshlq_n_s32(sums[i], DIGIT_BITS) if digit else vdupq_n_s32(0)
                for plane in range(planes):
                    tap = taps[digit * planes + plane]
                    sums[i] = add_dots(sums[i], fours[4 * plane + i], tap, is_signed)
    if is_signed and PIXEL_OFFSET:
        for i in range(4):
            sums[i] = vaddq_s32(sums[i], vdupq_n_s32(stage.start))


@cython.cfunc
@cython.inline
@cython.nogil
def load_digits(
    stage: Across, planes: cython.int, overlap: cython.int, taps: cython.pointer[int8x16_t]
) -> cython.void:
    """If the last plane repeats `overlap` pixels of the one before, its taps move up past them."""
    words = cython.cast(cython.pointer[uint32_t], stage.taps)
    for digit in range(MAX_DIGITS):
        for plane in range(planes):
            word: uint32_t = words[digit * planes + plane] if digit < stage.digits else 0
            moved: uint32_t = word << 8 * overlap if plane == planes - 1 else word
            taps[digit * planes + plane] = vreinterpretq_s8_u32(vdupq_n_u32(moved))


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
    taps = cython.declare(int8x16_t[9])
    fours = cython.declare(int8x16_t[12])
    sums = cython.declare(int32x4_t[4])
    load_digits(stage, planes, 0, taps)
    for y in range(count):
        line = cython.cast(cython.pointer[int8_t], lines + y * LONG_LINE)
        for plane in range(planes):
            for i in range(4):
                fours[4 * plane + i] = vld1q_s8(line + plane * PLANE_BYTES + i * VECTOR_BYTES)
        add_digits(stage, stage.digits, planes, is_signed, fours, taps, sums)
        for i in range(4):
            vst1q_s8(line + i * VECTOR_BYTES, vreinterpretq_s8_s32(sums[i]))


@cython.cfunc
@cython.inline
@cython.nogil
def dot_grey_rows(
    stage: Across,
    digits: cython.int,
    cols: cython.int,
    is_signed: cython.bint,
    rows: cython.pointer[cython.pointer[uint8_t]],
    count: cython.Py_ssize_t,
    x: cython.Py_ssize_t,
    lines: cython.pointer[uint8_t],
) -> cython.void:
    """With one channel nothing needs a zip: a load at pixel i serves i, i + 4, i + 8 and i + 12."""
    taps = cython.declare(int8x16_t[9])
    fours = cython.declare(int8x16_t[12])
    sums = cython.declare(int32x4_t[4])
    planes = (cols + 3) // 4
    load_digits(stage, planes, 4 * planes - cols, taps)
    for y in range(count):
        window = rows[y] + x
        fetch_ahead(window)
        for plane in range(planes):
            for i in range(4):
                fours[4 * plane + i] = load_fours(window + min(4 * plane, cols - 4) + i, is_signed)
        add_digits(stage, digits, planes, is_signed, fours, taps, sums)
        store_interleaved(cython.cast(cython.pointer[int32_t], lines + y * LONG_LINE), sums)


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
    sums = cython.declare(int16x8_t[4])
    end = rows + count
    while rows < end:
        for y in range(2):
            fetch_ahead(rows[y] + x)
            for pair in range(cols // 2 + 1):
                alone: cython.bint = pair == cols // 2
                pixels[0] = vld1q_u8(rows[y] + (x + 2 * pair * step))
                if not alone:
                    pixels[1] = vld1q_u8(rows[y] + (x + (2 * pair + 1) * step))
                add_byte_pair(sums + 2 * y, pixels, taps[pair], is_signed, pair == 0, alone)
        if stage.start:
            for i in range(4):
                sums[i] = vaddq_s16(sums[i], vdupq_n_s16(stage.start))
        for half in range(2):
            for y in range(2):
                vst1q_s16(short_line(lines, y, half), sums[2 * y + half])
        rows += 2
        lines += 2 * SHORT_LINE


@cython.cfunc
@cython.inline
@cython.nogil
def is_grey(stage: Across, step: cython.Py_ssize_t) -> cython.bint:
    """Whether `dot_grey_rows` can serve."""
    return stage.kind == ROW_DOTS and step == 1 and stage.cols > 4 and stage.digits <= 2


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
    elif cols > 4 and is_grey(stage, step):
        if stage.digits == 1:
            dot_grey_rows(stage, 1, cols, is_signed, rows, count, x, lines)
        else:
            dot_grey_rows(stage, 2, cols, is_signed, rows, count, x, lines)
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
                vst1q_s16(short_line(lines, y, i), vaddq_s16(shorts[i], vdupq_n_s16(stage.start)))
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
    if stage.kind == ROW_DOTS and not is_grey(stage, step):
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

"""The first pass of a filter: from one vector of each image row to one line of scratch.

A row of W pixels of C channels is just W × C numbers, and the pixel to the right is C numbers on.
So the window slides by loading again, `step` bytes further along, and colour costs nothing.
"""

import cython
from cython.cimports.neon import *
from cython.cimports.width import VECTOR_BYTES

from neonbook_ext.kernels.filter_steps import (
    BAND_ROWS,
    TILE_ROWS,
    add_byte_pair,
    fetch_ahead,
    load_longs,
    load_shorts,
    store_fours,
)

# What a line holds for each pixel.
FOURS = 0  # that pixel and its neighbours, four to a 32-bit lane; each four has its own plane
ROW_SUMS = 1  # the 16-bit sum of a row of taps; a row too large is split among planes
SIGNED_ROW_SUMS = 2
GIVEN_SHORTS = 3  # the sums that the vertical pass is given, when it is called alone
GIVEN_LONGS = 4

MAX_SIDE = 9
MAX_LINES = BAND_ROWS + MAX_SIDE - 1 + TILE_ROWS
SHORT_LANES = VECTOR_BYTES // 2
LONG_LANES = VECTOR_BYTES // 4
SHORT_LINE = 2 * VECTOR_BYTES
LONG_LINE = 4 * VECTOR_BYTES
PLANE_BYTES = MAX_LINES * LONG_LINE

Across = cython.struct(
    kind=cython.int,
    cols=cython.int,
    planes=cython.Py_ssize_t,
    taps=cython.pointer[
        int16_t
    ],  # for each plane: what its sums start from, then its taps, two bytes in each
)


@cython.cfunc
@cython.inline
@cython.nogil
def zip_neighbours(
    cols: cython.int,
    pixels: cython.pointer[uint8_t],
    step: cython.Py_ssize_t,
    line: cython.pointer[uint8_t],
) -> cython.void:
    four = cython.declare(uint8x16_t[4])
    for plane in range((cols + 3) // 4):
        for i in range(4):
            j = 4 * plane + i
            four[i] = vld1q_u8(pixels + j * step) if j < cols else vdupq_n_u8(0)
        store_fours(cython.cast(cython.pointer[int8_t], line + plane * PLANE_BYTES), four)


@cython.cfunc
@cython.inline
@cython.nogil
def sum_rows(
    cols: cython.int,
    is_signed: cython.bint,
    packed: cython.pointer[int16_t],
    rows: cython.pointer[cython.pointer[uint8_t]],
    count: cython.Py_ssize_t,
    x: cython.Py_ssize_t,
    step: cython.Py_ssize_t,
    lines: cython.pointer[uint8_t],
) -> cython.void:
    start = vld1q_dup_s16(packed)
    taps = cython.declare(int8x16_t[5])
    for pair in range(cols // 2 + 1):
        taps[pair] = vreinterpretq_s8_s16(vld1q_dup_s16(packed + 1 + pair))
    pixels = cython.declare(uint8x16_t[2])
    sums = cython.declare(int16x8_t[2])
    for y in range(count):
        window = rows[y] + x
        fetch_ahead(window)
        sums[0] = sums[1] = start
        for pair in range(cols // 2 + 1):
            pixels[0] = vld1q_u8(window + 2 * pair * step)
            if pair < cols // 2:
                pixels[1] = vld1q_u8(window + (2 * pair + 1) * step)
            add_byte_pair(sums, pixels, taps[pair], is_signed, pair == cols // 2)
        for i in range(2):
            vst1q_s16(
                cython.cast(cython.pointer[int16_t], lines + y * SHORT_LINE) + i * SHORT_LANES,
                sums[i],
            )


@cython.cfunc
@cython.inline
@cython.nogil
def slide_across(
    stage: Across,
    cols: cython.int,
    rows: cython.pointer[cython.pointer[uint8_t]],
    count: cython.Py_ssize_t,
    x: cython.Py_ssize_t,
    step: cython.Py_ssize_t,
    lines: cython.pointer[uint8_t],
) -> cython.void:
    if stage.kind == FOURS:
        for y in range(count):
            fetch_ahead(rows[y] + x)
            zip_neighbours(cols, rows[y] + x, step, lines + y * LONG_LINE)
        return
    for plane in range(stage.planes):
        packed = stage.taps + plane * (cols // 2 + 2)
        if stage.kind == ROW_SUMS:
            sum_rows(cols, False, packed, rows, count, x, step, lines + plane * PLANE_BYTES)
        else:
            sum_rows(cols, True, packed, rows, count, x, step, lines + plane * PLANE_BYTES)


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
                lowered = vaddq_s16(shorts[i], vld1q_dup_s16(stage.taps))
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
@cython.nogil
def pass_across(
    stage: Across,
    rows: cython.pointer[cython.pointer[uint8_t]],
    count: cython.Py_ssize_t,
    x: cython.Py_ssize_t,
    step: cython.Py_ssize_t,
    lines: cython.pointer[uint8_t],
) -> cython.void:
    """Fill `count` lines from byte `x` of as many rows. Constant widths unroll the taps."""
    if stage.kind >= GIVEN_SHORTS:
        copy_sums(stage, rows, count, x, lines)
    elif stage.cols == 1:
        slide_across(stage, 1, rows, count, x, step, lines)
    elif stage.cols == 3:
        slide_across(stage, 3, rows, count, x, step, lines)
    elif stage.cols == 5:
        slide_across(stage, 5, rows, count, x, step, lines)
    elif stage.cols == 7:
        slide_across(stage, 7, rows, count, x, step, lines)
    else:
        slide_across(stage, 9, rows, count, x, step, lines)

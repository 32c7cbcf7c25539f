"""Transposing in strips: as many source rows at once as fill one cache line of each target row.

    source, 16 rows of float32          target, 4 rows
    [square 0] ...
    [square 1] ...                      [square 0][square 1][square 2][square 3]
    [square 2] ...                       ...
    [square 3] ...

A wide register holds a row of several squares, so one network transposes them all.
"""

import cython
from cython.cimports.neon import *
from cython.cimports.width import BLOCKS, VECTOR_BYTES

from neonbook_ext.kernels.cache_steps import CAN_STREAM, expect_store, past_line_start
from neonbook_ext.kernels.transpose_narrow import transpose_by_squares
from neonbook_ext.kernels.transpose_shapes import LINE, Matrices, pieces, window
from neonbook_ext.kernels.transpose_steps import load_blocks, stream
from neonbook_ext.kernels.zip_networks import zip_network

# Two registers side by side are one store-pair instruction on Arm, and a whole line under AVX2.
ABREAST = 1 + (BLOCKS < 4)


# How a strip is stored.
PLAIN = 0
EXPECTING = 1  # and ask for a line that a later strip will write
STREAMING = 2


@cython.cfunc
@cython.inline
@cython.nogil
def transpose_squares(
    source: cython.pointer[uint8_t],
    lds: cython.Py_ssize_t,
    target: cython.pointer[uint8_t],
    ldd: cython.Py_ssize_t,
    size: cython.Py_ssize_t,
    storing: cython.int,
    ahead: cython.Py_ssize_t,
) -> cython.void:
    lanes = 16 // size
    rows = cython.declare(uint8x16_t[32])
    for k in range(ABREAST):
        for i in range(lanes):
            rows[k * lanes + i] = load_blocks(source + (k * BLOCKS * lanes + i) * lds, lanes * lds)
        zip_network(rows + k * lanes, lanes, size)
    for j in range(lanes):
        if storing == EXPECTING:
            expect_store(target + j * ldd, ahead)
        for k in range(ABREAST):
            if storing == STREAMING:
                stream(target + j * ldd + k * VECTOR_BYTES, rows[k * lanes + j])
            else:
                vst1q_u8(target + j * ldd + k * VECTOR_BYTES, rows[k * lanes + j])


@cython.cfunc
@cython.inline
@cython.nogil
def transpose_strip(
    m: Matrices, size: cython.Py_ssize_t, storing: cython.int, ahead: cython.Py_ssize_t
) -> cython.void:
    lanes = 16 // size
    source, target = m.source, m.target
    remaining = m.columns
    while True:
        for part in range(LINE // (ABREAST * VECTOR_BYTES)):
            along = part * ABREAST * VECTOR_BYTES
            below = source + along // size * m.lds
            transpose_squares(below, m.lds, target + along, m.ldd, size, storing, ahead)
        remaining -= lanes
        if remaining <= 0:
            break
        advance = min(lanes, remaining)  # the last square may overlap its neighbour
        source += advance * size
        target += advance * m.ldd


@cython.cfunc
@cython.inline
@cython.nogil
def sized_strips(m: Matrices, size: cython.Py_ssize_t, storing: cython.int) -> cython.void:
    height = LINE // size
    # A store that straddles two lines costs double, so strips start where the target's lines do.
    skew = past_line_start(m.target)
    if m.ldd % LINE or skew % size or (m.rows < 2 * height and storing != STREAMING):
        if skew or m.ldd % LINE:
            storing = EXPECTING
        skew = 0
    # A band of columns is narrow enough for its half-written lines to stay in the cache.
    band = m.columns if storing == STREAMING else 128 if storing == PLAIN else 64
    ahead = cython.declare(cython.Py_ssize_t, 2 * LINE - 1)
    if CAN_STREAM and storing != STREAMING and m.ldd <= 4 * LINE and m.columns >= 256:
        # Short rows have few strips, so the line to ask for lies in the next band.
        storing, band = EXPECTING, max(32, height)
        ahead = band * m.ldd
    for across in range(pieces(m.columns, band)):
        left = min(across * band, m.columns - 16 // size)
        right = min(left + band, m.columns)
        for down in range(pieces(skew + m.rows * size, LINE)):
            aligned = down * height - skew // size
            top = max(0, min(aligned, m.rows - height))
            strip = window(m, top, top + height, left, right)
            fresh = min(aligned + height, m.rows) - max(aligned, 0)
            if size < 16 and 2 * fresh <= height and (right - left) * size >= VECTOR_BYTES:
                # At either end, a square or two may cover all that is new.
                fresh = max(fresh, 16 // size)
                top = m.rows - fresh if down else 0
                transpose_by_squares(window(m, top, top + fresh, left, right))
            elif not CAN_STREAM or storing == PLAIN:
                transpose_strip(strip, size, PLAIN, 0)
            elif storing == STREAMING and top == aligned:
                transpose_strip(strip, size, STREAMING, 0)
            else:
                transpose_strip(strip, size, EXPECTING, ahead)


@cython.cfunc
@cython.nogil
def transpose_in_strips(m: Matrices, storing: cython.int) -> cython.void:
    """Transpose one matrix that is at least a strip high and a square wide."""
    # A literal size makes each network straight-line code.
    if m.size == 1:
        sized_strips(m, 1, storing)
    elif m.size == 2:
        sized_strips(m, 2, storing)
    elif m.size == 4:
        sized_strips(m, 4, storing)
    elif m.size == 8:
        sized_strips(m, 8, storing)
    else:
        sized_strips(m, 16, storing)

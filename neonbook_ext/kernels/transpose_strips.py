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

from neonbook_ext.kernels.transpose_shapes import LINE, Matrices
from neonbook_ext.kernels.transpose_steps import (
    CAN_STREAM,
    expect_store,
    load_blocks,
    past_line_start,
    stream,
)
from neonbook_ext.kernels.zip_networks import zip_network

# Two registers side by side are one store-pair instruction on Arm, and a whole line under AVX2.
ABREAST = 1 + (BLOCKS < 4)


@cython.cfunc
@cython.inline
@cython.nogil
def transpose_squares(
    source: cython.pointer[uint8_t],
    lds: cython.Py_ssize_t,
    target: cython.pointer[uint8_t],
    ldd: cython.Py_ssize_t,
    size: cython.Py_ssize_t,
    streaming: cython.bint,
) -> cython.void:
    lanes = 16 // size
    rows = cython.declare(uint8x16_t[32])
    for k in range(ABREAST):
        for i in range(lanes):
            rows[k * lanes + i] = load_blocks(source + (k * BLOCKS * lanes + i) * lds, lanes * lds)
        zip_network(cython.address(rows[k * lanes]), lanes, size)
    for j in range(lanes):
        if not streaming:
            expect_store(target + j * ldd, 2 * LINE - 1)
        for k in range(ABREAST):
            if streaming:
                stream(target + j * ldd + k * VECTOR_BYTES, rows[k * lanes + j])
            else:
                vst1q_u8(target + j * ldd + k * VECTOR_BYTES, rows[k * lanes + j])


@cython.cfunc
@cython.inline
@cython.nogil
def sized_strip(
    source: cython.pointer[uint8_t],
    lds: cython.Py_ssize_t,
    target: cython.pointer[uint8_t],
    ldd: cython.Py_ssize_t,
    squares: cython.Py_ssize_t,
    size: cython.Py_ssize_t,
    streaming: cython.bint,
) -> cython.void:
    for _ in range(squares):
        for part in range(LINE // (ABREAST * VECTOR_BYTES)):
            along = part * ABREAST * VECTOR_BYTES
            below = source + along // size * lds
            if CAN_STREAM and streaming:
                transpose_squares(below, lds, target + along, ldd, size, True)
            else:
                transpose_squares(below, lds, target + along, ldd, size, False)
        source += 16
        target += 16 // size * ldd


@cython.cfunc
@cython.nogil
def transpose_strip(
    source: cython.pointer[uint8_t],
    lds: cython.Py_ssize_t,
    target: cython.pointer[uint8_t],
    ldd: cython.Py_ssize_t,
    squares: cython.Py_ssize_t,
    size: cython.Py_ssize_t,
    streaming: cython.bint,
) -> cython.void:
    """Transpose a strip `squares` wide. A literal size makes each network straight-line code."""
    if size == 1:
        sized_strip(source, lds, target, ldd, squares, 1, streaming)
    elif size == 2:
        sized_strip(source, lds, target, ldd, squares, 2, streaming)
    elif size == 4:
        sized_strip(source, lds, target, ldd, squares, 4, streaming)
    elif size == 8:
        sized_strip(source, lds, target, ldd, squares, 8, streaming)
    else:
        sized_strip(source, lds, target, ldd, squares, 16, streaming)


@cython.cfunc
@cython.nogil
def transpose_in_strips(m: Matrices, streaming: cython.bint) -> cython.void:
    """Transpose one matrix that is at least a strip high and a square wide.

    To stream, the target's rows must be a whole number of cache lines apart.
    """
    lanes = 16 // m.size
    height = LINE // m.size
    in_step: cython.bint = m.ldd % LINE == 0
    # A store that straddles two lines costs double, so strips start where the target's lines do.
    skew = past_line_start(m.target)
    if not (in_step and skew % m.size == 0 and (streaming or m.rows >= 4 * height)):
        streaming, skew = False, 0
    early = skew // m.size
    # A band of columns is narrow enough for its half-written lines to stay in the cache.
    band = m.columns if streaming else 256 if in_step else 64
    left: cython.Py_ssize_t = 0
    while left < m.columns:
        left = min(left, m.columns - lanes)
        squares = min(band, m.columns - left) // lanes
        top = -early
        while top < m.rows:
            row = max(0, min(top, m.rows - height))
            source = m.source + row * m.lds + left * m.size
            target = m.target + left * m.ldd + row * m.size
            transpose_strip(source, m.lds, target, m.ldd, squares, m.size, streaming and row == top)
            top += height
        left += squares * lanes

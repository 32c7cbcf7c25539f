"""Transposing into scratch, and streaming from there to a target that the cache cannot hold.

An ordinary store first reads its cache line from memory. A streaming store does not, but it must
replace a whole, aligned line. Only x86 comes here: Arm cores see a stream for themselves.
"""

import cython
from cython.cimports.libc.string import memcpy
from cython.cimports.neon import *
from cython.cimports.width import VECTOR_BYTES

from neonbook_ext.kernels.cache_steps import expect_load, past_line_start
from neonbook_ext.kernels.transpose_routes import transpose_matrices
from neonbook_ext.kernels.transpose_shapes import LINE, Matrices, pieces, window
from neonbook_ext.kernels.transpose_steps import stream
from neonbook_ext.kernels.transpose_tiles import transpose_in_tiles

SLOT = 3 * LINE  # a target row's room in scratch: one line left over, and two new ones


@cython.cfunc
@cython.inline
@cython.nogil
def copy_line(
    target: cython.pointer[uint8_t], source: cython.pointer[uint8_t], streaming: cython.bint
) -> cython.void:
    for part in range(LINE // VECTOR_BYTES):
        vector = vld1q_u8(source + part * VECTOR_BYTES)
        if streaming:
            stream(target + part * VECTOR_BYTES, vector)
        else:
            vst1q_u8(target + part * VECTOR_BYTES, vector)


@cython.cfunc
@cython.nogil
def stream_long_rows(m: Matrices, scratch: cython.pointer[uint8_t]) -> cython.void:
    """Take 2 × 2 tiles at a time, along the source's rows.

    Where the target's rows start at different places in their cache lines, each keeps its last
    line of one strip in scratch, to go before its lines of the next.
    """
    tile = LINE // m.size
    side = 2 * tile
    in_step: cython.bint = m.ldd % LINE == 0
    top = (LINE - past_line_start(m.target)) % LINE // m.size if in_step else 0
    if top or not in_step:
        transpose_in_tiles(window(m, 0, tile, 0, m.columns))
    while top + side <= m.rows:
        for piece in range(pieces(m.columns, side)):
            left = min(piece * side, m.columns - side)
            kept = scratch + side * (SLOT + piece * LINE)
            if not in_step:
                for j in range(side):
                    copy_line(scratch + j * SLOT, kept + j * LINE, False)
            source = m.source + top * m.lds + left * m.size
            transpose_in_tiles(
                Matrices(source, scratch + LINE, m.lds, SLOT, side, side, m.size, 1, 0, 0)
            )
            for j in range(side):
                expect_load(source + j * m.lds, 3 * LINE - 1)
                expect_load(source + j * m.lds, 4 * LINE - 1)
                fresh = scratch + j * SLOT + LINE
                target = m.target + (left + j) * m.ldd + top * m.size
                skew = past_line_start(target)
                if top or in_step:
                    copy_line(target - skew, fresh - skew, True)
                copy_line(target + LINE - skew, fresh + LINE - skew, True)
                if not in_step:
                    copy_line(kept + j * LINE, fresh + LINE, False)
        top += side
    if top < m.rows or not in_step:
        top = min(top, m.rows - tile) if in_step else top - tile
        transpose_in_tiles(window(m, top, m.rows, 0, m.columns))


@cython.cfunc
@cython.nogil
def stream_short_rows(
    m: Matrices, band: cython.Py_ssize_t, scratch: cython.pointer[uint8_t]
) -> cython.void:
    """A band of columns is one run of the target: build it in scratch, and stream that."""
    for piece in range(pieces(m.columns, band)):
        left = piece * band
        columns = min(band, m.columns - left)
        source, target = m.source + left * m.size, m.target + left * m.ldd
        transpose_matrices(
            Matrices(source, scratch, m.lds, m.ldd, m.rows, columns, m.size, 1, 0, 0)
        )
        length = columns * m.ldd
        head = min(length, (LINE - past_line_start(target)) % LINE)
        lines = (length - head) // LINE
        tail = head + lines * LINE
        memcpy(target, scratch, head)
        # Meanwhile the next band's source, which has as many lines, is on its way.
        row: cython.Py_ssize_t = 0
        ahead: cython.Py_ssize_t = band * m.size + LINE - 1
        for line in range(lines):
            expect_load(source + row * m.lds, ahead)
            row += 1
            if row == m.rows:
                row, ahead = 0, ahead + LINE
            copy_line(target + head + line * LINE, scratch + head + line * LINE, True)
        memcpy(target + tail, scratch + tail, length - tail)

"""The tuned transpose: shares the work among threads, and streams a target too big to cache.

An ordinary store first reads its cache line from memory. A streaming store does not, but it must
replace a whole, aligned line.
"""

import cython
from cython.cimports.neon import *
from cython.cimports.neonbook_ext.runtime import address_of, parallel_for
from cython.cimports.width import VECTOR_BYTES

from neonbook_ext.kernels.transpose_routes import fits_strips, transpose_matrices
from neonbook_ext.kernels.transpose_shapes import LINE, Matrices, pieces, some_of, window
from neonbook_ext.kernels.transpose_steps import CAN_STREAM, finish_streams, past_line_start, stream
from neonbook_ext.kernels.transpose_strips import transpose_in_strips, transpose_strip

STREAM_FROM = 1 << 20  # bytes of target
REALIGN_FROM = 3 << 20  # the same, where its rows start at different places in their lines
REALIGN_BAND = 4096  # columns; each needs a line of scratch

Job = cython.struct(
    whole=Matrices, units=cython.Py_ssize_t, streaming=cython.bint, realigning=cython.bint
)


@cython.cfunc
@cython.nogil
def stream_realigned(m: Matrices, scratch: cython.pointer[uint8_t]) -> cython.void:
    """Stream target rows that start anywhere in their cache lines.

    Each strip goes to scratch, just after the previous strip's bytes for the same row. One aligned
    line of the target lies somewhere within those two.
    """
    side = LINE // m.size
    strips, across = m.rows // side, pieces(m.columns, side)
    transpose_in_strips(window(m, 0, side, 0, m.columns), False)
    for strip in range(strips):
        for piece in range(across):
            left = min(piece * side, m.columns - side)
            previous = scratch + (2 + piece) * side * LINE
            for j in range(side):
                for part in range(LINE // VECTOR_BYTES):
                    at = part * VECTOR_BYTES
                    vst1q_u8(scratch + 2 * j * LINE + at, vld1q_u8(previous + j * LINE + at))
            source = m.source + strip * side * m.lds + left * m.size
            transpose_strip(source, m.lds, scratch + LINE, 2 * LINE, LINE // 16, m.size, False)
            for j in range(side):
                fresh = scratch + (2 * j + 1) * LINE
                target = m.target + (left + j) * m.ldd + strip * LINE
                skew = past_line_start(target)
                for part in range(LINE // VECTOR_BYTES):
                    at = part * VECTOR_BYTES
                    if strip:
                        stream(target - skew + at, vld1q_u8(fresh - skew + at))
                    vst1q_u8(previous + j * LINE + at, vld1q_u8(fresh + at))
    transpose_in_strips(window(m, (strips - 1) * side, m.rows, 0, m.columns), False)


@cython.cfunc
@cython.inline
@cython.nogil
def cut(
    length: cython.Py_ssize_t, unit: cython.Py_ssize_t, units: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    """Where a unit starts, if `units` share `length` and none may split a cache line."""
    return length if unit == units else length // LINE * unit // units * LINE


@cython.cfunc
@cython.nogil
def transpose_share(
    shared: cython.p_void,
    first: cython.Py_ssize_t,
    last: cython.Py_ssize_t,
    scratch: cython.pointer[uint8_t],
) -> cython.void:
    job = cython.cast(cython.pointer[Job], shared)[0]
    m = job.whole
    if m.count > 1:
        m = some_of(m, first, last)
    elif m.rows >= m.columns:
        m = window(m, cut(m.rows, first, job.units), cut(m.rows, last, job.units), 0, m.columns)
    else:
        m = window(m, 0, m.rows, cut(m.columns, first, job.units), cut(m.columns, last, job.units))
    if not (CAN_STREAM and job.streaming):
        transpose_matrices(m)
        return
    bands = pieces(m.columns, REALIGN_BAND)
    for i in range(m.count):
        matrix = some_of(m, i, i + 1)
        if job.realigning:
            for band in range(bands):
                left, right = cut(m.columns, band, bands), cut(m.columns, band + 1, bands)
                stream_realigned(window(matrix, 0, m.rows, left, right), scratch)
        else:
            transpose_in_strips(matrix, True)
    finish_streams()


def transpose(
    source: object,
    target: object,
    lds: cython.Py_ssize_t,
    ldd: cython.Py_ssize_t,
    rows: cython.Py_ssize_t,
    columns: cython.Py_ssize_t,
    size: cython.Py_ssize_t,
    count: cython.Py_ssize_t = 1,
    source_step: cython.Py_ssize_t = 0,
    target_step: cython.Py_ssize_t = 0,
) -> None:
    m = Matrices(
        source=cython.cast(cython.pointer[uint8_t], address_of(source)),
        target=cython.cast(cython.pointer[uint8_t], address_of(target)),
        lds=lds,
        ldd=ldd,
        rows=rows,
        columns=columns,
        size=size,
        count=count,
        source_step=source_step,
        target_step=target_step,
    )
    total = count * rows * columns * size
    job = Job(whole=m, units=count, streaming=False, realigning=ldd % LINE != 0)
    if count == 1:
        job.units = max(1, max(rows, columns) * size // 1024)
    scratch = cython.declare(cython.Py_ssize_t, 0)
    if CAN_STREAM and fits_strips(m):
        if not job.realigning:
            job.streaming = total >= STREAM_FROM
        elif total >= REALIGN_FROM and rows * size >= 16 * LINE and columns * size >= LINE:
            job.streaming = True
            scratch = (min(columns, REALIGN_BAND) + 4 * LINE) * LINE
    parallel_for(transpose_share, cython.address(job), job.units, 0.04 * total, scratch)

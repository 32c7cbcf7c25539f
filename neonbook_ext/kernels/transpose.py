"""The tuned transpose: shares the work among threads, and streams a target too big to cache.

An ordinary store first reads its cache line from memory. A streaming store does not, but it must
replace a whole, aligned line.
"""

import cython
from cython.cimports.libc.string import memcpy
from cython.cimports.neon import *
from cython.cimports.neonbook_ext.runtime import address_of, parallel_for
from cython.cimports.width import VECTOR_BYTES

from neonbook_ext.kernels.cache_steps import CAN_STREAM, finish_streams, past_line_start
from neonbook_ext.kernels.transpose_routes import transpose_matrices
from neonbook_ext.kernels.transpose_shapes import LINE, Matrices, pieces, some_of, window
from neonbook_ext.kernels.transpose_steps import stream
from neonbook_ext.kernels.transpose_strips import EXPECTING, PLAIN, STREAMING, transpose_in_strips

SHARE_FROM = 1 << 17  # bytes; a smaller job is over before another thread could start
STREAM_FROM = 1 << 20  # bytes of target
RESTAGE_FROM = 3 << 20  # the same, for the two routes that go through scratch
OUT_OF_STEP_BAND = 4096  # columns; each needs a line of scratch
DENSE_BAND_BYTES = 16384  # well inside the first-level cache
LONG_ROW = 2048  # bytes, beside which the part-lines at either end count for little

# Routes.
CACHED = 0
IN_STEP = 1  # every target row starts at the same place in its cache line
OUT_OF_STEP = 2
DENSE = 3  # short target rows, with no gaps between them

Job = cython.struct(
    whole=Matrices, units=cython.Py_ssize_t, route=cython.int, band=cython.Py_ssize_t
)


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
def stream_out_of_step(m: Matrices, scratch: cython.pointer[uint8_t]) -> cython.void:
    """Send each strip to scratch, just after the previous strip's bytes for the same target row.

    One aligned line of the target lies somewhere within those two.
    """
    height = LINE // m.size
    width = max(height, 16)
    strips = m.rows // height
    transpose_in_strips(window(m, 0, height, 0, m.columns), EXPECTING)
    for strip in range(strips):
        for piece in range(pieces(m.columns, width)):
            left = min(piece * width, m.columns - width)
            previous = scratch + (2 + piece) * width * LINE
            for j in range(width):
                copy_line(scratch + 2 * j * LINE, previous + j * LINE, False)
            source = m.source + strip * height * m.lds + left * m.size
            tile = Matrices(source, scratch + LINE, m.lds, 2 * LINE, height, width, m.size, 1, 0, 0)
            transpose_in_strips(tile, PLAIN)
            for j in range(width):
                fresh = scratch + (2 * j + 1) * LINE
                target = m.target + (left + j) * m.ldd + strip * LINE
                skew = past_line_start(target)
                if strip:
                    copy_line(target - skew, fresh - skew, True)
                copy_line(previous + j * LINE, fresh, False)
    transpose_in_strips(window(m, (strips - 1) * height, m.rows, 0, m.columns), EXPECTING)


@cython.cfunc
@cython.nogil
def stream_dense(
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
        for line in range(lines):
            copy_line(target + head + line * LINE, scratch + head + line * LINE, True)
        memcpy(target + tail, scratch + tail, length - tail)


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
    elif m.rows >= m.columns and job.route != DENSE:
        m = window(m, cut(m.rows, first, job.units), cut(m.rows, last, job.units), 0, m.columns)
    else:
        m = window(m, 0, m.rows, cut(m.columns, first, job.units), cut(m.columns, last, job.units))
    if not CAN_STREAM or job.route == CACHED:
        transpose_matrices(m)
        return
    for i in range(m.count):
        matrix = some_of(m, i, i + 1)
        if job.route == IN_STEP:
            transpose_in_strips(matrix, STREAMING)
        elif job.route == DENSE:
            stream_dense(matrix, job.band, scratch)
        else:
            bands = pieces(m.columns, OUT_OF_STEP_BAND)
            for band in range(bands):
                left, right = cut(m.columns, band, bands), cut(m.columns, band + 1, bands)
                stream_out_of_step(window(matrix, 0, m.rows, left, right), scratch)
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
    if total < SHARE_FROM:
        transpose_matrices(m)
        return
    job = Job(whole=m, units=count, route=CACHED, band=0)
    if count == 1:
        job.units = max(1, max(rows, columns) * size // 1024)
    scratch: cython.Py_ssize_t = 0
    if CAN_STREAM and total >= STREAM_FROM and columns * size >= 2 * LINE:
        if ldd % LINE == 0 and rows * size >= LONG_ROW // 2:
            job.route = IN_STEP
        elif total >= RESTAGE_FROM and rows * size >= LONG_ROW:
            job.route = OUT_OF_STEP
            scratch = (min(columns, OUT_OF_STEP_BAND) + 4 * LINE) * LINE
        elif total >= RESTAGE_FROM and ldd == rows * size:
            job.route, job.band = DENSE, max(DENSE_BAND_BYTES // ldd // LINE, 1) * LINE
            scratch = job.band * ldd
    parallel_for(transpose_share, cython.address(job), job.units, 0.04 * total, scratch)

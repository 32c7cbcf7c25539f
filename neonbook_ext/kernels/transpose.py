"""The tuned transpose: shares the work among threads, and chooses whether to stream."""

import cython
from cython.cimports.neon import *
from cython.cimports.neonbook_ext.runtime import address_of, parallel_for
from cython.cimports.width import BLOCKS  # noqa: F401  (asks for the wide builds)

from neonbook_ext.kernels.cache_steps import CAN_STREAM, cache_bytes, finish_streams
from neonbook_ext.kernels.transpose_routes import transpose_matrices
from neonbook_ext.kernels.transpose_shapes import (
    LINE,
    Matrices,
    is_crowded,
    pieces,
    some_of,
    window,
)
from neonbook_ext.kernels.transpose_streams import SLOT, stream_long_rows, stream_short_rows

SHARE_FROM = 1 << 17  # bytes; a smaller job is over before another thread could start
CROWDED_FROM = 5 << 18  # bytes; a smaller target suffers little from crowding
LONG_ROW = 2048 - 8  # bytes, beside which the part-lines at either end count for little
LONG_ROWS_BAND = 4096  # columns; each needs a line of scratch
SHORT_ROWS_BYTES = 16384  # well inside the first-level cache

# Routes.
CACHED = 0
LONG_ROWS = 1
SHORT_ROWS = 2  # of the target, with no gaps between them

Job = cython.struct(
    whole=Matrices,
    units=cython.Py_ssize_t,
    by_rows=cython.bint,  # whether threads share out the source's rows, or its columns
    route=cython.int,
    band=cython.Py_ssize_t,
)


@cython.cfunc
@cython.inline
@cython.nogil
def route_for(m: Matrices, total: cython.Py_ssize_t) -> cython.int:
    if not CAN_STREAM or total < CROWDED_FROM or m.columns * m.size < 2 * LINE:
        return CACHED
    too_large: cython.bint = total > cache_bytes() // 3
    if m.rows * m.size < LONG_ROW:
        return SHORT_ROWS if too_large and m.ldd == m.rows * m.size else CACHED
    # A tile of 8-byte elements has so few rows that the cache copes, unless both sides are crowded.
    crowded: cython.bint = is_crowded(m.ldd, m.size) and (m.size < 8 or is_crowded(m.lds, 1))
    return LONG_ROWS if too_large or crowded else CACHED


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
    elif job.by_rows:
        m = window(m, cut(m.rows, first, job.units), cut(m.rows, last, job.units), 0, m.columns)
    else:
        m = window(m, 0, m.rows, cut(m.columns, first, job.units), cut(m.columns, last, job.units))
    if not CAN_STREAM or job.route == CACHED:
        transpose_matrices(m)
        return
    for i in range(m.count):
        matrix = some_of(m, i, i + 1)
        if job.route == SHORT_ROWS:
            stream_short_rows(matrix, job.band, scratch)
        else:
            bands = pieces(m.columns, LONG_ROWS_BAND)
            for band in range(bands):
                left, right = cut(m.columns, band, bands), cut(m.columns, band + 1, bands)
                stream_long_rows(window(matrix, 0, m.rows, left, right), scratch)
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
    job = Job(whole=m, units=count, by_rows=False, route=route_for(m, total), band=0)
    if count == 1:
        job.by_rows = job.route != SHORT_ROWS and rows > columns and columns * size < 8192
        job.units = max(1, (rows if job.by_rows else columns) * size // 1024)
    scratch: cython.Py_ssize_t = 0
    if job.route == LONG_ROWS:
        scratch = 2 * LINE * SLOT + (min(columns, LONG_ROWS_BAND) + 4 * LINE) * LINE
    elif job.route == SHORT_ROWS:
        job.band = max(SHORT_ROWS_BYTES // ldd // LINE, 1) * LINE
        scratch = job.band * ldd
    parallel_for(transpose_share, cython.address(job), job.units, 0.04 * total, scratch)

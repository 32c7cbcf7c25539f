"""The job that every transposing routine takes: a batch of equal matrices."""

import cython
from cython.cimports.neon import *

LINE = 64  # bytes in a cache line

# Distances are in bytes. An element is any `size` bytes that move together.
Matrices = cython.struct(
    source=cython.pointer[uint8_t],
    target=cython.pointer[uint8_t],
    lds=cython.Py_ssize_t,  # from one row of the source to the next
    ldd=cython.Py_ssize_t,  # likewise in the target
    rows=cython.Py_ssize_t,  # of the source
    columns=cython.Py_ssize_t,
    size=cython.Py_ssize_t,
    count=cython.Py_ssize_t,
    source_step=cython.Py_ssize_t,  # from one matrix to the next
    target_step=cython.Py_ssize_t,
)


@cython.cfunc
@cython.inline
@cython.nogil
def window(
    m: Matrices,
    top: cython.Py_ssize_t,
    bottom: cython.Py_ssize_t,
    left: cython.Py_ssize_t,
    right: cython.Py_ssize_t,
) -> Matrices:
    """The same rectangle of each matrix."""
    source = m.source + top * m.lds + left * m.size
    target = m.target + left * m.ldd + top * m.size
    rows, columns = bottom - top, right - left
    return Matrices(
        source, target, m.lds, m.ldd, rows, columns, m.size, m.count, m.source_step, m.target_step
    )


@cython.cfunc
@cython.inline
@cython.nogil
def some_of(m: Matrices, first: cython.Py_ssize_t, last: cython.Py_ssize_t) -> Matrices:
    source, target = m.source + first * m.source_step, m.target + first * m.target_step
    count = last - first
    return Matrices(
        source, target, m.lds, m.ldd, m.rows, m.columns, m.size, count, m.source_step, m.target_step
    )


@cython.cfunc
@cython.inline
@cython.nogil
def undone(m: Matrices) -> Matrices:
    """The transposes that take every element back."""
    source, target, lds, ldd = m.target, m.source, m.ldd, m.lds
    return Matrices(
        source, target, lds, ldd, m.columns, m.rows, m.size, m.count, m.target_step, m.source_step
    )


@cython.cfunc
@cython.inline
@cython.nogil
def is_crowded(stride: cython.Py_ssize_t, size: cython.Py_ssize_t) -> cython.bint:
    """Rows about a page apart compete for the same few places in the cache."""
    return (max(stride, -stride) + 8) % (4096 if size > 2 else 2048) <= 16


@cython.cfunc
@cython.inline
@cython.nogil
def pieces(length: cython.Py_ssize_t, piece: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """How many pieces cover a length. Callers move the last one back to end at the edge: moving
    some elements twice is harmless, and quicker than a scalar tail.
    """
    return (length + piece - 1) // piece

# Part of runtime.pyx. Checking a transpose's arguments in Python takes several times as long as
# transposing 64 × 64 elements, so the usual case is recognised here.

import numpy as np

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer

cdef object ndarray = np.ndarray
cdef object empty = np.empty
cdef frozenset LANE_TYPES = frozenset(map(np.dtype, "?bBhHiIlLqQefdF"))

cdef struct Matrix:
    char *start
    char *end
    Py_ssize_t sides[3]
    Py_ssize_t stride, size
    bint readonly


cdef bint is_plain(array, int axes, int row_axis, Matrix *m) except -1:
    """Whether `array` is a matrix of dense, aligned rows in ascending order; if so, fill `m`.

    A row is everything after `row_axis`, and any axis before it must continue the rows evenly.
    """
    cdef Py_buffer view
    cdef Py_ssize_t span
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    cdef bint plain = view.ndim == axes and view.len > 0
    if plain:
        m.size, m.readonly, m.stride = view.itemsize, view.readonly, view.strides[row_axis]
        span = m.size
        for axis in range(axes - 1, -1, -1):
            m.sides[axis] = view.shape[axis]
            plain &= m.stride >= span if axis == row_axis else view.strides[axis] == span
            span = view.strides[axis] * view.shape[axis]
        m.start = <char *>view.buf
        m.end = m.start + span
        plain &= (<size_t>m.start | m.stride) & (m.size - 1) == 0
    PyBuffer_Release(&view)
    return plain


def plain_transpose(a, out, int axes, Py_ssize_t small):
    """Give the kernel's arguments for moving the first of `a`'s two or three axes last.

    Give None if anything needs a closer look, or if no side of the matrix is above `small`.
    """
    cdef Matrix source, target
    cdef tuple shape
    if type(a) is not ndarray:
        return None
    dtype = a.dtype
    if dtype not in LANE_TYPES or not 2 <= axes <= 3 or not is_plain(a, axes, 0, &source):
        return None
    cdef Py_ssize_t rows = source.sides[0], last = source.sides[axes - 1]
    cdef Py_ssize_t columns = last if axes == 2 else source.sides[1] * last
    if max(rows, columns) <= small:
        return None
    if out is None:
        shape = (source.sides[1], last, rows)  # with two axes, the first of these repeats
        shape = shape[3 - axes:]
        if rows * columns * source.size <= 16384:
            out = empty(shape, dtype)
        else:  # worth starting on a cache line
            memory = empty(rows * columns * source.size + 64, "B")
            out = ndarray(shape, dtype, memory, bytes_to_cache_line(memory))
        target.stride = rows * source.size
    elif not (
        type(out) is ndarray
        and out.dtype is dtype
        and is_plain(out, axes, axes - 2, &target)
        and target.sides[0] == source.sides[1]
        and (target.sides[axes - 2] == last and target.sides[axes - 1] == rows)
        and (target.end <= source.start or source.end <= target.start)
        and not target.readonly
    ):
        return None
    return a, out, source.stride, target.stride, rows, columns, source.size

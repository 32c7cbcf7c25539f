# Part of runtime.pyx: whether kernels can use an array as it lies. In Python these questions take
# longer than a small call's arithmetic. neonbook/operators/arrays.py gives the errors.

import numpy as np

cdef object ndarray = np.ndarray
cdef object empty = np.empty
cdef object BYTE = np.dtype(np.uint8)
cdef frozenset LANE_TYPES = frozenset(map(np.dtype, "?bBhHiIlLqQefdF"))

cdef enum:
    CACHE_LINE = 64
    WORTH_ALIGNING = 16384  # bytes; up to this, aligning costs more than split stores do
    KEPT_AXES = 3

cdef struct Layout:
    size_t start, end  # the addresses between which it lies
    Py_ssize_t size  # of an element
    Py_ssize_t sides[KEPT_AXES]
    Py_ssize_t strides[KEPT_AXES]
    int axes
    int dense  # how many of the last axes are contiguous; -1 if elements are not aligned
    bint readonly


cdef int inspect(array, Layout *layout) except -1:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    cdef size_t bits = <size_t>view.buf
    cdef Py_ssize_t run = view.itemsize, reach
    cdef int axis
    layout.start, layout.end = bits, bits + view.itemsize
    layout.size, layout.axes, layout.readonly = view.itemsize, view.ndim, view.readonly
    layout.dense = view.ndim
    for axis in range(view.ndim - 1, -1, -1):
        if axis < KEPT_AXES:
            layout.sides[axis], layout.strides[axis] = view.shape[axis], view.strides[axis]
        if view.shape[axis] > 1:
            bits |= view.strides[axis]
            if view.strides[axis] != run:
                layout.dense = min(layout.dense, view.ndim - 1 - axis)
            run *= view.shape[axis]
            reach = view.strides[axis] * (view.shape[axis] - 1)
            layout.start += min(reach, 0)
            layout.end += max(reach, 0)
    if view.len == 0:
        layout.end, layout.dense = layout.start, view.ndim
    elif bits & (view.itemsize - 1):
        layout.dense = -1
    PyBuffer_Release(&view)
    return 0


cdef inline bint overlap(Layout *a, Layout *b) noexcept:
    return max(a.start, b.start) < min(a.end, b.end)


def addressable(array, int dense) -> bool:
    """Whether an array is native and aligned, with its last `dense` axes contiguous."""
    cdef Layout layout
    inspect(array, &layout)
    return layout.dense >= min(dense, layout.axes) and array.dtype.isnative


def fillable(out, tuple shape, dtype, int dense, tuple inputs) -> bool:
    """Whether a kernel can write its result straight to `out`, while it reads `inputs`."""
    cdef Layout target, source
    if type(out) is not ndarray or out.shape != shape:
        return False
    if out.dtype is not dtype and out.dtype != dtype:
        return False
    inspect(out, &target)
    for array in inputs:
        inspect(array, &source)
        if overlap(&source, &target):
            return False
    return target.dense >= min(dense, target.axes) and not target.readonly


cpdef aligned_empty(tuple shape, dtype, Py_ssize_t above=-1):
    """Allocate an array. If it has more than `above` bytes, it starts on a cache line."""
    size = dtype.itemsize
    for side in shape:
        size *= side
    if size <= above:
        return empty(shape, dtype)
    memory = empty(size + CACHE_LINE, BYTE)
    return ndarray(shape, dtype, memory, -<size_t>address_of(memory) % <size_t>CACHE_LINE)


cpdef new_result(tuple shape, dtype):
    """Allocate a result, so that no vector store straddles two cache lines where that matters."""
    return aligned_empty(shape, dtype, WORTH_ALIGNING)


def plain_transpose(a, out, int axes, Py_ssize_t small):
    """Give the kernel's arguments for moving the first of `a`'s two or three axes last.

    Give None if anything needs a closer look, or if no side of the matrix is above `small`. Even
    the checks above, called one by one, would take longer than transposing 64 × 64 elements.
    """
    cdef Layout source, target
    cdef tuple shape
    if type(a) is not ndarray or not 2 <= axes <= KEPT_AXES:
        return None
    dtype = a.dtype
    if dtype not in LANE_TYPES:
        return None
    inspect(a, &source)
    if source.axes != axes or source.dense < axes - 1 or source.start == source.end:
        return None
    cdef Py_ssize_t rows = source.sides[0], last = source.sides[axes - 1]
    cdef Py_ssize_t columns = last if axes == 2 else source.sides[1] * last
    cdef Py_ssize_t ldd = rows * source.size
    if max(rows, columns) <= small:
        return None
    if out is None:
        shape = (source.sides[1], last, rows)  # with two axes, the first of these repeats
        out = new_result(shape[3 - axes:], dtype)
    elif type(out) is ndarray and out.dtype is dtype:
        inspect(out, &target)
        if target.axes != axes or target.dense < 1 or target.readonly or overlap(&source, &target):
            return None
        if target.sides[axes - 2] != last or target.sides[axes - 1] != rows:
            return None
        ldd = target.strides[axes - 2]
        if axes == 3 and (target.sides[0] != source.sides[1] or target.strides[0] != last * ldd):
            return None
    else:
        return None
    return a, out, source.strides[0], ldd, rows, columns, source.size

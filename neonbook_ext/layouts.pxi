# Part of runtime.pyx: whether kernels can use an array as it lies. In Python these questions take
# longer than a small call's arithmetic. neonbook/operators/arrays.py gives the errors.

from cpython.ref cimport Py_INCREF, PyTypeObject

cdef extern from "numpy/arrayobject.h":
    # This takes over the caller's reference to `dtype`.
    cnp.ndarray PyArray_NewFromDescr(
        PyTypeObject *kind, cnp.dtype dtype, int axes, cnp.npy_intp *sides, cnp.npy_intp *strides,
        void *first, int flags, void *parent
    )

cdef enum:
    CACHE_LINE = 64
    WORTH_ALIGNING = 4096  # bytes; up to this, aligning costs more than split stores do
    MOST_AXES = 64

cdef struct Layout:
    size_t start, end  # the addresses between which it lies
    int dense  # how many of the last axes are contiguous; -1 if elements are not aligned


cdef Layout layout_of(cnp.ndarray array) noexcept:
    cdef size_t bits = <size_t>array.data
    cdef Py_ssize_t size = cnp.PyArray_ITEMSIZE(array), run = size, reach
    cdef Layout layout = Layout(bits, bits + size, array.ndim)
    cdef int axis
    for axis in range(array.ndim - 1, -1, -1):
        if array.shape[axis] == 0:
            return Layout(0, 0, array.ndim)
        if array.shape[axis] > 1:
            bits |= array.strides[axis]
            if array.strides[axis] != run:
                layout.dense = min(layout.dense, array.ndim - 1 - axis)
            run *= array.shape[axis]
            reach = array.strides[axis] * (array.shape[axis] - 1)
            layout.start += min(reach, 0)
            layout.end += max(reach, 0)
    if bits & (size - 1):
        layout.dense = -1
    return layout


cdef inline bint overlap(Layout a, Layout b) noexcept:
    return max(a.start, b.start) < min(a.end, b.end)


cdef bint is_addressable(cnp.ndarray array, int dense) noexcept:
    return layout_of(array).dense >= min(dense, array.ndim) and cnp.PyArray_ISNOTSWAPPED(array)


def addressable(cnp.ndarray array not None, int dense) -> bool:
    """Whether an array is native and aligned, with its last `dense` axes contiguous."""
    return is_addressable(array, dense)


cdef bint can_hold(out, cnp.npy_intp *sides, int axes, dtype, int dense) except -1:
    if type(out) is not cnp.ndarray:
        return False
    cdef cnp.ndarray target = out
    if target.ndim != axes or not cnp.PyArray_CompareLists(target.shape, sides, axes):
        return False
    if target.descr is not dtype and target.descr != dtype:
        return False
    return cnp.PyArray_ISWRITEABLE(target) and is_addressable(target, dense)


cdef int read_sides(tuple shape, cnp.npy_intp *sides) except -1:
    if len(shape) > MOST_AXES:
        raise ValueError(f"the result would have {len(shape)} axes, which is more than NumPy allows")
    for axis in range(len(shape)):
        sides[axis] = shape[axis]
    return len(shape)


def fillable(out, tuple shape, dtype, int dense, tuple inputs) -> bool:
    """Whether a kernel can write its result straight to `out`, while it reads `inputs`."""
    cdef cnp.npy_intp sides[MOST_AXES]
    if not can_hold(out, sides, read_sides(shape, sides), dtype, dense):
        return False
    for array in inputs:
        if overlap(layout_of(<cnp.ndarray?>array), layout_of(out)):
            return False
    return True


cdef cnp.ndarray allocate(cnp.npy_intp *sides, int axes, cnp.dtype dtype, Py_ssize_t above):
    cdef PyTypeObject *kind = <PyTypeObject *>cnp.ndarray
    cdef double size = dtype.itemsize  # which cannot overflow
    for axis in range(axes):
        size *= sides[axis]
    if not above < size < 2.0**53:
        Py_INCREF(dtype)
        return PyArray_NewFromDescr(kind, dtype, axes, sides, NULL, NULL, 0, NULL)
    cdef cnp.npy_intp room = <cnp.npy_intp>size + CACHE_LINE
    cdef cnp.ndarray memory = cnp.PyArray_EMPTY(1, &room, cnp.NPY_UINT8, False)
    cdef char *first = memory.data + -<size_t>memory.data % <size_t>CACHE_LINE
    Py_INCREF(dtype)
    array = PyArray_NewFromDescr(kind, dtype, axes, sides, NULL, first, cnp.NPY_ARRAY_CARRAY, NULL)
    cnp.set_array_base(array, memory)
    return array


cpdef aligned_empty(tuple shape, cnp.dtype dtype, Py_ssize_t above=-1):
    """Allocate an array. If it has more than `above` bytes, it starts on a cache line."""
    cdef cnp.npy_intp sides[MOST_AXES]
    return allocate(sides, read_sides(shape, sides), dtype, above)


def new_result(tuple shape, cnp.dtype dtype not None):
    """Allocate a result, so that no vector store straddles two cache lines where that matters."""
    return aligned_empty(shape, dtype, WORTH_ALIGNING)


def plain_result(a, out, tuple shape, bint in_place=False):
    """Give the array, of `a`'s dtype, that a kernel should fill from the contiguous array `a`.

    Give None if either needs a closer look. If `in_place`, `out` may be `a` itself.
    """
    if type(a) is not cnp.ndarray:
        return None
    cdef cnp.ndarray source = a
    cdef cnp.npy_intp sides[MOST_AXES]
    cdef int axes = read_sides(shape, sides)
    if not cnp.PyArray_SIZE(source) or not is_addressable(source, source.ndim):
        return None
    if out is None:
        return allocate(sides, axes, source.descr, WORTH_ALIGNING)
    if not can_hold(out, sides, axes, source.descr, axes):
        return None
    return out if (in_place and out is a) or not overlap(layout_of(source), layout_of(out)) else None


def plain_floats(tuple vectors, Py_ssize_t length, Py_ssize_t needed) -> bool:
    """Whether a kernel can read each as `length` floats. Any after the `needed` may be None."""
    cdef cnp.ndarray vector
    for i in range(len(vectors)):
        if vectors[i] is None and i >= needed:
            continue
        if type(vectors[i]) is not cnp.ndarray:
            return False
        vector = vectors[i]
        if cnp.PyArray_TYPE(vector) not in (cnp.NPY_FLOAT16, cnp.NPY_FLOAT32, cnp.NPY_FLOAT64):
            return False
        if vector.ndim != 1 or vector.shape[0] != length or not is_addressable(vector, 1):
            return False
    return True


def plain_transpose(a, out, int axes, Py_ssize_t small):
    """Give the kernel's arguments for moving the first of `a`'s two or three axes last.

    Give None if anything needs a closer look, or if no side of the matrix is above `small`. Even
    the checks above, called one by one, would take longer than transposing 64 × 64 elements.
    """
    if type(a) is not cnp.ndarray:
        return None
    cdef cnp.ndarray source = a, target
    cdef Py_ssize_t size = cnp.PyArray_ITEMSIZE(source)
    if source.ndim != axes or not 2 <= axes <= 3 or not cnp.PyArray_ISNUMBER(source) or 8 % size:
        return None
    if not is_addressable(source, axes - 1) or not cnp.PyArray_SIZE(source):
        return None
    cdef Py_ssize_t rows = source.shape[0], last = source.shape[axes - 1]
    cdef Py_ssize_t columns = last if axes == 2 else source.shape[1] * last
    if max(rows, columns) <= small:
        return None
    cdef cnp.npy_intp[3] sides = [source.shape[1], last, rows]  # with two axes, the first repeats
    if out is None:
        target = allocate(&sides[3 - axes], axes, source.descr, WORTH_ALIGNING)
    elif can_hold(out, &sides[3 - axes], axes, source.descr, 1):
        target = out
    else:
        return None
    cdef Py_ssize_t ldd = target.strides[axes - 2]
    if axes == 3 and target.strides[0] != last * ldd:
        return None
    if overlap(layout_of(source), layout_of(target)):
        return None
    return a, target, source.strides[0], ldd, rows, columns, size

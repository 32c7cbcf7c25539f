from libc.stdint cimport uint8_t

cdef extern from "native/pool.h" nogil:
    ctypedef void (*Task)(void *job, Py_ssize_t first, Py_ssize_t last, uint8_t *scratch) noexcept

cdef void *address_of(array) except? NULL
cdef Py_ssize_t side_of(array, int axis) except? -1
cdef Py_ssize_t step_of(array, int axis) except? -1
cdef int parallel_for(
    Task task, void *job, Py_ssize_t units, double nanoseconds, Py_ssize_t scratch_bytes
) except -1

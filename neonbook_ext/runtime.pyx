"""What every kernel shares, whatever its binding: array layouts, threads and CPU features."""

cimport numpy as cnp

cnp.import_array()

cdef extern from "native/pool.h" nogil:
    cpdef enum:
        MAX_THREADS
    int pool_run(Task task, void *job, Py_ssize_t units, int threads, size_t scratch_bytes)

cdef extern from "native/cpu.h":
    const char *cpu_feature_words()

cdef enum:
    # With less work than this for each, waking a thread costs more than it saves.
    NANOSECONDS_PER_THREAD = 20000

cdef int thread_limit = 1


cdef void *address_of(array) except? NULL:
    """The first element of an array, which the caller keeps alive."""
    return cnp.PyArray_DATA(<cnp.ndarray?>array)


cdef Py_ssize_t side_of(array, int axis) except? -1:
    """`array.shape[axis]` for a negative axis, or 1 if the array has too few."""
    cdef cnp.ndarray checked = array
    return checked.shape[checked.ndim + axis] if -checked.ndim <= axis < 0 else 1


cdef Py_ssize_t step_of(array, int axis) except? -1:
    """`array.strides[axis]` for a negative axis, or 0 if the array has too few."""
    cdef cnp.ndarray checked = array
    return checked.strides[checked.ndim + axis] if -checked.ndim <= axis < 0 else 0


cdef int parallel_for(
    Task task, void *job, Py_ssize_t units, double nanoseconds, Py_ssize_t scratch_bytes
) except -1:
    """Share `units` of work, which would take one thread about `nanoseconds`, among threads."""
    if units <= 0:
        return 0
    cdef double worthwhile = min(nanoseconds / <double>NANOSECONDS_PER_THREAD, <double>units)
    cdef int threads = max(1, <int>min(worthwhile, <double>thread_limit))
    cdef int status
    with nogil:
        status = pool_run(task, job, units, threads, scratch_bytes)
    if status:
        raise MemoryError(f"no memory for {threads} × {scratch_bytes} bytes of scratch")
    return 0


def cpu_features() -> list[str]:
    return cpu_feature_words().decode().split()


def get_thread_limit() -> int:
    return thread_limit


def set_thread_limit(int threads) -> None:
    global thread_limit
    thread_limit = max(1, min(threads, <int>MAX_THREADS))


include "layouts.pxi"

"""Steps that only steer the cache. Arm cores see a stream for themselves; x86 gains from hints."""

import cython
from cython.cimports.neon import *

CAN_STREAM = 0  # whether a store can bypass the cache


@cython.cfunc
@cython.inline
@cython.nogil
def cache_bytes() -> cython.Py_ssize_t:
    """How much one core can keep in caches that are much faster than memory, if it can stream."""
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
def finish_streams() -> cython.void:
    """Make what was streamed visible to other threads."""


@cython.cfunc
@cython.inline
@cython.nogil
def expect_load(source: cython.pointer[uint8_t], ahead: cython.Py_ssize_t) -> cython.void:
    """Hint that the cache line `ahead` bytes on will soon be read. It need not exist."""


@cython.cfunc
@cython.inline
@cython.nogil
def expect_store(target: cython.pointer[uint8_t], ahead: cython.Py_ssize_t) -> cython.void:
    """Hint that the cache line `ahead` bytes on will soon be written. It need not exist."""


@cython.cfunc
@cython.inline
@cython.nogil
def past_line_start(address: cython.pointer[uint8_t]) -> cython.Py_ssize_t:
    """How many bytes into a cache line `address` is, where registers are wide enough to care."""
    return 0

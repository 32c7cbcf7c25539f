"""The loads and stores that a wide register needs. With NEON's single block, they are plain."""

import cython
from cython.cimports.neon import *

CAN_STREAM = 0  # whether `stream` bypasses the cache; Arm cores decide that for themselves


@cython.cfunc
@cython.inline
@cython.nogil
def load_blocks(source: cython.pointer[uint8_t], apart: cython.Py_ssize_t) -> uint8x16_t:
    """Load each 16-byte block of a register from `apart` bytes beyond the one before."""
    return vld1q_u8(source)


@cython.cfunc
@cython.inline
@cython.nogil
def load_in_every_block(source: cython.pointer[uint8_t]) -> uint8x16_t:
    return vld1q_u8(source)


@cython.cfunc
@cython.inline
@cython.nogil
def store_blocks(
    target: cython.pointer[uint8_t], apart: cython.Py_ssize_t, blocks: uint8x16_t
) -> cython.void:
    vst1q_u8(target, blocks)


@cython.cfunc
@cython.inline
@cython.nogil
def stream(target: cython.pointer[uint8_t], vector: uint8x16_t) -> cython.void:
    """Store, at an aligned address, part of a cache line that is about to be wholly replaced."""
    vst1q_u8(target, vector)


@cython.cfunc
@cython.inline
@cython.nogil
def finish_streams() -> cython.void:
    """Make what was streamed visible to other threads."""


@cython.cfunc
@cython.inline
@cython.nogil
def expect_store(target: cython.pointer[uint8_t], ahead: cython.Py_ssize_t) -> cython.void:
    """Hint that the cache line `ahead` bytes on will soon be written. It need not exist."""


@cython.cfunc
@cython.inline
@cython.nogil
def past_line_start(address: cython.pointer[uint8_t]) -> cython.Py_ssize_t:
    """How far into its cache line an address lies; 0 where that makes little difference."""
    return 0

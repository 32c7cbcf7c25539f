"""The loads and stores that a wide register needs. With NEON's single block, they are plain."""

import cython
from cython.cimports.neon import *


@cython.cfunc
@cython.inline
@cython.nogil
def load_once(source: cython.pointer[uint8_t]) -> uint8x16_t:
    """Load a register that two zips will read. For x86, gcc would load it again in each."""
    return vld1q_u8(source)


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
def transpose_blocks(registers: cython.pointer[uint8x16_t]) -> cython.void:
    """Transpose the square of 16-byte blocks that `BLOCKS` registers make."""

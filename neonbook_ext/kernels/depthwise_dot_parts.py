"""Strips narrower than a register. Several bands share it, each in a part of its own."""

import cython
from cython.cimports.libc.string import memcpy

from neonbook_ext.kernels.depthwise_dot_job import *


@cython.cfunc
@cython.inline
@cython.nogil
def move_each(
    target: Bytes, target_step: Size, source: Bytes, source_step: Size, count: Size, width: Size
) -> cython.void:
    for _ in range(count // 4):  # four at a time, or the loop would cost more than the moves
        for i in range(4):
            memcpy(target + i * target_step, source + i * source_step, width)
        target += 4 * target_step
        source += 4 * source_step
    for i in range(count % 4):
        memcpy(target + i * target_step, source + i * source_step, width)


@cython.cfunc
@cython.inline
@cython.nogil
def move_parts(
    target: Bytes, target_step: Size, source: Bytes, source_step: Size, count: Size, width: Size
) -> cython.void:
    """Move `width` bytes of each pixel. Given a constant, memcpy is one load and one store."""
    if width == 32:
        move_each(target, target_step, source, source_step, count, 32)
    elif width == 16:
        move_each(target, target_step, source, source_step, count, 16)
    elif width == 8:
        move_each(target, target_step, source, source_step, count, 8)
    elif width == 4:
        move_each(target, target_step, source, source_step, count, 4)
    elif width == 2:
        move_each(target, target_step, source, source_step, count, 2)
    else:
        move_each(target, target_step, source, source_step, count, 1)

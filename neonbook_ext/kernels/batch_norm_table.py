"""Batch norm's table: what is worked out once for each channel, not once for each element.

Each row repeats, so that a register loaded from any place in it lines up with the tensor,
however few the channels are. With three:

    mean   m0 m1 m2 m0 m1 m2 m0 m1 ...
    scale  s0 s1 s2 s0 s1 s2 s0 s1 ...      scale = gamma / sqrt(variance + epsilon)
    beta   b0 b1 b2 b0 b1 b2 b0 b1 ...
"""

import cython
from cython.cimports.libc.string import memcpy
from cython.cimports.neon import *
from cython.cimports.width import BLOCKS

from neonbook_ext.kernels.batch_norm_steps import scale_of, widen

LANES = 4 * BLOCKS
MEAN = 0
VARIANCE = 1  # this row and the next serve only to make the scales
GAMMA = 2
BETA = 3
SCALE = 4
TABLE_ROWS = 5


@cython.cfunc
@cython.nogil
def read_statistic(
    row: cython.pointer[float32_t],
    source: cython.p_void,
    size: cython.int,
    channels: cython.Py_ssize_t,
) -> cython.void:
    """Take floats of `size` bytes as float32, and fill up the last register."""
    whole: cython.Py_ssize_t = channels // LANES * LANES
    vst1q_f32(row + whole, vdupq_n_f32(0))
    if size == 2:
        halves = cython.cast(cython.pointer[float16_t], source)
        for i in range(channels // LANES):
            vst1q_f32(row + i * LANES, widen(halves + i * LANES))
        memcpy(row + whole, halves + whole, (channels - whole) * 2)
        vst1q_f32(row + whole, widen(cython.cast(cython.pointer[float16_t], row + whole)))
    elif size == 4:
        memcpy(row, source, channels * 4)
    else:
        doubles = cython.cast(cython.pointer[cython.double], source)
        for i in range(channels):
            row[i] = doubles[i]


@cython.cfunc
@cython.nogil
def fill(
    row: cython.pointer[float32_t], value: float32_t, channels: cython.Py_ssize_t
) -> cython.void:
    for i in range(channels // LANES + 1):
        vst1q_f32(row + i * LANES, vdupq_n_f32(value))


@cython.cfunc
@cython.nogil
def make_scales(
    table: cython.pointer[float32_t],
    pitch: cython.Py_ssize_t,
    channels: cython.Py_ssize_t,
    epsilon: cython.double,
) -> cython.void:
    for i in range((channels + LANES - 1) // LANES):
        column = table + i * LANES
        gamma = vld1q_f32(column + GAMMA * pitch)
        variance = vld1q_f32(column + VARIANCE * pitch)
        vst1q_f32(column + SCALE * pitch, scale_of(gamma, variance, epsilon))


@cython.cfunc
@cython.inline
@cython.nogil
def is_ordinary(column: cython.pointer[float32_t], pitch: cython.Py_ssize_t) -> cython.int:
    """Can float32 serve this channel? `x - mean` must not overflow, nor the scale lose bits."""
    tiny: float32_t = 2.0**-126
    huge: float32_t = 2.0**100
    scale = abs(column[SCALE * pitch])
    return (
        (column[VARIANCE * pitch] >= 0)
        & (abs(column[MEAN * pitch]) < huge)
        & (abs(column[BETA * pitch]) < huge)
        & (scale < huge)
        & ((scale >= tiny) | (column[GAMMA * pitch] == 0))
    )


@cython.cfunc
@cython.nogil
def repeat_row(
    row: cython.pointer[float32_t],
    spare: cython.pointer[float32_t],
    channels: cython.Py_ssize_t,
    copies: cython.Py_ssize_t,
    length: cython.Py_ssize_t,
) -> cython.void:
    """Give each channel `copies` places, then repeat the whole until the row has `length`."""
    if copies > 1:
        memcpy(spare, row, channels * 4)
        for channel in range(channels):
            values = vld1q_dup_f32(spare + channel)
            for i in range((copies + LANES - 1) // LANES):  # the next channel mends any overshoot
                vst1q_f32(row + channel * copies + i * LANES, values)
    filled: cython.Py_ssize_t = channels * copies
    while filled < length:
        memcpy(row + filled, row, min(filled, length - filled) * 4)
        filled *= 2

"""Pass 2 of the dot-product depthwise kernel: multiply the zipped columns by the weights.

Several outputs are summed at once, for a quarter of the strip's channels. Those side by side
share each load of weights, and those one above the other share each load of pixels.
"""

import cython
from cython.cimports.neon import *

from neonbook_ext.kernels.depthwise_dot_job import *
from neonbook_ext.kernels.row_zips import *

ACROSS = 4  # outputs side by side
AT_ONCE = 2 * ACROSS  # in two rows
HELD = 6  # so few registers of weights are loaded once for a whole row

# The kernel's shape, in zipped lanes. Where these are constants, the compiler unrolls every loop.
Window = cython.struct(groups=Size, cols=Size, stride=Size, dilation=Size)


@cython.cfunc
@cython.inline
@cython.nogil
def sum_outputs(
    band: Band,
    window: Window,
    bias: int32x4_t,
    held: cython.pointer[int8x16_t],
    rows: Size,
    across: Size,
) -> cython.void:
    acc = cython.declare(int32x4_t[AT_ONCE])
    pixels = cython.declare(int8x16_t[ACROSS])
    for output in range(rows * across):
        acc[output] = bias
    for group in range(window.groups):
        plane = band.zipped + group * band.plane_bytes
        for col in range(window.cols):
            for i in range(across):
                pixels[i] = vld1q_s8(
                    plane + (i * window.stride + col * window.dilation) * FIELD_BYTES
                )
            for row in range(rows):
                tap = (row * window.groups + group) * window.cols + col
                if rows * window.groups * window.cols <= HELD:
                    weights = held[tap]
                else:
                    weights = vld1q_s8(band.weights + tap * VECTOR_BYTES)
                for i in range(across):
                    acc[row * across + i] = dot(acc[row * across + i], pixels[i], weights)
    for row in range(rows):
        for i in range(across):
            vst1q_s32(band.sums + (2 * i + row) * CHUNK, acc[row * across + i])


@cython.cfunc
@cython.inline
@cython.nogil
def sum_quarter(band: Band, window: Window, bias: int32x4_t, rows: Size) -> cython.void:
    held = cython.declare(int8x16_t[HELD])
    if rows * window.groups * window.cols <= HELD:
        for tap in range(rows * window.groups * window.cols):
            held[tap] = vld1q_s8(band.weights + tap * VECTOR_BYTES)
    for _ in range(band.cols // ACROSS):
        sum_outputs(band, window, bias, held, rows, ACROSS)
        band.zipped += ACROSS * window.stride * FIELD_BYTES
        band.sums += ACROSS * 2 * CHUNK
    for _ in range(band.cols % ACROSS):
        sum_outputs(band, window, bias, held, rows, 1)
        band.zipped += window.stride * FIELD_BYTES
        band.sums += 2 * CHUNK


@cython.cfunc
@cython.inline
@cython.nogil
def sum_quarters(band: Band, groups: Size, taps: Size, stride: Size, dilation: Size) -> cython.void:
    window = cython.declare(Window)
    window.groups, window.cols, window.stride, window.dilation = groups, taps, stride, dilation
    for k in range(4):
        bias = vld1q_s32(band.biases + k * LANES)
        if band.rows == 2:
            sum_quarter(band, window, bias, 2)
        else:
            sum_quarter(band, window, bias, 1)
        band.weights += band.quarter_bytes
        band.zipped += VECTOR_BYTES
        band.sums += LANES


@cython.cfunc
@cython.nogil
def sum_rows(job: cython.pointer[Job], band: cython.pointer[Band]) -> cython.void:
    """Sum one or two output rows. The usual shapes pass constants."""
    groups, across = job.plan.groups, job.layer.across
    usual: cython.bint = across.dilation == 1 and groups == ceil_div(across.taps, TAPS_PER_LANE)
    if usual and across.taps == 3 and across.stride == 1:
        sum_quarters(band[0], ceil_div(3, TAPS_PER_LANE), 3, 1, 1)
    elif usual and across.taps == 3 and across.stride == 2:
        sum_quarters(band[0], ceil_div(3, TAPS_PER_LANE), 3, 2, 1)
    elif usual and across.taps == 5 and across.stride == 1:
        sum_quarters(band[0], ceil_div(5, TAPS_PER_LANE), 5, 1, 1)
    elif usual and across.taps == 5 and across.stride == 2:
        sum_quarters(band[0], ceil_div(5, TAPS_PER_LANE), 5, 2, 1)
    else:
        sum_quarters(band[0], groups, across.taps, across.stride, across.dilation)

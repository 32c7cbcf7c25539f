"""Pass 1 of the dot-product depthwise kernel: zip a band's input rows, padding included."""

import cython
from cython.cimports.neon import *

from neonbook_ext.kernels.depthwise_dot_rows import *
from neonbook_ext.kernels.row_zips import *


@cython.cfunc
@cython.inline
@cython.nogil
def pad_columns(zipped: cython.pointer[int8_t], count: Size, lane: uint32_t) -> cython.void:
    if count:
        padding = vreinterpretq_s8_u32(vdupq_n_u32(lane))
        for register in range(4 * count):
            vst1q_s8(zipped + register * VECTOR_BYTES, padding)


@cython.cfunc
@cython.inline
@cython.nogil
def zip_columns(
    zipped: cython.pointer[int8_t], rows: cython.pointer[Row], count: Size, flip: cython.bint
) -> cython.void:
    pixels = cython.declare(uint8x16_t[4])
    lanes = cython.declare(int8x16_t[4])
    top_bits = cython.declare(uint8x16_t)
    if flip:
        top_bits = vdupq_n_u8(128)
    for col in range(count):
        for k in range(TAPS_PER_LANE):
            pixels[k] = next_pixels(rows, k, flip, top_bits)
        zip_rows(pixels, lanes)
        for k in range(4):
            vst1q_s8(zipped + col * FIELD_BYTES + k * VECTOR_BYTES, lanes[k])


@cython.cfunc
@cython.nogil
def zip_band(job: cython.pointer[Job], band: cython.pointer[Band]) -> cython.void:
    """Fill a plane of zipped columns for each group of the rows under the band."""
    rows = cython.declare(Row[4])
    for group in range(job.plan.groups):
        for k in range(TAPS_PER_LANE):
            rows[k] = input_row(job, band, job.rows[group * TAPS_PER_LANE + k], k)
        plane = band.zipped + group * band.plane_bytes
        pad_columns(plane, band.before, job.plan.padding_lane)
        plane += band.before * FIELD_BYTES
        if job.plan.input_flip:
            zip_columns(plane, rows, band.inside, True)
        else:
            zip_columns(plane, rows, band.inside, False)
        pad_columns(plane + band.inside * FIELD_BYTES, band.after, job.plan.padding_lane)

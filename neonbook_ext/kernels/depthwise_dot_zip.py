"""Pass 1 of the dot-product depthwise kernel: zip a tile's input rows, padding included."""

import cython
from cython.cimports.libc.string import memcpy
from cython.cimports.neon import *
from cython.cimports.width import VECTOR_BYTES

from neonbook_ext.kernels.depthwise_dot_job import *
from neonbook_ext.kernels.row_zips import *


@cython.cfunc
@cython.inline
@cython.nogil
def fill_lanes(zipped: Bytes, count: Size, value: uint32x4_t) -> cython.void:
    """Fill `count` lanes, and up to a register more, which the next writer covers."""
    for register in range(ceil_div(count, LANES)):
        vst1q_u32(cython.cast(cython.pointer[uint32_t], zipped) + register * LANES, value)


@cython.cfunc
@cython.inline
@cython.nogil
def zip_run(
    zipped: Bytes, rows: cython.pointer[Bytes], length: Size, flip: uint8_t, spare: Bytes
) -> cython.void:
    """Zip `length` bytes of each row without reading one byte more."""
    if length < VECTOR_BYTES:
        for k in range(4):
            memcpy(spare + k * VECTOR_BYTES, rows[k], length)
            rows[k] = spare + k * VECTOR_BYTES
        length = VECTOR_BYTES
    a, b, c, d = rows[0], rows[1], rows[2], rows[3]
    last = length - VECTOR_BYTES  # the last register overlaps the one before
    i: Size = 0
    next_zipped = zipped
    while i < last:
        zip_rows(next_zipped, a + i, b + i, c + i, d + i, flip)
        next_zipped += FIELD_BYTES
        i += VECTOR_BYTES
    zip_rows(zipped + 4 * last, a + last, b + last, c + last, d + last, flip)


@cython.cfunc
@cython.nogil
def zip_tile(
    job: cython.pointer[Job], tile: Tile, zipped: Bytes, padding_row: Bytes, spare: Bytes
) -> cython.void:
    """Pass 1: a plane of zipped lanes for each group of rows."""
    plan, x, channels = job.plan, job.layer.x, job.layer.y.channels
    width = reach(job.layer.across, tile.cols)
    before = min(max(-tile.left, 0), width)
    inside = max(min(width, x.cols - tile.left) - before, 0)
    after = width - before - inside
    padding = vdupq_n_u32(plan.padding_lane)
    rows = cython.declare(Bytes[4])

    for group in range(plan.groups):
        plane = zipped + group * plan.plane_bytes
        fill_lanes(plane, before * channels, padding)
        plane += 4 * before * channels
        if inside:
            for k in range(4):
                row = tile.top + job.rows[group * TAPS_PER_LANE + k % TAPS_PER_LANE]
                rows[k] = padding_row
                if 0 <= row < x.rows:
                    rows[k] = tile.image + row * x.row_step + (tile.left + before) * x.channels
            copies = channels // x.channels  # the depth multiplier
            once = plane if copies == 1 else spare + FIELD_BYTES
            if plan.input_flip:
                zip_run(once, rows, inside * x.channels, 128, spare)
            else:
                zip_run(once, rows, inside * x.channels, 0, spare)
            if copies > 1:
                for lane in range(inside * x.channels):
                    value = vld1q_dup_u32(cython.cast(cython.pointer[uint32_t], once) + lane)
                    fill_lanes(plane + 4 * lane * copies, copies, value)
        fill_lanes(plane + 4 * inside * channels, after * channels, padding)

"""Pass 1 of the dot-product depthwise kernel: zip a band's input rows, padding included."""

import cython
from cython.cimports.neon import *

from neonbook_ext.kernels.depthwise_dot_parts import *
from neonbook_ext.kernels.row_zips import *

# An input row of one strip. A row of padding is one register, which a step of 0 reads again.
Row = cython.struct(pixels=Bytes, step=Size)


@cython.cfunc
@cython.inline
@cython.nogil
def input_row(job: cython.pointer[Job], corner: Bytes, row: Size, padding: Bytes) -> Row:
    if 0 <= row < job.layer.x.rows:
        return Row(pixels=corner + row * job.layer.x.row_step, step=job.layer.x.channels)
    return Row(pixels=padding, step=0)


@cython.cfunc
@cython.inline
@cython.nogil
def pad_columns(zipped: Bytes, count: Size, lane: uint32_t) -> cython.void:
    for register in range(4 * count):
        vst1q_u32(
            cython.cast(cython.pointer[uint32_t], zipped) + register * LANES, vdupq_n_u32(lane)
        )


@cython.cfunc
@cython.inline
@cython.nogil
def zip_columns(
    zipped: Bytes, rows: cython.pointer[Row], count: Size, flip: uint8_t
) -> cython.void:
    """Flipping the top bit turns uint8 codes into int8, or the other way."""
    pixels = cython.declare(uint8x16x4_t)
    for col in range(count):
        for k in range(TAPS_PER_LANE):
            pixels.val[k] = vld1q_u8(rows[k].pixels)
            rows[k].pixels += rows[k].step
            if flip:
                pixels.val[k] = veorq_u8(pixels.val[k], vdupq_n_u8(flip))
        store_zipped(zipped + col * FIELD_BYTES, pixels)


@cython.cfunc
@cython.inline
@cython.nogil
def repeat_channels(line: Bytes, count: Size, table: Bytes) -> cython.void:
    """Under a depth multiplier, give each output's lane the input channel that it reads."""
    indices = vld1q_u8(table)
    for col in range(count):
        vst1q_u8(line + col * CHUNK, vqtbl1q_u8(vld1q_u8(line + col * CHUNK), indices))


@cython.cfunc
@cython.nogil
def zip_band(
    job: cython.pointer[Job],
    strip: Strip,
    tile: Tile,
    parts: Size,
    table: Bytes,
    zipped: Bytes,
    spare: Bytes,
    padding: Bytes,
) -> cython.void:
    """Fill a plane of zipped columns for each group of the rows under the tile's first band."""
    width = reach(job.layer.across, tile.cols)
    before = min(max(-tile.left, 0), width)
    inside = max(min(width, job.layer.x.cols - tile.left) - before, 0)
    corner = tile.image + (tile.left + before) * job.layer.x.channels + strip.source
    band_step = job.plan.band_rows * job.layer.down.stride
    rows = cython.declare(Row[4])

    for group in range(job.plan.groups):
        for k in range(TAPS_PER_LANE):
            row = tile.top + job.rows[group * TAPS_PER_LANE + k]
            if strip.span == CHUNK:
                rows[k] = input_row(job, corner, row, padding)
                continue
            line = spare + k * inside * CHUNK
            for part in range(parts):
                found: Row = input_row(job, corner, row + part * band_step, padding)
                move_parts(
                    line + part * strip.width, CHUNK, found.pixels, found.step, inside, strip.span
                )
            if job.layer.y.channels > job.layer.x.channels:
                repeat_channels(line, inside, table)
            rows[k] = Row(pixels=line, step=CHUNK)

        plane = zipped + group * job.plan.plane_bytes
        pad_columns(plane, before, job.plan.padding_lane)
        plane += before * FIELD_BYTES
        if job.plan.input_flip:
            zip_columns(plane, rows, inside, 128)
        else:
            zip_columns(plane, rows, inside, 0)
        pad_columns(plane + inside * FIELD_BYTES, width - before - inside, job.plan.padding_lane)

"""Depthwise convolution by dot products, a tile at a time, in two passes.

1. Zip the tile's input rows, four at a time, into scratch. Each 32-bit lane then holds four
   vertical taps of one channel, and the padding is in place.
2. For each output row, one dot product does a whole kernel column. A 3×3 kernel has a byte to
   spare in each lane, so two output rows share the zips, with the zero weight above or below:

       pixels  a  b  c  d      weights for row 0   w0 w1 w2  0
                               weights for row 1    0 w0 w1 w2

A row of outputs is one flat run of bytes, cut into chunks of one register. The channels repeat
along it, so each packed record serves every chunk that holds the same channels.
"""

import cython
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.neon import *
from cython.cimports.neonbook_ext.runtime import address_of, parallel_for
from cython.cimports.width import VECTOR_BYTES

from neonbook_ext.kernels.depthwise_dot_slide import *
from neonbook_ext.kernels.depthwise_dot_sum import *
from neonbook_ext.kernels.depthwise_dot_zip import *


@cython.cfunc
@cython.inline
@cython.nogil
def copy_line(
    output: Bytes, line: Bytes, pixels: Size, channels: Size, pixel_lanes: Size
) -> cython.void:
    """Copy out a line whose pixels may each end in unused lanes."""
    if pixel_lanes == channels:
        memcpy(output, line, pixels * channels)
        return
    # Whole registers spill into the next pixel, which is copied next; the last few cannot.
    spilling = max(pixels - ceil_div(VECTOR_BYTES, channels), 0)
    for pixel in range(spilling):
        for register in range(ceil_div(channels, VECTOR_BYTES)):
            i = register * VECTOR_BYTES
            vst1q_u8(output + pixel * channels + i, vld1q_u8(line + pixel * pixel_lanes + i))
    for pixel in range(spilling, pixels):
        memcpy(output + pixel * channels, line + pixel * pixel_lanes, channels)


@cython.cfunc
@cython.nogil
def slide_tiles(shared: cython.p_void, first: Size, last: Size, scratch: Bytes) -> cython.void:
    job = cython.cast(cython.pointer[Job], shared)
    x = job.layer.x
    filled = False
    for index in range(first, last):
        tile = tile_at(cython.address(job.layer), index)
        if not filled and not 0 <= tile.top <= x.rows - reach(job.layer.down, tile.rows):
            memset(scratch, job.plan.padding_byte, x.cols * x.channels)  # a row of padding
            filled = True
        slide_tile(job, tile, scratch)


@cython.cfunc
@cython.nogil
def run_tiles(shared: cython.p_void, first: Size, last: Size, scratch: Bytes) -> cython.void:
    job = cython.cast(cython.pointer[Job], shared)
    plan, x, y = job.plan, job.layer.x, job.layer.y
    zipped = scratch
    lines = zipped + plan.groups * plan.plane_bytes
    padding_row = lines + job.layer.down.tile * plan.line_bytes
    spare = padding_row + plan.row_bytes
    memset(padding_row, plan.padding_byte, min(plan.row_bytes, x.cols * x.channels))

    for index in range(first, last):
        tile = tile_at(cython.address(job.layer), index)
        zip_tile(job, tile, zipped, padding_row, spare)
        length = tile.cols * plan.pixel_lanes
        if plan.pixel_lanes == y.channels and length % CHUNK == 0:
            convolve_tile(job, zipped, tile.output, y.row_step, tile.rows, length)
            continue
        # Whole chunks would overrun the output, so they go by way of scratch.
        convolve_tile(job, zipped, lines, plan.line_bytes, tile.rows, length)
        for row in range(tile.rows):
            output, line = tile.output + row * y.row_step, lines + row * plan.line_bytes
            copy_line(output, line, tile.cols, y.channels, plan.pixel_lanes)


def prepare(records: object, rounding: cython.int) -> None:
    for record in records:
        prepare_rescale_down(cython.cast(cython.pointer[int32_t], address_of(record)), rounding)


def run(x: object, y: object, down: tuple, across: tuple, packed: object) -> None:
    job = cython.declare(Job)
    job.layer = Layer(
        x=image_of(address_of(x), x.shape, x.strides),
        y=image_of(address_of(y), y.shape, y.strides),
        down=axis_of(down),
        across=axis_of(across),
    )
    job.plan = packed.plan
    job.records = cython.cast(Bytes, address_of(packed.records))
    job.rows = cython.cast(cython.pointer[Size], address_of(packed.rows))
    job.starts = cython.cast(cython.pointer[Size], address_of(packed.starts))
    tiles = count_tiles(cython.address(job.layer))
    nanoseconds = y.size * packed.nanoseconds_per_output
    if job.plan.slides:
        row_bytes = job.layer.x.cols * job.layer.x.channels
        parallel_for(slide_tiles, cython.address(job), tiles, nanoseconds, row_bytes)
    else:
        parallel_for(run_tiles, cython.address(job), tiles, nanoseconds, packed.scratch_bytes)

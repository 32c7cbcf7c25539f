"""Depthwise convolution by dot products.

A tile is cut into strips, each a register of channels, and into bands of a few output rows. A band
of one strip takes three short passes, through scratch that stays in the first-level cache:

1. Zip its input rows, four at a time. Each 32-bit lane then holds four vertical taps of a channel.
2. Multiply: one dot product does a whole kernel column. A 3×3 kernel has a byte to spare in each
   lane, so two output rows share the zips, with the zero weight above or below:

       pixels  a  b  c  d      weights for row 0   w0 w1 w2  0
                               weights for row 1    0 w0 w1 w2

3. Requantise the sums, and store them.

A strip's packed record holds its biases and scales, a table for the depth multiplier, and weights.
"""

import cython
from cython.cimports.neon import *
from cython.cimports.neonbook_ext.runtime import address_of, parallel_for
from cython.cimports.width import VECTOR_BYTES

from neonbook_ext.kernels.depthwise_dot_codes import *
from neonbook_ext.kernels.depthwise_dot_sum import *
from neonbook_ext.kernels.depthwise_dot_zip import *


@cython.cfunc
@cython.inline
@cython.nogil
def run_strip(job: cython.pointer[Job], tile: Tile, index: Size, scratch: Bytes) -> cython.void:
    facts = job.strips + 5 * index
    strip: Strip = Strip(
        channel=facts[0], width=facts[1], source=facts[2], span=facts[3], scales_down=facts[4]
    )
    y, band_rows = job.layer.y, job.plan.band_rows
    record = cython.cast(cython.pointer[int32_t], job.records + index * job.plan.record_bytes)
    table = cython.cast(Bytes, record + RESCALE_FIELDS * CHUNK)
    weights = cython.cast(cython.pointer[int8_t], table + VECTOR_BYTES)
    row_weights = job.plan.groups * job.layer.across.taps * VECTOR_BYTES
    padding, zipped = scratch, scratch + VECTOR_BYTES
    spare = zipped + job.plan.groups * job.plan.plane_bytes
    sums = cython.cast(cython.pointer[int32_t], spare)  # pass 1 is done with it by then
    band: Band = Band(
        rows=0,
        cols=tile.cols,
        biases=record,
        weights=weights,
        quarter_bytes=band_rows * row_weights,
        zipped=cython.cast(cython.pointer[int8_t], zipped),
        plane_bytes=job.plan.plane_bytes,
        sums=sums,
    )
    parts = CHUNK // strip.width

    while tile.rows > 0:
        if parts > 1:
            parts = min(parts, ceil_div(tile.rows, band_rows))
        zip_band(job, strip, tile, parts, table, zipped, spare, padding)
        rows = min(band_rows, tile.rows)
        for row in range(rows):
            if row % 2 == 0:
                band.rows, band.weights = min(rows - row, 2), weights + row * row_weights
                sum_rows(job, cython.address(band))
            line, output = sums + row % 2 * CHUNK, tile.output + row * y.row_step + strip.channel
            if strip.width == CHUNK:
                requantise_row(job, strip.scales_down, record, line, output, y.channels, tile.cols)
                continue
            codes = cython.cast(Bytes, line)  # each chunk's codes take the place of its sums
            requantise_row(job, strip.scales_down, record, line, codes, 2 * FIELD_BYTES, tile.cols)
            for part in range(parts):
                if row + part * band_rows < tile.rows:
                    target, source = (
                        output + part * band_rows * y.row_step,
                        codes + part * strip.width,
                    )
                    move_parts(target, y.channels, source, 2 * FIELD_BYTES, tile.cols, strip.width)
        done = parts * band_rows
        tile.rows -= done
        tile.top += done * job.layer.down.stride
        tile.output += done * y.row_step


@cython.cfunc
@cython.nogil
def run_strips(shared: cython.p_void, first: Size, last: Size, scratch: Bytes) -> cython.void:
    job = cython.cast(cython.pointer[Job], shared)
    vst1q_u8(scratch, vdupq_n_u8(job.plan.padding_byte))
    for index in range(first, last):
        tile: Tile = tile_at(cython.address(job.layer), index // job.plan.strips)
        run_strip(job, tile, index % job.plan.strips, scratch)


def prepare(record: object, rounding: cython.int) -> None:
    prepare_rescale_down(cython.cast(cython.pointer[int32_t], address_of(record)), rounding)


def run(x: object, y: object, down: tuple, across: tuple, packed: object) -> None:
    job = cython.declare(Job)
    job.layer = Layer(
        x=image_of(address_of(x), x),
        y=image_of(address_of(y), y),
        down=axis_of(down),
        across=axis_of(across),
    )
    job.plan = packed.plan
    job.strips = cython.cast(cython.pointer[Size], address_of(packed.strips))
    job.records = cython.cast(Bytes, address_of(packed.records))
    job.rows = cython.cast(cython.pointer[Size], address_of(packed.rows))
    units = count_tiles(cython.address(job.layer)) * job.plan.strips
    nanoseconds = y.size * packed.nanoseconds_per_output
    parallel_for(run_strips, cython.address(job), units, nanoseconds, packed.scratch_bytes)

"""Depthwise convolution by dot products.

A tile is cut into strips, each a register of channels, and into bands of a few output rows. A band
of one strip takes three short passes, through scratch that stays in the first-level cache:

1. Zip its input rows, four at a time. Each 32-bit lane then holds four vertical taps of a channel.
2. Multiply: one dot product does a whole kernel column. A 3×3 kernel has a byte to spare in each
   lane, so two output rows share the zips, with the zero weight above or below:

       pixels  a  b  c  d      weights for row 0   w0 w1 w2  0
                               weights for row 1    0 w0 w1 w2

3. Requantise the sums, and store them.

For 3×3 at stride 2, the first two passes are fused.

A strip's packed record holds its biases and scales, a table for the depth multiplier, and weights.
"""

import cython
from cython.cimports.neon import *
from cython.cimports.neonbook_ext.runtime import address_of, parallel_for
from cython.cimports.width import VECTOR_BYTES

from neonbook_ext.kernels.depthwise_dot_codes import *
from neonbook_ext.kernels.depthwise_dot_fused import *
from neonbook_ext.kernels.depthwise_dot_sum import *
from neonbook_ext.kernels.depthwise_dot_zip import *


@cython.cfunc
@cython.inline
@cython.nogil
def begin_strip(
    job: cython.pointer[Job], band: cython.pointer[Band], tile: Tile, index: Size, scratch: Bytes
) -> cython.void:
    facts = job.strips + 5 * index
    band.strip = Strip(
        channel=facts[0], width=facts[1], source=facts[2], span=facts[3], scales_down=facts[4]
    )
    band.parts, band.part_rows = 1, tile.rows
    if band.strip.width < CHUNK:
        bands = ceil_div(tile.rows, job.plan.band_rows * (CHUNK // band.strip.width))
        band.part_rows = bands * job.plan.band_rows
        band.parts = ceil_div(tile.rows, band.part_rows)
    for slot in range(4):
        band.gathered[slot] = tile.top - 1
    band.cols, band.top = tile.cols, tile.top
    width = reach(job.layer.across, tile.cols)
    band.before = min(max(-tile.left, 0), width)
    band.inside = max(min(width, job.layer.x.cols - tile.left) - band.before, 0)
    band.after = width - band.before - band.inside
    band.corner = tile.image + (tile.left + band.before) * job.layer.x.channels + band.strip.source

    band.biases = cython.cast(cython.pointer[int32_t], job.records + index * job.plan.record_bytes)
    band.table = cython.cast(Bytes, band.biases + RESCALE_FIELDS * CHUNK)
    band.quarter_bytes = job.plan.band_rows * job.plan.groups * job.layer.across.taps * VECTOR_BYTES

    band.padding = scratch
    band.sums = cython.cast(cython.pointer[int32_t], scratch + VECTOR_BYTES)
    band.zipped = cython.cast(cython.pointer[int8_t], band.sums + 2 * CHUNK * tile.cols)
    band.plane_bytes = width * FIELD_BYTES
    band.lines = cython.cast(Bytes, band.zipped)
    if not job.plan.fused:
        band.lines += job.plan.groups * band.plane_bytes


@cython.cfunc
@cython.inline
@cython.nogil
def store_row(
    job: cython.pointer[Job], band: cython.pointer[Band], row: Size, output: Bytes, rows_left: Size
) -> cython.void:
    strip, y = band.strip, job.layer.y
    sums = band.sums + row % 2 * CHUNK
    if strip.width == CHUNK:
        requantise_row(job, band, sums, output, y.channels)
        return
    codes = cython.cast(Bytes, sums)  # each chunk's codes take the place of its sums
    requantise_row(job, band, sums, codes, 2 * FIELD_BYTES)
    for part in range(band.parts):
        if part * band.part_rows < rows_left:
            move_parts(output, y.channels, codes, 2 * FIELD_BYTES, band.cols, strip.width)
        output += band.part_rows * y.row_step
        codes += strip.width


@cython.cfunc
@cython.inline
@cython.nogil
def run_strip(job: cython.pointer[Job], tile: Tile, index: Size, scratch: Bytes) -> cython.void:
    state = cython.declare(Band)
    band = cython.address(state)
    begin_strip(job, band, tile, index, scratch)
    band_rows, row_step = job.plan.band_rows, job.layer.y.row_step
    weights = cython.cast(cython.pointer[int8_t], band.table + VECTOR_BYTES)
    row_weights = job.plan.groups * job.layer.across.taps * VECTOR_BYTES
    output, rows_left = tile.output + band.strip.channel, tile.rows

    for _ in range(ceil_div(min(band.part_rows, tile.rows), band_rows)):
        if job.plan.fused:
            band.weights = weights
            zip_and_sum(job, band)
            store_row(job, band, 0, output, rows_left)
        else:
            zip_band(job, band)
            for row in range(min(band_rows, rows_left)):
                if row % 2 == 0:
                    band.rows = min(band_rows - row, rows_left - row, 2)
                    band.weights = weights + row * row_weights
                    sum_rows(job, band)
                store_row(job, band, row, output + row * row_step, rows_left - row)
        rows_left -= band_rows
        band.top += band_rows * job.layer.down.stride
        output += band_rows * row_step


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


@cython.cclass
class Call:
    """A packed layer, ready for inputs of one shape."""

    job: Job
    strips: object
    records: object
    rows: object
    nanoseconds: cython.double
    scratch_bytes: Size

    def __init__(self, down: tuple, across: tuple, packed: object, outputs: Size) -> None:
        job = cython.declare(Job)
        job.layer.down, job.layer.across, job.plan = axis_of(down), axis_of(across), packed.plan
        self.job = job
        self.strips, self.records, self.rows = packed.strips, packed.records, packed.rows
        self.nanoseconds = outputs * packed.nanoseconds_per_output
        self.scratch_bytes = packed.scratch_bytes

    def run(self, x: object, y: object) -> None:
        job: Job = self.job
        job.layer.x, job.layer.y = image_of(address_of(x), x), image_of(address_of(y), y)
        job.strips = cython.cast(cython.pointer[Size], address_of(self.strips))
        job.records = cython.cast(Bytes, address_of(self.records))
        job.rows = cython.cast(cython.pointer[Size], address_of(self.rows))
        units = count_tiles(cython.address(job.layer)) * job.plan.strips
        parallel_for(run_strips, cython.address(job), units, self.nanoseconds, self.scratch_bytes)

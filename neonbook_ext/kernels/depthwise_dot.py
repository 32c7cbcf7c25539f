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
from cython.cimports.width import BLOCKS, VECTOR_BYTES

from neonbook_ext.kernels.depthwise_layer import *
from neonbook_ext.kernels.requantise import *
from neonbook_ext.kernels.row_zips import *

CHUNK = VECTOR_BYTES  # outputs in a chunk
FIELD_BYTES = 4 * VECTOR_BYTES  # a 32-bit lane for each of them
LANES = VECTOR_BYTES // 4

# neonbook/operators/depthwise_dot.py fills this in, and describes each field.
Plan = cython.struct(
    groups=Size,
    chunks=Size,
    pixel_lanes=Size,
    period_step=Size,
    plane_bytes=Size,
    row_bytes=Size,
    line_bytes=Size,
    rounding=cython.int,
    scales_down=cython.bint,
    input_flip=uint8_t,
    padding_byte=uint8_t,
    padding_lane=uint32_t,
    output_flip=int8_t,
    zero_point=int16_t,
    low=int8_t,
    high=int8_t,
)
Job = cython.struct(
    layer=Layer, plan=Plan, records=Bytes, rows=cython.pointer[Size], starts=cython.pointer[Size]
)


@cython.cfunc
@cython.inline
@cython.nogil
def convolve(
    job: cython.pointer[Job],
    zipped: Bytes,
    lines: Bytes,
    line_step: Size,
    rows: Size,
    length: Size,
    groups: Size,
    cols: Size,
    rounding: cython.int,
    scales_down: cython.bint,
) -> cython.void:
    """Pass 2: `rows` lines of `length` outputs, rounded up to whole chunks."""
    plan, layer = job.plan, job.layer
    col_step = 4 * layer.y.channels * layer.across.dilation
    row_weight_bytes = groups * cols * FIELD_BYTES
    record_bytes = RESCALE_FIELDS * FIELD_BYTES + layer.down.tile * row_weight_bytes
    zero_point, flip = vdupq_n_s16(plan.zero_point), vdupq_n_s8(plan.output_flip)
    low, high = vdupq_n_s8(plan.low), vdupq_n_s8(plan.high)
    starts = cython.declare(Size[BLOCKS])

    for chunk in range(min(plan.chunks, ceil_div(length, CHUNK))):
        record = cython.cast(cython.pointer[int32_t], job.records + chunk * record_bytes)
        multipliers = vld1q_s32_x4(record + CHUNK)
        shifts = vld1q_s32_x4(record + 2 * CHUNK)
        weights = cython.cast(cython.pointer[int8_t], record + RESCALE_FIELDS * CHUNK)
        for block in range(BLOCKS):
            starts[block] = job.starts[chunk * BLOCKS + block]

        for row in range(rows):
            window, line = zipped, lines + row * line_step
            position = chunk * CHUNK
            while position < length:
                acc = vld1q_s32_x4(record)  # the biases
                for group in range(groups):
                    for col in range(cols):
                        pixels = load_zipped(
                            window + group * plan.plane_bytes + col * col_step, starts
                        )
                        taps = vld1q_s8_x4(weights + (group * cols + col) * FIELD_BYTES)
                        for k in range(4):
                            acc.val[k] = dot(acc.val[k], pixels.val[k], taps.val[k])

                for k in range(4):
                    multiplier, shift = multipliers.val[k], shifts.val[k]
                    if scales_down:
                        lanes = record + k * LANES
                        acc.val[k] = rescale_down(acc.val[k], multiplier, shift, lanes, rounding)
                    else:
                        acc.val[k] = rescale(acc.val[k], multiplier, shift, rounding)
                codes = vminq_s8(vmaxq_s8(narrow(acc, zero_point), low), high)
                codes = veorq_s8(codes, flip)  # back to uint8, if that is what came in
                vst1q_s8(cython.cast(cython.pointer[int8_t], line + position), codes)
                position += plan.chunks * CHUNK
                window += plan.period_step
            weights += row_weight_bytes


@cython.cfunc
@cython.inline
@cython.nogil
def convolve_for_size(
    job: cython.pointer[Job],
    zipped: Bytes,
    lines: Bytes,
    step: Size,
    rows: Size,
    length: Size,
    rounding: cython.int,
) -> cython.void:
    """Constant sizes let the compiler unroll 3×3 and 5×5."""
    groups, cols = job.plan.groups, job.layer.across.taps
    groups_of_3, groups_of_5 = ceil_div(3, TAPS_PER_LANE), ceil_div(5, TAPS_PER_LANE)
    if groups == groups_of_3 and cols == 3:
        convolve(job, zipped, lines, step, rows, length, groups_of_3, 3, rounding, True)
    elif groups == groups_of_5 and cols == 5:
        convolve(job, zipped, lines, step, rows, length, groups_of_5, 5, rounding, True)
    else:
        convolve(job, zipped, lines, step, rows, length, groups, cols, rounding, True)


@cython.cfunc
@cython.nogil
def convolve_tile(
    job: cython.pointer[Job], zipped: Bytes, lines: Bytes, step: Size, rows: Size, length: Size
) -> cython.void:
    rounding = job.plan.rounding
    if not job.plan.scales_down:
        groups, cols = job.plan.groups, job.layer.across.taps
        convolve(job, zipped, lines, step, rows, length, groups, cols, rounding, False)
    elif rounding == DOUBLE:
        convolve_for_size(job, zipped, lines, step, rows, length, DOUBLE)
    elif rounding == DOUBLE_UP:
        convolve_for_size(job, zipped, lines, step, rows, length, DOUBLE_UP)
    elif rounding == SINGLE:
        convolve_for_size(job, zipped, lines, step, rows, length, SINGLE)
    else:
        convolve_for_size(job, zipped, lines, step, rows, length, FLOAT)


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
    zipped: Bytes, rows: cython.pointer[Bytes], length: Size, flip: uint8x16_t, spare: Bytes
) -> cython.void:
    """Zip `length` bytes of each row without reading one byte more."""
    if length < VECTOR_BYTES:
        for k in range(4):
            memcpy(spare + k * VECTOR_BYTES, rows[k], length)
            rows[k] = spare + k * VECTOR_BYTES
        length = VECTOR_BYTES
    a, b, c, d = rows[0], rows[1], rows[2], rows[3]
    last = length - VECTOR_BYTES  # the last register overlaps the one before
    for register in range(ceil_div(last, VECTOR_BYTES)):
        i = register * VECTOR_BYTES
        zip_rows(zipped + 4 * i, a + i, b + i, c + i, d + i, flip)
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
    flip, padding = vdupq_n_u8(plan.input_flip), vdupq_n_u32(plan.padding_lane)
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
            zip_run(once, rows, inside * x.channels, flip, spare)
            if copies > 1:
                for lane in range(inside * x.channels):
                    value = vld1q_dup_u32(cython.cast(cython.pointer[uint32_t], once) + lane)
                    fill_lanes(plane + 4 * lane * copies, copies, value)
        fill_lanes(plane + 4 * inside * channels, after * channels, padding)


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
    parallel_for(run_tiles, cython.address(job), tiles, nanoseconds, packed.scratch_bytes)

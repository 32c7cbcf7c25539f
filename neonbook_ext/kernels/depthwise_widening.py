"""Depthwise convolution as the Compute Library does it: widen to 16 bits, multiply, accumulate.

A tile of outputs is computed for 8 channels at a time. Its weights and inputs are loaded and
widened once, and then shared by all the tile's outputs:

    weights  w0 .. w7  (int16)    acc0123 += w0123 · x0123     vmlal_s16
    inputs   x0 .. x7  (int16)    acc4567 += w4567 · x4567     vmlal_high_s16
"""

import cython
from cython.cimports.libc.string import memset
from cython.cimports.neon import *
from cython.cimports.neonbook_ext.runtime import address_of, parallel_for

from neonbook_ext.kernels.depthwise_layer import *
from neonbook_ext.kernels.requantise import *

# neonbook/operators/depthwise_widening.py fills this in, and describes each field.
Plan = cython.struct(
    rounding=cython.int,
    input_flip=uint8_t,
    input_zero_point=uint8_t,
    weight_flip=uint8_t,
    weight_zero_point=uint8_t,
    zero_point=int32_t,
    low=int32_t,
    high=int32_t,
)
Job = cython.struct(layer=Layer, plan=Plan, records=Bytes)
# Where a tile's cells are. Inside the image strides will do; at the padding, a table says.
Cells = cython.struct(
    first=Bytes, row_step=Size, col_step=Size, table=cython.pointer[Bytes], cols=Size, tabled=Size
)


@cython.cfunc
@cython.inline
@cython.nogil
def cell(cells: Cells, row: Size, col: Size) -> Bytes:
    if cells.tabled:
        return cells.table[row * cells.cols + col]
    return cells.first + row * cells.row_step + col * cells.col_step


@cython.cfunc
@cython.inline
@cython.nogil
def load_channels(channels: Bytes, count: Size, flip: uint8_t, zero_point: uint8x8_t) -> int16x8_t:
    """Load 8 channels, or one into every lane, and widen them less their zero point."""
    codes = vld1_u8(channels) if count == 8 else vld1_dup_u8(channels)
    if flip:
        codes = veor_u8(codes, vdup_n_u8(flip))  # int8 + 128, as its zero point is
    return vreinterpretq_s16_u16(vsubl_u8(codes, zero_point))


@cython.cfunc
@cython.inline
@cython.nogil
def load_field(field: cython.pointer[int32_t], count: Size) -> int32x4x2_t:
    lanes = cython.declare(int32x4x2_t)
    for half in range(2):
        lanes.val[half] = vld1q_s32(field + 4 * half) if count == 8 else vld1q_dup_s32(field)
    return lanes


@cython.cfunc
@cython.inline
@cython.nogil
def convolve_channels(
    job: cython.pointer[Job],
    tile: Tile,
    cells: Cells,
    channel: Size,
    count: Size,
    record: Bytes,
    weights: cython.pointer[int16x8_t],
    inputs: cython.pointer[int16x8_t],
) -> cython.void:
    """One tile of `count` channels, 8 or 1, from their packed record."""
    plan, y, down, across = job.plan, job.layer.y, job.layer.down, job.layer.across
    fields = cython.cast(cython.pointer[int32_t], record)
    biases = load_field(fields, count)
    multipliers = load_field(fields + count, count)
    shifts = load_field(fields + 2 * count, count)

    for tap in range(down.taps * across.taps):
        packed = record + (12 + tap) * count
        if plan.weight_flip and plan.weight_zero_point == 128:  # plain int8 weights
            signed = cython.cast(cython.pointer[int8_t], packed)
            weights[tap] = vmovl_s8(vld1_s8(signed) if count == 8 else vld1_dup_s8(signed))
        else:
            weight_zero_point = vdup_n_u8(plan.weight_zero_point)
            weights[tap] = load_channels(packed, count, plan.weight_flip, weight_zero_point)

    input_zero_point = vdup_n_u8(plan.input_zero_point)
    for row in range(reach(down, tile.rows)):
        for col in range(cells.cols):
            pixel = cell(cells, row, col) + channel
            x = load_channels(pixel, count, plan.input_flip, input_zero_point)
            inputs[row * cells.cols + col] = x

    zero_point = vdupq_n_s32(plan.zero_point)
    low, high = vdupq_n_s32(plan.low), vdupq_n_s32(plan.high)
    for row in range(tile.rows):
        for col in range(tile.cols):
            window = inputs + row * down.stride * cells.cols + col * across.stride
            acc0123, acc4567 = biases.val[0], biases.val[1]
            for i in range(down.taps):
                for j in range(across.taps):
                    w = weights[i * across.taps + j]
                    x = window[i * down.dilation * cells.cols + j * across.dilation]
                    acc0123 = vmlal_s16(acc0123, vget_low_s16(w), vget_low_s16(x))
                    acc4567 = vmlal_high_s16(acc4567, w, x)

            acc0123 = rescale(acc0123, multipliers.val[0], shifts.val[0], plan.rounding)
            acc4567 = rescale(acc4567, multipliers.val[1], shifts.val[1], plan.rounding)
            acc0123 = vminq_s32(vmaxq_s32(vqaddq_s32(acc0123, zero_point), low), high)
            acc4567 = vminq_s32(vmaxq_s32(vqaddq_s32(acc4567, zero_point), low), high)

            # After the clamp each value fits its low byte, which two unzips pick out.
            halves = vuzp1q_u16(vreinterpretq_u16_s32(acc0123), vreinterpretq_u16_s32(acc4567))
            pairs = vreinterpretq_u8_u16(halves)
            codes = vget_low_u8(vuzp1q_u8(pairs, pairs))
            output = tile.output + row * y.row_step + col * y.channels + channel
            if count == 8:
                vst1_u8(output, codes)
            else:
                vst1_lane_u8(output, codes, 0)


@cython.cfunc
@cython.inline
@cython.nogil
def find_cells(
    x: Image, tile: Tile, rows: Size, cols: Size, table: cython.pointer[Bytes], padding: Bytes
) -> Cells:
    cells = Cells(
        first=padding, row_step=x.row_step, col_step=x.channels, table=table, cols=cols, tabled=1
    )
    if 0 <= tile.top <= x.rows - rows and 0 <= tile.left <= x.cols - cols:
        cells.first = tile.image + tile.top * x.row_step + tile.left * x.channels
        cells.tabled = 0
        return cells
    for i in range(rows):
        for j in range(cols):
            row, col = tile.top + i, tile.left + j
            table[i * cols + j] = padding
            if 0 <= row < x.rows and 0 <= col < x.cols:
                table[i * cols + j] = tile.image + row * x.row_step + col * x.channels
    return cells


@cython.cfunc
@cython.nogil
def run_tiles(shared: cython.p_void, first: Size, last: Size, scratch: Bytes) -> cython.void:
    job = cython.cast(cython.pointer[Job], shared)
    x, down, across = job.layer.x, job.layer.down, job.layer.across
    taps = down.taps * across.taps
    most_cells = reach(down, down.tile) * reach(across, across.tile)
    # The tile's size comes at run time, so its registers live in scratch.
    weights = cython.cast(cython.pointer[int16x8_t], scratch)
    inputs = cython.cast(cython.pointer[int16x8_t], scratch + 16 * taps)
    table = cython.cast(cython.pointer[Bytes], scratch + 16 * (taps + most_cells))
    padding = scratch + 16 * taps + 24 * most_cells
    memset(padding, job.plan.input_zero_point ^ job.plan.input_flip, x.channels)

    for index in range(first, last):
        tile = tile_at(cython.address(job.layer), index)
        cells = find_cells(
            x, tile, reach(down, tile.rows), reach(across, tile.cols), table, padding
        )
        leftover = x.channels - x.channels % 8
        for channel in range(0, leftover, 8):
            record = job.records + channel * (12 + taps)
            convolve_channels(job, tile, cells, channel, 8, record, weights, inputs)
        for channel in range(leftover, x.channels):
            record = job.records + channel * (12 + taps)
            convolve_channels(job, tile, cells, channel, 1, record, weights, inputs)


@cython.cclass
class Call:
    """A packed layer, ready for inputs of one shape."""

    job: Job
    packed: object
    nanoseconds: cython.double

    def __init__(self, down: tuple, across: tuple, packed: object, outputs: Size) -> None:
        job = cython.declare(Job)
        job.layer.down, job.layer.across, job.plan = axis_of(down), axis_of(across), packed.plan
        self.job, self.packed = job, packed
        self.nanoseconds = outputs * packed.nanoseconds_per_output

    def run(self, x: object, y: object) -> None:
        job: Job = self.job
        job.layer.x, job.layer.y = image_of(address_of(x), x), image_of(address_of(y), y)
        job.records = cython.cast(Bytes, address_of(self.packed.records))
        tiles, scratch_bytes = count_tiles(cython.address(job.layer)), self.packed.scratch_bytes
        parallel_for(run_tiles, cython.address(job), tiles, self.nanoseconds, scratch_bytes)

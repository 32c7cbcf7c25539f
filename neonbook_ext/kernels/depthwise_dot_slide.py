"""The 3×3 dot-product kernel for a register or more of channels: the zips stay in registers.

The window slides along the row. Each step zips only the columns that are new to it:

    stride 1    left middle right              stride 2    left middle right
                     left   middle  NEW                                left   NEW  NEW
"""

import cython
from cython.cimports.neon import *

from neonbook_ext.kernels.depthwise_dot_codes import *
from neonbook_ext.kernels.row_zips import *


@cython.cfunc
@cython.inline
@cython.nogil
def zip_column(
    job: cython.pointer[Job], inputs: cython.pointer[Bytes], col: Size, rows: Size
) -> int8x16x4_t:
    """Give a lane for each channel of one column, holding its bytes from the input rows."""
    lanes = cython.declare(int8x16x4_t)
    if not 0 <= col < job.layer.x.cols:
        padding = vreinterpretq_s8_u32(vdupq_n_u32(job.plan.padding_lane))
        for k in range(4):
            lanes.val[k] = padding
        return lanes

    offset = col * job.layer.x.channels
    a = vld1q_u8(inputs[0] + offset)
    b = vld1q_u8(inputs[1] + offset)
    c = vld1q_u8(inputs[2] + offset)
    d = vld1q_u8(inputs[3] + offset) if rows == 2 else c  # one output row gives d no weight
    if job.plan.input_flip:
        top_bits = vdupq_n_u8(128)
        a, b, c = veorq_u8(a, top_bits), veorq_u8(b, top_bits), veorq_u8(c, top_bits)
        d = veorq_u8(d, top_bits) if rows == 2 else c
    for half in range(2):
        ab = vreinterpretq_u16_u8(vzip2q_u8(a, b) if half else vzip1q_u8(a, b))
        cd = vreinterpretq_u16_u8(vzip2q_u8(c, d) if half else vzip1q_u8(c, d))
        lanes.val[2 * half] = vreinterpretq_s8_u16(vzip1q_u16(ab, cd))
        lanes.val[2 * half + 1] = vreinterpretq_s8_u16(vzip2q_u16(ab, cd))
    return lanes


@cython.cfunc
@cython.inline
@cython.nogil
def add_column(
    acc: cython.pointer[int32x4x4_t],
    pixels: int8x16x4_t,
    weights: cython.pointer[int8_t],
    rows: Size,
) -> cython.void:
    for row in range(rows):
        taps = vld1q_s8_x4(weights + row * 3 * FIELD_BYTES)
        for k in range(4):
            acc[row].val[k] = dot(acc[row].val[k], pixels.val[k], taps.val[k])


@cython.cfunc
@cython.inline
@cython.nogil
def slide(
    job: cython.pointer[Job],
    tile: Tile,
    record: cython.pointer[int32_t],
    inputs: cython.pointer[Bytes],
    output: Bytes,
    rows: Size,
    stride: Size,
) -> cython.void:
    """Do one or two output rows of one chunk of channels."""
    weights = cython.cast(cython.pointer[int8_t], record + RESCALE_FIELDS * CHUNK)
    acc = cython.declare(int32x4x4_t[2])
    codes = cython.declare(int8x16_t[2])
    col = tile.left
    left: int8x16x4_t = zip_column(job, inputs, col, rows)
    middle: int8x16x4_t = left
    if stride == 1:
        middle = zip_column(job, inputs, col + 1, rows)
    for _ in range(tile.cols):
        for row in range(rows):
            acc[row] = vld1q_s32_x4(record)  # the biases
        add_column(acc, left, weights, rows)
        if stride == 2:
            middle = zip_column(job, inputs, col + 1, rows)
        add_column(acc, middle, weights + FIELD_BYTES, rows)
        right: int8x16x4_t = zip_column(job, inputs, col + 2, rows)
        add_column(acc, right, weights + 2 * FIELD_BYTES, rows)

        to_codes(job, record, acc, codes, rows)
        for row in range(rows):
            vst1q_s8(
                cython.cast(cython.pointer[int8_t], output + row * job.layer.y.row_step), codes[row]
            )
        left = middle if stride == 1 else right
        middle = right
        col += stride
        output += job.layer.y.channels


@cython.cfunc
@cython.nogil
def slide_tile(shared: cython.pointer[Job], tile: Tile, padding_row: Bytes) -> cython.void:
    private = shared[0]  # a copy, which the compiler knows that no store can change
    private.plan.scales_down = True  # the packer sends no other layer here
    job = cython.address(private)
    x, y, stride = job.layer.x, job.layer.y, job.layer.down.stride
    inputs = cython.declare(Bytes[4])
    for chunk in range(job.plan.chunks):
        channel = min(chunk * CHUNK, x.channels - CHUNK)  # the last chunk overlaps the one before
        record = cython.cast(cython.pointer[int32_t], job.records + chunk * job.plan.record_bytes)
        row: Size = 0
        while row < tile.rows:
            for k in range(4):
                above = tile.top + row * stride + k
                inputs[k] = padding_row
                if 0 <= above < x.rows:
                    inputs[k] = tile.image + above * x.row_step + channel
            output = tile.output + row * y.row_step + channel
            if stride == 2:
                slide(job, tile, record, inputs, output, 1, 2)
            elif row + 1 == tile.rows:
                slide(job, tile, record, inputs, output, 1, 1)
            else:
                slide(job, tile, record, inputs, output, 2, 1)
                row += 1
            row += 1

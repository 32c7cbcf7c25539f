"""Pass 2 of the dot-product depthwise kernel: multiply, requantise and store.

Loads are the limit, so several chunks with the same channels are summed at once. Those side by
side share each load of weights, and those one above the other share each load of pixels.
"""

import cython
from cython.cimports.neon import *
from cython.cimports.width import BLOCKS

from neonbook_ext.kernels.depthwise_dot_codes import *
from neonbook_ext.kernels.row_zips import *

AT_ONCE = REGISTERS // 8  # chunks; their accumulators take half of the registers

# Where the chunks that share one packed record find their operands, and put their outputs.
Strip = cython.struct(
    record=cython.pointer[int32_t],
    weights=cython.pointer[int8_t],
    weight_step=Size,
    zipped=Bytes,
    starts=cython.pointer[Size],
    output=Bytes,
    line_step=Size,
)


@cython.cfunc
@cython.inline
@cython.nogil
def accumulate(
    job: cython.pointer[Job],
    strip: Strip,
    acc: cython.pointer[int32x4x4_t],
    rows: Size,
    across: Size,
    groups: Size,
    cols: Size,
) -> cython.void:
    biases = vld1q_s32_x4(strip.record)
    for chunk in range(rows * across):
        acc[chunk] = biases
    weights = cython.declare(int8x16x4_t[2])
    col_step = 4 * job.layer.y.channels * job.layer.across.dilation
    for group in range(groups):
        for col in range(cols):
            for row in range(rows):
                tap = strip.weights + row * strip.weight_step + (group * cols + col) * FIELD_BYTES
                weights[row] = vld1q_s8_x4(tap)
            column = strip.zipped + group * job.plan.plane_bytes + col * col_step
            for i in range(across):
                pixels = load_zipped(column + i * job.plan.period_step, strip.starts)
                for row in range(rows):
                    sums = acc + row * across + i
                    for k in range(4):
                        sums[0].val[k] = dot(sums[0].val[k], pixels.val[k], weights[row].val[k])


@cython.cfunc
@cython.inline
@cython.nogil
def convolve_chunks(
    job: cython.pointer[Job], strip: Strip, rows: Size, across: Size
) -> cython.void:
    """Do `rows` × `across` chunks. Each branch passes constants, for the compiler to unroll."""
    acc = cython.declare(int32x4x4_t[AT_ONCE])
    groups, cols = job.plan.groups, job.layer.across.taps
    if groups == ceil_div(3, TAPS_PER_LANE) and cols == 3:
        accumulate(job, strip, acc, rows, across, ceil_div(3, TAPS_PER_LANE), 3)
    elif groups == ceil_div(5, TAPS_PER_LANE) and cols == 5:
        accumulate(job, strip, acc, rows, across, ceil_div(5, TAPS_PER_LANE), 5)
    else:
        accumulate(job, strip, acc, rows, across, groups, cols)

    codes = cython.declare(int8x16_t[AT_ONCE])
    to_codes(job, strip.record, acc, codes, rows * across)
    for row in range(rows):
        for i in range(across):
            output = strip.output + row * strip.line_step + i * job.plan.chunks * CHUNK
            vst1q_s8(
                cython.cast(cython.pointer[int8_t], output), in_row_order(codes[row * across + i])
            )


@cython.cfunc
@cython.inline
@cython.nogil
def convolve_strip(
    job: cython.pointer[Job], strip: Strip, first: Size, last: Size, rows: Size, across: Size
) -> cython.void:
    """Do periods `first` to `last` of `rows` lines, `across` periods at a time."""
    zipped, output = strip.zipped, strip.output
    period = first
    while period < last:
        strip.zipped = zipped + period * job.plan.period_step
        strip.output = output + period * job.plan.chunks * CHUNK
        convolve_chunks(job, strip, rows, across)
        period += across


@cython.cfunc
@cython.nogil
def convolve_tile(
    shared: cython.pointer[Job], zipped: Bytes, lines: Bytes, step: Size, rows: Size, length: Size
) -> cython.void:
    """Fill `rows` lines of `length` outputs, rounded up to whole chunks."""
    private = shared[0]  # a copy, which the compiler knows that no store can change
    job = cython.address(private)
    starts = cython.declare(Size[BLOCKS])
    strip = cython.declare(Strip)
    strip.zipped, strip.starts, strip.line_step = zipped, starts, step
    strip.weight_step = job.plan.groups * job.layer.across.taps * FIELD_BYTES
    chunks = ceil_div(length, CHUNK)
    whole_periods, leftover = chunks // job.plan.chunks, chunks % job.plan.chunks

    for chunk in range(min(job.plan.chunks, chunks)):
        record = job.records + chunk * job.plan.record_bytes
        weights = cython.cast(cython.pointer[int8_t], record + RESCALE_FIELDS * FIELD_BYTES)
        strip.record = cython.cast(cython.pointer[int32_t], record)
        for block in range(BLOCKS):
            starts[block] = job.starts[chunk * BLOCKS + block]
        periods = whole_periods + (1 if chunk < leftover else 0)
        quick = periods if job.plan.scales_down else 0

        done = 0
        for row in range(rows):
            strip.weights = weights + row * strip.weight_step
            strip.output = lines + row * step + chunk * CHUNK
            if row % 2 == 0 and row + 1 < rows:
                done = quick - quick % (AT_ONCE // 2)
                convolve_strip(job, strip, 0, done, 2, AT_ONCE // 2)
            elif row % 2 == 0:
                done = quick - quick % AT_ONCE
                convolve_strip(job, strip, 0, done, 1, AT_ONCE)
            convolve_strip(job, strip, done, periods, 1, 1)

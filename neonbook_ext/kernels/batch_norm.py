"""Batch norm in float32: y = (x - mean) * scale + beta, clamped.

Folding the mean into beta would save the subtraction, but where x is near a large mean the two
large products would cancel and leave only their rounding errors.

The tensor is one flat run of elements, cut into spans. With the channels last, a span reads the
table alongside x. Otherwise it lies within one channel's plane, and its factors stay in registers.
"""

import cython
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.neon import *
from cython.cimports.neonbook_ext.runtime import address_of, parallel_for
from cython.cimports.width import VECTOR_BYTES

from neonbook_ext.kernels.batch_norm_steps import (
    clamp,
    narrow,
    narrow_block,
    narrow_bound,
    widen,
    widen_block,
)
from neonbook_ext.kernels.batch_norm_table import (
    BETA,
    GAMMA,
    LANES,
    MEAN,
    SCALE,
    VARIANCE,
    fill,
    is_ordinary,
    make_scales,
    read_statistic,
    repeat_row,
)

BLOCK = 4 * LANES  # elements in one turn of the main loop
LINE = 32  # elements that fill whole cache lines, in either type
SPAN = 1024
LONGEST_SPAN = SPAN + LINE

Job = cython.struct(
    source=cython.pointer[uint8_t],
    target=cython.pointer[uint8_t],
    size=cython.int,  # of an element, in bytes
    count=cython.Py_ssize_t,
    start=cython.Py_ssize_t,  # where these elements begin in the whole tensor
    skew=cython.Py_ssize_t,  # how many elements past a cache line the target begins
    table=cython.pointer[float32_t],
    pitch=cython.Py_ssize_t,
    period=cython.Py_ssize_t,  # of the table
    plane=cython.Py_ssize_t,  # how many elements in a row share one column of the table
    low=float32_t,
    high=float32_t,
    sides=cython.int,
)
Factors = cython.struct(mean=float32x4_t, scale=float32x4_t, beta=float32x4_t)


@cython.cfunc
@cython.inline
@cython.nogil
def normalise(x: float32x4_t, factors: Factors) -> float32x4_t:
    return vfmaq_f32(factors.beta, vsubq_f32(x, factors.mean), factors.scale)


@cython.cfunc
@cython.inline
@cython.nogil
def factors_at(
    column: cython.pointer[float32_t],
    pitch: cython.Py_ssize_t,
    offset: cython.Py_ssize_t,
    planar: cython.bint,
) -> Factors:
    if planar:
        return Factors(
            mean=vld1q_dup_f32(column + MEAN * pitch),
            scale=vld1q_dup_f32(column + SCALE * pitch),
            beta=vld1q_dup_f32(column + BETA * pitch),
        )
    return Factors(
        mean=vld1q_f32(column + offset + MEAN * pitch),
        scale=vld1q_f32(column + offset + SCALE * pitch),
        beta=vld1q_f32(column + offset + BETA * pitch),
    )


@cython.cfunc
@cython.inline
@cython.nogil
def load(source: cython.pointer[uint8_t], size: cython.int) -> float32x4_t:
    if size == 2:
        return widen(cython.cast(cython.pointer[float16_t], source))
    return vld1q_f32(cython.cast(cython.pointer[float32_t], source))


@cython.cfunc
@cython.inline
@cython.nogil
def store(target: cython.pointer[uint8_t], values: float32x4_t, size: cython.int) -> cython.void:
    if size == 2:
        narrow(cython.cast(cython.pointer[float16_t], target), values)
    else:
        vst1q_f32(cython.cast(cython.pointer[float32_t], target), values)


@cython.cfunc
@cython.inline
@cython.nogil
def normalise_blocks(
    job: cython.pointer[Job],
    source: cython.pointer[uint8_t],
    target: cython.pointer[uint8_t],
    column: cython.pointer[float32_t],
    blocks: cython.Py_ssize_t,
    size: cython.int,
    planar: cython.bint,
    sides: cython.int,
) -> cython.void:
    """The main loop: four registers of float32 at a time."""
    low, high = vdupq_n_f32(job.low), vdupq_n_f32(job.high)
    if size == 2:
        half_low, half_high = narrow_bound(low), narrow_bound(high)
    if planar:
        factors = factors_at(column, job.pitch, 0, planar)
    mean_row = column + MEAN * job.pitch
    scale_row = column + SCALE * job.pitch
    beta_row = column + BETA * job.pitch
    for _ in range(blocks):
        if size == 2:
            block = widen_block(cython.cast(cython.pointer[float16_t], source))
        else:
            block = vld1q_f32_x4(cython.cast(cython.pointer[float32_t], source))
        if not planar:
            means = vld1q_f32_x4(mean_row)
            scales = vld1q_f32_x4(scale_row)
            betas = vld1q_f32_x4(beta_row)
        for i in range(4):
            if not planar:
                factors = Factors(mean=means.val[i], scale=scales.val[i], beta=betas.val[i])
            block.val[i] = normalise(block.val[i], factors)
        if size == 2:
            halves = cython.cast(cython.pointer[float16_t], target)
            narrow_block(halves, block, half_low, half_high, sides)
        else:
            for i in range(4):
                store(target + i * VECTOR_BYTES, clamp(block.val[i], low, high, sides), size)
        source += BLOCK * size
        target += BLOCK * size
        mean_row += BLOCK
        scale_row += BLOCK
        beta_row += BLOCK


@cython.cfunc
@cython.inline
@cython.nogil
def normalise_span(
    job: cython.pointer[Job],
    at: cython.Py_ssize_t,
    count: cython.Py_ssize_t,
    column: cython.pointer[float32_t],
    scratch: cython.pointer[uint8_t],
    size: cython.int,
    planar: cython.bint,
    sides: cython.int,
) -> cython.void:
    source, target = job.source + at * size, job.target + at * size
    done: cython.Py_ssize_t = count // BLOCK * BLOCK
    if done < count:
        # The tail ends with a whole register that overlaps the one before it. It is read now,
        # since the target may be the source. Less than one register goes through the scratch.
        last: cython.Py_ssize_t = max(count - LANES, 0)
        if count < LANES:
            memset(scratch, 0, VECTOR_BYTES)
            memcpy(scratch, source, count * size)
        last_x = load(scratch if count < LANES else source + last * size, size)
    if done > 0:
        normalise_blocks(job, source, target, column, count // BLOCK, size, planar, sides)
    if done < count:
        low, high = vdupq_n_f32(job.low), vdupq_n_f32(job.high)
        while done < last:
            x = load(source + done * size, size)
            y = normalise(x, factors_at(column, job.pitch, done, planar))
            store(target + done * size, clamp(y, low, high, sides), size)
            done += LANES
        y = normalise(last_x, factors_at(column, job.pitch, last, planar))
        store(scratch if count < LANES else target + last * size, clamp(y, low, high, sides), size)
        if count < LANES:
            memcpy(target, scratch, count * size)


@cython.cfunc
@cython.inline
@cython.nogil
def normalise_range(
    job: cython.pointer[Job],
    at: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
    scratch: cython.pointer[uint8_t],
    size: cython.int,
    planar: cython.bint,
) -> cython.void:
    column = (job.start + at) // job.plane % job.period
    rest_of_plane = job.plane - (job.start + at) % job.plane
    while at < end:
        count = min(end - at, rest_of_plane) if planar else end - at
        if count > LONGEST_SPAN:
            count = SPAN - (job.skew + at) % LINE  # so that the next one starts on a cache line
        # Each call has constant arguments, so each becomes a loop with no tests in it.
        if job.sides == 0:
            normalise_span(job, at, count, job.table + column, scratch, size, planar, 0)
        elif job.sides == 1:
            normalise_span(job, at, count, job.table + column, scratch, size, planar, 1)
        else:
            normalise_span(job, at, count, job.table + column, scratch, size, planar, 2)
        at += count
        if planar:
            rest_of_plane -= count
            if rest_of_plane == 0:
                rest_of_plane = job.plane
                column = column + 1 if column + 1 < job.period else 0
        else:
            column = (column + count) % job.period


@cython.cfunc
@cython.nogil
def task(
    shared: cython.p_void,
    first: cython.Py_ssize_t,
    last: cython.Py_ssize_t,
    scratch: cython.pointer[uint8_t],
) -> cython.void:
    job = cython.cast(cython.pointer[Job], shared)
    at, end = first * SPAN, min(last * SPAN, job.count)
    if job.size == 2 and job.plane == 1:
        normalise_range(job, at, end, scratch, 2, False)
    elif job.size == 2:
        normalise_range(job, at, end, scratch, 2, True)
    elif job.plane == 1:
        normalise_range(job, at, end, scratch, 4, False)
    else:
        normalise_range(job, at, end, scratch, 4, True)


def prepare(
    table: object,
    statistics: tuple,
    epsilon: cython.double,
    channels: cython.Py_ssize_t,
    copies: cython.Py_ssize_t,
    length: cython.Py_ssize_t,
) -> list:
    """Fill `length` columns of the table, and list the channels that float32 cannot serve."""
    rows = cython.cast(cython.pointer[float32_t], address_of(table))
    pitch: cython.Py_ssize_t = table.shape[1]
    row: cython.Py_ssize_t
    for row, values in zip((MEAN, VARIANCE, GAMMA, BETA), statistics):
        if values is None:
            fill(rows + row * pitch, 1 if row == GAMMA else 0, channels)
        else:
            read_statistic(rows + row * pitch, address_of(values), values.itemsize, channels)
    make_scales(rows, pitch, channels, epsilon)
    all_ordinary: cython.int = 1
    for channel in range(channels):
        all_ordinary &= is_ordinary(rows + channel, pitch)
    extreme = []
    if not all_ordinary:
        extreme = [c for c in range(channels) if not is_ordinary(rows + c, pitch)]
    for row in range(BETA + 1):
        repeat_row(rows + row * pitch, channels, copies, length)
    return extreme


def run(
    x: object,
    y: object,
    start: cython.Py_ssize_t,
    skew: cython.Py_ssize_t,
    table: object,
    period: cython.Py_ssize_t,
    plane: cython.Py_ssize_t,
    low: cython.double,
    high: cython.double,
    sides: cython.int,
) -> None:
    job = Job(
        source=cython.cast(cython.pointer[uint8_t], address_of(x)),
        target=cython.cast(cython.pointer[uint8_t], address_of(y)),
        size=x.itemsize,
        count=x.size,
        start=start,
        skew=skew,
        table=cython.cast(cython.pointer[float32_t], address_of(table)),
        pitch=table.shape[1],
        period=period,
        plane=plane,
        low=cython.cast(cython.float, low) + 0.0,  # -0 + 0 is +0
        high=cython.cast(cython.float, high) + 0.0,
        sides=sides,
    )
    spans = (job.count + SPAN - 1) // SPAN
    parallel_for(task, cython.address(job), spans, 0.05 * job.count * job.size, VECTOR_BYTES)

"""Batch norm in float32. The tensor is one flat run of elements, which this cuts into spans."""

import cython
from cython.cimports.neon import *
from cython.cimports.neonbook_ext.runtime import address_of, parallel_for
from cython.cimports.width import VECTOR_BYTES

from neonbook_ext.kernels.batch_norm_spans import BLOCK, TWINS, Bounds, Span, normalise_span
from neonbook_ext.kernels.batch_norm_steps import narrow_bound
from neonbook_ext.kernels.batch_norm_table import (
    BETA,
    GAMMA,
    MEAN,
    SCALE,
    TABLE_ROWS,
    VARIANCE,
    fill,
    is_ordinary,
    make_scales,
    read_statistic,
    repeat_row,
)
from neonbook_ext.kernels.cache_steps import (
    CAN_STREAM,
    cache_bytes,
    finish_streams,
    past_line_start,
)

SPAN = 1024
LONGEST_SPAN = SPAN + 32
TABLE_MARGIN = LONGEST_SPAN + 64  # columns that a table needs beyond its period

Table = cython.struct(rows=cython.pointer[float32_t], pitch=cython.Py_ssize_t)
Job = cython.struct(
    source=cython.pointer[uint8_t],
    target=cython.pointer[uint8_t],
    size=cython.int,  # of an element, in bytes
    count=cython.Py_ssize_t,
    start=cython.Py_ssize_t,  # where these elements begin in the whole tensor
    table=Table,
    period=cython.Py_ssize_t,  # after how many columns the table repeats
    plane=cython.Py_ssize_t,  # how many elements in a row share one column
    apart=cython.Py_ssize_t,  # elements between twins; 0 for none
    low=float32_t,
    high=float32_t,
    sides=cython.int,  # the bounds that matter: none, the low one, or both
    streaming=cython.bint,
)


@cython.cfunc
@cython.inline
@cython.nogil
def normalise_range(
    job: Job,
    at: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
    scratch: cython.pointer[uint8_t],
    size: cython.int,
    planar: cython.bint,
    sides: cython.int,
    twins: cython.int,
) -> cython.void:
    bounds = cython.declare(Bounds)
    if sides > 0:
        bounds.low, bounds.high = vdupq_n_f32(job.low), vdupq_n_f32(job.high)
        if size == 2:
            bounds.half_low, bounds.half_high = narrow_bound(bounds.low), narrow_bound(bounds.high)
    column = (job.start + at) // job.plane % job.period
    rest_of_plane = job.plane - (job.start + at) % job.plane
    while at < end:
        count = min(end - at, rest_of_plane) if planar else end - at
        skew = past_line_start(job.target + at * size) // size
        if count > LONGEST_SPAN:
            count = SPAN - skew  # so that the next span starts on a cache line
        span = Span(
            source=job.source + at * size,
            target=job.target + at * size,
            means=job.table.rows + MEAN * job.table.pitch + column,
            scales=job.table.rows + SCALE * job.table.pitch + column,
            betas=job.table.rows + BETA * job.table.pitch + column,
            count=count,
            apart=job.apart,
            streaming=CAN_STREAM and job.streaming and skew == 0,
        )
        normalise_span(span, bounds, scratch, size, planar, sides, twins)
        at += count
        if planar:
            rest_of_plane -= count
            if rest_of_plane == 0:
                rest_of_plane = job.plane
                column = column + 1 if column + 1 < job.period else 0
        else:
            column = (column + count) % job.period


@cython.cfunc
@cython.inline
@cython.nogil
def by_layout(
    job: Job,
    at: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
    scratch: cython.pointer[uint8_t],
    size: cython.int,
) -> cython.void:
    """A constant argument leaves no test of it in the loop. Twins do nearly all of a large job."""
    if job.plane > 1:
        normalise_range(job, at, end, scratch, size, True, job.sides, 1)
    elif not job.apart:
        normalise_range(job, at, end, scratch, size, False, job.sides, 1)
    elif job.sides == 0:
        normalise_range(job, at, end, scratch, size, False, 0, TWINS)
    elif job.sides == 1:
        normalise_range(job, at, end, scratch, size, False, 1, TWINS)
    else:
        normalise_range(job, at, end, scratch, size, False, 2, TWINS)


@cython.cfunc
@cython.nogil
def sweep(
    job: Job, at: cython.Py_ssize_t, end: cython.Py_ssize_t, scratch: cython.pointer[uint8_t]
) -> cython.void:
    if job.size == 2:
        by_layout(job, at, end, scratch, 2)
    else:
        by_layout(job, at, end, scratch, 4)


@cython.cfunc
@cython.nogil
def task(
    shared: cython.p_void,
    first: cython.Py_ssize_t,
    last: cython.Py_ssize_t,
    scratch: cython.pointer[uint8_t],
) -> cython.void:
    job = cython.cast(cython.pointer[Job], shared)[0]
    at, end = first * SPAN, min(last * SPAN, job.count)
    # Twins start on a cache line, and lie apart by whole periods that are also whole blocks.
    head = (64 - past_line_start(job.target + at * job.size)) % 64 // job.size
    unit = job.period
    while unit % BLOCK:
        unit *= 2
    if job.plane == 1 and end - at - head >= TWINS * unit:
        sweep(job, at, at + head, scratch)
        at += head
        job.apart = (end - at) // (TWINS * unit) * unit
        sweep(job, at, at + job.apart, scratch)
        at += TWINS * job.apart
        job.apart = 0
    sweep(job, at, end, scratch)
    if job.streaming:
        finish_streams()


@cython.cfunc
def table_in(table: object) -> Table:
    """Lay the rows out in the array `table` so that each starts on a cache line."""
    first = cython.cast(cython.pointer[uint8_t], address_of(table))
    first += (64 - past_line_start(first)) % 64
    pitch: cython.Py_ssize_t = len(table) // TABLE_ROWS // 16 * 16 - 16
    return Table(rows=cython.cast(cython.pointer[float32_t], first), pitch=pitch)


def prepare(
    table: object,
    statistics: tuple,
    epsilon: cython.double,
    copies: cython.Py_ssize_t,
    count: cython.Py_ssize_t,
) -> list:
    """Make the table for `count` elements, and list the channels that float32 cannot serve."""
    layout = table_in(table)
    rows, pitch = layout.rows, layout.pitch
    mean, var, gamma, beta = statistics
    channels: cython.Py_ssize_t = len(mean)
    read_statistic(rows + MEAN * pitch, address_of(mean), mean.itemsize, channels)
    read_statistic(rows + VARIANCE * pitch, address_of(var), var.itemsize, channels)
    if gamma is None:
        fill(rows + GAMMA * pitch, 1, channels)
    else:
        read_statistic(rows + GAMMA * pitch, address_of(gamma), gamma.itemsize, channels)
    if beta is None:
        fill(rows + BETA * pitch, 0, channels)
    else:
        read_statistic(rows + BETA * pitch, address_of(beta), beta.itemsize, channels)
    make_scales(rows, pitch, channels, epsilon)
    all_ordinary: cython.int = 1
    for channel in range(channels):
        all_ordinary &= is_ordinary(rows + channel, pitch)
    extreme = []
    if not all_ordinary:
        extreme = [c for c in range(channels) if not is_ordinary(rows + c, pitch)]
    length = min(channels * copies + LONGEST_SPAN, count)
    spare = rows + GAMMA * pitch
    repeat_row(rows + MEAN * pitch, spare, channels, copies, length)
    repeat_row(rows + SCALE * pitch, spare, channels, copies, length)
    repeat_row(rows + BETA * pitch, spare, channels, copies, length)
    return extreme


def run(
    x: object,
    y: object,
    start: cython.Py_ssize_t,
    table: object,
    period: cython.Py_ssize_t,
    plane: cython.Py_ssize_t,
    low: float32_t,
    high: float32_t,
) -> None:
    largest: float32_t = 3.4028234663852886e38
    job = Job(
        source=cython.cast(cython.pointer[uint8_t], address_of(x)),
        target=cython.cast(cython.pointer[uint8_t], address_of(y)),
        size=x.itemsize,
        count=x.size,
        start=start,
        table=table_in(table),
        period=period,
        plane=plane,
        apart=0,
        low=low + 0.0,  # -0 + 0 is +0
        high=high + 0.0,
        sides=2 if high <= largest else 1 if low >= -largest else 0,
        streaming=False,
    )
    # A larger result would not stay in the cache anyway, beside its input.
    job.streaming = CAN_STREAM and job.count * job.size > cache_bytes() // 2 and x is not y
    spans = (job.count + SPAN - 1) // SPAN
    parallel_for(task, cython.address(job), spans, 0.05 * job.count * job.size, VECTOR_BYTES)

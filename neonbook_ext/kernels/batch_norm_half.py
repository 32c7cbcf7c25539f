"""Batch norm as the original's vector loop does it: every step rounds to float16.

The table has a row for each statistic. Each row runs on for one register past the last channel,
starting again from the first, so there is no scalar tail and every channel gets the same bits.
"""

import cython
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.neon import *
from cython.cimports.neonbook_ext.runtime import address_of, parallel_for

LANES = 8
MEAN = 0
VARIANCE = 1  # `prepare` turns this row into 1 / sqrt(variance + epsilon)
GAMMA = 2
BETA = 3

Job = cython.struct(
    source=cython.pointer[float16_t],
    target=cython.pointer[float16_t],
    count=cython.Py_ssize_t,
    start=cython.Py_ssize_t,  # where these elements begin in the whole tensor
    table=cython.pointer[float16_t],
    pitch=cython.Py_ssize_t,
    channels=cython.Py_ssize_t,
    bounds=cython.pointer[float16_t],
)


@cython.cfunc
@cython.inline
@cython.nogil
def reciprocal_root(value: float16x8_t) -> float16x8_t:
    """An estimate good to 8 bits, then two Newton steps: r = r * (3 - value * r * r) / 2."""
    root = vrsqrteq_f16(value)
    for _ in range(2):
        root = vmulq_f16(vrsqrtsq_f16(vmulq_f16(value, root), root), root)
    return root


@cython.cfunc
@cython.inline
@cython.nogil
def normalise(
    x: float16x8_t, column: cython.pointer[float16_t], pitch: cython.Py_ssize_t
) -> float16x8_t:
    centred = vsubq_f16(x, vld1q_f16(column + MEAN * pitch))
    standard = vmulq_f16(centred, vld1q_f16(column + VARIANCE * pitch))
    scaled = vmulq_f16(standard, vld1q_f16(column + GAMMA * pitch))  # rounded: not fused
    return vaddq_f16(vld1q_f16(column + BETA * pitch), scaled)


@cython.cfunc
@cython.nogil
def task(
    shared: cython.p_void,
    first: cython.Py_ssize_t,
    last: cython.Py_ssize_t,
    scratch: cython.pointer[uint8_t],
) -> cython.void:
    job = cython.cast(cython.pointer[Job], shared)
    low, high = vld1q_dup_f16(job.bounds), vld1q_dup_f16(job.bounds + 1)
    channel = (job.start + first * LANES) % job.channels
    step = LANES % job.channels
    for vector in range(first, last):
        source, target = job.source + vector * LANES, job.target + vector * LANES
        left = job.count - vector * LANES
        if left < LANES:  # the last few elements go through the scratch
            memset(scratch, 0, 2 * LANES)
            memcpy(scratch, source, 2 * left)
            source = target = cython.cast(cython.pointer[float16_t], scratch)
        y = normalise(vld1q_f16(source), job.table + channel, job.pitch)
        vst1q_f16(target, vminq_f16(high, vmaxq_f16(low, y)))
        if left < LANES:
            memcpy(job.target + vector * LANES, scratch, 2 * left)
        channel += step
        if channel >= job.channels:
            channel -= job.channels


def prepare(table: object, epsilon: object) -> None:
    pitch: cython.Py_ssize_t = table.shape[1]
    row = cython.cast(cython.pointer[float16_t], address_of(table)) + VARIANCE * pitch
    epsilons = vld1q_dup_f16(cython.cast(cython.pointer[float16_t], address_of(epsilon)))
    for vector in range(pitch // LANES):
        variance = vld1q_f16(row + vector * LANES)
        vst1q_f16(row + vector * LANES, reciprocal_root(vaddq_f16(variance, epsilons)))


def run(
    x: object,
    y: object,
    start: cython.Py_ssize_t,
    table: object,
    channels: cython.Py_ssize_t,
    bounds: object,
) -> None:
    job = Job(
        source=cython.cast(cython.pointer[float16_t], address_of(x)),
        target=cython.cast(cython.pointer[float16_t], address_of(y)),
        count=x.size,
        start=start,
        table=cython.cast(cython.pointer[float16_t], address_of(table)),
        pitch=table.shape[1],
        channels=channels,
        bounds=cython.cast(cython.pointer[float16_t], address_of(bounds)),
    )
    vectors = (job.count + LANES - 1) // LANES
    parallel_for(task, cython.address(job), vectors, 0.25 * job.count, 2 * LANES)

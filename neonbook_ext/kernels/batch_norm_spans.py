"""Batch norm's arithmetic, on one span of elements: y = (x - mean) * scale + beta, clamped.

Folding the mean into beta would save the subtraction, but where x is near a large mean the two
large products would cancel and leave only their rounding errors.

With the channels last, a span reads the table alongside x. Otherwise it is `planar`: it lies within
one channel, whose factors stay in registers. `size`, `planar` and `twins` are always constants.
"""

import cython
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.neon import *
from cython.cimports.width import BLOCKS, VECTOR_BYTES

from neonbook_ext.kernels.batch_norm_steps import (
    clamp,
    narrow,
    narrow_block,
    store_single,
    widen,
    widen_block,
)
from neonbook_ext.kernels.batch_norm_table import LANES
from neonbook_ext.kernels.cache_steps import expect_load, expect_store

BLOCK = 4 * LANES
# Twins are spans with the same channels, which share each load of the table. On x86, loads are
# cheap and more than two pairs of streams would slow the cache.
TWINS = 2 + 2 * (BLOCKS == 1)
AHEAD = 1024  # bytes

Factors = cython.struct(mean=float32x4_t, scale=float32x4_t, beta=float32x4_t)
Bounds = cython.struct(
    low=float32x4_t, high=float32x4_t, half_low=float16x8_t, half_high=float16x8_t
)
Span = cython.struct(
    source=cython.pointer[uint8_t],
    target=cython.pointer[uint8_t],
    means=cython.pointer[float32_t],
    scales=cython.pointer[float32_t],
    betas=cython.pointer[float32_t],
    count=cython.Py_ssize_t,
    apart=cython.Py_ssize_t,  # elements from this span to its twins, if it has any
    streaming=cython.bint,
)


@cython.cfunc
@cython.inline
@cython.nogil
def normalise_blocks(
    span: Span,
    same: Factors,
    bounds: Bounds,
    size: cython.int,
    planar: cython.bint,
    sides: cython.int,
    twins: cython.int,
) -> cython.void:
    """The main loop: four registers of float32 at a time, from each of the twins in turn."""
    sources = cython.declare(cython.pointer[uint8_t][TWINS])
    targets = cython.declare(cython.pointer[uint8_t][TWINS])
    for twin in range(twins):
        sources[twin] = span.source + twin * span.apart * size
        targets[twin] = span.target + twin * span.apart * size
    mean_row, scale_row, beta_row = span.means, span.scales, span.betas
    for _ in range(span.count // BLOCK):
        if not planar:
            means, scales = vld1q_f32_x4(mean_row), vld1q_f32_x4(scale_row)
        for twin in range(twins):
            for line in range(BLOCK * size // 64):
                expect_load(sources[twin], AHEAD + 64 * line)
                if not span.streaming:
                    expect_store(targets[twin], AHEAD + 64 * line)
            block = load_block(sources[twin], size)
            for i in range(4):
                mean = same.mean if planar else means.val[i]
                block.val[i] = vsubq_f32(block.val[i], mean)
            for i in range(4):
                # vfma overwrites beta's register, and a fresh load is cheaper than a copy.
                beta = same.beta if planar else vld1q_f32(beta_row + i * LANES)
                scale = same.scale if planar else scales.val[i]
                block.val[i] = vfmaq_f32(beta, block.val[i], scale)
            store_block(targets[twin], block, bounds, size, sides, span.streaming)
            sources[twin] += BLOCK * size
            targets[twin] += BLOCK * size
        mean_row += BLOCK
        scale_row += BLOCK
        beta_row += BLOCK


@cython.cfunc
@cython.inline
@cython.nogil
def store_block(
    target: cython.pointer[uint8_t],
    block: float32x4x4_t,
    bounds: Bounds,
    size: cython.int,
    sides: cython.int,
    streaming: cython.bint,
) -> cython.void:
    if size == 2:
        halves = cython.cast(cython.pointer[float16_t], target)
        narrow_block(halves, block, bounds.half_low, bounds.half_high, sides, streaming)
    else:
        singles = cython.cast(cython.pointer[float32_t], target)
        for i in range(4):
            y = clamp(block.val[i], bounds.low, bounds.high, sides)
            store_single(singles + i * LANES, y, streaming)


@cython.cfunc
@cython.inline
@cython.nogil
def load_block(source: cython.pointer[uint8_t], size: cython.int) -> float32x4x4_t:
    if size == 2:
        return widen_block(cython.cast(cython.pointer[float16_t], source))
    return vld1q_f32_x4(cython.cast(cython.pointer[float32_t], source))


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
def finish_register(
    x: float32x4_t,
    span: Span,
    at: cython.Py_ssize_t,
    same: Factors,
    bounds: Bounds,
    size: cython.int,
    planar: cython.bint,
    sides: cython.int,
) -> cython.void:
    """Normalise and store the one register `x`."""
    mean = same.mean if planar else vld1q_f32(span.means + at)
    scale = same.scale if planar else vld1q_f32(span.scales + at)
    beta = same.beta if planar else vld1q_f32(span.betas + at)
    y = clamp(vfmaq_f32(beta, vsubq_f32(x, mean), scale), bounds.low, bounds.high, sides)
    if size == 2:
        narrow(cython.cast(cython.pointer[float16_t], span.target) + at, y)
    else:
        vst1q_f32(cython.cast(cython.pointer[float32_t], span.target) + at, y)


@cython.cfunc
@cython.inline
@cython.nogil
def normalise_span(
    span: Span,
    bounds: Bounds,
    scratch: cython.pointer[uint8_t],
    size: cython.int,
    planar: cython.bint,
    sides: cython.int,
    twins: cython.int,
) -> cython.void:
    """A span that has twins is whole blocks."""
    same = cython.declare(Factors)
    if planar:
        same.mean = vld1q_dup_f32(span.means)
        same.scale = vld1q_dup_f32(span.scales)
        same.beta = vld1q_dup_f32(span.betas)
    if twins == 1 and span.count < LANES:  # less than one register goes through the scratch
        memset(scratch, 0, VECTOR_BYTES)
        memcpy(scratch, span.source, span.count * size)
        target = span.target
        span.target = scratch
        finish_register(load(scratch, size), span, 0, same, bounds, size, planar, sides)
        memcpy(target, scratch, span.count * size)
        return

    # A tail ends with a whole register that overlaps the one before it. That one is read now,
    # since the target may be the source.
    last = span.count - LANES
    has_tail: cython.bint = twins == 1 and span.count % BLOCK != 0
    if has_tail:
        last_x = load(span.source + last * size, size)
    normalise_blocks(span, same, bounds, size, planar, sides, twins)
    if has_tail:
        at: cython.Py_ssize_t = span.count // BLOCK * BLOCK
        while at < last:
            x = load(span.source + at * size, size)
            finish_register(x, span, at, same, bounds, size, planar, sides)
            at += LANES
        finish_register(last_x, span, last, same, bounds, size, planar, sides)

"""The steps of batch norm that change a lane's width, and the clamp. x86 has its own of each.

float16 is only a way to store numbers here. One register of it widens into two of float32:

    | h0 h1 h2 h3 h4 h5 h6 h7 |  ->  | f0  f1  f2  f3 |  | f4  f5  f6  f7 |
"""

import cython
from cython.cimports.neon import *


@cython.cfunc
@cython.inline
@cython.nogil
def widen(source: cython.pointer[float16_t]) -> float32x4_t:
    return vcvt_f32_f16(vld1_f16(source))


@cython.cfunc
@cython.inline
@cython.nogil
def narrow(target: cython.pointer[float16_t], values: float32x4_t) -> cython.void:
    vst1_f16(target, vcvt_f16_f32(values))


@cython.cfunc
@cython.inline
@cython.nogil
def clamp(
    values: float32x4_t, low: float32x4_t, high: float32x4_t, sides: cython.int
) -> float32x4_t:
    """Apply no bound, the low one, or both. Arm's vmax and vmin keep a NaN, and put -0 below 0."""
    if sides > 0:
        values = vmaxq_f32(values, low)
    if sides > 1:
        values = vminq_f32(values, high)
    return values


@cython.cfunc
@cython.inline
@cython.nogil
def widen_block(source: cython.pointer[float16_t]) -> float32x4x4_t:
    block = cython.declare(float32x4x4_t)
    pair = vld1q_f16_x2(source)
    for i in range(2):
        halves = pair.val[i]
        block.val[2 * i] = vcvt_f32_f16(vget_low_f16(halves))
        block.val[2 * i + 1] = vcvt_high_f32_f16(halves)
    return block


@cython.cfunc
@cython.inline
@cython.nogil
def _narrow_pair(first: float32x4_t, second: float32x4_t) -> float16x8_t:
    return vcvt_high_f16_f32(vcvt_f16_f32(first), second)


@cython.cfunc
@cython.inline
@cython.nogil
def narrow_bound(bound: float32x4_t) -> float16x8_t:
    """Put a bound in the form that `narrow_block` takes."""
    return _narrow_pair(bound, bound)


@cython.cfunc
@cython.inline
@cython.nogil
def narrow_block(
    target: cython.pointer[float16_t],
    block: float32x4x4_t,
    low: float16x8_t,
    high: float16x8_t,
    sides: cython.int,
    streaming: cython.bint,
) -> cython.void:
    """Rounding keeps numbers in order, so the clamp can come after it, on eight lanes at once."""
    pair = cython.declare(float16x8x2_t)
    for i in range(2):
        halves = _narrow_pair(block.val[2 * i], block.val[2 * i + 1])
        if sides > 0:
            halves = vmaxq_f16(halves, low)
        if sides > 1:
            halves = vminq_f16(halves, high)
        pair.val[i] = halves
    vst1q_f16_x2(target, pair)


@cython.cfunc
@cython.inline
@cython.nogil
def store_single(
    target: cython.pointer[float32_t], values: float32x4_t, streaming: cython.bint
) -> cython.void:
    """`streaming` lets x86 bypass the cache, here and in `narrow_block`; `target` is aligned."""
    vst1q_f32(target, values)


@cython.cfunc
@cython.inline
@cython.nogil
def scale_of(gamma: float32x4_t, variance: float32x4_t, epsilon: cython.double) -> float32x4_t:
    """gamma / sqrt(variance + epsilon), worked in float64 so that it is rounded only once."""
    epsilons = vdupq_n_f64(epsilon)
    root01 = vsqrtq_f64(vaddq_f64(vcvt_f64_f32(vget_low_f32(variance)), epsilons))
    root23 = vsqrtq_f64(vaddq_f64(vcvt_high_f64_f32(variance), epsilons))
    scale01 = vdivq_f64(vcvt_f64_f32(vget_low_f32(gamma)), root01)
    scale23 = vdivq_f64(vcvt_high_f64_f32(gamma), root23)
    return vcvt_high_f32_f64(vcvt_f32_f64(scale01), scale23)

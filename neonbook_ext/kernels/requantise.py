"""From 32-bit accumulators back to bytes: multiply by M, round, and narrow.

M is a Q31 multiplier and a shift. Shifts are stored negated, because NEON shifts right by
shifting left a negative amount. Under FLOAT, the multiplier's bits are M as a float32.
"""

import cython
from cython.cimports.neon import *

DOUBLE = 0
DOUBLE_UP = 1
SINGLE = 2
FLOAT = 3
BIAS = 0
MULTIPLIER = 1
SHIFT = 2
RESCALE_FIELDS = 3  # a binding may add fields of its own
DOUBLE_SHORTFALL = 0  # and may leave DOUBLE's `rescale_down` short by this, for the caller to add


@cython.cfunc
@cython.inline
@cython.nogil
def _multiply(acc: int32x4_t, multiplier: int32x4_t, rounding: cython.int) -> int32x4_t:
    if rounding == FLOAT:
        product = vmulq_f32(vcvtq_f32_s32(acc), vreinterpretq_f32_s32(multiplier))
        return vcvtnq_s32_f32(product)
    if rounding == SINGLE:
        return vqdmulhq_s32(acc, multiplier)  # truncates, so the shift alone rounds
    return vqrdmulhq_s32(acc, multiplier)


@cython.cfunc
@cython.inline
@cython.nogil
def rescale(
    acc: int32x4_t, multiplier: int32x4_t, shift: int32x4_t, rounding: cython.int
) -> int32x4_t:
    """Multiply by any M. One above 1 shifts left first, so that no low bits are lost."""
    if rounding == FLOAT:
        return _multiply(acc, multiplier, FLOAT)
    right = vminq_s32(shift, vdupq_n_s32(-1 if rounding == SINGLE else 0))  # SINGLE rounds there
    acc = vqshlq_s32(acc, vsubq_s32(shift, right))
    high = _multiply(acc, multiplier, rounding)
    if rounding == DOUBLE:
        # vrshlq sends ties up. Taking 1 from a negative value sends them away from zero.
        high = vsraq_n_s32(high, vandq_s32(high, right), 31)
    return vrshlq_s32(high, right)


@cython.cfunc
@cython.inline
@cython.nogil
def rescale_down(
    acc: int32x4_t, fields: cython.pointer[int32x4x4_t], k: cython.int, rounding: cython.int
) -> int32x4_t:
    """`rescale` for the usual layer: M is below 1/2, |acc| below 2³⁰, and M·acc fits int16."""
    high = _multiply(acc, fields[MULTIPLIER].val[k], rounding)
    if rounding == FLOAT:
        return high
    if rounding == DOUBLE:
        high = vsraq_n_s32(high, high, 31)  # -1 where negative: ties go away from zero
    return vrshlq_s32(high, fields[SHIFT].val[k])


@cython.cfunc
@cython.inline
@cython.nogil
def prepare_rescale_down(record: cython.pointer[int32_t], rounding: cython.int) -> cython.void:
    """Let a binding work out, once, what its `rescale_down` wants in a record. NEON has it all."""


@cython.cfunc
@cython.inline
@cython.nogil
def narrow(values: int32x4x4_t, zero_point: int16x8_t) -> int8x16_t:
    """Add the zero point and saturate four registers, whose values all fit int16, into one."""
    low = vuzp1q_s16(vreinterpretq_s16_s32(values.val[0]), vreinterpretq_s16_s32(values.val[1]))
    high = vuzp1q_s16(vreinterpretq_s16_s32(values.val[2]), vreinterpretq_s16_s32(values.val[3]))
    low = vqaddq_s16(low, zero_point)
    high = vqaddq_s16(high, zero_point)
    return vqmovn_high_s16(vqmovn_s16(low), high)

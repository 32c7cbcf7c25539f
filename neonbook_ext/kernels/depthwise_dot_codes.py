"""The end of the dot-product depthwise kernel: chunks of accumulators become 8-bit codes."""

import cython
from cython.cimports.neon import *

from neonbook_ext.kernels.depthwise_dot_job import *
from neonbook_ext.kernels.requantise import *


@cython.cfunc
@cython.inline
@cython.nogil
def rescale_all(
    record: cython.pointer[int32_t],
    acc: cython.pointer[int32x4x4_t],
    count: Size,
    rounding: cython.int,
    scales_down: cython.bint,
) -> cython.void:
    multipliers = vld1q_s32_x4(record + CHUNK)
    shifts = vld1q_s32_x4(record + 2 * CHUNK)
    for k in range(4):
        multiplier, shift, lanes = multipliers.val[k], shifts.val[k], record + k * LANES
        for i in range(count):
            if scales_down:
                acc[i].val[k] = rescale_down(acc[i].val[k], multiplier, shift, lanes, rounding)
            else:
                value = rescale(acc[i].val[k], multiplier, shift, rounding)
                acc[i].val[k] = vminq_s32(vmaxq_s32(value, vdupq_n_s32(-256)), vdupq_n_s32(256))


@cython.cfunc
@cython.inline
@cython.nogil
def to_codes(
    job: cython.pointer[Job],
    record: cython.pointer[int32_t],
    acc: cython.pointer[int32x4x4_t],
    codes: cython.pointer[int8x16_t],
    count: Size,
) -> cython.void:
    """Requantise `count` chunks of the same channels. Only a lone one may have an unusual M."""
    rounding = job.plan.rounding
    if count == 1 and not job.plan.scales_down:
        rescale_all(record, acc, 1, rounding, False)
    elif rounding == DOUBLE:
        rescale_all(record, acc, count, DOUBLE, True)
    elif rounding == DOUBLE_UP:
        rescale_all(record, acc, count, DOUBLE_UP, True)
    elif rounding == SINGLE:
        rescale_all(record, acc, count, SINGLE, True)
    else:
        rescale_all(record, acc, count, FLOAT, True)

    zero_point = vdupq_n_s16(job.plan.zero_point)
    for i in range(count):
        codes[i] = narrow(acc[i], zero_point)
    if job.plan.clamps:
        low, high = vdupq_n_s8(job.plan.low), vdupq_n_s8(job.plan.high)
        for i in range(count):
            codes[i] = vminq_s8(vmaxq_s8(codes[i], low), high)
    if job.plan.output_flip:  # back to uint8
        flip = vdupq_n_s8(job.plan.output_flip)
        for i in range(count):
            codes[i] = veorq_s8(codes[i], flip)

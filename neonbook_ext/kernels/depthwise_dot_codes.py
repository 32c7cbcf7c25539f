"""Pass 3 of the dot-product depthwise kernel: a row of sums becomes 8-bit codes."""

import cython
from cython.cimports.neon import *

from neonbook_ext.kernels.depthwise_dot_job import *
from neonbook_ext.kernels.requantise import *


@cython.cfunc
@cython.inline
@cython.nogil
def requantise_columns(
    plan: Plan,
    record: cython.pointer[int32_t],
    sums: cython.pointer[int32_t],
    output: Bytes,
    step: Size,
    cols: Size,
    rounding: cython.int,
    scales_down: cython.bint,
) -> cython.void:
    fields = cython.declare(int32x4x4_t[RESCALE_FIELDS])
    for field in range(MULTIPLIER, RESCALE_FIELDS):
        fields[field] = vld1q_s32_x4(record + field * CHUNK)
    if scales_down and rounding == DOUBLE:
        plan.zero_point += DOUBLE_SHORTFALL
    zero_point = vdupq_n_s16(plan.zero_point)
    low, high, flip = vdupq_n_s8(plan.low), vdupq_n_s8(plan.high), vdupq_n_s8(plan.output_flip)
    for col in range(cols):
        acc: int32x4x4_t = vld1q_s32_x4(sums + col * 2 * CHUNK)
        for k in range(4):
            if scales_down:
                acc.val[k] = rescale_down(acc.val[k], fields, k, rounding)
            else:
                value = rescale(
                    acc.val[k], fields[MULTIPLIER].val[k], fields[SHIFT].val[k], rounding
                )
                acc.val[k] = vminq_s32(vmaxq_s32(value, vdupq_n_s32(-256)), vdupq_n_s32(256))
        codes = narrow(acc, zero_point)
        if plan.clamps:
            codes = vminq_s8(vmaxq_s8(codes, low), high)
        if plan.output_flip:  # back to uint8
            codes = veorq_s8(codes, flip)
        vst1q_s8(cython.cast(cython.pointer[int8_t], output + col * step), codes)


@cython.cfunc
@cython.nogil
def requantise_row(
    job: cython.pointer[Job],
    band: cython.pointer[Band],
    sums: cython.pointer[int32_t],
    output: Bytes,
    step: Size,
) -> cython.void:
    """Each branch passes constants, so that its loop holds one rounding alone."""
    plan, record, cols = job.plan, band.biases, band.cols
    if not band.strip.scales_down:
        requantise_columns(plan, record, sums, output, step, cols, plan.rounding, False)
    elif plan.rounding == DOUBLE:
        requantise_columns(plan, record, sums, output, step, cols, DOUBLE, True)
    elif plan.rounding == DOUBLE_UP:
        requantise_columns(plan, record, sums, output, step, cols, DOUBLE_UP, True)
    elif plan.rounding == SINGLE:
        requantise_columns(plan, record, sums, output, step, cols, SINGLE, True)
    else:
        requantise_columns(plan, record, sums, output, step, cols, FLOAT, True)

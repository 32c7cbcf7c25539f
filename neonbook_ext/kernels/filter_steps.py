"""The filters' compound steps: those that widen, narrow or multiply in more than one way."""

import cython
from cython.cimports.neon import *

# The accumulators that a tile keeps in registers, when sums have 16 bits and when they have 32.
SHORT_SUMS = 8
LONG_SUMS = 16
# vdotq_s32 multiplies signed bytes, so pixels are zipped less 128, and taps may have 8 bits.
PIXEL_OFFSET = 128
DIGIT_BITS = 8
# The low bits that high_product_s32 drops.
PRODUCT_SHIFT = 31
# What a term costs for each vector of pixels, if a 16-bit one costs 4. The planner compares them.
DOT_COST = 6
WIDENING_COST = 7
LONG_COST = 9


@cython.cfunc
@cython.inline
@cython.nogil
def widen_pixels(line: cython.pointer[uint16_t], source: cython.pointer[uint8_t]) -> cython.void:
    pixels = vld1q_u8(source)
    vst1q_u16(line, vmovl_u8(vget_low_u8(pixels)))
    vst1q_u16(line + 8, vmovl_high_u8(pixels))


@cython.cfunc
@cython.inline
@cython.nogil
def zip_pixels(line: cython.pointer[uint8_t], rows: uint8x16x4_t) -> cython.void:
    """Interleave four rows, so that each 32-bit lane holds a column of four pixels."""
    for i in range(4):
        rows.val[i] = veorq_u8(rows.val[i], vdupq_n_u8(PIXEL_OFFSET))
    vst4q_u8(line, rows)


@cython.cfunc
@cython.inline
@cython.nogil
def add_dots(sums: int32x4_t, columns: int8x16_t, taps: int8x16_t) -> int32x4_t:
    return vdotq_s32(sums, columns, taps)


@cython.cfunc
@cython.inline
@cython.nogil
def add_products(
    sums: cython.pointer[int32x4_t], values: int16x8_t, taps: cython.pointer[int16_t]
) -> cython.void:
    """Add eight 32-bit products to two registers. `taps` holds tap, 0, 0, tap."""
    tap = vld1q_dup_s16(taps)
    sums[0] = vmlal_s16(sums[0], vget_low_s16(values), vget_low_s16(tap))
    sums[1] = vmlal_high_s16(sums[1], values, tap)


@cython.cfunc
@cython.inline
@cython.nogil
def put_in_order(sums: cython.pointer[int32x4_t]) -> cython.void:
    """Undo any shuffling of lanes by add_products. NEON does none."""


@cython.cfunc
@cython.inline
@cython.nogil
def add_exact_products(
    sums: cython.pointer[float64x2_t], values: int32x4_t, tap: float64x2_t
) -> cython.void:
    sums[0] = vfmaq_f64(sums[0], vcvtq_f64_s64(vmovl_s32(vget_low_s32(values))), tap)
    sums[1] = vfmaq_f64(sums[1], vcvtq_f64_s64(vmovl_high_s32(values)), tap)


@cython.cfunc
@cython.inline
@cython.nogil
def truncated_products(sums: cython.pointer[float64x2_t], factor: float64x2_t) -> int32x4_t:
    low = vqmovn_s64(vcvtq_s64_f64(vmulq_f64(sums[0], factor)))
    return vqmovn_high_s64(low, vcvtq_s64_f64(vmulq_f64(sums[1], factor)))


@cython.cfunc
@cython.inline
@cython.nogil
def high_product_u16(a: uint16x8_t, b: uint16x8_t) -> uint16x8_t:
    low = vreinterpretq_u16_u32(vmull_u16(vget_low_u16(a), vget_low_u16(b)))
    return vuzp2q_u16(low, vreinterpretq_u16_u32(vmull_high_u16(a, b)))


@cython.cfunc
@cython.inline
@cython.nogil
def high_product_s32(a: int32x4_t, b: int32x4_t) -> int32x4_t:
    return vqdmulhq_s32(a, b)


@cython.cfunc
@cython.inline
@cython.nogil
def shift_down_u16(values: uint16x8_t, bits: cython.int) -> uint16x8_t:
    return vshlq_u16(values, vdupq_n_s16(-bits))


@cython.cfunc
@cython.inline
@cython.nogil
def shift_down_s32(values: int32x4_t, bits: cython.int) -> int32x4_t:
    return vshlq_s32(values, vdupq_n_s32(-bits))


@cython.cfunc
@cython.inline
@cython.nogil
def shorts_to_bytes(low: int16x8_t, high: int16x8_t) -> uint8x16_t:
    return vqmovun_high_s16(vqmovun_s16(low), high)


@cython.cfunc
@cython.inline
@cython.nogil
def longs_to_shorts(low: int32x4_t, high: int32x4_t) -> int16x8_t:
    return vqmovn_high_s32(vqmovn_s32(low), high)


@cython.cfunc
@cython.inline
@cython.nogil
def longs_to_bytes(sums: cython.pointer[int32x4_t]) -> uint8x16_t:
    return shorts_to_bytes(longs_to_shorts(sums[0], sums[1]), longs_to_shorts(sums[2], sums[3]))


@cython.cfunc
@cython.inline
@cython.nogil
def fetch_ahead(address: cython.pointer[uint8_t]) -> cython.void:
    """Hint that a cache line will be wanted soon. On Arm that is left to the hardware."""

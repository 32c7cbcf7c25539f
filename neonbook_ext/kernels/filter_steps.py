"""The filters' compound steps: those that x86 does with other instructions than NEON's."""

import cython
from cython.cimports.neon import *

TILE_ROWS = 4  # output rows whose sums are in registers at once
BAND_ROWS = 96  # the most output rows made from one filling of scratch
# NEON multiplies a signed byte only by another, so with signed taps it takes each pixel less 128.
PIXEL_OFFSET = 128
DIGIT_BITS = 8  # of a tap in add_dots
PRODUCT_SHIFT = 31  # the low bits that high_product_s32 drops
SHARES_PAIRS = 0  # whether add_short_pair is quicker when output rows pair the same lines
# What add_dots, a 32-bit multiply-add and high_product_s32 cost, in instructions.
DOT_COST = 1
MULTIPLY_COST = 1
HIGH_PRODUCT_COST = 1


@cython.cfunc
@cython.inline
@cython.nogil
def _signed(pixels: uint8x16_t) -> int8x16_t:
    return vreinterpretq_s8_u8(veorq_u8(pixels, vdupq_n_u8(PIXEL_OFFSET)))


@cython.cfunc
@cython.inline
@cython.nogil
def store_fours(
    line: cython.pointer[int8_t], pixels: cython.pointer[uint8x16_t], is_signed: cython.bint
) -> cython.void:
    """Interleave four registers, so that each 32-bit lane holds one pixel of each."""
    fours = cython.declare(int8x16x4_t)
    for i in range(4):
        fours.val[i] = _signed(pixels[i]) if is_signed else vreinterpretq_s8_u8(pixels[i])
    vst4q_s8(line, fours)


@cython.cfunc
@cython.inline
@cython.nogil
def load_fours(pixels: cython.pointer[uint8_t], is_signed: cython.bint) -> int8x16_t:
    """In a grey row, four neighbours already lie in each 32-bit lane."""
    return _signed(vld1q_u8(pixels)) if is_signed else vreinterpretq_s8_u8(vld1q_u8(pixels))


@cython.cfunc
@cython.inline
@cython.nogil
def store_interleaved(
    line: cython.pointer[int32_t], sums: cython.pointer[int32x4_t]
) -> cython.void:
    four = cython.declare(int32x4x4_t)
    for i in range(4):
        four.val[i] = sums[i]
    vst4q_s32(line, four)


@cython.cfunc
@cython.inline
@cython.nogil
def add_dots(
    sums: int32x4_t, fours: int8x16_t, taps: int8x16_t, is_signed: cython.bint
) -> int32x4_t:
    if is_signed:
        return vdotq_s32(sums, fours, taps)
    pixels, factors = vreinterpretq_u8_s8(fours), vreinterpretq_u8_s8(taps)
    return vreinterpretq_s32_u32(vdotq_u32(vreinterpretq_u32_s32(sums), pixels, factors))


@cython.cfunc
@cython.inline
@cython.nogil
def _add_bytes(
    sums: cython.pointer[int16x8_t],
    pixels: uint8x16_t,
    tap: int8x16_t,
    is_signed: cython.bint,
    fresh: cython.bint,
) -> cython.void:
    if is_signed:
        lowered = _signed(pixels)
        if fresh:
            sums[0] = vmull_s8(vget_low_s8(lowered), vget_low_s8(tap))
            sums[1] = vmull_high_s8(lowered, tap)
        else:
            sums[0] = vmlal_s8(sums[0], vget_low_s8(lowered), vget_low_s8(tap))
            sums[1] = vmlal_high_s8(sums[1], lowered, tap)
        return
    factor = vreinterpretq_u8_s8(tap)
    if fresh:
        low = vmull_u8(vget_low_u8(pixels), vget_low_u8(factor))
        high = vmull_high_u8(pixels, factor)
    else:
        low = vmlal_u8(vreinterpretq_u16_s16(sums[0]), vget_low_u8(pixels), vget_low_u8(factor))
        high = vmlal_high_u8(vreinterpretq_u16_s16(sums[1]), pixels, factor)
    sums[0], sums[1] = vreinterpretq_s16_u16(low), vreinterpretq_s16_u16(high)


@cython.cfunc
@cython.inline
@cython.nogil
def add_byte_pair(
    sums: cython.pointer[int16x8_t],
    pixels: cython.pointer[uint8x16_t],
    taps: int8x16_t,
    is_signed: cython.bint,
    fresh: cython.bint,
    alone: cython.bint,
) -> cython.void:
    """Add pixels[0] × taps[0] + pixels[1] × taps[1], which must fit int16, to two registers.

    `fresh` sums start from 0. x86 multiplies in pairs, so the second tap is 0 if the first is
    `alone`.
    """
    _add_bytes(sums, pixels[0], vdupq_laneq_s8(taps, 0), is_signed, fresh)
    if not alone:
        _add_bytes(sums, pixels[1], vdupq_laneq_s8(taps, 1), is_signed, False)


@cython.cfunc
@cython.inline
@cython.nogil
def add_short_pair(
    sums: cython.pointer[int32x4_t],
    a: int16x8_t,
    b: int16x8_t,
    taps: int16x8_t,
    fresh: cython.bint,
    has_a: cython.bint,
    has_b: cython.bint,
) -> cython.void:
    """Add a × taps[0] + b × taps[1] to two registers. A term that is absent has the tap 0."""
    if has_a and fresh:
        sums[0] = vmull_laneq_s16(vget_low_s16(a), taps, 0)
        sums[1] = vmull_high_laneq_s16(a, taps, 0)
    elif has_a:
        sums[0] = vmlal_laneq_s16(sums[0], vget_low_s16(a), taps, 0)
        sums[1] = vmlal_high_laneq_s16(sums[1], a, taps, 0)
    if fresh and not has_a:
        sums[0] = vmull_laneq_s16(vget_low_s16(b), taps, 1)
        sums[1] = vmull_high_laneq_s16(b, taps, 1)
    elif has_b:
        sums[0] = vmlal_laneq_s16(sums[0], vget_low_s16(b), taps, 1)
        sums[1] = vmlal_high_laneq_s16(sums[1], b, taps, 1)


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
def high_product_u16(a: int16x8_t, multiplier: uint16_t) -> int16x8_t:
    """Take the lanes as unsigned, multiply, and keep the high 16 bits."""
    lanes, factor = vreinterpretq_u16_s16(a), vdupq_n_u16(multiplier)
    low = vreinterpretq_s16_u32(vmull_u16(vget_low_u16(lanes), vget_low_u16(factor)))
    return vuzp2q_s16(low, vreinterpretq_s16_u32(vmull_high_u16(lanes, factor)))


@cython.cfunc
@cython.inline
@cython.nogil
def high_product_s32(a: int32x4_t, multiplier: int32_t) -> int32x4_t:
    return vqdmulhq_n_s32(a, multiplier)


@cython.cfunc
@cython.inline
@cython.nogil
def shift_down_u16(values: int16x8_t, bits: cython.int) -> int16x8_t:
    return vreinterpretq_s16_u16(vshlq_u16(vreinterpretq_u16_s16(values), vdupq_n_s16(-bits)))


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
def low_bytes(low: int16x8_t, high: int16x8_t) -> uint8x16_t:
    """Narrow lanes that already fit uint8: one instruction, where saturating takes two."""
    return vuzp1q_u8(vreinterpretq_u8_s16(low), vreinterpretq_u8_s16(high))


@cython.cfunc
@cython.inline
@cython.nogil
def longs_to_shorts(low: int32x4_t, high: int32x4_t) -> int16x8_t:
    return vqmovn_high_s32(vqmovn_s32(low), high)


@cython.cfunc
@cython.inline
@cython.nogil
def longs_to_unsigned_shorts(low: int32x4_t, high: int32x4_t) -> int16x8_t:
    return vreinterpretq_s16_u16(vqmovun_high_s32(vqmovun_s32(low), high))


@cython.cfunc
@cython.inline
@cython.nogil
def low_halves(low: int32x4_t, high: int32x4_t) -> int16x8_t:
    """Narrow lanes that already fit uint16, likewise."""
    return vuzp1q_s16(vreinterpretq_s16_s32(low), vreinterpretq_s16_s32(high))


# The 16 wide numbers of one vector of pixels, to and from the user's arrays. On x86 each 128-bit
# block has 16 of its own, so these are the only steps that move anything between blocks.


@cython.cfunc
@cython.inline
@cython.nogil
def load_shorts(values: cython.pointer[int16x8_t], source: cython.pointer[int16_t]) -> cython.void:
    for i in range(2):
        values[i] = vld1q_s16(source + 8 * i)


@cython.cfunc
@cython.inline
@cython.nogil
def store_shorts(target: cython.pointer[int16_t], low: int16x8_t, high: int16x8_t) -> cython.void:
    vst1q_s16(target, low)
    vst1q_s16(target + 8, high)


@cython.cfunc
@cython.inline
@cython.nogil
def load_longs(values: cython.pointer[int32x4_t], source: cython.pointer[int32_t]) -> cython.void:
    for i in range(4):
        values[i] = vld1q_s32(source + 4 * i)


@cython.cfunc
@cython.inline
@cython.nogil
def store_longs(target: cython.pointer[int32_t], values: cython.pointer[int32x4_t]) -> cython.void:
    for i in range(4):
        vst1q_s32(target + 4 * i, values[i])


@cython.cfunc
@cython.inline
@cython.nogil
def fetch_ahead(near: cython.pointer[uint8_t]) -> cython.void:
    """Hint that the next columns of this row will be wanted. Arm is left to work that out."""

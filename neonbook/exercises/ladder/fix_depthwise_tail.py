"""Find the bug in this depthwise tail.

This sums one window for any number of channels from eight up. For the tail it steps back, and does
the last eight channels, some of them again. It passes tests with 8, 16 and 32 channels.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import between, distinct


def cases(rng):
    for channels in (11, 8, 16, 9, 23):
        x, w = (between(rng, np.int8, (9, channels), -128, 128) for _ in range(2))
        bias = distinct(rng, np.int32, channels, -40)
        yield {"x": x, "w": w, "bias": bias, "zero_point": -7, "channels": channels}


def spec(x, w, bias, zero_point):
    return (bias + ((x.astype(int) - zero_point) * w).sum(axis=0)).astype(np.int32)


def stub(x, w, bias, zero_point, out, channels):
    zero = neon.vdup_n_s8(zero_point)
    for block in range(0, channels, 8):
        c = min(block, channels - 8)
        low, high = neon.vld1q_s32(bias[c:]), neon.vld1q_s32(bias[c + 4 :])
        for k in range(9):
            pixel = neon.vsubl_s8(neon.vld1_s8(x[k, c:]), zero)
            tap = neon.vmovl_s8(neon.vld1_s8(w[k, c // 8 * 8 :]))
            low = neon.vmlal_s16(low, neon.vget_low_s16(pixel), neon.vget_low_s16(tap))
            high = neon.vmlal_high_s16(high, pixel, tap)
        neon.vst1q_s32(out[c:], low)
        neon.vst1q_s32(out[c + 4 :], high)


def solution(x, w, bias, zero_point, out, channels):
    zero = neon.vdup_n_s8(zero_point)
    for block in range(0, channels, 8):
        c = min(block, channels - 8)
        low, high = neon.vld1q_s32(bias[c:]), neon.vld1q_s32(bias[c + 4 :])
        for k in range(9):
            pixel = neon.vsubl_s8(neon.vld1_s8(x[k, c:]), zero)
            tap = neon.vmovl_s8(neon.vld1_s8(w[k, c:]))
            low = neon.vmlal_s16(low, neon.vget_low_s16(pixel), neon.vget_low_s16(tap))
            high = neon.vmlal_high_s16(high, pixel, tap)
        neon.vst1q_s32(out[c:], low)
        neon.vst1q_s32(out[c + 4 :], high)


SETTINGS = ("w", "bias")
TAIL = (8,)
PAR = 117
HINTS = (
    "Look at the outlined columns of `x`, `w` and `bias`. Should they not all be the same one?",
    "With 11 channels, the second block starts at channel 3. Where do its weights start?",
)
TAKEAWAY = (
    "An overlapping tail starts off the grid of eights. Test one more and one less than a tile."
)

"""Make a tile.

This is a three-tap depthwise filter over eight `int8` channels, with four outputs. The stub makes
them one by one, loading and widening as it goes. Make them as one tile. It passes only at par.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import anything


def cases(rng):
    for _ in range(2):
        yield {"x": anything(rng, np.int8, (6, 8)), "w": anything(rng, np.int8, (3, 8))}


def spec(x, w):
    return sum(x[k : k + 4].astype(np.int32) * w[k] for k in range(3))


def stub(x, w, out):
    for i in range(4):
        low = high = neon.vdupq_n_s32(0)
        for k in range(3):
            pixel = neon.vmovl_s8(neon.vld1_s8(x[i + k]))
            tap = neon.vmovl_s8(neon.vld1_s8(w[k]))
            low = neon.vmlal_s16(low, neon.vget_low_s16(pixel), neon.vget_low_s16(tap))
            high = neon.vmlal_high_s16(high, pixel, tap)
        neon.vst1q_s32(out[i], low)
        neon.vst1q_s32(out[i, 4:], high)


def solution(x, w, out):
    pixels = [neon.vmovl_s8(neon.vld1_s8(row)) for row in x]
    taps = [neon.vmovl_s8(neon.vld1_s8(row)) for row in w]
    for i in range(4):
        low = high = neon.vdupq_n_s32(0)
        for pixel, tap in zip(pixels[i : i + 3], taps, strict=True):
            low = neon.vmlal_s16(low, neon.vget_low_s16(pixel), neon.vget_low_s16(tap))
            high = neon.vmlal_high_s16(high, pixel, tap)
        neon.vst1q_s32(out[i], low)
        neon.vst1q_s32(out[i, 4:], high)


SETTINGS = ("w",)
PAR_REQUIRED = True
PAR = 54
HINTS = (
    "The stub loads 24 times, but there are only nine different things to load.",
    "Make a list of six widened pixels and one of three widened taps, before the loops.",
)
TAKEAWAY = "A tile buys fewer loads with more live registers: here eleven, of Arm's 32."

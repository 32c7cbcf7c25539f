"""Requantise eight channels.

Put the last two together. Each of eight `int32` sums has its own Q31 multiplier and its own right
shift, of at least 1. Scale it, add the zero point, and saturate to `int8`.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import between, rescaling


def cases(rng):
    for zero_point, most in [
        (5, 900),
        (-128, 900),
        (127, 900),
        *[(0, 300)] * 4,
        (9, 2e9),
        (-9, 2e9),
    ]:
        sums = between(rng, np.int32, 8, -most, most)
        yield {"sums": sums, **rescaling(rng, 8, (1, 3)), "zero_point": zero_point}


def spec(sums, multipliers, shifts, zero_point):
    high = (sums.astype(np.int64) * multipliers + 2**30) >> 31
    steps = np.sign(high) * ((abs(high) + 2 ** (shifts - 1)) >> shifts)
    return np.clip(steps + zero_point, -128, 127).astype(np.int8)


def stub(sums, multipliers, shifts, zero_point, out):
    def rescaled(c):  # channels c to c + 3
        v = neon.vld1q_s32(sums[c:])
        return ...

    halves = neon.vqmovn_high_s32(neon.vqmovn_s32(rescaled(0)), rescaled(4))
    neon.vst1_s8(out, ...)


def solution(sums, multipliers, shifts, zero_point, out):
    def rescaled(c):  # channels c to c + 3
        v = neon.vld1q_s32(sums[c:])
        v = neon.vqrdmulhq_s32(v, neon.vld1q_s32(multipliers[c:]))
        v = neon.vqaddq_s32(v, neon.vshrq_n_s32(v, 31))
        return neon.vrshlq_s32(v, neon.vnegq_s32(neon.vld1q_s32(shifts[c:])))

    halves = neon.vqmovn_high_s32(neon.vqmovn_s32(rescaled(0)), rescaled(4))
    neon.vst1_s8(out, neon.vqmovn_s16(neon.vqaddq_s16(halves, neon.vdupq_n_s16(zero_point))))


SETTINGS = ("multipliers", "shifts")
PAR = 22
HINTS = (
    "Load the multipliers, and use `vqrdmulhq_s32`: the form without `_n`.",
    "`vrshlq_s32` takes a count for each lane. `vnegq_s32` turns the shifts rightwards.",
    "Nudge the negative lanes before the shift, and finish as `quantise_floats` does.",
)
TAKEAWAY = (
    "Every quantised layer ends like this. A real one negates its shifts once, when it packs."
)

"""Multiply by a fraction, with integers.

Scale four `int32` sums by `fraction`, which lies between 0 and 1, with no floating point in the
lanes. Python may turn the fraction into a Q31 number first.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import anything, distinct


def cases(rng):
    yield {"sums": distinct(rng, np.int32, 4, -40), "fraction": 0.75}
    for fraction in (0.5, 0.5, 0.7071, 0.9999):
        yield {"sums": anything(rng, np.int32, 4), "fraction": float(np.float32(fraction))}


def spec(sums, fraction):
    multiplier = round(fraction * 2**31)
    return ((sums.astype(np.int64) * multiplier + 2**30) >> 31).astype(np.int32)


def stub(sums, fraction, out):
    multiplier = ...
    neon.vst1q_s32(out, ...)


def solution(sums, fraction, out):
    multiplier = round(fraction * 2**31)
    neon.vst1q_s32(out, neon.vqrdmulhq_n_s32(neon.vld1q_s32(sums), multiplier))


PAR = 3
HINTS = (
    "The spec's first line is the multiplier. Its second line is one instruction.",
    "Saturating, rounding, doubling multiply, high half: `vqrdmulhq_n_s32`.",
)
TAKEAWAY = "The high half is a shift by 32. Doubling makes that 31, which is what Q31 needs."

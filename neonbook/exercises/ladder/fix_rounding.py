"""Match a runtime that rounds once.

The stub requantises four sums by rounding twice: in the multiply, and again in the shift. The
runtime that you must match rounds once, as `"single"` does. Shifts are at least 1.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import anything, distinct, rescaling


def cases(rng):
    halves = {"multipliers": np.full(4, 2**30, np.int32), "shifts": np.int32([1, 1, 2, 1])}
    yield {"sums": 8 * distinct(rng, np.int32, 4, -40) + np.int32([2, 5, 3, 4]), **halves}
    for _ in range(6):
        yield {"sums": anything(rng, np.int32, 4), **rescaling(rng, 4, (1, 4))}


def spec(sums, multipliers, shifts):
    product, bits = sums.astype(np.int64) * multipliers, 31 + shifts.astype(np.int64)
    return ((product + 2 ** (bits - 1)) >> bits).astype(np.int32)


def stub(sums, multipliers, shifts, out):
    high = neon.vqrdmulhq_s32(neon.vld1q_s32(sums), neon.vld1q_s32(multipliers))
    neon.vst1q_s32(out, neon.vrshlq_s32(high, neon.vnegq_s32(neon.vld1q_s32(shifts))))


def solution(sums, multipliers, shifts, out):
    high = neon.vqdmulhq_s32(neon.vld1q_s32(sums), neon.vld1q_s32(multipliers))
    neon.vst1q_s32(out, neon.vrshlq_s32(high, neon.vnegq_s32(neon.vld1q_s32(shifts))))


SETTINGS = ("multipliers", "shifts")
PAR = 7
HINTS = (
    "A sum of 5 at a scale of 0.25 goes 2.5, 3, 1.5, 2. Rounded once, 1.25 is 1.",
    "You need no 64-bit lanes. If the first step cuts instead of rounding, the second is exact.",
    "Take one letter out of one intrinsic's name.",
)
TAKEAWAY = "Cutting and then rounding is rounding once. One letter separates two runtimes."

"""Transpose 4×4 with trn.

The lesson used zips. `trn` transposes each little 2×2 square of two rows. Do that on 32-bit lanes,
then again on 64-bit lanes, which move pairs.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import anything, distinct


def cases(rng):
    yield {"a": distinct(rng, np.int32, (4, 4))}
    yield {"a": anything(rng, np.int32, (4, 4))}


def spec(a):
    return a.T


def stub(a, out):
    pairs, singles = neon.vreinterpretq_s64_s32, neon.vreinterpretq_s32_s64  # free: no instruction
    r0, r1, r2, r3 = (neon.vld1q_s32(row) for row in a)
    even01, odd01 = neon.vtrn1q_s32(r0, r1), neon.vtrn2q_s32(r0, r1)
    even23, odd23 = ...
    ...


def solution(a, out):
    pairs, singles = neon.vreinterpretq_s64_s32, neon.vreinterpretq_s32_s64  # free: no instruction
    r0, r1, r2, r3 = (neon.vld1q_s32(row) for row in a)
    even01, odd01 = neon.vtrn1q_s32(r0, r1), neon.vtrn2q_s32(r0, r1)
    even23, odd23 = neon.vtrn1q_s32(r2, r3), neon.vtrn2q_s32(r2, r3)
    for i, (top, bottom) in enumerate([(even01, even23), (odd01, odd23)]):
        neon.vst1q_s32(out[i], singles(neon.vtrn1q_s64(pairs(top), pairs(bottom))))
        neon.vst1q_s32(out[i + 2], singles(neon.vtrn2q_s64(pairs(top), pairs(bottom))))


USES = "trn"
PAR = 16
HINTS = (
    "`even01` is `a[0,0] a[1,0] a[0,2] a[1,2]`: the tops of columns 0 and 2.",
    "Column 0 is the first pair of `even01`, then the first pair of `even23`: `vtrn1q_s64`.",
    "`vtrn2q_s64` of the same two is column 2, not column 1. The odd registers give 1 and 3.",
)
TAKEAWAY = "Transpose the small squares, then the square of squares. Each round doubles the lanes."

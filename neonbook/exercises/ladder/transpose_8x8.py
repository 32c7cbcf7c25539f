"""Write the 8×8 transpose with trn.

Eight rows of eight `int16` fill eight registers. It takes three rounds of `trn`, on lanes of 16,
32 and 64 bits. The stub has the helpers that read a register at each width, and round one.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import anything, distinct


def cases(rng):
    yield {"a": distinct(rng, np.int16, (8, 8))}
    yield {"a": anything(rng, np.int16, (8, 8))}


def spec(a):
    return a.T


def stub(a, out):
    to_32, to_64 = neon.vreinterpretq_s32_s16, neon.vreinterpretq_s64_s32
    to_16 = neon.vreinterpretq_s16_s64
    r = [neon.vld1q_s16(row) for row in a]
    for i in (0, 2, 4, 6):
        x, y = r[i], r[i + 1]
        r[i], r[i + 1] = neon.vtrn1q_s16(x, y), neon.vtrn2q_s16(x, y)
    ...  # round two, on 32-bit lanes
    ...  # round three, on 64-bit lanes
    for i in range(8):
        neon.vst1q_s16(out[i], to_16(r[i]))


def solution(a, out):
    to_32, to_64 = neon.vreinterpretq_s32_s16, neon.vreinterpretq_s64_s32
    to_16 = neon.vreinterpretq_s16_s64
    r = [neon.vld1q_s16(row) for row in a]
    for i in (0, 2, 4, 6):
        x, y = r[i], r[i + 1]
        r[i], r[i + 1] = neon.vtrn1q_s16(x, y), neon.vtrn2q_s16(x, y)
    for i in (0, 1, 4, 5):
        x, y = to_32(r[i]), to_32(r[i + 2])
        r[i], r[i + 2] = neon.vtrn1q_s32(x, y), neon.vtrn2q_s32(x, y)
    for i in (0, 1, 2, 3):
        x, y = to_64(r[i]), to_64(r[i + 4])
        r[i], r[i + 4] = neon.vtrn1q_s64(x, y), neon.vtrn2q_s64(x, y)
    for i in range(8):
        neon.vst1q_s16(out[i], to_16(r[i]))


USES = "trn"
PAR = 40
HINTS = (
    "Round one pairs rows that are 1 apart. Round two pairs rows 2 apart, and round three 4 apart.",
    "In round two, `i` is 0, 1, 4 and 5. Its partner is `i + 2`, and both go through `to_32`.",
    "In round three, `i` is 0 to 3. Put `trn1` back in `r[i]`, and `trn2` in `r[i + 4]`.",
)
TAKEAWAY = "Each round swaps one bit of the row number with the same bit of the column number."

"""Subtract each lane from the next.

Eight `int16` readings lie round a circle. Give the step from each to the next; the last one's
neighbour is the first. One load is enough.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import between, distinct


def cases(rng):
    yield {"a": distinct(rng, np.int16, 8)}
    yield {"a": between(rng, np.int16, 8, -16000, 16000)}


def spec(a):
    return np.roll(a, -1) - a


def stub(a, out):
    this = neon.vld1q_s16(a)
    following = ...
    neon.vst1q_s16(out, neon.vsubq_s16(following, this))


def solution(a, out):
    this = neon.vld1q_s16(a)
    following = neon.vextq_s16(this, this, 1)
    neon.vst1q_s16(out, neon.vsubq_s16(following, this))


PAR = 4
HINTS = (
    "`vextq_s16(x, y, n)` lays `x` and `y` end to end, and takes eight lanes from lane `n` on.",
    "Nothing stops `x` and `y` from being the same register.",
)
TAKEAWAY = "`ext` slides a window over two registers. Given the same one twice, it rotates."

"""Add arrays of any length.

Now `a` and `b` hold `n` values, and `n` need not be a multiple of four. Add whole vectors while
they last. The few that are left are the *tail*, which plain Python may add.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import distinct


def cases(rng):
    for n in (11, 8, 1, 3, 4, 5, 18):
        yield {name: distinct(rng, np.int32, n, -40) for name in "ab"} | {"n": n}


def spec(a, b):
    return a + b


def stub(a, b, out, n):
    whole = ...  # how many values lie in whole vectors
    for i in range(0, whole, 4):
        ...
    for i in range(whole, n):
        ...


def solution(a, b, out, n):
    whole = n - n % 4
    for i in range(0, whole, 4):
        neon.vst1q_s32(out[i:], neon.vaddq_s32(neon.vld1q_s32(a[i:]), neon.vld1q_s32(b[i:])))
    for i in range(whole, n):
        out[i] = a[i] + b[i]


TAIL = (4,)
PAR = 8
HINTS = (
    "`a[i:]` is C's pointer `a + i`. A load takes its four values from there.",
    "`n % 4` values are left over, so `whole` is `n - n % 4`.",
)
TAKEAWAY = "A load always takes a whole vector, so a loop stops short and a tail finishes the job."

"""Blur a row.

Filter `n + 2` pixels with the taps 1, 2, 1, and divide by four, rounding halves up. That gives `n`
outputs. Make them eight at a time; the stub has the tail.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import anything, between


def cases(rng):
    yield {"row": between(rng, np.uint8, 13, 0, 256), "n": 11}
    for n in (8, 1, 7, 16, 27):
        yield {"row": anything(rng, np.uint8, n + 2), "n": n}


def spec(row):
    wide = row.astype(int)
    return ((wide[:-2] + 2 * wide[1:-1] + wide[2:] + 2) >> 2).astype(np.uint8)


def stub(row, out, n):
    for i in range(0, n - 7, 8):
        left, middle, right = ...
        neon.vst1_u8(out[i:], ...)
    for i in range(n - n % 8, n):
        out[i] = (int(row[i]) + 2 * int(row[i + 1]) + int(row[i + 2]) + 2) >> 2


def solution(row, out, n):
    for i in range(0, n - 7, 8):
        left, middle, right = (neon.vld1_u8(row[i + tap :]) for tap in range(3))
        total = neon.vaddq_u16(neon.vaddl_u8(left, right), neon.vshll_n_u8(middle, 1))
        neon.vst1_u8(out[i:], neon.vrshrn_n_u16(total, 2))
    for i in range(n - n % 8, n):
        out[i] = (int(row[i]) + 2 * int(row[i + 1]) + int(row[i + 2]) + 2) >> 2


TAIL = (8,)
PAR = 8
HINTS = (
    "Load three times with `vld1_u8`, a pixel apart. Lane `k` of the three is one output's window.",
    "The sum needs ten bits. `vaddl_u8` widens as it adds, and `vshll_n_u8` as it doubles.",
    "`vrshrn_n_u16(total, 2)` rounds, shifts right and narrows, all at once.",
)
TAKEAWAY = "Lanes are outputs, not taps: each tap is one load and one operation for eight pixels."

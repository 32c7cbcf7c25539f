"""Pack four rows of weights.

`w` has four rows, one for each output channel, of `n` `float32` weights; `n` is a multiple of
four. Pack it so that one load gives a kernel the same weight of all four channels.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import distinct


def cases(rng):
    for n in (8, 4, 12):
        yield {"w": distinct(rng, np.float32, (4, n)), "n": n}


def spec(w):
    return w.T.ravel()


def stub(w, out, n):
    for i in range(0, n, 4):
        rows = [neon.vld1q_f32(w[row, i:]) for row in range(4)]
        ...


def solution(w, out, n):
    for i in range(0, n, 4):
        rows = [neon.vld1q_f32(w[row, i:]) for row in range(4)]
        neon.vst4q_f32(out[4 * i :], rows)


PAR = 10
HINTS = (
    "Lane 0 of each register, then lane 1 of each: `vst4q_f32` stores in just that order.",
    "Each turn writes sixteen values, while `i` moves on by four.",
)
TAKEAWAY = "Packing is a transpose, and `st4` is a 4×4 transpose on the way to memory."

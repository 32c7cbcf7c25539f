"""Pad the last block.

This layer has only three output channels left, but the kernel always loads four. Pack as before,
with zeros for the channel that is missing. `out` starts full of rubbish, as fresh memory does.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import distinct


def cases(rng):
    for n in (8, 4, 12):
        yield {"w": distinct(rng, np.float32, (3, n)), "n": n}


def spec(w):
    return np.pad(w, [(0, 1), (0, 0)]).T.ravel()


def stub(w, out, n):
    for i in range(0, n, 4):
        ...


def solution(w, out, n):
    zeros = neon.vdupq_n_f32(0)
    for i in range(0, n, 4):
        rows = [neon.vld1q_f32(w[row, i:]) for row in range(3)]
        neon.vst4q_f32(out[4 * i :], [*rows, zeros])


PAR = 9
HINTS = (
    "`vst3q_f32` would leave no gap. You still need `vst4q_f32`, and so a fourth register.",
    "`vdupq_n_f32(0)` makes it. For par, make it once, before the loop.",
)
TAKEAWAY = "Padding once, while packing, spares the kernel a tail on every call."

"""Load each row once.

Each row of `out` is the sum of three neighbouring rows of `x`. The stub is right, but it loads most
rows three times. This one passes only at par.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import distinct


def cases(rng):
    for n in (6, 1, 2, 9):
        yield {"x": distinct(rng, np.int16, (n + 2, 8)), "n": n}


def spec(x):
    return x[:-2] + x[1:-1] + x[2:]


def stub(x, out, n):
    for i in range(n):
        above, middle, below = (neon.vld1q_s16(x[i + k]) for k in range(3))
        neon.vst1q_s16(out[i], neon.vaddq_s16(neon.vaddq_s16(above, middle), below))


def solution(x, out, n):
    above, middle = neon.vld1q_s16(x[0]), neon.vld1q_s16(x[1])
    for i in range(n):
        below = neon.vld1q_s16(x[i + 2])
        neon.vst1q_s16(out[i], neon.vaddq_s16(neon.vaddq_s16(above, middle), below))
        above, middle = middle, below


PAR_REQUIRED = True
PAR = 26
HINTS = (
    "This turn's `middle` and `below` are the next turn's `above` and `middle`.",
    "Load two rows before the loop, and one inside it. Renaming a register costs nothing here.",
)
TAKEAWAY = (
    "A window that slides through registers needs one load for each output, however tall it is."
)
